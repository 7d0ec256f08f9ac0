"""The model of Delgado-Enales, Molina-Costa and Del Ser (2023), for reproducing their results only.

It is in Computers, Environment and Urban Systems 102, 101966. docs/optimiser.md says why its times
and exposures are not fit for decisions.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd
import shapely
from scipy.spatial import KDTree

from urbanloom.arrays import Floats, Ints, Objects
from urbanloom.city.osm.path_tags import VEHICLES
from urbanloom.errors import InputError
from urbanloom.optimiser.problem import Plan, Problem, Setting, by_measure, families
from urbanloom.routing.assets.drawings import Drawing
from urbanloom.routing.assets.placed import Assets, street_columns
from urbanloom.routing.walking.costs import EFFORT, WALK_MEASURES, Costs, priorities
from urbanloom.routing.walking.layout import Layout, lay_out, whole_effects
from urbanloom.routing.walking.streets import LEVELS, StreetPositions, Streets


class _PanelRule(NamedTuple):
    """A panel is allowed where an arc's length in metres times its level exceeds the threshold."""

    exposure: str
    threshold: float


# A drawn asset of this kind is whichever machine suits its arc.
MECHANICAL = "mechanical"

_MEASURES = (*WALK_MEASURES, "noise", "air")
_ROUTE_WEIGHTS = {"effort_s": 1.0, "walk_s": 0.0, "barrier_m": 0.0, "noise": 1.0, "air": 1.0}
_MAX_PER_FAMILY = 20

# Tobler's top speed of 6 km/h, scaled to 1.1 m/s with the paper's rounding.
_TOP_SPEED_MS = (1.1 / 1.6666) * (6 / 3.6)
_STEEP_DEG = 8
_STEEP_SPEED_FACTOR = 0.01

_MACHINES = pd.DataFrame(
    {
        "asset": ["ramp", "escalator", "lift"],
        "fixed_eur": [25_000.0, 40_000.0, 100_000.0],
        "per_m_eur": [6_800.0, 7_500.0, 0.0],
    }
)
# The angles from which an escalator replaces a ramp, and a lift an escalator.
_MACHINE_LIMITS_DEG = (20, 40)
_CONVEYOR_MS = 0.5
_MAX_CONVEYOR_M = 100
_LIFT_MS = 2

_PANELS = {"noise_panel": _PanelRule("noise", 61), "air_panel": _PanelRule("air", 40)}
_MAX_PANEL_M = 500
_PANEL_REDUCTION = 0.3
_PANEL_FIXED_EUR = 100.0
_PANEL_PER_M_EUR = 40.0

_SAME_POINT_M = 0.05
_FAMILY_SEPARATION_M = 1e3
_TINY_M = 1e-9


def published_problem(setting: Setting) -> Problem:
    """Lays out a problem in the published model.

    For an arc of map length r and 3-D length L, effort is L / speed, noise is r² times its level in
    dB, and air is r² times its concentration. Speed follows Tobler's function, times 0.01 at 8° or
    more. Routes minimise the sum of the three. An asset serves one arc in one direction.

    Args:
        setting: Its graph needs heights, noise and air on every street. Places move to nodes.

    Returns:
        The problem, with every asset that the model allows.
    """
    streets = setting.streets
    rise_m = _rise_m(streets)
    if streets.exposures != ["noise", "air"] or np.isnan(rise_m).any():
        raise InputError(
            'model = "published" needs a graph with heights, noise and air on every street, '
            "and no heat."
        )

    costs = Costs(
        names=_MEASURES,
        forward=_arc_measures(streets, rise_m),
        backward=_arc_measures(streets, -rise_m),
        open_forward=np.ones(len(streets), bool),
        open_backward=~streets["oneway"],
    )
    positions = setting.positions()
    at_nodes = StreetPositions(positions.row, positions.at.round())
    layout, place_nodes = lay_out(streets, costs, at_nodes)

    candidates = _candidates(streets, layout)
    change = candidates[list(_MEASURES)].fillna(0).to_numpy()
    effects = whole_effects(np.arange(len(candidates)), candidates["arc"].to_numpy(), change)
    return Problem(
        setting=setting,
        assets=Assets.of(candidates),
        layout=replace(layout, effects=effects),
        place_nodes=place_nodes,
        route_weights=np.array([_ROUTE_WEIGHTS[name] for name in _MEASURES]),
        priorities=by_measure(priorities(streets, setting.weights)),
        is_published=True,
        max_per_family=_MAX_PER_FAMILY,
    )


def published_plans(
    problem: Problem, drawing: Drawing, plan_of_line: Ints
) -> tuple[list[Plan], Floats]:
    """Matches drawn plans to the published model's assets.

    A later asset of one family on an arc replaces an earlier one, and both are paid for.

    Args:
        problem: From `published_problem`.
        drawing: Each line is a whole arc. A column length_m gives the installed length.
        plan_of_line: The number of each line's plan.

    Returns:
        The plans, and the cost of each in euros.
    """
    table = problem.assets.table
    allowed = KDTree(_matching_keys(table["geometry"].to_numpy(), table["asset"]))
    distance_m, asset = allowed.query(_matching_keys(drawing.lines, pd.Series(drawing.asset)))
    unmatched = np.flatnonzero(distance_m > _SAME_POINT_M)
    drawing.refuse(unmatched, "it is not an arc on which the published model allows that asset.")

    matched = table.iloc[asset]
    full_m = matched["length_m"].to_numpy()
    drawn_share = np.clip(np.nan_to_num(drawing.numbers("length_m") / full_m, nan=1), 0, 1)
    share = np.where(matched["divisible"], drawn_share, 1)
    cost_eur = matched["fixed_eur"].to_numpy() + matched["per_m_eur"].to_numpy() * full_m * share

    plans: list[Plan] = [{} for _ in range(plan_of_line.max() + 1)]
    genes = zip(plan_of_line.tolist(), asset.tolist(), share.tolist(), strict=True)
    for plan, chosen, built in genes:
        plans[plan][chosen] = built
    return plans, np.bincount(plan_of_line, cost_eur).astype(float)


def _matching_keys(lines: Objects, kinds: pd.Series) -> Floats:
    """Points that are near each other only for lines with the same ends and family."""
    start_xy = shapely.get_coordinates(shapely.get_point(lines, 0))
    end_xy = shapely.get_coordinates(shapely.get_point(lines, -1))
    return np.column_stack([start_xy, end_xy, families(kinds) * _FAMILY_SEPARATION_M])


def _rise_m(streets: Streets) -> Floats:
    return np.asarray(streets["height_v_m"] - streets["height_u_m"])


def _angle_deg(run_m: Floats, rise_m: Floats) -> Floats:
    return np.degrees(np.arctan2(np.abs(rise_m), run_m))


def _arc_measures(streets: Streets, rise_m: Floats) -> Floats:
    """The measures of each row in one direction, (rows, measures). Effort and time are the same."""
    run_m = streets["length_m"]
    is_steep = _angle_deg(run_m, rise_m) >= _STEEP_DEG
    slope = np.clip(rise_m / np.maximum(run_m, _TINY_M), -100, 100)
    speed_ms = _TOP_SPEED_MS * np.exp(-3.5 * np.abs(slope + 0.05))
    effort_s = np.hypot(run_m, rise_m) / (speed_ms * np.where(is_steep, _STEEP_SPEED_FACTOR, 1))

    barrier_m = np.where(is_steep, run_m, 0.0)
    noise = run_m**2 * streets[LEVELS["noise"]]
    air = run_m**2 * streets[LEVELS["air"]]
    return np.column_stack([effort_s, effort_s, barrier_m, noise, air])


def _candidates(streets: Streets, layout: Layout) -> pd.DataFrame:
    """Every allowed asset, with its arc and its change to that arc's measures if built in full."""
    is_street = ~streets.is_one_of("kind", *VEHICLES)
    arc = np.flatnonzero(layout.is_open & is_street[layout.line])
    row = layout.line[arc]
    lines = np.where(layout.backward[arc], shapely.reverse(streets.lines[row]), streets.lines[row])
    sites = pd.DataFrame({"arc": arc, "geometry": lines, **street_columns(streets, row)})
    run_m = streets["length_m"][row]

    parts = [_machines(sites, run_m, _rise_m(streets)[row], layout.measures[arc, EFFORT])]
    length_m = np.minimum(run_m, _MAX_PANEL_M)
    for panel, (exposure, threshold) in _PANELS.items():
        level = streets[LEVELS[exposure]][row]
        panels = sites.assign(
            asset=panel,
            length_m=length_m,
            fixed_eur=_PANEL_FIXED_EUR,
            per_m_eur=_PANEL_PER_M_EUR,
            divisible=True,
        )
        panels[exposure] = -_PANEL_REDUCTION * length_m * run_m * level
        parts.append(panels[run_m * level > threshold])
    return pd.concat(parts, ignore_index=True)


def _machines(sites: pd.DataFrame, run_m: Floats, rise_m: Floats, effort_s: Floats) -> pd.DataFrame:
    """The one machine that suits each steep arc. A lift spans all of it, and others up to 100 m."""
    track_m = np.hypot(run_m, rise_m)
    angle_deg = _angle_deg(run_m, rise_m)
    terms = _MACHINES.iloc[np.digitize(angle_deg, _MACHINE_LIMITS_DEG)].reset_index(drop=True)
    is_lift = (terms["asset"] == "lift").to_numpy()
    length_m = np.where(is_lift, track_m, np.minimum(track_m, _MAX_CONVEYOR_M))

    walking_s_per_m = effort_s / np.maximum(track_m, _TINY_M)
    conveyor_saving_s = length_m * (walking_s_per_m - 1 / _CONVEYOR_MS)
    saving_s = np.where(is_lift, effort_s - track_m / _LIFT_MS, conveyor_saving_s)
    machines = sites.join(terms).assign(
        length_m=length_m,
        divisible=~is_lift,
        effort_s=-saving_s,
        walk_s=-saving_s,
        barrier_m=-run_m * length_m / np.maximum(track_m, _TINY_M),
    )
    return machines[angle_deg > _STEEP_DEG]
