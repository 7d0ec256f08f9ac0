"""Nothing that was accepted is lost, whatever is killed, paused or full."""

import os
import random
import re
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import takewhile

import geopandas as gpd
import grpc
import psutil
import pytest
import shapely
from toy import toy_pb2 as toy
from toy.toy_pb2_grpc import ToyServiceStub

from tests.conftest import REPOSITORY
from tests.infrastructure import NatsCluster, start_s3
from tests.servers import Cluster, free_port, until
from urbanloom.client import Client
from urbanloom.errors import LimitError, UnavailableError
from urbanloom.schema.artifacts import file_id
from urbanloom.schema.messages import find, unpack
from urbanloom.v1.catalog_pb2 import CatalogServiceCleanUpRequest
from urbanloom.v1.common_pb2 import Artifact
from urbanloom.v1.graph_pb2 import GraphServiceBuildRequest

PASSWORDS = dict.fromkeys(("SERVICE_PASSWORD", "SUBSCRIBER_PASSWORD", "SENSOR_PASSWORD"), "secret")


class Rig:
    """Two replicas on three NATS nodes and an S3 server, and what can go wrong with them."""

    def __init__(self, cluster, seed, *services):
        self.cluster, self.chance, self.services = cluster, random.Random(seed), services
        (self.s3, self.start_s3, store), self.bus = start_s3(cluster), NatsCluster(cluster, PASSWORDS)
        cluster.environment |= store | {"URBANLOOM_NATS_REPLICAS": "3", "URBANLOOM_LEASE_S": "3"}
        cluster.nats, cluster.nats_url = self.bus, self.bus.url("service")
        self.addresses = [cluster.address, f"127.0.0.1:{free_port()}"]
        self.replicas = [cluster.serve(*services, address=address) for address in self.addresses]

    def kill_workers(self):
        for child in psutil.Process(self.chance.choice(self.replicas).pid).children():
            with suppress(psutil.Error):
                child.kill()

    def kill_a_replica(self):
        self.replicas[which := self.chance.randrange(2)].kill()
        self.replicas[which].wait()
        self.replicas[which] = self.cluster.serve(*self.services, address=self.addresses[which])

    def kill_a_node(self):
        self.bus.nodes[which := self.chance.randrange(3)].kill()
        time.sleep(2)
        self.bus.nodes[which] = self.bus.start(which)

    def stall_the_store(self):
        self.s3.send_signal(signal.SIGSTOP)
        time.sleep(4)
        self.s3.send_signal(signal.SIGCONT)

    def kill_the_store(self):
        """For longer than five attempts would take."""
        self.s3.kill()
        time.sleep(45)
        self.s3 = self.start_s3()
        until(lambda: store_answers(self.cluster))


def store_answers(cluster):
    script = "from urbanloom.runtime.store import Store; Store('s3://urbanloom').require_format()"
    return not subprocess.run([sys.executable, "-c", script], env=cluster.environment, capture_output=True).returncode


@pytest.mark.timeout(1500)
@pytest.mark.parametrize("rounds", [4, pytest.param(20, marks=pytest.mark.full_size)])
def test_every_job_ends_right_and_every_event_arrives(cluster, tmp_path, rounds):
    """The full size mixes in jobs of a real service, whose right answers come from a calm run."""
    is_full = rounds > 4
    rig, jobs = Rig(cluster, rounds, "catalog", "toy", *["graph"] * is_full), {}
    faults = [rig.kill_workers, rig.kill_a_replica, rig.kill_a_node, rig.stall_the_store] * (rounds // 4)
    faults[-1] = rig.kill_the_store if is_full else faults[-1]
    builds = calm_builds(tmp_path, 5 * rounds) if is_full else []
    with Client(cluster.address) as client:
        for fault in rig.chance.sample(faults, rounds):
            for _ in range(25):
                text = f"job {len(jobs)}"
                request, made = toy.ToyServiceJoinRequest(prefix=text, sleep_s=0.2), file_id_of(text, tmp_path)
                if builds and len(jobs) % 5 == 0:
                    request, made = builds.pop()
                jobs[client.send(client.with_inputs(request)).name] = made
            fault()
        for name, made in jobs.items():
            assert [own.id for own in find(client.wait(name), Artifact)] == made
            for artifact in made:
                assert file_id(client.download(artifact, tmp_path / "back")) == artifact
        unheard, events = set(jobs), client.events("urbanloom.events.*.succeeded.*", replay=True)
        while unheard:
            unheard.discard(next(events).subject)


def file_id_of(text, folder):
    (folder / "text").write_text(text)
    return [file_id(folder / "text")]


def calm_builds(folder, count):
    """Requests for graphs of different streets, and the ids of what each makes when nothing goes wrong."""
    (home := folder / "calm").mkdir()
    with Cluster(home) as cluster, Client(cluster.address) as client:
        cluster.serve("catalog", "graph")
        builds = []
        for number in range(count):
            street = shapely.LineString([(500_000, 4_500_000, 0), (500_100 + number, 4_500_000, 5)])
            gpd.GeoSeries([street], crs=32629).to_file(path := home / f"{number}.gpkg")
            made = find(client.call("graph.Build", streets=path), Artifact)
            builds.append((GraphServiceBuildRequest(streets={"file": str(path)}), [own.id for own in made]))
    return builds


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


def test_a_replica_that_wakes_after_its_lease_changes_nothing(cluster):
    sleeper = psutil.Process(cluster.serve("toy", address=f"127.0.0.1:{free_port()}").pid)
    cluster.serve("catalog", address=(catalog := f"127.0.0.1:{free_port()}"))
    with Client(sleeper.cmdline()[-1]) as first, Client(cluster.address) as second, Client(catalog) as watcher:
        name = first.send(toy.ToyServiceCountRequest(to=30, sleep_s=0.05)).name
        until(lambda: unpack(first.operation(name).metadata).progress.share > 0.1)
        for process in (family := [sleeper, *sleeper.children(recursive=True)]):
            process.suspend()
        cluster.serve("toy")
        assert second.wait(name).total == 465
        ended = second.operation(name)
        for process in family:
            process.resume()
        last = first.send(toy.ToyServiceJoinRequest(sleep_s=2)).name
        first.wait(last)
        assert first.operation(name) == ended
        events = takewhile(
            lambda event: event.subject != last, watcher.events("urbanloom.events.toy.succeeded.*", replay=True)
        )
        assert [event.subject for event in events] == [name]


def test_a_store_that_takes_no_more_refuses_and_loses_nothing(cluster, tmp_path):
    """A limit on the size of files stands in for a full disk."""
    server = psutil.Process(cluster.serve("catalog", "toy").pid)
    (small := tmp_path / "small").write_text("kept")
    (large := tmp_path / "large").write_bytes(b"x" * 3_000_000)
    with Client(cluster.address) as client:
        client.upload(small, "city/inputs/a")
        server.rlimit(psutil.RLIMIT_FSIZE, (1_000_000, psutil.RLIM_INFINITY))
        with pytest.raises(LimitError, match="no room"):
            client.upload(large, "city/inputs/a")
        assert client.download("city/inputs/a", tmp_path / "back").read_text() == "kept"
        server.rlimit(psutil.RLIMIT_FSIZE, (psutil.RLIM_INFINITY,) * 2)
        client.upload(large, "city/inputs/a")
        assert client.download("city/inputs/a", tmp_path / "back").stat().st_size == 3_000_000


def test_clean_up_racing_uploads_leaves_no_name_without_bytes(cluster, tmp_path):
    cluster.serve("catalog")
    with Client(cluster.address) as client, ThreadPoolExecutor() as pool:
        cleaning = pool.submit(lambda: [client.send(CatalogServiceCleanUpRequest(keep_days=0)) for _ in range(40)])
        for number in range(60):
            (tmp_path / "text").write_text(str(number % 7))
            client.upload(tmp_path / "text", f"city/inputs/{number % 3}")
            assert client.download(f"city/inputs/{number % 3}", tmp_path / "back").read_text() == str(number % 7)
        assert sum(done.trashed for done in cleaning.result()) > 0


def test_a_rolling_restart_drops_no_query(cluster):
    """The client is plain gRPC with the documented retry policy, and knows both replicas."""
    addresses, answers = [cluster.address, f"127.0.0.1:{free_port()}"], []
    replicas = [cluster.serve("catalog", "toy", address=address) for address in addresses]
    with Client(cluster.address) as client:
        request = toy.ToyServicePeekRequest(text={"file": client.call("toy.Join", prefix="here").text.id})
    config = re.search(r"```json\n(.*?)```", (REPOSITORY / "docs/deployment.md").read_text(), re.S)[1]
    stop = threading.Event()

    def ask(stub):
        while not stop.is_set():
            answers.append(stub.Peek(request, timeout=10).text)

    options = [("grpc.service_config", config), ("grpc.max_reconnect_backoff_ms", 200)]
    with grpc.insecure_channel(f"ipv4:{','.join(addresses)}", options) as channel, ThreadPoolExecutor() as pool:
        asking = [pool.submit(ask, ToyServiceStub(channel)) for _ in range(3)]
        try:
            for replica, address in zip(replicas, addresses, strict=True):
                replica.terminate()
                replica.wait()
                cluster.serve("catalog", "toy", address=address)
                time.sleep(1.5)  # As a pod must be ready for a while before the next one goes.
        finally:
            stop.set()
        for own in asking:
            own.result()
    assert set(answers) == {"here"}


@pytest.mark.full_size
@pytest.mark.skipif(os.getuid() != 0, reason="needs root, to mount a small disk")
@pytest.mark.parametrize("part", ["home/store", "nats"])
def test_a_disk_that_really_fills_loses_nothing(tmp_path, part):
    (disk := tmp_path / part).mkdir(parents=True)
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=4m", "tmpfs", disk], check=True)
    try:
        with Cluster(tmp_path) as cluster, Client(cluster.address) as client:
            cluster.serve("catalog", "toy")
            before = client.call("toy.Join", prefix="before").text.id
            running = client.send(toy.ToyServiceJoinRequest(prefix="during", sleep_s=3)).name
            with suppress(OSError):
                (disk / "filler").write_bytes(bytes(5_000_000))
            with pytest.raises((LimitError, UnavailableError), match="no room" if "store" in part else "NATS"):
                client.call("toy.Join", prefix="x" * 100_000)
            (disk / "filler").unlink()
            if part == "nats":  # It turns JetStream off when a write fails.
                cluster.nats.kill()
                cluster.nats.wait()
                cluster.start_nats()
            assert client.download(before, tmp_path / "back").read_text() == "before"
            assert client.wait(running).length == 6
            assert client.call("toy.Join", prefix="x" * 100_000).length == 100_000
    finally:
        subprocess.run(["umount", "--lazy", disk], check=True)
