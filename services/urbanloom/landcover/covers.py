"""A finished map of land cover, and what it says of some areas."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import rasterio
import shapely
from rasterio.features import rasterize

from urbanloom.arrays import Floats, Objects
from urbanloom.city.cover import LABEL_CODES, tagged_classes
from urbanloom.formats.rasters.mosaic import open_mosaic
from urbanloom.formats.source import Source
from urbanloom.landcover.labels import RasterLabels, numbered
from urbanloom.landcover.legend import Legend

_WINDOW_PX = 1024


@dataclass(frozen=True, eq=False)
class Cover:
    codes: RasterLabels
    legend: Legend  # Its label codes are the map's own.
    trained: Legend  # Its label codes are those that the model learnt from.
    _files: ExitStack | None = None

    def count(self, areas: Objects) -> Floats:
        """Areas by classes: the pixels whose middles lie in each area, which is in the map's CRS."""
        raster, index = self.codes.raster, shapely.STRtree(areas)
        counts = np.zeros((len(areas), len(self.legend.names)))
        for window in raster.windows(_WINDOW_PX):
            near = index.query(shapely.polygons(raster.grid.part(window).corners), "intersects")
            if len(near):
                needed = raster.grid.window(shapely.total_bounds(areas[near]).reshape(2, 2))
                if not rasterio.windows.intersect(window, needed):
                    continue
                grid = raster.grid.part(needed := window.intersection(needed))
                classes = numbered(raster.read(needed)[0], self.legend)
                for number in near:
                    own = grid.window(np.reshape(areas[number].bounds, (2, 2)))
                    if own.width and own.height:
                        part = grid.part(own)
                        is_inside = rasterize(
                            [areas[number]], part.shape, transform=part.transform, dtype="uint8"
                        ).view(bool)
                        counts[number] += np.bincount(
                            classes[own.toslices()][is_inside] + 1, minlength=counts.shape[1] + 1
                        )[1:]
        return counts


@contextmanager
def open_cover(source: Source) -> Iterator[Cover]:
    with open_mosaic(source) as raster:
        raster.require_one_band()
        codes, own = RasterLabels(source, raster), tagged_classes(raster.tags, source)
        legend = Legend.of(own, () if own else codes.values)
        yield Cover(
            codes,
            legend,
            replace(
                legend,
                label_codes=tagged_classes(raster.tags, source, LABEL_CODES) or legend.label_codes,
            ),
        )


def hold_cover(source: Source) -> Cover:
    """Open on a copy, which lasts as long as the result does. The map stays on disk, whatever its size."""
    files = ExitStack()
    copy = Path(files.enter_context(tempfile.TemporaryDirectory(prefix="urbanloom-cover-")), "map")
    (shutil.copytree if source.path.is_dir() else shutil.copy)(source.path, copy)
    return replace(
        files.enter_context(open_cover(replace(source, path=copy, filename=source.name))),
        _files=files,
    )
