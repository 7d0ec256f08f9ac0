"""What is known of the usual pollutants."""

import math
from collections.abc import Mapping

from urbanloom.formats.unit_names import NOISE

# Annual means: the WHO's guidelines of 2021, and Directives 2008/50/EC and 2024/2881. For road noise, Lden: the WHO's
# guideline of 2018, and the level from which the EU has it mapped.
_LIMITS = {
    "no2": {"who": 10.0, "eu": 40.0, "eu_2030": 20.0},
    "pm2.5": {"who": 5.0, "eu": 25.0, "eu_2030": 10.0},
    "pm10": {"who": 15.0, "eu": 40.0, "eu_2030": 20.0},
    NOISE: {"who": 53.0, "eu": 55.0},
}
# Beyond any hour that outdoor air has had, dust storms and wildfires included.
HIGHEST_UG_M3 = {
    "no2": 3000,
    "no": 5000,
    "nox": 9000,
    "o3": 2000,
    "so2": 20_000,
    "co": 200_000,
    "pm1": 9000,
    "pm2.5": 9000,
    "pm10": 50_000,
    "benzene": 9000,
    NOISE: math.inf,
}
# The EEA's vocabulary of pollutants, and the parameter codes of the US EPA.
AGENCY_CODES = {
    "1": "so2",
    "5": "pm10",
    "7": "o3",
    "8": "no2",
    "9": "nox",
    "10": "co",
    "20": "benzene",
    "38": "no",
    "6001": "pm2.5",
    "6002": "pm1",
    "42101": "co",
    "42401": "so2",
    "42602": "no2",
    "44201": "o3",
    "81102": "pm10",
    "88101": "pm2.5",
}


def unit_of(pollutant: str) -> str:
    """That of the pollutant's limits, or "" if it has none."""
    if pollutant == NOISE:
        return "dB"
    return "µg/m³" if pollutant in _LIMITS else ""


def limits_of(pollutant: str, given: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted((given or _LIMITS.get(pollutant, {})).items()))
