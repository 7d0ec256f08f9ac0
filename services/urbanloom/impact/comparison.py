"""What is compared: two outputs of one model, and the quantity that they hold."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.errors import InputError, suggest
from urbanloom.formats.source import Source


@dataclass(frozen=True)
class Comparison:
    """One output of a model without and with a scenario. A side is None if its step failed."""

    step: str
    name: str = ""
    today: Source | None = None
    after: Source | None = None
    margin: Source | None = None  # Half the width of the 95% interval of each cell's change.


@dataclass(frozen=True)
class Subject:
    """Something at people's doors of which less is better, such as noise or traffic.

    Attributes:
        name: A word such as "noise".
        title: The same in a planner's words.
        unit: Of a change.
        unit_suffix: The unit as it ends a column's name.
        least_change: A change smaller than this does not count.
        step: The step whose model gives it.
        label: What its columns' names start with. It holds the step's name too, where two steps
            give the same subject.
    """

    name: str
    title: str
    unit: str = ""
    unit_suffix: str = ""
    least_change: float = 0.0
    step: str = ""
    label: str = ""

    @property
    def change_column(self) -> str:
        return f"{self.label}_change{self.unit_suffix}"

    @property
    def gain_column(self) -> str:
        return f"{self.label}_gain"

    @property
    def lose_column(self) -> str:
        return f"{self.label}_lose"


TRAFFIC = "vehicles"
_KNOWN_SUBJECTS = {
    subject.name: subject
    for subject in (
        Subject(TRAFFIC, "Traffic in the street", "vehicles a day", "", least_change=50),
        Subject("noise", "Daytime noise", "dB", "_db", least_change=1),
        Subject("air", "Air pollution", "µg/m³", "_ug_m3", least_change=0.4),
        Subject("heat", "Air temperature", "°C", "_c", least_change=0.1),
        Subject("effort", "The effort of the mean walk", "min", "_min", least_change=0.25),
    )
}


def subjects_of(
    comparisons: Sequence[Comparison], least_changes: Mapping[str, float]
) -> list[Subject]:
    """The subject of each comparison, each with a label of its own."""
    name_counts = Counter(comparison.name for comparison in comparisons)
    for name in least_changes:
        if name not in name_counts and name not in _KNOWN_SUBJECTS:
            choices = suggest(name, [*_KNOWN_SUBJECTS, *name_counts])
            raise InputError(f"least_changes.{name} names nothing that is compared. {choices}")

    subjects: dict[str, Subject] = {}
    for comparison in comparisons:
        name = comparison.name
        label = name if name_counts[name] == 1 else f"{comparison.step}_{name}"
        # A label names a file and some columns.
        if not name or not re.fullmatch(r"[A-Za-z0-9][A-Za-z0-9_-]*", label):
            raise InputError(
                f"The level of the step '{comparison.step}' needs a name, such as noise. "
                "Use plain letters, digits, '-' and '_' for both."
            )
        if label in subjects:
            raise InputError(f"Two comparisons have the step '{comparison.step}' and name {name}.")
        subject = _KNOWN_SUBJECTS.get(name, Subject(name, name.replace("_", " ").capitalize()))
        least_change = least_changes.get(name, subject.least_change)
        subjects[label] = replace(
            subject, least_change=least_change, step=comparison.step, label=label
        )
    return list(subjects.values())


def real_change(change: Floats, margin: Floats | float, least_change: Floats | float) -> Floats:
    """The change where it is beyond chance and large enough to matter, and otherwise 0.

    Args:
        change: After less today. NaN, for unknown, stays NaN.
        margin: Half the width of the change's 95% interval, in the same unit.
        least_change: The smallest change that counts, in the same unit.
    """
    size = np.abs(change)
    is_negligible = (size <= margin) | (size < least_change)
    return np.where(is_negligible, 0.0, change)
