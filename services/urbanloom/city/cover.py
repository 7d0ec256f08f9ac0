"""Classes of land cover. A map that Urbanloom wrote names its own, so other services need not be told."""

import json
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
from affine import Affine
from rasterio.features import rasterize

from urbanloom.arrays import Floats, Objects
from urbanloom.city.osm_places import read_osm_cover
from urbanloom.errors import InputError, some
from urbanloom.formats.files import RASTER_KINDS, open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.rasters.reading import read_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.spelling import numbers_with
from urbanloom.spatial.crs import WGS84, place
from urbanloom.spatial.grids import Grid, Raster

Classes = Mapping[str, Sequence[int]]
# Tags of a GeoTIFF, both JSON: each class's codes in the map, and in the labels that it was learnt from.
LEGEND, LABEL_CODES = "URBANLOOM_LEGEND", "URBANLOOM_LABEL_CODES"
_MOST_CLASSES, _MOST_SAMPLES = 30, 40_000_000


def tagged_classes(tags: Mapping[str, str], source: Source, tag: str = LEGEND) -> Classes:
    try:
        return {
            name: [int(code) for code in codes]
            for name, codes in json.loads(tags.get(tag, "{}")).items()
        }
    except (ValueError, TypeError, AttributeError) as error:
        raise source.error(f"its tag {tag} is damaged.") from error


def require_distinct(classes: Classes) -> list[int]:
    """All the codes."""
    codes = [code for own in classes.values() for code in own]
    if len(codes) > len(set(codes)):
        raise InputError("classes: a code is in two classes.")
    return codes


def members(cover: Raster, classes: Classes, source: Source) -> Iterator[tuple[str, Raster]]:
    """For each class: 1 in its cells and 0 in the others."""
    _require_some(cover.values, classes, source)
    for name in sorted(classes):
        yield (
            name,
            replace(
                cover,
                values=np.where(
                    np.isnan(cover.values), np.float32(np.nan), np.isin(cover.values, classes[name])
                ),
            ),
        )


def cover_shares(
    source: Source, classes: Classes, grid: Grid, *, are_inherited: bool = False
) -> tuple[dict[str, Floats], Classes]:
    """Each class's share of each cell, from a raster of codes, polygons or an OSM extract; and the classes used.

    Classes that `are_inherited` from an earlier map take this map's own codes, if it names them all.
    """
    with open_data(
        source, (*RASTER_KINDS, *TABLE_KINDS, *OSM_KINDS), "a raster, polygons or an OSM extract"
    ) as data:
        if data.kind in RASTER_KINDS:
            cover = read_raster(source, (grid.corners, grid.crs), data, _MOST_SAMPLES)
            codes = pd.unique(cover.values.ravel())
            tagged = tagged_classes(cover.tags, source)
            if are_inherited and set(classes) <= set(tagged):
                classes = {name: tagged[name] for name in classes}
            classes = classes or tagged or _class_for_each(codes[~np.isnan(codes)], source)
            return {
                name: grid.resample(member) for name, member in members(cover, classes, source)
            }, classes
        if data.kind in OSM_KINDS:
            shapes = {
                name: moved(own, WGS84, grid.crs)
                for name, own in read_osm_cover(source, data).items()
            }
            if not shapes:
                raise source.error(
                    "the extract has no buildings, parks, woods or other land cover."
                )
            return _drawn(shapes, grid), {name: [] for name in shapes}
        features = read_features(source, data).require("polygons")
    values, polygons = features.table.text(source.column or "class"), features.to(grid.crs)
    codes = numbers_with(".", values).to_numpy()
    if classes or not np.isnan(codes).all():
        classes = classes or _class_for_each(np.unique(codes[~np.isnan(codes)]), source)
        _require_some(codes, classes, source)
        shapes = {name: polygons[np.isin(codes, classes[name])] for name in sorted(classes)}
    elif len(names := sorted(set(values := values.str.lower()) - {""})) > _MOST_CLASSES:
        raise source.error(
            f"it has {len(names):,} different classes, and may have {_MOST_CLASSES}."
        )
    else:
        shapes, classes = (
            {name: polygons[values == name] for name in names},
            {name: [] for name in names},
        )
    shares = _drawn(shapes, grid)
    if not any(share.any() for share in shares.values()):
        raise source.error(
            f"none of it lies on the area around {place(grid.corners, grid.crs)}. Is its crs right?"
        )
    return shares, classes


def _drawn(shapes: Mapping[str, Objects], grid: Grid) -> dict[str, Floats]:
    """Later classes lie over earlier ones."""
    fine = int(np.clip(np.sqrt(_MOST_SAMPLES / grid.size), 1, 8))
    numbered = [(shape, number) for number, own in enumerate(shapes.values(), 1) for shape in own]
    transform = grid.transform @ Affine.scale(1 / fine)
    codes = rasterize(numbered, np.multiply(grid.shape, fine), transform=transform, dtype="uint8")
    parts = [
        np.ascontiguousarray(codes[row::fine, column::fine])
        for row, column in np.ndindex(fine, fine)
    ]
    return {
        name: np.divide(
            sum((part == number).view(np.uint8) for part in parts), fine**2, dtype=np.float32
        )
        for number, name in enumerate(shapes, 1)
    }


def _class_for_each(codes: Floats, source: Source) -> Classes:
    if len(codes) > _MOST_CLASSES or (codes % 1).any():
        raise source.error(
            f"it has {len(codes):,} different values. Group codes with classes, or give it among layers if it is a "
            "quantity."
        )
    return {f"class_{code:g}": [int(code)] for code in np.sort(codes)}


def _require_some(codes: Floats, classes: Classes, source: Source) -> None:
    if not np.isin(codes, require_distinct(classes)).any():
        raise source.error(
            f"it has none of the classes' codes, but {some(f'{code:g}' for code in np.unique(codes))}."
        )
