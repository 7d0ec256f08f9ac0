"""One mean for each site, as UK practice has it: average replicates, weight by days, adjust for bias, annualise."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
import pandas as pd

from urbanloom.air.measurements import ANY_YEAR, Measurements
from urbanloom.errors import LimitError, some
from urbanloom.geo.gaps import refuse_codes
from urbanloom.geo.series import timed
from urbanloom.geo.source import Source
from urbanloom.geo.tables import read_table

_ENOUGH, _TOO_LITTLE = 0.75, 0.25  # Of the campaign: 9 and 3 months of a year.
_LONGEST_DAYS, _MOST_SITES = 400, 20_000
_BLANK_SHARE, _LEAST_COMMON, _MOST_PERIODS = 0.1, 5, 60


@dataclass(frozen=True)
class Means:
    sites: pd.DataFrame  # site, value, months, tubes, annualisation, row; and any x and y.
    periods: pd.DataFrame
    warnings: list[str]


def average(
    measured: Measurements,
    *,
    year: int = 0,
    bias_factor: float = 0,
    background: Source | None = None,
    is_noise: bool = False,
) -> Means:
    source, (rows, warnings) = measured.table.source, _without_blanks(measured.rows)
    rows = rows.assign(
        value=rows["value"] * (bias_factor or rows["bias"]), middle=rows["start"] + (rows["end"] - rows["start"]) / 2
    )
    # Tubes at one place are replicates, whatever they are called.
    rows["key"] = (
        rows.round({"x": 0, "y": 0}).groupby(["x", "y"], sort=False).ngroup()
        if measured.crs
        else pd.factorize(rows["site"].str.casefold())[0]
    )
    if rows["key"].max() >= _MOST_SITES:
        raise LimitError(f"{source.name}: there may be {_MOST_SITES:,} sites.")
    years, periods = sorted(rows["middle"].dt.year.unique()), _agreement(rows)
    if year and years != [ANY_YEAR] and (rows := rows[rows["middle"].dt.year == year]).empty:
        raise source.error(f"it has nothing in {year}, only in {some(years, 20)}.")
    if (rows["end"].max() - rows["start"].min()).days > _LONGEST_DAYS:
        raise source.error(f"it spans {some(years, 20)}. Pick one with averaging.year = {years[-1]}.")
    if rows["middle"].dt.month.nunique() > 1:
        periods = _agreement(rows)
    if is_noise:  # Decibels do not add up, but energies do.
        rows = rows.assign(value=10 ** (rows["value"] / 10))
    daily, by_site = _daily(rows), rows.groupby("key")
    months = rows["middle"].dt.to_period("M").groupby(rows["key"]).nunique()
    share = np.maximum(daily.count() / len(daily), months / max(months.max(), len(daily) / 30.5) * (len(daily) > 300))
    reference = (
        _background(background, daily.index) if background else daily.loc[:, share >= max(share.max() - 0.1, _ENOUGH)]
    )
    factors = pd.Series(1.0, daily.columns)
    if len(short := daily.columns[share < _ENOUGH]) and not is_noise:
        if reference.empty:
            warnings.append(
                "No site measured throughout, so the means are for different times. Give averaging.background."
            )
        else:
            factors[short] = [(reference.mean() / reference[daily[key].notna()].mean()).mean() for key in short]
    if len(daily) < 270:
        if background:
            factors *= (_background(background, daily.index, whole_year=True).mean() / reference.mean()).mean()
        else:
            warnings.append(f"The measurements span {len(daily)} days, so their means are not annual ones.")
    means = daily.mean() * factors
    sites = pd.DataFrame(
        {
            "site": by_site["site"].agg(_common_name),
            "value": (10 * np.log10(means) if is_noise else means).round(9),
            "months": (daily.count() / 30.44).round(1),
            "tubes": by_site.size(),
            "annualisation": factors,
        }
    ).join(by_site[["row", *(["x", "y"] if measured.crs else [])]].first())
    if (scant := (share < min(_TOO_LITTLE, share.max() / 2)) | sites["value"].isna()).any():
        warnings.append(f"Left out, since they measured for too short a time: {some(sites['site'][scant], 10)}.")
    return Means(sites[~scant].reset_index(drop=True), periods, warnings)


def _without_blanks(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A value such as <1 counts as half its limit. Far under all the others, it is a field blank or a failed tube."""
    is_blank = rows["below"] & (rows["value"] < _BLANK_SHARE * rows["value"][~rows["below"]].median())
    rows, warnings = rows[~is_blank].assign(value=rows["value"] / (1 + rows["below"])), []
    if is_blank.any():
        warnings.append(
            f"{is_blank.sum()} values are below a limit of detection far under the rest, and were left out as blanks."
        )
    if rows["below"].any():
        warnings.append(f"{rows['below'].sum()} values below their limit of detection count as half of it.")
    return rows, warnings


def _daily(rows: pd.DataFrame) -> pd.DataFrame:
    """Days by sites: the mean of the tubes that were out."""
    days, (site, keys) = pd.date_range(rows["start"].min(), rows["end"].max()), pd.factorize(rows["key"], sort=True)
    steps = np.zeros((2, len(days), len(keys)))
    for edge, sign in (("start", 1), ("end", -1)):
        for step, amounts in zip(steps, (rows["value"].to_numpy(), 1), strict=True):
            np.add.at(step, (days.get_indexer(rows[edge]), site), sign * amounts)
    sums, counts = (pd.DataFrame(step.cumsum(axis=0)[:-1], days[:-1], keys) for step in steps)
    return (sums / counts).where(counts > 0)


def _background(source: Source, days: pd.DatetimeIndex, *, whole_year: bool = False) -> pd.DataFrame:
    """Days by stations, from a table with times and a column for each station."""
    times, table = timed(read_table(replace(source, timezone=source.timezone or "UTC")))
    names = (
        [table.require(source.column)] if source.column else [name for name in table.frame if table.is_numeric(name)]
    )
    levels = {name: refuse_codes(table.numbers(name), source, name, [-200]) for name in names}
    series = pd.DataFrame(levels, times.tz_convert(None).floor("D"))
    if whole_year:
        days = pd.date_range(f"{days[len(days) // 2].year}-01-01", periods=365)
    daily = series.groupby(level=0).mean().reindex(days)
    if (usable := daily.loc[:, daily.count() >= _ENOUGH * len(days)]).empty:
        raise source.error(
            f"no station in it has values for three quarters of the days from {days[0]:%F} to {days[-1]:%F}."
        )
    return usable


def _agreement(rows: pd.DataFrame) -> pd.DataFrame:
    is_annual = ((rows["end"] - rows["start"]).dt.days > 300).all()
    by_period = rows.pivot_table("value", "key", rows["middle"].dt.strftime("%Y" if is_annual else "%Y-%m")).iloc[
        :, -_MOST_PERIODS:
    ]
    both = by_period.notna().T.astype(int) @ by_period.notna()
    ranks = by_period.corr("spearman")
    plain = by_period.corr()
    pairs = [
        (a, b, both[a][b], ranks[a][b], plain[a][b])
        for a, b in combinations(by_period, 2)
        if both[a][b] >= _LEAST_COMMON
    ]
    return pd.DataFrame(pairs, columns=["period", "other_period", "sites", "spearman", "pearson"])


def _common_name(names: pd.Series) -> str:
    """DT30 for DT30A and DT30B, but not DT3 for DT30 and DT31."""
    distinct = list(names.unique())
    stems = {name[:-1] if name[-1].isalpha() else name.rpartition("_")[0] or name for name in distinct}
    return str(stems.pop() if len(distinct) > 1 and len(stems) == 1 and "" not in stems else distinct[0])
