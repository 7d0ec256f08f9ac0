"""The default model once more, in plain Python and networkx, from the output files alone."""

import math
from collections import defaultdict
from itertools import pairwise

import networkx as nx
import shapely

OLDER = {"top_ms": 1.1, "steep_deg": 8, "factor": 3, "steps": True}
WHEELCHAIR = {"top_ms": 1.1, "steep_deg": 5, "factor": 10, "steps": False}
LEVELS = {"noise": "noise_db", "air": "air_ugm3", "heat": "heat_c"}


class Oracle:
    def __init__(self, graph, origins, destinations, *, walker=OLDER, weights=None, nearest=False):
        """`origins` and `destinations` are lists of (point in the graph's CRS, weight)."""
        self.frame, self.walker, self.nearest = graph, walker, nearest
        self.rows = list(graph.itertuples())
        self.exposures = [name for name, column in LEVELS.items() if column in graph]
        self.tree = shapely.STRtree(graph.geometry)
        usable = graph[
            (graph.structure == "")
            & ~graph.kind.isin(["lift", "escalator"])
            & (graph.step_free | walker["steps"])
        ]
        self.origins, self.destinations = (
            [
                (self._spot(usable.distance(point).idxmin(), point), weight)
                for point, weight in places
            ]
            for places in (origins, destinations)
        )
        totals = defaultdict(float)
        self.whole = [list(self._arcs(row, 0, 1, [])) for row in self.rows]
        for _, _, measures in (arc for arcs in self.whole for arc in arcs):
            for name, value in measures.items():
                totals[name] += value
        weights = weights or dict.fromkeys(["effort_s", *self.exposures], 1)
        self.route_weights = {name: weight / totals[name] for name, weight in weights.items()}

    def score(self, assets):
        """The mean measures with these rows of assets.gpkg built."""
        means, trips = defaultdict(float), self._trips(self._graph(list(assets.itertuples())))
        worst = None
        for weight, measures in trips:
            if measures is None:
                worst = worst or self._worst_today()
            for name, value in (measures or worst).items():
                means[name] += weight * value
        return dict(means)

    def _worst_today(self):
        reached = [measures for _, measures in self._trips(self._graph([])) if measures]
        return {name: 2 * max(measures[name] for measures in reached) for name in reached[0]}

    def _trips(self, graph):
        total_o, total_d = (
            sum(weight for _, weight in places) for places in (self.origins, self.destinations)
        )
        trips = []
        for origin, weight in self.origins:
            before, distance = nx.dijkstra_predecessor_and_distance(graph, self._node(*origin))
            goals = [(self._node(*spot), share / total_d) for spot, share in self.destinations]
            if self.nearest:
                nearest, _ = min(goals, key=lambda goal: distance.get(goal[0], math.inf))
                goals = [(nearest, 1)]
            for node, share in goals:
                measures = None
                if node in distance:
                    measures = dict.fromkeys(["effort_s", "walk_s", *self.exposures], 0.0)
                while measures and distance[node] > 0:
                    best = min(graph[before[node][0]][node].values(), key=lambda arc: arc["weight"])
                    measures = {name: value + best[name] for name, value in measures.items()}
                    node = before[node][0]
                trips.append((weight / total_o * share, measures))
        return trips

    def _graph(self, assets):
        cuts, screens, arcs = defaultdict(set), defaultdict(list), []
        ends = [
            [self._spot(self.tree.nearest(end), end) for end in _ends(asset.geometry)]
            for asset in assets
        ]
        for row, at in [
            *(spot for spot, _ in self.origins + self.destinations),
            *(s for pair in ends for s in pair),
        ]:
            cuts[row].add(at)
        for asset, (start, end) in zip(assets, ends, strict=True):
            if asset.asset in ("noise_panel", "air_panel", "shade"):
                for row in self.tree.query(asset.geometry, "dwithin", distance=1e-4):
                    screens[row].append(asset)
            else:
                ride = self._ride(asset)
                arcs += [
                    (self._node(*start), self._node(*end), ride),
                    (self._node(*end), self._node(*start), ride),
                ]
        for row in self.rows:
            if row.Index in cuts or row.Index in screens:
                for start, stop in pairwise(sorted({0, 1, *cuts[row.Index]})):
                    arcs += self._arcs(row, start, stop, screens[row.Index])
            else:
                arcs += self.whole[row.Index]
        graph = nx.MultiDiGraph()
        graph.add_edges_from(
            (
                u,
                v,
                {
                    **m,
                    "weight": sum(m[name] * weight for name, weight in self.route_weights.items()),
                },
            )
            for u, v, m in arcs
        )
        return graph

    def _arcs(self, row, start, stop, screens):
        if not (row.step_free or self.walker["steps"]):
            return
        nodes = self._node(row.Index, start), self._node(row.Index, stop)
        middle = row.geometry.interpolate((start + stop) / 2, normalized=True) if screens else None
        standing = {screen.asset for screen in screens if screen.geometry.distance(middle) < 1e-6}
        directions = [(nodes, row.rise_m)]
        if not row.oneway:
            directions.append((nodes[::-1], -row.rise_m))
        for (u, v), rise in directions:
            time_s, is_barrier = self._walk(row.kind, row.length_m, rise)
            time_s *= stop - start
            measures = {
                "walk_s": time_s,
                "effort_s": time_s * (self.walker["factor"] if is_barrier else 1),
            }
            for name in self.exposures:
                level = _intensity(row, name)
                if name == "heat" and "shade" in standing:
                    level -= 2
                if f"{name}_panel" in standing:
                    level *= 0.7
                measures[name] = time_s * level
            yield u, v, measures

    def _walk(self, kind, run, rise):
        if kind == "steps":
            return max(abs(rise) / 0.2, run / self._speed(0)), True
        if kind == "lift":
            return 30 + abs(rise) + run / self._speed(0), False
        if kind == "escalator":
            return math.hypot(run, rise) / 0.5, False
        is_steep = math.degrees(math.atan2(abs(rise), run)) > self.walker["steep_deg"]
        return run / self._speed(rise / (run or 1)), is_steep

    def _ride(self, asset):
        run, rise = asset.geometry.length, abs(asset.rise_m)
        track = math.hypot(run, rise)
        time_s = {
            "ramp": track / 0.4,
            "escalator": track / 0.5,
            "inclined_lift": 30 + track,
            "lift": 30 + rise + run / self._speed(0),
        }[asset.asset]
        along = [
            self.rows[self.tree.nearest(asset.geometry.interpolate((i + 0.5) / 8, normalized=True))]
            for i in range(8)
        ]
        exposures = {
            name: time_s * sum(_intensity(row, name) for row in along) / 8
            for name in self.exposures
        }
        return {"walk_s": time_s, "effort_s": time_s, **exposures}

    def _speed(self, slope):
        return self.walker["top_ms"] * math.exp(-3.5 * abs(slope + 0.05))

    def _spot(self, row, point):
        line = self.rows[row].geometry
        along = line.project(point)
        if along < 1e-6:
            return row, 0
        return row, 1 if along > line.length - 1e-6 else along / line.length

    def _node(self, row, at):
        return {0: self.rows[row].u, 1: self.rows[row].v}.get(at, (row, at))


def _ends(line):
    return shapely.get_point(line, [0, -1])


def _intensity(row, name):
    level = getattr(row, LEVELS[name])
    return 10 ** (level / 10) if name == "noise" else level


def price_eur(asset):
    fixed, per_m = {
        "ramp": (25_000, 6_800),
        "escalator": (40_000, 7_500),
        "lift": (100_000, 10_000),
        "inclined_lift": (100_000, 10_000),
        "noise_panel": (100, 40),
        "air_panel": (100, 40),
        "shade": (500, 250),
    }[asset.asset]
    rise = 0 if math.isnan(asset.rise_m) else abs(asset.rise_m)
    return fixed + per_m * (
        rise if asset.asset == "lift" else math.hypot(asset.geometry.length, rise)
    )
