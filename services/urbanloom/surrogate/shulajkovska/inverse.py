"""The fitted inverse model, and the arrays in which it is stored."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

from urbanloom.arrays import Bools, Floats
from urbanloom.surrogate.shulajkovska.predictors import PREDICTOR_KINDS, LinearPredictor, Predictor


def inverse_features(kpis: pd.DataFrame) -> list[str]:
    """The paper's inputs: the changes in percent, apart from that of the distance driven.

    KPIs that never vary are left out. A table that has no such percentages gives all its KPIs.
    """
    varying = [name for name in kpis if kpis[name].nunique() > 1] or list(kpis)
    percentages = [name for name in varying if name.endswith("_pct")]
    return [name for name in percentages if not name.startswith("driven_")] or varying


@dataclass(frozen=True)
class Standardiser:
    """z = (x - mean) / scale, for each feature."""

    mean: Floats
    scale: Floats

    def apply(self, inputs: Floats) -> Floats:
        return np.asarray((inputs - self.mean) / self.scale)


@dataclass(frozen=True)
class InverseModel:
    """From the changes of the KPIs to a policy."""

    kpi_scaler: Standardiser
    # One predictor of both hours, or a chain in which the duration's is also given the start.
    hour_chain: tuple[Predictor, ...]
    area_scaler: Standardiser  # For the KPIs followed by the start and the duration.
    area_logits: LinearPredictor  # A logistic regression for each area.

    def predict(self, kpis: Floats) -> tuple[Floats, Bools]:
        """Propose a policy for each row of KPIs.

        An area is closed if its probability is above 0.5. The likeliest is always closed.

        Args:
            kpis: The changes that `inverse_features` names, with shape (rows, features).

        Returns:
            The start hour and the duration in hours, with shape (rows, 2), and whether to close
            each area, with shape (rows, areas).
        """
        inputs = self.kpi_scaler.apply(kpis)
        for predictor in self.hour_chain:
            inputs = np.column_stack([inputs, predictor.predict(inputs)])
        hours = inputs[:, kpis.shape[1] :]

        area_inputs = self.area_scaler.apply(np.column_stack([kpis, hours]))
        probability = expit(self.area_logits.predict(area_inputs))
        closed = probability > 0.5
        closed[np.arange(len(closed)), probability.argmax(axis=1)] = True
        return hours, closed

    def to_arrays(self) -> dict[str, Any]:
        """Every parameter, under a name such as "hours_0.threshold"."""
        kind_names = {kind: name for name, kind in PREDICTOR_KINDS.items()}
        parts = {
            "kpi_scaler": self.kpi_scaler,
            "area_scaler": self.area_scaler,
            "area_logits": self.area_logits,
            **{f"hours_{step}": predictor for step, predictor in enumerate(self.hour_chain)},
        }

        arrays = {"hour_chain": np.array([kind_names[type(step)] for step in self.hour_chain])}
        for prefix, part in parts.items():
            arrays |= {f"{prefix}.{name}": array for name, array in vars(part).items()}
        return arrays

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Any]) -> "InverseModel":
        """The reverse of `to_arrays`."""

        def part(kind: Any, prefix: str) -> Any:
            return kind(*(arrays[f"{prefix}.{field.name}"] for field in fields(kind)))

        hour_chain = tuple(
            part(PREDICTOR_KINDS[kind_name], f"hours_{step}")
            for step, kind_name in enumerate(arrays["hour_chain"].tolist())
        )
        return cls(
            kpi_scaler=part(Standardiser, "kpi_scaler"),
            hour_chain=hour_chain,
            area_scaler=part(Standardiser, "area_scaler"),
            area_logits=part(LinearPredictor, "area_logits"),
        )
