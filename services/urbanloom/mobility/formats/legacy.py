"""Config keys of earlier MATSim releases, and where each stands in today's parameter sets."""

import re
from typing import NamedTuple


class SetParameter(NamedTuple):
    """A key in a parameter set."""

    set_type: str  # Such as "modeParams".
    label: str  # The mode or the number that tells the set from others of its type.
    key: str


STRATEGY_NAMES = {
    "ChangeLegMode": "ChangeTripMode",
    "ChangeSingleLegMode": "ChangeSingleTripMode",
    "TripSubtourModeChoice": "SubtourModeChoice",
}
# Keys such as activityType_0, by module: the type of set, and today's name for each stem.
_NUMBERED = {
    "scoring": (
        "activityParams",
        {
            "activityType": "activityType",
            "activityPriority": "priority",
            "activityTypicalDuration": "typicalDuration",
            "activityMinimalDuration": "minimalDuration",
            "activityOpeningTime": "openingTime",
            "activityLatestStartTime": "latestStartTime",
            "activityEarliestEndTime": "earliestEndTime",
            "activityClosingTime": "closingTime",
            "scoringThisActivityAtAll": "scoringThisActivityAtAll",
        },
    ),
    "replanning": (
        "strategysettings",
        {
            "Module": "strategyName",
            "ModuleProbability": "weight",
            "ModuleDisableAfterIteration": "disableAfterIteration",
            "ModuleSubpopulation": "subpopulation",
        },
    ),
}
# Keys such as traveling_bus, in the same form.
_BY_MODE = {
    "scoring": (
        "modeParams",
        {
            "traveling": "marginalUtilityOfTraveling_util_hr",
            "marginalUtlOfDistance": "marginalUtilityOfDistance_util_m",
            "monetaryDistanceRate": "monetaryDistanceRate",
            "constant": "constant",
        },
    ),
    "routing": (
        "teleportedModeParameters",
        {
            "teleportedModeSpeed": "teleportedModeSpeed",
            "teleportedModeFreespeedFactor": "teleportedModeFreespeedFactor",
        },
    ),
}
SETS_BY_MODE = tuple(set_type for set_type, _ in _BY_MODE.values())
# Still older spellings of those.
_SPELLINGS = {
    "traveling": "traveling_car",
    "ptSpeedFactor": "teleportedModeFreespeedFactor_pt",
    "ptSpeed": "teleportedModeSpeed_pt",
    "walkSpeed": "teleportedModeSpeed_walk",
    "bikeSpeed": "teleportedModeSpeed_bike",
    "undefinedModeSpeed": "teleportedModeSpeed_undefined",
}
_CAPITAL_MODE = re.compile(r"(?P<stem>[a-zA-Z]+)(?P<mode>Car|Pt|Walk|Bike|Other)")


def modern_parameter(module: str, key: str) -> SetParameter | None:
    """Where an old key of a module stands today, or None if it is no such key."""
    key = _SPELLINGS.get(key, key)
    camel_case = _CAPITAL_MODE.fullmatch(key)
    if camel_case:
        key = f"{camel_case['stem']}_{camel_case['mode'].lower()}"

    stem, _, label = key.partition("_")
    for table in (_NUMBERED, _BY_MODE):
        set_type, modern_keys = table.get(module, ("", {}))
        if label and stem in modern_keys:
            return SetParameter(set_type, label, modern_keys[stem])
    return None
