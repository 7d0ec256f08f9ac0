"""Queries: answered by a worker, or by the serving process itself if they take microseconds."""

import asyncio
import tempfile
import time
from collections.abc import AsyncGenerator, Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from contextlib import aclosing, suppress
from functools import cache, partial
from pathlib import Path

from google.protobuf.message import Message

from urbanloom.runtime import metrics
from urbanloom.runtime.call_graph import Name, decorators_of
from urbanloom.runtime.context import Context, T, handle, instant
from urbanloom.runtime.models import Models, Query, model_key
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.query_pool import QueryPool
from urbanloom.schema.messages import find, point_to
from urbanloom.schema.services import Method
from urbanloom.v1.common_pb2 import Artifact, Source

_NAME_TTL_S = 1.0
_SMALL_BYTES = 1000
_LOADS_AT_ONCE = 2


class Queries:
    """A replica's answers to queries."""

    def __init__(self, platform: Platform) -> None:
        self._platform = platform
        self._pool = QueryPool(platform)
        self._resolved: dict[str, Artifact] = {}
        self._resolved_since = 0.0
        # For instant queries. Their models load in threads of their own, so the store never waits.
        self._models = Models()
        self._loader = ThreadPoolExecutor(_LOADS_AT_ONCE)
        self._imported: set[str] = set()
        metrics.MODELS.set_function(lambda: len(self._models) + self._pool.models_held())

    async def answer(self, method: Method, request: Message) -> Message:
        await self._resolve(request)
        if _is_instant(method) and request.ByteSize() < _SMALL_BYTES:
            if method.name in self._imported:
                with suppress(_NotInstant):
                    response: Message = handle(method, request, _HeldModelsOnly(self._models))
                    return response
            with suppress(_NotInstant):
                loop = asyncio.get_running_loop()
                return await loop.run_in_executor(
                    self._loader, self._load_and_answer, method, request
                )
        return await self._pool.answer(method, request)

    async def answer_in_pieces(
        self, method: Method, request: Message
    ) -> AsyncGenerator[Message, None]:
        await self._resolve(request)
        async with aclosing(self._pool.answer_in_pieces(method, request)) as pieces:
            async for piece in pieces:
                yield piece

    async def close(self) -> None:
        self._loader.shutdown(wait=False, cancel_futures=True)
        await self._pool.close()

    async def _resolve(self, request: Message) -> None:
        """The handler sees ids in place of names, so that it can say which it used."""
        if time.monotonic() - self._resolved_since > _NAME_TTL_S:
            self._resolved = {}
            self._resolved_since = time.monotonic()
        for source in find(request, Source):
            resolved = self._resolved  # Another query may replace the attribute while this waits.
            if source.file not in resolved:
                resolved[source.file] = await self._platform.resolve(source.file)
            point_to(source, resolved[source.file])

    def _load_and_answer(self, method: Method, request: Message) -> Message:
        with tempfile.TemporaryDirectory(prefix="query-") as folder:
            fetch = partial(self._platform.store.fetch, folder=Path(folder))
            response: Message = handle(method, request, _ModelsOnly(self._models, fetch))
        self._imported.add(method.name)
        return response


@cache
def _is_instant(method: Method) -> bool:
    """This reads the source, so that a server imports no science for its workers' queries."""
    handler = Name(f"{method.service.package}.service", method.handler)
    return instant.__name__ in decorators_of(handler)


class _NotInstant(BaseException):
    """The query needs a file or a model that is not in memory."""


class _HeldModelsOnly(Context):
    """The context of an instant query on the event loop, which must never wait for a file."""

    def __init__(self, models: Models) -> None:
        self._models = models

    def begin(self, request: Message) -> None:
        """No file is read, so the inputs' units need not be looked up."""

    def load(self, source: Source, read: Callable[..., T], *arguments: Hashable) -> T:
        model: T | None = self._models.held(model_key(source, read, arguments))
        if model is None:
            raise _NotInstant
        return model

    def _fetch(self, artifact_id: str) -> Path:
        raise _NotInstant


class _ModelsOnly(Query):
    """The context of an instant query that may load its models.

    Any other input, such as a table of places, may be of any size, and so is work for a worker.
    """

    _is_loading = False

    def load(self, source: Source, read: Callable[..., T], *arguments: Hashable) -> T:
        self._is_loading = True
        model = super().load(source, read, *arguments)
        self._is_loading = False
        return model

    def _fetch(self, artifact_id: str) -> Path:
        if not self._is_loading:
            raise _NotInstant
        return super()._fetch(artifact_id)
