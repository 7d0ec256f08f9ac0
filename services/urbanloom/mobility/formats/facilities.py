"""Reads MATSim's facilities, which are the places that activities may name."""

from dataclasses import dataclass, field

from urbanloom.formats.source import Source
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE, require_same_crs
from urbanloom.mobility.formats.markup import Attributes, number, scan
from urbanloom.mobility.network import Network


@dataclass(frozen=True)
class Facilities:
    index: dict[str, int] = field(default_factory=dict)  # Each facility's position, by its id.
    # Each one's x and y in metres, and the position of its link or -1.
    places: list[tuple[float, float, int]] = field(default_factory=list)


def read_facilities(source: Source, network: Network) -> Facilities:
    facilities = Facilities()
    attribute_name = ""

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal attribute_name
        if tag == "attribute":
            attribute_name = attributes.get("name", "")
        elif tag == "facility":
            facility_id = attributes["id"]
            if facility_id in facilities.index:
                raise ValueError(f"two facilities have the id {facility_id}.")
            facilities.index[facility_id] = len(facilities.places)
            facilities.places.append(_place(attributes, network))

    def end(tag: str, text: str) -> None:
        if tag == "attribute" and attribute_name == CRS_ATTRIBUTE:
            require_same_crs(source, text, network.crs)

    scan(source, ["facilities"], start, end)
    require_same_crs(source, "", network.crs)  # The source's key counts even if the file is silent.
    return facilities


def _place(facility: Attributes, network: Network) -> tuple[float, float, int]:
    link = network.find(facility["linkId"]) if "linkId" in facility else -1
    if link >= 0 and "x" not in facility:
        x, y = network.middle[link]
        return x, y, link
    return number(facility["x"]), number(facility["y"]), link
