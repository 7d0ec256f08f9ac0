"""The demo's files: the town, who walks where in it, and the study."""

import csv
from collections.abc import Sequence
from pathlib import Path

from urbanloom.demo import town

_HOMES = {
    "West Quay": ((0, 6), 310),
    "Fish Market": ((0, 28), 520),
    "East Quay": ((1, 50), 280),
    "Old Tannery": ((2, 17), 190),
    "Chapel Row": ((3, 42), 240),
    "Windmill Close": ((8, 10), 150),
}
_SERVICES = {"Health centre": (7, 30), "Market hall": (5, 22), "Library": (6, 44), "Ferry": (0, 35)}
_STUDY = """\
name = "demo"
description = "An invented hill town. Its streets, terrain and people are generated: no figure is of a real place."

[steps.streets]
run = "graph.Build"
streets = "invented-town.osm"
terrain = "invented-terrain.tif"

[steps.plans]
run = "optimiser.Optimise"
graph = "@streets.graph"
origins = "invented-homes.csv"
destinations = "invented-services.csv"
max_cost_eur = 3_000_000
seed = 1
"""


def write_demo(folder: Path) -> Path:
    """Write the inputs and the study, and return the study's path."""
    folder.mkdir(parents=True, exist_ok=True)
    town.write_streets(folder / "invented-town.osm")
    town.write_terrain(folder / "invented-terrain.tif")
    homes = [(name, *town.lonlat(corner), people) for name, (corner, people) in _HOMES.items()]
    services = [(name, *town.lonlat(corner)) for name, corner in _SERVICES.items()]
    _write_csv(folder / "invented-homes.csv", [("name", "lon", "lat", "weight"), *homes])
    _write_csv(folder / "invented-services.csv", [("name", "lon", "lat"), *services])
    (study := folder / "study.toml").write_text(_STUDY)
    return study


def _write_csv(path: Path, rows: Sequence[Sequence[object]]) -> None:
    with path.open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(rows)
