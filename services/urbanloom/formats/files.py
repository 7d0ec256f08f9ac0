"""Finds the data inside a source: unpacks it, and tells its kind from its first bytes."""

import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from urbanloom.errors import some, suggest
from urbanloom.formats.hdf_links import hdf4_points_elsewhere, hdf5_points_elsewhere
from urbanloom.formats.rasters.signatures import is_esri_ascii, is_srtm, is_xyz
from urbanloom.formats.source import Source
from urbanloom.formats.unpacking import Unpacker

POINTS_ELSEWHERE = (
    "it keeps some of its data in another file, which is not read. Save it as one file."
)
_NOT_DATA = (
    *(".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qmd"),
    *(".tfw", ".tifw", ".j2w", ".jp2w", ".wld", ".ovr", ".msk"),
)


class Kind(Enum):
    """Each value is how an error message calls it."""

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


TILE_KINDS = (Kind.GEOTIFF, Kind.JPEG_2000, Kind.SRTM, Kind.ESRI_ASCII, Kind.XYZ)
RASTER_KINDS = (*TILE_KINDS, Kind.NETCDF)
_MAGIC = {
    (b"\0\0\0\x0cjP  ", b"\xff\x4f\xff\x51"): Kind.JPEG_2000,
    (b"PAR1",): Kind.PARQUET,
    (b"SQLite format 3\0",): Kind.GEOPACKAGE,
    (b"\0\0\x27\x0a",): Kind.SHAPEFILE,
    (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+"): Kind.GEOTIFF,
    (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF"): Kind.NETCDF,
    (b"\x0e\x03\x13\x01",): Kind.HDF4,
    (b"\xd0\xcf\x11\xe0",): Kind.WORKBOOK,
    (b"\xff\xfe", b"\xfe\xff"): Kind.TEXT,
}
# The keys that every reader of a kind acts on.
_TABLE_KEYS = ("keep", "missing", "decimal")
_KEYS = {
    **dict.fromkeys(TILE_KINDS, ("crs", "band", "missing", "scale")),
    Kind.NETCDF: ("crs", "band", "missing", "scale", "layer", "column"),
    Kind.TEXT: (*_TABLE_KEYS, "encoding"),
    Kind.WORKBOOK: (*_TABLE_KEYS, "sheet"),
    Kind.PARQUET: _TABLE_KEYS,
    Kind.GEOJSON: _TABLE_KEYS,
    Kind.GEOPACKAGE: (*_TABLE_KEYS, "encoding", "layer"),
    Kind.SHAPEFILE: (*_TABLE_KEYS, "encoding"),
}
_POINTER_CHECKS = {Kind.NETCDF: hdf5_points_elsewhere, Kind.HDF4: hdf4_points_elsewhere}


@dataclass(frozen=True)
class DataFile:
    path: Path
    kind: Kind
    layer: str  # The source's layer, unless that picked this file out of several.
    scratch: Path | None = None  # A folder for converted copies, which lasts as long as the file.
    tiles: Mapping[str, "DataFile"] = field(
        default_factory=dict
    )  # All, if the source is several rasters.


@contextmanager
def open_data(source: Source, kinds: Collection[Kind], needed: str) -> Iterator[DataFile]:
    """The one file of a wanted kind in a source, however it is packed. `needed` names those kinds."""
    with _unpacked(source) as files:
        data = _choose(source, files, kinds, needed)
        source.use(*_KEYS.get(data.kind, ()))
        if data.tiles or not data.layer:
            source.use("layer")
        # The other keys are judged when the job ends, but these need not wait.
        source.refuse_unused("keep", "sheet", "band", "encoding")
        yield data


@contextmanager
def open_all(source: Source) -> Iterator[dict[str, DataFile]]:
    """Every file in a source, by name."""
    with _unpacked(source) as files:
        for data in files.values():
            source.use(*_KEYS.get(data.kind, ()))
        if list(files) != [source.name]:
            source.use("layer")
        yield files


@contextmanager
def _unpacked(source: Source) -> Iterator[dict[str, DataFile]]:
    if not source.path.exists():
        raise source.error("there is no such file.")
    with tempfile.TemporaryDirectory(prefix="urbanloom-unpacked-") as scratch:
        try:
            found = dict(Unpacker(source, Path(scratch)).files(source.path, source.name))
        except (
            OSError,
            EOFError,
            zlib.error,
            zipfile.BadZipFile,
            tarfile.TarError,
            RuntimeError,
        ) as error:
            raise source.error(
                f"the archive cannot be unpacked. Is it cut short? ({_brief(error)})"
            ) from error
        files = {
            name: DataFile(path, _kind(path), source.layer, Path(scratch))
            for name, path in found.items()
        }
        for data in (data for data in files.values() if data.kind in _POINTER_CHECKS):
            with parsing(
                source, data, OSError, RuntimeError, KeyError, TypeError, ValueError, struct.error
            ):
                if _POINTER_CHECKS[data.kind](data.path):
                    raise source.error(POINTS_ELSEWHERE)
        yield files


@contextmanager
def parsing(source: Source, data: DataFile, *failures: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into an error that names the file."""
    try:
        yield
    except failures as error:
        detail = _brief(error.__cause__ or error).replace(str(data.path), source.name)
        detail = detail.replace(data.path.name, source.name)
        raise source.error(
            f"it is {data.kind.value}, but damaged or cut short. ({detail})"
        ) from error


def _brief(error: BaseException) -> str:
    return (str(getattr(error, "strerror", None) or error).strip() or "no detail").splitlines()[0][
        :200
    ]


def _choose(
    source: Source, files: dict[str, DataFile], kinds: Collection[Kind], needed: str
) -> DataFile:
    fitting = {name: file for name, file in files.items() if file.kind in kinds}
    if len(files) > 1:  # Sidecars, and notes such as a licence, are not candidates.
        fitting = {
            name: file
            for name, file in fitting.items()
            if not name.lower().endswith(_NOT_DATA)
            and (file.kind != Kind.TEXT or len(fitting) == 1 or not _is_note(name, source.layer))
        }
    if not fitting:
        if any(not file.path.stat().st_size for file in files.values()) and len(files) == 1:
            raise source.error("the file is empty.")
        held = (
            f"it is {next(iter(files.values())).kind.value}"
            if len(files) == 1
            else f"it holds {some(files) or 'nothing'}"
        )
        raise source.error(f"{held}, but {needed} is needed here.")
    if len(fitting) == 1:
        ((name, only),) = fitting.items()
        picked = only.kind not in (Kind.GEOPACKAGE, Kind.NETCDF) and _answers_to(name, source.layer)
        return replace(only, layer="" if picked else source.layer)
    named = [file for name, file in fitting.items() if _answers_to(name, source.layer)]
    if len(named) != 1 and all(file.kind in TILE_KINDS for file in fitting.values()):
        return replace(next(iter(fitting.values())), tiles=fitting)
    if len(named) != 1:
        raise source.error(
            f'it holds several files. Pick one with layer = "...". {suggest(source.layer, fitting)}'
        )
    return replace(named[0], layer="")


def _is_note(name: str, layer: str) -> bool:
    return not name.lower().endswith((".csv", ".tsv", ".csv.gz")) and not _answers_to(name, layer)


def _answers_to(name: str, layer: str) -> bool:
    return layer.lower() in (name.lower(), Path(name).name.lower(), Path(name).stem.lower())


def _kind(path: Path) -> Kind:
    with path.open("rb") as file:
        head = file.read(4096)
    if is_srtm(path, head):
        return Kind.SRTM
    if kind := next((kind for magic, kind in _MAGIC.items() if head.startswith(magic)), None):
        return kind
    if head.startswith(b"PK"):
        return Kind.WORKBOOK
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
    return (
        Kind.TEXT
        if head and b"\0" not in head[:16] and not head.startswith(b"%PDF")
        else Kind.UNKNOWN
    )


def pick(source: Source, wanted: str, names: Collection[str], key: str) -> str:
    """The layer, sheet or variable that the user named in any letter case, or else the only one."""
    source.use(key)
    matches = [name for name in names if not wanted or name.casefold() == wanted.casefold()]
    if wanted in names or len(matches) == 1:
        return wanted if wanted in names else matches[0]
    if wanted:
        raise source.error(f"it has no {key} '{wanted}'. {suggest(wanted, names)}")
    if not names:
        raise source.error("it holds no data of the kind that is needed here.")
    raise source.error(f'it holds {some(names, 20)}. Pick one with {key} = "...".')
