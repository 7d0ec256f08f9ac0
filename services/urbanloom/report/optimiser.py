"""What the page needs to show the optimiser's plans."""

from itertools import pairwise
from typing import Any

import numpy as np
import pandas as pd
import shapely

from urbanloom.geo.arrays import Floats, Objects, offsets
from urbanloom.report.folder import StepFolder

# So that the page stays quick at city size. The files in the output folder have everything.
_TRIPS_SHOWN = 300
_GAINERS_SHOWN = 12
_ASSET_FACTS = ["asset", "street", "lat", "lon", "length_m", "rise_m", "rise_from", "cost_eur", "alone_benefit_pct"]


def prepare_plans(outputs: StepFolder) -> dict[str, object]:
    front, assets, streets = (outputs.read(name) for name in ("front", "assets", "streets"))
    corner = shapely.total_bounds(streets["geometry"].to_numpy())[:2]
    trips, routes = _trips_and_routes(outputs, corner)
    is_steps = streets["kind"] == "steps"

    # An asset stands in many plans, and is described once.
    assets["number"] = assets.groupby(["asset", "lat", "lon", "length_m"], sort=False).ngroup()
    distinct = assets.drop_duplicates("number")
    in_plans = assets.reindex(columns=["plan", "number", "firmness", "in_plan_benefit_pct"])
    who = "district" if "districts" in outputs.outputs else "origin"
    gains = outputs.read(f"{who}s" if who == "district" else "gains")
    gains = gains[gains["effort_saved_s"].abs() >= 0.5].assign(
        total=lambda table: table["effort_saved_s"].abs() * table["weight"]
    )
    gainers = gains.sort_values("total", ascending=False, kind="stable").groupby("plan").head(_GAINERS_SHOWN)
    data = {
        "knee": outputs.result["knee_plan"],
        "front": _records(front),
        "assets": _records(distinct[_ASSET_FACTS].assign(line=_coordinates(distinct["geometry"].to_numpy(), corner))),
        "built": _by_plan(in_plans),
        "gainers": _by_plan(gainers[["plan", who, "effort_s", "effort_saved_s", "effort_saved_pct"]]),
        "trips": trips,
        "routes": routes,
        "streets": _svg_path(streets["geometry"][~is_steps].to_numpy(), corner),
        "steps": _svg_path(streets["geometry"][is_steps].to_numpy(), corner),
    }
    knee = assets[assets["plan"] == outputs.result["knee_plan"]]
    return {
        "data": data,
        "front": data["front"],
        "who": who,
        "knee_assets": _records(knee.drop(columns="geometry")),
        "survey": _records(outputs.read("survey").drop(columns="geometry")),
    }


def _trips_and_routes(outputs: StepFolder, corner: Floats) -> tuple[dict[str, Any], dict[int, list[int]]]:
    """The trips that plans change most: each one's route today, and under each plan that moves it."""
    trips = outputs.read("trips")
    today = trips[trips["plan"] == 0].set_index("trip")
    change = (trips["effort_s"] - trips["trip"].map(today["effort_s"])).abs() * trips["weight"]
    shown = today.assign(change=change.groupby(trips["trip"]).max()).nlargest(_TRIPS_SHOWN, ["change", "weight"])
    trips = trips[trips["trip"].isin(shown.index)].assign(before=lambda table: table["trip"].map(today["route"]))
    moved = trips[trips["route"].notna() & (trips["route"] != trips["before"])]
    routes = outputs.read("routes")
    routes = routes[routes["route"].isin(trips["route"])]
    lines = _coordinates(shapely.simplify(routes["geometry"].to_numpy(), 1), corner)
    listed = {
        "today": _records(shown[["origin", "destination", "route"]]),
        "moved": _by_plan(moved[["plan", "before", "route", "origin", "destination"]]),
        "all_shown": len(shown) == len(today),
    }
    return listed, dict(zip(routes["route"].tolist(), lines, strict=True))


def _records(table: pd.DataFrame) -> list[dict[str, Any]]:
    records: list[dict[str, Any]] = table.round(6).astype(object).where(table.notna(), None).to_dict("records")
    return records


def _by_plan(table: pd.DataFrame) -> dict[int, list[list[Any]]]:
    """Rows as lists, without their first column, which is the plan."""
    rows: dict[int, list[list[Any]]] = {}
    for plan, *values in table.round(3).astype(object).where(table.notna(), None).to_numpy().tolist():
        rows.setdefault(plan, []).append(values)
    return rows


def _coordinates(lines: Objects, corner: Floats) -> list[list[int]]:
    """Each line as x, y, x, y, ... in whole metres from the map's corner."""
    xy, line = shapely.get_coordinates(lines, return_index=True)
    flat, bounds = (np.round(xy - corner).astype(int).ravel().tolist(), (2 * offsets(line, len(lines))).tolist())
    return [flat[first:last] for first, last in pairwise(bounds)]


def _svg_path(lines: Objects, corner: Floats) -> str:
    """Thousands of streets as one shape, which a browser draws at once."""
    if not len(lines):
        return ""
    joined = shapely.get_parts(
        shapely.simplify(shapely.line_merge(shapely.multilinestrings(lines)), 1, preserve_topology=False)
    )
    return "".join(
        "M" + "L".join(f"{x},{y}" for x, y in zip(flat[::2], flat[1::2], strict=True))
        for flat in _coordinates(joined, corner)
    )
