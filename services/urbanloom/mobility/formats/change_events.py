"""MATSim's network change events: speeds, capacities and lanes that change during the day."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element

import numpy as np

from urbanloom.arrays import Records
from urbanloom.formats.source import Source
from urbanloom.mobility.formats import markup
from urbanloom.mobility.formats.markup import DTD_FOLDER, clock, escape, number, seconds
from urbanloom.mobility.network import Network

# A link's whole state from a time on. Changes are kept in order of time.
CHANGE = np.dtype(
    [("time_s", "f8"), ("link", "i8"), ("flow_per_s", "f8"), ("speed_ms", "f8"), ("lanes", "f8")]
)
NO_CHANGES = np.zeros(0, CHANGE)
_QUANTITIES = ("flowCapacity", "freespeed", "lanes")  # MATSim demands this order.
_SLOWEST_MS = 1e-9
_LARGEST_VALUE = 1e15


def read_change_events(source: Source, network: Network) -> Records:
    """Read change events as absolute states, with the dtype CHANGE.

    A factor or an offset applies to the state that the link's earlier events left.
    """
    events = markup.read_tree(source, "networkChangeEvents")
    states: dict[int, dict[str, float]] = {}
    changes = []
    with markup.reading(source):
        for event in sorted(events, key=_start_s):
            for reference in event.findall("link"):
                link = network.find(reference.attrib["refId"])
                state = states.setdefault(link, _usual_state(network, link))
                _apply(event, state)
                _check_state(state, network.ids[link])
                changes.append((_start_s(event), link, *state.values()))
    return np.array(changes, CHANGE)


def _start_s(event: Element) -> float:
    return seconds(event.attrib["startTime"])


def _usual_state(network: Network, link: int) -> dict[str, float]:
    values = (network.flow_per_s[link], network.speed_ms[link], network.lanes[link])
    return dict(zip(_QUANTITIES, values, strict=True))


def _apply(event: Element, state: dict[str, float]) -> None:
    for change in event:
        if change.tag not in _QUANTITIES:
            continue
        value = number(change.attrib["value"])
        change_type = change.attrib["type"]
        if change_type == "absolute":
            state[change.tag] = value
        elif change_type == "scaleFactor":
            state[change.tag] *= value
        elif change_type == "offset":
            state[change.tag] += value
        else:
            raise ValueError(f"'{change_type}' is not a type of change, such as absolute.")


def _check_state(state: dict[str, float], link_id: str) -> None:
    is_in_range = all(0 <= value < _LARGEST_VALUE for value in state.values())
    if state["freespeed"] < _SLOWEST_MS or not is_in_range:
        raise ValueError(
            f"link {link_id} gets a speed of 0 or a value out of range, which strands cars for "
            "good. To close streets, give closures."
        )


def write_change_events(changes: Records, network: Network, path: Path) -> Path:
    """Write records of the dtype CHANGE as gzipped XML."""
    return markup.write_gzipped(path, _change_events_xml(changes, network))


def _change_events_xml(changes: Records, network: Network) -> Iterator[str]:
    yield markup.heading()
    yield (
        f'<networkChangeEvents xmlns="{DTD_FOLDER}" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" '
        f'xsi:schemaLocation="{DTD_FOLDER} {DTD_FOLDER}/networkChangeEvents.xsd">\n'
    )
    for time_s, link, *state in changes.tolist():
        values = "".join(
            f'<{quantity} type="absolute" value="{value}"/>'
            for quantity, value in zip(_QUANTITIES, state, strict=True)
        )
        yield (
            f'<networkChangeEvent startTime="{clock(time_s)}">'
            f'<link refId="{escape(network.ids[link])}"/>{values}</networkChangeEvent>\n'
        )
    yield "</networkChangeEvents>\n"
