"""One attempt at an operation: answer it from an earlier result, or see it through a worker."""

import asyncio
import shutil
import tempfile
from collections.abc import Callable
from itertools import count
from pathlib import Path

from google.protobuf import any_pb2

from urbanloom.errors import LimitError, NotFoundError
from urbanloom.runtime import operations
from urbanloom.runtime.bus import MAX_MESSAGE_BYTES
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.pool import Pool, Worker
from urbanloom.runtime.store import CHECKPOINTS, RESULTS
from urbanloom.runtime.tasks import first
from urbanloom.schema.messages import digest, find, fingerprint, unpack
from urbanloom.schema.requests import check
from urbanloom.v1.common_pb2 import Artifact, OperationMetadata, Provenance, Source
from urbanloom.v1.runtime_pb2 import OperationRecord, WorkerCall, WorkerReply

# How an attempt ended, as the change that it asks for in its operation.
Outcome = Callable[[OperationRecord], None]
MAX_CHILDREN = 10_000
_MEMORY_CHECK_S = 0.1
_CHECKS_PER_SEARCH_FOR_CHILDREN = 20


class Attempt:
    """Runs one operation once. Its key in the store is the request with the code's version."""

    def __init__(self, platform: Platform, record: OperationRecord, code_version: str) -> None:
        self._platform = platform
        self._store = platform.store
        self._record = record
        self._code_version = code_version
        self._key = digest(fingerprint(record.request), code_version)
        self._has_checkpoint = False

    async def run(self, pool: Pool) -> Outcome:
        earlier = await asyncio.to_thread(self._earlier_result)
        if earlier:
            return lambda record: operations.succeed(record, earlier, cached=True)

        folder = Path(tempfile.mkdtemp(prefix="job-"))
        try:
            async with pool.worker() as worker:
                last = await first(self._converse(worker, folder), self._watch_memory(worker))
        finally:
            await asyncio.to_thread(shutil.rmtree, folder, ignore_errors=True)

        if last.HasField("error"):
            return lambda record: operations.fail(record, last.error)
        if not last.response.type_url:
            return _wait_for_children
        await asyncio.to_thread(self._keep_result, last.response)
        return lambda record: operations.succeed(record, last.response, cached=False)

    def _earlier_result(self) -> any_pb2.Any | None:
        """The response to the same request and code, if all its outputs are still stored."""
        content = self._store.read(f"{RESULTS}/{self._key}")
        if content is None:
            return None
        response = any_pb2.Any.FromString(content)
        try:
            for artifact in find(unpack(response), Artifact):
                self._store.describe(artifact.id)
        except NotFoundError:
            return None
        return response

    def _keep_result(self, response: any_pb2.Any) -> None:
        if response.ByteSize() + self._record.ByteSize() > MAX_MESSAGE_BYTES / 2:
            raise LimitError(
                "The job's request and response take over 500 kB. Bulk data belongs in a file."
            )
        self._store.write(f"{RESULTS}/{self._key}", response.SerializeToString())
        if self._has_checkpoint:
            self._store.delete(f"{CHECKPOINTS}/{self._key}")

    async def _converse(self, worker: Worker, folder: Path) -> WorkerCall:
        """Answer the worker's calls until its last one."""
        task = WorkerReply.Task(
            request=self._record.request,
            folder=str(folder),
            operation=self._record.name,
            traceparent=self._record.metadata.traceparent,
        )
        worker.send(WorkerReply(task=task))
        while True:
            call = await worker.receive()
            match call.WhichOneof("call"):
                case "response" | "error":
                    return call
                case "progress":
                    await self._platform.operations.report(self._record.name, call.progress)
                case "fan_out":
                    worker.send(await self._fan_out(list(call.fan_out.messages)))
                case _:
                    worker.send(await asyncio.to_thread(self._use_store, call, folder))

    def _use_store(self, call: WorkerCall, folder: Path) -> WorkerReply:
        match call.WhichOneof("call"):
            case "fetch":
                return WorkerReply(path=str(self._store.fetch(call.fetch, folder)))
            case "keep":
                artifact = self._store.add(Path(call.keep), provenance=self._provenance())
                return WorkerReply(artifact=artifact)
            case "save":
                self._has_checkpoint = True
                self._store.write(f"{CHECKPOINTS}/{self._key}", call.save)
                return WorkerReply()
            case _:
                checkpoint = self._store.read(f"{CHECKPOINTS}/{self._key}")
                if checkpoint is not None:
                    self._has_checkpoint = True
                return WorkerReply(checkpoint=checkpoint)

    def _provenance(self) -> Provenance:
        record = self._record
        return Provenance(
            method=record.metadata.method,
            request=record.request,
            code_version=self._code_version,
            operation=record.name,
            inputs=dict.fromkeys(source.file for source in find(unpack(record.request), Source)),
        )

    async def _fan_out(self, requests: list[any_pb2.Any]) -> WorkerReply:
        """The children's responses if all have succeeded; else make sure that they exist."""
        if len(requests) > MAX_CHILDREN:
            raise LimitError(
                f"A job may have {MAX_CHILDREN:,} children at once, not {len(requests):,}."
            )
        parent = self._record
        belongs_to = OperationMetadata(
            parent=parent.name,
            study=parent.metadata.study,
            step=parent.metadata.step,
            revision=parent.metadata.revision,
            traceparent=parent.metadata.traceparent,
        )
        for request in requests:
            check(unpack(request))
        wanted = [
            operations.new_operation(digest(parent.name, fingerprint(request)), request, belongs_to)
            for request in requests
        ]

        def note_children(record: OperationRecord) -> None:
            if record.metadata.attempts == parent.metadata.attempts:
                record.children[:] = [child.name for child in wanted]

        # They are noted first, so that a cancellation reaches every child that comes to exist.
        await self._platform.operations.update(parent.name, note_children)
        children = [await self._platform.operations.create(child) for child in wanted]
        if all(child.metadata.state == operations.SUCCEEDED for child in children):
            responses = [child.response for child in children]
            return WorkerReply(responses=WorkerCall.Batch(messages=responses))
        return WorkerReply()

    async def _watch_memory(self, worker: Worker) -> WorkerCall:
        limit_mb = self._platform.settings.job_memory_mb
        checks = count(1)
        while True:
            await asyncio.sleep(_MEMORY_CHECK_S)
            with_children = next(checks) % _CHECKS_PER_SEARCH_FOR_CHILDREN == 0
            if worker.child.memory_mb(with_children=with_children) > limit_mb:
                raise LimitError(
                    f"The job ran out of memory: it took over {limit_mb:,} MB. "
                    "Give it a smaller input, or raise URBANLOOM_JOB_MEMORY_MB."
                )


def _wait_for_children(record: OperationRecord) -> None:
    record.metadata.state = operations.WAITING
