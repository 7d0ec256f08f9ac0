"""A replica's query workers: how many run and wait, the memory they share, and when they stop."""

import asyncio
import math
import shutil
import tempfile
import time
from collections import defaultdict
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from pathlib import Path
from typing import Any
from weakref import WeakSet

from google.protobuf.message import Message

from urbanloom.errors import InternalError, LimitError
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.pool import QUERY_WORKER, CrashError, Pool, Worker
from urbanloom.runtime.store import Store
from urbanloom.runtime.tasks import background, stop
from urbanloom.schema.messages import pack, unpack
from urbanloom.schema.services import Method, Service
from urbanloom.schema.status import to_error
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

# Room for 1,024 small requests, or 16 of the largest.
_WAITING_BYTES = 64 * 2**20
_LEAST_BYTES = 64 * 2**10
# A warm worker usually comes free much sooner than a new one could start.
_WAIT_FOR_A_WARM_WORKER_S = 0.1
_MEMORY_CHECK_S = 0.1
# Once its caller has left, a query may still end by itself, which saves its worker and models.
_GRACE_S = 0.7
_LONGEST_PREPARATION_S = 60
_STALLED_CLIENT_S = 60
_UNWINDING_S = 3


class QueryPool:
    """The query workers of all of a replica's services."""

    def __init__(self, platform: Platform) -> None:
        self._store = platform.store
        self._settings = platform.settings
        self._pools: dict[Service, Pool] = {}
        # Streams take turns among themselves, since their clients set their pace.
        self._turns: dict[tuple[Service, bool], asyncio.Semaphore] = defaultdict(
            lambda: asyncio.Semaphore(self._settings.queries_at_once)
        )
        self._admitted_bytes: dict[Service, int] = defaultdict(int)
        self._memory_checked_at = 0.0
        self._callers: WeakSet[asyncio.Task[Any]] = WeakSet()  # The tasks that have asked a query.
        self._preparing_for_nobody: dict[Service, asyncio.Lock] = defaultdict(asyncio.Lock)

    def models_held(self) -> int:
        return sum(worker.models_held for worker in self._workers())

    async def answer(self, method: Method, request: Message) -> Message:
        async with self._conversation(method, request) as conversation:
            last = await self._next_answer(conversation)
        response: Message = unpack(last.response)
        return response

    async def answer_in_pieces(
        self, method: Method, request: Message
    ) -> AsyncGenerator[Message, None]:
        """A piece is made only when the last has been sent, so a slow client costs no memory."""
        has_stalled = False

        async def free_the_worker_of_a_stalled_client() -> None:
            nonlocal has_stalled
            await asyncio.sleep(_STALLED_CLIENT_S)
            has_stalled = True
            await asyncio.shield(turn.aclose())

        async with AsyncExitStack() as turn:
            conversation = await turn.enter_async_context(self._conversation(method, request))
            while True:
                call = await self._next_answer(conversation)
                if not call.HasField("piece"):
                    break
                async with background(free_the_worker_of_a_stalled_client()):
                    yield unpack(call.piece)
                if has_stalled:
                    raise LimitError(
                        f"The client read nothing of the stream for {_STALLED_CLIENT_S} s."
                    )
                conversation.worker.send(WorkerReply())

    async def close(self) -> None:
        """Stop the workers, once the server has cancelled its calls.

        Those calls must end before the event loop does, and one of them may yet leave a worker that
        it was starting.
        """
        for pool in self._pools.values():
            await pool.close()
        unwinding = [task for task in self._callers if not task.done()]
        if unwinding:
            await asyncio.wait(unwinding, timeout=_UNWINDING_S)
            for pool in self._pools.values():
                await pool.close()

    @asynccontextmanager
    async def _conversation(
        self, method: Method, request: Message
    ) -> AsyncIterator["_Conversation"]:
        """Wait for a turn and a worker, and send it the request."""
        service = method.service
        size = max(request.ByteSize(), _LEAST_BYTES)
        if self._admitted_bytes[service] + size > _WAITING_BYTES:
            raise LimitError(
                f"Too many {service.name} queries are waiting. Try again later, or add replicas."
            )
        if service not in self._pools:
            self._pools[service] = Pool(service, QUERY_WORKER)
        caller = asyncio.current_task()
        if caller:
            self._callers.add(caller)
        self._admitted_bytes[service] += size
        try:
            async with (
                self._turns[service, method.is_unary],
                self._pools[service].worker(_WAIT_FOR_A_WARM_WORKER_S) as worker,
            ):
                conversation = _Conversation(service, worker, self._store)
                worker.send(WorkerReply(task=WorkerReply.Task(request=pack(request))))
                try:
                    yield conversation
                finally:
                    await conversation.remove_files()
        finally:
            self._admitted_bytes[service] -= size

    async def _next_answer(self, conversation: "_Conversation") -> WorkerCall:
        """The worker's next response or piece. Its error is raised."""
        listening = asyncio.create_task(conversation.listen())
        try:
            while not listening.done():
                await asyncio.wait([listening], timeout=_MEMORY_CHECK_S)
                await self._keep_within_memory(conversation.worker)
            call = listening.result()
        except asyncio.CancelledError:
            await self._give_grace(conversation, listening)
            raise
        except CrashError as crash:
            raise InternalError(f"The query's worker {crash}.") from None
        finally:
            await stop(listening)
        if call.HasField("error"):
            raise to_error(call.error.code, call.error.message)
        return call

    async def _give_grace(
        self, conversation: "_Conversation", listening: "asyncio.Task[WorkerCall]"
    ) -> None:
        """Wait a moment for the end of a query whose caller has left.

        One worker of each service may also finish preparing, for the sake of the next caller.
        """
        await asyncio.wait([listening], timeout=_GRACE_S)
        privilege = self._preparing_for_nobody[conversation.service]
        if privilege.locked():
            return
        deadline = time.monotonic() + _LONGEST_PREPARATION_S
        async with privilege:
            while conversation.is_preparing and not listening.done():
                if time.monotonic() >= deadline:
                    break
                await asyncio.wait([listening], timeout=_GRACE_S)

    async def _keep_within_memory(self, worker: Worker) -> None:
        """Past the limit, idle workers go first, and then the largest."""
        is_due = time.monotonic() - self._memory_checked_at > _MEMORY_CHECK_S
        if worker.can_take_a_task and not is_due:
            return
        self._memory_checked_at = time.monotonic()
        limit_mb = self._settings.query_memory_mb
        if sum(self._memory_mb().values()) <= limit_mb:
            return
        for pool in list(self._pools.values()):
            await pool.close_idle()
        held_mb = self._memory_mb()
        if sum(held_mb.values()) > limit_mb and held_mb[worker] == max(held_mb.values()):
            worker.can_take_a_task = False
            raise LimitError(
                f"The query ran out of memory: queries may hold {limit_mb:,} MB together. "
                "Ask for less at a time, or raise URBANLOOM_QUERY_MEMORY_MB."
            )

    def _memory_mb(self) -> dict[Worker, float]:
        return {worker: worker.child.memory_mb(with_children=False) for worker in self._workers()}

    def _workers(self) -> list[Worker]:
        workers: list[Worker] = []
        for pool in self._pools.values():
            workers += [*pool.idle, *pool.busy]
        return workers


class _Conversation:
    """One query in one worker."""

    def __init__(self, service: Service, worker: Worker, store: Store) -> None:
        self.service = service
        self.worker = worker
        self._store = store
        self._folder: Path | None = None  # For its inputs. Most queries need none.
        self._preparing_until = 0.0 if worker.has_spoken else math.inf

    @property
    def is_preparing(self) -> bool:
        """Whether the worker is starting, importing, compiling or loading, or has just done so."""
        return time.monotonic() - self._preparing_until < _GRACE_S

    async def listen(self) -> WorkerCall:
        """Fetch what the worker asks for, until it has a response, a piece or an error."""
        while True:
            call = await self.worker.receive()
            if self.worker.can_take_a_task:
                return call
            if call.HasField("fetch"):
                self._preparing_until = math.inf
                self._folder = self._folder or Path(tempfile.mkdtemp(prefix="query-"))
                path = await asyncio.to_thread(self._store.fetch, call.fetch, self._folder)
                self.worker.send(WorkerReply(path=str(path)))
            self._preparing_until = time.monotonic()

    async def remove_files(self) -> None:
        if self._folder:
            await asyncio.to_thread(shutil.rmtree, self._folder, ignore_errors=True)
