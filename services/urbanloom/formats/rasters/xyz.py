"""XYZ grids: a line for each cell, in any order and with any gaps, which GDAL's driver refuses."""

import re
from itertools import islice
from pathlib import Path

import numpy as np
import pandas as pd
import rasterio
from affine import Affine

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import LimitError
from urbanloom.formats.rasters.signatures import xyz_cells
from urbanloom.formats.source import Source
from urbanloom.formats.unit_names import split_header

MAX_CELLS = 100_000_000
_OFF_GRID_CELLS = 0.1
_LEAST_FILLED = 0.02
_NORTHING_FIRST = re.compile(r"(?i)\W*(?:y|n|lat|latitude|north|northing)\b")
_SAMPLE_LINES = 20


def has_three_numbers(path: Path) -> bool:
    """Whether a text table could be a grid, but for its header."""
    lines = _first_lines(path)[1:]
    return bool(lines) and all(map(xyz_cells, lines))


def write_as_geotiff(source: Source, path: Path, target: Path) -> None:
    """Convert an XYZ file to a GeoTIFF. Its points become the centres of the cells."""
    x, y, z = _read_points(source, path)
    west, cell_width, columns = _axis(source, x)
    south, cell_height, rows = _axis(source, y)
    # A tile at a border may be one cell wide.
    cell_width = cell_width or cell_height
    cell_height = cell_height or cell_width
    width = int(columns.max()) + 1
    height = int(rows.max()) + 1
    if not cell_width or len(z) < _LEAST_FILLED * width * height - width - height:
        raise _no_grid(source)
    if width * height > MAX_CELLS:
        raise LimitError(
            f"{source.name}: an XYZ grid may have {MAX_CELLS:,} cells. Split it into tiles.",
        )

    values = np.full((height, width), np.nan, np.float32)
    values[rows, columns] = z
    differs = (values[rows, columns] != z) & ~np.isnan(z)
    if differs.any():
        first = differs.argmax()
        raise source.error(f"it has two values for the point {x[first]:.10g}, {y[first]:.10g}.")
    north = south + (height - 0.5) * cell_height
    transform = Affine(cell_width, 0, west - cell_width / 2, 0, -cell_height, north)
    with rasterio.open(target, "w", "GTiff", width, height, 1, None, transform, "float32") as file:
        file.write(values[::-1], 1)
        file.units = [_unit_in_header(path)]


def _unit_in_header(path: Path) -> str:
    """The unit of the values, which come last, as in "x,y,Elevation (ft)"."""
    header = _first_lines(path)[0]
    last_name = re.split(r"[,;\t]", header)[-1].strip('" ')
    # Where spaces separate the names, the units of x and y must not be taken for it.
    last_words = " ".join(last_name.split()[-2:])
    _, unit = split_header(last_words)
    return unit


def _read_points(source: Source, path: Path) -> tuple[Floats, Floats, Floats]:
    first, *others = _first_lines(path)
    has_header = not xyz_cells(first)
    sample = "\n".join(others)
    if ";" in sample:
        separator = ";"
    elif "," in sample and len(others[0].replace(",", " ").split()) == 3:
        separator = ","
    else:
        separator = r"\s+"

    try:
        points = pd.read_csv(
            path,
            sep=separator,
            decimal="," if "," in sample and separator != "," else ".",
            header=0 if has_header else None,
            names=["x", "y", "z"],
            dtype={"x": float, "y": float, "z": np.float32},
            encoding_errors="replace",
        )
    except ValueError as error:
        raise source.error(
            f"each of its lines must be three numbers: x, y and a value. ({error})",
        ) from error
    points = points.dropna(how="all")
    if points[["x", "y"]].isna().any(axis=None):
        raise source.error("one of its lines has no x or no y. Is it cut short?")
    x, y, z = (points[name].to_numpy() for name in "xyz")
    return (y, x, z) if has_header and _NORTHING_FIRST.match(first) else (x, y, z)


def _axis(source: Source, positions: Floats) -> tuple[float, float, Ints]:
    """The first position, the step, and each point's number of steps."""
    distinct = np.sort(pd.unique(positions))
    if len(distinct) == 1:
        return distinct[0], 0, np.zeros(len(positions), np.int32)
    # Coordinates are rounded, so the step comes from the whole span and not from one gap.
    gaps = np.diff(distinct)
    step = float(np.ptp(distinct) / np.round(gaps / gaps.min()).sum())
    steps = (distinct - distinct[0]) / step
    if np.abs(steps - steps.round()).max() > _OFF_GRID_CELLS or steps[-1] > MAX_CELLS:
        raise _no_grid(source)
    return distinct[0], step, np.round((positions - distinct[0]) / step).astype(np.int32)


def _first_lines(path: Path) -> list[str]:
    with path.open(encoding="utf-8-sig", errors="replace") as file:
        return [line.strip() for line in islice(file, _SAMPLE_LINES) if line.strip(" ,;\t\r\n")]


def _no_grid(source: Source) -> Exception:
    return source.error("its points are not on a regular grid. Interpolate them to a raster first.")
