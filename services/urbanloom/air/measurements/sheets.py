"""One table of measurements as rows of site, period and level."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.air.measurements import levels, periods
from urbanloom.arrays import Floats
from urbanloom.formats.tables.features import Features, features_of, has_places
from urbanloom.formats.tables.flags import flag_columns, valid_rows
from urbanloom.formats.tables.table import Table
from urbanloom.formats.unit_names import pollutant_in

SITE_COLUMNS = (
    *(
        "site",
        "site id",
        "site name",
        "station",
        "diffusion tube id",
        "tube id",
        "tube",
        "location",
    ),
    *(
        "omschrijving",
        "name",
        "id",
        "object id",
        "code",
        "station name",
        "station id",
        "station code",
    ),
    *("site code", "location name", "location id", "air quality station", "sampling point"),
    *("local site name", "site num", "sensor index", "sensor id", "stationscode", "code site"),
)
_ONLY_SITE = "site"


@dataclass(frozen=True)
class Sheet:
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


def station_columns(
    table: Table, pollutant: str, places: Features | None, *, is_background: bool
) -> list[str]:
    """Those of a series that has a column for each station."""
    if (
        table.source.column
        or table.find(*SITE_COLUMNS, *levels.VALUE_COLUMNS)
        or periods.period_columns(table)
    ):
        return []
    headers = [str(name) for name in table.frame.columns.drop_duplicates(keep=False)]
    if places:
        names = set(site_names(places.table).str.casefold())
        return [header for header in headers if header.casefold() in names]
    if not is_background:
        return []
    if likely := levels.likely_columns(table, pollutant):
        return likely if len(likely) > 1 and len(set(map(pollutant_in, likely))) == 1 else []
    times = periods.periods_of_rows(table, np.zeros(len(table), int)).columns
    flags = {
        table.frame.columns[position]
        for name in headers
        for position in flag_columns(table, name).values()
    }
    return [name for name in headers if name not in (*times, *flags) and table.is_numeric(name)]


def read_sheet(
    table: Table, columns: list[str], pollutant: str, places: Features | None, *, by_station: bool
) -> Sheet:
    pollutant = levels.pollutant_of_columns(table, columns, pollutant)
    names = site_names(table)
    is_named = by_station or bool(table.find(*SITE_COLUMNS))
    is_placed = not places and not by_station and has_places(table)
    site = np.zeros(len(table), int)
    features = None
    if is_placed:
        features = features_of(table)
        site = pd.DataFrame(centres(features)).groupby([0, 1]).ngroup().to_numpy()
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
    common = pd.DataFrame(
        {"site": names, "row": np.arange(len(table)), "bias": np.nan_to_num(bias, nan=1)}
    )
    parts = []
    unit = ""
    invalid = 0
    explained = [*columns, *first.columns]
    for column, period in covered.items():
        is_valid = valid_rows(table, column, is_series=period.is_series)
        invalid += int((~is_valid).sum())
        explained += [
            table.frame.columns[position] for position in flag_columns(table, column).values()
        ]
        if not is_valid.any():
            continue
        found = levels.read_levels(
            table.rows(is_valid), column, pollutant, is_series=period.is_series
        )
        unit = unit or found.unit
        part = common.assign(start=period.start, end=period.end)[is_valid]
        part = part.assign(value=found.values, below=found.below).dropna(subset="value")
        parts.append(part.assign(site=column) if by_station else part)
    rows = pd.concat(parts or [common[:0]], ignore_index=True)
    return Sheet(
        table, rows, columns, explained, pollutant, unit, invalid, not is_one_site, features
    )


def site_names(table: Table) -> pd.Series:
    column = table.find(*SITE_COLUMNS)
    names = table.text(column) if column else pd.Series("", table.frame.index)
    nameless = names.index[names == ""]
    names[nameless] = "row " + nameless.astype(str)
    return names


def _require_names(table: Table) -> None:
    column = table.require(str(table.find(*SITE_COLUMNS)))
    if (nameless := table.text(column) == "").any():
        raise table.error(
            int(nameless.argmax()), f"its {column} is empty. Name the site in every row."
        )


def _name_above(table: Table, column: str) -> str:
    """UK-AIR writes a station's name just above its first column of values."""
    if table.titles and not table.titles[-1][0]:
        above = table.titles[-1][: list(table.frame.columns).index(column) + 1]
        return next((cell for cell in reversed(above) if cell), _ONLY_SITE)
    return _ONLY_SITE


def centres(features: Features) -> Floats:
    return np.asarray(shapely.get_coordinates(shapely.centroid(features.geometry)))
