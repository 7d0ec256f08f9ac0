"""Local files as uploads, and downloads as local files."""

import shutil
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from urbanloom.errors import ConflictError, InputError, suggest
from urbanloom.schema import artifacts
from urbanloom.scratch import scratch_folder
from urbanloom.v1.catalog_pb2 import CatalogServiceDownloadResponse, CatalogServiceUploadRequest

_TIFF_SIDECARS = (".tfw", ".tifw", ".wld", ".prj", ".tif.aux.xml", ".tiff.aux.xml")
_SIDECARS = {
    ".shp": (".shx", ".dbf", ".prj", ".cpg"),
    ".tif": _TIFF_SIDECARS,
    ".tiff": _TIFF_SIDECARS,
    ".jp2": (".j2w", ".jp2w", ".wld", ".prj", ".jp2.aux.xml"),
    ".asc": (".prj", ".asc.aux.xml"),
    ".xyz": (".prj",),
    ".txt": (".prj",),
}


@dataclass(frozen=True)
class Upload:
    """What a path stands for. A file with sidecars travels as a folder.

    So does an SRTM tile: only its name says where it lies, and a folder's id covers its names.
    """

    filename: str
    files: dict[str, Path]  # By path inside the folder; a lone file has the path "".

    @classmethod
    def of(cls, path: Path) -> "Upload":
        """The upload for a path. One that is missing or empty is refused."""
        if not path.exists():
            nearby = [other.name for other in path.parent.iterdir()] if path.parent.is_dir() else []
            advice = suggest(path.name, nearby) if nearby else ""
            raise InputError(f"{path} does not exist. {advice}".strip())

        if path.is_dir():
            files = artifacts.folder_files(path)
            if not files:
                raise InputError(f"{path} is a folder with no files in it.")
            return cls(path.resolve().name, files)

        if not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        sidecars = _sidecars_of(path)
        if sidecars or ".hgt" in map(str.lower, path.suffixes):
            return cls(path.name, {file.name: file for file in [path, *sidecars]})
        return cls(path.name, {"": path})

    def artifact_id(self) -> str:
        """The id that the platform will give it."""
        try:
            size_bytes = sum(path.stat().st_size for path in self.files.values())
            artifacts.require_uploadable(size_bytes, len(self.files))
            ids = {inside: artifacts.file_id(path) for inside, path in self.files.items()}
        except OSError as error:
            raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from error
        return ids.get("") or artifacts.folder_id(ids)

    def pieces(self, name: str) -> Iterator[CatalogServiceUploadRequest]:
        """The stream of requests that uploads it, under a study's name if one is given."""
        yield CatalogServiceUploadRequest(filename=self.filename, name=name)
        for inside, path in self.files.items():
            yield CatalogServiceUploadRequest(path=inside)
            with path.open("rb") as file:
                while data := file.read(artifacts.CHUNK_BYTES):
                    yield CatalogServiceUploadRequest(data=data)


def write_download(
    pieces: Iterable[CatalogServiceDownloadResponse], target: Path, is_stored: Callable[[str], bool]
) -> None:
    """Put a file in place only once it is whole. A folder is merged into any that is there."""
    target.parent.mkdir(parents=True, exist_ok=True)
    with scratch_folder(target.parent, ".download-") as scratch:
        root = scratch / "root"
        for piece in pieces:
            if not piece.HasField("artifact"):
                path = artifacts.path_inside(root, piece.path) if piece.path else root
                path.parent.mkdir(parents=True, exist_ok=True)
                with path.open("ab") as file:
                    file.write(piece.data)
        if root.is_dir():
            for name in artifacts.folder_files(root):
                path = artifacts.path_inside(target, name)
                if path.exists() and not (path.is_file() and is_stored(artifacts.file_id(path))):
                    raise ConflictError(
                        f"{path} would be replaced, but Urbanloom did not write it. Move it first."
                    )
            shutil.copytree(root, target, dirs_exist_ok=True, copy_function=shutil.move)
        else:
            root.replace(target)


def _sidecars_of(path: Path) -> list[Path]:
    suffixes = _SIDECARS.get(path.suffix.lower())
    if not suffixes:
        return []
    names = {(path.stem + suffix).lower() for suffix in suffixes}
    return [other for other in path.parent.iterdir() if other.name.lower() in names]
