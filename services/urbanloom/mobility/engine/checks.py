"""What the built-in engine refuses before it runs."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from urbanloom.errors import InputError, LimitError, some
from urbanloom.formats.source import Source
from urbanloom.mobility.engine.rules import (
    DRIVEN,
    FREE_FLOW,
    ROUTED,
    TIMETABLE,
    UNKNOWN,
    choice_modes,
)
from urbanloom.mobility.engine.strategies import MOST_PLANS, STRATEGIES, configured_strategies
from urbanloom.mobility.engine.support import refuse_unimplemented
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.network import CAR
from urbanloom.mobility.reachability import refuse_cut_off
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import driven_modes, network_modes, values
from urbanloom.mobility.walks import NO_WALKS, access_type

# Sets of modes, and sets of a plan's trips, are held as the bits of one number.
MOST_MODES = 60
MOST_TRIPS = 60


def check_config(scenario: Scenario) -> None:
    """Refuse what the engine does not implement, and a scenario that is past its limits."""
    refuse_unimplemented(scenario.config, _unimplemented_features(scenario))

    most_trips = scenario.population.plans.length.max() - 1
    if most_trips > MOST_TRIPS or len(modes_in_play(scenario, 1)) > MOST_MODES:
        raise LimitError(
            f"The built-in engine takes {MOST_TRIPS} trips in a plan, and {MOST_MODES} modes."
        )


def modes_in_play(scenario: Scenario, iterations: int) -> list[str]:
    """The modes of the plans, in their order, and then those that persons may switch to."""
    return list(dict.fromkeys([*scenario.population.modes, *_offered_modes(scenario, iterations)]))


def check_rules(scenario: Scenario, world: World, in_play: list[str]) -> None:
    """Refuse a config that does not say how to route or score a mode or an activity."""
    config = scenario.config
    modes = np.array(in_play, object)
    kinds = world.modes["kind"][: len(modes)]
    lacks_rates = np.isnan(world.scoring.travel["constant"][:, : len(modes)]).any(axis=0)
    ways_to_route = "teleportedModeParameters, and no entry in networkModes,"
    _refuse_lacking(config, modes[kinds == UNKNOWN], ways_to_route)
    _refuse_lacking(config, modes[lacks_rates], "modeParams")
    if TIMETABLE in kinds and not world.timetable.walk_ms:
        raise InputError(
            f"{config.name} gives walk no teleportedModeSpeed, so nobody can reach a stop."
        )

    plans = scenario.population.plans
    slot, row = np.nonzero(plans.in_use())
    activity = plans.steps["activity"][slot, row]
    subpopulation = world.subpopulation[plans.person[row]]
    is_unscored = np.isnan(world.scoring.activities["typical_s"][subpopulation, activity])
    unscored = np.array(scenario.population.activities)[np.unique(activity[is_unscored])]
    _refuse_lacking(config, unscored, "activityParams with a typicalDuration")

    routed = {*in_play, CAR} if FREE_FLOW in kinds else set(in_play)
    for mode in network_modes(config):
        if mode in routed and not scenario.roads.allows(mode).any():
            raise InputError(
                f"{config.name} routes {mode} on the network, but no link allows that mode."
            )


def check_reachability(scenario: Scenario, world: World, iterations: int) -> None:
    """Each trip needs a path on the network of every mode that it has, or may switch to."""
    population = scenario.population
    trips = population.plans.in_use(trips=True)
    offered = _offered_modes(scenario, iterations)
    graph_modes = network_modes(scenario.config)
    source = scenario.files.get("plans", Source(Path("the plans")))

    for number, mode in enumerate(modes_in_play(scenario, iterations)):
        rules = world.modes[number]
        if rules["kind"] not in (DRIVEN, ROUTED, FREE_FLOW):
            continue
        checked = trips if mode in offered else trips & (population.plans.steps["mode"] == number)
        refuse_cut_off(source, scenario.roads, population, graph_modes[rules["graph"]], checked)


def _unimplemented_features(scenario: Scenario) -> list[str]:
    """What the scenario asks for that no single key of its config shows."""
    config = scenario.config
    strategies = [name for name, _ in configured_strategies(config)]
    features = [f"the strategy {name}" for name in strategies if name not in STRATEGIES]

    memory = values(config, "replanning").number("maxAgentPlanMemorySize", 5)
    if not 0 < memory <= MOST_PLANS:
        features.append(
            f"replanning.maxAgentPlanMemorySize = {memory:g}, but only 1 to {MOST_PLANS}"
        )
    for mode in driven_modes(config):
        if mode not in network_modes(config):
            features.append(f"qsim.mainMode {mode} off the network")

    if access_type(config) != NO_WALKS:
        if "walk" in network_modes(config):
            features.append("access walks (routing.accessEgressType) with walk among networkModes")
        if config["facilities"].get("facilitiesSource") == "onePerActivityLinkInPlansFile":
            features.append("access walks with facilitiesSource = onePerActivityLinkInPlansFile")
    if scenario.schedule and scenario.schedule.chains_departures:
        features.append("the schedule's chainedDeparture")
    return [*features, *scenario.population.beyond_builtin]


def _offered_modes(scenario: Scenario, iterations: int) -> list[str]:
    """The modes that the config's strategies let persons switch to."""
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


def _refuse_lacking(config: Config, names: Sequence[str] | np.ndarray, what: str) -> None:
    if len(names):
        listed = some(f"'{name}'" for name in names)
        raise InputError(f"{config.name} has no {what} for {listed}. Add them.")
