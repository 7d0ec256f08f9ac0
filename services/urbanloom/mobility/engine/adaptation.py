"""How a settled day responds to changes of the streets.

Running the whole learning process again would take long, and its noise would hide most effects.
So each seed makes two days from today's plans, a control and a changed one, in three stages:

1. Every trip is routed with and without the changes, with the same random numbers. A trip whose
   two routes agree keeps today's route on both days. Any other takes one on each day.
2. Delays that the detours cause are added to the link times, and stage 1 is repeated.
3. Persons whose day has become worse may switch to another mode, place or time.

The two days then differ only in what the changes caused.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.mobility.closures import Closure, closed_links
from urbanloom.mobility.day import Day
from urbanloom.mobility.engine.agents import DayRecord
from urbanloom.mobility.engine.choice_response import choice_strategies, switch_probability
from urbanloom.mobility.engine.conditions import Conditions, copy_steps, crosses, in_slot
from urbanloom.mobility.engine.random_streams import JUNCTION, PLAN, ROUTE, SWITCH, day_key, mix
from urbanloom.mobility.engine.replanning import mutate_plans
from urbanloom.mobility.engine.rules import DRIVEN, FREE_FLOW
from urbanloom.mobility.engine.run import day_of, numbered_modes
from urbanloom.mobility.engine.strategies import KEEP_LAST, replanning_rules
from urbanloom.mobility.population import Plans
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.speed_changes import SpeedLimit, with_speed_limits

# Each person has a plan in each of these slots.
_TODAY = 0
_ROUTED_BEFORE = 1  # Routed anew without the changes.
_ROUTED_AFTER = 2  # Routed anew with them.
_CONTROL = 3
_CHANGED = 4
_SLOTS = 5

# How far the expected delays move towards the measured ones, in each round of stage 2.
_STEP_SIZES = (1 / 2, 1 / 3)
# In a sample, two cars that meet by chance delay each other. So delays are averaged over some time
# bins, and count only on a link that the changes gave or took cars, or where they are long.
_SMOOTHED_BINS = 5
_LEAST_DELAY_S = 5
_LEAST_CARS_MOVED = 20
_LONG_DELAY_S = 60


@dataclass(frozen=True, eq=False)
class PairedDays:
    """Two days that differ only by the changes, and the difference of their mean scores."""

    control: Day
    changed: Day
    score_change: float | None = None


class Adaptation:
    """Makes paired days for one set of changes.

    Args:
        today: A scenario that a run has left, with each person's selected plan alone.
        closures: The closures that the changes add.
        limits: The speed limits that they add.
        standing: Any closures that hold today too.
        seed: The seed of today's run.
        replans: Whether persons may switch their modes, places and times.
    """

    def __init__(
        self,
        today: Scenario,
        closures: Sequence[Closure],
        limits: Sequence[SpeedLimit],
        *,
        standing: Sequence[Closure] = (),
        seed: int,
        replans: bool = True,
    ) -> None:
        self._today = today
        self._modes = numbered_modes(today, int(replans))
        self._rules = replanning_rules(today, self._modes, 1) if replans else None
        self._before = Conditions(today, standing, self._modes)
        changed = with_speed_limits(today, limits)
        self._after = Conditions(changed, [*standing, *closures], self._modes)

        is_cut_off = np.diff(self._after.world.parking.first) > 0
        self._is_barred = closed_links(closures, today.roads) | is_cut_off
        self._is_slowed = (self._after.free_flow_s > self._before.free_flow_s).any(axis=0)
        self._attracts = any(limit.is_raised for limit in limits)
        changes: list[Closure | SpeedLimit] = [*closures, *limits]
        self._is_timed = not all(change.lasts_all_day for change in changes)

        plans = today.population.plans
        self._person = plans.person
        self._has_trip = plans.in_use(trips=True)[_TODAY]
        self._kind = self._before.world.modes["kind"][plans.steps["mode"][_TODAY]]
        record = self._before.simulate(plans, _TODAY, self._key(seed, JUNCTION))
        self._usual_delay_s = self._before.delays_s(record)
        self._before.expect_delays(self._usual_delay_s)

    def paired_days(self, seed: int) -> PairedDays:
        """The control day and the changed day for a seed."""
        junction_key = self._key(seed, JUNCTION)
        route_key = self._key(seed, ROUTE)
        plans = self._fresh_plans()
        everyone = np.ones(len(plans.count), bool)
        plans = self._before.route(plans, _ROUTED_BEFORE, everyone, route_key)
        copy_steps(plans, _ROUTED_BEFORE, _ROUTED_AFTER)

        self._after.expect_delays(self._usual_delay_s)
        plans = self._after.route(plans, _ROUTED_AFTER, self._touched_persons(plans), route_key)
        self._adopt_routes(plans)
        plans = self._avoid_new_delays(plans, junction_key, route_key)
        if self._rules:
            plans = self._switch_plans(plans, seed)

        control, control_score = self._day(self._before, plans, _CONTROL, junction_key)
        changed, changed_score = self._day(self._after, plans, _CHANGED, junction_key)
        return PairedDays(control, changed, changed_score - control_score)

    def _key(self, seed: int, purpose: int) -> int:
        """With today's seed, junctions draw just as they did today."""
        return day_key(seed, self._today.iterations_done, purpose)

    def _fresh_plans(self) -> Plans:
        """Today's plans in every slot, with room for the routes that will be made."""
        plans = self._today.population.plans.with_slots(_SLOTS)
        for slot in range(1, _SLOTS):
            copy_steps(plans, _TODAY, slot)
        plans.length[:] = plans.length[_TODAY]
        plans.count[:] = _SLOTS
        return plans._replace(routes=np.resize(plans.routes, 6 * len(plans.routes)))

    def _persons_with(self, rows: Bools) -> Bools:
        persons = np.zeros(len(self._today.population), bool)
        persons[self._person[rows & self._has_trip]] = True
        return persons

    def _touched_persons(self, plans: Plans) -> Bools:
        """Those whose routes the changes can alter. A best route that they spare stays the best."""
        if self._attracts:
            return self._persons_with(self._has_trip)
        rows = crosses(plans, self._is_barred | self._is_slowed, [_ROUTED_BEFORE])
        if self._is_slowed.any():
            rows |= self._kind == FREE_FLOW
        return self._persons_with(rows)

    def _adopt_routes(self, plans: Plans) -> None:
        """Make the two days' plans: today's, but for the trips that respond to the changes."""
        before = plans.steps[_ROUTED_BEFORE]
        after = plans.steps[_ROUTED_AFTER]
        responds = before["distance_m"] != after["distance_m"]
        responds |= before["links"] != after["links"]
        responds |= (self._kind != DRIVEN) & (before["travel_s"] != after["travel_s"])
        responds |= crosses(plans, self._is_barred, [_TODAY, _ROUTED_BEFORE, _ROUTED_AFTER])

        for routed, slot in ((_ROUTED_BEFORE, _CONTROL), (_ROUTED_AFTER, _CHANGED)):
            copy_steps(plans, _TODAY, slot)
            copy_steps(plans, routed, slot, responds & self._has_trip)

    def _avoid_new_delays(self, plans: Plans, junction_key: int, route_key: int) -> Plans:
        """Stage 2, by the method of successive averages on the link times."""
        control = self._before.simulate(plans, _CONTROL, junction_key)
        control_delay_s = self._before.delays_s(control)
        control_cars = self._cars(control)
        expected_s = np.zeros_like(control_delay_s)

        for step_size in _STEP_SIZES:
            changed = self._after.simulate(plans, _CHANGED, junction_key)
            added_s = _lasting_delays(
                self._after.delays_s(changed) - control_delay_s, self._cars(changed) - control_cars
            )
            step_s = step_size * (added_s - expected_s)
            is_slower = step_s.max(axis=0) >= _LEAST_DELAY_S
            is_quicker = step_s.min(axis=0) <= -_LEAST_DELAY_S
            if not (is_slower | is_quicker).any():
                break

            # Drivers leave a link that has become slower, and may return to one that is quicker.
            expected_s += step_s
            self._after.expect_delays(self._usual_delay_s + expected_s)
            rows = crosses(plans, is_slower, [_ROUTED_AFTER])
            has_left = ~crosses(plans, is_quicker, [_ROUTED_AFTER])
            rows |= has_left & crosses(plans, is_quicker, [_ROUTED_BEFORE])
            plans = self._after.route(plans, _ROUTED_AFTER, self._persons_with(rows), route_key)
            self._adopt_routes(plans)
        return plans

    def _cars(self, record: DayRecord) -> Ints:
        return np.bincount(record.link, minlength=len(self._today.roads))

    def _switch_plans(self, plans: Plans, seed: int) -> Plans:
        """Stage 3. One alternative after another overwrites the two slots of routed plans."""
        assert self._rules
        beta = self._rules.beta
        undecided = np.ones(len(plans.count), bool)
        today_before = self._before.expected_scores(plans, _ROUTED_BEFORE, undecided)
        today_after = self._after.expected_scores(plans, _ROUTED_AFTER, undecided)

        # Unless the alternative gains, nobody's chance to switch is greater than this. So most
        # persons' draws show at once that they stay, and their alternatives need no routes.
        greatest_chance = -np.expm1(beta * np.minimum(today_after - today_before, 0))
        if self._attracts:
            greatest_chance[:] = 1

        random = np.random.default_rng(self._key(seed, SWITCH))
        route_key = self._key(seed, ROUTE)
        subpopulation = self._after.world.subpopulation
        strategies = choice_strategies(self._rules, subpopulation, with_times=self._is_timed)
        for dimension, kinds in enumerate(strategies):
            draws = random.random(len(undecided))
            plan_key = mix(self._key(seed, PLAN), dimension)
            may_switch = undecided & (draws < greatest_chance)
            persons = self._draw_alternative(plans, kinds, may_switch, plan_key)
            copy_steps(plans, _ROUTED_AFTER, _ROUTED_BEFORE)
            plans = self._before.route(plans, _ROUTED_BEFORE, persons, route_key)
            plans = self._after.route(plans, _ROUTED_AFTER, persons, route_key)

            lead_before = today_before - self._before.expected_scores(
                plans, _ROUTED_BEFORE, persons
            )
            lead_after = today_after - self._after.expected_scores(plans, _ROUTED_AFTER, persons)
            probability = switch_probability(lead_before[persons], lead_after[persons], beta)
            switches = persons.copy()
            switches[persons] = draws[persons] < probability
            copy_steps(plans, _ROUTED_AFTER, _CHANGED, switches[self._person])
            undecided &= ~switches
        return plans

    def _draw_alternative(self, plans: Plans, kinds: Ints, persons: Bools, key: int) -> Bools:
        """Put a mutation of today's plan in _ROUTED_AFTER. Returns whose plans really differ."""
        assert self._rules
        copy_steps(plans, _TODAY, _ROUTED_AFTER)
        kinds = np.where(persons, kinds, KEEP_LAST)
        mutate_plans(self._after.world, in_slot(plans, _ROUTED_AFTER), self._rules, kinds, key)

        today = plans.steps[_TODAY]
        mutated = plans.steps[_ROUTED_AFTER]
        differs = (today["mode"] != mutated["mode"]) | (today["link"] != mutated["link"])
        for time in ("end_s", "duration_s"):
            differs |= abs(today[time] - mutated[time]) > 0
        return self._persons_with(differs)

    def _day(self, conditions: Conditions, plans: Plans, slot: int, key: int) -> tuple[Day, float]:
        """A simulated day and its mean score."""
        record = conditions.simulate(plans, slot, key)
        scores, stuck = conditions.score(plans, slot, record)
        return day_of(record, self._today.population, self._modes, stuck), float(scores.mean())


def _lasting_delays(added_s: Floats, added_cars: Ints) -> Floats:
    """Of the differences in delay by time bin and link, those that chance does not explain."""
    smoothed_s = uniform_filter1d(added_s, _SMOOTHED_BINS, axis=0)
    least_s = np.where(abs(added_cars) >= _LEAST_CARS_MOVED, _LEAST_DELAY_S, _LONG_DELAY_S)
    return np.where(abs(smoothed_s) >= least_s, smoothed_s, 0)
