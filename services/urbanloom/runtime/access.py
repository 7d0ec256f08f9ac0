"""Who may call what: TLS, and bearer tokens with roles. Changes to their files count at once."""

import hashlib
import logging
import ssl
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import grpc
from google.protobuf.descriptor import MethodDescriptor

from urbanloom.errors import InputError, PermissionDeniedError, UnauthenticatedError
from urbanloom.runtime.settings import Settings
from urbanloom.schema.addresses import is_local
from urbanloom.schema.services import method_taking

log = logging.getLogger(__name__)
READER = "reader"
WRITER = "writer"
_LEAST_CHARACTERS = 16
_REREAD_S = 1.0
_READ_ONLY_VERBS = ("Get", "List", "Wait", "Watch", "Download")


def require_safe(listen: str, settings: Settings) -> None:
    """Refuse to listen beyond this machine without both TLS and tokens."""
    host, _, port = listen.rpartition(":")
    is_host_and_port = bool(host) and port.isdecimal() and int(port) <= 65535
    if not (is_host_and_port or listen.startswith("unix:")):
        raise InputError(f"'{listen}' is not an address. Give HOST:PORT, such as 127.0.0.1:50051.")

    wants_tls = settings.tls_cert or settings.tls_key or settings.tls_client_ca
    if wants_tls and not (settings.tls_cert and settings.tls_key):
        raise InputError("TLS needs both URBANLOOM_TLS_CERT and URBANLOOM_TLS_KEY.")

    if not is_local(listen) and not (settings.tls_cert and settings.tokens_file):
        raise InputError(
            f"Refusing to listen on {listen}: without URBANLOOM_TLS_CERT, URBANLOOM_TLS_KEY and "
            "URBANLOOM_TOKENS_FILE, the server stays on loopback."
        )


def only_reads(descriptor: MethodDescriptor) -> bool:
    """Whether a reader may call a method: any query, and the live methods that change nothing."""
    if not descriptor.full_name.startswith("google.longrunning."):
        method = method_taking(descriptor.input_type.full_name)
        if not method.is_live:
            return not method.is_job
    return bool(descriptor.name.startswith(_READ_ONLY_VERBS))


class Tokens:
    """A file with a role and a token on each line."""

    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser()
        self._roles = self._read()
        self._read_at = time.monotonic()

    def admit(self, needs: str, headers: Iterable[tuple[str, Any]]) -> None:
        """Raise unless a call's headers hold a token with the role that it needs."""
        if time.monotonic() - self._read_at > _REREAD_S:
            self._read_again()

        scheme, _, token = dict(headers).get("authorization", "").partition(" ")
        role = self._roles.get(_hashed(token))
        if scheme.lower() != "bearer" or role is None:
            raise UnauthenticatedError(
                "The server needs a token that it knows. Set URBANLOOM_TOKEN."
            )
        if needs == WRITER and role != WRITER:
            raise PermissionDeniedError("This token may only read and query.")

    def _read_again(self) -> None:
        try:
            self._roles = self._read()
        except InputError as error:
            # Keeping the old tokens would keep one that was meant to be revoked.
            log.error("%s", error)
            self._roles = {}
        self._read_at = time.monotonic()

    def _read(self) -> dict[bytes, str]:
        """The role of each token, by the token's hash."""
        try:
            lines = self._path.read_text(encoding="utf-8-sig").splitlines()
        except (OSError, UnicodeError) as error:
            cause = getattr(error, "strerror", "it is not text")
            raise InputError(f"Cannot read URBANLOOM_TOKENS_FILE: {cause}.") from None

        roles = {}
        for number, line in enumerate(lines, 1):
            words = line.split()
            if not words or words[0].startswith("#"):
                continue
            role = words[0].lower()
            token = words[-1]
            if len(words) != 2 or role not in (READER, WRITER) or len(token) < _LEAST_CHARACTERS:
                raise InputError(
                    f"URBANLOOM_TOKENS_FILE, line {number}: write reader or writer, then a token "
                    f"of {_LEAST_CHARACTERS} characters or more."
                )
            roles[_hashed(token)] = role
        return roles


def server_credentials(settings: Settings) -> grpc.ServerCredentials:
    """TLS in which each new connection gets the certificate that is on disk at that time."""

    def read_again() -> Any:
        try:
            return _read_certificate(settings)
        except InputError as error:
            log.error("%s The last good ones stay in use.", error)
            return None

    first = _read_certificate(settings)
    return grpc.dynamic_ssl_server_credentials(first, read_again, bool(settings.tls_client_ca))


def _read_certificate(settings: Settings) -> Any:
    certificate = Path(settings.tls_cert).expanduser()
    key = Path(settings.tls_key).expanduser()
    try:
        # This raises unless the two make a pair, which they do not while they are being replaced.
        ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(certificate, key, password="")
        client_authority = None
        if settings.tls_client_ca:
            client_authority = Path(settings.tls_client_ca).expanduser().read_bytes()
        pair = (key.read_bytes(), certificate.read_bytes())
        return grpc.ssl_server_certificate_configuration([pair], client_authority)
    except OSError as error:
        raise InputError(f"Cannot use the files of URBANLOOM_TLS_*: {error.strerror}.") from None


def _hashed(token: str) -> bytes:
    """Tokens are looked up by their hash, so that the time of a lookup tells nothing of them."""
    return hashlib.sha256(token.encode()).digest()
