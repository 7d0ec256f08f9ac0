"""Units: every value that has one is converted and checked here, once.

An input declares its unit in the protos, as in `Source terrain = 2 [(unit) = "m"]`, and the
runtime puts that in `Source.declared_unit`. The file's values are in the unit that the source's
key `unit` gives, or else the one that the file states, or else the declared one.

    convert(source, band, stated=dataset.units[0])             # To the declared unit.
    convert(source, cube, AIR_TEMPERATURE, attributes["units"])  # To a quantity's unit and range.
    convert(source, wind, WIND_SPEED, "knots", is_main=False)  # The key `unit` is not about wind.
    table.quantity("temperature", AIR_TEMPERATURE)             # A column: see Table.quantity.
    check(source, converted, AIR_TEMPERATURE)                  # Only the range.

Call `convert` once for any values, after `missing` and `scale` have been applied. It refuses a unit
that it does not know, a unit of another quantity, and a value that is impossible. A new quantity is
one line: `Quantity("a wind speed", "m/s", 0, 120)`.

Pint does the arithmetic. It takes a third of a second to load, so it waits until two units differ.
"""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.formats.source import Source
from urbanloom.formats.unit_names import split_fraction, standard_name


@dataclass(frozen=True)
class Quantity:
    """A physical quantity, with the unit that Urbanloom uses and the range that is possible."""

    name: str  # As an error calls it.
    unit: str
    least: float = -math.inf  # In `unit`.
    most: float = math.inf  # In `unit`.


AIR_TEMPERATURE = Quantity("an air temperature", "°C", -70, 60)
TEMPERATURE = Quantity("a temperature", "°C", -90, 100)
HEIGHT = Quantity("a height", "m", -500, 9000)
SOUND_LEVEL = Quantity("a sound level", "dB", 0, 140)
# An instrument's noise takes clean air a little below zero, and agencies keep such readings.
CONCENTRATION = Quantity("a concentration", "µg/m³", -20, 5000)
RELATIVE_HUMIDITY = Quantity("a relative humidity", "%", 0, 110)
WIND_SPEED = Quantity("a wind speed", "m/s", 0, 120)
_BY_UNIT = {each.unit: each for each in (TEMPERATURE, HEIGHT, SOUND_LEVEL, CONCENTRATION)}

# In g/mol. Nitrogen oxides are reported as NO2.
MOLAR_MASS = {
    "no2": 46.0055,
    "nox": 46.0055,
    "no": 30.006,
    "o3": 47.997,
    "so2": 64.066,
    "co": 28.010,
    "co2": 44.009,
    "nh3": 17.031,
    "h2s": 34.08,
    "benzene": 78.114,
}
# Directive 2008/50/EC, Annex VI, refers gases to 293 K and 101.3 kPa.
_MOLAR_VOLUME_L = 8.314462618 * 293 / 101.3
_AIR_MOLAR_MASS = 28.9647
_MOLE_FRACTIONS = ("pmol/mol", "ppb", "pphm", "ppm", "mol/mol")
# Every temperature on Earth lies between these in kelvin, and none does in Celsius.
_COLDEST_KELVIN = 150
_HOTTEST_KELVIN = 400


class UnitError(ValueError):
    """Two units cannot be converted. The text says why."""


def convert(
    source: Source,
    values: Floats,
    quantity: Quantity | None = None,
    stated: str = "",
    *,
    pollutant: str = "",
    is_main: bool = True,
    rows: Sequence[int] | None = None,
) -> Floats:
    """Convert values to a quantity's unit, and refuse any that are impossible.

    Args:
        source: The input that they come from.
        values: In any shape, with NaN for no data.
        quantity: By default, that of the input's declared unit. With neither, nothing is done.
        stated: The unit as the file spells it, if it does.
        pollutant: A key of MOLAR_MASS, which ppb and ppm need.
        is_main: Whether the source's keys `unit` and `scale` are about these values.
        rows: The row of each value, for errors.

    Returns:
        The values in the quantity's unit, with the same shape and precision.
    """
    quantity = quantity or declared_quantity(source)
    if quantity is None:
        return values

    given = source.unit if is_main else ""
    if given:
        source.use("unit")
    unit = given or _unit_of_file(values, stated, quantity)
    try:
        factor, offset = conversion(unit, quantity.unit, pollutant)
    except UnitError as error:
        advice = f'Give the unit that the values are in, such as unit = "{quantity.unit}".'
        raise source.error(f"{error} {advice}" if is_main else str(error)) from error

    # A scale that equals the conversion is that conversion, which must not be made twice.
    is_scaled_by_user = is_main and not given and source.scale != 1
    if is_scaled_by_user and math.isclose(source.scale, factor, rel_tol=0.05):
        factor = 1

    converted = values if (factor, offset) == (1, 0) else values * factor + offset
    _refuse_impossible(source, converted, quantity, values, unit, rows, is_main=is_main)
    return converted


def check(source: Source, values: Floats, quantity: Quantity) -> None:
    """Refuse values, already in the quantity's unit, that the quantity cannot have."""
    _refuse_impossible(source, values, quantity, values, quantity.unit, None, is_main=True)


def declared_quantity(source: Source) -> Quantity | None:
    """The widest quantity that has the input's declared unit."""
    if not source.declared_unit:
        return None
    return _BY_UNIT.get(source.declared_unit, Quantity("a value", source.declared_unit))


@lru_cache(maxsize=1024)
def conversion(unit: str, to: str, pollutant: str = "") -> tuple[float, float]:
    """How to take values from one unit to another: new = factor * old + offset.

    For a gas, µg/m³ = ppb * molar mass / molar volume, at 293 K and 101.3 kPa (Directive
    2008/50/EC, Annex VI).

    Args:
        unit: The old unit, in any known spelling.
        to: The new unit.
        pollutant: A key of MOLAR_MASS, to convert between a mole fraction and a concentration.

    Returns:
        The factor and the offset.

    Raises:
        UnitError: A unit is unknown, or the two measure different quantities.
    """
    fraction, whole_unit = split_fraction(unit)
    if fraction != 1:
        factor, offset = conversion(whole_unit, to, pollutant)
        return fraction * factor, offset

    old = standard_name(unit)
    new = standard_name(to)
    if old == new:
        return 1, 0
    if old in _MOLE_FRACTIONS and _converts(new, "ug/m3"):
        to_ug_m3 = _factor(old, "ppb") * _ug_m3_per_ppb(unit, pollutant)
        return to_ug_m3 * _factor("ug/m3", new), 0
    if new in _MOLE_FRACTIONS and _converts(old, "ug/m3"):
        inverse, _ = conversion(to, unit, pollutant)
        return 1 / inverse, 0
    if old == "kg/kg" and _converts(new, "g/L"):
        return _AIR_MOLAR_MASS / _MOLAR_VOLUME_L * _factor("g/L", new), 0
    # A kilogram of water on a square metre is a millimetre deep.
    if new in ("mm", "cm") and _converts(old, "kg/m2"):
        return _factor(old, "kg/m2") * _factor("mm", new), 0
    if _converts(old, new):
        return _linear(old, new)

    if _parse(old) is not None:
        raise UnitError(f"its values are in {unit}, which cannot be converted to {to}.")
    raise UnitError(f"'{unit}' is not a known unit.")


def measures(unit: str, quantity: Quantity) -> bool:
    """Whether a text is a unit of this quantity, for some pollutant if it needs one."""
    try:
        conversion(unit, quantity.unit, "no2")
    except UnitError:
        return False
    return True


def _unit_of_file(values: Floats, stated: str, quantity: Quantity) -> str:
    name = standard_name(stated)
    # Programs write "1" for a fraction, and also when they know no unit.
    if name and (name != "1" or quantity.unit == "%"):
        return stated
    # Kelvin and Celsius cannot be confused on Earth.
    if quantity.unit == "°C":
        could_be_kelvin = (values > _COLDEST_KELVIN) & (values < _HOTTEST_KELVIN)
        if 2 * np.count_nonzero(could_be_kelvin) > np.count_nonzero(np.isfinite(values)):
            return "K"
    return quantity.unit


def _ug_m3_per_ppb(unit: str, pollutant: str) -> float:
    if pollutant in MOLAR_MASS:
        return MOLAR_MASS[pollutant] / _MOLAR_VOLUME_L
    if pollutant:
        raise UnitError(f"its values are in {unit}, but no molar mass is known for {pollutant}.")
    raise UnitError(
        f"its values are in {unit}, but it does not say of which gas. "
        "Name the pollutant, or convert them with scale."
    )


def _converts(old: str, new: str) -> bool:
    """Whether two units measure the same kind of quantity."""
    old_unit = _parse(old)
    new_unit = _parse(new)
    if old_unit is None or new_unit is None:
        return False
    # Pint counts an angle as a plain number.
    if "degree" in (old, new):
        return old == new
    return bool(old_unit.dimensionality == new_unit.dimensionality)


def _factor(old: str, new: str) -> float:
    factor, _ = _linear(old, new)
    return factor


def _linear(old: str, new: str) -> tuple[float, float]:
    """The factor and the offset, rounded so that Pint's rounding errors do not show."""
    zero, thousand = _registry().convert(np.array([0.0, 1000.0]), _parse(old), _parse(new))
    return float(f"{(thousand - zero) / 1000:.14g}"), float(f"{zero:.14g}")


def _parse(name: str) -> Any:
    """Pint's unit, or None. The CF conventions write powers and products as in "kg.m-3"."""
    from pint import PintError

    factor = r"[^\W\d]+(?:(?:\^|\*\*)?-?\d)?"
    if not re.fullmatch(rf"[1%]|{factor}(?: ?[ .*/] ?{factor}){{0,5}}", name):
        return None
    powers = re.sub(r"(?<=[^\W\d])(-?\d)", r"**\1", name)
    try:
        return _registry().parse_units(powers.replace(".", " "))
    except (PintError, ValueError):
        return None


@cache
def _registry() -> Any:
    from pint import UnitRegistry

    registry: Any = UnitRegistry()
    registry.define("ppb = 1e-9")
    registry.define("pphm = 1e-8")
    return registry


def _refuse_impossible(
    source: Source,
    converted: Floats,
    quantity: Quantity,
    as_read: Floats,
    unit: str,
    rows: Sequence[int] | None,
    *,
    is_main: bool,
) -> None:
    impossible = (converted < quantity.least) | (converted > quantity.most)
    if not impossible.any():
        return
    first = int(impossible.argmax())
    value = float(as_read.flat[first])
    in_file = value / source.scale if is_main and source.scale else value
    problem = (
        f"{value:g} {unit} is not possible for {quantity.name}, which lies from "
        f"{quantity.least:g} to {quantity.most:g} {quantity.unit}. "
        f'If it means no data, give missing = ["{in_file:g}"].'
    )
    if is_main:
        problem += " If the values are in another unit, give unit or scale."
    raise source.error(problem, "" if rows is None else f"row {rows[first]}")
