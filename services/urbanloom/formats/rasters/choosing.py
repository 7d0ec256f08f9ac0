"""Which of a source's files make up a raster, and where each of those tiles lies."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import shapely
from rasterio.windows import Window

from urbanloom.errors import suggest
from urbanloom.formats.files import RASTER_KINDS, DataFile, Kind, is_called, wrong_kind_error
from urbanloom.formats.rasters.tiles import Tile
from urbanloom.formats.rasters.xyz import has_three_numbers
from urbanloom.formats.source import Source

RASTERS = "a raster (GeoTIFF, NetCDF, JPEG 2000, SRTM, Esri ASCII or XYZ) or a folder of tiles"
_MOST_OVERLAP = 0.9
_MOST_SLIP_CELLS = 0.5


def raster_files(source: Source, files: Mapping[str, DataFile]) -> dict[str, DataFile]:
    """The rasters among some files. The source's layer may be a name, or any part of the names."""
    rasters = {
        name: data
        for name, data in files.items()
        if data.kind in RASTER_KINDS and not name.lower().endswith((".ovr", ".msk"))
    }
    if not rasters:
        # Where only a raster will do, a table of three numbers is a grid.
        rasters = {
            name: replace(data, kind=Kind.XYZ)
            for name, data in files.items()
            if data.kind == Kind.TEXT and has_three_numbers(data.path)
        }
    if not rasters:
        raise wrong_kind_error(source, files, RASTERS)

    layer = next(iter(rasters.values())).layer.lower()
    if not layer:
        return rasters
    source.use("layer")
    exact = [name for name in rasters if is_called(name, layer)]
    picks_a_file = len(exact) == 1 and len(rasters) > 1
    if not picks_a_file and all(data.kind == Kind.NETCDF for data in rasters.values()):
        return rasters  # The layer is a variable.

    matching = exact or [name for name in rasters if layer in name.lower()]
    if not matching:
        raise source.error(f"it has no layer '{source.layer}'. {suggest(source.layer, rasters)}")
    return {name: replace(rasters[name], layer="") for name in matching}


def source_of(source: Source, name: str, files: Mapping[str, DataFile]) -> Source:
    """A source whose errors name one of its files, if it has several."""
    return replace(source, filename=f"{source.name}/{name}") if len(files) > 1 else source


def window_of(tile: Tile, main: Tile, main_name: str) -> Window:
    """Where a tile lies in the cells of the main tile. One that is unlike it is refused."""
    to_main: Any = ~main.grid.transform @ tile.grid.transform
    distortion = np.subtract([to_main.a, to_main.b, to_main.d, to_main.e], [1, 0, 0, 1])
    slip_cells = np.abs(distortion).max() * max(tile.grid.shape)

    # Heights may be whole in one tile and not in the next, but an image's bit depth is its scale.
    is_image = any(dtype.startswith("u") for dtype in (*tile.dtypes, *main.dtypes))
    same_bands = tile.dtypes == main.dtypes if is_image else len(tile.dtypes) == len(main.dtypes)
    agreements = {
        "crs": tile.grid.crs == main.grid.crs,
        "cell size": slip_cells < _MOST_SLIP_CELLS,
        "number or depth of bands": same_bands,
    }
    for what, agrees in agreements.items():
        if not agrees:
            raise tile.source.error(
                f"its {what} is not that of {main_name}. The tiles of a folder must be alike. "
                'If they are different layers, pick one with layer = "...".',
            )

    height, width = tile.grid.shape
    return Window(round(to_main.c), round(to_main.f), width, height)


def refuse_layers(source: Source, names: Sequence[str], windows: Sequence[Window]) -> None:
    """Refuse two files of the same ground. They are not tiles, but layers of different things."""
    boxes = np.array([box_of(window) for window in windows])
    first, second = shapely.STRtree(boxes).query(boxes)
    shared_area = shapely.area(shapely.intersection(boxes[first], boxes[second]))
    larger_area = np.maximum(shapely.area(boxes[first]), shapely.area(boxes[second]))
    coincide = (first < second) & (shared_area > _MOST_OVERLAP * larger_area)
    if coincide.any():
        pair = coincide.argmax()
        raise source.error(
            f"{names[first[pair]]} and {names[second[pair]]} cover the same ground. "
            'Pick one with layer = "...", which may be any part of the names that are wanted.'
        )


def box_of(window: Window) -> shapely.Polygon:
    """A window as a rectangle, with columns for x and rows for y."""
    right = window.col_off + window.width
    bottom = window.row_off + window.height
    return shapely.box(window.col_off, window.row_off, right, bottom)
