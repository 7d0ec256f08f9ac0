"""What Build, Annotate and FindPlaces say is doubtful, and the same for a user's places."""

import numpy as np
import pandas as pd
import pytest
import shapely

from tests.towns import CORNER, point, way
from urbanloom.formats.source import Source
from urbanloom.graph.annotate import annotate, doubts_about_layer
from urbanloom.graph.build import build_graph
from urbanloom.graph.homes import find_cut_off_places
from urbanloom.routing.walking.costs import WALKERS
from urbanloom.routing.walking.places import doubts_about_places, read_places

# 9 km of street, so that 600 m are an island.
TOWN = way((0, 0), (300, 0), (600, 0), *((600 + 400 * step, 0) for step in range(1, 22)))


def listed(doubts):
    return [(doubt.kind, doubt.osm_id) for doubt in doubts]


def test_build_lists_what_it_dropped_with_the_reason(town):
    ways = [
        TOWN,
        way((0, 0), (0, 200), highway="primary", access="private", name="Toll Road"),
        way((600, 0), (600, 200), highway="motorway"),
        way((0, 400), (600, 400), name="Far Lane"),
        way((0, 500), (20, 500), (40, 500), highway="footway"),
        way((20, 500), (20, 520), highway="footway", bridge="yes"),
        way((300, 0), (300, -500), highway=None, route="ferry"),
    ]
    doubts = build_graph(town.osm(ways, lifts=[(600, 0), (20, 500), (900, 900)])).doubts
    expected = {
        ("cut-off streets", "way/4"): "0.6 km of ways",
        ("dropped ferry", "way/7"): "fewer than two stops",
        ("dropped lift", "node/3"): "only one storey",
        ("dropped lift", "node/30"): "not connected to the main network",
        ("dropped lift", "node/34"): "no public way meets it",
        ("dropped main road", "way/2"): "200 m of it were left out, because its access",
    }
    assert listed(doubts) == list(expected)
    assert all(expected[doubt.kind, doubt.osm_id] in doubt.problem for doubt in doubts)
    assert (doubts[-1].name, doubts[-1].geometry.length) == ("Toll Road", pytest.approx(200, 1e-3))


def test_what_lies_outside_the_area_is_not_listed(town):
    streets = town.osm([TOWN, way((0, 500), (90, 500), highway="primary")], lifts=[(0, 500)])
    assert build_graph(streets, area=town.layer([shapely.box(-9, -9, 500, 9)])).doubts == []


def test_terrain_and_layers_that_cover_only_a_part(town):
    built = town.build([way((0, 0), (400, 0))], lambda x, y: np.where(x > 300, np.nan, 5))
    (doubt,) = built.doubts
    assert (doubt.kind, doubt.file, doubt.osm_id) == ("not covered", "terrain", "way/1")
    assert doubt.geometry.length == pytest.approx(400 * (1 - built.terrain_share), abs=0.02)

    layer = town.layer([shapely.box(-9, -9, 200, 9)], noise=[60])
    streets, coverage = annotate(built.streets, "noise", layer)
    (doubt,) = doubts_about_layer(streets, "noise", coverage)
    assert f"{100 * (1 - coverage.share):.3g}% of the streets" in doubt.problem
    assert doubt.geometry.bounds[::2] - CORNER[0] == pytest.approx([200, 400], abs=6)


def test_a_tunnel_takes_the_level_at_its_mouths_and_not_that_above_it(town):
    ways = [way((0, 0), (100, 0)), way((100, 0), (300, 0), tunnel="yes"), way((300, 0), (400, 0))]
    layer = town.raster(lambda x, y: np.select([x < 120, x > 280], [20, 40], 90))
    streets, coverage = annotate(town.build(ways).streets, "air", layer)
    assert streets["air_ugm3"][streets.is_one_of("structure", "tunnel")] == pytest.approx([30])
    assert coverage.share == 1


def test_find_places_lists_those_that_are_cut_off(town):
    estate = way((300, 0), (300, 20), (300, 150), highway="service")
    streets = town.osm([TOWN, estate], nodes={(300, 20): {"barrier": "gate", "access": "private"}})
    spots = {"beside": (450, 30), "behind": (450, 120), "gated": (305, 150), "remote": (450, 500)}
    table = pd.DataFrame([{"name": name, **point(*xy)} for name, xy in spots.items()])
    table["osm_id"] = [f"node/{number}" for number in range(4)]
    doubts, _ = find_cut_off_places(streets, {"destinations": table})
    assert [(doubt.name, doubt.osm_id, doubt.row) for doubt in doubts] == [
        ("gated", "node/2", 4),
        ("remote", "node/3", 5),
    ]


def test_a_users_places_are_checked_for_their_walker(town, tmp_path):
    ways = [
        way((0, 0), (400, 0)),
        way((0, 0), (0, 20), highway="steps"),
        way((0, 20), (0, 60), name="Terrace"),
    ]
    streets = build_graph(town.osm(ways)).streets
    rows = [{"osm_id": f"node/{y}", **point(0, y)} for y in (-10, 50, -300)]
    pd.DataFrame(rows).to_csv(tmp_path / "places.csv", index=False)
    origins = read_places(Source(tmp_path / "places.csv"))

    def found(walker):
        return doubts_about_places(streets, WALKERS[walker], origins, origins.only([0]))

    assert listed(found("older")) == [("place far from a street", "node/-300")]
    cut_off, _ = found("wheelchair")
    assert (cut_off.kind, cut_off.file, cut_off.row) == ("cut-off place", "origins", 3)
    assert "Terrace (way/3)" in cut_off.problem
