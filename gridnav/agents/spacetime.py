"""Prioritised planning in space and time (Silver, 2005), compiled.

Positions are numbered as in the move rules. A plan has a row for each agent: where it is at each
turn from now until it arrives, and then GONE. An agent with no path is GONE throughout.
"""

import numpy as np

from gridnav.envs.structured_observation import GONE
from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import OPPOSITE, STAY, UNREACHABLE, fill_distances, move

_NONE = -1  # the end of a linked list
# Both linked lists have rows of (turn, position, next in the list, parent). A booking's position
# is the one that its agent came from.
_TURN, _POSITION, _NEXT, _PARENT = range(4)


@kernel
def distance_maps(walls: Array, width: int, goals: Array) -> Array:
    """(agents, positions): the steps to each agent's goal."""
    steps = np.empty((len(goals), len(walls)), np.int32)
    queue = np.empty(len(walls) + 1, np.int32)
    for agent in range(len(goals)):
        fill_distances(walls, width, goals[agent], steps[agent], queue)
    return steps


@kernel
def wall_off(walls: Array, width: int, positions: Array) -> Array:
    """A copy of the walls in which nobody can enter or leave these positions."""
    closed = walls.copy()
    for position in positions:
        for action in range(4):
            closed[move(walls, width, position, action), OPPOSITE[action]] = 1
            closed[position, action] = 1
    return closed


@kernel
def plan_in_order(walls: Array, width: int, starts: Array, steps: Array, order: Array) -> Array:
    """Each agent's quickest path that keeps clear of those before it in `order`."""
    latest = np.full(len(walls), _NONE, np.int32)  # each position's latest booking
    bookings, booked = np.empty((256, 3), np.int32), 0
    reached = np.full((3, len(walls)), -1, np.int64)
    plan = np.full((len(starts), 2), GONE, np.int32)
    for search, agent in enumerate(order):
        horizon = plan.shape[1]
        path = _search(
            walls, width, starts[agent], steps[agent], latest, bookings, horizon, reached, search
        )
        if len(path) > horizon:
            longer = np.full((len(starts), len(path)), GONE, np.int32)
            longer[:, :horizon] = plan
            plan = longer
        while booked + len(path) > len(bookings):
            bookings = _doubled(bookings)
        for turn, position in enumerate(path):
            plan[agent, turn] = position
            bookings[booked, _TURN], bookings[booked, _POSITION] = turn, path[max(0, turn - 1)]
            bookings[booked, _NEXT], latest[position] = latest[position], booked
            booked += 1
    return plan


@kernel
def _doubled(rows: Array) -> Array:
    return np.concatenate((rows, rows))


@kernel
def _search(
    walls: Array,
    width: int,
    start: int,
    steps: Array,
    latest: Array,
    bookings: Array,
    horizon: int,
    reached: Array,
    search: int,
) -> Array:
    """A* over (turn, position). The path is empty if there is none.

    Against the shortest route, a move loses 0 turns, a wait 1 and a step back 2. So three stacks,
    by delay, do a heap's work, and `reached` need only remember three delays for each position.
    """
    if steps[start] == UNREACHABLE:
        return np.empty(0, np.int32)
    nodes, count = np.empty((256, 4), np.int32), 1
    nodes[0, _TURN], nodes[0, _POSITION], nodes[0, _NEXT], nodes[0, _PARENT] = (
        0,
        start,
        _NONE,
        _NONE,
    )
    tops, delay = np.full(3, _NONE), 0
    tops[0] = 0
    while max(tops[0], tops[1], tops[2]) != _NONE:
        node = tops[delay % 3]
        if node == _NONE:
            delay += 1
            continue
        turn, position = nodes[node, _TURN], nodes[node, _POSITION]
        tops[delay % 3] = nodes[node, _NEXT]
        if steps[position] == 0:
            return _trace(nodes, node)
        if count + 5 > len(nodes):
            nodes = _doubled(nodes)
        oncoming = _comes_from(latest, bookings, position, turn + 1)
        for action in range(STAY, -1, -1):
            target = position if action == STAY else move(walls, width, position, action)
            lost = 1 + steps[target] - steps[position]
            stack, stamp = (delay + lost) % 3, search << 32 | delay + lost
            if (
                reached[stack, target] == stamp
                or target == oncoming
                or (lost and turn >= horizon)  # with the maze empty, there is nobody to wait for
                or _comes_from(latest, bookings, target, turn + 1) != GONE
            ):
                continue
            reached[stack, target] = stamp
            nodes[count, _TURN], nodes[count, _POSITION] = turn + 1, target
            nodes[count, _NEXT], nodes[count, _PARENT] = tops[stack], node
            tops[stack] = count
            count += 1
    return np.empty(0, np.int32)


@kernel
def _comes_from(latest: Array, bookings: Array, position: int, turn: int) -> int:
    """Where the agent who has booked `position` for `turn` was before; GONE if none has."""
    booking = latest[position]
    while booking != _NONE and bookings[booking, _TURN] != turn:
        booking = bookings[booking, _NEXT]
    return GONE if booking == _NONE else int(bookings[booking, _POSITION])


@kernel
def _trace(nodes: Array, node: int) -> Array:
    path = np.empty(nodes[node, _TURN] + 1, np.int32)
    while node != _NONE:
        path[nodes[node, _TURN]], node = nodes[node, _POSITION], nodes[node, _PARENT]
    return path
