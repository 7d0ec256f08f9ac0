"""Measurements as councils and agencies keep them, as one long table with a row for each value."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.air import levels, periods
from urbanloom.air.flags import flag_columns, valid_rows
from urbanloom.air.groups import splitting_columns, unsettled
from urbanloom.air.periods import DAY, SHORTEST_DAY
from urbanloom.air.pollutants import unit_of
from urbanloom.errors import some
from urbanloom.geo.arrays import Floats
from urbanloom.geo.crs import metric_crs, project
from urbanloom.geo.features import Features, features_of, has_places, read_features
from urbanloom.geo.files import Kind, open_all
from urbanloom.geo.source import Source
from urbanloom.geo.table import Table
from urbanloom.geo.tables import keep_rows, read_table
from urbanloom.geo.unit_names import pollutant_in

SITE_COLUMNS = (
    *("site", "site id", "site name", "station", "diffusion tube id", "tube id", "tube", "location"),
    *("omschrijving", "name", "id", "object id", "code", "station name", "station id", "station code"),
    *("site code", "location name", "location id", "air quality station", "sampling point"),
    *("local site name", "site num", "sensor index", "sensor id", "stationscode", "code site"),
)
_ONLY_SITE = "site"
# The hour that repeats when the clocks go back is no clash.
_MOST_CLASHES = 0.01


@dataclass(frozen=True)
class Measurements:
    # site, key (the same for one place), value, below (a limit of detection), bias, start, end,
    # file and row (positions); and any x and y.
    rows: pd.DataFrame
    crs: CRS | None
    tables: list[Table]  # For their other columns.
    column: str  # Of the values, or "" if the table is wide.
    pollutant: str
    unit: str
    warnings: list[str]

    @property
    def source(self) -> Source:
        return self.tables[0].source


@dataclass(frozen=True)
class _Sheet:
    """One file's measurements."""

    table: Table
    rows: pd.DataFrame
    value_columns: list[str]
    explained: list[str]  # The columns that have been acted on.
    pollutant: str
    unit: str
    invalid: int
    has_sites: bool  # Whether it tells its sites apart.
    features: Features | None  # If its rows have places of their own.


def read_measurements(
    source: Source, sites: Source | None = None, pollutant: str = "", *, is_background: bool = False
) -> Measurements:
    """From one table, or from a folder of them. Concentrations are in µg/m³.

    Background stations need no places, and may each have a column.
    """
    pollutant = pollutant_in(pollutant) or pollutant.lower()
    tables, pollutant = levels.rows_of_pollutant(_read_tables(source), pollutant)
    places = read_features(sites) if sites else None
    sheets = []
    crs = None
    for table in tables:
        stations = _station_columns(table, pollutant, places, is_background=is_background)
        columns = stations or periods.period_columns(table) or [levels.value_column(table, pollutant)]
        table = levels.with_unit_noted(table, columns)
        table = table.rows(~levels.without_values(table, columns))
        if len(table):
            sheet = _read_sheet(table, columns, pollutant, places, by_station=bool(stations))
            crs = _place(sheet, places, crs)
            sheets.append(sheet)
    if not sheets or not sum(len(sheet.rows) for sheet in sheets):
        raise source.error("it has no valid values." if sheets else "it has no values.")

    rows = pd.concat([sheet.rows.assign(file=file) for file, sheet in enumerate(sheets)], ignore_index=True)
    if crs and rows["x"].isna().any():
        raise source.error("some of its files have coordinates, and some have none. Give them all with sites.")
    # Tubes at one place are replicates, whatever they are called.
    if crs:
        rows["key"] = rows.round({"x": 0, "y": 0}).groupby(["x", "y"], sort=False).ngroup()
    else:
        rows["key"] = pd.factorize(rows["site"].str.casefold())[0]
    pollutant = _common(source, [sheet.pollutant for sheet in sheets], "pollutants")
    unit = _common(source, [sheet.unit for sheet in sheets], "units") or unit_of(pollutant)
    _refuse_groups(source, rows, sheets)

    invalid = sum(sheet.invalid for sheet in sheets)
    warnings = [f"{invalid:,} values are flagged as invalid, and were left out."] if invalid else []
    first = sheets[0].value_columns
    column = "" if periods.period_columns(sheets[0].table) else first[0]
    return Measurements(rows, crs, [sheet.table for sheet in sheets], column, pollutant, unit, warnings)


def _read_tables(source: Source) -> list[Table]:
    with open_all(source) as files:
        sheets = {
            name: data
            for name, data in files.items()
            if data.kind in (Kind.WORKBOOK, Kind.PARQUET) or name.lower().endswith((".csv", ".csv.gz"))
        }
        if len(sheets) < 2 or source.layer:
            sheets = {}
        tables = [read_table(replace(source, filename=name, keep={}), data) for name, data in sheets.items()]
    if not tables:
        return [read_table(source)]
    # A download has a file for each station and pollutant, so keep may leave nothing of some.
    tables = [replace(table, source=replace(table.source, keep=source.keep)) for table in tables]
    kept = [keep_rows(table, source.keep, may_be_empty=True) for table in tables]
    return [table for table in kept if len(table)] or [keep_rows(tables[0], source.keep)]


def _station_columns(table: Table, pollutant: str, places: Features | None, *, is_background: bool) -> list[str]:
    """Those of a series that has a column for each station."""
    if table.source.column or table.find(*SITE_COLUMNS, *levels.VALUE_COLUMNS) or periods.period_columns(table):
        return []
    headers = [str(name) for name in table.frame.columns.drop_duplicates(keep=False)]
    if places:
        names = set(_names(places.table).str.casefold())
        return [header for header in headers if header.casefold() in names]
    if not is_background:
        return []
    if likely := levels.likely_columns(table, pollutant):
        return likely if len(likely) > 1 and len(set(map(pollutant_in, likely))) == 1 else []
    times = periods.periods_of_rows(table, np.zeros(len(table), int)).columns
    flags = {table.frame.columns[position] for name in headers for position in flag_columns(table, name).values()}
    return [name for name in headers if name not in (*times, *flags) and table.is_numeric(name)]


def _read_sheet(
    table: Table, columns: list[str], pollutant: str, places: Features | None, *, by_station: bool
) -> _Sheet:
    pollutant = levels.pollutant_of_columns(table, columns, pollutant)
    names = _names(table)
    is_named = by_station or bool(table.find(*SITE_COLUMNS))
    is_placed = not places and not by_station and has_places(table)
    site = np.zeros(len(table), int)
    features = None
    if is_placed:
        features = features_of(table)
        site = pd.DataFrame(_centres(features)).groupby([0, 1]).ngroup().to_numpy()
    if table.find(*SITE_COLUMNS):
        site = names.groupby([names.str.casefold(), site]).ngroup().to_numpy()

    if periods.period_columns(table):
        covered = periods.periods_of_columns(table)
    else:
        covered = dict.fromkeys(columns, periods.periods_of_rows(table, site))
    first = covered[columns[0]]
    # Without names or places, rows for one period are sites, and rows for many are one site's.
    is_one_site = not (is_named or is_placed) and first.start.nunique() > 1
    if is_named and not is_placed and first.is_series and not by_station:
        _require_names(table)
    if is_one_site:
        names[:] = _name_above(table, columns[0])
    elif is_placed and not is_named:
        names = names.groupby(site).transform("first")

    bias = table.numbers("bias_factor") if table.find("bias_factor") else np.ones(len(table))
    common = pd.DataFrame({"site": names, "row": np.arange(len(table)), "bias": np.nan_to_num(bias, nan=1)})
    parts = []
    unit = ""
    invalid = 0
    explained = [*columns, *first.columns]
    for column, period in covered.items():
        is_valid = valid_rows(table, column, is_series=period.is_series)
        invalid += int((~is_valid).sum())
        explained += [table.frame.columns[position] for position in flag_columns(table, column).values()]
        if not is_valid.any():
            continue
        found = levels.read_levels(table.rows(is_valid), column, pollutant, is_series=period.is_series)
        unit = unit or found.unit
        part = common.assign(start=period.start, end=period.end)[is_valid]
        part = part.assign(value=found.values, below=found.below).dropna(subset="value")
        parts.append(part.assign(site=column) if by_station else part)
    rows = pd.concat(parts or [common[:0]], ignore_index=True)
    return _Sheet(table, rows, columns, explained, pollutant, unit, invalid, not is_one_site, features)


def _names(table: Table) -> pd.Series:
    column = table.find(*SITE_COLUMNS)
    names = table.text(column) if column else pd.Series("", table.frame.index)
    nameless = names.index[names == ""]
    names[nameless] = "row " + nameless.astype(str)
    return names


def _require_names(table: Table) -> None:
    column = table.require(str(table.find(*SITE_COLUMNS)))
    if (nameless := table.text(column) == "").any():
        raise table.error(int(nameless.argmax()), f"its {column} is empty. Name the site in every row.")


def _name_above(table: Table, column: str) -> str:
    """UK-AIR writes a station's name just above its first column of values."""
    if table.titles and not table.titles[-1][0]:
        above = table.titles[-1][: list(table.frame.columns).index(column) + 1]
        return next((cell for cell in reversed(above) if cell), _ONLY_SITE)
    return _ONLY_SITE


def _centres(features: Features) -> Floats:
    return np.asarray(shapely.get_coordinates(shapely.centroid(features.geometry)))


def _place(sheet: _Sheet, places: Features | None, crs: CRS | None) -> CRS | None:
    """Adds x and y to the sheet's rows, if they are known. Returns the CRS that all sheets share."""
    if places:
        features = places
        row_of = {name.casefold(): row for row, name in enumerate(_names(places.table))}
        positions = sheet.rows["site"].str.casefold().map(row_of)
        if lacking := sorted(set(sheet.rows["site"][positions.isna()])):
            known = some(_names(places.table))
            raise places.table.source.error(f"it has no site {some(lacking)}. Its sites are {known}.")
    elif sheet.features:
        features = sheet.features
        positions = sheet.rows["row"]
    else:
        return crs
    xy = _centres(features)
    crs = crs or metric_crs(xy, features.crs)
    sheet.rows[["x", "y"]] = project(xy, features.crs, crs)[positions.to_numpy(int)]
    return crs


def _common(source: Source, found: list[str], what: str) -> str:
    distinct = sorted(set(found) - {""})
    if len(distinct) > 1:
        raise source.error(f"its files hold different {what}: {some(distinct)}. Give the files of one.")
    return distinct[0] if distinct else ""


def _refuse_groups(source: Source, rows: pd.DataFrame, sheets: list[_Sheet]) -> None:
    """Several values for one site and time must be replicates."""
    length = rows["end"] - rows["start"]
    is_series = bool(length.median() <= DAY)
    site = [rows["key"], rows["site"].str.casefold()]
    slot = rows.groupby([*site, rows["start"]]).ngroup()
    # A day's mean clashes with that day's hours too.
    day = rows.groupby([*site, rows["start"].dt.floor("D")]).ngroup()
    is_mixed = (length < SHORTEST_DAY).groupby(day).transform("nunique") > 1
    slot = slot.mask(is_mixed, -1 - day)
    clashes = rows[slot.duplicated(keep=False)]
    if len(clashes) <= (_MOST_CLASHES * len(rows) if is_series else 0):
        return

    parts = []
    for file, clashing in clashes.groupby("file"):
        sheet = sheets[file]
        headers = sheet.table.frame.columns.drop_duplicates(keep=False)
        others = [name for name in headers if name not in (*sheet.explained, "geometry")]
        parts.append(pd.DataFrame(sheet.table.frame[others]).iloc[clashing["row"]].set_axis(clashing.index))
    cells = pd.concat(parts).loc[clashes.index]
    has_sites = all(sheet.has_sites for sheet in sheets)
    columns = splitting_columns(cells, slot[clashes.index], clashes["value"], is_series=is_series or not has_sites)
    if any(sheets[0].table.is_kept_by(name) for name in columns):
        return
    if columns:
        raise unsettled(source, cells, columns, may_be_site=not has_sites)
    differ = clashes["value"].groupby(slot).nunique().max() > 1
    if differ and not has_sites:
        raise source.error(
            "it has several values for one time, and no column that names the sites. Add a column "
            'site, or say which it is with columns = { site = "..." }.'
        )
