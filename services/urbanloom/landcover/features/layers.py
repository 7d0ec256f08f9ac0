"""Layers derived from an image's bands: colour, texture and height, pixel by pixel."""

from collections.abc import Iterator

import numpy as np
from scipy.ndimage import uniform_filter

from urbanloom.arrays import Floats
from urbanloom.landcover.image_settings import HEIGHT, INFRARED, VISIBLE, ImageSettings

# This is added to normalised bands, so that their ratios stay stable in black shade.
RATIO_OFFSET = np.float32(0.02)
# An edge much fainter than this has no direction to speak of.
_FAINT_EDGE = np.float32(0.004)

Layers = Iterator[tuple[str, Floats]]


def derived_layers(image: Floats, settings: ImageSettings) -> Layers:
    """Works out the layers that the context features summarise. One is in memory at a time.

    Args:
        image: Without gaps, (bands, rows, columns).
        settings: What its bands are.

    Yields:
        Each layer's name and its values, (rows, columns).
    """
    normalised = settings.normalised(image)
    bands = {
        settings.bands[band]: normalised[band] + RATIO_OFFSET for band in settings.spectral_bands
    }
    visible = [name for name in bands if name in VISIBLE] or list(bands)
    brightness = np.sqrt(np.mean([bands[name] for name in visible], axis=0))
    yield "brightness", brightness

    yield from _colour_layers(bands, visible)
    del bands
    yield from _grain_layers(brightness)
    yield from _edge_layers(brightness)

    if HEIGHT in settings.bands:
        height_m = settings.height_m(normalised)
        yield "height", np.log1p(height_m)
        yield "slope", np.sqrt(_magnitude(*_gradient(height_m)))
        yield "roughness", np.sqrt(np.abs(height_m - uniform_filter(height_m, 5)))


def _colour_layers(bands: dict[str, Floats], visible: list[str]) -> Layers:
    """Log ratios of the bands, which shade hardly changes. Infrared is set against red."""
    base = "green" if "green" in bands else visible[0]
    visible_ratios = []
    for name in bands:
        if name == base:
            continue
        divisor = "red" if name == INFRARED and "red" in bands else base
        ratio = np.log(bands[name] / bands[divisor])
        yield f"{name}_to_{divisor}", ratio
        if name in visible:
            visible_ratios.append(ratio)
        else:
            yield name, np.sqrt(bands[name])

    if len(visible_ratios) == 2:
        one, other = visible_ratios
        yield "saturation", _magnitude(one, other)
        yield "hue_edges", np.sqrt(_magnitude(*_gradient(one - other)))


def _grain_layers(brightness: Floats) -> Layers:
    """Differences between means over windows of 1, 3 and 9 pixels, and their local skew."""
    mean_of_3 = uniform_filter(brightness, 3)
    mean_of_9 = uniform_filter(brightness, 9)
    yield "fine_grain", np.sqrt(np.abs(brightness - mean_of_3))
    yield "coarse_grain", np.sqrt(np.abs(mean_of_3 - mean_of_9))
    deviation = brightness - mean_of_9
    yield "specks", np.cbrt(uniform_filter(deviation * deviation * deviation, 5))


def _edge_layers(brightness: Floats) -> Layers:
    """The strength of edges, and harmonics of their direction θ.

    The two sides of an edge agree in 2θ, and edges at right angles agree in 4θ.
    """
    down, across = _gradient(brightness)
    strength = _magnitude(down, across)
    yield "edges", np.sqrt(strength)
    yield "relative_edges", np.sqrt(strength / brightness)

    down = down / (strength + _FAINT_EDGE)
    across = across / (strength + _FAINT_EDGE)
    cos2 = across * across - down * down
    sin2 = 2 * across * down
    yield "cos2", cos2
    yield "sin2", sin2
    yield "cos4", cos2 * cos2 - sin2 * sin2
    yield "sin4", 2 * cos2 * sin2
    yield "straightness", _magnitude(uniform_filter(cos2, 7), uniform_filter(sin2, 7))


def _gradient(layer: Floats) -> list[Floats]:
    """The gradient down the rows and across the columns, also of a layer one pixel wide."""
    return [
        np.gradient(layer, axis=axis) if layer.shape[axis] > 1 else np.zeros_like(layer)
        for axis in (0, 1)
    ]


def _magnitude(one: Floats, other: Floats) -> Floats:
    return np.sqrt(one * one + other * other)  # This is five times as fast as np.hypot.
