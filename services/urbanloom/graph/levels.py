"""Levels of noise, air pollution and heat: reading them, and filling their gaps."""

import numpy as np
import pandas as pd

from urbanloom.errors import InputError
from urbanloom.geo.arrays import Floats, Objects
from urbanloom.geo.source import Source
from urbanloom.geo.spelling import NO_VALUE
from urbanloom.geo.table import Table
from urbanloom.network.streets import LEVELS, Streets

GAP_PERCENTILE = 10
_PLAUSIBLE = {"noise": (0, 140, "dB"), "air": (0, 5000, "µg/m³"), "heat": (-60, 90, "°C")}
_KELVIN = 273.15
_NUMBER = r"\d+(?:[.,]\d+)?"
_BAND = (
    rf"^(?:(?P<below>[<≤]=?)|(?P<above>[>≥]=?))?\s*(?P<low>{_NUMBER})\s*(?P<plus>\+)?"
    rf"(?:(?:[-\u2013\u2014]|to)\s*<?\s*(?P<high>{_NUMBER}))?\s*(?:[^\W\d]|°|\(|$)[^\d]*(?:/m\^?3\)?)?$"
)


def read_levels(table: Table, column: str, exposure: str) -> Floats:
    """A column of numbers or of bands. "20-30 µg/m³" is 25; ">70" lies half a usual band above 70."""
    texts = table.text(column)
    if not texts.str.contains(r"^[<>≤≥]|\d\s*(?:[-\u2013\u2014+]|to)|\d\s*[^\d\s.,eE']").any():
        return plausible(table.numbers(column), exposure, table.source)
    bands = texts.str.extract(_BAND)
    blank = texts.str.lower().isin({*NO_VALUE, *map(str.lower, table.source.missing)})
    if (wrong := bands["low"].isna() & ~blank).any():
        cell = texts[wrong].iloc[0]
        raise table.error(
            int(wrong.argmax()),
            f"'{cell}' in column {column} is neither a number nor a band such as 20-30 or >70. "
            f'If it means no data, give missing = ["{cell}"].',
        )
    low, high = (bands[end].str.replace(",", ".").astype(float) for end in ("low", "high"))
    widths = pd.DataFrame({"low": low, "width": high - low}).dropna().drop_duplicates()["width"]
    beyond = (bands["above"].notna() | bands["plus"].notna()).astype(int) - bands["below"].notna()
    levels = ((low + high) / 2).fillna(low + beyond * (widths.median() / 2 if len(widths) else 0))
    return plausible(levels.clip(lower=0).mask(blank).to_numpy() * table.source.scale, exposure, table.source)


def plausible(levels: Floats, exposure: str, source: Source) -> Floats:
    """Refuse what cannot be a level, since an undeclared -9999 would steer every route. Kelvin becomes Celsius."""
    low, high, unit = _PLAUSIBLE[exposure]
    if exposure == "heat" and (levels > _KELVIN + low).any() and not (levels < _KELVIN + low).any():
        levels = levels - _KELVIN
    if (wrong := (levels < low) | (levels > high)).any():
        value = f"{levels[wrong][0]:g}"
        raise source.error(
            f"{value} cannot be a level of {exposure}, which lies from {low} to {high} {unit}. "
            f"If it means no data, give missing = [{value}]; for another unit, give scale."
        )
    return levels


def fill_gaps(streets: Streets) -> Streets:
    """Rows without a level are mostly footpaths away from traffic: they take a low one, and are flagged."""
    columns: dict[str, Objects] = {}
    for exposure in streets.exposures:
        levels = streets[LEVELS[exposure]]
        if (gap := np.isnan(levels)).all():
            raise InputError(f"No street has a value for {LEVELS[exposure]}.")
        if gap.any() or f"{exposure}_gap" not in streets.table:
            low = np.percentile(levels[~gap], GAP_PERCENTILE, weights=streets["length_m"][~gap], method="inverted_cdf")
            columns |= {LEVELS[exposure]: np.where(gap, low, levels), f"{exposure}_gap": gap}
    return streets.with_columns(**columns)
