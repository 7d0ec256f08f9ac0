"""Where activities can take place: in buildings, or else along streets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from urbanloom.arrays import Bools, Floats, Ints, ranges
from urbanloom.city import buildings as city_buildings
from urbanloom.city.roads import FERRY
from urbanloom.formats.source import Source
from urbanloom.mobility.network import CAR, Network
from urbanloom.spatial.lines import point_at

ACTIVITIES = ("home", "work", "education", "shopping", "leisure", "other")
# How much a square metre of floor is assumed to draw each activity, by the building's use.
_DRAW_BY_USE = pd.DataFrame.from_dict(
    {
        "home": (1, 0.03, 0, 0, 0.05, 0.1),
        "work": (0, 1, 0, 0, 0, 0.3),
        "education": (0, 0.7, 1, 0, 0, 0),
        "shopping": (0, 1, 0, 1, 0.2, 0.3),
        "leisure": (0, 0.5, 0, 0, 1, 0),
        "other": (0, 0.7, 0, 0, 0, 1),
        "unoccupied": (0, 0, 0, 0, 0, 0),
        city_buildings.UNKNOWN_USE: (0.8, 0.2, 0.005, 0.04, 0.06, 0.1),
    },
    orient="index",
    columns=ACTIVITIES,
)
_NO_FRONTAGE_MS = 75 / 3.6
_KERB_OFFSET_M = 0.5
_SPACING_M = 50
_MOST_SITES_PER_LINK = 1000
_FARTHEST_FROM_ROAD_M = 1000
# Buildings are refused unless this share of the streets has one within this distance.
_LEAST_LINED_SHARE = 0.1
_LINING_M = 150


@dataclass(frozen=True)
class Sites:
    """The places at which activities may happen.

    Attributes:
        xy: Where each lies, in metres, with shape (sites, 2).
        draw: How strongly each attracts each of ACTIVITIES, with shape (sites, activities). Only
            the ratios matter.
    """

    xy: Floats
    draw: Floats

    def of(self, activity: str) -> Floats:
        """Each site's draw for an activity. Where no site is meant for it, any serves."""
        draw = self.draw[:, ACTIVITIES.index(activity)]
        return draw if draw.any() else self.draw.sum(axis=1)


def frontage(roads: Network) -> Bools:
    """The links on which a trip can start: no fast road, tunnel or ferry, unless all are such."""
    connected = roads.connected(CAR)
    has_doors = (roads.speed_ms < _NO_FRONTAGE_MS) & ~roads.tunnel & (roads.highway != FERRY)
    return connected & has_doors if (connected & has_doors).any() else connected


def nearest_links(roads: Network, xy: Floats) -> tuple[Ints, Floats]:
    """Each point's link, and its distance in metres.

    Of a street's two directions, it is the one that has the point on its right.
    """
    links = np.flatnonzero(frontage(roads))
    kerbs = shapely.offset_curve(roads.shapes[links], -_KERB_OFFSET_M, join_style="bevel")
    tree = shapely.STRtree(np.where(shapely.is_empty(kerbs), roads.shapes[links], kerbs))
    pairs, distance_m = tree.query_nearest(
        shapely.points(xy), all_matches=False, return_distance=True
    )
    _, nearest = pairs
    return links[nearest], distance_m


def along_streets(roads: Network) -> Sites:
    """Sites of mixed use about every 50 m along the streets, which draw by length of street."""
    links = np.flatnonzero(frontage(roads))
    counts = np.ceil(roads.length_m[links] / _SPACING_M).clip(1, _MOST_SITES_PER_LINK).astype(int)
    link = np.repeat(links, counts)
    sites_on_link = np.repeat(counts, counts)
    share_along = (ranges(np.zeros_like(counts), counts) + 0.5) / sites_on_link

    street_m = roads.length_m[link] / sites_on_link
    draw = np.outer(street_m, _DRAW_BY_USE.loc[city_buildings.UNKNOWN_USE])
    return Sites(point_at(roads.shapes[link], share_along), draw)


def read_buildings(source: Source, roads: Network) -> Sites:
    """A site for each building that is in use and within a kilometre of the network.

    Args:
        source: An OSM extract or a layer of buildings, as `city.buildings.read_buildings` takes.
        roads: The network, which must have a CRS.

    Raises:
        InputError: If the buildings line so few streets that most must be missing.
    """
    buildings = city_buildings.read_buildings(source, roads.crs_for(source))
    xy = buildings.centres
    weight = buildings.table["weight"].to_numpy()
    draw = _DRAW_BY_USE.loc[buildings.table["use"]].to_numpy() * weight[:, None]

    streets = along_streets(roads).xy
    kept = draw.any(axis=1) & np.isfinite(xy).all(axis=1)
    to_street_m, _ = KDTree(streets).query(xy[kept])
    kept[kept] = to_street_m < _FARTHEST_FROM_ROAD_M

    to_building_m, _ = KDTree(xy[kept]).query(streets)
    lined_share = (to_building_m < _LINING_M).mean()
    if lined_share < _LEAST_LINED_SHARE:
        raise source.error(
            f"it has {kept.sum():,} buildings in use near the network, beside only "
            f"{lined_share:.0%} of the streets, so everyone would crowd into those. Give all the "
            "buildings, or leave them out to use the streets."
        )
    return Sites(xy[kept], draw[kept])
