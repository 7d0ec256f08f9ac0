"""MATSim's queue model. Each second, cars set out, then cross nodes, then move along links.

A link is looked at only while a car on it is due to move, so quiet links and hours cost nothing.
"""

from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Ints, Records
from urbanloom.mobility.closures import opens_at
from urbanloom.mobility.day import NEVER
from urbanloom.mobility.engine import random_streams
from urbanloom.mobility.engine.agents import Journal, await_road, go_on
from urbanloom.mobility.engine.kernels import inlined, kernel
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import Plans
from urbanloom.routing.paths import pop_nearest

_NOBODY = -1
# A link's three lines of cars: those that drive along it, are let through to the node, or want to start on it.
_DRIVING, _BUFFER, _WAITING = range(3)
_LINE = np.dtype([("first", "i4"), ("last", "i4"), ("size", "i4")])
_LINK = np.dtype(
    [
        ("free_s", "f8"),
        ("flow", "f8"),  # Cars a second.
        ("credit", "f8"),  # A car may pass while this is above 0, and takes 1.
        ("storage", "f8"),
        ("accrued_s", "i4"),  # When credit was last brought up to date.
        ("moved_s", "i4"),  # When the buffer's first car became so.
        ("node", "i4"),
        ("busy", "?"),
    ],
    align=True,
)


class _Streets(NamedTuple):
    links: Records
    lines: Records
    due: Ints  # By second: a person who may leave a link then.
    busy_links: Ints
    busy_nodes: Ints
    node_is_busy: Ints
    counts: Ints  # Of busy links and nodes.
    drawn: Ints  # Room for one node's links.


def run_day(world: World, plans: Plans, key: int) -> Journal:
    journal, links, nodes = Journal.for_day(plans), len(world.lanes), world.incoming.nodes
    lists = (
        np.zeros(size, np.int32)
        for size in (links, nodes, nodes, 2, np.diff(world.incoming.start).max())
    )
    due = np.full(world.traffic.end_s + 1, _NOBODY, np.int32)
    _run(
        world,
        plans,
        journal,
        _Streets(np.zeros(links, _LINK), np.zeros((links, 3), _LINE), due, *lists),
        key,
    )
    return journal


@kernel
def _run(world: World, plans: Plans, journal: Journal, streets: _Streets, key: int) -> None:
    for link in range(len(streets.links)):
        _set_up(
            world, streets, link, world.flow_per_s[link], world.speed_ms[link], world.lanes[link]
        )
    for person in range(len(journal.agents)):
        go_on(world, plans, journal, person, 0, 0)
    departures, changed, now = journal.departures, 0, 0
    while journal.counts[1] or departures.counts[1]:
        now = now + 1 if journal.counts[1] else int(departures.heap_distance[0] / 2)
        if now > world.traffic.end_s:
            break
        while changed < len(world.changes) and world.changes[changed].time_s <= now:
            change, changed = world.changes[changed], changed + 1
            _set_up(world, streets, change.link, change.flow_per_s, change.speed_ms, change.lanes)
        while departures.counts[1] and departures.heap_distance[0] < 2 * now + 2:
            person = pop_nearest(departures)
            journal.counts[1] += 1
            _push(streets.lines[journal.agents[person].link, _WAITING], journal.agents, person)
            _wake(streets, journal.agents[person].link)
        _move_nodes(world, journal, streets, now, key)
        person = streets.due[now]
        while person != _NOBODY:
            _wake(streets, journal.agents[person].link)
            person = journal.agents[person].next_due
        _move_links(world, plans, journal, streets, now)
    for agent in journal.agents:
        trip = journal.trips[agent.row]
        if agent.last and trip.arrival_s == NEVER:
            trip.passages = agent.at - trip.first + (journal.entered_s[agent.at] != NEVER)


@inlined
def _set_up(
    world: World, streets: _Streets, number: int, flow_per_s: float, speed_ms: float, lanes: float
) -> None:
    link, length_m = streets.links[number], world.networks.length_m[number]
    link.free_s, link.node = length_m / speed_ms, world.networks.head[number]
    link.flow = link.credit = flow_per_s * world.traffic.flow_factor
    room = length_m * lanes / world.cell_m * world.traffic.storage_factor
    link.storage = max(room, link.flow, link.free_s * link.flow)


@inlined
def _move_nodes(world: World, journal: Journal, streets: _Streets, now: int, key: int) -> None:
    """Each node serves its links in an order drawn by capacity."""
    incoming, drawn, still_busy = world.incoming, streets.drawn, 0
    for index in range(streets.counts[1]):
        node, offering, capacity, blocked = streets.busy_nodes[index], 0, 0.0, False
        for slot in range(incoming.start[node], incoming.start[node + 1]):
            link = incoming.out[slot]
            if streets.lines[link, _BUFFER].size:
                drawn[offering], offering, capacity = (
                    link,
                    offering + 1,
                    capacity + streets.links[link].flow,
                )
        while offering:
            pick, lot = (
                0,
                capacity * random_streams.uniform(random_streams.mix(key, now), 8 * node + offering)
                if offering > 1
                else 0,
            )
            while pick < offering - 1 and lot > streets.links[drawn[pick]].flow:
                lot, pick = lot - streets.links[drawn[pick]].flow, pick + 1
            link, offering = drawn[pick], offering - 1
            drawn[pick], capacity = drawn[offering], capacity - streets.links[link].flow
            blocked |= _empty_buffer(world, journal, streets, link, now)
        streets.node_is_busy[node], streets.busy_nodes[still_busy] = blocked, node
        still_busy += blocked
    streets.counts[1] = still_busy


@inlined
def _empty_buffer(world: World, journal: Journal, streets: _Streets, number: int, now: int) -> bool:
    """Returns whether a car is left, blocked by a full link."""
    link, buffer, agents = streets.links[number], streets.lines[number, _BUFFER], journal.agents
    while buffer.size:
        person = buffer.first
        agent = agents[person]
        ahead = journal.link[agent.at + 1]
        opens_s = int(opens_at(world.gates, ahead, agent.mode, now, 0))
        is_full = streets.lines[ahead, _DRIVING].size >= streets.links[ahead].storage
        if is_full and opens_s == now and now - link.moved_s <= world.traffic.stuck_s:
            return True
        _pop(buffer, agents)
        link.accrued_s, link.moved_s = now - 1, now
        if opens_s > now:  # It waits at the kerb, out of everyone's way.
            agent.held, journal.counts[1] = True, journal.counts[1] - 1
            await_road(world, journal, person, opens_s, True)
        elif is_full and world.traffic.remove_stuck:
            journal.counts[1] -= 1
        else:
            agent.at, agent.link, agent.exit_s = (
                agent.at + 1,
                ahead,
                min(now + streets.links[ahead].free_s, 2**30),
            )
            journal.entered_s[agent.at] = now
            _push(streets.lines[ahead, _DRIVING], agents, person)
            if agent.exit_s < len(streets.due):
                agent.next_due, streets.due[agent.exit_s] = streets.due[agent.exit_s], person
    return False


@inlined
def _move_links(world: World, plans: Plans, journal: Journal, streets: _Streets, now: int) -> None:
    still_busy, agents = 0, journal.agents
    for index in range(streets.counts[0]):
        number, busy = streets.busy_links[index], False
        for turn in range(2):
            is_waiting = (turn == 0) == world.traffic.waiting_first
            line = streets.lines[number, _WAITING if is_waiting else _DRIVING]
            while line.size and (is_waiting or agents[line.first].exit_s <= now):
                agent = agents[line.first]
                arrives = agent.at == agent.last
                if (is_waiting or not arrives) and not _has_credit(world, streets, number, now):
                    busy = True
                    break
                person = _pop(line, agents)
                if is_waiting and journal.entered_s[agent.at] == NEVER:
                    journal.entered_s[agent.at] = now
                if arrives:
                    journal.counts[1] -= 1
                    trip = journal.trips[agent.row]
                    trip.passages = agent.at + 1 - trip.first
                    arrival_s = now + trip.egress_s
                    if arrival_s <= world.traffic.end_s:
                        trip.arrival_s = arrival_s
                        position = agent.row + 1 - plans.row[person]
                        go_on(world, plans, journal, person, position, arrival_s)
                else:
                    _let_through(streets, agents, number, person, now)
        streets.links[number].busy, streets.busy_links[still_busy] = busy, number
        still_busy += busy
    streets.counts[0] = still_busy


@inlined
def _has_credit(world: World, streets: _Streets, number: int, now: int) -> bool:
    link, buffered = streets.links[number], streets.lines[number, _BUFFER].size
    most = link.flow - buffered
    if (
        link.accrued_s < now
        and link.credit < most
        and not (buffered and world.traffic.rules_of_2019)
    ):
        link.credit, link.accrued_s = (
            min(link.credit + (now - link.accrued_s) * link.flow, most),
            now,
        )
    return bool(link.credit > 0)


@inlined
def _let_through(streets: _Streets, agents: Records, number: int, person: int, now: int) -> None:
    link, buffer = streets.links[number], streets.lines[number, _BUFFER]
    link.credit, link.accrued_s = link.credit - 1, now
    if not buffer.size:
        link.moved_s = now
    _push(buffer, agents, person)
    if not streets.node_is_busy[link.node]:
        streets.node_is_busy[link.node], streets.busy_nodes[streets.counts[1]] = True, link.node
        streets.counts[1] += 1


@inlined
def _wake(streets: _Streets, number: int) -> None:
    if not streets.links[number].busy:
        streets.links[number].busy, streets.busy_links[streets.counts[0]] = True, number
        streets.counts[0] += 1


@inlined
def _push(line: Records, agents: Records, person: int) -> None:
    if line.size:
        agents[line.last].behind = person
    else:
        line.first = person
    line.last, line.size = person, line.size + 1


@inlined
def _pop(line: Records, agents: Records) -> int:
    person: int = line.first
    line.first, line.size = agents[person].behind, line.size - 1
    return person
