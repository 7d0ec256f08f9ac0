"""CloudEvents, on urbanloom.events.SERVICE.WHAT.STUDY."""

import re
from collections.abc import AsyncGenerator
from contextlib import aclosing

from google.protobuf import json_format
from google.protobuf.timestamp_pb2 import Timestamp

from urbanloom.errors import InputError
from urbanloom.runtime import operations
from urbanloom.runtime.bus import EVENTS, Bus, persist, stored
from urbanloom.schema.messages import enum_word, figures, find, outputs, to_json_line, unpack
from urbanloom.v1.events_pb2 import Event, EventData
from urbanloom.v1.indicators_pb2 import Indicator
from urbanloom.v1.runtime_pb2 import OperationRecord

_PREFIX = "urbanloom.events."
_NO_STUDY = "_"
_CONTENT_TYPE = "application/cloudevents+json"
_PART = r"\.([\w-]+|\*)"
_SUBJECT = re.compile(rf"urbanloom\.events(({_PART}){{3}}|({_PART}){{0,2}}\.>)")


def new_event(
    event_id: str,
    service: str,
    what: str,
    about: str,
    time: Timestamp,
    data: EventData,
    trace: str = "",
) -> Event:
    """An event of the type urbanloom.SERVICE.WHAT, whose CloudEvents subject is `about`."""
    return Event(
        specversion="1.0",
        id=event_id,
        source=f"/urbanloom/{service}",
        type=f"urbanloom.{service}.{what}",
        subject=about,
        time=time,
        datacontenttype="application/json",
        data=data,
        traceparent=trace,
    )


def operation_event(record: OperationRecord) -> Event | None:
    """The event that an append to an operation causes, if any. A retry starts nothing new."""
    metadata = record.metadata
    if operations.is_done(record):
        what = enum_word(metadata, "state")
        time = metadata.end_time
    elif metadata.state == operations.RUNNING and metadata.attempts == 1 and not record.children:
        what = "started"
        time = metadata.start_time
    else:
        return None
    response = unpack(record.response) if record.HasField("response") else None
    data = EventData(
        study=metadata.study,
        revision=metadata.revision,
        step=metadata.step,
        method=metadata.method,
        operation=record.name,
        outputs=outputs(response) if response else None,
        figures=figures(response) if response else None,
        indicators=find(response, Indicator) if response else None,
        cached=metadata.cached,
        error=record.error.message,
    )
    event_id = f"{operations.key_of(record.name)}-{what}"
    service, _, _ = metadata.method.partition(".")
    return new_event(event_id, service, what, record.name, time, data, metadata.traceparent)


async def publish(bus: Bus, event: Event) -> None:
    """Store an event. Publishing it again does no harm, since its id stays the same."""
    subject = f"{_PREFIX}{event.type.removeprefix('urbanloom.')}.{event.data.study or _NO_STUDY}"
    await bus.append(subject, to_json_line(event).encode(), event.id, content_type=_CONTENT_TYPE)


async def last_sequence(bus: Bus) -> int:
    """The sequence number of the latest event."""
    stream = await persist(lambda: bus.js.stream_info(EVENTS))
    return stream.state.last_seq


async def follow(bus: Bus, subject: str, after: int) -> AsyncGenerator[tuple[int, Event], None]:
    """Each event after a sequence number, with its own number, in order and without end."""
    subject = subject or f"{_PREFIX}>"
    if not _SUBJECT.fullmatch(subject):
        raise InputError(
            f"'{subject}' matches no event. "
            "Give urbanloom.events.SERVICE.WHAT.STUDY, with * for any part."
        )
    async with aclosing(stored(bus, EVENTS, subject, after, endless=True)) as messages:
        async for message in messages:
            event = json_format.Parse(message.data, Event(), ignore_unknown_fields=True)
            yield message.metadata.sequence.stream, event
