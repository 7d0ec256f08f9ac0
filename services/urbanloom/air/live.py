"""The RPCs for live sensors, and the watch on their limits. The science is imported in a thread, at the first need."""

import asyncio
import logging
import math
import tempfile
from collections.abc import AsyncIterator
from contextlib import aclosing
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from google.protobuf import json_format
from nats.aio.msg import Msg
from nats.js import api

from urbanloom.errors import InputError, NotFoundError, some
from urbanloom.geo.source import Source
from urbanloom.runtime import events, studies
from urbanloom.runtime.bus import READINGS, persist, stored
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.rpc import Call
from urbanloom.runtime.state import is_key
from urbanloom.schema.messages import digest, point_to, to_json_line
from urbanloom.schema.requests import check
from urbanloom.schema.studies import split_input
from urbanloom.v1 import air_pb2 as pb
from urbanloom.v1.events_pb2 import EventData

log = logging.getLogger(__name__)
MAX_CHANNELS = 100
_IN_FLIGHT = 100
_PREFIX = "urbanloom.readings"
# One reading from a wrong clock would make every true one look late.
_AHEAD = timedelta(hours=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


class Live:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._calibration = lru_cache(256)(self._read_calibration)

    async def register_sensor(
        self, request: pb.AirServiceRegisterSensorRequest, _: Call
    ) -> pb.AirServiceRegisterSensorResponse:
        sensor, subject = request.sensor, _subject(request.sensor.network, request.sensor.name)
        if sensor.HasField("calibration") == bool(sensor.channel):
            raise InputError("Give a sensor either a calibration or a channel.")
        if sensor.HasField("clear_below") and not (sensor.HasField("limit") and sensor.clear_below <= sensor.limit):
            raise InputError("clear_below needs a limit, and cannot be above it.")
        if sensor.HasField("calibration"):
            point_to(sensor.calibration, await self._platform.resolve(sensor.calibration.file))
            await asyncio.to_thread(self._calibration, sensor.calibration.file)
        await self._platform.sensors(sensor.network).update(sensor.name, lambda record: record.sensor.CopyFrom(sensor))
        return pb.AirServiceRegisterSensorResponse(subject=subject)

    async def send_readings(
        self, stream: AsyncIterator[pb.AirServiceSendReadingsRequest], _: Call
    ) -> pb.AirServiceSendReadingsResponse:
        count = 0
        async for request in stream:
            for reading in request.readings:
                _check(reading, datetime.now(UTC))
            for first in range(0, len(request.readings), _IN_FLIGHT):
                await asyncio.gather(*map(self._store, request.readings[first : first + _IN_FLIGHT]))
            count += len(request.readings)
        return pb.AirServiceSendReadingsResponse(count=count)

    async def export_readings(
        self, request: pb.AirServiceExportReadingsRequest, _: Call
    ) -> pb.AirServiceExportReadingsResponse:
        target, records = split_input(request.name) if request.name else None, self._platform.sensors(request.network)
        _subject(request.network, "any")
        hours, places, silent = [], {}, []
        since = max(request.start.ToDatetime(UTC), _EPOCH + 2 * _AHEAD) - _AHEAD  # None is stored earlier.
        for name in await records.keys():
            sensor, raw = (await records.read(name)).sensor, dict[int, dict[str, float]]()
            subject = _subject(request.network, name)
            async with aclosing(stored(self._platform.bus, READINGS, subject, since=since)) as messages:
                async for message in messages:
                    reading = _parse(message)
                    if (
                        reading
                        and request.start.ToMicroseconds()
                        <= (time := reading.time.ToMicroseconds())
                        < request.end.ToMicroseconds()
                    ):
                        raw.setdefault(time, dict(reading.values))
            if raw:
                hours.append(await asyncio.to_thread(self._by_hour, sensor, raw))
                places[name] = sensor.point.lat, sensor.point.lon
            else:
                silent.append(name)
        if not hours:
            raise NotFoundError(f"No registered sensor of the network '{request.network}' has readings in that time.")
        means, readings = await asyncio.to_thread(self._keep_means, hours, places)
        if target:
            await self._platform.change_study(target[0], lambda record: studies.move_input(record, *target, means))
        warnings = [f"These sensors have no readings: {some(silent, 20)}."] * bool(silent)
        return pb.AirServiceExportReadingsResponse(means=means, readings=readings, warnings=warnings)

    async def keep_up(self) -> None:
        """All replicas share one consumer, which hands out a reading only when the last is done with."""
        bus, lease_s = self._platform.bus, self._platform.settings.lease_s
        config = api.ConsumerConfig(
            durable_name="watch",
            deliver_subject="urbanloom.watch",
            deliver_group="watch",
            ack_wait=lease_s,
            max_ack_pending=1,
        )
        await persist(lambda: bus.js.add_consumer(READINGS, config))
        subscription = await bus.nats.subscribe("urbanloom.watch", queue="watch")
        async for message in subscription.messages:
            try:
                if reading := _parse(message):
                    await self._watch(reading)
                await message.ack()
            except Exception:
                log.exception("Could not act on %s; it will come again", message.subject)

    async def _store(self, reading: pb.Reading) -> None:
        body = to_json_line(reading).encode()
        await self._platform.bus.append(_subject(reading.network, reading.sensor), body, digest(body))

    async def _watch(self, reading: pb.Reading) -> None:
        records = self._platform.sensors(reading.network)
        if not (record := await records.read(reading.sensor)).sensor.HasField("limit"):
            return
        if reading.time.ToMicroseconds() > record.last_time.ToMicroseconds():
            value = await asyncio.to_thread(self._value, record.sensor, reading)
            record = await records.update(reading.sensor, partial(_take, reading, value))
        # Also when a reading comes again after a crash, which may have come between the write and this.
        if record.HasField("event"):
            await events.publish(self._platform.bus, record.event)
            await records.update(reading.sensor, lambda latest: latest.ClearField("event"))

    def _value(self, sensor: pb.Sensor, reading: pb.Reading) -> float:
        from urbanloom.air.readings import values_of

        return float(values_of([reading.values], self._calibration_of(sensor), sensor.channel)[0])

    def _by_hour(self, sensor: pb.Sensor, raw: dict[int, dict[str, float]]) -> Any:
        from urbanloom.air.readings import by_hour

        return by_hour(sensor.name, raw, self._calibration_of(sensor), sensor.channel)

    def _calibration_of(self, sensor: pb.Sensor) -> Any:
        return self._calibration(sensor.calibration.file) if sensor.HasField("calibration") else None

    def _read_calibration(self, artifact_id: str) -> Any:
        from urbanloom.air.correction import read_calibration

        with tempfile.TemporaryDirectory() as folder:
            return read_calibration(Source(self._platform.store.fetch(artifact_id, Path(folder)), "calibration"))

    def _keep_means(self, hours: list[Any], places: dict[str, tuple[float, float]]) -> list[Any]:
        from urbanloom.air.readings import write_means

        with tempfile.TemporaryDirectory() as folder:
            return [self._platform.store.add(path) for path in write_means(hours, places, Path(folder))]


def _take(reading: pb.Reading, value: float, record: pb.SensorRecord) -> None:
    """Move the window on, and note an event if the mean has crossed a line."""
    if reading.time.ToMicroseconds() <= record.last_time.ToMicroseconds() or math.isnan(value):
        return
    sensor, minute = record.sensor, reading.time.seconds // 60
    record.last_time.CopyFrom(reading.time)
    for old in [old for old in record.sums if old <= minute - sensor.window_minutes]:
        del record.sums[old], record.counts[old]
    record.sums[minute] += value
    record.counts[minute] += 1
    mean = sum(record.sums[key] for key in sorted(record.sums)) / sum(record.counts.values())
    clear_below = sensor.clear_below if sensor.HasField("clear_below") else 0.9 * sensor.limit
    if mean < clear_below if record.is_over else mean > sensor.limit:
        record.is_over, what = not record.is_over, "cleared" if record.is_over else "passed"
        figures = {"value": mean, "limit": sensor.limit, "lat": sensor.point.lat, "lon": sensor.point.lon}
        event_id = digest(sensor.network, sensor.name, reading.time.ToMicroseconds())
        data = EventData(study=sensor.network, figures=figures)
        record.event.CopyFrom(events.new_event(event_id, "air", what, sensor.name, reading.time, data))


def _parse(message: Msg) -> pb.Reading | None:
    """The subject says whose it is, since that is what credentials can restrict."""
    try:
        reading = json_format.Parse(message.data, pb.Reading(), ignore_unknown_fields=True)
        reading.network, reading.sensor = message.subject.split(".")[2:]
        _check(reading, message.metadata.timestamp)
    except (json_format.ParseError, UnicodeError, InputError) as error:
        log.warning("Passed over a reading on %s: %s", message.subject, error)
        return None
    return reading


def _check(reading: pb.Reading, now: datetime) -> None:
    check(reading)
    _subject(reading.network, reading.sensor)
    if len(reading.values) > MAX_CHANNELS or any(
        len(name) > 100 or abs(value) > 1e30 for name, value in reading.values.items()
    ):
        raise InputError(
            f"A reading may have {MAX_CHANNELS} values, each under 1e30 and with a name of up to 100 characters."
        )
    if reading.time.ToDatetime(UTC) > now + _AHEAD:
        raise InputError(f"The reading of {reading.time.ToJsonString()} lies in the future. Check the sensor's clock.")


def _subject(network: str, sensor: str) -> str:
    if not (is_key(network) and is_key(sensor)):
        raise InputError("The name of a network or a sensor must have 1 to 64 letters, digits, - and _.")
    return f"{_PREFIX}.{network}.{sensor}"
