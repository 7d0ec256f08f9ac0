"""Old messages move from a stream to the store, so that NATS stays small and nothing is lost.

An archive is an artifact that names the one before it. A record, such as a study's, names the
latest, and so clean-up keeps them all.
"""

import asyncio
import gzip
import tempfile
from collections.abc import AsyncGenerator, Callable
from contextlib import aclosing
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Protocol, TypeVar

from nats.js.errors import NotFoundError

from urbanloom.runtime.bus import Bus, persist, stored
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.state import Record, Records
from urbanloom.runtime.store import PINNED, Store
from urbanloom.v1.common_pb2 import Provenance
from urbanloom.v1.runtime_pb2 import Archive, StudyRecord

Entry = Archive.Entry
Shorten = Callable[[bytes], bytes]  # Gives the part of a body that is worth keeping.
_ARCHIVE_BYTES = 16 * 2**20


class ArchivedRecord(Record, Protocol):
    """A record that names the latest archive of its subject's messages."""

    archive: str


R = TypeVar("R", bound=ArchivedRecord)


async def handled_through(bus: Bus, stream: str, consumer: str) -> int:
    """The sequence number up to which a consumer has acted. Only those messages may move."""
    try:
        info = await persist(lambda: bus.js.consumer_info(stream, consumer))
    except NotFoundError:
        return 0
    return info.ack_floor.stream_seq if info.ack_floor else 0


async def copy_to_store(
    platform: Platform,
    records: Records[R],
    key: str,
    stream: str,
    subject: str,
    through: int,
    *,
    shorten: Shorten = bytes,
    pinned: bool = False,
) -> None:
    """Archive a subject's messages, and point a record to them.

    The caller then removes them from the stream. Any number of replicas may do this at once.

    Args:
        platform: The replica's bus and store.
        records: The records of the kind that names these archives.
        key: The key of that record.
        stream: The stream that holds the messages.
        subject: Their subject.
        through: The sequence number of the last that may move.
        shorten: Gives the part of a body to keep. By default, all of it.
        pinned: Keep the archives for good, even from the clean-up of another platform that shares
            the store. It is for data of which they are the only copy.
    """
    while True:
        previous = (await records.read(key)).archive
        last_archived = await anext(in_archives(platform.store, previous), Entry())
        entries = await _next_entries(
            platform.bus, stream, subject, last_archived, through, shorten
        )
        if not entries:
            return

        archive = Archive(previous=previous, entries=entries)
        new = await asyncio.to_thread(_write, platform.store, archive)
        if pinned:
            await asyncio.to_thread(platform.store.write, f"{PINNED}/{new}", b"")
        await records.update(key, partial(_point_to, new, previous))


async def in_stream(
    bus: Bus, stream: str, subject: str, after: int = 0, since: datetime | None = None
) -> AsyncGenerator[Entry, None]:
    """A subject's messages that are still in the stream, oldest first.

    Read these before the subject's archives, or messages that move in between would be missed.
    """
    async with aclosing(stored(bus, stream, subject, after, since=since)) as messages:
        async for message in messages:
            metadata = message.metadata
            yield Entry(
                sequence=metadata.sequence.stream, time=metadata.timestamp, body=message.data
            )


async def in_archives(store: Store, latest: str) -> AsyncGenerator[Entry, None]:
    """Newest first. A message may still be in the stream too."""
    while latest:
        archive = await asyncio.to_thread(_read, store, latest)
        for entry in reversed(archive.entries):
            yield entry
        latest = archive.previous


def _point_to(new: str, previous: str, record: ArchivedRecord) -> None:
    if record.archive != previous:
        return  # Another replica came first.
    record.archive = new
    if isinstance(record, StudyRecord):
        # The append before this one has caused these, so this one must not cause them again.
        del record.events[:]
        del record.superseded[:]


async def _next_entries(
    bus: Bus, stream: str, subject: str, last_archived: Entry, through: int, shorten: Shorten
) -> list[Entry]:
    entries = []
    size = 0
    async with aclosing(in_stream(bus, stream, subject)) as in_order:
        async for entry in in_order:
            if size > _ARCHIVE_BYTES or entry.sequence > through:
                break
            # The time counts too, since a stream that is made anew starts again from 1.
            is_newer = entry.time.ToNanoseconds() > last_archived.time.ToNanoseconds()
            if is_newer or entry.sequence > last_archived.sequence:
                entry.body = shorten(entry.body)
                entries.append(entry)
                size += entry.ByteSize()
    return entries


def _write(store: Store, archive: Archive) -> str:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "archive.binpb.gz")
        path.write_bytes(gzip.compress(archive.SerializeToString(), mtime=0))
        made_from = Provenance(inputs=[archive.previous] if archive.previous else [])
        return store.add(path, provenance=made_from).id


def _read(store: Store, archive_id: str) -> Archive:
    return Archive.FromString(gzip.decompress(b"".join(store.chunks(archive_id))))
