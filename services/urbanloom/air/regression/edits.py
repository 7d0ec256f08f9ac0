"""Changes to the ground, and whether a model has learnt what they do."""

from dataclasses import dataclass, replace

import geopandas as gpd
import numpy as np
import pandas as pd
import shapely

from urbanloom.air.regression.ground import ROADS, Ground, roads_around
from urbanloom.air.regression.model import Model
from urbanloom.arrays import Floats, Objects
from urbanloom.city.cover import cover_shares
from urbanloom.city.traffic import ROAD_CLASSES, rank_of, ranks_by_traffic, read_traffic
from urbanloom.errors import InputError, some, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import read_features
from urbanloom.spatial.rasterising import covered_shares

LOCAL_M = 300
_LEAST_SITES, _LEAST_SHARE, _NOTABLE_SHARE = 5, 0.1, 0.1
_BLOCK_CELLS = 16
_SHAPE_ONLY = ("road_length", "road_nearness")


@dataclass(frozen=True)
class Edit:
    area: Source | None = None
    cover: str = ""
    highway: str = ""
    vehicles_per_day: float | None = None
    traffic_factor: float | None = None
    width_m: float = 20
    roads: Source | None = None
    land_cover: Source | None = None


@dataclass(frozen=True)
class Edited:
    ground: Ground  # With the edits whose effect is known.
    changed: Objects  # Where those changed it.
    unknown: dict[str, Objects]  # For each of the others: why, and where.


def apply_edits(model: Model, edits: list[Edit]) -> Edited:
    if model.notes.predictor_set != "buffers" or model.notes.method not in ("best", "escape"):
        raise InputError(
            "Scenarios need fixed signs, or less traffic could raise the level. Train with the method best or escape, "
            "and buffers."
        )
    ground, changed, unknown = model.ground, [], dict[str, Objects]()
    for edit in edits:
        for after, where, gained, lost in _steps(ground, edit):
            if doubts := [
                doubt
                for layer in (*gained, *lost)
                if (doubt := _doubt(model, layer, must_matter=layer in gained))
            ]:
                unknown[doubts[0]] = np.append(unknown.get(doubts[0], []), where)
            else:
                ground = (
                    replace(ground, roads=after.roads)
                    if ROADS in gained
                    else replace(ground, layers=after.layers)
                )
                changed += list(where)
    return Edited(ground, np.array(changed, object), unknown)


def _doubt(model: Model, layer: str, *, must_matter: bool) -> str:
    local = [
        name
        for name, own in model.sites.predictors.items()
        if own.layer == layer and (layer == ROADS or own.reach_m <= LOCAL_M)
    ]
    local = [name for name in local if not name.startswith(_SHAPE_ONLY)]
    if not set(local) & set(
        model.sites.varying(max(_LEAST_SITES, _LEAST_SHARE * len(model.sites)))
    ):
        return f"The effect of {layer} is unknown: too few sites lie within {LOCAL_M} m of any."
    own = [
        name
        for name in model.fit.columns
        if model.sites.predictors[name].layer == layer and not name.startswith(_SHAPE_ONLY)
    ]
    if (
        must_matter
        and not (model.effects["importance"][own] > 1e-6 * model.sites.values.std()).any()
    ):
        return f"The effect of {layer} is unknown: the model could not tell it from the rest."
    return ""


def _steps(ground: Ground, edit: Edit) -> list[tuple[Ground, Objects, list[str], list[str]]]:
    """For the roads and the cover apart: the new ground, where it differs, and the layers that gain and lose."""
    changes_roads = (
        bool(edit.highway) or edit.vehicles_per_day is not None or edit.traffic_factor is not None
    )
    if bool(edit.area) != (changes_roads or bool(edit.cover)) or not (
        edit.area or edit.roads or edit.land_cover
    ):
        raise InputError(
            "An edit needs an area with cover, highway, vehicles_per_day or traffic_factor; or roads; or land_cover."
        )
    roads, layers = _new_roads(ground, edit.roads) if edit.roads else ground.roads, ground.layers
    if edit.land_cover:
        coded = {name: own for name, own in ground.classes.items() if own}
        shares = cover_shares(edit.land_cover, coded, ground.grid, are_inherited=True)[0]
        if set(shares) - set(ground.classes):
            raise edit.land_cover.error(
                f"its classes are {some(shares, 30)}, but the model's are {some(ground.classes, 30)}."
            )
        new = {name: shares.get(name, 0 * layers[name]) for name in ground.classes}
        layers = layers | {
            name: np.where(np.isnan(share), layers[name], share) for name, share in new.items()
        }
    if edit.area:
        shapes = read_features(edit.area).require("lines", "polygons").to(ground.grid.crs)
        is_line = shapely.get_dimensions(shapes) == 1
        area = shapely.union_all(
            np.where(
                is_line,
                shapely.buffer(shapes, edit.width_m / 2, cap_style="flat"),
                shapely.make_valid(shapes),
            )
        )
        if not area.intersects(shapely.Polygon(ground.grid.corners)):
            raise edit.area.error("it lies off the model's ground. Is its crs right?")
        if changes_roads:
            roads = _edited_roads(roads, area, edit, 1.5 * edit.width_m * is_line.all())
        if edit.cover:
            layers = _covered(replace(ground, layers=layers), area, edit.cover)
    steps = []
    if roads is not ground.roads:
        steps.append(
            (
                replace(ground, roads=roads),
                _differing_roads(ground.roads, roads),
                [ROADS],
                list[str](),
            )
        )
    if layers is not ground.layers:
        moved = {name: layers[name] - ground.layers[name] for name in ground.classes}
        gains, losses = (
            {name: np.maximum(sign * own, 0).sum() for name, own in moved.items()}
            for sign in (1, -1)
        )
        gained, lost = (
            [name for name, own in sums.items() if own > _NOTABLE_SHARE * sum(gains.values())]
            for sums in (gains, losses)
        )
        steps.append(
            (
                replace(ground, layers=layers),
                _differing_blocks(ground, list(moved.values())),
                gained,
                lost,
            )
        )
    return steps


def _new_roads(ground: Ground, source: Source) -> gpd.GeoDataFrame:
    traffic = read_traffic(source, ground.grid.crs)
    roads = roads_around(traffic.table, traffic.lines, ground.grid)
    lengths_m = [own.length.sum() for own in (roads, ground.roads)]
    if (
        ("heavy_per_day" in roads) != ("heavy_per_day" in ground.roads)
        or traffic.is_counted != ground.is_counted
        or not 0.8 < lengths_m[0] / lengths_m[1] < 1.25
    ):
        raise source.error(
            "it must be a new version of the roads that the model learnt with, with the same columns. "
            f"It has {lengths_m[0] / 1000:,.0f} km, and they have {lengths_m[1] / 1000:,.0f}."
        )
    return roads


def _edited_roads(
    roads: gpd.GeoDataFrame, area: shapely.Geometry, edit: Edit, crossing_m: float
) -> gpd.GeoDataFrame:
    """Roads are split at the area's edge. Along a line, those that only cross it are left alone."""
    shapely.prepare(area)
    near = roads[shapely.intersects(area, np.asarray(roads.geometry))]
    inside_m = near.intersection(area).length
    near = near[(inside_m > crossing_m) | (inside_m > 0.99 * near.length)]
    if near.empty:
        raise (edit.area.error if edit.area else InputError)("no road lies in or along it.")
    inside, before = near.set_geometry(near.intersection(area)), near["vehicles_per_day"]
    flow = before
    if edit.highway:
        if (rank := rank_of(edit.highway)) < 0:
            raise InputError(
                f"highway cannot be '{edit.highway}'. {suggest(edit.highway, ROAD_CLASSES.index)}"
            )
        usual = ROAD_CLASSES["vehicles_per_day"].to_numpy(float)
        flow, inside["rank"] = before * usual[rank] / usual[near["rank"]], rank
    if edit.vehicles_per_day is not None:
        flow = 0 * before + edit.vehicles_per_day
    inside["vehicles_per_day"] = flow = flow * (
        1 if edit.traffic_factor is None else edit.traffic_factor
    )
    if not edit.highway:  # A main road that has lost its traffic is one no more.
        inside["rank"] = np.where(
            flow < before / 2, np.maximum(near["rank"], ranks_by_traffic(flow)), near["rank"]
        )
    if "heavy_per_day" in roads:
        inside["heavy_per_day"] *= (flow / before).where(before > 0, 1)
    outside = near.set_geometry(near.difference(area))
    return pd.concat(
        [roads.drop(near.index), inside, outside[outside.length > 0]], ignore_index=True
    )


def _covered(ground: Ground, area: shapely.Geometry, cover: str) -> dict[str, Floats]:
    if cover not in ground.classes:
        raise InputError(
            f"The model has no class of land cover '{cover}'. {suggest(cover, ground.classes)}"
        )
    layers = ground.layers | {name: ground.layers[name].copy() for name in ground.classes}
    for part in shapely.get_parts(area):
        cells, share = covered_shares(part, ground.grid)
        for name in ground.classes:
            layers[name][cells] += share * ((name == cover) - layers[name][cells])
    return layers


def _differing_roads(before: gpd.GeoDataFrame, after: gpd.GeoDataFrame) -> Objects:
    def keys(roads: gpd.GeoDataFrame) -> pd.Series:
        marks = np.column_stack(
            [
                roads.bounds,
                roads.length,
                roads.filter(["rank", "vehicles_per_day", "heavy_per_day"]),
            ]
        )
        return pd.util.hash_pandas_object(pd.DataFrame(marks), index=False)

    old, new = keys(before), keys(after)
    return np.concatenate(
        [np.asarray(before.geometry)[~old.isin(new)], np.asarray(after.geometry)[~new.isin(old)]]
    )


def _differing_blocks(ground: Ground, moves: list[Floats]) -> Objects:
    blocks = np.unique(
        np.argwhere(np.any([np.abs(move) > 1e-6 for move in moves], axis=0)) // _BLOCK_CELLS, axis=0
    )
    corners = (ground.grid.xy(*((blocks + step) * _BLOCK_CELLS).T).T for step in (0, 1))
    return np.asarray(shapely.box(*np.vstack(list(corners))))
