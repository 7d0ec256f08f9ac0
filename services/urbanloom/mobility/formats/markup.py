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

Attributes = dict[str, str]

DTD_FOLDER = "http://www.matsim.org/files/dtd"
MAX_DEPTH = 100
_XML_KINDS = (Kind.MARKUP, Kind.TEXT)
_CHUNK_BYTES = 2**20
_HUGE = 1e15
_UNDEFINED_TIMES = ("", "undefined", "null", "-Infinity", "Infinity")
_CLOCK_UNITS_S = (3600, 60, 1)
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
    """Stream an XML file, packed or not, through some callbacks.

    A callback may raise ValueError with a problem, or KeyError for an attribute that is missing.
    Either becomes an error that names the file and the line.

    Args:
        source: The file.
        roots: The tags with which it may begin. If there are none, any will do.
        start: Called with each element's tag and attributes, when it opens.
        end: Called with each element's tag and stripped text, when it closes.
        doctype: Called with the address of the DTD, if the file names one.
    """
    text_pieces: list[str] = []
    depth = 0

    def start_element(tag: str, attributes: Attributes) -> None:
        nonlocal depth
        if depth == 0 and roots and tag not in roots:
            expected = next(iter(roots))
            raise ValueError(f"it begins with <{tag}>, but MATSim's <{expected}> is needed here.")
        depth += 1
        if depth > MAX_DEPTH:
            raise LimitError(f"{source.name}: XML may be nested {MAX_DEPTH} deep.")
        start(tag, attributes)

    def end_element(tag: str) -> None:
        nonlocal depth
        depth -= 1
        if end:
            end(tag, "".join(text_pieces).strip() if text_pieces else "")
            text_pieces.clear()

    parser = expat.ParserCreate()
    parser.buffer_text = True
    parser.StartElementHandler = start_element
    parser.EndElementHandler = end_element
    parser.EntityDeclHandler = _refuse_entity
    if end:
        parser.CharacterDataHandler = text_pieces.append
    if doctype:
        parser.StartDoctypeDeclHandler = lambda _name, address, *_: doctype(address or "")

    with (
        open_data(source, _XML_KINDS, "one of MATSim's XML files") as data,
        data.path.open("rb") as file,
    ):
        try:
            with reading(source, lambda: f"line {parser.CurrentLineNumber}"):
                while chunk := file.read(_CHUNK_BYTES):
                    parser.Parse(chunk)
                parser.Parse(b"", True)
        except expat.ExpatError as error:
            raise source.error(f"it is not XML, or is damaged or cut short. ({error})") from error


def _refuse_entity(*_: object) -> None:
    raise ValueError("it declares an XML entity. Write the value out in its place.")


def read_tree(source: Source, *roots: str) -> Element:
    """Read a small file into memory, with the same guards as `scan`."""
    builder = TreeBuilder()

    def end(tag: str, text: str) -> None:
        builder.end(tag).text = text

    scan(source, roots, builder.start, end)
    return builder.close()


@contextmanager
def reading(source: Source, place: Callable[[], str] = str) -> Iterator[None]:
    """Turn a missing attribute or a wrong value into an error that names the file.

    `place` is called only if there is an error, and says where in the file it lies.
    """
    try:
        yield
    except KeyError as error:
        raise source.error(f"the attribute {error} is missing.", place()) from error
    except ValueError as error:
        raise source.error(str(error), place()) from error


def number(text: str, *, unbounded: bool = False) -> float:
    """Parse a number. Only an `unbounded` one may be huge or infinite, and none may be NaN."""
    try:
        value = float(text)
    except ValueError:
        value = math.nan

    if abs(value) < _HUGE or (unbounded and not math.isnan(value)):
        return value
    expected = "a number" if unbounded else "a number of ordinary size"
    raise ValueError(f"'{text}' is not {expected}.")


@lru_cache(maxsize=2**17)
def seconds(text: str | None) -> float:
    """Parse HH:MM:SS, HH:MM or plain seconds. A time that MATSim calls undefined is NaN."""
    if text is None or text.strip() in _UNDEFINED_TIMES:
        return math.nan

    try:
        parts = [number(part) for part in text.split(":")]
    except ValueError:
        parts = []
    if not 1 <= len(parts) <= len(_CLOCK_UNITS_S):
        raise ValueError(f"'{text}' is not a time, such as 07:30:00.")
    if len(parts) == 1:
        return parts[0]

    total_s = sum(abs(part) * unit_s for part, unit_s in zip(parts, _CLOCK_UNITS_S, strict=False))
    return math.copysign(total_s, parts[0])


@lru_cache(maxsize=2**17)
def clock(time_s: float) -> str:
    """Write a time as HH:MM:SS. The hours go on past 24."""
    sign = "-" if time_s < 0 else ""
    minutes, second = divmod(abs(int(time_s)), 60)
    hour, minute = divmod(minutes, 60)
    return f"{sign}{hour:02}:{minute:02}:{second:02}"


def escape(text: str) -> str:
    """Make text safe inside an element and between double quotes."""
    return text.translate(_ESCAPES)


@lru_cache(maxsize=2**12)
def attribute(name: str, value: str, java_class: str = "java.lang.String") -> str:
    """One of the <attribute> elements that MATSim lets a person, a link or a file have."""
    opening = f'<attribute name="{escape(name)}" class="{escape(java_class)}">'
    return f"{opening}{escape(value)}</attribute>"


def heading(root: str = "", dtd: str = "") -> str:
    """The XML declaration, and the document type if a DTD is named."""
    doctype = f'<!DOCTYPE {root} SYSTEM "{DTD_FOLDER}/{dtd}">\n' if dtd else ""
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{doctype}'


@contextmanager
def gzipped(path: Path) -> Iterator[gzip.GzipFile]:
    """Open a gzip file that holds no name or time, so that equal content has equal bytes."""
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
    """Write a gzipped copy, however the source is packed."""
    with (
        open_data(source, _XML_KINDS, "an XML file") as data,
        data.path.open("rb") as plain,
        gzipped(path) as file,
    ):
        shutil.copyfileobj(plain, file)
    return path
