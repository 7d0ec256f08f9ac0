"""The check of the data, as `urbanloom check` prints it and the report shows it."""

import re

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely
from click.testing import CliRunner

from tests.airs import Here, SmokyTown, write_shapes
from tests.heat import HotCity, read_tif, write_tif
from tests.servers import urbanloom
from tests.towns import CORNER, CRS, Town, point, way
from urbanloom.city.coverage import Area, doubts_about_layers
from urbanloom.cli.main import main
from urbanloom.formats.source import Source
from urbanloom.runtime.context import handle
from urbanloom.schema.requests import make_request
from urbanloom.schema.services import find_method

HTML = "</script><img src=x onerror=alert(1)><b>&"
STEPS_M = range(0, 601, 100)
# Seven streets each way. Half of their length lies east of x = 300, if the middle one is shared.
GRID = [
    *(way(*((x, y) for x in STEPS_M), name=f"Row {y}") for y in STEPS_M),
    *(way(*((x, y) for y in STEPS_M), name=f"Column {x}") for x in STEPS_M),
]


def west_of(east_m):
    return lambda x, y: np.where(x < east_m, 50, np.nan)


def share_east_of(east_m):
    """Of the grid's length."""
    columns_m = 600 * sum(x > east_m for x in STEPS_M)
    return (7 * (600 - east_m) + columns_m) / (14 * 600)


def percent_in(text):
    return float(re.search(r"does not cover ([\d.]+)%", text)[1])


def write_study(folder, more=""):
    town = Town(folder)
    ways = [
        *GRID,
        way((0, 0), (-80, 0), highway="primary", access="private", name=HTML),
        way((600, 600), (600, 620), highway="steps"),
        way((600, 620), (600, 680), highway="footway", name="Terrace"),
    ]
    streets = town.osm(ways, lifts=[(650, 50)]).path
    pd.DataFrame([point(0, 100)]).to_csv(folder / "origins.csv", index=False)
    destinations = [{"name": "Shop", **point(200, 0)}, {"name": HTML, **point(600, 675)}]
    pd.DataFrame(destinations).to_csv(folder / "destinations.csv", index=False)
    (folder / "study.toml").write_text(f"""
[steps.streets]
run = "graph.Build"
streets = "{streets}"
[steps.loud]
run = "graph.Annotate"
graph = "@streets.graph"
noise = "{town.raster(west_of(350)).path}"
[steps.walks]
run = "optimiser.Evaluate"
graph = "@loud.graph"
origins = "origins.csv"
destinations = "destinations.csv"
pairing = "nearest"
walker = "wheelchair"
[steps.roads]
run = "mobility.BuildNetwork"
osm = "{streets}"
[steps.people]
run = "mobility.Synthesise"
network = "@roads.network"
zones = "{town.layer([shapely.box(-9, -9, 225, 609)], zone=["West"]).path}"
{more}""")
    return folder / "study.toml"


def check(study):
    """The printed lines, by their heading."""
    done = CliRunner().invoke(main, ["check", str(study)], catch_exceptions=False)
    assert done.exit_code == 0, done.output
    groups = re.split(r"\n(?! )", done.output.strip())
    return dict(group.partition(":\n")[::2] for group in groups)


def test_check_lists_each_doubt_and_trains_nothing(tmp_path):
    (tmp_path / "layers").mkdir()
    cover = Town(tmp_path / "layers").raster(west_of(450)).path
    (tmp_path / "tubes.csv").write_text("too,few\n1,2\n")  # Training would refuse this.
    air = f"""
[steps.air]
run = "air.Train"
measurements = "tubes.csv"
roads = "@roads.links"
layers.dust = "{cover}"
"""
    found = check(write_study(tmp_path, air))

    assert "node/" in found["dropped lift (1), in the step streets"]
    assert f"{HTML}, way/15 (lat" in found["dropped main road (1), in the step streets"]
    assert f"{HTML}, destinations row 3 (lat" in found["cut-off place (1), in the step walks"]
    assert "  noise, way/" in found["not covered (1), in the step loud"]
    zones = found["not covered (1), in the step people"]
    assert percent_in(zones) == pytest.approx(100 * share_east_of(250), abs=0.5)
    dust = found["not covered (1), in the step air"]
    assert dust.startswith("  layers.dust (lat")
    assert percent_in(dust) == pytest.approx(100 * share_east_of(450), abs=0.5)


def test_without_streets_check_compares_layers_with_the_stations(town, tmp_path):
    stations = town.layer(shapely.points([(x, 0) for x in (0, 100, 200, 500)])).path
    (tmp_path / "study.toml").write_text(f"""
[steps.heat]
run = "thermal.Train"
temperature = "{stations}"
stations = "{stations}"
elevation = "{town.raster(west_of(350)).path}"
layers.slope = "{town.raster(west_of(700)).path}"
""")
    gap = check(tmp_path / "study.toml")["not covered (1), in the step heat"]
    assert gap.startswith("  elevation")
    assert "25% of the stations" in gap


@pytest.mark.slow
def test_the_report_lists_and_maps_each_doubt_as_text(tmp_path, open_report):
    districts = tmp_path / "districts.gpkg"
    west = shapely.box(*CORNER - 9, *CORNER + np.array([425, 609]))
    gpd.GeoDataFrame({"name": ["West"]}, geometry=[west], crs=CRS).to_file(districts)
    scenarios = f"""
[steps.traffic]
run = "mobility.Simulate"
scenario = "@people.scenario"
iterations = 2
[impact]
districts = "{districts}"
[scenarios.shut]
close = {{ streets = ["Row 100"] }}
"""
    study = write_study(tmp_path, scenarios)
    done = urbanloom("run", study, "--out", tmp_path / "out", home=tmp_path, timeout_s=850)
    assert done.returncode == 0, done.stderr
    page = open_report(tmp_path / "out")
    section = page.locator("section", has=page.locator("table.doubts"))

    rows = [row.split("\t") for row in section.locator("tbody tr").all_inner_texts()]
    listed = {(kind, what) for kind, what, *_ in rows}
    assert listed >= {
        ("dropped main road", f"{HTML}, way/15"),
        ("cut-off place", f"{HTML}, destinations row 3"),
        ("not covered", "zones"),
        ("not covered", "districts"),
    }
    assert page.locator("img").count() == 0

    section.locator(".map .scatterlayer .point").first.wait_for()
    marks = section.locator(".map").evaluate("map => map.data")
    assert {mark["name"] for mark in marks} >= {"dropped lift", "not covered by zones"}
    assert sum(len(mark["x"]) for mark in marks) == len(rows)
    assert section.locator(".map .shapelayer path").count() >= 3


@pytest.fixture(scope="module")
def streets():
    lines = [shapely.LineString(np.array(points) + CORNER) for points, _ in GRID]
    return Area.of_streets(np.array(lines), gpd.GeoSeries(crs=CRS).crs)


def test_a_gap_has_its_share_and_its_outline(town, streets):
    (doubt,) = doubts_about_layers({"elevation": town.raster(west_of(350))}, [streets])
    assert percent_in(doubt.problem) == pytest.approx(100 * share_east_of(350), abs=0.1)
    outline = gpd.GeoSeries([doubt.geometry], crs=4326).to_crs(CRS).translate(*-CORNER)
    assert outline.total_bounds == pytest.approx([350, 0, 600, 600], abs=21)


def test_honest_gaps_are_no_doubt(town, streets):
    corners = shapely.points([(0, 0), (0, 600), (600, 0), (600, 600)])
    layers = {
        "population": town.raster(west_of(350)),
        "buildings": town.layer(shapely.buffer(corners, 5)),
        "layers.chimneys": town.layer(corners[:1]),
        "land_cover": town.osm(GRID),
    }
    assert doubts_about_layers(layers, [streets]) == []


def test_features_and_extracts_cover_only_their_surroundings(town, streets):
    layers = {
        "population": town.layer(shapely.points([(0, 0), (0, 600)])),
        "buildings": town.osm([way((0, 0), (0, 600))]),
    }
    doubts = doubts_about_layers(layers, [streets])
    assert [doubt.name for doubt in doubts] == list(layers)
    for doubt in doubts:
        assert percent_in(doubt.problem) == pytest.approx(100 * share_east_of(250), abs=0.5)


def test_a_layer_that_cannot_be_placed_is_not_passed_as_sound(tmp_path, streets):
    (tmp_path / "homes.csv").write_text("x,y,population\n500100,4550100,10\n")
    (doubt,) = doubts_about_layers({"population": Source(tmp_path / "homes.csv")}, [streets])
    assert (doubt.kind, doubt.name) == ("not checked", "population")


def train(service, folder, **fields):
    method = find_method(f"{service}.Train")
    response = handle(method, make_request(method.request, fields), Here(folder))
    return gpd.read_file(response.data_check.id).set_index("name")["problem"]


def test_the_air_model_reports_the_streets_that_a_layer_leaves_out(tmp_path):
    town = SmokyTown(tmp_path)
    western_cover = np.pad(town.cover[:, :310], [(0, 1), (0, 0)], "edge")  # Past the last street.
    write_tif(town.inputs["land_cover"], western_cover, 10)
    homes = shapely.points([(0, 0), (4000, 0), (0, 1850), (4000, 1850)])
    write_shapes(town.inputs["population"], homes, population=[10, 20, 30, 40])

    problems = train("air", tmp_path, **town.inputs, method="escape", predictors=["tree*"])
    assert list(problems.index) == ["land_cover", "population"]
    assert percent_in(problems["land_cover"]) == pytest.approx(50 * (900 / 4000 + 5 / 21), abs=0.5)
    assert percent_in(problems["population"]) == pytest.approx(50 * (0.475 + 10 / 21), abs=0.5)


@pytest.mark.slow
def test_the_heat_model_reports_the_cells_that_a_layer_leaves_out(tmp_path):
    city = HotCity(tmp_path, side=48, days=4)
    write_tif(city.inputs["elevation"], read_tif(city.inputs["elevation"])[..., :36])
    problems = train("thermal", tmp_path, **city.inputs, steps=1)
    assert list(problems.index) == ["elevation"]
    assert "25% of the map" in problems["elevation"]


def test_check_refuses_a_scenarios_street_that_the_network_lacks(tmp_path):
    scenario = """
[steps.day]
run = "mobility.Simulate"
scenario = "@people.scenario"
[scenarios.calm]
close = { streets = ["Nowhere Lane"] }
"""
    done = CliRunner().invoke(main, ["check", str(write_study(tmp_path, scenario))])
    assert done.exit_code == 1
    assert re.search(r"scenarios\.calm: close: .*Nowhere Lane", done.output)
