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


def new_event(
    event_id: str,
    service: str,
    what: str,
    about: str,
    time: Timestamp,
    data: EventData,
    trace: str = "",
) -> Event:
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
        what, time = enum_word(metadata, "state"), metadata.end_time
    elif metadata.state == operations.RUNNING and metadata.attempts == 1 and not record.children:
        what, time = "started", metadata.start_time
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
    return new_event(
        event_id,
        metadata.method.partition(".")[0],
        what,
        record.name,
        time,
        data,
        metadata.traceparent,
    )


async def publish(bus: Bus, event: Event) -> None:
    subject = f"{_PREFIX}{event.type.removeprefix('urbanloom.')}.{event.data.study or _NO_STUDY}"
    await bus.append(subject, to_json_line(event).encode(), event.id, content_type=_CONTENT_TYPE)


async def last_sequence(bus: Bus) -> int:
    return (await persist(lambda: bus.js.stream_info(EVENTS))).state.last_seq


async def follow(bus: Bus, subject: str, after: int) -> AsyncGenerator[tuple[int, Event], None]:
    """Each event after a sequence number, in order, without end."""
    subject = subject or f"{_PREFIX}>"
    if not re.fullmatch(
        r"urbanloom\.events(\.([\w-]+|\*)){3}|urbanloom\.events(\.([\w-]+|\*)){0,2}\.>", subject
    ):
        raise InputError(
            f"'{subject}' matches no event. Give urbanloom.events.SERVICE.WHAT.STUDY, with * for any part."
        )
    async with aclosing(stored(bus, EVENTS, subject, after, endless=True)) as messages:
        async for message in messages:
            yield (
                message.metadata.sequence.stream,
                json_format.Parse(message.data, Event(), ignore_unknown_fields=True),
            )
