"""How the engine's hot loops are compiled.

None of them allocates, so numba's counting of references is off. On tuples of arrays it would take most of the time.
"""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {
    "nogil": True,
    "error_model": "numpy",
    "_nrt": False,
    "no_cfunc_wrapper": True,
}
_INNER: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """For a loop that Python calls."""
    return cast(F, njit(cache=True, **_OPTIONS)(function))


def inner(function: F) -> F:
    """For one that only kernels may call. It compiles in less time."""
    return cast(F, njit(**_INNER)(function))


def inlined(function: F) -> F:
    """For a small inner one, whose tuples of arrays would cost more to pass than its work does."""
    return cast(F, njit(forceinline=True, **_INNER)(function))
