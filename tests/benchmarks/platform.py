"""What the platform adds to the work."""

import asyncio
import statistics
import subprocess
import sys
import time
from functools import partial
from itertools import count

import grpc
import nats
from google.longrunning.operations_pb2 import ListOperationsRequest
from google.longrunning.operations_pb2_grpc import OperationsStub
from toy import toy_pb2

from tests.benchmarks.measure import seconds, within
from tests.servers import URBANLOOM, Cluster
from urbanloom.client import Client

OPERATIONS = 3400


def run(shared, folder):
    help_s, bare_s = (
        seconds(
            lambda command=command: subprocess.run(command, check=True, capture_output=True), 21
        )
        for command in ([URBANLOOM, "--help"], [sys.executable, "-c", "pass"])
    )
    yield within("urbanloom --help", help_s, "a bare Python start", bare_s, 10)

    with Cluster(folder, URBANLOOM_LEASE_S="10") as cluster, Client(cluster.address) as client:
        cluster.serve("toy")
        salts = count()  # So that no earlier result answers.

        def job():
            client.wait(client.send(toy_pb2.ToyServiceBranchRequest(path=str(next(salts)))).name)

        job()
        rounds = [
            (seconds(job, 100), asyncio.run(_publish_and_fetch(cluster.nats_url))) for _ in range(5)
        ]
        for _ in range(OPERATIONS - 501):
            job()
        with grpc.insecure_channel(cluster.address) as channel:
            listing = partial(
                OperationsStub(channel).ListOperations, ListOperationsRequest(filter="state=failed")
            )
            first_s, later_s = seconds(listing), seconds(listing, 21)
    job_s, bare_s = map(statistics.median, zip(*rounds, strict=True))
    yield within(
        "A trivial job's round trip", job_s, "a bare JetStream publish and fetch", bare_s, 20
    )
    yield within(
        f"A filtered listing of {OPERATIONS:,} operations", later_s, "a trivial job", job_s, 2
    )
    yield f"A replica's first listing takes {first_s:.2f} s"


async def _publish_and_fetch(url):
    connection = await nats.connect(url)
    js = connection.jetstream()
    await js.add_stream(name="BARE", subjects=["bare"], retention="workqueue")
    queue, times = await js.pull_subscribe("bare", "bare"), []
    for _ in range(200):
        began = time.perf_counter()
        await js.publish("bare", b"job")
        (message,) = await queue.fetch(1)
        await message.ack()
        times.append(time.perf_counter() - began)
    await connection.close()
    return statistics.median(times)
