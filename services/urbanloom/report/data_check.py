"""What the page needs to show the doubts that steps have of their data, listed and on a map."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Objects
from urbanloom.city.data_check import gather_doubts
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
    for number, (kind, rows) in enumerate(shown.groupby("kind", sort=False)):
        colour = _COLOURS[number % len(_COLOURS)]
        shapes = rows.geometry.to_numpy()
        path = svg_path(_outlines(shapes), corner)
        layers.append({"name": "", "colour": colour, "width": 2, "path": path})
        points = coordinates(shapely.point_on_surface(shapes), corner)
        labels = [
            {"x": x, "y": y, "text": f"{kind}: {what}"}
            for (x, y), what in zip(points, rows["what"], strict=True)
        ]
        marks.append({"name": kind, "colour": colour, "labels": labels})

    box = box_around(shown.total_bounds.reshape(2, 2), corner, _AROUND_DOUBTS_M)
    return {
        "counts": doubts.groupby("kind", sort=False).size().to_dict(),
        "doubts": records(pd.DataFrame(shown.drop(columns="geometry"))),
        "data": {"box": box, "layers": layers, "marks": marks},
    }


def _outlines(shapes: Objects) -> Objects:
    """The lines among some shapes, and the rings of the polygons."""
    parts = shapely.get_parts(shapes)
    lines = parts[shapely.get_dimensions(parts) == 1]
    return np.concatenate([lines, shapely.get_rings(parts)])


def _streets(steps: list[StepFolder], doubts: gpd.GeoDataFrame) -> Objects:
    for method, output in _STREET_OUTPUTS.items():
        for step in steps:
            if step.method == method:
                streets = step.read_layer(output).geometry
                longest = streets.length.nlargest(_STREETS_SHOWN).index
                return np.asarray(streets[longest].to_crs(doubts.crs))
    return np.array([], object)
