"""An invented town on a hillside above a river, set in the open Atlantic so that nobody takes it for a real one.

Streets follow the contours, hairpin roads join them at their ends, and stairways cut straight up between them.
"""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import numpy as np
import osmium
import rasterio
from affine import Affine
from pyproj import CRS

from urbanloom.geo.arrays import Floats
from urbanloom.geo.crs import WGS84, project

_CRS = CRS.from_epsg(32626)
_ORIGIN = np.array([400_000.0, 3_500_000.0])
_WIDTH_M, _STEP_M, _CELL_M = 1200, 20, 4
# Each terrace's distance from the river, and its height.
_TERRACE_M = np.array([0, 60, 105, 175, 215, 290, 335, 410, 490, 570])
_HEIGHT_M = np.array([3, 8, 22, 31, 45, 54, 68, 75, 78, 80])
_TREES = ("Willow", "Alder", "Fig", "Laurel", "Myrtle", "Olive", "Cedar", "Almond", "Juniper", "Cypress")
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


@dataclass(frozen=True)
class Way:
    corners: list[Corner]
    tags: dict[str, str]


def lonlat(corner: Corner) -> tuple[float, float]:
    east_m = np.array([corner[1] * _STEP_M], float)
    xy = _ORIGIN + np.column_stack([east_m, _TERRACE_M[corner[0]] + _bend_m(east_m)])
    lon, lat = project(xy, _CRS, WGS84)[0].round(7).tolist()
    return lon, lat


def write_terrain(path: Path) -> None:
    margin_m = 120
    east_m, north_m = np.meshgrid(
        np.arange(-margin_m, _WIDTH_M + margin_m, _CELL_M) + _CELL_M / 2,
        np.arange(_TERRACE_M[-1] + margin_m, -margin_m, -_CELL_M) - _CELL_M / 2,
    )
    height_m = np.interp(north_m - _bend_m(east_m), _TERRACE_M, _HEIGHT_M) + 1.5 * np.sin(east_m / 170)
    transform = Affine(_CELL_M, 0, _ORIGIN[0] - margin_m, 0, -_CELL_M, _ORIGIN[1] + _TERRACE_M[-1] + margin_m)
    with rasterio.open(
        path, "w", "GTiff", *height_m.shape[::-1], 1, _CRS, transform, "float32", compress="deflate"
    ) as file:
        file.write(height_m.astype("float32"), 1)
        file.update_tags(DESCRIPTION="Invented terrain for the Urbanloom demo")


def write_streets(path: Path) -> None:
    ways = _ways()
    ids = {corner: number for number, corner in enumerate(sorted({c for way in ways for c in way.corners}), 1)}
    header = osmium.io.Header()
    header.set("generator", "Urbanloom demo: an invented town")
    with osmium.SimpleWriter(path, header=header, overwrite=True) as writer:
        for corner, number in ids.items():
            writer.add_node(osmium.osm.mutable.Node(id=number, location=lonlat(corner)))
        for number, way in enumerate(ways, 1):
            writer.add_way(
                osmium.osm.mutable.Way(id=number, nodes=[ids[corner] for corner in way.corners], tags=way.tags)
            )


def _bend_m(east_m: Floats) -> Floats:
    """How far the river bank, and every contour with it, swings north."""
    return np.asarray(45 * np.sin(east_m / 190) + 18 * np.sin(east_m / 83 + 1))


def _ways() -> list[Way]:
    rng, last = np.random.default_rng(7), _WIDTH_M // _STEP_M
    ways = [
        Way([(terrace, along) for along in range(last + 1)], {"highway": "residential", "name": f"{tree} Terrace"})
        for terrace, tree in enumerate(_TREES)
    ]
    names = (f"{rank} {trade}'" for rank in ("Low", "Long", "Middle", "High", "Top") for trade in _TRADES)
    for low, high in pairwise(range(len(_TERRACE_M))):
        rise_m = _HEIGHT_M[high] - _HEIGHT_M[low]
        foot, head = (0, 9) if low % 2 else (last, last - 9)
        ways.append(Way([(low, foot), (high, head)], {"highway": "tertiary", "name": "Hairpin Road"}))
        for along in (13 + 9 * np.arange(5) + rng.integers(-3, 3, 5)).tolist():
            if rise_m < 0.2 * (_TERRACE_M[high] - _TERRACE_M[low]):
                tags = {"highway": "footway", "name": f"{next(names)} Lane"}
            else:
                tags = {"highway": "steps", "name": f"{next(names)} Stairs", "step_count": str(round(rise_m / 0.16))}
            ways.append(Way([(low, along), (high, along)], tags))
    return ways
