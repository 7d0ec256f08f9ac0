"""What the page needs to show a simulated day, and a sweep."""

from typing import Any

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats
from urbanloom.report.folder import StepFolder
from urbanloom.report.page_data import (
    FALL_STYLES,
    RISE_STYLES,
    STREET_STYLE,
    box_around,
    graded_layers,
    line_layer,
    records,
)

_LINKS_SHOWN = 60_000  # So that the page stays quick. The busiest come first.
_AROUND_CLOSURE_M = 1200
_VOLUME_STYLES = (("#cfd8de", 0.8), ("#8fb3d1", 1.3), ("#3f7fb5", 2.2), ("#173f6b", 3.4))
_AREA_STYLE = ("#ffe08a", 9)


def prepare_day(outputs: StepFolder) -> dict[str, object]:
    links = outputs.read("links").nlargest(_LINKS_SHOWN, "vehicles_per_day")
    lines = links["geometry"].to_numpy()
    volume = links["vehicles_per_day"].to_numpy()
    middles = shapely.get_coordinates(shapely.centroid(lines))
    corner = middles.min(axis=0)

    busy_box = _box_of_busy_links(middles, volume, corner)
    volume_layers = graded_layers("{} cars a day or more", _VOLUME_STYLES, lines, volume, corner)
    data: dict[str, Any] = {
        "iterations": outputs.read("iterations").round(5).fillna(0).to_dict("list"),
        "volume": {"box": busy_box, "layers": volume_layers},
    }
    if "vehicles_change" in links:
        data["difference"] = {"box": busy_box} | _difference_map(links, middles, corner)
    if "counts" in outputs.outputs:
        data["counts"] = outputs.read("counts")[["link", "counted", "simulated"]].to_dict("list")
    return {"data": data, "kpis": records(outputs.read("kpis"))}


def prepare_sweep(outputs: StepFolder) -> dict[str, object]:
    return {"noise": records(outputs.read("noise")) if outputs.result["repeated_count"] else []}


def _box_of_busy_links(middles: Floats, volume: Floats, corner: Floats) -> list[float]:
    """In a large network, the outermost few are left out: they are long roads out of town."""
    busy = middles[volume >= np.quantile(volume, 0.75)]
    left_out = 0.02 if len(busy) > 500 else 0
    return box_around(np.quantile(busy, [left_out, 1 - left_out], axis=0), corner, margin_m=200)


def _difference_map(links: pd.DataFrame, middles: Floats, corner: Floats) -> dict[str, object]:
    lines = links["geometry"].to_numpy()
    change = links["vehicles_change"].to_numpy()
    is_local = links["local"].to_numpy(bool) if "local" in links else np.zeros(len(links), bool)
    difference: dict[str, object] = {
        "layers": [
            line_layer("", STREET_STYLE, lines, corner),
            line_layer("The area", _AREA_STYLE, lines[is_local], corner),
            *graded_layers("At least {} fewer", FALL_STYLES, lines, -change, corner),
            *graded_layers("At least {} more", RISE_STYLES, lines, change, corner),
        ]
    }
    if is_local.any():
        difference["box"] = box_around(middles[is_local], corner, _AROUND_CLOSURE_M)
    return difference
