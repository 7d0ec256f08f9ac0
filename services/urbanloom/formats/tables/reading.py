"""Reading any tabular or vector source as a Table."""

import json
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pyogrio
from pyogrio.errors import DataLayerError, DataSourceError
from python_calamine import CalamineError
from shapely.errors import ShapelyError

from urbanloom.arrays import Bools
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, Kind, open_data, parsing, pick
from urbanloom.formats.source import Source
from urbanloom.formats.tables.headers import read_sheet, read_text
from urbanloom.formats.tables.spelling import DECIMAL_MARKS, numbers_with
from urbanloom.formats.tables.table import Table, as_text

TABLE_KINDS = (
    Kind.TEXT,
    Kind.WORKBOOK,
    Kind.PARQUET,
    Kind.GEOPACKAGE,
    Kind.GEOJSON,
    Kind.SHAPEFILE,
)
TABLES = "a table or a vector layer (CSV, xlsx, Parquet, GeoPackage, GeoJSON or shapefile)"
_TOTALS = ("total", "totals", "grand total", "sum", "summe", "gesamt", "totale", "totaal")


def read_table(source: Source, data: DataFile | None = None) -> Table:
    """The rows that the source keeps. The frame of a vector layer is a GeoDataFrame."""
    if data is None:
        with open_data(source, TABLE_KINDS, TABLES) as opened:
            return read_table(source, opened)
    if data.kind == Kind.TEXT:
        table = Table(source, *read_text(source, data.path))
    elif data.kind == Kind.WORKBOOK:
        with parsing(source, data, CalamineError):
            table = Table(source, *read_sheet(source, data.path))
    else:
        frame = _READERS[data.kind](source, data)
        table = Table(source, frame.set_axis(pd.RangeIndex(1, len(frame) + 1)))
    if not len(table):
        raise source.error("it has no rows of data.")
    for name in [*source.columns, *filter(None, [source.column])]:
        table.check_has(name)
    if not any(value.lower() in _TOTALS for values in source.keep.values() for value in values):
        table = _without_total(table)
    return keep_rows(table, source.keep)


def _without_total(table: Table) -> Table:
    """A last row called Total that sums those above it is no row of data."""
    last = table.frame.iloc[-1]
    if len(table) < 3 or not any(
        isinstance(cell, str) and cell.lower().rstrip(":") in _TOTALS for cell in last
    ):
        return table
    for position in range(len(last)):
        texts = as_text(table.frame.iloc[:, position])
        for mark in DECIMAL_MARKS:
            numbers = numbers_with(mark, texts)
            if numbers.iloc[-1] and np.isclose(
                numbers.iloc[-1], numbers.iloc[:-1].sum(), rtol=1e-3
            ):
                return table.rows(np.arange(len(table)) < len(table) - 1)
    return table


def keep_rows(
    table: Table, keep: Mapping[str, Sequence[str]], *, may_be_empty: bool = False
) -> Table:
    for name, values in keep.items():
        kept = _has_value(table, name, list(values))
        if not (kept.any() or may_be_empty):
            held = some(table.text(name).unique(), 10)
            raise table.source.error(
                f"keep leaves no rows: column {name} holds {held}, but none of {some(values)}."
            )
        table = table.rows(kept)
    return table


def _has_value(table: Table, name: str, values: list[str]) -> Bools:
    texts = table.text(name)
    wanted = pd.Series(values, dtype="str").str.strip().str.normalize("NFC")
    same_text = texts.str.casefold().isin(wanted.str.casefold())
    numbers = numbers_with(".", texts).fillna(numbers_with(",", texts))
    return np.asarray(same_text | numbers.isin(numbers_with(".", wanted).dropna()))


def _read_parquet(source: Source, data: DataFile) -> pd.DataFrame:
    with parsing(source, data, pa.ArrowException, OSError, ValueError, ShapelyError):
        if b"geo" in (pq.read_schema(data.path).metadata or {}):
            frame = gpd.read_parquet(data.path)
        else:
            frame = pd.read_parquet(data.path)
        return frame.reset_index() if any(frame.index.names) else frame


def _read_geojson(source: Source, data: DataFile) -> pd.DataFrame:
    # Not through GDAL, which would fetch a "crs" that is given as a link.
    with parsing(
        source,
        data,
        ValueError,
        LookupError,
        TypeError,
        AttributeError,
        RecursionError,
        ShapelyError,
    ):
        document = json.loads(data.path.read_bytes())
        if "type" not in document:
            raise source.error("it is JSON, but not GeoJSON: it has no type.")
        features = document.get(
            "features", [document if "geometry" in document else {"geometry": document}]
        )
        frame = gpd.GeoDataFrame.from_features(
            [{"properties": {}, **feature} for feature in features]
        )
        named = ((document.get("crs") or {}).get("properties") or {}).get("name")
    frame.attrs["crs"] = named or "EPSG:4326"
    return frame


def _read_with_gdal(source: Source, data: DataFile) -> pd.DataFrame:
    """GDAL sees only files whose first bytes are those of a GeoPackage or a shapefile."""
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        path = Path(scratch, "data.gpkg" if data.kind == Kind.GEOPACKAGE else "data.shp")
        path.symlink_to(data.path.resolve())
        if data.kind == Kind.SHAPEFILE:
            _link_sidecars(source, data.path, path)
        with parsing(
            source, DataFile(path, data.kind, ""), DataSourceError, DataLayerError, ShapelyError
        ):
            layers = [name for name, _ in pyogrio.list_layers(path) if name != "layer_styles"]
            layer = (
                pick(source, data.layer, layers, "layer") if data.kind == Kind.GEOPACKAGE else None
            )
            frame = pyogrio.read_dataframe(path, layer=layer, encoding=source.encoding or None)
    # GDAL gives the shapes that a cut-off .shp lacks as empty ones.
    if data.kind == Kind.SHAPEFILE and data.path.stat().st_size < _stated_size(data.path):
        raise source.error("it is a shapefile, but cut short.")
    return frame


def _link_sidecars(source: Source, shapes: Path, link: Path) -> None:
    for other in shapes.parent.iterdir():
        if other.stem.lower() == shapes.stem.lower() and other.suffix.lower() in (
            ".shx",
            ".dbf",
            ".prj",
            ".cpg",
        ):
            link.with_suffix(other.suffix.lower()).symlink_to(other.resolve())
    if lacking := [suffix for suffix in (".shx", ".dbf") if not link.with_suffix(suffix).exists()]:
        raise source.error(
            f"a shapefile needs its {' and '.join(lacking)} beside it, or in the same zip."
        )


def _stated_size(shapes: Path) -> int:
    with shapes.open("rb") as file:
        return 2 * int.from_bytes(file.read(28)[24:])


_READERS = {
    Kind.PARQUET: _read_parquet,
    Kind.GEOJSON: _read_geojson,
    Kind.GEOPACKAGE: _read_with_gdal,
    Kind.SHAPEFILE: _read_with_gdal,
}
