import asyncio
import json
import shutil
import time
from itertools import islice
from urllib.request import urlopen

import pytest
from toy import toy_pb2 as toy

from tests.servers import Cluster, free_port, until, urbanloom
from urbanloom.client import Client
from urbanloom.errors import LimitError, NotFoundError
from urbanloom.runtime.bus import connect
from urbanloom.runtime.operations import Operations, key_of
from urbanloom.schema.studies import parse_study
from urbanloom.v1.catalog_pb2 import CatalogServiceCleanUpRequest

TRACE = "00-0af7651916cd43dd8448eb211c80319c-b7ad6b7169203331-01"
STUDY = parse_study(
    'name = "city"\n[steps.tree]\nrun = "toy.Branch"\ndepth = 1\nwidth = 2\n'
    '[steps.text]\nrun = "toy.Join"\nprefix = '
    '"kept"'
)


def test_a_trace_follows_a_study_into_its_jobs_logs_and_events(tmp_path, monkeypatch):
    monkeypatch.setenv("TRACEPARENT", TRACE)
    with Cluster(tmp_path) as cluster, Client(cluster.address) as client:
        cluster.serve("catalog", "toy")
        client.apply(STUDY, tmp_path)
        client.wait_study("city")
        assert {event.traceparent for event in islice(client.events(replay=True), 9)} == {TRACE}
        lines = [
            json.loads(line) for line in cluster.log.read_text().splitlines() if "Job " in line
        ]
        assert len({line["operation"] for line in lines}) == 4
        assert {line["traceparent"] for line in lines} == {TRACE}


@pytest.mark.slow
def test_a_full_queue_refuses_jobs_and_shows_in_the_metrics(tmp_path):
    port = free_port()
    with (
        Cluster(tmp_path, URBANLOOM_MAX_QUEUED="5", URBANLOOM_METRICS_PORT=str(port)) as cluster,
        Client(cluster.address) as client,
    ):
        cluster.serve("toy")
        for number in range(5):
            client.send(toy.ToyServiceJoinRequest(prefix=str(number), sleep_s=60))
        until(
            lambda: (
                b'urbanloom_jobs_queued{service="toy"} 3.0'
                in urlopen(f"http://127.0.0.1:{port}").read()
                or time.sleep(0.3)
            )
        )
        with pytest.raises(LimitError, match="URBANLOOM_MAX_QUEUED"):
            client.send(toy.ToyServiceJoinRequest())


def test_a_backup_brings_back_studies_events_and_unfinished_jobs(tmp_path):
    old, new = tmp_path / "old", tmp_path / "new"
    for folder in (old, new):
        folder.mkdir()
    with Cluster(old) as cluster, Client(cluster.address) as client:
        cluster.serve("catalog", "toy")
        client.apply(STUDY, old)
        client.wait_study("city")
        events = list(islice(client.events(replay=True), 9))
        unfinished = [
            client.send(toy.ToyServiceCountRequest(to=30 + more, sleep_s=0.1)).name
            for more in range(3)
        ]
        done = urbanloom(
            "backup", tmp_path / "backup", home=old, URBANLOOM_NATS_URL=cluster.nats_url
        )
        assert done.returncode == 0, done.stderr
    shutil.copytree(old / "home", new / "home")
    with Cluster(new) as cluster, Client(cluster.address) as client:
        cluster.start_nats()
        first, again = (
            urbanloom("restore", tmp_path / "backup", home=new, URBANLOOM_NATS_URL=cluster.nats_url)
            for _ in range(2)
        )
        assert (first.stderr, "Restore into an empty one" in again.stderr) == ("", True)
        cluster.serve("catalog", "toy")
        assert client.download("city/text/text", tmp_path / "text").read_text() == "kept"
        assert list(islice(client.events(replay=True), 9)) == events
        assert [client.wait(name).total for name in unfinished] == [465, 496, 528]


def test_a_store_of_a_later_format_is_refused(tmp_path):
    (tmp_path / "store").mkdir()
    (tmp_path / "store/format").write_text("2")
    assert (
        "The store is in format 2" in urbanloom("toy", "join", home=tmp_path, cwd=tmp_path).stderr
    )


def test_events_expire(tmp_path):
    async def held():
        async with connect(cluster.nats_url) as bus:
            state = (await bus.js.stream_info("EVENTS")).state
            return state.last_seq, state.messages

    with (
        Cluster(tmp_path, URBANLOOM_EVENT_DAYS=str(2 / 86_400)) as cluster,
        Client(cluster.address) as client,
    ):
        cluster.serve("catalog", "toy")
        name = client.send(toy.ToyServiceJoinRequest(prefix="kept")).name
        until(lambda: (state := asyncio.run(held()))[0] and not state[1])
        assert client.wait(name).length == 4


def test_clean_up_forgets_old_operations_but_not_a_steps(tmp_path):
    async def age(names):
        async with connect(cluster.nats_url) as bus:
            for name in names:
                await Operations(bus).records.update(
                    key_of(name), lambda old: old.metadata.end_time.FromSeconds(1)
                )

    with Cluster(tmp_path) as cluster, Client(cluster.address) as client:
        cluster.serve("catalog", "toy")
        client.apply(STUDY, tmp_path)
        steps = [step.operation for step in client.wait_study("city").steps]
        old, recent = (client.send(toy.ToyServiceJoinRequest(prefix=text)).name for text in "ab")
        assert [client.wait(name).length for name in (old, recent)] == [1, 1]
        asyncio.run(age([old, *steps]))
        assert client.send(CatalogServiceCleanUpRequest()).forgotten == 1
        assert all(client.operation(name).done for name in (recent, *steps))
        with pytest.raises(NotFoundError):
            client.operation(old)
