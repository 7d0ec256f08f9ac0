"""The one type of road, and the one table of what is usual for each class."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from pyproj import CRS

from urbanloom.arrays import Floats, Objects
from urbanloom.city.osm import access, lanes, structures
from urbanloom.city.osm.speed_limits import speed_kmh
from urbanloom.formats.files import DataFile
from urbanloom.formats.osm.objects import OsmExtract, Query
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.osm.shapes import osm_labels, way_lines
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import Quantity
from urbanloom.spatial.crs import WGS84

FERRY = "ferry"
SERVICE = "service"
NO_RANK = -1

# What stands in where the data are silent, by OSM's highway value.
#   rank: 0 for the busiest roads, up to 4. Classes with NO_RANK carry no through traffic on land.
#   lanes: In each direction.
#   lane_capacity_per_h: The cars an hour that one lane carries.
#   vehicles_per_day: About the median of Bradford's roads of that rank.
HIGHWAY_CLASSES = pd.DataFrame.from_dict(
    {
        "motorway": (0, 120, 2, 2000, 32_000, 18),
        "motorway_link": (0, 60, 1, 1500, 32_000, 18),
        "trunk": (1, 80, 1, 2000, 15_000, 14),
        "trunk_link": (1, 50, 1, 1500, 15_000, 14),
        "primary": (1, 50, 1, 1500, 15_000, 14),
        "primary_link": (1, 50, 1, 1500, 15_000, 14),
        "secondary": (2, 50, 1, 1000, 8000, 12),
        "secondary_link": (2, 40, 1, 1000, 8000, 12),
        "tertiary": (3, 40, 1, 600, 5000, 10),
        "tertiary_link": (3, 40, 1, 600, 5000, 10),
        "unclassified": (4, 30, 1, 600, 1200, 8),
        "residential": (4, 30, 1, 600, 1200, 8),
        "road": (4, 30, 1, 600, 1200, 8),
        "living_street": (4, 10, 1, 300, 1200, 8),
        SERVICE: (NO_RANK, 20, 1, 300, 0, 4),
        FERRY: (NO_RANK, 10, 1, 100, 0, 0),
    },
    orient="index",
    columns=["rank", "speed_kmh", "lanes", "lane_capacity_per_h", "vehicles_per_day", "width_m"],
)

_DIRECTIONS = ("forward", "backward")
# These hold a national code, such as DE:urban, and may stand without maxspeed.
_SPEED_CODE_KEYS = ("maxspeed:type", "source:maxspeed", "zone:maxspeed", "zone:traffic")
_SPEED_KEYS = ("highway", "maxspeed", "maxspeed:forward", "maxspeed:backward", *_SPEED_CODE_KEYS)
# The tags that describe_ways reads.
WAY_KEYS = (
    *("name", "ref", "route", "area"),
    *structures.KEYS,
    *_SPEED_KEYS,
    *lanes.KEYS,
    *access.way_keys("car"),
)
_SPEED = Quantity("a speed on a road", "km/h", 0, 400)


@dataclass(frozen=True, eq=False)
class Roads:
    """Roads, from OpenStreetMap, from a layer of lines or from a traffic model's links.

    Attributes:
        lines: Each road's line.
        crs: That of the lines.
        table: A row for each road. Text is "" and a number is NaN where it is unknown.

            - name: Its name, or else its number, such as "A 3".
            - osm_id: Such as "way/123".
            - highway: Its class.
            - tunnel, bridge: Whether it is one.
            - speed_kmh: Its speed limit or its stated speed, or else what is usual for its class.
            - forward_lanes, backward_lanes: The lanes for cars along its line and against it.
              They are 0 in a direction that cars may not take, and unknown for a layer.
            - is_closed: Whether access tags shut the public's cars out in both directions.
    """

    lines: Objects
    crs: CRS
    table: pd.DataFrame


def read_osm_roads(source: Source, data: DataFile) -> Roads:
    """Reads every way that is tagged highway, in WGS 84. One with a gap becomes several lines."""
    extract = read_ways(source, data, Query(["highway"], WAY_KEYS))
    lines, way = way_lines(extract)
    ways = describe_ways(extract)
    ways = ways.drop(columns=["forward_kmh", "backward_kmh", "has_speed_limit"])
    return Roads(lines, WGS84, ways.iloc[way].reset_index(drop=True))


def describe_ways(extract: OsmExtract) -> pd.DataFrame:
    """What the tags say of each way as a road for cars, and its class where they are silent.

    Args:
        extract: Ways that were read with WAY_KEYS.

    Returns:
        A row for each way with the columns of `Roads.table`; its speed in each direction, as
        forward_kmh and backward_kmh; and has_speed_limit, which is whether a limit is mapped.
        A way whose class is not in HIGHWAY_CLASSES has no lanes.
    """
    tags = extract.tags
    is_ferry = access.has_value(tags, "route", FERRY)
    highway = tags["highway"].astype("str").mask(is_ferry, FERRY)
    usual = HIGHWAY_CLASSES.reindex(highway).reset_index(drop=True)
    name = tags["name"].astype("str")
    ways = pd.DataFrame(
        {
            "name": name.where(name != "", tags["ref"].astype("str")),
            "osm_id": osm_labels("way", extract.way_ids),
            "highway": highway,
            "tunnel": structures.is_tunnel(tags),
            "bridge": structures.is_bridge(tags),
        }
    )

    # A ferry takes cars only if it says so.
    is_road = usual["lanes"].notna().to_numpy() & ~access.has_value(tags, "area", "yes")
    permitted = access.permitted_directions(tags, "car", by_default=~is_ferry)
    by_oneway = access.oneway_directions(tags, "car")
    lane_tags = tags[lanes.KEYS].assign(is_one_way=by_oneway.forward != by_oneway.backward)
    stated_lanes = _for_each_tagging(lane_tags, _stated_lanes)
    stated_kmh = _for_each_tagging(tags[list(_SPEED_KEYS)], _stated_kmh)
    for side, direction in enumerate(_DIRECTIONS):
        is_open = is_road & permitted[side] & by_oneway[side]
        lane_count = pd.Series(stated_lanes[:, side]).fillna(usual["lanes"])
        ways[f"{direction}_lanes"] = lane_count.where(is_open, 0)
        ways[f"{direction}_kmh"] = pd.Series(stated_kmh[:, side]).fillna(usual["speed_kmh"])

    mean_kmh = (ways["forward_kmh"] + ways["backward_kmh"]) / 2
    mean_kmh = mean_kmh.where(by_oneway.backward, ways["forward_kmh"])
    ways["speed_kmh"] = mean_kmh.where(by_oneway.forward, ways["backward_kmh"])
    ways["has_speed_limit"] = ~np.isnan(stated_kmh).all(axis=1)
    ways["is_closed"] = ~(permitted.forward | permitted.backward)
    return ways


def _for_each_tagging(
    tags: pd.DataFrame, meaning: Callable[[Mapping[str, str]], Sequence[float]]
) -> Floats:
    """Applies a function once to each distinct row. A city has many ways, but few taggings."""
    tagging = tags.groupby(list(tags), observed=True, sort=False).ngroup().to_numpy()
    _, first_rows = np.unique(tagging, return_index=True)
    distinct = tags.iloc[first_rows].to_numpy(object)
    keys = list(tags)
    meanings = [meaning(dict(zip(keys, values, strict=True))) for values in distinct]
    return np.asarray(np.array(meanings, float)[tagging])


def _stated_lanes(tags: Mapping[str, str]) -> list[float]:
    is_one_way = bool(tags["is_one_way"])
    return [lanes.car_lanes(tags, direction, is_one_way=is_one_way) for direction in _DIRECTIONS]


def _stated_kmh(tags: Mapping[str, str]) -> list[float]:
    codes = [tags[key] for key in _SPEED_CODE_KEYS if ":" in tags[key] and tags[key][0].isalpha()]
    speeds = []
    for direction in _DIRECTIONS:
        statements = (tags[f"maxspeed:{direction}"], tags["maxspeed"], *codes)
        limits = (speed_kmh(statement, tags["highway"]) for statement in statements)
        speeds.append(next((limit for limit in limits if not math.isnan(limit)), math.nan))
    return speeds


def roads_of_layer(features: Features) -> Roads:
    """The roads of a layer of lines, from those of its columns that are named like OSM's tags."""
    table = features.require("lines").table
    texts = pd.DataFrame(index=range(len(table)))
    for key in ("name", "osm_id", "highway", *structures.KEYS):
        texts[key] = table.text(key).array if table.find(key) else ""

    roads = texts[["name", "osm_id", "highway"]].copy()
    is_bare_number = texts["osm_id"].str.fullmatch(r"-?\d+")
    roads["osm_id"] = texts["osm_id"].mask(is_bare_number, "way/" + texts["osm_id"])
    roads["highway"] = texts["highway"].str.strip().str.lower()
    roads["tunnel"] = structures.is_tunnel(texts)
    roads["bridge"] = structures.is_bridge(texts)
    roads["forward_lanes"] = np.nan
    roads["backward_lanes"] = np.nan
    usual_kmh = roads["highway"].map(HIGHWAY_CLASSES["speed_kmh"])
    roads["speed_kmh"] = pd.Series(_layer_speeds_kmh(table, roads["highway"])).fillna(usual_kmh)
    roads["is_closed"] = False
    return Roads(features.geometry, features.crs, roads)


def column_with_unit(table: Table, quantity: Quantity, *names: str) -> str | None:
    """The first of some columns for which the file states a unit."""
    for name in names:
        column = table.find_quantity(name)
        if column and (table.stated_units(column, quantity, is_main=False) != "").any():
            return column
    return None


def _layer_speeds_kmh(table: Table, highway: pd.Series) -> Floats:
    column = table.find("speed_kmh")
    column = column or column_with_unit(table, _SPEED, "speed", "speed_limit", "maxspeed")
    if column:
        return table.quantity(column, _SPEED, is_main=False)

    # A layer that was made from OpenStreetMap keeps its tag.
    if table.find("maxspeed"):
        tags = pd.DataFrame({"maxspeed": table.text("maxspeed").array, "highway": highway})
        speeds = _for_each_tagging(tags, lambda row: [speed_kmh(row["maxspeed"], row["highway"])])
        return speeds.ravel()

    column = table.find("speed", "speed_limit")
    if column:
        raise table.source.error(
            f"its column {column} states no unit. Call it speed_kmh or speed_mph, or if it is in "
            f'km/h, give columns = {{ speed_kmh = "{column}" }}.'
        )
    return np.full(len(table), np.nan)
