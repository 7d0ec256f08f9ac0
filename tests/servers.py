"""Real servers on loopback, for tests and benchmarks."""

import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import psutil

BIN = Path(sys.executable).parent
URBANLOOM = str(BIN / "urbanloom")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def until(condition, timeout_s=60):
    """The condition's first true value."""
    deadline = time.monotonic() + timeout_s
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.02)
    return value


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def urbanloom(*arguments, home, cwd=None, program=URBANLOOM, timeout_s=280, **variables):
    """Run a command to its end."""
    environment = {**os.environ, "URBANLOOM_HOME": str(home), **variables}
    command = [program, *map(str, arguments)]
    return subprocess.run(
        command, env=environment, cwd=cwd, capture_output=True, text=True, timeout=timeout_s
    )


class Cluster:
    """Processes that share a folder, and are killed at the end."""

    def __init__(self, folder, **variables):
        self.folder = folder
        self.processes = []
        self.nats = None
        self.nats_url = f"nats://127.0.0.1:{free_port()}"
        self.address = f"127.0.0.1:{free_port()}"
        self.environment = {
            **os.environ,
            "URBANLOOM_HOME": str(folder / "home"),
            "URBANLOOM_LEASE_S": "2",
        }
        self.environment |= {"URBANLOOM_WORKERS": "2", **variables}
        self.log = folder / "log.jsonl"

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for process in reversed(self.processes):
            process.kill()
            process.communicate()

    def start_nats(self, program=None):
        port = int(self.nats_url.rpartition(":")[2])
        program = program or shutil.which(
            "nats-server", path=f"{BIN}{os.pathsep}{os.environ['PATH']}"
        )
        command = [program, "-js", "-a", "127.0.0.1", "-p", str(port), "-sd", self.folder / "nats"]
        self.nats = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        self.processes.append(self.nats)

        def listens():
            with socket.socket() as probe:
                return probe.connect_ex(("127.0.0.1", port)) == 0

        until(listens)

    def serve(self, *services, address=None, **variables):
        if self.nats is None:
            self.start_nats()
        variables["URBANLOOM_NATS_URL"] = self.nats_url
        return self._start(["serve", *services, "--listen", address or self.address], variables)

    def up(self):
        return self._start(["up", "--listen", self.address], {})

    def _start(self, arguments, variables):
        with self.log.open("a") as log:
            process = subprocess.Popen(
                [URBANLOOM, *arguments],
                env=self.environment | variables,
                stdout=subprocess.PIPE,
                stderr=log,
                text=True,
            )
        self.processes.append(process)
        for line in process.stdout:
            if line.startswith("URBANLOOM_NATS_URL="):
                self.nats_url = line.strip().partition("=")[2]
            if line.startswith("Serving"):
                return process
        raise AssertionError(self.log.read_text())
