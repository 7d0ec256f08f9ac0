"""Exports networks from torch to ONNX, and checks that they still give the same."""

import logging
import warnings
from typing import Any

import numpy as np
import torch
from torch import nn

from urbanloom.arrays import Floats
from urbanloom.errors import InternalError
from urbanloom.thermal.predictors import SIDE_MULTIPLE, Network
from urbanloom.thermal.sessions import open_network

_TOLERANCE = 2e-3


def in_torch(module: nn.Module) -> Network:
    """A module as a function of arrays, like an exported network."""

    def run(*inputs: Floats) -> Floats:
        with torch.inference_mode():
            return np.asarray(module(*map(torch.tensor, inputs)).numpy())

    return run


def export_for_cases(module: nn.Module, *examples: Floats) -> bytes:
    """Export a network that takes any number of cases along the first axis of each input."""
    pairs = [example[[0, -1]] for example in examples]
    triples = [np.resize(example, (3, *example.shape[1:])) for example in examples]
    return _export(module, pairs, {0: torch.export.Dim("cases")}, triples)


def export_for_maps(module: nn.Module, example: Floats) -> bytes:
    """Export a network that takes one map, of any size in multiples of 8 cells."""
    rows = SIDE_MULTIPLE * torch.export.Dim("rows", min=2)
    columns = SIDE_MULTIPLE * torch.export.Dim("columns", min=2)
    larger = np.pad(example, [(0, 0), (0, 0), (0, SIDE_MULTIPLE), (0, 2 * SIDE_MULTIPLE)], "edge")
    return _export(module, [example], {2: rows, 3: columns}, [larger])


def _export(
    module: nn.Module, examples: list[Floats], free_axes: dict[int, Any], checks: list[Floats]
) -> bytes:
    """The `checks` have other shapes than the `examples`, so that a size that was frozen shows."""
    logging.getLogger("torch.onnx").setLevel(logging.ERROR)
    with warnings.catch_warnings(action="ignore"):
        program = torch.onnx.export(
            module.eval(),
            tuple(map(torch.tensor, examples)),
            dynamic_shapes=[free_axes] * len(examples),
            verbose=False,
        )
    assert program
    exported = _without_metadata(program.model_proto)

    from_onnx = open_network(exported, "cpu")(*checks)
    from_torch = in_torch(module)(*checks)
    if not np.allclose(from_onnx, from_torch, atol=_TOLERANCE, rtol=_TOLERANCE):
        difference = np.abs(from_onnx - from_torch).max()
        raise InternalError(f"The exported network differs from torch's by {difference:g}.")
    return exported


def _without_metadata(proto: Any) -> bytes:
    """The metadata hold stack traces, with this server's paths."""
    graph = proto.graph
    values = (*graph.input, *graph.output, *graph.value_info, *graph.initializer)
    for part in (proto, graph, *graph.node, *values):
        del part.metadata_props[:]
    return bytes(proto.SerializeToString())
