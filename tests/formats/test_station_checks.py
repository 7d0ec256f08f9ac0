import numpy as np
import pandas as pd
import pytest

from urbanloom.formats.tables.station_checks import AIR_TEMPERATURE, CONCENTRATION, check_stations

HOURS = pd.date_range("2023-07-01", periods=24 * 14, freq="h", tz="UTC")
CYCLE = np.sin(2 * np.pi * (HOURS.hour.to_numpy() - 9) / 24)[:, None]


def temperatures(stations=12):
    random = np.random.default_rng(1)
    swing = random.uniform(4, 7, stations)
    noise = random.normal(0, 0.3, (len(HOURS), stations))
    values = 22 + swing * CYCLE + random.uniform(-1.5, 1.5, stations) + noise
    return pd.DataFrame(values.round(1), HOURS).add_prefix("s")


def concentrations():
    random = np.random.default_rng(2)
    levels = np.array([3, 8, 15, 20, 25, 40, 90])
    noise = random.lognormal(0, 0.35, (len(HOURS), len(levels)))
    return pd.DataFrame((levels * (1 + 0.6 * CYCLE) * noise).round(), HOURS).add_prefix("s")


def listed(faults):
    return [(fault.station, fault.kind, fault.readings) for fault in faults]


@pytest.mark.parametrize("digits", [0, 1])
def test_working_sensors_are_kept_through_a_storm(digits):
    readings = temperatures().round(digits)
    readings.iloc[135] -= 10
    kept, faults = check_stations(readings, AIR_TEMPERATURE)
    assert faults == []
    assert kept.equals(readings)


def test_each_fault_is_left_out_and_nothing_else():
    readings = temperatures()
    readings["s0"] = 25.0
    readings.iloc[100:110, 1] = 19.35
    readings.iloc[50, 2] += 12
    readings.iloc[200:, 3] -= 9
    readings["s4"] = 22 + 0.3 * CYCLE  # It was left indoors.
    kept, faults = check_stations(readings, AIR_TEMPERATURE)
    assert listed(faults) == [
        ("s0", "flat_line", 336),
        ("s1", "flat_line", 10),
        ("s2", "spike", 1),
        ("s3", "offset", 136),
        ("s4", "flat_line", 336),
    ]
    assert kept.isna().sum().sum() == 336 + 10 + 1 + 136 + 336
    assert "s1: 10 of its readings stay flat" in str(faults[1])


def test_a_hill_may_be_colder():
    readings = temperatures()
    readings["s0"] -= 7
    assert listed(check_stations(readings, AIR_TEMPERATURE)[1]) == [("s0", "offset", 336)]
    assert check_stations(readings, AIR_TEMPERATURE, pd.Series({"s0": 7}))[1] == []


def test_a_lone_station_is_checked_against_itself():
    readings = temperatures(1)
    readings.iloc[20] = 50
    readings.iloc[100:160] = 0
    faults = check_stations(readings, AIR_TEMPERATURE)[1]
    assert listed(faults) == [("s0", "flat_line", 60), ("s0", "spike", 1)]


def test_pollution_may_differ_many_times_between_sites_and_hours():
    readings = concentrations()
    readings.iloc[40, 3] *= 6
    readings.iloc[80] *= 25  # Fireworks reach every site.
    assert check_stations(readings, CONCENTRATION)[1] == []
    readings.iloc[100:150, 2] = 0
    readings.iloc[200, 3] = 2000
    readings["s5"] *= 50
    assert listed(check_stations(readings, CONCENTRATION)[1]) == [
        ("s2", "flat_line", 50),
        ("s3", "spike", 1),
        ("s5", "offset", 336),
    ]


def test_bern_loses_one_stuck_logger_and_two_more_do_not_move_its_nights(shared):
    path = shared / "data/thermal/bern/hourly_air_temperature.csv"
    readings = pd.read_csv(path, index_col=0, parse_dates=True)
    kept, faults = check_stations(readings, AIR_TEMPERATURE)
    assert listed(faults) == [("s03", "flat_line", 20)]
    assert readings["s03"][faults[0].first : faults[0].last].nunique() == 1

    def night_mean(table):
        return table.between_time("22:00", "04:00").mean(axis=1).mean()

    good = kept.dropna(axis=1).iloc[:, :28]
    stuck = good.copy()
    stuck.iloc[:, :2] = 33.0
    assert night_mean(stuck) - night_mean(good) > 0.7
    checked = check_stations(stuck, AIR_TEMPERATURE)[0]
    assert night_mean(checked) == pytest.approx(night_mean(good), abs=0.1)


def test_a_core_that_is_hot_only_by_night_is_kept():
    readings = temperatures()
    readings["s0"] = readings.median(axis=1) + 4.5 - 4.5 * CYCLE[:, 0]
    assert check_stations(readings, AIR_TEMPERATURE)[1] == []


def test_some_days_of_sea_breeze_are_weather_if_another_station_has_them():
    readings = temperatures()
    readings.iloc[100:196, 0] -= 7
    assert listed(check_stations(readings, AIR_TEMPERATURE)[1]) == [("s0", "offset", 96)]
    readings.iloc[100:196, 1] -= 6
    assert check_stations(readings, AIR_TEMPERATURE)[1] == []


def test_two_sensors_that_are_always_off_do_not_vouch_for_each_other():
    readings = temperatures()
    readings[["s0", "s1"]] += 8
    faults = check_stations(readings, AIR_TEMPERATURE)[1]
    assert listed(faults) == [("s0", "offset", 336), ("s1", "offset", 336)]


def test_a_coarse_monitor_may_rest_at_its_lowest_reading():
    readings = concentrations()
    readings["s0"] = np.random.default_rng(3).choice([1, 2, 3], len(HOURS))
    readings.iloc[100:160, 0] = 1
    assert check_stations(readings, CONCENTRATION)[1] == []
    readings.iloc[100:160, 0] = 3
    assert [fault.kind for fault in check_stations(readings, CONCENTRATION)[1]] == ["flat_line"]
