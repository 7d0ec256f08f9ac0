"""What the page needs to show the doubts that steps have of their data, listed and on a map."""

from itertools import cycle

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Objects
from urbanloom.city.data_check import NOT_COVERED, gather_doubts
from urbanloom.report.folder import StepFolder
from urbanloom.report.page_data import (
    STREET_STYLE,
    box_around,
    coordinates,
    line_layer,
    records,
    svg_path,
)

# So that the page stays quick. Each step's data_check.gpkg has them all.
_ROWS_SHOWN = 200
_STREETS_SHOWN = 20_000
_AROUND_DOUBTS_M = 300
_COLOURS = ("#c2410c", "#1479d6", "#7b3fa0", "#3f8f29", "#b0125b", "#d99a00", "#0f9488")
_TINT_OPACITY = "26"  # In hexadecimal, 15%.
# The outputs that can show the streets behind the doubts, the quickest to draw first.
_STREET_OUTPUTS = {"mobility.BuildNetwork": "links", "graph.Build": "graph"}


def prepare_doubts(steps: list[StepFolder]) -> dict[str, object] | None:
    """None if no step has any doubt."""
    checked = [step for step in steps if "data_check" in step.outputs and not step.is_repeated]
    if not checked:
        return None
    doubts = gather_doubts({step.step: step.path("data_check") for step in checked})
    shown = doubts.groupby("kind", sort=False).head(_ROWS_SHOWN)
    corner = shown.total_bounds[:2]

    layers = [line_layer("", STREET_STYLE, _streets(steps, doubts), corner)]
    marks = []
    # Gaps may overlap, so each layer's has a colour of its own.
    is_gap = shown["kind"] == NOT_COVERED
    legend = shown["kind"].mask(is_gap, f"{NOT_COVERED} by " + shown["name"])
    for (name, rows), colour in zip(shown.groupby(legend, sort=False), cycle(_COLOURS)):
        shapes = rows.geometry.to_numpy()
        layers += _drawn(shapes, colour, corner)
        points = coordinates(shapely.point_on_surface(shapes), corner)
        labels = [
            {"x": x, "y": y, "text": f"{kind}: {what}"}
            for (x, y), kind, what in zip(points, rows["kind"], rows["what"], strict=True)
        ]
        marks.append({"name": name, "colour": colour, "labels": labels})
    marks.reverse()  # So that the rarest kind lies on top.

    box = box_around(shown.total_bounds.reshape(2, 2), corner, _AROUND_DOUBTS_M)
    return {
        "counts": doubts.groupby("kind", sort=False).size().to_dict(),
        "doubts": records(pd.DataFrame(shown.drop(columns="geometry"))),
        "data": {"box": box, "layers": layers, "marks": marks},
    }


def _drawn(shapes: Objects, colour: str, corner: Floats) -> list[dict[str, object]]:
    """The lines among some shapes, and the polygons with a tint that shows their inside."""
    parts = shapely.get_parts(shapes)
    lines = parts[shapely.get_dimensions(parts) == 1]
    rings = [svg_path(np.array([ring]), corner) for ring in shapely.get_rings(parts)]
    tinted = {"colour": colour, "width": 1, "path": "".join(rings), "fill": colour + _TINT_OPACITY}
    return [line_layer("", (colour, 2), lines, corner), {"name": "", **tinted}]


def _streets(steps: list[StepFolder], doubts: gpd.GeoDataFrame) -> Objects:
    for method, output in _STREET_OUTPUTS.items():
        for step in steps:
            if step.method == method:
                streets = step.read_layer(output).geometry
                longest = streets.length.nlargest(_STREETS_SHOWN).index
                return np.asarray(streets[longest].to_crs(doubts.crs))
    return np.array([], object)
