"""Reads an output folder of MATSim, old or new."""

from dataclasses import replace

import numpy as np
import pandas as pd

from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.mobility.day import Run
from urbanloom.mobility.formats.config import Config, read_config
from urbanloom.mobility.formats.events import read_events
from urbanloom.mobility.formats.folders import find_file
from urbanloom.mobility.formats.network import read_network
from urbanloom.mobility.network import Network
from urbanloom.mobility.settings import innovates_until


def output_file(folder: Source, name: str) -> Source:
    if not folder.path.is_dir():
        raise folder.error("MATSim's output folder is needed here, not one file.")
    if not (found := find_file(folder, f"*output_{name}.xml")):
        raise folder.error(
            f"it holds no output_{name}.xml. Did the run finish, with dumpDataAtEnd?"
        )
    return found


def read_output_network(folder: Source) -> Network:
    folder.use("crs")
    network = replace(output_file(folder, "network"), crs=folder.crs)
    return read_network(network, _config(folder))


def read_baseline_network(folder: Source, roads: Network) -> Network:
    """The links of `roads`, with the lengths and speeds that they had in another run."""
    if not find_file(folder, "*output_network.xml"):
        return roads
    own = read_output_network(folder)
    position = pd.Index(own.ids).get_indexer(roads.ids)
    is_shared = position >= 0
    return replace(
        roads,
        length_m=np.where(is_shared, own.length_m[position], roads.length_m),
        speed_ms=np.where(is_shared, own.speed_ms[position], roads.speed_ms),
    )


def read_run(folder: Source, roads: Network) -> Run:
    day, history = read_events(output_file(folder, "events"), roads), _history(folder)
    first, last = (int(history["iteration"].iloc[end]) if len(history) else 0 for end in (0, -1))
    return Run(day, history, first + innovates_until(_config(folder), last - first))


def _config(folder: Source) -> Config:
    found = find_file(folder, "*output_config.xml")
    return read_config(found) if found else Config()


def _history(folder: Source) -> pd.DataFrame:
    def statistics(name: str) -> Source | None:
        found = find_file(
            folder,
            *(f"{prefix}{name}.{ending}" for prefix in ("", "*.") for ending in ("csv", "txt")),
        )
        return found and replace(found, decimal=".")

    if not (scores := statistics("scorestats")):
        return pd.DataFrame({"iteration": [], "mean_score": []})
    table = read_table(scores)
    executed = table.numbers(table.find("avg. executed") or "avg_executed")
    history = pd.DataFrame(
        {"iteration": table.numbers("iteration").astype(int), "mean_score": executed}
    )
    if not (modes := statistics("modestats")):
        return history
    table = read_table(modes)
    shares = {
        f"share_{mode}": table.numbers(mode)
        for mode in table.frame.columns
        if mode != table.require("iteration")
    }
    return history.join(
        pd.DataFrame(shares, table.numbers("iteration").astype(int)).fillna(0), on="iteration"
    )
