"""Impacts on a few streets, whose answers can be worked out by hand."""

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from pyproj import CRS

from urbanloom.city.indicators import Measure, write_indicators
from urbanloom.errors import InputError
from urbanloom.formats.rasters.writing import write_raster
from urbanloom.formats.source import Source
from urbanloom.impact.assessment import assess
from urbanloom.impact.comparison import Comparison
from urbanloom.impact.service import _in_words
from urbanloom.schema.requests import make_change
from urbanloom.spatial.grids import Grid

UTM = CRS.from_epsg(32632)
ORIGIN = np.array([500_000, 5_500_000])
# Each street runs from west to east: its name, its distance north, and where it starts and ends.
STREETS = [
    ("High Street", 0, 0, 100),
    ("High Street", 0, 100, 400),
    ("Back Lane", 200, 0, 400),
    ("Far Road", 1200, 0, 400),
    ("High Street", 1400, 0, 400),  # That of another village.
]
GRID = Grid.within(ORIGIN - 50, ORIGIN + np.array([450, 1450]), UTM, 1)


@pytest.fixture
def write(tmp_path):
    def write(name, /, **columns):
        gpd.GeoDataFrame(columns, crs=UTM).to_file(tmp_path / f"{name}.gpkg")
        return Source(tmp_path / f"{name}.gpkg")

    return write


@pytest.fixture
def people(write):
    places = ORIGIN + np.array([(50, 10), (300, -10), (200, 190), (200, 1210), (9000, 0)])
    counts = [10, 20, 40, 80, 160]
    return write(
        "people", people=counts, age=[5, 70, 30, 85, None], geometry=shapely.points(places)
    )


def links(write, name, flows, margins=None):
    """Both directions of each street, with half of the flow each."""
    lines = [
        shapely.LineString(ORIGIN + np.array([(west, north), (east, north)]))
        for _, north, west, east in STREETS
    ]
    columns = {
        "link": [str(number) for number in range(2 * len(STREETS))],
        "name": [street[0] for street in STREETS] * 2,
        "vehicles_per_day": np.tile(flows, 2) / 2,
    }
    if margins:
        columns["vehicles_margin"] = np.tile(margins, 2) / 2
    return write(name, **columns, geometry=[*lines, *shapely.reverse(lines)])


def raster(folder, name, by_north, grid=GRID):
    """A map whose value depends on the nearest of some distances north."""
    north = grid.middles()[:, 1].reshape(grid.shape) - ORIGIN[1]
    nearest = np.abs(north[..., None] - np.array(list(by_north))).argmin(axis=-1)
    values = np.array(list(by_north.values()), float)[nearest]
    return Source(write_raster([values], [name], grid, folder / name, "dB"))


def indicators(folder, step, today, after):
    sources = []
    for side, measures in (("today", today), ("after", after)):
        (folder / step / side).mkdir(parents=True)
        sources.append(Source(write_indicators(measures, folder / step / side)))
    return Comparison(step, "", *sources)


def measure(value, **fields):
    return Measure(
        **{"name": "a", "title": "A", "unit": "kg", "better": "lower"} | fields, value=value
    )


def test_traffic_by_named_street_counts_people_and_leaves_out_chance(write, people, tmp_path):
    today = links(write, "today", [1000, 1000, 200, 3000, 5000])
    after = links(write, "after", [0, 600, 900, 3400, 5200], margins=[50, 50, 50, 450, 0])
    traffic = [Comparison("day", "vehicles", today, after)]
    impact = assess([], [], traffic, tmp_path / "maps", people=people)

    streets = impact.streets
    assert streets["name"].tolist() == ["High Street", "Back Lane", "Far Road", "High Street"]
    # Far Road's rise is within chance, and the last is under a tenth of today's traffic.
    assert streets["vehicles_change"].tolist() == [-(100 * 1000 + 300 * 400) / 400, 700, 0, 0]
    assert streets["people"].tolist() == [30, 40, 80, 0]
    assert streets["vehicles_gain"].tolist() == [30, 0, 0, 0]
    assert streets["vehicles_lose"].tolist() == [0, 40, 0, 0]
    ages = impact.ages.set_index("age_group")
    assert ages["vehicles_change"].dropna().to_dict() == {
        "under 18": -1000,
        "18 to 64": 700,
        "65 to 79": -400,
        "80 and over": 0,
    }
    assert np.isnan(ages.loc["unknown", "vehicles_gain"])  # They live far from any street.


def test_a_level_changes_only_beyond_its_margin_and_its_least_change(write, people, tmp_path):
    today = raster(tmp_path, "today", {0: 60, 200: 50, 1200: 40, 1400: 40})
    after = raster(tmp_path, "after", {0: 54, 200: 50.5, 1200: 44, 1400: 42})
    margin = raster(tmp_path, "margin", {0: 1, 200: 0.1, 1200: 5, 1400: 0})
    noise = [Comparison("noise", "noise", today, after, margin)]
    same_links = links(write, "links", [1] * 5)
    traffic = [Comparison("day", "vehicles", same_links, same_links)]
    x, y = ORIGIN
    halves = [shapely.box(x, y + north - 100, x + 400, y + north + 300) for north in (0, 1200)]
    districts = write("districts", name=["South", "Upper"], geometry=halves)
    impact = assess([], noise, traffic, tmp_path / "maps", people=people, districts=districts)

    assert impact.streets["noise_change_db"].tolist() == [-6, 0, 0, 2]
    south, upper = impact.districts.itertuples()
    assert (south.people, south.noise_gain, south.noise_lose) == (70, 30, 0)
    assert south.noise_change_db == pytest.approx(-6 * 30 / 70, abs=1e-3)
    assert (upper.people, upper.noise_lose) == (80, 0)
    with rasterio.open(tmp_path / "maps/noise.tif") as file:
        assert np.unique(file.read(1)).tolist() == [-6, 0, 2]

    finer = assess([], noise, [], tmp_path / "finer", people=people, least_changes={"noise": 0.2})
    assert finer.ages["noise_lose"].sum() == 40


@pytest.mark.parametrize(
    ("after", "verdict", "interval"),
    [
        (measure(90), "better", (-10, -10)),
        (measure(90, better="higher"), "worse", (-10, -10)),
        (measure(100), "no change", (0, 0)),
        (measure(90, margin=11), "no change", (-21, 1)),
        (measure(90, least_change=11), "no change", (-10, -10)),
        (measure(90, change=4, margin=1), "worse", (3, 5)),
        (measure(90, change=4), "unknown", (None, None)),
        (measure(None, basis="Not learnt."), "unknown", (None, None)),
        (measure(90, unit="t"), "unknown", (None, None)),
    ],
)
def test_verdicts(tmp_path, after, verdict, interval):
    pair = indicators(tmp_path, "step", [measure(100)], [after])
    (indicator,) = assess([pair], [], [], tmp_path / "maps").indicators
    assert (indicator.verdict, indicator.interval, indicator.today) == (verdict, interval, 100)
    assert bool(indicator.basis) == (verdict == "unknown")


def test_what_rests_on_a_level_shares_its_margin_or_is_unknown_with_it(people, tmp_path):
    level = raster(tmp_path, "level", {0: 30})
    levels = [
        Comparison("air", "air", level, level),
        Comparison("noise", "noise", level, level, raster(tmp_path, "margin", {0: 0.5})),
    ]
    today = [measure(60, name=name, rests_on=name) for name in ("air", "noise", "heat")]
    after = [measure(59.7, name=name, rests_on=name) for name in ("air", "noise", "heat")]
    pairs = [
        indicators(tmp_path, "air", [measure(30)], [measure(None, basis="Not learnt.")]),
        indicators(tmp_path, "walks", today, after),
    ]
    impact = assess(pairs, levels, [], tmp_path / "maps", people=people)
    verdicts = [indicator.verdict for indicator in impact.indicators]
    assert verdicts == ["unknown", "unknown", "no change", "better"]
    assert impact.ages["air_gain"].isna().all()


def test_a_walk_that_becomes_possible_is_a_gain_without_a_size(write, people, tmp_path):
    origins = shapely.points(ORIGIN + np.array([(50, 0), (300, 0), (200, 200), (200, 1200)]))
    today = write("today", effort=[10, None, 10, None], geometry=origins)
    after = write("after", effort=[8, 25, None, None], geometry=origins)
    ages = assess([], [Comparison("w", "effort", today, after)], [], tmp_path, people=people).ages
    assert (ages["effort_gain"].sum(), ages["effort_lose"].sum()) == (30, 40)
    assert ages["effort_change_min"].dropna().tolist() == [-2, 0]


def test_people_by_area_are_spread_over_it(write, tmp_path):
    today = raster(tmp_path, "today", {0: 60, 200: 60})
    after = raster(tmp_path, "after", {0: 50, 200: 60})
    block = write("block", population=[1000], geometry=[shapely.box(*ORIGIN, *ORIGIN + 400)])
    impact = assess([], [Comparison("n", "noise", today, after)], [], tmp_path / "m", people=block)
    assert impact.people.sum() == pytest.approx(1000)
    assert impact.people[impact.effects[0].at_homes < 0].sum() == pytest.approx(250)


def test_two_runs_of_traffic_are_labelled(write, tmp_path):
    today = links(write, "today", [1000] * 5)
    runs = [
        Comparison(step, "vehicles", today, links(write, step, [flow] * 5))
        for step, flow in (("short", 500), ("long", 2000))
    ]
    streets = assess([], [], runs, tmp_path).streets
    assert "vehicles_change" not in streets
    assert (streets["short_vehicles_change"][0], streets["long_vehicles_change"][0]) == (-500, 1000)


def test_outputs_that_do_not_match_are_refused(write, tmp_path):
    today = raster(tmp_path, "today", {0: 60})
    coarse = raster(tmp_path, "coarse", {0: 60}, Grid.within(ORIGIN, ORIGIN + 400, UTM, 10))
    with pytest.raises(InputError, match=r"coarse\.tif: its cells are not those of today's"):
        assess([], [Comparison("n", "noise", today, coarse)], [], tmp_path / "maps")
    with pytest.raises(InputError, match="needs a name"):
        assess([], [Comparison("n", "../noise", today, today)], [], tmp_path / "maps")

    first = links(write, "first", [1] * 5)
    gpd.read_file(first.path)[::-1].to_file(tmp_path / "other.gpkg")
    with pytest.raises(InputError, match="its links are not those of today's run"):
        assess(
            [], [], [Comparison("d", "vehicles", first, Source(tmp_path / "other.gpkg"))], tmp_path
        )

    row = {"name": "a", "title": "A", "unit": "", "better": "up", "value": 1}
    pd.DataFrame([row]).to_csv(tmp_path / "a.csv", index=False)
    table = Source(tmp_path / "a.csv")
    with pytest.raises(InputError, match="row 2: better must be lower or higher"):
        assess([Comparison("s", "", table, table)], [], [], tmp_path)


def test_a_dual_carriageway_counts_both_directions(write, tmp_path):
    courses = [
        ("Ring Road", (0, 0), (400, 0)),
        ("Ring Road", (400, 15), (100, 15)),
        ("Ring Road", (100, 15), (0, 15)),
        ("Side Street", (400, -20), (0, -20)),  # One-way and opposite, but another street.
    ]

    def run(name, flows):
        lines = [shapely.LineString(ORIGIN + np.array(ends)) for _, *ends in courses]
        names = [course[0] for course in courses]
        return write(name, link=list("abcd"), name=names, vehicles_per_day=flows, geometry=lines)

    today = run("today", [9000, 7000, 7000, 500])
    after = run("after", [6000, 5000, 5000, 900])
    streets = assess([], [], [Comparison("day", "vehicles", today, after)], tmp_path).streets
    assert streets["vehicles_today"].tolist() == [16_000, 500]
    assert streets["vehicles_change"].tolist() == [-5000, 400]


def test_people_outside_the_districts_or_the_map_are_not_lost_quietly(write, people, tmp_path):
    today = links(write, "today", [1000] * 5)
    traffic = [Comparison("day", "vehicles", today, today)]
    south = write("south", name=["South"], geometry=[shapely.box(*ORIGIN - 50, *ORIGIN + 400)])
    (warning,) = assess([], [], traffic, tmp_path, people=people, districts=south).warnings
    assert warning.startswith("240 of 310 people live in no district")

    far = write("far", people=[5], geometry=[shapely.Point(ORIGIN + 50_000)])
    for nobody in (far, raster(tmp_path, "empty", {0: 0})):
        with pytest.raises(InputError, match="nobody in it lives on the map"):
            assess([], [], traffic, tmp_path, people=nobody)


@pytest.mark.parametrize(
    ("kind", "table", "words"),
    [
        ("close", {"file": "a.gpkg"}, "close: as drawn in its file"),
        (
            "speed_limit",
            {"streets": ["Mill Lane"], "kmh": 30, "start_hour": 7.5, "duration_h": 2},
            "speed limit: Mill Lane (kmh = 30), from 07:30 to 09:30",
        ),
    ],
)
def test_a_change_in_words(kind, table, words):
    assert _in_words(make_change(kind, table, "")) == words


@pytest.mark.parametrize(
    "tags", [{"bridge": [True, False]}, {"tunnel": [True, False]}, {"highway": ["motorway", ""]}]
)
def test_nobody_lives_on_a_road_without_doors(write, tags, tmp_path):
    lines = [shapely.LineString(ORIGIN + np.array([(0, y), (400, y)])) for y in (0, 40)]
    columns = {"link": ["a", "b"], "name": ["Ring", "Lane"], "vehicles_per_day": [900, 90]}
    today = write("today", **columns, **tags, geometry=lines)
    home = write("home", people=[3], geometry=[shapely.Point(ORIGIN + 10)])
    impact = assess([], [], [Comparison("day", "vehicles", today, today)], tmp_path, people=home)
    assert impact.streets["people"].tolist() == [0, 3]


def test_two_separate_runs_differ_only_beyond_their_sampling_error(write, tmp_path):
    lines = [shapely.LineString(ORIGIN + np.array([(0, y), (400, y)])) for y in (0, 200)]

    def run(name, cars):
        flows = np.array(cars) * 25
        return write(name, link=["a", "b"], entered=cars, vehicles_per_day=flows, geometry=lines)

    # The margins are 1.96 √50 = 14 and 1.96 √60 = 15 cars.
    pair = Comparison("day", "vehicles", run("today", [20, 20]), run("after", [30, 40]))
    assert assess([], [], [pair], tmp_path).streets["vehicles_change"].tolist() == [0, 500]


def test_empty_country_does_not_narrow_the_margin_of_walks(write, tmp_path):
    level = raster(tmp_path, "level", {0: 60})
    margin = raster(tmp_path, "margin", {0: 1, 200: 0})  # 150 m of the map's 1,500 m.
    home = write("home", people=[3], geometry=[shapely.Point(ORIGIN + 10)])
    sides = [[measure(value, rests_on="noise")] for value in (60, 59.5)]
    pairs = [indicators(tmp_path, step, *sides) for step in ("noise", "walks")]
    levels = [Comparison("noise", "noise", level, level, margin)]
    impact = assess(pairs, levels, [], tmp_path / "maps", people=home)
    assert [indicator.margin for indicator in impact.indicators] == pytest.approx([0.1, 1])
