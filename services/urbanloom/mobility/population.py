"""Persons, and the day plans that each remembers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints, Objects, Records, ranges

UNROUTED = -1

# One step of a plan: an activity, and the trip that leaves it.
STEP = np.dtype(
    [
        ("x", "f8"),  # The activity's place, in metres.
        ("y", "f8"),
        ("distance_m", "f8"),
        ("route", "i8"),  # Where the trip's links, from start to end, begin in Plans.routes.
        ("links", "i4"),  # How many they are: 0 off the network, or UNROUTED.
        ("link", "i4"),  # The activity's.
        ("facility", "i4"),  # Or -1.
        ("end_s", "f4"),  # NaN if not stated, as are the next two.
        ("duration_s", "f4"),
        ("travel_s", "f4"),  # Like distance_m, it leaves out the walks.
        ("access_s", "f4"),  # The walk to the start link. NaN if there is none.
        ("access_m", "f4"),
        ("egress_s", "f4"),  # The walk from the end link.
        ("egress_m", "f4"),
        ("taste", "f4"),  # What the place adds to the plan's score, in utils.
        ("activity", "i2"),
        ("mode", "i2"),
    ],
    align=True,
)


class Plans(NamedTuple):
    """Everyone's plans, in arrays that the kernels can change in place.

    Each person has some slots, of which the first `count[person]` hold a plan, and a range of
    rows that is long enough for the longest. The plan in a slot is

        steps[slot, row[person] : row[person] + length[slot, person]]
    """

    row: Ints  # Each person's first row, and then the number of rows.
    steps: Records  # Shape (slots, rows), with the dtype STEP.
    length: Ints  # Shape (slots, persons).
    score: Floats  # In utils, with shape (slots, persons). NaN until the plan is tried.
    count: Ints  # type: ignore[assignment]
    selected: Ints  # The slot of the plan that each person follows.
    routes: Ints  # Links, end to end. Plans share routes, so none is ever changed in place.
    routes_used: Ints  # One number: how much of `routes` is filled.

    def with_slots(self, slots: int) -> "Plans":
        """A copy with room for at least this many plans a person."""

        def widened(by_slot: Records) -> Records:
            wide = np.zeros((max(slots, len(by_slot)), by_slot.shape[1]), by_slot.dtype)
            wide[: len(by_slot)] = by_slot
            return wide

        return Plans(
            row=self.row,
            steps=widened(self.steps),
            length=widened(self.length),
            score=widened(self.score),
            count=self.count.copy(),
            selected=self.selected.copy(),
            routes=self.routes.copy(),
            routes_used=self.routes_used.copy(),
        )

    @property
    def person(self) -> Ints:
        """The person of each row."""
        return np.repeat(np.arange(len(self.count)), np.diff(self.row))

    def in_use(self, *, trips: bool = False) -> Bools:
        """By slot and row, the steps that belong to a plan. With `trips`, all but its last."""
        person = self.person
        position = np.arange(len(person)) - self.row[person]
        slot = np.arange(len(self.steps))[:, None]
        length = self.length - 1 if trips else self.length
        return np.asarray((slot < self.count[person]) & (position < length[:, person]))


@dataclass(frozen=True, eq=False)
class Population:
    """Persons with their plans. A step refers to activities, modes and facilities by position."""

    ids: Objects
    attributes: list[dict[str, tuple[str, str]]]  # Each person's: the value and Java class by name.
    activities: list[str]
    modes: list[str]
    facilities: Objects  # Their ids.
    plans: Plans
    beyond_builtin: tuple[str, ...] = ()  # What the file holds that only MATSim itself can run.

    def __len__(self) -> int:
        return len(self.ids)

    def attribute(self, name: str) -> Objects:
        """Each person's value of an attribute, or "" if they lack it."""
        stated = [attributes.get(name, ("", "")) for attributes in self.attributes]
        return np.array([value for value, _java_class in stated], object)

    def having(self, plans: Plans, modes: list[str]) -> "Population":
        """The same persons with other plans."""
        return replace(self, plans=plans, modes=modes)


def gather_plans(
    steps: Records, length: Ints, score: Floats, count: Ints, selected: Ints, routes: Ints
) -> Plans:
    """Lay a list of plans out in slots and rows.

    Args:
        steps: The steps of every plan end to end, in order of person.
        length: How many steps each plan has.
        score: Each plan's score in utils, or NaN.
        count: How many plans each person has.
        selected: Which of their plans each person follows, from 0.
        routes: The links to which the steps' field `route` points.

    Returns:
        The same plans, with as many slots as anyone needs.
    """
    person = np.repeat(np.arange(len(count)), count)
    first_plan = np.cumsum(count) - count
    slot = np.arange(len(person)) - first_plan[person]

    length_table = np.zeros((count.max(), len(count)), np.int32)
    length_table[slot, person] = length
    score_table = np.full(length_table.shape, np.nan)
    score_table[slot, person] = score

    row = np.append(0, np.cumsum(length_table.max(axis=0)))
    step_table = np.zeros((count.max(), row[-1]), STEP)
    step_table[np.repeat(slot, length), ranges(row[person], length)] = steps

    return Plans(
        row=row,
        steps=step_table,
        length=length_table,
        score=score_table,
        count=count.astype(np.int32),
        selected=selected.astype(np.int32),
        routes=routes.astype(np.int32),
        routes_used=np.array([len(routes)]),
    )
