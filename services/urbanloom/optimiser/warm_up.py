"""A search on two streets, which loads the kernels before the first real job needs them."""

import geopandas as gpd
import numpy as np
import shapely

from urbanloom.optimiser.candidates import find_candidates
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.problem import Scope, Setting, default_problem
from urbanloom.optimiser.search import SearchSettings, search
from urbanloom.routing.walking.places import numbered_places
from urbanloom.routing.walking.streets import as_streets
from urbanloom.spatial.crs import WGS84, project


def load_kernels() -> None:
    """Searches a level path that leads to a flight of steps."""
    node_xy = np.array([[500_000.0, 0], [500_020, 0], [500_040, 0]])
    rows = {
        "u": [0, 1],
        "v": [1, 2],
        "length_m": 20.0,
        "rise_m": [0.0, 8],
        "kind": ["path", "steps"],
        "oneway": False,
    }
    lines = shapely.linestrings([node_xy[:2], node_xy[1:]])
    streets = as_streets(gpd.GeoDataFrame(rows, geometry=lines, crs=32631))

    start, _, end = project(node_xy, streets.crs, WGS84)
    origins = numbered_places("origins", [start])
    destinations = numbered_places("destinations", [end])
    setting = Setting(streets, origins, destinations)
    problem = default_problem(setting, find_candidates(setting, Scope()))
    search(Evaluator(problem), SearchSettings(evaluations=20))
