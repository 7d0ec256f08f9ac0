"""Finds the readings of a network of stations that no working sensor would give."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.errors import suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.series import stamp

FLAT_LINE = "flat_line"
SPIKE = "spike"
OFFSET = "offset"
_WORDS = {
    FLAT_LINE: "stay flat",
    SPIKE: "are spikes",
    OFFSET: "lie far from those of all other stations",
}
# With fewer stations than this, their median does not tell which one is wrong.
_LEAST_NETWORK = 4
_SPIKE_READINGS = 7
_OFFSET_READINGS = 49
_OFFSET_SPREADS = 3
_MAD_TO_DEVIATION = 1.4826
# A coarse instrument is not stuck at its lowest value if this share of its other readings have it.
_COMMON_SHARE = 0.15
_LONGEST_RESTING = pd.Timedelta(days=30)
_LONGEST_EPISODE = pd.Timedelta(days=7)


@dataclass(frozen=True)
class Tolerances:
    """How far working sensors go, in the unit of the readings or else in their logarithm."""

    # Pairs of a number of readings and a share. A station is flat where its range over that many
    # is no more than that share of the usual station's, if the usual one is `least_range` or more.
    flat_windows: tuple[tuple[int, float], ...]
    least_range: float
    longest_repeat: int  # More equal readings in a row are flat, whatever the other stations do.
    spike: float
    offset: float
    # If set, stations are compared by the logarithm of the reading plus this, and so by ratios.
    log_floor: float | None = None


AIR_TEMPERATURE = Tolerances(
    flat_windows=((6, 0.02), (24, 0.2)),
    least_range=3.0,
    longest_repeat=48,
    spike=7.0,
    offset=4.0,
)
# In µg/m³. A kerb may have ten times a field's level, and a real peak five times the next hour's.
CONCENTRATION = Tolerances(
    flat_windows=((24, 0.01),),
    least_range=float(np.log(2)),
    longest_repeat=168,
    spike=float(np.log(15)),
    offset=float(np.log(15)),
    log_floor=5.0,
)


@dataclass(frozen=True)
class Fault:
    """All the readings of one station that were left out for one reason."""

    station: str
    kind: str  # FLAT_LINE, SPIKE or OFFSET.
    readings: int
    first: pd.Timestamp
    last: pd.Timestamp

    def __str__(self) -> str:
        return (
            f"Station {self.station}: {self.readings:,} of its readings {_WORDS[self.kind]}, and "
            f"are left out ({stamp(self.first)} to {stamp(self.last)})."
        )


def trusted_stations(source: Source, stations: Iterable[str]) -> set[str]:
    """Those that the source's key `trusted` names, in any letter case."""
    source.use("trusted")
    spelt = {str(station).casefold(): str(station) for station in stations}
    for name in source.trusted:
        if name.casefold() not in spelt:
            raise source.error(
                f"trusted names '{name}', which has no readings. {suggest(name, spelt.values())}"
            )
    return {spelt[name.casefold()] for name in source.trusted}


def check_stations(
    readings: pd.DataFrame,
    tolerances: Tolerances,
    allowance: pd.Series | None = None,
    trusted: Collection[str] = (),
) -> tuple[pd.DataFrame, list[Fault]]:
    """Blanks flat lines, spikes and gross offsets.

    Args:
        readings: A row for each hour, indexed by its time, and a column for each station.
        tolerances: AIR_TEMPERATURE for °C, or CONCENTRATION for µg/m³.
        allowance: By station, a further offset that its place explains, such as by its height.
        trusted: Stations whose readings all stay.

    Returns:
        The readings in order of time, with NaN for the faulty ones, and the faults.
    """
    readings = readings.sort_index()
    values = readings.astype(float)
    if tolerances.log_floor is not None:
        values = np.log(values.clip(lower=0) + tolerances.log_floor)

    # Each check sees only what the earlier ones kept, so that stuck sensors do not set the norm.
    found = {FLAT_LINE: _flat(values, tolerances)}
    values = values.mask(found[FLAT_LINE])
    found[SPIKE] = _spikes(values, tolerances)
    values = values.mask(found[SPIKE])
    found[OFFSET] = _offsets(values, tolerances, allowance)
    values = values.mask(found[OFFSET])

    faults = []
    is_trusted = readings.columns.isin(trusted)
    for station in readings.columns[~is_trusted]:
        for kind, is_faulty in found.items():
            times = readings.index[is_faulty[station]]
            if len(times):
                faults.append(Fault(str(station), kind, len(times), times[0], times[-1]))
    return readings.where(values.notna() | is_trusted), faults


def _flat(values: pd.DataFrame, tolerances: Tolerances) -> pd.DataFrame:
    """Readings of a station that hardly moves while the others do, or repeats one value."""
    is_flat = pd.DataFrame(False, values.index, values.columns)
    for length, share in tolerances.flat_windows:
        windows = values.rolling(length, min_periods=length * 5 // 6)
        ranges = windows.max() - windows.min()
        usual = _network_median(ranges)
        ends_flat = ranges.le(share * usual.where(usual >= tolerances.least_range), axis=0)
        # A window is marked at its last reading, and the mark goes back over all of it.
        is_flat |= ends_flat[::-1].rolling(length, min_periods=1).max()[::-1] > 0

    # A sensor that is stuck for part of a run of equal readings is stuck for all of it.
    for station in values:
        series = values[station].dropna()
        runs = is_flat.loc[series.index, station].groupby(_runs(series))
        is_long = runs.transform("size") > tolerances.longest_repeat
        is_stuck = runs.transform("any") | is_long
        if tolerances.log_floor is not None and is_stuck.any():
            is_stuck &= ~_rests_at_its_lowest(series, is_stuck)
        is_flat[station] = is_stuck.reindex(values.index, fill_value=False)
    return is_flat


def _rests_at_its_lowest(series: pd.Series, is_stuck: pd.Series) -> pd.Series:
    """In clean air, a monitor that reports whole units gives its lowest reading for days on end."""
    working = series[~is_stuck]
    lowest = working.min()
    if working.nunique() < 2 or (working == lowest).mean() < _COMMON_SHARE:
        return pd.Series(False, series.index)
    return (series == lowest) & (_run_lengths(series) <= _LONGEST_RESTING)


def _spikes(values: pd.DataFrame, tolerances: Tolerances) -> pd.DataFrame:
    """A reading far from those around it, unless the other stations jump too."""
    jumps = values - _running_median(values, _SPIKE_READINGS)
    departures = values.sub(_network_median(values), axis=0)
    jumps_against_network = (departures - _running_median(departures, _SPIKE_READINGS)).fillna(
        jumps
    )
    # The median trails a daily peak, so a spike counts from half its height in the plain series.
    return (jumps_against_network.abs() > tolerances.spike) & (jumps.abs() > tolerances.spike / 2)


def _offsets(
    values: pd.DataFrame,
    tolerances: Tolerances,
    allowance: pd.Series | None,
) -> pd.DataFrame:
    """Readings that lie beyond both the tolerance and the network's spread for two days."""
    departures = values.sub(_network_median(values), axis=0)
    signed = _running_median(departures, _OFFSET_READINGS)
    lasting = signed.abs()
    spread = _MAD_TO_DEVIATION * _network_median(lasting)
    limit = (_OFFSET_SPREADS * spread).clip(lower=tolerances.offset)
    if allowance is not None:
        lasting -= allowance.reindex(values.columns).fillna(0)
    is_off = lasting.gt(limit, axis=0) & values.notna()
    for station in values.columns[is_off.any()]:
        is_off[station] &= _never_comes_back(departures[station], is_off[station], tolerances)
        is_off[station] &= ~_is_shared_episode(signed, is_off[station], tolerances)
    # A station that is off most of the time is not to be trusted in between.
    return is_off | (values.notna() & (is_off.sum() > values.count() / 2))


def _never_comes_back(
    departures: pd.Series, is_off: pd.Series, tolerances: Tolerances
) -> pd.Series:
    """A city's core is far warmer only by night, but a faulty sensor is off at every hour."""
    windows = departures.abs().rolling(
        _OFFSET_READINGS,
        center=True,
        min_periods=_OFFSET_READINGS // 2,
    )
    stays_away = windows.quantile(0.2) > tolerances.offset / 2
    is_off = is_off[departures.notna()]
    in_such_a_run = stays_away[is_off.index].groupby(_runs(is_off)).transform("any")
    return in_such_a_run.reindex(departures.index, fill_value=False)


def _is_shared_episode(
    lasting: pd.DataFrame, is_off: pd.Series, tolerances: Tolerances
) -> pd.Series:
    """A sea breeze or a plume of smoke lasts some days, and moves another station the same way."""
    unusual = lasting - lasting.median()
    at_station = unusual.pop(is_off.name)
    others_the_same_way = unusual.mul(np.sign(at_station), axis=0)
    is_shared = (others_the_same_way > tolerances.offset / 2).any(axis=1)
    is_shared &= at_station.abs() > tolerances.offset / 2
    mostly_shared = is_shared.groupby(_runs(is_off)).transform("mean") > 0.5
    return mostly_shared & (_run_lengths(is_off) <= _LONGEST_EPISODE)


def _runs(series: pd.Series) -> pd.Series:
    """A number for each run of equal values."""
    return (series != series.shift()).cumsum()


def _run_lengths(series: pd.Series) -> pd.Series:
    times = series.index.to_series().groupby(_runs(series))
    return times.transform("max") - times.transform("min")


def _network_median(values: pd.DataFrame) -> pd.Series:
    """The median station, where there are enough."""
    return values.median(axis=1).where(values.count(axis=1) >= _LEAST_NETWORK)


def _running_median(values: pd.DataFrame, length: int) -> pd.DataFrame:
    return values.rolling(length, center=True, min_periods=length // 2).median()
