"""A scenario's impact: its indicators, and who gains and who loses."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.city.coverage import Area
from urbanloom.formats.source import Source
from urbanloom.impact.comparison import Comparison, Subject, subjects_of
from urbanloom.impact.indicators import Indicator, Measures, compare_measures
from urbanloom.impact.levels import LevelChange, compare_level
from urbanloom.impact.study_area import StudyArea, read_study_area
from urbanloom.impact.traffic import TrafficChange
from urbanloom.impact.winners import Effect, by_age, by_district, count_by_group, districts_of

_DECIMALS = 3


@dataclass(frozen=True, eq=False)
class Impact:
    """What a scenario does. A table is None where the inputs do not allow it.

    Attributes:
        indicators: Those of every model.
        effects: The change in traffic and in each level at the residents' homes.
        people: How many residents each row of the effects stands for.
        streets: A row for each street.
        districts: A row for each district.
        ages: A row for each age group.
        warnings: What could not be told, and what it needs.
        street_area: The ground that the people and the districts should cover.
    """

    indicators: list[Indicator]
    effects: list[Effect] = field(default_factory=list)
    people: Floats | None = None
    streets: gpd.GeoDataFrame | None = None
    districts: gpd.GeoDataFrame | None = None
    ages: pd.DataFrame | None = None
    warnings: list[str] = field(default_factory=list)
    street_area: Area | None = None


def assess(
    indicators: Sequence[Comparison],
    levels: Sequence[Comparison],
    traffic: Sequence[Comparison],
    maps: Path,
    *,
    people: Source | None = None,
    districts: Source | None = None,
    osm: Source | None = None,
    least_changes: Mapping[str, float] | None = None,
) -> Impact:
    """Compare the outputs that models gave without and with a scenario.

    A change counts if its 95% interval excludes zero and it is at least its subject's least
    change. A resident gains if the level at their home falls by a change that counts, and loses
    if it rises by one.

    Args:
        indicators: Pairs of tables that `write_indicators` wrote.
        levels: Pairs of maps on which less is better, such as noise.
        traffic: Pairs of simulated links.
        maps: A folder to make, for a raster of each level's change.
        people: The residents.
        districts: Polygons with names. Default: the boundaries in `osm`.
        osm: An OpenStreetMap extract. It also gives the streets if there is no traffic.
        least_changes: The least change that counts, by subject, in the subject's unit.
    """
    subjects = subjects_of([*traffic, *levels], least_changes or {})
    traffic_subjects = subjects[: len(traffic)]
    level_subjects = subjects[len(traffic) :]
    measures = [Measures.read(comparison) for comparison in indicators]
    area = read_study_area(traffic, levels, people=people, districts=districts, osm=osm)

    # A model that cannot tell what a change does gives today's map again, which is not "no change".
    unknown_steps = {measured.step for measured in measures if measured.is_unknown}
    level_changes: dict[Subject, LevelChange] = {}
    for subject, comparison in zip(level_subjects, levels, strict=True):
        if area is None or comparison.step in unknown_steps:
            level_changes[subject] = LevelChange.unknown(len(area.points) if area else 0)
        else:
            level_changes[subject] = compare_level(comparison, subject, area.points, area.crs, maps)

    compared: list[Indicator] = []
    warnings: list[str] = []
    for measured in measures:
        compared += compare_measures(measured, _widest_margins(level_changes, measured.step))
        if not (measured.today and measured.after):
            warnings.append(f"The step {measured.step} gave no result, so its effect is unknown.")
    if area is None:
        return Impact(compared, warnings=warnings)

    traffic_changes = dict(zip(traffic_subjects, area.traffic, strict=True))
    effects = _effects_at_homes(area, traffic_changes, level_changes)
    residents = area.residents
    by_districts = None
    by_ages = None
    if residents is not None and area.districts is not None:
        district = districts_of(residents, area.districts)
        by_districts = by_district(effects, residents, district, area.districts)
        outside = residents.people[district < 0].sum().round()
        if outside:
            warnings.append(
                f"{outside:,.0f} of {residents.people.sum():,.0f} people live in no district, so "
                "the districts add up to less than the whole."
            )
    if residents is not None and residents.age is not None:
        by_ages = by_age(effects, residents, residents.age)
    return Impact(
        indicators=compared,
        effects=effects,
        people=residents.people if residents else None,
        streets=_by_street(area, traffic_changes, level_changes, effects),
        districts=by_districts,
        ages=by_ages,
        warnings=warnings + area.warnings,
        street_area=Area.of_streets(area.sections.lines, area.crs) if area.sections else None,
    )


def _widest_margins(
    level_changes: Mapping[Subject, LevelChange], step: str
) -> dict[str, float | None]:
    """The margin of each level, by name, for the figures of one step that rest on it.

    Where two steps give one level, a figure may rest on either of them. A step that reads another's
    map does so among homes and streets, so empty country must not narrow its margin.
    """
    margins: dict[str, float | None] = {}
    for subject, level in level_changes.items():
        widest = margins.get(subject.name, 0.0)
        if widest is None or level.mean_margin is None:
            margins[subject.name] = None
        elif subject.step == step:
            margins[subject.name] = max(widest, level.mean_margin)
        else:
            margins[subject.name] = max(widest, level.mean_margin, level.margin_at_points)
    return margins


def _effects_at_homes(
    area: StudyArea,
    traffic_changes: Mapping[Subject, TrafficChange | None],
    level_changes: Mapping[Subject, LevelChange],
) -> list[Effect]:
    effects = []
    for subject, traffic in traffic_changes.items():
        at_homes = np.full(area.home_count, np.nan)
        if traffic is not None:
            is_on_a_street = area.home_section >= 0
            on_sections = traffic.real(subject.least_change)
            at_homes[is_on_a_street] = on_sections[area.home_section[is_on_a_street]]
        effects.append(Effect(subject, at_homes))
    for subject, level in level_changes.items():
        effects.append(Effect(subject, level.at_points[: area.home_count]))
    return effects


def _by_street(
    area: StudyArea,
    traffic_changes: Mapping[Subject, TrafficChange | None],
    level_changes: Mapping[Subject, LevelChange],
    effects: Sequence[Effect],
) -> gpd.GeoDataFrame | None:
    """Each change as a mean along the street, and the winners and losers among its residents."""
    sections = area.sections
    if sections is None:
        return None
    streets = sections.street_layer()
    if area.residents is not None:
        street = np.where(area.home_section >= 0, sections.street[area.home_section], -1)
        streets = streets.join(count_by_group(effects, area.residents, street, len(streets)))

    for subject, traffic in traffic_changes.items():
        streets[subject.change_column] = np.nan
        if traffic is not None:
            streets[f"{subject.label}_today"] = sections.mean_along_streets(traffic.today).round()
            change = sections.mean_along_streets(traffic.real(subject.least_change))
            streets[subject.change_column] = change.round()
    for subject, level in level_changes.items():
        change = sections.mean_along_streets(level.at_points[area.home_count :])
        streets[subject.change_column] = change.round(_DECIMALS)
    return streets
