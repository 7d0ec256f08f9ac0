"""Nothing that was accepted is lost, whatever is killed, paused or full."""

import random
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import takewhile

import psutil
import pytest
from toy import toy_pb2 as toy

from tests.infrastructure import NatsCluster, start_s3
from tests.servers import Cluster, free_port, until
from urbanloom.client import Client
from urbanloom.errors import LimitError
from urbanloom.schema.messages import unpack
from urbanloom.v1.catalog_pb2 import CatalogServiceCleanUpRequest

PASSWORDS = dict.fromkeys(("SERVICE_PASSWORD", "SUBSCRIBER_PASSWORD", "SENSOR_PASSWORD"), "secret")


@pytest.mark.timeout(1500)
@pytest.mark.parametrize("rounds", [4, pytest.param(20, marks=pytest.mark.full_size)])
def test_every_job_ends_right_and_every_event_arrives(tmp_path, rounds):
    chance = random.Random(rounds)
    with (
        Cluster(tmp_path, URBANLOOM_NATS_REPLICAS="3", URBANLOOM_LEASE_S="3") as cluster,
        Client(cluster.address) as client,
    ):
        (s3, store), bus = start_s3(cluster), NatsCluster(cluster, PASSWORDS)
        cluster.environment |= store
        cluster.nats, cluster.nats_url = bus, bus.url("service")
        addresses = [cluster.address, f"127.0.0.1:{free_port()}"]
        replicas = [cluster.serve("catalog", "toy", address=address) for address in addresses]

        def kill_workers():
            for child in psutil.Process(chance.choice(replicas).pid).children():
                with suppress(psutil.Error):
                    child.kill()

        def kill_a_replica():
            replicas[which := chance.randrange(2)].kill()
            replicas[which].wait()
            replicas[which] = cluster.serve("catalog", "toy", address=addresses[which])

        def kill_a_node():
            bus.nodes[which := chance.randrange(3)].kill()
            time.sleep(2)
            bus.nodes[which] = bus.start(which)

        def stall_the_store():
            s3.send_signal(signal.SIGSTOP)
            time.sleep(4)
            s3.send_signal(signal.SIGCONT)

        jobs = {}
        for fault in chance.sample(
            [kill_workers, kill_a_replica, kill_a_node, stall_the_store] * (rounds // 4), rounds
        ):
            for text in (f"job {len(jobs)}" for _ in range(25)):
                jobs[client.send(toy.ToyServiceJoinRequest(prefix=text, sleep_s=0.2)).name] = text
            fault()
        for name, text in jobs.items():
            assert client.download(client.wait(name).text.id, tmp_path / "text").read_text() == text
        unheard, events = set(jobs), client.events("urbanloom.events.toy.succeeded.*", replay=True)
        while unheard:
            unheard.discard(next(events).subject)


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


def test_a_restart_drops_no_query(cluster):
    server, answers = cluster.serve("catalog", "toy"), []
    with Client(cluster.address) as client, ThreadPoolExecutor() as pool:
        request = toy.ToyServicePeekRequest(text={"file": client.call("toy.Join", prefix="here").text.id})
        asking = pool.submit(lambda: [answers.append(client.send(request).text) for _ in range(1500)])
        until(lambda: len(answers) > 100)
        server.terminate()
        server.wait()
        assert len(answers) < 1500
        cluster.serve("catalog", "toy")
        asking.result()
    assert answers == ["here"] * 1500
