"""A service's warm worker processes, seen from their parent."""

import asyncio
import logging
import os
import shutil
import signal
import socket
import sys
import tempfile
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from urbanloom.runtime.channel import LENGTH_BYTES, frame
from urbanloom.runtime.processes import TiedProcess
from urbanloom.schema.services import Service
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

log = logging.getLogger(__name__)
JOB_WORKER = "urbanloom.runtime.worker"
QUERY_WORKER = "urbanloom.runtime.query_worker"


class CrashError(Exception):
    """The worker died. The text says how."""


@dataclass(eq=False)
class Worker:
    """One worker process, and the socket to it."""

    child: TiedProcess
    folder: str  # For its temporary files.
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter
    has_spoken: bool = False
    can_take_a_task: bool = True
    models_held: int = 0

    def send(self, reply: WorkerReply) -> None:
        self.can_take_a_task = False
        self.writer.write(frame(reply))

    async def receive(self) -> WorkerCall:
        """The worker's next call. Raises CrashError if it has died."""
        try:
            length = int.from_bytes(await self.reader.readexactly(LENGTH_BYTES))
            call = WorkerCall.FromString(await self.reader.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            with suppress(TimeoutError):
                await asyncio.wait_for(self.child.process.wait(), 2)
            raise CrashError(_cause_of_death(self.child.process.returncode or 0)) from None
        self.has_spoken = True
        self.can_take_a_task = call.WhichOneof("call") in ("response", "error", "piece")
        self.models_held = max(self.models_held, call.models_held)
        return call

    async def kill(self) -> None:
        self.writer.close()
        await self.child.kill()
        await asyncio.to_thread(shutil.rmtree, self.folder, ignore_errors=True)


class Pool:
    """The workers of one service that run one program. They start when first needed, and stay."""

    def __init__(self, service: Service, program: str) -> None:
        self._service = service
        self._program = program
        self.idle: list[Worker] = []
        self.busy: set[Worker] = set()
        self._returned = asyncio.Event()

    async def warm_up(self) -> None:
        if not self.idle:
            self.idle.append(await self._spawn())

    @asynccontextmanager
    async def worker(self, patience_s: float = 0) -> AsyncIterator[Worker]:
        """Borrow a worker. One that the block leaves in the middle of a task is killed.

        If all are busy, wait `patience_s` for one before starting another.
        """
        if patience_s and self.busy and not self.idle:
            with suppress(TimeoutError):
                await self._wait_for_an_idle_one(patience_s)
        while self.idle and not self.idle[-1].child.is_alive:
            await self.idle.pop().kill()
        worker = self.idle.pop() if self.idle else await self._spawn_or_keep()
        self.busy.add(worker)
        try:
            yield worker
        finally:
            self.busy.remove(worker)
            if worker.can_take_a_task:
                self.idle.append(worker)
                self._returned.set()
            else:
                await worker.kill()

    async def close_idle(self) -> None:
        while self.idle:
            await self.idle.pop().kill()

    async def close(self) -> None:
        for worker in list(self.busy):
            await worker.kill()
        await self.close_idle()

    async def _wait_for_an_idle_one(self, patience_s: float) -> None:
        async with asyncio.timeout(patience_s):
            while not self.idle:
                self._returned.clear()
                await self._returned.wait()

    async def _spawn_or_keep(self) -> Worker:
        """If the borrower is cancelled meanwhile, the new worker is kept for the next."""
        spawning = asyncio.create_task(self._spawn())
        try:
            return await asyncio.shield(spawning)
        except asyncio.CancelledError:
            self.idle.append(await spawning)
            raise

    async def _spawn(self) -> Worker:
        folder = tempfile.mkdtemp(prefix="worker-")
        ours, theirs = socket.socketpair()
        with theirs:
            # -P keeps the user's current folder off the import path.
            command = [sys.executable, "-P", "-m", self._program]
            arguments = [self._service.name, str(theirs.fileno()), str(log.getEffectiveLevel())]
            child = await TiedProcess.start(
                *command,
                *arguments,
                pass_fds=[theirs.fileno()],
                stdout=2,
                env=os.environ | {"TMPDIR": folder},
            )
        reader, writer = await asyncio.open_connection(sock=ours)
        return Worker(child, folder, reader, writer)


def _cause_of_death(code: int) -> str:
    if code == -signal.SIGKILL:
        return "was killed (SIGKILL), as happens when the machine runs out of memory"
    return f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
