"""Queries while jobs fill the cores, and two replicas' memory under ten minutes of both."""

import os
import time

import numpy as np
import psutil

from tests.airs import SmokyTown, degrees
from tests.benchmarks.measure import seconds, within
from tests.rig import Rig
from tests.servers import Cluster
from urbanloom.client import Client
from urbanloom.schema.requests import make_request
from urbanloom.v1.air_pb2 import AirServiceMapRequest, AirServicePredictRequest

MINUTES = 10


def run(shared, folder):
    with (
        Cluster(folder, URBANLOOM_WORKERS=str(os.cpu_count())) as cluster,
        Client(cluster.address) as client,
    ):
        servers = [
            psutil.Process(replica.pid)
            for replica in Rig(cluster, "catalog", "air", lease_s=10).replicas
        ]
        model = client.call("air.Train", **SmokyTown(folder).inputs).model.id
        query = make_request(
            AirServicePredictRequest, {"model": model, "points": [degrees(2000, 2000)]}
        )

        def slowest_s():
            client.send(query)
            return np.percentile(
                [
                    seconds(lambda: client.send(query)) + (time.sleep(0.002) or 0)
                    for _ in range(3000)
                ],
                99,
            )

        def start_map(cell_m):
            return client.send(
                make_request(AirServiceMapRequest, {"model": model, "cell_m": cell_m})
            ).name

        idle_s = slowest_s()
        jobs = [start_map(1 + number / 100) for number in range(4 * os.cpu_count())]
        time.sleep(5)
        psutil.cpu_percent()
        yield within(
            "A query's 99th percentile while jobs fill the cores", slowest_s(), "idle", idle_s, 5
        )
        yield f"The cores were {psutil.cpu_percent():.0f}% busy"
        for name in jobs:
            client.cancel(name)

        began, held_mb = time.monotonic(), []
        while time.monotonic() - began < 60 * MINUTES:
            name = start_map(200 + len(held_mb) / 100)
            for _ in range(100):
                client.send(query)
                time.sleep(0.005)
            client.wait(name)
            held_mb.append(
                sum(
                    own.memory_info().rss
                    for server in servers
                    for own in [server, *server.children()]
                )
                / 2**20
            )
        early, late = (
            np.median(part) for part in np.array_split(held_mb, MINUTES)[1 :: MINUTES - 2]
        )
        yield (
            f"Over {len(held_mb):,} jobs: {early:,.0f} MB in the second minute, "
            f"{late:,.0f} MB in the last"
        )
