"""Measurements as councils and agencies keep them, as one long table with a row for each value."""

from dataclasses import dataclass, replace

import pandas as pd
from pyproj import CRS

from urbanloom.air.measurements import levels, periods
from urbanloom.air.measurements.periods import DAY, SHORTEST_DAY
from urbanloom.air.measurements.pollutants import unit_of
from urbanloom.air.measurements.recognising import with_columns_recognised
from urbanloom.air.measurements.sheets import (
    Sheet,
    centres,
    read_sheet,
    site_names,
    station_columns,
)
from urbanloom.errors import some
from urbanloom.formats.files import Kind, open_all
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features, read_features
from urbanloom.formats.tables.reading import keep_rows, read_table
from urbanloom.formats.tables.replicates import splitting_columns, unsettled
from urbanloom.formats.tables.table import Table
from urbanloom.formats.unit_names import pollutant_in
from urbanloom.spatial.crs import metric_crs, project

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


def read_measurements(
    source: Source, sites: Source | None = None, pollutant: str = "", *, is_background: bool = False
) -> Measurements:
    """From one table, or from a folder of them. Concentrations are in µg/m³.

    Background stations need no places, and may each have a column.
    """
    pollutant = pollutant_in(pollutant) or pollutant.lower()
    tables = [with_columns_recognised(table) for table in _read_tables(source)]
    tables, pollutant = levels.rows_of_pollutant(tables, pollutant)
    places = read_features(sites) if sites else None
    sheets = []
    crs = None
    for table in tables:
        stations = station_columns(table, pollutant, places, is_background=is_background)
        columns = (
            stations or periods.period_columns(table) or [levels.value_column(table, pollutant)]
        )
        table = levels.with_unit_noted(table, columns)
        table = table.rows(~levels.without_values(table, columns))
        if len(table):
            sheet = read_sheet(table, columns, pollutant, places, by_station=bool(stations))
            crs = _place(sheet, places, crs)
            sheets.append(sheet)
    if not sheets or not sum(len(sheet.rows) for sheet in sheets):
        raise source.error("it has no valid values." if sheets else "it has no values.")

    rows = pd.concat(
        [sheet.rows.assign(file=file) for file, sheet in enumerate(sheets)], ignore_index=True
    )
    if crs and rows["x"].isna().any():
        raise source.error(
            "some of its files have coordinates, and some have none. Give them all with sites."
        )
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
    return Measurements(
        rows, crs, [sheet.table for sheet in sheets], column, pollutant, unit, warnings
    )


def _read_tables(source: Source) -> list[Table]:
    with open_all(source) as files:
        sheets = {
            name: data
            for name, data in files.items()
            if data.kind in (Kind.WORKBOOK, Kind.PARQUET)
            or name.lower().endswith((".csv", ".csv.gz"))
        }
        if len(sheets) < 2 or source.layer:
            sheets = {}
        tables = [
            read_table(replace(source, filename=name, keep={}), data)
            for name, data in sheets.items()
        ]
    if not tables:
        return [read_table(source)]
    # A download has a file for each station and pollutant, so keep may leave nothing of some.
    tables = [replace(table, source=replace(table.source, keep=source.keep)) for table in tables]
    kept = [keep_rows(table, source.keep, may_be_empty=True) for table in tables]
    return [table for table in kept if len(table)] or [keep_rows(tables[0], source.keep)]


def _place(sheet: Sheet, places: Features | None, crs: CRS | None) -> CRS | None:
    """Adds x and y to the sheet's rows, if they are known. Returns the CRS that all sheets share."""
    if places:
        features = places
        row_of = {name.casefold(): row for row, name in enumerate(site_names(places.table))}
        positions = sheet.rows["site"].str.casefold().map(row_of)
        if lacking := sorted(set(sheet.rows["site"][positions.isna()])):
            known = some(site_names(places.table))
            raise places.table.source.error(
                f"it has no site {some(lacking)}. Its sites are {known}."
            )
    elif sheet.features:
        features = sheet.features
        positions = sheet.rows["row"]
    else:
        return crs
    xy = centres(features)
    crs = crs or metric_crs(xy, features.crs)
    sheet.rows[["x", "y"]] = project(xy, features.crs, crs)[positions.to_numpy(int)]
    return crs


def _common(source: Source, found: list[str], what: str) -> str:
    distinct = sorted(set(found) - {""})
    if len(distinct) > 1:
        raise source.error(
            f"its files hold different {what}: {some(distinct)}. Give the files of one."
        )
    return distinct[0] if distinct else ""


def _refuse_groups(source: Source, rows: pd.DataFrame, sheets: list[Sheet]) -> None:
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

    has_sites = all(sheet.has_sites for sheet in sheets)
    differ = clashes["value"].groupby(slot).nunique().max() > 1
    # The US EPA repeats a day's row for each standard that applies to it.
    if has_sites and not differ:
        return

    parts = []
    for file, clashing in clashes.groupby("file"):
        sheet = sheets[file]
        headers = sheet.table.frame.columns.drop_duplicates(keep=False)
        others = [name for name in headers if name not in (*sheet.explained, "geometry")]
        parts.append(
            pd.DataFrame(sheet.table.frame[others]).iloc[clashing["row"]].set_axis(clashing.index)
        )
    cells = pd.concat(parts).loc[clashes.index]
    columns = splitting_columns(
        cells, slot[clashes.index], clashes["value"], is_series=is_series or not has_sites
    )
    if any(sheets[0].table.is_kept_by(name) for name in columns):
        return
    if columns:
        raise unsettled(source, cells, columns, may_be_site=not has_sites)
    if differ and not has_sites:
        raise source.error(
            "it has several values for one time, and no column that names the sites. Add a column "
            'site, or say which it is with columns = { site = "..." }.'
        )
