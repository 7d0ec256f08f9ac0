"""MATSim transit schedules."""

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
    """One route of a line. Its times count from each departure."""

    line: str
    stops: Ints
    arrive_s: Floats
    depart_s: Floats
    along_m: Floats
    departures_s: Floats  # In order.
    links: Ints
    boards: Bools  # Whether one may get on at each stop.
    alights: Bools


@dataclass(frozen=True)
class Schedule:
    stop_xy: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    services: list[Service] = field(default_factory=list)
    transfers_s: dict[tuple[int, int], float] = field(default_factory=dict)  # From stop to stop.
    chains_departures: bool = False  # Whether a vehicle goes on as another with its passengers.


def read_schedule(source: Source, roads: Network) -> Schedule:
    tree, place = read_tree(source, "transitSchedule"), ""
    stated_crs = tree.findtext(f"attributes/attribute[@name='{CRS_ATTRIBUTE}']", "")
    require_same_crs(source, stated_crs, roads.crs)
    with reading(source, lambda: place):
        stops = [stop.attrib for stop in tree.iter("stopFacility")]
        xy = np.array([(number(stop["x"]), number(stop["y"])) for stop in stops]).reshape(-1, 2)
        _check_places(stops, xy, roads)
        index = {stop["id"]: position for position, stop in enumerate(stops)}
        on_link = [roads.find(stop["linkRefId"]) if "linkRefId" in stop else -1 for stop in stops]
        services = []
        for line in tree.iter("transitLine"):
            for route in line.iter("transitRoute"):
                place = f"line {line.attrib['id']}, route {route.attrib['id']}"
                if len(route.findall("routeProfile/stop")) > 1:  # Any other takes nobody anywhere.
                    services.append(_service(line.attrib["id"], route, index, xy, on_link, roads))
        place = "minimalTransferTimes"
        transfers_s = dict(_transfer(relation.attrib, index) for relation in tree.iter("relation"))
    if not services:
        raise source.error("the schedule has no routes with two or more stops.")
    return Schedule(xy, services, transfers_s, tree.find(".//chainedDeparture") is not None)


def _check_places(stops: list[Attributes], xy: Floats, roads: Network) -> None:
    """Nobody would walk to a misplaced stop, so its lines would run empty."""
    lowest = roads.xy.min(axis=0) - _FAR_M
    highest = roads.xy.max(axis=0) + _FAR_M
    if len(xy) and not ((xy > lowest) & (xy < highest)).all(axis=1).any():
        raise ValueError(
            f"every stop lies over {_FAR_M // 1000} km from the network. "
            "Are the schedule and the network in one coordinate system?",
        )
    if stray := find_stray_point(xy, roads.crs, among=roads.xy):
        raise ValueError(f"stop {stops[stray.position]['id']} {stray.problem}")


def _transfer(relation: Attributes, index: dict[str, int]) -> tuple[tuple[int, int], float]:
    start, end = relation["fromStop"], relation["toStop"]
    for stop in (start, end):
        if stop not in index:
            raise ValueError(f"stop {stop} is not among the stops.")
    transfer_s = seconds(relation["transferTime"])
    if not transfer_s >= 0:
        raise ValueError(f"the time from stop {start} to {end} must be 0 seconds or more.")
    return (index[start], index[end]), transfer_s


def _service(
    line: str, route: Element, index: dict[str, int], xy: Floats, on_link: list[int], roads: Network
) -> Service:
    calls = [call.attrib for call in route.iter("stop")]
    if unknown := [call["refId"] for call in calls if call["refId"] not in index]:
        raise ValueError(f"stop {unknown[0]} is not among the stops.")
    stops = np.array([index[call["refId"]] for call in calls], int)
    times = np.array(
        [[seconds(call.get(key)) for key in ("arrivalOffset", "departureOffset")] for call in calls]
    )
    if not (np.diff(np.where(np.isnan(times), times[:, ::-1], times).ravel()) >= 0).all():
        raise ValueError("each of its stops needs a time that is no earlier than the last.")
    arrive_s, depart_s = np.fmin(*times.T), np.fmax(*times.T)
    links = [roads.find(link.attrib["refId"]) for link in route.iter("link")]
    driven_m, at, along_m = np.cumsum(roads.length_m[links]), 0, list[float]()
    for stop in stops:
        at = links.index(on_link[stop], at) if on_link[stop] in links[at:] else len(links)
        along_m.append(driven_m[at] if at < len(links) else math.nan)
    straight_m = np.append(0, np.cumsum(np.hypot(*np.diff(xy[stops], axis=0).T)))
    departures_s = np.sort(
        [seconds(departure.attrib["departureTime"]) for departure in route.iter("departure")]
    )
    along = straight_m if math.isnan(along_m[-1]) else np.array(along_m)
    boards = np.array([call.get("allowBoarding") != "false" for call in calls])
    alights = np.array([call.get("allowAlighting") != "false" for call in calls])
    return Service(
        line,
        stops,
        arrive_s,
        depart_s,
        along,
        departures_s,
        np.array(links, int),
        boards,
        alights,
    )
