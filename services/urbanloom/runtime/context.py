"""What a handler in service.py is given beside its request."""

import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import replace
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any, TypeVar

from google.protobuf.message import Message

from urbanloom.city.changes import Change
from urbanloom.formats.source import Source
from urbanloom.schema.messages import given, pack, unpack
from urbanloom.schema.requests import inputs_of, settings_of, unit_of
from urbanloom.schema.services import Method, Service
from urbanloom.v1 import changes_pb2, common_pb2
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

T = TypeVar("T")
_PROGRESS_EVERY_S = 0.1
_CHECKPOINT_EVERY_S = 5


def local_source(source: common_pb2.Source, path: Path, declared_unit: str = "") -> Source:
    """A request's input as the readers take it, with its file at `path`."""
    options = given(source)
    del options["file"]
    options["keep"] = {column: kept.values[:] for column, kept in source.keep.items()}
    return Source(path, declared_unit=declared_unit, **options)


class Context(ABC):
    """A query's view of the platform. A job has all of it too, so a query can be a study's step."""

    # The inputs of the request in hand, each with the unit that its field declares.
    _declared: Sequence[tuple[common_pb2.Source, str]] = ()
    # Those that the handler has asked for, each with its local file.
    _opened: Sequence[tuple[common_pb2.Source, Source]] = ()

    def begin(self, request: Message) -> None:
        """Start on a request."""
        self._declared = [(source, unit_of(field)) for field, source in inputs_of(request)]
        self._opened = ()

    def finish(self) -> None:
        """Refuse any key of an input that no reader has acted on."""
        for _, local in self._opened:
            local.refuse_unused()

    def input(self, source: common_pb2.Source) -> Source:
        """A request's input, as a local file that formats/ can read."""
        unit = next((unit for known, unit in self._declared if known is source), "")
        local = local_source(source, self._fetch(source.file), unit)
        for known, earlier in self._opened:
            if known is source:
                return replace(local, used=earlier.used)
        self._opened = [*self._opened, (source, local)]
        return local

    def _read(self, source: common_pb2.Source, read: Callable[..., T], *arguments: Hashable) -> T:
        """Read an input for `load`. A model in memory is not read again, so judge its keys now."""
        local = self.input(source)
        result = read(local, *arguments)
        local.refuse_unused()
        return result

    def optional_input(self, source: common_pb2.Source) -> Source | None:
        """As `input`, or None if the request does not give it."""
        return self.input(source) if source.file else None

    def inputs(self, request: Any, *names: str) -> dict[str, Any]:
        """Those of these inputs that the request has, for keyword arguments."""
        return {
            name: self.input(getattr(request, name)) for name in names if request.HasField(name)
        }

    def changes(self, changes: Iterable[changes_pb2.Change]) -> list[Change]:
        """A request's changes to the city, each with its place as a local file."""
        return [
            Change(
                kind=change.kind,
                place=self.optional_input(change.place),
                settings=given(settings_of(change)),
                **given(change, "streets", "start_hour", "duration_h", "price_eur"),
            )
            for change in changes
        ]

    @abstractmethod
    def load(self, source: common_pb2.Source, read: Callable[..., T], *arguments: Hashable) -> T:
        """The result of `read(input, *arguments)`.

        A query's worker keeps it in memory for later queries, so the caller must never change it.
        """

    @abstractmethod
    def _fetch(self, artifact_id: str) -> Path: ...


class AwaitingChildren(BaseException):
    """Ends an attempt. Not an Exception, so that no handler catches it by accident."""


class Job(Context):
    """A job's view of the platform, from inside its worker."""

    def __init__(
        self, folder: Path, tell: Callable[[WorkerCall], None], hear: Callable[[], WorkerReply]
    ) -> None:
        self.folder = folder  # Empty at the start of each attempt.
        self._tell = tell
        self._hear = hear
        self._last_progress_at = 0.0
        self._last_activity = ""
        self._last_save = time.monotonic()

    def load(self, source: common_pb2.Source, read: Callable[..., T], *arguments: Hashable) -> T:
        return self._read(source, read, *arguments)

    def keep(self, path: Path) -> common_pb2.Artifact:
        """Store a file or a folder that the job wrote, for its response or a child's request."""
        return self._ask(WorkerCall(keep=str(path))).artifact

    def progress(self, share: float, activity: str = "") -> None:
        """Say how far the job has come. Cheap enough to call in a loop."""
        is_due = time.monotonic() - self._last_progress_at > _PROGRESS_EVERY_S
        if is_due or activity != self._last_activity:
            self._last_progress_at = time.monotonic()
            self._last_activity = activity
            self._tell(WorkerCall(progress=common_pb2.Progress(share=share, activity=activity)))

    def save(self, checkpoint: bytes) -> None:
        """Keep a checkpoint for any later attempt at the same request."""
        self._ask(WorkerCall(save=checkpoint))
        self._last_save = time.monotonic()

    def save_now_and_then(self, checkpoint: Callable[[], bytes]) -> None:
        """Make and keep a checkpoint if some seconds have passed. Cheap enough for a loop."""
        if time.monotonic() - self._last_save > _CHECKPOINT_EVERY_S:
            self.save(checkpoint())

    def restore(self) -> bytes | None:
        """The last checkpoint, if an earlier attempt left one."""
        reply = self._ask(WorkerCall(restore=True))
        return reply.checkpoint if reply.HasField("checkpoint") else None

    def map(self, requests: Sequence[Message]) -> list[Any]:
        """Run requests as child jobs, and return their responses in order.

        Until they have ended, this ends the attempt and frees the worker, so nothing can deadlock.
        The handler then runs again from its start, and must ask for the same requests.
        """
        reply = self._ask(WorkerCall(fan_out=WorkerCall.Batch(messages=map(pack, requests))))
        if not reply.HasField("responses"):
            raise AwaitingChildren
        return [unpack(response) for response in reply.responses.messages]

    def _fetch(self, artifact_id: str) -> Path:
        return Path(self._ask(WorkerCall(fetch=artifact_id)).path)

    def _ask(self, call: WorkerCall) -> WorkerReply:
        self._tell(call)
        return self._hear()


def instant(handler: T) -> T:
    """Mark a query that takes microseconds for a small request, once its models are loaded.

    The serving process then answers it itself, without a worker.
    """
    return handler


@cache
def import_handlers(service: Service) -> Any:
    """A service's service.py. Importing it brings in the science, which takes seconds."""
    return import_module(f"{service.package}.service")


def handle(method: Method, request: Message, context: Context) -> Any:
    """Call a method's handler. It gives the response, or for a streamed query a generator."""
    context.begin(request)
    handler = getattr(import_handlers(method.service), method.handler)
    response = handler(request, context)
    context.finish()
    return response
