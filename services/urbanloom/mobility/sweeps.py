"""The space of policies: which to simulate, and what is known of each before it is."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Ints
from urbanloom.city.policies import (
    BASELINE,
    MAX_POLICIES,
    MAX_RUNS,
    NOISE,
    POLICY,
    join_areas,
    policies_in,
)
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.mobility.areas import Areas
from urbanloom.mobility.closures import Zone
from urbanloom.mobility.day import ridden_m
from urbanloom.mobility.results import kpis
from urbanloom.mobility.results.emissions import POLLUTANTS
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.tables import link_table
from urbanloom.mobility.scenario import Scenario


def design(
    areas: Areas,
    listed: Source | None = None,
    *,
    combinations: Sequence[str] = (),
    start_hours: Sequence[float] = range(7, 18),
    durations_h: Sequence[float] = range(1, 5),
    samples: int | None = None,
    seed: int = 0,
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The whole space, and the policies to simulate: those listed, or else a Latin hypercube."""

    def spelt(names: Iterable[str]) -> list[str]:
        return [join_areas(areas.named(combination)) for combination in names]

    axes = (
        list(dict.fromkeys(spelt(combinations or areas.shapes))),
        sorted(set(start_hours)),
        sorted(set(durations_h)),
    )
    if (size := math.prod(len(axis) for axis in axes)) > MAX_POLICIES:
        raise LimitError(f"That makes {size:,} policies, and a space may have {MAX_POLICIES:,}.")
    space = pd.DataFrame(product(*axes), columns=POLICY).astype(dict.fromkeys(POLICY[1:], float))
    if not listed:
        policies = latin_hypercube(space, samples or 192, seed).reset_index(drop=True)
    elif samples:
        raise InputError("Give policies or samples, not both.")
    else:
        policies = policies_in(read_table(listed))
        policies = policies.assign(areas=spelt(policies["areas"])).drop_duplicates(
            ignore_index=True
        )
        if not 0 < len(policies) <= MAX_RUNS:
            raise listed.error(
                f"it lists {len(policies):,} policies, and a sweep takes 1 to {MAX_RUNS:,}."
            )
        space = (
            pd.concat([space, policies]).drop_duplicates(ignore_index=True)
            if combinations
            else policies
        )
    for combination in space["areas"].unique():
        areas.zone(combination)  # An area with no links fails now, and not after hours.
    return space, policies


def latin_hypercube(space: pd.DataFrame, samples: int, seed: int) -> pd.DataFrame:
    """Different policies, among which each combination, start and duration occurs as evenly as it can."""
    if samples >= len(space):
        return space
    if 2 * samples > len(
        space
    ):  # What an even sample leaves is even too, and a small one is easier to find.
        return space.drop(latin_hypercube(space, len(space) - samples, seed).index)
    random, sizes = np.random.default_rng(seed), [space[name].nunique() for name in POLICY]
    picks = np.array(
        [random.permutation(np.resize(random.permutation(size), samples)) for size in sizes]
    )
    cells = np.ravel_multi_index(picks, sizes)
    while len(again := np.flatnonzero(pd.Index(cells).duplicated())):
        # Swapping a value between two picks keeps the balance.
        axis, pair = (
            random.integers(len(sizes)),
            np.array([random.choice(again), random.integers(samples)]),
        )
        swapped = picks.copy()
        swapped[axis, pair] = picks[axis, pair[::-1]]
        if len(pd.unique(moved := np.ravel_multi_index(swapped, sizes))) >= samples - len(again):
            picks, cells = swapped, moved
    return space.iloc[np.sort(cells)]


def to_repeat(policies: pd.DataFrame, areas: Areas, baseline: LinkTraffic, count: int) -> Ints:
    """Rows spread evenly from the weakest policy to the strongest, since noise grows with the effect."""
    order = (
        describe(policies, areas, baseline, 1)["displaced_cars"].to_numpy().argsort(kind="stable")
    )
    count = min(count, len(order))
    return np.asarray(order[(2 * np.arange(count) + 1) * len(order) // max(2 * count, 1)])


def run_table(
    policies: pd.DataFrame,
    changes: Mapping[tuple[int, int], Mapping[str, float]],
    checks: Sequence[Mapping[str, float]],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """From the changes by row and seed: the runs, and each KPI's noise beside its effect."""
    every = pd.DataFrame.from_dict(dict(changes), orient="index").sort_index(axis=1)
    first, spread = every.xs(0, level=1), every.groupby(level=0).std().dropna(how="all")
    noise, effect = (np.sqrt((table**2).mean()) for table in (spread, first.loc[spread.index]))
    runs = policies.join(
        [first, pd.DataFrame(checks), *[spread.rename(columns=NOISE.format)] * (not spread.empty)]
    )
    return runs, pd.DataFrame({"kpi": every.columns, "noise": noise, "effect": effect}).dropna()


def warnings(runs: pd.DataFrame, scenario: Scenario) -> list[str]:
    found = []
    if unverified := (~runs["verified"]).sum():
        found.append(
            f"In {unverified} runs, entries into the closed links fell by less than 95%, or more persons were stuck "
            "than in the baseline. The column verified marks them."
        )
    if not scenario.converged:
        found.append(
            f"The baseline had not converged after its {scenario.iterations_done} iterations. Each effect is measured "
            "against the same drift, but a settled city may respond differently."
        )
    return found


def map_layers(
    areas: Areas, baseline: LinkTraffic, sample_share: float
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The areas, and the links around them."""
    roads = areas.roads
    shapes = gpd.GeoDataFrame(
        {"area": list(areas.shapes)}, geometry=list(areas.shapes.values()), crs=roads.crs
    )
    streets = link_table(baseline, sample_share, None, None)[
        ["link", "vehicles_per_day", "geometry"]
    ]
    return shapes, streets[areas.zone().surroundings(roads)]


def describe(
    space: pd.DataFrame, areas: Areas, baseline: LinkTraffic, sample_share: float
) -> pd.DataFrame:
    """Each policy with the baseline traffic that it displaces, and the baseline's KPIs."""
    described = []
    for combination, policies in space.groupby("areas", sort=False):
        zone = areas.zone(combination)
        traffic, levels = _Traffic(baseline, zone, sample_share), kpis.levels(baseline.roads, zone)
        rows = [
            traffic.displaced(3600 * start, 3600 * (start + hours))
            for start, hours in policies[POLICY[1:]].to_numpy()
        ]
        before = {
            BASELINE.format(name): level
            for name, level in kpis.measure(baseline, levels, sample_share).items()
        }
        described.append(pd.DataFrame(rows, policies.index).assign(**before))
    return space.join(pd.concat(described))


class _Traffic:
    """The baseline's cars in one zone."""

    def __init__(self, baseline: LinkTraffic, zone: Zone, sample_share: float) -> None:
        trips, cars, inside = baseline.day.trips, baseline.cars, zone.holds(baseline.roads)
        self._cars, self._scale = cars[inside[cars["link"]]], 1 / 1000 / sample_share
        self._person, self._length_m = (
            trips["person"][self._cars["trip"]],
            baseline.roads.length_m[self._cars["link"]],
        )
        self._is_bound = (inside[trips["from_link"]] | inside[trips["to_link"]])[self._cars["trip"]]
        self._grams = [baseline.hot_grams(self._cars, number) for number in range(len(POLLUTANTS))]
        self._persons, drives = len(baseline.day.persons), trips["passages"] > 0
        self._day_m = np.bincount(trips["person"][drives], ridden_m(trips)[drives], self._persons)

    def displaced(self, start_s: float, end_s: float) -> dict[str, float]:
        """A trapped trip starts or ends inside, so its driver cannot just go round."""
        during = (self._cars["entered_s"] >= start_s) & (self._cars["entered_s"] < end_s)
        trapped = during & self._is_bound
        first = np.unique(self._cars["trip"][trapped], return_index=True)[1]
        found = {
            "displaced_cars": len(np.unique(self._cars["trip"][during])),
            **{
                f"displaced_{name}_kg": grams[during].sum() * self._scale
                for name, grams in zip(POLLUTANTS, self._grams, strict=True)
            },
            "trapped_trips": len(first),
            "trapped_wait_h": (end_s - self._cars["entered_s"][trapped][first]).sum() / 3600,
        }
        for name, chosen in (("through", during & ~trapped), ("trapped", trapped)):
            drivers = self._drivers(chosen)
            found[f"{name}_km"] = self._length_m[chosen].sum() * self._scale
            found[f"{name}_other_hours_km"] = (
                self._length_m[drivers[self._person] & ~during].sum() * self._scale
            )
            found[f"{name}_whole_day_km"] = self._day_m[drivers].sum() * self._scale
        return found

    def _drivers(self, passages: Bools) -> Bools:
        return np.bincount(self._person[passages], minlength=self._persons) > 0
