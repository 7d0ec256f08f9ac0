"""Writes MATSim's plans, version 6.

Arrow builds the text a column at a time, so that no Python runs for each step. In these columns,
a null stands for text that is left out.
"""

from collections.abc import Iterable, Iterator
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


def write_plans(population: Population, network: Network, path: Path) -> Path:
    """Write every plan that each person remembers, with its score, as gzipped XML."""
    return write_gzipped(path, _PlansWriter(population, network).pieces())


class _PlansWriter:
    def __init__(self, population: Population, network: Network) -> None:
        self._population = population
        self._network = network
        self._link_ids = _escaped(network.ids)
        self._activities = _escaped(population.activities)
        self._modes = _escaped(population.modes)
        self._facilities = _escaped(population.facilities)

    def pieces(self) -> Iterator[str]:
        yield heading("population", "population_v6.dtd") + "<population>\n"
        for first in range(0, len(self._population), _BATCH_PERSONS):
            stop = min(first + _BATCH_PERSONS, len(self._population))
            yield "".join(self._persons(first, stop))
        yield "</population>\n"

    def _persons(self, first: int, stop: int) -> Iterator[str]:
        ids = self._population.ids[first:stop]
        attributes = self._population.attributes[first:stop]
        plans = self._plans(np.arange(first, stop)).to_pylist()

        for person_id, stated, plans_xml in zip(ids, attributes, plans, strict=True):
            attributes_xml = "".join([attribute(name, *value) for name, value in stated.items()])
            yield (
                f'<person id="{escape(person_id)}"><attributes>{attributes_xml}</attributes>\n'
                f"{plans_xml}</person>\n"
            )

    def _plans(self, persons: Ints) -> pa.Array:
        """For each person, the text of all their plans."""
        plans = self._population.plans
        plan_counts = plans.count[persons]
        person = np.repeat(persons, plan_counts)
        slot = ranges(np.zeros(len(persons), int), plan_counts)

        length = plans.length[slot, person]
        steps = plans.steps[np.repeat(slot, length), ranges(plans.row[person], length)]
        has_trip = np.ones(len(steps), bool)
        has_trip[np.cumsum(length) - 1] = False  # No trip leaves a plan's last activity.
        steps_xml = _joined(self._activity_elements(steps), self._trips(steps, has_trip))

        plans_xml = _joined(
            "<plan",
            _key_value("score", _numbers(plans.score[slot, person])),
            _key_value("selected", pc.if_else(slot == plans.selected[person], "yes", "no")),
            ">\n",
            _join_groups(steps_xml, length),
            "</plan>\n",
        )
        return _join_groups(plans_xml, plan_counts)

    def _activity_elements(self, steps: Records) -> pa.Array:
        facility = self._facilities.take(pa.array(steps["facility"], mask=steps["facility"] < 0))
        taste = _numbers(np.where(steps["taste"] != 0, steps["taste"], np.nan))
        taste_xml = _attributes_element(TASTE, taste, "java.lang.Double")
        return _joined(
            "<activity",
            _key_value("type", self._activities.take(steps["activity"])),
            self._link("link", steps["link"]),
            _key_value("facility", facility),
            _key_value("x", _numbers(steps["x"])),
            _key_value("y", _numbers(steps["y"])),
            _key_value("end_time", _clocks(steps["end_s"])),
            _key_value("max_dur", _clocks(steps["duration_s"])),
            _around(">", taste_xml, "</activity>\n").fill_null("/>\n"),
        )

    def _trips(self, steps: Records, has_trip: Bools) -> pa.Array:
        """Each step's main leg, with any walks to it and from it."""
        link_counts = np.where(has_trip, np.maximum(steps["links"], 0), 0)
        links = self._population.plans.routes[ranges(steps["route"], link_counts)]
        on_network = link_counts > 0
        route_stop = np.cumsum(link_counts)[on_network]

        start_link = steps["link"].copy()
        start_link[on_network] = links[route_stop - link_counts[on_network]]
        end_link = np.roll(steps["link"], -1)
        end_link[on_network] = links[route_stop - 1]

        has_access = on_network & ~np.isnan(steps["access_s"])
        has_egress = on_network & ~np.isnan(steps["egress_s"])
        has_walk = has_access | has_egress
        mode = self._modes.take(pa.array(steps["mode"], mask=~has_trip))
        # MATSim needs the trip's mode on each leg of a trip that has several.
        routing_mode = _attributes_element("routingMode", _only(mode, has_walk))

        routed_leg = self._leg_body(
            route_type=pc.if_else(on_network, "links", "generic"),
            start_link=start_link,
            end_link=end_link,
            travel_s=steps["travel_s"],
            distance_m=steps["distance_m"],
            routing_mode=routing_mode,
            link_ids=_join_groups(self._link_ids.take(links), link_counts, " "),
        )
        body = pc.if_else(steps["links"] != UNROUTED, routed_leg, "/>\n")
        main_leg = _around("<leg", _key_value("mode", mode), body)
        if not has_walk.any():
            return main_leg

        next_steps = np.roll(steps, -1)
        access_walk = self._walks(
            steps["link"], start_link, steps["access_s"], steps["access_m"], routing_mode
        )
        egress_walk = self._walks(
            end_link, next_steps["link"], steps["egress_s"], steps["egress_m"], routing_mode
        )
        access = _joined(access_walk, self._stages(steps, start_link, mode))
        egress = _joined(self._stages(next_steps, end_link, mode), egress_walk)
        return _joined(_only(access, has_access), main_leg, _only(egress, has_egress))

    def _walks(
        self,
        start_link: Ints,
        end_link: Ints,
        walk_s: Floats,
        walk_m: Floats,
        routing_mode: pa.Array,
    ) -> pa.Array:
        route_type = pa.scalar("generic")
        travel_s = np.ceil(walk_s)
        body = self._leg_body(route_type, start_link, end_link, travel_s, walk_m, routing_mode)
        return _joined('<leg mode="walk"', body)

    def _leg_body(
        self,
        route_type: pa.Array,
        start_link: Ints,
        end_link: Ints,
        travel_s: Floats,
        distance_m: Floats,
        routing_mode: pa.Array,
        link_ids: pa.Array | str = "",
    ) -> pa.Array:
        """All of a routed leg's element that follows its mode."""
        travel_time = _key_value("trav_time", _clocks(travel_s))
        return _joined(
            travel_time,
            ">",
            routing_mode,
            "<route",
            _key_value("type", route_type),
            self._link("start_link", start_link),
            self._link("end_link", end_link),
            travel_time,
            _key_value("distance", _numbers(distance_m)),
            ">",
            link_ids,
            "</route></leg>\n",
        )

    def _stages(self, places: Records, links: Ints, mode: pa.Array) -> pa.Array:
        """The activities at which the walks between some places and links meet the network."""
        x, y = self._network.nearest_points(np.column_stack([places["x"], places["y"]]), links).T
        return _joined(
            _around('<activity type="', mode, ' interaction"'),
            self._link("link", links),
            _key_value("x", _numbers(x)),
            _key_value("y", _numbers(y)),
            ' max_dur="00:00:00"/>\n',
        )

    def _link(self, key: str, links: Ints) -> pa.Array:
        return _key_value(key, self._link_ids.take(links))


def _escaped(names: Iterable[str]) -> pa.Array:
    return pa.array(map(escape, names), pa.string())


def _numbers(values: Floats) -> pa.Array:
    return pa.array(values, mask=~np.isfinite(values)).cast(pa.string())


def _clocks(times_s: Floats) -> pa.Array:
    """Times as HH:MM:SS. Each distinct time is formatted only once."""
    encoded = pa.array(times_s, mask=np.isnan(times_s)).dictionary_encode()
    distinct = pa.array(map(clock, encoded.dictionary.to_pylist()), pa.string())
    return distinct.take(encoded.indices)


def _only(texts: pa.Array, is_kept: Bools) -> pa.Array:
    return pc.if_else(is_kept, texts, None)


def _around(before: str, values: pa.Array, after: str | pa.Array) -> pa.Array:
    """Each value between two texts, or null where the value is null."""
    return pc.binary_join_element_wise(before, values, after, "")


def _key_value(key: str, values: pa.Array) -> pa.Array:
    return _around(f' {key}="', values, '"')


def _attributes_element(
    name: str, values: pa.Array, java_class: str = "java.lang.String"
) -> pa.Array:
    opening = f'<attributes><attribute name="{name}" class="{java_class}">'
    return _around(opening, values, "</attribute></attributes>")


def _joined(*parts: str | pa.Array) -> pa.Array:
    """The parts side by side, without those that are null."""
    return pc.binary_join_element_wise(*parts, "", null_handling="replace")


def _join_groups(texts: pa.Array, counts: Ints, separator: str = "") -> pa.Array:
    """Join each run of so many texts into one."""
    groups = pa.ListArray.from_arrays(np.append(0, np.cumsum(counts)), texts)
    return pc.binary_join(groups, separator)
