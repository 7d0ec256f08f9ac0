"""What every part of a replica shares: the bus, the store, and the records."""

import asyncio
import time
import uuid
from collections import deque
from collections.abc import Callable

from google.protobuf.message import Message
from google.protobuf.timestamp_pb2 import Timestamp

from urbanloom.errors import LimitError, NotFoundError, suggest
from urbanloom.runtime import studies
from urbanloom.runtime.bus import JOBS, SENSORS, Bus, persist
from urbanloom.runtime.logs import current_trace
from urbanloom.runtime.operation_index import OperationIndex
from urbanloom.runtime.operations import Operations, new_operation
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.state import Records
from urbanloom.runtime.store import Store
from urbanloom.runtime.supervisor import Supervisor
from urbanloom.schema.artifacts import is_id, split_name
from urbanloom.schema.messages import digest, find, fingerprint, pack, point_to
from urbanloom.v1.air_pb2 import SensorRecord
from urbanloom.v1.common_pb2 import Artifact, OperationMetadata, Source
from urbanloom.v1.runtime_pb2 import OperationRecord, StudyRecord


class Platform:
    def __init__(self, settings: Settings, bus: Bus) -> None:
        self.settings = settings
        self.bus = bus
        self.supervisor = Supervisor(settings.housekeeping_s)
        self.store = Store(settings.store)
        self.operations = Operations(bus)
        self.operation_index = OperationIndex(bus, self.operations)
        self.studies = Records(bus, "study", StudyRecord)
        self._queued = (0.0, 0)  # When they were counted, and how many jobs.
        self._launched: deque[str] = deque(
            maxlen=1000
        )  # Spares asking again at each change of a study.

    def sensors(self, network: str) -> Records[SensorRecord]:
        return Records(self.bus, network, SensorRecord, SENSORS)

    async def all_sensors(self) -> list[SensorRecord]:
        keys = (subject.split(".")[2:] for subject in await self.bus.subjects(SENSORS, ">"))
        return [await self.sensors(network).read(name) for network, name in keys]

    async def resolve(self, id_or_name: str) -> Artifact:
        if is_id(id_or_name):
            return (await asyncio.to_thread(self.store.describe, id_or_name)).artifact
        study, _, _ = split_name(id_or_name)
        known = studies.names((await self.studies.read(study)).study)
        if id_or_name not in known:
            hint = suggest(id_or_name, known) if known else f"There is no study '{study}'."
            raise NotFoundError(f"Nothing has the name '{id_or_name}'. {hint}")
        return known[id_or_name]

    async def submit(self, request: Message, request_id: str = "") -> OperationRecord:
        """Accept a job. A repeat with the same `request_id` gets the first call's operation."""
        as_sent = fingerprint(pack(request))
        for source in find(request, Source):
            point_to(source, await self.resolve(source.file))
        await self._require_room()
        operation_id = digest(request_id, as_sent) if request_id else uuid.uuid4().hex
        return await self.operations.create(
            new_operation(
                operation_id, pack(request), OperationMetadata(traceparent=current_trace.get())
            )
        )

    async def change_study(self, name: str, edit: Callable[[StudyRecord], None]) -> StudyRecord:
        now, nonce = Timestamp(), uuid.uuid4().hex
        now.GetCurrentTime()
        return await self.studies.update(
            name,
            lambda record: studies.change(
                record, edit, now=now, nonce=nonce, trace=current_trace.get()
            ),
        )

    async def _require_room(self) -> None:
        """Looks at most once a second, since the limit need not be exact."""
        if time.monotonic() - self._queued[0] > 1:
            self._queued = (
                time.monotonic(),
                (await persist(lambda: self.bus.js.stream_info(JOBS))).state.messages,
            )
        if self._queued[1] >= self.settings.max_queued:
            raise LimitError(
                f"The queues hold {self._queued[1]:,} jobs, and URBANLOOM_MAX_QUEUED allows no more. Try again later."
            )

    async def launch(self, record: StudyRecord) -> None:
        """Make sure that each running step's operation exists. Safe to repeat, in any order."""
        for job in studies.running_jobs(record):
            if job.name not in self._launched:
                await self.operations.create(job)
                self._launched.append(job.name)
