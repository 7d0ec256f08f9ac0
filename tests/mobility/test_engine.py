import networkx as nx
import numpy as np
import pytest

from tests.scenarios import SOUTH, WEST, commuter, module, parameters, person, real
from urbanloom.mobility.closures import Closure, Zone
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.results.tables import leg_table


def legs(scenario, closures=(), iterations=0):
    return leg_table(
        simulate(scenario, closures, iterations=iterations, seed=1)[0].day, scenario.roads
    )


def closing(scenario, links, start_h, end_h):
    return Closure(Zone.of_links(links, scenario.roads), start_h * 3600, end_h * 3600)


def test_routes_are_as_short_as_networkx_finds(shared):
    scenario = real(shared, "cottbus20", plans="cottbus/plans-car-20pct.xml.gz")
    roads, plans = scenario.roads, simulate(scenario, iterations=0, seed=1)[1].plans
    cost = roads.free_s * 12 / 3600 + roads.length_m * 0.0002
    graph = nx.MultiDiGraph(
        (roads.tail[n], roads.head[n], {"weight": cost[n]})
        for n in np.flatnonzero(roads.allows("car"))
    )
    for step in plans.steps[0][plans.steps[0]["links"] > 1][::90]:
        route = plans.routes[step["route"] : step["route"] + step["links"]]
        assert (roads.head[route[:-1]] == roads.tail[route[1:]]).all()
        shortest = nx.shortest_path_length(
            graph, roads.head[route[0]], roads.tail[route[-1]], "weight"
        )
        assert cost[route[1:-1]].sum() == pytest.approx(shortest, rel=1e-4)


def test_a_link_lets_cars_out_at_its_capacity(grid):
    grid.plans(commuter(n, "00-10", "20-30") for n in range(30))
    arrivals = np.sort(legs(grid.read()).query("leg == 0")["arrival_s"])
    assert arrivals[0] == 8 * 3600 + 2 * 21
    assert np.diff(arrivals)[1:].tolist() == [4] * 28  # 900 an hour.


def test_change_events_slow_a_link_for_a_while(grid):
    change = (
        '<networkChangeEvent startTime="{}"><link refId="20-30"/>'
        '<freespeed type="{}" value="{}"/></networkChangeEvent>'
    )
    grid.write(
        "slow.xml",
        "networkChangeEvents",
        "",
        change.format("9:00", "absolute", 10) + change.format("7:00", "scaleFactor", 0.1),
    )
    grid.config(module("network", inputChangeEventsFile="slow.xml", timeVariantNetwork="true"))
    grid.plans(commuter(hour, "10-20", "20-30", f"{hour}:00:00") for hour in (6, 8, 10))
    found = legs(grid.read()).query("leg == 0")
    assert (found["arrival_s"] - found["departure_s"]).tolist() == [21, 201, 21]


def test_who_does_not_arrive_by_the_end_is_stuck_and_pays_for_it(grid):
    grid.config(module("qsim", endTime="17:00:30"))
    run, _ = simulate(grid.read(), iterations=0, seed=1)
    assert (run.day.stuck, run.day.arrived.tolist()) == (1, [True, False])
    assert run.iterations["mean_score"][0] < -18 * 24 + 150
    assert run.day.trips["passages"][1] == 3


def test_the_same_seed_gives_the_same_day_and_another_does_not(grid):
    grid.commuters(200)
    scenario = grid.read()
    first, again, other = (
        simulate(scenario, iterations=8, seed=seed)[0].day.trips for seed in (1, 1, 2)
    )
    assert first.tolist() == again.tolist() != other.tolist()


def test_drivers_go_round_a_closure_only_while_it_lasts(grid):
    grid.plans(commuter(hour, "00-10", "30-40", f"{hour}:00:00") for hour in (6, 8, 9))
    scenario = grid.read()
    to_work = legs(scenario, [closing(scenario, ["20-30"], 7, 9)]).query("leg == 0")
    assert to_work["distance_m"].tolist() == [600, 1000, 600]


def test_a_driver_with_no_way_round_waits_and_blocks_nobody(grid):
    grid.plans(
        [commuter("trapped", "00-10", "20-30"), commuter("behind", "00-10", "20-21", "08:00:05")]
    )
    scenario = grid.read()
    arrivals = (
        legs(scenario, [closing(scenario, ["20-30"], 7, 10)])
        .query("leg == 0")["arrival_s"]
        .tolist()
    )
    assert arrivals == [10 * 3600 + 21, 8 * 3600 + 5 + 42]


def test_a_closure_that_nobody_meets_changes_nothing(grid):
    grid.commuters(300)
    scenario = grid.read()
    assert legs(scenario, [closing(scenario, ["22-32"], 1, 2)], 10).equals(legs(scenario, (), 10))


def test_a_car_is_never_left_behind_nor_used_by_someone_without_one(grid):
    day = [
        ("home", "00-10", "7:00"),
        ("work", "40-50", "12:00"),
        ("shopping", "44-45", "13:00"),
        ("work", "40-50", "17:00"),
    ]
    grid.plans(
        person(
            n, *day, ("home", "00-10", None), mode="walk", carAvail="never" if n % 2 else "always"
        )
        for n in range(100)
    )
    grid.config(
        module("subtourModeChoice", considerCarAvailability="true"),
        strategies={"SubtourModeChoice": 1},
    )
    population = simulate(grid.read(), iterations=20, seed=1)[1]
    days = np.array(population.modes)[population.plans.steps["mode"]].reshape(-1, 100, 5)[:5, :, :4]
    assert "car" in days[:, ::2]
    assert "car" not in days[:, 1::2]
    for out, to_shop, from_shop, back in days.reshape(-1, 4):
        assert (out, to_shop) == (back, from_shop)
        assert to_shop not in ("car", "bike") or to_shop == out
    assert (days[..., 0] != days[..., 1]).any()


def test_shoppers_keep_their_shop_until_it_is_closed_off(grid):
    shops = ["22-32", "24-34", "41-42"]
    grid.plans(
        person(
            n,
            ("home", "00-10", "10:00"),
            ("shopping", shops[n % 3], "11:00"),
            ("home", "00-10", None),
        )
        for n in range(150)
    )
    grid.config(strategies={"BestScore": 0.7, "ReRoute": 0.1})
    scenario = grid.read(place_weight=0.2)

    def customers(closures):
        return (legs(scenario, closures, 30).query("leg == 0")["to_link"] == "22-32").sum()

    assert 40 <= customers(()) <= 60
    assert customers([closing(scenario, ["22-32"], 6, 20)]) <= 5


def test_subpopulations_follow_their_own_strategies(grid):
    grid.plans(
        commuter(n, "00-10", "40-50", **({"subpopulation": "fixed"} if n % 2 else {}))
        for n in range(40)
    )
    keep = parameters(
        "strategysettings", strategyName="KeepLastSelected", weight=1, subpopulation="fixed"
    )
    grid.config(module("replanning", keep), strategies={"TimeAllocationMutator": 1})
    moved = legs(grid.read(), (), 3).query("leg == 0")["departure_s"].to_numpy() != 8 * 3600
    assert moved[::2].all()
    assert not moved[1::2].any()


def test_transit_follows_the_timetable_and_changes_lines(grid):
    def line(name, stops, minutes, departures):
        calls = "".join(
            f'<stop refId="{s}" departureOffset="0:{m}"/>'
            for s, m in zip(stops, minutes, strict=True)
        )
        runs = "".join(f'<departure id="{time}" departureTime="{time}"/>' for time in departures)
        route = f"<routeProfile>{calls}</routeProfile><departures>{runs}</departures>"
        return f'<transitLine id="{name}"><transitRoute id="r">{route}</transitRoute></transitLine>'

    places = {"a": (100, 0), "b": (1000, 0), "c": (1000, 50), "d": (1000, 900)}
    stops = "".join(
        f'<stopFacility id="{name}" x="{WEST + x}" y="{SOUTH + y}"/>'
        for name, (x, y) in places.items()
    )
    lines = line("east", "ab", (0, 2), ["7:55", "8:05"]) + line(
        "north", "cd", (0, 3), ["8:08", "8:10", "8:20"]
    )
    grid.write(
        "schedule.xml", "transitSchedule", "", f"<transitStops>{stops}</transitStops>{lines}"
    )
    grid.config(
        module("transit", useTransit="true", transitScheduleFile="schedule.xml"),
        module("transitRouter", searchRadius=100, extensionRadius=10),
    )
    grid.plans([commuter("a", "00-10", "54-55", mode="pt")])
    there, back = legs(grid.read()).itertuples()
    # The walk from b to c takes 78 s, so the 8:08 is missed.
    assert (there.mode, there.arrival_s, there.distance_m) == (
        "pt",
        8 * 3600 + 13 * 60,
        900 + 65 + 850,
    )
    assert back.mode == "walk"
