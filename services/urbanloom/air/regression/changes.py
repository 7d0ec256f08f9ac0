"""Applies changes to a model's city, as far as the model has learnt what they do.

Beside a change of cover, there are three kinds that only this service knows. The edits of a
request become those.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import shapely

from urbanloom.air.regression import road_changes
from urbanloom.air.regression.land_use import CLASS_SIGNS, ROADS, LandUse
from urbanloom.air.regression.model import LandUseRegression
from urbanloom.arrays import Floats, Objects
from urbanloom.city.changes import Change
from urbanloom.city.cover import cover_shares
from urbanloom.city.cover_changes import COVER, apply_cover_changes, footprint
from urbanloom.city.layers import LayerStack
from urbanloom.errors import InputError, some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features

NEW_ROADS = "roads"  # Its place is a new layer of roads.
NEW_LAND_COVER = "land_cover"  # Its place is a new map of land cover.
NEW_TRAFFIC = "traffic"  # The roads in its place get another class or other traffic.
_TRAFFIC_SETTINGS = ("highway", "vehicles_per_day", "traffic_factor")

# A class's effect is known only if this many sites, and this share of them, have some this near.
LOCAL_M = 300
_LEAST_SITES = 5
_LEAST_SHARE = 0.1
# A class takes part in a change if it gains or loses this share of the ground that changes.
_NOTABLE_SHARE = 0.1
# Where the cover differs is told in square blocks of so many cells.
_BLOCK_CELLS = 16
# These predictors tell where roads are, and nothing of their traffic.
_LAYOUT_PREDICTORS = ("road_length", "road_nearness")
_NEEDS_SIGNS = (
    "Scenarios need fixed signs, or less traffic could raise the level. "
    "Train with the method best or escape, and buffers."
)


@dataclass(frozen=True)
class ChangedCity:
    """A model's city after some changes.

    Attributes:
        land_use: With the changes whose effect the model has learnt.
        changed: Shapes that hold all that those changes altered.
        unknown: For the other changes: each reason, and the shapes of what they would alter.
    """

    land_use: LandUse
    changed: Objects
    unknown: dict[str, Objects]

    @property
    def is_changed(self) -> bool:
        return len(self.changed) > 0

    @property
    def is_wholly_unknown(self) -> bool:
        """Whether something was left out, and nothing else altered the city."""
        return bool(self.unknown) and not self.is_changed


@dataclass(frozen=True)
class _Outcome:
    """What one change would do: the new city, where it differs, and which layers rise and fall."""

    land_use: LandUse
    shapes: Objects
    gained: list[str]
    lost: list[str]


def changes_of_edit(
    settings: Mapping[str, Any],
    area: Source | None = None,
    roads: Source | None = None,
    land_cover: Source | None = None,
) -> list[Change]:
    """Gives the changes that an AirEdit stands for.

    Args:
        settings: Those of cover, highway, vehicles_per_day, traffic_factor and width_m that it has.
        area: Where the settings apply.
        roads: A new layer of roads.
        land_cover: A new map of land cover.
    """
    changes = []
    if roads:
        changes.append(Change(NEW_ROADS, roads))
    if any(key in settings for key in _TRAFFIC_SETTINGS):
        changes.append(Change(NEW_TRAFFIC, area, settings=settings))
    if land_cover:
        changes.append(Change(NEW_LAND_COVER, land_cover))
    if "cover" in settings:
        changes.append(Change(COVER, area, settings=settings))

    needs_area = any(change.kind in (NEW_TRAFFIC, COVER) for change in changes)
    if not changes or needs_area != bool(area):
        raise InputError(
            "An edit needs an area with cover, highway, vehicles_per_day or traffic_factor; "
            "or roads; or land_cover."
        )
    return changes


def has_fixed_signs(model: LandUseRegression) -> bool:
    """Whether less traffic can never raise the model's level, as scenarios need."""
    return model.notes.predictor_set == "buffers" and model.notes.method in ("best", "escape")


def require_fixed_signs(model: LandUseRegression) -> None:
    if not has_fixed_signs(model):
        raise InputError(_NEEDS_SIGNS)


def apply_changes(model: LandUseRegression, changes: Iterable[Change]) -> ChangedCity:
    """Makes changes in their order, and leaves out those whose effect the model has not learnt.

    An effect is unknown if too few sites lie near a class that gains or loses ground, or if the
    model found no effect of one that gains. The same holds for the roads.

    Args:
        model: A model with layers.
        changes: Of the kind cover, or of the three kinds of this module.
    """
    land_use = model.land_use
    changed = np.zeros(0, object)
    unknown: dict[str, Objects] = {}
    for change in changes:
        outcome = _try_change(land_use, change)
        reason = _why_unknown(model, outcome)
        if reason:
            unknown[reason] = np.append(unknown.get(reason, []), outcome.shapes)
        else:
            land_use = outcome.land_use
            changed = np.append(changed, outcome.shapes)
    return ChangedCity(land_use, changed, unknown)


def _try_change(land_use: LandUse, change: Change) -> _Outcome:
    place = change.place
    if place is None:
        raise change.error("it needs a place: a file of polygons or lines.")

    if change.kind in (NEW_ROADS, NEW_TRAFFIC):
        if change.kind == NEW_ROADS:
            roads = road_changes.replaced_roads(land_use, place)
        else:
            roads = road_changes.roads_with_new_traffic(land_use, place, change)
        shapes = road_changes.differing_roads(land_use.roads, roads)
        return _Outcome(replace(land_use, roads=roads), shapes, [ROADS], [])

    if change.kind == NEW_LAND_COVER:
        return _outcome_of_cover(land_use, _replaced_cover(land_use.stack, place))

    # A scenario's cover also goes to other models, which may well know a class that this one
    # lacks. Any other name that it lacks is a mistake, which the change itself reports.
    cover = change.settings.get("cover", "")
    classes = land_use.stack.classes
    if cover not in classes and (cover in CLASS_SIGNS or not classes):
        shapes = read_features(place).require("lines", "polygons").to(land_use.grid.crs)
        return _Outcome(land_use, np.array([footprint(shapes)]), [cover], [])
    return _outcome_of_cover(land_use, apply_cover_changes(land_use.stack, [change]).stack)


def _replaced_cover(stack: LayerStack, source: Source) -> LayerStack:
    """Where the new map has no data, the old one stays."""
    coded = {name: codes for name, codes in stack.classes.items() if codes}
    shares, _ = cover_shares(source, coded, stack.grid, are_inherited=True)
    if not set(shares) <= set(stack.classes):
        raise source.error(
            f"its classes are {some(shares, 30)}, but the model's are {some(stack.classes, 30)}."
        )

    values = {}
    for name in stack.classes:
        old = stack.layers[name].values
        new = shares.get(name, np.zeros_like(old))
        values[name] = np.where(np.isnan(new), old, new)
    return stack.with_values(values)


def _outcome_of_cover(land_use: LandUse, stack: LayerStack) -> _Outcome:
    before = land_use.stack.values
    differences = {name: stack.layers[name].values - before[name] for name in stack.classes}
    gains = {name: np.maximum(moved, 0).sum() for name, moved in differences.items()}
    losses = {name: np.maximum(-moved, 0).sum() for name, moved in differences.items()}

    notable = _NOTABLE_SHARE * sum(gains.values())
    return _Outcome(
        land_use=replace(land_use, stack=stack),
        shapes=_differing_blocks(stack, differences.values()),
        gained=[name for name, gain in gains.items() if gain > notable],
        lost=[name for name, loss in losses.items() if loss > notable],
    )


def _differing_blocks(stack: LayerStack, differences: Iterable[Floats]) -> Objects:
    differs = np.zeros(stack.grid.shape, bool)
    for difference in differences:
        differs |= np.abs(difference) > 1e-6

    blocks = np.unique(np.argwhere(differs) // _BLOCK_CELLS, axis=0)
    tops, lefts = blocks.T * _BLOCK_CELLS
    west, north = stack.grid.xy(tops, lefts).T
    east, south = stack.grid.xy(tops + _BLOCK_CELLS, lefts + _BLOCK_CELLS).T
    return np.asarray(shapely.box(west, south, east, north))


def _why_unknown(model: LandUseRegression, outcome: _Outcome) -> str:
    """The first reason why the model cannot tell what a change does, or ""."""
    if not has_fixed_signs(model):
        return _NEEDS_SIGNS

    for layer in (*outcome.gained, *outcome.lost):
        if layer != ROADS and layer not in model.land_use.stack.classes:
            cause = "the model has no such class of land cover"
        elif not _varies_near_sites(model, layer):
            cause = f"too few sites lie within {LOCAL_M} m of any"
        elif layer in outcome.gained and not _has_effect(model, layer):
            cause = "the model could not tell it from the rest"
        else:
            continue
        return f"The effect of {layer} is unknown: {cause}."
    return ""


def _predictors_of(model: LandUseRegression, layer: str) -> list[str]:
    return [
        name
        for name, predictor in model.sites.predictors.items()
        if predictor.layer == layer and not name.startswith(_LAYOUT_PREDICTORS)
    ]


def _varies_near_sites(model: LandUseRegression, layer: str) -> bool:
    sites = model.sites
    names = _predictors_of(model, layer)
    if layer != ROADS:
        names = [name for name in names if sites.predictors[name].reach_m <= LOCAL_M]
    varying = sites.varying(max(_LEAST_SITES, _LEAST_SHARE * len(sites)))
    return not set(names).isdisjoint(varying)


def _has_effect(model: LandUseRegression, layer: str) -> bool:
    importance = model.effects["importance"].reindex(_predictors_of(model, layer))
    return bool((importance > 1e-6 * model.sites.values.std()).any())
