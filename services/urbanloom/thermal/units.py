"""Temperatures as files give them."""

import numpy as np

from urbanloom.geo.arrays import Floats
from urbanloom.geo.source import Source

ZERO_C = 273.15
AIR_C, SURFACE_C = (-70, 60), (-90, 100)


def celsius(values: Floats, source: Source, possible: tuple[int, int] = AIR_C, unit: str = "") -> Floats:
    """Kelvin and Celsius cannot be confused on Earth. Any value that is neither is an error."""
    if unit.lower().strip("°") in ("f", "degf", "fahrenheit"):
        raise source.error("it is in Fahrenheit. Convert it to Celsius or kelvin.")
    shift = ZERO_C * (2 * (values > 150).sum() > np.isfinite(values).sum())
    if (wrong := (values - shift < possible[0]) | (values - shift > possible[1])).any():
        raise source.error(
            f"{values[wrong][0]:g} is not a possible temperature here, in Celsius or kelvin. If it means no data, "
            f'give missing = ["{values[wrong][0]:g}"]. If the values are scaled, give scale.'
        )
    return np.asarray(values - shift, values.dtype)
