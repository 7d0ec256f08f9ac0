"""The graph with one walker's times, for other tools."""

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.routing.walking.costs import EFFORT, WALK, Walker, walking_costs
from urbanloom.routing.walking.streets import Streets


def nodes_and_arcs(streets: Streets, walker: Walker) -> tuple[pd.DataFrame, pd.DataFrame]:
    """The graph as a directed one.

    Returns:
        The nodes, with `id`, `x` and `y`. Also an arc for each direction that the walker can take,
        with `source`, `target`, its `row` of the graph, that row's columns and the walker's costs.
    """
    costs = walking_costs(streets, walker)
    rows = streets.table.drop(columns=["oneway", "height_u_m", "height_v_m"])
    rows = rows.assign(row=range(len(streets))).rename(columns={"u": "source", "v": "target"})

    forward = rows.assign(**dict(zip(costs.names, costs.forward.T, strict=True)))
    backward = rows.assign(**dict(zip(costs.names, costs.backward.T, strict=True)))
    backward = backward.assign(source=rows["target"], target=rows["source"], rise_m=-rows["rise_m"])
    arcs = pd.concat([forward[costs.open_forward], backward[costs.open_backward]])

    nodes = pd.DataFrame(streets.node_xy, columns=["x", "y"]).reset_index(names="id")
    return nodes, arcs


def with_times(streets: Streets, walker: Walker) -> gpd.GeoDataFrame:
    """The rows with the walker's time and effort each way, which are blank where it is closed."""
    costs = walking_costs(streets, walker)
    return streets.to_frame().assign(
        walk_s=np.where(costs.open_forward, costs.forward[:, WALK], np.nan),
        effort_s=np.where(costs.open_forward, costs.forward[:, EFFORT], np.nan),
        back_walk_s=np.where(costs.open_backward, costs.backward[:, WALK], np.nan),
        back_effort_s=np.where(costs.open_backward, costs.backward[:, EFFORT], np.nan),
    )
