"""The platform as it is deployed, on loopback, and what can go wrong with it."""

import random
import signal
import subprocess
import sys
import time
from contextlib import suppress

import psutil

from tests.deploy.bus import DEPLOYED, NatsCluster
from tests.infrastructure import start_s3
from tests.servers import free_port, until


class Rig:
    """Two replicas on three NATS nodes and an S3 server."""

    def __init__(self, cluster, *services, lease_s=3, nats=DEPLOYED):
        self.cluster = cluster
        self.random = random.Random(0)
        self.services = services
        self.s3, self.start_s3, store = start_s3(cluster)
        self.bus = NatsCluster(cluster, nats)
        cluster.environment |= store | self.bus.variables
        cluster.environment |= {"URBANLOOM_NATS_REPLICAS": "3", "URBANLOOM_LEASE_S": str(lease_s)}
        cluster.nats = self.bus
        cluster.nats_url = ",".join(self.bus.urls)
        self.addresses = [cluster.address, f"127.0.0.1:{free_port()}"]
        self.replicas = [cluster.serve(*services, address=address) for address in self.addresses]

    def kill_workers(self):
        for child in psutil.Process(self.random.choice(self.replicas).pid).children():
            with suppress(psutil.Error):
                child.kill()

    def kill_a_replica(self):
        self.restart(self.random.randrange(2), signal.SIGKILL)

    def restart(self, which, ending=signal.SIGTERM):
        self.replicas[which].send_signal(ending)
        self.replicas[which].wait()
        self.replicas[which] = self.cluster.serve(*self.services, address=self.addresses[which])

    def kill_a_node(self):
        self.bus.restart(self.random.randrange(3), after_s=2)

    def stall_the_store(self):
        self.s3.send_signal(signal.SIGSTOP)
        time.sleep(4)
        self.s3.send_signal(signal.SIGCONT)

    def kill_the_store(self):
        """For longer than five attempts would take."""
        self.s3.kill()
        time.sleep(45)
        self.s3 = self.start_s3()
        until(lambda: store_answers(self.cluster))


def store_answers(cluster):
    script = "from urbanloom.runtime.store import Store; Store('s3://urbanloom').require_format()"
    return not subprocess.run(
        [sys.executable, "-c", script], env=cluster.environment, capture_output=True
    ).returncode
