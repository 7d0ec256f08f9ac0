"""How MATSim's legs make up a trip, which leads from one real activity to the next."""

from collections.abc import Collection

_WALK_MODES = ("walk", "non_network_walk", "access_walk", "egress_walk", "transit_walk")
# A transit trip on which walking is quickest is one transit_walk.
_LONE_WALK_MODES = dict.fromkeys(_WALK_MODES, "walk") | {"transit_walk": "pt"}


def is_stage(activity: str) -> bool:
    """Whether an activity only separates the legs of one trip."""
    return activity.endswith(" interaction")


def is_walk(mode: str) -> bool:
    return mode in _WALK_MODES


def main_mode(leg_modes: Collection[str]) -> str:
    """A trip's mode, which is the first of its legs' that is not walking."""
    return next((mode for mode in leg_modes if mode not in _WALK_MODES), "walk")


def lone_leg_mode(leg_mode: str) -> str:
    """The mode of a planned trip that has only this leg."""
    return _LONE_WALK_MODES.get(leg_mode, leg_mode)
