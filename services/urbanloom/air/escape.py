"""Least squares, and ESCAPE's supervised forward selection for it (Beelen et al. 2013)."""

from dataclasses import dataclass

import numpy as np
from scipy import stats

from urbanloom.air.sites import Choice, Fit, Sites
from urbanloom.errors import InputError
from urbanloom.geo.arrays import Floats

_LEAST_GAIN, _MOST_P, _MOST_VIF = 0.01, 0.1, 3
_LEAST_SITES, _LEAST_SHARE = 3, 0.1


@dataclass(frozen=True)
class Squares:
    """An ordinary least squares fit. The intercept comes first."""

    design: Floats
    values: Floats
    inverse: Floats
    coefficients: Floats

    @classmethod
    def of(cls, features: Floats, values: Floats) -> "Squares":
        design = np.column_stack([np.ones(len(values)), features])
        inverse = np.linalg.pinv(design.T @ design, hermitian=True)
        return cls(design, values, inverse, inverse @ design.T @ values)

    @property
    def errors(self) -> Floats:
        return np.asarray(self.values - self.design @ self.coefficients)

    @property
    def freedom(self) -> int:
        return max(self.design.shape[0] - self.design.shape[1], 1)

    @property
    def variance(self) -> float:
        return max(float(self.errors @ self.errors) / self.freedom, 1e-300)

    def p_values(self) -> Floats:
        return np.asarray(
            2
            * stats.t.sf(np.abs(self.coefficients) / np.sqrt(self.variance * self.inverse.diagonal()), self.freedom)[1:]
        )

    def vifs(self) -> Floats:
        return np.asarray((self.inverse.diagonal() * self.design.var(axis=0) * len(self.values))[1:])

    def leverage(self, design: Floats) -> Floats:
        return np.asarray(np.einsum("ij,ij->i", design @ self.inverse, design))

    def cooks_distances(self) -> Floats:
        leverage = self.leverage(self.design).clip(0, 1 - 1e-9)
        return np.asarray(self.errors**2 * leverage / (self.design.shape[1] * self.variance * (1 - leverage) ** 2))


def choose(sites: Sites, seed: int) -> Choice:
    columns = sites.varying(max(_LEAST_SITES, _LEAST_SHARE * len(sites)))
    features, signs, chosen = stats.zscore(sites.of(columns)), sites.signs(columns), list[int]()
    total = unexplained = sites.values.var(ddof=1)
    while len(chosen) < min(len(columns), len(sites) - 3):
        trials = {
            new: Squares.of(features[:, [*chosen, new]], sites.values)
            for new in range(len(columns))
            if new not in chosen
        }
        allowed = {
            new: fit.variance
            for new, fit in trials.items()
            if (fit.coefficients[1:] * signs[[*chosen, new]] >= 0).all()
        }
        if not allowed or unexplained - min(allowed.values()) <= _LEAST_GAIN * total:
            break
        chosen.append(min(allowed, key=allowed.__getitem__))
        unexplained = allowed[chosen[-1]]
    while chosen:
        fit = Squares.of(features[:, chosen], sites.values)
        faults = (fit.p_values() - _MOST_P, fit.vifs() - _MOST_VIF, -fit.coefficients[1:] * signs[chosen])
        if (worst := next((fault for fault in faults if fault.max() > 0), None)) is None:
            break
        del chosen[int(worst.argmax())]
    return {"columns": [columns[number] for number in chosen]}


def choose_all(sites: Sites, seed: int) -> Choice:
    if len(columns := sites.varying(1)) > len(sites) - 3:
        raise InputError(
            f"Least squares cannot fit {len(columns)} predictors to so few sites. Name fewer with predictors."
        )
    return {"columns": columns}


class Linear(Fit):
    name = "least squares"

    def __init__(self, sites: Sites, choice: Choice) -> None:
        super().__init__(sites, choice["columns"])
        self.squares = Squares.of(self.unit(sites.of(self.columns)), sites.values)

    def estimate(self, unit: Floats, place: Floats) -> tuple[Floats, Floats]:
        design, fit = np.column_stack([np.ones(len(unit)), unit]), self.squares
        return design @ fit.coefficients, np.sqrt(fit.variance * (1 + fit.leverage(design)))
