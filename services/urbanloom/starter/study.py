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

_SIMULATED_PERSONS, _RESIDENTS_PER_KM = 5000, 250


def write_study(paths: Sequence[Path], target: Path) -> list[str]:
    """Returns what each file was taken for."""
    items, told = dict[str, Item](), []
    found = [identify(path) for path in paths]
    # Of two files for one role, that whose name says so is the surer.
    for item in sorted(found, key=lambda item: not has_telling_name(item.path.name)):
        if item.role:
            items.setdefault(item.role, item)
    for item in found:
        if item.role and items[item.role] is not item:
            item = Item(
                item.path,
                "",
                why_not=f"{item.path.name}: {items[item.role].path.name} serves as the {item.role}.",
            )
        told.append(
            f"{item.path.name}: {item.role.replace('_', ' ')}"
            if item.role
            else f"Not used: {item.why_not}"
        )
    if not items.keys() & {"osm", "streets"}:
        raise InputError(
            "\n".join(["A first study needs streets: an OSM extract, or a layer of lines.", *told])
        )

    def quoted(path: Path, keys: Mapping[str, str | float]) -> str:
        relative = Path(os.path.relpath(path, target.parent)).as_posix()
        text = json.dumps(
            re.sub("^@", "./@", relative), ensure_ascii=False
        )  # Or it would name a step.
        return "{ " + ", ".join([f"file = {text}", *_assignments(keys)]) + " }" if keys else text

    extract = survey(items["osm"].path) if "osm" in items else None
    areas = target.with_name(f"{target.stem}-areas.geojson")
    templates = Environment(
        loader=PackageLoader(__package__, "."),
        undefined=StrictUndefined,
        trim_blocks=True,
        keep_trailing_newline=True,
    )
    text = templates.get_template("study.toml.jinja").render(
        name=re.sub(
            r"[^A-Za-z0-9_]+",
            "-",
            (items.get("osm") or items["streets"]).path.name.partition(".")[0],
        ).strip("-_")[:40]
        or "city",
        has={role: quoted(item.path, item.keys) for role, item in items.items()},
        step_keys={role: _assignments(item.step_keys) for role, item in items.items()},
        extract=extract,
        areas=quoted(areas, {}),
        sample_share=extract
        and float(
            f"{min(0.2, _SIMULATED_PERSONS / _RESIDENTS_PER_KM / max(extract.road_km, 1)):.1g}"
        ),
        told=[" ".join(line.split()) for line in told],
    )
    parse_study(text)
    target.parent.mkdir(parents=True, exist_ok=True)
    if extract and extract.road_km and not areas.exists():
        write_areas(extract.centres, areas)
    target.write_text(text, encoding="utf-8")
    return told


def _assignments(keys: Mapping[str, str | float]) -> list[str]:
    return [f"{key} = {json.dumps(value, ensure_ascii=False)}" for key, value in keys.items()]
