import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
import thermofeel
import xarray as xr

from urbanloom.city.weather.reading import read_weather
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.series import timed
from urbanloom.thermal.weather_types import classify

BERN = {
    "temperature_c": "Temperature (°C)",
    "rain_mm": "Precipitation (mm)",
    "wind_ms": "Wind_mean (m/s)",
    "wind_direction": "Wind direction (°)",
    "radiation_wm2": "Radiation (W/m2)",
}


@pytest.fixture
def data(shared):
    return shared / "data/thermal"


def test_new_era5_is_read_from_its_two_files_or_their_zip(data, tmp_path):
    folder, place = data / "era5/new_cds_cornwall_2018_05", np.array([-5.04, 50.26])
    hours = read_weather(Source(folder), place).hours
    raw = xr.merge(map(xr.load_dataset, folder.iterdir()), compat="override").sel(
        longitude=-5, latitude=50.25
    )
    assert hours["temperature_c"].to_numpy() == pytest.approx(raw["t2m"].values - 273.15, abs=1e-4)
    assert hours["rain_mm"].sum() == pytest.approx(1000 * float(raw["tp"].sum()), rel=1e-4)
    assert 700 < hours["radiation_wm2"].max() < 1000
    vapour_hpa = thermofeel.calculate_saturation_vapour_pressure(raw["d2m"].values)
    assert hours["humidity_gkg"].to_numpy() == pytest.approx(
        622 * vapour_hpa / (raw["sp"].values / 100 - 0.378 * vapour_hpa), rel=0.003
    )
    pd.testing.assert_frame_equal(
        read_weather(
            Source(type(folder)(shutil.make_archive(tmp_path / "era5", "zip", folder))), place
        ).hours,
        hours,
    )
    with pytest.raises(InputError, match="far from the city"):
        read_weather(Source(folder), np.array([9.2, 45.5]))
    with pytest.raises(InputError, match="lacks t2m"):
        read_weather(Source(next(folder.glob("*accum*"))))


def test_old_era5_is_unpacked_and_its_versions_are_merged(data, tmp_path):
    berlin = read_weather(Source(data / "era5/old_berlin_2017.nc")).hours
    assert (len(berlin), "rain_mm" in berlin, 9 < berlin["temperature_c"].mean() < 11.5) == (
        8760,
        False,
        True,
    )
    davos = xr.load_dataset(data / "era5/old_davos_2020_01.nc").drop_encoding()
    final = davos["time"] < davos["time"][500]
    xr.concat([davos.where(final), davos.where(~final)], pd.Index([1, 5], name="expver")).to_netcdf(
        tmp_path / "mixed.nc"
    )
    pd.testing.assert_frame_equal(
        *(
            read_weather(Source(path)).hours
            for path in (tmp_path / "mixed.nc", data / "era5/old_davos_2020_01.nc")
        )
    )


def test_epw_is_moved_to_utc_and_its_missing_rain_is_no_rain_at_all(data):
    hours = read_weather(Source(data / "bilbao/bilbao_tmy.epw.gz")).hours
    assert hours.loc["2016-01-01T00:00Z", "temperature_c"] == 8.16
    assert "rain_mm" not in hours
    assert hours["radiation_wm2"].groupby(hours.index.hour).mean().idxmax() in (12, 13)


def test_beijing_has_dates_in_four_columns_and_compass_points(data):
    source = Source(
        data / "beijing_weather/dongsi_2013_2017.csv.gz",
        timezone="Asia/Shanghai",
        columns={"rain_mm": "RAIN", "wind_ms": "WSPM"},
    )
    weather = read_weather(source)
    first = weather.hours.iloc[0]
    assert str(first.name) == "2013-02-28 16:00:00+00:00"
    assert [first["wind_u_ms"], first["wind_v_ms"]] == pytest.approx(
        [5.7 * np.sin(np.pi / 8), -5.7 * np.cos(np.pi / 8)]
    )
    days, kinds = classify(weather)
    assert len(kinds) == 12
    assert 1400 < len(days) <= 1461
    hot = days[days["hot"]]
    assert hot["max_c"].mean() == days.groupby("type")["max_c"].mean().max() > 29
    assert pd.to_datetime(hot["date"]).dt.month.between(5, 9).mean() > 0.9
    assert kinds["description"][0].startswith(("Hot", "Warm"))
    assert "cold" in kinds["description"].iloc[-1].lower()
    assert set(days["start"].dt.hour) == {16}


def test_ten_minute_values_give_the_cleaned_hours(data):
    raw = read_weather(
        Source(data / "bern/raw/Met_Zoll_HW18.csv", timezone="+02:00", columns=BERN, day_first=True)
    ).hours
    clean = read_weather(Source(data / "bern/hourly_weather_zollikofen.csv")).hours
    assert raw[:240].to_numpy() == pytest.approx(clean[:240].to_numpy(), abs=0.011)


def test_berns_swapped_dates_are_mended_to_the_cleaned_hours(data):
    source = Source(data / "bern/raw/data_harmonized_1.csv.gz")
    with pytest.raises(InputError, match=r"row 1406: .*mend_dates = true"):
        timed(read_table(source))
    times = timed(read_table(replace(source, mend_dates=True)))[0]
    assert set(times.diff()[1:]) == {pd.Timedelta(minutes=10)}


def test_units_in_the_header_are_followed(data):
    source = Source(data / "bern/raw/Met_Zoll_HW191.csv", timezone="UTC")
    clean = read_weather(Source(data / "bern/hourly_weather_zollikofen.csv")).hours[240:432]
    assert read_weather(source).hours.reindex(clean.index).to_numpy() == pytest.approx(
        clean.to_numpy(), abs=0.011
    )
    named = read_weather(replace(source, columns={"wind_ms": "Wind_mean (km/h)"}))
    pd.testing.assert_frame_equal(named.hours, read_weather(source).hours)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "time_utc,temp\n2020-01-01 00:00,-999",
            r'-999 °C is not possible.*missing = \["-999"\]',
        ),
        (
            "time_utc,temp,pressure\n2020-01-01 00:00,5,101300",
            "101300 hPa is not possible for an air pressure",
        ),
        (
            "time_utc,temp,wd\n2020-01-01 00:00,5,N\n2020-01-01 01:00,5,NO",
            "row 3: 'NO' in column wd",
        ),
        ("time,temp\n2020-01-01 00:00,5", "state no zone"),
        ("time_utc,warmth\n2020-01-01 00:00,5", "no column temperature_c"),
        ("time_utc,temp\n2020-01-01 00:00,5\n2020-01-01 00:00,6", "two different rows"),
    ],
)
def test_wrong_weather_is_named(tmp_path, text, message):
    (tmp_path / "weather.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_weather(Source(tmp_path / "weather.csv"))


def test_only_short_gaps_are_bridged_and_unknown_columns_are_named(tmp_path):
    (tmp_path / "weather.csv").write_text(
        "Time UTC;Temp;wind\n"
        + "".join(f"2020-01-01 {h:02}:00;{273.15 + h};3\n" for h in (0, 4, 9))
    )
    weather = read_weather(Source(tmp_path / "weather.csv"))
    assert weather.hours["temperature_c"].tolist() == pytest.approx([0, 1, 2, 3, 4, 9])
    assert "columns wind are not used" in weather.warnings[0]
