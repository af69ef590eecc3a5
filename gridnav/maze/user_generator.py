"""Mazes from a user's `py:module:function`. It gives the walls, and we add the ends and split."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np

from gridnav.errors import GridnavError
from gridnav.maze.generator import EmptySplitError, NoSuchRouteError
from gridnav.maze.kernel import Array
from gridnav.maze.placement import floor_positions, place
from gridnav.maze.splits import tenth_of_tiles
from gridnav.user_code import import_object, source_digest, split_target

PREFIX = "py:"
_CONTRACT = (
    "a generator is function(rng, rows, cols), and returns an array of 2 * rows + 1 by "
    "2 * cols + 1 tiles that is True or 1 on walls, and False or 0 on floor"
)


@functools.cache  # so that an edit never changes the mazes in the middle of a run
def _function(name: str) -> Callable[..., Any]:
    function: Callable[..., Any] = import_object(name.removeprefix(PREFIX))
    if not callable(function):
        raise GridnavError(f"{name} is not a function; {_CONTRACT}")
    return function


def look_for_edits() -> None:
    """Have the next maze come from the generator's file as it now is."""
    _function.cache_clear()


def code_digest(name: str) -> str | None:
    """A digest that changes when the generator's code does."""
    _function(name)
    return source_digest(split_target(name.removeprefix(PREFIX))[0])


def check_repeatable(name: str, rows: int, cols: int) -> None:
    """Raise if the generator gives two layouts for one seed."""
    first, *others = (_layout(name, np.random.default_rng(0), rows, cols) for _ in range(3))
    if any((first != other).any() for other in others):
        raise GridnavError(
            f"{name} gave different mazes for the same seed, so no run could be repeated; "
            "take all random numbers from its first argument, a numpy.random.Generator"
        )


def draw(name: str, plan: np.record, counter: Array) -> tuple[Array, Array]:
    """Walls and ends. A layout of another split, or with no route, is drawn again."""
    rng, rows, cols = np.random.default_rng(counter[0]), int(plan["rows"]), int(plan["cols"])
    unused, no_route, too_small = rng.bit_generator.state, False, 0
    for _ in range(plan["attempts"]):
        tiles = _layout(name, rng, rows, cols)
        constant = rng.bit_generator.state == unused and not _has_spawned(rng)
        wanted = plan["first_tenth"] <= tenth_of_tiles(tiles) < plan["last_tenth"]
        if wanted or constant:
            walls, width, stride, spots = floor_positions(tiles, ~_main_region(tiles))
            no_route = len(spots) < 2 * plan["agents"]
            if wanted and not no_route:
                if len(ends := place(walls, width, stride, spots, plan, counter, True)):
                    return tiles, ends
                too_small += 1
        if constant or too_small == plan["layouts"]:
            break
    if too_small:
        raise NoSuchRouteError
    if no_route:
        raise GridnavError(
            f"{name} gives {rows}x{cols} mazes with no route: more than half of the floor must be "
            f"connected, with room for {2 * plan['agents']} starts and goals; {_CONTRACT}"
        )
    raise EmptySplitError


def _has_spawned(rng: np.random.Generator) -> bool:
    return bool(getattr(rng.bit_generator.seed_seq, "n_children_spawned", 0))


def _layout(name: str, rng: np.random.Generator, rows: int, cols: int) -> Array:
    function, shape = _function(name), (2 * rows + 1, 2 * cols + 1)
    try:
        given = function(rng, rows, cols)
    except Exception as error:
        raise GridnavError(
            f"{name}(rng, {rows}, {cols}) failed: {type(error).__name__}: {error}"
        ) from error
    try:
        tiles = np.asarray(given)
    except (ValueError, TypeError, RuntimeError):
        tiles = np.asarray(None)
    if tiles.dtype.kind not in "biuf" or not tiles.ndim:
        fault = f"{given!r:.60}"
    elif tiles.shape != shape:
        fault = f"the shape {tiles.shape}, not {shape}"
    elif (others := tiles[(tiles != 0) & (tiles != 1)]).size:
        fault = f"a tile of {others[0]}"
    else:
        return np.array(tiles, bool, order="C")
    raise GridnavError(f"{name}(rng, {rows}, {cols}) returned {fault}; {_CONTRACT}")


def _main_region(tiles: Array) -> Array:
    """The connected part that holds more than half of the floor, or else no tile."""
    from scipy import ndimage  # slow to import, and only these generators need it

    labels, _ = ndimage.label(~tiles)
    sizes = np.bincount(labels.ravel())
    sizes[0] = 0
    main: Array = (2 * sizes > sizes.sum())[labels]
    return main
