"""A folder in which Urbanloom changes or removes only what it wrote, and nobody has edited since.

A ledger in the folder holds the id of each file as it was written, and whose result it is.
"""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from urbanloom.client.owners import ANYONE
from urbanloom.client.unlisted_outputs import written_without_a_ledger
from urbanloom.errors import ConflictError, some
from urbanloom.schema.artifacts import file_id, path_inside

BOOKKEEPING = ".urbanloom"


class Entry(NamedTuple):
    """What the ledger knows of a file."""

    owner: str
    ids: list[str]  # Two while the file is being replaced, in case the process is killed then.


class OutputFolder:
    """Files are named by their path inside it, with / between folders."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.staging = root / BOOKKEEPING / "staging"  # For files that are not whole yet.
        self._ledger_file = root / BOOKKEEPING / "ledger.json"
        self._ledger = self._read_ledger()

    @classmethod
    @contextmanager
    def locked(cls, root: Path, wait_s: float = 0) -> Iterator[Self]:
        """Open a folder for one writer, who waits up to `wait_s` for another to finish."""
        from filelock import FileLock, Timeout

        (root / BOOKKEEPING).mkdir(parents=True, exist_ok=True)
        with ExitStack() as afterwards:
            try:
                afterwards.enter_context(FileLock(root / BOOKKEEPING / "lock", timeout=wait_s))
            except Timeout:
                raise ConflictError(
                    f"Another run is writing to {root}. Wait for it, or give another with --out."
                ) from None
            folder = cls(root)
            shutil.rmtree(folder.staging, ignore_errors=True)  # A killed run leaves it behind.
            folder.staging.mkdir()
            afterwards.callback(shutil.rmtree, folder.staging)
            yield folder

    def written(self, within: str) -> list[str]:
        """The files that Urbanloom wrote at a path, or under it."""
        return [name for name in self._ledger if f"{name}/".startswith(f"{within}/")]

    def owner_of(self, name: str) -> str:
        """Whose result a file is, or ANYONE if Urbanloom has no file there."""
        is_there = name in self._ledger and path_inside(self.root, name).exists()
        return self._ledger[name].owner if is_there else ANYONE

    def require_replaceable(self, names: Iterable[str], owner: str) -> None:
        """Raise ConflictError unless each path is free, or holds an unedited file of this owner."""
        by_reason: dict[str, list[Path]] = {}
        for name in dict.fromkeys(names):
            path = path_inside(self.root, name)
            reason = self._why_it_must_stay(name, path, owner)
            if reason:
                by_reason.setdefault(reason, []).append(path)
        if by_reason:
            causes = (
                f"{some(paths)} would be replaced, but {why}." for why, paths in by_reason.items()
            )
            raise ConflictError(
                f"{' '.join(causes)} Move or delete that, or give another folder with --out."
            )

    def replace(self, new: Mapping[str, Path], owner: str, remove: Iterable[str] = ()) -> None:
        """Move staged files into place, and remove others. If any may not be, nothing changes."""
        obsolete = [name for name in remove if name in self._ledger and name not in new]
        self.require_replaceable([*new, *obsolete], owner)
        new_ids = {name: file_id(path) for name, path in new.items()}
        for name, new_id in new_ids.items():
            old_ids = self._ledger[name].ids if name in self._ledger else []
            self._ledger[name] = Entry(owner, [*old_ids, new_id])
        self._write_ledger()

        for name in obsolete:
            self._remove(path_inside(self.root, name))
            del self._ledger[name]
        for name, staged in new.items():
            target = path_inside(self.root, name)
            target.parent.mkdir(parents=True, exist_ok=True)
            # An unchanged file keeps its time, and stays open in a GIS.
            if _id_now(target) != new_ids[name]:
                shutil.move(staged, target)
            self._ledger[name] = Entry(owner, [new_ids[name]])
        self._write_ledger()

    def stage_json(
        self, name: str, content: dict[str, Any], *, sort: bool = False
    ) -> dict[str, Path]:
        """Write a JSON file to the staging folder, and return it as `replace` takes it."""
        path = path_inside(self.staging, name)
        path.parent.mkdir(parents=True, exist_ok=True)
        text = json.dumps(content, indent=2, sort_keys=sort, ensure_ascii=False)
        path.write_text(f"{text}\n", encoding="utf-8")
        return {name: path}

    def _why_it_must_stay(self, name: str, path: Path, owner: str) -> str:
        """The reason why an owner may not replace a path, or ""."""
        for parent in Path(name).parents:
            if (self.root / parent).is_file() and parent.as_posix() not in self._ledger:
                return f"{self.root / parent} is a file where a folder is needed"
        if not (path.exists() or path.is_symlink()):
            return ""
        entry = self._ledger.get(name)
        if entry is None:
            return "Urbanloom did not write it"
        if path.is_symlink() or _id_now(path) not in entry.ids:
            return "it has been edited since Urbanloom wrote it"
        if entry.owner not in (ANYONE, owner):
            return f"it is a result of {entry.owner}"
        return ""

    def _remove(self, path: Path) -> None:
        path.unlink(missing_ok=True)
        with suppress(OSError):  # The folder has other files.
            path.parent.rmdir()

    def _read_ledger(self) -> dict[str, Entry]:
        if not self._ledger_file.exists():
            found = written_without_a_ledger(self.root)
            return {name: Entry(owner, [known_id]) for name, known_id, owner in found}
        try:
            entries = json.loads(self._ledger_file.read_bytes())
            return {name: Entry(*entry) for name, entry in entries.items()}
        except (ValueError, TypeError, AttributeError):
            raise ConflictError(
                f"{self._ledger_file} is damaged, so it is unknown which files there are "
                "Urbanloom's. Give another folder with --out."
            ) from None

    def _write_ledger(self) -> None:
        whole = self.staging / ".ledger"
        whole.write_text(json.dumps(self._ledger, indent=1, sort_keys=True), encoding="utf-8")
        whole.replace(self._ledger_file)


def _id_now(path: Path) -> str:
    if not path.is_file():
        return ""
    found = path.stat()
    return _remembered_id(path, found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns)


@lru_cache(maxsize=100_000)
def _remembered_id(path: Path, *_inode_size_and_times: int) -> str:
    """A run checks each file before it starts and again before it writes, but reads it once."""
    return file_id(path)
