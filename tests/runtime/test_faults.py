"""Nothing that was accepted is lost, whatever is killed, paused or full."""

import os
import re
import shutil
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress
from datetime import UTC, datetime, timedelta
from itertools import takewhile

import geopandas as gpd
import grpc
import psutil
import pytest
import shapely
from toy import toy_pb2 as toy
from toy.toy_pb2_grpc import ToyServiceStub

from tests.conftest import REPOSITORY
from tests.deploy.bus import DEPLOYED, OLDEST
from tests.rig import Rig
from tests.servers import Cluster, until
from urbanloom.catalog.cleanup import CleanUpCounts, clean_up
from urbanloom.client import Client
from urbanloom.errors import LimitError, UnavailableError
from urbanloom.runtime.store import Store
from urbanloom.schema.artifacts import file_id
from urbanloom.schema.messages import find, unpack
from urbanloom.v1.catalog_pb2 import CatalogServiceCleanUpRequest
from urbanloom.v1.common_pb2 import Artifact
from urbanloom.v1.graph_pb2 import GraphServiceBuildRequest

pytestmark = pytest.mark.slow
VERSIONS = [
    pytest.param(DEPLOYED, id="deployed"),
    pytest.param(OLDEST, id="oldest", marks=pytest.mark.full_size),
]


@pytest.fixture(scope="module", params=VERSIONS)
def rig(request, tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("rig")) as cluster:
        yield Rig(cluster, "catalog", "toy", "graph", nats=request.param)


@pytest.mark.timeout(1500)
@pytest.mark.parametrize("rounds", [4, pytest.param(20, marks=pytest.mark.full_size)])
def test_every_job_ends_right_and_every_event_arrives(rig, tmp_path, rounds):
    run_jobs_under_faults(rig, tmp_path, rounds, jobs_a_round=25)


def test_a_few_jobs_end_right_on_the_oldest_nats_too(cluster, tmp_path):
    run_jobs_under_faults(
        Rig(cluster, "catalog", "toy", nats=OLDEST), tmp_path, rounds=4, jobs_a_round=8
    )


def run_jobs_under_faults(rig, tmp_path, rounds, jobs_a_round):
    """The full size mixes in jobs of a real service, whose right answers come from a calm run."""
    is_full, jobs = rounds > 4, {}
    rig.random.seed(rounds)
    faults = [rig.kill_workers, rig.kill_a_replica, rig.kill_a_node, rig.stall_the_store] * (
        rounds // 4
    )
    faults[-1] = rig.kill_the_store if is_full else faults[-1]
    builds = calm_builds(tmp_path, 5 * rounds) if is_full else []
    with Client(rig.addresses[0]) as client:
        for fault in rig.random.sample(faults, rounds):
            for _ in range(jobs_a_round):
                text = f"job {len(jobs)} of {rounds}"
                request = toy.ToyServiceJoinRequest(prefix=text, sleep_s=0.2)
                made = file_id_of(text, tmp_path)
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
    """Requests for graphs of different streets, and the ids that each gives without faults."""
    (home := folder / "calm").mkdir()
    with Cluster(home) as cluster, Client(cluster.address) as client:
        cluster.serve("catalog", "graph")
        builds = []
        for number in range(count):
            street = shapely.LineString([(500_000, 4_500_000, 0), (500_100 + number, 4_500_000, 5)])
            gpd.GeoSeries([street], crs=32629).to_file(path := home / f"{number}.gpkg")
            made = find(client.call("graph.Build", streets=path), Artifact)
            builds.append(
                (GraphServiceBuildRequest(streets={"file": str(path)}), [own.id for own in made])
            )
    return builds


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


def test_a_replica_that_wakes_after_its_lease_changes_nothing(rig):
    def progress(client):
        return unpack(client.operation(name).metadata).progress

    with Client(rig.addresses[0]) as client:
        name = client.send(toy.ToyServiceCountRequest(to=30, sleep_s=0.05)).name
        until(lambda: progress(client).share > 0.1)
        worker = psutil.Process(int(progress(client).activity.split()[1]))
    which = [replica.pid for replica in rig.replicas].index(worker.ppid())
    with Client(rig.addresses[which]) as sleeper, Client(rig.addresses[1 - which]) as other:
        for process in (family := [worker.parent(), *worker.parent().children(recursive=True)]):
            process.suspend()
        assert other.wait(name).total == 465
        assert unpack((ended := other.operation(name)).metadata).attempts == 2
        for process in family:
            process.resume()
        sleeper.wait(last := sleeper.send(toy.ToyServiceJoinRequest(sleep_s=2)).name)
        assert sleeper.operation(name) == ended
        events = other.events("urbanloom.events.toy.succeeded.*", replay=True)
        assert [
            own.subject for own in takewhile(lambda event: event.subject != last, events)
        ].count(name) == 1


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


def test_clean_up_racing_uploads_to_a_folder_leaves_no_name_without_bytes(platform, tmp_path):
    race_clean_up_with_uploads([platform.address] * 2, tmp_path)


def test_clean_up_racing_uploads_to_a_bucket_leaves_no_name_without_bytes(rig, tmp_path):
    race_clean_up_with_uploads(rig.addresses, tmp_path)


def race_clean_up_with_uploads(addresses, tmp_path):
    def clean():
        while not stop.is_set():
            yield cleaner.send(CatalogServiceCleanUpRequest(keep_days=0)).trashed

    stop = threading.Event()
    with (
        Client(addresses[0]) as client,
        Client(addresses[1]) as cleaner,
        ThreadPoolExecutor() as pool,
    ):
        trashed = pool.submit(sum, clean())
        try:
            for number in range(60):
                (tmp_path / "text").write_text(str(number % 7))
                client.upload(tmp_path / "text", f"city/inputs/{number % 3}")
                assert client.download(
                    f"city/inputs/{number % 3}", tmp_path / "back"
                ).read_text() == str(number % 7)
        finally:
            stop.set()
        assert trashed.result() > 0


def test_a_file_that_is_used_halfway_into_the_trash_survives(rig, monkeypatch, tmp_path):
    class Interrupted(Store):
        def delete(self, key):
            if key.startswith("bytes/"):
                self.describe(artifact)
            super().delete(key)

    def sweep(in_use, days):
        now = datetime.now(UTC) + timedelta(days=days, seconds=5)
        return clean_up(store, in_use, keep_since=now, now=now)

    for name in (name for name in rig.cluster.environment if name.startswith("AWS_")):
        monkeypatch.setenv(name, rig.cluster.environment[name])
    (tmp_path / "text").write_text("wanted")
    artifact = (store := Interrupted("s3://urbanloom/apart")).add(tmp_path / "text").id
    assert sweep([], 0).trashed == 1
    assert sweep([artifact], 1) == CleanUpCounts(trashed=0, restored=1, deleted=0)
    assert not store.list("trash")
    assert b"".join(store.chunks(artifact)) == b"wanted"


def test_a_rolling_restart_drops_no_query(rig):
    """The client is plain gRPC with the documented retry policy, and knows both replicas."""
    addresses, answers = rig.addresses, []
    with Client(addresses[0]) as client:
        request = toy.ToyServicePeekRequest(
            text={"file": client.call("toy.Join", prefix="here").text.id}
        )
    config = re.search(r"```json\n(.*?)```", (REPOSITORY / "docs/deployment.md").read_text(), re.S)[
        1
    ]
    stop = threading.Event()

    def ask(stub):
        while not stop.is_set():
            answers.append(stub.Peek(request, timeout=10).text)

    options = [("grpc.service_config", config), ("grpc.max_reconnect_backoff_ms", 200)]
    with (
        grpc.insecure_channel(f"ipv4:{','.join(addresses)}", options) as channel,
        ThreadPoolExecutor() as pool,
    ):
        asking = [pool.submit(ask, ToyServiceStub(channel)) for _ in range(3)]
        try:
            for which in (0, 1):
                rig.restart(which)
                time.sleep(1.5)  # As a pod must be ready for a while before the next one goes.
        finally:
            stop.set()
        for own in asking:
            own.result()
    assert set(answers) == {"here"}


@pytest.fixture
def small_disk(tmp_path):
    """Mounts one in a folder of the test's."""
    if os.getuid() != 0:
        pytest.skip("needs root, to mount a small disk")
    with ExitStack() as stack:

        def mount(part):
            (disk := tmp_path / part).mkdir(parents=True)
            subprocess.run(["mount", "-t", "tmpfs", "-o", "size=32m", "tmpfs", disk], check=True)
            stack.callback(subprocess.run, ["umount", "--lazy", disk], check=True)
            return disk

        yield mount


@pytest.mark.full_size
@pytest.mark.timeout(900)
@pytest.mark.parametrize(
    "parts", [["s3"], ["nats-0"], ["nats-0", "nats-1", "nats-2"]], ids=" ".join
)
@pytest.mark.parametrize("nats", VERSIONS)
def test_a_disk_that_really_fills_loses_nothing(small_disk, cluster, tmp_path, parts, nats):
    disks = [small_disk(part) for part in parts]
    rig = Rig(cluster, "catalog", "toy", nats=nats)
    accepted = {}
    with Client(cluster.address) as client:

        def submit(text, sleep_s=0):
            accepted[client.send(toy.ToyServiceJoinRequest(prefix=text, sleep_s=sleep_s)).name] = (
                text
            )

        submit("before")
        client.wait(*accepted)
        submit("during", sleep_s=3)
        for disk in disks:
            with suppress(OSError):
                (disk / "filler").write_bytes(bytes(40_000_000))
        with suppress(UnavailableError):
            for letter in "abcd":
                submit(letter * 100_000)
        time.sleep(10)
        for disk in disks:
            assert shutil.disk_usage(disk).free < 100_000
            (disk / "filler").unlink()
        for node in (int(part[-1]) for part in parts if "nats" in part):  # As the runbook says.
            rig.bus.restart(node)
        submit("after")
        for name, text in accepted.items():
            assert client.download(client.wait(name).text.id, tmp_path / "back").read_text() == text
