"""Finds the files of a scenario: its config, those that the config names, and its notes."""

import json
from dataclasses import replace
from typing import Any

from urbanloom.errors import InputError
from urbanloom.formats.source import Source
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.formats.folders import find_file, find_named

# A folder that Urbanloom wrote has notes on what MATSim's own files cannot say.
NOTES = "scenario.json"
FORMAT = 1

# Each kind of file, with the module and the key by which a config names it.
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
# The other kinds are only handed on to MATSim.
_PARSED = ("network", "plans", "facilities", "schedule", "changes")
_REQUIRED = ("network", "plans", "schedule")  # A schedule only where transit is in use.


def find_config(folder: Source) -> Source:
    """The folder's config, which is the one that its key `layer` names if it has several."""
    if not folder.path.is_dir():
        raise folder.error(
            "a folder with a config and its files is needed here. Give one file as config."
        )

    folder.use("layer")
    if folder.layer:
        config = find_named(folder, folder.layer)
    else:
        config = find_file(folder, "config.xml", "*config*.xml")
    if not config:
        raise folder.error(f"it holds no {folder.layer or 'config.xml'}.")
    return config


def read_notes(folder: Source | None) -> dict[str, Any]:
    """A folder's notes, which are empty unless Urbanloom wrote it."""
    if not folder or not (folder.path / NOTES).is_file():
        return {}

    try:
        notes = dict(json.loads((folder.path / NOTES).read_bytes()))
    except (ValueError, TypeError) as error:
        raise folder.error(f"its {NOTES} is damaged. ({error})") from error

    if notes.get("format") != FORMAT:
        raise folder.error(
            f"it is in format {notes.get('format')}, but this release reads {FORMAT}. "
            "Upgrade Urbanloom."
        )
    return notes


def find_files(
    config: Config, folder: Source | None, replaced: Config | None, given: dict[str, Source]
) -> dict[str, Source]:
    """Find each file that a scenario needs.

    Args:
        config: The config that will be run.
        folder: Where the files that it names lie.
        replaced: The folder's own config, if `config` takes its place. It still says which files
            the folder holds.
        given: Files that were given apart, by their kind. They go first.

    Returns:
        The files by their keys in `FILES`.
    """
    files = dict(given)
    for kind, (module, key) in FILES.items():
        naming_config = replaced if replaced and replaced[module].get(key) else config
        uses_transit = "schedule" in given or naming_config["transit"].flag("useTransit")
        if kind in given or (module == "transit" and not uses_transit):
            continue
        file = _find_file(kind, naming_config, folder)
        if file:
            files[kind] = file

    if folder and "network" not in given:
        crs = folder.crs or read_notes(folder).get("crs")
        if crs:
            folder.use("crs")
            files["network"] = replace(files["network"], crs=crs)
    return files


def _find_file(kind: str, config: Config, folder: Source | None) -> Source | None:
    module, key = FILES[kind]
    path = config[module].get(key)
    if not path:
        if kind in _REQUIRED:
            raise InputError(f"Give {kind}: {config.name} names none.")
        return None

    if kind == "changes" and not config["network"].flag("timeVariantNetwork"):
        raise InputError(
            f"{config.name} names change events, but timeVariantNetwork is not true. Set it, or "
            "remove them."
        )

    file = find_named(folder, path) if folder else None
    if not file and kind in _PARSED:
        raise InputError(
            f"{config.name} names the file {path}. Give it as {kind}, or give a folder with both "
            "as scenario."
        )
    return file
