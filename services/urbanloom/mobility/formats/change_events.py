"""MATSim's network change events: speeds, capacities and lanes that change during the day."""

from pathlib import Path

import numpy as np

from urbanloom.arrays import Records
from urbanloom.formats.source import Source
from urbanloom.mobility.formats.markup import (
    DTD_FOLDER,
    clock,
    escape,
    heading,
    number,
    read_tree,
    reading,
    seconds,
    write_gzipped,
)
from urbanloom.mobility.network import Network

# A link's whole state from a time on. Changes are kept in order of time.
CHANGE = np.dtype(
    [("time_s", "f8"), ("link", "i8"), ("flow_per_s", "f8"), ("speed_ms", "f8"), ("lanes", "f8")]
)
NO_CHANGES = np.zeros(0, CHANGE)
_FIGURES = ("flowCapacity", "freespeed", "lanes")  # MATSim demands this order.


def read_change_events(source: Source, roads: Network) -> Records:
    events, changes = read_tree(source, "networkChangeEvents"), []
    states: dict[int, dict[str, float]] = {}
    with reading(source):
        for event in sorted(events, key=lambda event: seconds(event.attrib["startTime"])):
            for link in (roads.find(named.attrib["refId"]) for named in event.findall("link")):
                usual = roads.flow_per_s[link], roads.speed_ms[link], roads.lanes[link]
                state = states.setdefault(link, dict(zip(_FIGURES, usual, strict=True)))
                for change in (change for change in event if change.tag in _FIGURES):
                    value, old = number(change.attrib["value"]), state[change.tag]
                    new = {"absolute": value, "scaleFactor": old * value, "offset": old + value}
                    if change.attrib["type"] not in new:
                        raise ValueError(
                            f"'{change.attrib['type']}' is not a type of change, such as absolute."
                        )
                    state[change.tag] = new[change.attrib["type"]]
                if state["freespeed"] < 1e-9 or not all(
                    0 <= value < 1e15 for value in state.values()
                ):
                    raise ValueError(
                        f"link {roads.ids[link]} gets a speed of 0 or a value out of range, which strands cars for "
                        "good. To close streets, give closures."
                    )
                changes.append((seconds(event.attrib["startTime"]), link, *state.values()))
    return np.array(changes, CHANGE)


def write_change_events(changes: Records, roads: Network, path: Path) -> Path:
    opening = (
        f'<networkChangeEvents xmlns="{DTD_FOLDER}" xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        f'xsi:schemaLocation="{DTD_FOLDER} {DTD_FOLDER}/networkChangeEvents.xsd">\n'
    )
    events = (
        f'<networkChangeEvent startTime="{clock(time_s)}"><link refId="{escape(roads.ids[link])}"/>'
        + "".join(
            f'<{name} type="absolute" value="{value}"/>'
            for name, value in zip(_FIGURES, state, strict=True)
        )
        + "</networkChangeEvent>\n"
        for time_s, link, *state in changes.tolist()
    )
    return write_gzipped(path, [heading(), opening, *events, "</networkChangeEvents>\n"])
