"""Answers a query for the level at some points, or for the rows of a ready table."""

from collections.abc import Sequence

import numpy as np
import shapely
from pyproj import CRS

from urbanloom.air.regression.model import LandUseRegression, Prediction
from urbanloom.air.regression.storage import read_model
from urbanloom.air.regression.training_set import predictor_columns
from urbanloom.errors import LimitError
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import features_of
from urbanloom.formats.tables.reading import read_table

MAX_POINTS = 20_000


def read_model_for_queries(source: Source) -> LandUseRegression:
    """Opens a model, and works out all that would otherwise delay its first answer."""
    model = read_model(source)
    if model.city:
        model.predict_at(model.sites.xy[:1])
    return model


def predict_at_points(
    model: LandUseRegression, lons: Sequence[float], lats: Sequence[float]
) -> Prediction:
    """Predicts at points in degrees, with a model that has layers."""
    _require_few(len(lons))
    return model.predict_at(model.land_use.grid.from_degrees(lons, lats))


def predict_for_table(model: LandUseRegression, source: Source) -> Prediction:
    """Predicts for rows that hold the model's predictors, and coordinates if its sites had any."""
    table = read_table(source)
    _require_few(len(table))
    # The table that a model learnt from can be given just as it was for the training.
    source.use("column", "scale", "unit")

    xy = np.zeros((len(table), 2))
    if model.sites.are_placed:
        shapes = features_of(table).to(CRS.from_wkt(model.notes.crs))
        xy = shapely.get_coordinates(shapely.centroid(shapes))
    features = predictor_columns(table, model.fit.columns, fill=None).to_numpy()
    return model.predict(features, model.fit.spatial_fields(xy))


def _require_few(points: int) -> None:
    if points > MAX_POINTS:
        raise LimitError(f"A query may have {MAX_POINTS:,} points. For more, use Map.")
