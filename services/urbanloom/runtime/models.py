"""The models that queries keep in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from urbanloom.runtime.context import Context, T
from urbanloom.v1.common_pb2 import Source

MODELS_HELD = 16


@dataclass
class _Slot:
    """The place of one model, which is there before the model has loaded."""

    loading: threading.Lock = field(default_factory=threading.Lock)
    is_loaded: bool = False
    model: Any = None


class Models:
    """The most recently used models. Each is loaded once, and loading it holds up no other."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[Hashable, _Slot] = OrderedDict()

    def __len__(self) -> int:
        return len(self._slots)

    def get(self, key: Hashable, load: Callable[[], T]) -> T:
        """The model of a key, which is loaded now if it is not held."""
        with self._lock:
            slot = self._slots.setdefault(key, _Slot())
            self._slots.move_to_end(key)
            if len(self._slots) > MODELS_HELD:
                self._slots.popitem(last=False)
        with slot.loading:
            if not slot.is_loaded:
                slot.model = load()
                slot.is_loaded = True
        model: T = slot.model
        return model

    def held(self, key: Hashable) -> Any:
        """A model that has been loaded, or None."""
        with self._lock:
            slot = self._slots.get(key)
            if slot is None or not slot.is_loaded:
                return None
            self._slots.move_to_end(key)
            return slot.model


class Query(Context):
    """A query's view of the platform."""

    def __init__(self, models: Models, fetch: Callable[[str], Path]) -> None:
        self._models = models
        self._fetch_artifact = fetch

    def load(self, source: Source, read: Callable[..., T], *arguments: Hashable) -> T:
        key = model_key(source, read, arguments)
        return self._models.get(key, lambda: self._read(source, read, *arguments))

    def _fetch(self, artifact_id: str) -> Path:
        return self._fetch_artifact(artifact_id)


def model_key(source: Source, read: Callable[..., Any], arguments: Hashable) -> Hashable:
    """Equal for two loads that must give the same model."""
    return source.SerializeToString(deterministic=True), read, arguments
