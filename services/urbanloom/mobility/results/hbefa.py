"""Emission factors for the average passenger car, from the user's HBEFA tables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats, Ints
from urbanloom.errors import some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.network import CAR, Network
from urbanloom.mobility.results.emissions import POLLUTANTS, SPEEDS_KMH, EmissionFactors

# HBEFA's names for each pollutant, with the preferred one first.
_COMPONENTS = {"co2": ("co2(total)", "co2(rep)"), "nox": ("nox",), "pm": ("pm",)}
_PASSENGER_CARS = ["pass. car", "pc", "passenger car"]
_LEVEL_GRADIENTS = ["0%", "0", ""]
_PARKING_CLASSES = 13  # Whole hours from 0, of which the last is open.
_DISTANCE_CLASSES = 21  # Whole kilometres from 0, of which the last is open.
# A cold start's pattern is such as "TØ,3-4h,0-1km" or "TØ,>12h,>20km".
_START_PATTERN = r",\s*>?(?P<hours>\d+)(?:-\d+)?h,\s*>?(?P<km>\d+)(?:-\d+)?km"


def read_hbefa(hot: Source, cold: Source | None, network: Network) -> EmissionFactors:
    """Read HBEFA's factors, and give each link its road type.

    A road type has a factor for each traffic situation, from free flow to stop and go. Between
    two of them, the factor is linear in pace (1 / speed), as that of a mix of the two would be.

    Args:
        hot: HBEFA's export of hot factors, in grams a kilometre.
        cold: Its export of cold starts' excess, in grams a start.
        network: Its links' attribute hbefa_road_type names their types. A link without one takes
            the type whose free-flow speed is nearest its own.

    Returns:
        The factors, with a warning if any link's type was guessed.
    """
    tables = [_traffic_situations(table) for table in _by_pollutant(hot, is_cold=False)]
    situations = [set(table["TrafficSit"]) for table in tables]
    incomplete = set.union(*situations) - set.intersection(*situations)
    if incomplete:
        raise hot.error(
            f"{some(sorted(incomplete))} lack one of CO2, NOx and PM for passenger cars."
        )

    least_pace = tables[0].groupby("road")["pace"].min()
    road_kind, warnings = _road_kinds(hot, 1 / least_pace, network)
    hot_g_km = np.array([_speed_curves(table) for table in tables])
    factors = EmissionFactors(hot_g_km, road_kind, warnings=warnings)
    if not cold:
        return factors

    cold_g = np.array([_cold_starts(table) for table in _by_pollutant(cold, is_cold=True)])
    return replace(factors, cold_g=cold_g)


def _speed_curves(situations: pd.DataFrame) -> Floats:
    """Grams a kilometre, with shape (road types in order of name, SPEEDS_KMH)."""
    pace = 1 / np.maximum(SPEEDS_KMH, 0.1)
    curves = []
    for _, rows in situations.groupby("road"):
        fastest_first = rows.sort_values("pace")
        curves.append(np.interp(pace, fastest_first["pace"], fastest_first["g_km"]))
    return np.array(curves)


def _road_kinds(
    source: Source, free_flow_kmh: pd.Series, network: Network
) -> tuple[Ints, tuple[str, ...]]:
    """Each link's position among the road types by which `free_flow_kmh` is indexed."""
    stated = np.char.lower(network.road_type.astype(str))
    kind = free_flow_kmh.index.get_indexer(stated)
    is_unmatched = network.allows(CAR) & (kind < 0)

    is_unknown = is_unmatched & (stated != "")
    if is_unknown.any():
        names = np.unique(network.road_type[is_unknown])
        raise source.error(f"it has no factors for the network's {some(names)}.")

    difference_kmh = np.abs(network.speed_ms[:, None] * 3.6 - free_flow_kmh.to_numpy())
    kind = np.where(kind < 0, difference_kmh.argmin(axis=1), kind)
    if not is_unmatched.any():
        return kind, ()

    warning = (
        f"{is_unmatched.sum():,} links state no hbefa_road_type. Each took the type whose "
        "free-flow speed is nearest its own."
    )
    return kind, (warning,)


def _by_pollutant(source: Source, *, is_cold: bool) -> list[Table]:
    """The rows for passenger cars on level roads, for each of POLLUTANTS."""
    table = read_table(source)
    table = table.rows(table.text("VehCat").str.lower().isin(_PASSENGER_CARS).to_numpy())
    if table.find("Gradient"):
        table = table.rows(table.text("Gradient").isin(_LEVEL_GRADIENTS).to_numpy())
    if not len(table):
        raise source.error("it has no rows for the vehicle category 'pass. car' on level roads.")

    component = table.text("Component").str.lower().replace("co2_total", "co2(total)")
    tables = []
    for pollutant in POLLUTANTS:
        names = _COMPONENTS[pollutant]
        name = next((name for name in names if (component == name).any()), names[0])
        rows = table.rows((component == name).to_numpy())
        if not len(rows) and not is_cold:  # HBEFA has no cold start for some pollutants.
            raise source.error(f"it has no component {name} for passenger cars.")
        tables.append(rows)

    if not any(map(len, tables)):
        raise source.error(
            "it has none of the components CO2(total), NOx and PM for passenger cars."
        )
    return tables


def _traffic_situations(table: Table) -> pd.DataFrame:
    """A row for each situation, such as urb/local/50/freeflow, with its road type and pace."""
    situation = table.text("TrafficSit").str.lower()
    speed_kmh = table.numbers("V_weighted")
    columns = {
        "TrafficSit": situation,
        "road": situation.str.replace(r"/[^/]*$", "", regex=True),
        "pace": 1 / np.where(speed_kmh > 0, speed_kmh, np.nan),  # Hours a kilometre.
        "g_km": table.numbers("EFA_weighted"),
    }
    return _distinct_rows(table, pd.DataFrame(columns), "TrafficSit")


def _cold_starts(table: Table) -> Floats:
    """The excess in grams up to each distance, with shape (hours parked, kilometres driven)."""
    grams = np.zeros((_PARKING_CLASSES, _DISTANCE_CLASSES))
    if not len(table):
        return grams

    pattern = table.text("AmbientCondPattern")
    rows = pattern.str.extract(_START_PATTERN).astype(float)
    rows["g"] = table.numbers("EFA_weighted")
    rows["AmbientCondPattern"] = pattern.str.replace(r"^[^,]*,?", "", regex=True)
    rows = _distinct_rows(table, rows, "AmbientCondPattern")

    class_count = (rows["hours"].max() + 1) * (rows["km"].max() + 1)
    if len(rows) < class_count:
        raise table.source.error(
            f"{table.text('Component').iloc[0]} lacks some classes of hours parked or distance."
        )

    # Each value also stands for the later classes, until one of those has its own.
    for hours, km, excess_g in rows.sort_values(["hours", "km"])[["hours", "km", "g"]].to_numpy():
        grams[int(hours) :, int(km) :] = excess_g
    return grams


def _distinct_rows(table: Table, rows: pd.DataFrame, key: str) -> pd.DataFrame:
    """One row for each key. A detailed table repeats the fleet's average for each subsegment."""
    is_blank = rows.isna().any(axis=1)
    if is_blank.any():
        problem = f"its {key} or its weighted values cannot be read."
        raise table.error(int(is_blank.argmax()), problem)

    rows = rows.drop_duplicates()
    repeated_keys = rows[key][rows[key].duplicated()]
    if len(repeated_keys):
        raise table.source.error(
            f"it has several factors for {repeated_keys.iloc[0]}. Is there more than one year or "
            'scenario? Pick one, such as keep = { Year = ["2025"] }.'
        )
    return rows
