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


def leg_table(day: Day, roads: Network) -> pd.DataFrame:
    trips = day.trips
    return pd.DataFrame(
        {
            "person": day.persons[trips["person"]],
            "leg": day.leg,
            "mode": np.array(day.modes, object)[trips["mode"]],
            "from_link": roads.ids[trips["from_link"]],
            "to_link": roads.ids[trips["to_link"]],
            "departure_s": trips["departure_s"],
            "arrival_s": pd.Series(trips["arrival_s"], dtype="Int32").where(day.arrived),
            "distance_m": trips["distance_m"].round(1),
        }
    )


def road_table(roads: Network) -> gpd.GeoDataFrame:
    table = {
        "link": roads.ids,
        "length_m": roads.length_m,
        "speed_kmh": roads.speed_ms * 3.6,
        "lanes": roads.lanes,
        "capacity_per_h": roads.flow_per_s * 3600,
        **roads.street_table(),
    }
    return gpd.GeoDataFrame(table, geometry=roads.shapes, crs=roads.crs)


def link_table(
    tally: LinkTraffic, sample_share: float, baseline: LinkTraffic | None, zone: Zone | None
) -> gpd.GeoDataFrame:
    roads = tally.roads
    table = {
        "link": roads.ids,
        "length_m": roads.length_m,
        "entered": tally.entered,
        "vehicles_per_day": tally.entered / sample_share,
        "speed_kmh": _speed_kmh(
            tally.entered * roads.length_m, tally.total(tally.cars["moving_s"])
        ),
        **{
            f"{name}_kg": grams / 1000 / sample_share
            for name, grams in zip(POLLUTANTS, tally.grams, strict=True)
        },
    }
    if zone:
        table["local"] = zone.holds(roads)
    if baseline:
        table["vehicles_change"] = (tally.entered - baseline.entered) / sample_share
        table["co2_change_kg"] = (tally.grams[0] - baseline.grams[0]) / 1000 / sample_share
    return gpd.GeoDataFrame(table, geometry=roads.shapes, crs=roads.crs)


def link_hour_table(tally: LinkTraffic, sample_share: float) -> pd.DataFrame:
    """Only the hours in which a car entered."""
    cars = tally.cars
    hours = int(cars["entered_s"].max(initial=0)) // 3600 + 1
    cell = cars["link"].astype(np.int64) * hours + cars["entered_s"] // 3600
    used = np.flatnonzero(entered := np.bincount(cell))
    link, entered = used // hours, entered[used]
    speed_kmh = _speed_kmh(
        entered * tally.roads.length_m[link],
        np.bincount(cell, cars["moving_s"])[used].astype(float),
    )
    columns = {"hour": used % hours, "entered": entered, "vehicles": entered / sample_share}
    return pd.DataFrame({"link": tally.roads.ids[link], **columns, "speed_kmh": speed_kmh.round(2)})


def _speed_kmh(driven_m: Floats, moving_s: Floats) -> Floats:
    return np.asarray(3.6 * driven_m / np.where(moving_s > 0, moving_s, np.nan))
