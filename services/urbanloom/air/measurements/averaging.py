"""One mean for each site, as UK practice has it for diffusion tubes."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
import pandas as pd
from pyproj import CRS

from urbanloom.air.measurements.monitors import joined_by_day, without_faults
from urbanloom.air.measurements.periods import ANY_YEAR
from urbanloom.air.measurements.reading import Measurements, read_measurements
from urbanloom.arrays import Floats
from urbanloom.city.decibels import to_decibels, to_energy
from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.source import Source
from urbanloom.formats.unit_names import NOISE, pollutant_in
from urbanloom.spatial.crs import WGS84, project

# A site that measured for less than this share of the campaign is annualised.
_ENOUGH_CAPTURE = 0.75
# One that measured for less than this share is left out.
_LEAST_CAPTURE = 0.25
# A campaign of fewer days does not stand for a year.
_LEAST_ANNUAL_DAYS = 270
_LONGEST_CAMPAIGN_DAYS = 400
# A period of more days than this is taken for a year.
_YEAR_LIKE_DAYS = 300
_MONTH_DAYS = 30.44
_MOST_SITES = 20_000
# A limit of detection under this share of the median value marks a field blank.
_BLANK_SHARE = 0.1
_LEAST_SHARED_SITES = 5
_MOST_COMPARED_PERIODS = 60


@dataclass(frozen=True)
class SiteMeans:
    """The mean level at each site.

    Attributes:
        sites: site, value, months, tubes, annualisation, and row, which is the site's first in
            its table; and x and y in metres, if the places are known.
        periods: For each two periods, how well they agree across the sites.
        warnings: What to bear in mind.
    """

    sites: pd.DataFrame
    periods: pd.DataFrame
    warnings: list[str]

    @property
    def period_agreement(self) -> float | None:
        """The median of Spearman's correlation between periods."""
        correlations = self.periods["spearman"].dropna()
        return float(correlations.median()) if len(correlations) else None

    def in_degrees(self, crs: CRS | None) -> pd.DataFrame:
        """The sites for a user, with any places as lat and lon. `crs` is that of x and y."""
        table = self.sites.drop(columns=["row", "x", "y"], errors="ignore")
        if crs is None:
            return table
        return table.assign(**lat_lon_columns(self.sites[["x", "y"]].to_numpy(), crs))


def lat_lon_columns(xy: Floats, crs: CRS) -> dict[str, Floats]:
    """The columns lat and lon for some points, to about a decimetre."""
    lon, lat = project(xy, crs, WGS84).T.round(6)
    return {"lat": lat, "lon": lon}


def average(
    measured: Measurements,
    *,
    year: int = 0,
    bias_factor: float = 0,
    background: Source | None = None,
) -> SiteMeans:
    """Averages replicates, weights periods by their days, adjusts for bias, and annualises.

    A site that measured for under three quarters of the campaign is multiplied by the mean, over
    the reference sites, of (their mean over the campaign) / (their mean over that site's days).
    Noise is averaged as energy, and is not annualised.

    Args:
        measured: The measurements.
        year: The year to average, if they span several.
        bias_factor: Multiplies every value. By default, each row's factor does.
        background: Series of background stations, to annualise with. By default, the sites that
            measured throughout are the reference.

    Returns:
        The means, in the unit of the measurements.
    """
    is_noise = measured.pollutant == NOISE
    if is_noise and background:
        raise InputError(
            "averaging.background has no use for noise, which is not annualised. Remove it."
        )

    rows, blank_warnings = _without_blanks(measured.rows)
    warnings = measured.warnings + blank_warnings
    rows["key"] = pd.factorize(rows["key"])[0]
    if rows["key"].max() >= _MOST_SITES:
        raise LimitError(f"{measured.source.name}: there may be {_MOST_SITES:,} sites.")
    rows["value"] = rows["value"] * (bias_factor or rows["bias"])
    rows["middle"] = rows["start"] + (rows["end"] - rows["start"]) / 2

    all_years = rows
    rows = _rows_of_year(rows, year, measured.source)
    has_months = rows["middle"].dt.month.nunique() > 1
    periods = _period_agreement(rows if has_months else all_years)

    if is_noise:
        rows = rows.assign(value=to_energy(rows["value"]))
    else:
        rows, faults = without_faults(rows, measured.source)
        warnings += faults
        if rows.empty:
            raise measured.source.error(f"none of its readings can be used. {' '.join(faults)}")

    daily, coverage = _daily_means(rows)
    capture = _data_capture(rows, coverage)
    factors = pd.Series(1.0, daily.columns)
    if not is_noise:
        factors = _annualisation(daily, capture, background, measured.pollutant, warnings)
    if len(daily) < _LEAST_ANNUAL_DAYS and not background:
        warnings.append(
            f"The measurements span {len(daily)} days, so their means are not annual ones."
        )

    means = (daily * coverage).sum() / coverage.sum() * factors
    if is_noise:
        means = to_decibels(means)
    sites = _site_table(rows, means, coverage, factors)

    is_too_short = (capture < min(_LEAST_CAPTURE, capture.max() / 2)) | sites["value"].isna()
    if is_too_short.any():
        names = some(sites["site"][is_too_short], 10)
        warnings.append(f"Left out, since they measured for too short a time: {names}.")
    return SiteMeans(sites[~is_too_short].reset_index(drop=True), periods, warnings)


def _without_blanks(rows: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """A value such as <1 counts as half its limit, unless it is a field blank or a failed tube."""
    median = rows["value"][~rows["below"]].median()
    is_blank = rows["below"] & (rows["value"] < _BLANK_SHARE * median)
    rows = rows[~is_blank]
    rows = rows.assign(value=rows["value"].mask(rows["below"], rows["value"] / 2))

    warnings = []
    if is_blank.any():
        warnings.append(
            f"{is_blank.sum()} values are below a limit of detection far under the rest, and were "
            "left out as blanks."
        )
    if rows["below"].any():
        warnings.append(
            f"{rows['below'].sum()} values below their limit of detection count as half of it."
        )
    return rows, warnings


def _rows_of_year(rows: pd.DataFrame, year: int, source: Source) -> pd.DataFrame:
    years = sorted(rows["middle"].dt.year.unique())
    if year and years != [ANY_YEAR]:
        rows = rows[rows["middle"].dt.year == year]
        if rows.empty:
            raise source.error(f"it has nothing in {year}, only in {some(years, 20)}.")
    if (rows["end"].max() - rows["start"].min()).days > _LONGEST_CAMPAIGN_DAYS:
        raise source.error(
            f"it spans {some(years, 20)}. Pick one with averaging.year = {years[-1]}."
        )
    return rows


def _daily_means(rows: pd.DataFrame) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Days by sites: the mean of the tubes that were out, and the share of the day they cover."""
    rows = joined_by_day(rows)
    midnights = pd.date_range(rows["start"].min(), rows["end"].max())
    site, keys = pd.factorize(rows["key"], sort=True)

    def daily_sum(amounts: pd.Series) -> pd.DataFrame:
        """Each row's amount counts from its start, and is taken off again at its end."""
        steps = np.zeros((len(midnights), len(keys)))
        np.add.at(steps, (midnights.get_indexer(rows["start"]), site), amounts)
        np.subtract.at(steps, (midnights.get_indexer(rows["end"]), site), amounts)
        return pd.DataFrame(steps.cumsum(axis=0)[:-1], midnights[:-1], keys)

    coverage = daily_sum(rows["coverage"]).round(12)
    means = daily_sum(rows["value"] * rows["coverage"]) / coverage
    return means.where(coverage > 0), coverage.clip(0, 1)


def _data_capture(rows: pd.DataFrame, coverage: pd.DataFrame) -> pd.Series:
    """How much of the campaign each site measured. Over a year, each month with a value counts."""
    capture = coverage.mean()
    if len(coverage) <= _YEAR_LIKE_DAYS:
        return capture
    months = rows["middle"].dt.to_period("M").groupby(rows["key"]).nunique()
    campaign_months = max(months.max(), len(coverage) / 30.5)
    return np.maximum(capture, months / campaign_months)


def _annualisation(
    daily: pd.DataFrame,
    capture: pd.Series,
    background: Source | None,
    pollutant: str,
    warnings: list[str],
) -> pd.Series:
    """The factor that takes each site's mean to the campaign's, or with a background the year's."""
    if background:
        stations = _read_background(background, pollutant, warnings)
        reference = _complete_stations(stations, daily.index, background)
    else:
        reference = daily.loc[:, capture >= max(capture.max() - 0.1, _ENOUGH_CAPTURE)]

    factors = pd.Series(1.0, daily.columns)
    incomplete = daily.columns[capture < _ENOUGH_CAPTURE]
    if len(incomplete) and reference.empty:
        warnings.append(
            "No site measured throughout, so the means are for different times. "
            "Give averaging.background."
        )
    else:
        for key in incomplete:
            in_its_days = reference[daily[key].notna()]
            factors[key] = (reference.mean() / in_its_days.mean()).mean()

    if background and len(daily) < _LEAST_ANNUAL_DAYS:
        middle_day = daily.index[len(daily) // 2]
        whole_year = pd.date_range(f"{middle_day.year}-01-01", periods=365)
        annual = _complete_stations(stations, whole_year, background)
        factors *= (annual.mean() / reference.mean()).mean()
    return factors


def _read_background(source: Source, pollutant: str, warnings: list[str]) -> pd.DataFrame:
    """Days by stations. Only their seasons count, so a column may be of another pollutant."""
    if pollutant_in(source.column):
        pollutant = ""
    measured = read_measurements(source, None, pollutant, is_background=True)
    rows, _ = _without_blanks(measured.rows)
    rows, faults = without_faults(rows, source)
    warnings += [f"{source.name}: {warning}" for warning in measured.warnings + faults]

    if rows.empty:
        return pd.DataFrame()
    daily, _ = _daily_means(rows)
    return daily


def _complete_stations(
    stations: pd.DataFrame, days: pd.DatetimeIndex, source: Source
) -> pd.DataFrame:
    daily = stations.reindex(days)
    complete = daily.loc[:, daily.count() >= _ENOUGH_CAPTURE * len(days)]
    if complete.empty:
        raise source.error(
            "no station in it has values for three quarters of the days "
            f"from {days[0]:%F} to {days[-1]:%F}."
        )
    return complete


def _period_agreement(rows: pd.DataFrame) -> pd.DataFrame:
    """The correlation across the sites between each two months, or each two years."""
    is_annual = ((rows["end"] - rows["start"]).dt.days > _YEAR_LIKE_DAYS).all()
    period = rows["middle"].dt.to_period("Y" if is_annual else "M")
    by_period = rows.pivot_table("value", "key", period)
    by_period = by_period.iloc[:, -_MOST_COMPARED_PERIODS:].rename(columns=str)

    has_value = by_period.notna().astype(int)
    shared_sites = has_value.T @ has_value
    spearman = by_period.corr("spearman")
    pearson = by_period.corr()

    pairs = []
    for pair in combinations(by_period, 2):
        if shared_sites.loc[pair] >= _LEAST_SHARED_SITES:
            pairs.append((*pair, shared_sites.loc[pair], spearman.loc[pair], pearson.loc[pair]))
    return pd.DataFrame(pairs, columns=["period", "other_period", "sites", "spearman", "pearson"])


def _site_table(
    rows: pd.DataFrame, means: pd.Series, coverage: pd.DataFrame, factors: pd.Series
) -> pd.DataFrame:
    by_site = rows.groupby("key")
    columns = {
        "site": by_site["site"].agg(_common_name),
        "value": means.round(9),
        "months": (coverage.sum() / _MONTH_DAYS).round(1),
        "tubes": by_site.size(),
        "annualisation": factors,
    }
    positions = [name for name in ("row", "x", "y") if name in rows]
    return pd.DataFrame(columns).join(by_site[positions].first())


def _common_name(names: pd.Series) -> str:
    """The name of a site's replicates: DT30 for DT30A and DT30B, but not DT3 for DT30 and DT31."""
    distinct = list(names.unique())
    stems = {_stem(name) for name in distinct}
    if len(distinct) > 1 and len(stems) == 1 and "" not in stems:
        return stems.pop()
    return str(distinct[0])


def _stem(name: str) -> str:
    """A tube's name without a last letter, or without an ending such as _2."""
    if name[-1].isalpha():
        return name[:-1]
    stem, _, _ = name.rpartition("_")
    return stem or name
