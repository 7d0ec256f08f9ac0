"""Sums over the cells of a map, and the indicators that follow from them."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from urbanloom.air.measurements.pollutants import limit_words, pollutant_words
from urbanloom.air.regression.changes import ChangedCity
from urbanloom.air.regression.margins import ChangeErrors
from urbanloom.air.regression.model import LandUseRegression, Prediction
from urbanloom.arrays import Bools, Floats
from urbanloom.city.indicators import Measure

# A change in a mean is too small to matter below this share of the deviation between the sites.
_LEAST_CHANGE_SHARE = 0.001
_BASIS = (
    "A land use regression on {sites} sites. It learns from differences between places, which "
    "need not be causes."
)


class MapTotals:
    """Adds up a map as its tiles are made, so that memory does not grow with its size."""

    def __init__(self, limits: Mapping[str, float]) -> None:
        self.limits = limits
        self.cells = 0
        self.applicable_cells = 0
        self.level_sum = 0.0
        self.greatest = 0.0
        self.people = 0.0
        self.exposure_sum = 0.0  # Of the level times the people.
        self.people_above = dict.fromkeys(limits, 0.0)

        # These are for a scenario. People are near a limit if it lies within their cell's margin.
        self.people_just_above = dict.fromkeys(limits, 0.0)
        self.people_just_below = dict.fromkeys(limits, 0.0)
        self._level_errors: list[ChangeErrors] = []
        self._exposure_errors: list[ChangeErrors] = []

    def add(
        self, is_shown: Bools, prediction: Prediction, people: Floats, errors: ChangeErrors | None
    ) -> None:
        """Adds the cells of one tile that the map shows. Each array has all the tile's cells."""
        level = prediction.value[is_shown].astype(float)
        residents = people[is_shown]
        self.cells += len(level)
        self.applicable_cells += int(np.count_nonzero(~prediction.is_outside[is_shown]))
        self.level_sum += level.sum()
        self.greatest = max(self.greatest, level.max())
        self.people += float(residents.sum())
        self.exposure_sum += residents @ level
        for name, limit in self.limits.items():
            self.people_above[name] += float(residents[level > limit].sum())

        if errors is None:
            return
        self._level_errors.append(errors.weighted_sum(is_shown.astype(np.float32)))
        self._exposure_errors.append(errors.weighted_sum(np.where(is_shown, people, 0)))
        margin = errors.margin[is_shown]
        for name, limit in self.limits.items():
            is_near = np.abs(level - limit) < margin
            self.people_just_above[name] += float(residents[is_near & (level > limit)].sum())
            self.people_just_below[name] += float(residents[is_near & (level <= limit)].sum())

    @property
    def mean(self) -> float:
        return self.level_sum / self.cells

    @property
    def mean_margin(self) -> float:
        return _margin_of_sum(self._level_errors) / self.cells

    @property
    def population_weighted_mean(self) -> float:
        return self.exposure_sum / self.people

    @property
    def population_weighted_margin(self) -> float:
        return _margin_of_sum(self._exposure_errors) / self.people

    def people_above_margin(self, limit: str) -> float:
        """How many would cross a limit if every cell were off by its margin, all in one way."""
        return max(self.people_just_above[limit], self.people_just_below[limit])

    def figures(self) -> dict[str, Any]:
        """The figures of Map's response."""
        figures: dict[str, Any] = {
            "mean": self.mean,
            "greatest": self.greatest,
            "applicable_share": self.applicable_cells / self.cells,
        }
        if self.people:
            figures["people"] = self.people
            figures["population_weighted_mean"] = self.population_weighted_mean
            figures["people_above"] = self.people_above
        return figures


def _margin_of_sum(tiles: list[ChangeErrors]) -> float:
    """All the tiles share the coefficients, so their errors add before a length is taken."""
    if not tiles:
        return 0.0
    of_model = np.sum([errors.of_model for errors in tiles], axis=0, dtype=float)
    of_traffic = np.sum([errors.of_traffic for errors in tiles], axis=0, dtype=float)
    return float(ChangeErrors(of_model, of_traffic).margin)


def map_measures(
    model: LandUseRegression, totals: MapTotals, city: ChangedCity | None
) -> list[Measure]:
    """Gives what a scenario compares of a map.

    Args:
        model: The model that made the map.
        totals: Of the whole map.
        city: The changed city that was mapped, or None for the one that the model learnt.

    Returns:
        The mean level; and with a population, the mean for the people and those above each limit.
        If nothing of a change could be made, they have no value, and their basis says why.
    """
    measures = _measures(model, totals)
    if city is None:
        return [replace(measure, margin=None) for measure in measures]

    reasons = " ".join(city.unknown)
    if city.is_wholly_unknown:
        return [replace(measure, value=None, margin=None, basis=reasons) for measure in measures]
    if city.unknown:
        note = f"{reasons} The figure leaves that out."
        return [replace(measure, basis=f"{measure.basis} {note}") for measure in measures]
    return measures


def _measures(model: LandUseRegression, totals: MapTotals) -> list[Measure]:
    words = pollutant_words(model.notes.pollutant)
    subject = words[0].upper() + words[1:]
    basis = _BASIS.format(sites=len(model.sites))

    mean = Measure(
        name="mean",
        title=f"{subject}, mean over the map",
        unit=model.unit,
        better="lower",
        value=totals.mean,
        basis=basis,
        margin=totals.mean_margin,
        least_change=_LEAST_CHANGE_SHARE * float(model.sites.values.std()),
        rests_on="air",
    )
    if not totals.people:
        return [mean]

    at_homes = replace(
        mean,
        name="population_weighted_mean",
        title=f"{subject}, mean where people live",
        value=totals.population_weighted_mean,
        margin=totals.population_weighted_margin,
    )
    above_limits = [
        Measure(
            name=f"people_above_{limit}",
            title=f"People above the {limit_words(limit)} limit",
            unit="",
            better="lower",
            value=people,
            basis=basis,
            margin=totals.people_above_margin(limit),
            least_change=1,
        )
        for limit, people in totals.people_above.items()
    ]
    return [mean, at_homes, *above_limits]
