"""The worker process: python -m urbanloom.runtime.worker SERVICE SOCKET LOG_LEVEL.

It runs one job at a time, and talks only to its parent.
"""

import gc
import logging
import os
import socket
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from google.protobuf import any_pb2

from urbanloom.errors import UrbanloomError
from urbanloom.runtime.context import AwaitingChildren, Job, handle, import_handlers
from urbanloom.runtime.logs import current_operation, current_trace, start_logging
from urbanloom.schema.messages import pack, unpack
from urbanloom.schema.services import find_service, method_taking
from urbanloom.schema.status import to_status
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

log = logging.getLogger("urbanloom.worker")
LENGTH_BYTES = 8


def frame(message: WorkerCall | WorkerReply) -> bytes:
    body = message.SerializeToString()
    return len(body).to_bytes(LENGTH_BYTES) + body


def main(service: str, descriptor: str, log_level: str) -> None:
    start_logging(int(log_level))
    # Queries come first when cores are short, and the kernel kills a worker first when memory is.
    os.nice(10)
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")
    with suppress(Exception):  # Each job imports it again, and so reports the error.
        getattr(import_handlers(find_service(service)), "warm_up", lambda: None)()
    gc.freeze()  # The libraries' objects stay for good, so collections need not look at them.

    parent = socket.socket(fileno=int(descriptor))
    parent.set_inheritable(False)
    incoming = parent.makefile("rb")

    def tell(call: WorkerCall) -> None:
        parent.sendall(frame(call))

    def hear() -> WorkerReply:
        if not (length := incoming.read(LENGTH_BYTES)):
            sys.exit()
        return WorkerReply.FromString(incoming.read(int.from_bytes(length)))

    while True:
        task = hear().task
        current_operation.set(task.operation)
        current_trace.set(task.traceparent)
        tempfile.tempdir = task.folder  # The parent removes it, however the job ends.
        tell(_attempt(task, Job(Path(task.folder), tell, hear)))


def _attempt(task: WorkerReply.Task, job: Job) -> WorkerCall:
    try:
        response = handle(method_taking(task.request.TypeName()), unpack(task.request), job)
        return WorkerCall(response=pack(response))
    except AwaitingChildren:
        return WorkerCall(response=any_pb2.Any())
    except Exception as error:
        if not isinstance(error, UrbanloomError | MemoryError):
            log.exception("The job failed")
        return WorkerCall(error=to_status(error))


if __name__ == "__main__":
    main(*sys.argv[1:])
