"""Queries: answered in a thread of the serving process, from models held in memory."""

import asyncio
import tempfile
import threading
import time
from collections import OrderedDict
from collections.abc import AsyncIterator, Callable, Hashable
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

from google.protobuf.message import Message

from urbanloom.runtime import metrics
from urbanloom.runtime.context import Context, T, handle, import_handlers
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.store import Store
from urbanloom.schema.messages import find, point_to
from urbanloom.schema.services import Method
from urbanloom.v1.common_pb2 import Artifact, Source

MODELS_HELD = 16
_NAME_TTL_S = 1.0
_SMALL_BYTES = 1000


class Queries:
    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._models = _Models()
        self._resolved: dict[str, Artifact] = {}
        self._resolved_since = 0.0
        self._instant: dict[str, Any] = {}  # Handlers by method, once a thread has imported them.

    async def answer(self, method: Method, request: Message) -> Message:
        await self._resolve(request)
        if (handler := self._instant.get(method.name)) and request.ByteSize() < _SMALL_BYTES:
            with suppress(_WouldWait):
                response: Message = handler(request, _InstantQuery(self._models))
                return response
        return await asyncio.to_thread(self._handle, method, request)

    async def answer_in_pieces(self, method: Method, request: Message) -> AsyncIterator[Message]:
        """Each piece is made only when the last has been sent, so a slow client holds no memory."""
        await self._resolve(request)
        with ExitStack() as cleanup:
            query = _Query(self._platform.store, self._models, cleanup)
            pieces = await asyncio.to_thread(handle, method, request, query)
            while (piece := await asyncio.to_thread(next, pieces, None)) is not None:
                yield piece

    async def _resolve(self, request: Message) -> None:
        """The handler sees ids in place of names, so that it can say which it used."""
        if time.monotonic() - self._resolved_since > _NAME_TTL_S:
            self._resolved, self._resolved_since = {}, time.monotonic()
        for source in find(request, Source):
            resolved = self._resolved
            if source.file not in resolved:
                resolved[source.file] = await self._platform.resolve(source.file)
            point_to(source, resolved[source.file])

    def _handle(self, method: Method, request: Message) -> Message:
        if hasattr(handler := getattr(import_handlers(method.service), method.handler), "is_instant"):
            self._instant[method.name] = handler
        with ExitStack() as cleanup:
            response: Message = handle(method, request, _Query(self._platform.store, self._models, cleanup))
            return response


class _Models:
    """The most recently used models. One is loaded once, and loading it holds up no other."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[Hashable, tuple[threading.Lock, list[Any]]] = OrderedDict()

    def get(self, key: Hashable, load: Callable[[], T]) -> T:
        with self._lock:
            loading, loaded = self._slots.setdefault(key, (threading.Lock(), []))
            self._slots.move_to_end(key)
            if len(self._slots) > MODELS_HELD:
                self._slots.popitem(last=False)
            metrics.MODELS.set(len(self._slots))
        with loading:
            if not loaded:
                loaded.append(load())
        model: T = loaded[0]
        return model

    def held(self, key: Hashable) -> Any:
        with self._lock:
            if key not in self._slots or not self._slots[key][1]:
                raise _WouldWait
            self._slots.move_to_end(key)
            return self._slots[key][1][0]


class _WouldWait(BaseException):
    """The query needs a file or a model that is not in memory."""


def _key(source: Source, read: Callable[..., Any], arguments: Hashable) -> Hashable:
    return source.SerializeToString(deterministic=True), read, arguments


class _InstantQuery(Context):
    def __init__(self, models: _Models) -> None:
        self._models = models

    def load(self, source: Source, read: Callable[..., T], *arguments: Hashable) -> T:
        model: T = self._models.held(_key(source, read, arguments))
        return model

    def _fetch(self, artifact_id: str) -> Path:
        raise _WouldWait


class _Query(Context):
    def __init__(self, store: Store, models: _Models, cleanup: ExitStack) -> None:
        self._store, self._models, self._cleanup = store, models, cleanup

    def load(self, source: Source, read: Callable[..., T], *arguments: Hashable) -> T:
        return self._models.get(_key(source, read, arguments), lambda: self._read(source, read, *arguments))

    def _fetch(self, artifact_id: str) -> Path:
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="urbanloom-query-"))
        return self._store.fetch(artifact_id, Path(folder))
