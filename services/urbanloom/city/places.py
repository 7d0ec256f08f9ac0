"""OpenStreetMap's areas and points of interest. GDAL joins up the areas that are relations."""

import warnings
from collections.abc import Collection

import numpy as np
import pandas as pd
import pyogrio
import shapely
from pyogrio.errors import DataLayerError, DataSourceError

from urbanloom.arrays import Objects
from urbanloom.errors import InputError
from urbanloom.formats.files import DataFile, parsing
from urbanloom.formats.source import Source
from urbanloom.formats.tables.damage import refuse_damaged_polygons
from urbanloom.formats.tables.features import Features
from urbanloom.formats.tables.table import Table
from urbanloom.spatial.crs import WGS84

# Where older people walk to.
EVERYDAY_SERVICES = (
    *("clinic", "doctors", "hospital", "pharmacy", "marketplace", "supermarket"),
    *("library", "community_centre", "social_facility", "post_office"),
)


def read_osm_layer(
    source: Source, data: DataFile, layer: str, keys: tuple[str, ...]
) -> tuple[pd.DataFrame, Objects]:
    """The "points" or "multipolygons" that have any of these keys: their values, or "", and their shapes in WGS 84."""
    with (
        parsing(source, data, DataSourceError, DataLayerError),
        warnings.catch_warnings(action="ignore"),
    ):
        # Without its own index, GDAL takes objects in any order.
        found = pyogrio.read_dataframe(
            data.path, layer=layer, on_invalid="ignore", USE_CUSTOM_INDEXING="NO"
        )
    others = found["other_tags"].astype("str")
    tags = pd.DataFrame(
        {
            key: found[key] if key in found else others.str.extract(f'"{key}"=>"([^"]*)"')[0]
            for key in keys
        }
    )
    tags, shapes = tags.astype("str").fillna(""), np.asarray(found.geometry)
    kept = (
        (tags != "").any(axis=1).to_numpy()
        & ~shapely.is_missing(shapes)
        & ~shapely.is_empty(shapes)
    )
    if layer == "multipolygons":
        ids = found[["osm_way_id", "osm_id"]][kept]

        def error(position: int, problem: str) -> InputError:
            way, relation = ids.iloc[position]
            name = f"relation {relation}" if pd.isna(way) else f"way {way}"
            return source.error(f"it {problem}", name)

        refuse_damaged_polygons(shapes[kept], WGS84, error)
    return tags[kept].reset_index(drop=True), shapes[kept]


def read_osm_places(source: Source, data: DataFile, kinds: Collection[str]) -> Features:
    """Points and areas with the columns name and kind, which is their amenity or shop."""
    layers = [
        read_osm_layer(source, data, layer, ("name", "amenity", "shop"))
        for layer in ("points", "multipolygons")
    ]
    tags = pd.concat([own for own, _ in layers], ignore_index=True)
    table = tags[["name"]].assign(
        kind=tags["amenity"].where(tags["amenity"].isin(kinds), tags["shop"])
    )
    wanted = table["kind"].isin(kinds).to_numpy()
    return Features(
        Table(source, table[wanted]), np.concatenate([own for _, own in layers])[wanted], WGS84
    )
