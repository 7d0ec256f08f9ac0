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
from urbanloom.runtime.bus import JOBS, Bus, persist
from urbanloom.runtime.logs import current_trace
from urbanloom.runtime.operation_index import OperationIndex
from urbanloom.runtime.operations import Operations, new_operation
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.state import Records
from urbanloom.runtime.store import Store
from urbanloom.runtime.supervisor import Supervisor
from urbanloom.schema.artifacts import is_id, split_name
from urbanloom.schema.messages import digest, find, fingerprint, pack, point_to
from urbanloom.v1.common_pb2 import Artifact, OperationMetadata, Source
from urbanloom.v1.runtime_pb2 import OperationRecord, StudyRecord


class Platform:
    """A replica's access to the shared state, and the changes that start work."""

    def __init__(self, settings: Settings, bus: Bus) -> None:
        self.settings = settings
        self.bus = bus
        self.supervisor = Supervisor(settings.housekeeping_s)
        self.store = Store(settings.store)
        self.operations = Operations(bus)
        self.operation_index = OperationIndex(bus, self.operations)
        self.studies = Records(bus, "study", StudyRecord)
        self._queued_jobs = 0
        self._counted_jobs_at = 0.0
        # These operations are known to exist, which spares asking at each change of a study.
        self._launched: deque[str] = deque(maxlen=1000)

    async def resolve(self, id_or_name: str) -> Artifact:
        """The artifact that has this id, or that this name points to now."""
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
        belongs_to = OperationMetadata(traceparent=current_trace.get())
        return await self.operations.create(new_operation(operation_id, pack(request), belongs_to))

    async def change_study(self, name: str, edit: Callable[[StudyRecord], None]) -> StudyRecord:
        """Edit a study, and start the steps that can then start."""
        now = Timestamp()
        now.GetCurrentTime()
        nonce = uuid.uuid4().hex

        def change(record: StudyRecord) -> None:
            studies.change(record, edit, now=now, nonce=nonce, trace=current_trace.get())

        return await self.studies.update(name, change)

    async def _require_room(self) -> None:
        """Refuse a job if the queues are full. They are counted at most once a second."""
        now = time.monotonic()
        if now - self._counted_jobs_at > 1:
            queues = await persist(lambda: self.bus.js.stream_info(JOBS))
            self._queued_jobs = queues.state.messages
            self._counted_jobs_at = now
        if self._queued_jobs >= self.settings.max_queued:
            raise LimitError(
                f"The queues hold {self._queued_jobs:,} jobs, and URBANLOOM_MAX_QUEUED allows no "
                "more. Try again later."
            )

    async def launch(self, record: StudyRecord) -> None:
        """Make sure that each running step's operation exists. Safe to repeat, in any order."""
        for job in studies.running_jobs(record):
            if job.name not in self._launched:
                await self.operations.create(job)
                self._launched.append(job.name)
