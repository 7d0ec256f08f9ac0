"""Persons and the day plans that each remembers."""

from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Floats, Ints, Objects, Records, ranges

UNROUTED = -1
# An activity, and the trip that leaves it.
STEP = np.dtype(
    [
        ("x", "f8"),
        ("y", "f8"),
        ("distance_m", "f8"),
        (
            "route",
            "i8",
        ),  # Where its links begin in Plans.routes, from the start link to the end link.
        ("links", "i4"),  # How many they are: 0 off the network, or UNROUTED.
        ("link", "i4"),
        ("facility", "i4"),  # Or -1.
        ("end_s", "f4"),  # NaN if not stated, as are the next two.
        ("duration_s", "f4"),
        ("travel_s", "f4"),  # Like distance_m, it leaves out the walks.
        ("access_s", "f4"),  # The walk to the start link. NaN if there is none.
        ("access_m", "f4"),
        ("egress_s", "f4"),  # The walk from the end link.
        ("egress_m", "f4"),
        ("taste", "f4"),  # What the place adds to the score. See engine/location_choice.py.
        ("activity", "i2"),
        ("mode", "i2"),
    ],
    align=True,
)


class Plans(NamedTuple):
    """Plan s of person p is steps[s, row[p] : row[p] + length[s, p]]. The first count[p] slots are in use."""

    row: Ints
    steps: Records
    length: Ints
    score: Floats  # NaN until the plan is tried.
    count: Ints  # type: ignore[assignment]
    selected: Ints
    routes: Ints  # Plans share routes, so a route is never changed in place.
    routes_used: Ints  # One number.

    def with_slots(self, slots: int) -> "Plans":
        """A copy with room for at least this many plans a person."""

        def widen(array: Records) -> Records:
            wide = np.zeros((max(slots, len(array)), array.shape[1]), array.dtype)
            wide[: len(array)] = array
            return wide

        copies = (
            array.copy() for array in (self.count, self.selected, self.routes, self.routes_used)
        )
        return Plans(self.row, widen(self.steps), widen(self.length), widen(self.score), *copies)

    @property
    def person(self) -> Ints:
        """Of each row."""
        return np.repeat(np.arange(len(self.count)), np.diff(self.row))

    def in_use(self, *, trips: bool = False) -> Records:
        """Which steps belong to a plan, or have a trip."""
        person = self.person
        position = np.arange(len(person)) - self.row[person]
        slot = np.arange(len(self.steps))[:, None]
        return (slot < self.count[person]) & (position + trips < self.length[:, person])


@dataclass(frozen=True, eq=False)
class Population:
    ids: Objects
    attributes: list[dict[str, tuple[str, str]]]  # Each person's: the value and Java class by name.
    activities: list[str]
    modes: list[str]
    facilities: Objects
    plans: Plans
    beyond_builtin: tuple[str, ...] = ()  # What the file holds that only MATSim itself can run.

    def __len__(self) -> int:
        return len(self.ids)

    def attribute(self, name: str) -> Objects:
        return np.array([stated.get(name, ("",))[0] for stated in self.attributes], object)

    def having(self, plans: Plans, modes: list[str]) -> "Population":
        return replace(self, plans=plans, modes=modes)


def gather_plans(
    steps: Records, length: Ints, score: Floats, count: Ints, selected: Ints, routes: Ints
) -> Plans:
    """From the steps of every plan end to end, each plan's length and score, and each person's number of plans."""
    person = np.repeat(np.arange(len(count)), count)
    slot = np.arange(len(person)) - (np.cumsum(count) - count)[person]
    lengths, scores = (
        np.zeros((count.max(), len(count)), np.int32),
        np.full((count.max(), len(count)), np.nan),
    )
    lengths[slot, person], scores[slot, person] = length, score
    row = np.append(0, np.cumsum(lengths.max(axis=0)))
    table = np.zeros((len(lengths), row[-1]), STEP)
    table[np.repeat(slot, length), ranges(row[person], length)] = steps
    counts, chosen = count.astype(np.int32), selected.astype(np.int32)
    return Plans(
        row,
        table,
        lengths,
        scores,
        counts,
        chosen,
        routes.astype(np.int32),
        np.array([len(routes)]),
    )
