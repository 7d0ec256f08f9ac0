"""MATSim transit schedules."""

import math
from dataclasses import dataclass, field
from xml.etree.ElementTree import Element

import numpy as np

from urbanloom.geo.arrays import Floats, Ints
from urbanloom.geo.source import Source
from urbanloom.mobility.formats.markup import number, read_tree, reading, seconds
from urbanloom.mobility.roads import Roads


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


@dataclass(frozen=True)
class Schedule:
    stop_xy: Floats = field(default_factory=lambda: np.zeros((0, 2)))
    services: list[Service] = field(default_factory=list)


def read_schedule(source: Source, roads: Roads) -> Schedule:
    tree, place = read_tree(source, "transitSchedule"), ""
    with reading(source, lambda: place):
        stops = [stop.attrib for stop in tree.iter("stopFacility")]
        xy = np.array([(number(stop["x"]), number(stop["y"])) for stop in stops]).reshape(-1, 2)
        index = {stop["id"]: position for position, stop in enumerate(stops)}
        on_link = [roads.find(stop["linkRefId"]) if "linkRefId" in stop else -1 for stop in stops]
        services = []
        for line in tree.iter("transitLine"):
            for route in line.iter("transitRoute"):
                place = f"line {line.attrib['id']}, route {route.attrib['id']}"
                services.append(_service(line.attrib["id"], route, index, xy, on_link, roads))
    if not services:
        raise source.error("the schedule has no routes.")
    return Schedule(xy, services)


def _service(line: str, route: Element, index: dict[str, int], xy: Floats, on_link: list[int], roads: Roads) -> Service:
    calls = [call.attrib for call in route.iter("stop")]
    if unknown := [call["refId"] for call in calls if call["refId"] not in index]:
        raise ValueError(f"stop {unknown[0]} is not among the stops.")
    stops = np.array([index[call["refId"]] for call in calls], int)
    times = np.array([[seconds(call.get(key)) for key in ("arrivalOffset", "departureOffset")] for call in calls])
    if len(calls) < 2 or not (np.diff(np.where(np.isnan(times), times[:, ::-1], times).ravel()) >= 0).all():
        raise ValueError("it needs two or more stops, each with a time that is no earlier than the last.")
    arrive_s, depart_s = np.fmin(*times.T), np.fmax(*times.T)
    links = [roads.find(link.attrib["refId"]) for link in route.iter("link")]
    driven_m, at, along_m = np.cumsum(roads.length_m[links]), 0, list[float]()
    for stop in stops:
        at = links.index(on_link[stop], at) if on_link[stop] in links[at:] else len(links)
        along_m.append(driven_m[at] if at < len(links) else math.nan)
    straight_m = np.append(0, np.cumsum(np.hypot(*np.diff(xy[stops], axis=0).T)))
    departures_s = np.sort([seconds(departure.attrib["departureTime"]) for departure in route.iter("departure")])
    along = straight_m if math.isnan(along_m[-1]) else np.array(along_m)
    return Service(line, stops, arrive_s, depart_s, along, departures_s, np.array(links, int))
