"""Reads and writes MATSim's networks. Versions 1 and 2 are read, and version 2 is written."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.formats.source import Source
from urbanloom.mobility.formats import link_attributes, markup
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE, named_crs
from urbanloom.mobility.formats.markup import Attributes, attribute, escape, number
from urbanloom.mobility.formats.network_checks import check_network
from urbanloom.mobility.network import CAR, Network

# MATSim tries to transform a file that has its own CRS attribute, and some builds cannot.
# So the CRS is written under another name.
_PLAIN_CRS_ATTRIBUTE = "crs"
_SPEED_FACTOR_ATTRIBUTE = "speed_factor"
_WALK_TIME_PREFIXES = ("accesstime_", "egresstime_")  # Each is followed by a mode.
_LARGEST_VALUE = 1e9  # Links for transit may state an infinite speed or capacity.
_LONGEST_LINK_M = 1e8
_LINK_COLUMNS = ["id", "from", "to", "length", "freespeed", "capacity", "permlanes", "modes"]


class _NetworkParser:
    """Gathers a network file's elements as they stream past."""

    def __init__(self) -> None:
        self.nodes: list[tuple[str, float, float]] = []
        self.links: list[tuple[str, str, str, float, float, float, float, str]] = []
        self.links_element: Attributes = {}
        self.network_attributes: Attributes = {}
        self.link_attributes: dict[str, dict[int, str]] = defaultdict(dict)
        self.walk_s: dict[str, dict[int, float]] = defaultdict(dict)
        self._attribute_name = ""

    def start(self, tag: str, attributes: Attributes) -> None:
        if tag == "attribute":
            self._attribute_name = attributes["name"]
        elif tag == "link":
            self._add_link(attributes)
        elif tag == "node":
            self.nodes.append((attributes["id"], number(attributes["x"]), number(attributes["y"])))
        elif tag == "links":
            self.links_element.update(attributes)

    def end(self, tag: str, text: str) -> None:
        if tag != "attribute":
            return
        name = self._attribute_name
        if not self.links:
            self.network_attributes[name] = text
        elif name.startswith(_WALK_TIME_PREFIXES):
            self.walk_s[name][len(self.links) - 1] = number(text)
        else:
            self.link_attributes[name][len(self.links) - 1] = text

    def _add_link(self, attributes: Attributes) -> None:
        # Version 1 has these two on the link's own element.
        if "type" in attributes:
            self.link_attributes["type"][len(self.links)] = attributes["type"]
            self.link_attributes["origid"][len(self.links)] = attributes.get("origid", "")

        row = (
            attributes["id"],
            attributes["from"],
            attributes["to"],
            number(attributes["length"]),
            min(number(attributes["freespeed"], unbounded=True), _LARGEST_VALUE),
            min(number(attributes["capacity"], unbounded=True), _LARGEST_VALUE),
            number(attributes["permlanes"]),
            attributes.get("modes", CAR),
        )
        self.links.append(row)


def read_network(source: Source, config: Config | None = None) -> Network:
    """Read and check a network. Its CRS is the source's, else the file's, else the config's."""
    parsed = _NetworkParser()
    markup.scan(source, ["network"], parsed.start, parsed.end)
    if not parsed.links or not parsed.nodes:
        raise source.error("the network has no links.")

    nodes = pd.DataFrame(parsed.nodes, columns=["id", "x", "y"])
    links = pd.DataFrame(parsed.links, columns=_LINK_COLUMNS)
    tail, head = _link_ends(source, nodes, links)
    _check_figures(source, links)

    with markup.reading(source):
        period_s = markup.seconds(parsed.links_element.get("capperiod", "1:00"))
        cell_m = number(parsed.links_element.get("effectivecellsize", "7.5"))
        if not (period_s > 0 and cell_m > 0):
            raise ValueError("capperiod and effectivecellsize must be above 0.")

    link_ids = links["id"].to_numpy(object)
    attributes = parsed.link_attributes
    network = Network(
        node_ids=nodes["id"].to_numpy(object),
        xy=nodes[["x", "y"]].to_numpy(),
        ids=link_ids,
        tail=tail,
        head=head,
        length_m=links["length"].to_numpy(copy=True),
        speed_ms=links["freespeed"].to_numpy(copy=True),
        flow_per_s=links["capacity"].to_numpy() / period_s,
        lanes=links["permlanes"].to_numpy(copy=True),
        modes=links["modes"].to_numpy(object),
        road_type=link_attributes.text_column(attributes, "hbefa_road_type", len(links)),
        drawn=_geometries(link_attributes.text_column(attributes, "shape", len(links))),
        crs=_network_crs(source, parsed.network_attributes, config or Config()),
        cell_m=cell_m,
        speed_factor=_speed_factor(source, parsed.network_attributes),
        walk_s={name: _number_column(times, len(links)) for name, times in parsed.walk_s.items()},
        turn_restrictions=link_attributes.read_turn_restrictions(source, attributes, link_ids),
        **link_attributes.read_street_columns(attributes, len(links)),
    )
    check_network(source, network)
    return network


def _refuse_links(source: Source, links: pd.DataFrame, is_wrong: Bools, problem: str) -> None:
    """Raise for the first wrong link. The problem may name its columns in braces."""
    if is_wrong.any():
        link = links.iloc[int(is_wrong.argmax())]
        raise source.error(problem.format_map(link), f"link {link['id']}")


def _link_ends(source: Source, nodes: pd.DataFrame, links: pd.DataFrame) -> tuple[Ints, Ints]:
    node_ids = pd.Index(nodes["id"])
    if node_ids.has_duplicates:
        raise source.error(f"two nodes have the id {node_ids[node_ids.duplicated()][0]}.")
    _refuse_links(source, links, links["id"].duplicated(), "another link has the same id.")

    tail = node_ids.get_indexer(links["from"]).astype(np.int32)
    head = node_ids.get_indexer(links["to"]).astype(np.int32)
    _refuse_links(source, links, tail < 0, "its node {from} is not in the network.")
    _refuse_links(source, links, head < 0, "its node {to} is not in the network.")
    return tail, head


def _check_figures(source: Source, links: pd.DataFrame) -> None:
    has_length = links["length"].between(0, _LONGEST_LINK_M)
    _refuse_links(source, links, ~has_length, "its length is {length}.")

    for figure in ("freespeed", "capacity"):
        problem = f"its {figure} is {{{figure}}}, so no car would ever leave it. Remove the link."
        _refuse_links(source, links, links[figure] < 1 / _LARGEST_VALUE, problem)


def _speed_factor(source: Source, attributes: Attributes) -> float:
    with markup.reading(source):
        factor = markup.number(attributes.get(_SPEED_FACTOR_ATTRIBUTE, "1"))
        if not factor > 0:
            raise ValueError(f"the attribute {_SPEED_FACTOR_ATTRIBUTE} must be above 0.")
    return factor


def _network_crs(source: Source, attributes: Attributes, config: Config) -> CRS | None:
    source.use("crs")
    name = source.crs or attributes.get(_PLAIN_CRS_ATTRIBUTE) or attributes.get(CRS_ATTRIBUTE, "")
    crs = named_crs(source, name)
    if not crs:
        name = config["network"].get("inputCRS", config["global"].get("coordinateSystem"))
        crs = named_crs(Source(Path(config.name)), name)

    if crs and (crs.is_geographic or crs.axis_info[0].unit_name != "metre"):
        raise source.error(
            f"its coordinates ({crs.name}) are not metres. Project the network and the plans first."
        )
    return crs


def _geometries(wkt: Objects) -> Objects:
    wkt[wkt == ""] = None
    return np.asarray(shapely.from_wkt(wkt, on_invalid="ignore"))


def _number_column(by_link: dict[int, float], link_count: int) -> Floats:
    column = np.full(link_count, np.nan)
    column[list(by_link)] = list(by_link.values())
    return column


def write_network(network: Network, path: Path) -> Path:
    """Write a network as gzipped XML, with every link attribute that `read_network` reads."""
    return markup.write_gzipped(path, _network_xml(network))


def _network_xml(network: Network) -> Iterator[str]:
    yield markup.heading("network", "network_v2.dtd") + "<network>\n"
    stated = ""
    if network.crs:
        stated += attribute(_PLAIN_CRS_ATTRIBUTE, network.crs.to_string())
    if network.speed_factor != 1:
        stated += attribute(_SPEED_FACTOR_ATTRIBUTE, str(network.speed_factor))
    if stated:
        yield f"<attributes>{stated}</attributes>\n"

    node_ids = [escape(node_id) for node_id in network.node_ids]
    yield "<nodes>\n"
    yield "".join(
        f'<node id="{node_id}" x="{x}" y="{y}"/>\n'
        for node_id, (x, y) in zip(node_ids, network.xy.tolist(), strict=True)
    )
    yield "</nodes>\n"

    yield f'<links capperiod="01:00:00" effectivecellsize="{network.cell_m}"'
    yield ' effectivelanewidth="3.75">\n'
    yield "".join(_links_xml(network, node_ids))
    yield "</links>\n</network>\n"


def _links_xml(network: Network, node_ids: list[str]) -> Iterator[str]:
    rows = zip(
        network.ids,
        network.tail.tolist(),
        network.head.tolist(),
        network.length_m.tolist(),
        network.speed_ms.tolist(),
        (network.flow_per_s * 3600).tolist(),
        network.lanes.tolist(),
        network.modes,
        _attributes_xml(network),
        strict=True,
    )
    for link_id, tail, head, length_m, speed_ms, capacity, lanes, modes, attributes in rows:
        yield (
            f'<link id="{escape(link_id)}" from="{node_ids[tail]}" to="{node_ids[head]}" '
            f'length="{length_m}" freespeed="{speed_ms}" capacity="{capacity:.10g}" '
            f'permlanes="{lanes}" oneway="1" modes="{escape(modes)}">'
            f"<attributes>{attributes}</attributes></link>\n"
        )


def _attributes_xml(network: Network) -> list[str]:
    elements = link_attributes.street_attributes_xml(network)

    for link, shape in enumerate(shapely.to_wkt(network.drawn, rounding_precision=1)):
        if shape:
            elements[link] += attribute("shape", shape)

    for link in np.flatnonzero(network.road_type != "").tolist():
        elements[link] += attribute("hbefa_road_type", network.road_type[link])

    for name, times_s in network.walk_s.items():
        for link in np.flatnonzero(~np.isnan(times_s)).tolist():
            elements[link] += attribute(name, str(times_s[link]), "java.lang.Double")
    return elements
