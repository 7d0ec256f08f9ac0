"""Settings, from URBANLOOM_* variables."""

import os
from contextlib import suppress
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

import psutil

from urbanloom.errors import InputError


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _share_of_memory_mb(share: float) -> int:
    total = psutil.virtual_memory().total
    container = Path("/sys/fs/cgroup/memory.max")
    limit = container.read_text().strip() if container.exists() else ""
    if limit.isdigit():
        total = min(total, int(limit))
    return int(total * share / 2**20)


@dataclass(frozen=True)
class Settings:
    """Each field is read from the variable of its name; docs/operating.md describes them."""

    home: Path = field(default_factory=lambda: Path("~/.local/share/urbanloom"))
    kernels: Path = field(default_factory=lambda: Path("~/.cache/urbanloom"))
    nats_url: str = ""
    nats_user: str = ""
    nats_password: str = field(default="", repr=False)
    nats_ca: str = ""
    store_url: str = ""
    device: str = "auto"
    tls_cert: str = ""
    tls_key: str = ""
    tls_client_ca: str = ""
    tokens_file: str = ""
    metrics_port: int = 0
    probe_port: int = 0
    nats_replicas: int = 1
    event_days: float = 365.0
    max_queued: int = 100_000
    workers: int = field(default_factory=_cores)
    job_memory_mb: int = field(default_factory=lambda: _share_of_memory_mb(0.8))
    queries: int = 0
    query_memory_mb: int = field(default_factory=lambda: _share_of_memory_mb(0.5))
    reading_days: float = 30.0
    housekeeping_s: float = 600.0
    lease_s: float = 10.0

    def __post_init__(self) -> None:
        if self.device not in ("auto", "cpu", "cuda"):
            raise InputError(f"URBANLOOM_DEVICE must be auto, cpu or cuda, not '{self.device}'.")

    @classmethod
    def from_environment(cls) -> "Settings":
        values: dict[str, Any] = {}
        for setting in fields(cls):
            variable = f"URBANLOOM_{setting.name.upper()}"
            kind: Any = setting.type
            text = os.environ.get(variable)
            if text and kind in (int, float):
                values[setting.name] = _positive(kind, text, variable)
            elif text:
                values[setting.name] = kind(text)
        return cls(**values)

    @property
    def queries_at_once(self) -> int:
        """More than the cores, so that a quick query need not wait for slow ones."""
        return self.queries or self.workers + 2

    @property
    def store(self) -> str:
        return self.store_url or str(self.folder("store"))

    def folder(self, name: str) -> Path:
        """A folder under HOME that only this user can enter."""
        folder = self.home.expanduser().resolve() / name
        try:
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InputError(
                f"Cannot create {folder}: {error.strerror}. Set URBANLOOM_HOME."
            ) from error
        return folder


def _positive(kind: type[int] | type[float], text: str, variable: str) -> float:
    with suppress(ValueError):
        value = kind(text)
        if value > 0:
            return value
    expected = "a whole number" if kind is int else "a number"
    raise InputError(f"{variable} must be {expected} above 0, not '{text}'.")
