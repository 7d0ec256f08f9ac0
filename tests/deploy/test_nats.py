"""The deployed NATS: its version, TLS, accounts, and publishes that are repeated."""

import asyncio
import json
import os
import signal
import socket
import ssl
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from tests.conftest import REPOSITORY
from tests.deploy.bus import PASSWORDS, NatsCluster
from tests.deploy.pods import Pod, render
from tests.servers import Cluster, until, urbanloom
from urbanloom.air.live.streams import READINGS
from urbanloom.client import Client
from urbanloom.runtime.bus import STATE, connect
from urbanloom.runtime.settings import Settings

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*there is no such study")]


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("nats"), URBANLOOM_NATS_REPLICAS="3") as cluster:
        cluster.nats = NatsCluster(cluster)
        cluster.nats_url = ",".join(cluster.nats.urls)
        cluster.environment |= cluster.nats.variables
        cluster.serve("catalog", "air")
        yield cluster


def as_a_service(cluster, url):
    authority = str(cluster.nats.authority)
    settings = Settings(
        nats_url=url, nats_user="service", nats_password=PASSWORDS["service"], nats_ca=authority
    )
    return connect(url, settings)


def cause_an_event(cluster, name):
    path = cluster.folder / "input"
    path.write_text(name)
    with Client(cluster.address) as client:
        client.upload(path, f"city/inputs/{name}")


def test_the_tested_version_is_the_deployed_one(cluster):
    pod = Pod(render(REPOSITORY / "deploy/base"), "nats", "StatefulSet")
    assert pod.container["image"] == f"nats:{cluster.nats.monitor(0, '/varz')['version']}-alpine"


def test_a_reading_that_comes_twice_in_a_batch_is_stored_once(cluster):
    async def count():
        async with as_a_service(cluster, cluster.nats_url) as bus:
            return (await bus.js.stream_info(READINGS, "urbanloom.readings.twice.*")).state.subjects

    with Client(cluster.address) as client:
        for number in range(5):
            reading = {
                "network": "twice",
                "sensor": "gate",
                "time": datetime.now(UTC),
                "values": {"no2": number},
            }
            client.send_readings([reading, reading])
    assert asyncio.run(count()) == {"urbanloom.readings.twice.gate": 5}


def test_an_append_that_waits_for_stalled_followers_is_stored_once(cluster):
    subject = "urbanloom.state.other.stalled"

    async def append():
        async with as_a_service(cluster, cluster.nats_url) as bus:
            leader = int((await bus.js.stream_info(STATE)).cluster.leader[-1])
        followers = [node for number, node in enumerate(cluster.nats.nodes) if number != leader]
        async with as_a_service(cluster, cluster.nats.urls[leader]) as bus:
            for node in followers:
                node.send_signal(signal.SIGSTOP)
            appending = asyncio.create_task(bus.append(subject, b"once", "stalled", after=0))
            await asyncio.sleep(2.6)  # Longer than one publish waits.
            for node in followers:
                node.send_signal(signal.SIGCONT)
            sequence = await appending
            assert (await bus.js.get_last_msg(STATE, subject)).seq == sequence
            assert (await bus.js.stream_info(STATE, subject)).state.subjects == {subject: 1}

    asyncio.run(append())


def test_clients_and_routes_need_tls_and_a_route_needs_a_certificate(cluster):
    with socket.create_connection(("127.0.0.1", cluster.nats.ports[0]), timeout=10) as plain:
        assert json.loads(plain.recv(4096).removeprefix(b"INFO"))["tls_required"]
    context = ssl.create_default_context(cafile=cluster.nats.authority)
    with (
        socket.create_connection(("127.0.0.1", cluster.nats.route_ports[0]), timeout=10) as plain,
        context.wrap_socket(plain, server_hostname="nats-0.nats") as route,
        pytest.raises(ssl.SSLError, match="CERTIFICATE"),
    ):
        route.recv(4096)


def test_the_backup_command_connects_and_says_what_is_wrong_if_it_cannot(cluster, tmp_path):
    def back_up(name, **changes):
        variables = cluster.nats.variables | {
            f"URBANLOOM_NATS_{key}": str(value) for key, value in changes.items()
        }
        return urbanloom(
            "backup",
            tmp_path / name,
            home=tmp_path,
            URBANLOOM_NATS_URL=cluster.nats_url,
            **variables,
        )

    done = back_up("good")
    assert done.returncode == 0, done.stderr
    assert "certificate verify failed" in back_up("a", CA=cluster.nats.secrets / "tls.crt").stderr
    assert "URBANLOOM_NATS_CA must be a PEM file" in back_up("b", CA=tmp_path / "missing").stderr
    assert "Set both" in back_up("c", USER="").stderr
    refused = back_up("d", PASSWORD="not/this").stderr
    assert "Authorization Violation" in refused
    assert len(refused.splitlines()) == 1
    assert "not/this" not in refused


def test_the_example_follows_past_and_new_events_as_a_subscriber(cluster):
    cause_an_event(cluster, "past")
    access = {"NATS_PASSWORD": PASSWORDS["subscriber"], "NATS_CA": str(cluster.nats.authority)}
    command = [sys.executable, REPOSITORY / "examples/subscriber.py", cluster.nats.urls[1], "city"]
    subscriber = subprocess.Popen(
        command, env=os.environ | access, stdout=subprocess.PIPE, text=True
    )
    cluster.processes.append(subscriber)
    assert any("urbanloom.catalog.moved city/inputs/past" in line for line in subscriber.stdout)
    cause_an_event(cluster, "new")
    assert "urbanloom.catalog.moved city/inputs/new" in subscriber.stdout.readline()


def test_subscribers_and_sensors_can_do_their_part_and_no_more(cluster):
    asyncio.run(as_outsiders(cluster))


async def as_outsiders(cluster):
    refused = []

    async def note(error):
        refused.append(str(error))

    service, subscriber, sensor = [
        await cluster.nats.connect(user, error_cb=note) for user in PASSWORDS
    ]
    heard = await subscriber.subscribe(">")
    await subscriber.flush()
    await asyncio.to_thread(cause_an_event, cluster, "heard")
    event = await heard.next_msg(10)
    assert event.subject == "urbanloom.events.catalog.moved.city"
    assert event.headers["Content-Type"] == "application/cloudevents+json"
    assert "message" in json.loads(
        (await subscriber.request("urbanloom.replay", b'{"seq": 1}', 5)).data
    )
    assert (
        await sensor.jetstream().publish("urbanloom.readings.north.gate", b"{}")
    ).stream == "READINGS"
    forbidden = "urbanloom.state.study.intruded"
    await sensor.publish("urbanloom.readings.north.gate", b"{}", reply=forbidden)
    await sensor.subscribe("urbanloom.events.>")
    for outsider in (subscriber, sensor):
        await outsider.publish(forbidden, b"")
        await outsider.flush()
    await asyncio.to_thread(until, lambda: len(refused) == 3)
    assert not (await service.jetstream().stream_info(STATE, forbidden)).state.subjects
    for connection in (service, subscriber, sensor):
        await connection.close()
