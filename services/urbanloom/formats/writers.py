"""Outputs whose bytes depend only on their content, so that later steps can be answered from the cache."""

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

from urbanloom.formats.tables.formulas import guarded
from urbanloom.spatial.lines import Lines

LARGE_ROWS = 500_000
_ROW_GROUP = 16_384


def write_table(frame: pd.DataFrame, stem: Path) -> Path:
    """CSV, or Parquet when large."""
    if len(frame) > LARGE_ROWS:
        return write_parquet(frame, stem)
    guarded(frame).to_csv(path := stem.with_suffix(".csv"), index=False, lineterminator="\n")
    return path


def write_vectors(frame: gpd.GeoDataFrame, stem: Path, geometry_type: str | None = None) -> Path:
    """GeoPackage, or GeoParquet when large."""
    return (
        write_parquet(frame, stem)
        if len(frame) > LARGE_ROWS
        else write_geopackage(frame, stem, geometry_type)
    )


def write_geopackage(
    frame: gpd.GeoDataFrame, stem: Path, geometry_type: str | None = None, *, append: bool = False
) -> Path:
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": "2000-01-01T00:00:00.000Z"})
    path = stem.with_suffix(".gpkg")
    if not append:
        path.unlink(missing_ok=True)
    with warnings.catch_warnings():
        warnings.filterwarnings(
            "ignore", "'crs' was not provided"
        )  # A traffic scenario may lie nowhere.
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
    frame.to_parquet(path := stem.with_suffix(".parquet"), index=False, compression="zstd")
    return path


def write_arrays(arrays: Mapping[str, ArrayLike], stem: Path, *, packed: bool = False) -> Path:
    path = stem.with_suffix(".npz")
    save = np.savez_compressed if packed else np.savez
    save(path, allow_pickle=False, **arrays)
    return path


def write_line_parquet(table: pd.DataFrame, lines: Lines, crs: CRS, stem: Path) -> Path:
    """GeoParquet straight from the arrays, a group of rows at a time."""
    column = {"encoding": "WKB", "geometry_types": ["LineString"], "crs": crs.to_json_dict()}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": column}}
    columns = pa.Table.from_pandas(table, preserve_index=False, nthreads=1)
    schema = columns.schema.append(pa.field("geometry", pa.binary()))
    repetitive = list(table.select_dtypes("category"))
    options = {
        "compression": "snappy",
        "use_dictionary": repetitive,
        "write_statistics": False,
        "store_schema": False,
    }
    with pq.ParquetWriter(path := stem.with_suffix(".parquet"), schema, **options) as writer:
        writer.add_key_value_metadata({"geo": json.dumps(geo)})
        for first in range(0, len(table), _ROW_GROUP):
            start = lines.start[first : first + _ROW_GROUP + 1]
            wkb = _wkb(Lines(lines.xy[start[0] : start[-1]], start - start[0]))
            writer.write_table(columns.slice(first, _ROW_GROUP).append_column("geometry", wkb))
    return path


def _wkb(lines: Lines) -> pa.Array:
    """Each line is a byte for little-endian, its type, its number of points, and the points."""
    header = np.zeros(len(lines.start) - 1, "u1, <u4, <u4")
    header["f0"], header["f1"], header["f2"] = 1, 2, np.diff(lines.start)
    headers, points = (
        pa.Array.from_buffers(
            pa.binary(),
            len(header),
            [None, pa.py_buffer(start.astype(np.int32)), pa.py_buffer(data.tobytes())],
        )
        for start, data in (
            (header.itemsize * np.arange(len(lines.start)), header),
            (16 * lines.start, lines.xy.astype("<f8")),
        )
    )
    return pc.binary_join_element_wise(headers, points, b"")
