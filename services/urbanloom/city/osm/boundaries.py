"""The areas within OpenStreetMap's boundaries, even where the extract's edge has cut them.

A cut boundary is a line that does not say which side is inside. So the lines of one level are
carried on to the extract's edge, which divides the extract into faces. A face can belong only to
a relation that all its sides are members of, and the faces on the two sides of a line cannot
belong to the same one. A place node with the relation's name settles what is still in doubt.
"""

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Bools, Floats, Objects

_ON_LINE_M = 0.01
_OVERSHOOT_M = 1.0
# The share of a face's mapped sides that must be a relation's. It allows for small faults.
_LEAST_SHARE_OF_SIDES = 0.9


def close_cut_boundaries(
    outlines: Objects,
    names: Objects,
    whole_areas: Objects,
    extent: shapely.Polygon,
    places: gpd.GeoDataFrame,
) -> Objects:
    """The part of an extract that lies within each cut boundary of one level.

    All geometries are in one CRS of metres.

    Args:
        outlines: What the extract holds of each cut boundary, as a MultiLineString.
        names: Each one's name.
        whole_areas: The polygons of the level's boundaries that are not cut.
        extent: The ground that the extract covers.
        places: Place nodes, with a column name.

    Returns:
        An area for each outline. It is empty where the inside cannot be told from the outside.
    """
    faces = _faces(outlines, whole_areas, extent)
    side_m = _side_lengths(faces, outlines)
    mapped = np.array([shapely.union_all(outlines)])
    mapped_m = _side_lengths(faces, mapped)
    may_belong = (side_m > 0) & (side_m >= _LEAST_SHARE_OF_SIDES * mapped_m)

    is_named = np.zeros_like(may_belong)
    face_of_place = shapely.STRtree(faces).query(places.geometry, predicate="within")
    for place, face in face_of_place.T:
        is_named[face] |= names == places["name"].iloc[place]

    owner = _assign(faces, outlines, side_m, may_belong, is_named)
    areas = [shapely.union_all(faces[owner == relation]) for relation in range(len(outlines))]
    return np.array(areas, object)


def _faces(outlines: Objects, whole_areas: Objects, extent: shapely.Polygon) -> Objects:
    """The pieces into which the boundaries divide the extent, but for those in whole areas."""
    linework = shapely.union_all([*outlines, *shapely.boundary(whole_areas)])
    loose_ends = shapely.get_parts(shapely.boundary(outlines))
    loose_ends = loose_ends[shapely.contains(extent, loose_ends)]
    extensions = shapely.shortest_line(loose_ends, extent.buffer(_OVERSHOOT_M).exterior)

    noded = shapely.union_all([linework, extent.exterior, *extensions])
    faces = shapely.get_parts(shapely.polygonize([noded]))
    inner_points = shapely.point_on_surface(faces)
    is_free = shapely.contains(extent, inner_points)
    is_free &= ~shapely.contains(shapely.union_all(whole_areas), inner_points)
    return np.asarray(faces[is_free])


def _side_lengths(faces: Objects, lines: Objects) -> Floats:
    """How many metres of each face's edge run along each line, with shape (faces, lines)."""
    edges = shapely.boundary(faces)
    strips = shapely.buffer(lines, _ON_LINE_M, quad_segs=1)
    face, line = shapely.STRtree(strips).query(edges, predicate="intersects")
    side_m = np.zeros((len(faces), len(lines)))
    side_m[face, line] = shapely.length(shapely.intersection(edges[face], strips[line]))
    # Lengths are rounded, so that merely touching a line counts for nothing.
    return side_m.round()


def _assign(
    faces: Objects, outlines: Objects, side_m: Floats, may_belong: Bools, is_named: Bools
) -> pd.Series:
    """Each face's relation, or -1. The surest face is settled first, which rules out others."""
    may_belong = may_belong.copy()
    owner = pd.Series(-1, range(len(faces)))
    tree = shapely.STRtree(faces)

    def faces_across(face: int, relation: int) -> Objects:
        touching = tree.query(faces[face], predicate="touches")
        shared_sides = shapely.intersection(faces[touching], faces[face])
        return np.asarray(touching[_side_along(shared_sides, outlines[relation])])

    def surest() -> tuple[int, int] | None:
        for face, relation in np.argwhere(may_belong & is_named):
            return face, relation
        has_one_choice = may_belong.sum(axis=1) == 1
        for face, relation in np.argwhere(may_belong & has_one_choice[:, None]):
            # Of two faces that can only be the same relation's, the inside has more of its sides.
            rivals = faces_across(face, relation)
            rivals = rivals[has_one_choice[rivals] & may_belong[rivals, relation]]
            if (side_m[rivals, relation] < side_m[face, relation]).all():
                return face, relation
        return None

    while settled := surest():
        face, relation = settled
        owner[face] = relation
        may_belong[face] = False
        may_belong[faces_across(face, relation), relation] = False
    return owner


def _side_along(sides: Objects, outline: shapely.Geometry) -> Bools:
    strip = outline.buffer(_ON_LINE_M, quad_segs=1)
    return np.asarray(shapely.length(shapely.intersection(sides, strip)).round() > 0)
