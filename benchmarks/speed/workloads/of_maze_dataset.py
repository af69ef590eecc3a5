"""maze-dataset's depth-first generator, with no start, goal or solution."""

import numpy as np
from maze_dataset.generation import LatticeMazeGenerators
from timing import main, rate


def generation() -> float:
    shape = np.array([6, 6])
    return rate(lambda: len([LatticeMazeGenerators.gen_dfs(shape) for _ in range(100)]))


main(generation)
