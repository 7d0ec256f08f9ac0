"""Outputs whose bytes depend only on their content, so that later steps can be answered from the cache."""

from pathlib import Path

import geopandas as gpd
import pandas as pd
import pyogrio

LARGE_ROWS = 500_000
# A spreadsheet runs a cell that starts with one of these as a formula.
_FORMULA = r"^([=+\-@\t\r])"


def write_table(frame: pd.DataFrame, stem: Path) -> Path:
    """CSV, or Parquet when large."""
    if len(frame) > LARGE_ROWS:
        return write_parquet(frame, stem)
    texts = frame.select_dtypes(["object", "str"]).astype("str")
    safe = frame.assign(**{name: texts[name].str.replace(_FORMULA, r"'\1", regex=True) for name in texts})
    safe.to_csv(path := stem.with_suffix(".csv"), index=False, lineterminator="\n")
    return path


def write_vectors(frame: gpd.GeoDataFrame, stem: Path, geometry_type: str | None = None) -> Path:
    """GeoPackage, or GeoParquet when large."""
    return write_parquet(frame, stem) if len(frame) > LARGE_ROWS else write_geopackage(frame, stem, geometry_type)


def write_geopackage(frame: gpd.GeoDataFrame, stem: Path, geometry_type: str | None = None) -> Path:
    pyogrio.set_gdal_config_options({"OGR_CURRENT_DATE": "2000-01-01T00:00:00.000Z"})
    (path := stem.with_suffix(".gpkg")).unlink(missing_ok=True)
    pyogrio.write_dataframe(frame, path, layer=stem.name, driver="GPKG", geometry_type=geometry_type, use_arrow=True)
    return path


def write_parquet(frame: pd.DataFrame, stem: Path) -> Path:
    frame.to_parquet(path := stem.with_suffix(".parquet"), index=False, compression="zstd")
    return path
