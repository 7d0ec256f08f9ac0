"""Maps of road noise, written a tile at a time, and their indicators."""

from collections.abc import Callable
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from urbanloom.air.map_size import require_mappable
from urbanloom.air.noise.emission import LDEN_TO_DAY_ENERGY, daytime_power
from urbanloom.air.noise.propagation import intensities, line_sources
from urbanloom.arrays import Floats
from urbanloom.city.decibels import to_decibels, to_energy
from urbanloom.city.indicators import Measure, write_indicators
from urbanloom.city.traffic import Traffic, read_traffic
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_area
from urbanloom.spatial.grids import Grid

BACKGROUND_DB = 35
LOUD_LDEN_DB = 55
_AROUND_ROADS_M = 200
_TILE_CELLS = 512
_BAND_NAMES = {"day": "day", "lden": "Lden", "change_margin": "change_margin"}
_BASIS = (
    "A screening model: CNOSSOS-EU's emission, spread over open ground. It ignores buildings and "
    "terrain, and has not been checked against measurements."
)


@dataclass(frozen=True)
class NoiseMaps:
    """What `map_noise` wrote and found.

    Attributes:
        paths: The files day, lden and indicators, and any change_margin.
        mean_day_db: The mean of the daytime level over the cells.
        greatest_day_db: The daytime level of the loudest cell.
        above_55_ha: The area whose Lden is above 55 dB.
        warnings: What to bear in mind about the roads.
    """

    paths: dict[str, Path]
    mean_day_db: float
    greatest_day_db: float
    above_55_ha: float
    warnings: list[str]


def map_noise(
    roads: Source,
    folder: Path,
    progress: Callable[[float], None],
    *,
    cell_m: float = 5,
    heavy_share: float = 0.03,
    area: Source | None = None,
) -> NoiseMaps:
    """Writes the daytime level and Lden around some roads, above a background of 35 dB.

    Where the roads have a column vehicles_margin, it also writes how much of a cell's change can
    be chance: the level with every changed flow raised by its margin, less the level. Where it is
    more, it is the fall in the level with every risen flow lowered by its margin, since a few cars
    on an empty street add many decibels. Both are conservative, since chance does not move all the
    flows the same way.

    Args:
        roads: An OSM extract, simulated links, or lines with their class or their traffic.
        folder: Where to write.
        progress: Is told the share of the work that is done.
        cell_m: The side of a cell.
        heavy_share: The share of heavy vehicles, from 0 to 1, on roads that do not state theirs.
        area: Polygons whose bounds are mapped. By default, those of the roads with 200 m to spare.
    """
    traffic = read_traffic(roads)
    grid = _grid(traffic, area, cell_m)

    powers = [daytime_power(traffic.table, heavy_share)]
    names = ["day", "lden"]
    has_margins = "vehicles_margin" in traffic.table
    if has_margins:
        margins = traffic.table["vehicles_margin"].fillna(0).to_numpy(float)
        flows = traffic.table["vehicles_per_day"].to_numpy(float)
        rise_margins = np.where(traffic.table.get("has_risen", False), np.fmin(margins, flows), 0)
        powers.append(daytime_power(traffic.table, heavy_share, margins))
        powers.append(daytime_power(traffic.table, heavy_share, rise_margins))
        names.append("change_margin")
    sources = line_sources(traffic.lines, np.column_stack(powers))

    paths = {name: folder / f"{name}.tif" for name in names}
    windows = list(grid.windows(_TILE_CELLS))
    sum_day_db = 0.0
    greatest_day_db = 0.0
    loud_cells = 0
    nearly_loud_cells = 0
    with ExitStack() as stack:
        files = {
            name: stack.enter_context(writing_raster([_BAND_NAMES[name]], grid, path, unit="dB"))
            for name, path in paths.items()
        }
        for done, window in enumerate(windows):
            progress(done / len(windows))
            intensity, *extra = intensities(sources, grid.part(window))
            bands = {"day": _level_db(intensity), "lden": _lden_db(intensity)}
            is_loud = bands["lden"] > LOUD_LDEN_DB
            if has_margins:
                of_margins, of_rise_margins = extra
                raised = intensity + of_margins
                lowered = np.maximum(intensity - of_rise_margins, 0)
                upward_db = _level_db(raised) - bands["day"]
                downward_db = bands["day"] - _level_db(lowered)
                bands["change_margin"] = np.round(np.maximum(upward_db, downward_db), 2)
                may_be_loud = _lden_db(raised) > LOUD_LDEN_DB
                nearly_loud_cells += int(np.count_nonzero(may_be_loud & ~is_loud))
            for name, band in bands.items():
                files[name].write(band, 1, window=window)

            sum_day_db += bands["day"].sum(dtype=float)
            greatest_day_db = max(greatest_day_db, float(bands["day"].max()))
            loud_cells += int(np.count_nonzero(is_loud))

    mean_day_db = sum_day_db / grid.size
    above_55_ha = loud_cells * grid.cell_m2 / 1e4
    margin_ha = nearly_loud_cells * grid.cell_m2 / 1e4 if has_margins else None
    paths["indicators"] = write_indicators(_measures(mean_day_db, above_55_ha, margin_ha), folder)
    return NoiseMaps(paths, mean_day_db, greatest_day_db, above_55_ha, traffic.warnings)


def _grid(traffic: Traffic, area: Source | None, cell_m: float) -> Grid:
    """Cells that are tied to the origin of the CRS, so that maps of one cell size line up."""
    if area:
        bounds = np.array(read_area(area, traffic.crs).bounds)
    else:
        bounds = traffic.bounds + np.array([-1, -1, 1, 1]) * _AROUND_ROADS_M

    south_west, north_east = bounds.reshape(2, 2) // cell_m * cell_m
    grid = Grid.within(south_west, north_east + cell_m, traffic.crs, cell_m)
    require_mappable(grid)
    return grid


def _level_db(intensity: Floats) -> Floats:
    """The level with the background, to a hundredth of a decibel."""
    return np.asarray(np.round(to_decibels(intensity + to_energy(BACKGROUND_DB)), 2))


def _lden_db(daytime_intensity: Floats) -> Floats:
    return _level_db(LDEN_TO_DAY_ENERGY * daytime_intensity)


def _measures(mean_day_db: float, above_55_ha: float, margin_ha: float | None) -> list[Measure]:
    mean = Measure(
        name="mean_day_db",
        title="Daytime noise, mean over the map",
        unit="dB",
        better="lower",
        value=mean_day_db,
        basis=_BASIS,
        least_change=0.05,
        rests_on="noise",
    )
    loud_area = Measure(
        name="above_55_ha",
        title=f"Area above {LOUD_LDEN_DB} dB Lden",
        unit="ha",
        better="lower",
        value=above_55_ha,
        basis=_BASIS,
        margin=margin_ha,
        least_change=0.1,
    )
    return [mean, loud_area]
