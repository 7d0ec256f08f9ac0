"""For stations: a shrunk linear model, in which the weather sets how much each covariate matters.

It is fitted in two stages. Each hour's residuals are regressed on the covariates of the stations,
and those hourly coefficients are then regressed on the weather. So it has the same form as the slim
model: the covariates are its patterns, and the coefficients its weights.
"""

import numpy as np
import torch
from torch import Tensor, nn

from urbanloom.arrays import Bools, Floats, Ints, evenly
from urbanloom.learning.folds import spatial_clusters
from urbanloom.thermal.layers import ELEVATION
from urbanloom.thermal.model import PATTERNS, WEIGHTS
from urbanloom.thermal.training.networks import Scale, with_constant
from urbanloom.thermal.training.splits import place_positions
from urbanloom.thermal.training.training_set import TrainingSet

# The ridge penalty of the first stage is chosen from these.
_STATION_PENALTIES = (3, 10, 30, 100)
# In the second stage, the weather has more say in the city's level than in the covariates' effects.
_LEVEL_PENALTY = 3
_EFFECT_PENALTY = 30
_KERNEL_CENTRES = 400
_KERNEL_VARIANCE = 30
_KERNEL_WIDTH = 0.6
_KERNEL_JITTER = 1e-4
_MOST_HOURS = 10_000
# The relief and the position are scaled down by this, so that they are shrunk more than layers.
_DERIVED_SCALE = 0.7
# A covariate may pass the stations' range by this share of it, and is then held constant.
_EXTRAPOLATION = 0.25
_MOST_JACKKNIFE_GROUPS = 20
# The refits are all but unshrunk, so that a change's interval allows for the bias of shrinkage.
_JACKKNIFE_PENALTY = 0.1


class Covariates(nn.Module):
    """From static features to a constant and the standardised covariates of each cell.

    Every layer but the elevation acts by its square root, since the first houses or trees do most.
    """

    floor: Tensor
    low: Tensor
    high: Tensor

    def __init__(self, training_set: TrainingSet, cells: Ints) -> None:
        """Fit the scaling and the limits to the cells of some stations."""
        super().__init__()
        self.names = list(training_set.layers.layers)
        static = torch.tensor(training_set.static[None])
        self.register_buffer("floor", static.amin(dim=(2, 3), keepdim=True))

        at_stations = _at_cells(self._transformed(static), cells)
        self.scale = Scale.standardising(at_stations.numpy())
        self.scale.spread[len(self.names) :] /= _DERIVED_SCALE

        low, high = self.scale(at_stations).aminmax(dim=0)
        margin = _EXTRAPOLATION * (high - low)
        self.register_buffer("low", (low - margin)[None, :, None, None])
        self.register_buffer("high", (high + margin)[None, :, None, None])

    def forward(self, static: Tensor) -> Tensor:
        scaled = self.scale(self._transformed(static))
        return with_constant(scaled.clamp(self.low, self.high))

    def _transformed(self, static: Tensor) -> Tensor:
        roots = (static - self.floor).relu().sqrt()
        channels = []
        for channel, name in enumerate(self.names):
            values = static if name == ELEVATION else roots
            channels.append(values[:, channel : channel + 1])
        return torch.cat([*channels, static[:, len(self.names) :]], dim=1)


class WeatherRegression(nn.Module):
    """From the features of an hour to the coefficients of the covariates.

    Its basis is a constant, the features, and a Gaussian kernel around each of up to 400 hours.
    """

    centres: Tensor
    coefficients: Tensor

    def __init__(self, features: Floats) -> None:
        """Make the basis for features of shape (hours, features). It has no coefficients yet."""
        super().__init__()
        self.scale = Scale.standardising(features)
        chosen = evenly(len(features), _KERNEL_CENTRES)
        self.register_buffer("centres", self.scale(torch.tensor(features[chosen])))
        self.register_buffer("coefficients", torch.empty(0))

    def forward(self, features: Tensor) -> Tensor:
        return self.basis(features) @ self.coefficients

    def basis(self, features: Tensor) -> Tensor:
        scaled = self.scale(features)
        return torch.cat([with_constant(scaled), self.kernel(scaled)], dim=1)

    def kernel(self, scaled: Tensor) -> Tensor:
        """exp(-d² / (0.6 n)) for the distance d to each centre, in n standardised features."""
        _, feature_count = scaled.shape
        squared_lengths = scaled.square().sum(dim=1, keepdim=True)
        products = 2 * scaled @ self.centres.T
        squared_distances = squared_lengths - products + self.centres.square().sum(dim=1)
        return torch.exp(-squared_distances / (_KERNEL_WIDTH * feature_count))

    def fit(self, features: Floats, hourly: Floats) -> None:
        """Fit by penalised least squares. The output then has one fit after the other.

        Args:
            features: Of shape (hours, features).
            hourly: Coefficients of shape (hours, fits, covariates), with the constant's first.
        """
        basis = self.basis(torch.tensor(features)).double().numpy()
        gram = basis.T @ basis
        prior = self._prior()
        hours, fits, _ = hourly.shape

        def solve(penalty: float, targets: Floats) -> Floats:
            solved = np.linalg.solve(gram + penalty * prior, basis.T @ targets.reshape(hours, -1))
            return np.asarray(solved.reshape(len(gram), fits, -1))

        level = solve(_LEVEL_PENALTY, hourly[..., :1])
        effects = solve(_EFFECT_PENALTY, hourly[..., 1:])
        coefficients = np.concatenate([level, effects], axis=-1).reshape(len(gram), -1)
        self.coefficients = torch.tensor(coefficients, dtype=torch.float32)

    def _prior(self) -> Floats:
        """The constant is free. With this penalty the kernels act as a Gaussian process."""
        centres, feature_count = self.centres.shape
        prior = np.diag(np.r_[0, np.ones(feature_count), np.full(centres, _KERNEL_JITTER)])
        prior[-centres:, -centres:] += self.kernel(self.centres).numpy() / _KERNEL_VARIANCE
        return prior


def train_linear(
    training_set: TrainingSet, places: Bools, hours: Ints, *, jackknife_seed: int | None = None
) -> tuple[dict[str, nn.Module], int]:
    """Fit both stages by ridge regression.

    An hour's coefficients are β = (XᵀX + λI)⁻¹ Xᵀr, for the covariates X and the residuals r of the
    stations that have a reading. The constant has no penalty. One λ serves all hours: the one that
    best predicts each station from the others.

    Args:
        training_set: What to learn from.
        places: A mask of the stations to use.
        hours: The hours to use. Over 10,000 are thinned evenly.
        jackknife_seed: With this, the stations are also clustered into up to 20 groups, and both
            stages are refitted without each.

    Returns:
        The networks by name, and the number of refits whose weights follow the model's own.
    """
    hours = hours[evenly(len(hours), _MOST_HOURS)]
    residuals_k = training_set.residuals(hours)
    places = places & np.isfinite(residuals_k).any(axis=0)
    stations_by_hour = np.isfinite(residuals_k[:, places]).sum(axis=1)
    is_well_observed = stations_by_hour >= max(np.median(stations_by_hour) / 3, 2)
    residuals_k = residuals_k[is_well_observed][:, places]
    features = training_set.feature_values[hours[is_well_observed]]

    cells = training_set.observed.cells[places]
    covariates = Covariates(training_set, cells)
    design = _at_cells(covariates(torch.tensor(training_set.static[None])), cells).double().numpy()
    hourly = _hourly_coefficients(design, residuals_k)

    refits = []
    if jackknife_seed is not None:
        positions = place_positions(training_set)[places]
        group = spatial_clusters(positions, _MOST_JACKKNIFE_GROUPS, jackknife_seed)
        refits = _refits_without_each_group(design, residuals_k, group, hourly)

    regression = WeatherRegression(features)
    regression.fit(features, np.stack([hourly, *refits], axis=1))
    return {PATTERNS: covariates, WEIGHTS: regression}, len(refits)


def _at_cells(maps: Tensor, cells: Ints) -> Tensor:
    """From the shape (1, channels, rows, columns) to (cells, channels)."""
    return maps.squeeze(0).flatten(1)[:, cells].T


def _normal_equations(design: Floats, residuals_k: Floats) -> tuple[Floats, Floats]:
    """XᵀX and Xᵀr for each hour, over the stations that have a reading in it."""
    is_observed = np.isfinite(residuals_k)
    gram = np.einsum("hs,sa,sb->hab", is_observed, design, design, optimize=True)
    return gram, np.nan_to_num(residuals_k) @ design


def _ridge(design: Floats, penalty: float) -> Floats:
    _, covariates = design.shape
    return np.diag(np.r_[0, np.full(covariates - 1, penalty)])


def _hourly_coefficients(design: Floats, residuals_k: Floats) -> Floats:
    """The coefficients of shape (hours, covariates), under the best penalty."""
    is_observed = np.isfinite(residuals_k)
    gram, moments = _normal_equations(design, residuals_k)

    coefficients = {}
    squared_errors = {}
    for penalty in _STATION_PENALTIES:
        inverse = np.linalg.inv(gram + _ridge(design, penalty))
        coefficients[penalty] = np.einsum("hab,hb->ha", inverse, moments)

        # A station's error in a fit without it is its error in this fit over 1 - its leverage.
        errors_k = (residuals_k - coefficients[penalty] @ design.T)[is_observed]
        leverage = np.einsum("sa,hab,sb->hs", design, inverse, design, optimize=True)
        squared_errors[penalty] = np.square(errors_k / (1 - leverage[is_observed])).sum()

    best = min(_STATION_PENALTIES, key=lambda penalty: squared_errors[penalty])
    return np.asarray(coefficients[best])


def _refits_without_each_group(
    design: Floats, residuals_k: Floats, group: Ints, hourly: Floats
) -> list[Floats]:
    """For each group of stations, the hourly coefficients that the other stations give."""
    refits = []
    for number in range(group.max() + 1):
        is_kept = group != number
        # An hour that only this group observed keeps the coefficients of the whole fit.
        has_readings = np.isfinite(residuals_k[:, is_kept]).any(axis=1)
        gram, moments = _normal_equations(design[is_kept], residuals_k[has_readings][:, is_kept])

        refit = hourly.copy()
        solved = np.linalg.solve(gram + _ridge(design, _JACKKNIFE_PENALTY), moments[..., None])
        refit[has_readings] = solved.squeeze(axis=-1)
        refits.append(refit)
    return refits
