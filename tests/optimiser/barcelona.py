"""The published results on Barcelona, and how a front measures against them."""

import geopandas as gpd
import moocore
import numpy as np
import pandas as pd

OBJECTIVES = ["cost_eur", "effort_s", "noise", "air"]
BUDGETS_EUR = (100_000, 250_000, 500_000, 1_000_000)


def published_plans(shared):
    return pd.read_parquet(shared / "data/streets/barcelona/published_plans.parquet")


def published_assets(shared):
    """As lines in the form of assets.gpkg."""
    folder = shared / "data/streets/barcelona"
    assets, arcs = (
        pd.read_parquet(folder / "published_assets.parquet"),
        gpd.read_parquet(folder / "arcs.parquet"),
    )
    lines = arcs.geometry.iloc[assets["arc"]].reset_index(drop=True)
    xyz = lines.get_coordinates(include_z=True).to_numpy()
    track_m = np.linalg.norm(xyz[1::2] - xyz[::2], axis=1)
    length_m = assets["fraction"] * np.where(assets["asset"] == "mechanical", track_m, lines.length)
    return gpd.GeoDataFrame(assets[["plan", "asset"]].assign(length_m=length_m), geometry=lines)


def hypervolume(front, published):
    low, high = published[OBJECTIVES].min().to_numpy(), published[OBJECTIVES].max().to_numpy()
    return moocore.hypervolume(
        (np.maximum(front[OBJECTIVES].to_numpy(), low) - low) / (high - low), ref=1.1
    )


def effort_cuts(front):
    today = front["effort_s"][front["cost_eur"].idxmin()]
    return np.array(
        [1 - front["effort_s"][front["cost_eur"] <= budget].min() / today for budget in BUDGETS_EUR]
    )
