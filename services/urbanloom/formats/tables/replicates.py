"""Rows for one place and time are averaged as replicates, unless a column says otherwise."""

import re

import pandas as pd

from urbanloom.errors import InputError, some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.table import as_text

_REPLICATE_HEADER = re.compile(r"replic|tube|sample|serial|duplic|triplic|bias", re.IGNORECASE)
_REPLICATE_LABELS = {"a", "b", "c", "d", "1", "2", "3", "4"}
# Replicates agree far better than this, over several periods.
_MOST_RATIO = 1.25
_LEAST_GROUPS = 3


def splitting_columns(
    cells: pd.DataFrame, slot: pd.Series, values: pd.Series, *, is_series: bool
) -> list[str]:
    """The columns that tell apart the rows which share a slot, the best first.

    Args:
        cells: Those rows, in the columns that nothing else explains.
        slot: A number for each place and time.
        values: Their levels.
        is_series: Whether they come from monitors. Those have no replicates.
    """
    sizes = slot.value_counts()
    # A column with a new value in nearly every row numbers the rows, and makes no groups.
    most_labels = max(len(cells) // 2, sizes.max()) if is_series else sizes.max() + 1
    scores = {}
    for header in cells.columns.drop_duplicates(keep=False):
        labels = as_text(cells[header])
        parts = labels.groupby(slot).nunique()
        if (parts > 1).mean() < 0.5 or labels.nunique() > most_labels:
            continue
        if is_series or not _marks_replicates(str(header), labels, slot, values):
            scores[str(header)] = (-parts.sum(), labels.nunique())
    return sorted(scores, key=scores.__getitem__)


def _marks_replicates(header: str, labels: pd.Series, slot: pd.Series, values: pd.Series) -> bool:
    """Whether a column only labels the tubes at one site, whose levels agree."""
    is_few = slot.nunique() < _LEAST_GROUPS
    # Notes on single tubes, or figures such as their hours of exposure.
    if (labels == "").any() or (is_few and labels.str.match(r"-?\d").all()):
        return True
    if not (_REPLICATE_HEADER.search(header) or _REPLICATE_LABELS.issuperset(labels.str.lower())):
        return False
    ratios = (values / values.groupby(slot).transform("mean")).groupby(labels).median()
    return is_few or not ratios.max() > _MOST_RATIO * ratios.min()


def unsettled(
    source: Source, cells: pd.DataFrame, columns: list[str], *, may_be_site: bool = False
) -> InputError:
    """The error that asks the user to choose by the first of some splitting columns."""
    header = columns[0]
    labels = as_text(cells[header]).unique()
    problem = (
        f"column {header} splits the rows for one place and time into groups: {some(labels)}. "
        f'Pick one with keep = {{ "{header}" = ["{labels[0]}"] }}, or list several to average them.'
    )
    if may_be_site:
        problem += f' If it names the sites, give columns = {{ site = "{header}" }}.'
    if columns[1:]:
        problem += f" They also differ in {some(columns[1:])}."
    return source.error(problem)
