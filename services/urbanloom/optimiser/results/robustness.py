"""How robust each asset is: how often it is still chosen when the assumptions are varied."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from numpy.random import Generator

from urbanloom.arrays import Bools, Ints
from urbanloom.optimiser.candidates import find_candidates
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.evaluation.plan_arrays import PlanArrays
from urbanloom.optimiser.problem import Plan, Problem, Scope, Setting, default_problem, families
from urbanloom.optimiser.results.front import benefit, best_for
from urbanloom.optimiser.search import SearchSettings, search
from urbanloom.routing.assets.catalogue import DEFAULT_TERMS
from urbanloom.routing.assets.placed import Assets
from urbanloom.routing.walking.streets import RIDES
from urbanloom.spatial.lines import point_at

_EVALUATIONS = 600
_SAME_SITE_M = 0.5
# A budget gets this much more, so that rounding cannot put a plan beyond its own cost.
_BUDGET_MARGIN_EUR = 0.01

# The greatest factor by which each assumption is varied, up or down.
_SPEED_FACTOR = 1.2
_STEEP_LIMIT_FACTOR = 1.25
_BARRIER_FACTOR = 1.5
_PRICE_FACTOR = 1.3
_ESTIMATED_RISE_FACTOR = 1.25

# The standard deviation of errors in height, as a share of the terrain's cell size. It matches the
# difference between two real terrain models of Porto.
_HEIGHT_ERROR_PER_CELL = 0.18
_MIN_CELL_M = 5.0
_WAVE_COUNT = 12
_WAVELENGTHS_IN_CELLS = (5, 20)

_ORIGIN_SHIFT_M = 50
_ORIGIN_LOG_WEIGHT_STD = 0.4
_M_PER_DEGREE = 111_000


def selection_frequency(
    problem: Problem,
    scope: Scope,
    plans: Sequence[Plan],
    variations: int,
    *,
    other_terrain: Sequence[tuple[Setting, Scope]] = (),
    seed: int = 0,
    progress: Callable[[float], None] = lambda share: None,
) -> pd.DataFrame:
    """Works out the share of variations whose best plan for the same money builds at each site.

    The variations take turns to change the assumptions, the terrain and the origins.

    Args:
        problem: The problem as it was searched.
        scope: What the planner allows.
        plans: The front.
        variations: How many varied problems to search.
        other_terrain: The same setting on other terrain. These take turns, in place of simulated
            errors in the heights.
        seed: Of the variations and their searches.
        progress: Called with the share of the variations that is done.

    Returns:
        A row for each asset of each plan in turn. The column firmness is over all variations, and
        firmness_assumptions, firmness_terrain and firmness_origins are over those of one kind.
        Without variations there are no columns.
    """
    if not variations or not any(plans):
        return pd.DataFrame(index=range(sum(map(len, plans))))

    vary = {"assumptions": _vary_assumptions, "terrain": _vary_terrain, "origins": _vary_origins}
    kinds = list(vary)
    outcomes: dict[str, list[Bools]] = {}
    for number in range(variations):
        progress(number / variations)
        turn, kind_number = divmod(number, len(kinds))
        kind = kinds[kind_number]
        of_kind = outcomes.setdefault(kind, [])

        if kind != "terrain" or not other_terrain:
            varied = vary[kind](problem.setting, scope, np.random.default_rng([seed, number]))
        elif turn < len(other_terrain):
            varied = _problem_of(*other_terrain[turn])
        else:
            # The same terrain would give the same outcome again.
            of_kind.append(of_kind[turn % len(other_terrain)])
            continue
        of_kind.append(_is_still_chosen(problem.assets, plans, varied, seed))

    columns = {"firmness": np.concatenate(list(outcomes.values())).mean(axis=0)}
    for kind, of_kind in outcomes.items():
        columns[f"firmness_{kind}"] = np.mean(of_kind, axis=0)
    return pd.DataFrame(columns)


def _problem_of(setting: Setting, scope: Scope) -> Problem:
    return default_problem(setting, find_candidates(setting, scope))


def _vary_assumptions(setting: Setting, scope: Scope, random_stream: Generator) -> Problem:
    """Changes the walker and each kind's prices by log-uniform factors."""

    def factor(greatest: float) -> float:
        return float(greatest ** random_stream.uniform(-1, 1))

    walker = replace(
        setting.walker,
        top_speed_ms=setting.walker.top_speed_ms * factor(_SPEED_FACTOR),
        steep_deg=min(setting.walker.steep_deg * factor(_STEEP_LIMIT_FACTOR), 90),
        barrier_factor=max(setting.walker.barrier_factor * factor(_BARRIER_FACTOR), 1),
    )
    setting = replace(setting, walker=walker)

    assets = find_candidates(setting, scope)
    factor_of_kind = {kind: factor(_PRICE_FACTOR) for kind in DEFAULT_TERMS}
    price_factor = assets.table["asset"].map(factor_of_kind).to_numpy(float)
    repriced = assets.table.assign(
        fixed_eur=assets.table["fixed_eur"] * price_factor,
        per_m_eur=assets.table["per_m_eur"] * price_factor,
    )
    return default_problem(setting, replace(assets, table=repriced))


def _vary_terrain(setting: Setting, scope: Scope, random_stream: Generator) -> Problem:
    """Adds a smooth random field of errors to the heights, and changes estimated rises with it."""
    streets = setting.streets
    cell_m = max(float(streets["terrain_cell_m"].max()), _MIN_CELL_M)
    direction, phase = random_stream.uniform(0, 2 * np.pi, (2, _WAVE_COUNT))
    wavelength_m = cell_m * random_stream.uniform(*_WAVELENGTHS_IN_CELLS, _WAVE_COUNT)
    wave_vectors = 2 * np.pi / wavelength_m * [np.cos(direction), np.sin(direction)]
    # The sum of the waves is scaled to a variance of 1.
    error = np.sqrt(2 / _WAVE_COUNT) * np.sin(streets.node_xy @ wave_vectors + phase).sum(axis=1)
    error_at_u = error[streets["u"]]
    error_at_v = error[streets["v"]]

    follows_terrain = streets.is_one_of("rise_from", "terrain", "geometry")
    follows_terrain &= ~streets.is_one_of("kind", "steps", *RIDES)
    rise_error_m = (error_at_v - error_at_u) * cell_m * _HEIGHT_ERROR_PER_CELL
    is_estimated = streets.is_one_of("rise_from", "estimated")
    estimate_factor = _ESTIMATED_RISE_FACTOR ** np.tanh((error_at_u + error_at_v) / 2)

    rise_m = streets["rise_m"] * np.where(is_estimated, estimate_factor, 1)
    rise_m += np.where(follows_terrain, rise_error_m, 0)
    return _problem_of(replace(setting, streets=streets.with_columns(rise_m=rise_m)), scope)


def _vary_origins(setting: Setting, scope: Scope, random_stream: Generator) -> Problem:
    """Moves each origin by a normal draw, and changes its weight by a log-normal factor."""
    origins = setting.origins
    _, lat = origins.lonlat.T
    shift_east, shift_north = random_stream.normal(
        0, _ORIGIN_SHIFT_M / _M_PER_DEGREE, origins.lonlat.shape
    ).T
    shift = np.column_stack([shift_east / np.cos(np.radians(lat)), shift_north])
    weight = origins.weight * random_stream.lognormal(0, _ORIGIN_LOG_WEIGHT_STD, len(origins))
    moved = replace(origins, lonlat=origins.lonlat + shift, weight=weight)
    return _problem_of(replace(setting, origins=moved), scope)


def _is_still_chosen(assets: Assets, plans: Sequence[Plan], varied: Problem, seed: int) -> Bools:
    """Says, for each asset of each plan, whether a varied problem's best plan builds there too.

    A short search starts from these plans, and each is given the money that it costs there.
    """
    same_site = _match_sites(assets, np.unique(PlanArrays.of(plans).asset), varied.assets)
    # An asset's counterpart is of the same kind, if that is still offered at its site.
    same_kind_first = same_site.sort_values("kind_differs", kind="stable")
    counterpart = same_kind_first.groupby("original")["varied"].first().to_dict()

    cost_eur = assets.cost_eur
    carried_over = []
    unspent_eur = []
    for plan in plans:
        carried_over.append(
            {counterpart[asset]: share for asset, share in plan.items() if asset in counterpart}
        )
        unspent_eur.append(sum(cost_eur[asset] for asset in plan if asset not in counterpart))

    evaluator = Evaluator(varied)
    budgets_eur = evaluator.cost_eur(carried_over) + unspent_eur + _BUDGET_MARGIN_EUR
    settings = SearchSettings(
        max_cost_eur=budgets_eur.max(),
        budgets_eur=budgets_eur.tolist(),
        evaluations=_EVALUATIONS + len(plans),
        seed=seed,
    )
    best = search(evaluator, settings, start_from=carried_over)
    gain = benefit(best.scores, varied.weights)

    originals_at = same_site.groupby("varied")["original"].agg(list).to_dict()
    is_chosen = []
    for plan, budget_eur in zip(plans, budgets_eur, strict=True):
        built_on = set()
        for asset in best.plans[best_for(best.scores, gain, budget_eur)]:
            built_on.update(originals_at.get(asset, ()))
        is_chosen += [asset in built_on for asset in plan]
    return np.array(is_chosen)


def _match_sites(original: Assets, used: Ints, varied: Assets) -> pd.DataFrame:
    """Pairs each used asset with the varied problem's assets of its family at the same site."""
    middles = shapely.points(point_at(original.table["geometry"].to_numpy()[used], 0.5))
    tree = shapely.STRtree(varied.table["geometry"].to_numpy())
    position, varied_asset = tree.query(middles, "dwithin", distance=_SAME_SITE_M)
    original_asset = used[position]

    original_kind = original.table["asset"].iloc[original_asset]
    varied_kind = varied.table["asset"].iloc[varied_asset]
    pairs = pd.DataFrame({"original": original_asset, "varied": varied_asset})
    pairs["kind_differs"] = original_kind.to_numpy() != varied_kind.to_numpy()
    return pairs[families(original_kind) == families(varied_kind)]
