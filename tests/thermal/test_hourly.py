"""Through the service, on a generated field of known truth."""

import json
import subprocess
import sys
from datetime import UTC, datetime

import geopandas as gpd
import numpy as np
import pandas as pd
import pytest
import rasterio
import shapely
from pyproj import Transformer

from tests.heat import CRS, NORTH, WEST, HotCity, read_tif, write_tif
from tests.servers import urbanloom
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.thermal import predictors
from urbanloom.thermal.forecast import LoadedModel
from urbanloom.thermal.model import read_model

DAY = {"start": datetime(2020, 7, 10, tzinfo=UTC), "end": datetime(2020, 7, 11, 23, tzinfo=UTC)}
HOURS = slice(9 * 24, 11 * 24)

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def hot(tmp_path_factory):
    return HotCity(tmp_path_factory.mktemp("hot"))


@pytest.fixture(scope="module")
def trained(city, hot):
    return city.call("thermal.Train", steps=250, **hot.inputs)


def point(row, column):
    lon, lat = Transformer.from_crs(CRS, 4326, always_xy=True).transform(
        WEST + 100 * column + 50, NORTH - 100 * row - 50
    )
    return {"lon": lon, "lat": lat}


def square(folder, top, left, cells):
    box = shapely.box(
        WEST + 100 * left,
        NORTH - 100 * (top + cells),
        WEST + 100 * (left + cells),
        NORTH - 100 * top,
    )
    gpd.GeoSeries([box], crs=CRS).to_file(path := folder / f"square{top}{left}{cells}.gpkg")
    return path


def test_the_unet_halves_the_error_of_the_weather_alone(trained, hot):
    assert trained.rmse_k < 0.5 * trained.baseline_rmse_k
    assert 0.85 <= trained.coverage <= 0.95
    assert trained.pearson > 0.99
    assert trained.hours == len(hot.weather) - 12
    residual = hot.truth() - hot.weather["temperature_c"].to_numpy()[:, None, None]
    assert trained.baseline_rmse_k == pytest.approx(residual.std(), rel=0.1)


def test_map_points_and_stream_agree_with_each_other_and_the_truth(city, trained, hot, fetch):
    mapped = city.call("thermal.Map", model=trained.model.id, **DAY)
    maps = read_tif(fetch(mapped.temperature))
    assert np.sqrt(np.mean((maps - hot.truth()[HOURS]) ** 2)) < trained.rmse_k
    pieces = list(city.stream("thermal.PredictGrid", model=trained.model.id, **DAY))
    streamed = np.frombuffer(b"".join(piece.temperature_c for piece in pieces), "<f4")
    assert streamed.reshape(maps.shape).tolist() == maps.tolist()
    assert pieces[-1].time.ToDatetime(UTC) == DAY["end"]
    assert (pieces[0].crs, pieces[0].transform[2]) == (CRS, WEST)
    found = city.call(
        "thermal.Predict",
        model=trained.model.id,
        points=[point(3, 70), point(90, 1)],
        times=list(DAY.values()),
    )
    assert list(found.temperature_c) == pytest.approx(
        maps[[0, -1]][:, [3, 90], [70, 1]].ravel(), abs=1e-4
    )
    assert found.high_c[0] - found.temperature_c[0] == pytest.approx(
        pieces[0].half_interval_k, abs=1e-4
    )
    assert not any(found.outside)


def test_heat_stress_follows_its_definitions(city, trained, hot, fetch):
    mapped = city.call("thermal.Map", model=trained.model.id, **DAY)
    maps = read_tif(fetch(mapped.temperature))
    with rasterio.open(fetch(mapped.stress)) as file:
        stress = dict(zip(file.descriptions, file.read(), strict=True))
    assert mapped.nights == 1
    night = maps[17:30]  # The sun is an hour ahead of UTC.
    assert (stress["tropical_nights"] == (night >= 20).all(axis=0)).all()
    dew_k = hot.weather["dew_point_c"].to_numpy()[HOURS, None, None] + 273.15
    humidex = maps + 0.5555 * (6.11 * np.exp(5417.753 * (1 / 273.16 - 1 / dew_k)) - 10)
    assert stress["max_humidex"] == pytest.approx(humidex.max(axis=0), abs=0.05)


def test_a_park_cools_as_the_truth_says(city, trained, hot, fetch, tmp_path):
    edits = [
        {"area": square(tmp_path, 40, 40, 12), "cover": cover, "scenario": cover}
        for cover in ("tree", "built")
    ]
    compared = city.call("thermal.CompareScenarios", model=trained.model.id, edits=edits)
    built, tree = hot.built.copy(), hot.tree.copy()
    built[40:52, 40:52], tree[40:52, 40:52] = 0, 1
    truth = (hot.truth(built, tree) - hot.truth()).mean(axis=0)
    assert compared.inside_change_k["tree"] == pytest.approx(truth[40:52, 40:52].mean(), rel=0.2)
    assert compared.inside_change_k["built"] > 0.3
    assert np.abs(read_tif(fetch(compared.change))[0] - truth).mean() < 0.03
    assert fetch(compared.summary).iloc[0][["where", "cells"]].tolist() == ["inside", 144]


def test_a_change_is_mapped_as_an_edit_is_and_its_margin_holds_the_truth(
    city, trained, hot, fetch, tmp_path
):
    park = square(tmp_path, 40, 40, 12)
    fields = {"model": trained.model.id, **DAY}
    today = city.call("thermal.Map", **fields)
    edited = city.call("thermal.Map", edits=[{"area": park, "cover": "tree"}], **fields)
    change = {"kind": "cover", "place": park, "cover": "tree"}
    changed = city.call("thermal.Map", changes=[change], **fields)
    assert changed.mean.id == edited.mean.id
    assert not today.HasField("change_margin")

    built = hot.built.copy()
    tree = hot.tree.copy()
    built[40:52, 40:52] = 0
    tree[40:52, 40:52] = 1
    truth_k = (hot.truth(built, tree) - hot.truth())[HOURS].mean(axis=0)
    (change_k,) = read_tif(fetch(changed.mean)) - read_tif(fetch(today.mean))
    (margin_k,) = read_tif(fetch(changed.change_margin))
    assert (np.abs(change_k - truth_k) <= margin_k)[40:52, 40:52].mean() > 0.8
    assert change_k[46, 46] + margin_k[46, 46] < 0

    before = fetch(today.indicators).set_index("name").loc["air_temperature_c"]
    after = fetch(changed.indicators).set_index("name").loc["air_temperature_c"]
    assert after["value"] - before["value"] == pytest.approx(truth_k.mean(), abs=after["margin"])


def test_tiles_leave_no_seam(trained, fetch, monkeypatch):
    model = read_model(Source(fetch(trained.model)))
    whole = LoadedModel.of(model, "cpu").predictor.patterns
    monkeypatch.setattr(predictors, "TILE_CELLS", 24)
    assert LoadedModel.of(model, "cpu").predictor.patterns == pytest.approx(whole, abs=1e-4)


def test_another_area_needs_its_layers_and_is_flagged(city, trained, hot, fetch, tmp_path):
    fields = {"model": trained.model.id, "area": square(tmp_path, 0, 90, 45), **DAY}
    with pytest.raises(
        InputError, match="needs the layers built, elevation, grass, tree, but would get none"
    ):
        city.call("thermal.Map", **fields)
    cover, heights = np.full((150, 150), 2, np.uint8), np.full((150, 150), 200, np.float32)
    heights[0, 100] = np.nan
    mapped = city.call(
        "thermal.Map",
        land_cover=write_tif(tmp_path / "c.tif", cover),
        elevation=write_tif(tmp_path / "h.tif", heights),
        **fields,
    )
    assert np.argwhere(np.isnan(read_tif(fetch(mapped.mean))[0])).tolist() == [[0, 10]]
    assert mapped.outside_share == pytest.approx(39 / 45, abs=0.01)


def test_new_weather_is_used_and_flagged_where_it_is_new(city, trained, hot, tmp_path):
    hot.weather.assign(temperature_c=hot.weather["temperature_c"] + 20).to_csv(
        hotter := tmp_path / "hotter.csv"
    )
    fields = {
        "model": trained.model.id,
        "points": [point(5, 5)],
        "times": [datetime(2020, 7, 10, 14, 30, tzinfo=UTC)],
    }
    usual, extreme = (
        city.call("thermal.Predict", **fields),
        city.call("thermal.Predict", weather=hotter, **fields),
    )
    assert extreme.temperature_c[0] - usual.temperature_c[0] == pytest.approx(20, abs=1.5)
    assert extreme.outside[0]
    hot.weather.drop(columns="radiation_wm2").to_csv(hotter)
    with pytest.raises(InputError, match="lacks radiation_wm2, which the model learnt with"):
        city.call("thermal.Predict", weather=hotter, **fields)


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        (
            {"points": [point(5, 5), {"lon": 45, "lat": 9}]},
            InputError,
            r"points\[1\], at lat 9, lon 45, is not on",
        ),
        (
            {"times": [datetime(2021, 1, 1, tzinfo=UTC)]},
            InputError,
            "weather lacks 2021-01-01T00:00:00Z",
        ),
        ({"times": []}, InputError, "Give times"),
        (
            {"points": [point(5, 5)] * 1000, "times": [DAY["end"]] * 101},
            LimitError,
            "100,000 values",
        ),
    ],
)
def test_a_wrong_query_says_what_is_wrong(city, trained, fields, error, message):
    with pytest.raises(error, match=message):
        city.call(
            "thermal.Predict",
            **{"model": trained.model.id, "points": [point(5, 5)], "times": [DAY["end"]]} | fields,
        )


def test_a_stream_reports_its_error(city, trained):
    with pytest.raises(InputError, match="end is before start"):
        list(
            city.stream(
                "thermal.PredictGrid", model=trained.model.id, start=DAY["end"], end=DAY["start"]
            )
        )


@pytest.mark.parametrize(
    ("shift_h", "message"),
    [(2, "about 2 hours after"), (-3, "3 hours before"), (9000, "shares 0 hours")],
)
def test_shifted_weather_is_refused(city, hot, tmp_path, shift_h, message):
    hot.weather.shift(shift_h, freq="h").to_csv(tmp_path / "shifted.csv")
    with pytest.raises(InputError, match=message):
        city.call("thermal.Train", **hot.inputs | {"weather": tmp_path / "shifted.csv"})


def test_training_keeps_to_one_weather_type_and_repeats_exactly(city, hot, fetch, tmp_path):
    types = city.call("thermal.ClassifyWeather", weather=hot.inputs["weather"], types=2)
    first = city.call("thermal.Train", weather_types=types.days.id, steps=3, **hot.inputs)
    days = fetch(types.days)
    assert first.hours == 24 * days["hot"].sum() - 12 * days["hot"][0]
    pd.concat([days, days]).to_csv(tmp_path / "again.csv")
    again = city.call("thermal.Train", weather_types=tmp_path / "again.csv", steps=3, **hot.inputs)
    assert again.model.id == first.model.id


def test_the_thesis_network_trains_and_serves(city, tmp_path, fetch):
    small = HotCity(tmp_path, side=32, days=9)
    trained = city.call("thermal.Train", architecture="thesis", steps=1, **small.inputs)
    assert 120e6 < (fetch(trained.model) / "network.onnx").stat().st_size < 132e6
    assert "no better than the weather" in trained.warnings[-1]
    noon = datetime(2020, 7, 2, 12, tzinfo=UTC)
    (values,) = read_tif(
        fetch(city.call("thermal.Map", model=trained.model.id, start=noon, end=noon).temperature)
    )
    found = city.call(
        "thermal.Predict", model=trained.model.id, points=[point(17, 3)], times=[noon]
    )
    assert found.temperature_c[0] == pytest.approx(values[17, 3], abs=1e-3)
    assert small.truth().min() < values.min() < values.max() < small.truth().max()


def test_serving_imports_no_torch_and_the_model_names_no_path(trained, fetch):
    folder = fetch(trained.model)
    script = (
        "import sys, pathlib; from urbanloom.thermal import service as s\n"
        "forecast = s._forecast_with_learnt_weather(s.Source(pathlib.Path(sys.argv[1])))\n"
        "print(len(forecast.state), {'torch', 'onnx', 'sklearn'} & set(sys.modules))"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, folder], text=True)
    assert printed == "576 set()\n"
    assert not any(b".py" in path.read_bytes() for path in folder.glob("*.onnx"))
    assert json.loads((folder / "model.json").read_text())["format"] == 2


def test_a_server_that_cannot_use_the_gpu_it_was_told_to_refuses_to_start(tmp_path):
    done = urbanloom(
        "serve",
        "thermal",
        "--listen",
        "127.0.0.1:0",
        home=tmp_path,
        URBANLOOM_DEVICE="cuda",
        CUDA_VISIBLE_DEVICES="",
        timeout_s=60,
    )
    assert done.returncode == 1
    assert "onnxruntime cannot use a GPU" in done.stderr
