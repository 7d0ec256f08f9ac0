"""A screening estimate of road noise: CNOSSOS-EU's emission, spreading over hard, open ground."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from numba import njit

from urbanloom.air.regression.maps import Mapped, require_mappable
from urbanloom.arrays import Floats, Ints
from urbanloom.city.traffic import ROAD_CLASSES, read_traffic
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.spatial.grids import Grid
from urbanloom.spatial.lattices import interpolated
from urbanloom.spatial.pieces import cut, pieces_near, rows_near, seen_from

# Table F-1 of Directive 2002/49/EC's Annex II as amended in 2021, by octave from 63 Hz: A and B of rolling noise, then
# of propulsion noise.
_LIGHT = (
    (83.1, 89.2, 87.7, 93.1, 100.1, 96.7, 86.8, 76.2),
    (30.0, 41.5, 38.9, 25.7, 32.5, 37.2, 39.0, 40.0),
    (97.9, 92.5, 90.7, 87.2, 84.7, 88.0, 84.4, 77.1),
    (-1.3, 7.2, 7.7, 8.0, 8.0, 8.0, 8.0, 8.0),
)
_HEAVY = (
    (91.7, 96.2, 98.2, 104.9, 105.1, 98.5, 91.1, 85.6),
    (30.0, 33.5, 31.3, 25.4, 31.8, 37.1, 38.6, 40.6),
    (108.8, 104.2, 103.5, 102.9, 102.6, 98.5, 93.8, 87.5),
    (0.0, 3.0, 4.6, 5.0, 5.0, 5.0, 5.0, 5.0),
)
_A_WEIGHTS = (-26.2, -16.1, -8.6, -3.2, 0, 1.2, 1.0, -1.1)
_REFERENCE_KMH, _SLOWEST_KMH = 70, 20
_CRAWL_KMH = 5  # A whole day's traffic is never slower, and the density needs a floor.
# The usual shares of a day's traffic in its day, evening and night; and Lden's penalties for them, as factors.
_SHARES, _PENALTIES = np.array([0.75, 0.17, 0.08]), 10 ** np.array([0, 0.5, 1])
_HEIGHT_M, _NEAR_M, _REACH_M, _LATTICE_M = 4.0, 120.0, 500.0, 30
_QUIET_DB, _AROUND_M = 35, 200


def write_noise(
    roads: Source,
    folder: Path,
    progress: Callable[[float], None],
    *,
    cell_m: float = 5,
    heavy_share: float = 0.03,
    area: Source | None = None,
) -> Mapped:
    traffic = read_traffic(roads)
    bounds = (
        read_area(area, traffic.crs).bounds
        if area
        else shapely.total_bounds(traffic.lines) + np.array([-1, -1, 1, 1]) * _AROUND_M
    )
    low, high = np.reshape(bounds, (2, 2)) // cell_m * cell_m
    grid = require_mappable(Grid.within(low, high + cell_m, traffic.crs, cell_m))
    pieces, powers = cut(traffic.lines), daytime_power(traffic.table, heavy_share)
    heard = partial(_intensities, pieces.ends, powers[pieces.road], pieces.starts, pieces.frame)
    paths, windows = (
        {name: folder / f"{name}.tif" for name in ("day", "lden")},
        list(grid.windows(512)),
    )
    total, greatest, loud = 0.0, 0.0, 0
    with (
        writing_raster(["day"], grid, paths["day"], unit="dB") as days,
        writing_raster(["Lden"], grid, paths["lden"], unit="dB") as ldens,
    ):
        for done, window in enumerate(windows):
            progress(done / len(windows))
            tile = grid.part(window)
            intensity = (
                heard(False, tile.middles()) + interpolated(partial(heard, True), tile, _LATTICE_M)
            ).reshape(tile.shape)
            factors = (1, _SHARES @ _PENALTIES / 24 / (_SHARES[0] / 12))
            day, lden = (
                np.round(10 * np.log10(factor * intensity + 10 ** (_QUIET_DB / 10)), 2).astype(
                    np.float32
                )
                for factor in factors
            )
            days.write(day, 1, window=window)
            ldens.write(lden, 1, window=window)
            total, greatest, loud = (
                total + day.sum(dtype=float),
                max(greatest, day.max()),
                loud + (lden > 55).sum(),
            )
    figures = {
        "mean_day_db": total / grid.size,
        "greatest_day_db": greatest,
        "above_55_ha": loud * grid.cell_m2 / 1e4,
    }
    return Mapped(paths, figures | {"warnings": traffic.warnings})


def daytime_power(roads: pd.DataFrame, heavy_share: float) -> Floats:
    """A-weighted, in pW for each metre of each road. A tunnel gives none."""
    usual = pd.Series(ROAD_CLASSES["speed_kmh"].to_numpy(float)[roads["rank"]], roads.index)
    speed_kmh = (
        roads.get("speed_kmh", usual).fillna(usual).clip(_CRAWL_KMH, 130).to_numpy()[:, None]
    )
    vehicles = roads["vehicles_per_day"]
    heavy = np.minimum(
        roads.get("heavy_per_day", np.nan * vehicles).fillna(heavy_share * vehicles), vehicles
    )
    power = np.zeros(len(roads))
    for count, table, top_kmh in ((vehicles - heavy, _LIGHT, np.inf), (heavy, _HEAVY, 90)):
        rolling, by_log, propulsion, by_speed = np.array(table)
        speed = np.minimum(speed_kmh, top_kmh)
        # Below 20 km/h a vehicle gets no quieter, but each stays longer on a metre of road.
        ratio = np.maximum(speed, _SLOWEST_KMH) / _REFERENCE_KMH
        levels = np.array([rolling + by_log * np.log10(ratio), propulsion + by_speed * (ratio - 1)])
        vehicle_power = (10 ** ((levels + _A_WEIGHTS) / 10)).sum(axis=(0, 2))
        vehicles_per_h = count.to_numpy() * _SHARES[0] / 12
        power += vehicle_power * vehicles_per_h / (1000 * speed[:, 0])
    return np.asarray(power * ~roads["tunnel"].to_numpy())


@njit(cache=True, nogil=True, fastmath=True)
def _intensities(
    ends: Floats, powers: Floats, starts: Ints, frame: Floats, is_far: bool, xy: Floats
) -> Floats:
    """From the near pieces, or from the far ones, whose sum is smooth. The one fades into the other."""
    found, reach = np.zeros((1, len(xy))), _REACH_M if is_far else _NEAR_M
    for point in range(len(xy)):
        first_row, last_row = rows_near(frame, xy[point, 1], reach)
        for row in range(first_row, last_row):
            first, last = pieces_near(frame, starts, row, xy[point, 0], reach)
            for piece in range(first, last):
                along, off = seen_from(ends, piece, xy[point, 0], xy[point, 1])
                if along**2 + off**2 < reach**2:
                    far_share = min(
                        max((along**2 + off**2 - _NEAR_M**2 / 9) / (_NEAR_M**2 * 8 / 9), 0), 1
                    )
                    half, slant2 = ends[piece, 4], off**2 + _HEIGHT_M**2
                    spread = 2 * half / (slant2 + along**2)
                    if slant2 + along**2 < 64 * half**2:  # Too near to pass for a point.
                        spread = np.arctan2(
                            2 * half * np.sqrt(slant2), slant2 + along**2 - half**2
                        ) / np.sqrt(slant2)
                    found[0, point] += (
                        (far_share if is_far else 1 - far_share)
                        * powers[piece]
                        * spread
                        / (2 * np.pi)
                    )
    return found
