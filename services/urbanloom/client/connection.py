"""A channel to one address, with Urbanloom's errors and patience for a restart."""

import os
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import grpc
from google.protobuf.descriptor import MethodDescriptor
from google.protobuf.message_factory import GetMessageClass

from urbanloom.errors import InputError, UnavailableError, UrbanloomError
from urbanloom.schema.addresses import is_local
from urbanloom.schema.status import to_error

T = TypeVar("T")
DEFAULT_ADDRESS = "127.0.0.1:50051"
_PATIENCE_S = 60
_OPTIONS = [
    ("grpc.initial_reconnect_backoff_ms", 100),
    ("grpc.max_reconnect_backoff_ms", 1000),
    ("grpc.max_receive_message_length", 256 * 2**20),
    # Without pings, a call would wait for ever on a server that vanished without hanging up.
    ("grpc.keepalive_time_ms", 20_000),
    ("grpc.http2.ping_timeout_ms", 20_000),
    ("grpc.http2.max_pings_without_data", 0),
]


def _headers() -> tuple[tuple[str, str], ...]:
    """The token and the trace context from the environment, for every call."""
    headers = []
    token = os.environ.get("URBANLOOM_TOKEN", "").strip()
    if token:
        headers.append(("authorization", f"Bearer {token}"))
    trace = os.environ.get("TRACEPARENT")
    if trace:
        headers.append(("traceparent", trace))
    return tuple(headers)


class Connection:
    def __init__(self, address: str = "") -> None:
        self.address = address or os.environ.get("URBANLOOM_ADDRESS") or DEFAULT_ADDRESS
        self._channel = _open_channel(self.address)
        self._headers = _headers()
        self.has_answered = False
        self.stub = cache(self._stub)

    def close(self) -> None:
        self._channel.close()

    def attempt(self, call: Callable[[], T]) -> T:
        """Make a call that is safe to repeat.

        If the server has answered before, the call is repeated for a minute while it is away.
        """
        deadline = None
        while True:
            try:
                answer = call()
            except grpc.RpcError as error:
                deadline = deadline or time.monotonic() + _PATIENCE_S
                if not (self.has_answered and is_outage(error) and time.monotonic() < deadline):
                    raise self.explain(error) from None
                time.sleep(0.2)
            else:
                self.has_answered = True
                return answer

    def explain(self, error: grpc.RpcError) -> UrbanloomError:
        """A gRPC error as one of Urbanloom's."""
        if error.code() == grpc.StatusCode.UNIMPLEMENTED:
            return UnavailableError(f"The server at {self.address} does not run that service.")
        if is_outage(error) and not error.trailing_metadata():
            return UnavailableError(
                f"No platform answers at {self.address}. Start one with `urbanloom up`, or set "
                "URBANLOOM_ADDRESS. If it has TLS, check URBANLOOM_CA and any client certificate."
            )
        code, _name = error.code().value
        return to_error(code, error.details() or "")

    def _stub(self, method: MethodDescriptor) -> Any:
        """A function that calls a method, with our headers."""
        sends = "stream" if method.client_streaming else "unary"
        receives = "stream" if method.server_streaming else "unary"
        call = getattr(self._channel, f"{sends}_{receives}")(
            f"/{method.containing_service.full_name}/{method.name}",
            request_serializer=lambda request: request.SerializeToString(),
            response_deserializer=GetMessageClass(method.output_type).FromString,
        )
        return lambda request, metadata=(): call(request, metadata=(*self._headers, *metadata))


def _open_channel(address: str) -> grpc.Channel:
    """A channel has TLS unless it stays on this machine, so no token travels in the clear."""
    variables = ("URBANLOOM_CA", "URBANLOOM_CLIENT_KEY", "URBANLOOM_CLIENT_CERT")
    paths = [os.environ.get(variable, "") for variable in variables]
    if address.startswith("unix:") or (is_local(address) and not any(paths)):
        return grpc.insecure_channel(address, _OPTIONS)
    try:
        files = [Path(path).expanduser().read_bytes() if path else None for path in paths]
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
    return grpc.secure_channel(address, grpc.ssl_channel_credentials(*files), _OPTIONS)


def is_outage(error: grpc.RpcError) -> bool:
    # A server that stops cancels the calls that it still has.
    return error.code() in (grpc.StatusCode.UNAVAILABLE, grpc.StatusCode.CANCELLED)
