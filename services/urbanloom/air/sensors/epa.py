"""The US EPA's performance targets for air sensors in the field."""

from typing import Any

import numpy as np
import pandas as pd

from urbanloom.errors import InputError
from urbanloom.formats.units import UnitError, conversion

# The unit; how far the slope may be from 1, and the intercept from 0; the least R²; the greatest RMSE.
_TARGETS = {
    "no2": ("ppb", 0.35, 5, 0.7, 15),
    "o3": ("ppb", 0.2, 5, 0.8, 5),
    "co": ("ppm", 0.2, 0.05, 0.8, 0.15),
    "pm2.5": ("ug/m3", 0.35, 5, 0.7, 7),
}
# EPA/600/R-20/280 also passes particles whose RMSE is at most this share of the reference's mean.
_MOST_PM_NRMSE = 0.3


def targets(tested: pd.DataFrame, pollutant: str, unit: str) -> list[dict[str, Any]]:
    """On hourly means, or on daily ones for particles. There are none if the pollutant or the unit is not known."""
    if pollutant not in _TARGETS or not unit:
        return []
    own_unit, slope_off, intercept_off, least_r2, most_rmse = _TARGETS[pollutant]
    try:
        factor = conversion(unit, own_unit, pollutant)[0]
    except UnitError as error:
        raise InputError(f"The reference cannot be {pollutant} in {unit}.") from error
    pairs = tested[["reference", "value"]] * factor
    truth, value = (
        pairs.resample("D").mean().dropna() if pollutant == "pm2.5" else pairs
    ).T.to_numpy()
    if len(truth) < 3 or not np.ptp(truth):
        return []
    (slope, intercept), rmse = np.polyfit(truth, value, 1), np.sqrt(np.square(value - truth).mean())
    r2 = np.corrcoef(truth, value)[0, 1] ** 2 if np.ptp(value) > 1e-9 else 0
    rmse_target = f"at most {most_rmse} {own_unit}"
    if pollutant == "pm2.5":
        rmse_target += f", or {_MOST_PM_NRMSE:.0%} of the mean"
        most_rmse = max(most_rmse, _MOST_PM_NRMSE * truth.mean())
    rows = [
        ("slope", slope, f"1 ± {slope_off}", abs(slope - 1) <= slope_off),
        (
            "intercept",
            intercept,
            f"0 ± {intercept_off} {own_unit}",
            abs(intercept) <= intercept_off,
        ),
        ("r2", r2, f"at least {least_r2}", r2 >= least_r2),
        ("rmse", rmse, rmse_target, rmse <= most_rmse),
    ]
    return [
        {"name": name, "value": found, "target": target, "met": bool(met)}
        for name, found, target, met in rows
    ]
