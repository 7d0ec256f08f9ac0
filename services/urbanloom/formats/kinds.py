"""The kinds of file that Urbanloom reads, and how to tell them from their first bytes."""

from enum import Enum
from pathlib import Path

from urbanloom.formats.rasters.signatures import is_esri_ascii, is_srtm, is_xyz

_HEAD_BYTES = 4096


class Kind(Enum):
    """A file format. Each value is what an error message calls it."""

    TEXT = "a text table"
    WORKBOOK = "a workbook"
    PARQUET = "a Parquet table"
    GEOPACKAGE = "a GeoPackage"
    GEOJSON = "GeoJSON"
    SHAPEFILE = "a shapefile"
    GEOTIFF = "a GeoTIFF raster"
    NETCDF = "a NetCDF raster"
    JPEG_2000 = "a JPEG 2000 raster"
    SRTM = "an SRTM tile"
    ESRI_ASCII = "an Esri ASCII grid"
    XYZ = "an XYZ grid"
    HDF4 = "an HDF4 file"
    OSM_PBF = "an OSM extract (pbf)"
    OSM_XML = "an OSM extract (XML)"
    MARKUP = "XML or HTML"
    UNKNOWN = "of no kind that Urbanloom reads"


# The bytes that a file of each kind may begin with.
_SIGNATURES = {
    Kind.JPEG_2000: (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"),
    Kind.PARQUET: (b"PAR1",),
    Kind.GEOPACKAGE: (b"SQLite format 3\0",),
    Kind.SHAPEFILE: (b"\0\0\x27\x0a",),
    Kind.GEOTIFF: (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"),
    Kind.NETCDF: (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"),
    Kind.HDF4: (b"\x0e\x03\x13\x01",),
    # Any zip that is left after unpacking is a workbook.
    Kind.WORKBOOK: (b"\xd0\xcf\x11\xe0", b"PK"),
    # These are the byte order marks of UTF-16.
    Kind.TEXT: (b"\xff\xfe", b"\xfe\xff"),
}


def kind_of(path: Path) -> Kind:
    """The format of an unpacked file."""
    with path.open("rb") as file:
        head = file.read(_HEAD_BYTES)

    if is_srtm(path, head):
        return Kind.SRTM
    for kind, signatures in _SIGNATURES.items():
        if head.startswith(signatures):
            return kind
    if b"OSMHeader" in head[:20]:
        return Kind.OSM_PBF

    text = head.removeprefix(b"\xef\xbb\xbf").lstrip()
    if text.startswith(b"<"):
        return Kind.OSM_XML if b"<osm" in text else Kind.MARKUP
    if text.startswith(b"{"):
        return Kind.GEOJSON
    if is_esri_ascii(text):
        return Kind.ESRI_ASCII
    if is_xyz(text):
        return Kind.XYZ

    is_binary = b"\0" in head[:16] or head.startswith(b"%PDF")
    return Kind.UNKNOWN if is_binary or not head else Kind.TEXT
