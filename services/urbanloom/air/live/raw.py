"""Raw readings: recent ones in the stream READINGS, and older ones in archives in the store."""

import asyncio
import logging
from contextlib import aclosing
from datetime import UTC, datetime, timedelta

from google.protobuf import json_format

from urbanloom.errors import InputError
from urbanloom.runtime import archive
from urbanloom.runtime.bus import READINGS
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
    if not (is_key(network) and is_key(sensor)):
        raise InputError(
            "The name of a network or a sensor must have 1 to 64 letters, digits, - and _."
        )
    return f"{_PREFIX}.{network}.{sensor}"


def check_reading(reading: pb.Reading, now: datetime) -> None:
    check(reading)
    subject_of(reading.network, reading.sensor)
    has_a_wild_value = any(
        len(name) > 100 or abs(value) > 1e30 for name, value in reading.values.items()
    )
    if len(reading.values) > MAX_CHANNELS or has_a_wild_value:
        raise InputError(
            f"A reading may have {MAX_CHANNELS} values, each under 1e30 and with a name of up to 100 characters."
        )
    if reading.time.ToDatetime(UTC) > now + _AHEAD:
        raise InputError(
            f"The reading of {reading.time.ToJsonString()} lies in the future. Check the sensor's clock."
        )


def parse_reading(subject: str, body: bytes, stored_at: datetime) -> pb.Reading | None:
    """The subject says whose it is, since that is what credentials can restrict."""
    try:
        reading = json_format.Parse(body, pb.Reading(), ignore_unknown_fields=True)
        reading.network, reading.sensor = subject.split(".")[2:]
        check_reading(reading, stored_at)
    except (json_format.ParseError, UnicodeError, InputError) as error:
        log.warning("Passed over a reading on %s: %s", subject, error)
        return None
    return reading


async def values_between(
    platform: Platform, network: str, sensor: str, start: datetime, end: datetime
) -> dict[int, dict[str, float]]:
    """A sensor's raw values by their time in microseconds. Of two for one time, the first counts."""
    subject = subject_of(network, sensor)
    since = max(start, _EPOCH + 2 * _AHEAD) - _AHEAD  # No reading is stored earlier than that.
    found: dict[int, tuple[int, dict[str, float]]] = {}

    def take(entry: archive.Entry) -> None:
        reading = parse_reading(subject, entry.body, entry.time.ToDatetime(UTC))
        if reading and start <= reading.time.ToDatetime(UTC) < end:
            time = reading.time.ToMicroseconds()
            if time not in found or entry.sequence < found[time][0]:
                found[time] = entry.sequence, dict(reading.values)

    async with aclosing(archive.in_stream(platform.bus, READINGS, subject, since=since)) as recent:
        async for entry in recent:
            take(entry)
    record = await platform.sensors(network).read(sensor)
    async with aclosing(archive.in_archives(platform.store, record.archive)) as earlier:
        async for entry in earlier:
            if entry.time.ToDatetime(UTC) < since:
                break
            take(entry)
            await asyncio.sleep(0)  # An archive may hold 100,000, and other calls must go on.
    return {time: values for time, (_, values) in found.items()}


async def archive_old_readings(platform: Platform) -> None:
    """Once the oldest is past its time, all that are past half of it move, so that archives are few."""
    keep = timedelta(days=platform.settings.reading_days)
    now = datetime.now(UTC)
    stream = (await platform.bus.ask(f"STREAM.INFO.{READINGS}"))["state"]
    if not stream["messages"] or datetime.fromisoformat(stream["first_ts"]) > now - keep:
        return
    through = min(stream["last_seq"], await archive.handled_through(platform.bus, READINGS, ALARMS))
    async with aclosing(
        archive.in_stream(platform.bus, READINGS, ">", since=now - keep / 2)
    ) as recent:
        if first_to_stay := await anext(recent, None):
            through = min(through, first_to_stay.sequence - 1)
    if through < stream["first_seq"]:
        return
    for subject in await platform.bus.subjects(READINGS, ">"):
        network, sensor = subject.split(".")[2:]
        if is_key(network) and is_key(sensor):  # Else no sensor can have that name.
            await archive.copy_to_store(
                platform, platform.sensors(network), sensor, READINGS, subject, through
            )
    await platform.bus.remove_through(READINGS, through)
