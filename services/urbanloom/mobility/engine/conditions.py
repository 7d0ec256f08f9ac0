"""One side of a comparison: the streets as they are, or as a scenario changes them."""

from collections.abc import Sequence

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints, Records
from urbanloom.mobility.closures import Closure
from urbanloom.mobility.engine.agents import DayRecord
from urbanloom.mobility.engine.kernels import kernel
from urbanloom.mobility.engine.link_times import TravelTimeCalculator
from urbanloom.mobility.engine.paths import LinkTimes
from urbanloom.mobility.engine.qsim import run_day
from urbanloom.mobility.engine.routing import KEEP_ROUTES, REROUTE, route_plans
from urbanloom.mobility.engine.rules import DRIVEN, ROUTED
from urbanloom.mobility.engine.scoring import score_day
from urbanloom.mobility.engine.trip_routing import Router
from urbanloom.mobility.engine.world import make_world
from urbanloom.mobility.population import Plans
from urbanloom.mobility.scenario import Scenario


class Conditions:
    """Routes, simulates and scores plans under one set of closures and speeds.

    Every method takes plans of which each person's is in the same slot.
    """

    def __init__(self, scenario: Scenario, closures: Sequence[Closure], modes: list[str]) -> None:
        world = make_world(scenario, closures, modes)
        # A closure's hours must be judged by when a person really sets out.
        self.world = world._replace(traffic=world.traffic._replace(plans_with_delays=True))
        self._calculator = TravelTimeCalculator(scenario)
        self.free_flow_s = self._calculator.free_flow.seconds
        self._router = Router.on_empty_roads(
            world, self._calculator.free_flow, scenario.population.plans
        )

        # In this world cars meet no traffic, and take just the time that the router expected.
        teleported = world.modes.copy()
        teleported["kind"][teleported["kind"] == DRIVEN] = ROUTED
        self._expected_world = self.world._replace(modes=teleported)

    def expect_delays(self, delay_s: Floats) -> None:
        """Plan by the free-flow times plus these delays, by time bin and link."""
        seconds = (self.free_flow_s + np.maximum(delay_s, 0)).astype(np.float32)
        expected = LinkTimes(seconds, self._router.free_flow.bin_s)
        self._router = self._router._replace(expected=expected)

    def delays_s(self, record: DayRecord) -> Floats:
        """How much longer than on empty roads links took on a day, by time bin and link."""
        measured = self._calculator.measure(record, self.world.closures)
        return np.asarray(measured.seconds - self.free_flow_s)

    def route(self, plans: Plans, slot: int, persons: Bools, key: int) -> Plans:
        """Route some persons' plans anew. Returns the plans, as route_plans does."""
        needs = np.where(persons, REROUTE, KEEP_ROUTES).astype(np.int8)
        return route_plans(self.world, in_slot(plans, slot), self._router, needs, key)

    def simulate(self, plans: Plans, slot: int, key: int) -> DayRecord:
        return run_day(self.world, in_slot(plans, slot), key)

    def score(self, plans: Plans, slot: int, record: DayRecord) -> tuple[Floats, int]:
        """Each person's score for a day, and how many are stuck."""
        scores = np.zeros(len(plans.count))
        plans.score[slot] = np.nan
        return scores, score_day(self.world, in_slot(plans, slot), record, scores)

    def expected_scores(self, plans: Plans, slot: int, persons: Bools) -> Floats:
        """The scores if every trip took the time that was planned. Other persons get NaN."""
        # A plan of one activity has no trips, and so costs nothing to follow.
        length = np.where(persons, plans.length, 1).astype(plans.length.dtype)
        shortened = in_slot(plans, slot)._replace(length=length)
        scores, _ = self.score(shortened, slot, run_day(self._expected_world, shortened, 0))
        return np.where(persons, scores, np.nan)


def in_slot(plans: Plans, slot: int) -> Plans:
    """The same plans, with everyone's selected one in a slot."""
    return plans._replace(selected=np.full_like(plans.selected, slot))


def copy_steps(plans: Plans, source: int, target: int, rows: Bools | None = None) -> None:
    """Copy some rows, or all, from one slot to another."""
    # Numpy copies records field by field, which is far slower than copying their bytes.
    steps = plans.steps.view(np.dtype((np.void, plans.steps.itemsize)))
    np.copyto(steps[target], steps[source], where=True if rows is None else rows)


def crosses(plans: Plans, links: Bools, slots: Sequence[int]) -> Bools:
    """For each row, whether its route in any of some slots includes any of some links."""
    found = np.zeros(plans.row[-1], bool)
    for slot in slots:
        _mark_crossing(plans.steps[slot], plans.routes, links, found)
    return found


@kernel
def _mark_crossing(steps: Records, routes: Ints, links: Bools, found: Bools) -> None:
    for row in range(len(steps)):
        for position in range(steps[row].links):
            if links[routes[steps[row].route + position]]:
                found[row] = True
                break
