"""The attributes of MATSim's links that describe their streets and their turn restrictions.

They are written under pt2matsim's names. MATSim's own OSM readers write `origid` and `type`
instead, and those are read too.
"""

import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from urbanloom.arrays import Objects
from urbanloom.formats.source import Source
from urbanloom.mobility.formats.markup import attribute
from urbanloom.mobility.network import NO_OSM_ID, Network, TurnRestriction

# The texts of links' attributes, by the attribute's name and then by the link's position.
LinkAttributes = Mapping[str, Mapping[int, str]]

TURNS = "disallowedNextLinks"
_TURNS_CLASS = "org.matsim.core.network.turnRestrictions.DisallowedNextLinks"
_OSM_ID = "osm:way:id"
_NAME = "osm:way:name"
_HIGHWAY = "osm:way:highway"
_TUNNEL = "osm:way:tunnel"
_BRIDGE = "osm:way:bridge"
_FALSE = ["", "no", "false", "0"]
_NOT_A_TUNNEL = [*_FALSE, "building_passage", "culvert"]  # These roads stay on the surface.
_OSM_CLASS = re.compile(
    r"(?:highway\.)?((?:motorway|trunk|primary|secondary|tertiary)(?:_link)?|unclassified"
    r"|residential|living_street|service|road|busway|track|pedestrian|cycleway|footway|path|steps)"
    r"(?:\|.*)?"
)
# A link that was merged from several ways lists their ids, of which the first is taken.
_FIRST_ID = re.compile(r"(-?\d{1,18})(?:[-,;_# ].*)?")


def text_column(attributes: LinkAttributes, name: str, link_count: int) -> Objects:
    """One attribute of every link, with "" where a link lacks it."""
    texts = attributes.get(name, {})
    column = np.full(link_count, "", object)
    column[list(texts)] = list(texts.values())
    return column


def read_street_columns(attributes: LinkAttributes, link_count: int) -> dict[str, Any]:
    """The network's fields name, osm_id, highway, tunnel and bridge."""
    highway = text_column(attributes, _HIGHWAY, link_count)
    id_texts = dict(attributes.get(_OSM_ID, {}))

    # Networks from other sources, such as Visum, use origid and type for numbers of their own.
    # So these are believed only where the type is one of OpenStreetMap's road classes.
    original_ids = attributes.get("origid", {})
    for link, link_type in attributes.get("type", {}).items():
        osm_class = _OSM_CLASS.fullmatch(link_type)
        if osm_class:
            highway[link] = highway[link] or osm_class[1]
            id_texts.setdefault(link, original_ids.get(link, "").removeprefix("-"))

    osm_id = np.full(link_count, NO_OSM_ID, np.int64)
    for link, text in id_texts.items():
        first_id = _FIRST_ID.fullmatch(text)
        if first_id:
            osm_id[link] = int(first_id[1])

    names = {**attributes.get("name", {}), **attributes.get(_NAME, {})}
    tunnel = text_column(attributes, _TUNNEL, link_count)
    bridge = text_column(attributes, _BRIDGE, link_count)
    return {
        "name": text_column({_NAME: names}, _NAME, link_count),
        "osm_id": osm_id,
        "highway": highway,
        "tunnel": ~np.isin(tunnel, _NOT_A_TUNNEL),
        "bridge": ~np.isin(bridge, _FALSE),
    }


def read_turn_restrictions(
    source: Source, attributes: LinkAttributes, link_ids: Objects
) -> tuple[TurnRestriction, ...]:
    """Parse each link's disallowedNextLinks, which is JSON such as {"car": [["12", "13"]]}.

    A network that was cut out of a larger one may name links that it lacks. Nobody can drive
    such a sequence, so it is left out.
    """
    texts = attributes.get(TURNS)
    if not texts:
        return ()

    position = {link_id: link for link, link_id in enumerate(link_ids)}
    restrictions = []
    for link, text in texts.items():
        try:
            sequences = list(_sequences(text))
        except (ValueError, RecursionError):
            raise source.error(
                f"its {TURNS} must list sequences of link ids by mode, such as "
                '{"car":[["12"],["13","14"]]}.',
                f"link {link_ids[link]}",
            ) from None

        for mode, next_ids in sequences:
            if next_ids and all(link_id in position for link_id in next_ids):
                next_links = tuple(position[link_id] for link_id in next_ids)
                restrictions.append(TurnRestriction(link, next_links, mode))
    return tuple(restrictions)


def _sequences(text: str) -> Iterator[tuple[str, list[str]]]:
    by_mode = json.loads(text or "{}")
    if not isinstance(by_mode, dict):
        raise ValueError
    for mode, sequences in by_mode.items():
        if not isinstance(sequences, list):
            raise ValueError
        for sequence in sequences:
            if not isinstance(sequence, list):
                raise ValueError
            yield mode, [str(link_id) for link_id in sequence]


def street_attributes_xml(network: Network) -> list[str]:
    """For each link, the <attribute> elements of its street and its turn restrictions."""
    elements = np.full(len(network), "", object)

    has_id = network.osm_id != NO_OSM_ID
    way_ids = network.osm_id[has_id].tolist()
    opening = f'<attribute name="{_OSM_ID}" class="java.lang.Long">'
    elements[has_id] = [f"{opening}{way_id}</attribute>" for way_id in way_ids]

    for name, column in ((_NAME, network.name), (_HIGHWAY, network.highway)):
        is_known = column != ""
        elements[is_known] += np.array([attribute(name, text) for text in column[is_known]], object)

    elements[network.tunnel] += attribute(_TUNNEL, "yes")
    elements[network.bridge] += attribute(_BRIDGE, "yes")

    banned: dict[int, dict[str, list[list[str]]]] = {}
    for link, next_links, mode in network.turn_restrictions:
        next_ids = [network.ids[next_link] for next_link in next_links]
        banned.setdefault(link, {}).setdefault(mode, []).append(next_ids)
    for link, by_mode in banned.items():
        elements[link] += attribute(TURNS, json.dumps(by_mode, separators=(",", ":")), _TURNS_CLASS)

    return list(elements)
