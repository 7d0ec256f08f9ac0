"""The invented town's tubes and thermometers, whose readings follow from its ground."""

from itertools import pairwise

import networkx as nx
import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.demo import ground, town
from urbanloom.spatial.crs import WGS84, project

_TUBES = 90
_STATIONS = 48
_DAYS = 8
_SPEEDS_KMH = {"tertiary": 40, "residential": 30}
_LAPSE_RATE_K_PER_M = 0.0065


def tubes(codes: Ints) -> pd.DataFrame:
    """Exhaust fades within some 30 m of each road, and trees take a little out."""
    random = np.random.default_rng(1)
    road_points, traffic = _traffic()
    # A council hangs more of its tubes on the busy roads.
    preference = 0.2 * traffic.mean() + traffic
    xy = random.choice(road_points, _TUBES, replace=False, p=preference / preference.sum())
    xy = xy + random.normal(0, 12, (_TUBES, 2))

    distances_m = np.linalg.norm(road_points - xy[:, None], axis=2)
    exhaust = np.exp(-distances_m / 30) @ traffic
    trees = ground.share_around(codes, "tree", 100, xy)
    no2 = 19 + 26 * exhaust / exhaust.max() - 6 * trees + random.normal(0, 1, _TUBES)
    return _placed("site", "Tube", xy).assign(no2=no2.round(1))


def temperatures(codes: Ints) -> dict[str, pd.DataFrame]:
    """Houses keep the night warm, trees cool the day, and the air is cooler higher up."""
    random = np.random.default_rng(2)
    times = pd.date_range("2024-07-15", periods=24 * _DAYS, freq="h", tz="UTC", name="time")
    xy = random.permutation([town.xy(corner) for corner in town.CORNERS])[:_STATIONS]

    daylight = np.maximum(np.cos(2 * np.pi * (times.hour.to_numpy() - 14) / 24), 0)
    sun_wm2 = daylight * np.repeat(random.uniform(600, 850, _DAYS), 24)
    warming_k = pd.Series(sun_wm2).ewm(halflife=2).mean().to_numpy() / 70
    air_c = 22 + warming_k + np.sin(np.arange(len(times)) / 37)

    built = ground.share_around(codes, "building", 60, xy)
    trees = ground.share_around(codes, "tree", 60, xy)
    stored_heat_k = 6 * np.outer(np.exp(-sun_wm2 / 300), built)
    shade_k = np.outer(0.6 + sun_wm2 / 400, trees)
    local_k = stored_heat_k - shade_k - _LAPSE_RATE_K_PER_M * town.height_m(xy)
    readings_c = air_c[:, None] + local_k + random.normal(0, 0.15, local_k.shape)

    stations = _placed("station", "Station", xy)
    series = pd.DataFrame(readings_c, times, stations["station"])
    weather = pd.DataFrame({"temperature_c": air_c, "radiation_wm2": sun_wm2}, times)
    return {
        "stations": stations,
        "temperatures": series.round(2).reset_index(),
        "weather": weather.round(2).reset_index(),
    }


def residents(codes: Ints) -> pd.DataFrame:
    """The same number of people on every 200 m² of house."""
    is_built = (codes == ground.CLASSES["building"]).ravel()
    xy = ground.GRID.middles()[is_built][::200]
    return _placed("name", "House", xy).assign(population=round(town.RESIDENTS / len(xy)))


def _traffic() -> tuple[Floats, Floats]:
    """Points along the roads, and the share of all quickest routes that pass each."""
    roads: nx.Graph = nx.Graph()
    for way in town.ways():
        speed_kmh = _SPEEDS_KMH.get(way.tags["highway"])
        if speed_kmh is None:
            continue
        for start, end in pairwise(way.corners):
            length_m = float(np.linalg.norm(town.xy(start) - town.xy(end)))
            roads.add_edge(start, end, length_m=length_m, time=length_m / speed_kmh)

    points = []
    shares = []
    betweenness = nx.edge_betweenness_centrality(roads, 150, weight="time", seed=0)
    for (start, end), share in betweenness.items():
        count = round(roads.edges[start, end]["length_m"] / 10)
        points.append(np.linspace(town.xy(start), town.xy(end), count + 1)[1:])
        shares.append(np.full(count, share))
    return np.vstack(points), np.concatenate(shares)


def _placed(column: str, word: str, xy: Floats) -> pd.DataFrame:
    """A table of numbered places, such as Tube 1."""
    lon, lat = project(xy, ground.GRID.crs, WGS84).T.round(7)
    names = [f"{word} {number}" for number in range(1, len(xy) + 1)]
    return pd.DataFrame({column: names, "lat": lat, "lon": lon})
