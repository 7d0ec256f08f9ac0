"""What the dev overlay's pods need around them, on loopback."""

from dataclasses import dataclass

from tests.deploy.bus import NatsCluster
from tests.deploy.pods import move
from tests.infrastructure import read_env, start_s3
from tests.servers import free_port


@dataclass(frozen=True)
class Placed:
    """A pod's arguments and variables, with ports of its own."""

    arguments: list[str]
    variables: dict[str, str]
    address: str
    probe_port: int


class Surroundings:
    def __init__(self, cluster):
        self.cluster = cluster
        bus = NatsCluster(cluster)
        self.overlay = bus.secrets.parent
        keys = {
            name: value
            for name, value in read_env(bus.secrets / "store.env").items()
            if "KEY" in name
        }
        *_, store = start_s3(cluster, keys)
        self._moves = {f"tls://nats-{node}.nats:4222": url for node, url in enumerate(bus.urls)}
        self._moves["http://s3:8333"] = store["AWS_ENDPOINT"]
        self.client_variables = {
            "URBANLOOM_CA": str(bus.secrets / "tls.crt"),
            "URBANLOOM_TOKEN": (bus.secrets / "tokens").read_text().split()[1],
        }

    def place(self, pod):
        variables = {name: move(value, self._moves) for name, value in pod.environment().items()}
        assert variables["URBANLOOM_PROBE_PORT"] == str(
            pod.container["readinessProbe"]["grpc"]["port"]
        )
        probe_port = free_port()
        variables["URBANLOOM_PROBE_PORT"] = str(probe_port)
        variables["URBANLOOM_METRICS_PORT"] = str(free_port())
        address = f"127.0.0.1:{free_port()}"
        arguments = [move(word, {"0.0.0.0:50051": address}) for word in pod.container["args"]]
        return Placed(arguments, variables, address, probe_port)
