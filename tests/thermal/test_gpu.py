"""Training and serving on CUDA, with the CPU as the oracle."""

from contextlib import ExitStack
from datetime import UTC, datetime

import numpy as np
import pytest

from tests.heat import HotCity, read_tif
from tests.servers import Cluster
from urbanloom.client import Client

pytestmark = pytest.mark.gpu
NOON = datetime(2020, 7, 5, 12, tzinfo=UTC)


@pytest.fixture(scope="module")
def serve(tmp_path_factory):
    """Each server has its own store, so that none answers from another's results."""
    with ExitStack() as stack:

        def serve(device):
            cluster = stack.enter_context(
                Cluster(tmp_path_factory.mktemp(device), URBANLOOM_DEVICE=device)
            )
            cluster.serve("catalog", "thermal")
            return stack.enter_context(Client(cluster.address))

        yield serve


@pytest.fixture(scope="module")
def hot(tmp_path_factory):
    return HotCity(tmp_path_factory.mktemp("hot"))


@pytest.mark.parametrize(("architecture", "steps"), [("slim", 250), ("thesis", 600)])
def test_a_gpu_learns_repeats_itself_and_maps_as_the_cpu_does(
    serve, hot, tmp_path, architecture, steps
):
    gpu, fields = serve("cuda"), {"architecture": architecture, "steps": steps, **hot.inputs}
    trained = gpu.call("thermal.Train", **fields)
    assert trained.pearson > 0.9
    assert architecture == "thesis" or trained.rmse_k < 0.5 * trained.baseline_rmse_k
    assert serve("cuda").call("thermal.Train", **fields).model.id == trained.model.id

    gpu.download(trained.model.id, model := tmp_path / "model")
    maps = {}
    for device, client in {"cuda": gpu, "cpu": serve("cpu")}.items():
        mapped = client.call("thermal.Map", model=model, start=NOON, end=NOON)
        client.download(mapped.temperature.id, path := tmp_path / f"{device}.tif")
        (piece,) = client.stream("thermal.PredictGrid", model=model, start=NOON, end=NOON)
        maps[device] = read_tif(path).ravel()
        assert np.frombuffer(piece.temperature_c, "<f4") == pytest.approx(maps[device], abs=1e-4)
    assert maps["cuda"] == pytest.approx(maps["cpu"], abs=1e-3)
