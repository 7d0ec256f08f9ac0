"""What a raster holds, from its values and the words in its name. Only `init` guesses so."""

import math
import re
from collections.abc import Mapping

import numpy as np
from rasterio.windows import Window

from urbanloom.arrays import Floats, Ints
from urbanloom.city.cover import LEGEND
from urbanloom.formats.rasters.mosaic import Mosaic

TEMPERATURE_WORDS = r"(?:air)?temp(?:eratures?|s)?|heat(?:map)?|tas|urbclim|air t|t 2 m"
_ABOVE_GROUND = "the heights of buildings or trees"
_SURFACE_HEAT = "surface temperatures"
# The first role that fits counts, so "building heights" are not taken for terrain.
_RASTER_WORDS = {
    "labels": r"label\w*|\w*truth",
    _ABOVE_GROUND: r"[nbc]?dsm|chm|canopy|(?:building|tree|roof)s? ?heights?",
    _SURFACE_HEAT: r"lst|surface temp\w*",
    "terrain": r"dem|dtm|dgm|mnt|srtm|terrain|elevations?|relief",
    "land_cover": r"(?:land|world)?cover|corine|clc|lulc|land ?use",
    "population": r"\w*pop|popul\w*",
    "noise": r"noise|lden",
    "air": r"no 2|pm (?:2 ?5|10)",
    "temperature": TEMPERATURE_WORDS,
}
_LOWEST_M = -450
_HIGHEST_M = 9000
_FEW_CODES = 50
_SAMPLE_SIDE = 500
_HOW_TO_SAY = "Put dem or cover in its name, or add it to the study yourself."


def role_by_name(name: str, roles: Mapping[str, str]) -> str:
    """The first role whose pattern fits whole words: there is no heat in heathrow_dem.tif."""
    words = " ".join(re.findall(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+", name)).lower()
    for role, pattern in roles.items():
        if re.search(rf"\b(?:{pattern})\b", words):
            return role
    return ""


def has_telling_name(name: str) -> bool:
    return bool(role_by_name(name, _RASTER_WORDS))


def raster_role(raster: Mosaic, name: str) -> str:
    if LEGEND in raster.tags:
        return "land_cover"
    role = role_by_name(name, _RASTER_WORDS)
    if len(raster.bands) >= 3 and role != "temperature":
        return "image"
    if role in (_ABOVE_GROUND, _SURFACE_HEAT):
        raise raster.source.error(f"it seems to hold {role}, which a first study does not use.")
    if role:
        return role

    rows, columns = raster.grid.shape
    step = math.ceil(max(rows, columns) / _SAMPLE_SIDE)
    sample = raster.read(Window(0, 0, columns, rows), step=step)
    role = _role_by_values(np.reshape(sample, (-1, sample.shape[-1])))
    if role == _ABOVE_GROUND:
        raise raster.source.error(
            "much of it is zero, as in a map of buildings. Is it terrain? If so, put dem in its "
            "name."
        )
    if not role:
        raise raster.source.error(
            f"its values do not show whether it is terrain or land cover. {_HOW_TO_SAY}"
        )
    return role


def _role_by_values(values: Floats) -> str:
    """Terrain passes through the heights in between, but any class may lie beside any other."""
    known = values[~np.isnan(values)]
    distinct, counts = np.unique(known, return_counts=True)
    steps = np.abs(np.concatenate([np.diff(values, axis=axis).ravel() for axis in (0, 1)]))
    steps = steps[steps > 0]
    if len(distinct) < 2 or not len(steps):
        return ""
    roughness = _roughness(steps, distinct, counts)

    could_be_codes = len(distinct) <= _FEW_CODES and not (distinct % 1).any()
    if not could_be_codes:
        return _role_of_heights(known, roughness)

    is_smooth = roughness < 0.4 or (steps == 1).mean() > 0.98
    if len(distinct) >= 4 and is_smooth:
        return "terrain"
    skips_values = len(distinct) < (np.ptp(distinct) + 1) / 2
    jumps_about = len(distinct) >= 3 and roughness > 0.7 and (steps > 1).mean() > 0.1
    if distinct[0] >= 0 and (skips_values or jumps_about):
        return "land_cover"
    return ""


def _roughness(steps: Floats, distinct: Floats, counts: Ints) -> float:
    """The mean step between unlike neighbours, over that between any two unlike cells."""
    shares = counts / counts.sum()
    first, second = np.random.default_rng(0).choice(distinct, (2, 10_000), p=shares)
    differences = np.abs(first - second)
    if not differences.any():
        return 1
    return float(steps.mean() / differences[differences > 0].mean())


def _role_of_heights(values: Floats, roughness: float) -> str:
    """Heights above the ground are zero wherever nothing stands."""
    if not _LOWEST_M < np.median(values) < _HIGHEST_M or np.abs(values).max() <= 1:
        return ""
    zero_share = (values == 0).mean() if values.min() == 0 else 0
    is_stepped = zero_share > 0.6 or (zero_share > 0.2 and roughness > 0.4)
    return _ABOVE_GROUND if is_stepped else "terrain"
