"""An input file, and how to read it. This module imports no geo library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from urbanloom.errors import InputError

# What each key is for, to explain why it can have no use.
_PURPOSES = {
    "layer": "picks a layer of a GeoPackage, a variable of a NetCDF file or a file of an archive",
    "sheet": "picks a sheet of a workbook",
    "band": "picks a band of a raster",
    "crs": "says what coordinates mean, and none that need it are read from this file",
    "x": "names a column of coordinates, and none is read from this file",
    "y": "names a column of coordinates, and none is read from this file",
    "column": "names a column of values, and none is read from this file",
    "keep": "picks rows of a table",
    "missing": "marks values of a table or a raster",
    "scale": "multiplies a raster's cells, or the column that the key column names",
    "unit": "gives the unit of values that are converted, and those of this file are not",
    "encoding": "is for text tables and shapefiles",
    "decimal": "is for tables",
    "day_first": "is for dates, and none is read from this file",
    "timezone": "is for times, and none is read from this file",
    "trusted": "names stations whose series are checked, and none is checked in this file",
    "mend_dates": "is for a series of times, and none is read from this file",
}


@dataclass(frozen=True)
class Source:
    """The Source message of the protos, with the file on local disk. See there for each key."""

    path: Path
    filename: str = ""
    layer: str = ""
    crs: str = ""
    column: str = ""
    keep: Mapping[str, Sequence[str]] = field(default_factory=dict)
    sheet: str = ""
    x: str = ""
    y: str = ""
    timezone: str = ""
    missing: Sequence[str] = ()
    scale: float = 1.0
    columns: Mapping[str, str] = field(default_factory=dict)
    decimal: str = ""
    day_first: bool | None = None
    encoding: str = ""
    band: int | None = None
    mend_dates: bool = False
    unit: str = ""
    trusted: Sequence[str] = ()
    # The unit that the protos declare for this input, which its values are converted to.
    declared_unit: str = ""
    # The keys that a reader has acted on. Copies of a source share it.
    used: set[str] = field(default_factory=set, compare=False, repr=False)

    @property
    def name(self) -> str:
        """What errors call the file."""
        return self.filename or self.path.name

    def use(self, *keys: str) -> None:
        """Note that a reader acts on these keys, whether or not they were given.

        The runtime refuses every other key. Opening a file and finding a column note their own.
        """
        self.used.update(keys)

    def refuse_unused(self, *keys: str) -> None:
        """Refuse any of these keys (default: all) that was given, but that no reader acted on."""
        defaults = Source(self.path)
        for key in keys or _PURPOSES:
            value = getattr(self, key)
            is_given = value != getattr(defaults, key) and value not in ([], ())
            if is_given and key not in self.used:
                raise self.error(f"the key {key} has no use here: it {_PURPOSES[key]}. Remove it.")
        if keys:
            return
        for name in self.columns:
            if f"columns.{name}" not in self.used:
                raise self.error(
                    f"the key columns.{name} has no use here: no column called {name} is read "
                    "from this file. Check its spelling, or remove it."
                )

    def error(self, problem: str, place: str = "") -> InputError:
        """An error that names the file, and optionally a place in it."""
        where = f"{self.name}, {place}" if place else self.name
        return InputError(f"{where}: {problem}")
