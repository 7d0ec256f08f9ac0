"""The US EPA's performance targets for air sensors in the field."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from urbanloom.errors import InputError
from urbanloom.formats.units import UnitError, conversion


@dataclass(frozen=True)
class EpaTarget:
    """How a sensor does on one target.

    Attributes:
        name: slope, intercept, r2 or rmse.
        value: What the corrected readings reach, in the EPA's unit.
        target: What they should reach, in words.
        met: Whether they do.
    """

    name: str
    value: float
    target: str
    met: bool


@dataclass(frozen=True)
class _Tolerances:
    """How far the slope may be from 1 and the intercept from 0, and the worst R² and RMSE."""

    unit: str
    slope: float
    intercept: float
    r2: float
    rmse: float


_TOLERANCES = {
    "no2": _Tolerances("ppb", slope=0.35, intercept=5, r2=0.7, rmse=15),
    "o3": _Tolerances("ppb", slope=0.2, intercept=5, r2=0.8, rmse=5),
    "co": _Tolerances("ppm", slope=0.2, intercept=0.05, r2=0.8, rmse=0.15),
    "pm2.5": _Tolerances("ug/m3", slope=0.35, intercept=5, r2=0.7, rmse=7),
}
# EPA/600/R-20/280 also passes particles whose RMSE is at most this share of the reference's mean.
_MOST_PM_NRMSE = 0.3


def epa_targets(tested: pd.DataFrame, pollutant: str, unit: str) -> list[EpaTarget]:
    """Judges corrected readings by the line of least squares through them and the reference.

    Gases are judged on hourly means, and particles on daily ones.

    Args:
        tested: The columns value and reference, by the hour.
        pollutant: Such as "no2".
        unit: That of both columns.

    Returns:
        The four targets. There are none if the pollutant has none, the unit is not known, or the
        reference never varies.
    """
    if pollutant not in _TOLERANCES or not unit:
        return []
    allowed = _TOLERANCES[pollutant]
    try:
        factor, _ = conversion(unit, allowed.unit, pollutant)
    except UnitError as error:
        raise InputError(f"The reference cannot be {pollutant} in {unit}.") from error

    pairs = tested[["reference", "value"]] * factor
    if pollutant == "pm2.5":
        pairs = pairs.resample("D").mean().dropna()
    truth = pairs["reference"].to_numpy()
    value = pairs["value"].to_numpy()
    if len(truth) < 3 or not np.ptp(truth):
        return []

    slope, intercept = np.polyfit(truth, value, 1).tolist()
    r2 = float(np.corrcoef(truth, value)[0, 1] ** 2) if np.ptp(value) > 1e-9 else 0
    rmse = float(np.sqrt(np.square(value - truth).mean()))

    most_rmse = allowed.rmse
    rmse_words = f"at most {allowed.rmse} {allowed.unit}"
    if pollutant == "pm2.5":
        most_rmse = max(most_rmse, _MOST_PM_NRMSE * float(truth.mean()))
        rmse_words += f", or {_MOST_PM_NRMSE:.0%} of the mean"

    intercept_words = f"0 ± {allowed.intercept} {allowed.unit}"
    return [
        EpaTarget("slope", slope, f"1 ± {allowed.slope}", abs(slope - 1) <= allowed.slope),
        EpaTarget("intercept", intercept, intercept_words, abs(intercept) <= allowed.intercept),
        EpaTarget("r2", r2, f"at least {allowed.r2}", r2 >= allowed.r2),
        EpaTarget("rmse", rmse, rmse_words, rmse <= most_rmse),
    ]
