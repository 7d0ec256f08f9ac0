"""Counter-based random numbers.

A number is a hash of the seed, the day, its purpose and the person or node that it is for. It
does not depend on what was drawn before. So two runs with one seed have common random numbers:
they draw alike wherever a change has not reached, and their difference is its effect.
"""

import math

import numpy as np
from numba import njit

# The purposes, each of which has a stream of its own.
JUNCTION, ROUTE, PLAN, TASTE, SWITCH = range(5)


def day_key(seed: int, day: int, purpose: int) -> int:
    """The key of the stream for one purpose on one day."""
    return mix(mix(seed, day), purpose)


@njit(cache=True, nogil=True)
def mix(key: int, counter: int) -> int:
    """Hash a key and a counter into a new key of 63 bits, with the finaliser of SplitMix64."""
    bits = np.uint64(key) + np.uint64(0x9E3779B97F4A7C15) * np.uint64(counter + 1)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    bits = bits ^ (bits >> np.uint64(31))
    return np.int64(bits >> np.uint64(1))  # type: ignore[return-value]


@njit(cache=True, nogil=True)
def uniform(key: int, counter: int) -> float:
    """A uniform number above 0 and below 1."""
    return ((mix(key, counter) >> 11) + 0.5) / 2.0**52


@njit(cache=True, nogil=True)
def random_index(count: int, key: int, counter: int) -> int:
    """One of 0 to count - 1, each equally likely."""
    return int(uniform(key, counter) * count)


@njit(cache=True, nogil=True)
def replaces_choice(option_number: int, key: int, counter: int) -> bool:
    """Reservoir sampling: whether the n-th option, counted from 1, replaces the one held so far.

    A loop that follows this ends with each option equally likely, and needs no list of them.
    """
    return random_index(option_number, key, counter) == 0


@njit(cache=True, nogil=True)
def lognormal(sigma: float, key: int) -> float:
    """A lognormal number with a mean of 1, by the Box-Muller transform."""
    radius = math.sqrt(-2 * math.log(uniform(key, 0)))
    normal = radius * math.cos(2 * math.pi * uniform(key, 1))
    return math.exp(sigma * normal - sigma**2 / 2)
