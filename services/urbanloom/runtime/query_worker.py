"""The process that answers queries.

    python -m urbanloom.runtime.query_worker SERVICE SOCKET LOG_LEVEL

It answers one at a time, and keeps their models. Being a process, it can be stopped in mid-query.
"""

import sys
import threading
import time
import traceback
from contextlib import closing
from pathlib import Path

from google.protobuf import any_pb2

from urbanloom.runtime.channel import Parent, failure
from urbanloom.runtime.context import handle
from urbanloom.runtime.logs import start_logging
from urbanloom.runtime.models import Models, Query
from urbanloom.runtime.worker import die_first_when_memory_is_short
from urbanloom.schema.messages import pack, unpack
from urbanloom.schema.services import method_taking
from urbanloom.v1.runtime_pb2 import WorkerCall, WorkerReply

_LOOK_EVERY_S = 0.2
# While a function of these is running, the worker is importing, compiling or loading a model.
_PREPARING = (
    "importlib._bootstrap",
    "numba.core.compiler",
    "numba.core.caching",
    Models.__module__,
)


def main(_service: str, descriptor: str, log_level: str) -> None:
    start_logging(int(log_level))
    die_first_when_memory_is_short()
    parent = Parent(int(descriptor))
    models = Models()
    # Until it hears from us, the parent takes it that we are still starting.
    parent.tell(WorkerCall(preparing=True))
    threading.Thread(target=_report_preparations, args=[parent], daemon=True).start()
    order = parent.hear()
    while True:
        order = _answer(order.task, parent, models)


def _answer(task: WorkerReply.Task, parent: Parent, models: Models) -> WorkerReply:
    """Answer one query, and return the parent's next order."""

    def fetch(artifact_id: str) -> Path:
        parent.tell(WorkerCall(fetch=artifact_id))
        return Path(parent.hear().path)

    try:
        method = method_taking(task.request.TypeName())
        answer = handle(method, unpack(task.request), Query(models, fetch))
        if method.is_unary:
            last = WorkerCall(response=pack(answer))
        else:
            with closing(answer):
                for piece in answer:
                    parent.tell(WorkerCall(piece=pack(piece)))
                    order = parent.hear()
                    if order.HasField("task"):  # Nobody wants the rest.
                        return order
            last = WorkerCall(response=any_pb2.Any())
    except Exception as error:
        last = failure(error, "query")
    last.models_held = len(models)
    parent.tell(last)
    return parent.hear()


def _report_preparations(parent: Parent) -> None:
    """Tell the parent while the main thread is preparing.

    The parent lets that finish when a caller leaves. Else a short deadline could never be met.
    """
    while True:
        frame = sys._current_frames()[threading.main_thread().ident or 0]
        modules = [
            caller.f_globals.get("__name__", "") for caller, _ in traceback.walk_stack(frame)
        ]
        del frame
        if any(module.startswith(_PREPARING) for module in modules):
            parent.tell(WorkerCall(preparing=True))
        time.sleep(_LOOK_EVERY_S)


if __name__ == "__main__":
    main(*sys.argv[1:])
