"""How the engine's hot loops are compiled.

None of them allocates memory, so numba's reference counting is switched off. On tuples of arrays
it would take most of the time.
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
_INNER_OPTIONS: dict[str, Any] = _OPTIONS | {"no_cpython_wrapper": True}


def kernel(function: F) -> F:
    """Compile a function that Python calls."""
    return cast(F, njit(cache=True, **_OPTIONS)(function))


def inner(function: F) -> F:
    """Compile a function that only kernels call. That takes less time than a kernel does."""
    return cast(F, njit(**_INNER_OPTIONS)(function))


def inlined(function: F) -> F:
    """Compile a small function into its callers, since passing its arrays would cost the most."""
    return cast(F, njit(forceinline=True, **_INNER_OPTIONS)(function))
