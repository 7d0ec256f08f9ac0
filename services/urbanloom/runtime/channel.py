"""A worker's end of the socket to its parent. Each message follows its length."""

import logging
import socket
import sys
import threading

from urbanloom.errors import UrbanloomError
from urbanloom.schema.status import to_status
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

log = logging.getLogger("urbanloom.worker")
LENGTH_BYTES = 8


def frame(message: WorkerCall | WorkerReply) -> bytes:
    """A message as it goes over the socket."""
    body = message.SerializeToString()
    return len(body).to_bytes(LENGTH_BYTES) + body


def failure(error: Exception, what: str) -> WorkerCall:
    """The last call of a job or a query that raised. Only a fault of ours is logged."""
    if not isinstance(error, UrbanloomError | MemoryError):
        log.error("The %s failed", what, exc_info=error)
    return WorkerCall(error=to_status(error))


class Parent:
    """A worker's view of its parent process."""

    def __init__(self, descriptor: int) -> None:
        self._socket = socket.socket(fileno=descriptor)
        self._socket.set_inheritable(False)
        self._incoming = self._socket.makefile("rb")
        self._sending = threading.Lock()

    def tell(self, call: WorkerCall) -> None:
        with self._sending:
            self._socket.sendall(frame(call))

    def hear(self) -> WorkerReply:
        """Wait for the parent's next message. If the parent has gone, this ends the process."""
        length = self._incoming.read(LENGTH_BYTES)
        if not length:
            sys.exit()
        return WorkerReply.FromString(self._incoming.read(int.from_bytes(length)))
