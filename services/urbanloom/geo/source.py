"""An input file, and how to read it. This module imports no geo library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from urbanloom.errors import InputError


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
    # The unit that the protos declare for this input, which its values are converted to.
    declared_unit: str = ""
    # The keys that a reader has acted on. Copies of a source share it.
    used: set[str] = field(default_factory=set, compare=False, repr=False)

    @property
    def name(self) -> str:
        return self.filename or self.path.name

    def use(self, *keys: str) -> None:
        """Note that a reader acts on these keys, whether or not they were given."""
        self.used.update(keys)

    def error(self, problem: str, place: str = "") -> InputError:
        """An error that names the file, and optionally a place in it."""
        return InputError(f"{self.name}{', ' if place else ''}{place}: {problem}")
