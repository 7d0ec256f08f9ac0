"""Scoring what a planner has drawn: changes that stand as built, and plans on top of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.city.changes import Change
from urbanloom.errors import LimitError
from urbanloom.formats.source import Source
from urbanloom.optimiser.delgado_enales.model import MECHANICAL, published_plans, published_problem
from urbanloom.optimiser.evaluation.evaluator import Evaluator
from urbanloom.optimiser.problem import Plan, Problem, Setting, default_problem
from urbanloom.routing.assets.drawings import (
    Drawing,
    place,
    read_assets,
    read_drawing,
    refuse_overlaps,
)
from urbanloom.routing.assets.placed import Assets

MAX_PLANS = 10_000


@dataclass(frozen=True)
class PlanScores:
    """The scores of the city after its changes, and then of each plan on top of those.

    Attributes:
        plans: "" for the city after its changes, and then each plan's name.
        cost_eur: The cost of the changes, and then that of each plan without them.
        measures: The mean of each measure over the trips, (plans, `evaluator.names`).
        evaluator: Its baseline is the city before the changes.
        built: The assets of the changes.
    """

    plans: list[str]
    cost_eur: Floats
    measures: Floats
    evaluator: Evaluator
    built: Plan


@dataclass(frozen=True)
class _DrawnPlans:
    """Changes and plans as assets of one problem, with the cost of each change and each plan."""

    problem: Problem
    built: Plan
    change_cost_eur: list[float]
    plans: list[Plan]
    plan_cost_eur: list[float]


def score_drawn_plans(
    setting: Setting,
    source: Source | None,
    *,
    changes: Sequence[Change] = (),
    published: bool = False,
) -> PlanScores:
    """Scores the city after some changes, and each of a planner's plans on top of them.

    The changes are scored as a plan, not as part of the city. A trip with no route therefore has
    the same penalty with and without them, and they score exactly as they did in the search.

    Args:
        setting: The city before the changes.
        source: Drawn assets. Lines that share a value in the column plan are one plan.
        changes: Changes of the kind build, each with the lines of one plan.
        published: Whether to use the model of Delgado-Enales et al. (2023).

    Returns:
        The scores, with the plans in the order in which they first appear.
    """
    drawing = _read(source, setting, published) if source else None
    plan_of_line, names = pd.factorize(drawing.text("plan") if drawing else np.zeros(0, object))
    if source and len(names) > MAX_PLANS:
        raise LimitError(
            f"{source.name} holds {len(names):,} plans, and {MAX_PLANS:,} can be scored at once."
        )

    to_plans = _in_published_model if published else _in_default_model
    drawn = to_plans(setting, [_lines_of(change) for change in changes], drawing, plan_of_line)
    built_eur = 0.0
    for change, catalogue_eur in zip(changes, drawn.change_cost_eur, strict=True):
        built_eur += catalogue_eur if change.price_eur is None else change.price_eur

    evaluator = Evaluator(drawn.problem)
    on_top = [drawn.built | plan for plan in drawn.plans]
    return PlanScores(
        plans=["", *names],
        cost_eur=np.array([built_eur, *drawn.plan_cost_eur]),
        measures=evaluator.evaluate([drawn.built, *on_top]),
        evaluator=evaluator,
        built=drawn.built,
    )


def _lines_of(change: Change) -> Source:
    if change.place is None:
        raise change.error(
            "it needs a file of lines with a column asset, "
            'such as { file = "@plans.assets", keep = { plan = [7] } }.'
        )
    return change.place


def _read(source: Source, setting: Setting, published: bool) -> Drawing:
    return read_drawing(source, setting.streets, other_assets=(MECHANICAL,) if published else ())


def _in_default_model(
    setting: Setting, changes: Sequence[Source], drawing: Drawing | None, plan_of_line: Ints
) -> _DrawnPlans:
    parts: list[Assets] = []
    standing = setting.existing
    for source in changes:
        parts.append(
            read_assets(source, setting.streets, setting.catalogue, setting.walker, beside=standing)
        )
        standing = Assets.join([standing, parts[-1]])
    change_cost_eur = [float(part.cost_eur.sum()) for part in parts]
    built_count = sum(len(part) for part in parts)

    plans = []
    plan_cost_eur = []
    if drawing:
        assets, asset_of_line = _place_each_once(drawing, setting)
        members = pd.DataFrame(
            {"plan": plan_of_line, "asset": asset_of_line, "line": range(len(plan_of_line))}
        )
        refuse_overlaps(drawing, setting.streets, assets, members, standing)
        parts.append(assets)
        for _, numbers in members.groupby("plan")["asset"]:
            plans.append(dict.fromkeys((built_count + numbers.to_numpy()).tolist(), 1.0))
        plan_cost_eur = np.bincount(plan_of_line, assets.cost_eur[asset_of_line]).tolist()

    problem = default_problem(setting, Assets.join(parts))
    built = dict.fromkeys(range(built_count), 1.0)
    return _DrawnPlans(problem, built, change_cost_eur, plans, plan_cost_eur)


def _place_each_once(drawing: Drawing, setting: Setting) -> tuple[Assets, Ints]:
    """Places an asset once, however many plans it stands in. Also gives each line's asset."""
    identity = pd.DataFrame(
        {
            "line": shapely.to_wkb(drawing.lines),
            "asset": drawing.asset,
            "rise_m": drawing.rise_m(),
            "price_eur": drawing.numbers("price_eur"),
        }
    )
    asset_of_line = identity.groupby(list(identity), sort=False, dropna=False).ngroup()
    is_first = ~asset_of_line.duplicated().to_numpy()
    assets, _ = place(drawing.only(is_first), setting.streets, setting.catalogue, setting.walker)
    return assets, asset_of_line.to_numpy()


def _in_published_model(
    setting: Setting, changes: Sequence[Source], drawing: Drawing | None, plan_of_line: Ints
) -> _DrawnPlans:
    problem = published_problem(setting)
    built: Plan = {}
    change_cost_eur = []
    for source in changes:
        change = _read(source, setting, published=True)
        change.require_one_plan()
        (plan,), (cost_eur,) = published_plans(problem, change, np.zeros(len(change.lines), int))
        built |= plan
        change_cost_eur.append(float(cost_eur))

    if not drawing:
        return _DrawnPlans(problem, built, change_cost_eur, [], [])
    plans, plan_cost_eur = published_plans(problem, drawing, plan_of_line)
    return _DrawnPlans(problem, built, change_cost_eur, plans, plan_cost_eur.tolist())
