"""Twins: two mazes that differ by one moved wall, and need different first moves.

One more wall of a perfect maze is opened, which makes one loop. The start goes on the loop, and
each twin cuts one of the two arcs that lead from it to the goal. Both cuts are exactly `depth`
tiles from the start and at least that far from the goal, and every other way from the start ends
sooner. So a search of `depth` steps always finds the right move, and a shorter one never can.

A cut leaves a dead end, which mostly lies on the side of the wrong move. That would give the answer
away at a glance, so in half of the pairs the arcs wind until the cuts have changed sides.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from gridnav.errors import GridnavError
from gridnav.maze.carving import PERFECT_GENERATORS
from gridnav.maze.keywords import Split
from gridnav.maze.maze import Maze
from gridnav.maze.moves import DOWN, LEFT, RIGHT, UP, Position
from gridnav.maze.rng import below, open_draw, shuffle_front, stream_key
from gridnav.maze.splits import SPLITS
from gridnav.maze.suites import Recipe, Size, check_count, check_memory, tier_name
from gridnav.maze.twin_search import WANTED, find_twins

DEPTHS = (3, 7, 15, 31, 63)
FULL_SUITE = 50

_SIDES = (4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512)  # the sizes that an error suggests
# The three ways to put the four moves into two pairs.
_PAIRINGS = (((UP, DOWN), (LEFT, RIGHT)), ((UP, LEFT), (DOWN, RIGHT)), ((UP, RIGHT), (DOWN, LEFT)))
_DEPTH_TO_WIND = 7  # shorter arcs can't change sides
_TRIALS = 24
_FAIR_WORK = 1_200_000  # for a pair of any split. One in 25 is in `test`, and one in 100 in `val`
_PATIENCE = 5000  # times a pair's mean work, after which the split is taken to have no such pair
_REPEATS = 200  # pairs in a row with a used layout, after which the size has run out
_FEW_CELLS = 24  # a larger size has layouts for any default suite


@dataclass(frozen=True)
class Twins:
    """Two mazes with the same start and goal, in which one wall has moved.

    Attributes:
        mazes: The two mazes.
        moves: The right first action in each maze. Any other first move must be walked back.
        walls: `walls[i]` is the tile that is a wall only in `mazes[i]`.
        depth: The shortest path, in tiles, from the start or the goal to a changed tile.

    Examples:
        >>> first, second = gridnav.twins(1, depth=3)[0].mazes
        >>> int((first.walls != second.walls).sum())
        2
    """

    mazes: tuple[Maze, Maze]
    moves: tuple[int, int]
    walls: tuple[Position, Position]
    depth: int


class _Due(NamedTuple):
    moves: tuple[int, int]
    slant: int  # 1 if each cut is to lie on the side of its arc's first move, and -1 if not


def twins(
    num_pairs: int,
    *,
    depth: int,
    tier: str | int = "hard",
    seed: int = 42,
    split: Split = "test",
    generator: str = "backtracker",
) -> list[Twins]:
    """Generate pairs of mazes whose right first move can be found only by searching `depth` tiles.

    Args:
        num_pairs: How many pairs. A smaller suite is the beginning of a larger one.
        depth: How far away the moved wall is: an odd number of tiles, 3 or more.
        tier: `easy`, `medium`, `hard`, or a size such as 16 or `"8x12"`.
        seed: The seed of the suite.
        split: The split of both wall layouts of every pair.
        generator: `backtracker`, `wilson` or `prim`. Several, with commas, are drawn at random.

    Returns:
        Pairs that share no layout, with the right moves balanced over the four directions. There
            are fewer than `num_pairs` only if a small size runs out.

    Raises:
        GridnavError: If the size is too small for the depth, or the generator is another one.

    Examples:
        >>> pair = gridnav.twins(1, depth=7)[0]
        >>> pair.moves[0] != pair.moves[1]
        True
    """
    size, recipe = _parse(tier, generator, split)
    check_count(num_pairs, "pairs")
    check_memory(2 * num_pairs, [size])
    key, depth = stream_key(seed), _check_depth(depth)
    for name in recipe.generators:
        if _mean_work(size, depth, name) is None:
            raise GridnavError(_too_deep(size, depth, name))
    pairs = list(itertools.islice(_distinct_pairs(size, depth, recipe, key), num_pairs))
    if not pairs:
        raise GridnavError(
            f"{tier_name(size)} has too few layouts for twins of depth {depth} in the "
            f'{recipe.split} split; use a larger size, or split="all"'
        )
    return pairs


def default_depths(tier: str | int, generator: str = "backtracker") -> list[int]:
    """Those of DEPTHS at which a size gives a full suite quickly. On `easy` there is none."""
    size, recipe = _parse(tier, generator, "test")
    return [
        depth
        for depth in DEPTHS
        if all(_fills_a_suite(size, depth, name) for name in recipe.generators)
    ]


def _parse(tier: str | int, generator: str, split: str) -> tuple[Size, Recipe]:
    recipe = Recipe.parse({"maze_sizes": tier, "generator": generator, "split": split})
    if len(recipe.maze_sizes) > 1:
        raise GridnavError(f"a suite of twins has one size, not {tier!r:.80}")
    if min(recipe.maze_sizes[0]) < 3:
        raise GridnavError(
            f"twins need 3 cells each way, to have right moves in all directions, and {tier} has "
            "fewer; hard can hold them"
        )
    for name in recipe.generators:
        if name not in PERFECT_GENERATORS:
            raise GridnavError(
                "twins are made from the perfect mazes of "
                f"{', '.join(PERFECT_GENERATORS)}, and not from those of {name}"
            )
    return recipe.maze_sizes[0], recipe


def _check_depth(depth: int) -> int:
    if not isinstance(depth, Integral) or depth < 1:
        raise GridnavError(f"a depth is an odd number of tiles, 3 or more, not {depth!r:.80}")
    if depth == 1:
        raise GridnavError(
            "depth 1 is no test of search, since the moved wall is next to the agent; use 3 or more"
        )
    if depth % 2 == 0:
        raise GridnavError(
            f"there are no twins of depth {depth}: a wall between two cells is an odd number of "
            f"tiles from any cell; use {f'{depth - 1} or ' * (depth > 2)}{depth + 1}"
        )
    return int(depth)


def _too_deep(size: Size, depth: int, generator: str) -> str:
    refusal = f"{tier_name(size)} can't hold {generator}'s twins of depth {depth}"
    for side in _SIDES:
        if (side, side) != size and _fills_a_suite((side, side), depth, generator):
            return f"{refusal}; {tier_name((side, side))} can"
    return f"{refusal}, nor can any size in fair time; use a smaller depth"


def _fills_a_suite(size: Size, depth: int, generator: str) -> bool:
    if _mean_work(size, depth, generator) is None:
        return False
    if size[0] * size[1] > _FEW_CELLS:
        return True
    pairs = _distinct_pairs(size, depth, Recipe(generator=generator, split="test"), stream_key(42))
    return len(list(itertools.islice(pairs, FULL_SUITE))) == FULL_SUITE


@functools.cache
def _mean_work(size: Size, depth: int, generator: str) -> int | None:
    """The work of finding a pair of any split, by a fixed trial. None if it is too much."""
    # The two arcs and the way to the goal each take depth // 2 cells, and the start and a fork one.
    if size[0] * size[1] < 3 * (depth // 2) + 2:
        return None
    key, spent = stream_key(0), 0
    # Where there are few layouts, pairs that are so rare would run out at once.
    fair = _FAIR_WORK if size[0] * size[1] > _FEW_CELLS else _FAIR_WORK // 100
    for number, due in enumerate(itertools.islice(_schedule(key), _TRIALS)):
        # A size that is far too small shows it in the first few trials.
        budget = fair * min(_TRIALS, 6 + 2 * number) - spent
        wanted = _wanted(size, depth, generator, "all", budget, due)
        work, tiles, _ = find_twins(wanted, open_draw(key, number))
        if not tiles.size:
            return None
        spent += work
    return spent // _TRIALS + size[0] * size[1]


def _wanted(
    size: Size, depth: int, generator: str, split: str, budget: int, due: _Due
) -> np.record:
    fields = (
        *(PERFECT_GENERATORS.index(generator), *size, depth // 2, *SPLITS[split], budget),
        *(due.slant * (depth >= _DEPTH_TO_WIND), due.moves),
    )
    record: np.record = np.array([fields], WANTED)[0]
    return record


def _schedule(key: np.uint64) -> Iterator[_Due]:
    """What each pair must be like, in a random order that is balanced in every prefix.

    Each two pairs have all four moves and both slants. In each four pairs, every move is once the
    first twin's. Each twelve have every ordered pair of moves.
    """
    counter, order = open_draw(key, -1), np.arange(len(_PAIRINGS))
    while True:
        shuffle_front(counter, order, len(order))
        for pairing in order:
            couples = [(a, b) if below(counter, 2) else (b, a) for a, b in _PAIRINGS[pairing]]
            for half in (couples, [(b, a) for a, b in couples]):
                step, slant = (2 * below(counter, 2) - 1 for _ in range(2))
                yield from map(_Due, half[::step], (slant, -slant))


def _distinct_pairs(size: Size, depth: int, recipe: Recipe, key: np.uint64) -> Iterator[Twins]:
    """The pairs of a stream, until there is no new one of the kind that is due."""
    used: set[bytes] = set()
    for number, due in enumerate(_schedule(key)):
        counter = open_draw(key, number)
        generator = recipe.generators[below(counter, len(recipe.generators))]
        budget = _PATIENCE * (_mean_work(size, depth, generator) or 0)
        wanted = _wanted(size, depth, generator, recipe.split, budget, due)
        for _ in range(_REPEATS):
            _, tiles, marks = find_twins(wanted, counter)
            if not tiles.size:
                return
            start, goal, *cuts = ((row, col) for row, col in marks.tolist())
            layouts = np.stack([tiles, tiles])
            layouts[0][cuts[0]] = layouts[1][cuts[1]] = True
            names = {np.packbits(layout).tobytes() for layout in layouts}
            if used.isdisjoint(names):
                break
        else:
            return
        used |= names
        first, second = (Maze(layout, (start,), (goal,)) for layout in layouts)
        yield Twins((first, second), due.moves, (cuts[0], cuts[1]), depth)
