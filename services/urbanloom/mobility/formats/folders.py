"""Finds MATSim's files in a folder, packed or not."""

import glob
from pathlib import PureWindowsPath

from urbanloom.errors import some
from urbanloom.formats.source import Source

_PACKINGS = (".gz", ".zst", ".bz2")


def find_file(folder: Source, *patterns: str) -> Source | None:
    """The one file that fits the first pattern that any fits."""
    for pattern in patterns:
        found = [
            path
            for ending in ("", *_PACKINGS)
            for path in sorted(folder.path.glob(pattern + ending))
        ]
        names = [path.relative_to(folder.path).as_posix() for path in found]
        if len(set(map(_unpacked, names))) > 1:
            raise folder.error(
                f'it holds {some(names)}, where one is needed. To pick a config, give layer = "...".'
            )
        if found:
            return Source(found[0], f"{folder.name}/{names[0]}")
    return None


def find_named(folder: Source, path: str) -> Source | None:
    """The file that a config names. Only its last part counts, so no path leads out of the folder."""
    name = glob.escape(_unpacked(PureWindowsPath(path).name))
    return find_file(folder, name, f"**/{name}") if name.strip(".") else None


def _unpacked(name: str) -> str:
    return name.rpartition(".")[0] if name.endswith(_PACKINGS) else name
