"""Reads an output folder of MATSim, from an old release or a new one."""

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
    """The file output_NAME.xml, packed or not, and with or without a run's id before its name."""
    if not folder.path.is_dir():
        raise folder.error("MATSim's output folder is needed here, not one file.")
    found = find_file(folder, f"*output_{name}.xml")
    if not found:
        raise folder.error(
            f"it holds no output_{name}.xml. Did the run finish, with dumpDataAtEnd?"
        )
    return found


def read_output_network(folder: Source) -> Network:
    folder.use("crs")
    network = replace(output_file(folder, "network"), crs=folder.crs)
    return read_network(network, _read_config(folder))


def read_baseline_network(folder: Source, roads: Network) -> Network:
    """The links of `roads`, with the lengths and speeds that they had in another run."""
    if not find_file(folder, "*output_network.xml"):
        return roads
    baseline = read_output_network(folder)
    position = pd.Index(baseline.ids).get_indexer(roads.ids)
    is_shared = position >= 0
    return replace(
        roads,
        length_m=np.where(is_shared, baseline.length_m[position], roads.length_m),
        speed_ms=np.where(is_shared, baseline.speed_ms[position], roads.speed_ms),
    )


def read_run(folder: Source, roads: Network) -> Run:
    """The last day's events, with the scores and mode shares of every iteration."""
    day = read_events(output_file(folder, "events"), roads)
    history = _read_history(folder)
    iterations = history["iteration"].tolist() or [0]
    first = int(iterations[0])
    last = int(iterations[-1])
    return Run(day, history, first + innovates_until(_read_config(folder), last - first))


def _read_config(folder: Source) -> Config:
    found = find_file(folder, "*output_config.xml")
    return read_config(found) if found else Config()


def _read_history(folder: Source) -> pd.DataFrame:
    scores_file = _statistics_file(folder, "scorestats")
    if not scores_file:
        return pd.DataFrame({"iteration": [], "mean_score": []})
    scores = read_table(scores_file)
    executed = scores.numbers(scores.find("avg. executed") or "avg_executed")
    iteration = scores.numbers("iteration").astype(int)
    history = pd.DataFrame({"iteration": iteration, "mean_score": executed})

    modes_file = _statistics_file(folder, "modestats")
    if not modes_file:
        return history
    table = read_table(modes_file)
    modes = [column for column in table.frame.columns if column != table.require("iteration")]
    shares = pd.DataFrame(
        {f"share_{mode}": table.numbers(mode) for mode in modes},
        index=table.numbers("iteration").astype(int),
    )
    return history.join(shares.fillna(0), on="iteration")


def _statistics_file(folder: Source, name: str) -> Source | None:
    found = find_file(folder, f"{name}.csv", f"{name}.txt", f"*.{name}.csv", f"*.{name}.txt")
    return replace(found, decimal=".") if found else None
