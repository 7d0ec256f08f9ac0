"""One table of measurements as rows of site, period and level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.air.measurements import levels, periods
from urbanloom.arrays import Floats, Ints
from urbanloom.formats.tables.features import Features, features_of, has_places
from urbanloom.formats.tables.flags import flag_columns, valid_rows
from urbanloom.formats.tables.table import Table
from urbanloom.formats.unit_names import pollutant_in

# Where a table has several of these, the first one names its sites.
SITE_COLUMNS = (
    "site",
    "site id",
    "site name",
    "station",
    "diffusion tube id",
    "tube id",
    "tube",
    "location",
    "omschrijving",
    "name",
    "id",
    "object id",
    "code",
    "station name",
    "station id",
    "station code",
    "site code",
    "location name",
    "location id",
    "air quality station",
    "sampling point",
    "local site name",
    "site num",
    "sensor index",
    "sensor id",
    "stationscode",
    "code site",
)
_NAME_OF_ONLY_SITE = "site"


@dataclass(frozen=True)
class Sheet:
    """One file's measurements.

    Attributes:
        table: The file as it was read.
        rows: A row for each valid value, with site, row, bias, start, end, value and below.
        value_columns: The columns that hold levels.
        explained: The columns that have been acted on.
        pollutant: What was measured, or "".
        unit: That of the values, or "" if the file states none.
        invalid: How many values were flagged as invalid.
        has_sites: Whether it tells its sites apart.
        features: The places of the table's rows, if it has them.
    """

    table: Table
    rows: pd.DataFrame
    value_columns: list[str]
    explained: list[str]
    pollutant: str
    unit: str
    invalid: int
    has_sites: bool
    features: Features | None


def station_columns(
    table: Table, pollutant: str, places: Features | None, *, is_background: bool
) -> list[str]:
    """The stations of a series that has a column for each. Any other table has none."""
    if table.source.column or table.find(*SITE_COLUMNS, *levels.VALUE_COLUMNS):
        return []
    if periods.period_columns(table):
        return []

    headers = [str(name) for name in table.frame.columns.drop_duplicates(keep=False)]
    if places:
        names = set(site_names(places.table).str.casefold())
        return [header for header in headers if header.casefold() in names]
    if not is_background:
        return []

    likely = levels.likely_columns(table, pollutant)
    if likely:
        are_of_one_pollutant = len({pollutant_in(name) for name in likely}) == 1
        return likely if len(likely) > 1 and are_of_one_pollutant else []

    not_stations = set(periods.periods_of_rows(table, np.zeros(len(table), int)).columns)
    for header in headers:
        not_stations.update(_flag_headers(table, header))
    return [name for name in headers if name not in not_stations and table.is_numeric(name)]


def read_sheet(
    table: Table, columns: list[str], pollutant: str, places: Features | None, *, by_station: bool
) -> Sheet:
    """Turns a long or a wide table into rows of site, period and level.

    Args:
        table: One file.
        columns: Those that hold levels: one, or one for each period or station.
        pollutant: What is wanted, or "".
        places: The sites' places, if another file gives them.
        by_station: Whether each of the columns is a station.
    """
    pollutant = levels.pollutant_of_columns(table, columns, pollutant)
    names = site_names(table)
    is_named = by_station or bool(table.find(*SITE_COLUMNS))
    is_placed = not places and not by_station and has_places(table)
    features = features_of(table) if is_placed else None
    site = _site_numbers(table, names, features)

    if periods.period_columns(table):
        periods_by_column = periods.periods_of_columns(table)
    else:
        periods_by_column = dict.fromkeys(columns, periods.periods_of_rows(table, site))
    first_periods = periods_by_column[columns[0]]

    # Without names or places, rows for one period are sites, and rows for many are one site's.
    is_one_site = not is_named and not is_placed and first_periods.start.nunique() > 1
    if is_named and not is_placed and first_periods.is_series and not by_station:
        _require_names(table)
    if is_one_site:
        names[:] = _name_above(table, columns[0])
    elif is_placed and not is_named:
        names = names.groupby(site).transform("first")

    common = pd.DataFrame({"site": names, "row": np.arange(len(table)), "bias": _bias(table)})
    parts = []
    unit = ""
    invalid = 0
    explained = [*columns, *first_periods.columns]
    for column, period in periods_by_column.items():
        is_valid = valid_rows(table, column, is_series=period.is_series)
        invalid += int((~is_valid).sum())
        explained += _flag_headers(table, column)
        if not is_valid.any():
            continue

        valid = table.rows(is_valid)
        measured = levels.read_levels(valid, column, pollutant, is_series=period.is_series)
        unit = unit or measured.unit
        part = common.assign(start=period.start, end=period.end)[is_valid]
        part = part.assign(value=measured.values, below=measured.is_below_limit)
        if by_station:
            part = part.assign(site=column)
        parts.append(part.dropna(subset="value"))

    return Sheet(
        table=table,
        rows=pd.concat(parts or [common.head(0)], ignore_index=True),
        value_columns=columns,
        explained=explained,
        pollutant=pollutant,
        unit=unit,
        invalid=invalid,
        has_sites=not is_one_site,
        features=features,
    )


def site_names(table: Table) -> pd.Series:
    """Each row's site. One without a name is called after its row."""
    column = table.find(*SITE_COLUMNS)
    names = table.text(column) if column else pd.Series("", table.frame.index)
    nameless = names.index[names == ""]
    names[nameless] = "row " + nameless.astype(str)
    return names


def centres(features: Features) -> Floats:
    """The centroid of each shape, shape (features, 2)."""
    return np.asarray(shapely.get_coordinates(shapely.centroid(features.geometry)))


def _site_numbers(table: Table, names: pd.Series, features: Features | None) -> Ints:
    """Rows are of one site if they agree in name and in place, as far as they have those."""
    site = np.zeros(len(table), int)
    if features:
        xy = pd.DataFrame(centres(features), columns=["x", "y"])
        site = xy.groupby(["x", "y"]).ngroup().to_numpy()
    if table.find(*SITE_COLUMNS):
        site = names.groupby([names.str.casefold(), site]).ngroup().to_numpy()
    return site


def _bias(table: Table) -> Floats:
    if table.find("bias_factor"):
        return np.nan_to_num(table.numbers("bias_factor"), nan=1)
    return np.ones(len(table))


def _flag_headers(table: Table, column: str) -> list[str]:
    return [table.frame.columns[position] for position in flag_columns(table, column).values()]


def _require_names(table: Table) -> None:
    column = table.require(str(table.find(*SITE_COLUMNS)))
    is_nameless = table.text(column) == ""
    if is_nameless.any():
        row = int(is_nameless.argmax())
        raise table.error(row, f"its {column} is empty. Name the site in every row.")


def _name_above(table: Table, column: str) -> str:
    """UK-AIR writes a station's name just above its first column of values."""
    if not table.titles:
        return _NAME_OF_ONLY_SITE
    row_above = table.titles[-1]
    if row_above[0]:  # Text in the first cell is a title, and names no station.
        return _NAME_OF_ONLY_SITE

    position = list(table.frame.columns).index(column)
    return next((cell for cell in reversed(row_above[: position + 1]) if cell), _NAME_OF_ONLY_SITE)
