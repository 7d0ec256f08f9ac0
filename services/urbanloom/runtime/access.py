"""Who may call what: TLS, and bearer tokens with roles. Their files are read again as they change."""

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
READER, WRITER = "reader", "writer"
_LEAST_CHARACTERS, _REREAD_S = 16, 1.0
_READING = ("Get", "List", "Wait", "Watch", "Download")


def require_safe(listen: str, settings: Settings) -> None:
    host, _, port = listen.rpartition(":")
    if not listen.startswith("unix:") and (not host or not port.isdecimal() or int(port) > 65535):
        raise InputError(f"'{listen}' is not an address. Give HOST:PORT, such as 127.0.0.1:50051.")
    if bool(settings.tls_cert) != bool(settings.tls_key) or (
        settings.tls_client_ca and not settings.tls_cert
    ):
        raise InputError("TLS needs both URBANLOOM_TLS_CERT and URBANLOOM_TLS_KEY.")
    if not is_local(listen) and not (settings.tls_cert and settings.tokens_file):
        raise InputError(
            f"Refusing to listen on {listen}: without URBANLOOM_TLS_CERT, URBANLOOM_TLS_KEY and URBANLOOM_TOKENS_FILE, "
            "the server stays on loopback."
        )


def only_reads(method: MethodDescriptor) -> bool:
    if not method.full_name.startswith("google.longrunning."):
        own = method_taking(method.input_type.full_name)
        if not own.is_live:
            return not own.is_job
    return bool(method.name.startswith(_READING))


class Tokens:
    """A file with a role and a token on each line."""

    def __init__(self, path: str) -> None:
        self._path = Path(path).expanduser()
        self._roles, self._read_at = self._read(), time.monotonic()

    def admit(self, needs: str, headers: Iterable[tuple[str, Any]]) -> None:
        if time.monotonic() - self._read_at > _REREAD_S:
            try:
                self._roles, self._read_at = self._read(), time.monotonic()
            except (
                InputError
            ) as error:  # Keeping the old tokens would keep one that was meant to be revoked.
                log.error("%s", error)
                self._roles, self._read_at = {}, time.monotonic()
        scheme, _, token = dict(headers).get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not (role := self._roles.get(_hashed(token))):
            raise UnauthenticatedError(
                "The server needs a token that it knows. Set URBANLOOM_TOKEN."
            )
        if needs == WRITER != role:
            raise PermissionDeniedError("This token may only read and query.")

    def _read(self) -> dict[bytes, str]:
        try:
            lines = self._path.read_text(encoding="utf-8-sig").splitlines()
        except (OSError, UnicodeError) as error:
            raise InputError(
                f"Cannot read URBANLOOM_TOKENS_FILE: {getattr(error, 'strerror', 'it is not text')}."
            ) from None
        roles = {}
        for number, words in enumerate(map(str.split, lines), 1):
            if words and not words[0].startswith("#"):
                if (
                    len(words) != 2
                    or words[0].lower() not in (READER, WRITER)
                    or len(words[1]) < _LEAST_CHARACTERS
                ):
                    raise InputError(
                        f"URBANLOOM_TOKENS_FILE, line {number}: write reader or writer, then a token of "
                        f"{_LEAST_CHARACTERS} characters or more."
                    )
                roles[_hashed(words[1])] = words[0].lower()
        return roles


def server_credentials(settings: Settings) -> grpc.ServerCredentials:
    """Each new connection gets the certificate that is on disk then, if it and its key make a pair."""

    def read() -> Any:
        cert, key = Path(settings.tls_cert).expanduser(), Path(settings.tls_key).expanduser()
        try:
            ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER).load_cert_chain(cert, key, password="")
            clients = (
                Path(settings.tls_client_ca).expanduser().read_bytes()
                if settings.tls_client_ca
                else None
            )
            return grpc.ssl_server_certificate_configuration(
                [(key.read_bytes(), cert.read_bytes())], clients
            )
        except OSError as error:
            raise InputError(
                f"Cannot use the files of URBANLOOM_TLS_*: {error.strerror}."
            ) from None

    def read_again() -> Any:
        try:
            return read()
        except InputError as error:
            log.error("%s The last good ones stay in use.", error)
            return None

    return grpc.dynamic_ssl_server_credentials(read(), read_again, bool(settings.tls_client_ca))


def _hashed(token: str) -> bytes:
    """So that the time of a lookup tells nothing of a token."""
    return hashlib.sha256(token.encode()).digest()
