"""The manifests' three NATS nodes, on loopback."""

import json
import os
import ssl
import time
from urllib.request import urlopen

import nats
import pytest

from tests.conftest import REPOSITORY
from tests.deploy.pods import Pod, move, render
from tests.infrastructure import make_secrets, start
from tests.servers import BIN, free_port, until

DEPLOYED = REPOSITORY / ".venv/nats/bin/nats-server"
OLDEST = BIN / "nats-server"  # Debian's, which is 2.9 in Debian 12.
# Each would mean something in a URL, or in NATS's configuration.
PASSWORDS = {"service": "1a/b,c#d@e:f+==", "subscriber": '$x "y" {z};', "sensor": "12345"}


class NatsCluster:
    """The nodes have the dev overlay's files and variables. Only addresses and paths are moved."""

    def __init__(self, cluster, program=DEPLOYED):
        if not os.access(program, os.X_OK):
            pytest.skip("needs the deployed nats-server, which .ci/run installs")
        self._cluster = cluster
        self._program = program
        self.secrets = make_secrets(cluster.folder)
        lines = [f"{user.upper()}_PASSWORD={password}\n" for user, password in PASSWORDS.items()]
        (self.secrets / "nats.env").write_text("".join(lines))
        self.authority = self.secrets / "nats.crt"
        self._pod = Pod(render(self.secrets.parent), "nats", "StatefulSet")
        self.ports = [free_port() for _ in range(3)]
        self.route_ports = [free_port() for _ in range(3)]
        self._monitor_ports = [free_port() for _ in range(3)]
        self.urls = [f"tls://127.0.0.1:{port}" for port in self.ports]
        self.nodes = [self.start(node) for node in range(3)]
        for node in range(3):
            until(lambda: self.is_ready(node))  # noqa: B023

    @property
    def variables(self):
        """What a service or the backup command needs, besides the URLs."""
        return {
            "URBANLOOM_NATS_USER": "service",
            "URBANLOOM_NATS_PASSWORD": PASSWORDS["service"],
            "URBANLOOM_NATS_CA": str(self.authority),
        }

    async def connect(self, user, **options):
        tls = ssl.create_default_context(cafile=self.authority)
        return await nats.connect(
            self.urls[0], user=user, password=PASSWORDS[user], tls=tls, **options
        )

    def start(self, node):
        folders = self._pod.write_volumes(self._cluster.folder / f"nats-{node}")
        config = folders["/config"] / "nats.conf"
        moves = {
            "port: 4222": f"listen: 127.0.0.1:{self.ports[node]}",
            "port: 6222": f"listen: 127.0.0.1:{self.route_ports[node]}",
            "http_port: 8222": f"http: 127.0.0.1:{self._monitor_ports[node]}",
        }
        for other, port in enumerate(self.route_ports):
            moves[f"nats-{other}.nats:6222"] = f"127.0.0.1:{port}"
        if self._program == OLDEST:
            moves[", sync_interval: always"] = ""  # NATS 2.9 refuses this key.
        assert all(old in config.read_text() for old in moves)
        config.write_text(move(config.read_text(), moves | folders))
        command = [self._program, *(move(word, folders) for word in self._pod.container["args"])]
        return start(
            self._cluster, command, self.ports[node], **self._pod.environment(f"nats-{node}")
        )

    def restart(self, node, after_s=0):
        self.nodes[node].kill()
        self.nodes[node].wait()
        time.sleep(after_s)
        self.nodes[node] = self.start(node)

    def monitor(self, node, path):
        with urlopen(f"http://127.0.0.1:{self._monitor_ports[node]}{path}", timeout=10) as answer:
            return json.load(answer)

    def is_ready(self, node):
        try:
            return (
                self.monitor(node, self._pod.container["readinessProbe"]["httpGet"]["path"])[
                    "status"
                ]
                == "ok"
            )
        except OSError:
            return False
