"""Reads origin-destination matrices of trips from home."""

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.errors import LimitError, suggest
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.areas import positions
from urbanloom.mobility.demand.sites import ACTIVITIES

MAX_MATRIX_ZONES = 5000
_DEFAULT_ACTIVITY = "work"
_AWAY_FROM_HOME = tuple(activity for activity in ACTIVITIES if activity != "home")


def read_matrices(source: Source, zones: pd.Index) -> dict[str, Floats]:
    """Read the trips from home to each activity.

    Args:
        source: Rows of origin, destination, trips and optionally activity. Or else a square
            table of trips to work, whose first column names the origins.
        zones: The names of all zones.

    Returns:
        For each activity that the table has, trips with shape (origins, destinations).
    """
    if len(zones) > MAX_MATRIX_ZONES:
        raise LimitError(f"{source.name}: a matrix may have {MAX_MATRIX_ZONES:,} zones.")

    table = read_table(source)
    flows = _listed_flows(table) if table.find("destination") else _square_flows(table)
    flows = flows.dropna(subset="trips")
    _check_flows(source, flows, zones)

    matrices: dict[str, Floats] = {}
    for activity, rows in flows.groupby("activity", sort=False):
        origin = positions(rows["origin"], zones)
        destination = positions(rows["destination"], zones)
        matrices[activity] = np.zeros((len(zones), len(zones)))
        np.add.at(matrices[activity], (origin, destination), rows["trips"])
    return matrices


def _listed_flows(table: Table) -> pd.DataFrame:
    flows = pd.DataFrame({name: table.text(name) for name in ("origin", "destination")})
    flows["trips"] = table.values("trips")
    if table.find("activity"):
        return flows.assign(activity=table.text("activity").str.lower())
    return flows.assign(activity=_DEFAULT_ACTIVITY)


def _square_flows(table: Table) -> pd.DataFrame:
    origin_column, *destinations = map(str, table.frame.columns)
    trips = {destination: table.numbers(destination) for destination in destinations}
    square = pd.DataFrame({"origin": table.text(origin_column), **trips})
    flows = square.melt("origin", var_name="destination", value_name="trips", ignore_index=False)
    return flows.assign(activity=_DEFAULT_ACTIVITY)


def _check_flows(source: Source, flows: pd.DataFrame, zones: pd.Index) -> None:
    known_names = {"origin": zones, "destination": zones, "activity": _AWAY_FROM_HOME}
    for column, known in known_names.items():
        unknown = flows[column][positions(flows[column], known) < 0]
        if len(unknown):
            name = unknown.iloc[0]
            problem = f"the {column} '{name}' is not known. {suggest(name, known)}"
            raise source.error(problem, f"row {unknown.index[0]}")

    if (flows["trips"] < 0).any() or not flows["trips"].any():
        raise source.error("trips must be 0 or more, and some above 0.")
