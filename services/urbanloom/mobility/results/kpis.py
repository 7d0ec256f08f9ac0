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

_MODES = {
    "car": ("car",),
    "bike": ("bike", "bicycle"),
    "walk": ("walk",),
    "pt": ("pt", "bus", "train", "tram", "rail"),
}


def levels(roads: Network, zone: Zone | None) -> dict[str, Bools]:
    """The links that each level covers."""
    near = {"local": zone.holds(roads), "extended": zone.surroundings(roads)} if zone else {}
    return near | {"city": np.ones(len(roads), bool)}


def measure(
    tally: LinkTraffic, covered: Mapping[str, Bools], sample_share: float
) -> dict[str, float]:
    """By name, which ends in the unit. Travel times are of the trips that arrived."""
    day, kpis = tally.day, dict[str, float]()
    amounts = {
        f"{name}_{{}}_kg": grams for name, grams in zip(POLLUTANTS, tally.grams, strict=True)
    }
    for name, amount in (amounts | {"driven_{}_km": tally.entered * tally.roads.length_m}).items():
        kpis |= {
            name.format(level): amount[links].sum() / 1000 / sample_share
            for level, links in covered.items()
        }
    for name, modes in _MODES.items():
        kpis[f"{name}_use_trips"] = (
            np.isin(day.trips["mode"], [day.mode(mode) for mode in modes]).sum() / sample_share
        )
    times_s = (day.trips["arrival_s"] - day.trips["departure_s"])[day.arrived]
    for name in ("min", "mean", "max"):
        kpis[f"{name}_travel_time_s"] = getattr(times_s, name)() if len(times_s) else 0
    return {name: float(value) for name, value in kpis.items()}


def changes(after: Mapping[str, float], before: Mapping[str, float]) -> dict[str, float]:
    """Each KPI's change in its unit and in percent. A rise from nothing has no percentage."""
    found = {}
    for name, level in before.items():
        found[name] = after[name] - level
        found[in_percent(name)] = (
            100 * found[name] / level if level else math.nan if found[name] else 0.0
        )
    return found


def noise(repeats: Sequence[Mapping[str, float]]) -> dict[str, float]:
    """The standard deviation of each change between seeds. Empty with one seed."""
    return dict(pd.DataFrame(repeats).std().dropna())


def kpi_table(
    kpis: Mapping[str, float], baseline: Mapping[str, float], spread: Mapping[str, float]
) -> pd.DataFrame:
    table = pd.DataFrame({"kpi": list(kpis), "value": list(kpis.values())})
    if not baseline:
        return table
    moved, percent = changes(kpis, baseline), table["kpi"].map(in_percent)
    return table.assign(
        baseline=table["kpi"].map(baseline),
        change=table["kpi"].map(moved),
        change_pct=percent.map(moved),
        noise=table["kpi"].map(spread),
        noise_pct=percent.map(spread),
    )
