"""A scenario as the kernels see it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints, Records
from urbanloom.mobility.closures import Closure, ClosureWindows
from urbanloom.mobility.engine import rules
from urbanloom.mobility.engine.paths import Networks, make_networks
from urbanloom.mobility.engine.rules import Scoring, Traffic
from urbanloom.mobility.engine.transit import Timetable, make_timetable
from urbanloom.mobility.engine.walks import Walks, make_walks
from urbanloom.mobility.formats.schedule import Schedule
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import network_modes, values
from urbanloom.routing.paths import Graph


class World(NamedTuple):
    networks: Networks
    incoming: Graph
    speed_ms: Floats
    flow_per_s: Floats
    lanes: Floats
    cell_m: float
    changes: Records
    gates: ClosureWindows
    timetable: Timetable
    walks: Walks
    modes: Records
    traffic: Traffic
    scoring: Scoring
    group: Ints  # Each person's subpopulation.
    turn: Floats  # From 0 to 1: who leaves first within a second.
    route_randomness: float


def make_world(scenario: Scenario, closures: Sequence[Closure], modes: list[str]) -> World:
    config, roads, population = scenario.config, scenario.roads, scenario.population
    groups, group = scenario.subpopulations
    mode_rules = rules.mode_rules(config, modes, timetable=bool(scenario.schedule))
    top_speed_ms = roads.speed_ms.copy()
    np.maximum.at(top_speed_ms, scenario.changes["link"], scenario.changes["speed_ms"])
    walk = modes.index("walk")
    visited = population.plans.steps["link"][population.plans.in_use()]
    return World(
        make_networks(roads, network_modes(config), visited, roads.length_m / top_speed_ms),
        Graph.of(roads.head, roads.tail, len(roads.xy)),
        roads.speed_ms,
        roads.flow_per_s,
        roads.lanes,
        float(roads.cell_m),
        scenario.changes,
        ClosureWindows.of(closures, roads, modes),
        make_timetable(scenario.schedule or Schedule(), config, walk, mode_rules[walk]),
        make_walks(scenario, mode_rules[walk]),
        mode_rules,
        rules.traffic_rules(config, rules_of_2019=scenario.rules_of_2019),
        rules.scoring_rules(config, groups, population.activities, modes),
        group,
        np.argsort(np.argsort(population.ids.astype(str))[::-1]) / len(population),
        float(
            values(config, "routing").number(
                "routingRandomness", 0 if scenario.rules_of_2019 else 3, 0
            )
        ),
    )
