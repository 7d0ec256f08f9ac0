"""Ranks every policy by the user's weights and limits."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import moocore
import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.city.policies import NOISE, POLICY
from urbanloom.errors import InputError
from urbanloom.surrogate.model import Model


@dataclass(frozen=True, eq=False)
class Ranking:
    """A weight is for one standard deviation of its KPI over the space, so that units do not matter."""

    model: Model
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
        named = (
            *sorted(self.minimise),
            *sorted(self.maximise),
            *sorted(self.at_most),
            *sorted(self.at_least),
        )
        return list(
            dict.fromkeys(self.model.runs.columns[self.model.column(name)] for name in named)
        )

    @cached_property
    def score(self) -> Floats:
        """Less is better."""
        return self._score(0)

    @cached_property
    def excess(self) -> Floats:
        """How far each policy is predicted to break the limits."""
        return self._excess(0)

    @cached_property
    def order(self) -> Ints:
        """Those within the limits by score, and then the others by how near they come."""
        return np.lexsort((self.score, self.excess))

    @property
    def feasible(self) -> int:
        return int((self.excess == 0).sum())

    @property
    def surely_within(self) -> Bools:
        """Whether the whole interval is, with the noise between seeds."""
        return np.asarray(self._excess(1) == 0)

    def front(self) -> Ints:
        """The policies that no other beats in every KPI that has a weight or a limit, best score first."""
        goals = np.column_stack(
            [
                cost
                for _, cost, _ in (
                    *self._costs(self.minimise, self.maximise, 0),
                    *self._costs(self.at_most, self.at_least, 0),
                )
            ]
        )
        front = np.flatnonzero(moocore.is_nondominated(goals))
        return front[np.lexsort((*goals[front].T, self.score[front]))]

    def to_simulate(self, count: int) -> Ints:
        """The untried policies that would be best if they turned out as well as their intervals allow."""
        order = np.lexsort((self._score(-1), self._excess(-1)))
        return np.asarray(order[~self.model.policies["simulated"].to_numpy()[order]][:count])

    def verdict(self) -> str:
        best = self.order[0]
        areas, start_hour, duration_h = self.model.space.index[best]
        figures = ", ".join(
            f"{name} {self.model.estimates.value[best, self.model.column(name)]:+.4g}"
            for name in self.kpis
        )
        policy = f"closing {areas} from hour {start_hour:g} for {duration_h:g} h ({figures})"
        if not self.feasible:
            return f"No policy is predicted to meet the limits. The nearest is {policy}."
        return f"{self.feasible:,} of {len(self.order):,} policies meet the limits. The best is {policy}."

    def warnings(self) -> list[str]:
        best = {flag: self.model.policies[flag].iat[self.order[0]] for flag in ("faint", "outside")}
        said = {
            "The best policy touches almost no traffic, so it would change next to nothing.": best[
                "faint"
            ],
            "The best policy lies outside what the runs covered. Simulate it before you rely on it.": best[
                "outside"
            ],
            "The best policy may break a limit: its interval, with the noise, reaches past it.": not self.surely_within[
                self.order[0]
            ],
        }
        doubts = [self.model.doubts[name] for name in self.kpis if name in self.model.doubts]
        return doubts + [text for text, holds in said.items() if holds and self.feasible]

    def table(self, rows: Ints) -> pd.DataFrame:
        """With each KPI's prediction, KPI_low, KPI_high and KPI_noise."""
        policies, names = (
            self.model.policies.iloc[rows].reset_index(drop=True),
            self.model.runs.columns,
        )
        standing: dict[str, object] = {
            "rank": np.argsort(self.order)[rows] + 1,
            "score": self.score[rows],
        }
        standing |= {
            "within_limits": self.excess[rows] == 0,
            "surely_within_limits": self.surely_within[rows],
        }
        estimates = {
            name + ending: part[rows, column]
            for column, name in enumerate(names)
            for ending, part in zip(
                ("", "_low", "_high", NOISE.format("")), self.model.estimates, strict=True
            )
        }
        return pd.concat(
            [
                policies[POLICY],
                pd.DataFrame(standing),
                policies.drop(columns=POLICY),
                pd.DataFrame(estimates),
            ],
            axis=1,
        )

    def _score(self, caution: int) -> Floats:
        return np.asarray(
            sum(
                abs(weight) * cost / spread
                for weight, cost, spread in self._costs(self.minimise, self.maximise, caution)
            )
        )

    def _excess(self, caution: int) -> Floats:
        broken = (
            np.maximum(cost - limit, 0) / spread
            for limit, cost, spread in self._costs(self.at_most, self.at_least, caution)
        )
        return np.asarray(sum(broken, np.zeros(len(self.model.space))))

    def _costs(
        self, less: Mapping[str, float], more: Mapping[str, float], caution: int
    ) -> list[tuple[float, Floats, float]]:
        """Each KPI's figure, predictions and spread, signed so that less is better. Caution 1 takes the worse end."""
        estimates, costs = self.model.cautious, []
        for sign, named in ((1, less), (-1, more)):
            end = {0: estimates.value, 1: estimates.high, -1: estimates.low}[sign * caution]
            for name in sorted(named):
                column = self.model.column(name)
                costs.append(
                    (
                        sign * named[name],
                        sign * end[:, column],
                        float(estimates.value[:, column].std()) or 1.0,
                    )
                )
        return costs
