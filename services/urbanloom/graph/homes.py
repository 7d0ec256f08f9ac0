"""Homes and everyday destinations, from OpenStreetMap alone."""

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.city.buildings import read_buildings
from urbanloom.city.districts import is_osm
from urbanloom.city.places import EVERYDAY_SERVICES, read_points_of_interest
from urbanloom.city.traffic import MAJOR_RANKS, read_traffic
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.lines import point_at

# With fewer homes than this for each km of local street, the buildings are taken as not mapped.
_LEAST_HOMES_PER_KM = 3
_SMALLEST_SQUARE_M = 50.0
_LARGEST_SQUARE_M = 1e7
_SQUARE_GROWTH = 1.1
_DECIMALS = 7


def homes_and_services(
    source: Source, most_origins: int = 100
) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Finds where people live, and the everyday services that they walk to.

    Homes are weighted by floor area. Where few buildings are mapped, the local streets stand in
    for them, weighted by length.

    Args:
        source: An OSM extract.
        most_origins: Homes are grouped into at most this many places.

    Returns:
        The origins, with name, lat, lon and a weight in percent; the destinations, which also have
        a category and an osm_id; and any warnings.
    """
    if not is_osm(source):
        raise source.error("it is a layer, but an OSM extract is needed here.")
    roads = read_traffic(source)
    is_local = (roads.table["rank"] >= MAJOR_RANKS).to_numpy()
    streets = roads.lines[is_local] if is_local.any() else roads.lines
    street_m = shapely.length(streets)

    buildings = read_buildings(source, roads.crs)
    has_homes = buildings.table["has_homes"].to_numpy()
    warnings = []
    if has_homes.sum() >= _LEAST_HOMES_PER_KM * street_m.sum() / 1000:
        xy = buildings.centres[has_homes]
        weights = buildings.table["floor_area_m2"].to_numpy()[has_homes]
    else:
        xy = point_at(streets, 0.5)
        weights = street_m
        warnings.append(
            "The extract has few buildings, so homes are spread along its local streets."
        )

    xy, weights = _grouped(xy, weights, most_origins)
    lon, lat = project(xy, roads.crs, WGS84).T
    names = [f"Homes {number}" for number in range(1, len(xy) + 1)]
    percent = 100 * weights / weights.sum()
    origins = pd.DataFrame({"name": names, "lat": lat, "lon": lon, "weight": percent})
    return origins.round(_DECIMALS), _destinations(source).round(_DECIMALS), warnings


def _destinations(source: Source) -> pd.DataFrame:
    services = read_points_of_interest(source, EVERYDAY_SERVICES, WGS84)
    return pd.DataFrame(
        {
            "name": services["name"].where(services["name"] != "", services["kind"]),
            "lat": services["y"],
            "lon": services["x"],
            "weight": 1.0,
            "category": services["kind"],
            "osm_id": services["osm_id"],
        }
    )


def _grouped(xy: Floats, weights: Floats, most_groups: int) -> tuple[Floats, Floats]:
    """Groups points by squares. Each group lies at its most central point, so near a street."""
    side_m = _SMALLEST_SQUARE_M
    square = _squares(xy, side_m)
    while square.max() >= most_groups and side_m < _LARGEST_SQUARE_M:
        side_m *= _SQUARE_GROWTH
        square = _squares(xy, side_m)

    centre = pd.DataFrame(xy).groupby(square).transform("mean").to_numpy()
    off_centre_m = pd.Series(np.linalg.norm(xy - centre, axis=1))
    most_central = off_centre_m.groupby(square).idxmin()
    return xy[most_central], np.bincount(square, weights).astype(float)


def _squares(xy: Floats, side_m: float) -> Ints:
    """Each point's square, numbered from 0 among those that hold a point."""
    column, row = (xy // side_m).T
    # Complex numbers sort by column and then by row, and much faster than pairs do.
    return np.unique(column + 1j * row, return_inverse=True)[1]
