import shutil
import time

import pytest

from tests.infrastructure import make_secrets
from tests.servers import Cluster, urbanloom
from urbanloom.client import Client
from urbanloom.errors import PermissionDeniedError, UnauthenticatedError, UnavailableError

WRITER, READER = "w" * 20, "r" * 20


@pytest.fixture
def guarded(tmp_path, monkeypatch):
    """A server that wants tokens and client certificates. Each certificate is self-signed."""
    server, caller = (make_secrets(tmp_path / name) for name in ("server", "caller"))
    (server / "tokens").write_text(f"# Ours\nwriter {WRITER}\n\nreader {READER}\n")
    files = {
        "TLS_CERT": server / "tls.crt",
        "TLS_KEY": server / "tls.key",
        "TLS_CLIENT_CA": caller / "tls.crt",
        "TOKENS_FILE": server / "tokens",
    }

    def connect(token, **changes):
        own = {
            "CA": server / "tls.crt",
            "CLIENT_CERT": caller / "tls.crt",
            "CLIENT_KEY": caller / "tls.key",
            "TOKEN": token,
        }
        for name, value in (own | changes).items():
            monkeypatch.setenv(f"URBANLOOM_{name}", str(value))
        return Client(cluster.address)

    with Cluster(
        tmp_path, **{f"URBANLOOM_{name}": str(path) for name, path in files.items()}
    ) as cluster:
        cluster.serve("catalog", "toy")
        yield connect, server


def test_roles_and_certificates(guarded, tmp_path):
    connect, _ = guarded
    with connect(WRITER) as client:
        text = client.call("toy.Join", prefix="hello").text.id
    with connect(READER) as client:
        assert (
            client.call("toy.Peek", text=text).text
            == client.download(text, tmp_path / "text").read_text()
            == "hello"
        )
        for write in (
            lambda: client.call("toy.Join"),
            lambda: client.upload(tmp_path / "text", "a/inputs/b"),
            lambda: client.cancel("operations/a"),
        ):
            with pytest.raises(PermissionDeniedError):
                write()
    for token in ("", "x" * 20):
        with connect(token) as client:
            for read in (
                lambda: client.describe(text),
                lambda: client.events(),
                lambda: client.download(text, tmp_path / "x"),
            ):
                with pytest.raises(UnauthenticatedError):
                    read()
    for lacking in (
        {"CLIENT_CERT": "", "CLIENT_KEY": ""},
        {"CLIENT_CERT": "", "CLIENT_KEY": "", "CA": ""},
    ):
        with (
            connect(WRITER, **lacking) as client,
            pytest.raises(UnavailableError, match="check URBANLOOM_CA"),
        ):
            client.describe(text)


def test_tokens_and_certificates_change_without_a_restart(guarded, tmp_path):
    connect, server = guarded
    shutil.copytree(make_secrets(tmp_path / "new"), server, dirs_exist_ok=True)
    time.sleep(1.1)
    with connect(WRITER) as client, pytest.raises(UnauthenticatedError):
        client.call("toy.Join")
    with connect(token := (server / "tokens").read_text().split()[1]) as client:
        assert client.call("toy.Join", prefix="new").length == 3
        (server / "tokens").write_text(f"writer {token}\nreader short\n")
        time.sleep(1.1)
        with pytest.raises(UnauthenticatedError):
            client.call("toy.Join")


def test_tls_alone_does_not_open_the_door(tmp_path):
    secrets = make_secrets(tmp_path)
    tls = {
        "URBANLOOM_TLS_CERT": str(secrets / "tls.crt"),
        "URBANLOOM_TLS_KEY": str(secrets / "tls.key"),
    }
    assert (
        "stays on loopback" in urbanloom("up", "--listen", "0.0.0.0:0", home=tmp_path, **tls).stderr
    )
