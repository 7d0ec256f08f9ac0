"""Operations: create them, change them, wait for them."""

from collections import OrderedDict
from collections.abc import Callable

from google.longrunning import operations_pb2
from google.protobuf import any_pb2
from google.rpc import status_pb2
from nats.aio.msg import Msg

from urbanloom.errors import CancelledError, NotFoundError
from urbanloom.runtime.bus import Bus
from urbanloom.runtime.state import Records
from urbanloom.schema.messages import clone, pack
from urbanloom.schema.services import method_taking
from urbanloom.schema.status import to_status
from urbanloom.v1.common_pb2 import OperationMetadata, Progress
from urbanloom.v1.runtime_pb2 import OperationRecord

QUEUED = OperationMetadata.STATE_QUEUED
RUNNING = OperationMetadata.STATE_RUNNING
WAITING = OperationMetadata.STATE_WAITING
SUCCEEDED = OperationMetadata.STATE_SUCCEEDED
FAILED = OperationMetadata.STATE_FAILED
CANCELLED = OperationMetadata.STATE_CANCELLED
_PREFIX = "operations/"
_REMEMBERED_PROGRESS = 10_000


def new_operation(
    operation_id: str, request: any_pb2.Any, belongs_to: OperationMetadata
) -> OperationRecord:
    """The record of a queued operation. `belongs_to` gives its study, step, parent and trace."""
    metadata = clone(belongs_to)
    metadata.method = method_taking(request.TypeName()).name
    metadata.state = QUEUED
    return OperationRecord(name=_PREFIX + operation_id, metadata=metadata, request=request)


def is_done(record: OperationRecord) -> bool:
    return record.metadata.state in (SUCCEEDED, FAILED, CANCELLED)


def succeed(record: OperationRecord, response: any_pb2.Any, *, cached: bool) -> None:
    record.metadata.state = SUCCEEDED
    record.metadata.cached = cached
    record.metadata.end_time.GetCurrentTime()
    record.response.CopyFrom(response)


def fail(
    record: OperationRecord, error: status_pb2.Status, state: OperationMetadata.State = FAILED
) -> None:
    record.metadata.state = state
    record.metadata.end_time.GetCurrentTime()
    record.error.CopyFrom(error)


def key_of(name: str) -> str:
    """An operation's id, which is the key of its record."""
    return name.removeprefix(_PREFIX)


class Operations:
    """The platform's operations, as one replica sees them."""

    def __init__(self, bus: Bus) -> None:
        self._bus = bus
        self.records = Records(bus, "operation", OperationRecord)
        self._progress: OrderedDict[str, Progress] = OrderedDict()

    async def create(self, record: OperationRecord) -> OperationRecord:
        """Accept an operation. If its name is taken, return that one."""
        record = clone(record)
        record.metadata.create_time.GetCurrentTime()
        return await self.records.create(key_of(record.name), record)

    async def read(self, name: str) -> OperationRecord:
        return await self.records.read(key_of(name))

    async def update(self, name: str, change: Callable[[OperationRecord], None]) -> OperationRecord:
        """Change an operation that exists and has not ended. An ended one never changes."""

        def change_if_open(record: OperationRecord) -> None:
            if record.version and not is_done(record):
                change(record)

        return await self.records.update(key_of(name), change_if_open)

    async def cancel(self, name: str, reason: str) -> OperationRecord:
        status = to_status(CancelledError(reason))
        return await self.update(name, lambda record: fail(record, status, CANCELLED))

    async def wait(self, name: str, timeout_s: float | None) -> OperationRecord:
        """An operation once it has ended, or as it stands when time is up."""

        def has_ended_or_is_unknown(record: OperationRecord) -> bool:
            return is_done(record) or not record.version

        return await self.records.wait(key_of(name), has_ended_or_is_unknown, timeout_s)

    def show(self, record: OperationRecord, name: str = "") -> operations_pb2.Operation:
        """The operation as a client sees it."""
        if not record.version:
            raise NotFoundError(f"There is no operation '{name}'.")
        metadata = clone(record.metadata)
        if not is_done(record):
            metadata.progress.CopyFrom(self.progress(record.name))
        return operations_pb2.Operation(
            name=record.name,
            metadata=pack(metadata),
            done=is_done(record),
            response=record.response if record.HasField("response") else None,
            error=record.error if record.HasField("error") else None,
        )

    # Progress is not state: it is broadcast, and each replica remembers the latest.

    def progress(self, name: str) -> Progress:
        return self._progress.get(key_of(name), Progress())

    async def report(self, name: str, progress: Progress) -> None:
        """Tell every replica how far an operation has come."""
        subject = f"urbanloom.progress.{key_of(name)}"
        await self._bus.nats.publish(subject, progress.SerializeToString())

    async def report_children(self, parent: OperationRecord, ended: str) -> None:
        """Children run in order, so the place of one that has ended shows its parent's progress."""
        children = list(parent.children)
        if ended in children:
            share = max(children.index(ended) / len(children), self.progress(parent.name).share)
            progress = Progress(share=share, activity=f"{len(children)} child jobs")
            await self.report(parent.name, progress)

    async def listen_for_progress(self) -> None:
        async def remember(message: Msg) -> None:
            key = message.subject.rpartition(".")[2]
            self._progress[key] = Progress.FromString(message.data)
            self._progress.move_to_end(key)
            if len(self._progress) > _REMEMBERED_PROGRESS:
                self._progress.popitem(last=False)

        await self._bus.nats.subscribe("urbanloom.progress.*", cb=remember)
