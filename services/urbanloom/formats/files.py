"""Finds the data inside a source: unpacks it, and picks the file of the kind that is needed."""

import struct
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path

from urbanloom.errors import InputError, some, suggest
from urbanloom.formats.hdf_links import hdf4_points_elsewhere, hdf5_points_elsewhere
from urbanloom.formats.kinds import Kind as Kind
from urbanloom.formats.kinds import kind_of
from urbanloom.formats.source import Source
from urbanloom.formats.unpacking import Unpacker

POINTS_ELSEWHERE = (
    "it keeps some of its data in another file, which is not read. Save it as one file."
)
_SIDECAR_SUFFIXES = (
    *(".shx", ".dbf", ".prj", ".cpg", ".qix", ".sbn", ".sbx", ".qmd"),
    *(".tfw", ".tifw", ".j2w", ".jp2w", ".wld", ".ovr", ".msk"),
)


TILE_KINDS = (Kind.GEOTIFF, Kind.JPEG_2000, Kind.SRTM, Kind.ESRI_ASCII, Kind.XYZ)
RASTER_KINDS = (*TILE_KINDS, Kind.NETCDF)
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
_HDF_FAILURES = (OSError, RuntimeError, KeyError, TypeError, ValueError, struct.error)
_UNPACKING_FAILURES = (
    OSError,
    EOFError,
    RuntimeError,
    tarfile.TarError,
    zipfile.BadZipFile,
    zlib.error,
)
_LONGEST_DETAIL = 200


@dataclass(frozen=True)
class DataFile:
    """An unpacked file of a source."""

    path: Path
    kind: Kind
    layer: str  # The source's layer, unless that picked this file out of several.
    scratch: Path | None = None  # A folder for converted copies, which lasts as long as the file.
    # If the source is several rasters, this holds all of them by name.
    tiles: Mapping[str, "DataFile"] = field(default_factory=dict)


@contextmanager
def open_data(source: Source, kinds: Collection[Kind], needed: str) -> Iterator[DataFile]:
    """Open the one file of a wanted kind in a source, however it is packed.

    Args:
        source: The input: a file, a folder or an archive.
        kinds: The formats that the caller can read.
        needed: Those formats in words, for the error if the source has none of them.

    Yields:
        The unpacked file, which lasts as long as the block.
    """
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
    """Unpack a source, and yield all its files by name. They last as long as the block."""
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

    with tempfile.TemporaryDirectory(prefix="urbanloom-unpacked-") as folder:
        scratch = Path(folder)
        try:
            paths = dict(Unpacker(source, scratch).files(source.path, source.name))
        except _UNPACKING_FAILURES as error:
            problem = f"the archive cannot be unpacked. Is it cut short? ({_brief(error)})"
            raise source.error(problem) from error

        files = {}
        for name, path in paths.items():
            files[name] = DataFile(path, kind_of(path), source.layer, scratch)
        for data in files.values():
            _refuse_pointers(source, data)
        yield files


def _refuse_pointers(source: Source, data: DataFile) -> None:
    """Refuse a file that would lead its reader to another file on the server."""
    points_elsewhere = _POINTER_CHECKS.get(data.kind)
    if points_elsewhere is None:
        return
    with parsing(source, data, *_HDF_FAILURES):
        if points_elsewhere(data.path):
            raise source.error(POINTS_ELSEWHERE)


@contextmanager
def parsing(source: Source, data: DataFile, *failures: type[Exception]) -> Iterator[None]:
    """Turn a library's complaint about a file into an error that names the file."""
    try:
        yield
    except failures as error:
        detail = _brief(error.__cause__ or error)
        detail = detail.replace(str(data.path), source.name).replace(data.path.name, source.name)
        problem = f"it is {data.kind.value}, but damaged or cut short. ({detail})"
        raise source.error(problem) from error


def wrong_kind_error(source: Source, files: Mapping[str, DataFile], needed: str) -> InputError:
    """The error for a source that has no file of the kind which `needed` describes."""
    if len(files) != 1:
        return source.error(f"it holds {some(files) or 'nothing'}, but {needed} is needed here.")
    (only,) = files.values()
    if not only.path.stat().st_size:
        return source.error("the file is empty.")
    return source.error(f"it is {only.kind.value}, but {needed} is needed here.")


def _brief(error: BaseException) -> str:
    text = str(getattr(error, "strerror", None) or error).strip() or "no detail"
    first_line = text.splitlines()[0]
    return first_line[:_LONGEST_DETAIL]


def _choose(
    source: Source, files: dict[str, DataFile], kinds: Collection[Kind], needed: str
) -> DataFile:
    """The only file of a wanted kind, the one that the key `layer` names, or a set of tiles."""
    candidates = {name: file for name, file in files.items() if file.kind in kinds}
    if len(files) > 1:
        candidates = _without_sidecars_and_notes(candidates, source.layer)
    if not candidates:
        raise wrong_kind_error(source, files, needed)

    named = [file for name, file in candidates.items() if is_called(name, source.layer)]
    first = next(iter(candidates.values()))
    if len(candidates) == 1:
        has_layers = first.kind in (Kind.GEOPACKAGE, Kind.NETCDF)
        return replace(first, layer="" if named and not has_layers else source.layer)
    if len(named) == 1:
        return replace(named[0], layer="")
    if all(file.kind in TILE_KINDS for file in candidates.values()):
        return replace(first, tiles=candidates)
    advice = suggest(source.layer, candidates)
    raise source.error(f'it holds several files. Pick one with layer = "...". {advice}')


def _without_sidecars_and_notes(files: dict[str, DataFile], layer: str) -> dict[str, DataFile]:
    """A note is a text file, such as a licence, that lies beside other candidates."""
    kept = {}
    for name, file in files.items():
        is_sidecar = name.lower().endswith(_SIDECAR_SUFFIXES)
        may_be_data = name.lower().endswith((".csv", ".tsv", ".csv.gz")) or is_called(name, layer)
        is_note = file.kind == Kind.TEXT and len(files) > 1 and not may_be_data
        if not is_sidecar and not is_note:
            kept[name] = file
    return kept


def is_called(name: str, layer: str) -> bool:
    """Whether a layer is a file's path in its archive, its name, or its name without the suffix."""
    path = Path(name.lower())
    return layer.lower() in (name.lower(), path.name, path.stem)


def pick(source: Source, wanted: str, names: Collection[str], key: str) -> str:
    """Choose a layer, a sheet or a variable of a file.

    Args:
        source: The input.
        wanted: The name that the user gave, in any letter case, or "".
        names: The names that the file has.
        key: The source's key that makes this choice, such as "sheet".

    Returns:
        The wanted name as the file spells it, or else the only one that there is.
    """
    source.use(key)
    if wanted in names:
        return wanted
    matches = [name for name in names if not wanted or name.casefold() == wanted.casefold()]
    if len(matches) == 1:
        return matches[0]

    if wanted:
        raise source.error(f"it has no {key} '{wanted}'. {suggest(wanted, names)}")
    if not names:
        raise source.error("it holds no data of the kind that is needed here.")
    raise source.error(f'it holds {some(names, 20)}. Pick one with {key} = "...".')
