"""Queries whose callers leave, that crowd in, or that take too much."""

import signal
import time
from concurrent.futures import ThreadPoolExecutor

import grpc
import psutil
import pytest
from toy import toy_pb2 as toy
from toy.toy_pb2_grpc import ToyServiceStub

from tests.servers import Cluster, is_gone, until
from urbanloom.client import Client
from urbanloom.errors import InternalError, LimitError

AT_ONCE = 3


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    limits = {"URBANLOOM_QUERIES": str(AT_ONCE), "URBANLOOM_QUERY_MEMORY_MB": "600"}
    with Cluster(tmp_path_factory.mktemp("queries"), **limits) as cluster:
        cluster.serve("catalog", "toy")
        yield cluster


@pytest.fixture
def stub(platform):
    with grpc.insecure_channel(platform.address) as channel:
        yield ToyServiceStub(channel)


def start_endless(stub, note, count):
    """The calls, and the processes that have begun to answer them."""
    note.touch()
    calls = [
        stub.Ponder.future(toy.ToyServicePonderRequest(busy_s=200, note=str(note)))
        for _ in range(count)
    ]
    until(lambda: len(note.read_text().split()) >= min(count, AT_ONCE))
    return calls, [int(pid) for pid in note.read_text().split()]


def test_long_queries_starve_nothing_and_stop_when_their_callers_leave(client, stub, tmp_path):
    calls, answering = start_endless(stub, tmp_path / "note", 12)
    (tmp_path / "text").write_text("through the store")
    joined = client.call("toy.Join", texts=tmp_path / "text")
    assert client.download(joined.text.id, tmp_path / "back").read_text() == "through the store"
    assert len((tmp_path / "note").read_text().split()) == AT_ONCE
    for call in reversed(calls):
        call.cancel()
    assert until(lambda: all(map(is_gone, answering)), 20)
    assert client.call("toy.Ponder").pid not in answering
    assert len((tmp_path / "note").read_text().split()) == AT_ONCE


def test_past_a_limit_waiting_queries_are_refused(stub, tmp_path):
    calls, answering = start_endless(stub, tmp_path / "note", AT_ONCE)
    large = toy.ToyServicePonderRequest(note="x" * 3_500_000)
    waiting = [stub.Ponder.future(large) for _ in range(25)]
    refused = until(lambda: [call for call in waiting if call.done()])
    assert refused[0].code() == grpc.StatusCode.RESOURCE_EXHAUSTED
    assert "queries are waiting" in refused[0].details()
    for call in [*waiting, *calls]:
        call.cancel()
    until(lambda: all(map(is_gone, answering)))


def test_a_query_that_takes_too_much_memory_fails_alone(client):
    with ThreadPoolExecutor() as threads:
        modest = threads.submit(client.call, "toy.Ponder", busy_s=2)
        with pytest.raises(LimitError, match="URBANLOOM_QUERY_MEMORY_MB"):
            client.call("toy.Ponder", hold_mb=700, busy_s=60)
        assert modest.result().pid


def test_a_query_that_crashes_leaves_the_server_serving(client):
    with pytest.raises(InternalError, match="died of SIGSEGV"):
        client.call("toy.Ponder", segfault=True)
    assert client.call("toy.Ponder").pid


def test_a_model_that_loads_for_longer_than_its_callers_wait_is_still_loaded(
    client, stub, tmp_path
):
    (tmp_path / "model").write_text("2.5")
    request = toy.ToyServicePonderRequest(model={"file": client.upload(tmp_path / "model").id})

    def answers_in_time():
        try:
            return stub.Ponder(request, timeout=0.5)
        except grpc.RpcError:
            time.sleep(1)

    assert until(answers_in_time, 30)


def test_a_dropped_stream_frees_its_worker_for_the_next(client, platform):
    answering = []
    for _ in range(AT_ONCE + 2):
        pieces = client.stream("toy.Pour", megabytes=10_000)
        answering.append(next(pieces).pid)
        pieces.close()
    assert len(set(answering)) < len(answering)
    assert sum(len(piece.data) for piece in client.stream("toy.Pour", megabytes=3)) == 3 * 2**20
    assert "Traceback" not in platform.log.read_text()


def test_clients_that_stall_their_streams_hold_up_no_other_query(client):
    stalled = [client.stream("toy.Pour", megabytes=10_000) for _ in range(AT_ONCE)]
    assert len({next(pieces).pid for pieces in stalled}) == AT_ONCE
    assert client.call("toy.Ponder").pid


@pytest.mark.slow
def test_a_stream_that_is_not_read_for_a_minute_is_ended(client):
    stalled = [client.stream("toy.Pour", megabytes=10_000) for _ in range(AT_ONCE)]
    assert all(next(pieces) for pieces in stalled)
    assert len(list(client.stream("toy.Pour", megabytes=2))) == 2
    with pytest.raises(LimitError, match="read nothing of the stream"):
        sum(1 for _ in stalled[0])


def test_a_server_in_mid_query_obeys_sigterm(tmp_path):
    with Cluster(tmp_path) as cluster, grpc.insecure_channel(cluster.address) as channel:
        server = cluster.serve("catalog", "toy", URBANLOOM_QUERIES=str(AT_ONCE))
        calls, answering = start_endless(ToyServiceStub(channel), tmp_path / "note", 6)
        server.send_signal(signal.SIGTERM)
        assert server.wait(20) == 0
        assert all(map(is_gone, answering))
        assert all(call.exception() for call in calls)
        assert "Traceback" not in cluster.log.read_text()


def test_a_killed_server_leaves_no_temporary_file(tmp_path):
    (temporary := tmp_path / "tmp").mkdir()
    with Cluster(tmp_path, TMPDIR=str(temporary)) as cluster, Client(cluster.address) as client:
        for with_its_children in (False, True):
            server = cluster.serve("catalog", "toy")
            client.send(toy.ToyServiceJoinRequest(sleep_s=60, prefix=str(with_its_children)))
            until(lambda: any(temporary.rglob("job-*")))
            if with_its_children:  # As when a container is killed.
                server.send_signal(signal.SIGSTOP)
                for child in psutil.Process(server.pid).children(recursive=True):
                    child.kill()
            server.kill()
            server.wait()
            if with_its_children:
                (left,) = temporary.iterdir()
                cluster.serve("catalog")
                assert not left.exists()
            else:
                assert until(lambda: not any(temporary.iterdir()))


@pytest.mark.slow
def test_a_replica_that_stops_in_mid_query_logs_nothing(tmp_path):
    with Cluster(tmp_path) as cluster, grpc.insecure_channel(cluster.address) as channel:
        server = cluster.serve("toy")
        _calls, answering = start_endless(ToyServiceStub(channel), tmp_path / "note", 1)
        server.terminate()
        assert server.wait(30) == 0
    assert all(map(is_gone, answering))
    assert cluster.log.read_text() == ""
