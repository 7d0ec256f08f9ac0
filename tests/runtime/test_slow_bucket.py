"""A bucket that takes longer over a large copy than a request may take."""

import threading
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from tests.infrastructure import start_s3
from tests.servers import Cluster
from urbanloom.runtime.store import BYTES, TRASH, Store

SIZE_BYTES = 130 * 2**20
COPIED_BYTES_A_SECOND = 4 * 2**20


def slow_copier(bucket_address):
    """A proxy that holds up the copy of an artifact's bytes."""

    class Proxy(BaseHTTPRequestHandler):
        def forward(self):
            if f"{BYTES}/" in self.headers.get("x-amz-copy-source", ""):
                time.sleep(SIZE_BYTES / COPIED_BYTES_A_SECOND)
            bucket = HTTPConnection(bucket_address)
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            bucket.request(self.command, self.path, body, dict(self.headers))
            answer = bucket.getresponse()
            self.send_response_only(answer.status)
            for name, value in answer.getheaders():
                if name != "Transfer-Encoding":
                    self.send_header(name, value)
            self.end_headers()
            self.wfile.write(answer.read())

        do_GET = do_HEAD = do_PUT = do_POST = do_DELETE = forward  # noqa: N815

    return ThreadingHTTPServer(("127.0.0.1", 0), Proxy)


@pytest.mark.slow
def test_a_file_that_is_too_large_to_copy_in_time_still_moves(tmp_path, monkeypatch):
    with Cluster(tmp_path) as cluster:
        *_, variables = start_s3(cluster)
        with slow_copier(variables["AWS_ENDPOINT"].removeprefix("http://")) as proxy:
            threading.Thread(target=proxy.serve_forever, daemon=True).start()
            for name, value in variables.items():
                monkeypatch.setenv(name, value)
            monkeypatch.setenv("AWS_ENDPOINT", f"http://127.0.0.1:{proxy.server_port}")
            (tmp_path / "large").write_bytes(bytes(SIZE_BYTES))
            store = Store("s3://urbanloom")
            artifact = store.add(tmp_path / "large").id
            store.trash(artifact)
            assert list(store.list(f"{TRASH}/{BYTES}")) == [artifact]
            assert not store.list(BYTES)
            proxy.shutdown()
