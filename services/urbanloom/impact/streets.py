"""Named streets, made of sections between junctions, and the change in their traffic."""

from dataclasses import dataclass
from functools import cached_property

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely
from pyproj import CRS
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from urbanloom.arrays import Bools, Floats, Ints, Objects

# Sections with one name are one street, unless a longer gap parts them, as it does two villages.
_LONGEST_GAP_M = 150
# A home is on the nearest street that has a name, or else on the nearest of any within reach.
_NAMED_STREET_REACH_M = 75
_STREET_REACH_M = 500
# The two carriageways of a road are this close, and their headings within 30° of opposite.
_WIDEST_ROAD_M = 40
_OPPOSITE_COSINE = -0.87


@dataclass(frozen=True, eq=False)
class Sections:
    """Stretches of road between junctions. The two directions of a road are one section.

    Attributes:
        lines: Their courses, in metres.
        crs: That of the lines.
        table: name, osm_id, highway, tunnel and bridge.
    """

    lines: Objects
    crs: CRS
    table: pd.DataFrame

    def __len__(self) -> int:
        return len(self.lines)

    @cached_property
    def length_m(self) -> Floats:
        # A link that starts where it ends must still have a weight.
        return np.asarray(np.maximum(shapely.length(self.lines), 0.01))

    @cached_property
    def middles(self) -> Floats:
        middles = shapely.line_interpolate_point(self.lines, 0.5, normalized=True)
        return np.asarray(shapely.get_coordinates(middles))

    @cached_property
    def street(self) -> Ints:
        """Each section's street. One without a name is a street with the rest of its OSM way."""
        names = self.table["name"]
        keys = names.where(names != "", self.table["osm_id"])
        is_anonymous = (keys == "").to_numpy()
        key_numbers = pd.factorize(keys)[0]
        key_numbers[is_anonymous] = len(self) + np.flatnonzero(is_anonymous)

        # A third coordinate keeps sections with different keys out of each other's reach.
        ends = np.concatenate([shapely.get_point(self.lines, end) for end in (0, -1)])
        separation_m = np.tile(key_numbers, 2) * 2.0 * _LONGEST_GAP_M
        ends_by_key = np.column_stack([shapely.get_coordinates(ends), separation_m])
        pairs = KDTree(ends_by_key).query_pairs(_LONGEST_GAP_M, output_type="ndarray") % len(self)
        neighbours = coo_array((np.ones(len(pairs)), pairs.T), shape=(len(self), len(self)))
        return np.asarray(connected_components(neighbours, directed=False)[1])

    def at_doors(self, xy: Floats) -> Ints:
        """The section that each home (n, 2) stands on, or -1.

        No door opens on a tunnel, a bridge or a motorway, however near it passes.
        """
        is_motorway = self.table["highway"].isin(["motorway", "motorway_link"])
        has_doors = ~(self.table["tunnel"] | self.table["bridge"] | is_motorway).to_numpy(bool)
        is_named = (self.table["name"] != "").to_numpy()
        homes = shapely.points(xy)
        section = np.full(len(homes), -1)
        for is_candidate, reach_m in (
            (has_doors & is_named, _NAMED_STREET_REACH_M),
            (has_doors, _STREET_REACH_M),
        ):
            candidates = np.flatnonzero(is_candidate)
            unplaced = np.flatnonzero(section < 0)
            home, nearest = shapely.STRtree(self.lines[candidates]).query_nearest(
                homes[unplaced], max_distance=reach_m, all_matches=False
            )
            section[unplaced[home]] = candidates[nearest]
        return section

    def other_carriageways(self, is_one_way: Bools) -> Ints:
        """The section that carries each one's other direction on a dual carriageway, or -1.

        That is the nearest one-way section with the same name which passes its middle the other
        way.
        """
        names = self.table["name"].to_numpy()
        candidates = np.flatnonzero(is_one_way & (names != ""))
        middles = shapely.points(self.middles)
        tree = shapely.STRtree(self.lines[candidates])
        section, other = candidates[tree.query(middles[candidates], "dwithin", _WIDEST_ROAD_M)]

        along_m = shapely.line_locate_point(self.lines[other], middles[section])
        heading = _headings(self.lines[section], self.length_m[section] / 2)
        cosine = (heading * _headings(self.lines[other], along_m)).sum(axis=1)
        is_alongside = (along_m > 0) & (along_m < self.length_m[other])
        is_match = (names[section] == names[other]) & is_alongside & (cosine < _OPPOSITE_COSINE)
        section = section[is_match]
        other = other[is_match]

        nearest_last = np.argsort(-shapely.distance(middles[section], self.lines[other]))
        found = np.full(len(self), -1)
        found[section[nearest_last]] = other[nearest_last]
        return found

    def mean_along_streets(self, values: Floats) -> Floats:
        """The mean of the sections' finite values over each street's length, or NaN."""
        return weighted_means(values, self.length_m, self.street, self.street.max() + 1)

    def street_layer(self) -> gpd.GeoDataFrame:
        """A row for each street. Its id and class are those of its longest section."""
        sections = self.table.assign(street=self.street, length_m=self.length_m)
        streets = sections.sort_values("length_m", ascending=False, kind="stable").groupby("street")
        table = streets[["name", "osm_id", "highway"]].first()
        table[["tunnel", "bridge"]] = streets[["tunnel", "bridge"]].any()
        table["length_m"] = streets["length_m"].sum().round(1)

        order = np.argsort(self.street, kind="stable")
        courses = shapely.multilinestrings(self.lines[order], indices=self.street[order])
        return gpd.GeoDataFrame(table.reset_index(drop=True), geometry=courses, crs=self.crs)


def sections_of(lines: Objects, crs: CRS, table: pd.DataFrame) -> tuple[Sections, Ints]:
    """The sections that some links or ways lie on, and the section of each of them."""
    parts = shapely.line_merge(lines)
    courses = shapely.to_wkb(shapely.normalize(shapely.set_precision(parts, 0.01, "pointwise")))
    section = pd.factorize(courses)[0]
    first = np.unique(section, return_index=True)[1]
    return Sections(parts[first], crs, table.iloc[first].reset_index(drop=True)), section


def _headings(lines: Objects, along_m: Floats) -> Floats:
    """Each line's direction at a distance along it, as unit vectors (n, 2)."""
    behind = shapely.line_interpolate_point(lines, np.maximum(along_m - 1, 0))
    ahead = shapely.line_interpolate_point(lines, along_m + 1)
    step = shapely.get_coordinates(ahead) - shapely.get_coordinates(behind)
    return np.asarray(step / np.maximum(np.linalg.norm(step, axis=1, keepdims=True), 1e-9))


def weighted_means(values: Floats, weights: Floats, group: Ints, group_count: int) -> Floats:
    """Each group's mean of its finite values, or NaN. The group -1 is left out."""
    counts = np.isfinite(values) & (group >= 0)
    totals = np.bincount(group[counts], values[counts] * weights[counts], group_count)
    total_weights = np.bincount(group[counts], weights[counts], group_count)
    with np.errstate(invalid="ignore"):
        return np.asarray(totals / total_weights)
