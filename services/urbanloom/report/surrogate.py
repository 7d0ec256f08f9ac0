"""What the page needs to show a surrogate, and the policies that it recommends."""

from typing import Any

import pandas as pd
import shapely

from urbanloom.city.policies import POLICY, split_areas
from urbanloom.report import wording
from urbanloom.report.folder import StepFolder
from urbanloom.report.page_data import box_around, coordinates, records, svg_path

_POINTS_SHOWN = 5000
_AROUND_AREAS_M = 400


def prepare_model(outputs: StepFolder) -> dict[str, object]:
    held_out = outputs.read("held_out")
    kpis = {}
    for kpi, rows in held_out.groupby("kpi", sort=False):
        figures = rows[["simulated", "predicted", "low", "high"]].round(6).to_dict("list")
        kpis[kpi] = {"name": wording.kpi(kpi), **figures}

    # Every KPI has the same policies, in the same order.
    policies = held_out[held_out["kpi"] == held_out["kpi"].iloc[0]]
    data = {"policies": _names(policies), "kpis": kpis}
    return {"data": data, "tree": records(outputs.read("tree"))}


def prepare_best(outputs: StepFolder) -> dict[str, object]:
    kpis = outputs.result["kpis"]
    ranking = outputs.read("ranking")
    best = outputs.read("policies") if outputs.result["feasible"] else ranking[:0]
    sweeps = [step for step in outputs.others() if step.method == "mobility.Sweep"]

    axes = [*kpis, "duration_h"][:2]
    groups = {
        "All policies": ranking[:_POINTS_SHOWN],
        "The front": outputs.read("front"),
        "Recommended": best,
    }
    data: dict[str, object] = {
        "axes": [wording.kpi(axis) for axis in axes],
        "points": {name: _points(policies, axes) for name, policies in groups.items()},
        "best": [
            {"name": name, "areas": split_areas(areas)}
            for name, areas in zip(_names(best), best["areas"], strict=True)
        ],
    }
    mapped_sweep = _sweep_with_areas(sweeps, ranking) if len(best) else None
    if mapped_sweep:
        data["map"] = _map(mapped_sweep.read("areas"), mapped_sweep.read("streets"))

    order = list(outputs.steps)
    later_sweeps = [step for step in sweeps if order.index(step.step) > order.index(outputs.step)]
    return {"data": data, "best": _with_fresh_runs(best, later_sweeps, kpis)}


def _with_fresh_runs(
    best: pd.DataFrame, sweeps: list[StepFolder], kpis: list[str]
) -> list[dict[str, Any]]:
    """The recommended policies, each with its latest simulation if one of the sweeps has it."""
    rows = records(best)
    for sweep in sweeps:
        runs = best[POLICY].merge(sweep.read("runs"), "left")
        for row, run in zip(rows, records(runs), strict=True):
            if run.get(kpis[0]) is not None:
                row["afresh"] = {kpi: run.get(kpi) for kpi in kpis}
    return rows


def _sweep_with_areas(sweeps: list[StepFolder], ranking: pd.DataFrame) -> StepFolder | None:
    """The first sweep that has the shape of every area in the ranking."""
    names: set[str] = set()
    for areas in ranking["areas"].unique():
        names.update(split_areas(areas))
    return next((sweep for sweep in sweeps if names <= set(sweep.read("areas")["area"])), None)


def _points(policies: pd.DataFrame, axes: list[str]) -> dict[str, list[Any]]:
    x, y = policies[axes].round(6).T.to_numpy().tolist()
    return {"x": x, "y": y, "names": _names(policies)}


def _names(policies: pd.DataFrame) -> list[str]:
    return [
        f"{areas}, from {start_hour:g} for {duration_h:g} h"
        for areas, start_hour, duration_h in policies[POLICY].to_numpy()
    ]


def _map(areas: pd.DataFrame, streets: pd.DataFrame) -> dict[str, object]:
    shapes = areas["geometry"].to_numpy()
    outlines = shapely.get_coordinates(shapes)
    corner = outlines.min(axis=0)
    middles = coordinates(shapely.point_on_surface(shapes), corner)

    lines = streets["geometry"].to_numpy()
    volume = streets["vehicles_per_day"]
    is_busy = (volume > volume.quantile(0.8)).to_numpy()
    return {
        "box": box_around(outlines, corner, _AROUND_AREAS_M),
        "quietStreets": svg_path(lines[~is_busy], corner),
        "busyStreets": svg_path(lines[is_busy], corner),
        "areas": [
            {
                "name": name,
                "rings": coordinates(shapely.get_rings(shapely.get_parts(shape)), corner),
                "middle": middle,
            }
            for name, shape, middle in zip(areas["area"], shapes, middles, strict=True)
        ],
    }
