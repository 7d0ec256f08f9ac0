"""Policies, each of which closes some areas from a start hour for a duration.

Tables of them pass between the mobility and surrogate services, which share these column names.
"""

import re
from collections.abc import Iterable

import pandas as pd

from urbanloom.formats.tables.table import Table
from urbanloom.formats.units import Quantity

POLICY = ["areas", "start_hour", "duration_h"]
AREA_JOINER = "+"
MAX_POLICIES = 200_000
MAX_RUNS = 5000
# The columns of a sweep's runs that tell whether its closure worked. They are not KPIs.
CHECKS = ("verified", "entries_before", "entries_after", "held_trips", "stuck_after")
NOISE = "{}_noise"  # The column of a KPI's standard deviation between seeds.
BASELINE = "baseline_{}"  # The column of a KPI's level without any closure.
_MOST_HOURS = 48


def split_areas(combination: str) -> list[str]:
    """The names in a combination such as "1+4"."""
    return [name.strip() for name in combination.split(AREA_JOINER) if name.strip()]


def join_areas(names: Iterable[str]) -> str:
    """The one spelling of a set of areas. Numbers go by value: "2+10", never "10+2"."""
    return AREA_JOINER.join(sorted(set(names), key=_natural_order))


def _natural_order(name: str) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", name)]


def in_percent(kpi: str) -> str:
    """The name of a KPI's change in percent, such as co2_local_pct for co2_local_kg."""
    name, _, _unit = kpi.rpartition("_")
    return f"{name}_pct"


def policies_in(table: Table) -> pd.DataFrame:
    """A table's columns areas, start_hour and duration_h, checked and in one spelling."""
    areas = [join_areas(split_areas(combination)) for combination in table.text("areas")]
    start_hour = table.numbers("start_hour")
    column = table.find_quantity("duration_h", "duration") or table.require("duration_h")
    duration_h = table.quantity(column, Quantity("a duration", "h"), is_main=False)
    policies = pd.DataFrame({"areas": areas, "start_hour": start_hour, "duration_h": duration_h})

    has_areas = policies["areas"] != ""
    has_start = policies["start_hour"].between(0, _MOST_HOURS)
    has_duration = policies["duration_h"].between(0, _MOST_HOURS, inclusive="right")
    is_valid = has_areas & has_start & has_duration
    if not is_valid.all():
        raise table.error(
            int(is_valid.argmin()),
            f"a policy needs areas, a start_hour of 0 to {_MOST_HOURS}, and a duration_h above 0 "
            f"and up to {_MOST_HOURS}.",
        )
    return policies
