"""Backups of the streams: making one, proving it, and restoring it."""

import asyncio
import json
from contextlib import suppress
from pathlib import Path
from typing import Any

from nats.errors import Error as NatsError

from urbanloom.errors import InputError, UnavailableError
from urbanloom.runtime.bus import EVENTS, STATE, Bus, connect
from urbanloom.runtime.operations import QUEUED, Operations, is_done, key_of
from urbanloom.runtime.private_nats import nats_program, private_nats
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.snapshots import IncompleteSnapshotError, load_snapshot, save_snapshot
from urbanloom.runtime.streams import ensure_streams, service_streams, stream_configs
from urbanloom.schema.artifacts import file_id
from urbanloom.scratch import guarded_scratch_folder
from urbanloom.v1.runtime_pb2 import OperationRecord

# Each stream's config, state and id, in the order in which they were saved. This file is written
# last, so a folder that has it holds a verified backup.
_NOTES = "streams.json"
_TRIES = 3


def back_up(folder: Path) -> str:
    """Save the streams in an empty folder. A failure leaves no file.

    Returns:
        A line that says what was saved, and how it was verified.
    """
    url = _settings().nats_url
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give each backup a folder of its own.")

    with guarded_scratch_folder(folder) as scratch:
        notes, proof = asyncio.run(_save_and_verify(url, scratch))
        (scratch / _NOTES).write_text(json.dumps(notes, indent=2))
        for name in [*map(_file_name, notes), _NOTES]:
            (scratch / name).rename(folder / name)

    messages = sum(note["state"]["messages"] for note in notes.values())
    return f"Saved {messages:,} messages in {folder}. {proof} Now copy the store."


def restore(folder: Path) -> None:
    """Load a backup into an empty NATS. A failure leaves it as empty as it was."""
    if not (folder / _NOTES).exists():
        raise InputError(f"{folder} holds no finished backup.")
    notes = json.loads((folder / _NOTES).read_bytes())
    for stream, note in notes.items():
        path = folder / _file_name(stream)
        found = file_id(path)
        if note.get("id", found) != found:
            raise InputError(f"{path} has changed since the backup, or was not copied whole.")
    asyncio.run(_restore(folder, notes, _settings()))


async def _save_and_verify(url: str, folder: Path) -> tuple[dict[str, Any], str]:
    notes = {}
    async with connect(url) as bus:
        for stream in await _streams_to_save(bus):
            notes[stream] = await _save(bus, stream, folder / _file_name(stream))
        version = _release_of(bus)

    if nats_program():
        (folder / "trial").mkdir()
        async with private_nats(folder / "trial") as trial_url, connect(trial_url) as trial:
            if _release_of(trial) >= version:  # An older one may not know the stream's format.
                await _load_all(trial, folder, notes, replicas=1)
                return notes, "A trial restore brought them all back."

    wanted = ".".join(map(str, version))
    advice = f"With nats-server {wanted} or later on PATH, a trial restore is made too."
    return notes, f"Every piece arrived. {advice}"


async def _streams_to_save(bus: Bus) -> list[str]:
    """In an order that loses nothing, since two snapshots are never of one moment.

    STATE comes first, so every event that it has caused is in the later snapshot of EVENTS. A
    service's messages come before its records, so a message that has left its stream is in an
    archive that those name. The queues are not saved, but made again from the operations.
    """
    of_services = await service_streams(bus)
    return [STATE, EVENTS, *of_services.of_messages, *of_services.of_records]


async def _save(bus: Bus, stream: str, path: Path) -> Any:
    """Save one stream. A slow disk or link makes NATS break off, and another try mostly works."""
    for _ in range(_TRIES - 1):
        with suppress(IncompleteSnapshotError):
            return await save_snapshot(bus, stream, path) | {"id": file_id(path)}
        await asyncio.sleep(1)
    return await save_snapshot(bus, stream, path) | {"id": file_id(path)}


async def _restore(folder: Path, notes: dict[str, Any], settings: Settings) -> None:
    async with connect(settings.nats_url) as bus:
        ours = {*notes, *(stream.name for stream in stream_configs(settings))}
        if ours.intersection(await bus.stream_names()):
            raise InputError(
                "That NATS already has Urbanloom's streams. Restore into an empty one."
            )
        try:
            await _load_all(bus, folder, notes, settings.nats_replicas)
        except BaseException:
            for stream in notes:  # Else services would start on a part, as if it were all.
                with suppress(TimeoutError, NatsError):
                    await bus.js.delete_stream(stream)
            raise
        await ensure_streams(bus, settings)
        await _queue_the_unfinished(bus)


async def _load_all(bus: Bus, folder: Path, notes: dict[str, Any], replicas: int) -> None:
    for stream, note in notes.items():
        path = folder / _file_name(stream)
        try:
            state = await load_snapshot(bus, stream, note, path, replicas)
        except UnavailableError as error:
            problem = f"The snapshot {path.name} could not be restored. {error}"
            raise UnavailableError(problem) from error
        if state["last_seq"] < note["state"]["last_seq"]:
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
