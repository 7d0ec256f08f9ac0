"""What an OSM extract can support."""

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import shapely

from urbanloom.city.osm.land_cover import read_osm_cover
from urbanloom.city.places import EVERYDAY_SERVICES, read_osm_places
from urbanloom.city.traffic import read_traffic
from urbanloom.errors import InputError
from urbanloom.formats.files import open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved
from urbanloom.spatial.crs import WGS84

_LEAST_ROADS_KM, _LEAST_BUILDINGS_PER_KM, _SIDE_M = 3, 8, 250


@dataclass(frozen=True)
class Extract:
    road_km: float
    has_buildings: bool
    has_services: bool
    has_cover: bool
    centres: list[
        shapely.Polygon
    ]  # Squares around the densest streets, in degrees, to try closing.


def survey(path: Path) -> Extract:
    source = Source(path)
    with open_data(source, OSM_KINDS, "an OSM extract") as data:
        cover, services = (
            read_osm_cover(source, data),
            read_osm_places(source, data, EVERYDAY_SERVICES),
        )
    try:
        roads = read_traffic(source)
    except InputError:
        return Extract(0, False, len(services.table) > 0, False, [])
    road_km = shapely.length(roads.lines).sum() / 1000
    xy = shapely.get_coordinates(shapely.segmentize(roads.lines[roads.table["rank"] > 0], 20))
    squares, counts = np.unique(xy // _SIDE_M, axis=0, return_counts=True)
    corners = squares[np.argsort(-counts, kind="stable")[:3]] * _SIDE_M
    centres = list(moved(shapely.box(*corners.T, *(corners + _SIDE_M).T), roads.crs, WGS84))
    has_buildings = len(cover.get("building", ())) > _LEAST_BUILDINGS_PER_KM * road_km
    return Extract(
        road_km * (road_km > _LEAST_ROADS_KM and bool(centres)),
        has_buildings,
        len(services.table) > 0,
        has_buildings and len(cover) > 1,
        centres,
    )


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
