"""A change to the city, as every model receives it. This module imports no geo library."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from urbanloom.errors import InputError
from urbanloom.formats.source import Source


@dataclass(frozen=True)
class Change:
    """The Change message of the protos, with its file on local disk.

    Attributes:
        kind: Such as "close" or "speed_limit".
        place: Polygons or lines. With `streets`, the change is on those streets within this area.
        streets: Names of streets, as the user spelt them.
        start_hour: The hour of the day at which it starts. None means from the start of the day.
        duration_h: How many hours it lasts. None means to the end of the day.
        price_eur: What it costs, if that is known.
        settings: The fields of the kind's own message that were given, such as {"kmh": 30.0}.
    """

    kind: str
    place: Source | None = None
    streets: Sequence[str] = ()
    start_hour: float | None = None
    duration_h: float | None = None
    price_eur: float | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)

    def error(self, problem: str) -> InputError:
        """An error that names the kind of change, which is its key in a scenario."""
        return InputError(f"{self.kind}: {problem}")
