import geopandas as gpd
import shapely

from tests.report.pages import drawn, run

STUDY = """
name = "by-hand"
[steps.both]
run = "impact.Compare"
people = "people.gpkg"
traffic = [
  { step = "moved", today = "today.gpkg", after = "after.gpkg" },
  { step = "same", today = "today.gpkg", after = "today.gpkg" },
]
"""
WEST = 500_000
SOUTH = 5_500_000


def test_a_comparison_without_indicators_shows_what_changes(tmp_path, open_report):
    lines = [shapely.LineString([(WEST, SOUTH + y), (WEST + 900, SOUTH + y)]) for y in (0, 20)]
    streets = {"link": ["a", "b"], "name": ["Quay", "Lane"], "geometry": lines}
    layers = {
        "today": streets | {"vehicles_per_day": [900, 100]},
        "after": streets | {"vehicles_per_day": [0, 700]},
        "people": {"people": [7], "geometry": [shapely.Point(WEST + 100, SOUTH - 5)]},
    }
    for name, columns in layers.items():
        gpd.GeoDataFrame(columns, crs=32632).to_file(tmp_path / f"{name}.gpkg")
    (tmp_path / "study.toml").write_text(STUDY)
    page = open_report(run(tmp_path / "study.toml", tmp_path))

    finding = page.inner_text(".finding")
    assert "(step moved) falls for 7 people and rises for 0" in finding
    assert "No model gave a result" not in finding
    assert page.inner_text("h2").startswith("What changes")
    assert not page.is_visible(".indicators")
    assert "(step same)" not in page.inner_text(".winners")
    # The two streets are so close that one label would cover the other.
    assert drawn(page, ".scenario .map")[-1]["text"] == ["Quay: -900"]
