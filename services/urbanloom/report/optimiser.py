"""What the page needs to show the optimiser's plans."""

from typing import Any

import pandas as pd
import shapely

from urbanloom.arrays import Floats
from urbanloom.report.compact import coordinates, records, svg_path
from urbanloom.report.folder import StepFolder

# So that the page stays quick at city size. The files in the output folder have everything.
_TRIPS_SHOWN = 300
_GAINERS_SHOWN = 12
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
    gainers = (
        gains.sort_values("total", ascending=False, kind="stable")
        .groupby("plan")
        .head(_GAINERS_SHOWN)
    )
    data = {
        "knee": outputs.result["knee_plan"],
        "front": records(front),
        "assets": records(
            distinct[_ASSET_FACTS].assign(line=coordinates(distinct["geometry"].to_numpy(), corner))
        ),
        "built": _by_plan(in_plans),
        "gainers": _by_plan(
            gainers[["plan", who, "effort_s", "effort_saved_s", "effort_saved_pct"]]
        ),
        "trips": trips,
        "routes": routes,
        "streets": svg_path(streets["geometry"][~is_steps].to_numpy(), corner),
        "steps": svg_path(streets["geometry"][is_steps].to_numpy(), corner),
    }
    knee = assets[assets["plan"] == outputs.result["knee_plan"]]
    return {
        "data": data,
        "front": data["front"],
        "who": who,
        "knee_assets": records(knee.drop(columns="geometry")),
        "survey": records(outputs.read("survey").drop(columns="geometry")),
    }


def _trips_and_routes(
    outputs: StepFolder, corner: Floats
) -> tuple[dict[str, Any], dict[int, list[int]]]:
    """The trips that plans change most: each one's route today, and under each plan that moves it."""
    trips = outputs.read("trips")
    today = trips[trips["plan"] == 0].set_index("trip")
    change = (trips["effort_s"] - trips["trip"].map(today["effort_s"])).abs() * trips["weight"]
    shown = today.assign(change=change.groupby(trips["trip"]).max()).nlargest(
        _TRIPS_SHOWN, ["change", "weight"]
    )
    trips = trips[trips["trip"].isin(shown.index)].assign(
        before=lambda table: table["trip"].map(today["route"])
    )
    moved = trips[trips["route"].notna() & (trips["route"] != trips["before"])]
    routes = outputs.read("routes")
    routes = routes[routes["route"].isin(trips["route"])]
    lines = coordinates(shapely.simplify(routes["geometry"].to_numpy(), 1), corner)
    listed = {
        "today": records(shown[["origin", "destination", "route"]]),
        "moved": _by_plan(moved[["plan", "before", "route", "origin", "destination"]]),
        "all_shown": len(shown) == len(today),
    }
    return listed, dict(zip(routes["route"].tolist(), lines, strict=True))


def _by_plan(table: pd.DataFrame) -> dict[int, list[list[Any]]]:
    """Rows as lists, without their first column, which is the plan."""
    rows: dict[int, list[list[Any]]] = {}
    for plan, *values in (
        table.round(3).astype(object).where(table.notna(), None).to_numpy().tolist()
    ):
        rows.setdefault(plan, []).append(values)
    return rows
