"""Where S3, NATS and gRPC have a limit or a default that the runtime must work around."""

import asyncio
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from toy import toy_pb2 as toy

from tests.infrastructure import start_s3
from tests.servers import Cluster
from urbanloom.client import Client, connection
from urbanloom.errors import UnavailableError
from urbanloom.runtime import store
from urbanloom.runtime.bus import STATE, connect
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.streams import ensure_streams


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


@pytest.mark.slow
@pytest.mark.slow
def test_a_large_object_is_read_and_moved_in_parts(cluster, tmp_path, monkeypatch):
    for name, value in start_s3(cluster)[-1].items():
        monkeypatch.setenv(name, value)
    monkeypatch.setattr(store, "_MOST_COPIED_BYTES", 2**20)
    (path := tmp_path / "large").write_bytes(os.urandom(20 * 2**20))
    bucket = store.Store("s3://urbanloom")
    stored = bucket.add(path).id
    first = next(pieces := bucket.chunks(stored))
    bucket.trash(stored)
    assert not bucket.list(store.BYTES)
    assert first + b"".join(pieces) == path.read_bytes()
    assert bucket.describe(stored).artifact.size_bytes == 20 * 2**20
    assert list(bucket.list(store.BYTES)) == [stored]


def test_subjects_are_listed_past_one_page(cluster):
    async def listed():
        async with connect(cluster.nats_url) as bus:
            await ensure_streams(bus, Settings())
            for number in range(100_010):
                await bus.nats.publish(f"urbanloom.state.study.{number}")
                if number % 5000 == 0 or number == 100_009:
                    await bus.append("urbanloom.state.other.mark", b"", str(number))
            return await bus.subjects(STATE, "urbanloom.state.study.*")

    cluster.start_nats()
    assert len(asyncio.run(listed())) == 100_010


@pytest.mark.full_size
def test_a_quiet_stream_stays_open_and_a_frozen_server_is_noticed(cluster, monkeypatch):
    server = cluster.serve("catalog", "toy")
    monkeypatch.setattr(connection, "_PATIENCE_S", 0)
    with Client(cluster.address) as client, ThreadPoolExecutor() as pool:
        events = client.events()
        heard = pool.submit(next, events)
        time.sleep(100)
        name = client.send(toy.ToyServiceJoinRequest(sleep_s=500)).name
        assert heard.result(10).subject == name
        assert "too_many_pings" not in cluster.log.read_text()
        server.send_signal(signal.SIGSTOP)
        with pytest.raises(UnavailableError):
            client.wait(name)
