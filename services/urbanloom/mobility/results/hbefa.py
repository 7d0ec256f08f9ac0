"""Emission factors from the user's HBEFA tables, for the average passenger car."""

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.errors import some
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.network import CAR, Network
from urbanloom.mobility.results.emissions import SPEEDS_KMH, EmissionFactors

# HBEFA's names for each pollutant, the preferred one first.
_COMPONENTS = (("co2(total)", "co2(rep)"), ("nox",), ("pm",))
_PARKED_HOURS, _DRIVEN_KM = 13, 21


def read_hbefa(hot: Source, cold: Source | None, roads: Network) -> EmissionFactors:
    """Between a road's traffic situations, a factor is linear in travel time, as a mix of the two would be."""
    tables = [_situations(table) for table in _by_pollutant(hot, cold=False)]
    situations = [set(table["TrafficSit"]) for table in tables]
    if partial := set.union(*situations) - set.intersection(*situations):
        raise hot.error(f"{some(sorted(partial))} lack one of CO2, NOx and PM for passenger cars.")
    kinds = sorted(set(tables[0]["road"]))
    pace = 1 / np.maximum(SPEEDS_KMH, 0.1)
    curves = [[np.interp(pace, *_points(table, kind)) for kind in kinds] for table in tables]
    stated, driven = np.char.lower(roads.road_type.astype(str)), roads.allows(CAR)
    kind = pd.Index(kinds).get_indexer(stated)
    if (lacking := driven & (kind < 0) & (stated != "")).any():
        raise hot.error(
            f"it has no factors for the network's {some(np.unique(roads.road_type[lacking]))}."
        )
    fastest_kmh = np.array([1 / _points(tables[0], name)[0][0] for name in kinds])
    likest = np.abs(roads.speed_ms[:, None] * 3.6 - fastest_kmh).argmin(axis=1)
    guessed = int((driven & (kind < 0)).sum())
    warning = f"{guessed:,} links state no hbefa_road_type. Each took the type whose free-flow speed is nearest its own."
    cold_g = (
        np.array([_starts(table) for table in _by_pollutant(cold, cold=True)])
        if cold
        else np.zeros((3, 1, 1))
    )
    return EmissionFactors(
        np.array(curves), np.where(kind < 0, likest, kind), cold_g, (warning,) if guessed else ()
    )


def _by_pollutant(source: Source, *, cold: bool) -> list[Table]:
    table = read_table(source)
    table = table.rows(
        table.text("VehCat").str.lower().isin(["pass. car", "pc", "passenger car"]).to_numpy()
    )
    if table.find("Gradient"):
        table = table.rows(table.text("Gradient").isin(["0%", "0", ""]).to_numpy())
    if not len(table):
        raise source.error("it has no rows for the vehicle category 'pass. car' on level roads.")
    components, found = table.text("Component").str.lower().replace("co2_total", "co2(total)"), []
    for names in _COMPONENTS:
        name = next((name for name in names if (components == name).any()), "")
        if not name and not cold:  # HBEFA has no cold start for some pollutants.
            raise source.error(f"it has no component {names[0]} for passenger cars.")
        found.append(table.rows((components == (name or names[0])).to_numpy()))
    if not any(map(len, found)):
        raise source.error(
            "it has none of the components CO2(total), NOx and PM for passenger cars."
        )
    return found


def _distinct(table: Table, rows: pd.DataFrame, key: str) -> pd.DataFrame:
    """A detailed table repeats the fleet's average in each row of a situation."""
    if (blank := rows.isna().any(axis=1)).any():
        raise table.error(int(blank.argmax()), f"its {key} or its weighted values cannot be read.")
    rows = rows.drop_duplicates()
    if (again := rows[key].duplicated()).any():
        raise table.source.error(
            f"it has several factors for {rows[key][again].iloc[0]}. Is there more than one year or scenario? "
            'Pick one, such as keep = { Year = ["2025"] }.'
        )
    return rows


def _situations(table: Table) -> pd.DataFrame:
    situation, speed_kmh = table.text("TrafficSit").str.lower(), table.numbers("V_weighted")
    pace = 1 / np.where(speed_kmh > 0, speed_kmh, np.nan)
    rows = pd.DataFrame(
        {"TrafficSit": situation, "pace": pace, "g_km": table.numbers("EFA_weighted")}
    )
    return _distinct(
        table, rows.assign(road=situation.str.replace(r"/[^/]*$", "", regex=True)), "TrafficSit"
    )


def _points(table: pd.DataFrame, road: str) -> tuple[Floats, Floats]:
    rows = table[table["road"] == road].sort_values("pace")
    return rows["pace"].to_numpy(), rows["g_km"].to_numpy()


def _starts(table: Table) -> Floats:
    """Patterns such as "TØ,3-4h,0-1km". Each value is the excess up to that distance."""
    pattern, grams = table.text("AmbientCondPattern"), np.zeros((_PARKED_HOURS, _DRIVEN_KM))
    parts = pattern.str.extract(r",\s*>?(\d+)(?:-\d+)?h,\s*>?(\d+)(?:-\d+)?km").astype(float)
    rows = pd.DataFrame({"hours": parts[0], "km": parts[1], "g": table.numbers("EFA_weighted")})
    rows = _distinct(
        table,
        rows.assign(AmbientCondPattern=pattern.str.partition(",")[2] if len(table) else ""),
        "AmbientCondPattern",
    )
    if len(rows) and len(rows) < (rows["hours"].max() + 1) * (rows["km"].max() + 1):
        raise table.source.error(
            f"{table.text('Component').iloc[0]} lacks some classes of hours parked or distance."
        )
    for hours, km, value in rows.sort_values(["hours", "km"])[["hours", "km", "g"]].to_numpy():
        grams[int(hours) :, int(km) :] = value
    return grams
