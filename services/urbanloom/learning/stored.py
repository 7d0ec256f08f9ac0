"""A model's folder. Its model.json states the format."""

import json
import zipfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from urbanloom.formats.source import Source


def begin_model(folder: Path, version: int, notes: Mapping[str, Any]) -> None:
    folder.mkdir()
    (folder / "model.json").write_text(json.dumps({"format": version, **notes}, indent=2) + "\n")


@contextmanager
def reading_model(source: Source, method: str, version: int) -> Iterator[Any]:
    """Gives the notes. Whatever is missing or malformed in the block is blamed on the folder."""
    try:
        notes = json.loads((source.path / "model.json").read_bytes())
        if notes["format"] != version:
            raise source.error(
                f"it is in format {notes['format']}, but this release reads {version}. Upgrade Urbanloom."
            )
        yield notes
    except (OSError, LookupError, ValueError, TypeError, zipfile.BadZipFile) as error:
        raise source.error(f"it is not a model that {method} wrote, or is damaged.") from error
