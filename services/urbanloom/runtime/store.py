"""Artifact bytes, earlier results and checkpoints, in a folder or a bucket. Every call blocks."""

import errno
import json
import re
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from obstore.exceptions import BaseError
from obstore.store import LocalStore, ObjectStore, from_url

from urbanloom.errors import InputError, InternalError, NotFoundError, UnavailableError
from urbanloom.schema import artifacts
from urbanloom.v1.common_pb2 import Artifact, Provenance
from urbanloom.v1.runtime_pb2 import ArtifactRecord

# The top-level folders of the store.
BYTES = "bytes"
RECORDS = "records"
RESULTS = "results"
CHECKPOINTS = "checkpoints"
TRASH = "trash"
PINNED = "pinned"  # An empty object for each artifact that clean-up must never remove.
_FORMAT = b"1"
_PART_BYTES = 8 * 2**20  # S3 takes 10,000 parts for one object.
# A bucket answers a copy only when it is done, and obstore waits 30 s. Larger files move in parts.
_MOST_COPIED_BYTES = 128 * 2**20
# Obstore gives the cause of a failure only as text.
_NO_ROOM = re.compile("No space left|quota exceeded|File too large")


class Store:
    """The object store. Every write is atomic, so any number of platforms may share one."""

    def __init__(self, url: str) -> None:
        self._objects: ObjectStore
        with _reaching_the_store():
            try:
                if "://" not in url or url.startswith("file://"):
                    self._objects = LocalStore(Path(url.removeprefix("file://")), mkdir=True)
                else:
                    self._objects = from_url(url)
            except ValueError as error:
                problem = f"URBANLOOM_STORE_URL is not a folder or a bucket: {error}"
                raise InputError(problem) from error

    def require_format(self) -> None:
        """Mark a new store with this release's format, and refuse a store of another."""
        found = self.read("format")
        if found is None:
            self.write("format", _FORMAT)
        elif found != _FORMAT:
            raise InputError(
                f"The store is in format {found.decode(errors='replace')}, "
                f"but this release reads {_FORMAT.decode()}. Upgrade Urbanloom."
            )

    def answers(self) -> bool:
        try:
            self.read("format")
        except UnavailableError:
            return False
        return True

    def add(self, path: Path, filename: str = "", provenance: Provenance | None = None) -> Artifact:
        """Store a file or a folder. One that is stored already keeps its first provenance."""
        content: Path | bytes
        if path.is_dir():
            members = {name: self.add(file) for name, file in artifacts.folder_files(path).items()}
            ids = {name: member.id for name, member in members.items()}
            artifact_id = artifacts.folder_id(ids)
            content = artifacts.manifest(ids)
            size = sum(member.size_bytes for member in members.values())
        else:
            artifact_id = artifacts.file_id(path)
            content = path
            size = path.stat().st_size
        artifact = Artifact(id=artifact_id, filename=filename or path.name, size_bytes=size)

        # The bytes go first, so that an artifact which has a record is whole.
        self.write(f"{BYTES}/{artifact_id}", content)
        record = ArtifactRecord(artifact=artifact, provenance=provenance).SerializeToString()
        self.write(f"{RECORDS}/{artifact_id}", self.read(f"{RECORDS}/{artifact_id}") or record)
        return artifact

    def describe(self, artifact_id: str) -> ArtifactRecord:
        """An artifact's record. Whoever asks is about to use it, so it leaves the trash."""
        content = self.read(f"{RECORDS}/{artifact_id}")
        if content is None:
            self.restore(artifact_id)
            content = self.read(f"{RECORDS}/{artifact_id}")
        if content is None:
            raise NotFoundError(f"There is no artifact {artifact_id}. Upload the file again.")

        if artifacts.is_folder(artifact_id):
            for member in self.members(artifact_id).values():
                self.describe(member)
        return ArtifactRecord.FromString(content)

    def members(self, folder_id: str) -> dict[str, str]:
        """The id of the file at each path in a folder."""
        members: dict[str, str] = json.loads(b"".join(self.chunks(folder_id)))
        return members

    def chunks(self, artifact_id: str) -> Iterator[bytes]:
        """A file's bytes, in pieces that fit a gRPC message."""
        key = f"{BYTES}/{artifact_id}"
        # The first place is tried again, in case the file was being restored.
        for part in self._parts(key, f"{TRASH}/{key}", key):
            for start in range(0, len(part), artifacts.CHUNK_BYTES):
                yield bytes(part[start : start + artifacts.CHUNK_BYTES])

    def fetch(self, artifact_id: str, folder: Path) -> Path:
        """Copy a file or a folder into `folder`, unless it is there already."""
        target = folder / artifact_id
        if not target.exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                copy = Path(scratch, artifact_id)
                if artifacts.is_folder(artifact_id):
                    copy.mkdir()
                    for name, member in self.members(artifact_id).items():
                        self._copy(member, artifacts.path_inside(copy, name))
                else:
                    self._copy(artifact_id, copy)
                copy.rename(target)
        return target

    def trash(self, artifact_id: str) -> None:
        for area in (RECORDS, BYTES):
            self._move(f"{area}/{artifact_id}", f"{TRASH}/{area}/{artifact_id}")

    def restore(self, artifact_id: str) -> None:
        for area in (BYTES, RECORDS):
            self._move(f"{TRASH}/{area}/{artifact_id}", f"{area}/{artifact_id}", may_stay=True)

    def read(self, key: str) -> bytes | None:
        """The bytes of a small object, or None if there is none."""
        with _reaching_the_store(), suppress(FileNotFoundError):
            return bytes(self._objects.get(key).bytes())
        return None

    def write(self, key: str, content: Path | bytes) -> None:
        with _reaching_the_store():
            self._objects.put(key, content, chunk_size=_PART_BYTES)

    def delete(self, key: str) -> None:
        with _reaching_the_store(), suppress(FileNotFoundError):
            self._objects.delete(key)

    def list(self, area: str) -> dict[str, datetime]:
        """When each object in an area was written, by its name there."""
        written_at = {}
        with _reaching_the_store():
            for page in self._objects.list(area):
                for item in page:
                    written_at[item["path"].removeprefix(f"{area}/")] = item["last_modified"]
        return written_at

    def remove_unfinished_writes(self, before: datetime) -> None:
        """Remove the files NAME#NUMBER that killed writers left. No listing shows them."""
        if isinstance(self._objects, LocalStore) and self._objects.prefix:
            for path in self._objects.prefix.glob(f"{BYTES}/*#[0-9]*"):
                with suppress(FileNotFoundError):
                    if path.stat().st_mtime < before.timestamp():
                        path.unlink()

    def _copy(self, artifact_id: str, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("wb") as file:
            file.writelines(self.chunks(artifact_id))
        if artifacts.file_id(path) != artifact_id:
            # Without its record, the next upload or job writes it afresh.
            self.delete(f"{RECORDS}/{artifact_id}")
            raise InternalError(
                f"The stored copy of {artifact_id} is damaged. Run the study again."
            )

    def _move(self, key: str, new_key: str, *, may_stay: bool = False) -> None:
        """Move an object. With `may_stay`, a bucket also keeps it under the old key.

        A bucket copies and then deletes. If moves both ways did so, two at once could delete both
        copies.
        """
        with _reaching_the_store(), suppress(FileNotFoundError):
            if isinstance(self._objects, LocalStore):
                self._objects.rename(key, new_key)
                return
            if self._objects.head(key)["size"] <= _MOST_COPIED_BYTES:
                self._objects.copy(key, new_key)
            else:
                with tempfile.NamedTemporaryFile() as copy:
                    copy.writelines(self._parts(key))
                    copy.flush()
                    self.write(new_key, Path(copy.name))
            if not may_stay:
                self.delete(key)

    def _parts(self, *places: str) -> Iterator[memoryview]:
        """An object's bytes, from the first of these keys that has them at each moment.

        Each part is a request, since one for all would time out on a large file or a slow reader.
        """

        def wherever(ask: Callable[..., Any], **options: int) -> Any:
            for place in places:
                with _reaching_the_store(), suppress(FileNotFoundError):
                    return ask(place, **options)
            _, _, artifact_id = places[0].rpartition("/")
            raise NotFoundError(f"The bytes of {artifact_id} are gone from the store.")

        size = wherever(self._objects.head)["size"]
        for start in range(0, size, _PART_BYTES):
            end = min(start + _PART_BYTES, size)
            yield memoryview(wherever(self._objects.get_range, start=start, end=end))


@contextmanager
def _reaching_the_store() -> Iterator[None]:
    try:
        yield
    except BaseError as error:
        if _NO_ROOM.search(str(error)):
            raise OSError(errno.ENOSPC, "The store is full") from error
        raise UnavailableError(f"The store failed: {str(error).splitlines()[0]}") from error
