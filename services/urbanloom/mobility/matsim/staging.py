"""Rewrites users' XML for MATSim, whose parser would fetch whatever a file points to."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import Any

from urbanloom.formats.source import Source
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE
from urbanloom.mobility.formats.markup import DTD_FOLDER, Attributes, escape, gzipped, heading, scan

RouteFilter = Callable[[Attributes, str], bool]
ElementEditor = Callable[[str, Attributes], None]

_PIECES_IN_A_BATCH = 10_000


def stage(
    source: Source,
    target: Path,
    in_jar: Collection[str],
    drop_route: RouteFilter | None = None,
    edit: ElementEditor | None = None,
) -> None:
    """Copy a file's elements, with no DTD or schema but the jar's own.

    Args:
        source: One of MATSim's XML files.
        target: Where to write the copy, gzipped.
        in_jar: The names of the files in the jar.
        drop_route: Is given a leg's attributes and its route's text, and says whether to leave
            that route out.
        edit: Is given each element's tag and attributes, which it may change.
    """
    with gzipped(target) as file:
        copier = _Copier(file, in_jar, drop_route, edit)
        scan(source, (), copier.start, copier.end, copier.doctype)
        copier.flush()


class _Copier:
    """Receives a parser's events, and writes the elements again."""

    def __init__(
        self,
        file: Any,
        in_jar: Collection[str],
        drop_route: RouteFilter | None,
        edit: ElementEditor | None,
    ) -> None:
        self._file = file
        self._in_jar = in_jar
        self._drop_route = drop_route
        self._edit = edit
        self._pieces: list[str] = []
        self._dtds: list[str] = []
        self._leg: Attributes = {}
        self._is_root = True

    def doctype(self, address: str) -> None:
        self._dtds.append(self._name_in_jar(address))

    def start(self, tag: str, attributes: Attributes) -> None:
        if self._is_root:
            self._pieces.append(heading(tag, *self._dtds))
            self._is_root = False
        if ":" in tag:
            raise ValueError(f"<{tag}> is not one of MATSim's elements.")
        if tag == "leg":
            self._leg = attributes
        if self._edit:
            self._edit(tag, attributes)

        written = ""
        for name, value in attributes.items():
            if name.endswith("chemaLocation"):
                *_, address = value.split() or [""]
                schema = f"{DTD_FOLDER}/{self._name_in_jar(address)}"
                value = schema if "noNamespace" in name else f"{DTD_FOLDER} {schema}"
            written += f' {name}="{escape(value)}"'
        self._pieces.append(f"<{tag}{written}>")

    def end(self, tag: str, text: str) -> None:
        if self._is_left_out(tag, text):
            self._pieces.pop()  # This is its opening tag.
        else:
            self._pieces.append(f"{escape(text)}</{tag}>\n")
        if len(self._pieces) > _PIECES_IN_A_BATCH:
            self.flush()

    def flush(self) -> None:
        self._file.write("".join(self._pieces).encode())
        self._pieces.clear()

    def _is_left_out(self, tag: str, text: str) -> bool:
        if tag == "attribute":
            # The files are known to share one coordinate system, so MATSim need not look it up.
            return f' name="{CRS_ATTRIBUTE}"' in self._pieces[-1]
        if tag == "route" and text and self._drop_route:
            return self._drop_route(self._leg, text)
        return False

    def _name_in_jar(self, address: str) -> str:
        *_, name = address.split("/")
        if f"dtd/{name}" not in self._in_jar:
            raise ValueError(f"it is in the format {name}, which this MATSim jar does not have.")
        return name
