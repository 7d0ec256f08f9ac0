"""Writers whose bytes depend only on the content, so that later steps can reuse earlier results.

Each takes a `stem`, which is the output's path without its suffix, and returns the path it wrote.
"""

import json
import warnings
from collections.abc import Mapping
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq
import pyogrio
from numpy.typing import ArrayLike
from pyproj import CRS

from urbanloom.arrays import Ints
from urbanloom.formats.tables.formulas import guarded
from urbanloom.spatial.lines import Lines

LARGE_ROWS = 500_000
_ROW_GROUP = 16_384
# In well-known binary, a line is this header and then its points.
_WKB_HEADER = np.dtype([("byte_order", "u1"), ("geometry_type", "<u4"), ("points", "<u4")])
_WKB_LITTLE_ENDIAN = 1
_WKB_LINESTRING = 2
_WKB_POINT_BYTES = 16


def write_table(frame: pd.DataFrame, stem: Path) -> Path:
    """Write a table as CSV, or as Parquet when it has more than LARGE_ROWS rows."""
    if len(frame) > LARGE_ROWS:
        return write_parquet(frame, stem)
    path = stem.with_suffix(".csv")
    guarded(frame).to_csv(path, index=False, lineterminator="\n")
    return path


def write_vectors(frame: gpd.GeoDataFrame, stem: Path, geometry_type: str | None = None) -> Path:
    """Write a layer as a GeoPackage, or as GeoParquet when it has more than LARGE_ROWS rows."""
    if len(frame) > LARGE_ROWS:
        return write_parquet(frame, stem)
    return write_geopackage(frame, stem, geometry_type)


def write_geopackage(
    frame: gpd.GeoDataFrame, stem: Path, geometry_type: str | None = None, *, append: bool = False
) -> Path:
    """Write a layer as a GeoPackage, with a fixed date in it.

    Args:
        frame: The features.
        stem: The path without its suffix. Its last part names the layer.
        geometry_type: Such as "LineString", which an empty layer cannot show by itself.
        append: Whether to add the features to a file that is already there.
    """
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": "2000-01-01T00:00:00.000Z"})
    path = stem.with_suffix(".gpkg")
    if not append:
        path.unlink(missing_ok=True)
    with warnings.catch_warnings():
        # A traffic scenario need not say where on Earth it lies.
        warnings.filterwarnings("ignore", "'crs' was not provided")
        pyogrio.write_dataframe(
            frame,
            path,
            layer=stem.name,
            driver="GPKG",
            geometry_type=geometry_type,
            use_arrow=True,
            append=path.exists(),
        )
    return path


def write_parquet(frame: pd.DataFrame, stem: Path) -> Path:
    """Write a table as Parquet, or a layer as GeoParquet."""
    path = stem.with_suffix(".parquet")
    frame.to_parquet(path, index=False, compression="zstd")
    return path


def write_arrays(arrays: Mapping[str, ArrayLike], stem: Path, *, packed: bool = False) -> Path:
    """Write named arrays as an .npz file, which is compressed if `packed`."""
    path = stem.with_suffix(".npz")
    save = np.savez_compressed if packed else np.savez
    save(path, allow_pickle=False, **arrays)
    return path


def write_line_parquet(table: pd.DataFrame, lines: Lines, crs: CRS, stem: Path) -> Path:
    """Write lines as GeoParquet straight from their arrays, a group of rows at a time.

    Args:
        table: The attributes, with a row for each line.
        lines: The coordinates, in `crs`.
        crs: The CRS that the file states.
        stem: The path without its suffix.
    """
    column = {"encoding": "WKB", "geometry_types": ["LineString"], "crs": crs.to_json_dict()}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    attributes = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    schema = attributes.schema.append(pa.field("geometry", pa.binary()))

    path = stem.with_suffix(".parquet")
    # Each group of rows repeats a column's whole dictionary, so only a short one is worth having.
    texts = table.select_dtypes("category")
    repetitive = [name for name in texts if len(texts[name].cat.categories) < _ROW_GROUP]
    with pq.ParquetWriter(
        path,
        schema,
        compression="snappy",
        use_dictionary=repetitive,
        write_statistics=False,
        store_schema=False,
    ) as writer:
        writer.add_key_value_metadata({"geo": json.dumps(geo)})
        for first in range(0, len(table), _ROW_GROUP):
            start = lines.start[first : first + _ROW_GROUP + 1]
            wkb = _wkb(Lines(lines.xy[start[0] : start[-1]], start - start[0]))
            writer.write_table(attributes.slice(first, _ROW_GROUP).append_column("geometry", wkb))
    return path


def _wkb(lines: Lines) -> pa.Array:
    """Each line in well-known binary."""
    header = np.zeros(len(lines.start) - 1, _WKB_HEADER)
    header["byte_order"] = _WKB_LITTLE_ENDIAN
    header["geometry_type"] = _WKB_LINESTRING
    header["points"] = np.diff(lines.start)

    headers = _binary_array(header.tobytes(), header.itemsize * np.arange(len(lines.start)))
    points = _binary_array(lines.xy.astype("<f8").tobytes(), _WKB_POINT_BYTES * lines.start)
    return pc.binary_join_element_wise(headers, points, b"")


def _binary_array(data: bytes, offsets: Ints) -> pa.Array:
    """The pieces of some bytes that lie between consecutive offsets."""
    buffers = [None, pa.py_buffer(offsets.astype(np.int32)), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.binary(), len(offsets) - 1, buffers)
