"""Which streets a change's place and names pick."""

import unicodedata
from dataclasses import dataclass
from difflib import get_close_matches

import numpy as np
import pandas as pd
import shapely
from pyproj import CRS

from urbanloom.arrays import Bools, Floats, Ints, Objects
from urbanloom.city.changes import Change
from urbanloom.errors import some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.spatial.crs import place

BESIDE_LINE_M = 10  # A line stands for the streets this near to it.

# Squares and stretches for walkers interrupt a street, so pieces this near each other are one.
_SAME_STREET_M = 500
# Pieces that are farther apart than this lie in different places, and nobody means both.
_OTHER_PLACE_M = 3000
# Unicode does not take these letters apart into a plain letter and an accent.
_PLAIN_LETTERS = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "\N{LATIN SMALL LETTER DOTLESS I}": "i", "æ": "ae", "œ": "oe"}
)


@dataclass(frozen=True, eq=False)
class StreetLines:
    """The lines that a change picks from. Each array has one value for each line.

    Attributes:
        names: The name of its street, or "".
        shapes: Its LineString.
        middles: The point half way along it, with shape (lines, 2).
        crs: Their coordinate system, in metres. None if it is not known.
    """

    names: Objects
    shapes: Objects
    middles: Floats
    crs: CRS | None

    def where(self, lines: Ints) -> str:
        """Where some of the lines lie, in words that a user can paste into a map."""
        if self.crs:
            return place(self.middles[lines], self.crs)
        x, y = np.median(self.middles[lines], axis=0)
        return f"x {x:.0f}, y {y:.0f}"


@dataclass(frozen=True, eq=False)
class PickedStreet:
    """One street that a change picks, or all that its place holds if it names none.

    Attributes:
        name: As the data spell it, or "" for a place alone.
        lines: The positions of its lines.
    """

    name: str
    lines: Ints


def pick_streets(change: Change, streets: StreetLines) -> tuple[list[PickedStreet], list[str]]:
    """Find the lines that a change applies to.

    A line is in a place if its middle lies in one of the place's polygons, or within 10 m of one
    of its lines. With both a place and names, the change is on those streets within that place.

    Args:
        change: A change with a place, names of streets, or both.
        streets: The lines to pick from.

    Returns:
        The streets, each with at least one line, and any warnings. A name that is borne by
        separate streets within 3 km of each other picks them all, each with a warning.

    Raises:
        InputError: If the place or a name picks nothing, or if a name is borne by streets that
            lie farther apart.
    """
    if not (change.place or change.streets):
        raise change.error("give a file of polygons or lines, or streets by name.")

    is_inside = np.ones(len(streets.names), bool)
    if change.place:
        is_inside = _inside(change.place, streets)
    if not change.streets:
        return [PickedStreet("", np.flatnonzero(is_inside))], []

    picked = []
    warnings = []
    for name in change.streets:
        named = _lines_named(change, name, streets.names)
        spelling = str(streets.names[named[0]])
        lines = named[is_inside[named]]
        if not len(lines):
            raise change.error(
                f"no part of {spelling} lies in the file's area. It is at {streets.where(named)}."
            )

        pieces = _separate_pieces(streets.shapes, lines, _SAME_STREET_M)
        picked += [PickedStreet(spelling, piece) for piece in pieces]
        if len(pieces) > 1 and not change.place:
            warnings.append(_about_namesakes(change, spelling, pieces, streets))
    return picked, warnings


def plain_name(name: str) -> str:
    """A name without its letter case, accents, spaces and punctuation. ß becomes ss."""
    letters = unicodedata.normalize("NFKD", name.casefold()).translate(_PLAIN_LETTERS)
    return "".join(letter for letter in letters.casefold() if letter.isalnum())


def as_areas(shapes: Objects) -> Objects:
    """Valid polygons from polygons and lines in metres. A line becomes a strip of 20 m."""
    areas = shapely.make_valid(shapes)
    is_line = shapely.get_dimensions(areas) == 1
    areas[is_line] = shapely.buffer(areas[is_line], BESIDE_LINE_M, cap_style="flat")
    return np.asarray(areas)


def _inside(source: Source, streets: StreetLines) -> Bools:
    if not streets.crs:
        raise source.error(
            'the network does not say where it lies. Give its crs, such as crs = "EPSG:32633".'
        )
    features = read_features(source).require("polygons", "lines")
    if source.column:  # It would name the areas, all of which a change takes.
        features.table.require(source.column)
    area = shapely.union_all(as_areas(features.to(streets.crs)))

    is_inside = shapely.intersects_xy(area, *streets.middles.T)
    if not is_inside.any():
        raise source.error(
            f"no link has its middle in the area at "
            f"{place(shapely.get_coordinates(area), streets.crs)}. "
            f"The network is at {place(streets.middles, streets.crs)}."
        )
    return np.asarray(is_inside)


def _lines_named(change: Change, name: str, names: Objects) -> Ints:
    codes, spellings = pd.factorize(names)
    plain_names = [plain_name(spelling) for spelling in spellings]
    if not any(plain_names):
        raise change.error(
            "the network has no names of streets. Give the place as a file, or make the network "
            "from OpenStreetMap with mobility.BuildNetwork."
        )

    wanted = plain_name(name)
    matches = [code for code, plain in enumerate(plain_names) if plain == wanted]
    if wanted and matches:
        return np.flatnonzero(np.isin(codes, matches))

    spelling_of = dict(zip(plain_names, spellings, strict=True))
    spelling_of.pop("", None)
    nearest = [f"'{spelling_of[plain]}'" for plain in get_close_matches(wanted, spelling_of)]
    advice = f"Did you mean {' or '.join(nearest)}?" if nearest else "Give its place as a file."
    raise change.error(f"the network has no street '{name}' that cars may use. {advice}")


def _separate_pieces(shapes: Objects, lines: Ints, gap_m: float) -> list[Ints]:
    """Group lines so that no gap within a group is wider than `gap_m`. The longest comes first."""
    blobs = shapely.get_parts(shapely.union_all(shapely.buffer(shapes[lines], gap_m / 2)))
    pieces = [lines[shapely.intersects(blob, shapes[lines])] for blob in blobs]
    return sorted(pieces, key=lambda piece: -shapely.length(shapes[piece]).sum())


def _about_namesakes(change: Change, name: str, pieces: list[Ints], streets: StreetLines) -> str:
    """A warning for separate streets of one name. If they lie far apart, it is an error."""
    places = some((f"({streets.where(piece)})" for piece in pieces), 10)
    found = f"{len(pieces)} separate streets are called {name}, at {places}."
    remedy = f'add a polygon around it, as in {{ streets = ["{name}"], file = "area.gpkg" }}.'
    if len(_separate_pieces(streets.shapes, np.concatenate(pieces), _OTHER_PLACE_M)) > 1:
        raise change.error(f"{found} To say which you mean, {remedy}")
    return f"{change.kind}: {found} The change is made on each. To change only one, {remedy}"
