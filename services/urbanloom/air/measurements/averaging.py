"""One mean for each site, as UK practice has it: average replicates, weight by days, adjust for bias, annualise."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd

from urbanloom.air.measurements.monitors import by_day, without_faults
from urbanloom.air.measurements.periods import ANY_YEAR
from urbanloom.air.measurements.reading import Measurements, read_measurements
from urbanloom.errors import LimitError, some
from urbanloom.formats.source import Source
from urbanloom.formats.unit_names import pollutant_in

_ENOUGH, _TOO_LITTLE = 0.75, 0.25  # Of the campaign: 9 and 3 months of a year.
_LONGEST_DAYS, _MOST_SITES = 400, 20_000
_BLANK_SHARE, _LEAST_COMMON, _MOST_PERIODS = 0.1, 5, 60
_MONTH_DAYS = 30.44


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
    rows, warnings = _without_blanks(measured.rows)
    warnings = measured.warnings + warnings
    rows["key"] = pd.factorize(rows["key"])[0]
    if rows["key"].max() >= _MOST_SITES:
        raise LimitError(f"{measured.source.name}: there may be {_MOST_SITES:,} sites.")
    rows = rows.assign(value=rows["value"] * (bias_factor or rows["bias"]), middle=_middles(rows))
    all_years = rows
    rows = _of_year(rows, year, measured.source)
    periods = _agreement(rows if rows["middle"].dt.month.nunique() > 1 else all_years)

    if is_noise:  # Decibels do not add up, but energies do.
        rows = rows.assign(value=10 ** (rows["value"] / 10))
    else:
        rows, faults = without_faults(rows, measured.source)
        warnings += faults
        if rows.empty:
            raise measured.source.error(f"none of its readings can be used. {' '.join(faults)}")
    daily, cover = _daily(rows)
    share = _shares(rows, cover)
    factors = pd.Series(1.0, daily.columns)
    if not is_noise:
        stations = _background(background, measured.pollutant, warnings) if background else None
        factors = _annualisation(daily, share, stations, background, warnings)
    if len(daily) < 270 and (is_noise or not background):
        warnings.append(
            f"The measurements span {len(daily)} days, so their means are not annual ones."
        )

    means = (daily * cover).sum() / cover.sum() * factors
    by_site = rows.groupby("key")
    sites = pd.DataFrame(
        {
            "site": by_site["site"].agg(_common_name),
            "value": (10 * np.log10(means) if is_noise else means).round(9),
            "months": (cover.sum() / _MONTH_DAYS).round(1),
            "tubes": by_site.size(),
            "annualisation": factors,
        }
    ).join(by_site[["row", *(["x", "y"] if measured.crs else [])]].first())
    if (scant := (share < min(_TOO_LITTLE, share.max() / 2)) | sites["value"].isna()).any():
        warnings.append(
            f"Left out, since they measured for too short a time: {some(sites['site'][scant], 10)}."
        )
    return Means(sites[~scant].reset_index(drop=True), periods, warnings)


def _middles(rows: pd.DataFrame) -> pd.Series:
    return rows["start"] + (rows["end"] - rows["start"]) / 2


def _of_year(rows: pd.DataFrame, year: int, source: Source) -> pd.DataFrame:
    years = sorted(rows["middle"].dt.year.unique())
    if year and years != [ANY_YEAR]:
        rows = rows[rows["middle"].dt.year == year]
        if rows.empty:
            raise source.error(f"it has nothing in {year}, only in {some(years, 20)}.")
    if (rows["end"].max() - rows["start"].min()).days > _LONGEST_DAYS:
        raise source.error(
            f"it spans {some(years, 20)}. Pick one with averaging.year = {years[-1]}."
        )
    return rows


def _shares(rows: pd.DataFrame, cover: pd.DataFrame) -> pd.Series:
    """How much of the campaign each site measured. Over a year, each month with a value counts."""
    share = cover.mean()
    if len(cover) <= 300:
        return share
    months = rows["middle"].dt.to_period("M").groupby(rows["key"]).nunique()
    return np.maximum(share, months / max(months.max(), len(cover) / 30.5))


def _annualisation(
    daily: pd.DataFrame,
    share: pd.Series,
    stations: pd.DataFrame | None,
    background: Source | None,
    warnings: list[str],
) -> pd.Series:
    """The factor that takes each site's mean to that of the campaign, or with stations of the year."""
    if stations is not None and background:
        reference = _complete(stations, daily.index, background)
    else:
        reference = daily.loc[:, share >= max(share.max() - 0.1, _ENOUGH)]
    factors = pd.Series(1.0, daily.columns)
    short = daily.columns[share < _ENOUGH]
    if len(short) and reference.empty:
        warnings.append(
            "No site measured throughout, so the means are for different times. Give averaging.background."
        )
    elif len(short):
        factors[short] = [
            (reference.mean() / reference[daily[key].notna()].mean()).mean() for key in short
        ]
    if len(daily) < 270 and stations is not None and background:
        year = pd.date_range(f"{daily.index[len(daily) // 2].year}-01-01", periods=365)
        factors *= (_complete(stations, year, background).mean() / reference.mean()).mean()
    return factors


def _without_blanks(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A value such as <1 counts as half its limit. Far under all the others, it is a field blank or a failed tube."""
    is_blank = rows["below"] & (
        rows["value"] < _BLANK_SHARE * rows["value"][~rows["below"]].median()
    )
    rows, warnings = rows[~is_blank].assign(value=rows["value"] / (1 + rows["below"])), []
    if is_blank.any():
        warnings.append(
            f"{is_blank.sum()} values are below a limit of detection far under the rest, and were left out as blanks."
        )
    if rows["below"].any():
        warnings.append(
            f"{rows['below'].sum()} values below their limit of detection count as half of it."
        )
    return rows, warnings


def _daily(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Days by sites: the mean of the tubes that were out, and the share of the day that they cover."""
    rows = by_day(rows)
    days = pd.date_range(rows["start"].min(), rows["end"].max())
    site, keys = pd.factorize(rows["key"], sort=True)

    def total(amounts: pd.Series) -> pd.DataFrame:
        steps = np.zeros((len(days), len(keys)))
        np.add.at(steps, (days.get_indexer(rows["start"]), site), amounts)
        np.subtract.at(steps, (days.get_indexer(rows["end"]), site), amounts)
        return pd.DataFrame(steps.cumsum(axis=0)[:-1], days[:-1], keys)

    cover = total(rows["cover"]).round(12)
    means = total(rows["value"] * rows["cover"]) / cover
    return means.where(cover > 0), cover.clip(0, 1)


def _background(source: Source, pollutant: str, warnings: list[str]) -> pd.DataFrame:
    """Days by stations. Only their seasons count, so a column may be of another pollutant."""
    if pollutant_in(source.column):
        pollutant = ""
    measured = read_measurements(source, None, pollutant, is_background=True)
    rows, faults = without_faults(_without_blanks(measured.rows)[0], source)
    warnings += [f"{source.name}: {warning}" for warning in measured.warnings + faults]
    return _daily(rows)[0] if len(rows) else pd.DataFrame()


def _complete(stations: pd.DataFrame, days: pd.DatetimeIndex, source: Source) -> pd.DataFrame:
    daily = stations.reindex(days)
    usable = daily.loc[:, daily.count() >= _ENOUGH * len(days)]
    if usable.empty:
        raise source.error(
            f"no station in it has values for three quarters of the days from {days[0]:%F} to {days[-1]:%F}."
        )
    return usable


def _agreement(rows: pd.DataFrame) -> pd.DataFrame:
    is_annual = ((rows["end"] - rows["start"]).dt.days > 300).all()
    period = rows["middle"].dt.to_period("Y" if is_annual else "M")
    by_period = (
        rows.pivot_table("value", "key", period).iloc[:, -_MOST_PERIODS:].rename(columns=str)
    )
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
    stems = {
        name[:-1] if name[-1].isalpha() else name.rpartition("_")[0] or name for name in distinct
    }
    return str(
        stems.pop() if len(distinct) > 1 and len(stems) == 1 and "" not in stems else distinct[0]
    )
