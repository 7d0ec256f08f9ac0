"""A service's warm worker processes, seen from their parent."""

import asyncio
import logging
import signal
import socket
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass

from urbanloom.runtime.processes import TiedProcess
from urbanloom.runtime.worker import LENGTH_BYTES, frame
from urbanloom.schema.services import Service
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

log = logging.getLogger(__name__)


class CrashError(Exception):
    """The worker died. The text says how."""


@dataclass(frozen=True)
class Worker:
    child: TiedProcess
    reader: asyncio.StreamReader
    writer: asyncio.StreamWriter

    def send(self, reply: WorkerReply) -> None:
        self.writer.write(frame(reply))

    async def receive(self) -> WorkerCall:
        try:
            length = int.from_bytes(await self.reader.readexactly(LENGTH_BYTES))
            return WorkerCall.FromString(await self.reader.readexactly(length))
        except (asyncio.IncompleteReadError, ConnectionError):
            with suppress(TimeoutError):
                await asyncio.wait_for(self.child.process.wait(), 2)
            raise CrashError(_cause_of_death(self.child.process.returncode or 0)) from None

    async def kill(self) -> None:
        self.writer.close()
        await self.child.kill()


class Pool:
    """Workers are started when first needed, and kept."""

    def __init__(self, service: Service) -> None:
        self._service = service
        self._idle: list[Worker] = []

    async def warm_up(self) -> None:
        if not self._idle:
            self._idle.append(await self._spawn())

    @asynccontextmanager
    async def worker(self) -> AsyncIterator[Worker]:
        """Borrow a worker. If the block fails or is cancelled, it may be in mid-job, so it is killed."""
        while self._idle and not self._idle[-1].child.is_alive:
            await self._idle.pop().kill()
        worker = self._idle.pop() if self._idle else await self._spawn()
        try:
            yield worker
        except BaseException:
            await worker.kill()
            raise
        self._idle.append(worker)

    async def close(self) -> None:
        while self._idle:
            await self._idle.pop().kill()

    async def _spawn(self) -> Worker:
        ours, theirs = socket.socketpair()
        with theirs:
            # -P keeps the user's current folder off the import path.
            child = await TiedProcess.start(
                *(sys.executable, "-P", "-m", "urbanloom.runtime.worker", self._service.name),
                *(str(theirs.fileno()), str(log.getEffectiveLevel())),
                pass_fds=[theirs.fileno()],
                stdout=2,
            )
        return Worker(child, *await asyncio.open_connection(sock=ours))


def _cause_of_death(code: int) -> str:
    if code == -signal.SIGKILL:
        return "was killed (SIGKILL), as happens when the machine runs out of memory"
    return f"died of {signal.Signals(-code).name}" if code < 0 else f"exited with status {code}"
