"""A config's rules for traffic and for modes, as the kernels read them. Defaults are MATSim's."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Records
from urbanloom.mobility.formats.config import Config, Group
from urbanloom.mobility.settings import Values, driven_modes, network_modes, values

DAY_S = 86_400
LONGEST_RUN_S = 4 * DAY_S
USUAL_WALK_MS = 3 / 3.6

# How a mode gets from place to place.
DRIVEN = 0  # It queues on the links of its route.
ROUTED = 1  # It has a route on the network, but meets no traffic.
FREE_FLOW = 2  # It takes a multiple of a car's free-flow time.
BEELINE = 3  # It covers a multiple of the straight line at a fixed speed.
TIMETABLE = 4  # It rides transit by the schedule.
UNKNOWN = 5  # The config does not say.

_MODE = np.dtype(
    [
        ("speed_ms", "f8"),
        ("beeline_factor", "f8"),
        ("free_flow_factor", "f8"),
        ("kind", "i4"),
        ("graph", "i4"),  # The position in networkModes of the mode whose graph it is routed on.
        ("is_chain_based", "?"),  # Its vehicle stays where it was left.
        ("for_subtours", "?"),  # SubtourModeChoice may pick it.
        ("for_days", "?"),  # ChangeTripMode and ChangeSingleTripMode may pick it.
    ],
    align=True,
)
# The speed in metres a second and the free-flow factor of each mode that is teleported by default.
_TELEPORTED = {"bike": (15 / 3.6, 0), "walk": (USUAL_WALK_MS, 0), "ride": (0, 1), "pt": (0, 2)}


class TrafficRules(NamedTuple):
    """The settings of the modules qsim and plans. Times are in seconds."""

    start_s: int
    end_s: int
    flow_factor: float
    storage_factor: float
    stuck_s: float  # After this long, a blocked car is pushed onto a full link.
    remove_stuck: bool  # Or else it is taken off the road.
    waiting_first: bool  # Cars that start on a link go before those that drive along it.
    earlier_of_end_and_duration: bool  # An activity that states both ends at the earlier.
    plans_with_delays: bool  # The router knows that a late arrival puts off the next trip.
    rules_of_2019: bool


def traffic_rules(config: Config, *, rules_of_2019: bool) -> TrafficRules:
    qsim = values(config, "qsim")
    duration_rule = config["plans"].get("activityDurationInterpretation")
    return TrafficRules(
        start_s=int(qsim.number("startTime", 0, 0)),
        end_s=day_end_s(config),
        flow_factor=float(qsim.number("flowCapacityFactor", 1, above=0)),
        storage_factor=float(qsim.number("storageCapacityFactor", 1, above=0)),
        stuck_s=float(qsim.number("stuckTime", 10, 0)),
        remove_stuck=qsim.group.flag("removeStuckVehicles"),
        waiting_first=qsim.group.flag("insertingWaitingVehiclesBeforeDrivingVehicles", True),
        earlier_of_end_and_duration=duration_rule == "minOfDurationAndEndTime",
        plans_with_delays=config["plans"].get("tripDurationHandling") == "shiftActivityEndTimes",
        rules_of_2019=rules_of_2019,
    )


def day_end_s(config: Config) -> int:
    """When the simulated day ends, in seconds after midnight."""
    stated_s = values(config, "qsim").number("endTime", 0, 0)
    return int(min(stated_s or LONGEST_RUN_S, LONGEST_RUN_S))


def choice_modes(config: Config) -> tuple[list[str], list[str]]:
    """The modes that a subtour may switch to, and those that a whole day may."""
    for_subtours = config["subtourModeChoice"].words("modes", "car,pt,bike,walk")
    for_days = config["changeMode"].words("modes", "car,pt")
    return for_subtours, for_days


def mode_rules(config: Config, modes: Sequence[str], *, has_timetable: bool) -> Records:
    """A row for each of the modes, which says how it travels and when it may be chosen."""
    routing = config["routing"]
    on_network = network_modes(config)
    transit_modes = config["transit"].words("transitModes", "pt") if has_timetable else []
    chain_based = config["subtourModeChoice"].words("chainBasedModes", "car,bike")
    for_subtours, for_days = choice_modes(config)

    # Stating one teleported mode drops the defaults, as in MATSim.
    stated = {group.get("mode"): group for group in routing.named("teleportedModeParameters")}
    defaults = {} if stated or routing.flag("clearDefaultTeleportedModeParams") else _TELEPORTED
    usual_factor = Values(config, routing).number("beelineDistanceFactor", 1.3, above=0)

    table = np.zeros(len(modes), _MODE)
    for row, mode in zip(table, modes, strict=True):
        teleported = Values(config, stated.get(mode, Group("")))
        speed_ms, factor = defaults.get(mode, (0, 0))
        least_ms = 0.01 if teleported.group.get("teleportedModeSpeed") else 0.0
        row["speed_ms"] = teleported.number("teleportedModeSpeed", speed_ms, least_ms)
        row["free_flow_factor"] = teleported.number("teleportedModeFreespeedFactor", factor, 0)
        row["beeline_factor"] = teleported.number("beelineDistanceFactor", usual_factor, above=0)

        if mode in on_network:
            row["kind"] = DRIVEN if mode in driven_modes(config) else ROUTED
            row["graph"] = on_network.index(mode)
        elif mode in transit_modes:
            row["kind"] = TIMETABLE
        elif row["free_flow_factor"] and "car" in on_network:
            row["kind"] = FREE_FLOW
            row["graph"] = on_network.index("car")
        else:
            row["kind"] = BEELINE if row["speed_ms"] else UNKNOWN

        row["is_chain_based"] = mode in chain_based
        row["for_subtours"] = mode in for_subtours
        row["for_days"] = mode in for_days
    return table
