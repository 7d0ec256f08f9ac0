"""The average car's exhaust by speed.

The curves are those of the EMEP/EEA guidebook (2019) for medium passenger cars with hot engines.
"""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError, suggest

POLLUTANTS = ("co2", "nox", "pm")
SPEED_STEP_KMH = 0.5
SPEEDS_KMH = np.arange(0.0, 200.1, SPEED_STEP_KMH)  # The speeds at which factors are tabulated.
# Each kind of car's share of the distance driven.
DEFAULT_FLEET = {
    "petrol_euro4": 0.15,
    "petrol_euro5": 0.13,
    "petrol_euro6": 0.24,
    "diesel_euro4": 0.12,
    "diesel_euro5": 0.14,
    "diesel_euro6": 0.17,
    "electric": 0.05,
}
_HIGHEST_KMH = 130


@dataclass(frozen=True)
class SpeedCurve:
    """The guidebook's hot emission function of the mean speed V in km/h.

        E(V) = (a V² + b V + c + d / V) / (e V² + f V + g)

    E is in grams a kilometre, or in megajoules a kilometre for the use of energy.
    """

    lowest_kmh: float  # V is held between this and 130 km/h, where the function is valid.
    numerator: tuple[float, float, float, float]  # a, b, c and d.
    denominator: tuple[float, float, float]  # e, f and g.

    def at(self, speed_kmh: Floats, factor: float = 1.0) -> Floats:
        """E at each speed, times a factor."""
        speed = np.clip(speed_kmh, self.lowest_kmh, _HIGHEST_KMH)
        numerator = factor * np.polyval(self.numerator, speed) / speed
        return np.asarray(numerator / np.polyval(self.denominator, speed))


class _ScaledCurve(NamedTuple):
    curve: SpeedCurve
    factor: float = 1


_PETROL_MJ = SpeedCurve(
    5, (1.317230e-4, 5.485959e-3, 2.619195, 0), (-8.504150e-5, 2.358438e-2, 0.3442976)
)
_DIESEL_MJ = SpeedCurve(
    10, (-1.299111e-3, 0.2216250, 16.43591, 0), (-1.844679e-3, 0.2923473, 2.377164)
)
_PETROL_4_NOX = SpeedCurve(5, (3.855670e-5, -8.580222e-3, 0.5773463, 0), (0, 0, 5.430520))
_PETROL_5_NOX = SpeedCurve(
    5, (-3.145407e-4, 0.1030568, 0.2390566, -0.3392791), (3.453583e-2, 1.986013, 1.263763)
)
_DIESEL_4_NOX = SpeedCurve(10, (5.623695e-4, -7.639736e-2, 4.198823, 0), (0, 0, 3.789552))
_DIESEL_5_NOX = SpeedCurve(
    10, (6.67136e-5, -1.138147e-2, 0.9459517, 1.923608), (-5.15046e-5, 4.264272e-3, 1)
)
_PETROL_4_PM = SpeedCurve(10, (0, 0, 0.00128, 0), (0, 0, 1))
_PETROL_5_PM = SpeedCurve(
    10, (5.727397e-7, -1.258946e-4, 6.907195e-3, 6.422941e-2), (3.297570e-4, -8.776641e-2, 6.011921)
)
_PETROL_6_PM = SpeedCurve(
    10, (5.596338e-7, -1.169290e-4, 7.459511e-3, 7.401749e-3), (9.332773e-5, -3.488768e-2, 3.505106)
)
_DIESEL_4_PM = SpeedCurve(10, (1.172307e-5, -1.815729e-3, 0.1515914, 0), (0, 0, 3.368699))
_DIESEL_5_PM = SpeedCurve(
    10, (-2.689327e-7, 7.566122e-5, 2.388406e-2, 8.265939e-2), (-6.079590e-4, 0.2114539, 4.455582)
)
_DIESEL_6_PM = SpeedCurve(
    10, (4.672993e-4, 6.640950e-2, -0.3250106, 0.9607626), (1.137239, 0.5461796, 0.2896332)
)

# The factor for CO2 is the fuel's grams a megajoule. Any other is what is left after the
# guidebook's reduction for that standard.
_PETROL_CO2 = _ScaledCurve(_PETROL_MJ, 70.0)
_DIESEL_CO2 = _ScaledCurve(_DIESEL_MJ, 73.3)
_NO_EXHAUST = _ScaledCurve(_PETROL_MJ, 0)
# Each kind of car's curves, in the order of POLLUTANTS.
_CARS = {
    "petrol_euro4": (_PETROL_CO2, _ScaledCurve(_PETROL_4_NOX), _ScaledCurve(_PETROL_4_PM)),
    "petrol_euro5": (_PETROL_CO2, _ScaledCurve(_PETROL_5_NOX), _ScaledCurve(_PETROL_5_PM)),
    "petrol_euro6": (_PETROL_CO2, _ScaledCurve(_PETROL_5_NOX), _ScaledCurve(_PETROL_6_PM, 0.5)),
    "diesel_euro4": (_DIESEL_CO2, _ScaledCurve(_DIESEL_4_NOX), _ScaledCurve(_DIESEL_4_PM)),
    "diesel_euro5": (_DIESEL_CO2, _ScaledCurve(_DIESEL_5_NOX), _ScaledCurve(_DIESEL_5_PM)),
    "diesel_euro6": (_DIESEL_CO2, _ScaledCurve(_DIESEL_5_NOX, 0.08), _ScaledCurve(_DIESEL_6_PM)),
    "electric": (_NO_EXHAUST, _NO_EXHAUST, _NO_EXHAUST),
}


@dataclass(frozen=True, eq=False)
class EmissionFactors:
    """The average car's exhaust on a network."""

    hot_g_km: Floats  # Grams a kilometre, with shape (POLLUTANTS, kinds of road, SPEEDS_KMH).
    road_kind: Ints  # Of each link.
    # A cold start's excess in grams, with shape (POLLUTANTS, hours parked, kilometres driven).
    cold_g: Floats = field(default_factory=lambda: np.zeros((len(POLLUTANTS), 1, 1)))
    warnings: tuple[str, ...] = ()


def fleet_factors(links: int, fleet: Mapping[str, float] | None = None) -> EmissionFactors:
    """Average the guidebook's curves over a fleet: E(V) = sum(share[car] * E[car](V)).

    Args:
        links: The number of links in the network. All are of one kind.
        fleet: Each kind of car's share of the distance driven, in any unit. By default it is
            `DEFAULT_FLEET`.

    Returns:
        Hot factors, and no cold starts.
    """
    shares = fleet or DEFAULT_FLEET
    for car in shares:
        if car not in _CARS:
            raise InputError(f"fleet: '{car}' is not known. {suggest(car, _CARS)}")
    total = sum(shares.values())
    if not total:
        raise InputError("fleet: give some kind of car a share above 0.")

    hot_g_km = np.zeros((len(POLLUTANTS), 1, len(SPEEDS_KMH)))
    for car in sorted(shares):
        for pollutant, (curve, factor) in enumerate(_CARS[car]):
            hot_g_km[pollutant] += curve.at(SPEEDS_KMH, factor * shares[car] / total)
    return EmissionFactors(hot_g_km, road_kind=np.zeros(links, np.int32))
