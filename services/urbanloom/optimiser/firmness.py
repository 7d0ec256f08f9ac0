"""How firm each asset is: would it still be chosen if what we assumed were a little different?"""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from numpy.random import Generator

from urbanloom.arrays import Bools, Floats
from urbanloom.optimiser.evaluation import Evaluator, as_arrays
from urbanloom.optimiser.front import benefit, best_for
from urbanloom.optimiser.offers import Scope, offer
from urbanloom.optimiser.problem import Plan, Problem, Setting, default_problem, families
from urbanloom.optimiser.search import SearchSettings, search
from urbanloom.routing.assets.catalogue import DEFAULT_TERMS
from urbanloom.routing.assets.placed import Assets
from urbanloom.routing.walking.streets import Streets
from urbanloom.spatial.lines import point_at

KINDS = ("assumptions", "terrain", "origins")
_EVALUATIONS = 600
_ERROR_PER_CELL = 0.18
_SAME_SITE_M = 0.5
_M_PER_DEGREE = 111_000


def firmness(
    problem: Problem,
    scope: Scope,
    plans: Sequence[Plan],
    variations: int,
    *,
    others: Sequence[tuple[Setting, Scope]] = (),
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> pd.DataFrame:
    """For each asset of each plan in turn: the share of variations whose best plan for the same money has one there.

    `others` are the same setting on other terrain. They take turns, in place of simulated errors in the heights.
    """
    if not variations or not any(plans):
        return pd.DataFrame(index=range(sum(map(len, plans))))
    kinds = [KINDS[number % len(KINDS)] for number in range(variations)]
    kept = []
    for number, kind in enumerate(kinds):
        progress(number / variations)
        rng, turn = np.random.default_rng([seed, number]), number // len(KINDS)
        if kind != "terrain" or not others:
            kept.append(
                _still_chosen(problem.assets, plans, _vary(problem.setting, scope, kind, rng), seed)
            )
        elif turn < len(others):
            kept.append(
                _still_chosen(
                    problem.assets,
                    plans,
                    default_problem(others[turn][0], offer(*others[turn])),
                    seed,
                )
            )
        else:
            kept.append(kept[number - len(KINDS) * len(others)])
    by_kind = (
        pd.DataFrame(np.array(kept, float))
        .groupby(np.array(kinds), sort=False)
        .mean()
        .T.add_prefix("firmness_")
    )
    return by_kind.assign(firmness=np.mean(kept, axis=0))[["firmness", *by_kind]]


def _vary(setting: Setting, scope: Scope, kind: str, rng: Generator) -> Problem:
    def factor(most: float) -> float:
        return float(most ** rng.uniform(-1, 1))

    walker, origins = setting.walker, setting.origins
    if kind == "terrain":
        setting = replace(setting, streets=_with_height_errors(setting.streets, rng))
    elif kind == "origins":
        moves = rng.normal(0, 50 / _M_PER_DEGREE, origins.lonlat.shape)
        moves[:, 0] /= np.cos(np.radians(origins.lonlat[:, 1]))
        weight = origins.weight * rng.lognormal(0, 0.4, len(origins))
        setting = replace(
            setting, origins=replace(origins, lonlat=origins.lonlat + moves, weight=weight)
        )
    else:
        walker = replace(
            walker,
            top_speed_ms=walker.top_speed_ms * factor(1.2),
            steep_deg=min(walker.steep_deg * factor(1.25), 90),
            barrier_factor=max(walker.barrier_factor * factor(1.5), 1),
        )
        setting = replace(setting, walker=walker)
    assets = offer(setting, scope)
    if kind == "assumptions":
        dearer = (
            assets.table["asset"]
            .map({asset: factor(1.3) for asset in DEFAULT_TERMS})
            .to_numpy(float)
        )
        assets = replace(
            assets,
            table=assets.table.assign(
                **{price: assets.table[price] * dearer for price in ("fixed_eur", "per_m_eur")}
            ),
        )
    return default_problem(setting, assets)


def _with_height_errors(streets: Streets, rng: Generator) -> Streets:
    """Smooth errors in waves of 5 to 20 cells, as large as those between two real models; and steps up to 25% off."""
    cell_m = max(float(streets["terrain_cell_m"].max()), 5.0)
    angle, waves = rng.uniform(0, 2 * np.pi, (2, 12)), 2 * np.pi / (cell_m * rng.uniform(5, 20, 12))
    at_nodes = np.sqrt(2 / 12) * np.sin(
        streets.node_xy @ (waves * [np.cos(angle[0]), np.sin(angle[0])]) + angle[1]
    ).sum(axis=1)
    at_u, at_v = at_nodes[streets["u"]], at_nodes[streets["v"]]
    sloping = streets.is_one_of("rise_from", "terrain", "geometry") & ~streets.is_one_of(
        "kind", "steps", "escalator", "lift"
    )
    off = np.where(
        streets.is_one_of("rise_from", "estimated"), 1.25 ** np.tanh((at_u + at_v) / 2), 1
    )
    return streets.with_columns(
        rise_m=streets["rise_m"] * off + sloping * (at_v - at_u) * cell_m * _ERROR_PER_CELL
    )


def _still_chosen(assets: Assets, plans: Sequence[Plan], varied: Problem, seed: int) -> Bools:
    """A short search of the varied problem, which starts from these plans and gives each its own money."""
    ours, theirs = assets.table, varied.assets.table
    distinct = np.unique(as_arrays(plans).asset)
    middles = shapely.points(point_at(ours["geometry"].to_numpy()[distinct], 0.5))
    mine, other = shapely.STRtree(theirs["geometry"].to_numpy()).query(
        middles, "dwithin", distance=_SAME_SITE_M
    )
    pairs = pd.DataFrame({"mine": distinct[mine], "other": other})
    pairs = pairs[
        families(ours["asset"])[pairs["mine"]] == families(theirs["asset"])[pairs["other"]]
    ]
    # The same site under the variation: with the same kind of asset if that is still offered.
    pairs["differs"] = (
        ours["asset"].to_numpy()[pairs["mine"]] != theirs["asset"].to_numpy()[pairs["other"]]
    )
    counterpart = (
        pairs.sort_values("differs", kind="stable").groupby("mine")["other"].first().to_dict()
    )
    moved = [
        {counterpart[old]: share for old, share in plan.items() if old in counterpart}
        for plan in plans
    ]

    evaluator = Evaluator(varied)
    cost_eur: Floats = assets.cost_eur
    lost_eur = [sum(cost_eur[old] for old in plan if old not in counterpart) for plan in plans]
    budgets_eur = evaluator.cost_eur(moved) + lost_eur + 0.01
    settings = SearchSettings(
        budgets_eur.max(), budgets_eur.tolist(), _EVALUATIONS + len(moved), seed=seed
    )
    best = search(evaluator, settings, start_from=moved)
    gain = benefit(best.scores, varied.weights)
    sites = pairs.groupby("other")["mine"].agg(list).to_dict()
    rivals = (best.plans[best_for(best.scores, gain, budget)] for budget in budgets_eur)
    kept = ({site for chosen in rival for site in sites.get(chosen, ())} for rival in rivals)
    return np.array([old in built for plan, built in zip(plans, kept, strict=True) for old in plan])
