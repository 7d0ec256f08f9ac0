"""The ways and nodes of an OpenStreetMap extract that matter to someone on foot."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from urbanloom.arrays import Bools, Floats, Ints, offsets, ranges
from urbanloom.city.osm.access import has_value
from urbanloom.city.osm.path_tags import (
    NODE_QUERY,
    VEHICLES,
    WAY_KEYS,
    classify_nodes,
    classify_ways,
)
from urbanloom.formats.files import DataFile
from urbanloom.formats.osm.objects import OsmExtract, Query, text_dtype
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.source import Source
from urbanloom.spatial.chains import degrees

WAY_QUERY = Query(["highway", "railway=platform", "railway=funicular", "route=ferry"], WAY_KEYS)
_AREA_QUERY = Query(["highway", "railway=platform"], [*WAY_KEYS, "type"])


@dataclass(frozen=True)
class OsmPaths:
    """An extract's ways as straight segments between nodes, and what stands on those nodes.

    Attributes:
        ways: A row for each way, multipolygon and lift node, as `classify_ways` describes them.
            `osm_id` is such as "way/123". `is_multipolygon` and `lacks_parts` describe areas.
        lonlat: Where each node lies, in degrees. It is NaN for a node that the extract lacks.
        u: The node at which each segment starts, in the direction of its way.
        v: The node at which it ends.
        way: Its row in `ways`.
        lifts: The lifts that are mapped as nodes: each one's `vertex` in `lonlat`, and its `way`.
        obstacles: The nodes that stop someone or have a kerb: each one's `vertex`, and the
            columns of `classify_nodes`.
        terminals: The nodes at which funiculars and ferries end.
        missing_nodes: How many nodes of streets and paths the extract lacks.
    """

    ways: pd.DataFrame
    lonlat: Floats
    u: Ints
    v: Ints
    way: Ints
    lifts: pd.DataFrame
    obstacles: pd.DataFrame
    terminals: Ints
    missing_nodes: int


def read_paths(source: Source, data: DataFile) -> OsmPaths:
    """Reads streets, paths, squares, railway platforms, lifts, funiculars and ferries.

    Ways that are closed to walkers are read too, and the column `dropped` says why they are.

    Args:
        source: The input, which errors name.
        data: Its file, opened as one of OSM_KINDS.
    """
    osm = read_ways(source, data, WAY_QUERY, NODE_QUERY, _AREA_QUERY, with_member_ways=True)
    is_lift = has_value(osm.tagged_nodes.tags, "highway", "elevator")
    ways = _describe_ways(osm, is_lift)
    u, v, way = _segments(osm, ways)

    is_vehicle = has_value(ways, "kind", *VEHICLES)[way]
    nodes = len(osm.lonlat)
    is_terminal = degrees(u[is_vehicle], v[is_vehicle], nodes) == 1
    is_on_a_path = degrees(u[~is_vehicle], v[~is_vehicle], nodes) > 0

    # A way is broken at a missing node, and not drawn straight across the gap.
    is_located = osm.is_located
    is_drawn = is_located[u] & is_located[v]
    ways["lacks_parts"] |= np.bincount(way[~is_drawn], minlength=len(ways)) > 0

    # A lift that lies on no way gets a node of its own, so that it can still be joined or listed.
    lift_vertex = osm.tagged_nodes.node[is_lift]
    is_apart = lift_vertex < 0
    lift_vertex[is_apart] = nodes + np.arange(is_apart.sum())
    lift_way = np.arange(len(ways) - len(lift_vertex), len(ways))

    return OsmPaths(
        ways=ways,
        lonlat=np.concatenate([osm.lonlat, osm.tagged_nodes.lonlat[is_lift][is_apart]]),
        u=u[is_drawn],
        v=v[is_drawn],
        way=way[is_drawn],
        lifts=pd.DataFrame({"vertex": lift_vertex, "way": lift_way}),
        obstacles=_obstacles(osm, is_lift),
        terminals=np.flatnonzero(is_terminal & is_located),
        missing_nodes=int((is_on_a_path & ~is_located).sum()),
    )


def _describe_ways(osm: OsmExtract, is_lift: Bools) -> pd.DataFrame:
    """The rows of the ways, then those of the relations, and then those of the lifts."""
    lift_tags = osm.tagged_nodes.tags[is_lift]
    tags = _stacked([osm.tags, osm.relations.tags, lift_tags])
    relation_rows = len(osm.tags) + np.arange(len(osm.relations.ids))
    is_multipolygon = np.zeros(len(tags), bool)
    is_multipolygon[relation_rows] = has_value(osm.relations.tags, "type", "multipolygon")

    # A platform that is drawn as a ring is an area, even without area=yes.
    bounds = offsets(osm.way, len(osm.tags))
    is_ring = osm.node[bounds[:-1]] == osm.node[bounds[1:] - 1]
    is_area = is_multipolygon.copy()
    is_area[: len(osm.tags)] = is_ring & has_value(osm.tags, "railway", "platform")

    members = osm.relations.members
    is_lacking = (members["type"] == "way") & (members["row"] < 0)
    lacks_parts = np.zeros(len(tags), bool)
    lacks_parts[relation_rows[members["relation"][is_lacking]]] = True

    ids = {"way": osm.way_ids, "relation": osm.relations.ids, "node": osm.tagged_nodes.ids[is_lift]}
    ways = classify_ways(tags, is_area=is_area)
    return ways.assign(
        osm_id=_labels(ids), is_multipolygon=is_multipolygon, lacks_parts=lacks_parts
    )


def _stacked(tables: list[pd.DataFrame]) -> pd.DataFrame:
    """Tables of tags one below the other, with the first one's columns, which stay categorical."""
    first, *others = tables
    others = [table for table in others if len(table)]
    if not others:
        return first

    columns = {}
    for key in first:
        added: list[str] = []
        for table in others:
            added += np.asarray(table[key].array).tolist() if key in table else [""] * len(table)
        columns[key] = _appended(first[key].array, added)
    return pd.DataFrame(columns, copy=False)


def _appended(column: pd.Categorical, added: list[str]) -> pd.Categorical:
    """This is several times faster than pandas's union_categoricals, for a few added values."""
    dtype = column.dtype
    new_values = sorted(value for value in set(added) if value not in dtype.categories)
    if new_values:
        dtype = text_dtype([*dtype.categories.tolist(), *new_values])
    # The reader gives "" the code 0.
    added_codes = [dtype.categories.get_loc(value) if value else 0 for value in added]
    codes = np.concatenate([column.codes, added_codes], dtype=np.int32)
    return pd.Categorical.from_codes(codes, dtype=dtype, validate=False)


def _labels(ids_by_type: dict[str, Ints]) -> pd.Categorical:
    """Ids such as "way/123", for the objects of each type in turn."""
    labels = [
        pc.binary_join_element_wise(object_type, pa.array(ids).cast(pa.string()), "/")
        for object_type, ids in ids_by_type.items()
    ]
    categories = pd.Index(pd.array(pa.concat_arrays(labels), dtype="str"))
    return pd.Categorical.from_codes(np.arange(len(categories)), categories)


def _segments(osm: OsmExtract, ways: pd.DataFrame) -> tuple[Ints, Ints, Ints]:
    """The u, v and way of each segment. A multipolygon has a copy of its rings' segments."""
    start = np.flatnonzero(osm.way[1:] == osm.way[:-1])
    way = osm.way[start]

    members = osm.relations.members
    members = members[(members["type"] == "way") & (members["row"] >= 0)]
    members = members.drop_duplicates(["relation", "row"])
    area = len(osm.tags) + members["relation"].to_numpy()
    is_outline = (ways["is_multipolygon"] & ways["kind"].isin(["square", "lift"])).to_numpy()[area]
    ring = members["row"].to_numpy()[is_outline]
    bounds = offsets(way, len(osm.tags))
    counts = bounds[ring + 1] - bounds[ring]
    outline_start = start[ranges(bounds[ring], counts)]

    # A way that was read only as a part of some ring is no path of its own.
    is_only_a_ring = has_value(osm.tags, "highway", "") & (
        ways["kind"].array[: len(osm.tags)] == ""
    )
    is_kept = ~is_only_a_ring[way]
    start = np.concatenate([start[is_kept], outline_start])
    way = np.concatenate([way[is_kept], np.repeat(area[is_outline], counts)])
    return osm.node[start], osm.node[start + 1], way


def _obstacles(osm: OsmExtract, is_lift: Bools) -> pd.DataFrame:
    nodes = classify_nodes(osm.tagged_nodes.tags).assign(vertex=osm.tagged_nodes.node)
    matters = nodes["is_closed"] | (nodes["obstacle"] != "") | (nodes["kerb"] != "")
    return nodes[matters & (nodes["vertex"] >= 0) & ~is_lift].reset_index(drop=True)
