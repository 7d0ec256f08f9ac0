"""XML as MATSim writes it, read as a stream. No entity or DTD is resolved."""

import gzip
import math
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from urbanloom.errors import LimitError
from urbanloom.formats.files import Kind, open_data
from urbanloom.formats.source import Source

DTD_FOLDER = "http://www.matsim.org/files/dtd"
MAX_DEPTH = 100
_XML_KINDS = (Kind.MARKUP, Kind.TEXT)
Attributes = dict[str, str]
_HUGE = 1e15
_ESCAPES = {
    # XML cannot hold these characters in any form, so they are dropped.
    **dict.fromkeys([*range(0x20), 0xFFFE, 0xFFFF], ""),
    **str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", '"': "&quot;"}),
    **str.maketrans({"\n": "&#10;", "\r": "&#13;", "\t": "&#9;"}),
}


def scan(
    source: Source,
    roots: Collection[str],
    start: Callable[[str, Attributes], object],
    end: Callable[[str, str], object] | None = None,
    doctype: Callable[[str], object] | None = None,
) -> None:
    """Call `start(tag, attributes)` and `end(tag, text)` for each element. With `roots`, the first is one of them.

    They may raise ValueError with the problem, or KeyError for an attribute that is missing.
    """
    parser, pieces, depth = expat.ParserCreate(), list[str](), 0

    def start_element(tag: str, attributes: Attributes) -> None:
        nonlocal depth
        if not depth and roots and tag not in roots:
            raise ValueError(
                f"it begins with <{tag}>, but MATSim's <{next(iter(roots))}> is needed here."
            )
        if (depth := depth + 1) > MAX_DEPTH:
            raise LimitError(f"{source.name}: XML may be nested {MAX_DEPTH} deep.")
        start(tag, attributes)

    def end_element(tag: str) -> None:
        nonlocal depth
        depth -= 1
        if end:
            end(tag, "".join(pieces).strip() if pieces else "")
            pieces.clear()

    def refuse_entity(*_: object) -> None:
        raise ValueError("it declares an XML entity. Write the value out in its place.")

    parser.StartElementHandler, parser.EndElementHandler = start_element, end_element
    parser.EntityDeclHandler, parser.buffer_text = refuse_entity, True
    if end:
        parser.CharacterDataHandler = pieces.append
    if doctype:
        parser.StartDoctypeDeclHandler = lambda _name, system, *_: doctype(system or "")
    with (
        open_data(source, _XML_KINDS, "one of MATSim's XML files") as data,
        data.path.open("rb") as file,
    ):
        try:
            with reading(source, lambda: f"line {parser.CurrentLineNumber}"):
                while piece := file.read(2**20):
                    parser.Parse(piece)
                parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise source.error(f"it is not XML, or is damaged or cut short. ({error})") from error


def read_tree(source: Source, *roots: str) -> Element:
    """A small file, whole."""
    builder = TreeBuilder()

    def end(tag: str, text: str) -> None:
        builder.end(tag).text = text

    scan(source, roots, builder.start, end)
    return builder.close()


@contextmanager
def reading(source: Source, place: Callable[[], str] = str) -> Iterator[None]:
    """Turn a missing attribute or a wrong value into an error that names the file."""
    try:
        yield
    except KeyError as error:
        raise source.error(f"the attribute {error} is missing.", place()) from error
    except ValueError as error:
        raise source.error(str(error), place()) from error


def number(text: str, *, unbounded: bool = False) -> float:
    """Only an `unbounded` one may be huge or infinite."""
    try:
        if abs(value := float(text)) < _HUGE or (unbounded and not math.isnan(value)):
            return value
    except ValueError:
        pass
    raise ValueError(f"'{text}' is not a number{'' if unbounded else ' of ordinary size'}.")


@lru_cache(maxsize=2**17)
def seconds(text: str | None) -> float:
    """HH:MM:SS, HH:MM or plain seconds. NaN if undefined."""
    if text is None or text.strip() in ("", "undefined", "null", "-Infinity", "Infinity"):
        return math.nan
    try:
        parts = [number(part) for part in text.split(":")]
        if len(parts) == 1:
            return parts[0]
        total = sum(
            abs(part) * unit
            for part, unit in zip([*parts, 0][: max(len(parts), 3)], (3600, 60, 1), strict=True)
        )
    except ValueError:
        raise ValueError(f"'{text}' is not a time, such as 07:30:00.") from None
    return math.copysign(total, parts[0])


@lru_cache(maxsize=2**17)
def clock(time_s: float) -> str:
    """HH:MM:SS. Hours go on past 24."""
    minutes, second = divmod(abs(int(time_s)), 60)
    return f"{'-' * (time_s < 0)}{minutes // 60:02}:{minutes % 60:02}:{second:02}"


def escape(text: str) -> str:
    """Safe as text and between double quotes."""
    return text.translate(_ESCAPES)


@lru_cache(maxsize=2**12)
def attribute(name: str, value: str, java_class: str = "java.lang.String") -> str:
    return (
        f'<attribute name="{escape(name)}" class="{escape(java_class)}">{escape(value)}</attribute>'
    )


def heading(root: str = "", dtd: str = "") -> str:
    doctype = f'<!DOCTYPE {root} SYSTEM "{DTD_FOLDER}/{dtd}">\n' if dtd else ""
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}'


@contextmanager
def gzipped(path: Path) -> Iterator[gzip.GzipFile]:
    """With no name or time in it, so that equal content has equal bytes."""
    with (
        path.open("wb") as file,
        gzip.GzipFile("", "wb", compresslevel=1, fileobj=file, mtime=0) as packed,
    ):
        yield packed


def write_gzipped(path: Path, pieces: Iterable[str]) -> Path:
    with gzipped(path) as file:
        for piece in pieces:
            file.write(piece.encode())
    return path


def repack(source: Source, path: Path) -> Path:
    """A gzipped copy, however the source is packed."""
    with (
        open_data(source, _XML_KINDS, "an XML file") as data,
        data.path.open("rb") as plain,
        gzipped(path) as file,
    ):
        shutil.copyfileobj(plain, file)
    return path
