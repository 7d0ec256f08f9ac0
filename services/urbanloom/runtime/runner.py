"""Takes a service's jobs off the queue, one for each free worker, and records how each ends.

A job's `ticket` is the sequence number of its message in the queue.
"""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial

from nats.aio.msg import Msg
from nats.errors import Error as NatsError
from nats.js import JetStreamContext, api

from urbanloom.errors import InternalError, UnavailableError, UrbanloomError
from urbanloom.runtime import metrics
from urbanloom.runtime.attempt import Attempt, Outcome
from urbanloom.runtime.bus import JOBS, persist
from urbanloom.runtime.logs import current_operation, current_trace
from urbanloom.runtime.operations import QUEUED, RUNNING, fail, is_done, key_of
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.pool import JOB_WORKER, CrashError, Pool
from urbanloom.runtime.tasks import background, first, stop
from urbanloom.runtime.versions import code_version
from urbanloom.schema.messages import enum_word
from urbanloom.schema.services import Service, method_taking
from urbanloom.schema.status import to_status
from urbanloom.v1.runtime_pb2 import OperationRecord

log = logging.getLogger(__name__)
MAX_CRASHES = 5
_DRAIN_S = 3
_SHORT_JOB_S = 0.05


@asynccontextmanager
async def running(platform: Platform, service: Service, *, warm: bool) -> AsyncIterator[None]:
    """Run a service's jobs while the block lasts. At its end, unfinished ones are queued again."""
    config = api.ConsumerConfig(
        durable_name=service.name,
        filter_subject=f"urbanloom.jobs.{service.name}",
        ack_policy=api.AckPolicy.EXPLICIT,
        ack_wait=platform.settings.lease_s,
    )
    await persist(lambda: platform.bus.js.add_consumer(JOBS, config))
    queue = await platform.bus.js.pull_subscribe_bind(service.name, JOBS)
    runner = _Runner(platform, service)
    # These metrics must exist from the start, or an alert would miss their first change.
    metrics.RUNNING.labels(service.name)
    for method in service.methods:
        metrics.ATTEMPTS.labels(method.name, "crashed")
    try:
        if warm:
            await runner.pool.warm_up()
        take_jobs = partial(runner.take_jobs, queue)
        async with platform.supervisor.running(f"{service.name} jobs", take_jobs):
            yield
    finally:
        await queue.unsubscribe()
        await runner.drain()


class _Runner:
    def __init__(self, platform: Platform, service: Service) -> None:
        self._platform = platform
        self._service = service
        self.pool = Pool(service, JOB_WORKER)
        self._draining = asyncio.Event()
        self._held: dict[int, asyncio.Task[None]] = {}  # By ticket.

    async def take_jobs(self, queue: JetStreamContext.PullSubscription) -> None:
        while True:
            if len(self._held) >= self._platform.settings.workers:
                await asyncio.wait(self._held.values(), return_when=asyncio.FIRST_COMPLETED)
                continue
            try:
                (message,) = await queue.fetch(1, timeout=1)
            except TimeoutError:
                continue
            except NatsError:
                await asyncio.sleep(0.2)
                continue
            # After a restart, NATS may deliver a job again to the very process that is running it.
            ticket = message.metadata.sequence.stream
            if ticket not in self._held:
                self._held[ticket] = asyncio.create_task(self._hold(message, ticket))

    async def drain(self) -> None:
        self._draining.set()
        if self._held:
            await asyncio.wait(self._held.values(), timeout=_DRAIN_S)
        await stop(*self._held.values())
        await self.pool.close()

    async def _hold(self, message: Msg, ticket: int) -> None:
        name = message.data.decode()
        current_operation.set(name)
        try:
            with metrics.RUNNING.labels(self._service.name).track_inprogress():
                async with background(self._keep_lease(message, name)):
                    record = await self._claim(name, ticket)
                    if _is_held(record, ticket):
                        record = await self._attempt(record)
            # If it is still held, another replica has taken this very message over.
            if not _is_held(record, ticket):
                await message.ack()
        except Exception:
            log.exception("Could not record the attempt; the job will come again")
        finally:
            del self._held[ticket]

    async def _claim(self, name: str, ticket: int) -> OperationRecord:
        holder_died = False

        def claim(record: OperationRecord) -> None:
            nonlocal holder_died
            holder_died = _is_held(record, ticket)
            _claim(record, ticket)

        record = await self._platform.operations.update(name, claim)
        if holder_died:  # It could not count its own crash.
            metrics.ATTEMPTS.labels(record.metadata.method, "crashed").inc()
        return record

    async def _attempt(self, claimed: OperationRecord) -> OperationRecord:
        """Work on a claimed operation until it ends, is lost to us, or this replica stops."""

        def is_ours(record: OperationRecord) -> bool:
            return not is_done(record) and record.metadata.attempts == claimed.metadata.attempts

        async def until_lost() -> Outcome:
            await asyncio.sleep(_SHORT_JOB_S)  # Most jobs end sooner, and need no watching.
            records = self._platform.operations.records
            while True:
                with suppress(UnavailableError):
                    await records.wait(key_of(claimed.name), lambda record: not is_ours(record))
                    return _queue_again

        async def until_draining() -> Outcome:
            await self._draining.wait()
            return _queue_again

        def record_outcome(record: OperationRecord) -> None:
            if is_ours(record):
                outcome(record)

        current_trace.set(claimed.metadata.traceparent)
        method = claimed.metadata.method
        began = time.monotonic()
        _log_job("started", method=method, attempt=claimed.metadata.attempts)

        outcome = await first(self._work(claimed), until_lost(), until_draining())
        record = await self._platform.operations.update(claimed.name, record_outcome)

        ending = "cached" if record.metadata.cached else enum_word(record.metadata, "state")
        if record.metadata.crashes > claimed.metadata.crashes:
            ending = "crashed"
        metrics.ATTEMPTS.labels(method, ending).inc()
        metrics.ATTEMPT_SECONDS.labels(method).observe(time.monotonic() - began)
        _log_job(ending, method=method, error=record.error.message)
        return record

    async def _work(self, claimed: OperationRecord) -> Outcome:
        try:
            method = method_taking(claimed.request.TypeName())
            version = await asyncio.to_thread(code_version, method)
            return await Attempt(self._platform, claimed, version).run(self.pool)
        except CrashError as crash:
            cause = f"its worker {crash}"
            return lambda record: _count_crash(record, cause)
        except UnavailableError as outage:
            cause = f"a server was away. {outage}".removesuffix(".")
            if await self._waited_for_the_store():
                return _queue_again
            await asyncio.sleep(self._platform.settings.lease_s)
            return lambda record: _count_crash(record, cause)
        except Exception as error:
            if not isinstance(error, UrbanloomError):
                log.exception("The attempt failed")
            status = to_status(error)
            return lambda record: fail(record, status)

    async def _waited_for_the_store(self) -> bool:
        """Wait until the store answers, and say whether it was away.

        An outage of any length is not the job's fault. A store that fails only this job may be.
        """
        was_away = False
        while not await asyncio.to_thread(self._platform.store.answers):
            was_away = True
            await asyncio.sleep(1)
        return was_away

    async def _keep_lease(self, message: Msg, name: str) -> None:
        operations = self._platform.operations
        while True:
            await asyncio.sleep(self._platform.settings.lease_s / 4)
            with suppress(NatsError):
                await message.in_progress()
                # The progress is repeated for replicas that have started since.
                await operations.report(name, operations.progress(name))


def _is_held(record: OperationRecord, ticket: int) -> bool:
    return record.metadata.state == RUNNING and record.ticket == ticket


def _claim(record: OperationRecord, ticket: int) -> None:
    """Take a queued operation, or one whose holder's lease ran out. Else this is a duplicate."""
    if _is_held(record, ticket):
        _count_crash(record, "the service that ran it died")
    if record.metadata.state == QUEUED:
        record.metadata.state = RUNNING
        record.ticket = ticket
        record.metadata.attempts += 1
        if not record.metadata.HasField("start_time"):
            record.metadata.start_time.GetCurrentTime()


def _queue_again(record: OperationRecord) -> None:
    record.metadata.state = QUEUED


def _count_crash(record: OperationRecord, cause: str) -> None:
    record.metadata.crashes += 1
    if record.metadata.crashes < MAX_CRASHES:
        _queue_again(record)
    else:
        error = InternalError(f"The job crashed {MAX_CRASHES} times. The last time, {cause}.")
        fail(record, to_status(error))


def _log_job(what: str, **fields: object) -> None:
    log.info("Job %s", what, extra={"fields": fields})
