import calendar

import numpy as np
import pandas as pd
import pytest

from urbanloom.air.measurements.averaging import average
from urbanloom.air.measurements.reading import read_measurements
from urbanloom.errors import InputError
from urbanloom.formats.source import Source

DAYS = np.array([calendar.monthrange(2023, month)[1] for month in range(1, 13)])
SEASON = 1 + 0.4 * np.cos(np.arange(12) * np.pi / 6)
YEAR = np.average(SEASON, weights=DAYS)


def tubes():
    """A triplicate, a site that measured in summer only, and one with a single month."""
    levels = {"A_1": (19, 12), "A_2": (20, 12), "A_3": (21, 12), "B": (30, 4), "C": (50, 1)}
    rows = [
        {
            "site": site,
            "lat": 50 + ord(site[0]) / 100,
            "lon": 4,
            "year": 2023,
            "month": month + 1,
            "no2": level * SEASON[month],
        }
        for site, (level, months) in levels.items()
        for month in (range(12) if months == 12 else range(4, 4 + months))
    ]
    return pd.DataFrame(rows)


def means(table, folder, pollutant="", **options):
    table.to_csv(folder / "tubes.csv", index=False)
    found = average(read_measurements(Source(folder / "tubes.csv"), None, pollutant), **options)
    return found.sites.set_index("site")["value"].to_dict(), found.warnings


def dated(table):
    start = pd.to_datetime(table[["year", "month"]].assign(day=1))
    return table.drop(columns=["year", "month"]).assign(
        start=start, end=start + pd.offsets.MonthBegin()
    )


def wide(table):
    named = table.assign(month=[f"{calendar.month_abbr[month]}-23" for month in table["month"]])
    return named.pivot(index=["site", "lat", "lon"], columns="month", values="no2").reset_index()


@pytest.mark.parametrize("layout", [lambda table: table, dated, wide])
def test_triplicates_days_bias_and_annualisation(tmp_path, layout):
    found, warnings = means(layout(tubes()), tmp_path, bias_factor=0.9)
    assert found == pytest.approx({"A": 18 * YEAR, "B": 27 * YEAR})
    assert warnings == ["Left out, since they measured for too short a time: C."]


def test_a_short_campaign_is_annualised_against_a_background_station(tmp_path):
    hours = pd.date_range("2023-01-01", "2023-12-31 23:00", freq="h")
    park = pd.DataFrame({"time": hours, "park": 10 * SEASON[hours.month - 1]})
    park.to_csv(tmp_path / "park.csv", index=False)
    summer = tubes().query("site == 'B'")
    found, _ = means(summer, tmp_path, background=Source(tmp_path / "park.csv"))
    assert found == pytest.approx({"B": 30 * YEAR})
    assert "not annual" in means(summer, tmp_path)[1][0]


def test_limits_of_detection_noise_and_bad_values(tmp_path):
    table = pd.DataFrame({"site": ["a", "a", "b"], "value": ["<4", "6", "5"]})
    assert means(table, tmp_path)[0] == {"a": 4, "b": 5}
    noise, _ = means(table.assign(value=[60, 70, 50]), tmp_path, "noise")
    assert noise == pytest.approx({"a": 67.404, "b": 50}, abs=1e-3)
    with pytest.raises(InputError, match=r'row 3: a level cannot be -99.*missing = \["-99"\]'):
        means(table.assign(value=[1, -99, 2]), tmp_path)
