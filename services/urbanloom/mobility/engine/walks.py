"""Plans the access and egress walks of trips on the network."""

import math
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Records
from urbanloom.errors import InputError
from urbanloom.mobility.engine.kernels import inlined
from urbanloom.mobility.population import UNROUTED, Plans
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import network_modes
from urbanloom.mobility.walks import (
    BY_BOTH,
    BY_CONSTANT,
    NO_WALKS,
    access_type,
    off_their_links,
    with_walks,
)

ACCESS, EGRESS = range(2)

# The straight line between a link's nodes, and the link's middle, in metres.
_SEGMENT = np.dtype([(name, "f8") for name in ("x", "y", "dx", "dy", "middle_x", "middle_y")])


class WalkRules(NamedTuple):
    """How access and egress walks are planned."""

    wanted: bool
    speed_ms: float  # It is infinite where only the links' constants count.
    beeline_factor: float
    segments: Records  # By link.
    constant_s: Floats  # By network mode, ACCESS or EGRESS, and link.


def walk_rules(scenario: Scenario, walking: Records) -> WalkRules:
    """`walking` holds the rules of the mode walk."""
    roads = scenario.roads
    kind = access_type(scenario.config)
    start = roads.xy[roads.tail]
    along = roads.xy[roads.head] - start
    segments = np.column_stack([start, along, roads.middle]).view(_SEGMENT).ravel()

    modes = network_modes(scenario.config)
    constant_s = np.zeros((len(modes), 2, len(roads)))
    if kind in (BY_CONSTANT, BY_BOTH):
        for number, mode in enumerate(modes):
            constant_s[number, ACCESS] = _stated_times(scenario, f"accesstime_{mode}", mode)
            constant_s[number, EGRESS] = _stated_times(scenario, f"egresstime_{mode}", mode)

    wanted = kind != NO_WALKS
    speed_ms = math.inf if kind == BY_CONSTANT else float(walking["speed_ms"])
    if wanted and not speed_ms:
        raise InputError(
            f"{scenario.config.name} gives walk no teleportedModeSpeed, which access walks need. "
            "Give one, or set routing.accessEgressType to none."
        )
    return WalkRules(wanted, speed_ms, float(walking["beeline_factor"]), segments, constant_s)


def drop_routes_without_walks(scenario: Scenario, plans: Plans) -> None:
    """A plan without its walks would beat every new one, so it is routed anew, as in MATSim."""
    config = scenario.config
    is_checked = config["routing"].get("accessEgressConsistencyCheck") != "disable"
    if access_type(config) == NO_WALKS or not is_checked:
        return

    is_off = off_their_links(plans, scenario.roads)
    needs_walk = is_off | np.roll(is_off, -1, axis=1)
    lacking = needs_walk & (plans.steps["links"] > 0) & ~with_walks(plans)
    plans.steps["links"][lacking] = UNROUTED


def _stated_times(scenario: Scenario, attribute: str, mode: str) -> Floats:
    roads = scenario.roads
    times_s = roads.walk_s.get(attribute, np.full(len(roads), np.nan))
    lacking = roads.allows(mode) & ~(times_s >= 0)
    if lacking.any():
        raise scenario.files["network"].error(
            f"it needs the attribute {attribute}, of 0 seconds or more, since "
            f"routing.accessEgressType is {access_type(scenario.config)}.",
            f"link {roads.ids[lacking.argmax()]}",
        )
    return np.ceil(times_s)


@inlined
def walk_to_link(
    rules: WalkRules, place: Records, graph: int, direction: int, link: int
) -> tuple[float, float]:
    """The seconds and metres between an activity and a link's nearest point.

    `direction` is ACCESS or EGRESS. An activity at the link's very middle gets NaN: no walk.
    """
    segment = rules.segments[link]
    if place.x == segment.middle_x and place.y == segment.middle_y:
        return math.nan, math.nan

    x = place.x - segment.x
    y = place.y - segment.y
    share = (x * segment.dx + y * segment.dy) / max(segment.dx**2 + segment.dy**2, 1e-12)
    share = min(max(share, 0.0), 1.0)
    walk_m = rules.beeline_factor * math.hypot(x - share * segment.dx, y - share * segment.dy)
    walk_s = int(walk_m / rules.speed_ms) + rules.constant_s[graph, direction, link]
    return walk_s, walk_m


@inlined
def walk_seconds(planned_s: float) -> int:
    """The whole seconds that a planned walk takes. NaN means no walk, which takes none."""
    return 0 if math.isnan(planned_s) else math.ceil(planned_s)
