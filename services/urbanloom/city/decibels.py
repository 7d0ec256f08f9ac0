"""Sound levels and their energies. Levels cannot be added or averaged, but energies can."""

from typing import Any

import numpy as np


def to_energy(level_db: Any) -> Any:
    """Converts a level to its energy relative to that of 0 dB: E = 10^(L / 10).

    Args:
        level_db: Levels in dB, as a number, an array or a pandas column.

    Returns:
        The relative energies, in the same form.
    """
    return 10 ** (level_db / 10)


def to_decibels(energy: Any) -> Any:
    """Converts a relative energy to its level: L = 10 log₁₀(E).

    Args:
        energy: Positive energies relative to that of 0 dB, as a number, an array or a column.

    Returns:
        The levels in dB, in the same form.
    """
    return 10 * np.log10(energy)
