"""MATSim's queue model. Each second, cars set out, then cross nodes, then move along links.

A link is looked at only while a car on it is due to move, so quiet links and hours cost nothing.
"""

from urbanloom.mobility.closures import opens_at
from urbanloom.mobility.day import NEVER
from urbanloom.mobility.engine.agents import (
    CARS_ON_ROAD,
    DayRecord,
    continue_plan,
    schedule_departure,
)
from urbanloom.mobility.engine.kernels import inlined, kernel
from urbanloom.mobility.engine.link_queues import (
    ACTIVE_LINKS,
    ACTIVE_NODES,
    BUFFER,
    DRIVING,
    NOBODY,
    WAITING,
    QueueState,
    activate_link,
    has_flow_capacity,
    move_to_buffer,
    pop,
    push,
    set_capacities,
)
from urbanloom.mobility.engine.paths import heap_size
from urbanloom.mobility.engine.random_streams import mix, uniform
from urbanloom.mobility.engine.world import World
from urbanloom.mobility.population import Plans
from urbanloom.routing.paths import pop_nearest

_LATEST_EXIT_S = 2**30  # This keeps a time on a very slow link within 32 bits.
_DRAWS_PER_NODE = 8


def run_day(world: World, plans: Plans, key: int) -> DayRecord:
    """Simulate one day of the selected plans.

    A car leaves a link once its free-flow time is over, the link's flow capacity allows it, and
    the next link has room. Cars on a link keep their order.

    Args:
        world: The scenario.
        plans: The plans. The selected ones must be routed.
        key: That of the day's random stream for junctions.

    Returns:
        Every trip, and the time at which each car entered each link.
    """
    record = DayRecord.for_day(plans)
    _run(world, plans, record, QueueState.empty(world), key)
    return record


@kernel
def _run(world: World, plans: Plans, record: DayRecord, state: QueueState, key: int) -> None:
    for link in range(len(state.links)):
        flow_per_s = world.flow_per_s[link]
        set_capacities(world, state, link, flow_per_s, world.speed_ms[link], world.lanes[link])
    for person in range(len(record.agents)):
        continue_plan(world, plans, record, person, 0, 0)

    departures = record.departures
    events = world.change_events
    next_event = 0
    now = 0
    while record.counts[CARS_ON_ROAD] or heap_size(departures):
        # While the roads are empty, the clock jumps to the next departure.
        now = now + 1 if record.counts[CARS_ON_ROAD] else int(departures.heap_distance[0] / 2)
        if now > world.traffic.end_s:
            break

        while next_event < len(events) and events[next_event].time_s <= now:
            event = events[next_event]
            set_capacities(world, state, event.link, event.flow_per_s, event.speed_ms, event.lanes)
            next_event += 1

        while heap_size(departures) and departures.heap_distance[0] < 2 * (now + 1):
            person = pop_nearest(departures)
            record.counts[CARS_ON_ROAD] += 1
            push(state.queues[record.agents[person].link, WAITING], record.agents, person)
            activate_link(state, record.agents[person].link)

        _move_nodes(world, record, state, now, key)

        person = state.due[now]
        while person != NOBODY:
            activate_link(state, record.agents[person].link)
            person = record.agents[person].next_due
        _move_links(world, plans, record, state, now)

    _close_unfinished_trips(record)


@inlined
def _close_unfinished_trips(record: DayRecord) -> None:
    """A trip that never arrived has only the passages that it began."""
    for agent in record.agents:
        trip = record.trips[agent.row]
        if agent.last_passage and trip.arrival_s == NEVER:
            trip.passages = agent.passage - trip.first
            if record.entered_s[agent.passage] != NEVER:
                trip.passages += 1


@inlined
def _move_nodes(world: World, record: DayRecord, state: QueueState, now: int, key: int) -> None:
    still_active = 0
    for index in range(state.counts[ACTIVE_NODES]):
        node = state.active_nodes[index]
        is_blocked = _serve_node(world, record, state, node, now, key)
        state.node_is_active[node] = is_blocked
        if is_blocked:
            state.active_nodes[still_active] = node
            still_active += 1
    state.counts[ACTIVE_NODES] = still_active


@inlined
def _serve_node(
    world: World, record: DayRecord, state: QueueState, node: int, now: int, key: int
) -> bool:
    """Serve a node's links in an order drawn by capacity. Returns whether a car is left."""
    incoming = world.incoming
    unserved = state.unserved
    count = 0
    capacity = 0.0
    for slot in range(incoming.start[node], incoming.start[node + 1]):
        link = incoming.out[slot]
        if state.queues[link, BUFFER].size:
            unserved[count] = link
            count += 1
            capacity += state.links[link].flow_per_s

    is_blocked = False
    while count:
        pick = 0
        if count > 1:
            draw = capacity * uniform(mix(key, now), _DRAWS_PER_NODE * node + count)
            while pick < count - 1 and draw > state.links[unserved[pick]].flow_per_s:
                draw -= state.links[unserved[pick]].flow_per_s
                pick += 1
        link = unserved[pick]
        count -= 1
        unserved[pick] = unserved[count]
        capacity -= state.links[link].flow_per_s
        is_blocked |= _empty_buffer(world, record, state, link, now)
    return is_blocked


@inlined
def _empty_buffer(
    world: World, record: DayRecord, state: QueueState, number: int, now: int
) -> bool:
    """Move a link's buffered cars across the node. Returns whether a full link blocks one."""
    link = state.links[number]
    buffer = state.queues[number, BUFFER]
    while buffer.size:
        person = buffer.first
        agent = record.agents[person]
        next_link = record.link[agent.passage + 1]
        opens_s = int(opens_at(world.closures, next_link, agent.mode, now, 0))
        is_full = state.queues[next_link, DRIVING].size >= state.links[next_link].storage
        if is_full and opens_s == now and now - link.moved_s <= world.traffic.stuck_s:
            return True

        pop(buffer, record.agents)
        link.accrued_s = now - 1
        link.moved_s = now
        if opens_s > now:
            # The car waits at the kerb, out of everyone's way.
            agent.held = True
            record.counts[CARS_ON_ROAD] -= 1
            schedule_departure(world, record, person, opens_s, True)
        elif is_full and world.traffic.remove_stuck:
            record.counts[CARS_ON_ROAD] -= 1
        else:
            _enter_link(record, state, person, next_link, now)
    return False


@inlined
def _enter_link(record: DayRecord, state: QueueState, person: int, link: int, now: int) -> None:
    agent = record.agents[person]
    agent.passage += 1
    agent.link = link
    agent.exit_s = min(now + state.links[link].free_s, _LATEST_EXIT_S)
    record.entered_s[agent.passage] = now
    push(state.queues[link, DRIVING], record.agents, person)
    if agent.exit_s < len(state.due):
        agent.next_due = state.due[agent.exit_s]
        state.due[agent.exit_s] = person


@inlined
def _move_links(world: World, plans: Plans, record: DayRecord, state: QueueState, now: int) -> None:
    order = (WAITING, DRIVING) if world.traffic.waiting_first else (DRIVING, WAITING)
    still_active = 0
    for index in range(state.counts[ACTIVE_LINKS]):
        link = state.active_links[index]
        is_active = False
        for which in order:
            is_active |= _move_queue(world, plans, record, state, link, which, now)
        state.links[link].is_active = is_active
        if is_active:
            state.active_links[still_active] = link
            still_active += 1
    state.counts[ACTIVE_LINKS] = still_active


@inlined
def _move_queue(
    world: World,
    plans: Plans,
    record: DayRecord,
    state: QueueState,
    link: int,
    which: int,
    now: int,
) -> bool:
    """Move the cars that are due. Returns whether one is left for lack of flow capacity."""
    agents = record.agents
    queue = state.queues[link, which]
    is_starting = which == WAITING
    while queue.size and (is_starting or agents[queue.first].exit_s <= now):
        agent = agents[queue.first]
        arrives = agent.passage == agent.last_passage
        needs_capacity = is_starting or not arrives
        if needs_capacity and not has_flow_capacity(world, state, link, now):
            return True

        person = pop(queue, agents)
        if is_starting and record.entered_s[agent.passage] == NEVER:
            record.entered_s[agent.passage] = now
        if arrives:
            _arrive(world, plans, record, person, now)
        else:
            move_to_buffer(state, agents, link, person, now)
    return False


@inlined
def _arrive(world: World, plans: Plans, record: DayRecord, person: int, now: int) -> None:
    agent = record.agents[person]
    trip = record.trips[agent.row]
    record.counts[CARS_ON_ROAD] -= 1
    trip.passages = agent.passage + 1 - trip.first

    arrival_s = now + trip.egress_s
    if arrival_s <= world.traffic.end_s:
        trip.arrival_s = arrival_s
        position = agent.row + 1 - plans.row[person]
        continue_plan(world, plans, record, person, position, arrival_s)
