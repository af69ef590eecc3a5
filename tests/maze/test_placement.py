import numpy as np
import pytest

import gridnav
from gridnav.maze import placement
from gridnav.maze.rng import open_draw

CELLS = "1x2,2x1,1x3,1x128,128x1,2x2,3x3,4x4,6x6,7x9,8x8,2x64,11x11"
TILES = "1x2,2x1,2x2,3x3,2x9,5x6,6x6"


@pytest.mark.parametrize(
    ("moves", "options"),
    [
        *(("cell", {"maze_sizes": CELLS, "extra_passage_frac": share}) for share in (0, 0.15, 1)),
        *(("tile", {"maze_sizes": TILES, "generator": name}) for name in ("rooms", "scatter")),
    ],
)
def test_both_ways_of_finding_the_farthest_pair_draw_the_same(moves, options):
    for draw, maze in enumerate(gridnav.suite(1000, split="all", **options)):
        walls = maze.wall_channels(moves)
        walls, cols = walls.reshape(-1, 4), walls.shape[1]
        spots = np.flatnonzero(~walls.all(axis=1))
        pairs = [
            find(walls, cols, spots, open_draw(np.uint64(0), draw))
            for find in (placement._farthest_pair, placement._farthest_pair_of_few)
        ]
        assert pairs[0] == pairs[1]
