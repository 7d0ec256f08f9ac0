"""What is doubtful in a city's data, each thing with its place and the way to find it."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from pathlib import Path

import geopandas as gpd
import shapely
from pyproj import CRS

from urbanloom.formats.writers import write_geopackage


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


def write_data_check(doubts: Sequence[Doubt], crs: CRS | None, folder: Path) -> Path:
    """Writes data_check.gpkg, with a row for each doubt. `crs` is that of their geometries."""
    columns = {
        field.name: [getattr(doubt, field.name) for doubt in doubts] for field in fields(Doubt)
    }
    table = gpd.GeoDataFrame(columns, crs=crs).astype({"row": "Int64"})
    return write_geopackage(table, folder / "data_check", "Unknown")
