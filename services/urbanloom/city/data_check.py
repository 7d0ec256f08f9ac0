"""What is doubtful in a city's data, each thing with its place and the way to find it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any

import geopandas as gpd
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.formats.writers import write_geopackage
from urbanloom.spatial.crs import WGS84, metric_crs

NOT_COVERED = "not covered"


@dataclass(frozen=True)
class Doubt:
    """One thing that was dropped, is cut off or is not covered.

    Attributes:
        kind: A few words that group like doubts, such as "dropped lift" or "cut-off place".
        problem: What is wrong and what to do about it, in a sentence or two.
        geometry: Where it is.
        name: Of the street, the place or the layer.
        osm_id: Such as "way/123" or "node/456", for a thing from OpenStreetMap.
        file: The input that it comes from, by its field's name, such as "origins". A file's own
            name must stay out of outputs, since an earlier result may answer for a renamed file.
        row: Its row in that input, as error messages count them, for a thing from a table.
    """

    kind: str
    problem: str
    geometry: shapely.Geometry
    name: str = ""
    osm_id: str = ""
    file: str = ""
    row: int | None = None


def doubt_about_gap(
    layer: str, share: float, area: str, outcome: str, gap: shapely.Geometry, osm_id: str = ""
) -> Doubt:
    """The doubt about a layer that does not cover all of an area.

    Args:
        layer: The field of the request that holds it, such as "terrain".
        share: How much of the area it leaves out, from 0 to 1.
        area: What should be covered, such as "the streets".
        outcome: A sentence that says what follows for the answers.
        gap: What it leaves out.
        osm_id: Of a way that lies in the gap.
    """
    problem = (
        f"It does not cover {100 * share:.3g}% of {area}. {outcome} "
        "Give a layer that covers the whole area."
    )
    return Doubt(NOT_COVERED, problem, gap, name=layer, osm_id=osm_id, file=layer)


def write_data_check(doubts: Sequence[Doubt], crs: CRS | None, folder: Path) -> Path:
    """Writes data_check.gpkg, with a row for each doubt. `crs` is that of their geometries."""
    columns = {
        field.name: [getattr(doubt, field.name) for doubt in doubts] for field in fields(Doubt)
    }
    table = gpd.GeoDataFrame({**columns, "row": pd.array(columns["row"], "Int64")}, crs=crs)
    return write_geopackage(table, folder / "data_check", "Unknown")


def gather_doubts(paths: Mapping[str, Path]) -> gpd.GeoDataFrame:
    """The doubts in some steps' data_check files, each once, in a CRS of true metres.

    Args:
        paths: The files, by the names of their steps.

    Returns:
        The fields of `Doubt`; step; lat and lon of a point on each; and what, which is its name
        with its OSM id or row. The rarest kind comes first, and in each kind the longest.
    """
    layers = [gpd.read_file(path).assign(step=step) for step, path in paths.items()]
    crs = metric_crs(shapely.get_coordinates(layers[0].geometry), layers[0].crs)
    doubts = pd.concat([layer.to_crs(crs) for layer in layers], ignore_index=True)
    texts = ["name", "osm_id", "file"]
    doubts[texts] = doubts[texts].fillna("")

    points = doubts.representative_point().to_crs(WGS84)
    doubts["lat"] = points.y.round(5)
    doubts["lon"] = points.x.round(5)
    doubts["what"] = [_in_words(doubt) for doubt in doubts.itertuples()]
    doubts = doubts.drop_duplicates(["kind", "problem", "what", "lat", "lon"])
    doubts = doubts.loc[doubts.length.sort_values(ascending=False, kind="stable").index]

    # A common kind must not bury a rare one, and a list that is cut short should name many
    # streets, and not fifty ways of one motorway.
    order = doubts[["kind"]].assign(
        kind_count=doubts.groupby("kind")["kind"].transform("size"),
        repeat=doubts.groupby(["kind", "name"]).cumcount(),
        position=range(len(doubts)),
    )
    order = order.sort_values(["kind_count", "kind", "repeat", "position"])
    return doubts.loc[order.index].reset_index(drop=True)


def _in_words(doubt: Any) -> str:
    parts = [doubt.name, doubt.osm_id]
    if not pd.isna(doubt.row):
        parts.append(f"{doubt.file} row {doubt.row:.0f}")
    return ", ".join(part for part in parts if part) or str(doubt.file)
