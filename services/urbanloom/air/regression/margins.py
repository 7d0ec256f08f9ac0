"""How far the change that a model gives for a scenario can be off: half its 95% interval."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import shapely

from urbanloom.air.regression.buffers import Buffers
from urbanloom.air.regression.changes import ChangedCity
from urbanloom.air.regression.land_use import REACH_M, ROADS
from urbanloom.air.regression.model import LandUseRegression
from urbanloom.air.regression.road_changes import roads_at_upper_margin
from urbanloom.arrays import Floats
from urbanloom.spatial.grids import Grid

# The half widths of a normal distribution's central 95% and 90%, in standard deviations.
_Z_95 = 1.96
_Z_90 = 1.645
# A map interpolates wide buffers from a lattice, which carries a change a little past its reach.
_MAPPED_REACH_M = REACH_M + 150


class ChangeErrors(NamedTuple):
    """The two independent parts of a change's margin, in the model's unit.

    Attributes:
        of_model: What each independent error of the coefficients adds, shape (..., errors).
        of_traffic: What chance in the traffic can cause, shape (...).
    """

    of_model: Floats
    of_traffic: Floats

    @property
    def margin(self) -> Floats:
        return np.asarray(np.hypot(np.linalg.norm(self.of_model, axis=-1), self.of_traffic))

    def weighted_sum(self, weights: Floats) -> "ChangeErrors":
        """The errors of a weighted sum of the cells' changes."""
        return ChangeErrors(weights @ self.of_model, weights @ self.of_traffic)


@dataclass(frozen=True, eq=False)
class ChangeUncertainty:
    """Finds the margin of a scenario's change in each cell.

    The model's part is 1.96 standard errors of the change, from the covariance of the fit's
    coefficients. Those errors are scaled to the held-out ones, as the level's interval is.

    The traffic's part is the level with every flow raised by its vehicles_margin, less the level.
    That is conservative, since chance does not raise all the flows at once.
    """

    model: LandUseRegression
    city: ChangedCity

    def on(self, tile: Grid, features: Floats, spatial_fields: Floats) -> ChangeErrors | None:
        """Gives the errors in each cell of a tile, or None where the scenario reaches none.

        Args:
            tile: The cells.
            features: The fit's predictors in the changed city, shape (cells, columns).
            spatial_fields: The fit's spatial fields in the cells.
        """
        outline = shapely.Polygon(tile.corners)
        is_reached = len(self._changed_index.query(outline, "dwithin", _MAPPED_REACH_M)) > 0
        if not is_reached and self._with_more_traffic is None:
            return None

        fit = self.model.fit
        after = fit.scale(features).clip(0, 1)
        before = after
        if is_reached:
            before = self._remeasured(features, self._today, tile, self._changed_columns)
        calibration = self.model.notes.interval_factor / _Z_90
        of_model = _Z_95 * calibration * fit.change_errors(before, after)

        if self._with_more_traffic is None:
            return ChangeErrors(of_model, np.zeros(tile.size))
        raised = self._remeasured(features, self._with_more_traffic, tile, self._road_columns)
        level, _ = fit.estimate(after, spatial_fields)
        raised_level, _ = fit.estimate(raised, spatial_fields)
        return ChangeErrors(of_model, np.abs(raised_level - level))

    def _remeasured(
        self, features: Floats, buffers: Buffers, tile: Grid, columns: list[int]
    ) -> Floats:
        """The scaled, clipped predictors, with some of them measured in another city."""
        fit = self.model.fit
        features = features.copy(order="K")
        features[:, columns] = buffers.on(tile, [fit.columns[column] for column in columns])
        return fit.scale(features).clip(0, 1)

    @cached_property
    def _today(self) -> Buffers:
        return Buffers(self.model.land_use)

    @cached_property
    def _with_more_traffic(self) -> Buffers | None:
        roads = roads_at_upper_margin(self.city.land_use.roads)
        return None if roads is None else Buffers(replace(self.city.land_use, roads=roads))

    @cached_property
    def _changed_index(self) -> shapely.STRtree:
        return shapely.STRtree(self.city.changed)

    @cached_property
    def _road_columns(self) -> list[int]:
        return self._columns_of({ROADS})

    @cached_property
    def _changed_columns(self) -> list[int]:
        today = self.model.land_use
        layers = set()
        if self.city.land_use.roads is not today.roads:
            layers.add(ROADS)
        if self.city.land_use.stack is not today.stack:
            layers.update(today.stack.classes)
        return self._columns_of(layers)

    def _columns_of(self, layers: set[str]) -> list[int]:
        predictors = self.model.sites.predictors
        columns = enumerate(self.model.fit.columns)
        return [column for column, name in columns if predictors[name].layer in layers]
