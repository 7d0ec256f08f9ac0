"""What a cluster has, on loopback: an S3 server, secrets, and a Kubernetes API server."""

import os
import shutil
import socket
import subprocess
from functools import partial

import pytest

from tests.conftest import REPOSITORY
from tests.servers import BIN, free_port, until

CREDENTIALS = {"AWS_ACCESS_KEY_ID": "test-key", "AWS_SECRET_ACCESS_KEY": "test-secret"}


def tool(name):
    if not (
        path := shutil.which(
            name,
            path=os.pathsep.join(
                [str(REPOSITORY / ".venv/cluster/bin"), str(BIN), os.environ["PATH"]]
            ),
        )
    ):
        pytest.skip(f"needs {name}, which .ci/run installs")
    return path


def start(cluster, command, port, **variables):
    """A server that dies with the cluster."""
    with (cluster.folder / "servers.log").open("a") as log:
        process = subprocess.Popen(
            list(map(str, command)),
            env=os.environ | variables,
            cwd=cluster.folder,
            stdout=log,
            stderr=log,
        )
    cluster.processes.append(process)

    def listens():
        assert process.poll() is None, (cluster.folder / "servers.log").read_text()[-2000:]
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    until(listens)
    return process


def make_secrets(folder):
    """A copy of deploy/, and the dev overlay's secrets in it."""
    shutil.copytree(
        REPOSITORY / "deploy", folder / "deploy", ignore=shutil.ignore_patterns("secrets")
    )
    subprocess.run([folder / "deploy/overlays/dev/make-secrets"], check=True)
    return folder / "deploy/overlays/dev/secrets"


def read_env(path):
    return dict(line.split("=", 1) for line in path.read_text().splitlines())


def start_s3(cluster, credentials=CREDENTIALS):
    """The process, a function that starts it again, and the variables that point to its bucket."""
    ports = {
        f"{part}.port{kind}": free_port()
        for part in ("master", "volume", "filer", "s3")
        for kind in ("", ".grpc")
    }
    (data := cluster.folder / "s3").mkdir(exist_ok=True)
    options = [
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-master.telemetry=false",
        "-s3.port.iceberg=0",
        "-master.volumeSizeLimitMB=100",
        "-volume.max=50",
    ]
    command = [
        tool("weed"),
        "server",
        "-s3",
        f"-dir={data}",
        *options,
        *(f"-{name}={port}" for name, port in ports.items()),
    ]
    again = partial(start, cluster, command, ports["s3.port"], **credentials)
    process = again()
    master = f"-master=127.0.0.1:{ports['master.port']}.{ports['master.port.grpc']}"
    subprocess.run(
        [tool("weed"), "shell", master],
        input=b"s3.bucket.create -name urbanloom",
        check=True,
        capture_output=True,
        timeout=60,
    )
    endpoint = {
        "AWS_ENDPOINT": f"http://127.0.0.1:{ports['s3.port']}",
        "AWS_ALLOW_HTTP": "true",
        "AWS_REGION": "none",
    }
    return process, again, {"URBANLOOM_STORE_URL": "s3://urbanloom", **endpoint, **credentials}


def start_kubernetes(cluster, secrets):
    """Returns a function that runs kubectl on it."""
    client, peer, port = (free_port() for _ in range(3))
    store = f"http://127.0.0.1:{client}"
    start(
        cluster,
        [
            tool("etcd"),
            "--listen-client-urls",
            store,
            "--advertise-client-urls",
            store,
            "--listen-peer-urls",
            f"http://127.0.0.1:{peer}",
        ],
        client,
    )
    (cluster.folder / "users.csv").write_text("admin-token,admin,1,system:masters\n")
    options = {
        "etcd-servers": store,
        "secure-port": port,
        "bind-address": "127.0.0.1",
        "advertise-address": "127.0.0.1",
        "endpoint-reconciler-type": "none",
        "token-auth-file": "users.csv",
        "tls-cert-file": secrets / "tls.crt",
        "tls-private-key-file": secrets / "tls.key",
        "service-account-key-file": secrets / "tls.crt",
        "service-account-signing-key-file": secrets / "tls.key",
        "service-account-issuer": "test",
        "service-cluster-ip-range": "10.0.0.0/24",
        "disable-admission-plugins": "ServiceAccount",
    }
    start(
        cluster,
        [tool("kube-apiserver"), *(f"--{name}={value}" for name, value in options.items())],
        port,
    )

    def kubectl(*arguments, given=None):
        access = [
            f"--server=https://127.0.0.1:{port}",
            "--token=admin-token",
            f"--certificate-authority={secrets / 'tls.crt'}",
        ]
        environment = {"HOME": str(cluster.folder)}
        return subprocess.run(
            [tool("kubectl"), *access, *map(str, arguments)],
            input=given,
            env=environment,
            capture_output=True,
            text=True,
        )

    until(lambda: kubectl("get", "--raw", "/readyz").returncode == 0)
    return kubectl
