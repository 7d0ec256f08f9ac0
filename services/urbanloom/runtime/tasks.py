"""Shapes of concurrency that leave no task behind."""

import asyncio
import logging
from collections.abc import AsyncIterator, Callable, Coroutine
from contextlib import asynccontextmanager
from typing import Any, TypeVar

log = logging.getLogger(__name__)
T = TypeVar("T")


@asynccontextmanager
async def background(work: Coroutine[Any, Any, None]) -> AsyncIterator[None]:
    """Run `work` for as long as the block lasts. If it fails, that is logged at once."""
    task = asyncio.create_task(work)
    task.add_done_callback(_log_failure)
    try:
        yield
    finally:
        await stop(task)


def _log_failure(task: asyncio.Task[None]) -> None:
    if not task.cancelled() and task.exception():
        log.error("A background task failed", exc_info=task.exception())


async def first(*works: Coroutine[Any, Any, T]) -> T:
    """The result or the error of whichever ends first. The others are cancelled."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        done, _ = await asyncio.wait(tasks, return_when=asyncio.FIRST_COMPLETED)
        return next(task for task in tasks if task in done).result()
    finally:
        await stop(*tasks)


async def to_the_end(work: Callable[..., T], *arguments: Any) -> T:
    """Run work in a thread. A cancellation waits for it, so that its files outlast it."""
    thread = asyncio.create_task(asyncio.to_thread(work, *arguments))
    try:
        return await asyncio.shield(thread)
    finally:
        await asyncio.wait([thread])


async def stop(*tasks: asyncio.Task[Any]) -> None:
    """Cancel tasks, and wait until they have ended."""
    # Before Python 3.12, wait_for can swallow a cancellation, and nats-py uses it. So try again.
    pending = set(tasks)
    while pending:
        for task in pending:
            task.cancel()
        _, pending = await asyncio.wait(pending, timeout=2)
    await asyncio.gather(*tasks, return_exceptions=True)
