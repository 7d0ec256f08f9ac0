"""Where numba keeps compiled kernels.

Numba's own key is the kernel's file. That misses an edit to a function or a constant in another
file, and takes a new comment for a change. Here the key is the code that the kernel can reach.
"""

import os
from collections.abc import Callable
from typing import Any, Self

from urbanloom.runtime.call_graph import Name, code_digest, reachable
from urbanloom.runtime.settings import Settings
from urbanloom.schema.services import services

_NUMBA_LOCATORS = ("UserProvidedCacheLocator", "InTreeCacheLocator", "UserWideCacheLocator")


def cache_kernels_by_their_code() -> None:
    """Use KernelLocator in this process, if it has not compiled yet, and in those it starts."""
    locators = (f"{__name__}.{KernelLocator.__name__}", *_NUMBA_LOCATORS)
    os.environ["NUMBA_CACHE_LOCATOR_CLASSES"] = ",".join(locators)


class KernelLocator:
    """Numba's interface for a cache locator. It leaves other packages' kernels to numba."""

    def __init__(self, kernel: Name) -> None:
        self._version = code_digest(reachable(kernel))
        self._folder = Settings.from_environment().kernels.expanduser().resolve() / kernel.module

    @classmethod
    def from_function(cls, function: Callable[..., Any], _source_path: str) -> Self | None:
        packages = tuple(f"{service.package}." for service in services().values())
        if not function.__module__.startswith(("urbanloom.", *packages)):
            return None
        top_level_name = function.__qualname__.partition(".")[0]
        locator = cls(Name(function.__module__, top_level_name))
        locator.ensure_cache_path()
        return locator

    def ensure_cache_path(self) -> None:
        self._folder.mkdir(parents=True, exist_ok=True)

    def get_cache_path(self) -> str:
        return str(self._folder)

    def get_source_stamp(self) -> str:
        return self._version

    def get_disambiguator(self) -> str:
        """Part of the file's name, so that two versions can share a folder."""
        return self._version
