"""Homes and everyday destinations, from OpenStreetMap alone."""

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats
from urbanloom.city.places import EVERYDAY_SERVICES, read_osm_layer, read_osm_places
from urbanloom.city.traffic import MAJOR_RANKS, read_traffic
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.lines import point_at

_HOMES = (
    "yes",
    "residential",
    "apartments",
    "house",
    "detached",
    "semidetached_house",
    "terrace",
    "dormitory",
)
_LEAST_HOMES_PER_KM, _USUAL_FLOORS = 3, 2


def homes_and_services(
    source: Source, most_origins: int = 100
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    roads, warnings = read_traffic(source), []
    with open_data(source, OSM_KINDS, "an OSM extract") as data:
        tags, shapes = read_osm_layer(
            source, data, "multipolygons", ("building", "building:levels")
        )
        services = read_osm_places(source, data, EVERYDAY_SERVICES)
    is_local = (roads.table["rank"] >= MAJOR_RANKS).to_numpy()
    streets = roads.lines[is_local] if is_local.any() else roads.lines
    is_home = tags["building"].isin(_HOMES).to_numpy()
    if is_home.sum() >= _LEAST_HOMES_PER_KM * shapely.length(streets).sum() / 1000:
        homes = moved(shapes[is_home], WGS84, roads.crs)
        floors = (
            pd.to_numeric(tags["building:levels"][is_home], errors="coerce")
            .fillna(_USUAL_FLOORS)
            .clip(1, 100)
        )
        xy, weights = (
            shapely.get_coordinates(shapely.centroid(homes)),
            shapely.area(homes) * floors.to_numpy(),
        )
    else:
        xy, weights = point_at(streets, 0.5), shapely.length(streets)
        warnings.append(
            "The extract has few buildings, so homes are spread along its local streets."
        )
    xy, weights = _grouped(xy, weights, most_origins)
    names = [f"Homes {number}" for number in range(1, len(xy) + 1)]
    places = shapely.get_coordinates(
        shapely.point_on_surface(shapely.make_valid(services.geometry))
    )
    called = services.table.frame["name"].where(
        lambda name: name != "", services.table.frame["kind"]
    )
    return (
        _table(names, project(xy, roads.crs, WGS84), 100 * weights / weights.sum()),
        _table(list(called), places, np.ones(len(places))),
        warnings,
    )


def _grouped(xy: Floats, weights: Floats, most: int) -> tuple[Floats, Floats]:
    """By squares, each at its most central member, which is sure to be near a street."""
    side_m = 50.0
    while (
        group := np.unique(xy // side_m, axis=0, return_inverse=True)[1]
    ).max() >= most and side_m < 1e7:
        side_m *= 1.1
    off_centre = np.linalg.norm(
        xy - pd.DataFrame(xy).groupby(group).transform("mean").to_numpy(), axis=1
    )
    return xy[pd.Series(off_centre).groupby(group).idxmin()], np.bincount(group, weights).astype(
        float
    )


def _table(names: list[str], lonlat: Floats, weights: Floats) -> pd.DataFrame:
    return pd.DataFrame(
        {"name": names, "lat": lonlat[:, 1], "lon": lonlat[:, 0], "weight": weights}
    ).round(7)
