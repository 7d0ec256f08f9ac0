"""The streams: the runtime's three, and those that services declare."""

from dataclasses import dataclass, replace

from nats.js import api
from nats.js.errors import NotFoundError

from urbanloom.errors import InputError
from urbanloom.runtime.bus import EVENTS, JOBS, STATE, Bus, persist
from urbanloom.runtime.declarations import declared_streams
from urbanloom.runtime.settings import Settings
from urbanloom.v1.common_pb2 import ServiceStream

FORMAT = "Urbanloom, format 1"  # Each stream's description.
_SECONDS_PER_DAY = 86_400


@dataclass(frozen=True)
class ServiceStreams:
    """The names of the services' streams, by what they hold."""

    of_messages: list[str]
    of_records: list[str]


async def ensure_streams(bus: Bus, settings: Settings) -> None:
    """Create each stream that is missing, and refuse one of another format."""
    for stream in stream_configs(settings):
        await _ensure_stream(bus, stream)


def stream_configs(settings: Settings) -> list[api.StreamConfig]:
    """Every stream that this process knows of, as it would create it."""
    streams = [
        api.StreamConfig(
            name=STATE,
            subjects=["urbanloom.state.>"],
            # This lets a waiter hear of an append once it is stored, without a consumer.
            republish=api.RePublish(src="urbanloom.state.>", dest="urbanloom.stored.>"),
        ),
        api.StreamConfig(
            name=JOBS, subjects=["urbanloom.jobs.*"], retention=api.RetentionPolicy.WORK_QUEUE
        ),
        api.StreamConfig(
            name=EVENTS,
            subjects=["urbanloom.events.>"],
            max_age=_SECONDS_PER_DAY * settings.event_days,
        ),
    ]
    for declared in declared_streams():
        if any(stream.name == declared.name for stream in streams):
            raise InputError(f"The stream {declared.name} is declared twice. Rename one of them.")
        streams.append(_config_of(declared))
    return [
        replace(stream, description=FORMAT, num_replicas=settings.nats_replicas)
        for stream in streams
    ]


async def service_streams(bus: Bus) -> ServiceStreams:
    """The services' streams that the server has.

    They are known by their description. So backups and clean-up also cover the streams of a plugin
    that only other replicas have.
    """
    declared_records = {stream.name for stream in declared_streams() if stream.holds_records}
    found = ServiceStreams(of_messages=[], of_records=[])
    for name in await bus.stream_names():
        if name in (STATE, JOBS, EVENTS):
            continue
        config = (await bus.ask(f"STREAM.INFO.{name}"))["config"]
        if config.get("description") != FORMAT:
            continue
        if name in declared_records or config.get("max_msgs_per_subject") == 1:
            found.of_records.append(name)
        else:
            found.of_messages.append(name)
    return found


def _config_of(declared: ServiceStream) -> api.StreamConfig:
    config = api.StreamConfig(name=declared.name, subjects=list(declared.subjects))
    if declared.max_message_bytes:
        config.max_msg_size = declared.max_message_bytes
    if declared.holds_records:
        config.max_msgs_per_subject = 1
    return config


async def _ensure_stream(bus: Bus, stream: api.StreamConfig) -> None:
    """A stream that exists is left alone: an operator may have given it replicas or limits."""
    try:
        found = await persist(lambda: bus.js.stream_info(str(stream.name)))
    except NotFoundError:
        found = await persist(lambda: bus.js.add_stream(stream))
    if found.config.description != FORMAT:
        description = found.config.description or "of another program"
        raise InputError(
            f"The NATS stream {stream.name} is '{description}', but this release reads '{FORMAT}'. "
            "Upgrade Urbanloom, or give it a NATS account of its own."
        )
