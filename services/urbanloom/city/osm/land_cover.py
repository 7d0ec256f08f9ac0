"""Land cover from OpenStreetMap's areas."""

from urbanloom.arrays import Objects
from urbanloom.city.places import read_osm_layer
from urbanloom.formats.files import DataFile
from urbanloom.formats.source import Source

# Later classes are drawn over earlier ones.
OSM_COVER: dict[str, dict[str, tuple[str, ...]]] = {
    "industry": {"landuse": ("industrial", "commercial", "retail", "port", "railway")},
    "grass": {
        "landuse": (
            "grass",
            "meadow",
            "farmland",
            "recreation_ground",
            "village_green",
            "cemetery",
            "allotments",
        ),
        "leisure": ("park", "garden", "golf_course", "pitch", "common"),
        "natural": ("grassland", "heath"),
    },
    "tree": {"landuse": ("forest", "orchard"), "natural": ("wood", "scrub")},
    "water": {"natural": ("water",), "landuse": ("reservoir", "basin")},
}


def read_osm_cover(source: Source, data: DataFile) -> dict[str, Objects]:
    """The polygons of each class that the extract has."""
    tags, shapes = read_osm_layer(
        source, data, "multipolygons", ("building", "landuse", "leisure", "natural")
    )
    chosen = {
        name: tags[list(values)].isin(values).any(axis=1) for name, values in OSM_COVER.items()
    }
    chosen["building"] = ~tags["building"].isin(["", "no"])
    return {name: shapes[own] for name, own in chosen.items() if own.any()}
