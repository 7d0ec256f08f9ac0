"""From torch to ONNX, checked."""

import logging
import warnings
from typing import Any

import numpy as np
import torch
from torch import nn

from urbanloom.arrays import Floats
from urbanloom.errors import InternalError
from urbanloom.thermal.predictors import Network
from urbanloom.thermal.sessions import open_network

_TOLERANCE = 2e-3


def in_torch(module: nn.Module) -> Network:
    def run(*inputs: Floats) -> Floats:
        with torch.inference_mode():
            return np.asarray(module(*map(torch.tensor, inputs)).numpy())

    return run


def export(module: nn.Module, *inputs: Floats, any_size: bool = False) -> bytes:
    """For any number of cases, or with `any_size` for one map whose sides are multiples of 8."""
    dim = torch.export.Dim
    free = (
        {2: 8 * dim("rows", min=2), 3: 8 * dim("columns", min=2)} if any_size else {0: dim("cases")}
    )
    examples = tuple(torch.tensor(own if any_size else own[[0, -1]]) for own in inputs)
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(), examples, dynamic_shapes=[free] * len(inputs), verbose=False
        )
    assert program
    proto: Any = program.model_proto
    graph = proto.graph
    for part in (
        proto,
        graph,
        *graph.node,
        *graph.input,
        *graph.output,
        *graph.value_info,
        *graph.initializer,
    ):
        del part.metadata_props[:]  # They hold stack traces, with this server's paths.
    exported: bytes = proto.SerializeToString()
    # On another shape than the example's, so that a size that was frozen shows.
    others = [
        np.pad(own, [(0, 0), (0, 0), (0, 8), (0, 16)], "edge")
        if any_size
        else np.resize(own, (3, *own.shape[1:]))
        for own in inputs
    ]
    ours, theirs = open_network(exported, "cpu")(*others), in_torch(module)(*others)
    if not np.allclose(ours, theirs, atol=_TOLERANCE, rtol=_TOLERANCE):
        raise InternalError(
            f"The exported network differs from torch's by {np.abs(ours - theirs).max():g}."
        )
    return exported
