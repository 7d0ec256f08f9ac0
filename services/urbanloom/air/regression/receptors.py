"""The places where a change matters most."""

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.city.places import read_osm_places
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS

_AMENITIES = (
    "school",
    "kindergarten",
    "childcare",
    "clinic",
    "doctors",
    "hospital",
    "nursing_home",
    "social_facility",
)


def read_receptors(source: Source, crs: CRS) -> pd.DataFrame:
    """name, kind, x and y."""
    with open_data(
        source, (*OSM_KINDS, *TABLE_KINDS), "points, polygons or an OSM extract"
    ) as data:
        is_osm = data.kind in OSM_KINDS
        features = (
            read_osm_places(source, data, _AMENITIES) if is_osm else read_features(source, data)
        )
    table, (x, y) = (
        features.table,
        shapely.get_coordinates(shapely.point_on_surface(features.to(crs))).T,
    )
    names = (
        table.text("name").to_numpy()
        if table.find("name")
        else np.arange(1, len(table) + 1).astype(str)
    )
    kinds = (
        table.text(column).to_numpy() if (column := table.find("kind", "type", "amenity")) else ""
    )
    return pd.DataFrame({"name": names, "kind": kinds, "x": x, "y": y})
