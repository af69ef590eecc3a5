"""The hash that gives each wall layout one split, whichever generator made it.

Shipped weights were trained on what this calls `train`, so it can never change.
"""

import numpy as np

from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import DOWN, RIGHT, fill_wall_channels, is_lattice
from gridnav.maze.rng import mix

# Each split takes these tenths of the hash's range.
SPLITS = {"train": (0, 7), "val": (7, 8), "test": (8, 10), "all": (0, 10)}


@kernel
def tenth_of_cells(walls: Array, rows: int, cols: int) -> int:
    """Which tenth of the hash's range a layout of cells falls in."""
    digest = mix(np.uint64(rows << 32 | cols))
    for first in range(0, len(walls), 32):
        word = np.uint64(0)
        for cell in range(first, min(first + 32, len(walls))):
            word = word << np.uint64(2) | np.uint64(2 * walls[cell, DOWN] + walls[cell, RIGHT])
        digest = mix(digest ^ word)
    return int(np.int64(digest % np.uint64(10)))


@kernel
def tenth_of_tiles(tiles: Array) -> int:
    """Which tenth any layout falls in. One that has cells is hashed by its cells."""
    height, width = tiles.shape
    if is_lattice(tiles):
        rows, cols = height // 2, width // 2
        walls = np.empty((rows, cols, 4), np.uint8)
        fill_wall_channels(tiles, 2, walls)
        return tenth_of_cells(walls.reshape(-1, 4), rows, cols)
    digest, flat = mix(np.uint64(height << 32 | width)), tiles.reshape(-1)
    for first in range(0, len(flat), 64):
        word = np.uint64(0)
        for wall in flat[first : first + 64]:
            word = word << np.uint64(1) | np.uint64(wall)
        digest = mix(digest ^ word)
    return int(np.int64(digest % np.uint64(10)))
