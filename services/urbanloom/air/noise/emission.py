"""The sound power of road traffic, by CNOSSOS-EU (Directive 2002/49/EC, Annex II, section 2.2)."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.city.decibels import to_energy


@dataclass(frozen=True)
class VehicleCategory:
    """The coefficients of Table F-1 as amended in 2021, in dB for each octave from 63 Hz."""

    rolling_a: tuple[float, ...]
    rolling_b: tuple[float, ...]
    propulsion_a: tuple[float, ...]
    propulsion_b: tuple[float, ...]
    top_speed_kmh: float


LIGHT = VehicleCategory(
    rolling_a=(83.1, 89.2, 87.7, 93.1, 100.1, 96.7, 86.8, 76.2),
    rolling_b=(30.0, 41.5, 38.9, 25.7, 32.5, 37.2, 39.0, 40.0),
    propulsion_a=(97.9, 92.5, 90.7, 87.2, 84.7, 88.0, 84.4, 77.1),
    propulsion_b=(-1.3, 7.2, 7.7, 8.0, 8.0, 8.0, 8.0, 8.0),
    top_speed_kmh=130,
)
HEAVY = VehicleCategory(
    rolling_a=(91.7, 96.2, 98.2, 104.9, 105.1, 98.5, 91.1, 85.6),
    rolling_b=(30.0, 33.5, 31.3, 25.4, 31.8, 37.1, 38.6, 40.6),
    propulsion_a=(108.8, 104.2, 103.5, 102.9, 102.6, 98.5, 93.8, 87.5),
    propulsion_b=(0.0, 3.0, 4.6, 5.0, 5.0, 5.0, 5.0, 5.0),
    top_speed_kmh=90,
)
_A_WEIGHTS_DB = np.array([-26.2, -16.1, -8.6, -3.2, 0, 1.2, 1.0, -1.1])
_REFERENCE_KMH = 70
# Below this speed a vehicle gets no quieter, although it stays longer on each metre of road.
_QUIETEST_KMH = 20
# A whole day's traffic is never slower than this, and the density of vehicles needs a floor.
_CRAWL_KMH = 5

# The usual shares of a day's traffic in the day, the evening and the night.
_DAY_SHARE = 0.75
_EVENING_SHARE = 0.17
_NIGHT_SHARE = 0.08
_DAY_HOURS = 12

# Lden adds 5 dB to the evening and 10 dB to the night, and averages over 24 hours.
_PENALISED_SHARE = _DAY_SHARE + _EVENING_SHARE * to_energy(5) + _NIGHT_SHARE * to_energy(10)
LDEN_TO_DAY_ENERGY = (_PENALISED_SHARE / 24) / (_DAY_SHARE / _DAY_HOURS)


def vehicle_power(category: VehicleCategory, speed_kmh: Floats) -> Floats:
    """Gives the A-weighted sound power of one vehicle on the reference surface.

    In each octave, rolling noise is A_R + B_R log₁₀(v / 70) dB, and propulsion noise is
    A_P + B_P (v - 70) / 70 dB. Both are A-weighted, and summed as energies over the octaves.

    Args:
        category: The vehicle's coefficients.
        speed_kmh: Speeds, shape (roads,). Those below 20 km/h count as 20 km/h.

    Returns:
        The power in pW, shape (roads,).
    """
    speed_ratio = np.maximum(speed_kmh, _QUIETEST_KMH)[:, None] / _REFERENCE_KMH
    rolling_db = category.rolling_a + category.rolling_b * np.log10(speed_ratio)
    propulsion_db = category.propulsion_a + category.propulsion_b * (speed_ratio - 1)

    by_octave = to_energy(rolling_db + _A_WEIGHTS_DB) + to_energy(propulsion_db + _A_WEIGHTS_DB)
    return np.asarray(by_octave.sum(axis=1))


def daytime_power(
    roads: pd.DataFrame, heavy_share: float, vehicles_per_day: Floats | None = None
) -> Floats:
    """Gives the A-weighted sound power of each metre of each road, from 7:00 to 19:00.

    A flow of Q vehicles an hour at v km/h puts Q / (1000 v) vehicles on a metre of road, so its
    power is W' = W Q / (1000 v), where W is the power of one vehicle. A tunnel emits nothing.

    Args:
        roads: A row for each road, with vehicles_per_day, speed_kmh and tunnel, and any
            heavy_per_day.
        heavy_share: The share of heavy vehicles, from 0 to 1, on roads that do not state theirs.
        vehicles_per_day: Other flows to use, shape (roads,), with each road's own mix and speed.

    Returns:
        The power in pW for each metre, shape (roads,).
    """
    if vehicles_per_day is None:
        vehicles_per_day = roads["vehicles_per_day"].to_numpy(float)
    heavy_per_day = vehicles_per_day * _heavy_shares(roads, heavy_share)
    light_per_day = vehicles_per_day - heavy_per_day
    road_speed_kmh = roads["speed_kmh"].to_numpy(float)

    power = np.zeros(len(roads))
    for category, flow_per_day in ((LIGHT, light_per_day), (HEAVY, heavy_per_day)):
        speed_kmh = np.clip(road_speed_kmh, _CRAWL_KMH, category.top_speed_kmh)
        flow_per_hour = flow_per_day * _DAY_SHARE / _DAY_HOURS
        power += vehicle_power(category, speed_kmh) * flow_per_hour / (1000 * speed_kmh)

    return np.where(roads["tunnel"], 0.0, power)


def _heavy_shares(roads: pd.DataFrame, default_share: float) -> Floats:
    if "heavy_per_day" not in roads:
        return np.full(len(roads), default_share)
    vehicles = roads["vehicles_per_day"]
    shares = roads["heavy_per_day"] / vehicles.where(vehicles > 0)
    return np.asarray(shares.fillna(default_share).clip(upper=1), float)
