"""A nats-server of our own, on loopback, restarted if it dies."""

import asyncio
import fcntl
import json
import logging
import os
import secrets
import shutil
import sysconfig
from asyncio.subprocess import DEVNULL
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from pathlib import Path

from urbanloom.errors import InputError, UnavailableError
from urbanloom.runtime.processes import TiedProcess
from urbanloom.runtime.tasks import background

log = logging.getLogger(__name__)
_ANY_PORT = -1


@asynccontextmanager
async def private_nats(folder: Path) -> AsyncIterator[str]:
    """Run a server that keeps its data in `folder`, and yield its URL.

    The URL holds a token that keeps other users out. A folder keeps its token from one start to the
    next, and also its port if that is free.
    """
    with (folder / "lock").open("w") as lock:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            raise InputError(
                f"Another `urbanloom up` is using {folder}. Stop it, or set another URBANLOOM_HOME."
            ) from None
        server = _Server(folder)
        try:
            try:
                await server.start()
            except UnavailableError:
                server.port = _ANY_PORT
                await server.start()
            async with background(server.keep_running()):
                yield f"nats://{server.token}@127.0.0.1:{server.port}"
        finally:
            await server.stop()


class _Server:
    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.address_file = folder / "address.json"
        known = json.loads(self.address_file.read_text()) if self.address_file.exists() else {}
        self.port: int = known.get("port", _ANY_PORT)
        self.token: str = known.get("token", f"t{secrets.token_hex(16)}")
        self.child: TiedProcess | None = None

    async def start(self) -> None:
        """Start the server, and wait until it says which port it listens on."""
        config = self.folder / "server.conf"
        log_file = self.folder / "server.log"
        # Paths are relative to the folder, so that none needs quoting.
        config.write_text(
            f'host: 127.0.0.1\nport: {self.port}\nauthorization {{ token: "{self.token}" }}\n'
            'jetstream { store_dir: "." }\nports_file_dir: "."\nlog_file: "server.log"\n'
        )
        for old in [*self.folder.glob("*.ports"), log_file]:
            old.unlink(missing_ok=True)
        self.child = await TiedProcess.start(
            _find_program(), "-c", config.name, cwd=self.folder, stdout=DEVNULL, stderr=DEVNULL
        )
        while self.child.is_alive:
            # The file of ports may not be there yet, or may not be whole.
            with suppress(StopIteration, ValueError, KeyError):
                ports_file = next(self.folder.glob("*.ports"))
                url = json.loads(ports_file.read_text())["nats"][0]
                self.port = int(url.rpartition(":")[2])
                self.address_file.write_text(json.dumps({"port": self.port, "token": self.token}))
                return
            await asyncio.sleep(0.005)
        await self.child.kill()
        last_words = log_file.read_text().splitlines()[-1:] if log_file.exists() else []
        raise UnavailableError(f"nats-server did not start. {''.join(last_words)}")

    async def keep_running(self) -> None:
        while self.child:
            await self.child.process.wait()
            await self.child.kill()
            log.warning("nats-server stopped; starting it again")
            try:
                await self.start()
            except UnavailableError as error:
                log.error("%s", error)
                await asyncio.sleep(1)

    async def stop(self) -> None:
        if self.child:
            with suppress(ProcessLookupError, TimeoutError):
                self.child.process.terminate()
                await asyncio.wait_for(self.child.process.wait(), 5)
            await self.child.kill()


def nats_program() -> str | None:
    """The path of nats-server, if it is installed."""
    folders = [os.environ.get("PATH", ""), sysconfig.get_path("scripts"), "/usr/sbin"]
    return shutil.which("nats-server", path=os.pathsep.join(folders))


def _find_program() -> str:
    program = nats_program()
    if program:
        return str(Path(program).absolute())
    raise InputError(
        "nats-server is not on PATH. Install version 2.9 or later (apt install nats-server, "
        "brew install nats-server, or Urbanloom's extra [nats]), or set URBANLOOM_NATS_URL."
    )
