"""Conversions between measures of humidity, by the Magnus formula of Bolton (1980)."""

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats

_SEA_LEVEL_HPA = 1013.25
_SATURATION_AT_0_C_HPA = 6.112
_MAGNUS_SLOPE = 17.67
_MAGNUS_OFFSET_C = 243.5


def specific_humidity_gkg(weather: pd.DataFrame) -> pd.Series:
    """Find the specific humidity q = 622 e / (p - 0.378 e).

    The vapour pressure e is the saturation pressure at the dew point. Where that is missing, it
    comes from the relative humidity. A missing pressure p is the mean of the others, or else that
    at sea level.

    Args:
        weather: It has temperature_c, and dew_point_c or relative_humidity_pct. It may have
            pressure_hpa.

    Returns:
        Grams of water in a kilogram of air, for each row.
    """
    given = weather.reindex(columns=["dew_point_c", "relative_humidity_pct", "pressure_hpa"])
    saturation_hpa = _saturation_hpa(weather["temperature_c"])
    from_relative_hpa = saturation_hpa * given["relative_humidity_pct"] / 100
    vapour_hpa = _saturation_hpa(given["dew_point_c"]).fillna(from_relative_hpa)

    pressure_hpa = given["pressure_hpa"]
    pressure_hpa = pressure_hpa.fillna(pressure_hpa.mean()).fillna(_SEA_LEVEL_HPA)
    return 622 * vapour_hpa / (pressure_hpa - 0.378 * vapour_hpa)


def dew_point_c(humidity_gkg: Floats) -> Floats:
    """Find the dew point 243.5 L / (17.67 - L), where L = ln(e / 6.112).

    The vapour pressure is e = q p / (622 + 0.378 q), at the pressure p of sea level.

    Args:
        humidity_gkg: The specific humidity q, in g/kg.

    Returns:
        The dew point in °C, in the same shape.
    """
    vapour_hpa = np.maximum(humidity_gkg, 1e-3) * _SEA_LEVEL_HPA / (622 + 0.378 * humidity_gkg)
    log_ratio = np.log(vapour_hpa / _SATURATION_AT_0_C_HPA)
    return np.asarray(_MAGNUS_OFFSET_C * log_ratio / (_MAGNUS_SLOPE - log_ratio))


def _saturation_hpa(temperature_c: pd.Series) -> pd.Series:
    exponent = _MAGNUS_SLOPE * temperature_c / (temperature_c + _MAGNUS_OFFSET_C)
    return _SATURATION_AT_0_C_HPA * np.exp(exponent)
