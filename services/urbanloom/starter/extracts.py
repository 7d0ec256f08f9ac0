"""What an OSM extract can support."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from urbanloom.arrays import Objects
from urbanloom.city.osm.land_cover import read_osm_cover
from urbanloom.city.places import EVERYDAY_SERVICES, read_osm_places
from urbanloom.city.traffic import read_traffic
from urbanloom.errors import InputError
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved
from urbanloom.spatial.crs import WGS84

_LEAST_ROADS_KM = 3
_LEAST_BUILDINGS_PER_KM = 8
_SQUARE_SIDE_M = 250
_SQUARE_COUNT = 3


@dataclass(frozen=True)
class Extract:
    """What an extract holds enough of.

    Attributes:
        road_km: The length of its roads for cars, or 0 if they are too few to simulate.
        has_buildings: Whether its buildings can stand for where people live.
        has_services: Whether it has everyday destinations.
        has_cover: Whether it can serve as a map of land cover.
        centres: Squares around the densest streets, in degrees, to try closing.
    """

    road_km: float
    has_buildings: bool
    has_services: bool
    has_cover: bool
    centres: list[shapely.Polygon]


def survey(path: Path) -> Extract:
    source = Source(path)
    with open_data(source, OSM_KINDS, "an OSM extract") as data:
        cover = read_osm_cover(source, data)
        has_services = len(read_osm_places(source, data, EVERYDAY_SERVICES).table) > 0
    try:
        roads = read_traffic(source)
    except InputError:
        return Extract(0, False, has_services, False, [])

    road_km = shapely.length(roads.lines).sum() / 1000
    streets = roads.lines[roads.table["rank"] > 0]  # No motorway is closed.
    centres = list(moved(_densest_squares(streets), roads.crs, WGS84))
    has_buildings = len(cover.get("building", ())) > _LEAST_BUILDINGS_PER_KM * road_km
    return Extract(
        road_km=road_km if road_km > _LEAST_ROADS_KM and centres else 0,
        has_buildings=has_buildings,
        has_services=has_services,
        has_cover=has_buildings and len(cover) > 1,
        centres=centres,
    )


def _densest_squares(streets: Objects) -> Objects:
    xy = shapely.get_coordinates(shapely.segmentize(streets, 20))
    squares, counts = np.unique(xy // _SQUARE_SIDE_M, axis=0, return_counts=True)
    densest = np.argsort(-counts, kind="stable")[:_SQUARE_COUNT]
    west, south = (squares[densest] * _SQUARE_SIDE_M).T
    return np.asarray(shapely.box(west, south, west + _SQUARE_SIDE_M, south + _SQUARE_SIDE_M))


def write_areas(shapes: list[shapely.Polygon], path: Path) -> None:
    features = [
        {
            "type": "Feature",
            "properties": {"area": name},
            "geometry": shapely.geometry.mapping(shape),
        }
        for name, shape in zip("ABC", shapes, strict=False)
    ]
    path.write_text(json.dumps({"type": "FeatureCollection", "features": features}))
