"""The connection to NATS, and reading and writing streams through its outages."""

import asyncio
import json
import logging
import math
import ssl
from base64 import b64decode
from collections.abc import AsyncGenerator, AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

from nats import errors as nats_errors
from nats.aio.client import Client
from nats.aio.msg import Msg
from nats.js import JetStreamContext, api
from nats.js import errors as js_errors

from urbanloom.errors import InputError, LimitError, UnavailableError
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.tasks import first

log = logging.getLogger(__name__)
# The way that nats-py starts TLS makes asyncio warn of nothing whenever a server hangs up.
logging.getLogger("asyncio").addFilter(lambda record: "eof_received" not in str(record.msg))
T = TypeVar("T")

STATE = "STATE"
JOBS = "JOBS"
EVENTS = "EVENTS"
# Headers count towards NATS's 1 MiB, and going over closes the connection for good.
MAX_MESSAGE_BYTES = 1_000_000
_PATIENCE_S = 30
_NO_MESSAGE = 10037
_RECONNECT: dict[str, Any] = {"max_reconnect_attempts": -1, "reconnect_time_wait": 0.2}
_TRANSIENT = (
    TimeoutError,
    nats_errors.NoRespondersError,
    nats_errors.OutboundBufferLimitError,
    js_errors.NoStreamResponseError,
    js_errors.ServiceUnavailableError,
)
# A stream is offline, is overloaded, or is still copying the same message to its replicas.
_TRANSIENT_CODES = (10118, 10158, 10167)


@dataclass(frozen=True)
class Bus:
    """A connection to NATS, and to its JetStream."""

    nats: Client
    js: JetStreamContext

    async def append(
        self,
        subject: str,
        body: bytes,
        message_id: str,
        after: int | None = None,
        *,
        content_type: str = "",
    ) -> int:
        """Store a message once, however often it is sent, and return its sequence number.

        With `after`, the server refuses it unless that is the number of the subject's last message.
        """
        if len(body) > MAX_MESSAGE_BYTES:
            raise LimitError(
                f"A request, a response or a study may take {MAX_MESSAGE_BYTES:,} bytes, "
                f"and this one takes {len(body):,}. Bulk data belongs in a file."
            )
        headers = {"Nats-Msg-Id": message_id}
        if content_type:
            headers["Content-Type"] = content_type
        if after is not None:
            headers["Nats-Expected-Last-Subject-Sequence"] = str(after)
        receipt = await persist(lambda: self.js.publish(subject, body, headers=dict(headers)))
        return receipt.seq

    async def ask(self, question: str, **details: Any) -> Any:
        """JetStream's own API, for what nats-py lacks."""

        async def ask() -> Any:
            body = json.dumps(details).encode()
            reply = await self.nats.request(f"$JS.API.{question}", body, timeout=2)
            answer = json.loads(reply.data)
            if "error" in answer:
                js_errors.APIError.from_error(answer["error"])
            return answer

        return await persist(ask)

    async def answers(self) -> bool:
        """Whether JetStream answers right now."""
        try:
            await self.js.stream_info(STATE)
        except (TimeoutError, nats_errors.Error):
            return False
        return True

    async def message(self, stream: str, **query: Any) -> Any:
        """A stored message, or None. Not by a direct get, which a lagging replica may answer."""
        try:
            return (await self.ask(f"STREAM.MSG.GET.{stream}", **query))["message"]
        except js_errors.APIError as error:
            if error.err_code != _NO_MESSAGE:
                raise
            return None

    async def remove_through(self, stream: str, sequence: int) -> None:
        """Remove all of a stream's messages up to a sequence number."""
        await self.ask(f"STREAM.PURGE.{stream}", seq=sequence + 1)

    async def remove_from_subject(
        self, stream: str, subject: str, through: float = math.inf
    ) -> int:
        """Remove a subject's messages up to a sequence number, oldest first. Returns how many.

        They go one by one. After a purge of one subject, the consumers of NATS 2.9 skip the
        messages of the others.
        """
        removed = 0
        sequence = 0
        while found := await self.message(stream, seq=sequence + 1, next_by_subj=subject):
            sequence = found["seq"]
            if sequence > through:
                break
            with suppress(js_errors.APIError):  # Another replica has removed it.
                await self.ask(f"STREAM.MSG.DELETE.{stream}", seq=sequence, no_erase=True)
                removed += 1
        return removed

    async def subjects(self, stream: str, pattern: str) -> dict[str, int]:
        """How many messages each subject holds, sorted by subject."""
        found: dict[str, int] = {}
        while True:  # The server gives 100,000 at a time.
            page = await self.ask(
                f"STREAM.INFO.{stream}", subjects_filter=pattern, offset=len(found)
            )
            counts = page["state"].get("subjects", {})
            has_news = not counts.keys() <= found.keys()
            found |= counts
            if not has_news or len(found) >= page["total"]:
                return dict(sorted(found.items()))

    async def last_bodies(self, stream: str) -> AsyncIterator[bytes]:
        """The body of the last message on each of a stream's subjects."""
        for subject in await self.subjects(stream, ">"):
            found = await self.message(stream, last_by_subj=subject)
            if found:
                yield b64decode(found.get("data", ""))

    async def stream_names(self) -> list[str]:
        """All the streams of the account, even those that have no leader just now."""
        names: list[str] = []
        while True:
            page = await self.ask("STREAM.NAMES", offset=len(names))
            names += page["streams"] or []
            if not page["streams"] or len(names) >= page["total"]:
                return sorted(names)


async def persist(call: Callable[[], Awaitable[T]]) -> T:
    """Repeat a call that is safe to repeat, through a restart of the server."""
    deadline = asyncio.get_running_loop().time() + _PATIENCE_S
    while True:
        try:
            return await call()
        except (*_TRANSIENT, js_errors.APIError) as error:
            if not isinstance(error, _TRANSIENT) and error.err_code not in _TRANSIENT_CODES:
                raise
            if asyncio.get_running_loop().time() > deadline:
                raise UnavailableError(
                    "NATS does not answer. Check that it runs with JetStream."
                ) from error
            await asyncio.sleep(0.1)


async def stored(
    bus: Bus,
    stream: str,
    subject: str,
    after: int = 0,
    *,
    since: datetime | None = None,
    endless: bool = False,
) -> AsyncGenerator[Msg, None]:
    """Each stored message of a subject, in order.

    Args:
        bus: The connection.
        stream: The stream's name.
        subject: It may have wildcards.
        after: Start after this sequence number.
        since: Without `after`, start at this time.
        endless: Go on to wait for new messages.
    """
    # A consumer is replaced when it goes quiet, since a restart of the server may have dropped it.
    while True:
        config = _reader_config(after, since)
        consumer = await persist(
            partial(bus.js.pull_subscribe, subject, stream=stream, config=config)
        )
        try:
            with suppress(TimeoutError, nats_errors.Error):
                delivered = 0
                left = (await consumer.consumer_info()).num_pending or 0
                while left or endless:
                    for message in await consumer.fetch(min(left, 256) or 1, timeout=5):
                        delivered += 1
                        if message.metadata.sequence.consumer != delivered:
                            raise TimeoutError  # One was lost on the way.
                        after = message.metadata.sequence.stream
                        left = max(left - 1, 0)
                        yield message
                return
        finally:
            await consumer.unsubscribe()


def _reader_config(after: int, since: datetime | None) -> api.ConsumerConfig:
    config = api.ConsumerConfig(
        ack_policy=api.AckPolicy.NONE, inactive_threshold=30, mem_storage=True
    )
    if since and not after:
        config.deliver_policy = api.DeliverPolicy.BY_START_TIME
        config.opt_start_time = since
    else:
        config.deliver_policy = api.DeliverPolicy.BY_START_SEQUENCE
        config.opt_start_seq = after + 1
    return config


@asynccontextmanager
async def connect(url: str, settings: Settings | None = None) -> AsyncIterator[Bus]:
    """Connect with the user, password and authority in `settings`, or else in the environment."""
    settings = settings or Settings.from_environment()
    # A private server has a token of its own, and no TLS.
    access = _access(settings) if url == settings.nats_url else {}
    problems: list[Exception] = []

    async def note(error: Exception) -> None:
        if problems and isinstance(error, BrokenPipeError | ConnectionResetError):
            return  # Over TLS these follow a refusal, and would hide it.
        if not problems or type(problems[-1]) is not type(error):
            log.info("NATS: %s", error)
        problems[:] = [error]

    async def give_up() -> None:
        await asyncio.sleep(10)
        raise TimeoutError

    nats = Client()
    try:
        # Not asyncio.timeout, whose one cancellation nats-py can swallow.
        await first(nats.connect(url.split(","), error_cb=note, **_RECONNECT, **access), give_up())
    except (TimeoutError, nats_errors.Error) as error:
        cause = problems[-1] if problems else error
        raise UnavailableError(
            f"Cannot connect to NATS ({cause}). Check URBANLOOM_NATS_URL, and any "
            "URBANLOOM_NATS_USER, URBANLOOM_NATS_PASSWORD and URBANLOOM_NATS_CA."
        ) from error
    try:
        yield Bus(nats, nats.jetstream(timeout=2))
    finally:
        with suppress(nats_errors.Error, OSError):
            # TLS would wait 30 s for a frozen server to say goodbye.
            await asyncio.wait_for(nats.close(), 2)


def _access(settings: Settings) -> dict[str, Any]:
    access: dict[str, Any] = {}
    if bool(settings.nats_user) != bool(settings.nats_password):
        raise InputError("Set both URBANLOOM_NATS_USER and URBANLOOM_NATS_PASSWORD, or neither.")
    if settings.nats_user:
        access |= {"user": settings.nats_user, "password": settings.nats_password}
    if settings.nats_ca:
        try:
            access["tls"] = ssl.create_default_context(cafile=Path(settings.nats_ca).expanduser())
        except OSError as error:
            raise InputError(
                f"URBANLOOM_NATS_CA must be a PEM file of certificates, "
                f"but {settings.nats_ca} gives: {error.strerror}."
            ) from error
    return access
