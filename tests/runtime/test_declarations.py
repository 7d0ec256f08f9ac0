"""The runtime knows no particular service: each declares what it needs, and so can a plugin."""

import ast
import asyncio
import json
import re

import pytest

from tests.conftest import REPOSITORY
from tests.servers import Cluster, free_port, urbanloom
from urbanloom.client import Client, save_outputs
from urbanloom.errors import InternalError
from urbanloom.runtime import versions
from urbanloom.runtime.bus import connect
from urbanloom.runtime.declarations import declared_server_files, declared_streams, server_file
from urbanloom.schema.services import CATALOG, find_method, services
from urbanloom.schema.studies import make_step, make_study
from urbanloom.v1.catalog_pb2 import CatalogServiceCleanUpRequest

PACKAGE = REPOSITORY / "services/urbanloom"
# A released method of the client, which only passes its readings to Client.send_pieces.
ALLOWED = {"client/client.py": {"air.SendReadings"}}


def names_and_texts(path):
    """Every identifier, imported module and string in a file, apart from its docstrings."""
    tree = ast.parse(path.read_bytes())
    docstrings = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if node not in docstrings:
            yield from (value for _, value in ast.iter_fields(node) if isinstance(value, str))


@pytest.mark.parametrize("package", ["runtime", "catalog", "client", "cli"])
def test_the_platform_names_no_service(package):
    names = "|".join(name for name in services() if name != CATALOG)
    declared = [*(stream.name for stream in declared_streams()), *declared_server_files()]
    # Such as "air", "air.Train", air_pb2, urbanloom.air.live, AirService, READINGS or matsim_jar.
    forbidden = re.compile(
        rf"^(urbanloom\.(v1\.)?)?({names})($|\.\w|_pb2)|(?i:({names})Service|matsim)"
        rf"|^({'|'.join(declared)})$"
    )
    for path in sorted((PACKAGE / package).rglob("*.py")):
        file = path.relative_to(PACKAGE).as_posix()
        found = set(filter(forbidden.search, names_and_texts(path)))
        assert found == ALLOWED.get(file, set()), file


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    """The plugin on one replica, and the catalog on another that has never heard of it."""
    folder = tmp_path_factory.mktemp("declarations")
    (folder / "motto.txt").write_text("Walk more.")
    with Cluster(folder, URBANLOOM_TOY_MOTTO=str(folder / "motto.txt")) as cluster:
        cluster.serve("catalog", "toy")
        yield cluster


def test_the_streams_are_as_release_1_made_them(cluster):
    async def configs():
        async with connect(cluster.nats_url) as bus:
            return {stream.config.name: stream.config for stream in await bus.js.streams_info()}

    found = {
        name: (config.subjects, config.max_msg_size, config.max_msgs_per_subject, config.max_age)
        for name, config in asyncio.run(configs()).items()
    }
    assert found == {
        "STATE": (["urbanloom.state.>"], -1, -1, 0),
        "JOBS": (["urbanloom.jobs.*"], -1, -1, 0),
        "EVENTS": (["urbanloom.events.>"], -1, -1, 365 * 86_400),
        "READINGS": (["urbanloom.readings.*.*"], 16_384, -1, 0),
        "SENSORS": (["urbanloom.sensors.>"], -1, 1, 0),
        "PINS": (["urbanloom.pins.>"], -1, 1, 0),
    }


def test_a_plugins_records_outlast_a_clean_up_and_a_backup_that_lack_the_plugin(cluster, tmp_path):
    for name in ("pinned", "loose"):
        (tmp_path / name).write_text(name)
    with Client(cluster.address) as client:
        pinned = client.call("toy.Pin", name="first", text=tmp_path / "pinned").file
        loose = client.upload(tmp_path / "loose").id

    without_plugin = f"127.0.0.1:{free_port()}"
    catalog = cluster.serve("catalog", address=without_plugin, URBANLOOM_PLUGINS="")
    with Client(without_plugin) as client:
        client.send(CatalogServiceCleanUpRequest(keep_days=0))
    catalog.terminate()
    catalog.wait()
    stored = {path.name for path in (cluster.folder / "home/store/bytes").iterdir()}
    assert pinned in stored
    assert loose not in stored

    def command(name, nats):
        variables = {"URBANLOOM_NATS_URL": nats.nats_url, "URBANLOOM_PLUGINS": ""}
        done = urbanloom(name, tmp_path / "backup", home=tmp_path, **variables)
        assert done.returncode == 0, done.stderr

    command("backup", cluster)
    saved = json.loads((tmp_path / "backup/streams.json").read_text())
    assert list(saved) == ["STATE", "EVENTS", "READINGS", "PINS", "SENSORS"]
    with Cluster(tmp_path) as restored:
        restored.start_nats()
        command("restore", restored)
        restored.serve("toy")
        with Client(restored.address) as client:
            assert client.call("toy.Pin", name="first").file == pinned


def test_a_plugins_job_worker_warms_up_and_reads_its_server_file(cluster, tmp_path):
    study = make_study("motto", [make_step("recite", {"run": "toy.Recite"})])
    with Client(cluster.address) as client:
        client.apply(study, tmp_path)
        save_outputs(client, client.wait_study("motto"), tmp_path)
    result = json.loads((tmp_path / "recite/result.json").read_text())
    assert result == {"motto": "Walk more.", "is_warm": True}


@pytest.mark.parametrize(
    ("variable", "readers", "others"),
    [
        ("URBANLOOM_TOY_MOTTO", ["toy.Recite"], ["toy.Join"]),
        (
            "URBANLOOM_MATSIM_JAR",
            ["mobility.Simulate", "mobility.Sweep"],
            ["mobility.BuildNetwork"],
        ),
    ],
)
def test_a_server_file_counts_only_for_the_methods_that_can_read_it(
    variable, readers, others, tmp_path, monkeypatch
):
    def keys_with(content):
        (tmp_path / "file").write_text(content)
        versions._server_file_id.cache_clear()
        methods = [*readers, *others]
        return {name: versions.code_version.__wrapped__(find_method(name)) for name in methods}

    monkeypatch.setenv(variable, str(tmp_path / "file"))
    old = keys_with("old")
    new = keys_with("new")
    versions._server_file_id.cache_clear()
    assert [name for name in old if old[name] != new[name]] == readers


def test_a_server_file_must_be_declared():
    with pytest.raises(InternalError, match=r"option \(server_files\)"):
        server_file("URBANLOOM_UNDECLARED")
