"""The compiled generators: a layout of the wanted split, and then its ends.

Shipped weights and stored runs depend on every maze that they give, so digests pin them.
"""

import numpy as np

from gridnav.maze.carving import (
    PERFECT_GENERATORS,
    backtracker,
    carve,
    draw_tiles,
    open_extra_passages,
)
from gridnav.maze.floor_plans import rooms, scatter
from gridnav.maze.kernel import Array, kernel
from gridnav.maze.placement import floor_positions, place
from gridnav.maze.rng import below, open_draw
from gridnav.maze.splits import tenth_of_cells, tenth_of_tiles

TILE_GENERATORS = ("rooms", "scatter")
GENERATORS = (*PERFECT_GENERATORS, *TILE_GENERATORS)
_ROOMS = GENERATORS.index("rooms")

# What the kernel needs to know of a recipe, one record for each size and generator.
BLUEPRINT = np.dtype(
    [
        (name, np.int64)
        for name in (
            *("generator", "rows", "cols", "extra_passages", "placement", "agents"),
            *("first_tenth", "last_tenth", "attempts", "max_turns"),
            # The goal's distance in tiles, or 0 and 0, and how many layouts may be too small for it
            *("nearest_goal", "farthest_goal", "layouts"),
        )
    ]
)


class EmptySplitError(Exception):
    """No attempt gave a layout of the wanted split."""


class NoSuchRouteError(Exception):
    """No layout had a route as long as the goal's distance."""


@kernel
def generate(
    blueprints: Array, key: np.uint64, index: int, varied: bool | None
) -> tuple[int, Array, Array]:
    """Draw `index` of a stream: its blueprint's number, its walls, and its ends as tiles.

    `varied` is None if every blueprint is the backtracker's, and none has a distance for the goal.
    Numba then compiles nothing else.
    """
    counter = open_draw(key, index)
    choice = below(counter, len(blueprints))
    plan = blueprints[choice]
    for _ in range(plan.layouts):
        if varied is not None and plan.generator >= _ROOMS:
            tiles = _on_tiles(plan, counter)
            walls, cols, stride, spots = floor_positions(tiles, tiles)
        else:
            walls = _on_cells(plan, counter, varied)
            tiles = draw_tiles(walls, plan.rows, plan.cols)
            cols, stride, spots = plan.cols, 2, np.arange(len(walls))
        # Called once and from here, since each kernel that a call passes through compiles it anew.
        ends = place(walls, cols, stride, spots, plan, counter, varied)
        if len(ends):
            return choice, tiles, ends
    raise NoSuchRouteError


@kernel
def _on_cells(plan: np.record, counter: Array, varied: bool | None) -> Array:
    rows, cols = plan.rows, plan.cols
    walls = np.empty((rows * cols, 4), np.uint8)
    for _ in range(plan.attempts):
        if varied is None:
            walls[:] = 1
            backtracker(walls, rows, cols, counter)
        else:
            carve(walls, plan.generator, rows, cols, counter)
        open_extra_passages(walls, rows, cols, plan.extra_passages, counter)
        if plan.first_tenth <= tenth_of_cells(walls, rows, cols) < plan.last_tenth:
            return walls
    raise EmptySplitError


@kernel
def _on_tiles(plan: np.record, counter: Array) -> Array:
    rows, cols = plan.rows, plan.cols
    for _ in range(plan.attempts):
        if plan.generator == _ROOMS:
            tiles = rooms(rows, cols, counter)
        else:
            tiles = scatter(rows, cols, counter)
        if plan.first_tenth <= tenth_of_tiles(tiles) < plan.last_tenth:
            return tiles
    raise EmptySplitError
