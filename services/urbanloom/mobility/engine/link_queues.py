"""The state of the queue model: each link's capacities and queues, and which need looking at."""

from typing import NamedTuple

import numpy as np

from urbanloom.arrays import Ints, Records
from urbanloom.mobility.engine.kernels import inlined
from urbanloom.mobility.engine.world import World

NOBODY = -1

# Each link has three queues of cars.
DRIVING = 0  # They drive along it.
BUFFER = 1  # They have passed its flow capacity, and wait to cross the node.
WAITING = 2  # They want to start on it.

# What QueueState.counts holds.
ACTIVE_LINKS, ACTIVE_NODES = range(2)

# A queue is a list of persons, which the agents' field `behind` links up.
_QUEUE = np.dtype([("first", "i4"), ("last", "i4"), ("size", "i4")])
_LINK = np.dtype(
    [
        ("free_s", "f8"),
        ("flow_per_s", "f8"),
        ("credit", "f8"),  # The flow capacity saved up. A car may pass while it is above 0.
        ("storage", "f8"),  # How many cars fit on the link.
        ("accrued_s", "i4"),  # When the credit was last brought up to date.
        ("moved_s", "i4"),  # When the buffer's first car came to the front.
        ("node", "i4"),  # The node at the link's end.
        ("is_active", "?"),
    ],
    align=True,
)


class QueueState(NamedTuple):
    """A link or a node is active while a car on it is due to move."""

    links: Records
    queues: Records  # By link, and by DRIVING, BUFFER or WAITING.
    due: Ints  # By second: a person who may leave a link then, or NOBODY.
    active_links: Ints
    active_nodes: Ints
    node_is_active: Ints
    counts: Ints
    unserved: Ints  # Room for the links that end at one node.

    @classmethod
    def empty(cls, world: World) -> "QueueState":
        link_count = len(world.lanes)
        node_count = world.incoming.nodes
        return cls(
            links=np.zeros(link_count, _LINK),
            queues=np.zeros((link_count, 3), _QUEUE),
            due=np.full(world.traffic.end_s + 1, NOBODY, np.int32),
            active_links=np.zeros(link_count, np.int32),
            active_nodes=np.zeros(node_count, np.int32),
            node_is_active=np.zeros(node_count, np.int32),
            counts=np.zeros(2, np.int32),
            unserved=np.zeros(np.diff(world.incoming.start).max(), np.int32),
        )


@inlined
def set_capacities(
    world: World, state: QueueState, number: int, flow_per_s: float, speed_ms: float, lanes: float
) -> None:
    """Set a link's free-flow time and capacities. It stores at least what flows along it."""
    link = state.links[number]
    length_m = world.graphs.length_m[number]
    link.free_s = length_m / speed_ms
    link.node = world.graphs.head[number]
    link.flow_per_s = flow_per_s * world.traffic.flow_factor
    link.credit = link.flow_per_s
    room = length_m * lanes / world.cell_m * world.traffic.storage_factor
    link.storage = max(room, link.flow_per_s, link.free_s * link.flow_per_s)


@inlined
def has_flow_capacity(world: World, state: QueueState, number: int, now: int) -> bool:
    """Bring a link's credit up to date, and say whether a car may pass."""
    link = state.links[number]
    buffered = state.queues[number, BUFFER].size
    most = link.flow_per_s - buffered
    is_paused = buffered > 0 and world.traffic.rules_of_2019
    if link.accrued_s < now and link.credit < most and not is_paused:
        link.credit = min(link.credit + (now - link.accrued_s) * link.flow_per_s, most)
        link.accrued_s = now
    return bool(link.credit > 0)


@inlined
def move_to_buffer(state: QueueState, agents: Records, number: int, person: int, now: int) -> None:
    """Let a car through a link's flow capacity, and activate the node ahead."""
    link = state.links[number]
    buffer = state.queues[number, BUFFER]
    link.credit -= 1
    link.accrued_s = now
    if not buffer.size:
        link.moved_s = now
    push(buffer, agents, person)

    if not state.node_is_active[link.node]:
        state.node_is_active[link.node] = True
        state.active_nodes[state.counts[ACTIVE_NODES]] = link.node
        state.counts[ACTIVE_NODES] += 1


@inlined
def activate_link(state: QueueState, number: int) -> None:
    if not state.links[number].is_active:
        state.links[number].is_active = True
        state.active_links[state.counts[ACTIVE_LINKS]] = number
        state.counts[ACTIVE_LINKS] += 1


@inlined
def push(queue: Records, agents: Records, person: int) -> None:
    if queue.size:
        agents[queue.last].behind = person
    else:
        queue.first = person
    queue.last = person
    queue.size += 1


@inlined
def pop(queue: Records, agents: Records) -> int:
    person: int = queue.first
    queue.first = agents[person].behind
    queue.size -= 1
    return person
