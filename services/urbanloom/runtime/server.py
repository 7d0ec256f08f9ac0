"""One replica: some services on one gRPC port, with their workers and a share of the reactor."""

import asyncio
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import grpc
from google.longrunning import operations_proto_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from nats.errors import Error as NatsError
from prometheus_client import start_http_server

from urbanloom.errors import InputError
from urbanloom.runtime import hooks, metrics
from urbanloom.runtime.access import Tokens, require_safe, server_credentials
from urbanloom.runtime.bus import JOBS, connect
from urbanloom.runtime.kernel_cache import cache_kernels_by_their_code
from urbanloom.runtime.operations_api import OperationsApi
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.private_nats import private_nats
from urbanloom.runtime.queries import Queries
from urbanloom.runtime.reactor import reacting
from urbanloom.runtime.rpc import Call, bind
from urbanloom.runtime.runner import running
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.streams import ensure_streams
from urbanloom.schema.addresses import is_local
from urbanloom.schema.services import CATALOG, Method, Service
from urbanloom.schema.status import REQUEST_ID_KEY

_GRACE_S = 2
_OPTIONS = [
    # Else a second server would silently share the port.
    ("grpc.so_reuseport", 0),
    # Else the server would hang up on a client that pings.
    ("grpc.http2.min_ping_interval_without_data_ms", 10_000),
]
# This health check holds while NATS is away, since a restart would not help then.
_ALIVE = "alive"


@dataclass(frozen=True)
class Replica:
    """A running replica: where it listens, and what it is connected to."""

    address: str
    nats_url: str
    platform: Platform


@asynccontextmanager
async def serving(
    services: Sequence[Service],
    settings: Settings,
    *,
    listen: str,
    nats_folder: Path | None = None,
    warm: Collection[str] = (),
) -> AsyncIterator[Replica]:
    """Serve while the block lasts. At its end, the parts stop in the reverse of their order here.

    Args:
        services: Those that this replica answers for.
        settings: The replica's settings.
        listen: HOST:PORT, or unix:PATH.
        nats_folder: Where a private NATS keeps its data, if the settings have no NATS URL.
        warm: The services that start a worker at once. The others do so at their first job.
    """
    require_safe(listen, settings)
    tokens = Tokens(settings.tokens_file) if settings.tokens_file else None
    with_jobs = [service for service in services if service.name != CATALOG]
    cache_kernels_by_their_code()
    if settings.device == "cuda":
        _check_devices(with_jobs)

    async with AsyncExitStack() as stack:
        nats_url = settings.nats_url
        if not nats_url:
            if nats_folder is None:
                raise InputError(
                    "Set URBANLOOM_NATS_URL to the NATS server that the services share."
                )
            nats_url = await stack.enter_async_context(private_nats(nats_folder))
        bus = await stack.enter_async_context(connect(nats_url, settings))
        platform = Platform(settings, bus)
        await ensure_streams(bus, settings)
        await asyncio.to_thread(platform.store.require_format)

        server = grpc.aio.server(options=_OPTIONS)
        credentials = server_credentials(settings) if settings.tls_cert else None
        address = _bind_port(server, listen, credentials)
        live = _live_services(services, platform)
        queries = Queries(platform)
        stack.push_async_callback(queries.close)
        names = _add_services(server, platform, services, live, queries, tokens)
        probes = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(probes, server)
        reflected = [*names, health.SERVICE_NAME, reflection.SERVICE_NAME]
        reflection.enable_server_reflection(reflected, server)

        supervised = platform.supervisor.running
        host = "127.0.0.1" if is_local(listen) else listen.rpartition(":")[0]
        if settings.metrics_port:
            stack.callback(_serve_metrics(host, settings.metrics_port).shutdown)
            report_queues = partial(_report_queues, platform, with_jobs)
            await stack.enter_async_context(supervised("queue metrics", report_queues))

        await platform.operations.listen_for_progress()
        await stack.enter_async_context(reacting(platform))
        for service in with_jobs:
            await stack.enter_async_context(running(platform, service, warm=service.name in warm))
        for name, live_service in live.items():
            await stack.enter_async_context(supervised(name, live_service.keep_up))
        report_health = partial(_report_health, probes, ["", *names], platform)
        await stack.enter_async_context(supervised("health", report_health))

        await server.start()
        stack.push_async_callback(server.stop, _GRACE_S)
        stack.push_async_callback(probes.enter_graceful_shutdown)
        if settings.probe_port:  # Kubernetes's probes speak no TLS.
            probe_server = grpc.aio.server(options=_OPTIONS)
            health_pb2_grpc.add_HealthServicer_to_server(probes, probe_server)
            _bind_port(probe_server, f"{host}:{settings.probe_port}")
            await probe_server.start()
            stack.push_async_callback(probe_server.stop, 0)
        yield Replica(address, nats_url, platform)


def _check_devices(services: Sequence[Service]) -> None:
    """It is better not to start than to serve slowly on the CPU without anyone noticing."""
    for service in services:
        # A service that is not installed says so when it is called.
        with suppress(ModuleNotFoundError):
            hooks.check_device(service)


def _live_services(services: Sequence[Service], platform: Platform) -> dict[str, hooks.LiveService]:
    live = {}
    for service in services:
        if any(method.is_live for method in service.methods):
            live[service.name] = hooks.make_live_service(service, platform)
    return live


def _add_services(
    server: grpc.aio.Server,
    platform: Platform,
    services: Sequence[Service],
    live: Mapping[str, hooks.LiveService],
    queries: Queries,
    tokens: Tokens | None,
) -> list[str]:
    """Bind the services and the Operations API to a server, and return their full names."""

    async def submit_job(request: Any, call: Call) -> Any:
        headers: dict[str, Any] = dict(iter(call.invocation_metadata() or ()))
        record = await platform.submit(request, headers.get(REQUEST_ID_KEY, ""))
        return platform.operations.show(record)

    def answer_for(method: Method) -> Any:
        if method.is_live:
            return getattr(live[method.service.name], method.handler)
        if method.is_job:
            return submit_job
        if method.is_unary:
            return lambda request, _call: queries.answer(method, request)
        return lambda request, _call: queries.answer_in_pieces(method, request)

    operations = operations_proto_pb2.DESCRIPTOR.services_by_name["Operations"]
    api = OperationsApi(platform.operations, platform.operation_index)
    handlers = [bind(operations, lambda name: getattr(api, name, None), tokens)]
    for service in services:
        answers = {method.handler: answer_for(method) for method in service.methods}
        handlers.append(bind(service.descriptor, answers.get, tokens))
    server.add_generic_rpc_handlers(handlers)
    return [operations.full_name, *(service.full_name for service in services)]


async def _report_health(probes: Any, names: list[str], platform: Platform) -> None:
    statuses = health_pb2.HealthCheckResponse
    await probes.set(_ALIVE, statuses.SERVING)
    while True:
        is_ready = platform.bus.nats.is_connected and platform.supervisor.is_healthy
        for name in names:
            await probes.set(name, statuses.SERVING if is_ready else statuses.NOT_SERVING)
        await asyncio.sleep(1)


async def _report_queues(platform: Platform, services: Sequence[Service]) -> None:
    while True:
        for service in services:
            queued = metrics.QUEUED.labels(service.name)
            with suppress(NatsError, TimeoutError):
                consumer = await platform.bus.js.consumer_info(JOBS, service.name)
                queued.set(consumer.num_pending or 0)
        await asyncio.sleep(5)


def _bind_port(
    server: grpc.aio.Server, listen: str, credentials: grpc.ServerCredentials | None = None
) -> str:
    """Returns the address, with the port that the system chose if `listen` has port 0."""
    try:
        if credentials:
            port = server.add_secure_port(listen, credentials)
        else:
            port = server.add_insecure_port(listen)
    except RuntimeError:
        raise InputError(
            f"Cannot listen on {listen}: it is in use. Choose another with --listen."
        ) from None
    host, _, _ = listen.rpartition(":")
    return listen if listen.startswith("unix:") else f"{host}:{port}"


def _serve_metrics(host: str, port: int) -> Any:
    try:
        server, _thread = start_http_server(port, addr=host.strip("[]"))
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot serve metrics on URBANLOOM_METRICS_PORT {port}: {error}."
        ) from error
    return server
