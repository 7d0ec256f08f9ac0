import asyncio
import base64
import json
import re
import subprocess

import grpc
import nats
import pytest
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.infrastructure import NatsCluster, make_secrets, read_env, start, start_kubernetes, start_s3, tool
from tests.servers import URBANLOOM, Cluster, until
from urbanloom.client import Client
from urbanloom.runtime import metrics
from urbanloom.schema.services import services


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("deploy")) as cluster:
        cluster.secrets = make_secrets(cluster.folder)
        yield cluster


def build(cluster, overlay):
    command = [tool("kubectl"), "kustomize", cluster.folder / "deploy/overlays" / overlay]
    return list(yaml.safe_load_all(subprocess.run(command, capture_output=True, check=True).stdout))


def definition(resource):
    """Of another project's resource. Its own schema is not at hand, so this takes any fields."""
    (group, version), plural = resource["apiVersion"].split("/"), f"{resource['kind'].lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": f"{plural}.{group}", "annotations": {"api-approved.kubernetes.io": "unapproved, a test"}},
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"plural": plural, "kind": resource["kind"]},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def test_a_real_api_server_takes_every_overlay_under_restricted_pod_security(cluster):
    kubectl = start_kubernetes(cluster, cluster.secrets)

    def apply(resources, *options):
        return kubectl("apply", *options, "-f", "-", given=yaml.safe_dump_all(resources))

    for overlay in sorted((cluster.folder / "deploy/overlays").iterdir()):
        resources = build(cluster, overlay)
        foreign = {
            own["kind"]: definition(own)
            for own in resources
            if own["apiVersion"].startswith(("keda", "gateway", "monitoring"))
        }
        assert apply([*foreign.values(), *(own for own in resources if own["kind"] == "Namespace")]).returncode == 0
        if foreign:
            kubectl("wait", "--for=condition=established", "--all", "crd")
        done = apply(resources, "--dry-run=server", "--warnings-as-errors")
        assert done.returncode == 0, done.stderr
    unsafe = next(own for own in resources if own["kind"] == "Deployment")
    del unsafe["spec"]["template"]["spec"]["securityContext"]
    assert "PodSecurity" in apply([unsafe], "--dry-run=server").stderr


def test_the_alerts_and_the_dashboard_are_valid_and_name_real_metrics(cluster):
    resources = {(own["kind"], own["metadata"]["name"][:19]): own for own in build(cluster, "production")}
    (group,) = resources["PrometheusRule", "urbanloom"]["spec"]["groups"]
    panels = json.loads(resources["ConfigMap", "urbanloom-dashboard"]["data"]["dashboard.json"])["panels"]
    group["rules"] += [
        {"record": f"panel:{number}", "expr": own["targets"][0]["expr"]} for number, own in enumerate(panels)
    ]
    (path := cluster.folder / "rules.yaml").write_text(yaml.safe_dump({"groups": [group]}))
    subprocess.run([tool("promtool"), "check", "rules", path], check=True)
    real = {family.name for own in vars(metrics).values() if hasattr(own, "_name") for family in own.describe()}
    assert set(re.findall(r"(urbanloom_\w+?)(?:_total|_bucket)?\b", path.read_text())) <= real


@pytest.fixture(scope="module")
def surroundings(cluster):
    store = read_env(cluster.secrets / "store.env")
    *_, variables = start_s3(cluster, {name: value for name, value in store.items() if "KEY" in name})
    return NatsCluster(cluster, read_env(cluster.secrets / "nats.env")), variables["AWS_ENDPOINT"]


def start_as_its_pod(cluster, surroundings, name):
    """Only the addresses of NATS and S3, and the secrets' folder, are not the manifest's."""
    resources, (bus, s3) = build(cluster, "dev"), surroundings
    held = {own["metadata"]["name"]: own["data"] for own in resources if own["kind"] in ("ConfigMap", "Secret")}
    (container,) = next(own for own in resources if (own["kind"], own["metadata"]["name"]) == ("Deployment", name))[
        "spec"
    ]["template"]["spec"]["containers"]
    settings, store = container["envFrom"]
    variables = held[settings["configMapRef"]["name"]] | {
        key: base64.b64decode(own).decode() for key, own in held[store["secretRef"]["name"]].items()
    }
    for own in container["env"]:
        if secret := own.get("valueFrom", {}).get("secretKeyRef"):
            variables[own["name"]] = base64.b64decode(held[secret["name"]][secret["key"]]).decode()
        else:
            variables[own["name"]] = re.sub(r"\$\((\w+)\)", lambda named: variables[named[1]], own["value"])
    moves = {
        "/secrets/tls": cluster.secrets,
        "/secrets/tokens": cluster.secrets,
        "@nats:4222": f"@127.0.0.1:{bus.ports[0]}",
        "http://s3:8333": s3,
    }
    variables = {
        key: re.sub("|".join(moves), lambda old: str(moves[old[0]]), value) for key, value in variables.items()
    }
    process = start(cluster, [URBANLOOM, *container["args"]], container["readinessProbe"]["grpc"]["port"], **variables)
    for probe in ("readinessProbe", "livenessProbe"):
        with grpc.insecure_channel(f"127.0.0.1:{container[probe]['grpc']['port']}") as channel:
            request = health_pb2.HealthCheckRequest(service=container[probe]["grpc"].get("service", ""))
            assert health_pb2_grpc.HealthStub(channel).Check(request).status == health_pb2.HealthCheckResponse.SERVING
    return process


def test_each_service_starts_as_its_manifest_says_and_accounts_keep_others_in_their_place(
    cluster, surroundings, monkeypatch
):
    monkeypatch.setenv("URBANLOOM_CA", str(cluster.secrets / "tls.crt"))
    monkeypatch.setenv("URBANLOOM_TOKEN", (cluster.secrets / "tokens").read_text().split()[1])
    for name in sorted(services().keys() - {"toy"}):
        process = start_as_its_pod(cluster, surroundings, name)
        if name == "catalog":
            with Client("localhost:50051") as client:
                stored = client.upload(cluster.secrets / "tls.crt", "city/inputs/a")
                assert (
                    client.download(stored.id, cluster.folder / "back").read_bytes()
                    == (cluster.secrets / "tls.crt").read_bytes()
                )
                asyncio.run(
                    as_outsiders(surroundings[0], lambda: client.upload(cluster.secrets / "tokens", "city/inputs/a"))
                )
        process.terminate()
        assert process.wait(30) == 0


async def as_outsiders(bus, cause_an_event):
    refused = []

    async def note(error):
        refused.append(str(error))

    service, subscriber, sensor = [
        await nats.connect(bus.url(user).split(",")[0], error_cb=note) for user in ("service", "subscriber", "sensor")
    ]
    heard = await subscriber.subscribe(">")
    await subscriber.flush()
    await asyncio.to_thread(cause_an_event)
    assert (await heard.next_msg(10)).subject == "urbanloom.events.catalog.moved.city"
    assert "message" in json.loads((await subscriber.request("urbanloom.replay", b'{"seq": 1}', 5)).data)
    assert (await sensor.jetstream().publish("urbanloom.readings.north.gate", b"{}")).stream == "READINGS"
    before = (await service.jetstream().stream_info("STATE")).state.last_seq
    await sensor.publish("urbanloom.readings.north.gate", b"{}", reply="urbanloom.state.study.city")
    await sensor.subscribe("urbanloom.events.>")
    for outsider in (subscriber, sensor):
        await outsider.publish("urbanloom.state.study.city", b"")
        await outsider.flush()
    await asyncio.to_thread(until, lambda: len(refused) == 3)
    assert (await service.jetstream().stream_info("STATE")).state.last_seq == before
    for connection in (service, subscriber, sensor):
        await connection.close()
