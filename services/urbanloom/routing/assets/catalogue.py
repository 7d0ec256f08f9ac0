"""The catalogue of assets: where each kind fits, what it does and what it costs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import numpy as np

from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError, suggest
from urbanloom.routing.walking.costs import ESCALATOR_MS, LIFT_MS, LIFT_WAIT_S, Walker

MACHINES = ("ramp", "escalator", "lift", "inclined_lift")
# A link is a new way between two positions on the streets.
LINKS = (*MACHINES, "path")
# A screen stands along streets and lessens one exposure, which is given here.
SCREENS = {"noise_panel": "noise", "air_panel": "air", "shade": "heat"}

# A vertical lift suits a barrier of this run, however low the barrier is.
_LIFT_REACH_M = 15.0
# The keys of a study's catalogue that only some kinds of asset take.
_KEY_APPLIES_TO = {
    "speed_ms": MACHINES,
    "wait_s": MACHINES,
    "min_deg": MACHINES,
    "max_deg": MACHINES,
    "min_rise_m": MACHINES,
    "leaves": tuple(SCREENS),
    "cooling_c": ("shade",),
}
# The keys of a study's catalogue that have another name in AssetTerms.
_FIELD_OF_KEY = {"leaves": "transmission"}


@dataclass(frozen=True)
class AssetTerms:
    """The price, limits and effect of one kind of asset.

    Attributes:
        fixed_eur: The price of one, whatever its length.
        per_m_eur: The price of each metre: of rise for a lift, else of length.
        max_length_m: The longest that is offered.
        running_eur_per_year: What one costs to run.
        running_share_per_year: What one costs to run, as a share of its price.
        speed_ms: A machine's speed.
        wait_s: The wait for a machine.
        min_deg: The gentlest barrier on which a machine is offered.
        max_deg: The steepest barrier on which a machine is offered.
        min_rise_m: The lowest barrier on which a machine is offered.
        transmission: The share of the sound energy or concentration that passes a screen.
        cooling_c: How much cooler it is under shade.
    """

    fixed_eur: float
    per_m_eur: float
    max_length_m: float = inf
    running_eur_per_year: float = 0.0
    running_share_per_year: float = 0.0
    speed_ms: float = 1.0
    wait_s: float = 0.0
    min_deg: float = 0.0
    max_deg: float = 90.0
    min_rise_m: float = 3.0
    transmission: float = 1.0
    cooling_c: float = 0.0


# The prices of ramps, escalators and panels, a lift's fixed price and a panel's transmission are
# those of Delgado-Enales, Molina-Costa and Del Ser (2023). The rest are assumptions.
DEFAULT_TERMS = {
    "ramp": AssetTerms(
        fixed_eur=25_000,
        per_m_eur=6_800,
        max_length_m=100,
        speed_ms=0.4,
        max_deg=12,
    ),
    "escalator": AssetTerms(
        fixed_eur=40_000,
        per_m_eur=7_500,
        max_length_m=100,
        speed_ms=ESCALATOR_MS,
        min_deg=10,
        max_deg=35,
    ),
    "lift": AssetTerms(fixed_eur=100_000, per_m_eur=10_000, speed_ms=LIFT_MS, wait_s=LIFT_WAIT_S),
    "inclined_lift": AssetTerms(
        fixed_eur=100_000,
        per_m_eur=10_000,
        max_length_m=200,
        speed_ms=LIFT_MS,
        wait_s=LIFT_WAIT_S,
        min_deg=10,
    ),
    "path": AssetTerms(fixed_eur=5_000, per_m_eur=300, min_rise_m=0),
    "noise_panel": AssetTerms(fixed_eur=100, per_m_eur=40, max_length_m=500, transmission=0.7),
    "air_panel": AssetTerms(fixed_eur=100, per_m_eur=40, max_length_m=500, transmission=0.7),
    "shade": AssetTerms(fixed_eur=500, per_m_eur=250, max_length_m=500, cooling_c=2),
}


@dataclass(frozen=True)
class Catalogue:
    """The terms of every kind of asset, and how running costs are counted.

    Attributes:
        terms: By the name of the kind.
        years: How many years of running costs count.
        discount_rate: The yearly rate at which they are discounted.
    """

    terms: Mapping[str, AssetTerms] = field(default_factory=lambda: DEFAULT_TERMS, hash=False)
    years: float = 20.0
    discount_rate: float = 0.03

    def prices(self, asset: str, quoted_eur: Floats | None = None) -> tuple[Any, float]:
        """Gives an asset's price, with the present value of its running costs.

        A yearly cost counts with the annuity factor (1 - (1 + r)^-n) / r, for the discount rate r
        and n years.

        Args:
            asset: The kind.
            quoted_eur: Quotes for whole assets, in place of the catalogue's prices.

        Returns:
            The fixed price in euros, or one for each quote, and the price of each metre.
        """
        terms = self.terms[asset]
        rate = self.discount_rate
        annuity = (1 - (1 + rate) ** -self.years) / rate if rate else self.years
        price_factor = 1 + annuity * terms.running_share_per_year
        running_eur = annuity * terms.running_eur_per_year

        if quoted_eur is not None:
            return quoted_eur * price_factor + running_eur, 0.0
        return terms.fixed_eur * price_factor + running_eur, terms.per_m_eur * price_factor

    def fits(self, machine: str, run_m: Floats, rise_m: Floats) -> Bools:
        """Says which barriers a machine suits, by their rise, angle and length.

        Args:
            machine: One of MACHINES.
            run_m: Each barrier's length on the map.
            rise_m: Each barrier's rise, of either sign.

        Returns:
            Whether the machine may be offered on each barrier.
        """
        terms = self.terms[machine]
        rise_m = np.abs(rise_m)
        angle_deg = np.degrees(np.arctan2(rise_m, run_m))

        fits = rise_m >= terms.min_rise_m
        fits &= (angle_deg >= terms.min_deg) & (angle_deg <= terms.max_deg)
        fits &= priced_length_m(machine, run_m, rise_m) <= terms.max_length_m
        if machine == "lift":
            fits &= run_m <= np.maximum(rise_m, _LIFT_REACH_M)
        return np.asarray(fits)

    def ride_s(self, machine: str, run_m: Floats, rise_m: Floats, walker: Walker) -> Floats:
        """Gives the time of a ride: the wait, and the length over the machine's speed.

        Args:
            machine: One of MACHINES.
            run_m: Each ride's length on the map.
            rise_m: Each ride's rise, of either sign.
            walker: Who rides. A vertical lift leaves the run to be walked on the level.

        Returns:
            The time of each ride in seconds.
        """
        terms = self.terms[machine]
        moving_s = priced_length_m(machine, run_m, rise_m) / terms.speed_ms
        on_foot_s = run_m / walker.speed_ms(0.0) if machine == "lift" else 0.0
        return np.asarray(terms.wait_s + moving_s + on_foot_s)


def make_catalogue(
    catalogue: Mapping[str, Mapping[str, float]] | None = None, **horizon: float
) -> Catalogue:
    """Makes the default catalogue with some of its terms changed.

    Args:
        catalogue: The changes as a study gives them, such as {"lift": {"fixed_eur": 150_000}}.
        **horizon: `years` and `discount_rate`.

    Returns:
        The catalogue.
    """
    terms = dict(DEFAULT_TERMS)
    for asset, changes in (catalogue or {}).items():
        if asset not in terms:
            raise InputError(f"catalogue.{asset} is not a known asset. {suggest(asset, terms)}")
        for key in changes:
            if asset not in _KEY_APPLIES_TO.get(key, terms):
                kinds = ", ".join(_KEY_APPLIES_TO[key])
                raise InputError(f"catalogue.{asset}.{key} applies only to {kinds}. Remove it.")

        fields = {_FIELD_OF_KEY.get(key, key): value for key, value in changes.items()}
        terms[asset] = replace(terms[asset], **fields)
    return Catalogue(terms, **horizon)


def priced_length_m(link: str, run_m: Floats, rise_m: Floats) -> Floats:
    """The length that is paid for: a lift's rise, or any other link's sloping track."""
    return np.abs(rise_m) if link == "lift" else np.hypot(run_m, rise_m)
