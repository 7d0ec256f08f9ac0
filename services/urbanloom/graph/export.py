"""The graph for other tools."""

from pathlib import Path
from typing import Any

import geopandas as gpd
import networkx as nx
import numpy as np
import pandas as pd

from urbanloom.network.streets import Streets
from urbanloom.network.walking import EFFORT, WALK, Walker, walking_costs


def to_networkx(streets: Streets, walker: Walker) -> Any:
    """A MultiDiGraph with an arc for each direction that the walker can take. Nodes have x and y in graph["crs"]."""
    costs = walking_costs(streets, walker)
    rows = pd.DataFrame(streets.to_frame().drop(columns=["geometry", "oneway", "height_u_m", "height_v_m"])).assign(
        row=range(len(streets))
    )
    # XML cannot hold control characters.
    rows["name"] = rows["name"].astype("str").str.replace(r"[\x00-\x08\x0b-\x1f]", " ", regex=True)
    back = rows.assign(u=rows["v"], v=rows["u"], rise_m=-rows["rise_m"])
    arcs = pd.concat(
        [
            rows.assign(**dict(zip(costs.names, costs.forward.T, strict=True)))[costs.open_forward],
            back.assign(**dict(zip(costs.names, costs.backward.T, strict=True)))[costs.open_backward],
        ]
    )
    graph = nx.from_pandas_edgelist(arcs, "u", "v", edge_attr=True, create_using=nx.MultiDiGraph)
    graph.graph["crs"] = streets.crs.to_string()
    graph.add_nodes_from((node, {"x": x, "y": y}) for node, (x, y) in enumerate(streets.node_xy.tolist()))
    return graph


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


def write_graphml(streets: Streets, walker: Walker, path: Path) -> Path:
    nx.write_graphml_xml(to_networkx(streets, walker), path, prettyprint=False)
    return path
