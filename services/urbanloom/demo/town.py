"""An invented town on a hillside above a river, set in the open Atlantic so that nobody takes it for a real one.

Streets follow the contours, hairpin roads join them at both ends, and stairways cut straight up between them.
"""

from dataclasses import dataclass
from itertools import pairwise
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
_WIDTH_M, _STEP_M, _CELL_M, _MARGIN_M = 1200, 20, 4, 120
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
CORNERS = [
    (terrace, along)
    for terrace in range(len(_TERRACE_M))
    for along in range(_WIDTH_M // _STEP_M + 1)
]


@dataclass(frozen=True)
class Way:
    corners: list[Corner]
    tags: dict[str, str]


def xy(corner: Corner) -> Floats:
    east_m = np.array(corner[1] * _STEP_M, float)
    return np.asarray(_ORIGIN + np.array([east_m, _TERRACE_M[corner[0]] + _bend_m(east_m)]))


def lonlat(corner: Corner) -> tuple[float, float]:
    lon, lat = project(xy(corner)[None], _CRS, WGS84)[0].round(7).tolist()
    return lon, lat


def grid(cell_m: float) -> Grid:
    return Grid.within(
        _ORIGIN - _MARGIN_M,
        _ORIGIN + np.array([_WIDTH_M, _TERRACE_M[-1]]) + _MARGIN_M,
        _CRS,
        cell_m,
    )


def inland_m(places: Floats) -> Floats:
    """From the lowest terrace."""
    east_m, north_m = (places - _ORIGIN).T
    return np.asarray(north_m - _bend_m(east_m))


def height_m(places: Floats) -> Floats:
    return np.asarray(
        np.interp(inland_m(places), _TERRACE_M, _HEIGHT_M)
        + 1.5 * np.sin((places[:, 0] - _ORIGIN[0]) / 170)
    )


def write_terrain(path: Path) -> None:
    cells = grid(_CELL_M)
    write_raster(
        [height_m(cells.middles()).reshape(cells.shape)], ["invented terrain"], cells, path, "m"
    )


def write_streets(path: Path) -> None:
    ids = {
        corner: number
        for number, corner in enumerate(sorted({c for way in ways() for c in way.corners}), 1)
    }
    header = osmium.io.Header()
    header.set("generator", "Urbanloom demo: an invented town")
    with osmium.SimpleWriter(path, header=header, overwrite=True) as writer:
        for corner, number in ids.items():
            writer.add_node(osmium.osm.mutable.Node(id=number, location=lonlat(corner)))
        for number, way in enumerate(ways(), 1):
            writer.add_way(
                osmium.osm.mutable.Way(
                    id=number, nodes=[ids[corner] for corner in way.corners], tags=way.tags
                )
            )


def _bend_m(east_m: Floats) -> Floats:
    """How far the river bank, and every contour with it, swings north."""
    return np.asarray(45 * np.sin(east_m / 190) + 18 * np.sin(east_m / 83 + 1))


def ways() -> list[Way]:
    rng, last = np.random.default_rng(7), _WIDTH_M // _STEP_M
    found = [
        Way(
            [(terrace, along) for along in range(last + 1)],
            {"highway": "residential", "name": f"{tree} Terrace"},
        )
        for terrace, tree in enumerate(_TREES)
    ]
    names = (
        f"{rank} {trade}'" for rank in ("Low", "Long", "Middle", "High", "Top") for trade in _TRADES
    )
    for low, high in pairwise(range(len(_TERRACE_M))):
        rise_m = _HEIGHT_M[high] - _HEIGHT_M[low]
        foot, head = (0, 9) if low % 2 else (last, last - 9)
        found.append(
            Way([(low, foot), (high, head)], {"highway": "tertiary", "name": "Hairpin Road"})
        )
        found.append(
            Way(
                [(low, last - foot), (high, last - head)],
                {"highway": "residential", "name": "Back Road"},
            )
        )
        for along in (13 + 9 * np.arange(5) + rng.integers(-3, 3, 5)).tolist():
            if rise_m < 0.2 * (_TERRACE_M[high] - _TERRACE_M[low]):
                tags = {"highway": "footway", "name": f"{next(names)} Lane"}
            else:
                tags = {
                    "highway": "steps",
                    "name": f"{next(names)} Stairs",
                    "step_count": str(round(rise_m / 0.16)),
                }
            found.append(Way([(low, along), (high, along)], tags))
    return found
