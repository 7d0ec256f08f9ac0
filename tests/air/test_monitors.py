"""Monitoring data in the layouts of those who publish it. All the values are made up."""

from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from tests.airs import Here
from urbanloom.air.sensors import epa
from urbanloom.errors import InputError

HOURS = pd.date_range("2021-03-01", periods=20 * 24, freq="h")
DAYS = pd.date_range("2021-01-01", "2021-12-31")
NO2_PER_PPB = 1.913


def levels(mean, count=480, seed=0):
    wave = np.sin(np.arange(count) * np.pi / 12) + np.random.default_rng(seed).normal(0, 0.1, count)
    return mean * (1 + 0.6 * (wave - wave.mean()))


@pytest.fixture
def average(tmp_path):
    def average(table, keys=None, **request):
        path = tmp_path / "m.csv"
        if isinstance(table, pd.DataFrame):
            table.to_csv(path, index=False)
        elif isinstance(table, str):
            path.write_text(table)
        else:
            path = table
        average.done = Here(tmp_path).call(
            "Average", measurements={"file": path, **(keys or {})}, **request
        )
        average.sites = pd.read_csv(average.done.sites.id, dtype={"site": str}).set_index("site")
        return average.sites["value"].to_dict()

    return average


def eea(point, mean, code=8, times=HOURS, step="1h"):
    return pd.DataFrame(
        {
            "Samplingpoint": point,
            "Pollutant": code,
            "Start": times,
            "End": times + pd.Timedelta(step),
            "Value": levels(mean, len(times)),
            "Unit": "ug.m-3",
            "AggType": "hour" if step == "1h" else "day",
            "Validity": 1,
        }
    )


def uk_air(values, unit="ugm-3"):
    lines = ["Made-up data", "All Data GMT hour ending", ",,Mill Lane,,,,,"]
    lines.append("Date,time,Ozone,status,unit,Nitrogen dioxide,status,unit")
    for time, value in zip(HOURS, values, strict=True):
        lines.append(f"{time:%d-%m-%Y},{time.hour + 1:02}:00,60,R,ugm-3,{value},P,{unit}")
    return "\n".join([*lines, "End"])


def test_eea_hours_of_two_stations_with_invalid_rows_in_any_order(average):
    later = eea("P1", 0, times=HOURS + pd.Timedelta(days=20))
    invalid = later[:100].assign(Value=[0, -999] * 50, Validity=-1)
    table = pd.concat([eea("P1", 35), invalid, eea("P2", 12)]).sample(frac=1, random_state=0)
    assert average(table) == pytest.approx({"P1": 35, "P2": 12})
    assert (average.done.pollutant, average.done.unit) == ("no2", "µg/m³")
    assert "100 values are flagged as invalid" in average.done.warnings[0]


def test_a_folder_of_the_eeas_parquet_files(average, tmp_path):
    (folder := tmp_path / "download").mkdir()
    for name, table in {"a": eea("P1", 35), "b": eea("P2", 12), "c": eea("P3", 70, code=7)}.items():
        table["Value"] = [Decimal(f"{value:.9f}") for value in table["Value"]]
        table.to_parquet(folder / f"{name}.parquet")
    assert average(folder, pollutant="NO2") == pytest.approx({"P1": 35, "P2": 12})
    assert average(folder, {"keep": {"Pollutant": [7]}}) == pytest.approx({"P3": 70})
    with pytest.raises(InputError, match="column Pollutant holds several pollutants"):
        average(folder)


def test_small_negatives_count_and_codes_do_not(average):
    table = eea("P1", 3, code=6001, times=DAYS, step="1D")
    table.loc[[5, 9], "Value"] = [-0.7, -2]
    assert average(table) == pytest.approx({"P1": table["Value"].mean()})
    for code in (9999, 999, -999, -99):
        message = rf'row 22: a level cannot be {code}.*missing = \["{code}"\]'
        with pytest.raises(InputError, match=message):
            average(table.assign(Value=table["Value"].mask(table.index == 20, code)))
    hours = eea("P1", 30)
    hours.loc[::9, "Value"] = -1
    with pytest.raises(InputError, match="a level cannot be -1"):
        average(hours)


def test_openaq_has_several_pollutants_in_several_units(average):
    def rows(parameter, units, mean):
        stamps = HOURS.strftime("%Y-%m-%dT%H:%M:%S-05:00")
        known = {"location": "Pier", "datetime": stamps, "lat": 43.7, "lon": -79.5}
        return pd.DataFrame(known | {"parameter": parameter, "units": units, "value": levels(mean)})

    table = pd.concat([rows("no2", "ppm", 0.01), rows("pm25", "µg/m³", 8)])
    assert average(table, pollutant="no2") == pytest.approx({"Pier": 10 * NO2_PER_PPB}, rel=1e-3)
    assert average.sites["months"].item() == 0.7
    assert "not annual" in average.done.warnings[0]
    assert average(table, {"keep": {"parameter": "pm25"}}) == pytest.approx({"Pier": 8})
    with pytest.raises(InputError, match="column parameter holds several pollutants: no2, pm25"):
        average(table)
    with pytest.raises(InputError, match="holds no2, pm25, but no o3"):
        average(table, pollutant="o3")


@pytest.mark.parametrize("name", ["date", "fecha"])
def test_openair_days_belong_to_their_year(average, name):
    dates = pd.date_range("2020-01-01", "2021-12-31")
    no2 = np.concatenate([levels(60, 366), levels(25, 365)])
    table = pd.DataFrame({"site": "A", name: dates, "nox": 2 * no2, "no2": no2})
    assert average(table, pollutant="no2", averaging={"year": 2021}) == pytest.approx({"A": 25})
    with pytest.raises(InputError, match=r"Pick one with averaging\.year"):
        average(table, pollutant="no2")


def test_a_date_for_each_month_covers_that_month(average):
    months = pd.date_range("2021-01-01", periods=12, freq="MS")
    table = pd.DataFrame({"site": "A", "date": months, "no2": np.arange(12.0) + 20})
    by_days = np.average(table["no2"], weights=months.days_in_month)
    assert average(table)["A"] == pytest.approx(by_days)
    assert average.sites["months"].item() == 12


def test_uk_air_hours_end_at_24_00(average):
    found = average(uk_air(levels(20), "ppb"), pollutant="no2")
    assert found == pytest.approx({"Mill Lane": 38.26}, abs=0.01)
    assert "span 20 days" in average.done.warnings[-1]


def test_uk_air_with_a_column_for_each_hour(average):
    lines = [
        "Mill Lane Nitrogen dioxide ppb",
        "Date," + ",".join(f"{hour:02}:00" for hour in range(1, 25)),
    ]
    for day, values in zip(HOURS[::24], levels(20).reshape(-1, 24), strict=True):
        lines.append(f"##{day:%d-%m-%Y}," + ",".join(map(str, values)))
    assert average("\n".join(lines)) == pytest.approx({"site": 38.26}, abs=0.01)


def test_25_ppb_is_over_the_eus_limit(average):
    assert average("site,no2_ppb\nA,25\n") == pytest.approx({"A": 25 * NO2_PER_PPB}, rel=1e-3)
    mixed = average("site,no2,unit\nA,0.025,ppm\nB,30,µg/m³\n")
    assert mixed == pytest.approx({"A": 47.8, "B": 30}, abs=0.1)
    with pytest.raises(InputError, match="does not say of which gas"):
        average("site,value,unit\nA,25,ppb\n")


def test_a_count_of_particles_keeps_its_own_unit(average):
    assert average("site,value,unit\nA,25000,1/cm3\n", pollutant="ufp") == {"A": 25000}
    assert average.done.unit == "1/cm3"


def test_a_column_that_splits_the_rows_is_named(average):
    with pytest.raises(InputError, match="column AggType splits"):
        average(pd.concat([eea("P1", 30), eea("P1", 20, times=HOURS[::24], step="1D")]))
    stations = pd.concat([eea("P1", 30), eea("P2", 20)])
    stations = stations.rename(columns={"Samplingpoint": "Meetpunt"})
    with pytest.raises(InputError, match=r'columns = \{ site = "Meetpunt" \}'):
        average(stations)
    found = average(stations, {"columns": {"site": "Meetpunt"}})
    assert found == pytest.approx({"P1": 30, "P2": 20})
    annual = "site,statistic,no2\nA,mean,30\nA,max,120\n"
    with pytest.raises(InputError, match="column statistic splits"):
        average(annual)
    assert average(annual, {"keep": {"statistic": "mean"}}) == {"A": 30}
    assert average("site,tube,no2\nA,first,30\nA,second,32\n") == {"A": 31}


def test_a_flag_of_unknown_meaning_is_asked_about(average):
    table = eea("P1", 30).drop(columns="Validity").assign(flag=[0, 0, 0, 1] * 120)
    with pytest.raises(InputError, match="column flag flags its values as '0', '1'"):
        average(table)
    expected = table.query("flag == 0")["Value"].mean()
    assert average(table, {"keep": {"flag": 0}})["P1"] == pytest.approx(expected)


def test_faulty_monitors_are_left_out_and_listed(average):
    stations = {name: eea(name, 30) for name in "ABCDEFG"}
    stations["A"].loc[120:239, "Value"] = 90.0
    stations["B"].loc[50, "Value"] = 1900.0
    stations["C"]["Value"] *= 30
    found = average(pd.concat(stations.values()))
    assert found == pytest.approx(dict.fromkeys("ABDEFG", 30), abs=0.2)
    listed = [warning[:9] for warning in average.done.warnings[:3]]
    assert listed == ["Station A", "Station B", "Station C"]


def test_a_trusted_monitor_keeps_a_plume_that_no_other_sees(average):
    stations = {name: eea(name, 20) for name in "ABCDEFG"}
    stations["A"].loc[100:195, "Value"] *= 25
    table = pd.concat(stations.values())
    assert average(table)["A"] < 40
    assert 'trusted = ["A"]' in " ".join(average.done.warnings)
    assert average(table, {"trusted": ["a"]})["A"] == pytest.approx(stations["A"]["Value"].mean())
    with pytest.raises(InputError, match="trusted names 'Z'"):
        average(table, {"trusted": ["Z"]})


def test_a_background_in_an_agencys_layout(average, tmp_path):
    season = np.where(DAYS.month <= 6, 2.0, 1.0) * levels(10, 365)
    park = eea("Park", 1, times=DAYS, step="1D").assign(Value=season)
    ozone = eea("Park", 50, code=7, times=DAYS, step="1D")
    pd.concat([park, ozone]).to_csv(tmp_path / "park.csv", index=False)
    tubes = "site,start,end,no2\nA,2021-01-01,2021-07-01,40\n"
    expected = 40 * season.mean() / season[DAYS.month <= 6].mean()
    found = average(tubes, averaging={"background": tmp_path / "park.csv"})
    assert found == pytest.approx({"A": expected})


def test_a_column_for_each_of_the_sites(average, tmp_path):
    (tmp_path / "sites.csv").write_text("site,lat,lon\nPark,50,4\nKerb,50.1,4\n")
    table = pd.DataFrame({"date": HOURS, "Park": levels(10), "Kerb": levels(40)})
    found = average(table, averaging={"sites": tmp_path / "sites.csv"})
    assert found == pytest.approx({"Park": 10, "Kerb": 40})


@pytest.mark.parametrize("shift", [{}, {"reference_shift_h": -1}])
def test_a_sensor_in_unix_time_beside_a_uk_air_reference(tmp_path, shift):
    truth = levels(30)
    (tmp_path / "reference.csv").write_text(uk_air(np.where(np.arange(480) == 100, 1500, truth)))
    sensor = pd.DataFrame({"time_stamp": HOURS.as_unit("s").astype(int), "raw": 3 * truth + 7})
    sensor.to_csv(tmp_path / "sensor.csv", index=False)
    done = Here(tmp_path).call(
        "Calibrate",
        readings=tmp_path / "sensor.csv",
        channels=["raw"],
        reference={
            "file": tmp_path / "reference.csv",
            "column": "Nitrogen dioxide",
            "timezone": "UTC",
        },
        **shift,
    )
    assert done.rmse == pytest.approx(0, abs=1e-9)
    assert (done.pollutant, done.unit, done.meets_epa_targets) == ("no2", "µg/m³", True)
    assert "1 of its readings are spikes" in done.warnings[0]


@pytest.mark.parametrize(("mean", "met"), [(70, True), (20, False)])
def test_the_epa_passes_particles_by_rmse_or_by_its_share_of_the_mean(mean, met):
    reference = pd.Series(mean + np.arange(-10.0, 10), DAYS[:20])
    tested = pd.DataFrame({"reference": reference, "value": reference + np.tile([9, -9], 10)})
    rmse = epa.epa_targets(tested, "pm2.5", "ug/m3")[-1]
    assert (rmse.value, rmse.met) == (pytest.approx(9), met)


def test_hours_through_the_night_when_the_clocks_go_back(average):
    times = pd.date_range("2021-10-25", periods=240, freq="h", tz="UTC")
    # The day of 25 hours weighs as much as any other.
    found = average(eea("P1", 30, times=times), {"timezone": "Europe/Paris"})
    assert found == pytest.approx({"P1": 30}, abs=0.01)


def test_a_series_must_name_its_site_in_every_row(average):
    with pytest.raises(InputError, match="row 3: its Samplingpoint is empty"):
        average(eea(["P1"] + [""] * 479, 30))


def test_an_eea_reference_must_be_one_stations_hours(tmp_path):
    def calibrate(table):
        table.to_csv(tmp_path / "reference.csv", index=False)
        reference = {"file": tmp_path / "reference.csv", "column": "Value", "timezone": "UTC"}
        return Here(tmp_path).call(
            "Calibrate", readings=tmp_path / "sensor.csv", channels=["raw"], reference=reference
        )

    sensor = pd.DataFrame({"time_utc": HOURS, "raw": 2 * levels(30)})
    sensor.to_csv(tmp_path / "sensor.csv", index=False)
    hours = eea("P1", 30)
    hours.loc[::10, ["Value", "Validity"]] = [0, -1]
    days = eea("P1", 20, times=HOURS[::24], step="1D")
    assert calibrate(hours).rmse == pytest.approx(0, abs=1e-9)
    with pytest.raises(InputError, match="column AggType splits"):
        calibrate(pd.concat([hours, days]))
    with pytest.raises(InputError, match="The reference has a value a day"):
        calibrate(days)


def test_columns_of_units_flags_and_pollutants_are_known_by_what_they_hold(average):
    rows = "A,NO2,ppb,valid,10\nB,O3,ppb,valid,30\nC,NO2,ppb,invalid,0\n"
    table = "site,stof,eenheid,oordeel,value\n" + rows
    assert average(table, pollutant="no2") == pytest.approx({"A": 10 * NO2_PER_PPB}, rel=1e-3)
    with pytest.raises(InputError, match="column stof holds several pollutants"):
        average(table)


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("site,no2\nA,30\nB,2500\n", "row 3: 2500 µg/m³ is not possible"),
        ("site,no2\nA,0.02\nB,0.03\n", "too little for no2 in µg/m³"),
        ("site,NO2 (specks/m3)\nA,30\n", "'specks/m3' is not a known unit"),
    ],
)
def test_levels_that_cannot_be_right_are_refused(average, table, message):
    with pytest.raises(InputError, match=message):
        average(table)


@pytest.mark.parametrize(
    ("header", "good", "bad"),
    [("qa_flag", "OK", "BAD"), ("Gültig", "ja", "nein"), ("Data Quality", "Good", "Bad")],
)
def test_flags_count_under_other_names(average, header, good, bad):
    table = pd.DataFrame({"site": "A", "date": DAYS, "no2": levels(40, 365), header: good})
    table.loc[::6, ["no2", header]] = [0, bad]
    assert average(table)["A"] == pytest.approx(table["no2"][table[header] == good].mean(), 1e-3)


def test_an_unknown_flag_is_asked_about_with_its_commonest_value(average):
    table = pd.DataFrame({"site": "A", "date": DAYS, "no2": levels(40, 365), "Validated": "Y"})
    table.loc[::6, "Validated"] = "N"
    with pytest.raises(InputError, match=r'keep = . "Validated" = ."y"'):
        average(table)


def test_an_index_is_no_concentration(average):
    with pytest.raises(InputError, match="index of air quality"):
        average("site,PM2.5 AQI\nA,57\nB,61\n")


def test_the_epas_daily_summary_repeats_each_day_for_each_standard(average):
    days = pd.DataFrame({"Site Num": 7, "Date Local": DAYS, "Arithmetic Mean": levels(20, 365)})
    days["Parameter Name"] = "Nitrogen dioxide (NO2)"
    days["Units of Measure"] = "Parts per billion"
    table = pd.concat(days.assign(Standard=name) for name in ("NO2 1-hour", "NO2 Annual"))
    assert average(table) == {"7": pytest.approx(20 * NO2_PER_PPB, 1e-3)}
