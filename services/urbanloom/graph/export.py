"""The graph for other tools."""

import geopandas as gpd
import numpy as np
import pandas as pd

from urbanloom.routing.walking.costs import EFFORT, WALK, Walker, walking_costs
from urbanloom.routing.walking.streets import Streets


def nodes_and_arcs(streets: Streets, walker: Walker) -> tuple[pd.DataFrame, pd.DataFrame]:
    """An arc for each direction that the walker can take."""
    costs = walking_costs(streets, walker)
    rows = streets.table.drop(columns=["oneway", "height_u_m", "height_v_m"]).assign(
        row=range(len(streets))
    )
    rows = rows.rename(columns={"u": "source", "v": "target"})
    back = rows.assign(source=rows["target"], target=rows["source"], rise_m=-rows["rise_m"])
    arcs = pd.concat(
        [
            rows.assign(**dict(zip(costs.names, costs.forward.T, strict=True)))[costs.open_forward],
            back.assign(**dict(zip(costs.names, costs.backward.T, strict=True)))[
                costs.open_backward
            ],
        ]
    )
    return pd.DataFrame(streets.node_xy, columns=["x", "y"]).reset_index(names="id"), arcs


def with_times(streets: Streets, walker: Walker) -> gpd.GeoDataFrame:
    """The rows with the walker's time and effort each way, blank where that way is closed."""
    costs = walking_costs(streets, walker)
    ways = {"": (costs.forward, costs.open_forward), "back_": (costs.backward, costs.open_backward)}
    return streets.to_frame().assign(
        **{
            prefix + costs.names[column]: np.where(is_open, measures[:, column], np.nan)
            for prefix, (measures, is_open) in ways.items()
            for column in (WALK, EFFORT)
        }
    )
