"""The compiled generator and the split hash.

Shipped weights were trained on what this calls `train`. Any change to its output would leak test
mazes into them, so the tests pin it by digest.
"""

import numpy as np

from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import DOWN, OFFSETS, OPPOSITE, RIGHT, offset
from gridnav.maze.placement import place
from gridnav.maze.rng import below, mix, open_draw, shuffle_front

# Each split takes these tenths of the hash's range.
SPLITS = {"train": (0, 7), "val": (7, 8), "test": (8, 10), "all": (0, 10)}

# What the kernel needs to know of a recipe, one record for each size.
BLUEPRINT = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("rows", "cols", "extra_passages", "placement", "agents"),
            *("first_tenth", "last_tenth", "attempts", "max_turns"),
        )
    ]
)


class EmptySplitError(Exception):
    """No attempt gave a layout of the wanted split."""


@kernel
def generate(blueprints: Array, key: np.uint64, index: int) -> tuple[int, Array, Array]:
    """Draw `index` of a stream: its blueprint's number, its walls, and its ends as tiles."""
    counter = open_draw(key, index)
    choice = below(counter, len(blueprints))
    plan = blueprints[choice]
    walls = np.empty((plan.rows * plan.cols, 4), np.uint8)
    for _ in range(plan.attempts):
        _carve(walls, plan.rows, plan.cols, counter)
        _open_extra_passages(walls, plan.rows, plan.cols, plan.extra_passages, counter)
        if plan.first_tenth <= _tenth(walls, plan.rows, plan.cols) < plan.last_tenth:
            break
    else:
        raise EmptySplitError
    ends = np.empty((plan.agents, 2, 2), np.int64)
    for number, cell in enumerate(place(walls, plan.cols, plan.placement, plan.agents, counter)):
        ends[number // 2, number % 2, 0] = 2 * (cell // plan.cols) + 1
        ends[number // 2, number % 2, 1] = 2 * (cell % plan.cols) + 1
    return choice, _draw(walls, plan.rows, plan.cols), ends


@kernel
def _open(walls: Array, cols: int, cell: int, action: int) -> None:
    walls[cell, action] = 0
    walls[cell + offset(cols, action), OPPOSITE[action]] = 0


@kernel
def _carve(walls: Array, rows: int, cols: int, counter: Array) -> None:
    """A perfect maze, by a depth-first backtracker from a random cell."""
    walls[:] = 1
    unvisited = np.zeros((rows + 2, cols + 2), np.uint8)  # the rim spares the bounds checks
    unvisited[1:-1, 1:-1] = 1
    trail = np.empty((rows * cols, 2), np.int32)
    row, col = divmod(below(counter, rows * cols), cols)
    depth, remaining = 0, rows * cols - 1
    while remaining:
        unvisited[row + 1, col + 1] = 0
        ways, count = 0, 0  # the ways on, two bits each
        for action in range(4):
            free = unvisited[row + 1 + OFFSETS[action][0], col + 1 + OFFSETS[action][1]]
            ways |= action * free << 2 * count
            count += free
        if count:
            action = ways >> 2 * below(counter, count) & 3
            _open(walls, cols, row * cols + col, action)
            trail[depth, 0], trail[depth, 1] = row, col
            row, col = row + OFFSETS[action][0], col + OFFSETS[action][1]
            depth, remaining = depth + 1, remaining - 1
        else:
            depth -= 1
            row, col = trail[depth, 0], trail[depth, 1]


@kernel
def _open_extra_passages(walls: Array, rows: int, cols: int, count: int, counter: Array) -> None:
    standing = np.empty(2 * rows * cols, np.int32)
    found = 0
    for row in range(rows):
        for col in range(cols):
            cell = row * cols + col
            standing[found] = 4 * cell + DOWN
            found += walls[cell, DOWN] * (row < rows - 1)
            standing[found] = 4 * cell + RIGHT
            found += walls[cell, RIGHT] * (col < cols - 1)
    shuffle_front(counter, standing[:found], count)
    for wall in standing[:count]:
        _open(walls, cols, wall // 4, wall % 4)


@kernel
def _tenth(walls: Array, rows: int, cols: int) -> int:
    """Which tenth of the hash's range a wall layout falls in."""
    digest = mix(np.uint64(rows << 32 | cols))
    for first in range(0, len(walls), 32):
        word = np.uint64(0)
        for cell in range(first, min(first + 32, len(walls))):
            word = word << np.uint64(2) | np.uint64(2 * walls[cell, DOWN] + walls[cell, RIGHT])
        digest = mix(digest ^ word)
    return int(np.int64(digest % np.uint64(10)))


@kernel
def _draw(walls: Array, rows: int, cols: int) -> Array:
    tiles = np.ones((2 * rows + 1, 2 * cols + 1), np.bool_)
    for row in range(rows):
        for col in range(cols):
            tiles[2 * row + 1, 2 * col + 1] = False
            tiles[2 * row + 2, 2 * col + 1] = walls[row * cols + col, DOWN]
            tiles[2 * row + 1, 2 * col + 2] = walls[row * cols + col, RIGHT]
    return tiles
