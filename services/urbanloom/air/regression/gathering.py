"""Join each site's mean to its predictors, from layers or from the table's own columns."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pandas as pd

from urbanloom.air.measurements.averaging import Means
from urbanloom.air.measurements.reading import Measurements
from urbanloom.air.measurements.sheets import SITE_COLUMNS
from urbanloom.air.regression.ground import Ground, GroundSources, Predictor, read_ground
from urbanloom.air.regression.model import PREDICTOR_SETS
from urbanloom.air.regression.sites import Sites
from urbanloom.errors import InputError, LimitError, some, suggest
from urbanloom.formats.gaps import refuse_codes
from urbanloom.formats.tables.table import Table

LEAST_SITES, MAX_SITES = 12, 2000
_NOT_PREDICTORS = re.compile(
    r"(^|_)(f?id|.*id_int|objectid|x|y|[xy]_?coord|lon|lat|year|month)$"
    r"|latitude|longitude|easting|northing|^column \d|^bias",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class Gathered:
    names: list[str]
    sites: Sites
    ground: Ground | None
    warnings: list[str]


def from_layers(
    measured: Measurements,
    means: Means,
    sources: GroundSources,
    predictor_set: str,
    patterns: Sequence[str],
) -> Gathered:
    if not measured.crs:
        raise measured.source.error(
            "it has no coordinates. Name them with x and y, or give averaging.sites."
        )
    _require_count(len(means.sites))
    xy = means.sites[["x", "y"]].to_numpy()
    ground, warnings = (
        read_ground(sources, xy, measured.crs, 5 if predictor_set == "thesis" else 10),
        [],
    )
    for name in set(sources.signs) - set(ground.layers):
        raise InputError(f"signs: there is no layer '{name}'. {suggest(name, ground.layers)}")
    if not (covered := ground.covers(xy)).all():
        warnings.append(
            f"Left out, since the layers do not cover them: {some(means.sites['site'][~covered], 10)}."
        )
        _require_count(covered.sum(), " on the layers")
    warnings += ground.warnings
    surroundings, kept = PREDICTOR_SETS[predictor_set](ground), means.sites[covered]
    table = pd.DataFrame(surroundings.at(xy[covered]), columns=list(surroundings.predictors))
    table = table[_matching(patterns, table.columns) if patterns else table.columns]
    predictors = {name: surroundings.predictors[name] for name in table}
    return Gathered(
        list(kept["site"]),
        Sites(kept["value"].to_numpy(), table, xy[covered], predictors),
        ground,
        warnings,
    )


def from_table(
    measured: Measurements,
    means: Means,
    patterns: Sequence[str],
    signs: Mapping[str, int],
    fill: float | None,
    needs_signs: bool,
) -> Gathered:
    _require_count(len(means.sites))
    table = measured.tables[0]
    source = measured.source
    if len(measured.tables) > 1:
        raise InputError(
            "Give roads: an OSM extract or a layer of lines. Or give the predictors in one table."
        )
    taken = {
        measured.column,
        table.find(*SITE_COLUMNS),
        *(table.find(name) for name in (source.x, source.y) if name),
    }
    if patterns:
        columns = [
            name for name in _matching(patterns, table.frame.columns) if name != measured.column
        ]
    else:
        columns = [
            name
            for name in table.frame
            if name not in taken and not _NOT_PREDICTORS.search(name) and table.is_numeric(name)
        ]
    if not columns or not measured.column:
        raise InputError(
            "Give roads: an OSM extract or a layer of lines. Or give a table with columns of predictors."
        )
    given = {
        name: sign
        for pattern in sorted(signs, key=len)
        for name in _matching([pattern], columns)
        for sign in [signs[pattern]]
    }
    predictors = {name: Predictor(sign=int(np.sign(given.get(name, 0)))) for name in columns}
    warnings = []
    if needs_signs and (unsigned := [name for name in columns if name not in given]):
        warnings.append(
            f"ESCAPE fixes each predictor's sign beforehand, but signs gives none for {some(unsigned)}. "
            "These may move the level either way."
        )
    xy = means.sites[["x", "y"]].to_numpy() if measured.crs else np.zeros((len(means.sites), 2))
    values = predictor_columns(table, columns, fill).iloc[means.sites["row"]].reset_index(drop=True)
    sites = Sites(means.sites["value"].to_numpy(), values, xy, predictors)
    return Gathered(list(means.sites["site"]), sites, None, warnings)


def predictor_columns(table: Table, columns: Sequence[str], fill: float | None) -> pd.DataFrame:
    values = pd.DataFrame(
        {name: refuse_codes(table.numbers(name), table.source, name) for name in columns},
        range(len(table)),
    )
    if fill is None and (empty := values.isna()).any(axis=None):
        row, column = np.argwhere(empty)[0]
        raise table.error(
            int(row),
            f"{columns[column]} is empty. If that means zero, give fill = 0; or leave it out of predictors.",
        )
    return values.fillna(fill or 0)


def _matching(patterns: Sequence[str], names: Iterable[str]) -> list[str]:
    found, known = [], list(map(str, names))
    for pattern in patterns:
        if not (
            own := [
                name
                for name in known
                if fnmatchcase(name.lower(), pattern.lower().replace("[", "[[]"))
            ]
        ):
            raise InputError(f"There is no predictor '{pattern}'. {suggest(pattern, known)}")
        found += own
    return list(dict.fromkeys(found))


def _require_count(sites: int, where: str = "") -> None:
    if sites < LEAST_SITES:
        raise InputError(
            f"There are {sites} sites{where}, and a model needs {LEAST_SITES} or more."
        )
    if sites > MAX_SITES:
        raise LimitError(f"A model may have {MAX_SITES:,} sites, not {sites:,}.")
