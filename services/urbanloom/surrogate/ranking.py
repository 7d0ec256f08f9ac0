"""Ranks every policy by the user's weights and limits."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import moocore
import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.policies import NOISE, POLICY
from urbanloom.errors import InputError
from urbanloom.surrogate.model import Surrogate

# Whether a KPI is taken at its prediction, or at the better or the worse end of its interval.
_Outlook = Literal["expected", "best", "worst"]


class _Criterion(NamedTuple):
    """A KPI with a weight or a limit. One of which more is better is negated, with its limit."""

    stated: float  # The weight or the limit.
    cost: Floats  # For each policy. Less is better.
    spread: float  # The standard deviation of the predictions over the space.


@dataclass(frozen=True, eq=False)
class Ranking:
    """The policies of a model's space, in order of merit.

        score = sum(weight * cost / spread)
        excess = sum(max(cost - limit, 0) / spread)

    The cost is a KPI's predicted change, negated if more is better. The spread is its standard
    deviation over the space, so that units do not matter.

    Attributes:
        model: The surrogate whose space is ranked.
        minimise: Weights by KPI.
        maximise: Weights by KPI.
        at_most: Upper limits by KPI, each in its KPI's unit.
        at_least: Lower limits by KPI.
    """

    model: Surrogate
    minimise: Mapping[str, float] = field(default_factory=dict)
    maximise: Mapping[str, float] = field(default_factory=dict)
    at_most: Mapping[str, float] = field(default_factory=dict)
    at_least: Mapping[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not any([*self.minimise.values(), *self.maximise.values()]):
            raise InputError(
                "Give a KPI to minimise or maximise, such as minimise = { co2_extended_kg = 1 }."
            )

    @cached_property
    def kpis(self) -> list[str]:
        """The KPIs that have a weight or a limit, each once and as the model spells it."""
        columns = []
        for goals in (self.minimise, self.maximise, self.at_most, self.at_least):
            columns += [self.model.column(name) for name in sorted(goals)]
        return list(self.model.runs.columns[columns].unique())

    @cached_property
    def score(self) -> Floats:
        """Each policy's weighted sum. Less is better."""
        return self._score("expected")

    @cached_property
    def excess(self) -> Floats:
        """How far each policy is predicted to break the limits."""
        return self._excess("expected")

    @cached_property
    def order(self) -> Ints:
        """The policies within the limits by score, and then the others by how near they come."""
        return np.lexsort((self.score, self.excess))

    @property
    def feasible(self) -> int:
        """How many policies are predicted to meet the limits."""
        return int((self.excess == 0).sum())

    @property
    def surely_within(self) -> Bools:
        """Whether each policy's whole interval, with the noise, is within the limits."""
        return np.asarray(self._excess("worst") == 0)

    def front(self) -> Ints:
        """The Pareto front over the KPIs that have a weight or a limit, best score first."""
        criteria = [*self._objectives("expected"), *self._limits("expected")]
        costs = np.column_stack([criterion.cost for criterion in criteria])
        front = np.flatnonzero(moocore.is_nondominated(costs))
        return front[np.lexsort((*costs[front].T, self.score[front]))]

    def to_simulate(self, count: int) -> Ints:
        """The untried policies that would rank first at the better end of their intervals."""
        order = np.lexsort((self._score("best"), self._excess("best")))
        is_simulated = self.model.policies["simulated"].to_numpy()
        return np.asarray(order[~is_simulated[order]][:count])

    def verdict(self) -> str:
        """The best policy in words."""
        best = self.order[0]
        areas, start_hour, duration_h = self.model.space.index[best]
        predicted = self.model.estimates.value[best]
        figures = [f"{name} {predicted[self.model.column(name)]:+.4g}" for name in self.kpis]
        policy = (
            f"closing {areas} from hour {start_hour:g} for {duration_h:g} h ({', '.join(figures)})"
        )

        if not self.feasible:
            return f"No policy is predicted to meet the limits. The nearest is {policy}."
        return (
            f"{self.feasible:,} of {len(self.order):,} policies meet the limits. "
            f"The best is {policy}."
        )

    def warnings(self) -> list[str]:
        warnings = self.model.warnings_about(self.kpis)
        if not self.feasible:
            return warnings

        best = self.order[0]
        if self.model.policies["faint"].iat[best]:
            warnings.append(
                "The best policy touches almost no traffic, so it would change next to nothing."
            )
        if self.model.policies["outside"].iat[best]:
            warnings.append(
                "The best policy lies outside what the runs covered. Simulate it before you rely "
                "on it."
            )
        if not self.surely_within[best]:
            warnings.append(
                "The best policy may break a limit: its interval, with the noise, reaches past it."
            )
        return warnings

    def table(self, rows: Ints) -> pd.DataFrame:
        """Some policies with their rank, flags, and each KPI, KPI_low, KPI_high and KPI_noise."""
        policies = self.model.policies.iloc[rows].reset_index(drop=True)
        standing = {
            "rank": np.argsort(self.order)[rows] + 1,
            "score": self.score[rows],
            "within_limits": self.excess[rows] == 0,
            "surely_within_limits": self.surely_within[rows],
        }

        estimates = self.model.estimates
        predictions = {}
        for column, name in enumerate(self.model.runs.columns):
            predictions[name] = estimates.value[rows, column]
            predictions[f"{name}_low"] = estimates.low[rows, column]
            predictions[f"{name}_high"] = estimates.high[rows, column]
            predictions[NOISE.format(name)] = estimates.noise[rows, column]

        flags = policies.drop(columns=POLICY)
        parts = [policies[POLICY], pd.DataFrame(standing), flags, pd.DataFrame(predictions)]
        return pd.concat(parts, axis=1)

    def _score(self, outlook: _Outlook) -> Floats:
        score = np.zeros(len(self.model.space))
        for weight, cost, spread in self._objectives(outlook):
            score += abs(weight) * cost / spread
        return score

    def _excess(self, outlook: _Outlook) -> Floats:
        excess = np.zeros(len(self.model.space))
        for limit, cost, spread in self._limits(outlook):
            excess += np.maximum(cost - limit, 0) / spread
        return excess

    def _objectives(self, outlook: _Outlook) -> Iterator[_Criterion]:
        return self._criteria(self.minimise, self.maximise, outlook)

    def _limits(self, outlook: _Outlook) -> Iterator[_Criterion]:
        return self._criteria(self.at_most, self.at_least, outlook)

    def _criteria(
        self,
        less_is_better: Mapping[str, float],
        more_is_better: Mapping[str, float],
        outlook: _Outlook,
    ) -> Iterator[_Criterion]:
        value, low, high, _ = self.model.estimates_with_noise
        directions = (
            (1, less_is_better, {"expected": value, "best": low, "worst": high}),
            (-1, more_is_better, {"expected": value, "best": high, "worst": low}),
        )
        for sign, goals, predictions in directions:
            for name in sorted(goals):
                column = self.model.column(name)
                spread = float(value[:, column].std()) or 1.0
                yield _Criterion(sign * goals[name], sign * predictions[outlook][:, column], spread)
