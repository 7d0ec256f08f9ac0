"""Records in a stream. Every change is one compare-and-set append."""

import asyncio
import math
import re
import uuid
from base64 import b64decode
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, TypeVar

from nats.aio.msg import Msg
from nats.js.errors import APIError

from urbanloom.errors import UrbanloomError
from urbanloom.runtime.bus import STATE, Bus
from urbanloom.schema.messages import clone
from urbanloom.v1.air_pb2 import SensorRecord
from urbanloom.v1.runtime_pb2 import OperationRecord, StudyRecord

R = TypeVar("R", OperationRecord, StudyRecord, SensorRecord)
_WRONG_LAST_SEQUENCE = (10071, 10164)
_RECHECK_S = 1.0
_REMEMBERED = 64


class Records(Generic[R]):
    """The records of one kind, by key. One that was never written has version 0."""

    def __init__(self, bus: Bus, kind: str, record_type: type[R], stream: str = STATE) -> None:
        self._stream = stream
        self._bus = bus
        self._kind = kind
        self._type: type[R] = record_type
        self._written: OrderedDict[str, tuple[int, R]] = OrderedDict()
        self.prefix = f"urbanloom.{stream.lower()}.{kind}."

    async def read(self, key: str) -> R:
        return (await self.latest(key))[1]

    async def create(self, key: str, record: R) -> R:
        """Write a first record, and return whichever stands."""
        record = clone(record)
        return record if await self._append(key, record, 0) else await self.read(key)

    async def update(self, key: str, change: Callable[[R], None]) -> R:
        """Apply `change` to the latest record, again if another writer came first. No change, no append."""
        # Mostly the latest is what this process wrote last, and if it is not, the append is refused.
        if known := self._written.pop(key, None):
            sequence, after = known[0], clone(known[1])
            try:
                change(after)
            except UrbanloomError:
                after = known[1]  # The refusal may not hold for the latest.
            if after != known[1] and await self._append(key, after, sequence):
                return after
        while True:
            sequence, before = await self.latest(key)
            after = clone(before)
            change(after)
            if after == before or await self._append(key, after, sequence):
                return after

    async def wait(
        self, key: str, is_wanted: Callable[[R], bool], timeout_s: float | None = None
    ) -> R:
        """The first record that is wanted, or the latest when time is up."""
        heard: asyncio.Queue[R] = asyncio.Queue()

        async def hear(message: Msg) -> None:
            heard.put_nowait(self._type.FromString(message.data))

        if not is_key(key):
            return self._type()
        loop = asyncio.get_running_loop()
        deadline = loop.time() + (float("inf") if timeout_s is None else timeout_s)
        subscription = await self._bus.nats.subscribe(
            f"urbanloom.stored.{self._kind}.{key}", cb=hear
        )
        try:
            record = await self.read(key)
            while not is_wanted(record) and (left_s := deadline - loop.time()) > 0:
                try:
                    async with asyncio.timeout(min(left_s, _RECHECK_S)):
                        news = await heard.get()
                except TimeoutError:  # What is said during a reconnection is not heard.
                    news = await self.read(key)
                record = news if news.version > record.version else record
            return record
        finally:
            await subscription.unsubscribe()

    async def forget(self, key: str, through: float = math.inf) -> int:
        """Remove a key's appends, or those up to a sequence number. Returns how many."""
        return await self._bus.remove_from_subject(self._stream, self.prefix + key, through)

    async def keys(self) -> list[str]:
        return list(await self.counts())

    async def counts(self) -> dict[str, int]:
        """How many appends each key has in the stream."""
        subjects = await self._bus.subjects(self._stream, f"{self.prefix}*")
        return {subject.removeprefix(self.prefix): count for subject, count in subjects.items()}

    async def latest(self, key: str) -> tuple[int, R]:
        """A record with its sequence number."""
        found = (
            await self._bus.message(self._stream, last_by_subj=self.prefix + key)
            if is_key(key)
            else None
        )
        if not found:
            return 0, self._type()
        return found["seq"], self._type.FromString(b64decode(found["data"]))

    async def _append(self, key: str, record: R, after: int) -> bool:
        record.version += 1
        try:
            sequence = await self._bus.append(
                self.prefix + key, record.SerializeToString(), uuid.uuid4().hex, after
            )
        except APIError as error:
            if error.err_code not in _WRONG_LAST_SEQUENCE:
                raise
            return False
        self._written[key] = sequence, clone(record)
        if len(self._written) > _REMEMBERED:
            self._written.popitem(last=False)
        return True


def is_key(key: str) -> bool:
    """Keys come from clients, and must not act as wildcards or commands in a subject."""
    return re.fullmatch(r"[A-Za-z0-9_-]{1,64}", key) is not None
