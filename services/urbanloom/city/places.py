"""Places that people go to, such as schools, clinics and shops."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.formats.files import DataFile, open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.shapes import read_shapes
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.table import Table
from urbanloom.spatial.crs import WGS84

# Where older people walk to.
EVERYDAY_SERVICES = (
    *("clinic", "doctors", "hospital", "pharmacy", "marketplace", "supermarket"),
    *("library", "community_centre", "social_facility", "post_office"),
)


def read_points_of_interest(source: Source, kinds: Collection[str], crs: CRS) -> pd.DataFrame:
    """Reads places, each as one point that lies on it.

    Args:
        source: An OSM extract, or a layer with any of the columns name, kind and osm_id.
        kinds: The values of amenity or shop to take from an extract. A layer is taken whole.
        crs: The CRS of the coordinates.

    Returns:
        A row for each place, with name, kind, x, y and osm_id. In a layer without names, the
        places are numbered from 1.
    """
    accepted = (*OSM_KINDS, *TABLE_KINDS)
    with open_data(source, accepted, "points, polygons or an OSM extract") as data:
        if data.kind in OSM_KINDS:
            features = read_osm_places(source, data, kinds)
        else:
            features = read_features(source, data)

    table = features.table
    x, y = shapely.get_coordinates(shapely.point_on_surface(features.to(crs))).T
    numbers = np.arange(1, len(table) + 1).astype(str)
    places = pd.DataFrame({"name": numbers, "kind": "", "x": x, "y": y, "osm_id": ""})
    columns = {
        "name": table.find("name"),
        "kind": table.find("kind", "type", "amenity"),
        "osm_id": table.find("osm_id"),
    }
    for name, column in columns.items():
        if column:
            places[name] = table.text(column).to_numpy()
    return places


def read_osm_places(source: Source, data: DataFile, kinds: Collection[str]) -> Features:
    """Reads the points and areas whose amenity or shop is one of some kinds.

    Returns:
        Their shapes in WGS 84, with the columns name, kind and osm_id.
    """
    amenities = [f"amenity={kind}" for kind in kinds]
    shops = [f"shop={kind}" for kind in kinds]
    found = read_shapes(source, data, Query([*amenities, *shops], ["name"]), with_points=True)
    tags = found.tags
    kind = tags["amenity"].where(tags["amenity"].isin(kinds), tags["shop"])
    table = pd.DataFrame({"name": tags["name"], "kind": kind, "osm_id": tags["osm_id"]})
    return Features(Table(source, table), found.geometry, WGS84)
