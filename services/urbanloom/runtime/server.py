"""One replica: some services on one gRPC port, with their workers and a share of the reactor."""

import asyncio
import ipaddress
import os
from collections.abc import AsyncIterator, Collection, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

import grpc
from google.longrunning import operations_proto_pb2
from grpc_health.v1 import health, health_pb2, health_pb2_grpc
from grpc_reflection.v1alpha import reflection
from prometheus_client import start_http_server

from urbanloom.errors import InputError
from urbanloom.runtime.bus import connect
from urbanloom.runtime.context import import_handlers
from urbanloom.runtime.operations_api import OperationsApi
from urbanloom.runtime.platform import Platform
from urbanloom.runtime.private_nats import private_nats
from urbanloom.runtime.queries import Queries
from urbanloom.runtime.reactor import reacting
from urbanloom.runtime.rpc import Call, bind
from urbanloom.runtime.runner import running
from urbanloom.runtime.settings import Settings
from urbanloom.runtime.tasks import background
from urbanloom.runtime.versions import kernel_version
from urbanloom.schema.services import CATALOG, Method, Service
from urbanloom.schema.status import REQUEST_ID_KEY

_GRACE_S = 2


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
    _require_loopback(listen)
    models = [service for service in services if service.name != CATALOG]
    # Numba misses edits in a kernel's callees, so each version of the source compiles into its own folder.
    os.environ["NUMBA_CACHE_DIR"] = str(settings.kernels.expanduser().resolve() / kernel_version())
    if settings.device == "cuda":  # Better not to start than to serve slowly, unnoticed.
        for service in models:
            getattr(import_handlers(service), "check_device", lambda: None)()
    async with AsyncExitStack() as stack:
        if not (nats_url := settings.nats_url):
            if nats_folder is None:
                raise InputError("Set URBANLOOM_NATS_URL to the NATS server that the services share.")
            nats_url = await stack.enter_async_context(private_nats(nats_folder))
        platform = Platform(settings, await stack.enter_async_context(connect(nats_url)))

        # Without this option a second server would silently share the port.
        server = grpc.aio.server(options=[("grpc.so_reuseport", 0)])
        address = _bind_port(server, listen)
        live = {
            service.name: import_module(f"{service.package}.live").Live(platform)
            for service in models
            if any(m.is_live for m in service.methods)
        }
        names = _add_services(server, platform, services, live)
        probes = health.aio.HealthServicer()
        health_pb2_grpc.add_HealthServicer_to_server(probes, server)
        reflection.enable_server_reflection([*names, health.SERVICE_NAME, reflection.SERVICE_NAME], server)
        if settings.metrics_port:
            stack.callback(_serve_metrics(settings.metrics_port).shutdown)

        await platform.operations.listen_for_progress()
        await stack.enter_async_context(reacting(platform))
        for service in models:
            await stack.enter_async_context(running(platform, service, warm=service.name in warm))
        for own in live.values():
            await stack.enter_async_context(background(own.keep_up()))
        await stack.enter_async_context(background(_report_health(probes, ["", *names], platform)))
        await server.start()
        stack.push_async_callback(server.stop, _GRACE_S)
        stack.push_async_callback(probes.enter_graceful_shutdown)
        yield Replica(address, nats_url, platform)


def _add_services(
    server: grpc.aio.Server, platform: Platform, services: Sequence[Service], live: dict[str, Any]
) -> list[str]:
    queries = Queries(platform)

    async def answer(method: Method, request: Any, call: Call) -> Any:
        if not method.is_job:
            return await queries.answer(method, request)
        headers: dict[str, Any] = dict(iter(call.invocation_metadata() or ()))
        return platform.operations.show(await platform.submit(request, headers.get(REQUEST_ID_KEY, "")))

    def answer_in_pieces(method: Method, request: Any, call: Call) -> Any:
        return queries.answer_in_pieces(method, request)

    operations, api = (
        operations_proto_pb2.DESCRIPTOR.services_by_name["Operations"],
        OperationsApi(platform.operations),
    )
    handlers = [bind(operations, lambda name: getattr(api, name, None))]
    for service in services:
        if service.name == CATALOG:  # It works on the platform itself, and has no science to keep out.
            handlers.append(bind(service.descriptor, partial(getattr, import_handlers(service).Catalog(platform))))
        else:
            answers = {m.handler: partial(answer if m.is_unary else answer_in_pieces, m) for m in service.methods}
            answers |= {m.handler: getattr(live[service.name], m.handler) for m in service.methods if m.is_live}
            handlers.append(bind(service.descriptor, answers.get))
    server.add_generic_rpc_handlers(handlers)
    return [operations.full_name, *(service.full_name for service in services)]


async def _report_health(probes: Any, names: list[str], platform: Platform) -> None:
    statuses = health_pb2.HealthCheckResponse
    while True:
        for name in names:
            await probes.set(name, statuses.SERVING if platform.bus.nats.is_connected else statuses.NOT_SERVING)
        await asyncio.sleep(1)


def _require_loopback(listen: str) -> None:
    host, _, port = listen.rpartition(":")
    if listen.startswith("unix:"):
        return
    if not host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"'{listen}' is not an address. Give HOST:PORT, such as 127.0.0.1:50051.")
    try:
        is_loopback = host == "localhost" or ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        is_loopback = False
    if not is_loopback:
        raise InputError(f"Refusing to listen on {listen}: the server has no TLS or tokens, so it stays on loopback.")


def _bind_port(server: grpc.aio.Server, listen: str) -> str:
    try:
        port = server.add_insecure_port(listen)
    except RuntimeError:
        raise InputError(f"Cannot listen on {listen}: it is in use. Choose another with --listen.") from None
    return listen if listen.startswith("unix:") else f"{listen.rpartition(':')[0]}:{port}"


def _serve_metrics(port: int) -> Any:
    try:
        return start_http_server(port, addr="127.0.0.1")[0]
    except (OSError, OverflowError) as error:
        raise InputError(f"Cannot serve metrics on URBANLOOM_METRICS_PORT {port}: {error}.") from error
