"""Weather in EnergyPlus's format."""

import pandas as pd

from urbanloom.formats.files import DataFile, parsing
from urbanloom.formats.rasters.tiles import missing_values
from urbanloom.formats.source import Source
from urbanloom.formats.units import convert
from urbanloom.thermal.weather.variables import QUANTITIES

# Each field's position, its unit, and the value from which it means no data.
_FIELDS = {
    "temperature_c": (6, "°C", 99.9),
    "dew_point_c": (7, "°C", 99.9),
    "relative_humidity_pct": (8, "%", 999),
    "pressure_hpa": (9, "Pa", 999_999),
    "radiation_wm2": (13, "W/m2", 9999),
    "wind_direction": (20, "degree", 999),
    "wind_ms": (21, "m/s", 999),
    "rain_mm": (33, "mm", 999),
}
_HEADER_LINES = 8


def is_epw(data: DataFile) -> bool:
    with data.path.open("rb") as file:
        return b"LOCATION," in file.readline(1000) and file.readline(1000).startswith(
            b"DESIGN CONDITIONS",
        )


def from_epw(source: Source, data: DataFile) -> tuple[pd.DataFrame, float]:
    """Also returns its hours ahead of UTC. Hour 1 ends at 01:00 in local standard time."""
    source.use("missing")
    with (
        parsing(source, data, ValueError, IndexError, KeyError),
        data.path.open(encoding="latin-1") as file,
    ):
        ahead_h = float(file.readline().split(",")[8])
        rows = pd.read_csv(file, skiprows=_HEADER_LINES - 1, header=None).dropna(how="all")
        days = pd.to_datetime(rows[[0, 1, 2]].set_axis(["year", "month", "day"], axis=1), utc=True)
        # The records of one hour divide it evenly.
        in_hour = rows.groupby([0, 1, 2, 3])
        left_h = in_hour.cumcount(ascending=False) / in_hour[3].transform("size")
        times = days + pd.to_timedelta(rows[3] - left_h - ahead_h, "h").dt.round("s")
        numbers = rows.reindex(columns=[at for at, _, _ in _FIELDS.values()]).astype(float)
        fields = numbers.set_axis(list(_FIELDS), axis=1)
    values = {}
    for name, field in fields.items():
        _, unit, no_data = _FIELDS[name]
        known = field.where((field < no_data) & ~field.isin(missing_values(source))).to_numpy()
        lines = rows.index + _HEADER_LINES + 1
        values[name] = convert(source, known, QUANTITIES[name], unit, is_main=False, rows=lines)
    return pd.DataFrame(values, pd.DatetimeIndex(times).as_unit("s")), ahead_h
