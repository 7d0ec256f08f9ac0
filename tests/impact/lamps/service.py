import numpy as np
import shapely

from lamps import lamps_pb2 as pb
from urbanloom.city.indicators import Measure, write_indicators
from urbanloom.errors import InputError
from urbanloom.formats.rasters.writing import write_raster
from urbanloom.formats.tables.features import read_area, read_features
from urbanloom.spatial.grids import Grid


def map(request, job):  # noqa: A001
    area = read_features(job.input(request.area))
    grid = Grid.over(shapely.get_coordinates(area.geometry), area.crs, 10)
    darkness = np.ones(grid.size)
    for change in job.changes(request.changes):
        if request.fragile:
            raise InputError("The lamps broke.")
        is_lit = shapely.contains_xy(read_area(change.place, grid.crs), grid.middles())
        darkness[is_lit] *= 1 - change.settings["share"]

    dark_ha = darkness.sum() * grid.cell_m2 / 10_000
    measure = Measure("dark_ha", "Dark ground", "ha", "lower", dark_ha)
    raster = write_raster([darkness.reshape(grid.shape)], ["darkness"], grid, job.folder / "night")
    return pb.LampsServiceMapResponse(
        darkness=job.keep(raster), indicators=job.keep(write_indicators([measure], job.folder))
    )
