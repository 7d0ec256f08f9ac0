"""Urbanloom's errors as google.rpc.Status, and back."""

import errno

from google.rpc import code_pb2, error_details_pb2, status_pb2

from urbanloom import errors
from urbanloom.schema.messages import pack
from urbanloom.schema.services import snake_case

DETAILS_KEY = "grpc-status-details-bin"
REQUEST_ID_KEY = "urbanloom-request-id"
# A status travels twice in gRPC's 8 KiB of trailers, once percent-encoded.
_MAX_MESSAGE_BYTES = 1500
_CODES: dict[type[errors.UrbanloomError], int] = {
    errors.InputError: code_pb2.INVALID_ARGUMENT,
    errors.NotFoundError: code_pb2.NOT_FOUND,
    errors.ConflictError: code_pb2.ABORTED,
    errors.LimitError: code_pb2.RESOURCE_EXHAUSTED,
    errors.UnavailableError: code_pb2.UNAVAILABLE,
    errors.UnauthenticatedError: code_pb2.UNAUTHENTICATED,
    errors.PermissionDeniedError: code_pb2.PERMISSION_DENIED,
    errors.CancelledError: code_pb2.CANCELLED,
    errors.InternalError: code_pb2.INTERNAL,
}


def to_status(error: Exception) -> status_pb2.Status:
    error = _for_the_user(error)
    kind = next((kind for kind in _CODES if isinstance(error, kind)), errors.InternalError)
    info = error_details_pb2.ErrorInfo(reason=snake_case(kind.__name__).upper(), domain="urbanloom")
    message = str(error).encode(errors="replace")[:_MAX_MESSAGE_BYTES].decode(errors="ignore")
    return status_pb2.Status(code=_CODES[kind], message=message, details=[pack(info)])


def to_error(code: int, message: str) -> errors.UrbanloomError:
    for kind, known_code in _CODES.items():
        if known_code == code:
            return kind(message)
    return errors.InternalError(message)


def _for_the_user(error: Exception) -> errors.UrbanloomError:
    """An unexpected error's text may hold server paths, so only its type reaches the client."""
    if isinstance(error, errors.UrbanloomError):
        return error
    if isinstance(error, MemoryError):
        return errors.LimitError(
            "The job ran out of memory. Give it a smaller input or a larger machine."
        )
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
        return errors.LimitError(
            "The server's disk has no room for this. Free some, and try again."
        )
    return errors.InternalError(
        f"A fault in Urbanloom ({type(error).__name__}). The service's log has the details."
    )
