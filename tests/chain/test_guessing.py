"""What init takes each file for."""

import tomllib

import numpy as np
import pytest
from pyproj import CRS

from tests.heat import write_tif
from urbanloom.demo.town import write_streets
from urbanloom.starter.inventory import identify
from urbanloom.starter.study import write_study

ROWS, COLUMNS = np.indices((120, 120))
HILLS = 40 + 30 * np.sin(ROWS / 30) * np.cos(COLUMNS / 40)
PLAIN = np.round(3 + 3 * np.sin(ROWS / 30) * np.cos(COLUMNS / 40))


def blocks(choices):
    return np.kron(np.random.default_rng(0).choice(choices, (20, 20)), np.ones((6, 6)))


@pytest.mark.parametrize(
    ("name", "values", "role"),
    [
        ("city.tif", PLAIN, "terrain"),
        (
            "city.tif",
            np.round(HILLS / 3 + np.random.default_rng(0).normal(0, 0.7, HILLS.shape)),
            "terrain",
        ),
        ("heathrow_dem.tif", HILLS, "terrain"),
        ("tempe.tif", HILLS, "terrain"),
        ("heights.tif", HILLS, "terrain"),
        ("city.tif", blocks([1, 2, 3, 4, 5]), "land_cover"),
        ("city.tif", blocks([10, 30, 50, 80]), "land_cover"),
        ("AirTemperature.tif", HILLS / 3, "temperature"),
        ("building_heights.tif", HILLS, ""),
        ("heights.tif", blocks([0] * 5 + [6.5, 9.2, 21.7]), ""),
        ("city.tif", blocks([3, 4]), ""),
    ],
)
def test_a_raster_is_known_by_its_values_and_whole_words(tmp_path, name, values, role):
    item = identify(write_tif(tmp_path / name, values.astype("float32"), 10))
    assert item.role == role
    assert bool(item.why_not) != bool(role)


@pytest.mark.parametrize(
    ("name", "header", "keys"),
    [
        ("tubes.csv", "no2_ppb", {"column": "no2_ppb", "unit": "ppb"}),
        ("no2.csv", "value", {"column": "value", "unit": "µg/m³"}),
    ],
)
def test_each_guess_is_written_as_a_key(tmp_path, name, header, keys):
    (tmp_path / name).write_text(f"site,lat,lon,year,{header}\nA,50,4,2022,25\nA,50,4,2023,22\n")
    write_streets(tmp_path / "city.osm.pbf")
    terrain = write_tif(tmp_path / "dem_ft.tif", HILLS.astype("float32"), 10)
    write_study([tmp_path / "city.osm.pbf", tmp_path / name, terrain], tmp_path / "study.toml")
    steps = tomllib.loads((tmp_path / "study.toml").read_text())["steps"]
    assert steps["air-model"]["measurements"] == {"file": name, **keys}
    assert (steps["air-model"]["pollutant"], steps["air-model"]["averaging"]) == (
        "no2",
        {"year": 2023},
    )
    assert steps["streets"]["terrain"] == {"file": "dem_ft.tif", "unit": "ft"}


def test_an_xyz_grid_with_a_header_is_terrain(tmp_path):
    cells = zip(COLUMNS.ravel(), ROWS.ravel(), HILLS.ravel(), strict=True)
    lines = [f"{500_000 + x};{5_000_000 + y};{z:.2f}\n" for x, y, z in cells]
    (tmp_path / "city.xyz").write_text("X;Y;Z\n" + "".join(lines))
    (tmp_path / "city.prj").write_text(CRS(32632).to_wkt())
    assert identify(tmp_path / "city.xyz").role == "terrain"
