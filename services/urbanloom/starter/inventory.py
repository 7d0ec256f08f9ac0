"""What each of a user's files is good for, from its contents and its name."""

from dataclasses import dataclass, field
from pathlib import Path

import shapely

from urbanloom.air.measurements import levels
from urbanloom.air.measurements.periods import period_columns
from urbanloom.air.measurements.reading import read_measurements
from urbanloom.errors import InputError
from urbanloom.formats import units
from urbanloom.formats.files import TILE_KINDS, Kind, open_all
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.rasters.mosaic import mosaic_of
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import features_of, has_places
from urbanloom.formats.tables.reading import TABLE_KINDS, read_table
from urbanloom.formats.tables.table import Table
from urbanloom.formats.unit_names import pollutant_in, split_header, standard_name
from urbanloom.starter.guesses import TEMPERATURE_WORDS, raster_role, role_by_name

_TABLE_WORDS = {
    "labels": r"label\w*|\w*truth",
    "stations": r"\w*stations?",
    "origins": r"origins?|homes?|residents?|residential",
    "destinations": r"destin\w*|services?|interests?|pois?|amenit\w*",
}
_SERIES_WORDS = {"weather": r"\w*weather\w*", "series": TEMPERATURE_WORDS}
_POLLUTANTS = ("no2", "pm2.5", "pm10")
_QUANTITIES = {
    "terrain": units.HEIGHT,
    "temperature": units.TEMPERATURE,
    "air": units.CONCENTRATION,
}


@dataclass(frozen=True)
class Item:
    """A user's file, and what `init` takes it for.

    Attributes:
        path: The file.
        role: Such as "terrain", or "" if it is not used.
        keys: Guesses, as keys of its source.
        step_keys: Guesses, as keys of the step that reads it.
        why_not: Why it is not used.
    """

    path: Path
    role: str
    keys: dict[str, str | float] = field(default_factory=dict)
    step_keys: dict[str, str | int] = field(default_factory=dict)
    why_not: str = ""


def identify(path: Path) -> Item:
    try:
        return _identify(Source(path))
    except InputError as error:
        return Item(path, "", why_not=str(error))


def _identify(source: Source) -> Item:
    path = source.path
    with open_all(source) as files:
        kinds = {data.kind for data in files.values()}
        if kinds & set(OSM_KINDS):
            return Item(path, "osm")
        if Kind.SRTM in kinds:
            return Item(path, "terrain", _unit_in_name(path, "terrain"))
        # Under a header, the lines of an XYZ grid are a table too.
        is_xyz = any(name.lower().endswith(".xyz") for name in files)
        if kinds & set(TILE_KINDS) or is_xyz:
            role = raster_role(mosaic_of(source, files), path.name)
            return Item(path, role, _unit_in_name(path, role))

    if path.suffix.lower() == ".epw" or Kind.NETCDF in kinds:
        role = role_by_name(path.name, {"temperature": TEMPERATURE_WORDS})
        return Item(path, role or "weather")
    if kinds & set(TABLE_KINDS):
        return _identify_table(read_table(source), path)
    raise source.error("it is of no kind that a first study uses.")


def _unit_in_name(path: Path, role: str) -> dict[str, str | float]:
    """As in dem_ft.tif. Services never read a file's name, so the study must say it."""
    unit = split_header(path.stem)[1]
    quantity = _QUANTITIES.get(role)
    # The m in dem_30_m.tif is that of a cell's size.
    if quantity is None or standard_name(unit) not in ("ft", "degF", "ppb", "ppm"):
        return {}
    try:
        factor = units.conversion(unit, quantity.unit, pollutant_in(path.stem))[0]
    except units.UnitError:
        return {}
    if role == "air":
        return {"scale": round(factor, 4), "unit": quantity.unit}
    return {"unit": unit}


def _identify_table(table: Table, path: Path) -> Item:
    if not has_places(table):
        if role := role_by_name(path.name, _SERIES_WORDS):
            return Item(path, role)
        raise table.source.error(
            "it has no coordinates, and its name has neither 'weather' nor 'temperature'."
        )
    dimension = shapely.get_dimensions(features_of(table).geometry).max()
    if pollutant := _pollutant_of(table, path):
        return _measurements(table, path, pollutant)
    if role := role_by_name(path.name, _TABLE_WORDS):
        return Item(path, role)
    if people := table.find("population", "residents"):
        return Item(path, "population", {"column": people})
    if dimension == 1:
        return Item(path, "streets")
    raise table.source.error(
        "it is not clear what it holds. Put homes, services, stations or labels in its name."
    )


def _pollutant_of(table: Table, path: Path) -> str:
    """The first of those with limits that the headers, a column of pollutants or the name has."""
    found = {pollutant_in(str(header)) for header in table.frame.columns}
    column = table.find(*levels.POLLUTANT_COLUMNS)
    if column:
        found |= set(map(levels.pollutant_of_label, table.text(column).unique()))
    elif found.isdisjoint(_POLLUTANTS):
        has_levels = period_columns(table) or levels.likely_columns(table, "")
        if has_levels:
            found.add(pollutant_in(path.stem))
    return next((pollutant for pollutant in _POLLUTANTS if pollutant in found), "")


def _measurements(table: Table, path: Path, pollutant: str) -> Item:
    keys: dict[str, str | float] = {}
    columns = period_columns(table)
    if not columns:
        columns = [levels.value_column(table, pollutant)]
        keys["column"] = columns[0]
    stated = levels.stated_unit(levels.with_unit_noted(table, columns), columns[0])
    if not stated:
        in_name = split_header(path.stem)[1]
        is_concentration = in_name and units.measures(in_name, units.CONCENTRATION)
        keys["unit"] = in_name if is_concentration else "µg/m³"
    elif stated == split_header(columns[0])[1]:
        keys["unit"] = stated

    source = Source(path, column=str(keys.get("column", "")), unit=str(keys.get("unit", "")))
    rows = read_measurements(source, None, pollutant).rows
    middles = rows["start"] + (rows["end"] - rows["start"]) / 2
    years = middles.dt.year.value_counts()
    step_keys: dict[str, str | int] = {"pollutant": pollutant}
    if len(years) > 1:
        # The latest year that is about as full as any.
        step_keys["averaging.year"] = int(years.index[years >= 0.75 * years.max()].max())
    return Item(path, "measurements", keys, step_keys)
