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
from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.problem import Plan
from urbanloom.routing.trees import Paths
from urbanloom.routing.walking.places import Places, names_of
from urbanloom.spatial.crs import WGS84

LISTED_TRIPS = 2000
_NO_DISTRICT = "(outside the districts)"


@dataclass(frozen=True)
class Walks:
    gains: pd.DataFrame  # By plan and origin.
    trips: pd.DataFrame  # By plan and listed trip.
    routes: gpd.GeoDataFrame


def follow_plans(evaluator: Evaluator, plans: Sequence[Plan]) -> Walks:
    """The first plan must be doing nothing."""
    setting = evaluator.problem.setting
    origins, destinations = setting.origins, setting.destinations
    tree_trip, share = evaluator.trips_by_origin()
    weight = origins.weight[:, None] * share
    listed = np.sort(np.argsort(-weight.ravel(), kind="stable")[:LISTED_TRIPS])
    origin, destination = np.divmod(listed, len(share))
    distinct, which = np.unique(chosen := tree_trip.ravel()[listed], return_inverse=True)
    book, gains, trips = _RouteBook(evaluator), [], []
    for number, plan in enumerate(plans):
        routes = evaluator.routes(plan)
        means = np.einsum("odm,d->om", routes.measures[tree_trip], share)
        gains.append(pd.DataFrame(means, columns=evaluator.names))
        paths = evaluator.paths(routes, distinct)
        names = (
            _nearest_names(evaluator, paths, distinct)[which]
            if setting.nearest
            else destinations.name[destination]
        )
        trip = {
            "plan": number,
            "trip": range(len(listed)),
            "origin": origins.name[origin],
            "destination": names,
        }
        trip |= {"weight": weight.ravel()[listed], "route": book.numbers(paths)[which]}
        trips.append(
            pd.DataFrame(trip | dict(zip(evaluator.names, routes.measures[chosen].T, strict=True)))
        )
    who = pd.DataFrame(
        {
            "origin": origins.name,
            "lat": origins.lonlat[:, 1],
            "lon": origins.lonlat[:, 0],
            "weight": origins.weight,
        }
    )
    by_plan = pd.concat(
        [who.join(table) for table in gains], keys=range(len(plans)), names=["plan"]
    ).reset_index("plan")
    return Walks(
        _with_savings(by_plan.reset_index(drop=True)),
        pd.concat(trips, ignore_index=True),
        book.drawn(),
    )


def read_districts(source: Source, origins: Places) -> Objects:
    """The name of the district that each origin lies in."""
    features = read_features(source).require("polygons")
    names = np.append(
        features.table.text(source.column) if source.column else names_of(features.table),
        _NO_DISTRICT,
    )
    origin, district = shapely.STRtree(shapely.make_valid(features.to(WGS84))).query(
        shapely.points(origins.lonlat), "intersects"
    )
    if not len(origin):
        raise source.error("no origin lies in any of its districts. Is its crs right?")
    inside = np.full(len(origins), len(names) - 1)
    np.minimum.at(inside, origin, district)
    return np.asarray(names[inside])


def by_district(gains: pd.DataFrame, districts: Objects) -> pd.DataFrame:
    """The weighted means of the origins in each district."""
    keys = [gains["plan"], pd.Series(np.resize(districts, len(gains)), name="district")]
    weight = gains["weight"].groupby(keys).sum()
    measures = gains.loc[:, "effort_s":"unreachable_share"]
    means = measures.mul(gains["weight"], axis=0).groupby(keys).sum().div(weight, axis=0)
    return _with_savings(pd.concat([weight, means], axis=1).reset_index())


def _with_savings(table: pd.DataFrame) -> pd.DataFrame:
    today_s = np.resize(table["effort_s"][table["plan"] == 0], len(table))
    saved_s = (today_s - table["effort_s"]).round(6) + 0.0
    return table.assign(
        effort_saved_s=saved_s, effort_saved_pct=100 * saved_s / np.where(today_s > 0, today_s, 1)
    )


def _nearest_names(evaluator: Evaluator, paths: Paths, leaves: Ints) -> Objects:
    """The destination at which each path ends, or "" if there is no path."""
    ends, walks = evaluator.leaves[leaves], np.diff(paths.start) > 0
    ends[walks] = evaluator.graph.tail[paths.arc[paths.start[1:][walks] - 1]]
    names = np.full(evaluator.graph.nodes, "", object)
    names[evaluator.roots[0][evaluator.root_of][::-1]] = (
        evaluator.problem.setting.destinations.name[::-1]
    )
    return np.asarray(names[ends])


class _RouteBook:
    """Numbers the distinct routes, since most plans leave most routes as they are."""

    def __init__(self, evaluator: Evaluator) -> None:
        self._evaluator = evaluator
        self._signature = np.random.default_rng(0).integers(
            2**63, size=len(evaluator.graph.tail), dtype=np.uint64
        )
        self._known: dict[int, int] = {}
        self._links: list[Ints] = []

    def numbers(self, paths: Paths) -> "pd.arrays.IntegerArray":
        """Blank for a trip that has no route, or that starts where it ends."""
        running = np.concatenate([np.zeros(1, np.uint64), np.cumsum(self._signature[paths.arc])])
        first, last = paths.start[:-1], paths.start[1:]
        keys = (running[last] - running[first]).tolist()
        for key, begin, end in zip(keys, first.tolist(), last.tolist(), strict=True):
            if key and key not in self._known:
                self._known[key] = len(self._links)
                self._links.append(paths.arc[begin:end][::-1].copy())
        return pd.array([self._known.get(key) for key in keys], dtype="Int64")

    def drawn(self) -> gpd.GeoDataFrame:
        evaluator, count = self._evaluator, len(self._links)
        arcs, counts = evaluator.contraction.expand(
            np.concatenate([np.zeros(0, int), *self._links])
        )
        route = np.repeat(np.repeat(np.arange(count), list(map(len, self._links))), counts)
        if evaluator.from_destinations:  # The trees grew against the direction of walking.
            arcs, route = arcs[::-1], route[::-1]
            order = np.argsort(route, kind="stable")
            arcs, route = arcs[order], route[order]
        lines = evaluator.problem.layout.draw(arcs, route)
        return gpd.GeoDataFrame(
            {"route": range(count), "length_m": shapely.length(lines)},
            geometry=lines,
            crs=evaluator.problem.setting.streets.crs,
        )
