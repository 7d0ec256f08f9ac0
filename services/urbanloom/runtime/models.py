"""The models that queries keep in memory."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable
from pathlib import Path
from typing import Any

from urbanloom.runtime.context import Context, T
from urbanloom.v1.common_pb2 import Source

MODELS_HELD = 16


class Models:
    """The most recently used models. One is loaded once, and loading it holds up no other."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._slots: OrderedDict[Hashable, tuple[threading.Lock, list[Any]]] = OrderedDict()

    def __len__(self) -> int:
        return len(self._slots)

    def get(self, key: Hashable, load: Callable[[], T]) -> T:
        with self._lock:
            loading, loaded = self._slots.setdefault(key, (threading.Lock(), []))
            self._slots.move_to_end(key)
            if len(self._slots) > MODELS_HELD:
                self._slots.popitem(last=False)
        with loading:
            if not loaded:
                loaded.append(load())
        model: T = loaded[0]
        return model

    def held(self, key: Hashable) -> Any:
        """A model that has been loaded, or None."""
        with self._lock:
            if key not in self._slots or not self._slots[key][1]:
                return None
            self._slots.move_to_end(key)
            return self._slots[key][1][0]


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
    return source.SerializeToString(deterministic=True), read, arguments
