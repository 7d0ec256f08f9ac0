"""The process that runs jobs: python -m urbanloom.runtime.worker SERVICE SOCKET LOG_LEVEL.

It runs one job at a time, and talks only to its parent.
"""

import gc
import logging
import os
import sys
import tempfile
from contextlib import suppress
from pathlib import Path

from google.protobuf import any_pb2

from urbanloom.runtime.channel import Parent, failure
from urbanloom.runtime.context import AwaitingChildren, Job, handle
from urbanloom.runtime.hooks import warm_up
from urbanloom.runtime.logs import current_operation, current_trace, start_logging
from urbanloom.schema.messages import pack, unpack
from urbanloom.schema.services import find_service, method_taking
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

log = logging.getLogger("urbanloom.worker")


def main(service: str, descriptor: str, log_level: str) -> None:
    start_logging(int(log_level))
    os.nice(10)  # Queries come first when cores are short.
    die_first_when_memory_is_short()
    try:
        warm_up(find_service(service))
    except Exception:
        log.exception("The worker could not warm up, so its jobs may fail")
    gc.freeze()  # The libraries' objects stay for good, so collections need not look at them.

    parent = Parent(int(descriptor))
    while True:
        task = parent.hear().task
        current_operation.set(task.operation)
        current_trace.set(task.traceparent)
        tempfile.tempdir = task.folder  # The parent removes it, however the job ends.
        parent.tell(_attempt(task, Job(Path(task.folder), parent.tell, parent.hear)))


def die_first_when_memory_is_short() -> None:
    """Have Linux kill this process before the server, which can then report what happened."""
    with suppress(OSError):
        Path("/proc/self/oom_score_adj").write_text("1000")


def _attempt(task: WorkerReply.Task, job: Job) -> WorkerCall:
    try:
        response = handle(method_taking(task.request.TypeName()), unpack(task.request), job)
        return WorkerCall(response=pack(response))
    except AwaitingChildren:
        return WorkerCall(response=any_pb2.Any())
    except Exception as error:
        return failure(error, "job")


if __name__ == "__main__":
    main(*sys.argv[1:])
