"""One replica: some services on one gRPC port, with their workers and a share of the reactor."""

import asyncio
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import grpc
from google.longrunning import operations_proto_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from nats.errors import Error as NatsError
from prometheus_client import start_http_server

from urbanloom.errors import InputError
from urbanloom.runtime import metrics
from urbanloom.runtime.access import Tokens, require_safe, server_credentials
from urbanloom.runtime.bus import JOBS, connect, ensure_streams
from urbanloom.runtime.context import import_handlers
from urbanloom.runtime.kernel_cache import cache_kernels_by_their_code
from urbanloom.runtime.operations_api import OperationsApi
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.private_nats import private_nats
from urbanloom.runtime.queries import Queries
from urbanloom.runtime.reactor import reacting
from urbanloom.runtime.rpc import Call, bind
from urbanloom.runtime.runner import running
from urbanloom.runtime.settings import Settings
from urbanloom.schema.addresses import is_local
from urbanloom.schema.services import CATALOG, Method, Service
from urbanloom.schema.status import REQUEST_ID_KEY

_GRACE_S = 2
_OPTIONS = [
    ("grpc.so_reuseport", 0),  # Else a second server would silently share the port.
    (
        "grpc.http2.min_ping_interval_without_data_ms",
        10_000,
    ),  # Else it would hang up on a client that pings.
]
_ALIVE = (
    "alive"  # A health check that holds while NATS is away, since a restart would not help then.
)


@dataclass(frozen=True)
class Replica:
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
    """Serve while the block lasts. Without a NATS URL, start a private server in `nats_folder`.

    Services named in `warm` start a worker at once; the others at their first job.
    """
    require_safe(listen, settings)
    tokens = Tokens(settings.tokens_file) if settings.tokens_file else None
    models = [service for service in services if service.name != CATALOG]
    cache_kernels_by_their_code()
    if settings.device == "cuda":  # Better not to start than to serve slowly, unnoticed.
        for service in models:
            with suppress(
                ModuleNotFoundError
            ):  # A service that is not installed says so when it is called.
                getattr(import_handlers(service), "check_device", lambda: None)()
    async with AsyncExitStack() as stack:
        if not (nats_url := settings.nats_url):
            if nats_folder is None:
                raise InputError(
                    "Set URBANLOOM_NATS_URL to the NATS server that the services share."
                )
            nats_url = await stack.enter_async_context(private_nats(nats_folder))
        platform = Platform(settings, await stack.enter_async_context(connect(nats_url, settings)))
        await ensure_streams(platform.bus, settings)
        await asyncio.to_thread(platform.store.require_format)

        server = grpc.aio.server(options=_OPTIONS)
        address = _bind_port(
            server, listen, server_credentials(settings) if settings.tls_cert else None
        )
        live = {
            service.name: import_module(f"{service.package}.live").Live(platform)
            for service in services
            if any(m.is_live for m in service.methods)
        }
        queries = Queries(platform)
        stack.push_async_callback(queries.close)
        names = _add_services(server, platform, services, live, queries, tokens)
        supervised = platform.supervisor.running
        probes = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(probes, server)
        reflection.enable_server_reflection(
            [*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server
        )
        host = "127.0.0.1" if is_local(listen) else listen.rpartition(":")[0]
        if settings.metrics_port:
            stack.callback(_serve_metrics(host, settings.metrics_port).shutdown)
            await stack.enter_async_context(
                supervised("queue metrics", partial(_report_queues, platform, models))
            )

        await platform.operations.listen_for_progress()
        await stack.enter_async_context(reacting(platform))
        for service in models:
            await stack.enter_async_context(running(platform, service, warm=service.name in warm))
        for name, handlers in live.items():
            await stack.enter_async_context(supervised(name, handlers.keep_up))
        await stack.enter_async_context(
            supervised("health", partial(_report_health, probes, ["", *names], platform))
        )
        await server.start()
        stack.push_async_callback(server.stop, _GRACE_S)
        stack.push_async_callback(probes.enter_graceful_shutdown)
        if settings.probe_port:  # Kubernetes's probes speak no TLS.
            plain = grpc.aio.server(options=_OPTIONS)
            health_pb2_grpc.add_HealthServicer_to_server(probes, plain)
            _bind_port(plain, f"{host}:{settings.probe_port}")
            await plain.start()
            stack.push_async_callback(plain.stop, 0)
        yield Replica(address, nats_url, platform)


def _add_services(
    server: grpc.aio.Server,
    platform: Platform,
    services: Sequence[Service],
    live: dict[str, Any],
    queries: Queries,
    tokens: Tokens | None,
) -> list[str]:
    async def answer(method: Method, request: Any, call: Call) -> Any:
        if not method.is_job:
            return await queries.answer(method, request)
        headers: dict[str, Any] = dict(iter(call.invocation_metadata() or ()))
        return platform.operations.show(
            await platform.submit(request, headers.get(REQUEST_ID_KEY, ""))
        )

    def answer_in_pieces(method: Method, request: Any, call: Call) -> Any:
        return queries.answer_in_pieces(method, request)

    operations = operations_proto_pb2.DESCRIPTOR.services_by_name["Operations"]
    api = OperationsApi(platform.operations, platform.operation_index)
    handlers = [bind(operations, lambda name: getattr(api, name, None), tokens)]
    for service in services:
        answers = {
            m.handler: partial(answer if m.is_unary else answer_in_pieces, m)
            for m in service.methods
        }
        answers |= {
            m.handler: getattr(live[service.name], m.handler) for m in service.methods if m.is_live
        }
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
            with suppress(NatsError, TimeoutError):
                metrics.QUEUED.labels(service.name).set(
                    (await platform.bus.js.consumer_info(JOBS, service.name)).num_pending or 0
                )
        await asyncio.sleep(5)


def _bind_port(
    server: grpc.aio.Server, listen: str, credentials: grpc.ServerCredentials | None = None
) -> str:
    try:
        port = (
            server.add_secure_port(listen, credentials)
            if credentials
            else server.add_insecure_port(listen)
        )
    except RuntimeError:
        raise InputError(
            f"Cannot listen on {listen}: it is in use. Choose another with --listen."
        ) from None
    return listen if listen.startswith("unix:") else f"{listen.rpartition(':')[0]}:{port}"


def _serve_metrics(host: str, port: int) -> Any:
    try:
        return start_http_server(port, addr=host.strip("[]"))[0]
    except (OSError, OverflowError) as error:
        raise InputError(
            f"Cannot serve metrics on URBANLOOM_METRICS_PORT {port}: {error}."
        ) from error
