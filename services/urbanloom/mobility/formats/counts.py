"""Reads traffic counts, from MATSim's counts of version 1 or 2, or from a table."""

from typing import NamedTuple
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
# Rows that differ in these columns count the same traffic, on other days or by other counters.
_REPEAT_COLUMNS = ("date", "day", "year", "station")


class _Count(NamedTuple):
    link: str
    start_s: float
    duration_s: float
    counted: float  # Cars.


def read_counts(source: Source, network: Network) -> pd.DataFrame:
    """A row for each count: link, start_s, duration_s, counted, and the link's position."""
    with open_data(source, (Kind.MARKUP, *TABLE_KINDS), "MATSim's counts or a table") as data:
        counts = _from_xml(source) if data.kind == Kind.MARKUP else _from_table(read_table(source))

    counts = counts.dropna(subset="counted")
    if counts.empty:
        raise source.error("it has no counts.")
    with reading(source):
        return counts.assign(position=[network.find(link) for link in counts["link"]])


def _from_table(table: Table) -> pd.DataFrame:
    name = table.source.column or "count"
    count_column = table.find_quantity(name) or table.require(name)
    counts = pd.DataFrame({"link": table.text("link")})

    if table.find("hour"):
        counts["start_s"] = _hour_starts_s(table)
        counts["duration_s"] = HOUR_S
        counts["counted"] = table.quantity(count_column, HOURLY_TRAFFIC)
        _refuse_repeated_hours(table, counts, count_column)
        return counts

    counts["start_s"] = 0
    counts["duration_s"] = DAY_S
    counts["counted"] = table.quantity(count_column, DAILY_TRAFFIC)
    is_repeat = counts["link"].duplicated()
    if is_repeat.any():
        raise table.error(
            int(is_repeat.argmax()),
            "an earlier row is for the same link. If they are hours, name their column: "
            'columns = { hour = "..." }.',
        )
    return counts


def _hour_starts_s(table: Table) -> Floats:
    """Hours are whole numbers from 0, or times of day such as 07:00."""
    texts = table.text("hour")
    if texts.str.fullmatch(r"\d?\d:\d\d(:\d\d)?").all():
        hours = texts.map(seconds).to_numpy() / HOUR_S
    else:
        hours = table.numbers("hour")

    is_wrong = np.isnan(hours) | (hours < 0) | (hours % 1 > 0)
    if is_wrong.any():
        raise table.error(int(is_wrong.argmax()), "its hour must be a whole one, from 0.")
    if hours.max() == 24 and 0 not in hours:
        raise table.source.error(
            "its hours end with 24, so they seem to count from 1. Count them from 0, for 00:00 "
            "to 01:00."
        )
    return np.asarray(hours * HOUR_S)


def _refuse_repeated_hours(table: Table, counts: pd.DataFrame, count_column: str) -> None:
    """Rows for one link and hour may be for kinds of vehicle or for directions.

    They cannot then each be the link's whole traffic.
    """
    repeats = {name: table.text(name) for name in _REPEAT_COLUMNS if table.find(name)}
    keys = counts[["link", "start_s"]].assign(**repeats)
    is_repeat = keys.duplicated()
    if not is_repeat.any():
        return

    first_repeat = int(is_repeat.argmax())
    has_same_key = (keys == keys.iloc[first_repeat]).all(axis=1)
    rows = table.frame[has_same_key].drop(columns=count_column).astype("str")
    differing = [name for name, cells in rows.items() if cells.nunique() > 1]

    advice = "Add them up, or remove one."
    if differing:
        name = differing[0]
        example = f'keep = {{ "{name}" = ["{rows[name].iloc[0]}"] }}'
        advice = f"They differ in the column {name}. Pick one, as in {example}."
    raise table.error(first_repeat, f"an earlier row is for the same link and hour. {advice}")


def _from_xml(source: Source) -> pd.DataFrame:
    tree = read_tree(source, "counts")
    with reading(source):
        rows = _counts_of_version_1(tree)
        newer_rows, other_kinds = _counts_of_version_2(tree)
    rows += newer_rows
    if other_kinds and not rows:
        raise source.error(
            f"it holds {some(dict.fromkeys(other_kinds))}, but only volumes of car at a link are "
            "compared."
        )

    counts = pd.DataFrame(rows, columns=_Count._fields).astype({"counted": float})
    negative_links = counts["link"][counts["counted"] < 0]
    if len(negative_links):
        raise source.error("a count must be 0 or more.", f"link {negative_links.iloc[0]}")
    return counts


def _counts_of_version_1(tree: Element) -> list[_Count]:
    rows = []
    for station in tree.iter("count"):
        for volume in station.iter("volume"):
            link = station.attrib["loc_id"]
            hour = number(volume.attrib["h"])
            if hour < 1 or hour % 1:
                raise ValueError(
                    f"h is {hour:g}, but hours are whole and count from 1, for 00:00 to 01:00."
                )
            rows.append(_Count(link, (hour - 1) * HOUR_S, HOUR_S, number(volume.attrib["val"])))
    return rows


def _counts_of_version_2(tree: Element) -> tuple[list[_Count], list[str]]:
    """The volumes of cars at links, and a description of each other kind of measurement."""
    rows = []
    other_kinds = []
    for location in tree.iter("location"):
        place = location.get("refType", "link").lower()
        for measurements in location.iter("measurements"):
            quantity = measurements.attrib["type"]
            mode = measurements.attrib["networkMode"]
            if quantity == "volumes" and mode == CAR and place == "link":
                rows += _volumes(location.attrib["refId"], measurements)
            else:
                other_kinds.append(f"{quantity} of {mode} at a {place}")
    return rows, other_kinds


def _volumes(link: str, measurements: Element) -> list[_Count]:
    """Shorter intervals that fill an hour of the clock are added up, since GEH is for hours."""
    interval_s = number(measurements.attrib["interval"])
    if not 0 < interval_s <= DAY_S:
        raise ValueError(
            f"link {link} has an interval of {interval_s:g} s, but a run covers one day."
        )

    by_hour: dict[float, dict[float, float]] = {}
    for value in measurements.iter("value"):
        start_s = number(value.attrib["t"])
        hour_start_s = start_s - start_s % HOUR_S
        by_hour.setdefault(hour_start_s, {})[start_s] = number(value.attrib["val"])

    rows = []
    for hour_start_s, volumes in by_hour.items():
        fills_hour = hour_start_s in volumes and len(volumes) * interval_s == HOUR_S
        if fills_hour:
            rows.append(_Count(link, hour_start_s, HOUR_S, sum(volumes.values())))
        else:
            rows += [_Count(link, start_s, interval_s, cars) for start_s, cars in volumes.items()]
    return rows
