"""What is measured on each object."""

from collections.abc import Iterator
from itertools import permutations

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.ndimage import uniform_filter

from urbanloom.arrays import Floats, Ints
from urbanloom.formats.gaps import filled
from urbanloom.landcover import zonal
from urbanloom.landcover.recipe import HEIGHT, INFRARED, VISIBLE, Recipe
from urbanloom.landcover.segmentation import LEVELS, Segments
from urbanloom.landcover.shade import shade_beside
from urbanloom.landcover.texture import GREY_LEVELS, TEXTURES, textures

_HAZE = 0.02  # Added to light, so that ratios stay calm in black shade.
_FAINT_EDGE = 0.004

Layers = Iterator[tuple[str, Floats]]


def measure(image: Floats, segments: Segments, recipe: Recipe) -> pd.DataFrame:
    """A row for each object."""
    columns = (_thesis if recipe.features == "thesis" else _context)(
        filled(image), segments, recipe
    )
    return pd.DataFrame(dict(columns), dtype=np.float32)


def neighbours(segments: Segments, weights: Floats) -> sparse.csr_array:
    """A symmetric matrix with a weight for each pair of neighbouring objects."""
    half = sparse.csr_array((weights, segments.objects.pairs.T), (len(segments), len(segments)))
    return half + half.T


def _context(image: Floats, segments: Segments, recipe: Recipe) -> Layers:
    """Sums are taken once, over the objects, and pooled for their parents."""
    totals = {}
    for name, layer in _layers(image, recipe):
        totals[name] = zonal.sums(segments.labels, layer, len(segments))
        if name == "brightness":
            yield from shade_beside(layer, segments)
    turns = [totals.pop(name)[:, 0] for name in ("cos2", "sin2", "cos4", "sin4")]
    pixels, shape = segments.objects.pixels, zonal.shape_sums(segments.labels, len(segments))
    for level, group in zip(LEVELS, segments.groups, strict=True):
        area = _pooled(pixels, group)
        for name, total in totals.items():
            mean, square = (_pooled(column, group) / area for column in total.T)
            yield f"{level}_{name}", mean
            yield f"{level}_{name}_std", np.sqrt(np.maximum(square - mean**2, 0))
        cos2, sin2, cos4, sin4 = (_pooled(turn, group) / area for turn in turns)
        yield f"{level}_parallel_edges", np.hypot(cos2, sin2)
        yield f"{level}_square_edges", np.hypot(cos4, sin4)
        yield f"{level}_log_area", np.log(area)
        for name, values in _ellipse(area, [_pooled(column, group) for column in shape.T[:5]]):
            yield f"{level}_{name}", values
    beside = neighbours(segments, segments.objects.border)
    border = beside.sum(axis=1)
    for name, total in totals.items():
        own = total[:, 0] / pixels
        mean, square = (
            np.divide(beside @ power, border, out=power.copy(), where=border > 0)
            for power in (own, own**2)
        )
        yield f"{name}_over_neighbours", own - mean
        yield f"neighbours_{name}_std", np.sqrt(np.maximum(square - mean**2, 0))


def _layers(image: Floats, recipe: Recipe) -> Layers:
    """One at a time, to spare memory."""
    levelled = recipe.levelled(image)
    light = {recipe.bands[number]: levelled[number] + np.float32(_HAZE) for number in recipe.light}
    visible = [name for name in light if name in VISIBLE] or list(light)
    brightness = np.sqrt(np.mean([light[name] for name in visible], axis=0))
    yield "brightness", brightness
    base, hues = "green" if "green" in light else visible[0], []
    for name in (name for name in light if name != base):
        other = "red" if name == INFRARED and "red" in light else base
        yield f"{name}_to_{other}", (ratio := np.log(light[name] / light[other]))
        if name in visible:
            hues.append(ratio)
        else:
            yield name, np.sqrt(light[name])
    if len(hues) == 2:
        yield "saturation", _length(*hues)
        yield "hue_edges", np.sqrt(_length(*_slopes(hues[0] - hues[1])))
    del light, hues
    yield from _texture_layers(brightness)
    if HEIGHT in recipe.bands:
        yield "height", np.log1p(height := recipe.height(levelled))
        yield "slope", np.sqrt(_length(*_slopes(height)))
        yield "roughness", np.sqrt(np.abs(height - uniform_filter(height, 5)))


def _texture_layers(brightness: Floats) -> Layers:
    near, wide = uniform_filter(brightness, 3), uniform_filter(brightness, 9)
    yield "fine_grain", np.sqrt(np.abs(brightness - near))
    yield "coarse_grain", np.sqrt(np.abs(near - wide))
    off = brightness - wide
    yield "specks", np.cbrt(uniform_filter(off * off * off, 5))
    del near, wide, off
    down, across = _slopes(brightness)
    yield "edges", np.sqrt(steepness := _length(down, across))
    yield "relative_edges", np.sqrt(steepness / brightness)
    # An edge's direction doubled, so that both its sides agree; and doubled again, so that right angles do.
    down, across = (
        down / (steepness + np.float32(_FAINT_EDGE)),
        across / (steepness + np.float32(_FAINT_EDGE)),
    )
    yield "cos2", (cos2 := across * across - down * down)
    yield "sin2", (sin2 := 2 * across * down)
    yield "cos4", cos2 * cos2 - sin2 * sin2
    yield "sin4", 2 * cos2 * sin2
    yield "straightness", _length(uniform_filter(cos2, 7), uniform_filter(sin2, 7))


def _thesis(image: Floats, segments: Segments, recipe: Recipe) -> Layers:
    for layer, values in _thesis_layers(image, recipe):
        table = zonal.statistics(segments.labels, values, len(segments))
        yield from zip((f"{layer}_{name}" for name in zonal.STATISTICS), table.T, strict=True)
    area, (*moments, perimeter) = (
        segments.objects.pixels,
        zonal.shape_sums(segments.labels, len(segments)).T,
    )
    box = segments.objects.box
    yield "area", area
    yield "perimeter", perimeter
    yield "compactness", perimeter / (2 * np.sqrt(np.pi * area))
    yield "fractal_dimension", 2 * np.log(perimeter) / np.log(np.maximum(area, 2))
    yield "box_fill", area / np.prod(1 - box[:, :2] - box[:, 2:], axis=1)
    yield from _ellipse(area, moments)


def _thesis_layers(image: Floats, recipe: Recipe) -> Layers:
    yield from zip(recipe.bands, image, strict=True)
    levelled = recipe.levelled(image)
    for one, other in permutations(VISIBLE, 2):
        above, below = (
            levelled[recipe.bands.index(name)] + np.float32(_HAZE) for name in (one, other)
        )
        yield f"{one}_to_{other}", above / below
    component = np.tensordot(np.array(recipe.component, np.float32), levelled[recipe.light], 1)
    yield from zip(
        TEXTURES, textures(np.minimum(component * GREY_LEVELS, GREY_LEVELS - 1)), strict=True
    )


def _ellipse(area: Floats, moments: list[Floats]) -> Layers:
    """From the ellipse with the same second moments. A pixel's own variance is a twelfth."""
    row, column, row2, column2, both = (moment / area for moment in moments)
    down, across = row2 - row**2 + 1 / 12, column2 - column**2 + 1 / 12
    middle, half = (down + across) / 2, np.hypot((down - across) / 2, both - row * column)
    yield "elongation", np.log((middle + half) / (middle - half)) / 2
    yield "ellipse_fill", area / (4 * np.pi * np.sqrt(middle**2 - half**2))


def _pooled(values: Floats, group: Ints) -> Floats:
    return np.bincount(group, values)[group].astype(float)


def _slopes(layer: Floats) -> list[Floats]:
    return [
        np.gradient(layer, axis=axis) if layer.shape[axis] > 1 else np.zeros_like(layer)
        for axis in (0, 1)
    ]


def _length(one: Floats, other: Floats) -> Floats:
    return np.sqrt(one * one + other * other)  # Five times as fast as hypot.
