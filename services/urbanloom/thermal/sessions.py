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

_CUDA = "CUDAExecutionProvider"
_CPU = "CPUExecutionProvider"
# These keep the CPU's precision, and skip the search for the best convolution at each size of tile.
_CUDA_OPTIONS = {"use_tf32": 0, "cudnn_conv_algo_search": "HEURISTIC"}
# The smallest network that needs cuDNN: y = Conv(x, x).
_PROBE = Path(__file__).with_name("probe.onnx")
_LOG_ERRORS_ONLY = 3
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
    """Load an ONNX file as a function of arrays. The `device` is auto, cpu or cuda."""
    try:
        session = _open(onnx, uses_cuda(device))
    except _FAILURES as error:
        raise InputError(
            "The model holds a file that is not a network that thermal.Train wrote."
        ) from error
    names = [argument.name for argument in session.get_inputs()]

    def run(*inputs: Floats) -> Floats:
        arguments = dict(zip(names, map(np.ascontiguousarray, inputs), strict=True))
        output, *_ = session.run(None, arguments)
        return np.asarray(output)

    return run


def uses_cuda(device: str) -> bool:
    """Whether networks run on the GPU. It is an error to demand one that does not work."""
    if device == "cuda" and not _cuda_works():
        raise InputError(
            "URBANLOOM_DEVICE is cuda, but onnxruntime cannot use a GPU. "
            "It needs onnxruntime-gpu, CUDA and cuDNN."
        )
    return device != "cpu" and _cuda_works()


@cache
def _cuda_works() -> bool:
    """Only a trial shows this.

    Without CUDA, onnxruntime quietly uses the CPU. Without cuDNN, its first convolution fails.
    """
    if _CUDA not in onnxruntime.get_available_providers():
        return False
    try:
        with redirect_stdout(sys.stderr):
            onnxruntime.preload_dlls()  # This finds the libraries that pip installed.
            probe = _open(_PROBE.read_bytes(), on_cuda=True)
        probe.run(None, {"x": np.ones((1, 1, 3, 3), np.float32)})
    except (*_FAILURES, RuntimeError):
        return False
    return bool(probe.get_providers()[0] == _CUDA)


def _open(onnx: bytes, on_cuda: bool) -> Any:
    options = onnxruntime.SessionOptions()
    options.log_severity_level = _LOG_ERRORS_ONLY
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    providers = [(_CUDA, _CUDA_OPTIONS), _CPU] if on_cuda else [_CPU]

    # A network may name files that hold its weights. Looking for them in an empty folder keeps an
    # uploaded model from reading the server's files.
    with tempfile.TemporaryDirectory() as empty_folder:
        key = "session.model_external_initializers_file_folder_path"
        options.add_session_config_entry(key, empty_folder)
        return onnxruntime.InferenceSession(onnx, options, providers, enable_fallback=False)
