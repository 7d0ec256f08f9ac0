"""What the built-in engine refuses before it runs."""

from pathlib import Path

import numpy as np

from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.mobility.engine.replanning import MOST_PLANS, STRATEGIES, configured_strategies
from urbanloom.mobility.engine.rules import (
    DRIVEN,
    FREE_FLOW,
    ROUTED,
    TIMETABLE,
    UNKNOWN,
    choice_modes,
    require,
)
from urbanloom.mobility.engine.support import refuse_unimplemented
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.network import CAR
from urbanloom.mobility.reachability import refuse_cut_off
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import driven_modes, network_modes, values
from urbanloom.mobility.walks import NO_WALKS, access_type

# Sets of modes, and of a plan's trips, are held as bits.
MOST_MODES = MOST_TRIPS = 60


def check_config(scenario: Scenario) -> None:
    config = scenario.config
    others = [
        f"the strategy {name}"
        for name, _ in configured_strategies(config)
        if name not in STRATEGIES
    ]
    if (
        not 0
        < (memory := values(config, "replanning").number("maxAgentPlanMemorySize", 5))
        <= MOST_PLANS
    ):
        others.append(f"replanning.maxAgentPlanMemorySize = {memory:g}, but only 1 to {MOST_PLANS}")
    others += [
        f"qsim.mainMode {mode} off the network"
        for mode in driven_modes(config)
        if mode not in network_modes(config)
    ]
    if scenario.roads.turn_restrictions:
        others.append("the network's disallowedNextLinks")
    if access_type(config) != NO_WALKS:
        if "walk" in network_modes(config):
            others.append("access walks (routing.accessEgressType) with walk among networkModes")
        if config["facilities"].get("facilitiesSource") == "onePerActivityLinkInPlansFile":
            others.append("access walks with facilitiesSource = onePerActivityLinkInPlansFile")
    if scenario.schedule and scenario.schedule.chains_departures:
        others.append("the schedule's chainedDeparture")
    refuse_unimplemented(config, [*others, *scenario.population.beyond_builtin])
    if (
        scenario.population.plans.length.max() > MOST_TRIPS + 1
        or len(modes_in_play(scenario, 1)) > MOST_MODES
    ):
        raise LimitError(
            f"The built-in engine takes {MOST_TRIPS} trips in a plan, and {MOST_MODES} modes."
        )


def modes_in_play(scenario: Scenario, iterations: int) -> list[str]:
    """Those of the plans, in their order, and then those that persons may switch to."""
    return list(dict.fromkeys([*scenario.population.modes, *_offered_modes(scenario, iterations)]))


def _offered_modes(scenario: Scenario, iterations: int) -> list[str]:
    if not iterations:
        return []
    names = {name for name, _ in configured_strategies(scenario.config)}
    for_subtours, for_days = choice_modes(scenario.config)
    offered = []
    if "SubtourModeChoice" in names:
        offered += for_subtours
    if names & {"ChangeTripMode", "ChangeSingleTripMode"}:
        offered += for_days
    return offered


def check_rules(scenario: Scenario, world: World, in_play: list[str]) -> None:
    config, population, plans = scenario.config, scenario.population, scenario.population.plans
    modes, kinds = np.array(in_play, object), world.modes["kind"][: len(in_play)]
    require(
        config, modes[kinds == UNKNOWN], "teleportedModeParameters, and no entry in networkModes,"
    )
    require(
        config,
        modes[np.isnan(world.scoring.travel["constant"][:, : len(modes)]).any(axis=0)],
        "modeParams",
    )
    if TIMETABLE in kinds and not world.timetable.walk_ms:
        raise InputError(
            f"{config.name} gives walk no teleportedModeSpeed, so nobody can reach a stop."
        )
    slot, row = np.nonzero(plans.in_use())
    activity = plans.steps["activity"][slot, row]
    unscored = np.isnan(
        world.scoring.activities["typical_s"][world.group[plans.person[row]], activity]
    )
    require(
        config,
        np.array(population.activities)[np.unique(activity[unscored])],
        "activityParams with a typicalDuration",
    )
    for mode in {*in_play, *[CAR] * (FREE_FLOW in kinds)} & set(network_modes(config)):
        if not scenario.roads.allows(mode).any():
            raise InputError(
                f"{config.name} routes {mode} on the network, but no link allows that mode.",
            )


def check_ways(scenario: Scenario, world: World, iterations: int) -> None:
    """Each trip needs a way on the network of every mode that it has, or may switch to."""
    population = scenario.population
    trips = population.plans.in_use(trips=True)
    offered = _offered_modes(scenario, iterations)
    graphs = network_modes(scenario.config)
    for number, mode in enumerate(modes_in_play(scenario, iterations)):
        rules = world.modes[number]
        if rules["kind"] not in (DRIVEN, ROUTED, FREE_FLOW):
            continue
        own = trips if mode in offered else trips & (population.plans.steps["mode"] == number)
        source = scenario.files.get("plans", Source(Path("the plans")))
        refuse_cut_off(source, scenario.roads, population, graphs[rules["network"]], own)
