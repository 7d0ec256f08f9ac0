import math

import pandas as pd
import pytest

from urbanloom.city.osm import heights
from urbanloom.city.osm.access import passable_nodes, way_access
from urbanloom.city.osm.durations import duration_s
from urbanloom.city.osm.lanes import car_lanes
from urbanloom.city.osm.speed_limits import speed_kmh

MODES = ("foot", "wheelchair", "bicycle", "car", "bus")
NAN = math.nan


def tags_of(text):
    return dict(tag.split("=") for tag in text.split())


@pytest.mark.parametrize(
    ("tags", "passing"),
    [
        ("barrier=gate", "foot wheelchair bicycle car bus"),
        ("barrier=gate access=private", ""),
        ("barrier=gate access=private wheelchair=yes", ""),
        ("barrier=gate locked=yes access=yes", ""),
        ("barrier=gate locked=yes foot=yes", "foot wheelchair"),
        ("barrier=bollard", "foot wheelchair bicycle"),
        ("barrier=bollard access=no", "foot wheelchair bicycle"),
        ("barrier=bollard psv=yes", "foot wheelchair bicycle bus"),
        ("barrier=bollard motor_vehicle=destination", "foot wheelchair bicycle car bus"),
        ("barrier=bus_trap", "foot wheelchair bicycle bus"),
        ("barrier=stile access=yes", "foot"),
        ("barrier=kissing_gate wheelchair=yes", "foot wheelchair"),
        ("barrier=fence", ""),
        ("entrance=yes wheelchair=no vehicle=no", "foot"),
        ("highway=crossing foot=no wheelchair=no", "foot wheelchair bicycle car bus"),
    ],
)
def test_a_barrier_implies_access_and_tags_override_it(tags, passing):
    node = pd.DataFrame([tags_of(tags)])
    assert [mode for mode in MODES if passable_nodes(node, mode)[0]] == passing.split()


@pytest.mark.parametrize(
    ("tags", "mode", "forward", "backward"),
    [
        ("motor_vehicle=agricultural;forestry", "car", False, False),
        ("motor_vehicle=agricultural;destination", "car", True, True),
        ("access=agricultural", "foot", True, True),
        ("access=no motorcar=yes", "car", True, True),
        ("access=psv", "car", False, False),
        ("access=psv", "bus", True, True),
        ("motor_vehicle:backward=no", "car", True, False),
        ("vehicle:forward=no psv=yes", "bus", True, True),
        ("oneway=yes", "foot", True, True),
        ("oneway=-1", "car", False, True),
        ("oneway=yes oneway:bicycle=no", "bicycle", True, True),
        ("junction=roundabout", "car", True, False),
        ("highway=motorway oneway=no", "car", True, True),
        ("oneway=reversible", "car", False, False),
        ("wheelchair=no", "wheelchair", False, False),
    ],
)
def test_access_to_a_way_is_by_mode_and_direction(tags, mode, forward, backward):
    directions = way_access(pd.DataFrame([tags_of(tags)]), mode)
    assert (directions.forward[0], directions.backward[0]) == (forward, backward)


def test_only_a_specific_tag_opens_a_way_whose_class_is_closed():
    tags = pd.DataFrame({"access": ["yes", "", ""], "foot": ["", "use_sidepath", "yes"]})
    assert way_access(tags, "foot", by_default=False).forward.tolist() == [False, False, True]


@pytest.mark.parametrize(
    ("tag", "highway", "kmh"),
    [
        ("30 mph", "", 48.3),
        ("50;30", "", 50),
        ("GB:nsl_single", "", 96.6),
        ("GB-WLS:nsl_restricted", "", 32.2),
        ("GB:zone20", "", 32.2),
        ("DE:rural", "", 100),
        ("FR:rural", "", 80),
        ("IT:rural", "", 90),
        ("RU:urban", "", 60),
        ("BE-VLG:motorway", "", 120),
        ("DE:zone:30", "", 30),
        ("DE:30", "", 30),
        ("zone:20", "", 20),
        ("walk", "", 7),
        ("none", "motorway", 130),
        ("none", "living_street", NAN),
        ("signals", "", NAN),
        ("500", "", NAN),
    ],
)
def test_speed_limits(tag, highway, kmh):
    assert speed_kmh(tag, highway) == pytest.approx(kmh, abs=0.05, nan_ok=True)


@pytest.mark.parametrize(
    ("tags", "lanes"),
    [
        ("lanes=3 lanes:bus=1 bus:lanes=||designated", 2),
        ("lanes=3 psv:lanes=yes|yes|designated", 2),
        ("lanes=3 busway:right=lane", 2),
        ("lanes=3 lanes:bus:backward=1", 2),
        ("lanes=3 lanes:backward=1 lanes:psv=1", 2),
        ("lanes=3 access:lanes=yes|no|no", 1),
        ("lanes=2 vehicle:lanes=yes|no|yes", 2),
        ("lanes=1 lanes:bus=1", 1),
        ("lanes:bus=1", NAN),
    ],
)
def test_bus_lanes_of_a_one_way_road_are_not_for_cars(tags, lanes):
    found = car_lanes(tags_of(tags), "forward", is_one_way=True)
    assert found == pytest.approx(lanes, nan_ok=True)


@pytest.mark.parametrize(
    ("tags", "forward", "backward"),
    [
        ("lanes=3", 1.5, 1.5),
        ("lanes=3 lanes:both_ways=1", 1, 1),
        ("lanes=3 lanes:bus=1", 1, 1),
        ("lanes=3 lanes:bus:backward=1", 1, 1),
        ("lanes=4 lanes:bus:forward=1", 1, 2),
        ("lanes=6 busway=lane", 2, 2),
        ("lanes=5 lanes:forward=3 lanes:psv=1", 2, 2),
        ("lanes:forward=3 lanes:backward=2 bus:lanes:backward=|designated", 3, 1),
    ],
)
def test_lanes_of_a_two_way_road_are_shared_out(tags, forward, backward):
    assert car_lanes(tags_of(tags), "forward", is_one_way=False) == forward
    assert car_lanes(tags_of(tags), "backward", is_one_way=False) == backward


@pytest.mark.parametrize(
    ("parse", "tag", "number"),
    [
        (heights.height_m, "12 m", 12),
        (heights.height_m, "12,5", 12.5),
        (heights.height_m, "40'", 12.192),
        (heights.height_m, "12'6\"", 3.81),
        (heights.height_m, "9;12", 12),
        (heights.height_m, "-3", NAN),
        (heights.height_m, "tall", NAN),
        (heights.storeys, "3;4", 4),
        (heights.storeys, "2-3", 3),
        (heights.storeys, "1999", NAN),
        (duration_s, "20", 1200),
        (duration_s, "1:05", 3900),
        (duration_s, "00:02:30", 150),
        (duration_s, "PT1H5M", 3900),
        (duration_s, "PT", NAN),
    ],
)
def test_heights_storeys_and_durations_as_people_tag_them(parse, tag, number):
    assert parse(tag) == pytest.approx(number, nan_ok=True)
