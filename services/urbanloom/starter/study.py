"""A first study, with comments, from whatever files a user has."""

import json
import os
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from urbanloom.errors import InputError
from urbanloom.schema.studies import parse_study
from urbanloom.starter.extracts import survey, write_areas
from urbanloom.starter.guesses import has_telling_name
from urbanloom.starter.inventory import Item, identify

_SIMULATED_PERSONS = 5000
_RESIDENTS_PER_KM = 250
_GREATEST_SAMPLE_SHARE = 0.2
_LONGEST_NAME = 40


def write_study(paths: Sequence[Path], target: Path) -> list[str]:
    """Write a study file. Returns a line for each file, which says what it was taken for."""
    items = [identify(path) for path in paths]
    chosen = _choose_for_each_role(items)
    told = [_tell(item, chosen) for item in items]
    streets = chosen.get("osm") or chosen.get("streets")
    if streets is None:
        problem = "A first study needs streets: an OSM extract, or a layer of lines."
        raise InputError("\n".join([problem, *told]))

    extract = survey(streets.path) if streets.role == "osm" else None
    areas = target.with_name(f"{target.stem}-areas.geojson")
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    text = templates.get_template("study.toml.jinja").render(
        name=_study_name(streets.path),
        has={role: _as_source(item.path, item.keys, target) for role, item in chosen.items()},
        step_keys={role: _assignments(item.step_keys) for role, item in chosen.items()},
        extract=extract,
        areas=_as_source(areas, {}, target),
        sample_share=_sample_share(extract.road_km) if extract else None,
        told=[" ".join(line.split()) for line in told],
    )
    parse_study(text)

    target.parent.mkdir(parents=True, exist_ok=True)
    if extract and extract.road_km and not areas.exists():
        write_areas(extract.centres, areas)
    target.write_text(text, encoding="utf-8")
    return told


def _choose_for_each_role(items: Sequence[Item]) -> dict[str, Item]:
    """Of two files for one role, that whose name says so is the surer."""
    chosen: dict[str, Item] = {}
    for item in sorted(items, key=lambda item: not has_telling_name(item.path.name)):
        if item.role:
            chosen.setdefault(item.role, item)
    return chosen


def _tell(item: Item, chosen: Mapping[str, Item]) -> str:
    if not item.role:
        return f"Not used: {item.why_not}"
    if chosen[item.role] is not item:
        other = chosen[item.role].path.name
        return f"Not used: {item.path.name}: {other} serves as the {item.role}."
    return f"{item.path.name}: {item.role.replace('_', ' ')}"


def _study_name(streets: Path) -> str:
    stem = streets.name.partition(".")[0]
    name = re.sub(r"[^A-Za-z0-9_]+", "-", stem).strip("-_")
    return name[:_LONGEST_NAME] or "city"


def _sample_share(road_km: float) -> float:
    """To one digit, the share of the residents that keeps a first run quick."""
    share = _SIMULATED_PERSONS / _RESIDENTS_PER_KM / max(road_km, 1)
    return float(f"{min(share, _GREATEST_SAMPLE_SHARE):.1g}")


def _as_source(path: Path, keys: Mapping[str, str | float], study: Path) -> str:
    """A file and its keys as a TOML value."""
    relative = Path(os.path.relpath(path, study.parent)).as_posix()
    if relative.startswith("@"):
        relative = f"./{relative}"  # Otherwise it would name a step.
    if not keys:
        return json.dumps(relative, ensure_ascii=False)
    return "{ " + ", ".join(_assignments({"file": relative, **keys})) + " }"


def _assignments(keys: Mapping[str, str | float]) -> list[str]:
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
