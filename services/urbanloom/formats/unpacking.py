"""Unpacks compressed files and archives, within limits."""

import re
import tarfile
import zipfile
from collections.abc import Iterator
from itertools import count
from pathlib import Path
from typing import IO

import pyarrow as pa

from urbanloom.errors import LimitError
from urbanloom.formats.source import Source

MAX_UNPACKED_BYTES = 50 * 2**30
MAX_GROWTH, _ANY_GROWTH_BYTES = (
    200,
    2**30,
)  # Real files grow under 50 times, but a small blank raster may grow more.
MAX_ARCHIVE_FILES = 100_000
_MAX_NESTING = 4
_CODECS = {rb"\x1f\x8b": "gzip", rb"BZh\d1AY&SY": "bz2", rb"\x28\xb5\x2f\xfd": "zstd"}


class Unpacker:
    def __init__(self, source: Source, scratch: Path) -> None:
        self._source = source
        self._fresh = (scratch / str(number) for number in count())
        packed = sum(
            file.stat().st_size for file in [source.path, *source.path.rglob("*")] if file.is_file()
        )
        self._bytes_left = min(MAX_UNPACKED_BYTES, max(MAX_GROWTH * packed, _ANY_GROWTH_BYTES))

    def files(self, path: Path, name: str, depth: int = 0) -> Iterator[tuple[str, Path]]:
        """Each plain file under a path, with the name that a user knows it by."""
        if depth > _MAX_NESTING:
            raise LimitError(f"{self._source.name}: archives may be nested {_MAX_NESTING} deep.")
        if path.is_dir():
            for inner in sorted(file for file in path.rglob("*") if file.is_file()):
                inside = inner.relative_to(path).as_posix()
                if "/." not in f"/{inside}" and "__MACOSX" not in inside:
                    yield from self.files(inner, inside, depth + 1)
            return
        with path.open("rb") as file:
            head = file.read(262)
        if codec := next(
            (codec for magic, codec in _CODECS.items() if re.match(magic, head)), None
        ):
            # It keeps its name, which is all that says where an SRTM tile lies.
            plain = next(self._fresh) / path.stem
            plain.parent.mkdir()
            with pa.input_stream(path, compression=codec) as packed:
                self._copy(packed, plain)
            yield from self.files(plain, name, depth + 1)
        elif head.startswith(b"PK\x03\x04") and (folder := self._unzip(path)):
            yield from self.files(folder, name, depth)
        elif head[257:] == b"ustar":
            yield from self.files(self._untar(path), name, depth)
        else:
            yield name, path

    def _untar(self, path: Path) -> Path:
        with tarfile.open(path, "r:") as archive:
            members = [member for member in archive if member.isfile()]
            self._allow(sum(member.size for member in members), len(members))
            archive.extractall(folder := next(self._fresh), members, filter="data")
        return folder

    def _unzip(self, path: Path) -> Path | None:
        """None for a workbook, which is a zip too."""
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            if {"xl/workbook.xml", "content.xml"} & set(archive.namelist()):
                self._spend(sum(member.file_size for member in members))
                return None
            # zipfile reads no more than a member says it holds, and strips ".." from its path.
            self._allow(sum(member.file_size for member in members), len(members))
            archive.extractall(folder := next(self._fresh))
        return folder

    def _copy(self, packed: IO[bytes], target: Path) -> None:
        with target.open("wb") as file:
            while piece := packed.read(2**20):
                self._spend(file.write(piece))

    def _allow(self, size: int, files: int) -> None:
        if files > MAX_ARCHIVE_FILES:
            raise LimitError(
                f"{self._source.name}: an archive may hold {MAX_ARCHIVE_FILES:,} files."
            )
        self._spend(size)

    def _spend(self, size: int) -> None:
        self._bytes_left -= size
        if self._bytes_left < 0:
            raise LimitError(
                f"{self._source.name}: a file may unpack to {MAX_UNPACKED_BYTES >> 30} GiB, and past 1 GiB to "
                f"{MAX_GROWTH} times its size."
            )
