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
    """A process in a group of its own, beside a shell that kills the group once our pipe to it closes.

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
        """Finding the children takes milliseconds, in which no query is answered."""
        try:
            process = psutil.Process(self.process.pid)
            family = [process, *(process.children(recursive=True) if with_children else ())]
            return float(sum(member.memory_info().rss for member in family) / 2**20)
        except psutil.Error:
            return 0.0

    async def kill(self) -> None:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self.guard.pid, signal.SIGKILL)
        await self.process.wait()
        await self.guard.wait()
