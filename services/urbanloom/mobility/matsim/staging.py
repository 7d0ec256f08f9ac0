"""Rewrites users' XML for MATSim, whose parser would fetch whatever a file points to."""

from collections.abc import Callable, Collection
from pathlib import Path

from urbanloom.formats.source import Source
from urbanloom.mobility.formats.crs_names import CRS_ATTRIBUTE
from urbanloom.mobility.formats.markup import DTD_FOLDER, Attributes, escape, gzipped, heading, scan

RouteFilter = Callable[[Attributes, str], bool]


def stage(
    source: Source, target: Path, in_jar: Collection[str], drop_route: RouteFilter | None = None
) -> None:
    """The same elements, with no DTD or schema but the jar's own. `drop_route` is given a route's leg and text."""
    pieces, dtd, leg = list[str](), list[str](), dict[str, str]()
    is_root = True

    def local(address: str) -> str:
        if f"dtd/{(name := address.rpartition('/')[2])}" not in in_jar:
            raise ValueError(f"it is in the format {name}, which this MATSim jar does not have.")
        return name

    def start(tag: str, attributes: Attributes) -> None:
        nonlocal is_root, leg
        if is_root:
            pieces.append(heading(tag, *dtd))
        if ":" in tag:
            raise ValueError(f"<{tag}> is not one of MATSim's elements.")
        for name in [name for name in attributes if name.endswith("chemaLocation")]:
            schema = f"{DTD_FOLDER}/{local(['', *attributes[name].split()][-1])}"
            attributes[name] = schema if "noNamespace" in name else f"{DTD_FOLDER} {schema}"
        is_root, leg = False, attributes if tag == "leg" else leg
        pieces.append(
            "".join(
                [
                    f"<{tag}",
                    *(f' {name}="{escape(value)}"' for name, value in attributes.items()),
                    ">",
                ]
            )
        )

    with gzipped(target) as file:

        def end(tag: str, text: str) -> None:
            # The files are known to share one coordinate system, so MATSim need not look it up.
            is_crs = tag == "attribute" and f' name="{CRS_ATTRIBUTE}"' in pieces[-1]
            if is_crs or (tag == "route" and drop_route and text and drop_route(leg, text)):
                pieces.pop()
            else:
                pieces.append(f"{escape(text)}</{tag}>\n")
            if len(pieces) > 10_000:
                file.write("".join(pieces).encode())
                pieces.clear()

        scan(source, (), start, end, lambda address: dtd.append(local(address)))
        file.write("".join(pieces).encode())
