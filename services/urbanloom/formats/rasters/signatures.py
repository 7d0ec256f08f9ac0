"""Recognises the raster formats that begin with no fixed bytes."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

# Tiles of three seconds, of one, and of one by two in high latitudes.
_SRTM_BYTES = (2 * 1201 * 1201, 2 * 3601 * 3601, 2 * 1801 * 3601)
_DEEPEST_M = 11_000
_SRTM_VOID = 32_767
_ESRI_HEADER = re.compile(
    rb"(?i)(?:ncols|nrows|[xy]ll(?:corner|center)|cellsize)[ \t]+[-+.\d]\S*\s",
)
_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"


def is_srtm(path: Path, head: bytes) -> bool:
    """Whether a file has a tile's size and holds heights. A cut-off tile is known by its name."""
    if path.stat().st_size not in _SRTM_BYTES:
        return path.suffix.lower() == ".hgt"
    heights = np.abs(np.frombuffer(head, ">i2").astype(int))
    return bool(((heights < _DEEPEST_M) | (heights >= _SRTM_VOID)).all())


def is_esri_ascii(text: bytes) -> bool:
    return bool(_ESRI_HEADER.match(text))


def is_xyz(text: bytes) -> bool:
    """Whether a text is rows of three numbers along a grid. With a CSV header, it is a table."""
    lines = [line for line in text.decode("latin-1").splitlines()[:-1] if line.strip()]
    if lines and len(lines[0].split(" ")) >= 3 and not re.search(r"[\d,;|\t]", lines[0]):
        lines = lines[1:]
    points = [xyz_cells(line) for line in lines]
    if len(points) < 2 or not all(points):
        return False
    in_line = [x == next_x or y == next_y for (x, y, _), (next_x, next_y, _) in pairwise(points)]
    return sum(in_line) > len(in_line) / 2


def xyz_cells(line: str) -> list[str]:
    """A line's three numbers, or nothing. Its commas are separators or else decimal marks."""
    for mark in (" ", "."):
        cells = line.replace(",", mark).replace(";", " ").split()
        if len(cells) == 3 and all(re.fullmatch(f"{_NUMBER}|(?i:nan)", cell) for cell in cells):
            return cells
    return []
