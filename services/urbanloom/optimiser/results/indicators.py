"""What a scenario compares: the mean walk and its exposures, and the walk from each origin.

Building can only open routes. So every mean here is over the trips that have a route before the
changes, which are the same trips in a scenario and in its baseline. A trip that a change connects
would otherwise read as a longer mean walk, or, with the search's penalty, as a huge saving.
"""

from dataclasses import dataclass

import geopandas as gpd
import numpy as np

from urbanloom.arrays import Bools, Floats
from urbanloom.city.decibels import to_decibels
from urbanloom.city.indicators import Measure
from urbanloom.optimiser.evaluation.evaluator import UNREACHABLE
from urbanloom.optimiser.scoring import PlanScores
from urbanloom.routing.walking.costs import EFFORT, WALK

# The title and unit of each exposure's mean level, and the least change in it that matters.
_EXPOSURES = {
    "noise": ("Noise on walks", "dB", 0.1),
    "air": ("Pollution on walks", "µg/m³", 0.05),
    "heat": ("Heat on walks", "°C", 0.02),
}
_LEAST_CHANGE_S = 1.0
_LEAST_CHANGE_PCT = 0.01


@dataclass(frozen=True)
class TripsAfterChanges:
    """The evaluator's trips, in the city after its changes.

    Attributes:
        scores: The scores that they belong to.
        measures: Of each trip, (trips, `evaluator.names`).
        had_route: Whether each trip had a route before the changes.
    """

    scores: PlanScores
    measures: Floats
    had_route: Bools

    @classmethod
    def of(cls, scores: PlanScores) -> "TripsAfterChanges":
        evaluator = scores.evaluator
        before = evaluator.today.trip_measures.reshape(-1, len(evaluator.names))
        after = evaluator.routes(scores.built).measures if scores.built else before
        return cls(scores, after, had_route=before[:, UNREACHABLE] == 0)

    @property
    def has_route(self) -> Bools:
        return np.asarray(self.measures[:, UNREACHABLE] == 0)


def walk_indicators(trips: TripsAfterChanges) -> list[Measure]:
    """Works out the indicators of the walks.

    The mean level of an exposure is its mean dose over the mean time of a walk. For noise the dose
    is sound energy times time, so that the level is the equivalent continuous level, Leq.

    Args:
        trips: The trips after the changes.

    Returns:
        The mean walk and effort, each exposure's mean level, the share of trips with no route and
        the cost of what is built.
    """
    demand = trips.scores.evaluator.trips.demand.ravel()
    cut_off_before = float(demand[~trips.had_route].sum())
    cut_off_after = float(demand[~trips.has_route].sum())

    no_route = Measure(
        name="no_route_pct",
        title="Trips with no route",
        unit="%",
        better="lower",
        value=100 * cut_off_after,
        basis="The share of the trips, by weight, for which this walker has no route.",
        least_change=_LEAST_CHANGE_PCT,
    )
    cost = Measure(
        name="cost_eur",
        title="Cost of what is built",
        unit="€",
        better="lower",
        value=float(trips.scores.cost_eur[0]),
        basis="The catalogue's prices with their running costs, unless a change gives its price.",
    )
    return [*_mean_walk(trips, _trips_in_the_mean(cut_off_before, cut_off_after)), no_route, cost]


def walks_by_origin(trips: TripsAfterChanges) -> gpd.GeoDataFrame:
    """Works out the mean walk from each origin.

    An origin's mean is over the destinations that it could reach before the changes. For one that
    could reach none, it is over those that it reaches after them.

    Args:
        trips: The trips after the changes.

    Returns:
        A point for each origin, with its name, its weight and walk, in minutes. That is NaN where
        there is no route.
    """
    evaluator = trips.scores.evaluator
    setting = evaluator.problem.setting
    trip, destination_share = evaluator.trips.by_origin(setting)

    was_connected = trips.had_route[trip].any(axis=1, keepdims=True)
    is_counted = np.where(was_connected, trips.had_route[trip], trips.has_route[trip])
    weight = np.where(is_counted, destination_share, 0.0)
    total_weight = np.where(is_counted.any(axis=1), weight.sum(axis=1), np.nan)
    walk_s = (weight * trips.measures[trip, WALK]).sum(axis=1) / total_weight
    effort_s = (weight * trips.measures[trip, EFFORT]).sum(axis=1) / total_weight

    origins = setting.origins
    columns = {
        "name": origins.name,
        "weight": origins.weight,
        "walk": walk_s / 60,
        "effort": effort_s / 60,
    }
    points = origins.points(setting.streets)
    return gpd.GeoDataFrame(columns, geometry=points, crs=setting.streets.crs)


def _mean_walk(trips: TripsAfterChanges, which_trips: str) -> list[Measure]:
    evaluator = trips.scores.evaluator
    walk_s = None
    effort_s = None
    levels: dict[str, float | None] = dict.fromkeys(evaluator.problem.setting.streets.exposures)
    if trips.had_route.any():
        demand = evaluator.trips.demand.ravel()[trips.had_route]
        means = np.average(trips.measures[trips.had_route], axis=0, weights=demand).tolist()
        walk_s = means[WALK]
        effort_s = means[EFFORT]
        for exposure in levels:
            level = means[evaluator.names.index(exposure)] / (walk_s or 1)
            levels[exposure] = float(to_decibels(max(level, 1))) if exposure == "noise" else level

    measures = [
        Measure(
            name="walk_s",
            title="Mean walk",
            unit="s",
            better="lower",
            value=walk_s,
            basis=f"The modelled time on each trip's best route.{which_trips}",
            least_change=_LEAST_CHANGE_S,
        ),
        Measure(
            name="effort_s",
            title="Effort of the mean walk",
            unit="s",
            better="lower",
            value=effort_s,
            basis=f"The time, with steps and steep slopes counted several times.{which_trips}",
            least_change=_LEAST_CHANGE_S,
        ),
    ]
    for exposure, level in levels.items():
        title, unit, least_change = _EXPOSURES[exposure]
        measures.append(
            Measure(
                name=f"{exposure}_on_walks",
                title=title,
                unit=unit,
                better="lower",
                value=level,
                basis=f"The mean over the time spent walking.{which_trips}",
                least_change=least_change,
                rests_on=exposure,
            )
        )
    return measures


def _trips_in_the_mean(cut_off_before: float, cut_off_after: float) -> str:
    """Sentences that say which shares of the trips a mean leaves out, if any."""
    if not cut_off_before:
        return ""
    words = f" It leaves out the {100 * cut_off_before:.3g}% of trips that have no route today."
    connected = cut_off_before - cut_off_after
    if connected > 0:
        words += (
            f" What is built gives a route to {100 * connected:.3g}% of all trips,"
            " which shows only under 'Trips with no route'."
        )
    return words
