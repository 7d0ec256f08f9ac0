"""Barriers: flights of steps, and continuous runs that are too steep for a walker."""

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.arrays import Bools, Ints, Objects, offsets
from urbanloom.routing.walking.costs import Walker, is_steep
from urbanloom.routing.walking.streets import Streets
from urbanloom.spatial.chains import Chains, degrees, find_chains
from urbanloom.spatial.crs import WGS84, project
from urbanloom.spatial.lines import join_lines, point_at

# On coarser terrain, a slope is too doubtful to build on.
TRUSTED_CELL_M = 10.0


def flights(streets: Streets, group: Ints, also_stop: Bools | bool = False) -> Chains:
    """Chains that go on past a side turning, but end where another way crosses."""
    return find_chains(
        streets["u"],
        streets["v"],
        np.where(streets.is_second_twin, -1, group),
        (streets.degree > 3) | also_stop,
    )


def find_barriers(streets: Streets, walker: Walker) -> gpd.GeoDataFrame:
    """A row for each barrier, drawn from its foot to its top, with the spots at which it starts and ends."""
    steps = streets.is_one_of("kind", "steps")
    steep = is_steep(streets, walker) & ~streets.is_second_twin
    rising = streets["rise_m"] > 0
    tops = np.where(rising, streets["v"], streets["u"])[steep]
    # A run ends at a summit or a hollow.
    turns = (degrees(streets["u"][steep], streets["v"][steep], streets.nodes) == 2) & (
        np.bincount(tops, minlength=streets.nodes) != 1
    )
    runs = (
        _uphill(flights(streets, np.where(steps, 0, -1)), streets),
        _uphill(
            flights(streets, np.where(steep, streets.is_one_of("kind", "square"), -1), turns),
            streets,
        ),
    )
    return pd.concat([_describe(streets, chains) for chains in runs], ignore_index=True)


def with_coordinates(streets: Streets, barriers: gpd.GeoDataFrame) -> gpd.GeoDataFrame:
    """Barriers with their position in place of their spots."""
    shown = barriers.drop(columns=["start_row", "start_at", "end_row", "end_at"]).reset_index(
        drop=True
    )
    return shown.assign(**midpoint_coordinates(streets, np.asarray(shown.geometry)))


def street_names(streets: Streets, chains: Chains) -> Objects:
    """The name that most of each chain's length bears, or ""."""
    code, names = pd.factorize(np.append("", streets.text("name", chains.edge)))
    pairs, pair = np.unique(chains.chain * len(names) + code[1:], return_inverse=True)
    chain, name = np.divmod(pairs, len(names))
    order = np.lexsort((np.bincount(pair, streets["length_m"][chains.edge]) * (name > 0), chain))
    return np.asarray(names[name[order[offsets(chain, chains.number)[1:] - 1]]], dtype=object)


def midpoint_coordinates(streets: Streets, lines: Objects) -> dict[str, Objects]:
    """The latitude and longitude of each line's middle."""
    lon, lat = project(point_at(lines, 0.5), streets.crs, WGS84).round(6).T
    return {"lat": lat, "lon": lon}


def _uphill(chains: Chains, streets: Streets) -> Chains:
    downhill = (chains.total(streets["rise_m"], signed=True) < 0)[chains.chain]
    place = np.arange(len(chains.edge))
    order = np.where(downhill, (chains.first + chains.last)[chains.chain] - place, place)
    return Chains(chains.edge[order], chains.backward[order] ^ downhill, chains.chain)


def _describe(streets: Streets, chains: Chains) -> gpd.GeoDataFrame:
    first, last = chains.edge[chains.first], chains.edge[chains.last]
    kind = streets.text("kind", first)
    is_steps = np.asarray(kind == "steps")
    doubtful = chains.total(streets.is_one_of("rise_from", "estimated")) > 0
    return gpd.GeoDataFrame(
        {
            "barrier": np.where(is_steps, "steps", np.where(kind == "square", "square", "slope")),
            "street": street_names(streets, chains),
            "run_m": chains.total(streets["length_m"]),
            "rise_m": chains.total(streets["rise_m"], signed=True),
            "rise_from": np.where(doubtful, "estimated", streets.text("rise_from", first)),
            "to_survey": ~is_steps & (streets["terrain_cell_m"][first] > TRUSTED_CELL_M),
            "start_row": first,
            "start_at": chains.backward[chains.first].astype(float),
            "end_row": last,
            "end_at": 1.0 - chains.backward[chains.last],
        },
        geometry=join_lines(streets.geometry.take(chains.edge), chains.backward, chains.chain),
        crs=streets.crs,
    )
