"""What is known of the usual pollutants."""

import re
from collections.abc import Mapping

NOISE = "noise"
# Annual means: the WHO's guidelines of 2021, and Directives 2008/50/EC and 2024/2881. For road noise, Lden: the WHO's
# guideline of 2018, and the level from which the EU has it mapped.
_LIMITS = {
    "no2": {"who": 10.0, "eu": 40.0, "eu_2030": 20.0},
    "pm2.5": {"who": 5.0, "eu": 25.0, "eu_2030": 10.0},
    "pm10": {"who": 15.0, "eu": 40.0, "eu_2030": 20.0},
    NOISE: {"who": 53.0, "eu": 55.0},
}
_SPELLINGS = {
    "no2": "no[2₂]",
    "pm2.5": r"pm.?2.?5",
    "pm10": "pm.?10",
    "o3": "o[3₃]|ozone",
    "co": r"\bco\b",
    NOISE: r"noise|lden|laeq|\bdba?\b",
}


def pollutant_in(*names: str) -> str:
    """The first that one of these names speaks of, or ""."""
    found = (
        own for name in names for own, spelt in _SPELLINGS.items() if re.search(spelt, name.lower().replace("_", " "))
    )
    return next(found, "")


def unit_of(pollutant: str) -> str:
    return "dB" if pollutant == NOISE else "µg/m³" * (pollutant in _LIMITS)


def limits_of(pollutant: str, given: Mapping[str, float]) -> dict[str, float]:
    return dict(sorted((given or _LIMITS.get(pollutant, {})).items()))
