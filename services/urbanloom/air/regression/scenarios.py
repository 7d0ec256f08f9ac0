"""What edits do to the level. Only the ground that they reach is computed."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shapely
from rasterio.windows import Window

from urbanloom.air.regression.buffers import Buffers
from urbanloom.air.regression.edits import LOCAL_M, Edited
from urbanloom.air.regression.ground import POPULATION, REACH_M
from urbanloom.air.regression.maps import grid_over, people_on, tile_side
from urbanloom.air.regression.model import Model
from urbanloom.arrays import Bools, Floats, Objects
from urbanloom.formats.rasters.writing import writing_raster
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.grids import Grid

_NOTABLE = 0.001  # Of the spread between sites. A cell that changes less counts as unchanged.


@dataclass(frozen=True, eq=False)
class Scenario:
    model: Model
    edited: Edited

    @cached_property
    def unknown(self) -> Objects:
        return np.concatenate([np.zeros(0, object), *self.edited.unknown.values()])

    @cached_property
    def reach(self) -> shapely.Geometry:
        shapes = np.append(self.edited.changed, self.unknown)
        bounds = shapely.total_bounds(shapes) if len(shapes) else np.tile(self.model.sites.xy[0], 2)
        return shapely.box(*bounds + np.array([-1, -1, 1, 1]) * REACH_M)

    @cached_property
    def sides(self) -> tuple[Buffers, Buffers]:
        return Buffers(self.model.ground.around(self.reach)), Buffers(
            self.edited.ground.around(self.reach)
        )

    def is_unknown(self, xy: Floats) -> Bools:
        """Near an edit that the model has not learnt; and anywhere, if there is no other."""
        if not (len(self.unknown) and len(self.edited.changed)):
            return np.full(len(xy), bool(len(self.unknown)))
        return np.asarray(shapely.contains_xy(self._unknown_zone, *xy.T))

    def changes(self, grid: Grid) -> Iterator[tuple[Window, Floats, Floats, Bools]]:
        """For each tile: the levels before and after, and where either is unlike the sites."""
        index = shapely.STRtree(self.edited.changed)
        for window in grid.windows(tile_side(grid.transform.a)):
            xy = (tile := grid.part(window)).middles()
            levels, outside = np.zeros((2, tile.size)), np.zeros(tile.size, bool)
            if len(index.query(shapely.Polygon(tile.corners), "dwithin", REACH_M)):
                before, after = (self.model.on(tile, side) for side in self.sides)
                reached = shapely.contains_xy(self.reach, *xy.T)
                levels[:] = before.value, np.where(reached, after.value, before.value)
                outside = before.outside | after.outside
            levels[:, self.is_unknown(xy) | ~self.model.ground.covers(xy)] = np.nan
            yield window, levels[0], levels[1], outside

    def at_receptors(self, receptors: pd.DataFrame) -> pd.DataFrame:
        xy = receptors[["x", "y"]].to_numpy()
        xy = xy[near := shapely.contains_xy(self.reach, *xy.T) & self.model.ground.covers(xy)]
        before, after = (
            (self.model.at(xy, side).value.astype(float) for side in self.sides)
            if len(xy)
            else np.zeros((2, 0))
        )
        after[self.is_unknown(xy)] = np.nan
        lon, lat = project(xy, self.model.ground.grid.crs, WGS84).T.round(6)
        table = receptors[near][["name", "kind"]].assign(
            lat=lat, lon=lon, before=before, after=after, change=after - before
        )
        return table.round(dict.fromkeys(("before", "after", "change"), 3)).sort_values(
            "change", kind="stable"
        )

    @cached_property
    def _unknown_zone(self) -> shapely.Geometry:
        return shapely.union_all(
            shapely.buffer(shapely.envelope(self.unknown), LOCAL_M, quad_segs=4)
        )


def compare(
    model: Model,
    scenarios: Mapping[str, Scenario],
    cell_m: float,
    limits: Mapping[str, float],
    path: Path,
) -> list[dict[str, Any]]:
    """Writes the changes, and returns each scenario's figures."""
    grid, effects = (
        grid_over(
            model.ground, cell_m, shapely.union_all([own.reach for own in scenarios.values()])
        ),
        [],
    )
    with writing_raster(list(scenarios), grid, path, unit=model.unit) as file:
        for band, (name, scenario) in enumerate(scenarios.items(), 1):
            cells = []
            for window, before, after, outside in scenario.changes(grid):
                file.write(
                    (after - before).astype(np.float32).reshape(window.height, -1),
                    band,
                    window=window,
                )
                if (moved := np.abs(after - before) > _NOTABLE * model.sites.values.std()).any():
                    cells.append(
                        np.array(
                            [before, after, outside, people_on(model.ground, grid.part(window))],
                            np.float32,
                        )[:, moved]
                    )
            effect = {
                "scenario": name,
                "known": not scenario.edited.unknown,
                "unknown": list(scenario.edited.unknown),
            }
            if len(scenario.edited.changed) or not scenario.edited.unknown:
                effect |= _figures(
                    np.hstack([np.zeros((4, 0)), *cells]),
                    grid,
                    limits,
                    POPULATION in model.ground.layers,
                )
            effects.append(effect)
    return effects


def _figures(
    cells: Floats, grid: Grid, limits: Mapping[str, float], has_people: bool
) -> dict[str, Any]:
    before, after, outside, people = cells
    change, count = after - before, max(len(before), 1)
    figures = {
        "mean_change": change.sum() / count,
        "greatest_fall": abs(change.min(initial=0)),
        "greatest_rise": change.max(initial=0),
        "area_ha": len(change) * grid.cell_m2 / 1e4,
        "outside_share": outside.sum() / count,
    }
    peopled = {
        "people": people.sum(),
        "population_weighted_change": people @ change / (people.sum() or 1),
        "people_above_before": {
            name: people[before > limit].sum() for name, limit in limits.items()
        },
        "people_above_after": {name: people[after > limit].sum() for name, limit in limits.items()},
    }
    return figures | peopled if has_people else figures
