"""What the built-in engine refuses before it runs."""

import numpy as np

from urbanloom.errors import InputError, LimitError
from urbanloom.mobility.engine.replanning import MOST_PLANS, STRATEGIES, configured_strategies
from urbanloom.mobility.engine.rules import FREE_FLOW, TIMETABLE, UNKNOWN, choice_modes, require
from urbanloom.mobility.engine.support import refuse_unimplemented
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.roads import CAR
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import driven_modes, network_modes, values

# Sets of modes, and of a plan's trips, are held as bits.
MOST_MODES = MOST_TRIPS = 60


def check_config(scenario: Scenario) -> None:
    config = scenario.config
    others = [f"the strategy {name}" for name, _ in configured_strategies(config) if name not in STRATEGIES]
    if not 0 < (memory := values(config, "replanning").number("maxAgentPlanMemorySize", 5)) <= MOST_PLANS:
        others.append(f"replanning.maxAgentPlanMemorySize = {memory:g}, but only 1 to {MOST_PLANS}")
    others += [
        f"qsim.mainMode {mode} off the network" for mode in driven_modes(config) if mode not in network_modes(config)
    ]
    if scenario.roads.bans_turns:
        others.append("the network's disallowedNextLinks")
    refuse_unimplemented(config, others)
    if scenario.population.plans.length.max() > MOST_TRIPS + 1 or len(modes_in_play(scenario, 1)) > MOST_MODES:
        raise LimitError(f"The built-in engine takes {MOST_TRIPS} trips in a plan, and {MOST_MODES} modes.")


def modes_in_play(scenario: Scenario, iterations: int) -> list[str]:
    """Those of the plans, in their order, and then those that persons may switch to."""
    names = {name for name, _ in configured_strategies(scenario.config) if iterations}
    for_subtours, for_days = choice_modes(scenario.config)
    offered = for_subtours * ("SubtourModeChoice" in names) + for_days * bool(
        {"ChangeTripMode", "ChangeSingleTripMode"} & names
    )
    return list(dict.fromkeys([*scenario.population.modes, *offered]))


def check_rules(scenario: Scenario, world: World, in_play: list[str]) -> None:
    config, population, plans = scenario.config, scenario.population, scenario.population.plans
    modes, kinds = np.array(in_play, object), world.modes["kind"][: len(in_play)]
    require(config, modes[kinds == UNKNOWN], "teleportedModeParameters, and no entry in networkModes,")
    require(config, modes[np.isnan(world.scoring.travel["constant"][:, : len(modes)]).any(axis=0)], "modeParams")
    if TIMETABLE in kinds and not world.timetable.walk_ms:
        raise InputError(f"{config.name} gives walk no teleportedModeSpeed, so nobody can reach a stop.")
    slot, row = np.nonzero(plans.in_use())
    activity = plans.steps["activity"][slot, row]
    unscored = np.isnan(world.scoring.activities["typical_s"][world.group[plans.person[row]], activity])
    require(
        config, np.array(population.activities)[np.unique(activity[unscored])], "activityParams with a typicalDuration"
    )
    for mode in {*in_play, *[CAR] * (FREE_FLOW in kinds)} & set(network_modes(config)):
        if not scenario.roads.connected(mode).any():
            raise InputError(f"{config.name} routes {mode} on the network, but no connected links allow that mode.")
