"""Barriers: flights of steps, and continuous runs that are too steep for a walker."""

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Ints, Objects, offsets
from urbanloom.routing.walking.costs import Walker, is_steep, takes_ramp
from urbanloom.routing.walking.streets import Streets
from urbanloom.spatial.chains import NO_GROUP, Chains, degrees, find_chains
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.lines import join_lines, point_at

# On terrain with larger cells than this, a slope is too doubtful to build on.
TRUSTED_CELL_M = 10.0
_POSITION_COLUMNS = ["start_row", "start_at", "end_row", "end_at"]


def find_barriers(streets: Streets, walker: Walker) -> gpd.GeoDataFrame:
    """Finds the flights of steps, and the runs that are steeper than a walker's limit.

    Args:
        streets: The graph.
        walker: Who is walking.

    Returns:
        A row for each barrier, drawn from its foot to its top. `barrier` is "steps", "slope" or
        "square". `street` is its name, and `osm_id`, `highway` and `structure` are those of its
        middle. `run_m` and `rise_m` are its size, and `rise_from` and `to_survey` say how sure that
        is. `start_row`, `start_at`, `end_row` and `end_at` are the positions of its ends.
    """
    is_steps = streets.is_one_of("kind", "steps") & ~takes_ramp(streets, walker)
    flights = find_runs(streets, np.where(is_steps, 0, NO_GROUP))

    # A slope on a square and one on a street are separate barriers.
    steep = is_steep(streets, walker) & ~streets.is_second_twin
    group = np.where(streets.is_one_of("kind", "square"), 1, 0)
    group[~steep] = NO_GROUP
    slopes = find_runs(streets, group, _summits_and_hollows(streets, steep))

    of_flights = _describe(streets, _uphill(streets, flights))
    of_slopes = _describe(streets, _uphill(streets, slopes))
    columns = {name: np.append(of_flights[name], of_slopes[name]) for name in of_flights}
    lines = columns.pop("geometry")
    return gpd.GeoDataFrame(columns, geometry=lines, crs=streets.crs)


def find_runs(streets: Streets, group: Ints, also_stop: Bools | bool = False) -> Chains:
    """Chains of rows of one group that go on past a side turning, but end where a way crosses."""
    group = np.where(streets.is_second_twin, NO_GROUP, group)
    is_crossing = streets.degree > 3
    return find_chains(streets["u"], streets["v"], group, is_crossing | also_stop)


def with_coordinates(streets: Streets, barriers: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Barriers as a planner sees them: with `lat` and `lon` in place of rows of the graph."""
    shown = barriers.drop(columns=_POSITION_COLUMNS).reset_index(drop=True)
    return shown.assign(**midpoint_coordinates(streets, np.asarray(shown.geometry)))


def midpoint_coordinates(streets: Streets, lines: Objects) -> dict[str, Objects]:
    """The latitude and longitude of the middle of each line, which is in the graph's CRS."""
    lon, lat = project(point_at(lines, 0.5), streets.crs, WGS84).round(6).T
    return {"lat": lat, "lon": lon}


def street_names(streets: Streets, chains: Chains, column: str = "name") -> Objects:
    """The name, or other text, that most of each chain's length has. It is "" if no row has any."""
    values = pd.Categorical(streets.table[column].array.take(chains.edge))
    # Names are numbered in the order in which the chains meet them, which settles ties.
    numbers, codes = pd.factorize(values.codes)
    names = np.asarray(values.categories.take(codes), dtype=object)
    pairs, pair = np.unique(chains.chain * len(names) + numbers, return_inverse=True)
    chain, number = np.divmod(pairs, max(len(names), 1))

    length_m = np.bincount(pair, streets["length_m"][chains.edge]).astype(float)
    length_m[(names == "")[number]] = -1
    order = np.lexsort((length_m, chain))
    longest = order[offsets(chain, chains.number)[1:] - 1]
    return np.asarray(names[number[longest]])


def _summits_and_hollows(streets: Streets, steep: Bools) -> Bools:
    """The nodes at which two steep rows meet that both rise to it, or both fall to it."""
    u = streets["u"][steep]
    v = streets["v"][steep]
    top = np.where(streets["rise_m"][steep] > 0, v, u)
    rows_rising_to = np.bincount(top, minlength=streets.nodes)
    return np.asarray((degrees(u, v, streets.nodes) == 2) & (rows_rising_to != 1))


def _uphill(streets: Streets, chains: Chains) -> Chains:
    """The same chains, with those that fall turned round."""
    falls = chains.total(streets["rise_m"], signed=True) < 0
    turned = falls[chains.chain]
    place = np.arange(len(chains.edge))
    mirrored_place = (chains.first + chains.last)[chains.chain] - place
    order = np.where(turned, mirrored_place, place)
    return Chains(chains.edge[order], chains.backward[order] ^ turned, chains.chain)


def _describe(streets: Streets, chains: Chains) -> dict[str, Objects]:
    """The columns of `find_barriers` for some chains."""
    first = chains.first
    last = chains.last
    first_row = chains.edge[first]
    middle_row = chains.edge[(first + last) // 2]
    kind = streets.text("kind", first_row)
    is_steps = np.asarray(kind == "steps")
    is_estimated = chains.total(streets.is_one_of("rise_from", "estimated")) > 0
    is_coarse = streets["terrain_cell_m"][first_row] > TRUSTED_CELL_M

    lines = join_lines(streets.geometry.take(chains.edge), chains.backward, chains.chain)
    return {
        "barrier": np.select([is_steps, kind == "square"], ["steps", "square"], "slope"),
        "street": street_names(streets, chains),
        "osm_id": streets.text("osm_id", middle_row),
        "highway": streets.text("highway", middle_row),
        "structure": streets.text("structure", middle_row),
        "run_m": chains.total(streets["length_m"]),
        "rise_m": chains.total(streets["rise_m"], signed=True),
        "rise_from": np.where(is_estimated, "estimated", streets.text("rise_from", first_row)),
        "to_survey": is_coarse & ~is_steps,
        "start_row": first_row,
        "start_at": np.where(chains.backward[first], 1.0, 0.0),
        "end_row": chains.edge[last],
        "end_at": np.where(chains.backward[last], 0.0, 1.0),
        "geometry": lines,
    }
