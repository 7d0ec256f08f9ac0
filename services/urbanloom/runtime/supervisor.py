"""The loops that a replica needs. One that fails is logged, shows in health, and starts again."""

import asyncio
import logging
import time
from collections.abc import Callable, Coroutine
from contextlib import AbstractAsyncContextManager
from typing import Any

from urbanloom.runtime import metrics
from urbanloom.runtime.tasks import background

log = logging.getLogger(__name__)
_RESTART_AFTER_S = 1
# A loop that fails at each start must never look healthy in between.
_HEALTHY_AFTER_S = 5


class Supervisor:
    def __init__(self, housekeeping_s: float) -> None:
        self._housekeeping_s = housekeeping_s
        self._failed_at = -float("inf")

    @property
    def is_healthy(self) -> bool:
        return time.monotonic() - self._failed_at > _HEALTHY_AFTER_S

    def running(
        self, name: str, loop: Callable[[], Coroutine[Any, Any, None]]
    ) -> AbstractAsyncContextManager[None]:
        """Keep a loop running for as long as the block lasts."""
        return background(self._keep_running(name, loop))

    def repeating(
        self, name: str, chore: Callable[[], Coroutine[Any, Any, object]]
    ) -> AbstractAsyncContextManager[None]:
        """Do a chore now and then. A failure is logged and counted, but the replica stays ready."""
        return background(self._repeat(name, chore))

    async def _repeat(self, name: str, chore: Callable[[], Coroutine[Any, Any, object]]) -> None:
        faults = metrics.BACKGROUND_FAULTS.labels(name)
        while True:
            await asyncio.sleep(self._housekeeping_s)
            try:
                await chore()
            except Exception:
                log.exception("The task '%s' failed, and will be tried again", name)
                faults.inc()

    async def _keep_running(self, name: str, loop: Callable[[], Coroutine[Any, Any, None]]) -> None:
        faults = metrics.BACKGROUND_FAULTS.labels(name)
        while True:
            try:
                await loop()
            except Exception:
                log.exception("The task '%s' failed, and will start again", name)
            else:
                log.error("The task '%s' ended, and will start again", name)
            faults.inc()
            self._failed_at = time.monotonic()
            await asyncio.sleep(_RESTART_AFTER_S)
