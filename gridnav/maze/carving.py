"""Layouts on the lattice of cells: three kinds of perfect maze, and the loops added to them.

`walls` has a row for each cell, as in `moves.py`.
"""

import numpy as np

from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import DOWN, OFFSETS, OPPOSITE, RIGHT, offset
from gridnav.maze.rng import below, shuffle_front

PERFECT_GENERATORS = ("backtracker", "wilson", "prim")
_BACKTRACKER, _WILSON, _PRIM = range(3)
_OUTSIDE, _UNSEEN, _FRONTIER, _JOINED = range(4)


@kernel
def carve(walls: Array, generator: int, rows: int, cols: int, counter: Array) -> None:
    """Write a perfect maze, by one of PERFECT_GENERATORS."""
    walls[:] = 1
    if generator == _BACKTRACKER:
        backtracker(walls, rows, cols, counter)
    elif generator == _WILSON:
        _wilson(walls, rows, cols, counter)
    else:
        _prim(walls, rows, cols, counter)


@kernel
def set_wall(walls: Array, cols: int, cell: int, action: int, standing: int) -> None:
    """Put up or take down the wall on one side of a cell."""
    walls[cell, action] = standing
    walls[cell + offset(cols, action), OPPOSITE[action]] = standing


@kernel
def backtracker(walls: Array, rows: int, cols: int, counter: Array) -> None:
    """A depth-first search from a random cell. All walls must be standing."""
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
            set_wall(walls, cols, row * cols + col, action, 0)
            trail[depth, 0], trail[depth, 1] = row, col
            row, col = row + OFFSETS[action][0], col + OFFSETS[action][1]
            depth, remaining = depth + 1, remaining - 1
        else:
            depth -= 1
            row, col = trail[depth, 0], trail[depth, 1]


@kernel
def _wilson(walls: Array, rows: int, cols: int, counter: Array) -> None:
    """A uniform spanning tree, by loop-erased random walks (Wilson, 1996)."""
    joined = np.zeros(rows * cols, np.bool_)
    last_exit = np.empty(rows * cols, np.uint8)  # a later exit erases the loop in between
    joined[rows // 2 * cols + cols // 2] = True  # any root will do, and walks find this one soonest
    bits, unused = 0, 0  # one random number serves 16 steps
    for first in range(rows * cols):
        row, col = divmod(first, cols)
        cell = first
        while not joined[cell]:
            if unused == 0:
                bits, unused = below(counter, 1 << 32), 16
            action, bits, unused = bits & 3, bits >> 2, unused - 1
            last_exit[cell] = action
            row = min(max(row + OFFSETS[action][0], 0), rows - 1)
            col = min(max(col + OFFSETS[action][1], 0), cols - 1)
            cell = row * cols + col
        cell = first
        while not joined[cell]:
            joined[cell] = True
            set_wall(walls, cols, cell, last_exit[cell], 0)
            cell += offset(cols, last_exit[cell])


@kernel
def _prim(walls: Array, rows: int, cols: int, counter: Array) -> None:
    """Randomised Prim: a random cell beside the maze joins it by a random side."""
    state = np.full((rows + 2, cols + 2), _OUTSIDE, np.uint8)
    state[1:-1, 1:-1] = _UNSEEN
    frontier = np.empty((rows * cols + 1, 2), np.int32)
    frontier[0, 0], frontier[0, 1] = divmod(below(counter, rows * cols), cols)
    waiting = 1
    while waiting:
        chosen, waiting = below(counter, waiting), waiting - 1
        row, col = frontier[chosen, 0], frontier[chosen, 1]
        frontier[chosen, 0], frontier[chosen, 1] = frontier[waiting, 0], frontier[waiting, 1]
        state[row + 1, col + 1] = _JOINED
        ways, count = 0, 0  # the ways into the maze, two bits each
        for action in range(4):
            next_row, next_col = row + OFFSETS[action][0], col + OFFSETS[action][1]
            beside = state[next_row + 1, next_col + 1]
            ways |= action * (beside == _JOINED) << 2 * count
            count += beside == _JOINED
            frontier[waiting, 0], frontier[waiting, 1] = next_row, next_col
            waiting += beside == _UNSEEN
            state[next_row + 1, next_col + 1] += beside == _UNSEEN
        if count:
            set_wall(walls, cols, row * cols + col, ways >> 2 * below(counter, count) & 3, 0)


@kernel
def inner_walls(walls: Array, rows: int, cols: int) -> Array:
    """The walls that stand between cells, each as 4 * cell + DOWN or RIGHT."""
    standing = np.empty(2 * rows * cols, np.int32)
    found = 0
    for row in range(rows):
        for col in range(cols):
            cell = row * cols + col
            standing[found] = 4 * cell + DOWN
            found += walls[cell, DOWN] * (row < rows - 1)
            standing[found] = 4 * cell + RIGHT
            found += walls[cell, RIGHT] * (col < cols - 1)
    return standing[:found]


@kernel
def open_extra_passages(walls: Array, rows: int, cols: int, count: int, counter: Array) -> None:
    """Take down `count` of the walls between cells, at random."""
    standing = inner_walls(walls, rows, cols)
    shuffle_front(counter, standing, count)
    for wall in standing[:count]:
        set_wall(walls, cols, wall // 4, wall % 4, 0)


@kernel
def draw_tiles(walls: Array, rows: int, cols: int) -> Array:
    """The cells' walls as (2 rows + 1) x (2 cols + 1) tiles."""
    tiles = np.ones((2 * rows + 1, 2 * cols + 1), np.bool_)
    for row in range(rows):
        for col in range(cols):
            tiles[2 * row + 1, 2 * col + 1] = False
            tiles[2 * row + 2, 2 * col + 1] = walls[row * cols + col, DOWN]
            tiles[2 * row + 1, 2 * col + 2] = walls[row * cols + col, RIGHT]
    return tiles
