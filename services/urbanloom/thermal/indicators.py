"""What a map of temperature says of the city, in the terms that a scenario compares."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from urbanloom.arrays import Floats
from urbanloom.city.changes import Change
from urbanloom.city.cover_changes import apply_cover_changes
from urbanloom.city.indicators import Measure
from urbanloom.thermal.forecast import LoadedModel
from urbanloom.thermal.margins import ChangeMargins
from urbanloom.thermal.model import LINEAR, SLIM, ModelNotes
from urbanloom.thermal.scenarios import mostly_changed

# The effect of a class is unknown if a change gives some cell this many times the greatest share
# that the class had in any place that the model learnt from.
_MOST_EXTRAPOLATION = 2

# By the name of the map that each is the mean of. The least changes are small, because a mean over
# a whole city dilutes even a large park to some thousandths of a degree.
_MEASURES = {
    "mean_c": Measure(
        name="air_temperature_c",
        title="Air temperature, mean over the map",
        unit="°C",
        better="lower",
        value=None,
        basis="The mean of every cell and hour.",
        least_change=0.001,
        rests_on="heat",
    ),
    "max_c": Measure(
        name="peak_temperature_c",
        title="Peak air temperature, mean over the map",
        unit="°C",
        better="lower",
        value=None,
        basis="The hottest hour of each cell.",
        least_change=0.001,
    ),
    "tropical_nights": Measure(
        name="tropical_nights",
        title="Tropical nights, mean over the map",
        unit="nights",
        better="lower",
        value=None,
        basis="Nights that stay at 20 °C or more from 18:00 to 06:00 by the sun.",
        least_change=0.001,
    ),
    "discomfort_hours": Measure(
        name="discomfort_hours",
        title="Hours of great discomfort, mean over the map",
        unit="h",
        better="lower",
        value=None,
        basis="Hours with a humidex of 40 or more, at the weather's humidity.",
        least_change=0.01,
    ),
}


@dataclass(frozen=True)
class ChangedCity:
    """A model on the ground after some changes.

    Attributes:
        loaded: The model, with the changes whose effect it has learnt.
        unknown: For each of the others, a sentence that says why it was left out.
        outside_share: The share of changed cells that are unlike any that the model learnt from.
    """

    loaded: LoadedModel
    unknown: list[str]
    outside_share: float

    @property
    def warnings(self) -> list[str]:
        if not self.outside_share:
            return self.unknown
        unlike = "of the changed cells are unlike any that the model learnt from"
        return [*self.unknown, f"{max(self.outside_share, 0.01):.0%} {unlike}."]


def make_learnt_changes(before: LoadedModel, changes: Sequence[Change]) -> ChangedCity:
    """Make the changes of cover whose class the model has seen enough of, and name the others."""
    layers = before.layers
    is_changed = np.zeros(layers.grid.shape, bool)
    unknown = []
    for change in changes:
        changed = apply_cover_changes(layers, [change])
        cover = change.settings["cover"]
        _, greatest_learnt = before.model.notes.layer_ranges[cover]
        greatest_made = changed.stack.values[cover][changed.share > 0].max()

        if greatest_made > _MOST_EXTRAPOLATION * greatest_learnt:
            unknown.append(
                f"The effect of {cover} on heat is unknown: it covers at most "
                f"{greatest_learnt:.0%} of any cell that the model learnt from."
            )
        else:
            layers = changed.stack
            is_changed |= mostly_changed(changed.share)

    if not is_changed.any():
        return ChangedCity(before, list(dict.fromkeys(unknown)), outside_share=0.0)
    after = before.on(layers)
    outside_share = float(after.outside[is_changed.ravel()].mean())
    return ChangedCity(after, list(dict.fromkeys(unknown)), outside_share)


def heat_indicators(
    maps: Mapping[str, Floats], changed: ChangedCity | None, margins: ChangeMargins | None
) -> list[Measure]:
    """Average the temperature, and each measure of heat stress, over the map.

    Args:
        maps: By name: mean_c, and the bands of heat stress that the weather allows.
        changed: The changes that the maps show, if there are any.
        margins: Those of the changes, if the model can give them.

    Returns:
        A measure for each map that has one. If the effect of any change is unknown or has no
        interval, they are unknown.
    """
    measures = []
    for name, measure in _MEASURES.items():
        if name not in maps:
            continue
        if changed and changed.unknown:
            measures.append(replace(measure, basis=" ".join(changed.unknown)))
            continue
        if changed and not margins:
            measures.append(replace(measure, basis=_source_of_margins(changed.loaded.model.notes)))
            continue

        basis = [measure.basis, "The model has learnt associations, and not physics."]
        if changed:
            basis += [_source_of_margins(changed.loaded.model.notes), *changed.warnings]
        value = float(np.nanmean(maps[name], dtype=float))
        margin = margins.map_means.get(name, 0.0) if margins else None
        measures.append(replace(measure, value=value, margin=margin, basis=" ".join(basis)))
    return measures


def _source_of_margins(notes: ModelNotes) -> str:
    if notes.architecture == SLIM:
        return f"The interval comes from {notes.members} networks, each without one spatial fold."
    if notes.jackknife_groups:
        groups = notes.jackknife_groups
        return f"The interval comes from {groups} refits, each without one group of stations."
    if notes.architecture == LINEAR:
        return "There is no interval, since an earlier release trained the model. Train it again."
    return "There is no interval, since the model is a single network."
