"""Scoring plans that a planner has drawn."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.table import Table
from urbanloom.optimiser.evaluation import Evaluator
from urbanloom.optimiser.problem import Plan, Problem, Setting, default_problem
from urbanloom.optimiser.published import MECHANICAL, published_plans, published_problem
from urbanloom.routing.assets.drawings import Drawing, place, read_drawing, refuse_overlaps

MAX_PLANS = 10_000


@dataclass(frozen=True)
class Scores:
    """Doing nothing, then each plan."""

    plans: list[str]
    cost_eur: Floats
    names: tuple[str, ...]
    measures: Floats


def score_drawn_plans(
    setting: Setting, source: Source | None, *, published: bool = False
) -> Scores:
    """Lines that share a value in the column plan are one plan."""
    nothing = Drawing(
        Table(Source(Path()), pd.DataFrame()), np.zeros(0, object), np.zeros(0, object)
    )
    drawing = (
        read_drawing(source, setting.streets, other_assets=(MECHANICAL,) if published else ())
        if source
        else nothing
    )
    plan_of, names = pd.factorize(drawing.text("plan"))
    if len(names) > MAX_PLANS:
        raise LimitError(
            f"{drawing.table.source.name} holds {len(names):,} plans, and {MAX_PLANS:,} can be scored at once."
        )
    if published:
        problem = published_problem(setting)
        plans, cost_eur = published_plans(problem, drawing, plan_of)
    else:
        problem, plans, cost_eur = _default_plans(setting, drawing, plan_of)
    evaluator = Evaluator(problem)
    return Scores(
        ["", *names], np.append(0, cost_eur), evaluator.names, evaluator.evaluate([{}, *plans])
    )


def _default_plans(
    setting: Setting, drawing: Drawing, plan_of: Ints
) -> tuple[Problem, list[Plan], Floats]:
    """An asset that stands in many plans is placed once."""
    facts = pd.DataFrame({"line": shapely.to_wkb(drawing.lines), "asset": drawing.asset})
    facts = facts.assign(rise_m=drawing.numbers("rise_m"), price_eur=drawing.numbers("price_eur"))
    asset = facts.groupby(list(facts), sort=False, dropna=False).ngroup().to_numpy()
    assets, _ = place(
        drawing.only(~pd.Series(asset).duplicated().to_numpy()), setting.streets, setting.catalogue
    )
    standing = pd.DataFrame({"plan": plan_of, "asset": asset, "line": range(len(asset))})
    refuse_overlaps(drawing, setting.streets, assets, standing, setting.existing)
    plans = [dict.fromkeys(group.tolist(), 1.0) for _, group in standing.groupby("plan")["asset"]]
    return (
        default_problem(setting, assets),
        plans,
        np.bincount(plan_of, assets.cost_eur[asset]).astype(float),
    )
