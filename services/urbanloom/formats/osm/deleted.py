"""The objects that an OpenStreetMap XML file still lists, though they no longer exist.

The editor JOSM marks them action="delete", and OSM's API marks them visible="false". Osmium passes
both on as if they existed. PBF can mark them only in a history file, which is refused.
"""

import mmap
from collections import defaultdict
from pathlib import Path
from xml.parsers import expat

_MARKS = ("delete", "false")
_ENCODINGS = ("utf-8", "utf-16-le")


def deleted_ids(path: Path) -> dict[str, list[int]]:
    """The ids of the deleted objects, by "node", "way" and "relation".

    Osmium must have accepted the file, which shows that it is well formed and has no entities.
    """
    deleted: dict[str, list[int]] = defaultdict(list)

    def note(element: str, attributes: dict[str, str]) -> None:
        is_deleted = attributes.get("action") == "delete" or attributes.get("visible") == "false"
        if is_deleted and element in ("node", "way", "relation"):
            deleted[element].append(int(attributes.get("id", 0)))

    if _may_have_marks(path):
        parser = expat.ParserCreate()
        parser.StartElementHandler = note
        with path.open("rb") as file:
            parser.ParseFile(file)
    return dict(deleted)


def _may_have_marks(path: Path) -> bool:
    """A search of the bytes, which spares most files a second parse."""
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content:
        for encoding in _ENCODINGS:
            if any(content.find(mark.encode(encoding)) >= 0 for mark in _MARKS):
                return True
    return False
