"""A traffic scenario: read from MATSim's files, checked, and kept as a folder that MATSim runs."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from urbanloom.arrays import Ints, Records
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.formats.change_events import NO_CHANGES, read_change_events
from urbanloom.mobility.formats.config import Config, read_config, write_config
from urbanloom.mobility.formats.crs_names import named_crs
from urbanloom.mobility.formats.facilities import Facilities, read_facilities
from urbanloom.mobility.formats.markup import repack
from urbanloom.mobility.formats.network import read_network
from urbanloom.mobility.formats.plans import read_plans
from urbanloom.mobility.formats.scenario_files import FILES as FILES
from urbanloom.mobility.formats.scenario_files import (
    FORMAT,
    NOTES,
    find_config,
    find_files,
    read_notes,
)
from urbanloom.mobility.formats.schedule import Schedule, read_schedule
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import Population
from urbanloom.mobility.reachability import refuse_cut_off
from urbanloom.mobility.settings import PLACE_WEIGHT, default_config, network_modes
from urbanloom.mobility.walks import BY_DISTANCE, settle_access_type, with_walks

# MATSim reads these files only if their module also has this setting.
_SWITCHES = {
    "facilities": {"facilitiesSource": "fromFile"},
    "schedule": {"useTransit": "true"},
    "changes": {"timeVariantNetwork": "true"},
}


@dataclass(frozen=True, eq=False)
class Scenario:
    """All that an engine needs to simulate a day."""

    config: Config
    roads: Network
    population: Population
    sample_share: float  # The share of the real population that the plans stand for.
    schedule: Schedule | None = None
    changes: Records = field(default_factory=lambda: NO_CHANGES)  # The network's change events.
    files: Mapping[str, Source] = field(default_factory=dict)  # By their keys in FILES.
    place_weight: float = 0.0  # The weight of the strategy that chooses other places.
    rules_of_2019: bool = False  # Whether to simulate as the MATSim of 2019 does.
    iterations_done: int = 0  # By the runs that led to its plans.
    converged: bool = False  # Whether the last of those runs had converged.

    @cached_property
    def subpopulations(self) -> tuple[list[str], Ints]:
        """The subpopulations' names, and the position among them of each person's."""
        stated = self.population.attribute("subpopulation").astype(str)
        names, position = np.unique(stated, return_inverse=True)
        return names.tolist(), position

    def moved_to(self, folder: Source) -> "Scenario":
        """The same scenario, with its files in another copy of the folder that it was read from."""
        return replace(self, files=find_files(self.config, folder, None, {}))


def read_scenario(
    folder: Source | None = None,
    config: Source | None = None,
    *,
    sample_share: float | None = None,
    place_weight: float | None = None,
    rules_of_2019: bool | None = None,
    population: Population | None = None,
    **files: Source,
) -> Scenario:
    """Read and check a scenario. Whatever is given apart takes the place of the folder's.

    Args:
        folder: A folder with a config and the files that it names.
        config: A MATSim config. With neither this nor a folder, the default config is used.
        sample_share: The share of the population that the plans stand for, from 0 to 1. It is
            needed unless Urbanloom wrote the folder.
        place_weight: The weight of the strategy that chooses other places for activities.
        rules_of_2019: Whether to follow the MATSim of 2019. By default, a config in the old
            dialect does.
        population: The persons, if they are already known. The plans file is then not read.
        **files: Single files, by their keys in `FILES`.

    Returns:
        The scenario, whose config states whether there are access walks.
    """
    notes = read_notes(folder)
    if sample_share is None:
        sample_share = notes.get("sample_share")
    if not sample_share:
        raise InputError(
            "Give sample_share, the share of the real population that the plans stand for, such "
            "as 0.1. Every total is scaled up by it, and a config's capacity factors do not tell "
            "it."
        )

    has_default_config = not config and not folder
    settings, files = _config_and_files(folder, config, files, sample_share)
    if place_weight is None:
        place_weight = notes.get("place_weight", PLACE_WEIGHT if has_default_config else 0)
    if rules_of_2019 is None:
        rules_of_2019 = bool(notes.get("rules_of_2019", settings.old_dialect))

    network = read_network(files["network"], settings)
    _check_crs(settings, network, files["network"])
    facilities = Facilities()
    if "facilities" in files:
        facilities = read_facilities(files["facilities"], network)
    if population is None:
        population = read_plans(files["plans"], network, facilities, network_modes(settings))

    scenario = Scenario(
        config=settings,
        roads=network,
        population=population,
        sample_share=sample_share,
        schedule=read_schedule(files["schedule"], network) if "schedule" in files else None,
        changes=read_change_events(files["changes"], network) if "changes" in files else NO_CHANGES,
        files=files,
        place_weight=place_weight,
        rules_of_2019=rules_of_2019,
        iterations_done=int(notes.get("iterations_done", 0)),
        converged=bool(notes.get("converged")),
    )
    _check_end_times(scenario)
    _check_reachability(scenario)

    if has_default_config and with_walks(population.plans).any():
        settings["routing"].params["accessEgressType"] = BY_DISTANCE
    # A kept scenario's plans were learnt without walks, unless they or its config have them.
    walks_by_default = not notes and not rules_of_2019
    settle_access_type(settings, network, population.plans, by_default=walks_by_default)
    return scenario


def write_scenario(scenario: Scenario, folder: Path, write_plans: Callable[[Path], Path]) -> Path:
    """Make a folder that both `read_scenario` and MATSim can read.

    The plans are written by `write_plans`. The other files are copied, so they lose nothing.
    """
    folder.mkdir()
    write_plans(folder / "plans.xml.gz")
    for kind, source in scenario.files.items():
        if kind != "plans":
            repack(source, folder / f"{kind}.xml.gz")
    write_config(naming_files(scenario, {*scenario.files, "plans"}), folder / "config.xml")

    notes = {
        "format": FORMAT,
        "sample_share": scenario.sample_share,
        "place_weight": scenario.place_weight,
        "rules_of_2019": scenario.rules_of_2019,
        "iterations_done": scenario.iterations_done,
        "converged": scenario.converged,
        "crs": scenario.roads.crs.to_string() if scenario.roads.crs else "",
    }
    (folder / NOTES).write_text(json.dumps(notes, indent=2) + "\n")
    return folder


def naming_files(scenario: Scenario, kinds: set[str]) -> Config:
    """A copy of the config that names these kinds of file as KIND.xml.gz, and no others."""
    config = scenario.config.copy()
    for kind, (module, key) in FILES.items():
        config[module].params.pop(key, None)
        if kind in kinds:
            config[module].params[key] = f"{kind}.xml.gz"

    for kind, switch in _SWITCHES.items():
        if kind in kinds:
            module, _ = FILES[kind]
            config[module].params.update(switch)
    return config


def _config_and_files(
    folder: Source | None, config: Source | None, given: dict[str, Source], sample_share: float
) -> tuple[Config, dict[str, Source]]:
    folder_config = read_config(find_config(folder)) if folder else None
    settings = read_config(config) if config else folder_config or default_config(sample_share)

    vehicles_source = settings["qsim"].get("vehiclesSource", "defaultVehicle")
    if "vehicles" in given and vehicles_source == "defaultVehicle":
        raise InputError(
            f"vehicles is given, but {settings.name} leaves qsim.vehiclesSource at "
            "defaultVehicle, so neither engine would use them. Set it, or remove vehicles."
        )

    replaced = folder_config if config else None
    files = find_files(settings, folder, replaced, given)
    if "transit_vehicles" in files and "schedule" not in files:
        raise InputError(
            "transit_vehicles is given, but there is no schedule. Give one, or remove them."
        )
    return settings, files


def _check_crs(config: Config, network: Network, network_file: Source) -> None:
    """Refuse a config by which some file lies in another CRS than the network."""
    keys = {"plans": "inputCRS", "facilities": "inputCRS", "transit": "inputScheduleCRS"}
    if not network_file.crs:  # A key that the user gave overrides the config's general one.
        keys = {"global": "coordinateSystem", **keys}

    for module, key in keys.items():
        stated = named_crs(Source(Path(config.name)), config[module].get(key))
        if stated and network.crs and stated != network.crs:
            raise InputError(
                f"{config.name}: {module}.{key} is {stated.name}, but {network_file.name} is in "
                f"{network.crs.name}. Project the files to one coordinate system."
            )


def _check_end_times(scenario: Scenario) -> None:
    population = scenario.population
    steps = population.plans.steps
    stated_s = np.where(np.isnan(steps["end_s"]), steps["duration_s"], steps["end_s"])
    is_endless = population.plans.in_use(trips=True) & ~np.isfinite(stated_s)
    if is_endless.any():
        slot, row = np.argwhere(is_endless)[0]
        activity = population.activities[steps["activity"][slot, row]]
        raise scenario.files["plans"].error(
            f"the activity {activity} has neither an end time nor a duration.",
            f"person {population.ids[population.plans.person[row]]}",
        )


def _check_reachability(scenario: Scenario) -> None:
    population = scenario.population
    has_trip = population.plans.in_use(trips=True)
    for number, mode in enumerate(population.modes):
        if mode in network_modes(scenario.config):
            trips = has_trip & (population.plans.steps["mode"] == number)
            refuse_cut_off(scenario.files["plans"], scenario.roads, population, mode, trips)
