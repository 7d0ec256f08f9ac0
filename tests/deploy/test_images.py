"""The images that the docs build, each run as its pod: as the pod's user, on a read-only root."""

import json
import os
import shutil
import subprocess
from importlib.metadata import version
from pathlib import Path

import pandas as pd
import psutil
import pytest
import yaml

from tests.conftest import REPOSITORY
from tests.deploy.images import Builder, documented_builds, run
from tests.deploy.pods import Pod, of_kind, render
from tests.deploy.surroundings import Surroundings
from tests.infrastructure import start, tool
from tests.servers import Cluster, urbanloom
from urbanloom.client import Client

pytestmark = [pytest.mark.full_size, pytest.mark.timeout(5400)]


@pytest.fixture(scope="module")
def build():
    """Builds an image by its documented command."""
    if os.getuid() != 0:
        pytest.skip("needs root, to make a Debian root and enter it")
    builder = Builder(REPOSITORY / "build/images")

    def build(name):
        builder.build(documented_builds()[name])
        return builder.open(name)

    yield build
    builder.close()


def sandbox(image, pod, folders, variables):
    """The start of a command that runs as a container of the pod does."""
    user = pod.spec["securityContext"]["runAsUser"]
    group = pod.spec["securityContext"]["fsGroup"]
    assert image.config["User"] == str(user)
    assert pod.container["securityContext"]["readOnlyRootFilesystem"]
    command = [tool("bwrap"), "--unshare-pid", "--die-with-parent", "--clearenv"]
    command += ["--ro-bind", image.root, "/", "--dev", "/dev", "--proc", "/proc"]
    command += ["--ro-bind", "/sys", "/sys"]
    command += ["--perms", "1777", "--tmpfs", "/dev/shm"]
    for mount in pod.container["volumeMounts"]:
        path = mount["mountPath"]
        (image.root / path.lstrip("/")).mkdir(parents=True, exist_ok=True)
        shutil.chown(folders[path], user, group)
        command += ["--ro-bind" if mount.get("readOnly") else "--bind", folders[path], path]
    for name, value in (dict(own.split("=", 1) for own in image.config["Env"]) | variables).items():
        command += ["--setenv", name, value]
    command += ["--chdir", image.config.get("WorkingDir") or "/"]
    return [
        *command,
        "setpriv",
        f"--reuid={user}",
        "--regid=0",
        f"--groups={group}",
        "--no-new-privs",
    ]


class Container:
    """A pod's container, started after its init containers."""

    def __init__(self, surroundings, pod, image):
        cluster = surroundings.cluster
        self.image = image
        self.folders = pod.write_volumes(cluster.folder / pod.container["image"].partition(":")[0])
        placed = surroundings.place(pod)
        self.address = placed.address
        self.inside = sandbox(image, pod, self.folders, placed.variables)
        for first in pod.spec["initContainers"]:
            run(*self.inside, *first["command"])
        command = [*self.inside, *image.config["Entrypoint"], *placed.arguments]
        self.process = start(cluster, command, placed.probe_port)


@pytest.fixture(scope="module")
def surroundings(tmp_path_factory):
    with Cluster(tmp_path_factory.mktemp("pods")) as cluster, pytest.MonkeyPatch.context() as patch:
        surroundings = Surroundings(cluster)
        for name, value in surroundings.client_variables.items():
            patch.setenv(name, value)
        yield surroundings


@pytest.fixture(scope="module")
def pods(build, surroundings):
    """Those of the dev overlay."""
    resources = render(surroundings.overlay)
    specs = {name: Pod(resources, name) for name in of_kind(resources, "Deployment")}
    images = {name: build(pod.container["image"]) for name, pod in specs.items()}
    return {name: Container(surroundings, specs[name], images[name]) for name in specs}


@pytest.fixture
def matsim(build, surroundings, pods, jar):
    """Mobility's pod, replaced by the one that the matsim component gives."""
    kustomization = surroundings.overlay / "kustomization.yaml"
    overlay = yaml.safe_load(kustomization.read_text()) | {
        "components": ["../../components/matsim"]
    }
    kustomization.write_text(yaml.safe_dump(overlay))
    pod = Pod(render(surroundings.overlay), "mobility")
    image = build(pod.container["image"])
    pods["mobility"].process.kill()
    pods["mobility"] = Container(surroundings, pod, image)
    shutil.copy(jar, pods["mobility"].folders["/matsim"] / "matsim.jar")
    return pods["mobility"]


def run_study(pods, folder, *arguments):
    """The services whose jobs it ran."""
    address = pods["catalog"].address
    done = urbanloom(
        *arguments, "--out", folder / "out", home=folder, timeout_s=3000, URBANLOOM_ADDRESS=address
    )
    assert done.returncode == 0, done.stderr
    assert not (folder / "store").exists()
    steps = json.loads((folder / "out/run.json").read_text())["steps"].values()
    return {step["run"].partition(".")[0] for step in steps}


def files_in(folder):
    return {path.relative_to(folder) for path in folder.rglob("*")}


def test_the_demo_runs_a_job_of_each_service_and_compiles_no_kernel(pods, tmp_path):
    assert run_study(pods, tmp_path, "demo") == pods.keys() - {"catalog"}
    for pod in pods.values():
        built = files_in(pod.image.root / "app/kernels")
        assert built
        assert files_in(pod.folders["/tmp"] / "kernels") == built


def test_porto_runs_on_real_streets(pods, shared, porto, tmp_path):
    assert run_study(pods, tmp_path, "run", shared / "studies/porto.toml") == {"graph", "optimiser"}
    front = pd.read_csv(tmp_path / "out/plans/front.csv")
    assert len(front) > 1
    # Another processor's rounding may steer the search elsewhere, but not far.
    on_this_machine = pd.read_csv(porto / "plans/front.csv")
    assert front["effort_s"].max() == pytest.approx(on_this_machine["effort_s"].max())
    assert front["effort_s"].min() == pytest.approx(on_this_machine["effort_s"].min(), rel=0.02)


def test_the_mounted_jar_runs_on_java_25(matsim, pods, grid):
    assert run(*matsim.inside, "java", "--version").startswith("openjdk 25")
    with Client(matsim.address) as mobility, Client(pods["catalog"].address) as catalog:
        scenario = catalog.upload(grid.folder).id
        theirs, ours = (
            mobility.call(
                "mobility.Simulate", scenario=scenario, sample_share=1, iterations=1, engine=engine
            )
            for engine in ("matsim", "builtin")
        )
    assert theirs.persons == ours.persons > 0
    assert theirs.mean_score == pytest.approx(ours.mean_score, rel=0.005)


def test_a_pod_is_not_root_and_writes_only_where_its_libraries_will(pods):
    pod = pods["graph"]
    assert psutil.Process(pod.process.pid).children(recursive=True)[-1].uids().real == 10001
    run(*pod.inside, "sh", "-c", 'touch here "$TMPDIR/there"')
    assert {Path("here"), Path("there")} <= files_in(pod.folders["/tmp"])
    refused = subprocess.run(
        [*map(str, pod.inside), "touch", "/var/tmp/file"], capture_output=True, text=True
    )
    assert "Read-only file system" in refused.stderr


def test_the_gpu_image_has_cuda_and_refuses_to_start_without_a_gpu(build, tmp_path):
    pod = Pod(render(REPOSITORY / "deploy/overlays/production"), "thermal")
    folders = {mount["mountPath"]: tmp_path for mount in pod.container["volumeMounts"]}
    inside = sandbox(build(pod.container["image"]), pod, folders, {"URBANLOOM_DEVICE": "cuda"})
    script = (
        "import onnxruntime, torch; "
        "print(torch.version.cuda, *onnxruntime.get_available_providers())"
    )
    cuda, *providers = run(*inside, "python", "-c", script).split()
    assert cuda.startswith("13.")
    assert "CUDAExecutionProvider" in providers
    assert f"onnxruntime-gpu=={version('onnxruntime')}" in run(*inside, "pip", "freeze").split()
    command = [*map(str, inside), "urbanloom", "serve", "thermal", "--listen", "127.0.0.1:0"]
    assert "URBANLOOM_DEVICE" in subprocess.run(command, capture_output=True, text=True).stderr
