"""A scenario as the kernels see it."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints, Records
from urbanloom.mobility.closures import Closure, ClosureWindows
from urbanloom.mobility.engine.parking import Parking, make_parking
from urbanloom.mobility.engine.rules import USUAL_WALK_MS, TrafficRules, mode_rules, traffic_rules
from urbanloom.mobility.engine.scoring_rules import ScoringRules, scoring_rules
from urbanloom.mobility.engine.search_graphs import SearchGraphs, make_search_graphs
from urbanloom.mobility.engine.timetable import Timetable, make_timetable
from urbanloom.mobility.engine.walks import WalkRules, walk_rules
from urbanloom.mobility.formats.schedule import Schedule
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import network_modes, values
from urbanloom.routing.paths import Graph


class World(NamedTuple):
    """Everything about a run that stays the same from day to day, as arrays and numbers."""

    graphs: SearchGraphs
    incoming: Graph  # The network reversed, which lists the links that end at each node.
    speed_ms: Floats  # By link, as are the next two.
    flow_per_s: Floats
    lanes: Floats
    cell_m: float  # The length of lane that a standing car takes.
    change_events: Records
    closures: ClosureWindows
    parking: Parking
    timetable: Timetable
    walks: WalkRules
    modes: Records
    traffic: TrafficRules
    scoring: ScoringRules
    subpopulation: Ints  # By person.
    departure_rank: Floats  # By person, from 0 to 1: who leaves first within a second.
    route_randomness: float  # The sigma of each person's lognormal weight on distance.


def make_world(scenario: Scenario, closures: Sequence[Closure], modes: list[str]) -> World:
    """The kernels know a mode by its position in `modes`, which must hold car and walk."""
    config = scenario.config
    roads = scenario.roads
    population = scenario.population
    subpopulation_names, subpopulation = scenario.subpopulations
    mode_table = mode_rules(config, modes, has_timetable=bool(scenario.schedule))
    walk = modes.index("walk")
    walking = mode_table[walk]

    top_speed_ms = roads.speed_ms.copy()
    np.maximum.at(top_speed_ms, scenario.changes["link"], scenario.changes["speed_ms"])
    least_s = roads.length_m / top_speed_ms
    visited = population.plans.steps["link"][population.plans.in_use()]

    # MATSim lets the person with the greatest id go first.
    descending_ids = np.argsort(population.ids.astype(str))[::-1]
    usual_randomness = 0 if scenario.rules_of_2019 else 3
    randomness = values(config, "routing").number("routingRandomness", usual_randomness, 0)

    return World(
        graphs=make_search_graphs(roads, network_modes(config), visited, least_s),
        incoming=Graph.of(roads.head, roads.tail, len(roads.xy)),
        speed_ms=roads.speed_ms,
        flow_per_s=roads.flow_per_s,
        lanes=roads.lanes,
        cell_m=float(roads.cell_m),
        change_events=scenario.changes,
        closures=ClosureWindows.of(closures, roads, modes),
        parking=make_parking(closures, roads, modes, float(walking["speed_ms"] or USUAL_WALK_MS)),
        timetable=make_timetable(scenario.schedule or Schedule(), config, walk, walking),
        walks=walk_rules(scenario, walking),
        modes=mode_table,
        traffic=traffic_rules(config, rules_of_2019=scenario.rules_of_2019),
        scoring=scoring_rules(config, subpopulation_names, population.activities, modes),
        subpopulation=subpopulation,
        departure_rank=np.argsort(descending_ids) / len(population),
        route_randomness=float(randomness),
    )
