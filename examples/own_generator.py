"""A generator of your own: binary-tree mazes.

python own_generator.py
gridnav compare --agent dfs --generator py:own_generator:binary_tree
"""

import numpy as np

import gridnav


def binary_tree(rng, rows, cols):
    """Each cell opens its wall to the north or to the west. True is wall."""
    walls = np.ones((2 * rows + 1, 2 * cols + 1), bool)
    walls[1::2, 1::2] = False
    for row in range(1, 2 * rows, 2):
        for col in range(1, 2 * cols, 2):
            if inner := [tile for tile in [(row - 1, col), (row, col - 1)] if 0 not in tile]:
                walls[inner[rng.integers(len(inner))]] = False
    return walls


if __name__ == "__main__":
    generators = ["backtracker", "py:own_generator:binary_tree"]
    gridnav.compare(["astar", "greedy"], tiers=["hard"], generator=generators, episodes=50).show()
