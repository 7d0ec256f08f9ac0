"""Backups of the streams: making one, proving it, and restoring it."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from nats.errors import Error as NatsError

from urbanloom.errors import InputError, UnavailableError
from urbanloom.runtime.bus import JOBS, STREAMS, Bus, connect, ensure_streams
from urbanloom.runtime.operations import QUEUED, Operations, is_done, key_of
from urbanloom.runtime.private_nats import nats_program, private_nats
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.snapshots import IncompleteSnapshotError, load_snapshot, save_snapshot
from urbanloom.schema.artifacts import file_id
from urbanloom.scratch import guarded_scratch_folder
from urbanloom.v1.runtime_pb2 import OperationRecord

# The queues are made again from the operations, since two snapshots are never of one moment.
# STATE comes first, so every event that it has already caused is in the later snapshot of EVENTS.
# READINGS comes before SENSORS, so a reading that has left it is in an archive that those name.
_SAVED = [str(stream.name) for stream in STREAMS if stream.name != JOBS]
_NOTES = "streams.json"  # Written last: a folder that has it holds a verified backup.
_TRIES = 3


def back_up(folder: Path) -> str:
    """Returns a line that says what was saved, and how it was verified. A failure leaves no file."""
    url = _settings().nats_url
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give each backup a folder of its own.")
    with guarded_scratch_folder(folder) as scratch:
        notes, proof = asyncio.run(_save_and_verify(url, scratch))
        (scratch / _NOTES).write_text(json.dumps(notes, indent=2))
        for name in [*map(_file_name, _SAVED), _NOTES]:
            (scratch / name).rename(folder / name)
    messages = sum(notes[stream]["state"]["messages"] for stream in _SAVED)
    return f"Saved {messages:,} messages in {folder}. {proof} Now copy the store."


def restore(folder: Path) -> None:
    """A failure leaves the NATS as empty as it was."""
    if not (folder / _NOTES).exists():
        raise InputError(f"{folder} holds no finished backup.")
    notes = json.loads((folder / _NOTES).read_bytes())
    for stream in _SAVED:
        path = folder / _file_name(stream)
        found = file_id(path)
        if notes[stream].get("id", found) != found:
            raise InputError(f"{path} has changed since the backup, or was not copied whole.")
    asyncio.run(_restore(folder, notes, _settings()))


async def _save_and_verify(url: str, folder: Path) -> tuple[dict[str, Any], str]:
    async with connect(url) as bus:
        notes = {stream: await _save(bus, stream, folder / _file_name(stream)) for stream in _SAVED}
        version = _release_of(bus)
    if nats_program():
        (folder / "trial").mkdir()
        async with private_nats(folder / "trial") as trial_url, connect(trial_url) as trial:
            if _release_of(trial) >= version:  # An older one may not know the stream's format.
                await _load_all(trial, folder, notes, replicas=1)
                return notes, "A trial restore brought them all back."
    wanted = ".".join(map(str, version))
    return (
        notes,
        f"Every piece arrived. With nats-server {wanted} or later on PATH, a trial restore is made too.",
    )


async def _save(bus: Bus, stream: str, path: Path) -> Any:
    """A slow disk or link makes NATS break off, and mostly that passes."""
    for _ in range(_TRIES - 1):
        with suppress(IncompleteSnapshotError):
            return await save_snapshot(bus, stream, path) | {"id": file_id(path)}
        await asyncio.sleep(1)
    return await save_snapshot(bus, stream, path) | {"id": file_id(path)}


async def _restore(folder: Path, notes: dict[str, Any], settings: Settings) -> None:
    async with connect(settings.nats_url) as bus:
        if {stream.config.name for stream in await bus.js.streams_info()} & {*_SAVED, JOBS}:
            raise InputError(
                "That NATS already has Urbanloom's streams. Restore into an empty one."
            )
        try:
            await _load_all(bus, folder, notes, settings.nats_replicas)
        except BaseException:
            for stream in _SAVED:  # Else services would start on a part, as if it were all.
                with suppress(TimeoutError, NatsError):
                    await bus.js.delete_stream(stream)
            raise
        await ensure_streams(bus, settings)
        await _queue_the_unfinished(bus)


async def _load_all(bus: Bus, folder: Path, notes: dict[str, Any], replicas: int) -> None:
    for stream in _SAVED:
        path = folder / _file_name(stream)
        try:
            state = await load_snapshot(bus, stream, notes[stream], path, replicas)
        except UnavailableError as error:
            raise UnavailableError(
                f"The snapshot {path.name} could not be restored. {error}"
            ) from error
        if state["last_seq"] < notes[stream]["state"]["last_seq"]:
            raise UnavailableError(f"The snapshot {path.name} lacks the stream's last messages.")


async def _queue_the_unfinished(bus: Bus) -> None:
    """A new append makes the reactor queue each again."""

    def requeue(record: OperationRecord) -> None:
        record.metadata.state = QUEUED
        record.ticket += 1  # So that it is a change even to one that was queued.

    operations = Operations(bus)
    for key in await operations.records.keys():
        record = await operations.read(key)
        if not is_done(record):
            await operations.records.update(key_of(record.name), requeue)


def _release_of(bus: Bus) -> tuple[int, int]:
    version = bus.nats.connected_server_version
    return version.major, version.minor


def _file_name(stream: str) -> str:
    return f"{stream}.tar.s2"


def _settings() -> Settings:
    settings = Settings.from_environment()
    if not settings.nats_url:
        raise InputError("Set URBANLOOM_NATS_URL. `urbanloom up` prints its own.")
    return settings
