from dataclasses import replace

import pytest
import shapely

from tests.towns import CORNER
from urbanloom.city.districts import is_osm, read_districts
from urbanloom.errors import InputError
from urbanloom.formats.source import Source

OUTSIDE = 999_999  # The id of a way that the extract lacks.


@pytest.fixture
def streets(osm):
    """Residential streets from 50 to 850 m each way."""
    for y in range(50, 900, 100):
        osm.road(*[(x, y) for x in range(50, 900, 100)])
    return osm


def boundary(osm, name, level, *ways):
    members = [("outer", way) for way in ways]
    tags = {"type": "boundary", "boundary": "administrative", "admin_level": level}
    return osm.relation(*members, name=name, **tags)


def names_at(districts, *points):
    names = []
    for point in points:
        names.append("+".join(districts["name"][districts.contains(shapely.Point(CORNER + point))]))
    return names


def test_the_finest_level_that_divides_the_town_is_taken_and_filled_up(streets):
    boundary(streets, "Town", 8, streets.box(0, 0, 900, 900))
    boundary(streets, "West", 9, streets.box(0, 0, 400, 900))
    east = boundary(streets, "East", 9, streets.box(400, 0, 700, 900))
    boundary(streets, "Old Yard", 11, streets.box(0, 0, 100, 100))
    boundary(streets, "New Yard", 11, streets.box(100, 0, 200, 100))
    districts = read_districts(streets.source())
    assert districts["name"].tolist() == ["East", "Rest of Town", "West"]
    assert districts["osm_id"][0] == f"relation/{east}"
    assert districts.area.tolist() == pytest.approx([270_000, 180_000, 360_000], rel=0.001)


def test_cut_boundaries_are_closed_at_the_edge_by_their_neighbours(streets):
    first = streets.way((300, -500), (300, 1500))
    # This one ends at the last street, as in an extract that clips its ways.
    second = streets.way((600, -500), (600, 50), (600, 850), (600, 1500))
    streets.missing = {(600, -500), (600, 1500)}
    boundary(streets, "West", 10, first, OUTSIDE)
    boundary(streets, "Middle", 10, first, second, OUTSIDE)
    boundary(streets, "East", 10, second, OUTSIDE)
    districts = read_districts(streets.source())
    assert names_at(districts, (50, 50), (450, 850), (850, 50)) == ["West", "Middle", "East"]


def test_districts_are_parted_where_their_common_boundary_lies_beyond_the_extract(streets):
    west = streets.way((-500, 800), (400, 800))
    east = streets.way((400, 800), (1500, 800))
    boundary(streets, "Centre", 10, west, east, OUTSIDE)
    boundary(streets, "Northwest", 10, west, OUTSIDE)
    boundary(streets, "Northeast", 10, east, OUTSIDE)
    for x in range(60, 850, 20):
        streets.road((x, 850), (x + 10, 850))
    districts = read_districts(streets.source())
    expected = ["Centre", "Northwest", "Northeast"]
    assert names_at(districts, (450, 450), (350, 850), (450, 850)) == expected


def test_one_line_between_two_districts_needs_a_place_node_to_tell_its_sides(streets):
    line = streets.way((400, -500), (400, 1500))
    boundary(streets, "Upton", 10, line, OUTSIDE)
    boundary(streets, "Downton", 10, line, OUTSIDE)
    assert read_districts(streets.source()).empty

    streets.node((700, 400), place="suburb", name="Upton")
    districts = read_districts(streets.source())
    assert names_at(districts, (350, 50), (450, 50)) == ["Downton", "Upton"]


def test_without_boundaries_each_point_goes_to_the_nearest_place(streets):
    streets.node((100, 100), place="town", name="Market Town")
    streets.node((800, 100), place="suburb", name="Eastside")
    streets.node((800, 800), place="village", name="Eastside")
    streets.node((100, 800), place="farm", name="Home Farm")
    districts = read_districts(streets.source())
    expected = ["Market Town", "Eastside", "Eastside (2)"]
    assert names_at(districts, (50, 700), (500, 100), (500, 850)) == expected


def test_a_real_town_has_its_eight_parts(shared):
    source = Source(shared / "data/streets/limburg/limburg.osm.pbf")
    districts = read_districts(source)
    assert is_osm(source)
    assert len(districts) == 8
    assert {"Limburg (Innenstadt)", "Staffel", "Linter"} < set(districts["name"])
    assert districts.union_all().area == pytest.approx(districts.area.sum())


def test_a_layer_names_its_districts(town):
    squares = [shapely.box(x, 0, x + 100, 100) for x in (0, 100, 300)]
    layer = town.layer(squares, WARD=["Quay", "Hill", "Quay"], note=["", "steep", ""])
    districts = read_districts(replace(layer, column="WARD"))
    assert not is_osm(layer)
    assert list(districts) == ["name", "osm_id", "geometry"]
    assert dict(zip(districts["name"], districts.area, strict=True)) == {"Quay": 2e4, "Hill": 1e4}
    with pytest.raises(InputError, match="needs a column with each district's name"):
        read_districts(layer)
    with pytest.raises(InputError, match="row 1: its note is empty"):
        read_districts(replace(layer, column="note"))
