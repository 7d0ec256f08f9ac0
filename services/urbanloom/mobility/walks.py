"""Access and egress walks, between an activity and a network trip's first or last link."""

import numpy as np

from urbanloom.arrays import Bools
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import UNROUTED, Plans

# The values of routing.accessEgressType.
NO_WALKS = "none"
BY_DISTANCE = "accessEgressModeToLink"
BY_CONSTANT = "walkConstantTimeToLink"
BY_BOTH = "accessEgressModeToLinkPlusTimeConstant"
ACCESS_TYPES = (NO_WALKS, BY_DISTANCE, BY_CONSTANT, BY_BOTH)


def access_type(config: Config) -> str:
    """The access type of a config that `settle_access_type` has seen.

    A known type is spelt as in `ACCESS_TYPES`, whatever its letter case in the config.
    """
    stated = config["routing"].get("accessEgressType", NO_WALKS)
    spellings = {name.lower(): name for name in ACCESS_TYPES}
    return spellings.get(stated.lower(), stated)


def settle_access_type(config: Config, network: Network, plans: Plans, *, by_default: bool) -> None:
    """State the access type in a config that has none, since MATSim's releases differ on it.

    There are walks if the plans hold some. Otherwise `by_default` decides, where it matters:
    that is, in the new dialect, and if any activity lies off its link.
    """
    routing = config["routing"]
    if routing.get("accessEgressType"):
        return

    if with_walks(plans).any():
        routing.params["accessEgressType"] = BY_DISTANCE
    elif not config.old_dialect and off_their_links(plans, network).any():
        routing.params["accessEgressType"] = BY_DISTANCE if by_default else NO_WALKS


def with_walks(plans: Plans) -> Bools:
    """By slot and row, the trips that have an access or an egress walk."""
    steps = plans.steps
    has_walk = ~np.isnan(steps["access_s"]) | ~np.isnan(steps["egress_s"])
    return np.asarray(plans.in_use(trips=True) & (steps["links"] != UNROUTED) & has_walk)


def off_their_links(plans: Plans, network: Network) -> Bools:
    """By slot and row, the activities that have coordinates from which there would be a walk.

    An activity that states only a link lies exactly at that link's middle.
    """
    steps = plans.steps
    middle_x, middle_y = network.middle.T
    is_off = (steps["x"] != middle_x[steps["link"]]) | (steps["y"] != middle_y[steps["link"]])
    return np.asarray(plans.in_use() & is_off)
