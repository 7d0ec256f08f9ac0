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
# How much a square metre of floor is assumed to attract each activity, by the building's use.
_ATTRACTION_BY_USE = pd.DataFrame.from_dict(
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
        attraction: How strongly each attracts each of ACTIVITIES, with shape (sites, activities).
            Only the ratios matter.
    """

    xy: Floats
    attraction: Floats

    def of(self, activity: str) -> Floats:
        """Each site's attraction for an activity. Where no site is meant for it, any serves."""
        attraction = self.attraction[:, ACTIVITIES.index(activity)]
        return attraction if attraction.any() else self.attraction.sum(axis=1)


def frontage(network: Network) -> Bools:
    """The links on which a trip can start: no fast road, tunnel or ferry, unless all are such."""
    connected = network.connected(CAR)
    has_doors = (network.speed_ms < _NO_FRONTAGE_MS) & ~network.tunnel & (network.highway != FERRY)
    return connected & has_doors if (connected & has_doors).any() else connected


def nearest_links(network: Network, xy: Floats) -> tuple[Ints, Floats]:
    """Each point's link, and its distance in metres.

    Of a street's two directions, it is the one that has the point on its right.
    """
    links = np.flatnonzero(frontage(network))
    kerbs = shapely.offset_curve(network.shapes[links], -_KERB_OFFSET_M, join_style="bevel")
    tree = shapely.STRtree(np.where(shapely.is_empty(kerbs), network.shapes[links], kerbs))
    pairs, distance_m = tree.query_nearest(
        shapely.points(xy), all_matches=False, return_distance=True
    )
    _, nearest = pairs
    return links[nearest], distance_m


def along_streets(network: Network) -> Sites:
    """Sites of mixed use about every 50 m along the streets, which attract by length of street."""
    links = np.flatnonzero(frontage(network))
    counts = np.ceil(network.length_m[links] / _SPACING_M).clip(1, _MOST_SITES_PER_LINK).astype(int)
    link = np.repeat(links, counts)
    sites_on_link = np.repeat(counts, counts)
    share_along = (ranges(np.zeros_like(counts), counts) + 0.5) / sites_on_link

    street_m = network.length_m[link] / sites_on_link
    attraction = np.outer(street_m, _ATTRACTION_BY_USE.loc[city_buildings.UNKNOWN_USE])
    return Sites(point_at(network.shapes[link], share_along), attraction)


def read_buildings(source: Source, network: Network) -> Sites:
    """A site for each building that is in use and within a kilometre of the network.

    Args:
        source: An OSM extract or a layer of buildings, as `city.buildings.read_buildings` takes.
        network: The roads, which must have a CRS.

    Returns:
        The sites. A site's attraction is its floor area, or its stated weight, times its use's.

    Raises:
        InputError: If the buildings line so few streets that most must be missing.
    """
    buildings = city_buildings.read_buildings(source, network.crs_for(source))
    xy = buildings.centres
    weight = buildings.table["weight"].to_numpy()
    attraction = _ATTRACTION_BY_USE.loc[buildings.table["use"]].to_numpy() * weight[:, None]

    streets = along_streets(network).xy
    kept = attraction.any(axis=1) & np.isfinite(xy).all(axis=1)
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
    return Sites(xy[kept], attraction[kept])
