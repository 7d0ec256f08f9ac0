"""New plans from old ones, with other times or other modes. Each function changes a plan in place.

`key` is that of the person's random stream. `barred` is a mode that the person may not take.
"""

import math

from urbanloom.arrays import Records
from urbanloom.mobility.engine.kernels import inlined, inner
from urbanloom.mobility.engine.random_streams import random_index, replaces_choice, uniform


@inner
def shift_times(
    plan: Records, range_s: float, latest_s: float, durations_too: bool, key: int
) -> None:
    """MATSim's TimeAllocationMutator: move each stated time by up to `range_s` either way."""
    for position in range(len(plan)):
        step = plan[position]
        if not math.isnan(step.end_s):
            shift_s = int((2 * uniform(key, position) - 1) * range_s)
            step.end_s = min(max(step.end_s + shift_s, 0), latest_s)
        if durations_too and not math.isnan(step.duration_s):
            shift_s = int((2 * uniform(key, -2 - position) - 1) * range_s)
            step.duration_s = max(step.duration_s + shift_s, 0)


@inner
def change_mode(plan: Records, modes: Records, barred: int, one_trip: bool, key: int) -> None:
    """MATSim's ChangeTripMode and ChangeSingleTripMode: another mode for the day, or for a trip."""
    trip_count = len(plan) - 1
    first = random_index(trip_count, key, 0) if one_trip else 0
    stop = first + 1 if one_trip else trip_count

    chosen = plan[first].mode
    options = 0
    for mode in range(len(modes)):
        if modes[mode].for_days and mode != plan[first].mode and mode != barred:
            options += 1
            if replaces_choice(options, key, options):
                chosen = mode

    for step in plan[first:stop]:
        step.mode = chosen


@inner
def change_subtour_mode(plan: Records, modes: Records, barred: int, key: int) -> None:
    """MATSim's SubtourModeChoice: another mode for a run of trips that ends where it began.

    No car or bike is left behind, or taken from a place where it does not stand.
    """
    chosen_start = 0
    chosen_end = 0
    chosen_mode = 0
    options = 0
    enclosed = 0  # Bit t is set if trip t lies in a subtour that has closed.

    for end in range(1, len(plan)):
        start = _subtour_start(plan, end, enclosed)
        if start < 0:
            continue
        enclosed |= (1 << end) - (1 << start)
        if not _may_change(plan[start : end + 1], modes):
            continue

        for mode in range(len(modes)):
            if not modes[mode].for_subtours or mode == plan[start].mode or mode == barred:
                continue
            is_at_hand = _vehicle_location(plan[: start + 1], mode) == _location(plan[start])
            if modes[mode].is_chain_based and not is_at_hand:
                continue
            options += 1
            if replaces_choice(options, key, options):
                chosen_start = start
                chosen_end = end
                chosen_mode = mode

    for step in plan[chosen_start:chosen_end]:
        step.mode = chosen_mode


@inlined
def _subtour_start(plan: Records, end: int, enclosed: int) -> int:
    """The last earlier activity at the same location that lies in no closed subtour, or -1."""
    for start in range(end - 1, -1, -1):
        if not enclosed & (1 << start) and _location(plan[start]) == _location(plan[end]):
            return start
    return -1


@inlined
def _location(step: Records) -> int:
    """A number for an activity's facility, or else for its link. Facilities get negative ones."""
    return int(step.link if step.facility < 0 else -1 - step.facility)


@inlined
def _vehicle_location(steps: Records, mode: int) -> int:
    """Where a vehicle is after these steps: where it was last taken, or else where they began."""
    for position in range(len(steps) - 1, 0, -1):
        if steps[position - 1].mode == mode:
            return _location(steps[position])
    return _location(steps[0])


@inner
def _may_change(subtour: Records, modes: Records) -> bool:
    """Whether all its modes are open to choice, and each vehicle ends where it was first taken."""
    modes_seen = 0
    for position in range(len(subtour) - 1):
        mode = subtour[position].mode
        if not modes[mode].for_subtours:
            return False
        is_first_use = not modes_seen & (1 << mode)
        is_brought_back = _vehicle_location(subtour, mode) == _location(subtour[position])
        if modes[mode].is_chain_based and is_first_use and not is_brought_back:
            return False
        modes_seen |= 1 << mode
    return True
