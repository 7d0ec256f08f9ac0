"""Text in a CSV file that a spreadsheet would run as a formula gets an apostrophe before it."""

import pandas as pd

# Apostrophes that are there already count too, so that taking one off always gives the text back.
_RISKY = r"'*(?:[\t\r]|\s*[-+=@＝＋－＠])"  # noqa: RUF001
# Negative numbers, and the ids of links in reverse: -123, -123_0, -123#0, -123#0-AddedOnRampEdge.
# A spreadsheet finds in them no function to call and no cell to read.
_HARMLESS = r"-\d[\w.]*(?:#\d[\w.#]*(?:-Added\w+)?)?"


def guarded(table: pd.DataFrame) -> pd.DataFrame:
    """The table with no cell or header that a spreadsheet would run."""
    safe = table.copy(deep=False)
    for position, kind in enumerate(table.dtypes):
        if kind in ("object", "str", "string", "category"):
            safe.isetitem(position, _guarded(table.iloc[:, position]))
    return safe.set_axis(_guarded(pd.Series(table.columns, dtype=object)).tolist(), axis="columns")


def unguarded(texts: pd.Series) -> pd.Series:
    """Text as it was before `guarded`."""
    has_apostrophe = texts.str.startswith("'", na=False)
    if not has_apostrophe.any():
        return texts
    rest = texts.str.slice(1)
    return texts.mask(has_apostrophe & _needs_guard(rest), rest)


def _guarded(cells: pd.Series) -> pd.Series:
    texts = cells.astype("str")
    # A long column repeats its values, so each is matched once.
    if not _needs_guard(texts.drop_duplicates()).any():
        return cells
    is_risky = _needs_guard(texts)
    return texts.mask(is_risky.to_numpy(), ("'" + texts).to_numpy())


def _needs_guard(texts: pd.Series) -> pd.Series:
    return texts.str.match(_RISKY, na=False) & ~texts.str.fullmatch(_HARMLESS, na=False)
