"""Turns each append to STATE into its consequences.

Every replica shares one durable consumer, and acknowledges last. So an append may be handled
twice, or after a later one, and each consequence is safe in both cases.
"""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from nats.aio.msg import Msg
from nats.js import api

from urbanloom.runtime import events, studies
from urbanloom.runtime.bus import STATE, persist
from urbanloom.runtime.operations import QUEUED, SUCCEEDED, WAITING, fail, is_done, key_of
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.redelivery import retry_or_give_up
from urbanloom.schema.messages import clone
from urbanloom.v1.runtime_pb2 import OperationRecord, StudyRecord

REACTOR = "reactor"
# Enough to outlast a rolling upgrade, in which only the newer replicas may know a method.
_TRIES = 100
_SUPERSEDED = "The step's inputs changed, or the step was removed."
_ORPHANED = "Its parent operation has ended."


@asynccontextmanager
async def reacting(platform: Platform) -> AsyncIterator[None]:
    """Take this replica's share of the appends while the block lasts."""

    async def react(append: Msg) -> None:
        try:
            if append.subject.startswith(platform.studies.prefix):
                await _study_changed(platform, StudyRecord.FromString(append.data))
            else:
                await _operation_changed(platform, OperationRecord.FromString(append.data))
        except Exception as error:
            await retry_or_give_up(
                platform, append, error, tries=_TRIES, delay_s=platform.settings.lease_s
            )
        else:
            await append.ack()

    config = api.ConsumerConfig(
        durable_name=REACTOR,
        deliver_subject="urbanloom.reactor",
        deliver_group="reactor",
        ack_policy=api.AckPolicy.EXPLICIT,
        ack_wait=platform.settings.lease_s,
        max_ack_pending=64,
    )
    await persist(lambda: platform.bus.js.add_consumer(STATE, config))
    subscription = await platform.bus.nats.subscribe("urbanloom.reactor", queue="reactor", cb=react)
    try:
        yield
    finally:
        # Finish what was delivered here, or it would wait a whole lease for another replica.
        if platform.bus.nats.is_connected:
            await subscription.drain()  # type: ignore[no-untyped-call]


async def _study_changed(platform: Platform, record: StudyRecord) -> None:
    for event in record.events:
        await events.publish(platform.bus, event)
    for name in record.superseded:
        await platform.operations.cancel(name, _SUPERSEDED)
    await platform.launch(record)


async def _operation_changed(platform: Platform, record: OperationRecord) -> None:
    metadata = record.metadata
    if metadata.state == QUEUED:
        await _queue(platform, record)
    event = events.operation_event(record)
    if event:
        await events.publish(platform.bus, event)
    if metadata.state == WAITING:
        await _wake(platform, record.name)
    if is_done(record):
        if metadata.parent:
            await _child_ended(platform, record)
        elif metadata.study:
            await platform.change_study(metadata.study, lambda study: studies.accept(study, record))
        if metadata.state != SUCCEEDED:
            for child in record.children:
                await platform.operations.cancel(child, _ORPHANED)


async def _queue(platform: Platform, record: OperationRecord) -> None:
    # Whoever gave up on this operation may have tried to cancel it before it existed.
    metadata = record.metadata
    if metadata.parent:
        if is_done(await platform.operations.read(metadata.parent)):
            await platform.operations.cancel(record.name, _ORPHANED)
            return
    elif metadata.study:
        wanted = studies.running_jobs(await platform.studies.read(metadata.study))
        if all(job.name != record.name for job in wanted):
            await platform.operations.cancel(record.name, _SUPERSEDED)
            return

    service, _, _ = metadata.method.partition(".")
    message_id = f"{key_of(record.name)}-{record.version}"
    await platform.bus.append(f"urbanloom.jobs.{service}", record.name.encode(), message_id)


async def _child_ended(platform: Platform, child: OperationRecord) -> None:
    if child.metadata.state == SUCCEEDED:
        await _wake(platform, child.metadata.parent, child.name)
    else:
        # The parent fails at once. Its turn in the queue would come only after all its children.
        error = clone(child.error)
        error.message = f"In a child job: {error.message.removeprefix('In a child job: ')}"
        await platform.operations.update(child.metadata.parent, lambda parent: fail(parent, error))


async def _wake(platform: Platform, name: str, ended_child: str = "") -> None:
    """Queue a waiting parent again if all its children have succeeded."""
    parent = await platform.operations.read(name)
    if parent.metadata.state != WAITING:
        return
    # Children run in order, so from the back this stops at once for all but the last few.
    for child in reversed(parent.children):
        if (await platform.operations.read(child)).metadata.state != SUCCEEDED:
            await platform.operations.report_children(parent, ended_child)
            return

    def queue_again(record: OperationRecord) -> None:
        if record.version == parent.version:
            record.metadata.state = QUEUED

    await platform.operations.update(name, queue_again)
