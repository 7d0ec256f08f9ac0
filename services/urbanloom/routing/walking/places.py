"""Where people walk from and to, and where those places join the streets."""

from dataclasses import dataclass, replace

import numpy as np
import shapely
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.city.data_check import Doubt
from urbanloom.errors import InputError, some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import features_of
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.routing.walking.costs import Walker, is_passable
from urbanloom.routing.walking.streets import RIDES, StreetPositions, Streets
from urbanloom.spatial.crs import WGS84, place, project

MAX_SNAP_M = 200.0
# The coordinate of a place that the graph's CRS cannot hold. It is simply very far away.
_FAR_AWAY_M = 1e9


@dataclass(frozen=True, eq=False)
class Places:
    """Origins or destinations.

    Attributes:
        called: What error messages call them all, such as the name of their file.
        name: The name of each.
        lonlat: Their longitudes and latitudes, with the shape (places, 2).
        weight: How much each counts, such as by its residents.
        row: The row of each in its table, as error messages count them, if they are from a table.
        osm_id: Such as "node/123", if the table has that column.
    """

    called: str
    name: Objects
    lonlat: Floats
    weight: Floats
    row: Ints | None = None
    osm_id: Objects | None = None

    def __len__(self) -> int:
        return len(self.name)

    def only(self, kept: Bools | Ints) -> "Places":
        """Some of the places."""
        return Places(
            called=self.called,
            name=self.name[kept],
            lonlat=self.lonlat[kept],
            weight=self.weight[kept],
            row=None if self.row is None else self.row[kept],
            osm_id=None if self.osm_id is None else self.osm_id[kept],
        )

    def points(self, streets: Streets) -> Objects:
        """The places as points in the graph's CRS."""
        xy = project(self.lonlat, WGS84, streets.crs)
        xy = np.nan_to_num(xy, posinf=_FAR_AWAY_M, neginf=_FAR_AWAY_M)
        return np.asarray(shapely.points(xy))


def read_places(source: Source, skip_unsnapped: bool = False) -> Places:
    """Reads points, or a point inside each polygon. A row whose weight is 0 or blank is left out.

    Args:
        source: A table or a layer. Its `column`, or else a column "weight", holds the weights.
        skip_unsnapped: Whether a row that lies far from all others is read instead of refused.
    """
    features = features_of(read_table(source), allow_strays=skip_unsnapped)
    features.require("points", "polygons")
    table = features.table
    weight = _read_weights(table)

    xy = shapely.get_coordinates(shapely.point_on_surface(features.geometry))
    id_column = table.find("osm_id")
    places = Places(
        called=source.name,
        name=names_of(table),
        lonlat=project(xy, features.crs, WGS84),
        weight=weight,
        row=table.frame.index.to_numpy(),
        osm_id=table.text(id_column).to_numpy(dtype=object) if id_column else None,
    )
    return places.only(weight > 0)


def numbered_places(called: str, lonlat: list[tuple[float, float]]) -> Places:
    """Points of equal weight, which are named "point 0", "point 1" and so on."""
    names = np.array([f"point {index}" for index in range(len(lonlat))], object)
    return Places(called, names, np.array(lonlat), np.ones(len(lonlat)))


def names_of(table: Table) -> Objects:
    """Each row's name or id, or else its number."""
    numbers = np.array([f"row {row}" for row in table.frame.index], dtype=object)
    column = table.find("name", "id")
    if not column:
        return numbers
    names = table.text(column).to_numpy(dtype=object)
    return np.where(names != "", names, numbers)


def starting_rows(streets: Streets, walker: Walker) -> Bools:
    """The rows on which a walk can start. Nobody lives on a bridge, in a tunnel or in a lift."""
    is_usable = is_passable(streets, walker) & ~streets.is_second_twin
    is_on_ground = streets.is_one_of("structure", "") & ~streets.is_one_of("kind", *RIDES)
    can_start = is_usable & is_on_ground
    if not can_start.any():
        raise InputError("The graph has no street on the ground that this walker can use.")
    return can_start


def snap_places(
    places: Places,
    streets: Streets,
    among: Bools,
    *,
    max_snap_m: float = MAX_SNAP_M,
    skip_unsnapped: bool = False,
) -> tuple[StreetPositions, Bools]:
    """Joins each place to the nearest position on the streets.

    Args:
        places: Origins or destinations.
        streets: The graph.
        among: The rows that may be chosen, such as `starting_rows`.
        max_snap_m: A place that is more metres than this from those rows is an error.
        skip_unsnapped: Whether such a place is left out instead, as long as another is near.

    Returns:
        The positions of the places that are near, and for each place whether it is.
    """
    positions, distance_m = streets.snap(places.points(streets), among)
    is_near = distance_m <= max_snap_m
    if is_near.all() or (skip_unsnapped and is_near.any()):
        return StreetPositions(positions.row[is_near], positions.at[is_near]), is_near

    far = places.only(~is_near)
    swapped = replace(far, lonlat=far.lonlat[:, ::-1])
    _, swapped_distance_m = streets.snap(swapped.points(streets), among)
    would_fit = swapped_distance_m <= max_snap_m
    if would_fit.any():
        raise InputError(
            f"{places.called}: latitude and longitude are swapped for {some(far.name[would_fit])}: "
            "the other way round, that lies on the streets."
        )

    distances = zip(far.name, distance_m[~is_near], strict=True)
    listed = some(f"{name} ({distance:,.0f} m)" for name, distance in distances)
    if is_near.any():
        advice = "Move it, raise max_snap_m, or set skip_unsnapped = true."
    else:
        middle = place(streets.node_xy, streets.crs)
        advice = f"The streets lie around {middle}. Check the crs, or raise max_snap_m."
    raise InputError(
        f"{places.called}: too far from any street (over {max_snap_m:,.0f} m): {listed}. {advice}"
    )


def doubts_about_places(
    streets: Streets,
    walker: Walker,
    origins: Places,
    destinations: Places,
    *,
    max_snap_m: float = MAX_SNAP_M,
) -> list[Doubt]:
    """Finds the places that are far from any street, or cut off from the main network.

    The main network is the longest part of the graph within which this walker can go from any
    node to any other. Assets that are not in the graph are not considered.

    Args:
        streets: The graph.
        walker: Who is walking.
        origins: All of the user's origins, with those that `snap_places` would skip.
        destinations: The same for destinations.
        max_snap_m: The most metres that a place may lie from a street.

    Returns:
        A doubt for each such place, with a point in the graph's CRS.
    """
    can_start = starting_rows(streets, walker)
    in_main_network = _main_network(streets, walker)

    doubts = []
    for field, places in (("origins", origins), ("destinations", destinations)):
        points = places.points(streets)
        positions, distance_m = streets.snap(points, can_start)
        is_far = distance_m > max_snap_m
        for index in np.flatnonzero(is_far | ~in_main_network[positions.row]):
            if is_far[index]:
                kind = "place far from a street"
                problem = (
                    f"It lies {distance_m[index]:,.0f} m from the nearest street that this walker "
                    "can use. Move it, or raise max_snap_m."
                )
            else:
                kind = "cut-off place"
                problem = (
                    f"This walker has no way both there and back between "
                    f"{_street_label(streets, positions.row[index])} and the main network. Look "
                    "for steps, a barrier or a gap in the map, or move the place to its entrance."
                )
            doubt = Doubt(
                kind,
                problem,
                points[index],
                name=str(places.name[index]),
                osm_id="" if places.osm_id is None else str(places.osm_id[index]),
                file=field,
                row=None if places.row is None else int(places.row[index]),
            )
            doubts.append(doubt)
    return doubts


def _read_weights(table: Table) -> Floats:
    column = table.source.column or table.find("weight")
    if not column:
        return np.ones(len(table))

    weight = np.nan_to_num(table.values(column))
    is_negative = weight < 0
    if is_negative.any():
        position = int(is_negative.argmax())
        value = f"{weight[position]:g}"
        problem = f"a weight cannot be {value}. If that means no data, give missing = [{value}]."
        raise table.error(position, problem)
    if not weight.any():
        raise table.source.error(f"every weight in column {column} is 0 or blank.")
    return weight


def _main_network(streets: Streets, walker: Walker) -> Bools:
    """The rows of the longest strongly connected component of the walker's arcs."""
    u = streets["u"]
    v = streets["v"]
    forward = is_passable(streets, walker)
    backward = forward & ~streets["oneway"]
    tail = np.concatenate([u[forward], v[backward]])
    head = np.concatenate([v[forward], u[backward]])
    arcs = coo_array((np.ones(len(tail), bool), (tail, head)), shape=(streets.nodes, streets.nodes))
    count, component = connected_components(arcs, connection="strong")

    is_inner = forward & (component[u] == component[v])
    length_m = np.bincount(component[u[is_inner]], streets.street_m[is_inner], count)
    return np.asarray(is_inner & (component[u] == length_m.argmax()))


def _street_label(streets: Streets, row: int) -> str:
    name = streets.table["name"].iloc[row] or "its street"
    osm_id = streets.table["osm_id"].iloc[row]
    return f"{name} ({osm_id})" if osm_id else str(name)
