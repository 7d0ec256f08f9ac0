"""An invented town on a hillside above a river.

It is set in the open Atlantic, so that nobody takes it for a real one. Streets follow the
contours, hairpin roads join them at both ends, and stairways cut straight up between them.
"""

from dataclasses import dataclass
from itertools import pairwise, product
from pathlib import Path

import numpy as np
import osmium
from pyproj import CRS

from urbanloom.arrays import Floats
from urbanloom.formats.rasters.writing import write_raster
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.grids import Grid

_CRS = CRS.from_epsg(32626)
_ORIGIN = np.array([400_000.0, 3_500_000.0])
_WIDTH_M = 1200
_STEP_M = 20
_CELL_M = 4
_MARGIN_M = 120
_RISER_M = 0.16
_STEEPEST_LANE = 0.2
RESIDENTS = 9000
# Each terrace's distance from the river, and its height.
_TERRACE_M = np.array([0, 60, 105, 175, 215, 290, 335, 410, 490, 570])
_HEIGHT_M = np.array([3, 8, 22, 31, 45, 54, 68, 75, 78, 80])
_TREES = (
    "Willow",
    "Alder",
    "Fig",
    "Laurel",
    "Myrtle",
    "Olive",
    "Cedar",
    "Almond",
    "Juniper",
    "Cypress",
)
_TRADES = (
    "Coopers",
    "Dyers",
    "Weavers",
    "Potters",
    "Bakers",
    "Tanners",
    "Masons",
    "Chandlers",
    "Glovers",
    "Millers",
    "Smiths",
)

Corner = tuple[int, int]  # A terrace, and a number of steps along it.
_LAST_STEP = _WIDTH_M // _STEP_M
CORNERS: list[Corner] = list(product(range(len(_TERRACE_M)), range(_LAST_STEP + 1)))


@dataclass(frozen=True)
class Way:
    corners: list[Corner]
    tags: dict[str, str]


def xy(corner: Corner) -> Floats:
    terrace, along = corner
    east_m = np.array(along * _STEP_M, float)
    north_m = _TERRACE_M[terrace] + _bend_m(east_m)
    return np.asarray(_ORIGIN + np.array([east_m, north_m]))


def lonlat(corner: Corner) -> tuple[float, float]:
    lon, lat = project(xy(corner)[None], _CRS, WGS84)[0].round(7).tolist()
    return lon, lat


def grid(cell_m: float) -> Grid:
    north_east = _ORIGIN + np.array([_WIDTH_M, _TERRACE_M[-1]])
    return Grid.within(_ORIGIN - _MARGIN_M, north_east + _MARGIN_M, _CRS, cell_m)


def inland_m(places: Floats) -> Floats:
    """How far some points (n, 2) lie from the lowest terrace."""
    east_m, north_m = (places - _ORIGIN).T
    return np.asarray(north_m - _bend_m(east_m))


def height_m(places: Floats) -> Floats:
    hillside_m = np.interp(inland_m(places), _TERRACE_M, _HEIGHT_M)
    swell_m = 1.5 * np.sin((places[:, 0] - _ORIGIN[0]) / 170)
    return np.asarray(hillside_m + swell_m)


def write_terrain(path: Path) -> None:
    cells = grid(_CELL_M)
    heights = height_m(cells.middles()).reshape(cells.shape)
    write_raster([heights], ["invented terrain"], cells, path, "m")


def write_streets(path: Path) -> None:
    node_ids = {corner: number for number, corner in enumerate(CORNERS, 1)}
    header = osmium.io.Header()
    header.set("generator", "Urbanloom demo: an invented town")
    with osmium.SimpleWriter(path, header=header, overwrite=True) as writer:
        for corner, number in node_ids.items():
            writer.add_node(osmium.osm.mutable.Node(id=number, location=lonlat(corner)))
        for number, way in enumerate(ways(), 1):
            nodes = [node_ids[corner] for corner in way.corners]
            writer.add_way(osmium.osm.mutable.Way(id=number, nodes=nodes, tags=way.tags))


def ways() -> list[Way]:
    found = []
    for terrace, tree in enumerate(_TREES):
        corners = [(terrace, along) for along in range(_LAST_STEP + 1)]
        found.append(Way(corners, {"highway": "residential", "name": f"{tree} Terrace"}))

    random = np.random.default_rng(7)
    names = product(("Low", "Long", "Middle", "High", "Top"), _TRADES)
    for low, high in pairwise(range(len(_TERRACE_M))):
        found += _roads_between(low, high)
        places = 13 + 9 * np.arange(5) + random.integers(-3, 3, 5)
        for along in places.tolist():
            rank, trade = next(names)
            tags = _footway_tags(low, high, f"{rank} {trade}'")
            found.append(Way([(low, along), (high, along)], tags))
    return found


def _roads_between(low: int, high: int) -> list[Way]:
    """A road at each end of two terraces. The main one changes ends from terrace to terrace."""
    west = [(low, 0), (high, 9)]
    east = [(low, _LAST_STEP), (high, _LAST_STEP - 9)]
    hairpin, back_road = (west, east) if low % 2 else (east, west)
    return [
        Way(hairpin, {"highway": "tertiary", "name": "Hairpin Road"}),
        Way(back_road, {"highway": "residential", "name": "Back Road"}),
    ]


def _footway_tags(low: int, high: int, name: str) -> dict[str, str]:
    rise_m = _HEIGHT_M[high] - _HEIGHT_M[low]
    if rise_m < _STEEPEST_LANE * (_TERRACE_M[high] - _TERRACE_M[low]):
        return {"highway": "footway", "name": f"{name} Lane"}
    step_count = round(rise_m / _RISER_M)
    return {"highway": "steps", "name": f"{name} Stairs", "step_count": str(step_count)}


def _bend_m(east_m: Floats) -> Floats:
    """How far the river bank, and every contour with it, swings north."""
    return np.asarray(45 * np.sin(east_m / 190) + 18 * np.sin(east_m / 83 + 1))
