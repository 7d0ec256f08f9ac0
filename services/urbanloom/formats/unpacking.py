"""Unpacks compressed files and archives, within limits."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path

import pyarrow as pa

from urbanloom.errors import LimitError
from urbanloom.formats.source import Source

MAX_UNPACKED_BYTES = 50 * 2**30
# Real files grow under 50 times. A small blank raster may grow more, so any file may reach 1 GiB.
MAX_GROWTH = 200
_ALWAYS_ALLOWED_BYTES = 2**30
MAX_ARCHIVE_FILES = 100_000
_MAX_NESTING = 4
_CODECS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY&SY": "bz2", rb"\x28\xb5\x2f\xfd": "zstd"}
_TAR_SIGNATURE = b"ustar"
_TAR_SIGNATURE_OFFSET = 257


class Unpacker:
    """Unpacks one source into a scratch folder, and counts all its files against one limit."""

    def __init__(self, source: Source, scratch: Path) -> None:
        self._source = source
        self._new_folders = (scratch / str(number) for number in count())
        paths = [source.path, *source.path.rglob("*")]
        packed_bytes = sum(path.stat().st_size for path in paths if path.is_file())
        allowed_bytes = max(MAX_GROWTH * packed_bytes, _ALWAYS_ALLOWED_BYTES)
        self._bytes_left = min(MAX_UNPACKED_BYTES, allowed_bytes)

    def files(self, path: Path, name: str, depth: int = 0) -> Iterator[tuple[str, Path]]:
        """Each plain file under a path, with the name that a user knows it by."""
        if depth > _MAX_NESTING:
            raise LimitError(f"{self._source.name}: archives may be nested {_MAX_NESTING} deep.")
        if path.is_dir():
            yield from self._files_in_folder(path, depth + 1)
            return

        with path.open("rb") as file:
            head = file.read(_TAR_SIGNATURE_OFFSET + len(_TAR_SIGNATURE))
        codec = _codec_of(head)
        if codec:
            yield from self.files(self._decompress(path, codec), name, depth + 1)
        elif head.startswith(b"PK\x03\x04"):
            folder = self._unzip(path)
            if folder:
                yield from self.files(folder, name, depth)
            else:
                yield name, path
        elif head[_TAR_SIGNATURE_OFFSET:] == _TAR_SIGNATURE:
            yield from self.files(self._untar(path), name, depth)
        else:
            yield name, path

    def _files_in_folder(self, folder: Path, depth: int) -> Iterator[tuple[str, Path]]:
        for path in sorted(filter(Path.is_file, folder.rglob("*"))):
            name = path.relative_to(folder).as_posix()
            is_hidden = "/." in f"/{name}" or "__MACOSX" in name
            if not is_hidden:
                yield from self.files(path, name, depth)

    def _decompress(self, path: Path, codec: str) -> Path:
        # The file keeps its name, which is all that says where an SRTM tile lies.
        target = next(self._new_folders) / path.stem
        target.parent.mkdir()
        with pa.input_stream(path, compression=codec) as packed, target.open("wb") as file:
            while piece := packed.read(2**20):
                self._count_bytes(file.write(piece))
        return target

    def _untar(self, path: Path) -> Path:
        with tarfile.open(path, "r:") as archive:
            members = [member for member in archive if member.isfile()]
            self._count_archive([member.size for member in members])
            folder = next(self._new_folders)
            archive.extractall(folder, members, filter="data")
        return folder

    def _unzip(self, path: Path) -> Path | None:
        """The unpacked folder, or None for a workbook, which is a zip too."""
        with zipfile.ZipFile(path) as archive:
            sizes = [member.file_size for member in archive.infolist()]
            if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
                self._count_bytes(sum(sizes))
                return None
            # zipfile reads no more than a member says it holds, and strips ".." from its path.
            self._count_archive(sizes)
            folder = next(self._new_folders)
            archive.extractall(folder)
        return folder

    def _count_archive(self, sizes: list[int]) -> None:
        if len(sizes) > MAX_ARCHIVE_FILES:
            limit = f"an archive may hold {MAX_ARCHIVE_FILES:,} files"
            raise LimitError(f"{self._source.name}: {limit}.")
        self._count_bytes(sum(sizes))

    def _count_bytes(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise LimitError(
                f"{self._source.name}: a file may unpack to {MAX_UNPACKED_BYTES >> 30} GiB, "
                f"and past 1 GiB to {MAX_GROWTH} times its size."
            )


def _codec_of(head: bytes) -> str:
    """The compression that a file's first bytes show, or ""."""
    for signature, codec in _CODECS.items():
        if re.match(signature, head):
            return codec
    return ""
