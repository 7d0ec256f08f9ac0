"""Runs ONNX networks: on the GPU if there is one, and nowhere else if it is demanded."""

import sys
import tempfile
from contextlib import redirect_stdout
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as state

from urbanloom.arrays import Floats
from urbanloom.errors import InputError
from urbanloom.thermal.predictors import Network

_CUDA, _CPU = "CUDAExecutionProvider", "CPUExecutionProvider"
# Full precision, as on the CPU, and no search for the best convolution at each new size of tile.
_CUDA_OPTIONS = {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}
_PROBE = Path(__file__).with_name("probe.onnx")  # y = Conv(x, x)
_FAILURES = (
    state.EPFail,
    state.Fail,
    state.InvalidArgument,
    state.InvalidGraph,
    state.InvalidProtobuf,
    state.NotImplemented,
    state.RuntimeException,
)


def open_network(onnx: bytes, device: str) -> Network:
    """`device` is auto, cpu or cuda."""
    try:
        session = _open(onnx, uses_cuda(device))
    except _FAILURES as error:
        raise InputError(
            "The model holds a file that is not a network that thermal.Train wrote."
        ) from error
    names = [own.name for own in session.get_inputs()]

    def run(*inputs: Floats) -> Floats:
        return np.asarray(
            session.run(None, dict(zip(names, map(np.ascontiguousarray, inputs), strict=True)))[0]
        )

    return run


def uses_cuda(device: str) -> bool:
    if device == "cuda" and not _cuda_works():
        raise InputError(
            "URBANLOOM_DEVICE is cuda, but onnxruntime cannot use a GPU. It needs onnxruntime-gpu, CUDA and cuDNN."
        )
    return device != "cpu" and _cuda_works()


@cache
def _cuda_works() -> bool:
    """Without CUDA, onnxruntime quietly uses the CPU. Without cuDNN, it fails at its first convolution."""
    if _CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()  # Finds the libraries that pip installed.
            probe = _open(_PROBE.read_bytes(), on_cuda=True)
        probe.run(None, {"x": np.ones((1, 1, 3, 3), np.float32)})
    except (*_FAILURES, RuntimeError):
        return False
    return bool(probe.get_providers()[0] == _CUDA)


def _open(onnx: bytes, on_cuda: bool) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = 3
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [(_CUDA, _CUDA_OPTIONS)] * on_cuda + [_CPU]
    # A network may name files that hold its weights. They are looked for in an empty folder.
    with tempfile.TemporaryDirectory() as nowhere:
        options.add_session_config_entry(
            "session.model_external_initializers_file_folder_path", nowhere
        )
        return onnxruntime.InferenceSession(onnx, options, providers, enable_fallback=False)
