"""A backup is good only if it can be restored."""

import asyncio
import json
import os
import random
import signal
import subprocess
import time

import pytest

from tests.deploy.bus import DEPLOYED
from tests.servers import URBANLOOM, Cluster, until, urbanloom
from urbanloom.errors import UnavailableError
from urbanloom.runtime import backups
from urbanloom.runtime.bus import STATE, connect
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.streams import ensure_streams


def fill(cluster, messages, program=None):
    async def append():
        async with connect(cluster.nats_url) as bus:
            await ensure_streams(bus, Settings())
            for number in range(messages):
                await bus.append(
                    f"urbanloom.state.filler.{number}",
                    random.Random(number).randbytes(500_000),
                    str(number),
                )

    cluster.start_nats(program)
    asyncio.run(append())


def streams(cluster):
    async def count():
        async with connect(cluster.nats_url) as bus:
            return {
                stream.config.name: stream.state.messages for stream in await bus.js.streams_info()
            }

    return asyncio.run(count())


@pytest.fixture
def old(tmp_path):
    (tmp_path / "old").mkdir()
    with Cluster(tmp_path / "old") as cluster:
        yield cluster


@pytest.fixture
def new(tmp_path):
    with Cluster(tmp_path) as cluster:
        cluster.start_nats()
        yield cluster


def command(cluster, *arguments):
    return urbanloom(*arguments, home=cluster.folder, URBANLOOM_NATS_URL=cluster.nats_url)


@pytest.mark.slow
@pytest.mark.parametrize("program", [None, DEPLOYED], ids=["installed", "deployed"])
def test_a_backup_that_is_paused_is_still_whole(old, tmp_path, program):
    if program and not program.exists():
        pytest.skip("needs the deployed NATS, which .ci/run installs")
    fill(old, 120, program)
    folder = tmp_path / "backup"
    environment = os.environ | {"URBANLOOM_NATS_URL": old.nats_url}
    with subprocess.Popen([URBANLOOM, "backup", folder], env=environment) as backup:
        until(lambda: any(folder.rglob("STATE.tar.s2")))
        backup.send_signal(signal.SIGSTOP)
        time.sleep(7)
        backup.send_signal(signal.SIGCONT)
    assert backup.returncode == 0
    assert (folder / "STATE.tar.s2").stat().st_size > 60_000_000


def test_a_snapshot_that_cannot_be_restored_is_no_backup(old, tmp_path, monkeypatch):
    async def cut_short(bus, stream, path):
        notes = await save_snapshot(bus, stream, path)
        os.truncate(path, path.stat().st_size // 2)
        return notes

    fill(old, 6)
    save_snapshot = backups.save_snapshot
    monkeypatch.setattr(backups, "save_snapshot", cut_short)
    monkeypatch.setenv("URBANLOOM_NATS_URL", old.nats_url)
    with pytest.raises(UnavailableError, match=r"STATE\.tar\.s2"):
        backups.back_up(tmp_path / "backup")
    assert not list((tmp_path / "backup").iterdir())


def test_a_damaged_copy_is_refused_and_leaves_the_nats_empty(old, new, tmp_path):
    fill(old, 3)
    folder = tmp_path / "backup"
    assert "A trial restore brought them all back" in command(old, "backup", folder).stdout
    whole = (folder / "SENSORS.tar.s2").read_bytes()
    (folder / "SENSORS.tar.s2").write_bytes(whole[:-20])
    assert "SENSORS.tar.s2 has changed" in command(new, "restore", folder).stderr

    # A backup of release 0.1.0 has no ids, so only loading it shows the damage.
    notes = json.loads((folder / "streams.json").read_text())
    without_ids = {
        name: {key: found[key] for key in ("config", "state")} for name, found in notes.items()
    }
    (folder / "streams.json").write_text(json.dumps(without_ids))
    assert "SENSORS.tar.s2 could not be restored" in command(new, "restore", folder).stderr
    assert streams(new) == {}
    (folder / "SENSORS.tar.s2").write_bytes(whole)
    assert command(new, "restore", folder).returncode == 0
    assert streams(new)[STATE] == 3
