import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytest_plugins = ["tests.browsing"]
REPOSITORY = Path(__file__).parents[1]
TOY = REPOSITORY / "build/toy"
JAR = REPOSITORY / ".venv/matsim-2019.jar"


def pytest_configure(config):
    prepare_environment(compile_toy=not hasattr(config, "workerinput"))


def prepare_environment(*, compile_toy):
    """Compile the toy service, and let this process and its children find it."""
    if compile_toy:
        shutil.copytree(REPOSITORY / "tests/toy", TOY, dirs_exist_ok=True)
        compile_protos = [sys.executable, REPOSITORY / "scripts/protos.py"]
        subprocess.run([*compile_protos, TOY, TOY, TOY / "toy/descriptors.binpb"], check=True)
    sys.path.insert(0, str(TOY))
    for name in [name for name in os.environ if name.startswith("URBANLOOM_")]:
        del os.environ[name]
    os.environ["PYTHONPATH"] = str(TOY)
    os.environ["URBANLOOM_PLUGINS"] = "toy"
    os.environ["URBANLOOM_KERNELS"] = str(REPOSITORY / "build/kernels")

    from urbanloom.runtime.kernel_cache import cache_kernels_by_their_code

    cache_kernels_by_their_code()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome = "failed"
        report.longrepr = f"A skip is a failure in CI: {report.longrepr[-1]}"
    return report


@pytest.fixture(scope="session")
def shared():
    folder = REPOSITORY.parent / "shared"
    if not (folder / "data").is_dir():
        pytest.skip("needs the real data in ../shared/data")
    return folder


@pytest.fixture(scope="module")
def platform(tmp_path_factory):
    """A real nats-server, and one process that serves the catalog and the toy service."""
    from tests.servers import Cluster

    with Cluster(tmp_path_factory.mktemp("platform"), URBANLOOM_JOB_MEMORY_MB="400") as cluster:
        cluster.serve("catalog", "toy")
        yield cluster


@pytest.fixture
def client(platform):
    from urbanloom.client import Client

    with Client(platform.address) as client:
        yield client


@pytest.fixture
def town(tmp_path):
    from tests.towns import Town

    return Town(tmp_path)


@pytest.fixture(scope="session")
def city(tmp_path_factory):
    """A client of `urbanloom up`, with every service."""
    from tests.servers import Cluster
    from urbanloom.client import Client

    with Cluster(tmp_path_factory.mktemp("city")) as cluster, Client(cluster.address) as client:
        cluster.up()
        yield client


@pytest.fixture(scope="session")
def porto(shared, tmp_path_factory):
    """The output folder of the Porto study, with the home that made it beside it."""
    from tests.servers import urbanloom

    folder = tmp_path_factory.mktemp("porto")
    done = urbanloom(
        "run", shared / "studies/porto.toml", "--out", folder / "out", home=folder / "home"
    )
    assert done.returncode == 0, done.stderr
    return folder / "out"


@pytest.fixture
def grid(tmp_path):
    from tests.scenarios import Grid

    return Grid(tmp_path / "grid")


@pytest.fixture
def fetch(city, tmp_path):
    """Downloads an artifact, and reads it if it is a table."""
    import geopandas as gpd
    import pandas as pd

    def fetch(artifact):
        path = city.download(artifact.id, tmp_path / artifact.id / artifact.filename)
        texts = dict.fromkeys(("person", "link", "areas", "zone"), str)
        readers = {
            ".csv": lambda: pd.read_csv(path, dtype=texts),
            ".gpkg": lambda: gpd.read_file(path),
        }
        return readers.get(path.suffix, lambda: path)()

    return fetch


@pytest.fixture(scope="session")
def jar():
    if not (JAR.is_file() and shutil.which("java")):
        pytest.skip("needs Java, and the MATSim jar that make test fetches")
    return JAR
