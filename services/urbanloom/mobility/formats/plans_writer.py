"""Writes MATSim plans, version 6."""

import math
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from urbanloom.geo.arrays import Records, ranges
from urbanloom.mobility.formats.markup import attribute, clock, escape, heading, write_gzipped
from urbanloom.mobility.formats.plans import TASTE
from urbanloom.mobility.population import UNROUTED, Population
from urbanloom.mobility.roads import Roads

_BATCH_PERSONS = 1000


def write_plans(population: Population, roads: Roads, path: Path) -> Path:
    """Every plan that each person remembers, with its score."""
    return write_gzipped(path, _Writer(population, roads).pieces())


class _Writer:
    def __init__(self, population: Population, roads: Roads) -> None:
        self._population = population
        names = (roads.ids, population.activities, population.modes, population.facilities)
        self._links, self._activities, self._modes, self._facilities = (list(map(escape, some)) for some in names)
        self._link_array = pa.array(self._links, pa.string())

    def pieces(self) -> Iterator[str]:
        yield heading("population", "population_v6.dtd") + "<population>\n"
        for first in range(0, len(self._population), _BATCH_PERSONS):
            yield "".join(self._persons(first, min(first + _BATCH_PERSONS, len(self._population))))
        yield "</population>\n"

    def _persons(self, first: int, stop: int) -> Iterator[str]:
        population, plans = self._population, self._population.plans
        owner = np.repeat(np.arange(first, stop), plans.count[first:stop])
        slot = ranges(np.zeros(stop - first, int), plans.count[first:stop])
        length = plans.length[slot, owner]
        steps = plans.steps[np.repeat(slot, length), ranges(plans.row[owner], length)]
        written = zip(self._activity_texts(steps), self._leg_texts(steps), strict=True)
        for person, number, count in zip(owner.tolist(), slot.tolist(), length.tolist(), strict=True):
            if number == 0:
                stated = "".join(attribute(name, *value) for name, value in population.attributes[person].items())
                yield f'<person id="{escape(population.ids[person])}"><attributes>{stated}</attributes>\n'
            score = plans.score[number, person]
            scored = "" if math.isnan(score) else f' score="{score}"'
            yield f'<plan{scored} selected="{"yes" if number == plans.selected[person] else "no"}">\n'
            for position in range(count):
                activity, leg = next(written)
                yield activity + leg if position < count - 1 else activity
            yield "</plan>\n" if number < plans.count[person] - 1 else "</plan></person>\n"

    def _activity_texts(self, steps: Records) -> Iterator[str]:
        columns = steps[["activity", "link", "facility", "x", "y", "end_s", "duration_s", "taste"]].tolist()
        for activity, link, facility, x, y, end_s, duration_s, taste in columns:
            text = f'<activity type="{self._activities[activity]}" link="{self._links[link]}" x="{x}" y="{y}"'
            if facility >= 0:
                text += f' facility="{self._facilities[facility]}"'
            if not math.isnan(end_s):
                text += f' end_time="{clock(end_s)}"'
            if not math.isnan(duration_s):
                text += f' max_dur="{clock(duration_s)}"'
            liked = attribute(TASTE, taste, "java.lang.Double") if taste else ""
            yield f"{text}><attributes>{liked}</attributes></activity>\n" if liked else f"{text}/>\n"

    def _leg_texts(self, steps: Records) -> Iterator[str]:
        counts = np.maximum(steps["links"], 0)
        links = self._population.plans.routes[ranges(steps["route"], counts)]
        bounds = np.append(0, np.cumsum(counts))
        texts = pc.binary_join(pa.ListArray.from_arrays(bounds, self._link_array.take(links)), " ").to_pylist()
        start, end = steps["link"].copy(), np.roll(steps["link"], -1)
        start[counts > 0], end[counts > 0] = links[bounds[:-1][counts > 0]], links[bounds[1:][counts > 0] - 1]
        columns = steps[["mode", "links", "travel_s", "distance_m"]].tolist()
        for (mode, count, travel_s, distance_m), text, tail, head in zip(columns, texts, start, end, strict=True):
            if count == UNROUTED:
                yield f'<leg mode="{self._modes[mode]}"/>\n' if self._modes else ""
                continue
            timed = "" if math.isnan(travel_s) else f' trav_time="{clock(travel_s)}"'
            measured = "" if math.isnan(distance_m) else f' distance="{distance_m}"'
            yield (
                f'<leg mode="{self._modes[mode]}"{timed}><route type="{"links" if count else "generic"}" '
                f'start_link="{self._links[tail]}" end_link="{self._links[head]}"{timed}{measured}>'
                f"{text}</route></leg>\n"
            )
