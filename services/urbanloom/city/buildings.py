"""The one type of building: a footprint with a height, a floor area and a use."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Floats, Objects
from urbanloom.city.osm import heights
from urbanloom.formats.files import DataFile, open_data
from urbanloom.formats.osm import OSM_KINDS
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.shapes import TaggedShapes, read_shapes
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import moved, read_features
from urbanloom.formats.tables.reading import TABLE_KINDS
from urbanloom.formats.tables.table import Table
from urbanloom.spatial.crs import WGS84

# Each use, and the values of the tags building and amenity that stand for it.
_WORDS_BY_USE = {
    "home": "house apartments residential detached semidetached_house terrace dormitory bungalow",
    "work": "office industrial warehouse factory government civic public hotel",
    "education": "school university college kindergarten",
    "shopping": "retail supermarket commercial kiosk shop marketplace",
    "leisure": "restaurant cafe bar pub cinema theatre library museum sports_centre sports_hall "
    "stadium",
    "other": "hospital clinic bank townhall place_of_worship church",
    "unoccupied": "garage garages shed roof hut carport ruins greenhouse construction parking no",
}
UNKNOWN_USE = ""
_USE_KEYS = ("amenity", "leisure", "shop", "office")
# By the landuse that it stands on, the use of a building whose tags give none, and the least
# footprint in square metres for which that holds. Small ones in a business district may be homes.
_USE_BY_LANDUSE = {
    "commercial": ("work", 500),
    "retail": ("shopping", 500),
    "farmyard": ("work", 500),
    "industrial": ("work", 0),
}

_STOREY_M = 3.0
_USUAL_STOREYS = 2
_STOREY_RANGE = (1, 100)
# The height of a hall says nothing of its number of floors.
_HALLS = (
    *("church", "cathedral", "chapel", "mosque", "temple", "synagogue", "stadium", "sports_hall"),
    *("industrial", "warehouse", "factory", "hangar", "barn", "silo", "storage_tank", "tower"),
)
# A point has no footprint, so it counts as a small building.
_LEAST_LAYER_FOOTPRINT_M2 = 100


def _uses_by_word() -> dict[str, str]:
    uses = {}
    for use, words in _WORDS_BY_USE.items():
        uses.update(dict.fromkeys([use, *words.split()], use))
    return uses


_USE_OF = _uses_by_word()


@dataclass(frozen=True, eq=False)
class Buildings:
    """Buildings, from OpenStreetMap or from a layer.

    Attributes:
        footprints: Each one's polygon, with its courtyards as holes. A layer may give points.
        crs: That of the footprints, in metres.
        table: A row for each building.

            - name, osm_id: Such as "way/123" for the id. They are "" where they are unknown.
            - use: home, work, education, shopping, leisure, other, unoccupied or UNKNOWN_USE.
            - has_homes: Whether people are taken to live there, perhaps above a shop.
            - storeys: As stated; or else from the height, at 3 m each; or else 2.
            - height_m: Above the ground, as stated, or else from the storeys.
            - floor_area_m2: The footprint's area times the storeys.
            - weight: How much the building counts for: a layer's column of that name, or else the
              floor area.
    """

    footprints: Objects
    crs: CRS
    table: pd.DataFrame

    @property
    def centres(self) -> Floats:
        """Each footprint's centroid, with shape (buildings, 2)."""
        return np.asarray(shapely.get_coordinates(shapely.centroid(self.footprints)))


def read_buildings(source: Source, crs: CRS) -> Buildings:
    """Reads buildings. An extract may have none.

    Args:
        source: An OSM extract, or a layer of polygons or points with any of the columns name, use
            (or building), storeys (or building:levels), height_m and weight.
        crs: The CRS of the result, in metres.
    """
    kinds = (*OSM_KINDS, *TABLE_KINDS)
    with open_data(source, kinds, "an OSM extract or a layer of buildings") as data:
        if data.kind in OSM_KINDS:
            return _from_osm(source, data, crs)
        return _from_layer(source, data, crs)


def _from_osm(source: Source, data: DataFile, crs: CRS) -> Buildings:
    estates = [f"landuse={landuse}" for landuse in _USE_BY_LANDUSE]
    query = Query(["building", *estates], ["name", "height", "building:levels", *_USE_KEYS])
    found = read_shapes(source, data, query)
    is_building = ~found.tags["building"].isin(["", "no"]).to_numpy()
    tags = found.tags[is_building].reset_index(drop=True)
    footprints = moved(found.geometry[is_building], WGS84, crs)

    # What goes on in a building says more of its use than what it was built as.
    built_for = _use_of(tags["building"])
    use = built_for.mask(tags["office"] != "", "work")
    use = use.mask(tags["shop"] != "", "shopping")
    use = use.mask(tags["leisure"] != "", "leisure")
    amenity_use = _use_of(tags["amenity"])
    use = use.mask(amenity_use != UNKNOWN_USE, amenity_use)
    use = use.mask(use == UNKNOWN_USE, _use_by_land(footprints, found, crs))
    is_untagged = (tags["building"] == "yes") & (tags[list(_USE_KEYS)] == "").all(axis=1)
    is_plain = is_untagged & (use == UNKNOWN_USE)

    table = tags[["name", "osm_id"]].assign(use=use, has_homes=(built_for == "home") | is_plain)
    stated_storeys = _parsed(tags["building:levels"], heights.storeys)
    stated_m = _parsed(tags["height"], heights.height_m)
    sizes = _sizes(shapely.area(footprints), stated_storeys, stated_m, tags["building"])
    return Buildings(footprints, crs, table.join(sizes))


def _use_by_land(footprints: Objects, found: TaggedShapes, crs: CRS) -> Objects:
    """The use that its land suggests for each building, since many a warehouse is building=yes."""
    centres = shapely.STRtree(shapely.centroid(footprints))
    footprint_m2 = shapely.area(footprints)

    uses = np.full(len(footprints), UNKNOWN_USE, object)
    for landuse, (use, least_m2) in _USE_BY_LANDUSE.items():
        land = found.geometry[(found.tags["landuse"] == landuse).to_numpy()]
        _, inside = centres.query(moved(land, WGS84, crs), predicate="intersects")
        uses[inside[footprint_m2[inside] >= least_m2]] = use
    return uses


def _from_layer(source: Source, data: DataFile, crs: CRS) -> Buildings:
    features = read_features(source, data).require("points", "polygons")
    layer = features.table
    footprints = features.to(crs)

    def text(*names: str) -> pd.Series:
        column = layer.find(*names)
        values = layer.text(column).to_numpy() if column else ""
        return pd.Series(values, range(len(layer)), dtype="str")

    words = text("use", "building").str.lower()
    use = _use_of(words)
    table = pd.DataFrame({"name": text("name"), "osm_id": text("osm_id"), "use": use})
    table["has_homes"] = use.isin(["home", UNKNOWN_USE])

    footprint_m2 = np.maximum(shapely.area(footprints), _LEAST_LAYER_FOOTPRINT_M2)
    stated_storeys = _sizes_in(layer, "storeys")
    stated_storeys = stated_storeys.fillna(_parsed(text("building:levels"), heights.storeys))
    table = table.join(_sizes(footprint_m2, stated_storeys, _sizes_in(layer, "height_m"), words))
    if layer.find("weight"):
        table["weight"] = np.nan_to_num(layer.numbers("weight")).clip(0)
    return Buildings(footprints, crs, table)


def _sizes_in(layer: Table, name: str) -> pd.Series:
    """A column of sizes, if there is one. Registers write 0 or less for a size that is unknown."""
    sizes = pd.Series(layer.numbers(name) if layer.find(name) else np.nan, range(len(layer)))
    return sizes.where(sizes > 0)


def _use_of(words: pd.Series) -> pd.Series:
    codes, distinct = pd.factorize(words)
    uses = pd.array([_USE_OF.get(word, UNKNOWN_USE) for word in distinct], dtype="str")
    return pd.Series(uses.take(codes, allow_fill=True, fill_value=UNKNOWN_USE), words.index)


def _parsed(texts: pd.Series, parse: Callable[[str], float]) -> pd.Series:
    codes, distinct = pd.factorize(texts, use_na_sentinel=False)
    return pd.Series(np.array([parse(text) for text in distinct], float)[codes], texts.index)


def _sizes(
    footprint_m2: Floats, stated_storeys: pd.Series, stated_m: pd.Series, kind: pd.Series
) -> pd.DataFrame:
    storeys_by_height = (stated_m // _STOREY_M).mask(kind.isin(_HALLS))
    storeys = stated_storeys.fillna(storeys_by_height).fillna(_USUAL_STOREYS).clip(*_STOREY_RANGE)
    floor_area_m2 = footprint_m2 * storeys
    return pd.DataFrame(
        {
            "storeys": storeys,
            "height_m": stated_m.fillna(storeys * _STOREY_M),
            "floor_area_m2": floor_area_m2,
            "weight": floor_area_m2,
        }
    )
