"""A first study, with comments, from whatever files a user has."""

import json
import os
import re
from collections.abc import Sequence
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from urbanloom.errors import InputError
from urbanloom.schema.studies import parse_study
from urbanloom.starter.extracts import survey, write_areas
from urbanloom.starter.inventory import Item, identify

_SIMULATED_PERSONS, _RESIDENTS_PER_KM = 5000, 250


def write_study(paths: Sequence[Path], target: Path) -> list[str]:
    """Returns what each file was taken for."""
    items, told = dict[str, Item](), []
    for item in map(identify, paths):
        if item.role and items.setdefault(item.role, item) is not item:
            item = Item(
                item.path, "", why_not=f"{item.path.name}: {items[item.role].path.name} serves as the {item.role}."
            )
        told.append(f"{item.path.name}: {item.role.replace('_', ' ')}" if item.role else f"Not used: {item.why_not}")
    if not items.keys() & {"osm", "streets"}:
        raise InputError("\n".join(["A first study needs streets: an OSM extract, or a layer of lines.", *told]))

    def quoted(path: Path, column: str = "") -> str:
        relative = Path(os.path.relpath(path, target.parent)).as_posix()
        text = json.dumps(re.sub("^@", "./@", relative), ensure_ascii=False)  # Or it would name a step.
        return f"{{ file = {text}, column = {json.dumps(column, ensure_ascii=False)} }}" if column else text

    extract = survey(items["osm"].path) if "osm" in items else None
    areas = target.with_name(f"{target.stem}-areas.geojson")
    templates = Environment(
        loader=PackageLoader(__package__, "."), undefined=StrictUndefined, trim_blocks=True, keep_trailing_newline=True
    )
    text = templates.get_template("study.toml.jinja").render(
        name=re.sub(r"[^A-Za-z0-9_]+", "-", (items.get("osm") or items["streets"]).path.name.partition(".")[0]).strip(
            "-_"
        )[:40]
        or "city",
        has={role: quoted(item.path, item.column) for role, item in items.items()},
        extract=extract,
        areas=quoted(areas),
        sample_share=extract
        and float(f"{min(0.2, _SIMULATED_PERSONS / _RESIDENTS_PER_KM / max(extract.road_km, 1)):.1g}"),
        told=[" ".join(line.split()) for line in told],
    )
    parse_study(text)
    target.parent.mkdir(parents=True, exist_ok=True)
    if extract and extract.road_km and not areas.exists():
        write_areas(extract.centres, areas)
    target.write_text(text, encoding="utf-8")
    return told
