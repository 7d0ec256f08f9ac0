"""Roads with their traffic, from a line layer, the mobility service's links, or OpenStreetMap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.errors import some
from urbanloom.geo.arrays import Objects
from urbanloom.geo.crs import WGS84, metric_crs
from urbanloom.geo.features import Features, read_features
from urbanloom.geo.files import DataFile, open_data
from urbanloom.geo.osm import OSM_KINDS, read_ways
from urbanloom.geo.source import Source
from urbanloom.geo.speed_limits import speed_kmh
from urbanloom.geo.table import Table
from urbanloom.geo.tables import TABLE_KINDS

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
    *("footway", "path", "cycleway", "steps", "pedestrian", "track", "bridleway", "corridor", "service", "busway"),
    *("construction", "proposed", "platform", "raceway", "elevator", "services", "rest_area", "bus_guideway"),
)
_MOST_VEHICLES = 1_000_000


@dataclass(frozen=True, eq=False)
class Traffic:
    lines: Objects
    crs: CRS
    table: pd.DataFrame  # rank, vehicles_per_day, tunnel; and heavy_per_day and speed_kmh if the layer has them.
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
    with open_data(source, (*OSM_KINDS, *TABLE_KINDS), "an OSM extract or a layer of lines") as data:
        is_osm = data.kind in OSM_KINDS
        features = _from_osm(source, data) if is_osm else read_features(source, data).require("lines")
    table, roads = features.table, pd.DataFrame(index=range(len(features.table)))
    counted = table.find(source.column) if source.column else table.find("vehicles_per_day", "aadt", "aadf")
    for name, column in {
        "vehicles_per_day": counted,
        **{name: table.find(name) for name in ("heavy_per_day", "speed_kmh")},
    }.items():
        if column:
            roads[name] = values = table.numbers(column)
            if (wrong := (values < 0) | (values > _MOST_VEHICLES)).any():
                value = values[position := int(wrong.argmax())]
                raise table.error(
                    position, f'{column} cannot be {value:g}. If it means no data, give missing = ["{value:g}"].'
                )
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
        roads.loc[unranked, "rank"] = ranks_by_traffic(roads["vehicles_per_day"][unranked].to_numpy())
    usual = pd.Series(ROAD_CLASSES["vehicles_per_day"].to_numpy(float)[roads["rank"]])
    lacking = (roads["vehicles_per_day"].isna() & (roads["rank"] >= 0)).sum() if counted else "The"
    warnings = [f"{lacking} roads have no counts, so each has the traffic that is usual for its class."] * bool(lacking)
    roads["vehicles_per_day"] = roads["vehicles_per_day"].fillna(usual) if counted else usual
    roads["tunnel"] = (
        table.text("tunnel").str.lower().isin(["yes", "true", "t", "1"]).to_numpy() if table.find("tunnel") else False
    )
    if not (kept := (roads["rank"] >= 0).to_numpy()).any():
        raise source.error("it has no roads for cars.")
    crs = crs or metric_crs(shapely.get_coordinates(features.geometry), features.crs)
    return Traffic(features.to(crs)[kept], crs, roads[kept].reset_index(drop=True), bool(counted), warnings)


def _from_osm(source: Source, data: DataFile) -> Features:
    ways = read_ways(source, data, "highway", ["tunnel", "maxspeed"], node_value="traffic_signals")
    known = ~np.isnan(ways.lonlat[ways.node, 0])
    known &= (np.bincount(ways.way, known) > 1)[ways.way]
    rows, line = np.unique(ways.way[known], return_inverse=True)
    tags = ways.tags.iloc[rows].astype("str")
    tags["speed_kmh"] = tags.pop("maxspeed").map(speed_kmh).astype(float)
    return Features(Table(source, tags), shapely.linestrings(ways.lonlat[ways.node[known]], indices=line), WGS84)
