"""Who gains from each plan, and which way they walk."""

from collections.abc import Sequence
from dataclasses import dataclass

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Ints, Objects
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.problem import Plan
from urbanloom.optimiser.results.front import DO_NOTHING
from urbanloom.routing.trees import Paths
from urbanloom.routing.walking.places import Places, names_of
from urbanloom.spatial.crs import WGS84

LISTED_TRIPS = 2000
_NO_DISTRICT = "(outside the districts)"


@dataclass(frozen=True)
class PlanWalks:
    """The walks under each plan.

    Attributes:
        gains: A row for each plan and origin: the mean walk from there, and the effort saved.
        trips: A row for each plan and each of the heaviest trips: its walk and its route's number.
        routes: The line of each of those routes.
    """

    gains: pd.DataFrame
    trips: pd.DataFrame
    routes: gpd.GeoDataFrame


def follow_plans(evaluator: Evaluator, plans: Sequence[Plan]) -> PlanWalks:
    """Routes every trip under each plan.

    Args:
        evaluator: Of the problem.
        plans: The first must be doing nothing.

    Returns:
        Each origin's gains, and the routes of the 2,000 heaviest trips.
    """
    setting = evaluator.problem.setting
    origins = setting.origins
    lon, lat = origins.lonlat.T
    who = pd.DataFrame({"origin": origins.name, "lat": lat, "lon": lon, "weight": origins.weight})

    # A pair is an origin with a destination. Pairs between the same two nodes are one trip.
    trip_of_pair, destination_share = evaluator.trips.by_origin(setting)
    pair_weight = (origins.weight[:, None] * destination_share).ravel()
    listed_pairs = np.sort(np.argsort(-pair_weight, kind="stable")[:LISTED_TRIPS])
    origin, destination = np.divmod(listed_pairs, len(destination_share))
    listed_trips = trip_of_pair.ravel()[listed_pairs]
    distinct_trips, distinct_of_pair = np.unique(listed_trips, return_inverse=True)

    route_index = _RouteIndex(evaluator)
    gains = []
    trips = []
    for number, plan in enumerate(plans):
        routes = evaluator.routes(plan)
        means = np.einsum("odm,d->om", routes.measures[trip_of_pair], destination_share)
        of_origins = who.join(pd.DataFrame(means, columns=evaluator.names))
        of_origins.insert(0, "plan", number)
        gains.append(of_origins)

        paths = evaluator.paths(routes, distinct_trips)
        if setting.nearest:
            destinations = _destinations_reached(evaluator, paths, distinct_trips)[distinct_of_pair]
        else:
            destinations = setting.destinations.name[destination]
        columns = {
            "plan": number,
            "trip": range(len(listed_pairs)),
            "origin": origins.name[origin],
            "destination": destinations,
            "weight": pair_weight[listed_pairs],
            "route": route_index.add(paths)[distinct_of_pair],
            **dict(zip(evaluator.names, routes.measures[listed_trips].T, strict=True)),
        }
        trips.append(pd.DataFrame(columns))

    return PlanWalks(
        gains=_with_savings(pd.concat(gains, ignore_index=True)),
        trips=pd.concat(trips, ignore_index=True),
        routes=route_index.lines(),
    )


def read_districts(source: Source, origins: Places) -> Objects:
    """Finds the district that each origin lies in.

    Args:
        source: Polygons with a column name. Where they overlap, the first counts.
        origins: The origins.

    Returns:
        The name of each origin's district.
    """
    features = read_features(source).require("polygons")
    names = features.table.text(source.column) if source.column else names_of(features.table)
    polygons = shapely.STRtree(shapely.make_valid(features.to(WGS84)))
    origin, district = polygons.query(shapely.points(origins.lonlat), "intersects")
    if not len(origin):
        raise source.error("no origin lies in any of its districts. Is its crs right?")

    first_district = np.full(len(origins), len(names))
    np.minimum.at(first_district, origin, district)
    return np.asarray(np.append(names, _NO_DISTRICT)[first_district])


def by_district(gains: pd.DataFrame, districts: Objects) -> pd.DataFrame:
    """Averages the origins' gains by their weights.

    Args:
        gains: From `follow_plans`.
        districts: The name of each origin's district.

    Returns:
        A row for each plan and district.
    """
    keys = [gains["plan"], pd.Series(np.resize(districts, len(gains)), name="district")]
    weight = gains["weight"].groupby(keys).sum()
    measures = gains.loc[:, "effort_s":"unreachable_share"]
    weighted_sums = measures.mul(gains["weight"], axis=0).groupby(keys).sum()
    means = weighted_sums.div(weight, axis=0)
    return _with_savings(pd.concat([weight, means], axis=1).reset_index())


def _with_savings(table: pd.DataFrame) -> pd.DataFrame:
    """Adds the effort saved to a table that has the same rows for each plan in turn."""
    today_s = np.resize(table["effort_s"][table["plan"] == DO_NOTHING], len(table))
    # Adding zero turns the -0.0 that rounding can leave into 0.0.
    saved_s = (today_s - table["effort_s"]).round(6) + 0.0
    saved_pct = 100 * saved_s / np.where(today_s > 0, today_s, 1)
    return table.assign(effort_saved_s=saved_s, effort_saved_pct=saved_pct)


def _destinations_reached(evaluator: Evaluator, paths: Paths, leaves: Ints) -> Objects:
    """For trips to the nearest destination: the name of each path's, or "" if it has none."""
    trips = evaluator.trips
    end_node = trips.leaves[leaves]
    has_links = np.diff(paths.start) > 0
    last_link = paths.arc[paths.start[1:][has_links] - 1]
    end_node[has_links] = evaluator.graph.tail[last_link]

    # Where destinations share a node, the first gives it its name.
    (destination_nodes,) = trips.roots
    _, first_at_node = np.unique(trips.root_of_place, return_index=True)
    name_of_node = np.full(evaluator.graph.nodes, "", object)
    name_of_node[destination_nodes] = evaluator.problem.setting.destinations.name[first_at_node]
    return np.asarray(name_of_node[end_node])


class _RouteIndex:
    """Numbers the distinct routes, since most plans leave most routes as they are.

    A route is known by its hash, which is the sum of a random number for each of its links.
    """

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        link_count = len(evaluator.graph.tail)
        self._link_hash = np.random.default_rng(0).integers(2**63, size=link_count, dtype=np.uint64)
        self._number_of_hash: dict[int, int] = {}
        self._routes: list[Ints] = []

    def add(self, paths: Paths) -> "pd.arrays.IntegerArray":
        """Gives each path's number. It is blank for a trip with no route, or of no length."""
        running_hash = np.zeros(len(paths.arc) + 1, np.uint64)
        running_hash[1:] = np.cumsum(self._link_hash[paths.arc])
        hashes = np.diff(running_hash[paths.start]).tolist()

        for path, route_hash in enumerate(hashes):
            if route_hash and route_hash not in self._number_of_hash:
                self._number_of_hash[route_hash] = len(self._routes)
                leaf_to_root = paths.arc[paths.start[path] : paths.start[path + 1]]
                self._routes.append(leaf_to_root[::-1].copy())
        numbers = [self._number_of_hash.get(route_hash) for route_hash in hashes]
        return pd.array(numbers, dtype="Int64")

    def lines(self) -> gpd.GeoDataFrame:
        """Draws each route in the direction of walking."""
        evaluator = self._evaluator
        count = len(self._routes)
        links = np.concatenate([np.zeros(0, int), *self._routes])
        route_of_link = np.repeat(np.arange(count), [len(route) for route in self._routes])
        arcs, arcs_per_link = evaluator.contraction.expand(links)
        route_of_arc = np.repeat(route_of_link, arcs_per_link)
        if evaluator.trips.from_destinations:
            # The trees grew against the direction of walking, so each route is turned round.
            arcs = arcs[np.lexsort((-np.arange(len(arcs)), route_of_arc))]

        lines = evaluator.problem.layout.draw(arcs, route_of_arc)
        columns = {"route": range(count), "length_m": shapely.length(lines)}
        return gpd.GeoDataFrame(columns, geometry=lines, crs=evaluator.problem.setting.streets.crs)
