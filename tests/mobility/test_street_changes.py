"""Changes to streets, on a grid whose rows are named."""

from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
import shapely

from tests.scenarios import commuter, module
from urbanloom.city.changes import Change
from urbanloom.city.street_changes import StreetLines, pick_streets
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.engine.adaptation import Adaptation
from urbanloom.mobility.engine.choice_response import switch_probability
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.engines import Matsim
from urbanloom.mobility.formats.network import read_network, write_network
from urbanloom.mobility.matsim.jar import Jar
from urbanloom.mobility.network import TurnRestriction
from urbanloom.mobility.results import kpis
from urbanloom.mobility.results.emissions import fleet_factors
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.tables import FLOW_COLUMNS, flow_table
from urbanloom.mobility.selected_plans import only_selected
from urbanloom.mobility.street_changes import apply_changes
from urbanloom.mobility.street_effects import Baseline, continued_days, estimate_effects

STREETS = {
    "Große Straße": ["12", "22", "32", "42"],
    "Ste.-Foy-Allée": ["14", "24", "34", "44"],
    "Bend": ["10", "20", "30", "31", "21"],  # It runs east, north, and a little way back west.
    "Quiet Lane": ["05", "15"],
}


def links_of(street):
    nodes = STREETS[street]
    return [f"{a}-{b}" for a, b in pairwise(nodes)]


def both_ways(street):
    return [*links_of(street), *(f"{link[3:]}-{link[:2]}" for link in links_of(street))]


def named(grid, **options):
    scenario = grid.read(**options)
    names = np.full(len(scenario.roads), "", object)
    for street in STREETS:
        names[[scenario.roads.find(link) for link in both_ways(street)]] = street
    return replace(scenario, roads=replace(scenario.roads, name=names))


def change(kind, street, start_hour=None, duration_h=None, **settings):
    return Change(kind, None, [street], start_hour, duration_h, settings=settings)


def barred(scenario, one_change):
    (closure,) = apply_changes([one_change], scenario).closures
    return set(scenario.roads.ids[closure.zone.links])


def baseline_of(scenario, day):
    factors = fleet_factors(len(scenario.roads), {})
    traffic = LinkTraffic(day, scenario.roads, factors)
    measured = kpis.measure(traffic, kpis.levels(scenario.roads, None), scenario.sample_share)
    flows = flow_table(traffic, scenario.sample_share)
    return Baseline(scenario, flows, measured, day.mode_shares, factors)


def effects_of(scenario, *changes, iterations=4):
    """Today's flows and the effects, with both tables of links indexed by id."""
    run, population = simulate(scenario, iterations=iterations, seed=1)
    today = replace(scenario, population=only_selected(population), iterations_done=iterations)
    baseline = baseline_of(today, run.day)
    applied = apply_changes(changes, today)
    adaptation = Adaptation(today, applied.closures, applied.speed_limits, seed=1)
    effects = estimate_effects(baseline, applied, map(adaptation.paired_days, (1, 2, 3)))
    return baseline.flows.set_axis(today.roads.ids), effects.links.set_index("link"), effects


@pytest.fixture
def town(grid):
    """Commuters along Große Straße and Ste.-Foy-Allée, and ten who live on the first."""
    trips = [("02-12", "42-52")] * 60 + [("04-14", "44-54")] * 30 + [("22-32", "42-52")] * 10
    grid.plans(commuter(n, *ends, 27_000 + 40 * n) for n, ends in enumerate(trips))
    grid.config(module("qsim", endTime="30:00:00"))
    return named(grid)


@pytest.mark.parametrize(
    ("written", "street"),
    [
        ("GROSSE STRASSE", "Große Straße"),
        (" große\N{NO-BREAK SPACE}straße", "Große Straße"),
        ("ste foy allee", "Ste.-Foy-Allée"),
    ],
)
def test_names_match_in_any_spelling(town, written, street):
    assert barred(town, change("close", written)) == set(both_ways(street))


def test_a_file_and_names_pick_those_streets_within_the_area(town, grid):
    area = Source(grid.areas(west=(0.9, 1.1, 2.1, 4.4)))
    assert barred(town, Change("close", area, ["große straße"])) == {"12-22", "22-12"}
    assert {"12-22", "14-24", "12-13"} < barred(town, Change("close", area))
    with pytest.raises(InputError, match="no part of Bend lies in"):
        barred(town, Change("close", area, ["Bend"]))
    with pytest.raises(InputError, match="no link has its middle in the area"):
        barred(town, Change("close", Source(grid.areas(far=(90, 90, 91, 91)))))


@pytest.mark.parametrize(
    ("wrong", "message"),
    [
        (change("close", "Grose Strase"), "Did you mean 'Große Straße'"),
        (change("one_way", "Große Straße", towards="north"), "across.*(east and west|west and e)"),
        (change("filter", "Bend", **{"except": ["buss"]}), "'buss', which is no mode.*'bus'"),
        (change("filter", "Bend", **{"except": ["car"]}), "bars none"),
    ],
)
def test_a_wrong_change_says_what_to_do(town, wrong, message):
    with pytest.raises(InputError, match=message):
        apply_changes([wrong], town)


def test_a_network_without_names_says_so(grid):
    with pytest.raises(InputError, match="has no names of streets"):
        apply_changes([change("close", "High Street")], grid.read())


def test_namesakes_are_never_changed_in_silence():
    def pick(apart_m):
        shapes = shapely.linestrings([[(0, 0), (100, 0)], [(apart_m, 0), (apart_m + 100, 0)]])
        middles = shapely.get_coordinates(shapely.centroid(shapes))
        lines = StreetLines(np.array(["Hauptstraße"] * 2, object), shapes, middles, None)
        return pick_streets(change("close", "Hauptstraße"), lines)

    assert pick(300)[1] == []
    assert "2 separate streets" in pick(1500)[1][0]
    with pytest.raises(InputError, match=r"x 50, y 0.*x 5050, y 0.*add a polygon"):
        pick(5000)


def test_one_way_follows_a_street_round_its_bends(town):
    backwards = set(both_ways("Bend")) - set(links_of("Bend"))
    assert barred(town, change("one_way", "Bend", towards="east")) == backwards
    assert barred(town, change("one_way", "Bend", towards="southwest")) == set(links_of("Bend"))


def test_one_way_cannot_turn_a_street_round(town):
    names = np.where(np.isin(town.roads.ids, links_of("Große Straße")), "Eastbound", "")
    eastbound = replace(town, roads=replace(town.roads, name=names.astype(object)))
    with pytest.raises(InputError, match=r"600 m of Eastbound.*already one-way against west"):
        apply_changes([change("one_way", "Eastbound", towards="west")], eastbound)
    with pytest.raises(InputError, match="already one-way towards east"):
        apply_changes([change("one_way", "Eastbound", towards="east")], eastbound)


def test_a_closed_street_is_empty_and_its_residents_walk_to_their_cars(town):
    today, after, effects = effects_of(town, change("close", "Große Straße"))
    assert today["vehicles_per_day"][both_ways("Große Straße")].min() >= 120
    assert (after.loc[both_ways("Große Straße"), ["vehicles_per_day", "co2_kg"]] == 0).all(
        axis=None
    )
    assert after["vehicles_change"].to_numpy() == pytest.approx(
        after["vehicles_per_day"] - today["vehicles_per_day"]
    )
    # The 120 commuters take the next streets, and the 20 residents may too.
    assert 120 <= after["vehicles_change"][["21-31", "23-33"]].sum() <= 140

    day = effects.traffic.day
    residents = day.trips[day.trips["person"] >= 90]
    assert (day.stuck, len(day.trips)) == (0, 200)
    assert (residents["access_m"] + residents["egress_m"] == 100).all()
    assert [check.verified for check in effects.change_checks] == [True]
    driven = effects.indicators[0]
    assert driven.change > driven.margin >= 0
    assert driven.value == pytest.approx(effects.baseline_kpis["driven_city_km"] + driven.change)


def test_a_change_that_nobody_meets_leaves_todays_figures_exactly(town):
    today, after, effects = effects_of(town, change("speed_limit", "Quiet Lane", kmh=10))
    columns = list(FLOW_COLUMNS)
    np.testing.assert_array_equal(after[columns].to_numpy(), today[columns].to_numpy())
    assert (after["vehicles_margin"] > 0).all()
    assert [indicator.change for indicator in effects.indicators] == [0] * 5
    assert "changes nothing" in effects.warnings[0]


def test_a_closure_holds_only_in_its_hours(town):
    today, after, effects = effects_of(town, change("close", "Ste.-Foy-Allée", 6, 6))
    assert after["vehicles_per_day"]["24-34"] == 0
    assert after["vehicles_per_day"]["34-24"] == today["vehicles_per_day"]["34-24"] == 60
    assert effects.closure_check.verified


def test_a_speed_limit_allows_for_the_speed_factor(town, tmp_path):
    written = write_network(replace(town.roads, speed_factor=0.8), tmp_path / "network.xml.gz")
    slowed = replace(town, roads=read_network(Source(written)))
    _, after, effects = effects_of(slowed, change("speed_limit", "Ste.-Foy-Allée", kmh=36))
    assert after["speed_kmh"]["24-34"] == pytest.approx(0.8 * 36, abs=0.3)
    (check,) = effects.change_checks
    assert (check.entries_before, check.entries_after) == (180, 0)


def test_a_filter_stops_through_traffic_but_serves_every_door(town):
    filtered = change("filter", "Große Straße", **{"except": ["Bus"]})
    _, after, effects = effects_of(town, filtered)
    assert after["vehicles_per_day"]["22-32"] == pytest.approx(20, abs=2)
    assert after["vehicles_per_day"]["32-42"] == 0
    assert not effects.traffic.day.trips["has_egress"].any()
    assert effects.change_checks[0].verified


def test_a_filter_on_the_only_way_is_reported(town):
    is_crossing = [link[0] + link[3] in ("23", "32") for link in town.roads.ids]
    names = np.where(is_crossing, "Bridges", "").astype(object)
    bridged = replace(town, roads=replace(town.roads, name=names))
    *_, effects = effects_of(bridged, change("filter", "Bridges"))
    assert effects.traffic.day.stuck == 0
    assert "can be reached only through the filtered streets" in effects.warnings[0]


def test_switching_turns_the_old_logit_shares_into_the_new_ones():
    lead_before = np.array([2.0, -1.0, 0.5])
    lead_after = np.array([1.0, -3.0, 0.9])
    share_before = 1 / (1 + np.exp(-2 * lead_before))
    share_after = 1 / (1 + np.exp(-2 * lead_after))
    leaving = share_before * switch_probability(lead_before, lead_after, 2)
    coming = (1 - share_before) * switch_probability(-lead_before, -lead_after, 2)
    assert share_before - leaving + coming == pytest.approx(share_after)
    assert (leaving * coming == 0).all()


def test_a_long_delay_moves_some_drivers_to_other_modes(town, grid):
    grid.config(strategies={"ChangeExpBeta": 0.8, "SubtourModeChoice": 0.2})
    slow = Change("speed_limit", Source(grid.areas(all=(-1, -1, 6, 6))), settings={"kmh": 5})
    *_, effects = effects_of(named(grid), slow)
    car_share = effects.indicators[-1]
    assert car_share.change < -car_share.margin < 0
    assert effects.mode_shares["car"] == pytest.approx(car_share.value / 100)


def test_street_changes_through_the_service_start_from_the_baseline(city, fetch, grid):
    grid.commuters(100)
    common = {"scenario": grid.folder, "sample_share": 0.1, "iterations": 3}
    closure = {"kind": "close", "file": grid.areas(centre=(1.6, 0.6, 3.4, 2.4))}
    changed = city.call("mobility.Simulate", street_changes=[closure], **common)
    today = city.call("mobility.Simulate", **common)

    before = fetch(today.links)
    after = fetch(changed.links)
    assert {"name", "osm_id", "highway", "tunnel", "bridge"} <= set(before)
    assert after["vehicles_change"].equals(after["vehicles_per_day"] - before["vehicles_per_day"])
    assert after["vehicles_per_day"][after["local"]].sum() == 0
    assert changed.street_checks[0].verified
    indicators = fetch(changed.indicators).set_index("name")
    change_km = indicators["change"]["driven_city_km"]
    assert change_km == pytest.approx(changed.changes["driven_city_km"])
    assert change_km == pytest.approx(
        changed.values["driven_city_km"] - today.values["driven_city_km"]
    )


@pytest.mark.slow
def test_every_kind_of_change_works_on_matsim(town, grid, jar, tmp_path):
    ban = TurnRestriction(town.roads.find("00-01"), (town.roads.find("01-11"),))
    roads = replace(town.roads, turn_restrictions=(ban,))
    network = Source(write_network(roads, tmp_path / "network.xml.gz"))
    scenario = replace(town, roads=roads, files={**town.files, "network": network})
    engine = Matsim(Jar(jar, 2000), tmp_path)
    control = engine(scenario, (), 0, 1, lambda share: None).run.day
    baseline = baseline_of(scenario, control)

    for changes in (
        [change("close", "Große Straße"), change("speed_limit", "Ste.-Foy-Allée", kmh=30)],
        [change("filter", "Große Straße"), change("one_way", "Ste.-Foy-Allée", 6, towards="east")],
    ):
        applied = apply_changes(changes, scenario)
        pairs = continued_days(baseline, applied, engine, 0, [(1, control)])
        effects = estimate_effects(baseline, applied, pairs, is_noisy=True)
        assert effects.traffic.day.stuck == 0
        for check in effects.change_checks:
            assert (check.entries_before > 50, check.entries_after) == (True, 0)
