"""A scenario: read from MATSim's files, checked, and kept as a folder that MATSim can run as it is."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from urbanloom.arrays import Ints, Records
from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.formats.change_events import NO_CHANGES, read_change_events
from urbanloom.mobility.formats.config import Config, read_config, write_config
from urbanloom.mobility.formats.crs_names import named_crs
from urbanloom.mobility.formats.facilities import Facilities, read_facilities
from urbanloom.mobility.formats.folders import find_file, find_named
from urbanloom.mobility.formats.markup import repack
from urbanloom.mobility.formats.network import read_network
from urbanloom.mobility.formats.plans import read_plans
from urbanloom.mobility.formats.schedule import Schedule, read_schedule
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import Population
from urbanloom.mobility.reachability import refuse_cut_off
from urbanloom.mobility.settings import PLACE_WEIGHT, default_config, network_modes
from urbanloom.mobility.walks import BY_DISTANCE, settle_access_type, with_walks

FORMAT = 1
NOTES = "scenario.json"
# Each file, and where a config names it.
FILES = {
    "network": ("network", "inputNetworkFile"),
    "plans": ("plans", "inputPlansFile"),
    "facilities": ("facilities", "inputFacilitiesFile"),
    "schedule": ("transit", "transitScheduleFile"),
    "changes": ("network", "inputChangeEventsFile"),
    "transit_vehicles": ("transit", "vehiclesFile"),
    "vehicles": ("vehicles", "vehiclesFile"),
    "lanes": ("network", "laneDefinitionsFile"),
    "households": ("households", "inputFile"),
}
_READ_HERE = (
    "network",
    "plans",
    "facilities",
    "schedule",
    "changes",
)  # The others are only handed to MATSim.


@dataclass(frozen=True, eq=False)
class Scenario:
    config: Config
    roads: Network
    population: Population
    sample_share: float
    schedule: Schedule | None = None
    changes: Records = field(default_factory=lambda: NO_CHANGES)
    files: Mapping[str, Source] = field(default_factory=dict)
    place_weight: float = 0.0
    rules_of_2019: bool = False
    iterations_done: int = 0
    converged: bool = False  # Whether the run that made its plans had.

    @cached_property
    def subpopulations(self) -> tuple[list[str], Ints]:
        """Their names, and each person's."""
        names, group = np.unique(
            self.population.attribute("subpopulation").astype(str), return_inverse=True
        )
        return names.tolist(), group

    def moved_to(self, folder: Source) -> "Scenario":
        """The same, with its files in another copy of the folder that it was read from."""
        return replace(self, files=_files(self.config, folder, None, {}))


def read_scenario(
    folder: Source | None = None,
    config: Source | None = None,
    *,
    sample_share: float | None = None,
    place_weight: float | None = None,
    rules_of_2019: bool | None = None,
    population: Population | None = None,  # If it is given, the plans file is not read.
    **files: Source,
) -> Scenario:
    """From a folder with a config and the files that it names. What is given apart takes their place."""
    notes = _read_notes(folder)
    if not (sample_share := notes.get("sample_share") if sample_share is None else sample_share):
        raise InputError(
            "Give sample_share, the share of the real population that the plans stand for, such as 0.1. "
            "Every total is scaled up by it, and a config's capacity factors do not tell it."
        )
    own = read_config(_config_in(folder)) if folder else None
    settings = read_config(config) if config else own or default_config(sample_share)
    vehicles_source = settings["qsim"].get("vehiclesSource", "defaultVehicle")
    if "vehicles" in files and vehicles_source == "defaultVehicle":
        raise InputError(
            f"vehicles is given, but {settings.name} leaves qsim.vehiclesSource at defaultVehicle, so "
            "neither engine would use them. Set it, or remove vehicles.",
        )
    files = _files(settings, folder, own if folder and config else None, files)
    if "transit_vehicles" in files and "schedule" not in files:
        raise InputError(
            "transit_vehicles is given, but there is no schedule. Give one, or remove them.",
        )
    roads = read_network(files["network"], settings)
    _check_crs(settings, roads, files["network"])
    facilities = (
        read_facilities(files["facilities"], roads) if "facilities" in files else Facilities()
    )
    scenario = Scenario(
        settings,
        roads,
        population or read_plans(files["plans"], roads, facilities, network_modes(settings)),
        sample_share,
        read_schedule(files["schedule"], roads) if "schedule" in files else None,
        read_change_events(files["changes"], roads) if "changes" in files else NO_CHANGES,
        files,
        notes.get("place_weight", 0 if config or folder else PLACE_WEIGHT)
        if place_weight is None
        else place_weight,
        bool(notes.get("rules_of_2019", settings.old_dialect))
        if rules_of_2019 is None
        else rules_of_2019,
        int(notes.get("iterations_done", 0)),
        bool(notes.get("converged")),
    )
    _check_plans(scenario)
    plans = scenario.population.plans
    if not (config or folder) and with_walks(plans).any():
        settings["routing"].params["accessEgressType"] = BY_DISTANCE
    # A kept scenario's plans were learnt without walks, unless they or its config have them.
    settle_access_type(settings, roads, plans, by_default=not (notes or scenario.rules_of_2019))
    return scenario


def write_scenario(scenario: Scenario, folder: Path, write_plans: Callable[[Path], Path]) -> Path:
    folder.mkdir()
    write_plans(folder / "plans.xml.gz")
    for name, source in scenario.files.items():
        if name != "plans":
            repack(source, folder / f"{name}.xml.gz")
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


def naming_files(scenario: Scenario, names: set[str]) -> Config:
    """The config, with these files beside it as NAME.xml.gz, and no others."""
    config = scenario.config.copy()
    for name, (module, key) in FILES.items():
        config[module].params.pop(key, None)
        if name in names:
            config[module].params[key] = f"{name}.xml.gz"
    switches = {
        "facilities": ("facilitiesSource", "fromFile"),
        "schedule": ("useTransit", "true"),
        "changes": ("timeVariantNetwork", "true"),
    }
    for name in names & set(switches):
        config[FILES[name][0]].params.update([switches[name]])
    return config


def _config_in(folder: Source) -> Source:
    if not folder.path.is_dir():
        raise folder.error(
            "a folder with a config and its files is needed here. Give one file as config."
        )
    folder.use("layer")
    if (
        found := find_named(folder, folder.layer)
        if folder.layer
        else find_file(folder, "config.xml", "*config*.xml")
    ):
        return found
    raise folder.error(f"it holds no {folder.layer or 'config.xml'}.")


def _read_notes(folder: Source | None) -> dict[str, Any]:
    if not folder or not (folder.path / NOTES).is_file():
        return {}
    try:
        notes = dict(json.loads((folder.path / NOTES).read_bytes()))
    except (ValueError, TypeError) as error:
        raise folder.error(f"its {NOTES} is damaged. ({error})") from error
    if notes.get("format") != FORMAT:
        raise folder.error(
            f"it is in format {notes.get('format')}, but this release reads {FORMAT}. Upgrade Urbanloom."
        )
    return notes


def _files(
    config: Config, folder: Source | None, replaced: Config | None, given: dict[str, Source]
) -> dict[str, Source]:
    """`replaced` is the folder's own config where another takes its place. It still says what the folder holds."""
    files = dict(given)
    for name, (module, key) in FILES.items():
        naming = replaced if replaced and replaced[module].get(key) else config
        named = naming[module].get(key)
        if name in files or (
            module == "transit"
            and not (naming["transit"].flag("useTransit") or "schedule" in given)
        ):
            continue
        if named and name == "changes" and not naming["network"].flag("timeVariantNetwork"):
            raise InputError(
                f"{naming.name} names change events, but timeVariantNetwork is not true. Set it, or remove them."
            )
        if named and folder and (found := find_named(folder, named)):
            files[name] = found
        elif named and name in _READ_HERE:
            raise InputError(
                f"{naming.name} names the file {named}. Give it as {name}, or give a folder with both as scenario."
            )
        elif name in ("network", "plans", "schedule"):
            raise InputError(f"Give {name}: {config.name} names none.")
    if folder and (crs := folder.crs or _read_notes(folder).get("crs")) and "network" not in given:
        folder.use("crs")
        files["network"] = replace(files["network"], crs=crs)
    return files


def _check_crs(config: Config, roads: Network, network: Source) -> None:
    keys = {
        "global": "coordinateSystem",
        "plans": "inputCRS",
        "facilities": "inputCRS",
        "transit": "inputScheduleCRS",
    }
    for module, key in keys.items():
        if network.crs and module == "global":
            continue
        stated = named_crs(Source(Path(config.name)), config[module].get(key))
        if stated and roads.crs and stated != roads.crs:
            raise InputError(
                f"{config.name}: {module}.{key} is {stated.name}, but {network.name} is in {roads.crs.name}. "
                "Project the files to one coordinate system."
            )


def _check_plans(scenario: Scenario) -> None:
    roads, population, plans = scenario.roads, scenario.population, scenario.population.plans

    steps = plans.steps
    stated_s = np.where(np.isnan(steps["end_s"]), steps["duration_s"], steps["end_s"])
    endless = plans.in_use(trips=True) & ~np.isfinite(stated_s)
    if endless.any():
        slot, row = np.argwhere(endless)[0]
        activity = population.activities[steps["activity"][slot, row]]
        raise scenario.files["plans"].error(
            f"the activity {activity} has neither an end time nor a duration.",
            f"person {population.ids[plans.person[row]]}",
        )
    for number, mode in enumerate(population.modes):
        if mode in network_modes(scenario.config):
            trips = plans.in_use(trips=True) & (plans.steps["mode"] == number)
            refuse_cut_off(scenario.files["plans"], roads, population, mode, trips)
