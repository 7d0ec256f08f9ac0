"""A generated city of known hourly temperature, in the files of UrbClim and a weather station."""

import numpy as np
import pandas as pd
import rasterio
import xarray as xr
from affine import Affine
from scipy.ndimage import gaussian_filter

WEST, NORTH, CELL_M, CRS = 4_250_000, 2_490_000, 100, "EPSG:3035"
CLASSES = {"built": [1], "tree": [2], "grass": [3]}


def write_tif(path, values, cell_m=CELL_M, crs=CRS, corner=(WEST, NORTH), nodata=None):
    values = values.reshape(-1, *values.shape[-2:])
    transform = Affine(cell_m, 0, corner[0], 0, -cell_m, corner[1])
    bands, rows, columns = values.shape
    layout = (columns, rows, bands, crs, transform, values.dtype, nodata)
    with rasterio.open(path, "w", "GTiff", *layout) as file:
        file.write(values)
    return path


def read_tif(path):
    with rasterio.open(path) as file:
        return file.read()


class HotCity:
    """Built land is warm on calm nights, the wind carries that heat along, and trees shade."""

    def __init__(self, folder, side=96, days=24):
        self.folder, random = folder, np.random.default_rng(0)
        noise = [
            gaussian_filter(random.standard_normal((2 * side, 2 * side)), sigma) * sigma
            for sigma in (6, 4, 40)
        ]
        cover = np.where(noise[0] > 0, 1, np.where(noise[1] > 0, 2, 3)).astype(np.uint8)
        self.built, self.tree = (
            (cover == code).reshape(side, 2, side, 2).mean(axis=(1, 3)) for code in (1, 2)
        )
        self.height_m = 200 + 250 * noise[2][::2, ::2]
        times = pd.date_range("2020-07-01", periods=24 * days, freq="h", tz="UTC")
        slow = [gaussian_filter(random.standard_normal(len(times)), 14) * 7 for _ in range(3)]
        sun = np.maximum(np.cos(2 * np.pi * (times.hour.to_numpy() - 11.4) / 24), 0) * (
            700 + 100 * slow[0]
        )
        stored = pd.Series(sun).ewm(halflife=2.5).mean().to_numpy()
        self.weather = pd.DataFrame(
            {
                "temperature_c": 18 + 3 * slow[1] + stored / 50,
                "radiation_wm2": sun,
                "wind_u_ms": 2 * slow[2],
                "wind_v_ms": 0.5,
                "dew_point_c": 10 + slow[1],
            },
            times.rename("time"),
        )
        self.inputs = {
            "temperature": self._write_maps(random),
            "weather": folder / "weather.csv",
            "land_cover": write_tif(folder / "cover.tif", cover, CELL_M / 2),
            "elevation": write_tif(folder / "heights.tif", self.height_m.astype(np.float32)),
            "classes": CLASSES,
        }
        self.weather.to_csv(folder / "weather.csv")

    def truth(self, built=None, tree=None):
        built, tree = self.built if built is None else built, self.tree if tree is None else tree
        air_c, sun, wind = (
            self.weather[name].to_numpy()[:, None, None]
            for name in ("temperature_c", "radiation_wm2", "wind_u_ms")
        )
        island, night = gaussian_filter(built, 2), np.exp(-sun / 200)
        carried = -np.gradient(island, axis=1) * np.tanh(wind / 2) * 1.5
        return (
            air_c
            - 0.0065 * (self.height_m - 200)
            + 5 * night * (island + carried) / (1 + np.abs(wind) / 3)
            - 2 * gaussian_filter(tree, 1) * sun / 700
        )

    def _write_maps(self, random):
        """Two files in kelvin, with y ascending, no CRS, and a start at noon."""
        kelvin, middles = self.truth() + 273.15, CELL_M * (np.arange(len(self.built)) + 0.5)
        noisy = (kelvin + 0.1 * random.standard_normal(kelvin.shape)).astype(np.float32)
        axes = {
            "time": self.weather.index.tz_localize(None),
            "y": NORTH - middles,
            "x": WEST + middles,
        }
        maps = xr.DataArray(noisy, axes, name="tas", attrs={"units": "K"}).sortby("y")
        (self.folder / "urbclim").mkdir()
        for part, hours in enumerate((slice(12, 200), slice(200, None)), 1):
            maps[hours].to_netcdf(self.folder / f"urbclim/tas_Town_UrbClim_2020_0{part}_v1.0.nc")
        return self.folder / "urbclim"
