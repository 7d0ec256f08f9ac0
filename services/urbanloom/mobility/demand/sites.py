"""Where activities can take place: in buildings, or else along streets."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.spatial import KDTree

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import OsmExtract, Query
from urbanloom.formats.osm.reading import read_ways
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.mobility.network import CAR, Network
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.lines import point_at

ACTIVITIES = ("home", "work", "education", "shopping", "leisure", "other")
# How much a square metre of floor draws each activity, by the words that name a building's use.
_USES = {
    (
        1,
        0.03,
        0,
        0,
        0.05,
        0.1,
    ): "home house apartments residential detached semidetached_house terrace dormitory bungalow",
    (0, 1, 0, 0, 0, 0.3): "work office industrial warehouse factory government civic public hotel",
    (0, 0.7, 1, 0, 0, 0): "education school university college kindergarten",
    (0, 1, 0, 1, 0.2, 0.3): "shopping retail supermarket commercial kiosk shop marketplace",
    (
        0,
        0.5,
        0,
        0,
        1,
        0,
    ): "leisure restaurant cafe bar pub cinema theatre library museum sports_centre sports_hall "
    "stadium",
    (0, 0.7, 0, 0, 0, 1): "other hospital clinic bank townhall place_of_worship church",
    (
        0,
        0,
        0,
        0,
        0,
        0,
    ): "garage garages shed roof hut carport ruins greenhouse construction parking no",
}
_BY_USE = {use: draws for draws, uses in _USES.items() for use in uses.split()}
_MIXED = (0.8, 0.2, 0.005, 0.04, 0.06, 0.1)  # Any other building, and a street.
_NO_FRONTAGE_MS = 75 / 3.6
_SPACING_M = 50
_FARTHEST_M = 1000
_BESIDE_M, _LEAST_COVERED = 150, 0.1


@dataclass(frozen=True)
class Sites:
    xy: Floats
    draw: Floats  # By site and activity.

    def of(self, activity: str) -> Floats:
        """Where no site is meant for an activity, any serves."""
        draw = self.draw[:, ACTIVITIES.index(activity)]
        return draw if draw.any() else self.draw.sum(axis=1)


def frontage(roads: Network) -> Bools:
    """The links on which a trip can start: not fast roads, unless there are no others."""
    connected = roads.connected(CAR)
    return slow if (slow := connected & (roads.speed_ms < _NO_FRONTAGE_MS)).any() else connected


def nearest_links(roads: Network, xy: Floats) -> tuple[Ints, Floats]:
    """Each point's link and its distance. Of a street's two directions, it is the one that has it on its right."""
    links = np.flatnonzero(frontage(roads))
    beside = shapely.offset_curve(roads.shapes[links], -0.5, join_style="bevel")
    tree = shapely.STRtree(np.where(shapely.is_empty(beside), roads.shapes[links], beside))
    (_, nearest), away_m = tree.query_nearest(
        shapely.points(xy), all_matches=False, return_distance=True
    )
    return links[nearest], away_m


def along_streets(roads: Network) -> Sites:
    links = np.flatnonzero(frontage(roads))
    counts = np.ceil(roads.length_m[links] / _SPACING_M).clip(1, 1000).astype(int)
    link, position = (
        np.repeat(links, counts),
        np.concatenate([(np.arange(count) + 0.5) / count for count in counts]),
    )
    return Sites(
        point_at(roads.shapes[link], position),
        np.outer(roads.length_m[link] / np.repeat(counts, counts), _MIXED),
    )


def read_buildings(source: Source, roads: Network) -> Sites:
    """From OSM, or from points or polygons with optional columns use and weight. Those far from roads are left out."""
    crs = roads.crs_for(source)
    with open_data(
        source, (*OSM_KINDS, *TABLE_KINDS), "an OSM extract or a layer of buildings"
    ) as data:
        if data.kind in OSM_KINDS:
            keys = ("building:levels", "amenity", "shop", "leisure", "office")
            xy, size, use = _from_osm(read_ways(source, data, Query(["building"], keys)), crs)
        else:
            features = read_features(source, data).require("points", "polygons")
            table, shapes = features.table, features.to(crs)
            xy, size = (
                shapely.get_coordinates(shapely.centroid(shapes)),
                np.maximum(shapely.area(shapes), 100),
            )
            size = np.nan_to_num(table.numbers("weight")).clip(0) if table.find("weight") else size
            use = (
                table.text(column).str.lower()
                if (column := table.find("use", "building"))
                else np.full(len(xy), "")
            )
    draw = (
        np.array([_BY_USE.get(name, _MIXED) for name in use]).reshape(-1, len(ACTIVITIES))
        * size[:, None]
    )
    kept = draw.any(axis=1) & np.isfinite(xy).all(axis=1)
    streets = along_streets(roads).xy
    kept[kept] = KDTree(streets).query(xy[kept])[0] < _FARTHEST_M
    if (covered := (KDTree(xy[kept]).query(streets)[0] < _BESIDE_M).mean()) < _LEAST_COVERED:
        raise source.error(
            f"it has {kept.sum():,} buildings in use near the network, beside only {covered:.0%} of the streets, so "
            "everyone would crowd into those. Give all the buildings, or leave them out to use the streets."
        )
    return Sites(xy[kept], draw[kept])


def _from_osm(found: OsmExtract, crs: CRS) -> tuple[Floats, Floats, Objects]:
    """Each building's middle, floor area and use."""
    tags, xy = found.tags.astype(str), project(found.lonlat, WGS84, crs)[found.node]
    corners = pd.DataFrame(np.where(np.isfinite(xy), xy, np.nan)).groupby(found.way)
    middle = corners.mean().reindex(tags.index).to_numpy()
    here, onward = xy - middle[found.way], corners.shift(-1).to_numpy() - middle[found.way]
    swept = np.nan_to_num(here[:, 0] * onward[:, 1] - here[:, 1] * onward[:, 0], posinf=0, neginf=0)
    levels = pd.to_numeric(tags["building:levels"], errors="coerce").fillna(2).clip(1, 100)
    use = tags["building"].mask(tags["office"] != "", "office").mask(tags["shop"] != "", "shop")
    use = use.mask(tags["leisure"] != "", "leisure").mask(
        tags["amenity"].isin(_BY_USE), tags["amenity"]
    )
    return (
        middle,
        np.abs(np.bincount(found.way, swept, len(tags))) / 2 * levels.to_numpy(),
        use.to_numpy(),
    )
