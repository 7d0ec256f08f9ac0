"""Access and egress walks."""

import gzip
import json
from functools import partial

import numpy as np
import pandas as pd
import pytest
from numpy.lib.recfunctions import repack_fields

from tests.scenarios import SOUTH, WEST, module, parameters
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.day import TRIP, load_day, save_day
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.engines import Matsim
from urbanloom.mobility.formats.config import write_config
from urbanloom.mobility.formats.events import read_events
from urbanloom.mobility.formats.exports import write_events, write_trips
from urbanloom.mobility.formats.plans_writer import write_plans
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.matsim.translation import translate
from urbanloom.mobility.results.emissions import fleet_factors
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.scenario import read_scenario, write_scenario
from urbanloom.mobility.settings import default_config

EIGHT = 8 * 3600
# From link 00-10 to link 20-30: a second at each of two nodes, and 20 s on each of two links.
DRIVE_S = 42
WALKS = module("routing", accessEgressType="accessEgressModeToLink")
NO_WALKS = module("routing", accessEgressType="none")
WALK_COSTS = module(
    "scoring",
    parameters(
        "modeParams",
        mode="walk",
        constant=-0.25,
        marginalUtilityOfTraveling_util_hr=-12,
        marginalUtilityOfDistance_util_m=-0.001,
        dailyUtilityConstant=-0.5,
    ),
)


def one_trip(name="a", legs='<leg mode="car"/>', leaves=EIGHT):
    """Home lies 51 m beside its link. Work lies 50 m from its link's end, past the corner."""
    home = (
        f'<activity type="home" link="00-10" x="{WEST + 30}" y="{SOUTH - 51}" end_time="{leaves}"/>'
    )
    work = f'<activity type="work" link="20-30" x="{WEST + 630}" y="{SOUTH - 40}"/>'
    return f'<person id="{name}"><plan selected="yes">{home}{legs}{work}</plan></person>'


def walked_legs(start="00-10", route="00-10 10-20 20-30"):
    def walk(seconds, metres):
        route = f'<route type="generic" trav_time="{seconds}" distance="{metres}"/>'
        return f'<leg mode="walk">{route}</leg>'

    def stage(link):
        return f'<activity type="car interaction" link="{link}" max_dur="00:00:00"/>'

    drive = f'<leg mode="car"><route type="links">{route}</route></leg>'
    return walk(300, 250) + stage(start) + drive + stage("20-30") + walk(100, 80)


def first_trip(scenario):
    trip = simulate(scenario, iterations=0, seed=1)[0].day.trips[0]
    return trip["arrival_s"] - trip["departure_s"], round(trip["distance_m"], 2)


def keep(scenario, folder, iterations=0):
    run, learnt = simulate(scenario, iterations=iterations, seed=1)
    write_scenario(scenario, folder, partial(write_plans, learnt, scenario.roads))
    return run, learnt


# The walks are 66.3 and 65 m at 3 km/h. A car that has been walked to sets out a second later.
WITH_WALKS = (79 + 1 + DRIVE_S + 78, 531.3)


@pytest.mark.parametrize(
    ("modules", "options", "expected"),
    [
        ([WALKS], {}, WITH_WALKS),
        ([], {}, WITH_WALKS),
        ([module("planscalcroute", insertingAccessEgressWalk="true")], {}, WITH_WALKS),
        ([NO_WALKS], {}, (DRIVE_S, 400)),
        ([module("controler", firstIteration=0)], {}, (DRIVE_S, 400)),
        ([], {"rules_of_2019": True}, (DRIVE_S, 400)),
    ],
)
def test_walks_go_to_the_nearest_point_of_the_link(grid, modules, options, expected):
    grid.config(*modules)
    grid.plans([one_trip()])
    assert first_trip(grid.read(**options)) == expected


@pytest.mark.parametrize(
    ("kind", "walks_s"),
    [("walkConstantTimeToLink", 240), ("accessEgressModeToLinkPlusTimeConstant", 240 + 79 + 78)],
)
def test_links_may_state_the_time_to_a_parked_car(grid, kind, walks_s):
    grid.config(module("routing", accessEgressType=kind))
    grid.plans([one_trip()])
    with pytest.raises(InputError, match="it needs the attribute accesstime_car"):
        first_trip(grid.read())
    times = (
        '<attribute name="accesstime_car">60</attribute>'
        '<attribute name="egresstime_car">180</attribute>'
    )
    network = grid.folder / "network.xml"
    network.write_text(
        network.read_text().replace('"car"/>', f'"car"><attributes>{times}</attributes></link>'),
    )
    assert first_trip(grid.read())[0] == walks_s + 1 + DRIVE_S


def test_walks_that_a_plan_holds_are_walked_as_stated(grid):
    grid.config(NO_WALKS)
    grid.plans([one_trip(legs=walked_legs("10-20", "10-20 20-30"))])
    assert first_trip(grid.read()) == (300 + 1 + 21 + 100, 250 + 200 + 80)


def test_new_routes_get_walks_where_the_old_ones_had_them(grid):
    grid.plans([one_trip(legs=walked_legs())])
    grid.config(module("controler", firstIteration=0), strategies={"ReRoute": 1})
    without_config = {name: Source(grid.folder / f"{name}.xml") for name in ("network", "plans")}
    assert (
        read_scenario(sample_share=1, **without_config).config["routing"].get("accessEgressType")
        != "none"
    )
    scenario = grid.read()
    scenario.config["replanning"].params.clear()
    assert simulate(scenario, iterations=1, seed=1)[0].day.trips["access_s"].tolist() == [79]


@pytest.mark.parametrize(
    ("check", "expected"),
    [("reroute", WITH_WALKS), ("disable", (DRIVE_S, 400))],
)
def test_a_route_without_its_walks_is_made_anew(grid, check, expected):
    grid.config(WALKS, module("routing", accessEgressConsistencyCheck=check))
    grid.plans(
        [one_trip(legs='<leg mode="car"><route type="links">00-10 10-20 20-30</route></leg>')],
    )
    assert first_trip(grid.read()) == expected


def test_a_drive_to_a_station_is_not_taken_for_a_ride(grid):
    stage = '<activity type="pt interaction" link="10-20" max_dur="0"/>'
    grid.plans([one_trip(legs=f'<leg mode="car"/>{stage}<leg mode="pt"/>')])
    with pytest.raises(InputError, match=r"a trip by both car and pt \(person a\)"):
        first_trip(grid.read())


def test_walks_are_scored_as_legs_of_their_own(grid):
    def score(*modules):
        grid.config(WALKS, *modules)
        return simulate(grid.read(), iterations=0, seed=1)[0].iterations["mean_score"][0]

    grid.plans([one_trip()])
    expected = -2 * 0.25 - 6 * (79 + 78) / 3600 - 0.001 * 131.3 - 0.5
    assert score(WALK_COSTS) - score() == pytest.approx(expected)


def test_a_walk_is_neither_exhaust_nor_a_queue_and_its_events_read_back(grid, tmp_path):
    def grams(day):
        return LinkTraffic(day, scenario.roads, fleet_factors(len(scenario.roads))).grams

    grid.plans([one_trip()])
    grid.config(NO_WALKS)
    without = simulate(grid.read(), iterations=0, seed=1)[0].day
    grid.config(WALKS)
    scenario = grid.read()
    day = simulate(scenario, iterations=0, seed=1)[0].day
    again = read_events(
        Source(write_events(day, scenario.roads, tmp_path / "events.gz")),
        scenario.roads,
    )
    assert again.trips.tolist() == day.trips.tolist()
    assert np.array_equal(grams(again), grams(without))
    trips = pd.read_csv(write_trips(day, scenario.roads, tmp_path / "trips.csv.gz"), sep=";")
    assert trips[["modes", "trav_time"]].to_numpy().tolist() == [["walk-car-walk", "00:03:20"]]


def test_a_kept_scenario_means_what_it_meant(grid, tmp_path):
    grid.plans([one_trip()])
    keep(grid.read(), tmp_path / "walks")
    assert first_trip(read_scenario(Source(tmp_path / "walks"))) == WITH_WALKS
    assert (
        gzip.decompress((tmp_path / "walks/plans.xml.gz").read_bytes()).count(b"routingMode") == 3
    )
    # The first release kept a silent config, and had no walks.
    (grid.folder / "scenario.json").write_text(json.dumps({"format": 1, "rules_of_2019": False}))
    assert first_trip(grid.read()) == (DRIVE_S, 400)


def test_a_kept_day_without_the_fields_of_walks_opens(grid, tmp_path):
    scenario = grid.read()
    day = simulate(scenario, iterations=0, seed=1)[0].day
    with np.load(save_day(day, tmp_path / "day")) as saved:
        first_fields = list(TRIP.names[: TRIP.names.index("has_access")])
        np.savez(
            tmp_path / "old.npz",
            **{**saved, "trips": repack_fields(saved["trips"][first_fields])},
        )
    assert (
        load_day(Source(tmp_path / "old.npz"), len(scenario.roads)).trips.tolist()
        == day.trips.tolist()
    )


@pytest.mark.parametrize(
    ("options", "stated"),
    [({}, "accessEgressModeToLink"), ({"rules_of_2019": True}, "none")],
)
def test_a_jar_is_told_what_a_silent_config_means(grid, options, stated):
    grid.plans([one_trip()])
    config = grid.read(**options).config
    config["network"].params = config["plans"].params = {}
    assert (
        translate(config, old_dialect=False, iterations=0, seed=1)["routing"].get(
            "accessEgressType",
        )
        == stated
    )


def test_a_jar_that_cannot_route_walks_does_not_run_without_them(grid, jar, tmp_path):
    grid.plans([one_trip()])
    with pytest.raises(InputError, match="too old to route"):
        Matsim(Jar(jar, 1000), tmp_path)(grid.read(), (), 0, 1, lambda share: None)


@pytest.mark.slow
def test_matsim_runs_the_written_walks_to_the_same_second_and_score(grid, jar, tmp_path):
    grid.plans(one_trip(n, leaves=EIGHT + 3 * n) for n in range(40))
    grid.config(WALKS, WALK_COSTS)
    ours, _ = keep(grid.read(rules_of_2019=True), tmp_path / "kept")
    # The jar of 2019 cannot route walks, but it runs those that the plans hold.
    config = read_scenario(Source(tmp_path / "kept")).config
    config["routing"].params["accessEgressType"] = "none"
    write_config(config, tmp_path / "kept/config.xml")
    kept = read_scenario(Source(tmp_path / "kept"))
    theirs = Matsim(Jar(jar, 1000), tmp_path)(kept, (), 0, 1, lambda share: None).run
    times = ["departure_s", "access_s", "egress_s", "arrival_s"]
    assert theirs.day.trips[times].tolist() == ours.day.trips[times].tolist()
    assert theirs.iterations["mean_score"][0] == pytest.approx(
        ours.iterations["mean_score"][0],
        abs=1e-6,
    )


def test_a_jar_is_told_not_to_score_the_stop_between_a_walk_and_a_drive():
    config = translate(default_config(1), old_dialect=True, iterations=0, seed=1)
    (scoring,) = config["scoring"].named("scoringParameters")
    stage = {"activityType": "car interaction", "scoringThisActivityAtAll": "false"}
    assert stage in [activity.params for activity in scoring.named("activityParams")]
