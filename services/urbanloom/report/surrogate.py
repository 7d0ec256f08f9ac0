"""What the page needs to show a surrogate, and the policies that it recommends."""

import numpy as np
import pandas as pd
import shapely

from urbanloom.city.policies import POLICY, split_areas
from urbanloom.report.compact import coordinates, records, svg_path
from urbanloom.report.folder import StepFolder
from urbanloom.report.mobility import kpi_words

_POINTS_SHOWN = 5000


def prepare_model(outputs: StepFolder) -> dict[str, object]:
    held = outputs.read("held_out").groupby("kpi", sort=False)
    figures = ["simulated", "predicted", "low", "high"]
    data = {
        "policies": _names(held.get_group(next(iter(held.groups)))),
        "kpis": {
            kpi: {"name": kpi_words(kpi), **rows[figures].round(6).to_dict("list")}
            for kpi, rows in held
        },
    }
    return {"data": data, "tree": records(outputs.read("tree"))}


def prepare_best(outputs: StepFolder) -> dict[str, object]:
    """With the latest simulation of each recommended policy, and a map from a sweep that has its areas."""
    kpis, ranking, front = outputs.result["kpis"], outputs.read("ranking"), outputs.read("front")
    best = outputs.read("policies") if outputs.result["feasible"] else ranking[:0]
    sweeps = outputs.others("mobility.Sweep")
    order, rows = list(outputs.steps), records(best)
    for sweep in (sweep for sweep in sweeps if order.index(sweep.step) > order.index(outputs.step)):
        runs = best[POLICY].merge(sweep.read("runs"), "left")
        for row, run in zip(rows, records(runs), strict=True):
            if run.get(kpis[0]) is not None:
                row["afresh"] = {kpi: run.get(kpi) for kpi in kpis}
    axes = [*kpis, "duration_h"][:2]
    points = {"All policies": ranking[:_POINTS_SHOWN], "The front": front, "Recommended": best}
    data: dict[str, object] = {
        "axes": [kpi_words(axis) for axis in axes],
        "points": {
            name: [*table[axes].round(6).T.to_numpy().tolist(), _names(table)]
            for name, table in points.items()
        },
        "best": [
            {"name": name, "areas": split_areas(areas)}
            for name, areas in zip(_names(best), best["areas"], strict=True)
        ],
    }
    named = {name for areas in ranking["areas"].unique() for name in split_areas(areas)}
    if len(best) and (
        mapped := next(
            (sweep for sweep in sweeps if named <= set(sweep.read("areas")["area"])), None
        )
    ):
        data["map"] = _map(mapped.read("areas"), mapped.read("streets"))
    return {"data": data, "best": rows}


def _names(policies: pd.DataFrame) -> list[str]:
    return [
        f"{areas}, from {start:g} for {hours:g} h"
        for areas, start, hours in policies[POLICY].to_numpy()
    ]


def _map(areas: pd.DataFrame, streets: pd.DataFrame) -> dict[str, object]:
    shapes, lines, volume = (
        areas["geometry"].to_numpy(),
        streets["geometry"].to_numpy(),
        streets["vehicles_per_day"],
    )
    bounds = shapely.total_bounds(shapes) + np.array([-400, -400, 400, 400])
    corner, busy = bounds[:2], (volume > volume.quantile(0.8)).to_numpy()
    return {
        "box": (bounds - np.tile(corner, 2)).tolist(),
        "streets": [svg_path(lines[rows], corner) for rows in (~busy, busy)],
        "areas": [
            {
                "name": name,
                "rings": coordinates(shapely.get_rings(shapely.get_parts(shape)), corner),
                "middle": middle,
            }
            for name, shape, middle in zip(
                areas["area"],
                shapes,
                coordinates(shapely.point_on_surface(shapes), corner),
                strict=True,
            )
        ],
    }
