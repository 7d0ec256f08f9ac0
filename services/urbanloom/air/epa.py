"""The US EPA's performance targets for air sensors in the field."""

import re
from typing import Any

import numpy as np
import pandas as pd

from urbanloom.errors import InputError

# The unit; how far the slope may be from 1, and the intercept from 0; the least R²; the greatest RMSE.
_TARGETS = {
    "no2": ("ppb", 0.35, 5, 0.7, 15),
    "o3": ("ppb", 0.2, 5, 0.8, 5),
    "co": ("ppm", 0.2, 0.05, 0.8, 0.15),
    "pm2.5": ("ug/m3", 0.35, 5, 0.7, 7),
}
_UG_PER_PPB = {"no2": 1.88, "o3": 1.96, "co": 1.145}  # At 25 °C and one atmosphere.


def unit_in(*names: str) -> str:
    plain = " ".join(names).lower().replace("µ", "u").replace("μ", "u")
    found = re.search(r"pp[bm]|[um]g(?=[ ./]?m)", plain)
    return "" if not found else found[0] if found[0].startswith("pp") else f"{found[0]}/m3"


def targets(tested: pd.DataFrame, pollutant: str, unit: str) -> list[dict[str, Any]]:
    """On hourly means, or on daily ones for particles. There are none if the pollutant or the unit is not known."""
    if pollutant not in _TARGETS or not unit:
        return []
    own_unit, slope_off, intercept_off, least_r2, most_rmse = _TARGETS[pollutant]
    per_ppb = _UG_PER_PPB.get(pollutant, np.nan)
    in_ug = {"ug/m3": 1, "mg/m3": 1000, "ppb": per_ppb, "ppm": 1000 * per_ppb}
    if np.isnan(factor := in_ug[unit] / in_ug[own_unit]):
        raise InputError(f"Particles are not measured in {unit}.")
    pairs = tested[["reference", "value"]] * factor
    truth, value = (pairs.resample("D").mean().dropna() if pollutant == "pm2.5" else pairs).T.to_numpy()
    if len(truth) < 3 or not np.ptp(truth):
        return []
    (slope, intercept), rmse = np.polyfit(truth, value, 1), np.sqrt(np.square(value - truth).mean())
    r2 = np.corrcoef(truth, value)[0, 1] ** 2 if np.ptp(value) > 1e-9 else 0
    rows = [
        ("slope", slope, f"1 ± {slope_off}", abs(slope - 1) <= slope_off),
        ("intercept", intercept, f"0 ± {intercept_off} {own_unit}", abs(intercept) <= intercept_off),
        ("r2", r2, f"at least {least_r2}", r2 >= least_r2),
        ("rmse", rmse, f"at most {most_rmse} {own_unit}", rmse <= most_rmse),
    ]
    return [{"name": name, "value": found, "target": target, "met": bool(met)} for name, found, target, met in rows]
