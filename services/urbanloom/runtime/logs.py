"""Logs as JSON lines on standard error."""

import json
import logging
from contextvars import ContextVar
from datetime import UTC, datetime

# The operation being worked on, so that every line about it can be found.
current_operation: ContextVar[str] = ContextVar("operation", default="")
current_trace: ContextVar[str] = ContextVar("traceparent", default="")


class JsonFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        line = {
            "time": datetime.fromtimestamp(record.created, UTC).isoformat(timespec="milliseconds"),
            "level": record.levelname.lower(),
            "logger": record.name,
            "pid": record.process,
            "message": record.getMessage(),
            "operation": current_operation.get(),
            "traceparent": current_trace.get(),
            **getattr(record, "fields", {}),
            "traceback": self.formatException(record.exc_info) if record.exc_info else "",
        }
        return json.dumps({key: value for key, value in line.items() if value != ""}, default=str)


def start_logging(level: int) -> None:
    """Urbanloom logs from `level` up; its libraries only their warnings."""
    handler = logging.StreamHandler()
    handler.setFormatter(JsonFormatter())
    logging.basicConfig(level=max(level, logging.WARNING), handlers=[handler], force=True)
    logging.getLogger("urbanloom").setLevel(level)
    logging.captureWarnings(True)
