"""Raw readings: recent ones in the stream READINGS, and older ones in archives in the store."""

import asyncio
import logging
from contextlib import aclosing
from datetime import UTC, datetime, timedelta

from google.protobuf import json_format

from urbanloom.air.live.streams import READINGS, sensor_records
from urbanloom.errors import InputError
from urbanloom.runtime import archive
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.state import is_key
from urbanloom.schema.requests import check
from urbanloom.v1 import air_pb2 as pb

log = logging.getLogger(__name__)
MAX_CHANNELS = 100
ALARMS = "watch"  # The consumer that checks each reading against its sensor's limit.
_PREFIX = "urbanloom.readings"
# One reading from a wrong clock would make every true one look late.
_AHEAD = timedelta(hours=1)
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)


def subject_of(network: str, sensor: str) -> str:
    """The NATS subject of a sensor's readings."""
    if not (is_key(network) and is_key(sensor)):
        raise InputError(
            "The name of a network or a sensor must have 1 to 64 letters, digits, - and _."
        )
    return f"{_PREFIX}.{network}.{sensor}"


def check_reading(reading: pb.Reading, now: datetime) -> None:
    """Refuse a reading with a bad name, wild values, or a time in the future."""
    check(reading)
    subject_of(reading.network, reading.sensor)
    has_a_wild_value = any(
        len(name) > 100 or abs(value) > 1e30 for name, value in reading.values.items()
    )
    if len(reading.values) > MAX_CHANNELS or has_a_wild_value:
        raise InputError(
            f"A reading may have {MAX_CHANNELS} values, each under 1e30 and with a name of up to "
            "100 characters."
        )
    if reading.time.ToDatetime(UTC) > now + _AHEAD:
        time = reading.time.ToJsonString()
        raise InputError(f"The reading of {time} lies in the future. Check the sensor's clock.")


def parse_reading(subject: str, body: bytes, stored_at: datetime) -> pb.Reading | None:
    """A stored message as a reading, or None if it is not valid.

    The subject says whose reading it is, since that is what credentials can restrict.
    """
    try:
        reading = json_format.Parse(body, pb.Reading(), ignore_unknown_fields=True)
        reading.network, reading.sensor = _network_and_sensor(subject)
        check_reading(reading, stored_at)
    except (json_format.ParseError, UnicodeError, InputError) as error:
        log.warning("Passed over a reading on %s: %s", subject, error)
        return None
    return reading


async def values_between(
    platform: Platform, network: str, sensor: str, start: datetime, end: datetime
) -> dict[int, dict[str, float]]:
    """A sensor's raw values by their time in microseconds. Of two for one time, the first wins."""
    subject = subject_of(network, sensor)
    since = max(start, _EPOCH + 2 * _AHEAD) - _AHEAD  # No reading is stored earlier than that.
    values: dict[int, dict[str, float]] = {}
    sequences: dict[int, int] = {}

    def take(entry: archive.Entry) -> None:
        reading = parse_reading(subject, entry.body, entry.time.ToDatetime(UTC))
        if reading and start <= reading.time.ToDatetime(UTC) < end:
            time = reading.time.ToMicroseconds()
            if time not in values or entry.sequence < sequences[time]:
                values[time] = dict(reading.values)
                sequences[time] = entry.sequence

    async with aclosing(archive.in_stream(platform.bus, READINGS, subject, since=since)) as recent:
        async for entry in recent:
            take(entry)
    record = await sensor_records(platform, network).read(sensor)
    async with aclosing(archive.in_archives(platform.store, record.archive)) as earlier:
        async for entry in earlier:
            if entry.time.ToDatetime(UTC) < since:
                break
            take(entry)
            await asyncio.sleep(0)  # An archive may hold 100,000, and other calls must go on.
    return values


async def archive_old_readings(platform: Platform) -> None:
    """Move old readings to the store.

    Once the oldest is past its time, all that are past half of it move, so that archives are few.
    """
    bus = platform.bus
    keep = timedelta(days=platform.settings.reading_days)
    now = datetime.now(UTC)
    stream = (await bus.ask(f"STREAM.INFO.{READINGS}"))["state"]
    if not stream["messages"] or datetime.fromisoformat(stream["first_ts"]) > now - keep:
        return

    through = min(stream["last_seq"], await archive.handled_through(bus, READINGS, ALARMS))
    async with aclosing(archive.in_stream(bus, READINGS, ">", since=now - keep / 2)) as recent:
        first_to_stay = await anext(recent, None)
        if first_to_stay:
            through = min(through, first_to_stay.sequence - 1)
    if through < stream["first_seq"]:
        return

    for subject in await bus.subjects(READINGS, ">"):
        network, sensor = _network_and_sensor(subject)
        if is_key(network) and is_key(sensor):  # Else no sensor can have that name.
            records = sensor_records(platform, network)
            await archive.copy_to_store(
                platform, records, sensor, READINGS, subject, through, pinned=True
            )
    await bus.remove_through(READINGS, through)


def _network_and_sensor(subject: str) -> tuple[str, str]:
    network, sensor = subject.removeprefix(f"{_PREFIX}.").split(".")
    return network, sensor
