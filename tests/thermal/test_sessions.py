import os
import subprocess
import sys

import numpy as np
import pytest
from onnx import TensorProto, helper

from urbanloom.errors import InputError
from urbanloom.thermal.sessions import open_network


@pytest.mark.parametrize("location", ["secret.bin", "../secret.bin", "{folder}/secret.bin"])
def test_a_network_reaches_no_file_through_external_data(tmp_path, monkeypatch, location):
    (inner := tmp_path / "inner").mkdir()
    for folder in (tmp_path, inner):
        np.float32([7]).tofile(folder / "secret.bin")
    monkeypatch.chdir(inner)
    weight = TensorProto(
        name="w", data_type=TensorProto.FLOAT, dims=[1], data_location=TensorProto.EXTERNAL
    )
    weight.external_data.add(key="location", value=location.format(folder=tmp_path))
    x, y = (helper.make_tensor_value_info(name, TensorProto.FLOAT, [1]) for name in "xy")
    graph = helper.make_graph([helper.make_node("Add", ["x", "w"], ["y"])], "g", [x], [y], [weight])
    model = helper.make_model(graph, ir_version=9, opset_imports=[helper.make_opsetid("", 18)])
    with pytest.raises(InputError, match="not a network"):
        print(open_network(model.SerializeToString(), "cpu")(np.float32([0])))


def test_onnxruntime_keeps_no_telemetry(tmp_path):
    """With telemetry on, it writes a device id and a queue of reports under the home folder."""
    script = (
        "from urbanloom.thermal import sessions as s; s.open_network(s._PROBE.read_bytes(), 'cpu')"
    )
    subprocess.run(
        [sys.executable, "-c", script], env={"HOME": str(tmp_path), "PATH": os.defpath}, check=True
    )
    assert not list(tmp_path.iterdir())
