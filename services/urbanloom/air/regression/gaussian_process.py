"""The default: a Gaussian process with a term for each predictor, one for the place, and noise.

Each predictor enters straight and as a cube root, with its sign fixed, so its effect may level off but never turn.
A ready table's columns may also interact, unless they have signs. The marginal likelihood shares out the variance.
"""

import numpy as np
from scipy import linalg, optimize
from scipy.spatial.distance import cdist

from urbanloom.air.regression.sites import Choice, Fit, Sites
from urbanloom.arrays import Floats

# Before any data: the variances of the straight terms, the place, the interactions and the noise; and the range of the
# place's term, as a share of the median distance between sites.
_EXPECTED = np.log([0.3, 0.3, 0.1, 0.3, 0.5])
_LEAST_SITES, _LEAST_SHARE = 2, 0.04
_TREES, _TREES_SHARE = 100, 1 / 3


def choose(sites: Sites, seed: int) -> Choice:
    columns = sites.varying(max(_LEAST_SITES, _LEAST_SHARE * len(sites)))
    terms = _Terms(sites, columns)
    straight, identity = terms.design @ terms.design.T, np.eye(len(sites))

    def surprise(logs: Floats) -> tuple[float, Floats]:
        *variances, reach = np.exp(logs)
        nearness = np.exp(-terms.distances / reach) * sites.are_placed
        parts = [
            variance * kernel
            for variance, kernel in zip(
                variances, (straight, nearness, terms.alike, identity), strict=True
            )
        ]
        factor = linalg.cho_factor(sum(parts) + 1, check_finite=False)
        inverse = linalg.cho_solve(factor, identity, check_finite=False)
        pulls, off = inverse @ terms.target, logs - _EXPECTED
        slack = inverse - np.outer(pulls, pulls)
        slopes = [np.vdot(slack, part) for part in (*parts, parts[1] * terms.distances / reach)]
        return (terms.target @ pulls + off @ off) / 2 + np.log(
            factor[0].diagonal()
        ).sum(), np.array(slopes) / 2 + off

    found = optimize.minimize(
        surprise, _EXPECTED, jac=True, method="L-BFGS-B", bounds=[(-9, 5)] * 5, tol=1e-4
    )
    return {"columns": columns, "parameters": np.exp(found.x).tolist(), "seed": seed}


class _Terms:
    """The sites as the process sees them."""

    def __init__(self, sites: Sites, columns: list[str]) -> None:
        self.level, self.spread = sites.values.mean(), sites.values.std() or 1
        self.target = (sites.values - self.level) / self.spread
        raw = sites.of(columns)
        self.unit = (raw - raw.min(axis=0)) / np.ptp(raw, axis=0)
        curves = _curves(self.unit)
        self.middle, spread = curves.mean(axis=0), curves.std(axis=0)
        # More is expected of a predictor that goes with the level.
        promise = np.abs(self.target @ (curves - self.middle)) / spread / len(sites) + 0.05
        promise *= np.tile([sites.predictors[name].weight for name in columns], 2)
        self.scale = promise / np.linalg.norm(promise) / spread
        self.design, self.signs = (
            (curves - self.middle) * self.scale,
            np.tile(sites.signs(columns), 2),
        )
        self.free = (self.signs == 0) & np.tile(
            [not sites.predictors[name].layer for name in columns], 2
        ).astype(bool)
        self.alike = self.likeness(self.design)
        distances = cdist(sites.xy, sites.xy)
        self.typical_m = np.median(distances) or 1
        self.distances = distances / self.typical_m

    def likeness(self, design: Floats) -> Floats:
        if not self.free.any():
            return np.zeros((len(design), len(self.design)))
        return np.asarray(
            np.exp(-cdist(design[:, self.free], self.design[:, self.free], "sqeuclidean") / 2)
        )


class Process(Fit):
    name = "Gaussian process"

    def __init__(self, sites: Sites, choice: Choice) -> None:
        super().__init__(sites, choice["columns"])
        self._terms, self._xy = (terms := _Terms(sites, self.columns)), sites.xy
        straight, self._spatial, self._mingled, self._noise, reach = choice["parameters"]
        self._spatial *= sites.are_placed
        self._reach_m = reach * terms.typical_m
        rest = (
            self._spatial * np.exp(-terms.distances / reach)
            + self._mingled * terms.alike
            + self._noise * np.eye(len(sites))
            + 1
        )
        self._whitening = linalg.solve_triangular(
            np.linalg.cholesky(rest), np.eye(len(sites)), lower=True
        )
        count = terms.design.shape[1]
        system = np.vstack([self._whitening @ terms.design, np.eye(count) / np.sqrt(straight)])
        bounds = np.where(terms.signs > 0, 0, -np.inf), np.where(terms.signs < 0, 0, np.inf)
        wanted = np.append(self._whitening @ terms.target, np.zeros(count))
        self._weights = (
            optimize.lsq_linear(system, wanted, bounds, "bvls").x if count else np.zeros(0)
        )
        self._weights[np.abs(self._weights) < 1e-12] = 0
        self._pulls = (
            self._whitening.T @ self._whitening @ (terms.target - terms.design @ self._weights)
        )
        arrays = (
            terms.middle,
            terms.scale,
            self._weights,
            np.linalg.inv(np.linalg.cholesky(system.T @ system)).T,
        )
        self._in_precision = {
            size: [own.astype(f"f{size}") for own in arrays] for size in (4, 8)
        }  # Maps use 32 bits.
        self._interacts, self._trees = terms.free.any(), None
        if count and all(not own.layer and not own.sign for own in sites.predictors.values()):
            from sklearn.ensemble import ExtraTreesRegressor

            self._trees = ExtraTreesRegressor(
                _TREES, max_features=1 / 3, min_samples_leaf=2, random_state=choice["seed"]
            )
            self._trees.fit(np.hstack([terms.unit, sites.xy - sites.xy[0]]), terms.target)

    def place(self, xy: Floats) -> Floats:
        """The place's term and its variance; and for the trees, the place itself."""
        shared = self._spatial * np.exp(cdist(xy, self._xy) / -self._reach_m) + 1
        whitened = shared @ self._whitening.T
        fields = [shared @ self._pulls, self._spatial + 1 - np.vecdot(whitened, whitened)]
        return np.array(fields + list((xy - self._xy[0]).T) if self._trees else fields)

    def estimate(self, unit: Floats, place: Floats) -> tuple[Floats, Floats]:
        terms, (middle, scale, weights, doubts) = (
            self._terms,
            self._in_precision[unit.dtype.itemsize],
        )
        design = (_curves(unit) - middle) * scale
        estimate, doubt = design @ weights + place[0], design @ doubts
        if self._interacts:
            estimate += self._mingled * terms.likeness(design) @ self._pulls
        if self._trees:
            estimate += _TREES_SHARE * (
                self._trees.predict(np.hstack([unit, place[2:].T])) - estimate
            )
        variance = np.vecdot(doubt, doubt) + place[1] + self._noise
        return float(terms.level) + float(terms.spread) * estimate, float(terms.spread) * np.sqrt(
            variance
        )


def _curves(unit: Floats) -> Floats:
    return np.concatenate([unit, np.cbrt(unit)], axis=1)
