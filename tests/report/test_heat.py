import json

import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from pyproj import Transformer
from scipy.ndimage import uniform_filter

from tests.heat import read_tif
from tests.report.pages import drawn, run


def result(out, step):
    return json.loads((out / step / "result.json").read_text())


@pytest.mark.full_size
def test_milan_meets_its_targets_and_trees_cool_it(shared, tmp_path, open_report):
    data = shared / "data/thermal/milan_urbclim"
    with rasterio.open(
        data / "s2_lcz_milan.tif"
    ) as cover:  # A square kilometre of the densest city.
        x, y = cover.xy(
            *np.unravel_index(
                uniform_filter((cover.read(1) == 1).astype(float), 100).argmax(), cover.shape
            )
        )
    to_degrees = Transformer.from_crs(32632, 4326, always_xy=True).transform
    (tmp_path / "park.geojson").write_text(
        shapely.to_geojson(
            shapely.transform(
                shapely.box(x - 500, y - 500, x + 500, y + 500), to_degrees, interleaved=False
            )
        )
    )
    park = '[steps.park]\nrun = "thermal.CompareScenarios"\nmodel = "@model.model"\n'
    park += 'edits = [{ area = "park.geojson", cover = "tree" }]\n'
    (tmp_path / "milan.toml").write_text(
        (shared / "studies/milan.toml").read_text().replace("../data", str(shared / "data")) + park
    )
    out = run(tmp_path / "milan.toml", tmp_path)
    model = result(out, "model")
    assert model["rmse_k"] <= 0.45
    assert 0.85 <= model["coverage"] <= 0.95
    ours, theirs = (
        read_tif(out / "map/temperature.tif"),
        read_tif(data / "air_t_milan_average.tif") - 273.15,
    )
    assert model["values"] == np.isfinite(theirs).sum() < np.isfinite(ours).sum() == ours.size
    assert np.sqrt(np.nanmean((ours - theirs) ** 2)) < 0.45
    change = pd.read_csv(out / "park/summary.csv")["change_k"]
    assert change[0] < -0.3
    assert change.abs().is_monotonic_decreasing
    assert change.abs().iloc[-1] < 0.02

    page = open_report(out)
    assert f"{change[0]:.2f}"[1:] + " K cooler" in page.inner_text("body")
    traces = page.evaluate("[...document.querySelectorAll('.map')].flatMap((map) => map.data)")
    assert any(trace.get("name") == "Warmer than around" and trace["x"] for trace in traces)


@pytest.mark.slow
def test_bern_meets_its_targets_and_has_a_slider_and_station_curves(shared, tmp_path, open_report):
    out = run(shared / "studies/bern.toml", tmp_path)
    model, folds = result(out, "model"), pd.read_csv(out / "model/folds.csv")
    assert (len(folds), model["architecture"], sorted(model["contenders"])) == (
        15,
        "ARCHITECTURE_LINEAR",
        ["linear", "slim"],
    )
    assert folds["rmse_k"].mean() == pytest.approx(model["mean_fold_rmse_k"])
    assert model["mean_fold_rmse_k"] <= 1.07
    assert 0.85 <= model["coverage"] <= 0.95
    assert len(pd.read_csv(out / "model/stations.csv")) == 91
    maps = read_tif(out / "map/temperature.tif")
    assert maps.shape == (96, 248, 293)

    page = open_report(out)
    page.locator("input[type=range]").fill("14")
    assert page.inner_text("output") == "2019-07-22 14:00 UTC"
    assert np.nanmean(np.array(drawn(page, ".map")[0]["z"], float)) == pytest.approx(
        np.nanmean(maps[14]), abs=0.03
    )
    page.select_option("select", index=1)
    measured = pd.read_csv(out / "model/held_out.csv").query("station == 's01'")["observed_c"]
    assert [c for c in drawn(page, ".curve")[1]["y"] if c is not None] == measured.tolist()


@pytest.mark.slow
def test_the_surface_study_explains_tempe(shared, tmp_path, open_report):
    out = run(shared / "studies/surface.toml", tmp_path)
    tempe, correlations = (
        result(out, "tempe"),
        pd.read_csv(out / "tempe/correlations.csv", index_col="factor"),
    )
    assert correlations["pearson"]["green_share"] < -0.3
    assert tempe["rmse_k"] < tempe["spread_k"]
    assert "water vapour, which needs" in open_report(out).inner_text("body")
