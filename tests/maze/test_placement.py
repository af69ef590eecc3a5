import numpy as np
import pytest

import gridnav
from gridnav.maze import placement
from gridnav.maze.rng import open_draw


@pytest.mark.parametrize("fraction", [0, 0.15, 1])
def test_both_ways_of_finding_the_farthest_pair_draw_the_same(fraction):
    sizes = "1x2,2x1,1x64,64x1,2x2,3x3,4x4,6x6,7x9,8x8,2x32"
    mazes = gridnav.suite(1500, maze_sizes=sizes, extra_passage_frac=fraction, split="all")
    for draw, maze in enumerate(mazes):
        walls = maze.wall_channels("cell")
        pairs = [
            find(walls.reshape(-1, 4), walls.shape[1], open_draw(np.uint64(0), draw))
            for find in (placement._farthest_pair, placement._farthest_pair_of_few)
        ]
        assert pairs[0] == pairs[1]
