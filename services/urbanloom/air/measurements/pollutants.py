"""What is known of the usual pollutants."""

import math
from collections.abc import Mapping

from urbanloom.formats.unit_names import NOISE

# The limits for air are annual means in µg/m³, from the WHO's guidelines of 2021 and Directives
# 2008/50/EC and 2024/2881. Those for road noise are Lden in dB: the WHO's guideline of 2018, and
# the level from which the EU has it mapped.
_LIMITS = {
    "no2": {"who": 10.0, "eu": 40.0, "eu_2030": 20.0},
    "pm2.5": {"who": 5.0, "eu": 25.0, "eu_2030": 10.0},
    "pm10": {"who": 15.0, "eu": 40.0, "eu_2030": 20.0},
    NOISE: {"who": 53.0, "eu": 55.0},
}
_LIMIT_WORDS = {"who": "WHO's", "eu": "EU's", "eu_2030": "EU's 2030"}
_POLLUTANT_WORDS = {"no2": "NO₂", "o3": "ozone", NOISE: "noise", "": "pollution"}

# No hour of outdoor air has had more than this, even in a dust storm or a wildfire.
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
    """The unit of the pollutant's limits, or "" if it has none."""
    if pollutant == NOISE:
        return "dB"
    return "µg/m³" if pollutant in _LIMITS else ""


def limits_of(pollutant: str, given: Mapping[str, float]) -> dict[str, float]:
    """The given limits, or else the WHO's and the EU's, in the order of their names."""
    limits = given or _LIMITS.get(pollutant, {})
    return dict(sorted(limits.items()))


def pollutant_words(pollutant: str) -> str:
    """The pollutant as a reader writes it, such as NO₂."""
    return _POLLUTANT_WORDS.get(pollutant, pollutant.upper())


def limit_words(name: str) -> str:
    """Whose limit it is, as in "the WHO's limit"."""
    return _LIMIT_WORDS.get(name, name)
