"""Joins each site's mean to its predictors, from layers or from the table's other columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd
import shapely

from urbanloom.air.measurements.averaging import SiteMeans
from urbanloom.air.measurements.reading import Measurements
from urbanloom.air.measurements.sheets import SITE_COLUMNS
from urbanloom.air.regression import zambelli_windows
from urbanloom.air.regression.land_use import LandUse, LandUseSources, read_land_use
from urbanloom.air.regression.model import PREDICTOR_SETS
from urbanloom.air.regression.sites import Predictor, Sites
from urbanloom.city.coverage import Area
from urbanloom.errors import InputError, LimitError, some, suggest
from urbanloom.formats.gaps import refuse_codes
from urbanloom.formats.tables.table import Table

LEAST_SITES = 12
MAX_SITES = 2000
_BUFFERS_CELL_M = 10
_HEADER_OF_NO_PREDICTOR = re.compile(
    r"(^|_)(f?id|.*id_int|objectid|x|y|[xy]_?coord|lon|lat|year|month)$"
    r"|latitude|longitude|easting|northing|^column \d|^bias",
    re.IGNORECASE,
)
_GIVE_ROADS = "Give roads: an OSM extract or a layer of lines."


@dataclass(frozen=True)
class TrainingSet:
    """All that a model learns from.

    Attributes:
        measured: The measurements, for their pollutant, unit and CRS.
        names: Of the sites.
        sites: Their levels and predictors.
        predictor_set: "buffers" or "thesis".
        land_use: The city around them, or None for a ready table.
        warnings: What to bear in mind.
    """

    measured: Measurements
    names: list[str]
    sites: Sites
    predictor_set: str
    land_use: LandUse | None
    warnings: list[str]


def build_training_set(
    measured: Measurements,
    means: SiteMeans,
    sources: LandUseSources,
    *,
    method: str = "best",
    predictor_set: str = "",
    patterns: Sequence[str] = (),
    fill: float | None = None,
) -> TrainingSet:
    """Finds the predictors of each site.

    Args:
        measured: The measurements.
        means: Their mean at each site.
        sources: The city's layers. Without any, the table's other columns are the predictors.
        method: The regression that will learn from it.
        predictor_set: "buffers" or "thesis". By default, the one that suits the method.
        patterns: The predictors to use, with * for any letters. By default, all.
        fill: What an empty cell of a ready table stands for.
    """
    if not predictor_set:
        predictor_set = "thesis" if method == "thesis" else "buffers"
    _refuse_idle_inputs(sources, predictor_set, fill)
    if sources.files:
        return _from_layers(measured, means, sources, predictor_set, patterns)

    _require_site_count(len(means.sites))
    columns = _ready_columns(measured, patterns)
    signs = _signs_by_column(sources.signs, columns)
    values = predictor_columns(measured.tables[0], columns, fill)
    sites = Sites(
        values=means.sites["value"].to_numpy(),
        table=values.iloc[means.sites["row"]].reset_index(drop=True),
        xy=means.sites[["x", "y"]].to_numpy() if measured.crs else np.zeros((len(means.sites), 2)),
        predictors={name: Predictor(sign=signs.get(name, 0)) for name in columns},
    )

    warnings = list(means.warnings)
    unsigned = [name for name in columns if name not in signs]
    if method == "escape" and unsigned:
        warnings.append(
            "ESCAPE fixes each predictor's sign beforehand, but signs gives none for "
            f"{some(unsigned)}. These may move the level either way."
        )
    return TrainingSet(measured, list(means.sites["site"]), sites, predictor_set, None, warnings)


def areas_to_cover(training_set: TrainingSet, means: SiteMeans) -> list[Area]:
    """The streets on the model's map, and all the sites. A ready table has no layers to check."""
    land_use = training_set.land_use
    if land_use is None:
        return []
    grid = land_use.grid
    bounds = shapely.Polygon(grid.corners).bounds
    streets = shapely.clip_by_rect(np.asarray(land_use.roads.geometry), *bounds)
    sites = means.sites[["x", "y"]].to_numpy()
    return [Area.of_streets(streets, grid.crs), Area.of_sites("the sites", sites, grid.crs)]


def predictor_columns(table: Table, columns: Sequence[str], fill: float | None) -> pd.DataFrame:
    """Reads a ready table's predictors. An empty cell becomes `fill`, or is refused without it."""
    numbers = {name: refuse_codes(table.numbers(name), table.source, name) for name in columns}
    values = pd.DataFrame(numbers, range(len(table)))
    if fill is not None:
        return values.fillna(fill)

    empty_cells = np.argwhere(values.isna())
    if len(empty_cells):
        row, column = empty_cells[0]
        raise table.error(
            int(row),
            f"{columns[column]} is empty. If that means zero, give fill = 0; "
            "or leave it out of predictors.",
        )
    return values


def _refuse_idle_inputs(sources: LandUseSources, predictor_set: str, fill: float | None) -> None:
    if sources.classes and not sources.land_cover:
        raise InputError("classes has no use without land_cover. Give that, or remove it.")
    if sources.heights and predictor_set != "thesis":
        raise InputError(
            'heights has no use here: only predictor_set = "thesis" has a sky view. Remove it.'
        )
    if fill is not None and sources.roads:
        raise InputError(
            "fill has no use with roads: it is for a ready table of predictors. Remove it."
        )


def _from_layers(
    measured: Measurements,
    means: SiteMeans,
    sources: LandUseSources,
    predictor_set: str,
    patterns: Sequence[str],
) -> TrainingSet:
    if not measured.crs:
        raise measured.source.error(
            "it has no coordinates. Name them with x and y, or give averaging.sites."
        )
    _require_site_count(len(means.sites))

    xy = means.sites[["x", "y"]].to_numpy()
    cell_m = zambelli_windows.CELL_M if predictor_set == "thesis" else _BUFFERS_CELL_M
    land_use = read_land_use(sources, xy, measured.crs, cell_m)
    for name in sources.signs:
        if name not in land_use.signs:
            raise InputError(f"signs: there is no layer '{name}'. {suggest(name, land_use.signs)}")

    warnings = list(means.warnings)
    is_covered = land_use.covers(xy)
    if not is_covered.all():
        left_out = some(means.sites["site"][~is_covered], 10)
        warnings.append(f"Left out, since the layers do not cover them: {left_out}.")
        _require_site_count(int(is_covered.sum()), " on the layers")
    warnings += land_use.warnings

    measure = PREDICTOR_SETS[predictor_set](land_use)
    table = pd.DataFrame(measure.at(xy[is_covered]), columns=list(measure.predictors))
    if patterns:
        table = table[_matching(patterns, table.columns)]
    predictors = {name: measure.predictors[name] for name in table}

    kept = means.sites[is_covered]
    sites = Sites(kept["value"].to_numpy(), table, xy[is_covered], predictors)
    return TrainingSet(measured, list(kept["site"]), sites, predictor_set, land_use, warnings)


def _ready_columns(measured: Measurements, patterns: Sequence[str]) -> list[str]:
    """The columns that the patterns name, or else those of numbers that have no other part."""
    if len(measured.tables) > 1:
        raise InputError(f"{_GIVE_ROADS} Or give the predictors in one table.")
    (table,) = measured.tables

    if patterns:
        matching = _matching(patterns, table.frame.columns)
        columns = [name for name in matching if name != measured.column]
    else:
        coordinates = [table.find(name) for name in (table.source.x, table.source.y) if name]
        taken = {measured.column, table.find(*SITE_COLUMNS), *coordinates}
        columns = [
            name
            for name in table.frame
            if name not in taken
            and not _HEADER_OF_NO_PREDICTOR.search(name)
            and table.is_numeric(name)
        ]
    if not columns or not measured.column:
        raise InputError(f"{_GIVE_ROADS} Or give a table with columns of predictors.")
    return columns


def _signs_by_column(signs: Mapping[str, int], columns: list[str]) -> dict[str, int]:
    """Where several patterns match a column, the longest one holds."""
    by_column: dict[str, int] = {}
    for pattern in sorted(signs, key=len):
        by_column |= dict.fromkeys(_matching([pattern], columns), signs[pattern])
    return by_column


def _matching(patterns: Sequence[str], names: Iterable[str]) -> list[str]:
    """The names that match, in the order of the patterns. Each pattern must match one."""
    known = [str(name) for name in names]
    matching = []
    for pattern in patterns:
        # A bracket in a header, as around a unit, stands for itself.
        literal_brackets = pattern.lower().replace("[", "[[]")
        matches = [name for name in known if fnmatchcase(name.lower(), literal_brackets)]
        if not matches:
            raise InputError(f"There is no predictor '{pattern}'. {suggest(pattern, known)}")
        matching += matches
    return list(dict.fromkeys(matching))


def _require_site_count(sites: int, where: str = "") -> None:
    if sites < LEAST_SITES:
        raise InputError(
            f"There are {sites} sites{where}, and a model needs {LEAST_SITES} or more."
        )
    if sites > MAX_SITES:
        raise LimitError(f"A model may have {MAX_SITES:,} sites, not {sites:,}.")
