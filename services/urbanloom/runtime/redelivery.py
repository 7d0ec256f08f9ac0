"""What follows when acting on a message of a stream fails."""

import asyncio
import logging

from nats.aio.msg import Msg

from urbanloom.errors import UnavailableError
from urbanloom.runtime import metrics
from urbanloom.runtime.platform import Platform

log = logging.getLogger(__name__)


async def retry_or_give_up(
    platform: Platform, message: Msg, error: Exception, *, tries: int, delay_s: float
) -> None:
    """Have a message delivered again, or drop it after so many tries.

    An outage is waited out, however long it is. A message that fails by itself must not block the
    rest.
    """
    if isinstance(error, UnavailableError) and await _is_outage(platform):
        log.warning("Could not act on %s, which will come again: %s", message.subject, error)
    elif message.metadata.num_delivered < tries:
        log.warning("Could not act on %s, which will come again: %r", message.subject, error)
        await message.nak(delay_s)
    else:
        log.error("Gave up on %s after %d tries", message.subject, tries, exc_info=error)
        metrics.BACKGROUND_FAULTS.labels(message.metadata.consumer).inc()
        await message.term()


async def _is_outage(platform: Platform) -> bool:
    return not await platform.bus.answers() or not await asyncio.to_thread(platform.store.answers)
