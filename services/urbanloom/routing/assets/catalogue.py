"""What can be built: where it fits, what it does and what it costs."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from math import inf
from typing import Any

import numpy as np

from urbanloom.arrays import Bools, Floats
from urbanloom.errors import InputError, suggest
from urbanloom.routing.walking.costs import ESCALATOR_MS, LIFT_MS, LIFT_WAIT_S, Walker


@dataclass(frozen=True)
class Terms:
    """One kind of asset. The AssetTerms message of the protos explains each field."""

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
    leaves: float = 1.0
    cooling_c: float = 0.0


USUAL_TERMS = {
    "ramp": Terms(25_000, 6_800, max_length_m=100, speed_ms=0.4, max_deg=12),
    "escalator": Terms(
        40_000, 7_500, max_length_m=100, speed_ms=ESCALATOR_MS, min_deg=10, max_deg=35
    ),
    "lift": Terms(100_000, 10_000, speed_ms=LIFT_MS, wait_s=LIFT_WAIT_S),
    "inclined_lift": Terms(
        100_000, 10_000, max_length_m=200, speed_ms=LIFT_MS, wait_s=LIFT_WAIT_S, min_deg=10
    ),
    "path": Terms(5_000, 300, min_rise_m=0),
    "noise_panel": Terms(100, 40, max_length_m=500, leaves=0.7),
    "air_panel": Terms(100, 40, max_length_m=500, leaves=0.7),
    "shade": Terms(500, 250, max_length_m=500, cooling_c=2),
}
MACHINES = ("ramp", "escalator", "lift", "inclined_lift")
# A link is a new way between two spots. A screen stands along streets, and lessens one exposure.
LINKS = (*MACHINES, "path")
SCREENS = {"noise_panel": "noise", "air_panel": "air", "shade": "heat"}
_LIFT_REACH_M = 15.0
# The terms that only some assets have.
_ONLY_FOR = {
    **dict.fromkeys(("speed_ms", "wait_s", "min_deg", "max_deg", "min_rise_m"), MACHINES),
    "leaves": tuple(SCREENS),
    "cooling_c": ("shade",),
}


@dataclass(frozen=True)
class Catalogue:
    terms: Mapping[str, Terms] = field(default_factory=lambda: USUAL_TERMS, hash=False)
    years: float = 20.0
    discount_rate: float = 0.03

    def prices(self, asset: str, quoted_eur: Floats | None = None) -> tuple[Any, float]:
        """The fixed price and that for each metre, with the present value of the running costs."""
        terms, rate = self.terms[asset], self.discount_rate
        annuity = (1 - (1 + rate) ** -self.years) / rate if rate else self.years
        with_running = 1 + annuity * terms.running_share_per_year
        fixed_eur, per_m_eur = (
            (terms.fixed_eur, terms.per_m_eur) if quoted_eur is None else (quoted_eur, 0.0)
        )
        return (
            fixed_eur * with_running + annuity * terms.running_eur_per_year,
            per_m_eur * with_running,
        )

    def fits(self, machine: str, run_m: Floats, rise_m: Floats) -> Bools:
        """Whether a machine suits a barrier of this shape."""
        terms, rise_m = self.terms[machine], np.abs(rise_m)
        angle_deg = np.degrees(np.arctan2(rise_m, run_m))
        fits = (
            (rise_m >= terms.min_rise_m)
            & (angle_deg >= terms.min_deg)
            & (angle_deg <= terms.max_deg)
        )
        fits &= priced_length_m(machine, run_m, rise_m) <= terms.max_length_m
        return np.asarray(
            fits & ((machine != "lift") | (run_m <= np.maximum(rise_m, _LIFT_REACH_M)))
        )

    def ride_s(self, machine: str, run_m: Floats, rise_m: Floats, walker: Walker) -> Floats:
        terms = self.terms[machine]
        on_foot_s = run_m / walker.speed_ms(0.0) if machine == "lift" else 0.0
        return np.asarray(
            terms.wait_s + priced_length_m(machine, run_m, rise_m) / terms.speed_ms + on_foot_s
        )


def make_catalogue(
    catalogue: Mapping[str, Mapping[str, float]] | None = None, **horizon: float
) -> Catalogue:
    """The usual terms with some changed, such as {"lift": {"fixed_eur": 150_000}}."""
    terms = dict(USUAL_TERMS)
    for asset, changes in (catalogue or {}).items():
        if asset not in terms:
            raise InputError(f"catalogue.{asset} is not a known asset. {suggest(asset, terms)}")
        for key in changes:
            if asset not in _ONLY_FOR.get(key, terms):
                kinds = ", ".join(_ONLY_FOR[key])
                raise InputError(f"catalogue.{asset}.{key} applies only to {kinds}. Remove it.")
        terms[asset] = replace(terms[asset], **changes)
    return Catalogue(terms, **horizon)


def priced_length_m(link: str, run_m: Floats, rise_m: Floats) -> Floats:
    """A lift's rise, or any other link's track."""
    return np.abs(rise_m) if link == "lift" else np.hypot(run_m, rise_m)
