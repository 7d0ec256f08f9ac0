"""A day as tables. A column is scaled up to the whole population unless it is called `entered`."""

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.mobility.closures import Zone
from urbanloom.mobility.day import Day
from urbanloom.mobility.network import Network
from urbanloom.mobility.results.emissions import POLLUTANTS
from urbanloom.mobility.results.link_traffic import LinkTraffic

EXHAUST_COLUMNS = tuple(f"{pollutant}_kg" for pollutant in POLLUTANTS)
FLOW_COLUMNS = ("entered", "vehicles_per_day", "speed_kmh", *EXHAUST_COLUMNS)


def leg_table(day: Day, roads: Network) -> pd.DataFrame:
    """A row for each trip that was begun. One that never arrived has no arrival_s."""
    trips = day.trips
    columns = {
        "person": day.persons[trips["person"]],
        "leg": day.leg,
        "mode": np.array(day.modes, object)[trips["mode"]],
        "from_link": roads.ids[trips["from_link"]],
        "to_link": roads.ids[trips["to_link"]],
        "departure_s": trips["departure_s"],
        "arrival_s": pd.Series(trips["arrival_s"], dtype="Int32").where(day.arrived),
        "distance_m": trips["distance_m"].round(1),
    }
    return pd.DataFrame(columns)


def road_table(roads: Network) -> gpd.GeoDataFrame:
    """A line for each link of a network, with no traffic."""
    columns = {
        "link": roads.ids,
        "length_m": roads.length_m,
        "speed_kmh": roads.speed_ms * 3.6,
        "lanes": roads.lanes,
        "capacity_per_h": roads.flow_per_s * 3600,
        **roads.street_table(),
    }
    return gpd.GeoDataFrame(columns, geometry=roads.shapes, crs=roads.crs)


def flow_table(traffic: LinkTraffic, sample_share: float) -> pd.DataFrame:
    """FLOW_COLUMNS, with a row for each link. A link without cars has no speed."""
    driven_m = traffic.entered * traffic.roads.length_m
    columns = {
        "entered": traffic.entered,
        "vehicles_per_day": traffic.entered / sample_share,
        "speed_kmh": _speed_kmh(driven_m, traffic.total(traffic.cars["moving_s"])),
    }
    for name, grams in zip(EXHAUST_COLUMNS, traffic.grams, strict=True):
        columns[name] = grams / 1000 / sample_share
    return pd.DataFrame(columns)


def with_streets(flows: pd.DataFrame, roads: Network) -> gpd.GeoDataFrame:
    """A table with a row for each link, with the links' ids, lengths, streets and lines."""
    columns = {"link": roads.ids, "length_m": roads.length_m, **flows, **roads.street_table()}
    return gpd.GeoDataFrame(columns, geometry=roads.shapes, crs=roads.crs)


def link_table(
    traffic: LinkTraffic, sample_share: float, baseline: LinkTraffic | None, zone: Zone | None
) -> gpd.GeoDataFrame:
    """A line for each link, with its day's traffic and any differences from a baseline."""
    flows = flow_table(traffic, sample_share)
    if zone:
        flows["local"] = zone.holds(traffic.roads)
    if baseline:
        co2 = POLLUTANTS.index("co2")
        flows["vehicles_change"] = (traffic.entered - baseline.entered) / sample_share
        flows["co2_change_kg"] = (traffic.grams[co2] - baseline.grams[co2]) / 1000 / sample_share
    return with_streets(flows, traffic.roads)


def link_hour_table(traffic: LinkTraffic, sample_share: float) -> pd.DataFrame:
    """A row for each link and each hour in which a car entered it."""
    cars = traffic.cars
    hours = int(cars["entered_s"].max(initial=0)) // 3600 + 1
    cell = cars["link"].astype(np.int64) * hours + cars["entered_s"] // 3600
    entered_by_cell = np.bincount(cell)
    used = np.flatnonzero(entered_by_cell)

    link, hour = np.divmod(used, hours)
    entered = entered_by_cell[used]
    moving_s = np.bincount(cell, cars["moving_s"])[used].astype(float)
    columns = {
        "link": traffic.roads.ids[link],
        "hour": hour,
        "entered": entered,
        "vehicles": entered / sample_share,
        "speed_kmh": _speed_kmh(entered * traffic.roads.length_m[link], moving_s).round(2),
    }
    return pd.DataFrame(columns)


def _speed_kmh(driven_m: Floats, moving_s: Floats) -> Floats:
    return np.asarray(3.6 * driven_m / np.where(moving_s > 0, moving_s, np.nan))
