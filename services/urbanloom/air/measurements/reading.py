"""Reads measurements as councils and agencies keep them, into one row for each value."""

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

# A series may repeat so many of its times, as it does when the clocks go back.
_MOST_CLASHING_SHARE = 0.01


@dataclass(frozen=True)
class Measurements:
    """Measured levels, with a row for each value.

    Attributes:
        rows: The columns are site; key, which is the same for one place; value; below, which
            marks a limit of detection; bias; start and end; file and row, which are positions in
            `tables`; and x and y in metres, if the places are known.
        crs: That of x and y, or None.
        tables: The files as they were read, for their other columns.
        column: The one that holds the values, or "" if the table is wide.
        pollutant: What was measured, or "".
        unit: That of the values, or "".
        warnings: What was left out.
    """

    rows: pd.DataFrame
    crs: CRS | None
    tables: list[Table]
    column: str
    pollutant: str
    unit: str
    warnings: list[str]

    @property
    def source(self) -> Source:
        return self.tables[0].source


def read_measurements(
    source: Source, sites: Source | None = None, pollutant: str = "", *, is_background: bool = False
) -> Measurements:
    """Reads the valid values of tubes or monitors.

    Args:
        source: A table, long or wide, or a folder or an archive of them.
        sites: Points with the sites' names, if the measurements have no coordinates.
        pollutant: Picks one of several. By default, the one that the table names.
        is_background: Whether they are background stations, which need no places and may each
            have a column.

    Returns:
        The measurements. Concentrations are in µg/m³, and noise is in dB.
    """
    pollutant = pollutant_in(pollutant) or pollutant.lower()
    tables = [with_columns_recognised(table) for table in _read_tables(source)]
    tables, pollutant = levels.rows_of_pollutant(tables, pollutant)
    places = read_features(sites) if sites else None

    sheets = []
    crs = None
    for table in tables:
        stations = station_columns(table, pollutant, places, is_background=is_background)
        wide_columns = stations or periods.period_columns(table)
        columns = wide_columns or [levels.value_column(table, pollutant)]
        table = levels.with_unit_noted(table, columns)
        table = table.rows(~levels.without_values(table, columns))
        if len(table):
            sheet = read_sheet(table, columns, pollutant, places, by_station=bool(stations))
            crs = _add_coordinates(sheet, places, crs)
            sheets.append(sheet)
    if not sheets:
        raise source.error("it has no values.")
    if all(sheet.rows.empty for sheet in sheets):
        raise source.error("it has no valid values.")

    rows = _joined_rows(source, sheets, is_placed=crs is not None)
    pollutant = _only_one(source, [sheet.pollutant for sheet in sheets], "pollutants")
    unit = _only_one(source, [sheet.unit for sheet in sheets], "units") or unit_of(pollutant)
    _require_replicates(source, rows, sheets)

    warnings = []
    invalid = sum(sheet.invalid for sheet in sheets)
    if invalid:
        warnings.append(f"{invalid:,} values are flagged as invalid, and were left out.")

    first = sheets[0]
    column = "" if periods.period_columns(first.table) else first.value_columns[0]
    tables = [sheet.table for sheet in sheets]
    return Measurements(rows, crs, tables, column, pollutant, unit, warnings)


def _read_tables(source: Source) -> list[Table]:
    with open_all(source) as files:
        names = [name for name in files if _is_table(name, files[name].kind)]
        tables = []
        if len(names) > 1 and not source.layer:
            for name in names:
                tables.append(read_table(replace(source, filename=name, keep={}), files[name]))
    if not tables:
        return [read_table(source)]

    # A download has a file for each station and pollutant, so keep may leave nothing of some.
    tables = [replace(table, source=replace(table.source, keep=source.keep)) for table in tables]
    kept = [keep_rows(table, source.keep, may_be_empty=True) for table in tables]
    kept = [table for table in kept if len(table)]
    # If it leaves nothing of any, this raises the error that lists what the first one holds.
    return kept or [keep_rows(tables[0], source.keep)]


def _is_table(name: str, kind: Kind) -> bool:
    return kind in (Kind.WORKBOOK, Kind.PARQUET) or name.lower().endswith((".csv", ".csv.gz"))


def _add_coordinates(sheet: Sheet, places: Features | None, crs: CRS | None) -> CRS | None:
    """Adds x and y to a sheet's rows, if they are known. Returns the CRS that all sheets share."""
    if places:
        features = places
        positions = _positions_among(sheet.rows["site"], places)
    elif sheet.features:
        features = sheet.features
        positions = sheet.rows["row"]
    else:
        return crs

    xy = centres(features)
    crs = crs or metric_crs(xy, features.crs)
    sheet.rows[["x", "y"]] = project(xy, features.crs, crs)[positions.to_numpy(int)]
    return crs


def _positions_among(sites: pd.Series, places: Features) -> pd.Series:
    known = site_names(places.table)
    position_of = {name.casefold(): position for position, name in enumerate(known)}
    positions = sites.str.casefold().map(position_of)

    lacking = sorted(set(sites[positions.isna()]))
    if lacking:
        raise places.table.source.error(
            f"it has no site {some(lacking)}. Its sites are {some(known)}."
        )
    return positions


def _joined_rows(source: Source, sheets: list[Sheet], *, is_placed: bool) -> pd.DataFrame:
    """The rows of all the sheets, with their file and their key."""
    parts = [sheet.rows.assign(file=file) for file, sheet in enumerate(sheets)]
    rows = pd.concat(parts, ignore_index=True)
    if not is_placed:
        rows["key"] = pd.factorize(rows["site"].str.casefold())[0]
        return rows

    if rows["x"].isna().any():
        raise source.error(
            "some of its files have coordinates, and some have none. Give them all with sites."
        )
    # Tubes at one place are replicates, whatever they are called.
    rows["key"] = rows[["x", "y"]].round().groupby(["x", "y"], sort=False).ngroup()
    return rows


def _only_one(source: Source, found: list[str], what: str) -> str:
    distinct = sorted(set(found) - {""})
    if len(distinct) > 1:
        raise source.error(
            f"its files hold different {what}: {some(distinct)}. Give the files of one."
        )
    return distinct[0] if distinct else ""


def _require_replicates(source: Source, rows: pd.DataFrame, sheets: list[Sheet]) -> None:
    """Several values for one site and time must be replicates, since they will be averaged."""
    is_series = bool((rows["end"] - rows["start"]).median() <= DAY)
    slot = _time_slots(rows)
    clashes = rows[slot.duplicated(keep=False)]
    allowed = _MOST_CLASHING_SHARE * len(rows) if is_series else 0
    if len(clashes) <= allowed:
        return

    # The US EPA repeats a day's row for each standard that applies to it.
    has_sites = all(sheet.has_sites for sheet in sheets)
    values_differ = clashes["value"].groupby(slot).nunique().max() > 1
    if has_sites and not values_differ:
        return

    cells = _unexplained_cells(clashes, sheets)
    columns = splitting_columns(
        cells, slot[clashes.index], clashes["value"], is_series=is_series or not has_sites
    )
    if any(sheets[0].table.is_kept_by(name) for name in columns):
        return
    if columns:
        raise unsettled(source, cells, columns, may_be_site=not has_sites)
    if values_differ and not has_sites:
        raise source.error(
            "it has several values for one time, and no column that names the sites. Add a column "
            'site, or say which it is with columns = { site = "..." }.'
        )


def _time_slots(rows: pd.DataFrame) -> pd.Series:
    """Numbers the rows, alike for those of one site and time."""
    site = [rows["key"], rows["site"].str.casefold()]
    slot = rows.groupby([*site, rows["start"]]).ngroup()

    # A day's mean also clashes with that day's hours, so such a day gets one negative number.
    day = rows.groupby([*site, rows["start"].dt.floor("D")]).ngroup()
    is_short = rows["end"] - rows["start"] < SHORTEST_DAY
    has_both = is_short.groupby(day).transform("nunique") > 1
    return slot.mask(has_both, -1 - day)


def _unexplained_cells(rows: pd.DataFrame, sheets: list[Sheet]) -> pd.DataFrame:
    """What the files hold for some rows, in the columns that have not been acted on."""
    parts = []
    for file, rows_of_file in rows.groupby("file"):
        sheet = sheets[file]
        headers = sheet.table.frame.columns.drop_duplicates(keep=False)
        others = [name for name in headers if name not in (*sheet.explained, "geometry")]
        cells = pd.DataFrame(sheet.table.frame[others]).iloc[rows_of_file["row"]]
        parts.append(cells.set_axis(rows_of_file.index))
    return pd.concat(parts).loc[rows.index]
