"""The move rules, for every env, BFS and action mask.

Kernels number positions row by row. Their `walls` have one row for each position, and its first
four entries say whether UP, DOWN, LEFT and RIGHT are blocked. Moves off the grid must be blocked.
"""

from collections.abc import Mapping
from types import MappingProxyType

import numpy as np

from gridnav.maze.kernel import Array, kernel

Position = tuple[int, int]

MOVES: Mapping[str, Position] = MappingProxyType(
    {"UP": (-1, 0), "DOWN": (1, 0), "LEFT": (0, -1), "RIGHT": (0, 1)}
)
"""The four moves in action order, each with what it adds to (row, column). Read-only.

Examples:
    >>> list(gridnav.MOVES)
    ['UP', 'DOWN', 'LEFT', 'RIGHT']
    >>> gridnav.MOVES["UP"]
    (-1, 0)
"""

MOVE_NAMES, OFFSETS = tuple(MOVES), tuple(MOVES.values())  # as tuples, which kernels can read
_DOWNWARD, _RIGHTWARD = np.array(OFFSETS).T.copy()  # a kernel indexes a tuple by branching
ACTIONS = (*MOVE_NAMES, "STAY")
UP, DOWN, LEFT, RIGHT, STAY = range(len(ACTIONS))
OPPOSITE = (DOWN, UP, RIGHT, LEFT)
TILES_A_MOVE = {"tile": 1, "cell": 2}
UNREACHABLE = -1


@kernel
def offset(width: int, action: int) -> int:
    """What a move adds to a position's number."""
    return int(_DOWNWARD[np.uint8(action)] * width + _RIGHTWARD[np.uint8(action)])


@kernel
def move(walls: Array, width: int, position: int, action: int) -> int:
    """Where one of the four moves leads: a blocked one leads nowhere."""
    free: bool = walls[np.uint32(position), action] == 0
    return position + offset(width, action) * free


@kernel
def fill_distances(walls: Array, width: int, source: int, distance: Array, queue: Array) -> int:
    """Write each position's BFS distance from `source`, and return the greatest.

    `queue` is scratch space, one longer than `distance`.
    """
    distance[:] = UNREACHABLE
    distance[source] = 0
    queue[0] = source
    head, tail, steps = 0, 1, 0
    while head < tail:
        position = queue[np.uint32(head)]
        steps = distance[np.uint32(position)]
        head += 1
        for action in range(4):
            # Branch-free, since a maze makes every branch here a coin toss for the processor.
            # Unsigned indices spare Numba's check for negative ones.
            target = np.uint32(move(walls, width, position, action))
            known = distance[target]
            new = known == UNREACHABLE
            distance[target] = known + new * (steps + 2)
            queue[np.uint32(tail)] = target
            tail += new
    return steps


@kernel
def fill_wall_channels(tiles: Array, stride: int, channels: Array) -> None:
    """Write the four wall channels of every position, where a move crosses `stride` tiles."""
    height, width = tiles.shape
    for row in range(height // stride):
        for col in range(width // stride):
            y, x = (row + 1) * stride - 1, (col + 1) * stride - 1
            for action in range(4):
                # Unsigned, a tile before the first is far past the last.
                next_y, next_x = (
                    np.uint32(y + OFFSETS[action][0]),
                    np.uint32(x + OFFSETS[action][1]),
                )
                inside = next_y < height and next_x < width
                channels[row, col, action] = tiles[y, x] | tiles[next_y, next_x] if inside else 1


@kernel
def is_lattice(tiles: Array) -> bool:
    """Whether the tiles are n cells drawn on 2n+1 tiles each way, as cell moves need."""
    height, width = tiles.shape
    if height % 2 == 0 or width % 2 == 0 or min(height, width) < 3:
        return False
    for row in range(height):
        for col in range(width):
            border = row == 0 or row == height - 1 or col == 0 or col == width - 1
            pillar, cell = (row | col) & 1 == 0, row & col & 1 == 1
            if cell if tiles[row, col] else border or pillar:
                return False
    return True


@kernel
def block_collisions(agents: Array) -> None:
    """Set `target` back to `position`, and `collided`, for each active agent that is blocked.

    Each round judges all agents before it moves any back, so their order never matters.
    """
    # Agents are listed by their targets' last bits, so that each is compared with few others.
    mask = 7
    while mask < 2 * len(agents):
        mask = 2 * mask + 1
    links = np.empty(len(agents) + mask + 1, np.int32)
    earlier, latest = links[: len(agents)], links[len(agents) :]
    while True:
        latest[:] = -1
        for number, agent in enumerate(agents):
            if agent.active:
                earlier[number], latest[agent.target & mask] = latest[agent.target & mask], number
        settled = True
        for mine, agent in enumerate(agents):
            if not agent.active or agent.target == agent.position:
                continue
            for place in (agent.target, agent.position):
                theirs = latest[place & mask]
                while theirs >= 0:
                    other = agents[theirs]
                    swap = agent.target == other.position and other.target == agent.position
                    if theirs != mine and (agent.target == other.target or swap):
                        agent.collided = True
                        settled = False
                    theirs = earlier[theirs]
        if settled:
            return
        for agent in agents:
            if agent.collided:
                agent.target = agent.position


def distances(channels: Array, source: Position) -> Array:
    """BFS distances from `source` over (height, width, 4 or more) wall channels; -1 if cut off."""
    height, width, depth = channels.shape
    distance = np.empty(height * width, np.int32)
    queue = np.empty(height * width + 1, np.int32)
    walls = np.ascontiguousarray(channels).reshape(-1, depth)
    fill_distances(walls, width, source[0] * width + source[1], distance, queue)
    return distance.reshape(height, width)


def neighbour(position: Position, action: int) -> Position:
    """The position next to `position` in the direction of a move, walls aside."""
    return position[0] + OFFSETS[action][0], position[1] + OFFSETS[action][1]


def open_moves(channels: Array, position: Position) -> dict[int, Position]:
    """The moves that are not blocked from `position`, and where each leads."""
    blocked, (row, col) = channels[position].tolist(), position
    return {
        action: (row + down, col + right)
        for action, (down, right) in enumerate(OFFSETS)
        if not blocked[action]
    }


def shortest_route(channels: Array, start: Position, goal: Position) -> dict[Position, int]:
    """The action at each position of a shortest route, in order; empty if there is none."""
    distance = distances(channels, goal).tolist()
    route = {}
    while (steps := distance[start[0]][start[1]]) > 0:
        for action, (row, col) in open_moves(channels, start).items():
            if distance[row][col] < steps:
                route[start], start = action, (row, col)
                break
    return route


def manhattan(first: Position, second: Position) -> int:
    """The distance between two positions if there were no walls."""
    return abs(first[0] - second[0]) + abs(first[1] - second[1])
