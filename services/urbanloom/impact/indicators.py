"""Indicators: each model's figures for today and after, with an interval and a verdict."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from urbanloom.city.indicators import Measure, read_indicators
from urbanloom.impact.comparison import Comparison, real_change

Verdict = Literal["better", "worse", "no change", "unknown"]
_NO_MARGIN = "The change has no interval, so it cannot be told from chance."


@dataclass(frozen=True)
class Indicator:
    """The Indicator message of the protos. Without a margin, its verdict is unknown."""

    step: str
    measure: Measure  # As the run with the scenario states it.
    today: float | None
    change: float | None
    margin: float | None  # Half the width of the change's 95% interval.
    basis: str

    @property
    def after(self) -> float | None:
        if self.today is None or self.change is None:
            return None
        return self.today + self.change

    @property
    def interval(self) -> tuple[float | None, float | None]:
        if self.change is None or self.margin is None:
            return None, None
        return self.change - self.margin, self.change + self.margin

    @property
    def verdict(self) -> Verdict:
        if self.change is None or self.margin is None:
            return "unknown"
        change = real_change(np.array(self.change), self.margin, self.measure.least_change)
        if change == 0:
            return "no change"
        direction = "lower" if change < 0 else "higher"
        return "better" if direction == self.measure.better else "worse"


@dataclass(frozen=True)
class Measures:
    """One step's measures by name, on both sides. A side is empty if its step failed."""

    step: str
    today: Mapping[str, Measure]
    after: Mapping[str, Measure]

    @classmethod
    def read(cls, comparison: Comparison) -> "Measures":
        today = read_indicators(comparison.today) if comparison.today else {}
        after = read_indicators(comparison.after) if comparison.after else {}
        return cls(comparison.step, today, after)

    @property
    def is_unknown(self) -> bool:
        """Whether the model can say nothing of the scenario."""
        return all(measure.value is None for measure in self.after.values())


def compare_measures(
    measures: Measures, level_margins: Mapping[str, float | None]
) -> list[Indicator]:
    """An indicator for each measure of one step.

    Args:
        measures: Both sides.
        level_margins: For each level that the scenario reaches, by name, the mean margin of its
            change, or None if that change is unknown. A measure that rests on a level and has no
            margin of its own takes this one, as though the errors of all cells went the same way.
    """
    names = dict.fromkeys([*measures.today, *measures.after])
    return [_compare(measures, name, level_margins) for name in names]


def _compare(measures: Measures, name: str, level_margins: Mapping[str, float | None]) -> Indicator:
    today = measures.today.get(name)
    after = measures.after.get(name)
    measure = after or measures.today[name]
    todays_value = today.value if today else None

    def unknown(reason: str) -> Indicator:
        return Indicator(measures.step, measure, todays_value, None, None, reason)

    if today is None or after is None:
        side = "today" if today is None else "the scenario"
        return unknown(f"The step {measures.step} gave no such figure for {side}.")
    if today.unit != after.unit:
        return unknown(f"It is in {today.unit} today, but in {after.unit} with the scenario.")
    if after.value is None:
        return unknown(after.basis)
    if today.value is None:
        return unknown(today.basis)

    level_margin = level_margins.get(after.rests_on, 0.0)
    if level_margin is None:
        return unknown(f"It rests on the change in {after.rests_on}, which is unknown.")
    if after.change is not None:
        # Without a margin, as from a single seed, nobody can tell such a change from chance.
        basis = after.basis if after.margin is not None else f"{after.basis} {_NO_MARGIN}".strip()
        return Indicator(measures.step, after, today.value, after.change, after.margin, basis)
    change = after.value - today.value
    margin = level_margin if after.margin is None else after.margin
    return Indicator(measures.step, after, today.value, change, margin, after.basis)


def indicator_table(scenario: str, indicators: Sequence[Indicator]) -> pd.DataFrame:
    """A row for each indicator. The column noise is the standard deviation between seeds."""
    columns = {
        "scenario": [scenario for _ in indicators],
        "measure": [indicator.measure.title for indicator in indicators],
        "unit": [indicator.measure.unit for indicator in indicators],
        "baseline": [indicator.today for indicator in indicators],
        "change": [indicator.change for indicator in indicators],
        "noise": [indicator.measure.seed_deviation for indicator in indicators],
        "step": [indicator.step for indicator in indicators],
        "after": [indicator.after for indicator in indicators],
        "verdict": [indicator.verdict for indicator in indicators],
        "low": [indicator.interval[0] for indicator in indicators],
        "high": [indicator.interval[1] for indicator in indicators],
        "basis": [indicator.basis for indicator in indicators],
    }
    return pd.DataFrame(columns)
