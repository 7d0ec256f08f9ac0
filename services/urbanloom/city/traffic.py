"""Roads with their traffic, from a line layer, the mobility service's links, or OpenStreetMap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Objects
from urbanloom.city.osm.speed_limits import speed_kmh
from urbanloom.errors import some
from urbanloom.formats.files import DataFile, open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import Quantity
from urbanloom.spatial.crs import WGS84, metric_crs

# From the busiest down. The traffic stands in where a layer has none: it is about the median of Bradford's roads.
ROAD_CLASSES = pd.DataFrame(
    [(32_000, 100, 18), (15_000, 50, 14), (8000, 50, 12), (5000, 40, 10), (1200, 30, 8)],
    ["motorway", "primary", "secondary", "tertiary", "residential"],
    ["vehicles_per_day", "speed_kmh", "width_m"],
)
MAJOR_RANKS = 3  # Secondary and above.
_RANKS = (
    {name: rank for rank, name in enumerate(ROAD_CLASSES.index)}
    | dict.fromkeys(("trunk", "major", "a road"), 1)
    | {"b road": 2}
    | dict.fromkeys(("unclassified", "living_street", "road", "minor", "local"), 4)
)
_NO_CARS = (
    *(
        "footway",
        "path",
        "cycleway",
        "steps",
        "pedestrian",
        "track",
        "bridleway",
        "corridor",
        "service",
        "busway",
    ),
    *(
        "construction",
        "proposed",
        "platform",
        "raceway",
        "elevator",
        "services",
        "rest_area",
        "bus_guideway",
    ),
)
DAILY_TRAFFIC = Quantity("a day's traffic", "vehicles/day", 0, 1_000_000)
HOURLY_TRAFFIC = Quantity("an hour's traffic", "vehicles/h", 0, 50_000)
_SPEED = Quantity("a speed on a road", "km/h", 0, 400)


@dataclass(frozen=True, eq=False)
class Traffic:
    lines: Objects
    crs: CRS
    table: (
        pd.DataFrame
    )  # rank, vehicles_per_day, tunnel; and heavy_per_day and speed_kmh if the layer has them.
    is_counted: bool  # Otherwise the traffic is what is usual for each class.
    warnings: list[str]


def rank_of(name: str) -> int:
    """Of an OSM highway value. -1 if it is no road for cars."""
    return _RANKS.get(name.strip().lower().removesuffix("_link"), -1)


def ranks_by_traffic(vehicles_per_day: Objects) -> Objects:
    usual = ROAD_CLASSES["vehicles_per_day"].to_numpy(float)
    return np.asarray(np.digitize(vehicles_per_day, np.sqrt(usual[1:] * usual[:-1])))


def read_traffic(source: Source, crs: CRS | None = None) -> Traffic:
    """In a CRS, or else in one of true metres."""
    with open_data(
        source, (*OSM_KINDS, *TABLE_KINDS), "an OSM extract or a layer of lines"
    ) as data:
        is_osm = data.kind in OSM_KINDS
        features = (
            _from_osm(source, data) if is_osm else read_features(source, data).require("lines")
        )
    table, roads = features.table, pd.DataFrame(index=range(len(features.table)))
    counted = table.require(source.column) if source.column else _daily_traffic_column(table)
    if counted:
        roads["vehicles_per_day"] = table.quantity(counted, DAILY_TRAFFIC)
    if heavy := table.find("heavy_per_day") or _with_unit(table, DAILY_TRAFFIC, "heavy"):
        roads["heavy_per_day"] = table.quantity(heavy, DAILY_TRAFFIC, is_main=False)
    if (speeds_kmh := _speeds_kmh(table)) is not None:
        roads["speed_kmh"] = speeds_kmh
    if has_classes := bool(table.find("highway")):
        names = table.text("highway").str.lower()
        roads["rank"] = names.map({name: rank_of(name) for name in names.unique()}).to_numpy()
        if not (is_osm or counted) and len(
            odd := names[(roads["rank"] < 0).to_numpy() & ~names.isin(_NO_CARS)].unique()
        ):
            raise source.error(
                f"'{some(odd)}' is not a class of road. Use OSM's, such as primary, or give vehicles_per_day."
            )
    elif counted:
        roads["rank"] = -1
    else:
        raise source.error(
            f"it needs a column highway or vehicles_per_day, but has {some(table.frame.columns, 20)}. "
            'Name them, as in columns = { highway = "TYPE" }.'
        )
    if counted:
        unranked = (roads["rank"] < 0) & (roads["vehicles_per_day"] >= (1 if has_classes else 0))
        roads.loc[unranked, "rank"] = ranks_by_traffic(
            roads["vehicles_per_day"][unranked].to_numpy()
        )
    usual = pd.Series(ROAD_CLASSES["vehicles_per_day"].to_numpy(float)[roads["rank"]])
    lacking = (roads["vehicles_per_day"].isna() & (roads["rank"] >= 0)).sum() if counted else "The"
    warnings = [
        f"{lacking} roads have no counts, so each has the traffic that is usual for its class."
    ] * bool(lacking)
    roads["vehicles_per_day"] = roads["vehicles_per_day"].fillna(usual) if counted else usual
    roads["tunnel"] = (
        table.text("tunnel").str.lower().isin(["yes", "true", "t", "1"]).to_numpy()
        if table.find("tunnel")
        else False
    )
    for label in ("name", "osm_id", "highway"):
        roads[label] = table.text(label).to_numpy() if table.find(label) else ""
    roads["bridge"] = False
    if table.find("bridge"):
        bridge = table.text("bridge").str.lower()
        roads["bridge"] = ~bridge.isin(["", "no", "false", "f", "0"]).to_numpy()
    if table.find("vehicles_margin"):
        roads["vehicles_margin"] = table.numbers("vehicles_margin")
    if not (kept := (roads["rank"] >= 0).to_numpy()).any():
        raise source.error("it has no roads for cars.")
    crs = crs or metric_crs(shapely.get_coordinates(features.geometry), features.crs)
    return Traffic(
        features.to(crs)[kept], crs, roads[kept].reset_index(drop=True), bool(counted), warnings
    )


def _daily_traffic_column(table: Table) -> str | None:
    named = table.find_quantity("vehicles_per_day", "aadt", "aadf")
    return named or _with_unit(table, DAILY_TRAFFIC, "vehicles", "flow", "volume", "count")


def _with_unit(table: Table, quantity: Quantity, *names: str) -> str | None:
    """The first of some columns for which the file states a unit."""
    for name in names:
        column = table.find_quantity(name)
        if column and (table.stated_units(column, quantity, is_main=False) != "").any():
            return column
    return None


def _speeds_kmh(table: Table) -> Floats | None:
    if column := table.find("speed_kmh") or _with_unit(
        table,
        _SPEED,
        "speed",
        "speed_limit",
        "maxspeed",
    ):
        return table.quantity(column, _SPEED, is_main=False)
    if table.find("maxspeed"):  # A layer made from OpenStreetMap keeps its tag.
        return np.asarray(table.text("maxspeed").map(speed_kmh), float)
    if column := table.find("speed", "speed_limit"):
        raise table.source.error(
            f"its column {column} states no unit. Call it speed_kmh or speed_mph, or if it is in "
            f'km/h, give columns = {{ speed_kmh = "{column}" }}.',
        )
    return None


def _from_osm(source: Source, data: DataFile) -> Features:
    ways = read_ways(source, data, Query(["highway"], ["name", "tunnel", "bridge", "maxspeed"]))
    known = ~np.isnan(ways.lonlat[ways.node, 0])
    known &= (np.bincount(ways.way, known) > 1)[ways.way]
    rows, line = np.unique(ways.way[known], return_inverse=True)
    tags = ways.tags.iloc[rows].astype("str")
    tags["osm_id"] = [f"way/{way_id}" for way_id in ways.way_ids[rows]]
    tags["speed_kmh"] = tags.pop("maxspeed").map(speed_kmh).astype(float)
    return Features(
        Table(source, tags), shapely.linestrings(ways.lonlat[ways.node[known]], indices=line), WGS84
    )
