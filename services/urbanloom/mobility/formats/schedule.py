"""Reads MATSim's transit schedules."""

import math
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np

from urbanloom.arrays import Bools, Floats, Ints
from urbanloom.formats.source import Source
from urbanloom.formats.strays import find_stray_point
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE, require_same_crs
from urbanloom.mobility.formats.markup import Attributes, number, read_tree, reading, seconds
from urbanloom.mobility.network import Network

_FAR_M = 50_000


@dataclass(frozen=True)
class Service:
    """One route of a transit line, with all its departures."""

    line: str
    stops: Ints  # The positions of the stops at which it calls, in order.
    arrive_s: Floats  # At each of those, in seconds after a departure.
    depart_s: Floats
    along_m: Floats  # How far along the route each lies.
    departures_s: Floats  # In seconds after midnight, in order.
    links: Ints
    boards: Bools  # Whether one may get on at each stop.
    alights: Bools  # Whether one may get off.


@dataclass(frozen=True)
class Schedule:
    stop_xy: Floats = field(default_factory=lambda: np.zeros((0, 2)))  # In metres.
    services: list[Service] = field(default_factory=list)
    transfers_s: dict[tuple[int, int], float] = field(default_factory=dict)  # From stop to stop.
    chains_departures: bool = False  # Whether a vehicle goes on as another with its passengers.


@dataclass(frozen=True)
class _Stops:
    index: dict[str, int]
    xy: Floats
    links: list[int]  # Or -1.

    def find(self, stop_id: str) -> int:
        if stop_id not in self.index:
            raise ValueError(f"stop {stop_id} is not among the stops.")
        return self.index[stop_id]


def read_schedule(source: Source, network: Network) -> Schedule:
    """Read and check a schedule. A route with under two stops carries nobody, and is left out."""
    tree = read_tree(source, "transitSchedule")
    stated_crs = tree.findtext(f"attributes/attribute[@name='{CRS_ATTRIBUTE}']", "")
    require_same_crs(source, stated_crs, network.crs)

    place = ""
    services = []
    with reading(source, lambda: place):
        stops = _read_stops(tree, network)
        for line in tree.iter("transitLine"):
            for route in line.iter("transitRoute"):
                place = f"line {line.attrib['id']}, route {route.attrib['id']}"
                if len(route.findall("routeProfile/stop")) > 1:
                    services.append(_read_route(line.attrib["id"], route, stops, network))

        place = "minimalTransferTimes"
        transfers_s = dict(_transfer(relation.attrib, stops) for relation in tree.iter("relation"))

    if not services:
        raise source.error("the schedule has no routes with two or more stops.")
    chains_departures = tree.find(".//chainedDeparture") is not None
    return Schedule(stops.xy, services, transfers_s, chains_departures)


def _read_stops(tree: Element, network: Network) -> _Stops:
    stops = [stop.attrib for stop in tree.iter("stopFacility")]
    xy = np.array([(number(stop["x"]), number(stop["y"])) for stop in stops]).reshape(-1, 2)
    _check_places(stops, xy, network)

    index = {stop["id"]: position for position, stop in enumerate(stops)}
    links = [network.find(stop["linkRefId"]) if "linkRefId" in stop else -1 for stop in stops]
    return _Stops(index, xy, links)


def _check_places(stops: list[Attributes], xy: Floats, network: Network) -> None:
    """Nobody would walk to a misplaced stop, so its lines would run empty."""
    lowest = network.xy.min(axis=0) - _FAR_M
    highest = network.xy.max(axis=0) + _FAR_M
    is_near = ((xy > lowest) & (xy < highest)).all(axis=1)
    if stops and not is_near.any():
        raise ValueError(
            f"every stop lies over {_FAR_M // 1000} km from the network. "
            "Are the schedule and the network in one coordinate system?"
        )

    stray = find_stray_point(xy, network.crs, among=network.xy)
    if stray:
        raise ValueError(f"stop {stops[stray.position]['id']} {stray.problem}")


def _transfer(relation: Attributes, stops: _Stops) -> tuple[tuple[int, int], float]:
    start_id = relation["fromStop"]
    end_id = relation["toStop"]
    pair = (stops.find(start_id), stops.find(end_id))

    transfer_s = seconds(relation["transferTime"])
    if math.isnan(transfer_s) or transfer_s < 0:
        raise ValueError(f"the time from stop {start_id} to {end_id} must be 0 seconds or more.")
    return pair, transfer_s


def _read_route(line: str, route: Element, stops: _Stops, network: Network) -> Service:
    calls = [call.attrib for call in route.iter("stop")]
    called_stops = np.array([stops.find(call["refId"]) for call in calls], int)
    arrive_s, depart_s = _call_times(calls)
    links = [network.find(link.attrib["refId"]) for link in route.iter("link")]
    departures = [departure.attrib["departureTime"] for departure in route.iter("departure")]

    return Service(
        line=line,
        stops=called_stops,
        arrive_s=arrive_s,
        depart_s=depart_s,
        along_m=_distances_along(called_stops, links, stops, network),
        departures_s=np.sort([seconds(departure) for departure in departures]),
        links=np.array(links, int),
        boards=np.array([call.get("allowBoarding") != "false" for call in calls]),
        alights=np.array([call.get("allowAlighting") != "false" for call in calls]),
    )


def _call_times(calls: list[Attributes]) -> tuple[Floats, Floats]:
    """The arrival and the departure at each stop. Where only one is stated, it is both."""
    stated_arrive_s = np.array([seconds(call.get("arrivalOffset")) for call in calls])
    stated_depart_s = np.array([seconds(call.get("departureOffset")) for call in calls])
    arrive_s = np.where(np.isnan(stated_arrive_s), stated_depart_s, stated_arrive_s)
    depart_s = np.where(np.isnan(stated_depart_s), stated_arrive_s, stated_depart_s)

    in_sequence = np.column_stack([arrive_s, depart_s]).ravel()
    if not (np.diff(in_sequence) >= 0).all():
        raise ValueError("each of its stops needs a time that is no earlier than the last.")
    return arrive_s, depart_s


def _distances_along(
    called_stops: Ints, links: list[int], stops: _Stops, network: Network
) -> Floats:
    """Metres along the route's links, or along straight lines if those miss a stop."""
    positions = []
    position = 0
    for stop in called_stops:
        if stops.links[stop] not in links[position:]:
            hops_m = np.hypot(*np.diff(stops.xy[called_stops], axis=0).T)
            return np.append(0, np.cumsum(hops_m))
        position = links.index(stops.links[stop], position)
        positions.append(position)
    return np.asarray(np.cumsum(network.length_m[links])[positions])
