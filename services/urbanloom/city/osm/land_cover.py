"""Land cover from OpenStreetMap's areas."""

from urbanloom.arrays import Objects
from urbanloom.formats.files import DataFile
from urbanloom.formats.osm.objects import Query
from urbanloom.formats.osm.shapes import read_shapes
from urbanloom.formats.source import Source

_GREEN_LAND_USES = (
    *("grass", "meadow", "farmland", "recreation_ground"),
    *("village_green", "cemetery", "allotments"),
)
# The tags of each class. Later classes are drawn over earlier ones, and buildings over all.
_TAGS_BY_CLASS: dict[str, dict[str, tuple[str, ...]]] = {
    "industry": {"landuse": ("industrial", "commercial", "retail", "port", "railway")},
    "grass": {
        "landuse": _GREEN_LAND_USES,
        "leisure": ("park", "garden", "golf_course", "pitch", "common"),
        "natural": ("grassland", "heath"),
    },
    "tree": {"landuse": ("forest", "orchard"), "natural": ("wood", "scrub")},
    "water": {"natural": ("water",), "landuse": ("reservoir", "basin")},
}


def read_osm_cover(source: Source, data: DataFile) -> dict[str, Objects]:
    """The polygons of each class that the extract has, in WGS 84 and in the order of drawing."""
    found = read_shapes(source, data, Query(["building", "landuse", "leisure", "natural"]))
    is_of_class = {}
    for name, values_by_key in _TAGS_BY_CLASS.items():
        is_of_class[name] = found.tags[list(values_by_key)].isin(values_by_key).any(axis=1)
    is_of_class["building"] = ~found.tags["building"].isin(["", "no"])
    return {name: found.geometry[chosen] for name, chosen in is_of_class.items() if chosen.any()}
