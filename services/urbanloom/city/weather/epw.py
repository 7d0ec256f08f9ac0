"""Weather in EnergyPlus's format, EPW."""

from typing import NamedTuple

import pandas as pd

from urbanloom.city.weather.variables import QUANTITIES
from urbanloom.formats.files import DataFile, parsing
from urbanloom.formats.rasters.tiles import missing_values
from urbanloom.formats.source import Source
from urbanloom.formats.units import convert


class _Field(NamedTuple):
    position: int
    unit: str
    no_data: float  # This value, and any above it, mean that there is none.


_FIELDS = {
    "temperature_c": _Field(6, "°C", 99.9),
    "dew_point_c": _Field(7, "°C", 99.9),
    "relative_humidity_pct": _Field(8, "%", 999),
    "pressure_hpa": _Field(9, "Pa", 999_999),
    "radiation_wm2": _Field(13, "W/m2", 9999),
    "wind_direction": _Field(20, "degree", 999),
    "wind_ms": _Field(21, "m/s", 999),
    "rain_mm": _Field(33, "mm", 999),
}
_TIME_FIELDS = ["year", "month", "day", "hour"]
_HEADER_LINES = 8
_TIME_ZONE_POSITION = 8  # In the first line.


def is_epw(data: DataFile) -> bool:
    """Whether a file begins with the two lines that every EPW file has."""
    with data.path.open("rb") as file:
        first_line = file.readline(1000)
        second_line = file.readline(1000)
    return b"LOCATION," in first_line and second_line.startswith(b"DESIGN CONDITIONS")


def from_epw(source: Source, data: DataFile) -> tuple[pd.DataFrame, float]:
    """Read an EPW file.

    Returns:
        Columns of QUANTITIES by time in UTC, and the hours by which its clock is ahead of UTC.
    """
    source.use("missing")
    with (
        parsing(source, data, ValueError, IndexError, KeyError),
        data.path.open(encoding="latin-1") as file,
    ):
        ahead_h = float(file.readline().split(",")[_TIME_ZONE_POSITION])
        rows = pd.read_csv(file, skiprows=_HEADER_LINES - 1, header=None).dropna(how="all")
        times = _utc_times(rows, ahead_h)
        positions = [field.position for field in _FIELDS.values()]
        numbers = rows.reindex(columns=positions).astype(float)

    lines = rows.index + _HEADER_LINES + 1
    columns = {}
    for name, field in _FIELDS.items():
        values = numbers[field.position]
        has_data = (values < field.no_data) & ~values.isin(missing_values(source))
        known = values.where(has_data).to_numpy()
        quantity = QUANTITIES[name]
        columns[name] = convert(source, known, quantity, field.unit, is_main=False, rows=lines)
    return pd.DataFrame(columns, times), ahead_h


def _utc_times(rows: pd.DataFrame, ahead_h: float) -> pd.DatetimeIndex:
    """Hour 1 ends at 01:00 in local standard time. The records of one hour divide it evenly."""
    clock = rows.iloc[:, : len(_TIME_FIELDS)].set_axis(_TIME_FIELDS, axis=1)
    days = pd.to_datetime(clock[["year", "month", "day"]], utc=True)

    by_hour = clock.groupby(_TIME_FIELDS)
    until_end_h = by_hour.cumcount(ascending=False) / by_hour["hour"].transform("size")
    since_midnight = pd.to_timedelta(clock["hour"] - until_end_h - ahead_h, "h").dt.round("s")
    return pd.DatetimeIndex(days + since_midnight).as_unit("s")
