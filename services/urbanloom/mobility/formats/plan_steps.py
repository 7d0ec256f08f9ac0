"""Packs the steps of a plans file into arrays, a batch at a time, which bounds the memory used."""

import math
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from urbanloom.arrays import Floats, Ints, Records
from urbanloom.formats.source import Source
from urbanloom.formats.strays import StrayPoint, find_stray_point
from urbanloom.mobility.formats.routes import RouteParser, StatedRoutes
from urbanloom.mobility.network import CAR, Network
from urbanloom.mobility.population import STEP, UNROUTED

_FAR_M = 50_000
_ABSURD_M = 2_000_000  # Freight models do have trips from abroad.
_as_record = attrgetter(*STEP.names or ())


@dataclass(slots=True)
class StatedStep:
    """An activity and the trip that leaves it, as the file states them.

    The fields from `x` to `mode` are those of `STEP`, where they are explained.
    """

    person: str
    x: float  # NaN if only a link is stated.
    y: float
    link: int  # -1 if only coordinates are stated.
    facility: int
    end_s: float
    duration_s: float
    activity: int
    taste: float = 0.0
    distance_m: float = math.nan
    route: int = 0
    links: int = UNROUTED
    travel_s: float = math.nan
    access_s: float = math.nan
    access_m: float = 0.0
    egress_s: float = math.nan
    egress_m: float = 0.0
    mode: int = 0
    route_text: str | None = None  # Only for a route on the network.
    route_start: int = -1  # The link at which an access walk meets that route, if there is one.
    route_end: int = -1  # The link at which an egress walk leaves it.


class StepPacker:
    """Gathers steps as records of the dtype STEP, and their routes' links."""

    def __init__(self, source: Source, network: Network) -> None:
        self._source = source
        self._network = network
        self._route_parser = RouteParser(source, network)
        self._step_batches: list[Records] = []
        self._route_batches: list[Ints] = []

    def add(
        self, stated: list[StatedStep], activities: list[str], modes: list[str], *, by_nodes: bool
    ) -> None:
        """Pack the steps of some whole plans."""
        steps = np.array(list(map(_as_record, stated)), STEP)
        self._complete_places(steps)
        self._refuse_far_places(steps, stated, activities)

        rows = np.flatnonzero([step.route_text is not None for step in stated])
        routes = _stated_routes(steps, rows, [stated[row] for row in rows.tolist()])
        links, counts = self._route_parser.parse(routes, modes, by_nodes=by_nodes)

        earlier_links = sum(map(len, self._route_batches))
        steps["route"][rows] = earlier_links + np.cumsum(counts) - counts
        steps["links"][rows] = np.where(counts > 0, counts, UNROUTED)
        self._step_batches.append(steps)
        self._route_batches.append(links)

    def steps(self) -> Records:
        return np.concatenate(self._step_batches)

    def route_links(self) -> Ints:
        return np.concatenate(self._route_batches)

    def _complete_places(self, steps: Records) -> None:
        """Give each activity both a link and coordinates."""
        network = self._network
        lacks_xy = np.isnan(steps["x"])
        steps["x"][lacks_xy], steps["y"][lacks_xy] = network.middle[steps["link"][lacks_xy]].T

        lacks_link = steps["link"] < 0
        if lacks_link.any():
            usable = network.main_part(CAR)
            if not usable.any():  # The network has no cars at all.
                usable = np.ones(len(network), bool)
            steps["link"][lacks_link] = network.nearest(_xy(steps[lacks_link]), usable)

    def _refuse_far_places(
        self, steps: Records, stated: list[StatedStep], activities: list[str]
    ) -> None:
        xy = _xy(steps)
        away_m = np.hypot(*(xy - self._network.middle[steps["link"]]).T)
        far = np.flatnonzero(away_m > _FAR_M)
        if not len(far):
            return

        states_xy = ~np.isnan([step.x for step in stated])
        if np.median(away_m[states_xy]) > _FAR_M:
            raise self._source.error(
                f"most activities lie over {_FAR_M // 1000} km from their links. Are the plans "
                "and the network in one coordinate system?"
            )

        stray = find_stray_point(xy[far], self._network.crs, among=self._network.xy)
        if not stray and away_m.max() > _ABSURD_M:
            problem = f"lies {away_m.max() / 1000:,.0f} km from its link. Correct its coordinates."
            stray = StrayPoint(int(away_m[far].argmax()), problem)
        if stray:
            step = stated[far[stray.position]]
            raise self._source.error(
                f"the activity {activities[step.activity]} {stray.problem}", f"person {step.person}"
            )


def _stated_routes(steps: Records, rows: Ints, routed: list[StatedStep]) -> StatedRoutes:
    """A route joins its activities' links, unless walks lead to it and from it."""
    walk_start = np.array([step.route_start for step in routed], int)
    walk_end = np.array([step.route_end for step in routed], int)
    return StatedRoutes(
        texts=[step.route_text or "" for step in routed],
        start_link=np.where(walk_start >= 0, walk_start, steps["link"][rows]),
        end_link=np.where(walk_end >= 0, walk_end, steps["link"][rows + 1]),
        mode=steps["mode"][rows],
        persons=[step.person for step in routed],
    )


def _xy(steps: Records) -> Floats:
    return np.column_stack([steps["x"], steps["y"]])
