"""MATSim networks, versions 1 and 2."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Bools, Objects
from urbanloom.formats.source import Source
from urbanloom.mobility.formats import markup
from urbanloom.mobility.formats.config import Config
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE, named_crs
from urbanloom.mobility.formats.markup import Attributes, attribute, escape, number
from urbanloom.mobility.formats.network_checks import check_network
from urbanloom.mobility.network import CAR, Network

_OWN_CRS = "crs"  # MATSim tries to transform a file that has its attribute, and some builds cannot.
_NOTED = (CRS_ATTRIBUTE, _OWN_CRS, "hbefa_road_type", "shape", "disallowedNextLinks")
_WALK_TIMES = ("accesstime_", "egresstime_")  # Each is followed by a mode.
_MOST = 1e9  # Links for transit may state an infinite speed or capacity.


def read_network(source: Source, config: Config | None = None) -> Network:
    """Its CRS is the source's, else the file's own, else the config's."""
    nodes: list[tuple[str, float, float]] = []
    links: list[tuple[str, str, str, float, float, float, float, str]] = []
    notes: dict[tuple[int, str], str] = {}  # Attributes by link and name. Link -1 is the network.
    stated: Attributes = {}
    walk_s: dict[str, dict[int, float]] = {}

    def start(tag: str, at: Attributes) -> None:
        if tag == "link":
            speed, capacity = (
                number(at["freespeed"], unbounded=True),
                number(at["capacity"], unbounded=True),
            )
            figures = (
                number(at["length"]),
                min(speed, _MOST),
                min(capacity, _MOST),
                number(at["permlanes"]),
            )
            links.append((at["id"], at["from"], at["to"], *figures, at.get("modes", CAR)))
        elif tag == "node":
            nodes.append((at["id"], number(at["x"]), number(at["y"])))
        elif tag in ("links", "attribute"):
            stated.update(at)

    def end(tag: str, text: str) -> None:
        if tag != "attribute":
            return
        name = stated["name"]
        if name in _NOTED:
            notes[len(links) - 1, name] = text
        elif links and name.startswith(_WALK_TIMES):
            walk_s.setdefault(name, {})[len(links) - 1] = number(text)

    markup.scan(source, ["network"], start, end)
    if not links or not nodes:
        raise source.error("the network has no links.")
    node = pd.DataFrame(nodes, columns=["id", "x", "y"])
    link = pd.DataFrame(
        links, columns=["id", "from", "to", "length", "freespeed", "capacity", "permlanes", "modes"]
    )

    def refuse(wrong: Bools, problem: str) -> None:
        if wrong.any():
            row = link.iloc[int(wrong.argmax())]
            raise source.error(problem.format_map(row), f"link {row['id']}")

    if node["id"].duplicated().any():
        raise source.error(f"two nodes have the id {node['id'][node['id'].duplicated()].iloc[0]}.")
    refuse(link["id"].duplicated(), "another link has the same id.")
    tail, head = (
        pd.Index(node["id"]).get_indexer(link[end]).astype(np.int32) for end in ("from", "to")
    )
    refuse(tail < 0, "its node {from} is not in the network.")
    refuse(head < 0, "its node {to} is not in the network.")
    refuse(~link["length"].between(0, 1e8), "its length is {length}.")
    for figure in ("freespeed", "capacity"):
        refuse(
            link[figure] < 1 / _MOST,
            f"its {figure} is {{{figure}}}, so no car would ever leave it. Remove the link.",
        )
    with markup.reading(source):
        period_s = markup.seconds(stated.get("capperiod", "1:00"))
        cell_m = number(stated.get("effectivecellsize", "7.5"))
        if not (period_s > 0 and cell_m > 0):
            raise ValueError("capperiod and effectivecellsize must be above 0.")
    source.use("crs")
    own_crs = source.crs or notes.get((-1, _OWN_CRS)) or notes.get((-1, CRS_ATTRIBUTE), "")
    crs = named_crs(source, own_crs) or _configured_crs(config or Config())
    if crs and (crs.is_geographic or crs.axis_info[0].unit_name != "metre"):
        raise source.error(
            f"its coordinates ({crs.name}) are not metres. Project the network and the plans first."
        )

    def noted(name: str) -> Objects:
        texts = np.full(len(link), "", object)
        for (position, own), text in notes.items():
            if own == name and position >= 0:
                texts[position] = text
        return texts

    shapes = noted("shape")
    shapes[shapes == ""] = None
    roads = Network(
        node["id"].to_numpy(object),
        node[["x", "y"]].to_numpy(),
        link["id"].to_numpy(object),
        tail,
        head,
        link["length"].to_numpy(copy=True),
        link["freespeed"].to_numpy(copy=True),
        link["capacity"].to_numpy() / period_s,
        link["permlanes"].to_numpy(copy=True),
        link["modes"].to_numpy(object),
        noted("hbefa_road_type"),
        shapely.from_wkt(shapes, on_invalid="ignore"),
        crs,
        cell_m,
        bans_turns=bool(set(noted("disallowedNextLinks")) - {"", "{}"}),
        walk_s={
            name: pd.Series(times).reindex(link.index).to_numpy() for name, times in walk_s.items()
        },
    )
    check_network(source, roads)
    return roads


def _configured_crs(config: Config) -> CRS | None:
    name = config["network"].get("inputCRS", config["global"].get("coordinateSystem"))
    return named_crs(Source(Path(config.name)), name)


def write_network(roads: Network, path: Path) -> Path:
    return markup.write_gzipped(path, _network(roads))


def _network(roads: Network) -> Iterator[str]:
    yield markup.heading("network", "network_v2.dtd") + "<network>\n"
    if roads.crs:
        yield f"<attributes>{attribute(_OWN_CRS, roads.crs.to_string())}</attributes>\n"
    nodes = [escape(node) for node in roads.node_ids]
    yield "<nodes>\n"
    yield "".join(
        f'<node id="{node}" x="{x}" y="{y}"/>\n'
        for node, (x, y) in zip(nodes, roads.xy.tolist(), strict=True)
    )
    yield f'</nodes>\n<links capperiod="01:00:00" effectivecellsize="{roads.cell_m}" effectivelanewidth="3.75">\n'
    shapes = shapely.to_wkt(roads.drawn, rounding_precision=1)
    for link, shape in enumerate(shapes):
        inside = attribute("shape", shape) if shape else ""
        yield (
            f'<link id="{escape(roads.ids[link])}" from="{nodes[roads.tail[link]]}" to="{nodes[roads.head[link]]}" '
            f'length="{roads.length_m[link]}" freespeed="{roads.speed_ms[link]}" '
            f'capacity="{roads.flow_per_s[link] * 3600:.10g}" permlanes="{roads.lanes[link]}" oneway="1" '
            f'modes="{escape(roads.modes[link])}"><attributes>{inside}</attributes></link>\n'
        )
    yield "</links>\n</network>\n"
