"""The catalog's RPCs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from functools import partial

from urbanloom.catalog import transfer
from urbanloom.catalog.cleanup import clean_up
from urbanloom.catalog.history import history_page
from urbanloom.catalog.housekeeping import keep_house, shorten_state
from urbanloom.errors import InputError, NotFoundError, suggest
from urbanloom.runtime import events, studies
from urbanloom.runtime.bus import STATE, stored
from urbanloom.runtime.operations import is_done
from urbanloom.runtime.operations_api import page_start
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.rpc import Call, send_headers, whole
from urbanloom.runtime.streams import service_streams
from urbanloom.schema.artifacts import ids_in, is_id
from urbanloom.schema.studies import make_study, parse_study, split_input
from urbanloom.schema.wiring import files
from urbanloom.v1 import catalog_pb2 as pb
from urbanloom.v1.common_pb2 import Artifact
from urbanloom.v1.runtime_pb2 import OperationRecord, StudyRecord

_KEEP_DAYS = 30


class Live:
    """The catalog's methods, which catalog.proto describes. See runtime.hooks.LiveService."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._store = platform.store

    async def upload(
        self, stream: AsyncIterator[pb.CatalogServiceUploadRequest], call: Call
    ) -> pb.CatalogServiceUploadResponse:
        pieces = whole(stream, call)
        first = await anext(pieces, pb.CatalogServiceUploadRequest())
        if first.name:
            study, path = split_input(first.name)
        artifact = await transfer.receive(self._store, first, pieces)
        if not first.name:
            return pb.CatalogServiceUploadResponse(artifact=artifact)

        move_input = partial(studies.move_input, study=study, path=path, artifact=artifact)
        record = await self._platform.change_study(study, move_input)
        awaits_study = not studies.exists(record)
        return pb.CatalogServiceUploadResponse(artifact=artifact, awaits_study=awaits_study)

    async def download(
        self, request: pb.CatalogServiceDownloadRequest, _: Call
    ) -> AsyncIterator[pb.CatalogServiceDownloadResponse]:
        artifact = await self._platform.resolve(request.artifact)
        async for piece in transfer.send(self._store, artifact):
            yield piece

    async def get_artifact(
        self, request: pb.CatalogServiceGetArtifactRequest, _: Call
    ) -> pb.CatalogServiceGetArtifactResponse:
        artifact = await self._platform.resolve(request.artifact)
        record = await asyncio.to_thread(self._store.describe, artifact.id)
        provenance = record.provenance if record.HasField("provenance") else None
        return pb.CatalogServiceGetArtifactResponse(artifact=artifact, provenance=provenance)

    async def apply_study(
        self, request: pb.CatalogServiceApplyStudyRequest, _: Call
    ) -> pb.CatalogServiceApplyStudyResponse:
        if request.toml and request.steps:
            raise InputError("Give toml or steps, not both.")
        if request.toml:
            parsed = parse_study(request.toml, default_name=request.name)
            study = make_study(
                request.name or parsed.name, parsed.steps, request.description or parsed.description
            )
        else:
            study = make_study(request.name, request.steps, request.description)

        for step in study.steps:
            for file in filter(is_id, files(step)):
                await self._platform.resolve(file)  # This raises if it is not stored.
        inputs = {}
        for path, given in request.inputs.items():
            found = await self._platform.resolve(given.id)
            filename = given.filename or path.rpartition("/")[2]
            inputs[path] = Artifact(id=found.id, filename=filename, size_bytes=found.size_bytes)

        study.origin = request.origin
        expected = request.expected_revision if request.HasField("expected_revision") else None
        record = await self._platform.change_study(
            study.name, lambda record: studies.apply(record, study, inputs, expected)
        )
        return pb.CatalogServiceApplyStudyResponse(study=await self._show(record, study.name))

    async def get_study(
        self, request: pb.CatalogServiceGetStudyRequest, _: Call
    ) -> pb.CatalogServiceGetStudyResponse:
        record = await self._platform.studies.read(request.name)
        return pb.CatalogServiceGetStudyResponse(study=await self._show(record, request.name))

    async def wait_study(
        self, request: pb.CatalogServiceWaitStudyRequest, _: Call
    ) -> pb.CatalogServiceWaitStudyResponse:
        record = await self._platform.studies.wait(
            request.name,
            lambda record: record.study.settled or not studies.exists(record),
            request.timeout_s if request.HasField("timeout_s") else None,
        )
        return pb.CatalogServiceWaitStudyResponse(study=await self._show(record, request.name))

    async def list_studies(
        self, request: pb.CatalogServiceListStudiesRequest, _: Call
    ) -> pb.CatalogServiceListStudiesResponse:
        names = await self._names(awaited=request.awaited)
        return pb.CatalogServiceListStudiesResponse(names=names)

    async def list_history(
        self, request: pb.CatalogServiceListHistoryRequest, _: Call
    ) -> pb.CatalogServiceListHistoryResponse:
        await self._require_names(request.name)
        return await history_page(self._platform, request.name, page_start(request.page_token))

    async def delete_study(
        self, request: pb.CatalogServiceDeleteStudyRequest, _: Call
    ) -> pb.CatalogServiceDeleteStudyResponse:
        await self._require_names(request.name)
        await self._platform.change_study(request.name, studies.delete)
        return pb.CatalogServiceDeleteStudyResponse()

    async def watch_events(
        self, request: pb.CatalogServiceWatchEventsRequest, call: Call
    ) -> AsyncIterator[pb.CatalogServiceWatchEventsResponse]:
        bus = self._platform.bus
        if request.HasField("after_sequence"):
            after = request.after_sequence
        else:
            after = await events.last_sequence(bus)
        # From here on no event is missed, and a client can wait for these headers to know it.
        await send_headers(call, ("urbanloom-after-sequence", str(after)))
        async with aclosing(events.follow(bus, request.subject, after)) as stream:
            async for sequence, event in stream:
                yield pb.CatalogServiceWatchEventsResponse(event=event, sequence=sequence)

    async def clean_up(
        self, request: pb.CatalogServiceCleanUpRequest, _: Call
    ) -> pb.CatalogServiceCleanUpResponse:
        now = datetime.now(UTC)
        keep_days = request.keep_days if request.HasField("keep_days") else _KEEP_DAYS
        keep_since = now - timedelta(days=keep_days)
        forgotten = await shorten_state(self._platform, keep_since)
        in_use = await self._artifacts_in_use(keep_since)
        counts = await asyncio.to_thread(
            clean_up, self._store, in_use, keep_since=keep_since, now=now
        )
        return pb.CatalogServiceCleanUpResponse(**asdict(counts), forgotten=forgotten)

    async def keep_up(self) -> None:
        chore = partial(keep_house, self._platform)
        async with self._platform.supervisor.repeating("housekeeping", chore):
            await asyncio.Future()  # Until the replica stops.

    async def _artifacts_in_use(self, keep_since: datetime) -> set[str]:
        """The ids in recent operations, in studies, and in the services' own records."""
        bus = self._platform.bus
        by_operation: dict[str, set[str]] = {}
        subjects = f"{self._platform.operations.records.prefix}*"
        async with aclosing(stored(bus, STATE, subjects)) as appends:
            async for append in appends:
                operation = OperationRecord.FromString(append.data)
                by_operation[operation.name] = ids_in(append.data)
                if is_done(operation) and operation.metadata.end_time.ToDatetime(UTC) < keep_since:
                    del by_operation[operation.name]
        in_use: set[str] = set().union(*by_operation.values())

        for record in await self._records():
            in_use |= ids_in(record.study.SerializeToString() + record.archive.encode())

        for stream in (await service_streams(bus)).of_records:
            async for body in bus.last_bodies(stream):
                in_use |= ids_in(body)
        return in_use

    async def _records(self) -> list[StudyRecord]:
        records = self._platform.studies
        return [await records.read(name) for name in await records.keys()]

    async def _names(self, *, awaited: bool = False) -> list[str]:
        """The names of the studies, or else of those that only uploaded inputs have named yet."""
        named = [record for record in await self._records() if record.HasField("study")]
        if awaited:
            return [record.study.name for record in named if not studies.exists(record)]
        return [record.study.name for record in named if studies.exists(record)]

    async def _not_found(self, name: str) -> NotFoundError:
        return NotFoundError(f"There is no study '{name}'. {suggest(name, await self._names())}")

    async def _require_names(self, name: str) -> None:
        """Raise NotFoundError unless there is a study of this name, or inputs that await one."""
        if not (await self._platform.studies.read(name)).HasField("study"):
            raise await self._not_found(name)

    async def _show(self, record: StudyRecord, name: str) -> pb.Study:
        if not studies.exists(record):
            raise await self._not_found(name)
        # No client may see the name of an operation that is not there yet.
        await self._platform.launch(record)
        for step in record.study.steps:
            if step.state == pb.Step.STATE_RUNNING:
                step.progress.CopyFrom(self._platform.operations.progress(step.operation))
        return record.study
