"""Surface temperature from a MODIS Level 1B granule at 1 km, by the split window."""

import re
from typing import NamedTuple

import numpy as np
from pyhdf.error import HDF4Error
from pyhdf.SD import SD
from pyproj import CRS
from scipy.interpolate import RegularGridInterpolator
from scipy.spatial import KDTree

from urbanloom.arrays import Bools, Floats
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, parsing
from urbanloom.formats.source import Source
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.grids import Grid
from urbanloom.thermal.surface import radiation
from urbanloom.thermal.surface.quality import CLOUD
from urbanloom.thermal.surface.radiation import MODIS_31, MODIS_32
from urbanloom.thermal.surface.scene import Scene


class _Band(NamedTuple):
    """Where a granule keeps a band."""

    dataset: str
    position: int
    quantity: str


_RED = _Band("EV_250_Aggr1km_RefSB", 0, "reflectance")
_NEAR_INFRARED = _Band("EV_250_Aggr1km_RefSB", 1, "reflectance")
_BAND_19 = _Band("EV_1KM_RefSB", 13, "reflectance")
_BAND_31 = _Band("EV_1KM_Emissive", 10, "radiance")
_BAND_32 = _Band("EV_1KM_Emissive", 11, "radiance")

_CELL_M = 1000
_REACH_M = 2600  # Pixels at the edge of the swath are nearly 5 km wide.
_LAST_VALID_COUNT = 32_767  # Those above it flag a dead or a saturated detector, among others.
_UNCALIBRATED = 15  # The index of uncertainty of a pixel that could not be calibrated.
# Positions are given for every fifth pixel, from the third.
_FIRST_PLACED_PIXEL = 2
_PLACED_EVERY = 5
_DATE = re.compile(r"RANGEBEGINNINGDATE.*?(?P<date>\d{4}-\d\d-\d\d)", re.DOTALL)


def retrieve_modis(source: Source, data: DataFile) -> Scene:
    """Retrieve the surface temperature of a daytime granule. See `radiation.split_window`.

    Args:
        source: The input that holds the granule.
        data: The granule, of MOD021KM or MYD021KM.

    Returns:
        The scene with its water vapour, on an equal-area grid of 1 km, with clouds masked.
    """
    with parsing(source, data, HDF4Error, KeyError, IndexError):
        granule = SD(str(data.path))
        try:
            if _BAND_31.dataset not in granule.datasets():
                raise source.error(
                    "a MODIS Level 1B granule at 1 km (MOD021KM or MYD021KM) is needed here, "
                    f"but it holds {some(granule.datasets())}."
                )
            t31 = radiation.modis_brightness(_read(granule, _BAND_31), MODIS_31)
            t32 = radiation.modis_brightness(_read(granule, _BAND_32), MODIS_32)
            red = _read(granule, _RED)
            near_infrared = _read(granule, _NEAR_INFRARED)
            vapour = radiation.water_vapour(_read(granule, _BAND_19), near_infrared)
            lon = granule.select("Longitude")[:].astype(float)
            lat = granule.select("Latitude")[:].astype(float)
            stated_date = _DATE.search(granule.attributes().get("CoreMetadata.0", ""))
        finally:
            granule.end()

    if not np.isfinite(vapour).any():
        raise source.error(
            "it shows no reflected sunlight, from which the water vapour is found. "
            "Is it of the night?"
        )
    if (np.abs(lat) > 90).any():
        raise source.error("some of its scans have no position.")

    e31 = radiation.emissivity(red, near_infrared, MODIS_31)
    e32 = radiation.emissivity(red, near_infrared, MODIS_32)
    kelvin = radiation.split_window(t31, t32, e31, e32, vapour)
    is_cloud = _is_cloud(red + near_infrared, t32)
    grid, (kelvin, vapour) = _gridded(lon, lat, np.where(is_cloud, np.nan, [kelvin, vapour]))

    cloud_share = float(is_cloud.mean())
    return Scene(
        grid=grid,
        kelvin=kelvin,
        is_surface=True,
        sensor="MODIS",
        date=stated_date["date"] if stated_date else "",
        cloud_share=cloud_share,
        vapour=vapour,
        warnings=["Clouds are masked by brightness and cold alone, which misses thin ones."],
        masked_shares={CLOUD: cloud_share},
    )


def _read(granule: SD, band: _Band) -> Floats:
    """A band's radiance or reflectance, with NaN where a pixel is flagged."""
    dataset = granule.select(band.dataset)
    counts = dataset[band.position]
    scale = dataset.attributes()[f"{band.quantity}_scales"][band.position]
    offset = dataset.attributes()[f"{band.quantity}_offsets"][band.position]

    is_usable = counts <= _LAST_VALID_COUNT
    uncertainties = f"{band.dataset}_Uncert_Indexes"
    if uncertainties in granule.datasets():
        uncertainty = granule.select(uncertainties)[band.position] & 0b1111
        is_usable &= uncertainty != _UNCALIBRATED
    return np.where(is_usable, scale * (counts - offset), np.nan)


def _is_cloud(reflectance: Floats, t32: Floats) -> Bools:
    """The test of Giglio et al. (2003): a cloud is bright, or cold, or fairly both."""
    is_fairly_both = (reflectance > 0.7) & (t32 < 285)
    return (reflectance > 0.9) | (t32 < 265) | is_fairly_both


def _gridded(lon: Floats, lat: Floats, swaths: Floats) -> tuple[Grid, Floats]:
    """Give each cell its nearest pixel, for swaths of shape (quantities, scans, pixels)."""
    rows, columns = lon.shape
    middle = (rows // 2, columns // 2)
    crs = CRS.from_proj4(
        f"+proj=laea +lon_0={lon[middle]:.2f} +lat_0={lat[middle]:.2f} +datum=WGS84 +units=m"
    )
    placed_xy = project(np.column_stack([lon.ravel(), lat.ravel()]), WGS84, crs)
    placed_pixels = [_FIRST_PLACED_PIXEL + _PLACED_EVERY * np.arange(size) for size in lon.shape]
    interpolate = RegularGridInterpolator(
        placed_pixels, placed_xy.reshape(rows, columns, 2), bounds_error=False, fill_value=None
    )
    xy = interpolate(np.indices(swaths.shape[1:]).reshape(2, -1).T)

    grid = Grid.within(xy.min(axis=0) - _CELL_M / 2, xy.max(axis=0) + _CELL_M / 2, crs, _CELL_M)
    tree = KDTree(xy, balanced_tree=False)
    _, nearest = tree.query(grid.middles(), distance_upper_bound=_REACH_M)
    # A cell with no pixel in reach gets the number after the last, which is made a blank pixel.
    values = np.pad(swaths.reshape(len(swaths), -1), [(0, 0), (0, 1)], constant_values=np.nan)
    return grid, values[:, nearest].reshape(-1, *grid.shape)
