"""Drawn mazes, and the rules again in plain Python, to check the compiled ones against."""

from collections import deque

import numpy as np

import gridnav

STEPS = ((-1, 0), (1, 0), (0, -1), (0, 1))
UP, DOWN, LEFT, RIGHT, STAY = range(5)

# The shortest route is RIGHT, RIGHT, DOWN, DOWN, LEFT, LEFT.
HOOK = """
#####
#S..#
###.#
#G..#
#####
"""


def drawn(picture, starts=None, goals=None):
    """A Maze from its picture, with the ends at S and G unless they are given."""
    rows = picture.split()

    def find(mark):
        return [(y, x) for y, row in enumerate(rows) for x, tile in enumerate(row) if tile == mark]

    walls = [[tile == "#" for tile in row] for row in rows]
    return gridnav.Maze(walls, starts or find("S"), goals or find("G"))


def pillars(rng, rows, cols):
    """A generator of one's own."""
    tiles = np.ones((2 * rows + 1, 2 * cols + 1), bool)
    tiles[1:-1, 1:-1] = rng.random((2 * rows - 1, 2 * cols - 1)) < 0.2
    return tiles


def floor(maze):
    rows = enumerate(maze.walls.tolist())
    return {(y, x) for y, row in rows for x, wall in enumerate(row) if not wall}


def distances(tiles, source):
    """The steps from `source` to each of `tiles` that can be reached."""
    found, queue = {source: 0}, deque([source])
    while queue:
        y, x = queue.popleft()
        for down, right in STEPS:
            there = y + down, x + right
            if there in tiles and there not in found:
                found[there] = found[y, x] + 1
                queue.append(there)
    return found


def where(observation, channel=gridnav.Channel.AGENT):
    """The one position at which a channel is set."""
    (y,), (x,) = observation[..., channel].nonzero()
    return int(y), int(x)
