"""Scenarios in study files, and the steps that they become."""

import pytest

from urbanloom.errors import InputError
from urbanloom.schema.messages import given, unpack
from urbanloom.schema.requests import make_request, settings_of
from urbanloom.schema.services import find_method
from urbanloom.schema.studies import parse_study

STEPS = """
name = "a"
[steps.roads]
run = "mobility.BuildNetwork"
osm = "town.osm"
[steps.people]
run = "mobility.Synthesise"
network = "@roads.network"
[steps.traffic]
run = "mobility.Simulate"
scenario = "@people.scenario"
[steps.noise]
run = "air.ModelNoise"
roads = "@traffic.links"
[steps.model]
run = "air.Train"
measurements = "tubes.csv"
roads = "@traffic.links"
[steps.air]
run = "air.Map"
model = "@model.model"
[steps.exposed]
run = "graph.Annotate"
graph = "graph.parquet"
noise = "@noise.day"
[steps.plans]
run = "optimiser.Optimise"
graph = "@exposed.graph"
origins = "homes.csv"
destinations = "shops.csv"
[scenarios.x]
"""


def requests(scenario, steps=STEPS):
    """Those of the scenario's steps, by name."""
    study = parse_study(steps + scenario)
    return {step.name: unpack(step.request) for step in study.steps if step.scenario}


def test_a_change_of_streets_reaches_every_model_but_none_that_learns_or_searches():
    made = requests('close = { streets = "High Street" }')
    assert set(made) == {"x-traffic", "x-noise", "x-air", "x-exposed", "x-plans-today", "x-impact"}
    assert (made["x-air"].model.file, made["x-air"].roads.file) == (
        "@model.model",
        "@x-traffic.links",
    )
    impact = made["x-impact"]
    assert (impact.people.file, impact.osm.file) == ("@people.homes", "town.osm")
    assert {level.name: level.after.file for level in impact.levels} == {
        "noise": "@x-noise.day",
        "air": "@x-air.concentration",
        "effort": "@x-plans-today.walks",
    }


def test_each_kind_goes_only_to_the_methods_that_take_it():
    made = requests(
        'cover = { tree = "park.gpkg", grass = { file = "verge.gpkg", width_m = 4 } }\n'
        'build = { file = "@plans.assets", keep = { plan = [21] } }'
    )
    assert set(made) == {"x-air", "x-plans-today", "x-impact"}
    assert [given(settings_of(change)) for change in made["x-air"].changes] == [
        {"cover": "grass", "width_m": 4},
        {"cover": "tree"},
    ]
    (build,) = made["x-plans-today"].changes
    assert (build.place.file, build.place.keep["plan"].values) == ("@plans.assets", ["21"])


def test_the_scenarios_window_is_the_default_of_each_change():
    made = requests(
        "start_hour = 7\nduration_h = 12\n"
        'one_way = [{ streets = ["A"], towards = "East" }]\n'
        'speed_limit = [{ file = "b.gpkg", streets = ["B"], kmh = 30, duration_h = 2 }]\n'
        'cover = { tree = "park.gpkg" }'
    )
    windows = {
        change.kind: given(change, "start_hour", "duration_h")
        for change in made["x-impact"].changes
    }
    assert windows == {
        "speed_limit": {"start_hour": 7, "duration_h": 2},
        "one_way": {"start_hour": 7, "duration_h": 12},
        "cover": {},
    }


def test_the_study_can_give_its_own_people_and_districts():
    impact = requests('close = "a.gpkg"\n[impact]\npeople = "p.tif"\ndistricts = "d.gpkg"')[
        "x-impact"
    ]
    assert (impact.people.file, impact.districts.file) == ("p.tif", "d.gpkg")


@pytest.mark.parametrize(
    ("scenario", "message"),
    [
        ("", "needs a change"),
        ("close = []", "needs a change"),
        ('clos = "a.gpkg"', "Did you mean 'close'"),
        ("close = { street = 'A' }", r"close\.street is not a known key\. Did you mean 'streets'"),
        ("close = { start_hour = 7 }", "close needs a place: a file, or streets"),
        ("close = { streets = [' '] }", "empty name"),
        ("close = { streets = ['A'], layer = 'b' }", "file is required"),
        ("speed_limit = [{ streets = ['A'] }]", r"speed_limit\[0\]\.kmh is required"),
        ("speed_limit = { streets = ['A'], kmh = 0 }", "kmh must be at least 3"),
        ("speed_limit = { streets = ['A'], kmh = '30' }", "kmh must be a number"),
        ("speed_limit = { streets = ['A'], kmh = nan }", "not a finite number"),
        ("one_way = { streets = ['A'], towards = 'up' }", "towards cannot be 'up'"),
        ("cover = { tree = { streets = ['A'] } }", "streets has no use here"),
        ("cover = { tree = { file = 'a', start_hour = 3 } }", "cover holds all day"),
        ("cover = 'a.gpkg'", r"cover\.cover is required"),
        ("cover = { file = 'a.gpkg' }", "needs a cover"),
        ("close = 'a'\n[impact]\ndistrict = 'b'", "Did you mean 'districts'"),
    ],
)
def test_a_wrong_scenario_gets_its_cause(scenario, message):
    with pytest.raises(InputError, match=message):
        requests(scenario)


def test_a_change_that_no_model_can_follow_is_refused():
    from_osm = STEPS.replace(
        '"tubes.csv"\nroads = "@traffic.links"', '"tubes.csv"\nroads = "a.osm"'
    )
    with pytest.raises(InputError, match=r"the model of steps\.air did not learn from that"):
        requests('close = "a.gpkg"', from_osm)
    only_noise = 'name = "a"\n[steps.a]\nrun = "air.ModelNoise"\nroads = "a"\n[scenarios.x]\n'
    with pytest.raises(InputError, match=r"needs a step that runs mobility\.Simulate"):
        requests('close = "a.gpkg"', only_noise)


def test_a_method_refuses_a_kind_that_it_does_not_take():
    values = {"model": "m", "changes": [{"kind": "close", "file": "a.gpkg"}]}
    with pytest.raises(InputError, match=r"cannot be of the kind close\. The choices are: cover"):
        make_request(find_method("thermal.Map").request, values)
