"""MATSim facilities: the places that activities may name."""

from dataclasses import dataclass, field

from urbanloom.formats.source import Source
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE, require_same_crs
from urbanloom.mobility.formats.markup import Attributes, number, scan
from urbanloom.mobility.network import Network


@dataclass(frozen=True)
class Facilities:
    index: dict[str, int] = field(default_factory=dict)
    places: list[tuple[float, float, int]] = field(
        default_factory=list
    )  # x, y, and the link or -1.


def read_facilities(source: Source, roads: Network) -> Facilities:
    found = Facilities()
    attribute: Attributes = {}

    def end(tag: str, text: str) -> None:
        if tag == "attribute" and attribute.get("name") == CRS_ATTRIBUTE:
            require_same_crs(source, text, roads.crs)

    def start(tag: str, at: Attributes) -> None:
        if tag == "attribute":
            attribute.update(at)
        elif tag == "facility":
            if found.index.setdefault(at["id"], len(found.places)) != len(found.places):
                raise ValueError(f"two facilities have the id {at['id']}.")
            link = roads.find(at["linkId"]) if "linkId" in at else -1
            x, y = (
                roads.middle[link]
                if link >= 0 and "x" not in at
                else (number(at["x"]), number(at["y"]))
            )
            found.places.append((x, y, link))

    scan(source, ["facilities"], start, end)
    require_same_crs(source, "", roads.crs)
    return found
