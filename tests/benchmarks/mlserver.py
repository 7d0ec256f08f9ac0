"""The CPU that a query costs its server, beside MLServer's."""

import json
import os
import subprocess
import time
from contextlib import suppress

import grpc
import numpy as np

from tests.benchmarks.measure import Meter, faster
from tests.conftest import REPOSITORY
from tests.servers import free_port, until

REQUESTS = 2000
# The least that MLServer could be asked: look up a value that is already there.
PEER = """
import numpy as np
from mlserver import MLModel
from mlserver.codecs import NumpyCodec
from mlserver.types import InferenceResponse

class Lookup(MLModel):
    values = np.zeros((256, 256), np.float32)

    async def predict(self, request):
        row, column = NumpyCodec.decode_input(request.inputs[0]).ravel().astype(int)
        outputs = [NumpyCodec.encode_output("c", self.values[row, column : column + 1])]
        return InferenceResponse(model_name=self.name, outputs=outputs)
"""
# inference.ModelInferRequest for the model m, with an input p of two FP32 values, 3 and 4.
PEER_REQUEST = b"\n\x01m*\x19\n\x01p\x12\x04FP32\x1a\x02\x01\x02*\n2\x08\x00\x00@@\x00\x00\x80@"


def is_idle(pid):
    with Meter(pid) as meter:
        time.sleep(1)
    return meter.cpu_s < 0.05


def cpu_per_request(pid, ask):
    for _ in range(200):
        ask()
    until(lambda: is_idle(pid))  # Workers that are still starting would be counted.
    with Meter(pid) as meter:
        for _ in range(REQUESTS):
            ask()
    return meter.cpu_s / REQUESTS


def beside_mlserver(pid, ask, folder):
    """By turns, with its default settings, and in an environment with an older protobuf."""
    (folder := folder / "mlserver").mkdir()
    ports = {f"{name}_port": free_port() for name in ("grpc", "http", "metrics")}
    (folder / "lookup.py").write_text(PEER)
    (folder / "settings.json").write_text(
        json.dumps({"host": "127.0.0.1", "debug": False, **ports})
    )
    (folder / "model-settings.json").write_text(
        json.dumps({"name": "m", "implementation": "lookup.Lookup"})
    )
    command, quiet = [REPOSITORY / ".venv/mlserver/bin/mlserver", "start", "."], subprocess.DEVNULL
    server = subprocess.Popen(
        command, cwd=folder, env={"PATH": os.environ["PATH"]}, stdout=quiet, stderr=quiet
    )
    try:
        with grpc.insecure_channel(f"127.0.0.1:{ports['grpc_port']}") as channel:
            infer = channel.unary_unary("/inference.GRPCInferenceService/ModelInfer")
            for _ in range(60):
                with suppress(grpc.RpcError):
                    infer(PEER_REQUEST, timeout=5, wait_for_ready=True)
                    break
                time.sleep(0.5)
            sides = [(pid, ask), (server.pid, lambda: infer(PEER_REQUEST, timeout=5))]
            ours_s, theirs_s = np.median(
                [[cpu_per_request(*side) for side in sides] for _ in range(5)], axis=0
            )
            return faster("A point query, the server's CPU", ours_s, "MLServer", theirs_s, 2)
    finally:
        server.terminate()
        server.wait()
