"""One small town for each fault that similar tools have."""

import math
import random

import numpy as np
import pytest
import rasterio
import rasterio.shutil
import shapely
from rasterio.vrt import WarpedVRT

from tests.towns import grid, walk, way
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.graph.build import build_graph
from urbanloom.routing.walking.barriers import find_barriers
from urbanloom.routing.walking.costs import WALKERS

STREET = way((0, 0), (200, 0))
LEVEL_MS = 1.1 * math.exp(-0.175)


def slopes(built):
    return built.streets["rise_m"] / np.maximum(built.streets["length_m"], 1e-9)


def approx(value):
    return pytest.approx(value, rel=2e-3, abs=0.02)  # OSM keeps coordinates to about a centimetre.


def test_time_follows_toblers_function_and_a_steep_run_counts_three_times(town):
    gentle, steep = (town.build([STREET], lambda x, y, s=slope: s * x) for slope in (0.1, 0.2))
    assert walk(gentle, (0, 0), (200, 0), "effort_s") == approx(200 / (1.1 * math.exp(-3.5 * 0.15)))
    assert walk(gentle, (200, 0), (0, 0), "effort_s") == approx(200 / (1.1 * math.exp(-3.5 * 0.05)))
    assert walk(steep, (0, 0), (200, 0), "effort_s") == approx(
        3 * 200 / (1.1 * math.exp(-3.5 * 0.25))
    )


@pytest.mark.parametrize(("tag", "ground"), [("bridge", -30), ("tunnel", 30)])
def test_bridges_and_tunnels_do_not_take_the_terrains_height(town, tag, ground):
    ways = [way((0, 0), (50, 0)), way((250, 0), (300, 0)), way((150, 90), (150, 100))]
    ways += [
        way((50, 0), (150, 0), (250, 0), **{tag: "yes"}),
        way((150, 0), (150, 90), **{tag: "yes"}),
    ]
    built = town.build(ways, lambda x, y: 50 + ground * (np.hypot(x - 150, y) < 60))
    assert np.abs(slopes(built)).max() < 1e-6


def test_a_passage_under_a_building_stays_on_the_ground(town):
    built = town.build(
        [way((0, 0), (200, 0), tunnel="building_passage")],
        lambda x, y: 10 * np.sin(x / 200 * np.pi),
    )
    assert np.abs(built.streets["rise_m"]).sum() == pytest.approx(20, abs=0.7)


def test_short_segments_get_no_false_slopes(town):
    # A kerb of 0.4 m, in a street drawn with a node and a side turning every metre.
    ways = [way(*[(x, 0) for x in range(41)]), *(way((x, 0), (x, 20)) for x in range(15, 25))]
    assert np.abs(slopes(town.build(ways, lambda x, y: 0.4 * (x > 20), cell_m=1))).max() < 0.05


def test_terrain_in_another_crs_gives_the_same_slopes(town, tmp_path):
    with rasterio.open(town.raster(lambda x, y: 0.1 * x).path) as source:
        rasterio.shutil.copy(
            WarpedVRT(source, crs="EPSG:3035", resampling=1, nodata=-9999), tmp_path / "warped.tif"
        )
    built = build_graph(town.osm([STREET]), Source(tmp_path / "warped.tif"))
    np.testing.assert_allclose(np.abs(slopes(built)), 0.1, atol=0.005)


def test_unsigned_terrain_does_not_wrap(town):
    built = build_graph(
        town.osm([STREET]), town.raster(lambda x, y: 100 - x // 10, cell_m=10, dtype="uint8")
    )
    assert built.streets["rise_m"].sum() == approx(-20)


@pytest.mark.parametrize("declared", [-9999, None])
def test_nodata_is_no_cliff_and_is_reported(town, declared):
    built = build_graph(
        town.osm([STREET]), town.raster(lambda x, y: np.where(x > 145, -9999, 80), nodata=declared)
    )
    assert np.abs(built.streets["rise_m"]).max() < 1e-9
    assert built.terrain_share == pytest.approx(0.7, abs=0.03)
    assert "no heights" in built.warnings[0]


def test_voids_in_terrain_are_no_data_but_other_impossible_heights_are_refused(town):
    streets = town.osm([STREET])
    voids = town.raster(lambda x, y: np.where(x > 150, 32767, 80))
    assert 0.5 < build_graph(streets, voids).terrain_share < 1
    with pytest.raises(InputError, match="12000 m is not possible for a height"):
        build_graph(streets, town.raster(lambda x, y: np.where(x > 150, 12_000, 5000)))


def test_terrain_that_covers_little_is_refused_unless_allowed(town):
    streets, terrain = town.osm([STREET]), town.raster(lambda x, y: np.where(x > 45, np.nan, 80))
    with pytest.raises(InputError, match=r"heights for only 2\d%"):
        build_graph(streets, terrain)
    assert build_graph(streets, terrain, min_terrain_share=0.1).terrain_share < 0.3


@pytest.mark.parametrize(
    ("tags", "ground", "rise_m", "rise_from"),
    [
        ({}, 0.02, 10, "estimated"),
        ({}, 0.4, 16, "estimated"),
        ({}, 1.5, 28, "estimated"),
        ({"incline": "up"}, -0.02, 10, "estimated"),
        ({"incline": "down", "step_count": 50}, 0.02, -8, "step_count"),
        ({"step_count": "many"}, 0.02, 10, "estimated"),
    ],
)
def test_tags_win_over_the_terrain_on_steps(town, tags, ground, rise_m, rise_from):
    built = town.build(
        [way((0, 0), (0, 15), (0, 40), highway="steps", **tags)], lambda x, y: 200 + ground * y
    )
    (row,) = built.streets.to_frame().itertuples()
    northward = np.sign(row.geometry.coords[-1][1] - row.geometry.coords[0][1])
    assert (row.rise_m * northward, row.rise_from) == (approx(rise_m), rise_from)
    assert walk(built, (0, 0), (0, 40), "effort_s") == approx(
        3 * max(abs(rise_m) / 0.2, 40 / LEVEL_MS)
    )


def test_a_flight_goes_past_a_side_turning_but_ends_at_a_crossing(town):
    ways = [
        way((0, 0), (0, 20), (0, 50), (0, 90), highway="steps"),
        way((0, 20), (30, 20)),
        way((-30, 50), (0, 50), (30, 50)),
    ]
    assert sorted(find_barriers(town.build(ways).streets, WALKERS["older"])["run_m"]) == [
        approx(40),
        approx(50),
    ]


def test_a_steep_run_ends_at_a_summit_and_is_to_survey_on_coarse_terrain(town):
    def hill(x, y):
        return 0.3 * (150 - np.abs(x - 150))

    for cell_m, to_survey in ((5, False), (25, True)):
        barriers = find_barriers(
            town.build([way((0, 0), (301, 0))], hill, cell_m=cell_m).streets, WALKERS["older"]
        )
        assert list(barriers["to_survey"]) == [to_survey] * 2
        assert (barriers["rise_m"] > 35).all()


@pytest.mark.parametrize(
    ("tags", "dropped"),
    [
        ({"highway": "cycleway"}, None),
        ({"highway": "footway", "footway": "crossing"}, None),
        ({"oneway": "yes"}, None),
        ({"access": "private", "foot": "yes"}, None),
        ({"access": "destination"}, None),
        ({"access": "private"}, "private_or_closed"),
        ({"highway": "cycleway", "foot": "no"}, "private_or_closed"),
        ({"highway": "motorway"}, "not_for_walking"),
        ({"highway": "construction"}, "not_for_walking"),
    ],
)
def test_which_ways_are_walked(town, tags, dropped):
    built = town.build([STREET, way((200, 0), (300, 0), **tags)])
    assert walk(built, (300, 0), (0, 0), "length_m") == approx(200 if dropped else 300)
    assert built.dropped_km == ({dropped: approx(0.1)} if dropped else {})


def test_a_road_with_its_own_sidewalks_is_not_doubled_unless_it_is_needed(town):
    road = way((0, 0), (200, 0), sidewalk="separate")
    sidewalk = way((0, 0), (0, 5), (200, 5), (200, 0), highway="footway", footway="sidewalk")
    assert town.build([road, sidewalk]).dropped_km == {"road_with_own_sidewalks": approx(0.2)}
    assert town.build([road, way((0, 0), (0, 50)), way((200, 0), (200, 50))]).dropped_km == {}


SQUARE = way(
    (100, -50), (200, -50), (200, 50), (100, 50), (100, -50), highway="pedestrian", area="yes"
)


def test_a_square_that_shares_no_node_is_joined_and_crossed(town):
    built = town.build([SQUARE, way((0, 0), (110, 0)), way((190, 0), (300, 0))])
    assert walk(built, (0, 0), (300, 0), "length_m") == approx(300)
    assert built.dropped_km == {}


def test_a_square_is_no_way_round_the_steps_inside_it(town):
    ways = [
        SQUARE,
        way((0, 0), (140, 0)),
        way((140, 0), (160, 0), highway="steps"),
        way((160, 0), (300, 0)),
    ]
    assert walk(town.build(ways), (0, 0), (300, 0), walker="wheelchair") is None


def test_steps_outrank_an_outline_drawn_over_them(town):
    built = town.build([SQUARE, way((100, -50), (200, -50), highway="steps")])
    assert built.streets.to_frame().groupby("kind")["length_m"].sum().to_dict() == {
        "square": approx(300),
        "steps": approx(100),
    }


@pytest.mark.parametrize(
    ("conveying", "up", "down"),
    [("forward", True, False), ("backward", False, True), ("yes", True, True)],
)
def test_an_escalator_keeps_its_direction(town, conveying, up, down):
    built = town.build(
        [way((0, 40), (0, 0), highway="steps", conveying=conveying)], lambda x, y: -0.5 * y
    )
    ride_s = approx(math.hypot(40, 20) / 0.5)
    assert (walk(built, (0, 40), (0, 0)), walk(built, (0, 0), (0, 40))) == (
        ride_s if up else None,
        ride_s if down else None,
    )


def test_a_lift_that_is_a_node_takes_a_ride_but_only_between_storeys(town):
    ways = [
        way((0, 0), (100, 0)),
        way((100, 0), (200, 0)),
        way((100, 0), (100, 80), bridge="yes"),
        way((100, 80), (100, 100)),
    ]
    built = town.build(ways, lambda x, y: 12 * (y > 60), lifts=[(100, 0)])
    assert walk(built, (0, 0), (200, 0)) == approx(200 / LEVEL_MS)
    assert walk(built, (0, 0), (100, 100), walker="wheelchair") == approx(200 / LEVEL_MS + 30 + 12)


def test_tags_are_not_smeared_along_a_street(town):
    ways = [
        way((0, 0), (33, 0), name="A"),
        way((33, 0), (47, 0), highway="steps"),
        way((47, 0), (90, 0), name="B"),
    ]
    lengths = town.build(ways).streets.to_frame().groupby(["kind", "name"])["length_m"].sum()
    assert lengths.to_dict() == {
        ("steps", ""): approx(14),
        ("street", "A"): approx(33),
        ("street", "B"): approx(43),
    }


def test_an_island_is_dropped_but_a_second_town_is_kept(town):
    built = town.build([way((0, 0), (500, 0)), way((0, 20), (20, 20)), way((0, 300), (300, 300))])
    assert built.dropped_km == {"islands": approx(0.02)}
    assert "2 networks" in built.warnings[-1]


def test_negative_ids_work_and_a_missing_node_breaks_its_way(town):
    built = town.build(
        [way((0, 0), (100, 0), (150, 50), (200, 0), (300, 0))], missing=[(150, 50)], sign=-1
    )
    assert (built.missing_nodes, built.streets["length_m"].sum()) == (1, approx(200))


def test_two_nodes_at_one_place_are_not_a_junction(town):
    built = town.build(
        [
            way((0, 0), (100, 0), (200, 0)),
            way((100, -100), (100, 0, "above"), (100, 100), bridge="yes"),
        ]
    )
    assert walk(built, (0, 0), (100, 100)) is None


def test_names_survive(town):
    name = "Calçada, 5% = <b>&amp; 坂 😀"
    assert set(town.build([way((0, 0), (50, 0), name=name)]).streets["name"]) == {name}


def test_an_area_clips_the_streets(town):
    streets = town.osm([way((0, 0), (100, 0), (200, 0), (300, 0))])
    built = build_graph(streets, area=town.layer([shapely.box(-10, -10, 150, 10)]))
    assert built.dropped_km == {"outside_area": approx(0.1)}
    assert "level" in built.warnings[0]
    with pytest.raises(InputError, match="holds none of the streets"):
        build_graph(streets, area=town.layer([shapely.box(0, 50, 10, 60)]))


@pytest.mark.parametrize("seed", range(3))
def test_the_order_and_direction_of_the_ways_leave_no_trace(town, seed):
    ways, height_at = grid(seed)
    shuffled = [
        (points[:: random.Random(seed + i).choice([1, -1])], tags)
        for i, (points, tags) in enumerate(ways)
    ]
    random.Random(seed).shuffle(shuffled)
    # The town numbers its ways in their order, so their ids differ.
    first, second = (
        town.build(listed, height_at).streets.to_frame().drop(columns="osm_id")
        for listed in (ways, shuffled)
    )
    assert first.equals(second)


@pytest.mark.parametrize(
    "content",
    [
        '<!DOCTYPE osm [<!ENTITY e SYSTEM "secret">]><osm version="0.6">&e;</osm>',
        '<osm version="0.6"><node',
        '<osm version="0.6"/>',
    ],
)
def test_a_bad_extract_is_refused(tmp_path, content):
    (tmp_path / "in.osm").write_text(content)
    with pytest.raises(InputError, match=r"^in\.osm: "):
        build_graph(Source(tmp_path / "in.osm"))


def test_portland_with_negative_ids_missing_nodes_and_nodata(shared):
    folder = shared / "data/streets/portland"
    streets = Source(folder / "portland-central-filtered.osm.pbf")
    whole, holed = (
        build_graph(streets, Source(folder / name))
        for name in ("portland-ned.tif", "portland-ned-nodata.tif")
    )
    assert whole.terrain_share > 0.95 > 0.8 > holed.terrain_share
    known = holed.streets["rise_from"] == "terrain"
    assert np.abs(holed.streets["rise_m"] - whole.streets["rise_m"])[known].mean() < 0.01
    long_bridges = (whole.streets["structure"] == "bridge") & (whole.streets["length_m"] > 200)
    assert long_bridges.any()
    assert np.abs(slopes(whole)[long_bridges]).max() < 0.1
