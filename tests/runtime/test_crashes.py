"""Whichever process is killed, an operation ends with the same result."""

import os
import random
import signal
import time

import psutil
import pytest
from toy import toy_pb2 as toy

from tests.servers import Cluster, free_port, is_gone, until
from urbanloom.client import Client
from urbanloom.schema.messages import unpack


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    with Client(cluster.address) as client:
        yield client


def start_counting(client):
    """An operation that is part done, and its worker's process id."""
    name = client.send(toy.ToyServiceCountRequest(to=40, sleep_s=0.08)).name
    until(lambda: unpack(client.operation(name).metadata).progress.share > 0.1)
    return name, int(unpack(client.operation(name).metadata).progress.activity.split()[1])


def ending(client, name):
    response = client.wait(name)
    assert response.total == 820
    return response.resumed_at > 0, unpack(client.operation(name).metadata).crashes


def test_killed_worker(cluster, client):
    cluster.serve("toy")
    name, worker = start_counting(client)
    os.kill(worker, signal.SIGKILL)
    assert ending(client, name) == (True, 1)


def test_killed_service(cluster, client):
    service = cluster.serve("toy")
    name, worker = start_counting(client)
    service.kill()
    until(lambda: is_gone(worker))
    cluster.serve("toy")
    assert ending(client, name) == (True, 1)


def test_a_drained_service_hands_its_job_back_without_a_crash(cluster, client):
    service = cluster.serve("toy")
    name, worker = start_counting(client)
    service.terminate()
    assert service.wait() == 0
    assert is_gone(worker)
    cluster.serve("toy")
    assert ending(client, name) == (True, 0)


@pytest.mark.parametrize("away_s", [0, 5])
@pytest.mark.slow
def test_killed_nats(cluster, client, away_s):
    cluster.serve("toy")
    name, _ = start_counting(client)
    cluster.nats.kill()
    cluster.nats.wait()
    time.sleep(away_s)
    cluster.start_nats()
    assert client.wait(name).total == 820
    assert client.call("toy.Join", prefix="after").length == 5


@pytest.mark.slow
def test_up_restarts_its_own_nats(cluster, client):
    up = psutil.Process(cluster.up().pid)
    name, _ = start_counting(client)
    next(child for child in up.children() if child.name() == "nats-server").kill()
    assert client.wait(name).total == 820


@pytest.mark.slow
def test_up_resumes_after_being_killed(cluster, client):
    up = cluster.up()
    url = cluster.nats_url
    name, _ = start_counting(client)
    up.kill()
    up.wait()
    cluster.up()
    assert ending(client, name) == (True, 1)
    assert cluster.nats_url.split("@")[0] == url.split("@")[0]


@pytest.mark.slow
def test_a_paused_replica_loses_its_job_and_does_no_harm_on_waking(cluster, client):
    cluster.serve("catalog")
    sleeper = cluster.serve("toy", address=(address := f"127.0.0.1:{free_port()}"))
    with Client(address) as direct:
        name, _ = start_counting(direct)
    sleeper.send_signal(signal.SIGSTOP)
    cluster.serve("toy", address=f"127.0.0.1:{free_port()}")
    until(lambda: unpack(client.operation(name).metadata).attempts == 2)
    sleeper.send_signal(signal.SIGCONT)
    assert ending(client, name) == (True, 1)


@pytest.mark.slow
def test_fan_out_survives_replicas_killed_at_random(cluster, client):
    rng = random.Random(1)
    cluster.serve("catalog")
    addresses = [f"127.0.0.1:{free_port()}" for _ in range(2)]
    replicas = [cluster.serve("toy", address=address) for address in addresses]
    with Client(addresses[0]) as direct:
        name = direct.send(toy.ToyServiceBranchRequest(depth=2, width=7, sleep_s=0.1)).name
    for _ in range(4):
        time.sleep(rng.uniform(0.1, 0.8))
        victim = rng.randrange(2)
        replicas[victim].kill()
        replicas[victim].wait()
        replicas[victim] = cluster.serve("toy", address=addresses[victim])
    assert client.wait(name).leaves == [f"/{a}/{b}" for a in range(7) for b in range(7)]
