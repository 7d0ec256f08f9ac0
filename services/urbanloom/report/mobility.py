"""What the page needs to show a simulated day, and a sweep."""

import math
from typing import Any

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats
from urbanloom.report.compact import records, svg_path
from urbanloom.report.folder import StepFolder

_LINKS_SHOWN = 60_000  # So that the page stays quick. The busiest come first.
_AROUND_M = 1200
_VOLUMES = (("#cfd8de", 0.8), ("#8fb3d1", 1.3), ("#3f7fb5", 2.2), ("#173f6b", 3.4))
_GAINS = (("#f3b391", 1.5), ("#dd6b33", 2.6), ("#9c2a00", 4))
_LOSSES = (("#9fd3c7", 1.5), ("#3aa38f", 2.6), ("#08594f", 4))
_WORDS = {
    "co2": "CO₂",
    "nox": "NOx",
    "pm": "PM",
    "pt": "transit",
    "local": "in the area",
    "extended": "with surroundings",
    "city": "city-wide",
}


def figure(value: float | None, sign: str = "") -> str:
    """Three significant digits, or all that come before the point."""
    if value is None:
        return ""
    return (
        f"{value:{sign},.{min(max(2 - math.floor(math.log10(abs(value))), 0), 6)}f}"
        if value
        else "0"
    )


def kpi_words(name: str) -> str:
    *stem, unit = name.split("_")
    words = " ".join(_WORDS.get(word, word) for word in stem)
    return f"{words[:1].upper()}{words[1:]} ({'%' if unit == 'pct' else unit})" if stem else name


def prepare_day(outputs: StepFolder) -> dict[str, object]:
    links, iterations = (
        outputs.read("links").nlargest(_LINKS_SHOWN, "vehicles_per_day"),
        outputs.read("iterations"),
    )
    middles = shapely.get_coordinates(shapely.centroid(links["geometry"].to_numpy()))
    corner, volume = middles.min(axis=0), links["vehicles_per_day"].to_numpy()
    data: dict[str, Any] = {"iterations": iterations.round(5).fillna(0).to_dict("list")}
    busy = middles[volume >= np.quantile(volume, 0.75)]
    margin = 0.02 if len(busy) > 500 else 0
    data["volume"] = {
        "box": (np.quantile(busy, [margin, 1 - margin], axis=0) - corner + [[-200], [200]])
        .ravel()
        .tolist(),
        "layers": _layers(links, volume, _VOLUMES, corner, "{} cars a day or more"),
    }
    if "vehicles_change" in links:
        change = links["vehicles_change"].to_numpy()
        closed = links["local"].to_numpy(bool) if "local" in links else np.zeros(len(links), bool)
        near = (
            (np.quantile(middles[closed], [0, 1], axis=0) - corner + [[-_AROUND_M], [_AROUND_M]])
            .ravel()
            .tolist()
            if closed.any()
            else None
        )
        backdrop = [
            ("", "#d9dcde", 0.7, np.ones(len(links), bool)),
            ("The area", "#ffe08a", 9, closed),
        ]
        data["difference"] = {
            "box": near or data["volume"]["box"],
            "layers": [
                *(
                    [name, colour, width, svg_path(links["geometry"].to_numpy()[rows], corner)]
                    for name, colour, width, rows in backdrop
                ),
                *_layers(links, -change, _LOSSES, corner, "At least {} fewer"),
                *_layers(links, change, _GAINS, corner, "At least {} more"),
            ],
        }
    if "counts" in outputs.outputs:
        data["counts"] = outputs.read("counts")[["link", "counted", "simulated"]].to_dict("list")
    return {"data": data, "kpis": records(outputs.read("kpis"))}


def prepare_sweep(outputs: StepFolder) -> dict[str, object]:
    return {"noise": records(outputs.read("noise")) if outputs.result["repeated_count"] else []}


def _layers(
    links: pd.DataFrame,
    values: Floats,
    styles: tuple[tuple[str, float], ...],
    corner: Floats,
    name: str,
) -> list[list[object]]:
    """Classes of round numbers, each about three times the last, up to the greatest value either way."""
    ladder = np.outer(10 ** np.arange(7), [1, 3]).ravel()
    bounds = ladder[ladder <= max(np.abs(values).max() / 1.5, 1)][-len(styles) :]
    level, shapes = np.digitize(values, bounds) - 1, links["geometry"].to_numpy()
    return [
        [name.format(f"{bound:,}"), *styles[n], svg_path(shapes[level == n], corner)]
        for n, bound in enumerate(bounds)
    ]
