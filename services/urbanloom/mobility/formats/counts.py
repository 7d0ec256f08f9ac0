"""Counted cars, from MATSim's counts of version 1 or 2, or from a table."""

from xml.etree.ElementTree import Element

import numpy as np
import pandas as pd

from urbanloom.arrays import Floats
from urbanloom.city.traffic import DAILY_TRAFFIC, HOURLY_TRAFFIC
from urbanloom.errors import some
from urbanloom.formats.files import Kind, open_data
from urbanloom.formats.source import Source
from urbanloom.formats.tables.reading import TABLE_KINDS, read_table
from urbanloom.formats.tables.table import Table
from urbanloom.mobility.formats.markup import number, read_tree, reading, seconds
from urbanloom.mobility.network import CAR, Network

HOUR_S = 3600.0
DAY_S = 86_400
_COLUMNS = ["link", "start_s", "duration_s", "counted"]
# Rows that differ in these are counts of the same traffic, on other days or by other counters.
_REPEATS = ("date", "day", "year", "station")


def read_counts(source: Source, roads: Network) -> pd.DataFrame:
    """A row for each count: link, its position in the network, start_s, duration_s and counted."""
    with open_data(source, (Kind.MARKUP, *TABLE_KINDS), "MATSim's counts or a table") as data:
        counts = _from_xml(source) if data.kind == Kind.MARKUP else _from_table(source)
    counts = counts.dropna(subset="counted")
    if not len(counts):
        raise source.error("it has no counts.")
    with reading(source):
        return counts.assign(position=[roads.find(link) for link in counts["link"]])


def _from_table(source: Source) -> pd.DataFrame:
    table = read_table(source)
    name = source.column or "count"
    column = table.find_quantity(name) or table.require(name)
    is_hourly = bool(table.find("hour"))
    counts = pd.DataFrame(
        {
            "link": table.text("link"),
            "start_s": _starts_s(table) if is_hourly else 0,
            "duration_s": HOUR_S if is_hourly else DAY_S,
            "counted": table.quantity(column, HOURLY_TRAFFIC if is_hourly else DAILY_TRAFFIC),
        },
    )
    if is_hourly:
        _refuse_groups(table, counts, column)
    elif (again := counts["link"].duplicated()).any():
        raise table.error(
            int(again.argmax()),
            'an earlier row is for the same link. If they are hours, name their column: columns = { hour = "..." }.',
        )
    return counts


def _starts_s(table: Table) -> Floats:
    """Hours are whole numbers from 0, or times of day such as 07:00."""
    texts = table.text("hour")
    if texts.str.fullmatch(r"\d?\d:\d\d(:\d\d)?").all():
        hours = texts.map(seconds).to_numpy() / HOUR_S
    else:
        hours = table.numbers("hour")
    if (wrong := ~(hours >= 0) | (hours % 1 > 0)).any():
        raise table.error(int(wrong.argmax()), "its hour must be a whole one, from 0.")
    if hours.max() == 24 and 0 not in hours:
        raise table.source.error(
            "its hours end with 24, so they seem to count from 1. Count them from 0, for 00:00 to 01:00.",
        )
    return np.asarray(hours * HOUR_S)


def _refuse_groups(table: Table, counts: pd.DataFrame, count_column: str) -> None:
    """Rows for one link and hour may be kinds of vehicle or directions, which cannot each be right."""
    keys = counts[["link", "start_s"]].assign(
        **{name: table.text(name) for name in _REPEATS if table.find(name)},
    )
    again = keys.duplicated()
    if not again.any():
        return
    same = (keys == keys[again].iloc[0]).all(axis=1)
    rows = table.frame[same].drop(columns=count_column).astype("str")
    differing = [name for name, cells in rows.items() if cells.nunique() > 1]
    advice = "Add them up, or remove one."
    if differing:
        name = differing[0]
        example = f'keep = {{ "{name}" = ["{rows[name].iloc[0]}"] }}'
        advice = f"They differ in the column {name}. Pick one, as in {example}."
    raise table.error(
        int(again.argmax()),
        f"an earlier row is for the same link and hour. {advice}",
    )


def _from_xml(source: Source) -> pd.DataFrame:
    tree = read_tree(source, "counts")
    with reading(source):
        rows = [
            (count.attrib["loc_id"], _hour_start_s(volume), HOUR_S, number(volume.attrib["val"]))
            for count in tree.iter("count")
            for volume in count.iter("volume")
        ]
        others = []
        for location in tree.iter("location"):
            for measurements in location.iter("measurements"):
                kind = _kind_of(location, measurements)
                if kind == ("volumes", CAR, "link"):
                    rows += _volumes(location.attrib["refId"], measurements)
                else:
                    others.append("{} of {} at a {}".format(*kind))
    if others and not rows:
        raise source.error(
            f"it holds {some(dict.fromkeys(others))}, but only volumes of car at a link are compared.",
        )
    counts = pd.DataFrame(rows, columns=_COLUMNS).astype({"counted": float})
    if (negative := counts["counted"] < 0).any():
        raise source.error("a count must be 0 or more.", f"link {counts['link'][negative].iloc[0]}")
    return counts


def _hour_start_s(volume: Element) -> float:
    hour = number(volume.attrib["h"])
    if hour < 1 or hour % 1:
        raise ValueError(
            f"h is {hour:g}, but hours are whole and count from 1, for 00:00 to 01:00.",
        )
    return (hour - 1) * HOUR_S


def _kind_of(location: Element, measurements: Element) -> tuple[str, str, str]:
    place = location.get("refType", "link").lower()
    return measurements.attrib["type"], measurements.attrib["networkMode"], place


def _volumes(link: str, measurements: Element) -> list[tuple[str, float, float, float]]:
    """Shorter intervals that fill an hour of the clock are added up, since GEH is for hours."""
    interval_s = number(measurements.attrib["interval"])
    if not 0 < interval_s <= DAY_S:
        raise ValueError(
            f"link {link} has an interval of {interval_s:g} s, but a run covers one day.",
        )
    by_hour: dict[float, dict[float, float]] = {}
    for value in measurements.iter("value"):
        start_s = number(value.attrib["t"])
        by_hour.setdefault(start_s - start_s % HOUR_S, {})[start_s] = number(value.attrib["val"])
    rows = []
    for hour_s, volumes in by_hour.items():
        if hour_s in volumes and len(volumes) * interval_s == HOUR_S:
            rows.append((link, hour_s, HOUR_S, sum(volumes.values())))
        else:
            rows += [(link, start_s, interval_s, volume) for start_s, volume in volumes.items()]
    return rows
