"""The invented town's tubes and thermometers. What they read follows from its traffic, trees and houses."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.demo import ground, town
from urbanloom.spatial.crs import WGS84, project

_TUBES, _STATIONS, _DAYS = 90, 48, 8
_SPEEDS_KMH = {"tertiary": 40, "residential": 30}


def tubes(codes: Ints) -> pd.DataFrame:
    """Exhaust fades within some 30 m of each road, and trees take a little out."""
    random, (places, traffic) = np.random.default_rng(1), _traffic()
    chances = 0.2 * traffic.mean() + traffic
    xy = random.choice(places, _TUBES, replace=False, p=chances / chances.sum()) + random.normal(
        0, 12, (_TUBES, 2)
    )
    exhaust = np.exp(-np.linalg.norm(places - xy[:, None], axis=2) / 30) @ traffic
    no2 = (
        19
        + 26 * exhaust / exhaust.max()
        - 6 * ground.share_around(codes, "tree", 100, xy)
        + random.normal(0, 1, _TUBES)
    )
    return _placed("site", "Tube", xy).assign(no2=no2.round(1))


def temperatures(codes: Ints) -> dict[str, pd.DataFrame]:
    """Houses keep the night warm, trees cool the day, and the air is cooler higher up."""
    random = np.random.default_rng(2)
    times = pd.date_range("2024-07-15", periods=24 * _DAYS, freq="h", tz="UTC", name="time")
    xy = random.permutation([town.xy(corner) for corner in town.CORNERS])[:_STATIONS]
    sun = np.maximum(np.cos(2 * np.pi * (times.hour.to_numpy() - 14) / 24), 0) * np.repeat(
        random.uniform(600, 850, _DAYS), 24
    )
    air_c = (
        22
        + pd.Series(sun).ewm(halflife=2).mean().to_numpy() / 70
        + np.sin(np.arange(len(times)) / 37)
    )
    built, trees = (ground.share_around(codes, name, 60, xy) for name in ("building", "tree"))
    local = (
        6 * np.outer(np.exp(-sun / 300), built)
        - np.outer(0.6 + sun / 400, trees)
        - 0.0065 * town.height_m(xy)
    )
    stations = _placed("station", "Station", xy)
    series = pd.DataFrame(
        air_c[:, None] + local + random.normal(0, 0.15, local.shape), times, stations["station"]
    )
    weather = pd.DataFrame({"temperature_c": air_c, "radiation_wm2": sun}, times)
    return {
        "stations": stations,
        "temperatures": series.round(2).reset_index(),
        "weather": weather.round(2).reset_index(),
    }


def residents(codes: Ints) -> pd.DataFrame:
    xy = ground.GRID.middles()[(codes == ground.CLASSES["building"]).ravel()][::200]
    return _placed("name", "House", xy).assign(population=round(town.RESIDENTS / len(xy)))


def _traffic() -> tuple[Floats, Floats]:
    """Points along the roads, and the share of all quickest routes that pass each."""
    roads: nx.Graph = nx.Graph()
    for way in (way for way in town.ways() if way.tags["highway"] in _SPEEDS_KMH):
        for ends in pairwise(way.corners):
            length_m = float(np.linalg.norm(town.xy(ends[0]) - town.xy(ends[1])))
            roads.add_edge(
                *ends, length_m=length_m, time=length_m / _SPEEDS_KMH[way.tags["highway"]]
            )
    shares = nx.edge_betweenness_centrality(roads, 150, weight="time", seed=0)
    steps = [
        np.linspace(
            town.xy(ends[0]), town.xy(ends[1]), round(roads.edges[ends]["length_m"] / 10) + 1
        )[1:]
        for ends in shares
    ]
    return np.vstack(steps), np.repeat(list(shares.values()), list(map(len, steps)))


def _placed(column: str, word: str, xy: Floats) -> pd.DataFrame:
    lon, lat = project(xy, ground.GRID.crs, WGS84).T.round(7)
    return pd.DataFrame(
        {column: [f"{word} {number}" for number in range(1, len(xy) + 1)], "lat": lat, "lon": lon}
    )
