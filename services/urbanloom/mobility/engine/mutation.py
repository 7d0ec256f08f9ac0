"""New plans from old: other times and other modes."""

import math

from urbanloom.arrays import Records
from urbanloom.mobility.engine import random_streams
from urbanloom.mobility.engine.kernels import inlined, inner


@inner
def shift_times(
    plan: Records, range_s: float, latest_s: float, durations_too: bool, key: int
) -> None:
    for position in range(len(plan)):
        step = plan[position]
        if not math.isnan(step.end_s):
            step.end_s = min(
                max(step.end_s + int((2 * random_streams.uniform(key, position) - 1) * range_s), 0),
                latest_s,
            )
        if durations_too and not math.isnan(step.duration_s):
            step.duration_s = max(
                step.duration_s
                + int((2 * random_streams.uniform(key, -2 - position) - 1) * range_s),
                0,
            )


@inner
def change_mode(plan: Records, modes: Records, barred: int, one_trip: bool, key: int) -> None:
    """Another mode for the whole day, or for one trip."""
    first = random_streams.one_of(len(plan) - 1, key, 0) if one_trip else 0
    chosen, options = plan[first].mode, 0
    for mode in range(len(modes)):
        if modes[mode].for_days and mode != plan[first].mode and mode != barred:
            options += 1
            chosen = mode if random_streams.one_of(options, key, options) == 0 else chosen
    for step in plan[first : first + 1 if one_trip else len(plan) - 1]:
        step.mode = chosen


@inner
def change_subtour_mode(plan: Records, modes: Records, barred: int, key: int) -> None:
    """Another mode for trips that end where they began, such that no car or bike is left behind or conjured up."""
    options, choice, enclosed = (
        0,
        (0, 0, 0),
        0,
    )  # Bit t of `enclosed`: trip t is in a subtour that has closed.
    for end in range(1, len(plan)):
        start = end - 1
        while start >= 0 and (enclosed >> start & 1 or _place(plan[start]) != _place(plan[end])):
            start -= 1
        if start < 0:
            continue
        enclosed |= (1 << end) - (1 << start)
        if not _may_change(plan[start : end + 1], modes):
            continue
        for mode in range(len(modes)):
            at_hand = not modes[mode].needs_return or _left_at(plan[: start + 1], mode) == _place(
                plan[start]
            )
            if modes[mode].for_subtours and at_hand and mode != plan[start].mode and mode != barred:
                options += 1
                choice = (
                    (start, end, mode)
                    if random_streams.one_of(options, key, options) == 0
                    else choice
                )
    for step in plan[choice[0] : choice[1]]:
        step.mode = choice[2]


@inlined
def _place(step: Records) -> int:
    return int(step.link if step.facility < 0 else -1 - step.facility)


@inlined
def _left_at(steps: Records, mode: int) -> int:
    """Where a vehicle is after these steps: where it was last taken, or else where they began."""
    for position in range(len(steps) - 1, 0, -1):
        if steps[position - 1].mode == mode:
            return _place(steps[position])
    return _place(steps[0])


@inner
def _may_change(subtour: Records, modes: Records) -> bool:
    seen = 0
    for position in range(len(subtour) - 1):
        mode = subtour[position].mode
        strays = modes[mode].needs_return and _left_at(subtour, mode) != _place(subtour[position])
        if not modes[mode].for_subtours or (strays and not seen >> mode & 1):
            return False
        seen |= 1 << mode
    return True
