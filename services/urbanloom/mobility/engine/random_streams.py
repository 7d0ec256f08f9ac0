"""Random numbers that depend only on who asks, and when.

Two runs with one seed then draw alike wherever a closure has not reached, so their difference is its effect.
"""

import math

import numpy as np
from numba import njit

# What a number is for.
JUNCTION, ROUTE, PLAN, TASTE = range(4)


@njit(cache=True, nogil=True)
def mix(key: int, value: int) -> int:
    """A new key, by the SplitMix64 finaliser."""
    bits = np.uint64(key) + np.uint64(0x9E3779B97F4A7C15) * np.uint64(value + 1)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.int64((bits ^ (bits >> np.uint64(31))) >> np.uint64(1))  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def uniform(key: int, value: int) -> float:
    """Above 0 and below 1."""
    return ((mix(key, value) >> 11) + 0.5) / 2.0**52


@njit(cache=True, nogil=True)
def one_of(count: int, key: int, value: int) -> int:
    return int(uniform(key, value) * count)


@njit(cache=True, nogil=True)
def lognormal(sigma: float, key: int) -> float:
    """With a mean of 1."""
    normal = math.sqrt(-2 * math.log(uniform(key, 0))) * math.cos(2 * math.pi * uniform(key, 1))
    return math.exp(sigma * normal - sigma**2 / 2)
