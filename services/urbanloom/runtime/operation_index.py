"""What each operation belongs to and where it stands, so that a listing need not read them."""

import asyncio
import sys
from contextlib import aclosing
from typing import NamedTuple

from urbanloom.runtime.bus import STATE, Bus, stored
from urbanloom.runtime.operations import Operations, is_done
from urbanloom.schema.messages import enum_words
from urbanloom.v1.common_pb2 import OperationMetadata
from urbanloom.v1.runtime_pb2 import OperationRecord

_STATE_WORDS = {
    number: word for word, number in enum_words(OperationMetadata.State.DESCRIPTOR).items()
}


class Summary(NamedTuple):
    created_at_sequence: int
    ended_at_s: float | None  # Since 1970.
    study: str
    step: str
    method: str
    parent: str
    state: str


class OperationIndex:
    """A replica's index. It is built when first needed, and then reads only the new appends."""

    def __init__(self, bus: Bus, operations: Operations) -> None:
        self._bus = bus
        self._subjects = f"{operations.records.prefix}*"
        self._summaries: dict[str, Summary] = {}
        self._read_through = 0
        self._reading = asyncio.Lock()

    async def summaries(self) -> dict[str, Summary]:
        """By name, oldest first. Some may have been forgotten since."""
        async with self._reading:
            stream = (await self._bus.ask(f"STREAM.INFO.{STATE}"))["state"]
            most_are_forgotten = len(self._summaries) > 2 * stream.get("num_subjects", 0)
            if most_are_forgotten:
                self._summaries = {}
                self._read_through = 0
            if self._read_through < stream["last_seq"]:
                await self._catch_up()
                self._read_through = max(self._read_through, stream["last_seq"])
            return dict(self._summaries)

    def discard(self, name: str) -> None:
        self._summaries.pop(name, None)

    async def _catch_up(self) -> None:
        appends = stored(self._bus, STATE, self._subjects, self._read_through)
        async with aclosing(appends):
            async for append in appends:
                self._read_through = append.metadata.sequence.stream
                record = OperationRecord.FromString(append.data)
                known = self._summaries.get(record.name)
                created = known.created_at_sequence if known else self._read_through
                self._summaries[record.name] = summary_of(record, created)


def summary_of(record: OperationRecord, created_at_sequence: int) -> Summary:
    metadata = record.metadata
    return Summary(
        created_at_sequence,
        ended_at_s=metadata.end_time.ToNanoseconds() / 1e9 if is_done(record) else None,
        study=sys.intern(metadata.study),
        step=sys.intern(metadata.step),
        method=sys.intern(metadata.method),
        parent=sys.intern(metadata.parent),
        state=_STATE_WORDS[metadata.state],
    )
