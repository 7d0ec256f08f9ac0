import math

import numpy as np
import pytest
import shapely

from tests.optimiser.hills import evaluator_of
from tests.towns import CORNER, places, way
from urbanloom.errors import InputError
from urbanloom.graph.build import build_graph
from urbanloom.optimiser.candidates import find_candidates
from urbanloom.optimiser.problem import Scope, Setting
from urbanloom.routing.assets.catalogue import Catalogue, make_catalogue
from urbanloom.routing.assets.drawings import read_assets

LEVEL_MS = 1.1 * math.exp(-0.175)
STEPS = way((0, 0), (0, 40), highway="steps", step_count=100, name="Stairs")


def offered(streets, scope=None, **options):
    assets = find_candidates(
        Setting(streets, places((0, 0)), places((0, 40)), **options), scope or Scope()
    )
    return dict(zip(assets.table["asset"], assets.cost_eur, strict=True))


@pytest.mark.parametrize(
    ("run_m", "steps", "assets"),
    [
        (12, 17, set()),
        (12, 40, {"escalator", "lift", "inclined_lift"}),
        (20, 140, {"lift", "inclined_lift"}),
        (40, 100, {"escalator", "inclined_lift"}),
        (40, 30, set()),
        (150, 300, {"inclined_lift"}),
        (250, 500, set()),
    ],
)
def test_which_machines_fit_a_flight(town, run_m, steps, assets):
    flight = way((0, 0), (0, run_m), highway="steps", step_count=steps)
    assert set(offered(town.build([flight]).streets)) == assets


def test_prices_overrides_and_running_costs(town):
    streets, track_m = town.build([STEPS]).streets, math.hypot(40, 16)
    assert offered(streets) == pytest.approx(
        {"escalator": 40_000 + 7_500 * track_m, "inclined_lift": 100_000 + 10_000 * track_m},
        rel=1e-3,
    )
    changes = {
        "escalator": {"per_m_eur": 0, "running_eur_per_year": 1000, "running_share_per_year": 0.05},
        "inclined_lift": {"max_length_m": 20},
    }
    present_eur = sum(3000 / 1.05**year for year in range(1, 11))
    assert offered(
        streets, catalogue=make_catalogue(changes, years=10, discount_rate=0.05)
    ) == pytest.approx({"escalator": 40_000 + present_eur})
    with pytest.raises(InputError, match="Did you mean 'escalator'"):
        make_catalogue({"escalater": {}})


@pytest.mark.parametrize(
    ("cell_m", "tags", "assets"),
    [(5, {}, {"ramp"}), (20, {}, set()), (5, {"highway": "pedestrian", "area": "yes"}, set())],
)
def test_a_ramp_needs_fine_terrain_and_is_not_for_a_squares_outline(town, cell_m, tags, assets):
    streets = town.build(
        [way((0, 0), (0, 60), **tags)], lambda x, y: 0.18 * y, cell_m=cell_m
    ).streets
    assert set(offered(streets)) == assets


def test_nothing_is_offered_where_a_machine_stands_or_building_is_forbidden(town):
    streets = town.build([STEPS]).streets
    beside = way((0, 0), (3, 0), (3, 40), (0, 40), highway="steps", conveying="yes")
    assert not offered(town.build([STEPS, beside]).streets)
    assert offered(
        town.build([STEPS, way((0, 40), (0, 80), highway="steps", conveying="yes")]).streets
    )
    existing = read_assets(
        town.layer([[(2, 0), (2, 40)]], asset=["escalator"], rise_m=[16]), streets, Catalogue()
    ).as_built()
    assert not offered(streets, existing=existing)
    assert evaluator_of(
        Setting(streets, places((0, 0)), places((0, 40)), existing=existing)
    ).baseline[0] == pytest.approx(math.hypot(40, 16) / 0.5 + 4 / LEVEL_MS, rel=2e-3)
    assert not offered(
        streets, Scope(forbidden=shapely.Point(CORNER + np.array([1, 20])).buffer(2))
    )
    assert set(offered(streets, Scope(kinds=["escalator"]))) == {"escalator"}


def test_screens_take_any_length_up_to_500_m_and_none_stand_in_a_gap(town):
    streets = build_graph(
        town.layer([[(0, 0), (1200, 0)], [(1200, 0), (1300, 0)]], noise_db=[70, None])
    ).streets
    evaluator = evaluator_of(Setting(streets, places((0, 0)), places((1200, 0))))
    assert list(evaluator.problem.assets.table["length_m"]) == pytest.approx([400] * 3)
    today, quarter = evaluator.evaluate([{}, {1: 0.25}])
    assert (quarter[3] / today[3], evaluator.cost_eur([{1: 0.25}])[0]) == pytest.approx(
        (1 - 0.3 * 100 / 1200, 100 + 40 * 100)
    )


@pytest.mark.parametrize("vehicle", ["funicular", "ferry"])
def test_nothing_is_offered_or_drawn_on_a_vehicles_line(town, vehicle):
    ways = [way((0, 0), (100, 0)), way((100, 0), (100, 80)), way((100, 80), (0, 80))]
    streets = town.build(ways, lambda x, y: 0.18 * y).streets.with_columns(noise_db=70.0)
    on_foot = find_candidates(Setting(streets, places((0, 0)), places((0, 80))), Scope())
    is_slope = streets["osm_id"] == "way/2"
    streets = streets.with_columns(kind=np.where(is_slope, vehicle, streets["kind"]))
    by_vehicle = find_candidates(Setting(streets, places((0, 0)), places((0, 80))), Scope())

    middle = shapely.Point(CORNER + np.array([100, 40]))
    assert set(on_foot.table["asset"]) == {"ramp", "noise_panel"}
    assert shapely.distance(on_foot.table["geometry"], middle).min() < 1
    assert shapely.distance(by_vehicle.table["geometry"], middle).min() > 39
    panel = town.layer([[(100, 35), (100, 45)]], asset=["noise_panel"])
    with pytest.raises(InputError, match="within 30 m of a street"):
        read_assets(panel, streets, Catalogue())


def test_assets_say_which_street_they_are_on(town):
    ways = [STEPS, way((0, 40), (80, 40), name="Viaduct", highway="primary", bridge="yes")]
    streets = town.build(ways).streets.with_columns(noise_db=70.0)
    candidates = find_candidates(Setting(streets, places((0, 0)), places((0, 40))), Scope())
    panel = town.layer([[(10, 42), (30, 42)]], asset=["noise_panel"])
    drawn = read_assets(panel, streets, Catalogue())

    columns = ["asset", "street", "osm_id", "highway", "structure"]
    on_viaduct = ["noise_panel", "Viaduct", "way/2", "primary", "bridge"]
    rows = candidates.table[columns].to_numpy().tolist()
    assert ["escalator", "Stairs", "way/1", "steps", ""] in rows
    assert on_viaduct in rows
    assert drawn.table[columns].to_numpy().tolist() == [on_viaduct]


def test_the_planners_own_candidates_and_new_links(town):
    streets = town.build(
        [way((0, 0), (300, 0), (300, 40), (0, 40))], lambda x, y: 0.3 * np.clip(y - 5, 0, 30)
    ).streets
    layer = town.layer(
        [[(10, 0), (10, 40)], [(50, 0), (50, 40)]],
        asset=["", "path"],
        price_eur=[None, 9000],
        name=["", "Ramp Walk"],
    )
    drawn = read_assets(layer, streets, Catalogue(), choose=True)
    assert drawn.table[["asset", "street"]].to_numpy().tolist() == [
        ["escalator", ""],
        ["inclined_lift", ""],
        ["path", "Ramp Walk"],
    ]
    evaluator = evaluator_of(
        Setting(streets, places((10, 0)), places((10, 40))), candidates=drawn, only_candidates=True
    )
    assert evaluator.cost_eur([{2: 1.0}]) == [9000]
    path_s = 80 / LEVEL_MS + 3 * 40 / (1.1 * math.exp(-3.5 * (9 / 40 + 0.05)))
    assert evaluator.evaluate([{0: 1.0}, {2: 1.0}])[:, 0] == pytest.approx(
        [41 / 0.5, path_s], rel=2e-3
    )


@pytest.mark.parametrize(
    ("lines", "columns", "message"),
    [
        ([[(0, 0), (0, 200)]], {"asset": ["lift"]}, "within 30 m of a street"),
        ([[(0, 0), (50, 0)]], {"asset": ["lyft"]}, "Did you mean 'lift'"),
        ([[(0, 0), (50, 0)]], {"name": ["a"]}, "say what it is"),
        ([[(0, 0), (50, 0)]], {"asset": ["lift"]}, "Give a column rise_m"),
        ([[(0, 0), (50, 0)]], {"asset": ["shade"]}, "the graph has no heat"),
        (
            [[(0, 0), (50, 0)], [(40, 2), (90, 2)]],
            {"asset": ["noise_panel"] * 2},
            "row 2: it overlaps",
        ),
        ([[(0, 0), (50, 0)]] * 2, {"asset": ["noise_panel"] * 2, "plan": [1, 2]}, "several plans"),
    ],
)
def test_a_drawing_that_cannot_be_built_is_refused(town, lines, columns, message):
    streets = build_graph(town.layer([[(0, 0), (100, 0)]], noise_db=[60])).streets
    with pytest.raises(InputError, match=message):
        read_assets(town.layer(lines, **columns), streets, Catalogue())
