"""Roads with their traffic, from a line layer, the mobility service's links, or OpenStreetMap."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Ints, Objects
from urbanloom.city.roads import (
    FERRY,
    HIGHWAY_CLASSES,
    NO_RANK,
    Roads,
    column_with_unit,
    read_osm_roads,
    roads_of_layer,
)
from urbanloom.errors import some
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import Quantity
from urbanloom.spatial.crs import metric_crs

DAILY_TRAFFIC = Quantity("a day's traffic", "vehicles/day", 0, 1_000_000)
HOURLY_TRAFFIC = Quantity("an hour's traffic", "vehicles/h", 0, 50_000)

# The class that stands for each rank, from the busiest down. A rank is a position in this table.
ROAD_CLASSES = HIGHWAY_CLASSES.loc[
    ["motorway", "primary", "secondary", "tertiary", "residential"],
    ["vehicles_per_day", "speed_kmh", "width_m"],
]
# The ranks below this number are major roads: secondary and above.
MAJOR_RANKS = 3
_LOWEST_RANK = len(ROAD_CLASSES) - 1
# The words that cities' own layers have for OSM's classes.
_SYNONYMS = {
    "major": "primary",
    "a road": "primary",
    "b road": "secondary",
    "minor": "residential",
    "local": "residential",
}
_RANKS = HIGHWAY_CLASSES["rank"].to_dict()
_NOT_FOR_CARS = (
    *("footway", "path", "cycleway", "steps", "pedestrian", "track", "bridleway", "corridor"),
    *("service", "busway", "construction", "proposed", "platform", "raceway", "elevator"),
    *("services", "rest_area", "bus_guideway", FERRY),
)


@dataclass(frozen=True, eq=False)
class Traffic(Roads):
    """The roads that carry cars, with their volumes.

    Attributes:
        table: The columns of `Roads.table`, in which every road has a speed, and:

            - rank: A row of ROAD_CLASSES.
            - vehicles_per_day: Those of all kinds that pass along the line.
            - heavy_per_day: The heavy ones among them, if the layer has such a column.
            - vehicles_margin: Only for a scenario's simulated links: half the width of the 95%
              interval of each link's change, in vehicles a day. It is 0 where the flow is today's.
            - has_risen: Only for such links: whether the flow is above today's.
        is_counted: Whether the source gives volumes. Otherwise each is the usual one of its rank.
        warnings: What stood in for missing volumes.
        bounds: West, south, east and north. Counted lines that are left out for having no cars
            are within them too, so that they do not move when a scenario empties a street.
    """

    is_counted: bool
    warnings: list[str]
    bounds: Floats


def rank_of(name: str) -> int:
    """The rank of a class of road such as "primary", or -1 if it is no road for cars."""
    highway = name.strip().lower().removesuffix("_link")
    return int(_RANKS.get(_SYNONYMS.get(highway, highway), NO_RANK))


def ranks_by_traffic(vehicles_per_day: Objects) -> Ints:
    """The rank whose usual volume is nearest to each volume, on a logarithmic scale."""
    usual = ROAD_CLASSES["vehicles_per_day"].to_numpy(float)
    thresholds = np.sqrt(usual[1:] * usual[:-1])
    return np.asarray(np.digitize(vehicles_per_day, thresholds))


def read_traffic(source: Source, crs: CRS | None = None) -> Traffic:
    """Reads roads with their daily traffic.

    A road without a count has the volume that is usual for its rank, and a road without a class
    has the rank that its count suggests. A road that is closed to the public's cars has the lowest
    rank, for the buses and residents that may remain. Ferries are left out.

    Args:
        source: An OSM extract, or lines with a column highway, vehicles_per_day or both.
        crs: The CRS of the result. By default it is one of true metres.
    """
    kinds = (*OSM_KINDS, *TABLE_KINDS)
    with open_data(source, kinds, "an OSM extract or a layer of lines") as data:
        if data.kind in OSM_KINDS:
            roads = read_osm_roads(source, data)
            table = roads.table.assign(rank=_ranks_by_class(roads.table))
        else:
            features = read_features(source, data)
            roads = roads_of_layer(features)
            table = _with_layers_traffic(roads.table, features.table)

    has_cars = (table["rank"] != NO_RANK).to_numpy()
    if not has_cars.any():
        raise source.error("it has no roads for cars.")
    table = table[has_cars].reset_index(drop=True)

    usual = ROAD_CLASSES.iloc[table["rank"]].reset_index(drop=True).astype(float)
    is_counted = "vehicles_per_day" in table
    counts = table.get("vehicles_per_day", pd.Series(np.nan, table.index))
    table["vehicles_per_day"] = counts.fillna(usual["vehicles_per_day"])
    table["speed_kmh"] = table["speed_kmh"].fillna(usual["speed_kmh"])

    warnings = []
    if counts.isna().any():
        which = counts.isna().sum() if is_counted else "The"
        warnings.append(
            f"{which} roads have no counts, so each has the traffic that is usual for its class."
        )
    crs = crs or metric_crs(shapely.get_coordinates(roads.lines), roads.crs)
    lines = moved(roads.lines, roads.crs, crs)
    bounds = shapely.total_bounds(lines if is_counted else lines[has_cars])
    return Traffic(lines[has_cars], crs, table, is_counted, warnings, bounds)


def _ranks_by_class(roads: pd.DataFrame) -> pd.Series:
    rank = roads["highway"].map({name: rank_of(name) for name in roads["highway"].unique()})
    return rank.mask(roads["is_closed"] & (rank != NO_RANK), _LOWEST_RANK)


def _with_layers_traffic(roads: pd.DataFrame, layer: Table) -> pd.DataFrame:
    """Adds each road's rank, and those volumes that the layer has."""
    roads = roads.assign(rank=_ranks_by_class(roads))
    heavy = layer.find("heavy_per_day") or column_with_unit(layer, DAILY_TRAFFIC, "heavy")
    if heavy:
        roads["heavy_per_day"] = layer.quantity(heavy, DAILY_TRAFFIC, is_main=False)
    if layer.find("vehicles_margin"):
        roads["vehicles_margin"] = layer.numbers("vehicles_margin")
        if layer.find("vehicles_change"):
            change = layer.numbers("vehicles_change")
            # Chance has put nothing into a map where a link's flow is exactly today's.
            roads["vehicles_margin"] = roads["vehicles_margin"].where(change != 0, 0)
            roads["has_risen"] = change > 0

    counted = _daily_traffic_column(layer)
    if not counted:
        _require_classes(roads, layer)
        return roads
    volumes = layer.quantity(counted, DAILY_TRAFFIC)
    roads["vehicles_per_day"] = volumes

    # A way of a class that is not for cars counts as a road only if cars were counted on it.
    least_volume = np.where(roads["highway"] == "", 0, 1)
    is_unranked = (roads["rank"] == NO_RANK) & (volumes >= least_volume)
    is_unranked &= roads["highway"] != FERRY
    roads.loc[is_unranked, "rank"] = ranks_by_traffic(volumes[is_unranked])
    return roads


def _daily_traffic_column(layer: Table) -> str | None:
    if layer.source.column:
        return layer.require(layer.source.column)
    named = layer.find_quantity("vehicles_per_day", "aadt", "aadf")
    return named or column_with_unit(layer, DAILY_TRAFFIC, "vehicles", "flow", "volume", "count")


def _require_classes(roads: pd.DataFrame, layer: Table) -> None:
    """A layer without counts must give every line a known class."""
    if not layer.find("highway"):
        raise layer.source.error(
            "it needs a column highway or vehicles_per_day, but has "
            f'{some(layer.frame.columns, 20)}. Name them, as in columns = {{ highway = "TYPE" }}.'
        )
    is_unknown = (roads["rank"] == NO_RANK) & ~roads["highway"].isin(_NOT_FOR_CARS)
    if is_unknown.any():
        raise layer.source.error(
            f"'{some(roads['highway'][is_unknown].unique())}' is not a class of road. Use OSM's, "
            "such as primary, or give vehicles_per_day."
        )
