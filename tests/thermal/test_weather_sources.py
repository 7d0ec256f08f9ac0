"""Weather as it is published. In every file it rains 2.4 mm a day, and the days peak at 12 °C."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr

from urbanloom.city.weather.reading import read_weather
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.thermal.weather_types import classify

HOURS = pd.date_range("2022-12-01", periods=24 * 6, freq="h")
HOUR = HOURS.hour.to_numpy()
AIR_C = 8 + 4 * np.cos(2 * np.pi * (HOUR - 15) / 24)
RAIN_MM = np.where((HOUR > 6) & (HOUR <= 18), 0.2, 0)
SUN_WM2 = np.maximum(150 * np.cos(2 * np.pi * (HOUR - 12) / 16), 0) * (np.abs(HOUR - 12) < 5)


def since_midnight(values):
    return pd.Series(values).groupby((HOURS - pd.Timedelta(hours=1)).floor("D")).cumsum().to_numpy()


def era5(path, every=1, at_sea=(), **variables):
    grid = xr.Dataset(
        coords={"valid_time": HOURS, "latitude": [43.4, 43.3, 43.2], "longitude": [5.2, 5.3, 5.4]}
    )
    for name, (values, unit) in variables.items():
        cube = np.tile(values[:, None, None], (1, 3, 3)).astype("float32")
        for row, column in at_sea:
            cube[:, row, column] = np.nan
        grid[name] = (("valid_time", "latitude", "longitude"), cube, {"units": unit})
    grid.isel(valid_time=slice(None, None, every)).to_netcdf(path)
    return path


def table(path, every=1, **columns):
    pd.DataFrame(columns, HOURS.rename("time_utc"))[::every].to_csv(path)
    return path


def third_day(path, **keys):
    hours = read_weather(Source(path, **keys)).hours
    return hours.loc["2022-12-03"]


@pytest.mark.parametrize("every", [1, 3])
@pytest.mark.parametrize("with_sun", [True, False])
@pytest.mark.parametrize("summed", [since_midnight, np.asarray])
def test_era5_and_era5_land_give_the_same_rain_in_weak_sun_or_none(
    tmp_path, summed, with_sun, every
):
    sun = {"ssrd": (summed(3600 * SUN_WM2), "J m**-2")} if with_sun else {}
    path = era5(
        tmp_path / "in.nc",
        every,
        t2m=(AIR_C + 273.15, "K"),
        tp=(summed(RAIN_MM / 1000), "m"),
        **sun,
    )
    day = third_day(path)
    assert day["rain_mm"].sum() == pytest.approx(2.4, abs=1e-4)
    if with_sun:
        assert day["radiation_wm2"].mean() == pytest.approx(SUN_WM2.mean(), rel=0.1)
        assert day["radiation_wm2"].iloc[23] == 0


def test_steady_rain_is_not_a_running_sum_and_extra_files_do_no_harm(tmp_path):
    era5(tmp_path / "a.nc", strd=(AIR_C * 1e5, "J m**-2"))
    era5(tmp_path / "b.nc", t2m=(AIR_C, "degC"))
    era5(tmp_path / "c.nc", tp=(np.full(len(HOURS), 0.1), "mm"))
    (tmp_path / "README.txt").write_text("Generated using Copernicus information.")
    day = third_day(tmp_path)
    assert [day["rain_mm"].sum(), day["temperature_c"].max()] == pytest.approx([2.4, 12])
    era5(tmp_path / "d.nc", t2m=(AIR_C + 3, "degC"))
    with pytest.raises(InputError, match="two different values"):
        third_day(tmp_path)


def test_a_point_at_sea_gives_way_to_the_nearest_on_land(tmp_path):
    sea = [(row, column) for row, column in np.ndindex(3, 3) if column < 2]
    weather = read_weather(
        Source(era5(tmp_path / "coast.nc", at_sea=sea, t2m=(AIR_C + 273.15, "K")))
    )
    assert weather.hours["temperature_c"].max() == pytest.approx(12, abs=1e-3)
    assert "lat 43.30, lon 5.40, 8 km away" in weather.warnings[0]
    with pytest.raises(InputError, match="no data at sea"):
        read_weather(
            Source(era5(tmp_path / "sea.nc", at_sea=list(np.ndindex(3, 3)), t2m=(AIR_C, "K")))
        )


def test_era5_of_one_point_may_be_tables(tmp_path):
    place = {"latitude": 43.3, "longitude": 5.3}
    for name, values in (("t2m", AIR_C + 273.15), ("tp", RAIN_MM / 1000)):
        pd.DataFrame({"valid_time": HOURS, name: values, **place}).to_csv(
            tmp_path / f"{name}.csv", index=False
        )
    day = third_day(tmp_path)
    assert [day["rain_mm"].sum(), day["temperature_c"].max()] == pytest.approx([2.4, 12])


def test_three_hourly_totals_fell_in_the_hours_before(tmp_path):
    totals = pd.Series(RAIN_MM).rolling(3, min_periods=1).sum().to_numpy()
    energy = pd.Series(SUN_WM2 * 0.36).rolling(3, min_periods=1).sum().to_numpy()
    path = table(
        tmp_path / "in.csv", 3, temperature_c=AIR_C, rain_mm=totals, **{"radiation (J/cm2)": energy}
    )
    day = third_day(path)
    assert day["rain_mm"].to_numpy() == pytest.approx(RAIN_MM[:24])
    assert day["radiation_wm2"].mean() == pytest.approx(SUN_WM2.mean())


def test_a_rate_of_rain_is_not_added_up(tmp_path):
    rows = pd.DataFrame(
        {"temp": 5, "rain (mm/h)": 0.1}, pd.date_range("2022-12-03", periods=144, freq="10min")
    )
    rows.to_csv(tmp_path / "in.csv", index_label="time_utc")
    assert third_day(tmp_path / "in.csv")["rain_mm"].sum() == pytest.approx(2.4)


@pytest.mark.parametrize("stated_in", ["header", "row", "key", "airport names"])
def test_american_units_are_converted_wherever_they_are_stated(tmp_path, stated_in):
    names, units, keys = {
        "header": ("Temperature (°F),Dew point (°F),Precipitation (in),Wind speed (knots)", "", {}),
        "row": ("temperature,dew_point,precipitation,wind_speed", ",°F,°F,in,kt\n", {}),
        "key": ("temperature,dew_point,rain [inch],wind [kt]", "", {"unit": "°F"}),
        "airport names": ("tmpf,dwpf,p01i,sknt", "", {}),
    }[stated_in]
    rows = pd.DataFrame(
        {"t": AIR_C * 1.8 + 32, "dew": 32, "rain": RAIN_MM / 25.4, "wind": 10}, HOURS
    )
    (tmp_path / "in.csv").write_text(f"time_utc,{names}\n{units}{rows.to_csv(header=False)}")
    day = third_day(tmp_path / "in.csv", **keys)
    found = [
        day["temperature_c"].max(),
        day["rain_mm"].sum(),
        day["wind_ms"].mean(),
        day["humidity_gkg"].mean(),
    ]
    assert found == pytest.approx([12, 2.4, 5.144, 3.76], rel=1e-3)


def test_scale_is_about_the_temperature_or_the_named_column(tmp_path):
    path = table(tmp_path / "in.csv", temperature_c=AIR_C, wind_ms=35)
    assert third_day(path, column="wind_ms", scale=0.1).max().tolist() == pytest.approx([12, 3.5])
    path = table(tmp_path / "in.csv", T=10 * AIR_C, wind_ms=3.5)
    assert third_day(path, column="T", scale=0.1).max().tolist() == pytest.approx([12, 3.5])


def test_a_flagged_reading_is_a_gap(tmp_path):
    is_wrong = HOUR == 3
    flags = np.where(is_wrong, "suspect", "ok")
    path = table(tmp_path / "in.csv", temp=np.where(is_wrong, 45, AIR_C), temp_flag=flags)
    weather = read_weather(Source(path))
    assert (weather.hours["temperature_c"].max(), weather.warnings) == (12, ())


def test_open_meteo_states_its_clock_above_the_table(tmp_path):
    place = "latitude,longitude,elevation,utc_offset_seconds,timezone,timezone_abbreviation\n"
    place += "19,73,9,19800,Asia/Kolkata,GMT+5:30\n\n"
    rows = pd.DataFrame(
        {"temperature_2m (°C)": AIR_C, "wind_speed_10m (km/h)": 18}, HOURS.rename("time")
    )
    (tmp_path / "in.csv").write_text(place + rows.to_csv())
    weather = read_weather(Source(tmp_path / "in.csv"))
    assert (weather.ahead_h, weather.warnings) == (5.5, ())
    assert weather.hours.loc["2022-12-03T09:00Z"].tolist() == pytest.approx([12, 5])


def test_an_epw_may_have_several_records_an_hour(tmp_path):
    header = "LOCATION,Town,,,,1,45,9,1.0,100\nDESIGN CONDITIONS,0\n" + "COMMENTS,\n" * 6
    rows = [
        f"2022,12,3,{hour},{minute},?,{hour - 1 + minute / 60},99.9,50,100000,"
        "0,0,0,0,0,0,0,0,0,0,90,2\n"
        for hour in range(1, 25)
        for minute in (30, 60)
    ]
    (tmp_path / "in.epw").write_text(header + "".join(rows))
    hours = read_weather(Source(tmp_path / "in.epw")).hours
    assert hours.loc[
        "2022-12-03T09:00Z", ["temperature_c", "humidity_gkg"]
    ].tolist() == pytest.approx([10.25, 3.9], abs=0.02)


def test_a_patchy_variable_costs_no_days_and_days_follow_the_stated_offset(tmp_path):
    rain_mm = np.where(HOURS.day < 3, RAIN_MM, np.nan)
    rows = pd.DataFrame(
        {"temperature_c": AIR_C + HOURS.day, "rain_mm": rain_mm}, HOURS.tz_localize("+09:00")
    )
    rows.to_csv(tmp_path / "in.csv", index_label="time")
    weather = read_weather(Source(tmp_path / "in.csv")).complete()
    assert classify(weather, 2)[0]["max_c"].tolist() == pytest.approx([13, 14, 15, 16, 17, 18])
    assert "often lacks rain_mm" in weather.warnings[0]


@pytest.mark.parametrize(
    ("every", "columns", "message"),
    [
        (24, {}, "a value for each day or month"),
        (1, {"dew_point": 40}, "dew point lies above"),
        (1, {"rh": 0.6}, "not as a fraction"),
        (1, {"rain_mm": 9999}, "9999 mm is not possible"),
        (1, {"rain_mm (hPa)": 1}, "cannot be converted"),
    ],
)
def test_what_cannot_be_weather_is_refused(tmp_path, every, columns, message):
    with pytest.raises(InputError, match=message):
        read_weather(Source(table(tmp_path / "in.csv", every, temperature_c=AIR_C, **columns)))
