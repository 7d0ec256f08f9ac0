"""The change in traffic on each section of street, from two runs' links."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
import shapely

from urbanloom.arrays import Floats, Ints
from urbanloom.city.roads import roads_of_layer
from urbanloom.formats.source import Source
from urbanloom.formats.tables.features import Features, features_of
from urbanloom.formats.tables.reading import read_table
from urbanloom.formats.tables.table import Table
from urbanloom.impact.comparison import real_change
from urbanloom.impact.streets import Sections, sections_of
from urbanloom.spatial.crs import metric_crs

# A change in traffic counts only if it is this share of today's, which is about 0.4 dB.
_LEAST_SHARE = 0.1
_Z_95 = 1.96


@dataclass(frozen=True, eq=False)
class TrafficChange:
    """Vehicles a day in both directions on each section. NaN where a run lacks the section."""

    today: Floats
    change: Floats
    margin: Floats  # Half the width of the change's 95% interval.

    def real(self, least_change: float) -> Floats:
        """The change where it is beyond chance and large enough to matter, and otherwise 0."""
        least_changes = np.maximum(least_change, _LEAST_SHARE * self.today)
        return real_change(self.change, self.margin, least_changes)


def read_links(source: Source) -> Features | None:
    """A run's links, or None if its network does not say where on Earth it lies."""
    table = read_table(source)
    is_nowhere = hasattr(table.frame, "crs") and table.frame.crs is None
    if is_nowhere and not source.crs:
        return None
    return features_of(table, allow_strays=True).require("lines")


def compare_traffic(
    todays_runs: Sequence[Features | None], later_runs: Sequence[Source | None]
) -> tuple[Sections | None, list[TrafficChange | None]]:
    """The sections of all the runs' networks, and how each run's traffic on them changes.

    Args:
        todays_runs: Links with the columns link and vehicles_per_day, and optionally name,
            osm_id, highway, tunnel and bridge. None where a run gave none.
        later_runs: For each of those, the same links with the scenario, optionally with a column
            vehicles_margin. Without it, the two runs are taken as independent samples.
    """
    networks = [links for links in todays_runs if links is not None]
    if not networks:
        return None, [None for _ in todays_runs]
    crs = metric_crs(shapely.get_coordinates(networks[0].geometry), networks[0].crs)
    lines = np.concatenate([links.to(crs) for links in networks])
    columns = pd.concat([roads_of_layer(links).table for links in networks])
    sections, section = sections_of(lines, crs, columns)

    changes: list[TrafficChange | None] = []
    first_link = 0
    for today, after in zip(todays_runs, later_runs, strict=True):
        link_count = len(today.table) if today else 0
        run_section = section[first_link : first_link + link_count]
        first_link += link_count
        if today is None or after is None:
            changes.append(None)
        else:
            changes.append(_compare(today.table, read_table(after), run_section, sections))
    return sections, changes


def _compare(today: Table, after: Table, section: Ints, sections: Sections) -> TrafficChange:
    if today.text("link").tolist() != after.text("link").tolist():
        raise after.source.error("its links are not those of today's run, in the same order.")
    link_counts = np.bincount(section, minlength=len(sections))
    other = sections.other_carriageways(link_counts == 1)

    def both_ways(flows: Floats) -> Floats:
        totals = np.bincount(section, flows, len(sections))
        totals += np.where(other >= 0, totals[other], 0)
        return np.where(link_counts > 0, totals, np.nan)

    todays_flows = _flows(today)
    if after.find("vehicles_margin"):
        margins = np.nan_to_num(after.numbers("vehicles_margin"))
    else:
        margins = _Z_95 * np.sqrt(_sampling_variance(today) + _sampling_variance(after))
    return TrafficChange(
        today=both_ways(todays_flows),
        change=both_ways(_flows(after) - todays_flows),
        # Trips go there and back, so the errors of the two directions add up.
        margin=both_ways(margins),
    )


def _sampling_variance(table: Table) -> Floats:
    """That of each flow which is scaled up from a Poisson count of simulated cars, or else 0."""
    if not table.find("entered"):
        return np.zeros(len(table))
    simulated_cars = np.fmax(table.numbers("entered"), 1)
    return np.asarray(_flows(table) ** 2 / simulated_cars)


def _flows(table: Table) -> Floats:
    flows = table.numbers("vehicles_per_day")
    if np.isnan(flows).any():
        raise table.error(int(np.isnan(flows).argmax()), "it has no vehicles_per_day.")
    return flows
