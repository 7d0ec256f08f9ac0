"""Access and egress walks: between an activity and a network trip's first or last link."""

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
    """Of a scenario's config, in which `settle_access_type` has stated any walks."""
    stated = config["routing"].get("accessEgressType", NO_WALKS)
    return next((name for name in ACCESS_TYPES if name.lower() == stated.lower()), stated)


def settle_access_type(config: Config, roads: Network, plans: Plans, *, by_default: bool) -> None:
    """Write what a silent config means into it, since MATSim's releases differ on that.

    It means walks if the plans hold some, and otherwise what `by_default` says.
    """
    routing = config["routing"]
    if routing.get("accessEgressType"):
        return
    if with_walks(plans).any():
        routing.params["accessEgressType"] = BY_DISTANCE
    elif not config.old_dialect and off_their_links(plans, roads).any():
        routing.params["accessEgressType"] = BY_DISTANCE if by_default else NO_WALKS


def with_walks(plans: Plans) -> Bools:
    """By slot and row: the trips that have an access or an egress walk."""
    steps = plans.steps
    has_walk = ~np.isnan(steps["access_s"]) | ~np.isnan(steps["egress_s"])
    return np.asarray(plans.in_use(trips=True) & (steps["links"] != UNROUTED) & has_walk)


def off_their_links(plans: Plans, roads: Network) -> Bools:
    """By slot and row: the activities with a place of their own, from which there is a walk.

    An activity that states only a link lies at that link's very middle.
    """
    steps = plans.steps
    middle_x, middle_y = roads.middle.T
    is_off = (steps["x"] != middle_x[steps["link"]]) | (steps["y"] != middle_y[steps["link"]])
    return np.asarray(plans.in_use() & is_off)
