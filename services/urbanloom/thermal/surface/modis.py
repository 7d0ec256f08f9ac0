"""Surface temperature from a MODIS Level 1B granule at 1 km, by the split window."""

import re

import numpy as np
from pyhdf.error import HDF4Error
from pyhdf.SD import SD
from pyproj import CRS, Transformer
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import KDTree

from urbanloom.arrays import Floats
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, parsing
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import WGS84
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.surface import radiation
from urbanloom.thermal.surface.quality import CLOUD
from urbanloom.thermal.surface.scene import Scene

_CELL_M, _REACH_M = 1000, 2600  # Pixels at the edge of the swath are nearly 5 km wide.
_LAST_VALID_COUNT = 32_767  # Those above it flag a dead or a saturated detector, among others.
_UNUSABLE = 15  # The index of uncertainty of a pixel that could not be calibrated.


def retrieve_modis(source: Source, data: DataFile) -> Scene:
    with parsing(source, data, HDF4Error, KeyError, IndexError):
        granule = SD(str(data.path))
        try:
            if "EV_1KM_Emissive" not in granule.datasets():
                raise source.error(
                    f"a MODIS Level 1B granule at 1 km (MOD021KM or MYD021KM) is needed here, but it holds "
                    f"{some(granule.datasets())}."
                )
            t31, t32 = (
                radiation.modis_brightness(
                    _band(granule, "EV_1KM_Emissive", 10 + band, "radiance"), band
                )
                for band in (0, 1)
            )
            red, near = (
                _band(granule, "EV_250_Aggr1km_RefSB", band, "reflectance") for band in (0, 1)
            )
            vapour = radiation.water_vapour(_band(granule, "EV_1KM_RefSB", 13, "reflectance"), near)
            lon, lat = (granule.select(name)[:].astype(float) for name in ("Longitude", "Latitude"))
            date = re.search(
                r"RANGEBEGINNINGDATE.*?(\d{4}-\d\d-\d\d)",
                granule.attributes().get("CoreMetadata.0", ""),
                re.S,
            )
        finally:
            granule.end()
    if not np.isfinite(vapour).any():
        raise source.error(
            "it shows no reflected sunlight, from which the water vapour is found. Is it of the night?"
        )
    if (np.abs(lat) > 90).any():
        raise source.error("some of its scans have no position.")
    e31, e32 = (radiation.emissivity(red, near, band) for band in (0, 1))
    kelvin = radiation.split_window(t31, t32, e31, e32, vapour)
    # The cloud test of Giglio et al. (2003): bright, or cold, or fairly both.
    clouded = (red + near > 0.9) | (t32 < 265) | ((red + near > 0.7) & (t32 < 285))
    grid, (kelvin, vapour) = _gridded(lon, lat, np.where(clouded, np.nan, [kelvin, vapour]))
    warning = "Clouds are masked by brightness and cold alone, which misses thin ones."
    share = float(clouded.mean())
    return Scene(
        grid,
        kelvin,
        True,
        "MODIS",
        date[1] if date else "",
        share,
        vapour,
        [warning],
        {CLOUD: share},
    )


def _band(granule: SD, name: str, index: int, quantity: str) -> Floats:
    bands = granule.select(name)
    counts, stated = bands[index], bands.attributes()
    values = stated[f"{quantity}_scales"][index] * (counts - stated[f"{quantity}_offsets"][index])
    is_usable = counts <= _LAST_VALID_COUNT
    if f"{name}_Uncert_Indexes" in granule.datasets():
        is_usable &= granule.select(f"{name}_Uncert_Indexes")[index] & 0b1111 != _UNUSABLE
    return np.where(is_usable, values, np.nan)


def _gridded(lon: Floats, lat: Floats, swaths: Floats) -> tuple[Grid, Floats]:
    """Each cell takes its nearest pixel. Positions are given for every fifth pixel, from the third."""
    middle = lon.shape[0] // 2, lon.shape[1] // 2
    crs = CRS.from_proj4(
        f"+proj=laea +lon_0={lon[middle]:.2f} +lat_0={lat[middle]:.2f} +datum=WGS84 +units=m"
    )
    coarse = np.stack(Transformer.from_crs(WGS84, crs, always_xy=True).transform(lon, lat), axis=-1)
    between = RegularGridInterpolator(
        [2 + 5 * np.arange(size) for size in lon.shape], coarse, bounds_error=False, fill_value=None
    )
    xy = between(np.indices(swaths.shape[1:]).reshape(2, -1).T)
    grid = Grid.within(xy.min(axis=0) - _CELL_M / 2, xy.max(axis=0) + _CELL_M / 2, crs, _CELL_M)
    nearest = KDTree(xy, balanced_tree=False).query(grid.middles(), distance_upper_bound=_REACH_M)[
        1
    ]
    values = np.pad(swaths.reshape(len(swaths), -1), [(0, 0), (0, 1)], constant_values=np.nan)
    return grid, values[:, nearest].reshape(-1, *grid.shape)
