"""The manifests: what Kubernetes makes of them, and whether their parts fit together."""

import json
import os
import re
import runpy
import subprocess
import tomllib
from types import SimpleNamespace

import grpc
import pytest
import yaml
from grpc_health.v1 import health_pb2, health_pb2_grpc

from tests.conftest import REPOSITORY
from tests.deploy.images import documented_builds
from tests.deploy.pods import Pod, move, of_kind, render
from tests.deploy.surroundings import Surroundings
from tests.infrastructure import make_secrets, start, start_kubernetes, tool
from tests.servers import URBANLOOM, Cluster
from urbanloom.client import Client
from urbanloom.formats.unpacking import MAX_UNPACKED_BYTES
from urbanloom.schema.artifacts import MAX_UPLOAD_BYTES
from urbanloom.schema.services import services

pytestmark = [pytest.mark.slow, pytest.mark.filterwarnings("ignore:.*there is no such study")]
FOREIGN = ("keda", "gateway", "monitoring")


@pytest.fixture
def cluster(tmp_path):
    with Cluster(tmp_path) as cluster:
        yield cluster


@pytest.fixture(scope="module")
def overlays(tmp_path_factory):
    folder = make_secrets(tmp_path_factory.mktemp("overlays")).parents[1]
    return {overlay.name: render(overlay) for overlay in folder.iterdir()}


def service_names():
    return sorted(services().keys() - {"toy"})


def documented_resources():
    page = (REPOSITORY / "docs/deployment.md").read_text()
    resources = []
    for block in re.findall(r"```yaml\n(.*?)```", page, re.S):
        resources += yaml.safe_load_all(block)
    return resources


def test_each_service_with_jobs_scales_by_its_own_queue(overlays):
    resources = overlays["production"]
    scalers = of_kind(resources, "ScaledObject")
    assert sorted(scalers) == [name for name in service_names() if name != "catalog"]
    for name, scaler in scalers.items():
        (trigger,) = scaler["spec"]["triggers"]
        assert scaler["spec"]["scaleTargetRef"]["name"] == name
        assert trigger["metadata"]["consumer"] == name
        assert "replicas" not in resources["Deployment", name]["spec"]


def definition(resource):
    """Of another project's resource. It takes any fields, since another test checks those."""
    group, version = resource["apiVersion"].split("/")
    plural = f"{resource['kind'].lower()}s"
    schema = {"openAPIV3Schema": {"type": "object", "x-kubernetes-preserve-unknown-fields": True}}
    return {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {
            "name": f"{plural}.{group}",
            "annotations": {"api-approved.kubernetes.io": "unapproved, a test"},
        },
        "spec": {
            "group": group,
            "scope": "Namespaced",
            "names": {"plural": plural, "kind": resource["kind"]},
            "versions": [{"name": version, "served": True, "storage": True, "schema": schema}],
        },
    }


def test_a_real_api_server_takes_every_overlay_under_restricted_pod_security(cluster, overlays):
    kubectl = start_kubernetes(cluster, make_secrets(cluster.folder))

    def apply(resources, *options):
        return kubectl("apply", *options, "-f", "-", given=yaml.safe_dump_all(resources))

    for overlay in overlays.values():
        resources = list(overlay.values())
        foreign = {
            resource["kind"]: definition(resource)
            for resource in resources
            if resource["apiVersion"].startswith(FOREIGN)
        }
        assert apply([*foreign.values(), overlay["Namespace", "urbanloom"]]).returncode == 0
        if foreign:
            kubectl("wait", "--for=condition=established", "--all", "crd")
        done = apply(resources, "--dry-run=server", "--warnings-as-errors")
        assert done.returncode == 0, done.stderr
    unsafe = render(REPOSITORY / "deploy/base")["Deployment", "air"]
    del unsafe["spec"]["template"]["spec"]["securityContext"]
    assert "PodSecurity" in apply([unsafe], "--dry-run=server").stderr


def schema_problems(resources):
    folder = REPOSITORY / ".venv/schemas"
    if not folder.is_dir():
        pytest.skip("needs the schemas, which .ci/run installs")
    script = (REPOSITORY / "tests/deploy/validate.mjs").read_text()
    command = [tool("node"), "--input-type=module", "--eval", script]
    done = subprocess.run(
        command, input=json.dumps(resources), cwd=folder, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_other_projects_resources_fit_their_schemas(overlays):
    resources = [*overlays["production"].values(), *documented_resources()]
    foreign = [resource for resource in resources if resource["apiVersion"].startswith(FOREIGN)]
    kinds = {resource["kind"]: resource for resource in foreign}
    assert set(kinds) == {
        "ScaledObject",
        "Gateway",
        "GRPCRoute",
        "BackendTLSPolicy",
        "PodMonitor",
        "PrometheusRule",
    }
    assert schema_problems(foreign) == []
    misspelt = [
        resource | {"spec": resource["spec"] | {"misspelt": 1}} for resource in kinds.values()
    ]
    assert schema_problems(misspelt) == [f"{kind}: /spec/misspelt is unknown" for kind in kinds]
    scaler = kinds["ScaledObject"]
    mistyped = scaler | {"spec": scaler["spec"] | {"minReplicaCount": "1"}}
    assert "/spec/minReplicaCount" in schema_problems([mistyped])[0]


def test_the_docs_build_every_image_under_the_name_that_its_pod_asks_for(overlays):
    version = tomllib.loads((REPOSITORY / "pyproject.toml").read_text())["project"]["version"]
    wanted = set()
    for overlay in overlays.values():
        for name in service_names():
            pod = Pod(overlay, name)
            for container in (pod.container, *pod.spec["initContainers"]):
                assert container["imagePullPolicy"] == "IfNotPresent"
                assert container["image"] == pod.container["image"]
                assert container["image"].endswith(f":{version}")
                wanted.add(container["image"])
    assert wanted == set(documented_builds())


@pytest.mark.parametrize(
    ("machine", "processor"), [("x86_64", "x86-64-v3"), ("aarch64", "generic")]
)
def test_an_image_compiles_for_a_processor_of_its_own_kind(monkeypatch, machine, processor):
    monkeypatch.setattr(os, "uname", lambda: SimpleNamespace(machine=machine))
    monkeypatch.setattr(os, "environ", {})
    runpy.run_path(REPOSITORY / "deploy/image/sitecustomize.py")
    assert os.environ["NUMBA_CPU_NAME"] == processor


def test_each_pod_asks_for_temporary_room_and_may_unpack_the_largest_upload(overlays):
    for overlay in overlays.values():
        for name in service_names():
            pod = Pod(overlay, name)
            (scratch,) = (
                volume["emptyDir"] for volume in pod.spec["volumes"] if "emptyDir" in volume
            )
            assert (
                int(scratch["sizeLimit"].removesuffix("Gi")) * 2**30
                > MAX_UPLOAD_BYTES + MAX_UNPACKED_BYTES
            )
            assert set(pod.container["resources"]["requests"]) == {
                "cpu",
                "memory",
                "ephemeral-storage",
            }


def test_the_gateway_reaches_each_service_over_tls(overlays):
    resources = overlays["production"]
    route = resources["GRPCRoute", "urbanloom"]["spec"]
    assert sorted(rule["backendRefs"][0]["name"] for rule in route["rules"]) == service_names()
    policies = of_kind(resources, "BackendTLSPolicy").values()
    targets = [[target["name"] for target in policy["spec"]["targetRefs"]] for policy in policies]
    assert sorted(targets) == [[name] for name in service_names()]

    (gateway,) = (
        resource["metadata"] for resource in documented_resources() if resource["kind"] == "Gateway"
    )
    assert route["parentRefs"] == [gateway]
    assert gateway["namespace"] != "urbanloom"
    peer = {
        "namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": gateway["namespace"]}}
    }
    open_to_the_gateway = [
        (policy["spec"]["podSelector"], rule["ports"])
        for policy in of_kind(resources, "NetworkPolicy").values()
        for rule in policy["spec"].get("ingress", [])
        if peer in rule["from"]
    ]
    assert open_to_the_gateway == [({"matchLabels": {"role": "service"}}, [{"port": 50051}])]


def test_each_service_starts_as_its_manifest_says(cluster, monkeypatch):
    surroundings = Surroundings(cluster)
    for name, value in surroundings.client_variables.items():
        monkeypatch.setenv(name, value)
    resources = render(surroundings.overlay)
    for name in service_names():
        pod = Pod(resources, name)
        folders = pod.write_volumes(cluster.folder / name)
        del folders["/tmp"]
        placed = surroundings.place(pod)
        variables = {key: move(value, folders) for key, value in placed.variables.items()}
        variables["URBANLOOM_HOME"] = str(cluster.folder / name / "home")
        process = start(cluster, [URBANLOOM, *placed.arguments], placed.probe_port, **variables)
        for probe in ("readinessProbe", "livenessProbe"):
            with grpc.insecure_channel(f"127.0.0.1:{placed.probe_port}") as channel:
                request = health_pb2.HealthCheckRequest(
                    service=pod.container[probe]["grpc"].get("service", "")
                )
                assert (
                    health_pb2_grpc.HealthStub(channel).Check(request).status
                    == health_pb2.HealthCheckResponse.SERVING
                )
        if name == "catalog":
            with Client(placed.address) as client:
                stored = client.upload(REPOSITORY / "Makefile", "city/inputs/a")
                back = client.download(stored.id, cluster.folder / "back")
                assert back.read_bytes() == (REPOSITORY / "Makefile").read_bytes()
        process.terminate()
        assert process.wait(30) == 0
