import json

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import shapely

from tests.servers import urbanloom
from tests.towns import way


def traces(page):
    return {trace["name"]: trace for trace in page.evaluate("document.querySelector('.map').data")}


def test_picking_a_plan_on_the_curve_shows_its_assets_routes_and_prices(porto, open_report):
    front, assets = (
        pd.read_csv(porto / "plans/front.csv"),
        gpd.read_file(porto / "plans/assets.gpkg"),
    )
    knee = json.loads((porto / "plans/result.json").read_text())["knee_plan"]
    page = open_report(porto)
    page.wait_for_selector(f"section[data-plan='{knee}']")
    assert "Escadas do Codeçal" in page.inner_text(".finding")
    points = page.locator(".curve .scatterlayer .trace").nth(1).locator(".point")
    assert points.count() == len(front)
    assert page.locator(".map .shapelayer path").first.get_attribute("d").count("M") > 1000

    last = len(front) - 1
    box = points.nth(last).bounding_box()
    page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
    page.wait_for_selector(f"section[data-plan='{last}']")
    built, rows = (
        assets[assets["plan"] == last],
        page.locator("table.assets tbody tr").all_inner_texts(),
    )
    assert len(rows) == len(built) > 1
    for row, asset in zip(rows, built.itertuples(), strict=True):
        assert f"€{asset.cost_eur:,.0f}" in row
        assert asset.street in row
    shown = traces(page)
    assert shown["Before"]["x"] != shown["After"]["x"]
    lift = np.array([shown["Inclined lift"][axis] for axis in "xy"], float)
    assert np.nansum(np.hypot(*np.diff(lift))) == pytest.approx(
        built[built["asset"] == "inclined_lift"].length.sum(), rel=0.03
    )

    page.get_by_role("button", name="Today").click()
    page.wait_for_selector("section[data-plan='0']")
    assert (page.inner_text("table.assets").strip(), traces(page)["After"]["x"]) == (
        "Nothing is built.",
        [],
    )


def test_users_text_stays_text_in_every_section(tmp_path, town, open_report):
    text = "</script><img src=x onerror=alert(1)><b>&"
    ways = [
        way((0, 0), (50, 0)),
        way((50, 0), (50, 40), highway="steps", step_count=120, name=text),
        way((50, 40), (0, 40)),
    ]
    start, end = (town.layer(shapely.points([xy]), name=[text]).path for xy in ((0, 0), (0, 40)))
    trips = f'graph = "@loud.graph"\norigins = "{start}"\ndestinations = "{end}"\n'
    (tmp_path / "study.toml").write_text(f"""
description = "{text}"
[steps.streets]
run = "graph.Build"
streets = "{town.osm(ways).path}"
[steps.loud]
run = "graph.Annotate"
graph = "@streets.graph"
noise = "{town.raster(lambda x, y: 60).path}"
[steps.own]
run = "optimiser.Evaluate"
{trips}plans = "{town.layer([[(0, 0), (30, 0)]], asset=["noise_panel"], plan=[text]).path}"
[steps.race]
run = "optimiser.Compare"
algorithms = "nsga2"
seeds = 2
[steps.race.search]
{trips}evaluations = 100
[steps.plans]
run = "optimiser.Optimise"
{trips}evaluations = 300
assets = "escalator"
[steps.none]
run = "optimiser.Optimise"
{trips}max_cost_eur = 0
[steps.broken]
run = "graph.Build"
streets = {{ file = "{start}", keep = {{ name = "other" }} }}
""")
    assert urbanloom("run", "study.toml", home=tmp_path, cwd=tmp_path).returncode == 1
    page = open_report(tmp_path / "out/study")
    page.wait_for_function("() => document.querySelectorAll('section[data-plan]').length == 2")
    assert (page.locator("section").count(), page.locator("img").count()) == (8, 0)
    assert page.inner_text("body").count(text) == 7
    assert "No plan does better than building nothing" in page.inner_text("body")
