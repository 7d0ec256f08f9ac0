"""Keeping the stream STATE short. Any number of replicas may do this at once."""

from datetime import UTC, datetime, timedelta

from urbanloom.catalog.history import archive_history
from urbanloom.runtime.archive import handled_through
from urbanloom.runtime.bus import STATE
from urbanloom.runtime.operations import key_of
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.reactor import REACTOR

_SETTLED = timedelta(days=1)  # By then, all that an operation's end causes has been done.
_APPENDS_WORTH_AN_ARCHIVE = 100


async def keep_house(platform: Platform) -> None:
    """The periodic chore. Operations are kept for as long as the events that name them."""
    keep_since = datetime.now(UTC) - timedelta(days=platform.settings.event_days)
    await shorten_state(platform, keep_since, _APPENDS_WORTH_AN_ARCHIVE)


async def shorten_state(platform: Platform, keep_since: datetime, least_appends: int = 3) -> int:
    """Archive studies' histories, and drop deleted studies and old operations.

    Args:
        platform: The replica's view of the state.
        keep_since: Operations that ended before this time go, unless a step has them.
        least_appends: A history with fewer appends is not worth an archive yet.

    Returns:
        How many operations were dropped.
    """
    handled = await handled_through(platform.bus, STATE, REACTOR)
    of_steps: set[str] = set()
    for name, appends in (await platform.studies.counts()).items():
        sequence, record = await platform.studies.latest(name)
        of_steps.update(step.operation for step in record.study.steps)
        is_deleted = not record.HasField("study")
        if is_deleted and 0 < sequence <= handled:
            await platform.studies.forget(name, through=sequence)
        elif not is_deleted and appends >= least_appends:
            await archive_history(platform, name, min(handled, sequence - 1))
    return await _forget_operations(platform, of_steps, keep_since)


async def _forget_operations(platform: Platform, of_steps: set[str], keep_since: datetime) -> int:
    ended_before_s = min(keep_since, datetime.now(UTC) - _SETTLED).timestamp()
    summaries = await platform.operation_index.summaries()
    old = {
        name
        for name, summary in summaries.items()
        if summary.ended_at_s is not None and summary.ended_at_s < ended_before_s
    }
    forgotten = 0
    for name in old - of_steps:  # A step's result is in its operation.
        parent = summaries[name].parent
        if parent in old or parent not in summaries:  # A parent reads its children's results.
            if await platform.operations.records.forget(key_of(name)):
                forgotten += 1
            platform.operation_index.discard(name)
    return forgotten
