"""The effect of street changes, beside the same effect from whole paired runs of the engine."""

import time
from dataclasses import replace

import numpy as np

from urbanloom.city.changes import Change
from urbanloom.formats.source import Source
from urbanloom.mobility.demand.synthesis import synthesise
from urbanloom.mobility.engine.adaptation import Adaptation
from urbanloom.mobility.engine.run import simulate
from urbanloom.mobility.osm_network import build_network
from urbanloom.mobility.results import kpis
from urbanloom.mobility.results.emissions import fleet_factors
from urbanloom.mobility.results.indicators import indicator_values
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.tables import flow_table
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.selected_plans import only_selected
from urbanloom.mobility.settings import PLACE_WEIGHT, default_config
from urbanloom.mobility.speed_changes import top_speeds, with_speed_limits
from urbanloom.mobility.street_changes import apply_changes
from urbanloom.mobility.street_effects import Baseline, estimate_effects

SHARE = 0.2
ITERATIONS = 40
SEEDS = range(1, 5)


def run(shared, folder):
    osm = Source(shared / "data/streets/porto/porto-centre.osm.pbf")
    roads = build_network(osm).roads
    population = synthesise(roads, residents=30_000, sample_share=SHARE).population
    scenario = Scenario(default_config(SHARE), roads, population, SHARE, place_weight=PLACE_WEIGHT)
    runs = [simulate(scenario, iterations=ITERATIONS, seed=seed) for seed in SEEDS]
    controls = [baseline_of(scenario, run.day, roads) for run, _ in runs]
    selected = only_selected(runs[0][1])
    today = replace(scenario, population=selected, iterations_done=ITERATIONS)
    baseline = replace(controls[0], scenario=today)

    driven_m = baseline.flows["entered"] * roads.length_m
    first, second = driven_m.groupby(roads.name).sum().drop("").nlargest(2).index
    cases = {
        f"{first} closed": Change("close", streets=[first]),
        f"{second} closed from 7 to 19": Change("close", None, [second], 7, 12),
    }
    for title, change in cases.items():
        changes = apply_changes([change], scenario)
        started_s = time.process_time()
        adaptation = Adaptation(today, changes.closures, changes.speed_limits, seed=SEEDS[0])
        effects = estimate_effects(baseline, changes, map(adaptation.paired_days, SEEDS[:3]))
        yield f"Porto, {title}: {time.process_time() - started_s:.1f} CPU seconds"
        yield from compare(effects, *whole_runs(scenario, changes, controls))


def baseline_of(scenario, day, roads):
    traffic = LinkTraffic(day, roads, fleet_factors(len(roads), {}))
    measured = kpis.measure(traffic, kpis.levels(roads, None), SHARE)
    flows = flow_table(traffic, SHARE)
    return Baseline(scenario, flows, measured, day.mode_shares, traffic.factors)


def whole_runs(scenario, changes, controls):
    """By seed: the differences of the links' vehicles, and those of the indicators."""
    changed = with_speed_limits(scenario, changes.speed_limits)
    roads = top_speeds(scenario.roads, changes.speed_limits)
    vehicles = []
    indicators = []
    for seed, before in zip(SEEDS, controls, strict=True):
        run, _ = simulate(changed, changes.closures, iterations=ITERATIONS, seed=seed)
        after = baseline_of(scenario, run.day, roads)
        vehicles.append(after.flows["vehicles_per_day"] - before.flows["vehicles_per_day"])
        values = [indicator_values(side.kpis, side.mode_shares) for side in (after, before)]
        indicators.append(np.subtract(*values))
    return np.array(vehicles), np.array(indicators)


def compare(effects, vehicles, indicators):
    quick = effects.links["vehicles_change"].to_numpy()
    whole = vehicles.mean(axis=0)
    slope = whole @ quick / (quick @ quick)
    yield f"  Links: correlation {np.corrcoef(whole, quick)[0, 1]:.3f}, slope {slope:.2f}"
    for measure, by_seed in zip(effects.indicators, indicators.T, strict=True):
        error = by_seed.std(ddof=1) / np.sqrt(len(by_seed))
        yield (
            f"  {measure.title}: {measure.change:+.2f} ± {measure.margin:.2f} {measure.unit}; "
            f"whole runs {by_seed.mean():+.2f}, standard error {error:.2f}"
        )
