"""Starting a platform: for good, or for the length of one run."""

import asyncio
import logging
import signal
import tempfile
import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import click

from urbanloom.runtime.extras import installed_services, require_installed
from urbanloom.runtime.logs import start_logging
from urbanloom.runtime.server import serving
from urbanloom.runtime.settings import Settings
from urbanloom.schema.services import find_service
from urbanloom.scratch import guarded_scratch_folder, temporary_files_in_one_folder

_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)


def serve_until_stopped(names: Sequence[str], listen: str) -> None:
    """Serve the named services. Given none, serve all that are installed, with a private NATS."""
    start_logging(logging.INFO)
    settings = Settings.from_environment()
    services = [find_service(name) for name in dict.fromkeys(names)] or installed_services()
    for service in services:
        require_installed(service)
    nats_folder = None if names or settings.nats_url else settings.folder("nats")

    async def serve() -> None:
        stop = asyncio.Event()
        for number in _STOP_SIGNALS:
            asyncio.get_running_loop().add_signal_handler(number, stop.set)
        warm = [service.name for service in services]
        async with serving(
            services, settings, listen=listen, nats_folder=nats_folder, warm=warm
        ) as replica:
            click.echo(f"URBANLOOM_ADDRESS={replica.address}")
            if nats_folder:
                click.echo(f"URBANLOOM_NATS_URL={replica.nats_url}")
            click.echo(f"Serving {', '.join(warm)}. Stop with Ctrl-C.")
            await stop.wait()

    with temporary_files_in_one_folder():
        asyncio.run(serve())


@contextmanager
def private_platform(needed: Collection[str], warm: Collection[str]) -> Iterator[str]:
    """Serve in a thread, on a socket that only this user can open, and yield its address."""
    start_logging(logging.WARNING)
    # The socket keeps others out, so it needs no TLS or tokens. The probe's port may be in use.
    settings = replace(
        Settings.from_environment(),
        tls_cert="",
        tls_key="",
        tls_client_ca="",
        tokens_file="",
        probe_port=0,
    )
    for name in needed:
        require_installed(find_service(name))
    address: Future[str] = Future()
    stop: Future[None] = Future()

    async def serve(folder: Path) -> None:
        listen = f"unix:{folder / 'grpc'}"
        try:
            async with serving(
                installed_services(), settings, listen=listen, nats_folder=folder, warm=warm
            ):
                address.set_result(listen)
                await asyncio.wrap_future(stop)
        except Exception as error:
            if address.done():
                raise
            address.set_exception(error)

    # A socket's path may have about 100 bytes, so it cannot lie in a deep TMPDIR.
    short_folder = tempfile.gettempdir() if len(tempfile.gettempdir()) < 70 else "/tmp"
    with guarded_scratch_folder(Path(short_folder)) as folder, temporary_files_in_one_folder():
        thread = threading.Thread(target=lambda: asyncio.run(serve(folder)), daemon=True)
        thread.start()
        try:
            yield address.result()
        finally:
            stop.set_result(None)
            thread.join()
