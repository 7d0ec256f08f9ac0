"""The catalog's RPCs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import aclosing
from dataclasses import asdict
from datetime import UTC, datetime, timedelta

from urbanloom.catalog import transfer
from urbanloom.catalog.cleanup import clean_up
from urbanloom.errors import InputError, NotFoundError, suggest
from urbanloom.runtime import events, studies
from urbanloom.runtime.operations import is_done, key_of
from urbanloom.runtime.operations_api import page_start
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.rpc import Call, whole
from urbanloom.schema.artifacts import ids_in, is_id
from urbanloom.schema.studies import make_study, parse_study, split_input
from urbanloom.schema.wiring import files
from urbanloom.v1 import catalog_pb2 as pb
from urbanloom.v1.common_pb2 import Artifact
from urbanloom.v1.runtime_pb2 import StudyRecord

_KEEP_DAYS = 30
_SETTLED = timedelta(days=1)  # By then, all that an operation's end causes has been done.
_HISTORY_PAGE = 500


class Catalog:
    def __init__(self, platform: Platform) -> None:
        self._platform, self._store = platform, platform.store

    async def upload(
        self, stream: AsyncIterator[pb.CatalogServiceUploadRequest], call: Call
    ) -> pb.CatalogServiceUploadResponse:
        pieces = whole(stream, call)
        first = await anext(pieces, pb.CatalogServiceUploadRequest())
        if first.name:
            study, path = split_input(first.name)
        artifact = await transfer.receive(self._store, first, pieces)
        if first.name:
            await self._platform.change_study(study, lambda r: studies.move_input(r, study, path, artifact))
        return pb.CatalogServiceUploadResponse(artifact=artifact)

    async def download(
        self, request: pb.CatalogServiceDownloadRequest, _: Call
    ) -> AsyncIterator[pb.CatalogServiceDownloadResponse]:
        async for piece in transfer.send(self._store, await self._platform.resolve(request.artifact)):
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
            study = make_study(request.name or parsed.name, parsed.steps, request.description or parsed.description)
        else:
            study = make_study(request.name, request.steps, request.description)
        for file in filter(is_id, (file for step in study.steps for file in files(step))):
            await self._platform.resolve(file)
        inputs = {}
        for path, given in request.inputs.items():
            stored = await self._platform.resolve(given.id)
            filename = given.filename or path.rpartition("/")[2]
            inputs[path] = Artifact(id=stored.id, filename=filename, size_bytes=stored.size_bytes)
        record = await self._platform.change_study(study.name, lambda r: studies.apply(r, study, inputs))
        return pb.CatalogServiceApplyStudyResponse(study=await self._show(record, study.name))

    async def get_study(self, request: pb.CatalogServiceGetStudyRequest, _: Call) -> pb.CatalogServiceGetStudyResponse:
        record = await self._platform.studies.read(request.name)
        return pb.CatalogServiceGetStudyResponse(study=await self._show(record, request.name))

    async def wait_study(
        self, request: pb.CatalogServiceWaitStudyRequest, _: Call
    ) -> pb.CatalogServiceWaitStudyResponse:
        record = await self._platform.studies.wait(
            request.name,
            lambda record: record.study.settled or not record.HasField("study"),
            request.timeout_s if request.HasField("timeout_s") else None,
        )
        return pb.CatalogServiceWaitStudyResponse(study=await self._show(record, request.name))

    async def list_studies(
        self, request: pb.CatalogServiceListStudiesRequest, _: Call
    ) -> pb.CatalogServiceListStudiesResponse:
        return pb.CatalogServiceListStudiesResponse(names=[record.study.name for record in await self._studies()])

    async def list_history(
        self, request: pb.CatalogServiceListHistoryRequest, _: Call
    ) -> pb.CatalogServiceListHistoryResponse:
        await self._require(await self._platform.studies.read(request.name), request.name)
        page = pb.CatalogServiceListHistoryResponse()
        async for sequence, record in self._platform.studies.appends(request.name, page_start(request.page_token)):
            for event in record.events:
                if (data := event.data).name:
                    page.moves.add(name=data.name, artifact=data.artifact, revision=data.revision, time=event.time)
            if len(page.moves) >= _HISTORY_PAGE:
                page.next_page_token = str(sequence)
                break
        return page

    async def delete_study(
        self, request: pb.CatalogServiceDeleteStudyRequest, _: Call
    ) -> pb.CatalogServiceDeleteStudyResponse:
        await self._require(await self._platform.studies.read(request.name), request.name)
        await self._platform.change_study(request.name, studies.delete)
        return pb.CatalogServiceDeleteStudyResponse()

    async def watch_events(
        self, request: pb.CatalogServiceWatchEventsRequest, call: Call
    ) -> AsyncIterator[pb.CatalogServiceWatchEventsResponse]:
        bus = self._platform.bus
        after = request.after_sequence if request.HasField("after_sequence") else await events.last_sequence(bus)
        # From here on no event is missed, and a client can wait for these headers to know it.
        await call.send_initial_metadata((("urbanloom-after-sequence", str(after)),))
        async with aclosing(events.follow(bus, request.subject, after)) as stream:
            async for sequence, event in stream:
                yield pb.CatalogServiceWatchEventsResponse(event=event, sequence=sequence)

    async def clean_up(self, request: pb.CatalogServiceCleanUpRequest, _: Call) -> pb.CatalogServiceCleanUpResponse:
        now = datetime.now(UTC)
        keep_since = now - timedelta(days=request.keep_days if request.HasField("keep_days") else _KEEP_DAYS)
        by_operation, parents, old = dict[str, set[str]](), dict[str, str](), set[str]()
        async for _sequence, record in self._platform.operations.records.appends():
            by_operation[record.name], parents[record.name] = ids_in(record.SerializeToString()), record.metadata.parent
            if is_done(record) and record.metadata.end_time.ToDatetime(UTC) < keep_since:
                del by_operation[record.name]
                if record.metadata.end_time.ToDatetime(UTC) < now - _SETTLED:
                    old.add(record.name)
        standing = [record.study for record in await self._studies()]
        by_study = [ids_in(study.SerializeToString()) for study in standing]
        # A step's result is in its operation, and a parent reads its children's.
        old -= {step.operation for study in standing for step in study.steps} | {
            name for name in old if parents[name] in by_operation
        }
        for name in old:
            await self._platform.operations.records.forget(key_of(name))
        by_sensor = [ids_in(record.SerializeToString()) for record in await self._platform.all_sensors()]
        in_use: set[str] = set().union(*by_operation.values(), *by_study, *by_sensor)
        tally = await asyncio.to_thread(clean_up, self._store, in_use, keep_since=keep_since, now=now)
        return pb.CatalogServiceCleanUpResponse(**asdict(tally), forgotten=len(old))

    async def _studies(self) -> list[StudyRecord]:
        records = [await self._platform.studies.read(name) for name in await self._platform.studies.keys()]
        return [record for record in records if record.HasField("study")]

    async def _require(self, record: StudyRecord, name: str) -> None:
        if not record.HasField("study"):
            known = [other.study.name for other in await self._studies()]
            raise NotFoundError(f"There is no study '{name}'. {suggest(name, known)}")

    async def _show(self, record: StudyRecord, name: str) -> pb.Study:
        await self._require(record, name)
        await self._platform.launch(record)  # No client may see the name of an operation that is not there.
        for step in record.study.steps:
            if step.state == pb.Step.STATE_RUNNING:
                step.progress.CopyFrom(self._platform.operations.progress(step.operation))
        return record.study
