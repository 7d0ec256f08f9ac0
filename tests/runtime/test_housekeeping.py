"""The streams stay short, nothing in them is lost, and no fault in the background goes unseen."""

import asyncio
import json
import shutil
from datetime import UTC, datetime, timedelta
from itertools import islice

import grpc
import pandas as pd
import pytest
from google.longrunning import operations_proto_pb2 as operations
from google.longrunning.operations_pb2_grpc import OperationsStub
from grpc_health.v1 import health_pb2, health_pb2_grpc
from toy import toy_pb2 as toy

from tests.servers import Cluster, until
from urbanloom.air.live.streams import READINGS, SENSORS
from urbanloom.catalog.cleanup import clean_up
from urbanloom.client import Client
from urbanloom.runtime.bus import STATE, connect
from urbanloom.runtime.operations import Operations
from urbanloom.runtime.state import Records
from urbanloom.runtime.store import Store
from urbanloom.runtime.tasks import background
from urbanloom.schema.studies import parse_study
from urbanloom.v1 import catalog_pb2 as pb
from urbanloom.v1.air_pb2 import SensorRecord

START = datetime(2024, 5, 1, tzinfo=UTC)
WAITING_STEP = """
steps.slow = { run = "toy.Join", sleep_s = 200 }
steps.waiting = { run = "toy.Join", texts = ["@slow.text", "in"] }
"""
HASTY = {"URBANLOOM_HOUSEKEEPING_S": "0.2", "URBANLOOM_READING_DAYS": str(1 / 86_400)}


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("hasty"), **HASTY) as cluster:
        cluster.serve("catalog", "toy", "air")
        yield cluster


def on_the_bus(cluster, work):
    async def connected():
        async with connect(cluster.nats_url) as bus:
            return await work(bus)

    return asyncio.run(connected())


def held(cluster, stream, subject):
    return sum(on_the_bus(cluster, lambda bus: bus.subjects(stream, subject)).values())


def history(client, name):
    request = pb.CatalogServiceListHistoryRequest(name=name)
    moves = []
    while True:
        page = client.send(request)
        moves += page.moves
        if not page.next_page_token:
            return moves
        request.page_token = page.next_page_token


def register(client, network, name, **more):
    sensor = {"network": network, "name": name, "point": {"lat": 50, "lon": 4}, "channel": "no2"}
    client.call("air.RegisterSensor", sensor=sensor | more)


def reading(network, sensor, hour, value):
    return {
        "network": network,
        "sensor": sensor,
        "time": START + timedelta(hours=hour),
        "values": {"no2": value},
    }


@pytest.mark.slow
def test_a_busy_studys_appends_leave_the_stream_and_stay_in_its_history(platform, client, tmp_path):
    # Large records, so that they fill several of the stream's files.
    toml = f'description = "{"x" * 20_000}"\n{WAITING_STEP}'
    (tmp_path / "in").write_text("0")
    uploaded = [client.apply(parse_study(toml, default_name="busy"), tmp_path).inputs["in"].id]
    for number in range(1, 560):
        (tmp_path / "in").write_text(str(number))
        uploaded.append(client.upload(tmp_path / "in", "busy/inputs/in").id)
    assert until(lambda: held(platform, STATE, "urbanloom.state.study.busy") < 100)
    assert [move.artifact.id for move in history(client, "busy")] == uploaded

    clean_up_for_good(platform, client)
    assert held(platform, STATE, "urbanloom.state.study.busy") < 10
    assert [move.artifact.id for move in history(client, "busy")] == uploaded

    client.send(pb.CatalogServiceDeleteStudyRequest(name="busy"))
    assert until(lambda: not held(platform, STATE, "urbanloom.state.study.busy"))


def clean_up_for_good(cluster, client):
    client.send(pb.CatalogServiceCleanUpRequest(keep_days=0))
    shutil.rmtree(cluster.folder / "home/store/trash", ignore_errors=True)


def test_removing_a_subjects_messages_makes_no_consumer_skip_others(platform):
    async def delivered_afterwards(bus):
        await bus.js.add_stream(name="TRIAL", subjects=["trial.*"])
        for subject in ("trial.a", "trial.b", "trial.a"):
            await bus.js.publish(subject, b"")
        consumer = await bus.js.pull_subscribe("", "all", stream="TRIAL")
        await bus.remove_from_subject("TRIAL", "trial.a", through=1)
        await bus.js.publish("trial.c", b"")
        await bus.remove_from_subject("TRIAL", "trial.c")
        return [message.metadata.sequence.stream for message in await consumer.fetch(2)]

    assert on_the_bus(platform, delivered_afterwards) == [2, 3]


def test_old_readings_leave_the_stream_and_stay_in_exports(platform, client, tmp_path):
    def archived():
        return not held(platform, READINGS, "urbanloom.readings.old.*")

    register(client, "old", "gate")
    client.send_readings(
        reading("old", name, hour, hour) for hour in range(24) for name in ("gate", "late")
    )
    until(archived)
    client.send_readings(
        [
            reading("old", "gate", 3, 999),
            *(reading("old", "gate", hour, hour) for hour in range(24, 48)),
        ]
    )
    until(archived)
    # As another platform on the same store would, which knows no sensor.
    later = datetime.now(UTC) + timedelta(seconds=1)
    clean_up(Store(str(platform.folder / "home/store")), [], keep_since=later, now=later)
    clean_up_for_good(platform, client)

    def exported():
        answer = client.call(
            "air.ExportReadings", network="old", start=START, end=START + timedelta(days=9)
        )
        table = pd.read_csv(client.download(answer.readings.id, tmp_path / "hours.csv"))
        return table.groupby("site")["value"].agg(list).to_dict()

    assert exported() == {"gate": list(range(48))}
    register(client, "old", "late")
    client.send_readings([reading("old", "late", 24, 24)])
    assert exported() == {"gate": list(range(48)), "late": list(range(25))}


def test_a_reading_that_always_fails_blocks_no_other_alarm(platform, client):
    def lose_its_calibration(record):
        record.sensor.calibration.file = f"folder-{'0' * 64}"

    for name in ("broken", "sound"):
        register(client, "mixed", name, limit=100)
    on_the_bus(
        platform,
        lambda bus: Records(bus, "mixed", SensorRecord, SENSORS).update(
            "broken", lose_its_calibration
        ),
    )
    events = client.events("urbanloom.events.air.passed.mixed")
    client.send_readings([reading("mixed", "broken", hour, 500) for hour in range(20)])
    client.send_readings([reading("mixed", "sound", 0, 500)])
    assert next(events).subject == "sound"
    assert platform.log.read_text().count("Gave up on urbanloom.readings.mixed.broken") == 20


def test_a_listing_reads_only_the_operations_that_it_returns(platform, client):
    async def requests_to_jetstream(bus):
        return (await bus.js.account_info()).api.total

    def listed(words, **more):
        return stub.ListOperations(operations.ListOperationsRequest(filter=words, **more))

    parent = client.send(toy.ToyServiceBranchRequest(depth=1, width=150)).name
    client.wait(parent)
    failed = client.send(toy.ToyServiceBranchRequest(path="x", bad_leaf="x")).name
    until(lambda: client.operation(failed).done)
    with grpc.insecure_channel(platform.address) as channel:
        stub = OperationsStub(channel)
        before = on_the_bus(platform, requests_to_jetstream)
        assert [found.name for found in listed("method=toy.Branch state=failed").operations] == [
            failed
        ]
        assert on_the_bus(platform, requests_to_jetstream) - before < 100
        first = listed(f"parent={parent}")
        rest = listed(f"parent={parent}", page_token=first.next_page_token)
    assert (len(first.operations), len(rest.operations), rest.next_page_token) == (100, 50, "")
    assert len({found.name for found in [*first.operations, *rest.operations]}) == 150


def test_old_operations_are_forgotten_without_being_asked(platform, client):
    name = client.send(toy.ToyServiceJoinRequest(prefix="long ago")).name
    client.wait(name)
    key = name.removeprefix("operations/")

    def age(bus):
        return Operations(bus).records.update(
            key, lambda record: record.metadata.end_time.FromSeconds(1)
        )

    on_the_bus(platform, age)
    assert until(lambda: not held(platform, STATE, f"urbanloom.state.operation.{key}"))


def test_a_loop_that_fails_is_logged_shows_in_health_and_starts_again(tmp_path):
    def is_serving():
        status = health_pb2_grpc.HealthStub(channel).Check(health_pb2.HealthCheckRequest()).status
        return status == health_pb2.HealthCheckResponse.SERVING

    with (
        Cluster(tmp_path) as cluster,
        Client(cluster.address) as client,
        grpc.insecure_channel(cluster.address) as channel,
    ):
        cluster.serve("catalog")
        # With its name taken by a consumer of another kind, the watch on readings cannot start.
        on_the_bus(
            cluster,
            lambda bus: bus.js.add_consumer(
                READINGS, durable_name="watch", ack_policy="none", deliver_subject="x"
            ),
        )
        cluster.processes[-1].kill()
        cluster.processes[-1].wait()
        cluster.serve("catalog", "air")
        until(lambda: "traceback" in cluster.log.read_text())
        assert (
            "The task 'air' failed"
            in json.loads(cluster.log.read_text().splitlines()[-1])["message"]
        )
        until(lambda: not is_serving())

        on_the_bus(cluster, lambda bus: bus.js.delete_consumer(READINGS, "watch"))
        until(is_serving)
        register(client, "back", "gate", limit=100)
        client.send_readings([reading("back", "gate", 0, 500)])
        assert [event.subject for event in islice(client.events(replay=True), 1)] == ["gate"]


def test_any_background_task_logs_its_failure_at_once(caplog):
    async def fail():
        raise KeyError("a fault")

    async def logged_within_the_block():
        async with background(fail()):
            await asyncio.sleep(0.01)
            return caplog.text

    assert "KeyError: 'a fault'" in asyncio.run(logged_within_the_block())
