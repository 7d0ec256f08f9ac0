"""Weather from ERA5, EPW and tables, under Urbanloom's names for each quantity."""

import numpy as np
import pandas as pd

from urbanloom.errors import some
from urbanloom.geo.arrays import Floats
from urbanloom.geo.files import DataFile, parsing
from urbanloom.geo.series import timed
from urbanloom.geo.source import Source
from urbanloom.geo.table import Table

# Other names are taken only where they leave no doubt of the unit.
_COLUMNS = {
    "temperature_c": ("temperature", "temp", "air_temperature", "t_c", "temperature (°C)", "temperature_2m (°C)"),
    "dew_point_c": ("dew_point", "dewp", "dew point (°C)"),
    "relative_humidity_pct": ("relative_humidity", "rh", "relative humidity (%)"),
    "humidity_gkg": (),
    "pressure_hpa": ("pressure", "pres"),
    "rain_mm": ("precip_mm", "precipitation_mm", "precipitation (mm)"),
    "wind_u_ms": ("u_ms",),
    "wind_v_ms": ("v_ms",),
    "wind_ms": ("wind_speed_ms", "wind speed (m/s)", "wind mean (m/s)"),
    "wind_kmh": ("wind_speed_kmh", "wind speed (km/h)", "wind mean (km/h)"),
    "wind_direction": ("wd", "wind_from", "wind direction (°)"),
    "radiation_wm2": ("rad_wm2", "radiation (W/m2)"),
}
_COMPASS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split()  # noqa: SIM905
_NO_DIRECTION = ("C", "CALM", "CV", "VAR", "VARIABLE", "VRB")
# Each variable's name here, and its factor. Rain and sunshine are sums over the hour.
_ERA5 = {
    "t2m": ("temperature_c", 1),
    "d2m": ("dew_point_c", 1),
    "sp": ("pressure_hpa", 0.01),
    "tp": ("rain_mm", 1000),
    "u10": ("wind_u_ms", 1),
    "v10": ("wind_v_ms", 1),
    "ssrd": ("radiation_wm2", 1 / 3600),
}
_ERA5_REACH_DEGREES = 0.5
# Each field's position, and the value from which it means no data.
_EPW = {
    "temperature_c": (6, 99.9),
    "dew_point_c": (7, 99.9),
    "pressure_hpa": (9, 999_999),
    "radiation_wm2": (13, 9999),
    "wind_direction": (20, 999),
    "wind_ms": (21, 999),
    "rain_mm": (33, 999),
}


def from_table(table: Table) -> tuple[pd.DataFrame, list[str]]:
    """Also returns the columns that were not understood."""
    times, table = timed(table)
    found = {name: column for name, others in _COLUMNS.items() if (column := table.find(name, *others))}
    if "temperature_c" not in found:
        raise table.source.error(
            f"it has no column temperature_c, but {some(table.frame.columns, 20)}. Say which it is: columns = "
            f'{{ temperature_c = "..." }}.'
        )
    if "km" in found.get("wind_ms", "").lower():
        raise table.source.error(f"{found['wind_ms']} is in km/h. In columns, call it wind_kmh and not wind_ms.")
    values = {
        name: _degrees(table, column) if name == "wind_direction" else table.numbers(column)
        for name, column in found.items()
    }
    return pd.DataFrame(values, times), [str(column) for column in table.frame.columns if column not in found.values()]


def _degrees(table: Table, column: str) -> Floats:
    texts = table.text(column).str.upper()
    if not (is_point := texts.isin(_COMPASS)).any():
        return table.numbers(column)
    degrees = np.array(texts.map({point: 22.5 * number for number, point in enumerate(_COMPASS)}), float)
    # Any other text is an error: O is east in German, and west in Spanish.
    others = ~(is_point | texts.isin(_NO_DIRECTION)).to_numpy()
    degrees[others] = table.rows(others).numbers(column)
    return degrees


def from_epw(source: Source, data: DataFile) -> tuple[pd.DataFrame, float]:
    """Also returns its hours ahead of UTC. Hour 1 ends at 01:00 in local standard time."""
    with parsing(source, data, ValueError, IndexError, KeyError), data.path.open(encoding="latin-1") as file:
        ahead_h = float(file.readline().split(",")[8])
        rows = pd.read_csv(file, skiprows=7, header=None)
        days = pd.to_datetime(rows[[0, 1, 2]].set_axis(["year", "month", "day"], axis=1), utc=True)
        times = pd.DatetimeIndex(days + pd.to_timedelta(rows[3] - ahead_h, "h")).as_unit("s")
        values = {
            name: rows[at].astype(float).where(lambda v, no=no: v < no) for name, (at, no) in _EPW.items() if at in rows
        }
    return pd.DataFrame(values).set_axis(times).eval("pressure_hpa = pressure_hpa / 100"), ahead_h


def from_era5(source: Source, files: list[DataFile], lonlat: Floats | None) -> tuple[pd.DataFrame, float]:
    """At the grid point nearest to a place, or else the middle one. Also returns its longitude."""
    from urbanloom.thermal.netcdf import open_netcdf, utc_hours  # xarray is slow to import.

    parts = []
    for data in files:
        with open_netcdf(source, data) as dataset:
            if not {"latitude", "longitude"} <= set(dataset.coords) or not (
                names := [n for n in _ERA5 if n in dataset]
            ):
                raise source.error(
                    f"ERA5 with latitude, longitude and t2m is needed here, but it has {some(dataset.data_vars)}."
                )
            lon, lat = (np.atleast_1d(dataset[axis].values) for axis in ("longitude", "latitude"))
            lon = (lon + 180) % 360 - 180
            wanted = (np.median(lon), np.median(lat)) if lonlat is None else lonlat
            column, row = np.abs(lon - wanted[0]).argmin(), np.abs(lat - wanted[1]).argmin()
            if max(abs(lon[column] - wanted[0]), abs(lat[row] - wanted[1])) > _ERA5_REACH_DEGREES:
                raise source.error(
                    f"its nearest point, lat {lat[row]:.2f}, lon {lon[column]:.2f}, is far from the city at "
                    f"lat {wanted[1]:.2f}, lon {wanted[0]:.2f}."
                )
            point = dataset[names].isel(longitude=column, latitude=row, missing_dims="ignore")
            # Final and provisional data each fill some of the hours.
            point = point.max("expver") if "expver" in point.dims else point
            parts.append(
                pd.DataFrame({_ERA5[n][0]: point[n].values * _ERA5[n][1] for n in names}, utc_hours(source, point))
            )
    weather = pd.concat(parts).groupby(level=0).first()
    if "temperature_c" not in weather:
        raise source.error("it lacks t2m. New downloads have two files: give the folder or the zip with both.")
    # ERA5-Land sums from midnight, so its sun never seems to set.
    if "radiation_wm2" in weather and weather["radiation_wm2"].max() > 1500:
        for name in {"radiation_wm2", "rain_mm"} & set(weather):
            weather[name] = weather[name].asfreq("h").diff().mask(lambda sums: sums.index.hour == 1, weather[name])
    return weather, float(lon[column])
