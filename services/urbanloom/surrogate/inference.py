"""From wanted KPIs to a policy, by searching the forward model's predictions."""

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints


def inverse_features(kpis: pd.DataFrame) -> list[str]:
    """The paper's: the changes in percent. Distance driven is not among them. Failing those, every KPI."""
    varying = [name for name in kpis if kpis[name].nunique() > 1] or list(kpis)
    return [
        name for name in varying if name.endswith("_pct") and not name.startswith("driven_")
    ] or varying


def nearest(predicted: Floats, wanted: Floats, spread: Floats) -> tuple[Ints, Floats]:
    """The policies in order of their distance from what is wanted, and each one's, in standard deviations."""
    distance = np.sqrt(
        np.square((predicted - wanted) / np.where(spread > 0, spread, 1)).mean(axis=1)
    )
    return np.argsort(distance, kind="stable"), distance
