"""Measurements as councils keep them, as one long table: a row for each tube or value."""

import calendar
import re
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.errors import some
from urbanloom.geo.arrays import Floats
from urbanloom.geo.cells import UNIT
from urbanloom.geo.crs import metric_crs, project
from urbanloom.geo.features import Features, features_of, has_places, read_features
from urbanloom.geo.files import Kind, open_all
from urbanloom.geo.source import Source
from urbanloom.geo.spelling import NO_VALUE, full_year
from urbanloom.geo.table import Table
from urbanloom.geo.tables import read_table

SITE_COLUMNS = (
    *("site", "site id", "site name", "station", "diffusion tube id", "tube id", "tube", "location", "omschrijving"),
    *("name", "id", "object id", "code"),
)
_STARTS = ("start", "start date", ".start_date", "date on", "startdatum")
_ENDS = ("end", "end date", ".end_date", "date off", "einddatum")
_YEARS = ("year", "year of measurement")
_VALUES = re.compile(r"^value$|concentra|measurement$|^no[2x]$|^pm ?(2.?5|10)$|^noise$|^lden$", re.IGNORECASE)
_MONTHS = {
    name.lower(): number
    for names in (calendar.month_abbr, calendar.month_name)
    for number, name in enumerate(names)
    if name
}
ANY_YEAR = 2001  # For months without one.


@dataclass(frozen=True)
class Measurements:
    rows: pd.DataFrame  # site, value, below (a limit of detection), start, end, row; and any x and y.
    crs: CRS | None
    table: Table  # The first file, for its other columns.
    column: str


def read_measurements(source: Source, sites: Source | None = None) -> Measurements:
    """From one table, or from a folder of sheets such as a laboratory sends."""
    with open_all(source) as files:
        sheets = {
            name: data for name, data in files.items() if data.kind == Kind.WORKBOOK or name.lower().endswith(".csv")
        }
        several = [
            read_table(replace(source, filename=name), data)
            for name, data in sheets.items()
            if len(sheets) > 1 and not source.layer
        ]
    tables = [_with_values(table) for table in several or [read_table(source)]]
    parts, crs, places = [], None, read_features(sites) if sites else None
    for table in tables:
        rows = pd.DataFrame({"site": _names(table), "row": np.arange(len(table))})
        if features := places or (features_of(table) if has_places(table) else None):
            xy = shapely.get_coordinates(shapely.centroid(features.geometry))
            crs = crs or metric_crs(xy, features.crs)
            rows[["x", "y"]] = project(xy, features.crs, crs)[_rows_in(places, table) if places else slice(None)]
        parts += [rows.assign(**own) for own in _periods(table)]
    rows = pd.concat(parts, ignore_index=True).dropna(subset="value")
    if rows.empty:
        raise source.error("it has no values.")
    if crs and rows["x"].isna().any():
        raise source.error("some of its files have coordinates, and some have none. Give them all with sites.")
    return Measurements(rows, crs, tables[0], "" if _wide_columns(tables[0]) else _value_column(tables[0]))


def _with_values(table: Table) -> Table:
    """Without notes, sites that measured nothing, and a second row of the header such as [µg/m³]."""
    cells = pd.DataFrame({name: table.text(name) for name in _wide_columns(table) or [_value_column(table)]})
    is_blank = cells.apply(lambda texts: texts.str.lower().isin(NO_VALUE) | texts.str.fullmatch(UNIT))
    if is_blank.all(axis=None):
        raise table.source.error("it has no values.")
    return table.rows(~is_blank.all(axis=1).to_numpy())


def _names(table: Table) -> list[str]:
    names = table.text(column) if (column := table.find(*SITE_COLUMNS)) else pd.Series("", table.frame.index)
    return list(names.where(names != "", "row " + table.frame.index.astype(str)))


def _rows_in(places: Features, table: Table) -> list[int]:
    row_of = {name.casefold(): row for row, name in enumerate(_names(places.table))}
    if lacking := sorted({name for name in _names(table) if name.casefold() not in row_of}):
        raise places.table.source.error(f"it has no site {some(lacking)}. Its sites are {some(_names(places.table))}.")
    return [row_of[name.casefold()] for name in _names(table)]


def _periods(table: Table) -> list[dict[str, object]]:
    """The values and their times: once for a long table, and for each column of a wide one."""
    years = table.numbers(column) if (column := table.find(*_YEARS)) else np.full(len(table), np.nan)
    if wide := _wide_columns(table):
        spans = {
            name: _span(np.where(year, year, years), np.full(len(table), month), table)
            for name, (year, month) in wide.items()
        }
        return [_values(table, name) | span for name, span in spans.items()]
    if (start := table.find(*_STARTS)) and (end := table.find(*_ENDS)):
        dated = replace(table, source=replace(table.source, timezone=table.source.timezone or "UTC"))
        starts, ends = (dated.times(name).dt.tz_convert(None).dt.round("D").to_numpy() for name in (start, end))
        values = _values(table, _value_column(table))
        if (wrong := ~(starts < ends) & ~np.isnan(values["value"])).any():
            raise table.error(int(wrong.argmax()), f"its {end} must be a day or more after its {start}.")
        return [values | {"start": starts, "end": ends}]
    months = np.zeros(len(table))
    if column := table.find("month"):
        texts = table.text(column).str.lower()
        months = texts.map(_MONTHS).fillna(pd.to_numeric(texts, errors="coerce")).to_numpy(float)
        if (wrong := ~np.isin(months, range(1, 13))).any():
            raise table.error(int(wrong.argmax()), f"'{texts.iloc[int(wrong.argmax())]}' is not a month.")
    return [_values(table, _value_column(table)) | _span(years, months, table)]


def _span(years: Floats, months: Floats, table: Table) -> dict[str, object]:
    """Month 0 is the whole year."""
    if (wrong := (years < 1900) | (years > 2200) | (np.isnan(years) & ~np.isnan(years).all())).any():
        raise table.error(int(wrong.argmax()), "its year must have four digits.")
    first = (12 * (np.nan_to_num(years, nan=ANY_YEAR) - 1970) + np.maximum(months - 1, 0)).astype(int).astype("M8[M]")
    return {"start": first.astype("M8[s]"), "end": (first + np.where(months, 1, 12)).astype("M8[s]")}


def _wide_columns(table: Table) -> dict[str, tuple[int, int]]:
    """Those named like 2023, Jan, Jan-23 or 2023-01, with their year and month, or 0."""
    found = {}
    for name in () if table.source.column else map(str, table.frame.columns):
        if named := re.fullmatch(r"([a-z]+)[ ./-]*(\d\d|\d{4})?", name.lower()):
            if named[1] in _MONTHS:
                year = named[2] or "0"
                found[name] = full_year(year) if len(year) == 2 else int(year), _MONTHS[named[1]]
        elif dated := re.fullmatch(r"((?:19|20)\d\d)(?:[-/](0?[1-9]|1[0-2])(?:-01(?: 00:00:00)?)?)?", name):
            found[name] = int(dated[1]), int(dated[2] or 0)
    return found


def _value_column(table: Table) -> str:
    if column := table.find(table.source.column or "value"):
        return column
    likely = [str(name) for name in table.frame if _VALUES.search(str(name)) and name != table.find(*_YEARS)]
    if len(likely) != 1:
        raise table.source.error(
            f'name the column of its values with column = "...". It has {some(likely or table.frame, 20)}.'
        )
    return likely[0]


def _values(table: Table, column: str) -> dict[str, Floats]:
    texts = table.text(column)
    below = texts.str.startswith("<").to_numpy()
    plain = table.frame.assign(**{column: table.frame[column].astype(object).mask(below, texts.str.lstrip("< "))})
    values = replace(table, frame=plain, source=replace(table.source, column=column)).numbers(column)
    if (wrong := values < 0).any():
        value = values[position := int(wrong.argmax())]
        raise table.error(position, f'a level cannot be {value:g}. If it means no data, give missing = ["{value:g}"].')
    bias = np.nan_to_num(table.numbers("bias_factor"), nan=1) if table.find("bias_factor") else np.ones(len(table))
    return {"value": values, "below": below, "bias": bias}
