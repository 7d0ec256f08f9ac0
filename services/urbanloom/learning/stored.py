"""The folder in which a model is stored, and how those of earlier releases are opened.

A folder holds a JSON file of notes, which states its format, and whatever other files the kind of
model needs. To change what a kind stores, raise its version and add a migration from the last one.
"""

import json
import shutil
import zipfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from urbanloom.formats.source import Source

# Brings a folder from one format to the next. It may change the files, which are a temporary copy,
# and it returns the new notes.
Migration = Callable[[Path, dict[str, Any]], dict[str, Any]]

_SIGNS_OF_DAMAGE = (OSError, EOFError, LookupError, ValueError, TypeError, zipfile.BadZipFile)


@dataclass(frozen=True)
class ModelFormat:
    """How one kind of model is stored.

    Attributes:
        method: The method that writes it, such as "thermal.Train". Errors name it.
        version: The format that this release writes. The first is 1.
        migrations: For each earlier format, the step that brings it to the next.
        notes_file: The name of the JSON file in the folder.
    """

    method: str
    version: int
    migrations: Mapping[int, Migration] = field(default_factory=dict)
    notes_file: str = "model.json"

    def create(self, folder: Path, notes: Mapping[str, Any]) -> None:
        """Make the folder and write its notes. The caller then adds the other files."""
        folder.mkdir()
        text = json.dumps({"format": self.version, **notes}, indent=2)
        (folder / self.notes_file).write_text(text + "\n")

    @contextmanager
    def open(self, source: Source) -> Iterator[tuple[Path, dict[str, Any]]]:
        """Give a folder and its notes in the current format. The stored folder is never changed.

        Read all the files within the block, because a migrated folder is removed after it.
        A file or a key that proves missing or malformed there is reported as damage to the model.
        """
        try:
            with ExitStack() as cleanup:
                folder = source.path
                notes = json.loads((folder / self.notes_file).read_bytes())
                found = notes["format"]
                if found > self.version:
                    raise source.error(
                        f"it is in format {found}, but this release reads {self.version}. "
                        "Upgrade Urbanloom."
                    )

                if found < self.version:
                    folder = Path(cleanup.enter_context(TemporaryDirectory()))
                    _copy_files(source.path, folder)
                for version in range(found, self.version):
                    notes = self.migrations[version](folder, notes) | {"format": version + 1}

                yield folder, notes
        except _SIGNS_OF_DAMAGE as error:
            problem = f"it is not a model that {self.method} wrote, or is damaged."
            raise source.error(problem) from error


def _copy_files(stored: Path, copy: Path) -> None:
    """Copy contents only, since stored files may be read-only and a migration must write."""
    for file in stored.rglob("*"):
        if file.is_file():
            target = copy / file.relative_to(stored)
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, target)
