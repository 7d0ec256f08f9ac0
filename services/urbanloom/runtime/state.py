"""Records in a stream. Every change is one compare-and-set append."""

import asyncio
import math
import re
import uuid
from base64 import b64decode
from collections import OrderedDict
from collections.abc import Callable
from typing import Generic, Protocol, Self, TypeVar

from nats.aio.msg import Msg
from nats.js.errors import APIError

from urbanloom.errors import UrbanloomError
from urbanloom.runtime.bus import STATE, Bus

_WRONG_LAST_SEQUENCE = (10071, 10164)
_RECHECK_S = 1.0
_REMEMBERED = 64


class Record(Protocol):
    """A protobuf message with a field `version`, which counts the appends to its subject."""

    version: int

    @classmethod
    def FromString(cls, body: bytes, /) -> Self: ...  # noqa: N802

    def SerializeToString(self) -> bytes: ...  # noqa: N802

    def CopyFrom(self, other: Self, /) -> None: ...  # noqa: N802


R = TypeVar("R", bound=Record)


class Records(Generic[R]):
    """The records of one kind, by key. One that was never written has version 0.

    Each lies on the subject urbanloom.STREAM.KIND.KEY. The stream is STATE, or one that a service
    declares with `holds_records`.
    """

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
        record = self._copy(record)
        return record if await self._append(key, record, 0) else await self.read(key)

    async def update(self, key: str, change: Callable[[R], None]) -> R:
        """Apply `change` to the latest record, and again if another writer came first.

        If it changes nothing, nothing is appended.
        """
        # Mostly the latest is what this process wrote last. If it is not, the append is refused.
        if key in self._written:
            sequence, before = self._written.pop(key)
            after = self._copy(before)
            try:
                change(after)
            except UrbanloomError:
                after = before  # The refusal may not hold for the latest.
            if after != before and await self._append(key, after, sequence):
                return after

        while True:
            sequence, before = await self.latest(key)
            after = self._copy(before)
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
        subject = f"urbanloom.stored.{self._kind}.{key}"
        subscription = await self._bus.nats.subscribe(subject, cb=hear)
        try:
            record = await self.read(key)
            while not is_wanted(record):
                left_s = deadline - loop.time()
                if not left_s > 0:
                    break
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
        """A record's sequence number in the stream, and the record."""
        found = None
        if is_key(key):
            found = await self._bus.message(self._stream, last_by_subj=self.prefix + key)
        if not found:
            return 0, self._type()
        return found["seq"], self._type.FromString(b64decode(found["data"]))

    def _copy(self, record: R) -> R:
        copy = self._type()
        copy.CopyFrom(record)
        return copy

    async def _append(self, key: str, record: R, after: int) -> bool:
        """Store a record. Returns False if the subject's last message is no longer `after`."""
        record.version += 1
        try:
            sequence = await self._bus.append(
                self.prefix + key, record.SerializeToString(), uuid.uuid4().hex, after
            )
        except APIError as error:
            if error.err_code not in _WRONG_LAST_SEQUENCE:
                raise
            return False
        self._written[key] = sequence, self._copy(record)
        if len(self._written) > _REMEMBERED:
            self._written.popitem(last=False)
        return True


def is_key(key: str) -> bool:
    """Keys come from clients, and must not act as wildcards or commands in a subject."""
    return re.fullmatch(r"[A-Za-z0-9_-]{1,64}", key) is not None
