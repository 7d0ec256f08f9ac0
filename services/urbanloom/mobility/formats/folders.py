"""Finds MATSim's files in a folder, packed or not."""

import glob
from pathlib import PureWindowsPath

from urbanloom.errors import some
from urbanloom.formats.source import Source

_PACKED_ENDINGS = (".gz", ".zst", ".bz2")


def find_file(folder: Source, *patterns: str) -> Source | None:
    """The file that fits the first pattern that any file fits.

    A file may be there both plain and packed, but two different files are an error.
    """
    for pattern in patterns:
        paths = []
        for ending in ("", *_PACKED_ENDINGS):
            paths += sorted(folder.path.glob(pattern + ending))

        names = [path.relative_to(folder.path).as_posix() for path in paths]
        if len({_unpacked(name) for name in names}) > 1:
            raise folder.error(
                f"it holds {some(names)}, where one is needed. To pick a config, give "
                'layer = "...".'
            )
        if paths:
            return Source(paths[0], f"{folder.name}/{names[0]}")
    return None


def find_named(folder: Source, path: str) -> Source | None:
    """The file that a config names.

    Only the last part of its path counts, so no path can lead out of the folder.
    """
    name = glob.escape(_unpacked(PureWindowsPath(path).name))
    if not name.strip("."):
        return None
    return find_file(folder, name, f"**/{name}")


def _unpacked(name: str) -> str:
    stem, _, _ending = name.rpartition(".")
    return stem if name.endswith(_PACKED_ENDINGS) else name
