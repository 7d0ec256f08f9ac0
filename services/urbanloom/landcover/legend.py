"""The classes of a model or a map: their names, codes and colours."""

import colorsys
import json
from collections.abc import Collection, Iterable
from dataclasses import dataclass

import numpy as np

from urbanloom.arrays import Ints
from urbanloom.city.cover import LABEL_CODES, LEGEND, Classes, require_distinct
from urbanloom.errors import InputError, LimitError

MAX_CLASSES = 100
_MAX_CODE = 255
# The colour of a class whose name starts with one of these words.
_CUSTOMARY_COLOURS = {
    ("building", "built", "roof"): (200, 75, 60),
    ("ground", "impervious", "concrete", "paved"): (190, 186, 178),
    ("road", "asphalt", "street"): (110, 110, 115),
    ("soil", "bare"): (190, 150, 100),
    ("water", "pool"): (60, 130, 200),
    ("tree", "forest"): (35, 110, 60),
    ("grass", "meadow"): (160, 205, 110),
    ("shadow",): (35, 35, 45),
}
_GOLDEN_ANGLE_TURNS = 0.382


@dataclass(frozen=True)
class Legend:
    """Some classes. Elsewhere a class is known by its index in `names`.

    Attributes:
        names: Of the classes.
        codes: Each class's value in a map, from 1 to 255.
        label_codes: The codes that stand for each class in labels, which may also give its name.
    """

    names: list[str]
    codes: list[int]
    label_codes: Classes

    @classmethod
    def of(cls, classes: Classes, label_values: Collection[str]) -> "Legend":
        """Makes a legend of the user's classes, or else of one class for each value in labels."""
        keeps_codes = False
        if not classes and all(map(is_code, label_values)):
            codes = sorted(map(int, label_values))
            classes = {f"class_{code}": [code] for code in codes}
            names = list(classes)
            keeps_codes = all(0 < code <= _MAX_CODE for code in codes)
        else:
            names = sorted(classes or label_values)

        require_distinct(classes)
        if len(names) > MAX_CLASSES:
            raise LimitError(
                f"A legend may have {MAX_CLASSES} classes, not {len(names):,}. "
                "Group codes with classes."
            )
        if len({name.casefold() for name in names}) < len(names):
            raise InputError("classes: two names differ only in their letter case.")

        if keeps_codes:
            return cls(names, [classes[name][0] for name in names], classes)
        return cls(names, list(range(1, len(names) + 1)), classes)

    def index_by_label(self) -> dict[str, int]:
        """Gives each class's index, by every value that stands for it in labels."""
        indices = {}
        for index, name in enumerate(self.names):
            indices[name.casefold()] = index
            for code in self.label_codes.get(name, ()):
                indices[str(code)] = index
        return indices

    def indices_of(self, labels: Iterable[str]) -> Ints:
        """Gives the index of each label's class, or -1 for one that is in no class."""
        indices = self.index_by_label()
        return np.array([indices.get(label, -1) for label in labels], int)

    def code_by_name(self) -> dict[str, int]:
        return dict(zip(self.names, self.codes, strict=True))

    def tags(self) -> dict[str, str]:
        """The tags from which other services read a map's classes."""
        map_codes = {name: [code] for name, code in self.code_by_name().items()}
        return {
            LEGEND: json.dumps(map_codes),
            LABEL_CODES: json.dumps(self.label_codes, sort_keys=True),
        }

    def colours(self) -> dict[int, tuple[int, ...]]:
        """Gives each code's colour as RGBA.

        A customary colour is used once. Other classes go round the hues by the golden angle.
        """
        unused = dict(_CUSTOMARY_COLOURS)
        colours: dict[int, tuple[int, ...]] = {0: (0, 0, 0, 0)}
        for name, code in self.code_by_name().items():
            words = next((words for words in unused if name.lower().startswith(words)), None)
            if words:
                colours[code] = (*unused.pop(words), 255)
            else:
                shares = colorsys.hsv_to_rgb(code * _GOLDEN_ANGLE_TURNS % 1, 0.6, 0.9)
                colours[code] = (*(round(255 * share) for share in shares), 255)
        return colours


def is_code(label: str) -> bool:
    """Whether a label is a whole number and not a name."""
    return label.lstrip("-").isdecimal()
