"""The classes of a model or a map: their names, codes and colours."""

import colorsys
import json
from collections.abc import Collection
from dataclasses import dataclass

from urbanloom.city.cover import LABEL_CODES, LEGEND, Classes, require_distinct
from urbanloom.errors import InputError, LimitError

MAX_CLASSES = 100
_COLOURS = {
    ("building", "built", "roof"): (200, 75, 60),
    ("ground", "impervious", "concrete", "paved"): (190, 186, 178),
    ("road", "asphalt", "street"): (110, 110, 115),
    ("soil", "bare"): (190, 150, 100),
    ("water", "pool"): (60, 130, 200),
    ("tree", "forest"): (35, 110, 60),
    ("grass", "meadow"): (160, 205, 110),
    ("shadow",): (35, 35, 45),
}


@dataclass(frozen=True)
class Legend:
    names: list[str]
    codes: list[int]  # In the map.
    label_codes: Classes  # In the labels. Labels may also give a class by its name.

    @classmethod
    def of(cls, classes: Classes, found: Collection[str]) -> "Legend":
        """From the classes that the user gave, or else one for each of the labels' values."""
        if not classes and all(value.lstrip("-").isdecimal() for value in found):
            classes = {f"class_{code}": [code] for code in sorted(map(int, found))}
            names, codes = list(classes), [own[0] for own in classes.values()]
        else:
            names, codes = sorted(classes or found), [0]
        require_distinct(classes)
        if len(names) > MAX_CLASSES:
            raise LimitError(
                f"A legend may have {MAX_CLASSES} classes, not {len(names):,}. Group codes with classes."
            )
        if len({name.casefold() for name in names}) < len(names):
            raise InputError("classes: two names differ only in their letter case.")
        return cls(
            names,
            codes if all(0 < code < 256 for code in codes) else list(range(1, len(names) + 1)),
            classes,
        )

    def numbers(self) -> dict[str, int]:
        """Each class's place in `names`, by every value that stands for it in labels."""
        return {
            value: number
            for number, name in enumerate(self.names)
            for value in (name.casefold(), *map(str, self.label_codes.get(name, ())))
        }

    def by_name(self) -> dict[str, int]:
        return dict(zip(self.names, self.codes, strict=True))

    def tags(self) -> dict[str, str]:
        own = {name: [code] for name, code in self.by_name().items()}
        return {LEGEND: json.dumps(own), LABEL_CODES: json.dumps(self.label_codes, sort_keys=True)}

    def colours(self) -> dict[int, tuple[int, ...]]:
        """The usual colour for a usual name, once. Others go round the hues by the golden angle."""
        unused, colours = dict(_COLOURS), {0: (0, 0, 0, 0)}
        for name, code in self.by_name().items():
            words = next((words for words in unused if name.lower().startswith(words)), None)
            spare = (round(255 * part) for part in colorsys.hsv_to_rgb(code * 0.382 % 1, 0.6, 0.9))
            red, green, blue = unused.pop(words) if words else spare
            colours[code] = red, green, blue, 255
        return dict(colours)
