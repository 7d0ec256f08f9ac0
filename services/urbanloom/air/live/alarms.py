"""The watch on sensors' limits."""

import asyncio
import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial

from nats.errors import Error as NatsError
from nats.js import api

from urbanloom.air.live.raw import ALARMS, parse_reading
from urbanloom.air.live.streams import READINGS, sensor_records
from urbanloom.runtime import events
from urbanloom.runtime.bus import persist
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.redelivery import retry_or_give_up
from urbanloom.schema.messages import digest
from urbanloom.v1 import air_pb2 as pb
from urbanloom.v1.events_pb2 import EventData

# Gives a reading's corrected value. It may block.
Correction = Callable[[pb.Sensor, pb.Reading], float]
# Every other sensor's alarm waits meanwhile, so a reading that fails is not tried for long.
_TRIES = 3
_CLEARS_AT_SHARE = 0.9


async def watch_limits(platform: Platform, correct: Correction) -> None:
    """Check each reading against its sensor's limit, without end.

    All replicas share one consumer, which hands out a reading only when the last is done with.
    """
    bus = platform.bus
    config = api.ConsumerConfig(
        durable_name=ALARMS,
        deliver_subject="urbanloom.watch",
        deliver_group="watch",
        ack_wait=platform.settings.lease_s,
        max_ack_pending=1,
    )
    await persist(lambda: bus.js.add_consumer(READINGS, config))
    subscription = await bus.nats.subscribe("urbanloom.watch", queue="watch")
    try:
        async for message in subscription.messages:
            try:
                reading = parse_reading(message.subject, message.data, message.metadata.timestamp)
                if reading:
                    await _check_limit(platform, reading, correct)
            except Exception as error:
                await retry_or_give_up(platform, message, error, tries=_TRIES, delay_s=0)
            else:
                await message.ack()
    finally:
        with suppress(NatsError):
            await subscription.unsubscribe()


async def _check_limit(platform: Platform, reading: pb.Reading, correct: Correction) -> None:
    records = sensor_records(platform, reading.network)
    record = await records.read(reading.sensor)
    if not record.sensor.HasField("limit"):
        return
    if reading.time.ToMicroseconds() > record.last_time.ToMicroseconds():
        value = await asyncio.to_thread(correct, record.sensor, reading)
        record = await records.update(reading.sensor, partial(_take_reading, reading, value))
    # A crash may have come between that write and this, so a repeated reading gets here too.
    if record.HasField("event"):
        await events.publish(platform.bus, record.event)
        await records.update(reading.sensor, lambda latest: latest.ClearField("event"))


def _take_reading(reading: pb.Reading, value: float, record: pb.SensorRecord) -> None:
    """Add a corrected value to the record, and note an event if the running mean crosses a line."""
    if reading.time.ToMicroseconds() <= record.last_time.ToMicroseconds() or math.isnan(value):
        return
    record.last_time.CopyFrom(reading.time)
    mean = _move_window(record, reading.time.seconds // 60, value)

    sensor = record.sensor
    clear_below = _CLEARS_AT_SHARE * sensor.limit
    if sensor.HasField("clear_below"):
        clear_below = sensor.clear_below
    if record.is_over and mean < clear_below:
        what = "cleared"
    elif not record.is_over and mean > sensor.limit:
        what = "passed"
    else:
        return

    record.is_over = not record.is_over
    point = sensor.point
    figures = {"value": mean, "limit": sensor.limit, "lat": point.lat, "lon": point.lon}
    event_id = digest(sensor.network, sensor.name, reading.time.ToMicroseconds())
    data = EventData(study=sensor.network, figures=figures)
    record.event.CopyFrom(events.new_event(event_id, "air", what, sensor.name, reading.time, data))


def _move_window(record: pb.SensorRecord, minute: int, value: float) -> float:
    """End the window at a minute since 1970, add a value there, and return the window's mean."""
    expired = [old for old in record.sums if old <= minute - record.sensor.window_minutes]
    for old in expired:
        del record.sums[old]
        del record.counts[old]
    record.sums[minute] += value
    record.counts[minute] += 1
    total = sum(record.sums[key] for key in sorted(record.sums))
    return total / sum(record.counts.values())
