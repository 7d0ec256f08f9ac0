"""The model of Delgado-Enales, Molina-Costa and Del Ser (2023), for reproducing their results only."""

from dataclasses import replace

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import InputError
from urbanloom.optimiser.problem import Plan, Problem, Setting, by_measure, families
from urbanloom.routing.assets.drawings import Drawing
from urbanloom.routing.assets.placed import Assets
from urbanloom.routing.walking.costs import WALK_MEASURES, Costs, priorities
from urbanloom.routing.walking.layout import lay_out, whole_effects
from urbanloom.routing.walking.streets import StreetPositions, Streets

MECHANICAL = "mechanical"
_STEEP_DEG = 8
_MAX_PER_FAMILY = 20
_PANELS = {"noise_panel": ("noise_db", 61), "air_panel": ("air_ugm3", 40)}
_SAME_POINT_M = 0.05


def published_problem(setting: Setting) -> Problem:
    streets = setting.streets
    if (
        streets.exposures != ["noise", "air"]
        or np.isnan(streets["height_u_m"] + streets["height_v_m"]).any()
    ):
        raise InputError(
            'model = "published" needs a graph with heights, noise and air on every street, and no heat.'
        )
    run_m, rise_m = streets["length_m"], streets["height_v_m"] - streets["height_u_m"]
    exposures = [run_m**2 * streets[column] for column, _ in _PANELS.values()]
    forward, backward = (
        np.column_stack(
            [
                effort_s := _effort_s(run_m, rise),
                effort_s,
                run_m * (_angle_deg(run_m, rise) >= _STEEP_DEG),
                *exposures,
            ]
        )
        for rise in (rise_m, -rise_m)
    )
    costs = Costs(
        (*WALK_MEASURES, "noise", "air"),
        forward,
        backward,
        np.ones(len(streets), bool),
        ~streets["oneway"],
    )
    spots = setting.spots()
    layout, nodes = lay_out(streets, costs, StreetPositions(spots.row, spots.at.round()))
    assets, arc, change = _offers(streets, np.flatnonzero(layout.is_open), layout.measures)
    layout = replace(layout, effects=whole_effects(np.arange(len(arc)), arc, change))
    shares = by_measure(priorities(streets, setting.weights))
    return Problem(
        setting,
        assets,
        layout,
        nodes,
        np.array([1.0, 0, 0, 1, 1]),
        shares,
        is_published=True,
        max_per_family=_MAX_PER_FAMILY,
    )


def published_plans(problem: Problem, drawing: Drawing, plan_of: Ints) -> tuple[list[Plan], Floats]:
    """Drawn plans and their costs. A later asset of a family on an arc replaces the earlier; both are paid for."""
    table = problem.assets.table
    offered, drawn = (
        np.column_stack(
            [
                *(shapely.get_coordinates(shapely.get_point(lines, end)) for end in (0, -1)),
                families(kinds) * 1e3,
            ]
        )
        for lines, kinds in (
            (table["geometry"].to_numpy(), table["asset"]),
            (drawing.lines, pd.Series(drawing.asset)),
        )
    )
    distance_m, asset = KDTree(offered).query(drawn)
    if (strays := distance_m > _SAME_POINT_M).any():
        raise drawing.table.error(
            int(strays.argmax()), "it is not an arc on which the published model allows that asset."
        )
    full_m = table["length_m"].to_numpy()[asset]
    share = np.where(
        table["divisible"].to_numpy()[asset],
        np.clip(np.nan_to_num(drawing.numbers("length_m") / full_m, nan=1), 0, 1),
        1,
    )
    plans: list[Plan] = [{} for _ in range(plan_of.max() + 1)]
    for plan, chosen, built in zip(plan_of.tolist(), asset.tolist(), share.tolist(), strict=True):
        plans[plan][chosen] = built
    cost_eur = (
        table["fixed_eur"].to_numpy()[asset] + table["per_m_eur"].to_numpy()[asset] * full_m * share
    )
    return plans, np.bincount(plan_of, cost_eur).astype(float)


def _angle_deg(run_m: Floats, rise_m: Floats) -> Floats:
    return np.degrees(np.arctan2(np.abs(rise_m), run_m))


def _effort_s(run_m: Floats, rise_m: Floats) -> Floats:
    slope = np.clip(rise_m / np.maximum(run_m, 1e-9), -100, 100)
    speed_ms = (1.1 / 1.6666) * (6 / 3.6) * np.exp(-3.5 * np.abs(slope + 0.05))
    return np.asarray(
        np.hypot(run_m, rise_m)
        / (speed_ms * np.where(_angle_deg(run_m, rise_m) >= _STEEP_DEG, 0.01, 1))
    )


def _offers(streets: Streets, arcs: Ints, measures: Floats) -> tuple[Assets, Ints, Floats]:
    """Every asset that is allowed, the one arc that it serves, and its change to that arc when built in full."""
    row = arcs % len(streets)
    run_m, rise_m = streets["length_m"][row], (streets["height_v_m"] - streets["height_u_m"])[row]
    track_m, angle_deg, effort_s = (
        np.hypot(run_m, rise_m),
        _angle_deg(run_m, rise_m),
        measures[arcs, 0],
    )
    lines = np.where(arcs < len(streets), streets.lines[row], shapely.reverse(streets.lines[row]))
    sites = pd.DataFrame(
        {"arc": arcs, "geometry": lines, "street": streets["name"][row], "divisible": True}
    )

    kind = np.digitize(angle_deg, [20, 40])
    length_m = np.where(kind == 2, track_m, np.minimum(track_m, 100))
    saving_s = np.where(
        kind == 2,
        effort_s - track_m / 2,
        length_m * (effort_s / np.maximum(track_m, 1e-9) - 1 / 0.5),
    )
    machines = sites.assign(
        asset=np.array(["ramp", "escalator", "lift"])[kind],
        length_m=length_m,
        fixed_eur=np.array([25_000.0, 40_000, 100_000])[kind],
        per_m_eur=np.array([6_800.0, 7_500, 0])[kind],
        divisible=kind != 2,
        effort_s=-saving_s,
        walk_s=-saving_s,
        barrier_m=-run_m * length_m / np.maximum(track_m, 1e-9),
    )
    parts = [machines[angle_deg > _STEEP_DEG]]
    for (panel, (column, least)), exposure in zip(_PANELS.items(), ("noise", "air"), strict=True):
        level, length_m = streets[column][row], np.minimum(run_m, 500)
        panels = sites.assign(
            asset=panel,
            length_m=length_m,
            fixed_eur=100.0,
            per_m_eur=40.0,
            **{exposure: -0.3 * length_m * run_m * level},
        )
        parts.append(panels[run_m * level > least])
    table = pd.concat(parts, ignore_index=True)
    return (
        Assets.of(table),
        table["arc"].to_numpy(),
        table[[*WALK_MEASURES, "noise", "air"]].fillna(0).to_numpy(),
    )
