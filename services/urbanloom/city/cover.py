"""Classes of land cover, and the share of each in the cells of a grid.

A map that Urbanloom wrote names its own classes, so other services need not be told them.
"""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Objects
from urbanloom.city.osm.land_cover import read_osm_cover
from urbanloom.errors import InputError, some
from urbanloom.formats.files import RASTER_KINDS, DataFile, open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.rasters.reading import read_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features, moved, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.spelling import numbers_with
from urbanloom.spatial.crs import WGS84, place
from urbanloom.spatial.grids import Grid, Raster
from urbanloom.spatial.rasterising import class_shares

# Each class by name, with its codes in a map. A class that the map names in words has none.
Classes = Mapping[str, Sequence[int]]

# These tags of a GeoTIFF hold JSON: each class's codes in the map itself, and in the labels that
# the map was learnt from.
LEGEND = "URBANLOOM_LEGEND"
LABEL_CODES = "URBANLOOM_LABEL_CODES"

_MOST_CLASSES = 30
_MOST_PIXELS = 40_000_000


def cover_shares(
    source: Source, classes: Classes, grid: Grid, *, are_inherited: bool = False
) -> tuple[dict[str, Floats], Classes]:
    """Read land cover as the share of each class in each cell.

    Args:
        source: A raster of codes, polygons with a column class, or an OSM extract.
        classes: The codes in each class. If it is empty, the source's own classes are used.
        grid: The cells.
        are_inherited: Whether the classes are those of an earlier map. They then take this map's
            codes, if its legend names them all.

    Returns:
        For each class, shares from 0 to 1 in the grid's shape, with NaN where a raster has no
        data; and the classes that were used.
    """
    kinds = (*RASTER_KINDS, *TABLE_KINDS, *OSM_KINDS)
    with open_data(source, kinds, "a raster, polygons or an OSM extract") as data:
        if data.kind in RASTER_KINDS:
            cover = read_raster(source, (grid.corners, grid.crs), data, _MOST_PIXELS)
            classes = _raster_classes(source, cover, classes, are_inherited)
            masks = members(cover, classes, source)
            return {name: grid.resample(mask) for name, mask in masks}, classes
        if data.kind in OSM_KINDS:
            return _from_osm(source, data, grid)
        features = read_features(source, data).require("polygons")

    polygons, classes = _polygons_by_class(source, features, classes, grid)
    shares = class_shares(polygons, grid)
    if not any(share.any() for share in shares.values()):
        raise source.error(
            f"none of it lies on the area around {place(grid.corners, grid.crs)}. Is its crs right?"
        )
    return shares, classes


def members(cover: Raster, classes: Classes, source: Source) -> Iterator[tuple[str, Raster]]:
    """Each class by name, with a raster that is 1 in its cells, 0 in others and NaN in gaps."""
    _require_any_code(cover.values, classes, source)
    is_gap = np.isnan(cover.values)
    for name in sorted(classes):
        is_member = np.isin(cover.values, classes[name])
        yield name, replace(cover, values=np.where(is_gap, np.float32(np.nan), is_member))


def tagged_classes(tags: Mapping[str, str], source: Source, tag: str = LEGEND) -> Classes:
    """The classes that a raster's tag states. There are none if it lacks the tag."""
    try:
        stated = json.loads(tags.get(tag, "{}"))
        return {name: list(map(int, codes)) for name, codes in stated.items()}
    except (ValueError, TypeError, AttributeError) as error:
        raise source.error(f"its tag {tag} is damaged.") from error


def require_distinct(classes: Classes) -> list[int]:
    """The codes of all the classes. A code that is in two of them is refused."""
    all_codes: list[int] = []
    for codes in classes.values():
        all_codes.extend(codes)
    if len(all_codes) > len(set(all_codes)):
        raise InputError("classes: a code is in two classes.")
    return all_codes


def _raster_classes(source: Source, cover: Raster, given: Classes, are_inherited: bool) -> Classes:
    tagged = tagged_classes(cover.tags, source)
    if given and are_inherited and set(given) <= set(tagged):
        return {name: tagged[name] for name in given}
    return given or tagged or _class_for_each_code(cover.values, source)


def _from_osm(source: Source, data: DataFile, grid: Grid) -> tuple[dict[str, Floats], Classes]:
    in_degrees = read_osm_cover(source, data)
    if not in_degrees:
        raise source.error("the extract has no buildings, parks, woods or other land cover.")
    polygons = {name: moved(shapes, WGS84, grid.crs) for name, shapes in in_degrees.items()}
    return class_shares(polygons, grid), {name: [] for name in polygons}


def _polygons_by_class(
    source: Source, features: Features, classes: Classes, grid: Grid
) -> tuple[dict[str, Objects], Classes]:
    """The column of classes may hold codes or names."""
    labels = features.table.text(source.column or "class")
    polygons = features.to(grid.crs)

    codes = numbers_with(".", labels).to_numpy()
    if classes or not np.isnan(codes).all():
        classes = classes or _class_for_each_code(codes, source)
        _require_any_code(codes, classes, source)
        return {name: polygons[np.isin(codes, classes[name])] for name in sorted(classes)}, classes

    labels = labels.str.lower()
    names = sorted(set(labels) - {""})
    if len(names) > _MOST_CLASSES:
        raise source.error(
            f"it has {len(names):,} different classes, and may have {_MOST_CLASSES}."
        )
    return {name: polygons[labels == name] for name in names}, {name: [] for name in names}


def _class_for_each_code(values: Floats, source: Source) -> Classes:
    codes = pd.unique(values.ravel())
    codes = codes[~np.isnan(codes)]
    if len(codes) > _MOST_CLASSES or (codes % 1).any():
        raise source.error(
            f"it has {len(codes):,} different values. Group codes with classes, "
            "or give it among layers if it is a quantity."
        )
    return {f"class_{code:g}": [int(code)] for code in np.sort(codes)}


def _require_any_code(codes: Floats, classes: Classes, source: Source) -> None:
    if not np.isin(codes, require_distinct(classes)).any():
        found = some(f"{code:g}" for code in np.unique(codes))
        raise source.error(f"it has none of the classes' codes, but {found}.")
