"""Compares scenarios with the city as it is. Only the ground that they reach is computed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from urbanloom.air.measurements.averaging import lat_lon_columns
from urbanloom.air.regression.buffers import Buffers
from urbanloom.air.regression.changes import LOCAL_M, ChangedCity
from urbanloom.air.regression.land_use import POPULATION, REACH_M
from urbanloom.air.regression.maps import grid_over, people_on, tile_side
from urbanloom.air.regression.model import LandUseRegression
from urbanloom.arrays import Bools, Floats, Objects
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.spatial.grids import Grid

# A cell counts as unchanged if it moves by less than this share of the deviation between sites.
_NOTABLE_SHARE = 0.001


class TileLevels(NamedTuple):
    """One tile's levels, which are NaN where the change is unknown.

    Attributes:
        window: Where the tile lies in the map.
        before: The level in each cell, shape (cells,).
        after: The same with the scenario.
        is_outside: Whether either lies outside the model's area of applicability.
    """

    window: Window
    before: Floats
    after: Floats
    is_outside: Bools


@dataclass(frozen=True, eq=False)
class AirScenario:
    """A model, and its city after one scenario's changes."""

    model: LandUseRegression
    city: ChangedCity

    @cached_property
    def reach(self) -> shapely.Geometry:
        """A box around all the ground whose predictors the scenario would alter."""
        shapes = np.append(self.city.changed, self._unknown_shapes)
        if not len(shapes):  # A scenario that alters nothing still needs a map, of zeros.
            shapes = shapely.points(self.model.sites.xy[:1])
        west, south, east, north = shapely.total_bounds(shapes)
        return shapely.box(west - REACH_M, south - REACH_M, east + REACH_M, north + REACH_M)

    def tiles(self, grid: Grid) -> Iterator[TileLevels]:
        """The levels on a grid. In a tile that no change reaches, both sides are left at 0."""
        model = self.model
        changed = shapely.STRtree(self.city.changed)
        for window in grid.windows(tile_side(grid.transform.a)):
            tile = grid.part(window)
            xy = tile.middles()
            before = np.zeros(tile.size)
            after = np.zeros(tile.size)
            is_outside = np.zeros(tile.size, bool)

            if len(changed.query(shapely.Polygon(tile.corners), "dwithin", REACH_M)):
                spatial_fields = model.spatial_fields_on(tile)
                old = model.predict(self._before.on(tile, model.fit.columns), spatial_fields)
                new = model.predict(self._after.on(tile, model.fit.columns), spatial_fields)
                before[:] = old.value
                after[:] = np.where(shapely.contains_xy(self.reach, *xy.T), new.value, old.value)
                is_outside = old.is_outside | new.is_outside

            has_no_figure = self._is_unknown(xy) | ~model.land_use.covers(xy)
            before[has_no_figure] = np.nan
            after[has_no_figure] = np.nan
            yield TileLevels(window, before, after, is_outside)

    def at_receptors(self, receptors: pd.DataFrame) -> pd.DataFrame:
        """The levels at the receptors that the scenario reaches, the greatest fall first.

        Args:
            receptors: name, kind, and x and y in the model's CRS.

        Returns:
            name, kind, lat, lon, before, after and change. The last two are NaN where unknown.
        """
        land_use = self.model.land_use
        xy = receptors[["x", "y"]].to_numpy()
        is_reached = shapely.contains_xy(self.reach, *xy.T) & land_use.covers(xy)
        xy = xy[is_reached]

        before = np.zeros(len(xy))
        after = np.zeros(len(xy))
        if len(xy):
            before[:] = self.model.predict_at(xy, self._before).value
            after[:] = self.model.predict_at(xy, self._after).value
        after[self._is_unknown(xy)] = np.nan

        table = receptors[is_reached][["name", "kind"]]
        table = table.assign(**lat_lon_columns(xy, land_use.grid.crs))
        change = after - before
        table = table.assign(before=before.round(3), after=after.round(3), change=change.round(3))
        return table.sort_values("change", kind="stable")

    def _is_unknown(self, xy: Floats) -> Bools:
        """Near a change that the model has not learnt; and everywhere, if there is no other."""
        if not len(self._unknown_shapes):
            return np.zeros(len(xy), bool)
        if not self.city.is_changed:
            return np.ones(len(xy), bool)
        return np.asarray(shapely.contains_xy(self._unknown_zone, *xy.T))

    @cached_property
    def _before(self) -> Buffers:
        return Buffers(self.model.land_use.around(self.reach))

    @cached_property
    def _after(self) -> Buffers:
        return Buffers(self.city.land_use.around(self.reach))

    @cached_property
    def _unknown_shapes(self) -> Objects:
        return np.concatenate([np.zeros(0, object), *self.city.unknown.values()])

    @cached_property
    def _unknown_zone(self) -> shapely.Geometry:
        boxes = shapely.envelope(self._unknown_shapes)
        return shapely.union_all(shapely.buffer(boxes, LOCAL_M, quad_segs=4))


def compare_scenarios(
    model: LandUseRegression,
    scenarios: Mapping[str, AirScenario],
    cell_m: float,
    limits: Mapping[str, float],
    path: Path,
) -> list[dict[str, Any]]:
    """Maps the change that each scenario makes, and sums it up over the cells that change.

    Args:
        model: The model of all the scenarios.
        scenarios: By name.
        cell_m: The side of a cell.
        limits: Levels by name, in the model's unit. The people above each are counted.
        path: The raster to write, with a band for each scenario.

    Returns:
        For each scenario, the fields of an AirEffect.
    """
    reach = shapely.union_all([scenario.reach for scenario in scenarios.values()])
    grid = grid_over(model.land_use, cell_m, reach)

    effects = []
    with writing_raster(list(scenarios), grid, path, unit=model.unit) as file:
        for band, (name, scenario) in enumerate(scenarios.items(), start=1):
            cells = _write_band(scenario, grid, file, band)
            unknown = list(scenario.city.unknown)
            effect: dict[str, Any] = {"scenario": name, "known": not unknown, "unknown": unknown}
            if not scenario.city.is_wholly_unknown:
                effect |= _figures_of_ground(cells, grid)
                if POPULATION in model.land_use.stack.layers:
                    effect |= _figures_of_people(cells, limits)
            effects.append(effect)
    return effects


def receptor_table(scenarios: Mapping[str, AirScenario], receptors: pd.DataFrame) -> pd.DataFrame:
    """The rows of `AirScenario.at_receptors` for all the scenarios, with a column scenario."""
    tables = {name: scenario.at_receptors(receptors) for name, scenario in scenarios.items()}
    return pd.concat(tables, names=["scenario"]).reset_index("scenario")


class _ChangedCells(NamedTuple):
    before: Floats
    after: Floats
    is_outside: Floats
    people: Floats


def _write_band(scenario: AirScenario, grid: Grid, file: Any, band: int) -> _ChangedCells:
    """Writes one scenario's change, and gives the cells in which it is notable."""
    notable = _NOTABLE_SHARE * scenario.model.sites.values.std()
    parts: list[Floats] = [np.zeros((len(_ChangedCells._fields), 0))]
    for window, before, after, is_outside in scenario.tiles(grid):
        tile = grid.part(window)
        change = after - before
        file.write(change.astype(np.float32).reshape(tile.shape), band, window=window)

        is_changed = np.abs(change) > notable
        if is_changed.any():
            people = people_on(scenario.model.land_use, tile)
            parts.append(np.array([before, after, is_outside, people], np.float32)[:, is_changed])
    return _ChangedCells(*np.hstack(parts))


def _figures_of_ground(cells: _ChangedCells, grid: Grid) -> dict[str, Any]:
    change = cells.after - cells.before
    count = max(len(change), 1)
    return {
        "mean_change": change.sum() / count,
        "greatest_fall": abs(change.min(initial=0)),
        "greatest_rise": change.max(initial=0),
        "area_ha": len(change) * grid.cell_m2 / 1e4,
        "outside_share": cells.is_outside.sum() / count,
    }


def _figures_of_people(cells: _ChangedCells, limits: Mapping[str, float]) -> dict[str, Any]:
    def people_above(levels: Floats) -> dict[str, float]:
        return {name: float(cells.people[levels > limit].sum()) for name, limit in limits.items()}

    people = cells.people.sum()
    return {
        "people": people,
        "population_weighted_change": cells.people @ (cells.after - cells.before) / (people or 1),
        "people_above_before": people_above(cells.before),
        "people_above_after": people_above(cells.after),
    }
