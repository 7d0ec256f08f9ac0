"""The indicators of Shulajkovska et al. (2023), scaled up to the whole population."""

import math
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from urbanloom.arrays import Bools
from urbanloom.city.policies import in_percent
from urbanloom.mobility.closures import Zone
from urbanloom.mobility.network import Network
from urbanloom.mobility.results.emissions import POLLUTANTS
from urbanloom.mobility.results.link_traffic import LinkTraffic

# The modes that each KPI of use counts.
_MODES = {
    "car": ("car",),
    "bike": ("bike", "bicycle"),
    "walk": ("walk",),
    "pt": ("pt", "bus", "train", "tram", "rail"),
}


def levels(roads: Network, zone: Zone | None) -> dict[str, Bools]:
    """The links of each level: local (the zone), extended (with its surroundings) and city."""
    near = {"local": zone.holds(roads), "extended": zone.surroundings(roads)} if zone else {}
    return near | {"city": np.ones(len(roads), bool)}


def measure(
    traffic: LinkTraffic, covered: Mapping[str, Bools], sample_share: float
) -> dict[str, float]:
    """Work out the KPIs of a day.

    Args:
        traffic: The day, link by link.
        covered: The links of each level, as `levels` gives them.
        sample_share: The share of the population that was simulated. Totals are divided by it.

    Returns:
        Each KPI by its name, which ends in its unit: the cars' exhaust and distance at each level,
        the trips by each mode, and the least, mean and greatest time of the trips that arrived.
    """
    day = traffic.day
    kpis = {}
    for pollutant, grams in zip(POLLUTANTS, traffic.grams, strict=True):
        for level, links in covered.items():
            kpis[f"{pollutant}_{level}_kg"] = grams[links].sum() / 1000 / sample_share
    driven_m = traffic.entered * traffic.roads.length_m
    for level, links in covered.items():
        kpis[f"driven_{level}_km"] = driven_m[links].sum() / 1000 / sample_share

    for name, modes in _MODES.items():
        is_counted = np.isin(day.trips["mode"], [day.mode(mode) for mode in modes])
        kpis[f"{name}_use_trips"] = is_counted.sum() / sample_share

    times_s = (day.trips["arrival_s"] - day.trips["departure_s"])[day.arrived]
    for name, statistic in (("min", np.min), ("mean", np.mean), ("max", np.max)):
        kpis[f"{name}_travel_time_s"] = statistic(times_s) if len(times_s) else 0
    return {name: float(value) for name, value in kpis.items()}


def measure_links(links: pd.DataFrame, covered: Mapping[str, Bools]) -> dict[str, float]:
    """The KPIs of exhaust and distance at some levels, from a table of links."""
    driven_km = links["vehicles_per_day"] * links["length_m"] / 1000
    kpis = {}
    for level, is_covered in covered.items():
        for pollutant in POLLUTANTS:
            kpis[f"{pollutant}_{level}_kg"] = float(links[f"{pollutant}_kg"][is_covered].sum())
        kpis[f"driven_{level}_km"] = float(driven_km[is_covered].sum())
    return kpis


def changes(after: Mapping[str, float], before: Mapping[str, float]) -> dict[str, float]:
    """Each KPI's change in its unit and in percent. A rise from nothing has no percentage."""
    found = {}
    for name, baseline in before.items():
        change = after[name] - baseline
        found[name] = change
        if baseline:
            found[in_percent(name)] = 100 * change / baseline
        else:
            found[in_percent(name)] = math.nan if change else 0.0
    return found


def noise(repeats: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The standard deviation of each change between seeds. With one seed there is none."""
    return dict(pd.DataFrame(repeats).std().dropna())


def kpi_table(
    kpis: Mapping[str, float], baseline: Mapping[str, float], deviations: Mapping[str, float]
) -> pd.DataFrame:
    """A row for each KPI. With a baseline, it has the changes and their noise too."""
    table = pd.DataFrame({"kpi": list(kpis), "value": list(kpis.values())})
    if not baseline:
        return table

    differences = changes(kpis, baseline)
    percent_names = table["kpi"].map(in_percent)
    return table.assign(
        baseline=table["kpi"].map(baseline),
        change=table["kpi"].map(differences),
        change_pct=percent_names.map(differences),
        noise=table["kpi"].map(deviations),
        noise_pct=percent_names.map(deviations),
    )
