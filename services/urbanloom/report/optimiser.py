"""What the page needs to show the optimiser's plans."""

from typing import Any

import pandas as pd
import shapely

from urbanloom.arrays import Floats
from urbanloom.report.folder import StepFolder
from urbanloom.report.page_data import coordinates, records, svg_path

# So that the page stays quick at city size. The files in the output folder have everything.
_TRIPS_SHOWN = 300
_GAINERS_SHOWN = 12
_LEAST_GAIN_S = 0.5
_ASSET_FACTS = [
    "asset",
    "street",
    "lat",
    "lon",
    "length_m",
    "rise_m",
    "rise_from",
    "cost_eur",
    "alone_benefit_pct",
]


def prepare_plans(outputs: StepFolder) -> dict[str, object]:
    front = records(outputs.read("front"))
    assets = outputs.read("assets")
    streets = outputs.read("streets")
    lines = streets["geometry"].to_numpy()
    corner = shapely.total_bounds(lines)[:2]
    is_steps = (streets["kind"] == "steps").to_numpy()
    trips, routes = _trips_and_routes(outputs, corner)
    who = "district" if "districts" in outputs.outputs else "origin"

    # An asset stands in many plans, and is described once.
    assets["number"] = assets.groupby(["asset", "lat", "lon", "length_m"], sort=False).ngroup()
    distinct = assets.drop_duplicates("number")
    asset_lines = coordinates(distinct["geometry"].to_numpy(), corner)
    in_plans = assets.reindex(columns=["plan", "number", "firmness", "in_plan_benefit_pct"])

    data = {
        "knee": outputs.result["knee_plan"],
        "front": front,
        "assets": records(distinct[_ASSET_FACTS].assign(line=asset_lines)),
        "built": _by_plan(in_plans),
        "gainers": _by_plan(_greatest_gainers(outputs, who)),
        "trips": trips,
        "routes": routes,
        "streets": svg_path(lines[~is_steps], corner),
        "steps": svg_path(lines[is_steps], corner),
    }
    knee_assets = assets[assets["plan"] == outputs.result["knee_plan"]]
    return {
        "data": data,
        "front": front,
        "who": who,
        "knee_assets": records(knee_assets.drop(columns="geometry")),
        "survey": records(outputs.read("survey").drop(columns="geometry")),
    }


def _greatest_gainers(outputs: StepFolder, who: str) -> pd.DataFrame:
    """For each plan, the districts or origins whose effort it changes most in all."""
    gains = outputs.read("districts" if who == "district" else "gains")
    gains = gains[gains["effort_saved_s"].abs() >= _LEAST_GAIN_S]
    gains["total"] = gains["effort_saved_s"].abs() * gains["weight"]
    greatest_first = gains.sort_values("total", ascending=False, kind="stable")
    shown = greatest_first.groupby("plan").head(_GAINERS_SHOWN)
    return shown[["plan", who, "effort_s", "effort_saved_s", "effort_saved_pct"]]


def _trips_and_routes(
    outputs: StepFolder, corner: Floats
) -> tuple[dict[str, Any], dict[int, list[int]]]:
    """The trips that plans change most: their routes today, and under each plan that moves them."""
    trips = outputs.read("trips")
    today = trips[trips["plan"] == 0].set_index("trip")
    change = (trips["effort_s"] - trips["trip"].map(today["effort_s"])).abs() * trips["weight"]
    today["change"] = change.groupby(trips["trip"]).max()
    shown = today.nlargest(_TRIPS_SHOWN, ["change", "weight"])

    trips = trips[trips["trip"].isin(shown.index)]
    trips["before"] = trips["trip"].map(today["route"])
    moved = trips[trips["route"].notna() & (trips["route"] != trips["before"])]
    listed = {
        "today": records(shown[["origin", "destination", "route"]]),
        "moved": _by_plan(moved[["plan", "before", "route", "origin", "destination"]]),
        "all_shown": len(shown) == len(today),
    }

    routes = outputs.read("routes")
    routes = routes[routes["route"].isin(trips["route"])]
    lines = coordinates(shapely.simplify(routes["geometry"].to_numpy(), 1), corner)
    return listed, dict(zip(routes["route"].tolist(), lines, strict=True))


def _by_plan(table: pd.DataFrame) -> dict[int, list[list[Any]]]:
    """Rows as lists, without their first column, which is the plan."""
    plain = table.round(3).astype(object).where(table.notna(), None)
    rows: dict[int, list[list[Any]]] = {}
    for plan, *values in plain.to_numpy().tolist():
        rows.setdefault(plan, []).append(values)
    return rows
