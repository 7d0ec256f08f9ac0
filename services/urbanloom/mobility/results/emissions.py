"""Exhaust of the average car by speed, from the EMEP/EEA guidebook (2019): medium passenger cars, hot engines."""

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError, suggest

POLLUTANTS = ("co2", "nox", "pm")
SPEEDS_KMH = np.arange(0.0, 200.1, 0.5)
DEFAULT_FLEET = {
    "petrol_euro4": 0.15,
    "petrol_euro5": 0.13,
    "petrol_euro6": 0.24,
    "diesel_euro4": 0.12,
    "diesel_euro5": 0.14,
    "diesel_euro6": 0.17,
    "electric": 0.05,
}


@dataclass(frozen=True)
class Curve:
    """(aV² + bV + c + d/V) / (eV² + fV + g), times a factor. V is held between the lowest speed and 130 km/h."""

    lowest_kmh: float
    above: tuple[float, float, float, float]
    below: tuple[float, float, float]

    def at(self, speed_kmh: Floats, factor: float = 1.0) -> Floats:
        speed = np.clip(speed_kmh, self.lowest_kmh, 130)
        return np.asarray(
            factor * np.polyval(self.above, speed) / speed / np.polyval(self.below, speed)
        )


_PETROL_MJ = Curve(
    5, (1.317230e-4, 5.485959e-3, 2.619195, 0), (-8.504150e-5, 2.358438e-2, 0.3442976)
)
_DIESEL_MJ = Curve(10, (-1.299111e-3, 0.2216250, 16.43591, 0), (-1.844679e-3, 0.2923473, 2.377164))
_PETROL_4_NOX = Curve(5, (3.855670e-5, -8.580222e-3, 0.5773463, 0), (0, 0, 5.430520))
_PETROL_5_NOX = Curve(
    5, (-3.145407e-4, 0.1030568, 0.2390566, -0.3392791), (3.453583e-2, 1.986013, 1.263763)
)
_DIESEL_4_NOX = Curve(10, (5.623695e-4, -7.639736e-2, 4.198823, 0), (0, 0, 3.789552))
_DIESEL_5_NOX = Curve(
    10, (6.67136e-5, -1.138147e-2, 0.9459517, 1.923608), (-5.15046e-5, 4.264272e-3, 1)
)
_PETROL_4_PM = Curve(10, (0, 0, 0.00128, 0), (0, 0, 1))
_PETROL_5_PM = Curve(
    10, (5.727397e-7, -1.258946e-4, 6.907195e-3, 6.422941e-2), (3.297570e-4, -8.776641e-2, 6.011921)
)
_PETROL_6_PM = Curve(
    10, (5.596338e-7, -1.169290e-4, 7.459511e-3, 7.401749e-3), (9.332773e-5, -3.488768e-2, 3.505106)
)
_DIESEL_4_PM = Curve(10, (1.172307e-5, -1.815729e-3, 0.1515914, 0), (0, 0, 3.368699))
_DIESEL_5_PM = Curve(
    10, (-2.689327e-7, 7.566122e-5, 2.388406e-2, 8.265939e-2), (-6.079590e-4, 0.2114539, 4.455582)
)
_DIESEL_6_PM = Curve(
    10, (4.672993e-4, 6.640950e-2, -0.3250106, 0.9607626), (1.137239, 0.5461796, 0.2896332)
)
# Each pollutant's curve and factor: grams of CO2 in a megajoule, or what is left after the guidebook's reduction.
_CARS = {
    "petrol_euro4": ((_PETROL_MJ, 70.0), (_PETROL_4_NOX, 1), (_PETROL_4_PM, 1)),
    "petrol_euro5": ((_PETROL_MJ, 70.0), (_PETROL_5_NOX, 1), (_PETROL_5_PM, 1)),
    "petrol_euro6": ((_PETROL_MJ, 70.0), (_PETROL_5_NOX, 1), (_PETROL_6_PM, 0.5)),
    "diesel_euro4": ((_DIESEL_MJ, 73.3), (_DIESEL_4_NOX, 1), (_DIESEL_4_PM, 1)),
    "diesel_euro5": ((_DIESEL_MJ, 73.3), (_DIESEL_5_NOX, 1), (_DIESEL_5_PM, 1)),
    "diesel_euro6": ((_DIESEL_MJ, 73.3), (_DIESEL_5_NOX, 0.08), (_DIESEL_6_PM, 1)),
    "electric": ((_PETROL_MJ, 0),) * 3,
}


@dataclass(frozen=True, eq=False)
class EmissionFactors:
    hot_g_km: Floats  # By pollutant, kind of road and speed.
    road_kind: Ints  # Of each link.
    cold_g: Floats = field(
        default_factory=lambda: np.zeros((3, 1, 1))
    )  # By pollutant, hours parked and km driven.
    warnings: tuple[str, ...] = ()


def fleet_factors(links: int, fleet: Mapping[str, float] | None = None) -> EmissionFactors:
    """`fleet` gives each kind of car's share of the distance driven, in any unit."""
    shares = fleet or DEFAULT_FLEET
    if unknown := [car for car in shares if car not in _CARS]:
        raise InputError(f"fleet: '{unknown[0]}' is not known. {suggest(unknown[0], _CARS)}")
    if not (total := sum(shares.values())):
        raise InputError("fleet: give some kind of car a share above 0.")
    curves = [
        [curve.at(SPEEDS_KMH, factor * shares[car] / total) for curve, factor in _CARS[car]]
        for car in sorted(shares)
    ]
    return EmissionFactors(np.sum(curves, axis=0)[:, None], np.zeros(links, np.int32))
