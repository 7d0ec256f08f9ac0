"""Settings on a crooked grid of streets."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
import shapely.ops

from tests.oracle import Oracle
from tests.towns import grid, places
from urbanloom.graph.annotate import annotate
from urbanloom.optimiser.candidates import find_candidates
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.problem import Scope, Setting, default_problem
from urbanloom.optimiser.results.tables import asset_table

FIELDS = {
    "noise": lambda x, y: 60 + 8 * np.sin(x / 70 + y / 50),
    "air": lambda x, y: 30 + 15 * np.cos(x / 40) * np.sin(y / 90),
    "heat": lambda x, y: 28 + x / 100,
}


def expose(town, streets, exposures):
    for name in exposures:
        streets, _ = annotate(streets, name, town.raster(FIELDS[name]))
    return streets


def hill(town, seed, *, exposures=(), origins=4, destinations=3, size=6, **options):
    rng = np.random.default_rng(seed)
    streets = expose(town, town.build(*grid(seed, size)).streets, exposures)
    low, high = (
        rng.uniform((0, y), (50 * size, y + 20 * size), (n, 2))
        for n, y in ((origins, 0), (destinations, 30 * size))
    )
    return Setting(
        streets,
        *(places(*xy, weights=rng.uniform(1, 5, len(xy)).tolist()) for xy in (low, high)),
        **options,
    )


def evaluator_of(setting, **scope):
    return Evaluator(default_problem(setting, find_candidates(setting, Scope(**scope))))


def random_plans(evaluator, seed, count=6):
    rng, divisible = np.random.default_rng(seed), evaluator.problem.assets.table["divisible"]
    chosen = (
        np.flatnonzero(rng.random(len(divisible)) < rng.uniform(0.05, 0.6)) for _ in range(count)
    )
    return [
        {int(a): float(rng.choice([1, rng.uniform(0.1, 1)])) if divisible[a] else 1.0 for a in plan}
        for plan in chosen
    ]


def drawn(evaluator, plans):
    return asset_table(evaluator, plans, pd.DataFrame(index=range(sum(map(len, plans)))))


def oracle_of(setting, **options):
    ends = (
        list(zip(side.points(setting.streets), side.weight, strict=True))
        for side in (setting.origins, setting.destinations)
    )
    return Oracle(setting.streets.to_frame(), *ends, nearest=setting.nearest, **options)


def split_and_shuffle(frame, seed):
    """The same graph with many rows cut in two, turned round, renumbered and reordered."""
    rng, rows, node = np.random.default_rng(seed), [], frame[["u", "v"]].max(axis=None)
    for row in frame.to_dict("records"):
        at = rng.uniform(0.1, 0.9)
        parts = (
            [(row["u"], node := node + 1, 0, at), (node, row["v"], at, 1)]
            if rng.random() < 0.5
            else [(row["u"], row["v"], 0, 1)]
        )
        for u, v, start, stop in parts:
            line = shapely.ops.substring(row["geometry"], start, stop, normalized=True)
            low, high = (row["height_u_m"] * (1 - t) + row["height_v_m"] * t for t in (start, stop))
            rise_m = row["rise_m"] * (stop - start)
            if rng.random() < 0.5:
                u, v, line, rise_m, low, high = v, u, line.reverse(), -rise_m, high, low
            changed = {
                "u": -u,
                "v": -v,
                "geometry": line,
                "rise_m": rise_m,
                "height_u_m": low,
                "height_v_m": high,
            }
            rows.append(row | changed | {"length_m": row["length_m"] * (stop - start)})
    return gpd.GeoDataFrame([rows[index] for index in rng.permutation(len(rows))], crs=frame.crs)
