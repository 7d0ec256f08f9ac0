"""Backups of the streams, by JetStream's snapshots."""

import asyncio
import json
from pathlib import Path
from typing import Any

from urbanloom.errors import InputError, UnavailableError
from urbanloom.runtime.bus import JOBS, STREAMS, Bus, connect, ensure_streams
from urbanloom.runtime.operations import QUEUED, Operations, is_done, key_of
from urbanloom.runtime.settings import Settings
from urbanloom.v1.runtime_pb2 import OperationRecord

# The queues are made again from the operations, since two snapshots are never of one moment.
_SAVED = [str(stream.name) for stream in STREAMS if stream.name != JOBS]
_PIECE_BYTES, _PATIENCE_S = 2**17, 60


def back_up(folder: Path) -> None:
    """STATE comes first, so every event that it has already caused is in the later snapshot of EVENTS."""

    async def save() -> None:
        async with connect(_settings().nats_url) as bus:
            notes = {name: await _snapshot(bus, name, folder / f"{name}.tar.s2") for name in _SAVED}
        (folder / "streams.json").write_text(json.dumps(notes, indent=2))

    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise InputError(f"{folder} is not empty. Give each backup a folder of its own.")
    asyncio.run(save())


def restore(folder: Path) -> None:
    async def load() -> None:
        async with connect((settings := _settings()).nats_url) as bus:
            if {stream.config.name for stream in await bus.js.streams_info()} & {*_SAVED, JOBS}:
                raise InputError("That NATS already has Urbanloom's streams. Restore into an empty one.")
            for name in _SAVED:
                notes[name]["config"]["num_replicas"] = settings.nats_replicas
                await _upload(bus, name, notes[name], folder / f"{name}.tar.s2")
            await ensure_streams(bus, settings)
            await _queue_the_unfinished(bus)

    if not (folder / "streams.json").exists():
        raise InputError(f"{folder} holds no finished backup.")
    notes = json.loads((folder / "streams.json").read_bytes())
    asyncio.run(load())


async def _snapshot(bus: Bus, name: str, path: Path) -> Any:
    pieces = await bus.nats.subscribe(inbox := bus.nats.new_inbox())
    answer = await _ask(bus, f"$JS.API.STREAM.SNAPSHOT.{name}", json.dumps({"deliver_subject": inbox}).encode())
    with path.open("wb") as file:
        while (piece := await pieces.next_msg(_PATIENCE_S)).data:
            file.write(piece.data)
            if piece.reply:
                await piece.respond(b"")
    return {key: answer[key] for key in ("config", "state")}


async def _upload(bus: Bus, name: str, notes: Any, path: Path) -> None:
    subject = (await _ask(bus, f"$JS.API.STREAM.RESTORE.{name}", json.dumps(notes).encode()))["deliver_subject"]
    with path.open("rb") as file:
        while piece := file.read(_PIECE_BYTES):
            await _ask(bus, subject, piece)
    await _ask(bus, subject, b"")


async def _queue_the_unfinished(bus: Bus) -> None:
    """A new append makes the reactor queue each again."""

    def requeue(record: OperationRecord) -> None:
        record.metadata.state = QUEUED
        record.ticket += 1  # So that it is a change even to one that was queued.

    operations = Operations(bus)
    for key in await operations.records.keys():
        if not is_done(record := await operations.read(key)):
            await operations.records.update(key_of(record.name), requeue)


async def _ask(bus: Bus, subject: str, body: bytes) -> Any:
    answer = json.loads((await bus.nats.request(subject, body, _PATIENCE_S)).data or "{}")
    if "error" in answer:
        raise UnavailableError(f"NATS refused: {answer['error'].get('description')}.")
    return answer


def _settings() -> Settings:
    if not (settings := Settings.from_environment()).nats_url:
        raise InputError("Set URBANLOOM_NATS_URL. `urbanloom up` prints its own.")
    return settings
