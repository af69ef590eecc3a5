"""Generators as a user might write them, sound and faulty."""

import random

import numpy as np

import gridnav


def _floor(rows, cols):
    walls = np.ones((2 * rows + 1, 2 * cols + 1), bool)
    walls[1:-1, 1:-1] = False
    return walls


def speckled(rng, rows, cols):
    """No border and no lattice, and often a pocket of floor that is cut off."""
    return (rng.random((2 * rows + 1, 2 * cols + 1)) < 0.3).astype(int).tolist()


def copied(rng, rows, cols):
    """Any of the layouts of `backtracker`."""
    seed = int(rng.integers(2**32))
    return gridnav.suite(1, seed=seed, maze_sizes=[(rows, cols)], split="all")[0].walls


def constant(rng, rows, cols):
    return _floor(rows, cols)


def in_cells(rng, rows, cols):
    return np.zeros((rows, cols))


def forgetful(rng, rows, cols):
    _floor(rows, cols)


def pictured(rng, rows, cols):
    return np.where(_floor(rows, cols), "#", ".")


def ragged(rng, rows, cols):
    return [[1, 1], [1]]


def grey(rng, rows, cols):
    return _floor(rows, cols) * 255


def solid(rng, rows, cols):
    return np.ones((2 * rows + 1, 2 * cols + 1))


def shut(rng, rows, cols):
    walls = _floor(rows, cols)
    walls[::2] = walls[:, ::2] = True
    walls[1, 2 + 2 * rng.integers(cols - 1)] = False
    return walls


def raising(rng, rows, cols):
    return 1 / 0


def unseeded(rng, rows, cols):
    return speckled(np.random.default_rng(random.getrandbits(64)), rows, cols)


NOT_A_FUNCTION = 3
