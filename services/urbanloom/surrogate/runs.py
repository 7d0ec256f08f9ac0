"""The simulated runs, and the space of policies that they are a sample of."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import product

import numpy as np
import pandas as pd

from urbanloom.city.policies import CHECKS, MAX_POLICIES, MAX_RUNS, NOISE, POLICY, policies_in
from urbanloom.errors import LimitError, some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table

LEAST_RUNS = 20
_NUMBER_LIKE = r"[^A-Za-z]*\d[^A-Za-z]*([eE][-+]?\d+)?"
_NOT_KPIS = (*CHECKS, "id", "run", "seed")


@dataclass(frozen=True)
class Runs:
    """Each table has a row for each policy, and is indexed by it."""

    kpis: pd.DataFrame
    noise: pd.DataFrame  # Each KPI's standard deviation between seeds, where a policy was repeated.
    space: pd.DataFrame  # What is known of every policy without simulating it.
    warnings: list[str]


def read_runs(runs: Source, space: Source | None = None, kpis: Sequence[str] = ()) -> Runs:
    """Rows for one policy are averaged, and their spread is noise."""
    table = read_table(runs)
    index, known = (
        pd.MultiIndex.from_frame(policies_in(table)),
        _read_space(space) if space else None,
    )
    if not LEAST_RUNS <= index.nunique() <= MAX_RUNS:
        raise runs.error(
            f"it has {index.nunique():,} different policies, and a model needs {LEAST_RUNS} to {MAX_RUNS:,}."
        )
    if known is None:
        known = _product_of(index, runs)
    elif not (listed := index.isin(known.index)).all():
        raise table.error(
            int(listed.argmin()), "this policy is not in the space. Are both from one sweep?"
        )
    names = [table.require(name) for name in kpis] or _numeric_columns(
        table, (*_NOT_KPIS, *known.columns)
    )
    values = pd.DataFrame(
        {
            _plain(name): table.numbers(name)
            for name in names
            if not _plain(name).endswith(NOISE.format(""))
        },
        index,
    )
    gaps = values.columns[values.isna().any()]
    if (kpis and len(gaps)) or len(gaps) == len(values.columns):
        raise runs.error(
            f"a KPI needs a number in every row. {some(gaps) or 'It has no column of numbers, so all'} lack some."
        )
    values = values.drop(columns=gaps)
    stated = pd.DataFrame(
        {name: table.numbers(own) for name in values if (own := table.find(NOISE.format(name)))},
        index,
    )
    by_policy, stated = values.groupby(level=POLICY), stated.groupby(level=POLICY).mean()
    warnings = [f"{some(gaps)} lack a value in some runs, and are not modelled."] * bool(len(gaps))
    if table.find("verified") and (
        failed := table.text("verified").str.lower().isin(["false", "0"]).sum()
    ):
        warnings.append(
            f"In {failed} of the runs the closure was not verified. The model learns from them too."
        )
    return Runs(
        by_policy.mean(), stated.combine_first(by_policy.std())[values.columns], known, warnings
    )


def _read_space(source: Source) -> pd.DataFrame:
    table = read_table(source)
    if len(table) > MAX_POLICIES:
        raise LimitError(f"{source.name}: a space may have {MAX_POLICIES:,} policies.")
    index = pd.MultiIndex.from_frame(policies_in(table))
    space = pd.DataFrame(
        {_plain(name): table.numbers(name) for name in _numeric_columns(table, _NOT_KPIS)}, index
    )
    if index.has_duplicates:
        raise table.error(int(index.duplicated().argmax()), "an earlier row has the same policy.")
    if (gaps := space.isna()).any(axis=None):
        raise table.error(int(gaps.any(axis=1).argmax()), f"it has no {gaps.any().idxmax()}.")
    return space


def _product_of(index: pd.MultiIndex, source: Source) -> pd.DataFrame:
    axes = [sorted(index.unique(name)) for name in POLICY]
    if np.prod([len(axis) for axis in axes]) > MAX_POLICIES:
        raise LimitError(
            f"{source.name}: its areas, starts and durations make over {MAX_POLICIES:,} policies. Give a space."
        )
    return pd.DataFrame(index=pd.MultiIndex.from_tuples(product(*axes), names=POLICY))


def _numeric_columns(table: Table, others: Sequence[str]) -> list[str]:
    """Those in which most cells hold a number. A stray word in one is then an error, and not a reason to skip it."""
    taken = {table.find(name) for name in (*POLICY, *others)}
    columns = [str(name) for name in table.frame.columns if name not in taken]
    return [name for name in columns if table.text(name).str.fullmatch(_NUMBER_LIKE).mean() > 0.5]


def _plain(name: str) -> str:
    return "_".join(name.lower().split())
