"""The RPCs for live sensors."""

import asyncio
import tempfile
from collections.abc import AsyncIterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from urbanloom.air.live.alarms import watch_limits
from urbanloom.air.live.raw import archive_old_readings, check_reading, subject_of, values_between
from urbanloom.air.live.streams import sensor_records
from urbanloom.errors import InputError, NotFoundError, some
from urbanloom.formats.source import Source
from urbanloom.runtime import studies
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.rpc import Call
from urbanloom.schema.messages import digest, point_to, to_json_line
from urbanloom.schema.studies import split_input
from urbanloom.v1 import air_pb2 as pb

_IN_FLIGHT = 100


class Live:
    """The live methods of air.proto. See runtime.hooks.LiveService."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._calibration = lru_cache(256)(self._read_calibration)
        # Exports have a thread of their own, since they could fill those that the store uses.
        self._exporter = ThreadPoolExecutor(1)

    async def register_sensor(
        self, request: pb.AirServiceRegisterSensorRequest, _: Call
    ) -> pb.AirServiceRegisterSensorResponse:
        sensor = request.sensor
        subject = subject_of(sensor.network, sensor.name)
        if sensor.HasField("calibration") == bool(sensor.channel):
            raise InputError("Give a sensor either a calibration or a channel.")
        can_clear = sensor.HasField("limit") and sensor.clear_below <= sensor.limit
        if sensor.HasField("clear_below") and not can_clear:
            raise InputError("clear_below needs a limit, and cannot be above it.")

        if sensor.HasField("calibration"):
            point_to(sensor.calibration, await self._platform.resolve(sensor.calibration.file))
            # A file that is no calibration is refused now, and not at the first reading.
            await asyncio.to_thread(self._calibration, sensor.calibration.file)
        records = sensor_records(self._platform, sensor.network)
        await records.update(sensor.name, lambda record: record.sensor.CopyFrom(sensor))
        return pb.AirServiceRegisterSensorResponse(subject=subject)

    async def send_readings(
        self, stream: AsyncIterator[pb.AirServiceSendReadingsRequest], _: Call
    ) -> pb.AirServiceSendReadingsResponse:
        count = 0
        async for request in stream:
            for reading in request.readings:
                check_reading(reading, datetime.now(UTC))
            for first in range(0, len(request.readings), _IN_FLIGHT):
                batch = request.readings[first : first + _IN_FLIGHT]
                await asyncio.gather(*map(self._store, batch))
            count += len(request.readings)
        return pb.AirServiceSendReadingsResponse(count=count)

    async def export_readings(
        self, request: pb.AirServiceExportReadingsRequest, _: Call
    ) -> pb.AirServiceExportReadingsResponse:
        target = split_input(request.name) if request.name else None
        subject_of(request.network, "any")  # This checks the network's name.
        records = sensor_records(self._platform, request.network)
        start = request.start.ToDatetime(UTC)
        end = request.end.ToDatetime(UTC)
        in_export_thread = partial(asyncio.get_running_loop().run_in_executor, self._exporter)

        hours = []
        places = {}
        silent = []
        for name in await records.keys():
            record = await records.read(name)
            if not record.HasField("sensor"):
                continue  # It has archived readings, but is not registered.
            raw = await values_between(self._platform, request.network, name, start, end)
            if raw:
                hours.append(await in_export_thread(self._by_hour, record.sensor, raw))
                places[name] = (record.sensor.point.lat, record.sensor.point.lon)
            else:
                silent.append(name)
        if not hours:
            raise NotFoundError(
                f"No registered sensor of the network '{request.network}' has readings in that "
                "time."
            )

        means, readings = await in_export_thread(self._keep_means, hours, places)
        response = pb.AirServiceExportReadingsResponse(means=means, readings=readings)
        if silent:
            response.warnings.append(f"These sensors have no readings: {some(silent, 20)}.")
        if target:
            study, path = target
            move_input = partial(studies.move_input, study=study, path=path, artifact=means)
            if not studies.exists(await self._platform.change_study(study, move_input)):
                response.warnings.append(f"There is no study '{study}' yet, so nothing runs.")
        return response

    async def keep_up(self) -> None:
        archiving = partial(archive_old_readings, self._platform)
        async with self._platform.supervisor.repeating("archiving readings", archiving):
            await watch_limits(self._platform, self._value)

    async def _store(self, reading: pb.Reading) -> None:
        subject = subject_of(reading.network, reading.sensor)
        body = to_json_line(reading).encode()
        await self._platform.bus.append(subject, body, message_id=digest(body))

    def _value(self, sensor: pb.Sensor, reading: pb.Reading) -> float:
        from urbanloom.air.sensors.readings import values_of

        return float(values_of([reading.values], self._calibration_of(sensor), sensor.channel)[0])

    def _by_hour(self, sensor: pb.Sensor, raw: dict[int, dict[str, float]]) -> Any:
        from urbanloom.air.sensors.readings import by_hour

        return by_hour(sensor.name, raw, self._calibration_of(sensor), sensor.channel)

    def _calibration_of(self, sensor: pb.Sensor) -> Any:
        if not sensor.HasField("calibration"):
            return None
        return self._calibration(sensor.calibration.file)

    def _read_calibration(self, artifact_id: str) -> Any:
        from urbanloom.air.sensors.correction import read_calibration

        with tempfile.TemporaryDirectory() as folder:
            path = self._platform.store.fetch(artifact_id, Path(folder))
            return read_calibration(Source(path, "calibration"))

    def _keep_means(self, hours: list[Any], places: dict[str, tuple[float, float]]) -> list[Any]:
        from urbanloom.air.sensors.readings import write_means

        with tempfile.TemporaryDirectory() as folder:
            paths = write_means(hours, places, Path(folder))
            return [self._platform.store.add(path) for path in paths]
