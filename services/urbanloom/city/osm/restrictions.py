"""OpenStreetMap's turn restrictions for cars (OSM wiki, Relation:restriction).

A restriction names a movement: from one way, by a node or by other ways, to another way. A value
that begins with no_ bans that movement, and one that begins with only_ bans every other.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from urbanloom.arrays import offsets
from urbanloom.formats.osm.objects import OsmExtract, Query

# From the most specific to the most general.
_CAR_CLASSES = ("motorcar", "motor_vehicle", "vehicle")
_KEYS = (*(f"restriction:{vehicle}" for vehicle in _CAR_CLASSES), "restriction")
_CONDITIONAL_KEYS = tuple(f"{key}:conditional" for key in _KEYS)
_TIME_KEYS = ("hour_on", "day_on", "time")
QUERY = Query([*_KEYS, *_CONDITIONAL_KEYS], ["type", "except", *_TIME_KEYS])


class Step(NamedTuple):
    """The passage along one segment of a way."""

    segment: int  # The position of the segment's first vertex in OsmExtract.node.
    is_backward: bool


@dataclass(frozen=True)
class Restriction:
    """One movement that is banned or prescribed.

    Attributes:
        osm_id: Such as "relation/123". A relation with several from or to ways gives several.
        is_mandatory: Whether it is the only movement allowed, and not a banned one.
        from_way: A row of the extract's ways.
        via_node: The row of a node at which to show it on a map.
        steps: The last segment of the from way, any via ways, and the first segment of the to way.
        problem: Why it has no steps and cannot be applied, or "".
    """

    osm_id: str
    is_mandatory: bool
    from_way: int
    via_node: int
    steps: tuple[Step, ...] = ()
    problem: str = ""


def read_restrictions(extract: OsmExtract) -> list[Restriction]:
    """The restrictions that bind cars, from an extract whose relations were read with QUERY.

    Those that begin outside the extract, or ban a way out of it, are left out, since they change
    nothing within it.
    """
    relations = extract.relations
    members = relations.members
    rows: dict[tuple[int, str, str], list[int]] = {}
    for relation, role, kind, row in members[["relation", "role", "type", "row"]].to_numpy():
        rows.setdefault((relation, role, kind), []).append(row)

    ends = _WayEnds(extract)
    restrictions: list[Restriction] = []
    for relation, tags in enumerate(relations.tags.astype("str").to_dict("records")):
        value, is_timed = _value_for_cars(tags)
        if not value:
            continue
        roles = _Roles(
            from_ways=rows.get((relation, "from", "way"), []),
            via_nodes=rows.get((relation, "via", "node"), []),
            via_ways=rows.get((relation, "via", "way"), []),
            to_ways=rows.get((relation, "to", "way"), []),
        )
        osm_id = f"relation/{relations.ids[relation]}"
        restrictions.extend(_movements(osm_id, value, is_timed, roles, ends))
    return restrictions


class _Roles(NamedTuple):
    """A relation's members, as rows of the extract, with -1 for one that it lacks."""

    from_ways: list[int]
    via_nodes: list[int]
    via_ways: list[int]
    to_ways: list[int]


class _WayEnds:
    """Finds the steps that pass along ways from their ends."""

    def __init__(self, extract: OsmExtract) -> None:
        self._node = extract.node
        self._bounds = offsets(extract.way, len(extract.way_ids))

    def of(self, way: int) -> tuple[int, int]:
        """A way's first node and its last."""
        return int(self._node[self._bounds[way]]), int(self._node[self._bounds[way + 1] - 1])

    def steps_from(self, way: int, node: int) -> list[Step]:
        """Along a whole way from one of its ends. There are none if the node is not an end."""
        segments = range(self._bounds[way], self._bounds[way + 1] - 1)
        first, last = self.of(way)
        if node == first:
            return [Step(segment, False) for segment in segments]
        if node == last:
            return [Step(segment, True) for segment in reversed(segments)]
        return []

    def other_end(self, way: int, node: int) -> int:
        first, last = self.of(way)
        return last if node == first else first


def _value_for_cars(tags: Mapping[str, str]) -> tuple[str, bool]:
    """Such as "no_left_turn", or "" if cars are not bound; and whether it holds only at times."""
    relation_type, _, vehicle = tags["type"].partition(":")
    exempt = {value.strip() for value in tags["except"].split(";")}
    is_for_cars = vehicle in ("", *_CAR_CLASSES) and exempt.isdisjoint(_CAR_CLASSES)
    if relation_type != "restriction" or not is_for_cars:
        return "", False

    for key in (*_KEYS, *_CONDITIONAL_KEYS):
        value = tags[key].partition("@")[0].strip().lower()
        # A ban on turning at a red light closes no movement.
        if value in ("none", "give_way", "stop") or value.endswith("_on_red"):
            return "", False
        if value:
            return value, key in _CONDITIONAL_KEYS or any(tags[time] for time in _TIME_KEYS)
    return "", False


def _movements(
    osm_id: str, value: str, is_timed: bool, roles: _Roles, ends: _WayEnds
) -> Iterator[Restriction]:
    is_mandatory = value.startswith("only_")
    vias = roles.via_nodes + roles.via_ways
    if -1 in vias:
        return

    to_ways: list[int | None] = [*roles.to_ways] or [None]
    for from_way, to_way in product(roles.from_ways, to_ways):
        if from_way < 0 or (to_way == -1 and not is_mandatory):
            continue
        via_node = roles.via_nodes[0] if roles.via_nodes else ends.of(from_way)[1]
        restriction = Restriction(osm_id, is_mandatory, from_way, via_node)
        if is_timed:
            yield replace(restriction, problem="It holds only at certain times")
        elif not value.startswith(("no_", "only_")):
            yield replace(restriction, problem=f"Its value {value} is not known")
        elif to_way is None or not vias:
            yield replace(restriction, problem="It lacks a via or a to member")
        elif to_way < 0:
            yield replace(restriction, problem="The way that it prescribes is not in the extract")
        elif steps := _steps(from_way, to_way, roles, ends):
            yield replace(restriction, steps=steps)
        else:
            yield replace(restriction, problem="Its ways do not meet end to end")


def _steps(from_way: int, to_way: int, roles: _Roles, ends: _WayEnds) -> tuple[Step, ...]:
    """The movement's steps, or none if its members do not join up. Via ways may be in any order."""
    first, last = ends.of(from_way)
    for junction in (last, first):
        if roles.via_nodes and not roles.via_ways and roles.via_nodes != [junction]:
            continue
        steps = ends.steps_from(from_way, ends.other_end(from_way, junction))[-1:]
        node = junction
        remaining = list(roles.via_ways)
        while adjoining := [way for way in remaining if node in ends.of(way)]:
            remaining.remove(adjoining[0])
            steps += ends.steps_from(adjoining[0], node)
            node = ends.other_end(adjoining[0], node)
        leaving = ends.steps_from(to_way, node)[:1]
        if steps and leaving and not remaining:
            return (*steps, *leaving)
    return ()
