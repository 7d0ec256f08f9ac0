"""Runs ONNX networks: on the GPU if there is one, and nowhere else if it is demanded."""

import tempfile
from pathlib import Path

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as state
from onnxruntime.datasets import get_example

from urbanloom.errors import InputError
from urbanloom.geo.arrays import Floats
from urbanloom.thermal.predictors import Network

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"


def open_network(onnx: bytes, device: str) -> Network:
    """`device` is auto, cpu or cuda."""
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    use_cuda = device != "cpu" and _CUDA in onnxruntime.get_available_providers()
    # A network may name files that hold its weights. They are looked for in an empty folder.
    with tempfile.TemporaryDirectory() as nowhere:
        options.add_session_config_entry("session.model_external_initializers_file_folder_path", nowhere)
        try:
            session = onnxruntime.InferenceSession(onnx, options, [(_CUDA, {"use_tf32": 0})] * use_cuda + [_CPU])
        except (
            state.Fail,
            state.InvalidArgument,
            state.InvalidGraph,
            state.InvalidProtobuf,
            state.RuntimeException,
        ) as error:
            raise InputError("The model holds a file that is not a network that thermal.Train wrote.") from error
    # Without its libraries, onnxruntime lists CUDA and then quietly uses the CPU.
    if device == "cuda" and session.get_providers()[0] != _CUDA:
        raise InputError(
            "URBANLOOM_DEVICE is cuda, but onnxruntime cannot use a GPU. It needs onnxruntime-gpu, CUDA and cuDNN."
        )
    if device == "cuda":
        session.disable_fallback()
    names = [own.name for own in session.get_inputs()]

    def run(*inputs: Floats) -> Floats:
        return np.asarray(session.run(None, dict(zip(names, map(np.ascontiguousarray, inputs), strict=True)))[0])

    return run


def check_device(device: str) -> None:
    open_network(Path(get_example("sigmoid.onnx")).read_bytes(), device)(np.zeros((3, 4, 5), np.float32))
