"""Reading any tabular or vector source as a Table."""

import json
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from itertools import chain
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
_GEOJSON_FAILURES = (
    AttributeError,
    LookupError,
    RecursionError,
    ShapelyError,
    TypeError,
    ValueError,
)
_SHAPEFILE_SIDECARS = (".shx", ".dbf", ".prj", ".cpg")


def read_table(source: Source, data: DataFile | None = None) -> Table:
    """Read a text table, a workbook, a Parquet table or a vector layer.

    Args:
        source: The input.
        data: The source's file, if that is open already.

    Returns:
        The rows that the source keeps. The frame of a vector layer is a GeoDataFrame.
    """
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

    for name in source.columns:
        table.check_has(name)
    if source.column:
        table.check_has(source.column)

    kept_values = chain.from_iterable(source.keep.values())
    if not any(value.lower() in _TOTALS for value in kept_values):
        table = _without_total(table)
    return keep_rows(table, source.keep)


def _without_total(table: Table) -> Table:
    """Drop a last row that is called Total, and sums the rows above it."""
    last_row = table.frame.iloc[-1]
    words = [cell.lower().rstrip(":") for cell in last_row if isinstance(cell, str)]
    if len(table) < 3 or set(words).isdisjoint(_TOTALS):
        return table

    for position in range(len(last_row)):
        texts = as_text(table.frame.iloc[:, position])
        for mark in DECIMAL_MARKS:
            numbers = numbers_with(mark, texts)
            last = numbers.iloc[-1]
            if last and np.isclose(last, numbers.iloc[:-1].sum(), rtol=1e-3):
                return table.rows(np.arange(len(table)) < len(table) - 1)
    return table


def keep_rows(
    table: Table, keep: Mapping[str, Sequence[str]], *, may_be_empty: bool = False
) -> Table:
    """The rows that have one of the listed values in each named column.

    Numbers match as numbers, and text in any letter case. Unless `may_be_empty`, a choice that
    leaves no rows is refused.
    """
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
    """GDAL is not used here, since it would fetch a "crs" that is given as a link."""
    with parsing(source, data, *_GEOJSON_FAILURES):
        document = json.loads(data.path.read_bytes())
        if "type" not in document:
            raise source.error("it is JSON, but not GeoJSON: it has no type.")
        lone_feature = document if "geometry" in document else {"geometry": document}
        features = document.get("features", [lone_feature])
        features = [{"properties": {}, **feature} for feature in features]
        frame = gpd.GeoDataFrame.from_features(features)

        crs = document.get("crs") or {}
        crs_properties = crs.get("properties") or {}
        frame.attrs["crs"] = crs_properties.get("name") or "EPSG:4326"
    return frame


def _read_with_gdal(source: Source, data: DataFile) -> pd.DataFrame:
    """GDAL sees only files whose first bytes are those of a GeoPackage or a shapefile."""
    with tempfile.TemporaryDirectory() as scratch, warnings.catch_warnings(action="ignore"):
        path = Path(scratch, "data.gpkg" if data.kind == Kind.GEOPACKAGE else "data.shp")
        path.symlink_to(data.path.resolve())
        if data.kind == Kind.SHAPEFILE:
            _link_sidecars(source, data.path, path)

        linked = DataFile(path, data.kind, "")
        with parsing(source, linked, DataSourceError, DataLayerError, ShapelyError):
            layers = [name for name, _ in pyogrio.list_layers(path) if name != "layer_styles"]
            layer = None
            if data.kind == Kind.GEOPACKAGE:
                layer = pick(source, data.layer, layers, "layer")
            frame = pyogrio.read_dataframe(path, layer=layer, encoding=source.encoding or None)

    # GDAL gives the shapes that a cut-off .shp lacks as empty ones.
    if data.kind == Kind.SHAPEFILE and data.path.stat().st_size < _stated_size(data.path):
        raise source.error("it is a shapefile, but cut short.")
    return frame


def _link_sidecars(source: Source, shapes: Path, link: Path) -> None:
    for other in shapes.parent.iterdir():
        suffix = other.suffix.lower()
        if other.stem.lower() == shapes.stem.lower() and suffix in _SHAPEFILE_SIDECARS:
            link.with_suffix(suffix).symlink_to(other.resolve())

    lacking = [suffix for suffix in (".shx", ".dbf") if not link.with_suffix(suffix).exists()]
    if lacking:
        needed = " and ".join(lacking)
        raise source.error(f"a shapefile needs its {needed} beside it, or in the same zip.")


def _stated_size(shapes: Path) -> int:
    """In bytes. A shapefile's header gives its length in 16-bit words, after 24 other bytes."""
    with shapes.open("rb") as file:
        file.seek(24)
        return 2 * int.from_bytes(file.read(4))


_READERS = {
    Kind.PARQUET: _read_parquet,
    Kind.GEOJSON: _read_geojson,
    Kind.GEOPACKAGE: _read_with_gdal,
    Kind.SHAPEFILE: _read_with_gdal,
}
