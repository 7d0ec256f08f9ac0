"""MATSim's files as other releases and tools write them."""

import networkx as nx
import numpy as np
import pytest
from pyproj import Transformer

from tests.scenarios import SOUTH, WEST, commuter, module, parameters, person
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.formats.counts import read_counts
from urbanloom.mobility.formats.crs_names import named_crs
from urbanloom.mobility.formats.network import read_network
from urbanloom.mobility.results.counts import compare_counts
from urbanloom.mobility.results.emissions import fleet_factors
from urbanloom.mobility.results.link_traffic import LinkTraffic


def run(scenario, iterations=0):
    return simulate(scenario, iterations=iterations, seed=1)[0]


def mode_params(mode, **keys):
    return parameters("modeParams", mode=mode, **keys)


@pytest.mark.parametrize(
    ("mode", "old", "new"),
    [
        ("car", {"traveling": -40}, {"marginalUtilityOfTraveling_util_hr": -40}),
        (
            "walk",
            {"travelingWalk": -9, "constantWalk": -2},
            {"marginalUtilityOfTraveling_util_hr": -9, "constant": -2},
        ),
        ("pt", {"monetaryDistanceRatePt": -0.01}, {"monetaryDistanceRate": -0.01}),
        (
            "bike",
            {"marginalUtlOfDistance_bike": -0.01},
            {"marginalUtilityOfDistance_util_m": -0.01},
        ),
    ],
)
def test_old_scoring_keys_score_as_their_parameter_sets(grid, mode, old, new):
    def score(*modules):
        grid.config(*modules)
        return run(grid.read()).iterations["mean_score"][0]

    grid.plans([commuter("a", "00-10", "40-50", mode=mode)])
    assert (
        score(module("scoring", **old))
        == score(module("scoring", mode_params(mode, **new)))
        < score() - 1
    )


def test_an_old_key_that_contradicts_a_parameter_set_is_refused(grid):
    grid.config(module("scoring", mode_params("car", constant=-1), constantCar=-2))
    with pytest.raises(InputError, match=r"scoring\.constantCar is -2, but constant of car is -1"):
        grid.read()


@pytest.mark.parametrize("key", ["walkSpeed", "teleportedModeSpeed_walk"])
def test_old_routing_keys_set_speed_and_detour(grid, key):
    grid.config(module("planscalcroute", beelineDistanceFactor=1.5, **{key: 2}))
    grid.plans([commuter("a", "00-10", "40-50", mode="walk")])
    assert run(grid.read()).day.trips["arrival_s"][0] == 8 * 3600 + 800 * 1.5 / 2


def test_old_names_of_modules_and_strategies_are_read(grid):
    old = (
        module("changeLegMode", modes="car,bike"),
        module("facilities", addEmptyActivityOption="false"),
    )
    grid.config(*old, module("scenario", useLanes="false"), strategies={"ChangeLegMode": 1})
    assert run(grid.read(), 2).iterations["share_bike"][1] == 1


@pytest.mark.parametrize(
    ("name", "x", "y", "lon", "lat"),
    [
        ("gk3", 3_500_000, 5_540_000, 9, 50),
        ("DHDN_GK4", 4_500_000, 5_540_000, 12, 50),
        ("SA_Lo19", -53_000, -3_755_000, 18.43, -33.92),
        ("WGS84_SA_Albers", 0, -2_700_000, 24, -24.9),
        ("WGS84_Albers", 0, 0, 25, 0),
        ("WGS84_TM", 28_001, 38_744, 103.83, 1.37),
        ("PCS_ITRF2000_TM_UOS", 400_000, 600_000, 128, 38),
        ("EPSG5514_KROVAK", -743_000, -1_043_000, 14.42, 50.09),
        ("WGS84_UTM35S", 500_000, 7_100_000, 27, -26.22),
    ],
)
def test_matsims_names_of_coordinate_systems_lie_where_they_should(tmp_path, name, x, y, lon, lat):
    crs = named_crs(Source(tmp_path), name)
    assert Transformer.from_crs(crs, 4326, always_xy=True).transform(x, y) == pytest.approx(
        (lon, lat),
        abs=0.1,
    )


def test_an_unknown_crs_is_blamed_on_the_config_unless_the_network_is_given_one(grid):
    grid.edit("config.xml", "EPSG:32631", "town grid")
    with pytest.raises(InputError, match=r"config\.xml: 'town grid' is not a known crs"):
        grid.read()
    assert (
        grid.read(network=Source(grid.folder / "network.xml", crs="EPSG:32631")).roads.crs.to_epsg()
        == 32631
    )


def test_what_a_person_knows_is_no_part_of_the_day(grid):
    known = '<knowledge><activity type="shop"><location id="7"/></activity></knowledge>'
    home = '<act type="home" link="00-10" end_time="8:00"/>'
    day = f'{home}<leg mode="car"/><act type="work" link="30-40"/>'
    persons = "".join(f'<person id="{name}">{known}<plan>{day}</plan></person>' for name in "ab")
    grid.write("plans.xml", "plans", "plans_v4", persons)
    assert run(grid.read()).day.trips["distance_m"].tolist() == [600, 600]


def keep_links(grid, wanted):
    network = grid.folder / "network.xml"
    text = network.read_text()
    for link in set(grid.links) - set(wanted):
        start = text.index(f'<link id="{link}"')
        text = text[:start] + text[text.index("/>", start) + 2 :]
    network.write_text(text)


def test_routes_on_streets_with_no_way_back_are_the_shortest(grid):
    random = np.random.default_rng(1)
    links = [link for link in grid.links if link[:2] < link[3:] or random.random() < 0.2]
    keep_links(grid, links)
    graph = nx.DiGraph(link.split("-") for link in links)
    lengths = dict(nx.all_pairs_shortest_path_length(graph))
    trips = [(a, b) for a in links for b in links if a != b and b[:2] in lengths[a[3:]]][::7]
    grid.plans(person(n, ("home", a, "8:00"), ("work", b, None)) for n, (a, b) in enumerate(trips))
    expected = [200 * (lengths[a[3:]][b[:2]] + 1) for a, b in trips]
    assert run(grid.read()).day.trips["distance_m"].tolist() == expected


def test_on_a_corridor_only_a_trip_without_a_way_is_refused(grid):
    keep_links(grid, ["00-10", "10-20", "20-30", "30-40", "40-50", "50-40"])
    grid.plans([person("a", ("home", "00-10", "8:00"), ("work", "20-30", None))])
    grid.edit("plans.xml", 'link="00-10"', f'x="{WEST + 10}" y="{SOUTH}"')
    assert run(grid.read(), 3).day.trips["distance_m"].tolist() == [400]
    grid.plans([commuter("a", "00-10", "20-30")])
    with pytest.raises(
        InputError,
        match=r"person a: .* link 20-30, which is cut off for car from .* 00-10",
    ):
        grid.read()
    grid.plans([commuter("a", "00-10", "20-30", mode="walk")])
    grid.config(strategies={"ChangeTripMode": 1})
    assert run(grid.read()).day.stuck == 0
    with pytest.raises(InputError, match="cut off for car"):
        run(grid.read(), 1)


def ride(grid, *, boarding="", alighting="", between="", more=""):
    """The minutes from 8:00 until arrival, by two lines that meet at stop b."""

    def line(name, stops, departures):
        runs = "".join(f'<departure id="{time}" departureTime="{time}"/>' for time in departures)
        route = f"<routeProfile>{stops}</routeProfile><departures>{runs}</departures>"
        return f'<transitLine id="{name}"><transitRoute id="r">{route}</transitRoute></transitLine>'

    def calls(start, end, first="", last=""):
        departure = f'<stop refId="{start}" departureOffset="0" {first}/>'
        return f'{departure}<stop refId="{end}" arrivalOffset="0:02" {last}/>'

    places = {"a": (100, 0), "b": (1000, 0), "c": (1000, 900)}
    stops = "".join(
        f'<stopFacility id="{name}" x="{WEST + x}" y="{SOUTH + y}"/>'
        for name, (x, y) in places.items()
    )
    lines = line("east", calls("a", "b"), ["8:00"]) + line("slow", calls("b", "c"), ["8:10"])
    lines += line("fast", calls("b", "c", boarding, alighting), ["8:03"]) + line(
        "odd",
        more,
        ["8:00"],
    )
    changes = f"<minimalTransferTimes>{between}</minimalTransferTimes>"
    grid.write(
        "schedule.xml",
        "transitSchedule",
        "",
        f"<transitStops>{stops}</transitStops>{changes}{lines}",
    )
    grid.config(module("transit", useTransit="true", transitScheduleFile="schedule.xml"))
    grid.plans([commuter("a", "00-10", "54-55", mode="pt")])
    return (run(grid.read()).day.trips["arrival_s"][0] - 8 * 3600) / 60


@pytest.mark.parametrize(
    ("stated", "minutes"),
    [
        ({"more": '<stop refId="a"/>'}, 5),
        ({"boarding": 'allowBoarding="false"'}, 12),
        ({"alighting": 'allowAlighting="false"'}, 12),
        ({"between": '<relation fromStop="b" toStop="b" transferTime="90"/>'}, 12),
    ],
)
def test_a_schedule_says_where_and_how_fast_one_may_change(grid, stated, minutes):
    assert ride(grid, **stated) == minutes


def compared(grid, source):
    """Ten cars enter link 20-30 just after 8:00."""
    grid.plans(commuter(n, "00-10", "40-50") for n in range(10))
    scenario = grid.read()
    tally = LinkTraffic(run(scenario).day, scenario.roads, fleet_factors(len(scenario.roads)))
    table, _ = compare_counts(read_counts(source, scenario.roads), tally, 1)
    return (
        table[["hour", "duration_h", "counted", "simulated"]]
        .fillna(-1)
        .to_numpy()
        .round(6)
        .tolist()
    )


def measurements(interval, values, mode="car", kind="volumes"):
    inside = "".join(f'<value t="{start_s}" val="{value}"/>' for start_s, value in values.items())
    opening = f'<measurements type="{kind}" networkMode="{mode}" interval="{interval}">'
    return f"{opening}{inside}</measurements>"


def counts_v2(grid, inside):
    location = f'<location refType="link" refId="20-30" id="bridge">{inside}</location>'
    return Source(grid.write("counts.xml", "counts", "", location))


@pytest.mark.parametrize(
    ("interval", "values", "expected"),
    [
        (3600, {28_800: 12, 32_400: 1}, [[8, 1, 12, 10], [9, 1, 1, 0]]),
        (1800, {28_800: 7, 30_600: 5, 34_200: 1}, [[8, 1, 12, 10], [9.5, 0.5, 1, 0]]),
        (7200, {25_200: 12}, [[7, 2, 12, 10]]),
        (86_400, {0: 12}, [[-1, 24, 12, 10]]),
    ],
)
def test_counts_of_version_2_are_compared_in_their_own_intervals(grid, interval, values, expected):
    others = measurements(3600, {28_800: 99}, "truck") + measurements(
        3600,
        {28_800: 50},
        kind="velocities",
    )
    assert compared(grid, counts_v2(grid, measurements(interval, values) + others)) == expected


def test_counts_of_other_traffic_alone_are_named(grid):
    with pytest.raises(
        InputError,
        match="it holds volumes of truck at a link, but only volumes of car",
    ):
        compared(grid, counts_v2(grid, measurements(3600, {0: 1}, "truck")))


@pytest.mark.parametrize(
    ("text", "keys", "expected"),
    [
        ("link,count (veh/h)\n20-30,2", {}, [-1, 24, 48, 10]),
        ("link,count\n20-30,2", {"unit": "vehicles/h"}, [-1, 24, 48, 10]),
        ("link,count_per_day\n20-30,2", {}, [-1, 24, 2, 10]),
        ("link,hour,count_per_hour\n20-30,08:00,2", {}, [8, 1, 2, 10]),
        ("link,hour,count\n20-30,8,2", {"scale": 100}, [8, 1, 200, 10]),
    ],
)
def test_a_table_of_counts_may_state_its_unit(grid, text, keys, expected):
    (grid.folder / "counts.csv").write_text(text)
    assert compared(grid, Source(grid.folder / "counts.csv", **keys)) == [expected]


def test_counts_split_by_kind_of_vehicle_are_not_each_taken_for_all_cars(grid):
    (grid.folder / "counts.csv").write_text("link,hour,class,count\n20-30,8,car,9\n20-30,8,hgv,1")
    with pytest.raises(InputError, match=r"row 3: .*They differ in the column class"):
        compared(grid, Source(grid.folder / "counts.csv"))


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        (
            f'"22" x="{WEST + 400}"',
            f'"22" x="{WEST + 38_400}"',
            r"link \S+: its node 22 lies at x 538400, .* 38 km",
        ),
        (
            f'"55" x="{WEST + 1000}" y="{SOUTH + 1000}"',
            '"55" x="0" y="0"',
            "its node 55 lies at x 0, y 0",
        ),
        (
            'to="32" length="200"',
            'to="32" length="76000"',
            r"link \S+-32: its length is 76 km, but its nodes",
        ),
        ('length="200"', 'length="0.2"', "length is 0.001 times the distance"),
        ('length="200"', 'length="656"', "length is 3.28 times the distance"),
        ('freespeed="10"', 'freespeed="50"', "usual freespeed is 50, which is 180 km/h"),
    ],
)
def test_a_damaged_network_is_refused(grid, old, new, message):
    network = grid.folder / "network.xml"
    network.write_text(network.read_text().replace(old, new))
    with pytest.raises(InputError, match=message):
        grid.read()


def test_a_network_in_degrees_that_does_not_say_so_is_refused(grid):
    nodes = '<node id="a" x="36.82" y="-1.29"/><node id="b" x="36.83" y="-1.29"/>'
    link = '<link id="1" from="a" to="b" length="1110" freespeed="9" capacity="600" permlanes="1"/>'
    with pytest.raises(InputError, match="its coordinates are degrees"):
        read_network(Source(grid.write("network.xml", "network", "", nodes + link)))


@pytest.mark.parametrize(
    ("place", "message"),
    [
        ('x="0" y="0"', "lies at x 0, y 0"),
        (f'x="{SOUTH}" y="{WEST}"', "lies at .* Its coordinates are swapped"),
    ],
)
def test_one_home_astray_is_named(grid, place, message):
    grid.plans(commuter(n, "00-10", "40-50") for n in range(5))
    text = (
        (grid.folder / "plans.xml").read_text().replace('link="00-10"', f'x="{WEST}" y="{SOUTH}"')
    )
    (grid.folder / "plans.xml").write_text(text.replace(f'x="{WEST}" y="{SOUTH}"', place, 1))
    with pytest.raises(InputError, match=f"person 0: the activity home {message}"):
        grid.read()


def test_vehicles_that_no_engine_would_use_are_refused(grid):
    vehicles = Source(grid.write("vehicles.xml", "vehicleDefinitions", "", ""))
    with pytest.raises(InputError, match=r"leaves qsim\.vehiclesSource at defaultVehicle"):
        grid.read(vehicles=vehicles)


OTHER_CRS = '<attributes><attribute name="coordinateReferenceSystem">GK4</attribute></attributes>'


@pytest.mark.parametrize(
    ("key", "root", "body", "message"),
    [
        ("facilities", "facilities", OTHER_CRS, "it is in DHDN .* but the network is in WGS 84"),
        ("schedule", "transitSchedule", OTHER_CRS, "it is in DHDN .* but the network is in WGS 84"),
        ("schedule", "transitSchedule", '<stopFacility id="a" x="3" y="45"/>', "every stop lies"),
    ],
)
def test_a_file_in_other_coordinates_than_the_network_is_refused(grid, key, root, body, message):
    with pytest.raises(InputError, match=message):
        grid.read(**{key: Source(grid.write("other.xml", root, "", body))})


def test_the_subpopulation_default_is_those_without_one(grid):
    keep = parameters("strategysettings", strategyName="ReRoute", weight=1, subpopulation="default")
    grid.config(
        module("replanning", keep), module("analysis", legHistogramInterval=1), strategies={}
    )
    assert simulate(grid.read(), iterations=2, seed=1)[1].plans.count.tolist() == [2]
