"""A sweep of policies: which to simulate, and the tables of what they did."""

import math
from collections.abc import Iterable, Mapping, Sequence
from itertools import product

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Ints
from urbanloom.city.policies import MAX_POLICIES, MAX_RUNS, NOISE, POLICY, join_areas, policies_in
from urbanloom.errors import InputError, LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.mobility.areas import Areas
from urbanloom.mobility.policy_traffic import describe_policies
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.tables import link_table
from urbanloom.mobility.scenario import Scenario

_USUAL_SAMPLES = 192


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
    """Lay out the space of policies, and choose those to simulate.

    Args:
        areas: The areas that policies close.
        listed: A table of policies to simulate. Without one, a Latin hypercube is drawn.
        combinations: Sets of areas, such as "1+4". By default each area is one.
        start_hours: The hours at which a policy may start.
        durations_h: How many hours it may last.
        samples: How many policies the hypercube has.
        seed: For the hypercube.

    Returns:
        The whole space and the chosen policies, each with areas, start_hour and duration_h.
    """
    axes = (
        list(dict.fromkeys(_as_spelt(areas, combinations or areas.shapes))),
        sorted(set(start_hours)),
        sorted(set(durations_h)),
    )
    size = math.prod(len(axis) for axis in axes)
    if size > MAX_POLICIES:
        raise LimitError(f"That makes {size:,} policies, and a space may have {MAX_POLICIES:,}.")
    space = pd.DataFrame(product(*axes), columns=POLICY)
    space = space.astype({"start_hour": float, "duration_h": float})

    if listed and samples:
        raise InputError("Give policies or samples, not both.")
    if not listed:
        policies = latin_hypercube(space, samples or _USUAL_SAMPLES, seed).reset_index(drop=True)
    else:
        policies = _read_policies(listed, areas)
        around = [space] if combinations else []
        space = pd.concat([*around, policies]).drop_duplicates(ignore_index=True)

    for combination in space["areas"].unique():
        areas.zone(combination)  # An area with no links must fail now, and not after hours.
    return space, policies


def latin_hypercube(space: pd.DataFrame, samples: int, seed: int) -> pd.DataFrame:
    """Draw distinct policies, among which each value of each axis occurs as evenly as it can.

    Args:
        space: Every policy, with the last axis varying fastest.
        samples: How many to draw.
        seed: The same seed gives the same policies.

    Returns:
        Those rows of the space, in its order.
    """
    if samples >= len(space):
        return space
    if 2 * samples > len(space):
        # What an even sample leaves is even too, and a small one is easier to find.
        return space.drop(latin_hypercube(space, len(space) - samples, seed).index)

    random = np.random.default_rng(seed)
    sizes = [space[name].nunique() for name in POLICY]
    picks = np.zeros((len(sizes), samples), int)
    for axis, size in enumerate(sizes):
        picks[axis] = random.permutation(np.resize(random.permutation(size), samples))
    rows = np.ravel_multi_index(tuple(picks), sizes)

    # Swapping one value between a repeated pick and any other keeps the balance.
    while True:
        repeated = np.flatnonzero(pd.Index(rows).duplicated())
        if not len(repeated):
            return space.iloc[np.sort(rows)]
        axis = int(random.integers(len(sizes)))
        pair = np.array([random.choice(repeated), random.integers(samples)])
        swapped = picks.copy()
        swapped[axis, pair] = picks[axis, pair[::-1]]
        swapped_rows = np.ravel_multi_index(tuple(swapped), sizes)
        if len(pd.unique(swapped_rows)) >= samples - len(repeated):
            picks = swapped
            rows = swapped_rows


def to_repeat(policies: pd.DataFrame, areas: Areas, baseline: LinkTraffic, count: int) -> Ints:
    """The rows to run with more seeds.

    Noise grows with the effect, so they are spread evenly from the weakest policy to the strongest.
    """
    displaced = describe_policies(policies, areas, baseline, 1)["displaced_cars"]
    weakest_first = displaced.to_numpy().argsort(kind="stable")
    count = min(count, len(policies))
    middles = (2 * np.arange(count) + 1) * len(policies) // max(2 * count, 1)
    return np.asarray(weakest_first[middles])


def run_table(
    policies: pd.DataFrame,
    changes: Mapping[tuple[int, int], Mapping[str, float]],
    checks: Sequence[Mapping[str, float]],
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """Put a sweep's results together.

    Args:
        policies: The simulated policies.
        changes: Each KPI's change, by the policy's row and the seed's number from 0.
        checks: Each policy's closure check with the first seed.

    Returns:
        The runs, with the first seed's changes, and a table of each KPI's root mean square noise
        and effect among the repeated policies.
    """
    by_run = pd.DataFrame.from_dict(dict(changes), orient="index").sort_index(axis=1)
    by_run = by_run.rename_axis(["row", "seed"])
    first_seed = by_run.xs(0, level="seed").rename_axis(None)
    deviations = by_run.groupby("row").std().dropna(how="all").rename_axis(None)

    parts = [first_seed, pd.DataFrame(checks)]
    if not deviations.empty:
        parts.append(deviations.rename(columns=NOISE.format))
    summary = {
        "kpi": by_run.columns,
        "noise": _root_mean_square(deviations),
        "effect": _root_mean_square(first_seed.loc[deviations.index]),
    }
    return policies.join(parts), pd.DataFrame(summary).dropna()


def warnings(runs: pd.DataFrame, scenario: Scenario) -> list[str]:
    found = []
    unverified = (~runs["verified"]).sum()
    if unverified:
        found.append(
            f"In {unverified} runs, entries into the closed links fell by less than 95%, or more "
            "persons were stuck than in the baseline. The column verified marks them."
        )
    if not scenario.converged:
        found.append(
            f"The baseline had not converged after its {scenario.iterations_done} iterations. "
            "Each effect is measured against the same drift, but a settled city may respond "
            "differently."
        )
    return found


def map_layers(
    areas: Areas, baseline: LinkTraffic, sample_share: float
) -> tuple[gpd.GeoDataFrame, gpd.GeoDataFrame]:
    """The areas' polygons, and the links around them with the baseline's traffic."""
    roads = areas.roads
    polygons = gpd.GeoDataFrame(
        {"area": list(areas.shapes)}, geometry=list(areas.shapes.values()), crs=roads.crs
    )
    links = link_table(baseline, sample_share, None, None)
    is_near = areas.zone().surroundings(roads)
    return polygons, links.loc[is_near, ["link", "vehicles_per_day", "geometry"]]


def _as_spelt(areas: Areas, combinations: Iterable[str]) -> list[str]:
    """Each combination with its areas as the file spells them."""
    return [join_areas(areas.named(combination)) for combination in combinations]


def _read_policies(listed: Source, areas: Areas) -> pd.DataFrame:
    policies = policies_in(read_table(listed))
    policies = policies.assign(areas=_as_spelt(areas, policies["areas"]))
    policies = policies.drop_duplicates(ignore_index=True)
    if not 0 < len(policies) <= MAX_RUNS:
        raise listed.error(
            f"it lists {len(policies):,} policies, and a sweep takes 1 to {MAX_RUNS:,}."
        )
    return policies


def _root_mean_square(table: pd.DataFrame) -> pd.Series:
    return np.sqrt((table**2).mean())
