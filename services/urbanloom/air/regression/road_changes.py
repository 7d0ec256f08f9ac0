"""Changes to the roads that a model learnt with."""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.air.regression.land_use import LandUse, roads_around
from urbanloom.arrays import Objects
from urbanloom.city.changes import Change
from urbanloom.city.cover_changes import STRIP_WIDTH_M, footprint
from urbanloom.city.traffic import ROAD_CLASSES, rank_of, ranks_by_traffic, read_traffic
from urbanloom.errors import InputError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features

# A new layer of roads may be longer or shorter than the model's by this factor.
_MOST_LENGTH_RATIO = 1.25
# A road that runs within a strip for less than so many of its widths only crosses it.
_CROSSING_WIDTHS = 1.5


def replaced_roads(land_use: LandUse, source: Source) -> gpd.GeoDataFrame:
    """Reads a new version of the model's roads, such as the links of another simulation."""
    traffic = read_traffic(source, land_use.grid.crs)
    roads = roads_around(traffic, land_use.grid)
    new_km = roads.length.sum() / 1000
    old_km = land_use.roads.length.sum() / 1000

    is_alike = (
        ("heavy_per_day" in roads) == ("heavy_per_day" in land_use.roads)
        and traffic.is_counted == land_use.is_counted
        and 1 / _MOST_LENGTH_RATIO < new_km / old_km < _MOST_LENGTH_RATIO
    )
    if not is_alike:
        raise source.error(
            "it must be a new version of the roads that the model learnt with, with the same "
            f"columns. It has {new_km:,.0f} km, and they have {old_km:,.0f}."
        )
    return roads


def roads_with_new_traffic(land_use: LandUse, place: Source, change: Change) -> gpd.GeoDataFrame:
    """Changes the class or the traffic of the roads in some polygons or along some lines.

    Roads are split at the edge of the area. Those that only cross a line are left alone.

    Args:
        land_use: The city before the change.
        place: The polygons or lines.
        change: Its settings may be highway, a class whose usual traffic scales the roads' own;
            vehicles_per_day; traffic_factor, which multiplies the result; and width_m.
    """
    width_m = change.settings.get("width_m", STRIP_WIDTH_M)
    shapes = read_features(place).require("lines", "polygons").to(land_use.grid.crs)
    area = footprint(shapes, width_m)
    if not area.intersects(shapely.Polygon(land_use.grid.corners)):
        raise place.error("it lies off the model's ground. Is its crs right?")

    are_lines = (shapely.get_dimensions(shapes) == 1).all()
    crossing_m = _CROSSING_WIDTHS * width_m if are_lines else 0
    roads = land_use.roads
    shapely.prepare(area)
    touching = roads[shapely.intersects(area, np.asarray(roads.geometry))]
    inside_m = touching.intersection(area).length
    affected = touching[(inside_m > crossing_m) | (inside_m > 0.99 * touching.length)]
    if affected.empty:
        raise place.error("no road lies in or along it.")

    inside = _with_new_traffic(affected.set_geometry(affected.intersection(area)), change)
    outside = affected.set_geometry(affected.difference(area))
    parts = [roads.drop(affected.index), inside, outside[outside.length > 0]]
    return pd.concat(parts, ignore_index=True)


def roads_at_upper_margin(roads: gpd.GeoDataFrame) -> gpd.GeoDataFrame | None:
    """The roads with every flow raised by its vehicles_margin, or None if none has one."""
    if "vehicles_margin" not in roads or not (roads["vehicles_margin"] > 0).any():
        return None
    return _with_flow(roads, roads["vehicles_per_day"] + roads["vehicles_margin"].fillna(0))


def differing_roads(before: gpd.GeoDataFrame, after: gpd.GeoDataFrame) -> Objects:
    """The lines of the roads that are on one side only, or differ in their class or traffic."""
    old = _fingerprints(before)
    new = _fingerprints(after)
    gone = np.asarray(before.geometry)[~old.isin(new)]
    come = np.asarray(after.geometry)[~new.isin(old)]
    return np.concatenate([gone, come])


def _with_new_traffic(roads: gpd.GeoDataFrame, change: Change) -> gpd.GeoDataFrame:
    highway = change.settings.get("highway")
    before = roads["vehicles_per_day"]
    flow = before
    if highway:
        rank = rank_of(highway)
        if rank < 0:
            hint = suggest(highway, ROAD_CLASSES.index)
            raise InputError(f"highway cannot be '{highway}'. {hint}")
        usual = ROAD_CLASSES["vehicles_per_day"].to_numpy(float)
        flow = before * usual[rank] / usual[roads["rank"]]
    if "vehicles_per_day" in change.settings:
        flow = pd.Series(float(change.settings["vehicles_per_day"]), roads.index)
    flow = flow * change.settings.get("traffic_factor", 1)

    if highway:
        return _with_flow(roads, flow).assign(rank=rank)
    # A main road that has lost most of its traffic is a main road no more.
    demoted = np.maximum(roads["rank"], ranks_by_traffic(flow))
    return _with_flow(roads, flow).assign(rank=np.where(flow < before / 2, demoted, roads["rank"]))


def _with_flow(roads: gpd.GeoDataFrame, vehicles_per_day: pd.Series) -> gpd.GeoDataFrame:
    """Heavy vehicles keep their share."""
    before = roads["vehicles_per_day"]
    roads = roads.assign(vehicles_per_day=vehicles_per_day)
    if "heavy_per_day" in roads:
        roads["heavy_per_day"] *= (vehicles_per_day / before).where(before > 0, 1)
    return roads


def _fingerprints(roads: gpd.GeoDataFrame) -> pd.Series:
    traffic = roads.filter(["rank", "vehicles_per_day", "heavy_per_day"])
    marks = np.column_stack([roads.bounds, roads.length, traffic])
    return pd.util.hash_pandas_object(pd.DataFrame(marks), index=False)
