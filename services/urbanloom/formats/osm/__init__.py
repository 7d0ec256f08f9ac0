"""OpenStreetMap extracts, as PBF or XML."""

from urbanloom.formats.files import Kind

OSM_KINDS = (Kind.OSM_PBF, Kind.OSM_XML)
