"""Homes and everyday destinations, from OpenStreetMap alone."""

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.spatial import KDTree

from urbanloom.arrays import Floats, Ints
from urbanloom.city.buildings import read_buildings
from urbanloom.city.data_check import Doubt
from urbanloom.city.districts import is_osm
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.city.places import EVERYDAY_SERVICES, read_points_of_interest
from urbanloom.city.traffic import MAJOR_RANKS, read_traffic
from urbanloom.formats.source import Source
from urbanloom.graph.network import WalkableNetwork, read_walkable_network
from urbanloom.routing.walking.places import MAX_SNAP_M
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.lines import point_at

# With fewer homes than this for each km of local street, the buildings are taken as not mapped.
_LEAST_HOMES_PER_KM = 3
_SMALLEST_SQUARE_M = 50.0
_LARGEST_SQUARE_M = 1e7
_SQUARE_GROWTH = 1.1
_DECIMALS = 7
# A place this near to the main network is taken to have its entrance there.
_BESIDE_M = 50.0
# Rows of a CSV file are counted as a spreadsheet shows them, with the header as row 1.
_FIRST_ROW = 2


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


def find_cut_off_places(source: Source, tables: dict[str, pd.DataFrame]) -> tuple[list[Doubt], CRS]:
    """Finds the places that are cut off from the main walking network.

    Such a place is too far from that network to be joined to it. Or it is over 50 m from it and
    nearer to paths that do not lead there, so that a walk to it would be counted too short.

    Args:
        source: The OSM extract, whose paths are read as graph.Build reads them.
        tables: Tables with name, lat, lon and perhaps osm_id, by the names of their outputs.

    Returns:
        A doubt for each such place, and the CRS of their points.
    """
    network = read_walkable_network(source)
    doubts = []
    for output, places in tables.items():
        xy = project(places[["lon", "lat"]].to_numpy(), WGS84, network.segments.crs)
        main_m, other_m = _distances_to_paths(network, xy)
        has_own_paths = other_m < main_m
        for index in np.flatnonzero(has_own_paths | (main_m > MAX_SNAP_M)):
            distance = f"The main walking network is about {main_m[index]:,.0f} m away."
            if has_own_paths[index]:
                problem = (
                    f"Its nearest paths are cut off. {distance} Look for a gap in the map, a "
                    "closed gate or a private way."
                )
            else:
                problem = f"No public path comes near it. {distance} Move it to its entrance."
            place = places.iloc[index]
            doubt = Doubt(
                "cut-off place",
                problem,
                shapely.Point(xy[index]),
                name=place["name"],
                osm_id=place.get("osm_id", ""),
                file=output,
                row=int(index) + _FIRST_ROW,
            )
            doubts.append(doubt)
    return doubts, network.segments.crs


def _distances_to_paths(network: WalkableNetwork, xy: Floats) -> tuple[Floats, Floats]:
    """The metres from each point to the main network, and to any other path.

    The second is infinite unless it is within MAX_SNAP_M and the first is over _BESIDE_M.
    """
    segments = network.segments
    is_street = ~segments.where("kind", *VEHICLES)
    is_main = is_street & (network.part == network.main_part)

    # A vertex is near enough to most places, which spares them the search of the lines.
    vertices = KDTree(segments.xyz[segments.touching(is_main), :2], balanced_tree=False)
    main_m, _ = vertices.query(xy)
    far = np.flatnonzero(main_m > _BESIDE_M)
    _, line_m = segments.nearest(xy[far], is_main, MAX_SNAP_M)
    main_m[far] = np.minimum(main_m[far], line_m)

    far = np.flatnonzero(main_m > _BESIDE_M)
    other_m = np.full(len(xy), np.inf)
    _, other_m[far] = segments.nearest(xy[far], is_street & ~is_main, MAX_SNAP_M)
    if "islands" in network.dropped:
        islands = network.dropped["islands"]
        _, island_m = islands.nearest(xy[far], ~islands.where("kind", "square"), MAX_SNAP_M)
        other_m[far] = np.minimum(other_m[far], island_m)
    return main_m, other_m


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
