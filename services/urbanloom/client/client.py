"""Files, jobs, queries, studies and events, through one address."""

import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import suppress
from os import PathLike
from pathlib import Path
from typing import Any, Self

import grpc
from google.longrunning import operations_proto_pb2 as operations_pb2
from google.protobuf.message import Message

from urbanloom.client.connection import Connection, is_outage
from urbanloom.client.files import Upload, write_download
from urbanloom.client.study_files import origin_of
from urbanloom.errors import ConflictError, InputError, NotFoundError
from urbanloom.schema.artifacts import is_id
from urbanloom.schema.messages import find, point_to, unpack
from urbanloom.schema.requests import make_request
from urbanloom.schema.services import CATALOG, find_method, method_taking, services
from urbanloom.schema.status import REQUEST_ID_KEY, to_error
from urbanloom.schema.wiring import input_ids, input_paths, requests_of
from urbanloom.v1 import catalog_pb2 as pb
from urbanloom.v1.common_pb2 import Artifact, Progress, Source
from urbanloom.v1.events_pb2 import Event

_OPERATIONS = operations_pb2.DESCRIPTOR.services_by_name["Operations"].methods_by_name
_CATALOG = services()[CATALOG].descriptor.methods_by_name
_PROGRESS_EVERY_S = 0.2
_LONG_WAIT_S = 20
_READINGS_AT_ONCE = 200


def _could_be_a_name(file: str) -> bool:
    """Whether a text has the form STUDY/STEP/OUTPUT or STUDY/inputs/PATH."""
    parts = file.split("/", 2)
    return len(parts) == 3 and all(parts)


class Client:
    """A platform at `address`, else at URBANLOOM_ADDRESS, else at 127.0.0.1:50051."""

    def __init__(self, address: str = "") -> None:
        self._connection = Connection(address)
        self._applied: dict[str, pb.Study] = {}

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._connection.close()

    def call(self, method: str, /, **fields: Any) -> Any:
        """Run a job or a query, such as "graph.Build", and return its response.

        The fields are written as in a study. An input is a local path, an id or a name. A change
        is a dict with its kind, such as {"kind": "speed_limit", "file": "zone.gpkg", "kmh": 30}.
        """
        found = find_method(method, live=True)
        answer = self.send(self.with_inputs(make_request(found.request, fields)))
        return self.wait(answer.name) if found.is_job else answer

    def stream(self, method: str, /, **fields: Any) -> Iterator[Any]:
        """The responses of a streamed query, such as "thermal.PredictGrid", as they come."""
        found = find_method(method, streamed=True)
        request = self.with_inputs(make_request(found.request, fields))
        responses = self._connection.stub(found.descriptor)(request)
        try:
            yield from responses
        except grpc.RpcError as error:
            raise self._connection.explain(error) from None
        finally:
            responses.cancel()

    def send_pieces(self, method: str, pieces: Iterable[Mapping[str, Any]]) -> Any:
        """Call a live method that takes a stream of requests, and return its response.

        Each piece has the fields of one request. After an outage, all of them are sent again.
        """
        found = find_method(method, streamed=True, live=True)
        if not found.descriptor.client_streaming:
            raise InputError(f"{found.name} takes one request. Call it with Client.stream.")
        requests = [make_request(found.request, fields) for fields in pieces]
        stub = self._connection.stub(found.descriptor)
        return self._connection.attempt(lambda: stub(iter(requests)))

    def send(self, request: Message) -> Any:
        """Call the RPC that takes this request. A job answers at once, with its operation."""
        stub = self._connection.stub(method_taking(request.DESCRIPTOR.full_name).descriptor)
        headers = ((REQUEST_ID_KEY, uuid.uuid4().hex),)  # So that a retry starts no second job.
        return self._connection.attempt(lambda: stub(request, metadata=headers))

    def send_readings(self, readings: Iterable[Mapping[str, Any]]) -> int:
        """Store live readings, and return how many. Sending one again does no harm.

        Each has the keys network, sensor, time and values.
        """
        readings = list(readings)
        starts = range(0, len(readings), _READINGS_AT_ONCE)
        pieces = [{"readings": readings[start : start + _READINGS_AT_ONCE]} for start in starts]
        return int(self.send_pieces("air.SendReadings", pieces).count)

    def operation(self, name: str) -> Any:
        """The google.longrunning.Operation of this name, as it stands now."""
        return self._operations("GetOperation", operations_pb2.GetOperationRequest(name=name))

    def wait(self, name: str, on_progress: Callable[[Progress], None] | None = None) -> Any:
        """An operation's response, once it has ended. If it failed, its error is raised."""
        timeout_s = _PROGRESS_EVERY_S if on_progress else _LONG_WAIT_S
        request = operations_pb2.WaitOperationRequest(name=name)
        request.timeout.FromMilliseconds(int(1000 * timeout_s))
        while True:
            operation = self._operations("WaitOperation", request)
            if operation.done:
                break
            if on_progress:
                on_progress(unpack(operation.metadata).progress)

        if operation.HasField("error"):
            raise to_error(operation.error.code, operation.error.message)
        return unpack(operation.response)

    def cancel(self, name: str) -> None:
        """Cancel an operation, and its child jobs."""
        self._operations("CancelOperation", operations_pb2.CancelOperationRequest(name=name))

    def upload(self, path: str | PathLike[str], name: str = "") -> Artifact:
        """Store a file or a folder.

        With a `name` of the form STUDY/inputs/PATH, the steps that read that input run again.
        """
        upload = Upload.of(Path(path))
        artifact_id = upload.artifact_id()
        if not name:
            with suppress(NotFoundError):
                size_bytes = self.describe(artifact_id).artifact.size_bytes
                return Artifact(id=artifact_id, filename=upload.filename, size_bytes=size_bytes)

        stub = self._connection.stub(_CATALOG["Upload"])
        answer = self._connection.attempt(lambda: stub(upload.pieces(name)))
        if answer.awaits_study:
            warning = f"{name} is stored, but there is no such study, so nothing runs."
            warnings.warn(warning, stacklevel=2)
        artifact: Artifact = answer.artifact
        return artifact

    def download(self, artifact: str, target: str | PathLike[str]) -> Path:
        """Write the file or folder that has this id or name.

        A file replaces `target`. A folder is merged into it, and replaces only files that the
        platform has.
        """
        stub = self._connection.stub(_CATALOG["Download"])
        request = pb.CatalogServiceDownloadRequest(artifact=artifact)
        self._connection.attempt(lambda: write_download(stub(request), Path(target), self._has))
        return Path(target)

    def describe(self, artifact: str) -> pb.CatalogServiceGetArtifactResponse:
        """The artifact that has this id or name, and the job that made it."""
        request = pb.CatalogServiceGetArtifactRequest(artifact=artifact)
        answer: pb.CatalogServiceGetArtifactResponse = self.send(request)
        return answer

    def apply(
        self, study: pb.Study, folder: str | PathLike[str], *, expected_revision: int | None = None
    ) -> pb.Study:
        """Upload a study's inputs, whose paths start from `folder`, and start its steps.

        A different study of this name that came from another file is replaced only if it is at
        `expected_revision`.
        """
        inputs = {path: self._input(path, Path(folder)) for path in input_paths(study)}
        request = pb.CatalogServiceApplyStudyRequest(
            name=study.name,
            description=study.description,
            steps=study.steps,
            inputs=inputs,
            origin=study.origin or origin_of(Path(folder)),
            expected_revision=expected_revision,
        )
        applied: pb.Study = self.send(request).study
        self._applied[study.name] = applied
        return applied

    def wait_study(
        self, name: str, on_progress: Callable[[pb.Study], None] | None = None
    ) -> pb.Study:
        """The study, once no step is running.

        Raises ConflictError if another study replaces the one that this client applied.
        """
        timeout_s = _PROGRESS_EVERY_S if on_progress else _LONG_WAIT_S
        request = pb.CatalogServiceWaitStudyRequest(name=name, timeout_s=timeout_s)
        while True:
            study: pb.Study = self.send(request).study
            self._require_as_applied(study)
            if on_progress:
                on_progress(study)
            if study.settled:
                return study

    def events(self, subject: str = "", *, replay: bool = False) -> Iterator[Event]:
        """Each event from now on, or with `replay` from the first, even through a restart."""
        request = pb.CatalogServiceWatchEventsRequest(
            subject=subject, after_sequence=0 if replay else None
        )

        def open_stream() -> Any:
            stream = self._connection.stub(_CATALOG["WatchEvents"])(request)
            headers = dict(stream.initial_metadata() or ())
            if not headers:
                next(stream)  # This raises the reason why there are none.
            request.after_sequence = int(headers["urbanloom-after-sequence"])
            return stream

        def follow(stream: Any) -> Iterator[Event]:
            while True:
                try:
                    for answer in stream:
                        request.after_sequence = answer.sequence
                        yield answer.event
                except grpc.RpcError as error:
                    if not is_outage(error):
                        raise self._connection.explain(error) from None
                stream = self._connection.attempt(open_stream)

        return follow(self._connection.attempt(open_stream))

    def with_inputs(self, request: Message) -> Message:
        """Upload the local files that a request names, and point it to them."""
        for source in find(request, Source):
            point_to(source, self._input(source.file, Path()))
        return request

    def _input(self, file: str, folder: Path) -> Artifact:
        """A local file if there is one, else whatever has that id or name now."""
        if is_id(file):
            return Artifact(id=file)
        path = folder / Path(file).expanduser()
        if not path.exists() and _could_be_a_name(file):
            with suppress(NotFoundError):
                return self.describe(file).artifact
        return self.upload(path)

    def _has(self, artifact_id: str) -> bool:
        try:
            self.describe(artifact_id)
        except NotFoundError:
            return False
        return True

    def _require_as_applied(self, study: pb.Study) -> None:
        applied = self._applied.get(study.name, study)
        has_other_inputs = study.origin != applied.origin and input_ids(study) != input_ids(applied)
        if has_other_inputs or requests_of(study) != requests_of(applied):
            del self._applied[study.name]
            raise ConflictError(
                f"The study '{study.name}' was replaced after you applied it, so its results are "
                "not yours. Give your study a name of its own."
            )

    def _operations(self, method: str, request: Message) -> Any:
        return self._connection.attempt(lambda: self._connection.stub(_OPERATIONS[method])(request))
