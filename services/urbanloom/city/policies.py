"""A policy closes some areas from a start hour for a duration. Tables of policies pass between services."""

import re
from collections.abc import Iterable

import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import Quantity

POLICY = ["areas", "start_hour", "duration_h"]
AREA_JOINER = "+"
MAX_POLICIES, MAX_RUNS = 200_000, 5000
CHECKS = (
    "verified",
    "entries_before",
    "entries_after",
    "held_trips",
    "stuck_after",
)  # Columns that are not KPIs.
# A KPI's column with these around its name holds its spread between seeds, or its level in the baseline.
NOISE, BASELINE = "{}_noise", "baseline_{}"


def split_areas(combination: str) -> list[str]:
    return [name.strip() for name in combination.split(AREA_JOINER) if name.strip()]


def join_areas(names: Iterable[str]) -> str:
    """One spelling for each set of areas: "2+10", never "10+2"."""

    def order(name: str) -> list[str]:
        return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]

    return AREA_JOINER.join(sorted(set(names), key=order))


def in_percent(kpi: str) -> str:
    """A KPI's name ends in its unit: co2_local_kg, and so co2_local_pct."""
    return f"{kpi.rpartition('_')[0]}_pct"


def policies_in(table: Table) -> pd.DataFrame:
    areas = [join_areas(split_areas(combination)) for combination in table.text("areas")]
    policies = pd.DataFrame({"areas": areas, "start_hour": table.numbers("start_hour")})
    policies["duration_h"] = _durations_h(table)
    valid = (
        (policies["areas"] != "")
        & policies["start_hour"].between(0, 48)
        & policies["duration_h"].between(0, 48, "right")
    )
    if not valid.all():
        raise table.error(
            int(valid.argmin()),
            "a policy needs areas, a start_hour of 0 to 48, and a duration_h above 0 and up to 48.",
        )
    return policies


def _durations_h(table: Table) -> Floats:
    column = table.find_quantity("duration_h", "duration") or table.require("duration_h")
    return table.quantity(column, Quantity("a duration", "h"), is_main=False)
