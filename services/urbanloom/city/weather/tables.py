"""Weather from a table, as stations and weather services publish it."""

import re
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.city.weather.variables import OTHER_KIND, QUANTITIES
from urbanloom.errors import some
from urbanloom.formats.files import DataFile
from urbanloom.formats.source import Source
from urbanloom.formats.tables.flags import flag_columns, without_invalid
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import timed
from urbanloom.formats.tables.spelling import zone
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import measures

# Each column's other names. A header may add a unit to any of them.
_NAMES = {
    "temperature_c": (
        "temperature",
        "temp",
        "air_temperature",
        "air_temp",
        "t_c",
        "temperature_2m",
        "tmpc",
        "tmpf",
    ),
    "dew_point_c": ("dew_point", "dewp", "dew_point_2m", "dew_point_temperature", "dwpc", "dwpf"),
    "relative_humidity_pct": ("relative_humidity", "rh", "relative_humidity_2m", "relh"),
    "humidity_gkg": (),
    "pressure_hpa": ("surface_pressure", "pressure", "pres"),
    "rain_mm": ("p01m", "p01i"),
    "wind_u_ms": ("u_ms",),
    "wind_v_ms": ("v_ms",),
    "wind_ms": ("sknt",),
    "wind_kmh": (),
    "wind_direction": ("wd", "wind_from", "wind_direction_10m", "drct"),
    "radiation_wm2": (),
}
# These names leave the unit open, so they count only where the file states it.
_NAMES_WITH_UNIT = {
    "relative_humidity_pct": ("humidity",),
    "humidity_gkg": ("specific_humidity",),
    "rain_mm": ("precipitation", "precip", "rain", "rainfall"),
    "wind_ms": ("wind_speed", "wind_mean", "wind", "wind_speed_10m"),
    "radiation_wm2": (
        "radiation",
        "rad",
        "global_radiation",
        "shortwave_radiation",
        "solar_radiation",
        "ghi",
    ),
}
# Airport reports, as the Iowa Environmental Mesonet serves them, have the unit in the name.
_UNIT_IN_NAME = {
    "tmpf": "°F",
    "dwpf": "°F",
    "sknt": "knot",
    "sped": "mph",
    "p01i": "inch/h",
    "p01m": "mm/h",
}
_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905
_NO_DIRECTION = ("C", "CALM", "CV", "VAR", "VARIABLE", "VRB")
_OFFSET = re.compile(r"\d:\d\d(?:\.\d+)? ?(?:UTC)?(?P<offset>[+-]\d\d:?\d\d)$")


def from_table(source: Source, data: DataFile) -> tuple[pd.DataFrame, float, list[str]]:
    """Read a table of weather, whose columns are found by their names and units.

    Returns:
        Columns of QUANTITIES by time in UTC, the hours by which its clock is ahead of UTC, and
        the names of the columns that were not understood.
    """
    table = _read(source, data)
    local_zone = table.source.timezone or _offset_in_first_row(table) or "UTC"
    times, table = timed(table)
    ahead_h = times[0].tz_convert(zone(local_zone)).utcoffset().total_seconds() / 3600

    table = _with_units_from_names(table)
    columns = _find_columns(table)
    main_column = table.require(source.column) if source.column else columns["temperature_c"]

    values = {}
    understood = set(columns.values())
    for name, column in columns.items():
        flag_positions = flag_columns(table, column).values()
        understood.update(table.frame.columns[position] for position in flag_positions)
        table = without_invalid(table, column)

        if name == "wind_direction":
            degrees = _degrees(table, column)
            values[name] = table.converted(column, degrees, QUANTITIES[name], is_main=False)
            continue
        if name in OTHER_KIND and _has_unit_of(table, column, OTHER_KIND[name]):
            name = OTHER_KIND[name]
        # The keys unit and scale are about the temperature, and so also about a dew point that
        # states no unit.
        is_bare_dew_point = name == "dew_point_c" and not _has_unit_of(table, column, name)
        is_main = column == main_column or (is_bare_dew_point and not source.column)
        values[name] = table.quantity(column, QUANTITIES[name], is_main=is_main)

    unknown = [str(column) for column in table.frame.columns if column not in understood]
    return pd.DataFrame(values, times), ahead_h, unknown


def _read(source: Source, data: DataFile) -> Table:
    """Open-Meteo puts a table of the place, with its clock, above that of the weather."""
    with data.path.open("rb") as file:
        names = file.readline(1000).strip().split(b",")
        if b"utc_offset_seconds" not in names:
            return read_table(source, data)
        place = dict(zip(names, file.readline(1000).strip().split(b","), strict=False))
        below = file.read()

    offset_s = place.get(b"utc_offset_seconds", b"")
    if not re.fullmatch(rb"-?\d{1,5}", offset_s):
        raise source.error("it has no number for utc_offset_seconds.", "row 2")
    # Its times keep that one offset through the changes of the clocks.
    sign = "-" if int(offset_s) < 0 else "+"
    hours, minutes = divmod(abs(int(offset_s)) // 60, 60)
    source = replace(source, timezone=source.timezone or f"{sign}{hours:02}:{minutes:02}")

    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "weather.csv")
        # Two blank lines keep the numbers of the rows right in errors.
        path.write_bytes(b"\n\n" + below)
        return read_table(source, replace(data, path=path))


def _offset_in_first_row(table: Table) -> str:
    """The offset from UTC that a time in the first row states, such as +02:00, if any does."""
    for cell in table.frame.iloc[0]:
        match = _OFFSET.search(str(cell))
        if match:
            return match["offset"]
    return ""


def _with_units_from_names(table: Table) -> Table:
    implied = {name: _UNIT_IN_NAME.get(name.lower(), "") for name in table.frame}
    stated = {name: unit for name, unit in table.unit_row.items() if unit}
    return replace(table, unit_row=implied | stated)


def _find_columns(table: Table) -> dict[str, str]:
    """The table's column for each variable that it has."""
    # A column that the request has named for one variable is not also another.
    named_for = {table.find(name): name for name in _NAMES if name in table.source.columns}
    columns = {}
    for name, other_names in _NAMES.items():
        column = table.find_quantity(name, *other_names) or _find_with_unit(table, name)
        if column and named_for.get(column, name) == name:
            columns[name] = column

    if table.source.column and table.require(table.source.column) not in columns.values():
        columns["temperature_c"] = table.require(table.source.column)
    if "temperature_c" not in columns:
        raise table.source.error(
            f"it has no column temperature_c, but {some(table.frame.columns, 20)}. "
            'Say which it is: columns = { temperature_c = "..." }.'
        )
    return columns


def _find_with_unit(table: Table, name: str) -> str | None:
    kinds = (name, OTHER_KIND.get(name, name))
    for other_name in _NAMES_WITH_UNIT.get(name, ()):
        column = table.find_quantity(other_name)
        if column and any(_has_unit_of(table, column, kind) for kind in kinds):
            return column
    return None


def _has_unit_of(table: Table, column: str, name: str) -> bool:
    quantity = QUANTITIES[name]
    stated = table.stated_units(column, quantity, is_main=False).unique()
    return any(unit and measures(unit, quantity) for unit in stated)


def _degrees(table: Table, column: str) -> Floats:
    """Directions that are given in degrees or as English points of the compass."""
    texts = table.text(column).str.upper()
    bearings = {point: 22.5 * number for number, point in enumerate(_COMPASS)}
    degrees = np.array(texts.map(bearings), float)

    # Any other text is an error: O is east in German, and west in Spanish.
    must_be_number = ~texts.isin([*_COMPASS, *_NO_DIRECTION]).to_numpy()
    degrees[must_be_number] = table.rows(must_be_number).numbers(column)
    return degrees
