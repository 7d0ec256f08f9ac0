"""Writes MATSim plans, version 6. Arrow builds the text a column at a time, so no Python runs for each step."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from urbanloom.arrays import Bools, Floats, Ints, Records, ranges
from urbanloom.mobility.formats.markup import attribute, clock, escape, heading, write_gzipped
from urbanloom.mobility.formats.plans import TASTE
from urbanloom.mobility.network import Network
from urbanloom.mobility.population import UNROUTED, Population

_BATCH_PERSONS = 1000


def write_plans(population: Population, roads: Network, path: Path) -> Path:
    """Every plan that each person remembers, with its score."""
    return write_gzipped(path, _Writer(population, roads).pieces())


class _Writer:
    def __init__(self, population: Population, roads: Network) -> None:
        self._population = population
        self._roads = roads
        self._links, self._activities, self._modes, self._facilities = (
            pa.array(map(escape, names), pa.string())
            for names in (roads.ids, population.activities, population.modes, population.facilities)
        )

    def pieces(self) -> Iterator[str]:
        yield heading("population", "population_v6.dtd") + "<population>\n"
        for first in range(0, len(self._population), _BATCH_PERSONS):
            yield self._persons(first, min(first + _BATCH_PERSONS, len(self._population)))
        yield "</population>\n"

    def _persons(self, first: int, stop: int) -> str:
        population, plans, counts = (
            self._population,
            self._population.plans,
            self._population.plans.count[first:stop],
        )
        owner, slot = (
            np.repeat(np.arange(first, stop), counts),
            ranges(np.zeros(len(counts), int), counts),
        )
        length = plans.length[slot, owner]
        steps = plans.steps[np.repeat(slot, length), ranges(plans.row[owner], length)]
        has_trip = ranges(1 - length, length) < 0
        days = _grouped(
            _joined(self._activity_texts(steps), self._leg_texts(steps, has_trip)), length
        )
        selected = pc.if_else(slot == plans.selected[owner], "yes", "no")
        texts = _joined(
            "<plan",
            _stated("score", _numbers(plans.score[slot, owner])),
            _stated("selected", selected),
            ">\n",
            days,
            "</plan>\n",
        )
        return "".join(
            f'<person id="{escape(name)}"><attributes>{"".join(attribute(key, *own) for key, own in stated.items())}'
            f"</attributes>\n{text}</person>\n"
            for name, stated, text in zip(
                population.ids[first:stop],
                population.attributes[first:stop],
                _grouped(texts, counts).to_pylist(),
                strict=True,
            )
        )

    def _activity_texts(self, steps: Records) -> pa.Array:
        taste = _numbers(np.where(steps["taste"] != 0, steps["taste"], np.nan))
        opening, closing = attribute(TASTE, "|", "java.lang.Double").split("|")
        return _joined(
            "<activity",
            _stated("type", self._activities.take(steps["activity"])),
            _stated("link", self._links.take(steps["link"])),
            _stated(
                "facility",
                self._facilities.take(pa.array(steps["facility"], mask=steps["facility"] < 0)),
            ),
            _stated("x", _numbers(steps["x"])),
            _stated("y", _numbers(steps["y"])),
            _stated("end_time", _clocks(steps["end_s"])),
            _stated("max_dur", _clocks(steps["duration_s"])),
            _around(
                f"><attributes>{opening}", taste, f"{closing}</attributes></activity>\n"
            ).fill_null("/>\n"),
        )

    def _leg_texts(self, steps: Records, has_trip: Bools) -> pa.Array:
        is_routed, counts = steps["links"] != UNROUTED, np.maximum(steps["links"], 0) * has_trip
        links, drives = self._population.plans.routes[ranges(steps["route"], counts)], counts > 0
        start, end = steps["link"].copy(), np.roll(steps["link"], -1)
        start[drives], end[drives] = (
            links[(np.cumsum(counts) - counts)[drives]],
            links[np.cumsum(counts)[drives] - 1],
        )
        timed = _stated("trav_time", _clocks(steps["travel_s"]))
        mode = self._modes.take(pa.array(steps["mode"], mask=~has_trip))
        has_access = drives & ~np.isnan(steps["access_s"])
        has_egress = drives & ~np.isnan(steps["egress_s"])
        # MATSim needs the trip's mode on each leg of a trip that has several.
        opening, closing = attribute("routingMode", "|").split("|")
        routing_mode = _around(
            f"<attributes>{opening}",
            _only(mode, has_access | has_egress),
            f"{closing}</attributes>",
        )
        route = _joined(
            timed,
            ">",
            routing_mode,
            "<route",
            _stated("type", pc.if_else(drives, "links", "generic")),
            _stated("start_link", self._links.take(start)),
            _stated("end_link", self._links.take(end)),
            timed,
            _stated("distance", _numbers(steps["distance_m"])),
            ">",
            _grouped(self._links.take(links), counts, " "),
            "</route></leg>\n",
        )
        legs = _around("<leg", _stated("mode", mode), pc.if_else(is_routed, route, "/>\n"))
        if not (has_access | has_egress).any():
            return legs
        reached = np.roll(steps, -1)
        access = _joined(
            self._walk_texts(
                steps["access_s"],
                steps["access_m"],
                steps["link"],
                start,
                routing_mode,
            ),
            self._stage_texts(steps, start, mode),
        )
        egress = _joined(
            self._stage_texts(reached, end, mode),
            self._walk_texts(
                steps["egress_s"],
                steps["egress_m"],
                end,
                reached["link"],
                routing_mode,
            ),
        )
        return _joined(_only(access, has_access), legs, _only(egress, has_egress))

    def _walk_texts(
        self,
        walk_s: Floats,
        walk_m: Floats,
        start: Ints,
        end: Ints,
        routing_mode: pa.Array,
    ) -> pa.Array:
        timed = _stated("trav_time", _clocks(np.ceil(walk_s)))
        return _joined(
            '<leg mode="walk"',
            timed,
            ">",
            routing_mode,
            '<route type="generic"',
            _stated("start_link", self._links.take(start)),
            _stated("end_link", self._links.take(end)),
            timed,
            _stated("distance", _numbers(walk_m)),
            "></route></leg>\n",
        )

    def _stage_texts(self, places: Records, links: Ints, mode: pa.Array) -> pa.Array:
        """The activities at which walks between some places and their links meet the network."""
        x, y = self._roads.nearest_points(np.column_stack([places["x"], places["y"]]), links).T
        return _joined(
            _around('<activity type="', mode, ' interaction"'),
            _stated("link", self._links.take(links)),
            _stated("x", _numbers(x)),
            _stated("y", _numbers(y)),
            ' max_dur="00:00:00"/>\n',
        )


def _only(texts: pa.Array, kept: Bools) -> pa.Array:
    """Null where not kept."""
    return pc.if_else(kept, texts, None)


def _numbers(values: Floats) -> pa.Array:
    return pa.array(values, mask=~np.isfinite(values)).cast(pa.string())


def _clocks(times_s: Floats) -> pa.Array:
    encoded = pa.array(times_s, mask=np.isnan(times_s)).dictionary_encode()
    return pa.array(map(clock, encoded.dictionary.to_pylist()), pa.string()).take(encoded.indices)


def _around(before: str, values: pa.Array, after: str | pa.Array) -> pa.Array:
    """Null where the value is."""
    return pc.binary_join_element_wise(before, values, after, "")


def _stated(name: str, values: pa.Array) -> pa.Array:
    return _around(f' {name}="', values, '"')


def _joined(*parts: str | pa.Array) -> pa.Array:
    """Nulls are left out."""
    return pc.binary_join_element_wise(*parts, "", null_handling="replace")


def _grouped(texts: pa.Array, counts: Records, separator: str = "") -> pa.Array:
    return pc.binary_join(
        pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)), texts), separator
    )
