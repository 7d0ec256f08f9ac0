"""Child processes that cannot outlive us, even if we are killed."""

import asyncio
import os
import signal
from asyncio.subprocess import DEVNULL, PIPE, Process
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import psutil


@dataclass(frozen=True)
class TiedProcess:
    """A process in a group of its own, with a shell that kills the group when our pipe closes.

    The shell needs neither Linux nor the child's help, and it takes grandchildren too.
    """

    process: Process
    guard: Process

    @classmethod
    async def start(cls, *command: str, **options: Any) -> "TiedProcess":
        guard = await asyncio.create_subprocess_exec(
            "/bin/sh", "-c", "read _; kill -s KILL 0", stdin=PIPE, process_group=0
        )
        process = await asyncio.create_subprocess_exec(
            *command, stdin=DEVNULL, process_group=guard.pid, **options
        )
        return cls(process, guard)

    @property
    def is_alive(self) -> bool:
        return self.process.returncode is None

    def memory_mb(self, *, with_children: bool) -> float:
        """The resident memory. Finding the children takes milliseconds, which holds up queries."""
        try:
            process = psutil.Process(self.process.pid)
            family = [process]
            if with_children:
                family += process.children(recursive=True)
            return float(sum(member.memory_info().rss for member in family) / 2**20)
        except psutil.Error:
            return 0.0

    async def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.guard.pid, signal.SIGKILL)
        await self.process.wait()
        await self.guard.wait()
