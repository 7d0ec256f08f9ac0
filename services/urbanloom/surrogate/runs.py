"""Reads the simulated runs, and the space of policies that they are a sample of."""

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
class SimulatedRuns:
    """The training set. Each table is indexed by areas, start_hour and duration_h."""

    kpis: pd.DataFrame  # Each KPI's change, for each simulated policy.
    noise: pd.DataFrame  # Each KPI's standard deviation between seeds, where a policy was repeated.
    space: pd.DataFrame  # The covariates: what is known of every policy without simulating it.
    warnings: list[str]


def read_runs(runs: Source, space: Source | None = None, kpis: Sequence[str] = ()) -> SimulatedRuns:
    """Read a training set. Rows for one policy are averaged, and their spread is its noise.

    Args:
        runs: A row for each run, with its policy and the change of each KPI. A column KPI_noise
            states the noise instead.
        space: A row for every policy, with its covariates. Without it, the space is every
            combination of the runs' areas, starts and durations, and has no covariates.
        kpis: Which columns are KPIs. By default, every other column of numbers is.

    Returns:
        The runs by policy, and their space.
    """
    table = read_table(runs)
    policies = pd.MultiIndex.from_frame(policies_in(table))
    covariates = _read_space(space) if space else None
    if not LEAST_RUNS <= policies.nunique() <= MAX_RUNS:
        raise runs.error(
            f"it has {policies.nunique():,} different policies, and a model needs {LEAST_RUNS} "
            f"to {MAX_RUNS:,}."
        )

    if covariates is None:
        covariates = _all_combinations(policies, runs)
    is_in_space = policies.isin(covariates.index)
    if not is_in_space.all():
        problem = "this policy is not in the space. Are both from one sweep?"
        raise table.error(int(is_in_space.argmin()), problem)

    columns = [table.require(name) for name in kpis]
    columns = columns or _numeric_columns(table, (*_NOT_KPIS, *covariates.columns))
    columns = [name for name in columns if not _snake_case(name).endswith(NOISE.format(""))]
    changes = _numbers(table, columns, policies)

    incomplete = changes.columns[changes.isna().any()]
    if len(incomplete) == len(changes.columns) or (kpis and len(incomplete)):
        names = some(incomplete) or "It has no column of numbers, so all"
        raise runs.error(f"a KPI needs a number in every row. {names} lack some.")
    changes = changes.drop(columns=incomplete)

    return SimulatedRuns(
        kpis=changes.groupby(level=POLICY).mean(),
        noise=_noise(table, changes),
        space=covariates,
        warnings=_warnings(table, incomplete),
    )


def _noise(table: Table, changes: pd.DataFrame) -> pd.DataFrame:
    """The stated noise of each policy and KPI, or else the spread of its rows."""
    stated = {}
    for kpi in changes:
        column = table.find(NOISE.format(kpi))
        if column:
            stated[kpi] = table.numbers(column)

    stated_by_policy = pd.DataFrame(stated, changes.index).groupby(level=POLICY).mean()
    spread = changes.groupby(level=POLICY).std()
    return stated_by_policy.combine_first(spread)[changes.columns]


def _warnings(table: Table, incomplete: pd.Index) -> list[str]:
    warnings = []
    if len(incomplete):
        warnings.append(f"{some(incomplete)} lack a value in some runs, and are not modelled.")

    if table.find("verified"):
        unverified = table.text("verified").str.lower().isin(["false", "0"]).sum()
        if unverified:
            warnings.append(
                f"In {unverified} of the runs the closure was not verified. The model learns "
                "from them too."
            )
    return warnings


def _read_space(source: Source) -> pd.DataFrame:
    table = read_table(source)
    if len(table) > MAX_POLICIES:
        raise LimitError(f"{source.name}: a space may have {MAX_POLICIES:,} policies.")

    policies = pd.MultiIndex.from_frame(policies_in(table))
    space = _numbers(table, _numeric_columns(table, _NOT_KPIS), policies)
    if policies.has_duplicates:
        problem = "an earlier row has the same policy."
        raise table.error(int(policies.duplicated().argmax()), problem)

    is_missing = space.isna()
    if is_missing.any(axis=None):
        row = int(is_missing.any(axis=1).argmax())
        raise table.error(row, f"it has no {is_missing.iloc[row].idxmax()}.")
    return space


def _all_combinations(policies: pd.MultiIndex, source: Source) -> pd.DataFrame:
    axes = [sorted(policies.unique(name)) for name in POLICY]
    if np.prod([len(axis) for axis in axes]) > MAX_POLICIES:
        raise LimitError(
            f"{source.name}: its areas, starts and durations make over {MAX_POLICIES:,} policies. "
            "Give a space."
        )
    return pd.DataFrame(index=pd.MultiIndex.from_tuples(product(*axes), names=POLICY))


def _numeric_columns(table: Table, excluded: Sequence[str]) -> list[str]:
    """The columns in which most cells hold a number, apart from the policy's and the excluded.

    A stray word in such a column is then an error, and not a reason to pass the column over.
    """
    taken = {table.find(name) for name in (*POLICY, *excluded)}
    columns = [str(name) for name in table.frame.columns if name not in taken]
    return [name for name in columns if table.text(name).str.fullmatch(_NUMBER_LIKE).mean() > 0.5]


def _numbers(table: Table, columns: list[str], policies: pd.MultiIndex) -> pd.DataFrame:
    return pd.DataFrame({_snake_case(name): table.numbers(name) for name in columns}, policies)


def _snake_case(name: str) -> str:
    return "_".join(name.lower().split())
