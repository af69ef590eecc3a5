"""Layouts that are drawn on tiles, with no lattice: rooms, and scattered walls."""

import numpy as np

from gridnav.maze.kernel import Array, kernel
from gridnav.maze.rng import below

_LONGEST_ROOM = 4  # in cells
_TILES_FOR_A_WALL = 3
# A tile's eight neighbours, clockwise. Those at even places share a side with it.
_RING = ((-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1), (-1, -1))


@kernel
def _open_floor(rows: int, cols: int) -> Array:
    tiles = np.ones((2 * rows + 1, 2 * cols + 1), np.bool_)
    tiles[1:-1, 1:-1] = False
    return tiles


@kernel
def rooms(rows: int, cols: int, counter: Array) -> Array:
    """Recursive division, with one door in each wall, that stops at the size of a room.

    Walls are on even lines and doors on odd ones, so no later wall shuts a door.
    """
    tiles = _open_floor(rows, cols)
    longest = min(_LONGEST_ROOM, (max(rows, cols) + 1) // 2)
    waiting = [(0, 0, rows, cols)]
    while waiting:
        top, left, height, width = waiting.pop()
        length = max(height, width)
        if length <= longest:
            continue
        margin = 2 if length > _LONGEST_ROOM else 1  # a room one cell wide is a corridor
        cut = margin + below(counter, length - 2 * margin + 1)
        if height + below(counter, 2) > width:
            tiles[2 * (top + cut), 2 * left : 2 * (left + width)] = True
            tiles[2 * (top + cut), 2 * (left + below(counter, width)) + 1] = False
            waiting.append((top, left, cut, width))
            waiting.append((top + cut, left, height - cut, width))
        else:
            tiles[2 * top : 2 * (top + height), 2 * (left + cut)] = True
            tiles[2 * (top + below(counter, height)) + 1, 2 * (left + cut)] = False
            waiting.append((top, left, height, cut))
            waiting.append((top, left + cut, height, width - cut))
    return tiles


@kernel
def scatter(rows: int, cols: int, counter: Array) -> Array:
    """Walls on a third of the tiles, in random order, but none that would cut the floor in two.

    The top left and bottom right tiles stay floor, for the corner placements.
    """
    tiles = _open_floor(rows, cols)
    height, width = tiles.shape
    # A union-find forest of the walls that touch, at corners too. The border is set 0; floor is -1.
    sets = np.zeros(height * width, np.int32)
    free = np.empty((height - 2) * (width - 2), np.int32)
    for row in range(1, height - 1):
        for col in range(1, width - 1):
            sets[row * width + col] = -1
            free[(row - 1) * (width - 2) + col - 1] = row * width + col
    flat, touched = tiles.reshape(-1), np.empty(4, np.int32)
    wanted, untried = len(free) // _TILES_FOR_A_WALL, len(free) - 2
    while wanted and untried:
        chosen = 1 + below(counter, untried)
        tile, free[chosen] = free[chosen], free[untried]
        untried -= 1
        count = _touched_sets(sets, width, tile, touched)
        if count >= 0:
            root = tile
            for number in range(count):
                root = min(root, touched[number])
            for number in range(count):
                sets[touched[number]] = root
            sets[tile], flat[tile] = root, True
            wanted -= 1
    return tiles


@kernel
def _touched_sets(sets: Array, width: int, tile: int, touched: Array) -> int:
    """List the sets of walls that a wall on `tile` would join, and count them.

    It is -1 if one set is met twice with floor between: the wall would close a ring around floor.
    """
    walls = 0  # a bit for each place of the ring
    for place in range(8):
        walls |= (sets[np.uint32(tile + _RING[place][0] * width + _RING[place][1])] >= 0) << place
    count = 0
    for side in range(0, 8, 2):
        after = walls >> side + 1 & 1 | walls >> (side + 2) % 8 & 1
        if after & ~(walls >> side):  # a run of walls begins after this open side
            place = side + 1 if walls >> side + 1 & 1 else (side + 2) % 8
            root = tile + _RING[place][0] * width + _RING[place][1]
            while sets[root] != root:
                sets[root] = sets[sets[root]]
                root = sets[root]
            for number in range(count):
                if touched[number] == root:
                    return -1
            touched[count] = root
            count += 1
    return count
