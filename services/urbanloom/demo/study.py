"""The demo's files: the town, who walks where in it, what was measured there, and the study."""

from collections.abc import Mapping, Sequence
from importlib import resources
from itertools import product
from pathlib import Path

import geopandas as gpd
import pandas as pd
import shapely

from urbanloom.demo import ground, town, truth
from urbanloom.formats.writers import write_table
from urbanloom.scratch import scratch_folder

_HOMES = {
    "West Quay": ((0, 6), 310),
    "Fish Market": ((0, 28), 520),
    "East Quay": ((1, 50), 280),
    "Old Tannery": ((2, 17), 190),
    "Chapel Row": ((3, 42), 240),
    "Windmill Close": ((8, 10), 150),
}
_SERVICES = {"Health centre": (7, 30), "Market hall": (5, 22), "Library": (6, 44), "Ferry": (0, 35)}
_DISTRICTS = {"Quays": (0, 1), "Slope": (3, 4), "Ridge": (7, 8)}  # Their terraces.
_PARK = [(2, 24), (2, 30), (2, 36), (4, 36), (4, 30), (4, 24)]
CLOSED_STREET = [(4, 60), (5, 51)]  # One of the hairpins.


def write_demo(study: Path) -> None:
    """The study, and its inputs beside it. A file that is there is the user's, and stays."""
    study.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(study.parent, ".demo-") as scratch:
        _write_files(scratch / study.name)
        # The study comes last, since it is the sign that all the files are there.
        for path in sorted(scratch.iterdir(), key=lambda path: path.name == study.name):
            if not study.with_name(path.name).exists():
                path.rename(study.with_name(path.name))


def _write_files(study: Path) -> None:
    def path(name: str) -> Path:
        return study.with_name(f"invented-{name}")

    town.write_streets(path("town.osm"))
    town.write_terrain(path("terrain.tif"))
    codes = ground.cover()
    ground.write_labels(codes, path("labels.tif"))
    for seed, name in enumerate(("first-image.tif", "image.tif")):
        ground.write_image(codes, path(name), seed)

    homes = [(name, *town.lonlat(corner), people) for name, (corner, people) in _HOMES.items()]
    services = [(name, *town.lonlat(corner)) for name, corner in _SERVICES.items()]
    tables = {
        "homes": pd.DataFrame(homes, columns=["name", "lon", "lat", "weight"]),
        "services": pd.DataFrame(services, columns=["name", "lon", "lat"]),
        "tubes": truth.tubes(codes),
        "residents": truth.residents(codes),
        **truth.temperatures(codes),
    }
    for name, table in tables.items():
        write_table(table, path(name))

    districts = {name: _district(terraces) for name, terraces in _DISTRICTS.items()}
    _write_areas(districts, path("districts.geojson"))
    _write_areas({"park": shapely.Polygon(_line(_PARK).coords)}, path("park.geojson"))
    _write_areas({"street": _line(CLOSED_STREET)}, path("closure.geojson"))
    study.write_bytes(resources.files(__package__).joinpath("study.toml").read_bytes())


def _write_areas(shapes: Mapping[str, shapely.Geometry], path: Path) -> None:
    path.write_text(
        gpd.GeoDataFrame({"area": list(shapes)}, geometry=list(shapes.values())).to_json()
    )


def _district(terraces: Sequence[int]) -> shapely.Polygon:
    """The middle part of some terraces, with a rim of about 5 m."""
    corners = list(product(terraces, range(24, 37)))
    return _line(corners).convex_hull.buffer(5e-5)


def _line(corners: Sequence[town.Corner]) -> shapely.LineString:
    return shapely.LineString(list(map(town.lonlat, corners)))
