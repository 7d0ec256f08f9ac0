"""Simulated traffic beside counted traffic."""

import numpy as np
import pandas as pd

from urbanloom.geo.files import Kind, open_data
from urbanloom.geo.source import Source
from urbanloom.geo.tables import TABLE_KINDS, read_table
from urbanloom.mobility.formats.markup import number, read_tree, reading
from urbanloom.mobility.results.tally import Tally
from urbanloom.mobility.roads import Roads

_GOOD_GEH = 5


def read_counts(source: Source, roads: Roads) -> pd.DataFrame:
    """MATSim's counts, or a table with link, count and optionally hour. An hour of NaN is the whole day."""
    with open_data(source, (Kind.MARKUP, *TABLE_KINDS), "MATSim's counts or a table") as data:
        counts = _from_xml(source) if data.kind == Kind.MARKUP else _from_table(source)
    if not len(counts := counts.dropna(subset="counted")):
        raise source.error("it has no counts.")
    if (wrong := (counts["counted"] < 0) | (counts["hour"] < 0) | (counts["hour"] % 1 > 0)).any():
        raise source.error(
            "counts must be 0 or more, and hours whole, from 0.", f"link {counts['link'][wrong].iloc[0]}"
        )
    with reading(source):
        return counts.assign(position=[roads.find(link) for link in counts["link"]])


def compare_counts(counts: pd.DataFrame, tally: Tally, sample_share: float) -> tuple[pd.DataFrame, dict[str, float]]:
    """Each count with its simulated value, and a summary. Traffic past midnight counts in its hour of the clock."""
    cell = tally.cars["link"].astype(np.int64) * 24 + tally.cars["entered_s"] // 3600 % 24
    hourly = np.bincount(cell, minlength=24 * len(tally.roads)).reshape(-1, 24)[counts["position"]] / sample_share
    daily, hour = counts["hour"].isna(), counts["hour"].fillna(0).astype(int) % 24
    simulated, counted = np.where(daily, hourly.sum(axis=1), hourly[np.arange(len(hour)), hour]), counts["counted"]
    geh = np.sqrt(2 * (simulated - counted) ** 2 / np.maximum(simulated + counted, 1e-9)).mask(daily)
    summary = {"counts": len(counts), "links": counts["link"].nunique()}
    if counted.sum():
        summary["bias_pct"] = 100 * (simulated.sum() / counted.sum() - 1)
        summary["error_pct"] = 100 * (simulated - counted).abs().sum() / counted.sum()
    if not daily.all():
        summary["geh_under_5_share"] = (geh.dropna() < _GOOD_GEH).mean()
    return counts.drop(columns="position").assign(simulated=simulated, geh=geh), summary


def _from_table(source: Source) -> pd.DataFrame:
    table = read_table(source)
    if table.find("hour"):
        if np.nanmax(hour := table.numbers("hour"), initial=0) == 24 and 0 not in hour:
            raise source.error(
                "its hours end with 24, so they seem to count from 1. Count them from 0, for 00:00 to 01:00."
            )
    elif (again := table.text("link").duplicated()).any():
        raise table.error(
            int(again.argmax()),
            'an earlier row is for the same link. If they are hours, name their column: columns = { hour = "..." }.',
        )
    else:
        hour = np.full(len(table), np.nan)
    return pd.DataFrame({"link": table.text("link"), "hour": hour, "counted": table.numbers(source.column or "count")})


def _from_xml(source: Source) -> pd.DataFrame:
    tree = read_tree(source, "counts")
    with reading(source):
        rows = [
            (count.attrib["loc_id"], number(volume.attrib["h"]) - 1, number(volume.attrib["val"]))
            for count in tree.iter("count")
            for volume in count.iter("volume")
        ]
    return pd.DataFrame(rows, columns=["link", "hour", "counted"])
