"""A search of two streets, which loads the kernels before the first real job needs them."""

import geopandas as gpd
import numpy as np
import shapely

from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.offers import Scope, offer
from urbanloom.optimiser.problem import Setting, default_problem
from urbanloom.optimiser.search import SearchSettings, search
from urbanloom.routing.walking.places import Places
from urbanloom.routing.walking.streets import as_streets
from urbanloom.spatial.crs import WGS84, project


def load_kernels() -> None:
    xy = np.array([[500_000.0, 0], [500_020, 0], [500_040, 0]])
    rows = {
        "u": [0, 1],
        "v": [1, 2],
        "length_m": 20.0,
        "rise_m": [0.0, 8],
        "kind": ["path", "steps"],
        "oneway": False,
    }
    streets = as_streets(
        gpd.GeoDataFrame(rows, geometry=shapely.linestrings([xy[:2], xy[1:]]), crs=32631)
    )
    ends = (
        Places("", np.array([""]), project(xy[[end]], streets.crs, WGS84), np.ones(1))
        for end in (0, 2)
    )
    setting = Setting(streets, next(ends), next(ends))
    search(
        Evaluator(default_problem(setting, offer(setting, Scope()))), SearchSettings(evaluations=20)
    )
