"""Twins: two mazes that look almost the same, and need different first moves.

`wall_twins.py` and `goal_twins.py` find one pair each. This module makes balanced suites of them.
"""

import functools
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from numbers import Integral
from typing import NamedTuple

import numpy as np

from gridnav.config import unknown
from gridnav.errors import GridnavError
from gridnav.maze.carving import PERFECT_GENERATORS
from gridnav.maze.goal_twins import CLUES, find_goal_twins
from gridnav.maze.kernel import Array
from gridnav.maze.keywords import Split, TwinKind
from gridnav.maze.maze import Maze
from gridnav.maze.moves import DOWN, LEFT, RIGHT, UP, Position
from gridnav.maze.rng import below, open_draw, shuffle_front, stream_key
from gridnav.maze.splits import SPLITS
from gridnav.maze.suites import Recipe, Size, check_count, check_memory, tier_name
from gridnav.maze.twin_request import WANTED
from gridnav.maze.wall_twins import find_wall_twins

DEPTHS: dict[TwinKind, tuple[int, ...]] = {
    "wall": (3, 7, 15, 31, 63),
    "goal": (8, 16, 24, 32, 48, 64),
}
FULL_SUITE = 50

_SIDES = (4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128, 256, 512)  # the sizes that an error suggests
# The three ways to put the four moves into two pairs.
_PAIRINGS = (((UP, DOWN), (LEFT, RIGHT)), ((UP, LEFT), (DOWN, RIGHT)), ((UP, RIGHT), (DOWN, LEFT)))
_DEPTH_TO_WIND = 7  # shorter corridors can't change sides
_TRIALS = 24
# The most work for a pair of any split. One in 25 pairs of wall twins is in `test`.
_FAIR_WORK = {"wall": 1_200_000, "goal": 600_000}
_PATIENCE = 5000  # times a pair's mean work, after which the split is taken to have no such pair
_REPEATS = 200  # pairs in a row with a used layout, after which the size has run out
_FEW_CELLS = 24  # a larger size has layouts for any default suite


@dataclass(frozen=True)
class Twins:
    """Two mazes with the same start that differ in one thing, and need different first moves.

    Attributes:
        mazes: The two mazes.
        moves: The right first action in each maze. Any other first move must be walked back.
        walls: `walls[i]` is the tile that is a wall only in `mazes[i]`. Goal twins have none.
        depth: The shortest path, in tiles, from the start to a tile that differs.
        kind: `wall` if one wall has moved, or `goal` if the goal has.

    Examples:
        >>> first, second = gridnav.twins(1, depth=3)[0].mazes
        >>> int((first.walls != second.walls).sum())
        2
    """

    mazes: tuple[Maze, Maze]
    moves: tuple[int, int]
    walls: tuple[Position, ...]
    depth: int
    kind: TwinKind = "wall"


class _Form(NamedTuple):
    """What all pairs of a suite have in common, at any size."""

    kind: TwinKind
    depth: int
    forks: int

    def __str__(self) -> str:
        forks = f" with {self.forks} fork{'s' * (self.forks > 1)}" if self.forks else ""
        return f"{self.kind} twins of depth {self.depth}{forks}"


class _Due(NamedTuple):
    moves: tuple[int, int]
    slant: int  # 1 if each cut or goal is to lie on the side of the move to it, and -1 if not


def twins(
    num_pairs: int,
    *,
    depth: int,
    kind: TwinKind = "wall",
    forks: int = 0,
    tier: str | int = "hard",
    seed: int = 42,
    split: Split = "test",
    generator: str = "backtracker",
) -> list[Twins]:
    """Generate pairs of mazes that need different first moves, for a reason `depth` tiles away.

    Args:
        num_pairs: How many pairs. A smaller suite is the beginning of a larger one.
        depth: How many tiles lead from the start to the moved wall (an odd number, 3 or more), or
            to each goal (an even number, 4 or more).
        kind: `wall` moves one wall, and `goal` moves only the goal.
        forks: The fewest forks on each of the two corridors that lead from the start to the tiles
            that differ. A fork is a cell with three or four open sides. The ends don't count.
        tier: `easy`, `medium`, `hard`, or a size such as 16 or `"8x12"`.
        seed: The seed of the suite.
        split: The split of every wall layout.
        generator: `backtracker`, `wilson` or `prim`. Several, with commas, are drawn at random.

    Returns:
        Pairs that share no layout, with the right moves balanced over the four directions. There
            are fewer than `num_pairs` only if a small size runs out.

    Raises:
        GridnavError: If the size can't hold the depth and the forks, or an option is wrong.

    Examples:
        >>> pair = gridnav.twins(1, depth=16, kind="goal")[0]
        >>> [len(maze.route()) for maze in pair.mazes], pair.moves[0] != pair.moves[1]
        ([16, 16], True)
    """
    size, recipe = _parse(tier, generator, split)
    check_count(num_pairs, "pairs")
    check_memory(2 * num_pairs, [size])
    key, form = stream_key(seed), _parse_form(kind, depth, forks)
    for name in recipe.generators:
        if _mean_work(size, form, name) is None:
            raise GridnavError(_too_deep(size, form, name))
    pairs = list(itertools.islice(_distinct_pairs(size, form, recipe, key), num_pairs))
    if not pairs:
        raise GridnavError(
            f"{tier_name(size)} has too few layouts for {form} in the {recipe.split} split; "
            'use a larger size, or split="all"'
        )
    return pairs


def holds(
    tier: str | int,
    depth: int,
    generator: str = "backtracker",
    *,
    kind: TwinKind = "wall",
    forks: int = 0,
) -> bool:
    """Whether a size gives a full suite quickly. A fixed trial decides, the same on any machine."""
    size, recipe = _parse(tier, generator, "test")
    form = _parse_form(kind, depth, forks)
    return all(_fills_a_suite(size, form, name) for name in recipe.generators)


def default_depths(
    tier: str | int, generator: str = "backtracker", *, kind: TwinKind = "wall", forks: int = 0
) -> list[int]:
    """Those of a kind's DEPTHS that a size holds. On `easy` there is none."""
    depths = DEPTHS[_check_kind(kind)]
    return [depth for depth in depths if holds(tier, depth, generator, kind=kind, forks=forks)]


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


def _check_kind(kind: TwinKind) -> TwinKind:
    for known in DEPTHS:
        if str(kind).strip().lower() == known:
            return known
    raise GridnavError(unknown("kind of twins", str(kind), list(DEPTHS)))


def _parse_form(kind: TwinKind, depth: int, forks: int) -> _Form:
    kind = _check_kind(kind)
    least, parity = (3, "odd") if kind == "wall" else (4, "even")
    if not isinstance(depth, Integral) or depth < 1:
        raise GridnavError(
            f"the depth of {kind} twins is an {parity} number of tiles, {least} or more, "
            f"not {depth!r:.80}"
        )
    if depth == least - 2:
        raise GridnavError(
            f"depth {depth} is no test of search, since the moved {kind} is next to the agent; "
            f"use {least} or more"
        )
    if (depth - least) % 2:
        what = "a wall between two cells" if kind == "wall" else "a goal"
        nearest = f"{depth - 1} or {depth + 1}" if depth > least else least
        raise GridnavError(
            f"there are no {kind} twins of depth {depth}: {what} is an {parity} number of tiles "
            f"from any cell; use {nearest}"
        )
    if not isinstance(forks, Integral) or forks < 0:
        raise GridnavError(f"forks is a whole number, 0 or more, not {forks!r:.80}")
    return _Form(kind, int(depth), int(forks))


def _too_deep(size: Size, form: _Form, generator: str) -> str:
    refusal = f"{tier_name(size)} can't hold {generator}'s {form}"
    for side in _SIDES:
        if (side, side) != size and _fills_a_suite((side, side), form, generator):
            return f"{refusal}; {tier_name((side, side))} can"
    advice = "fewer forks, or another depth or generator" if form.forks else "a smaller depth"
    return f"{refusal}, nor can any size in fair time; use {advice}"


def _fills_a_suite(size: Size, form: _Form, generator: str) -> bool:
    if _mean_work(size, form, generator) is None:
        return False
    if size[0] * size[1] > _FEW_CELLS:
        return True
    pairs = _distinct_pairs(size, form, Recipe(generator=generator, split="test"), stream_key(42))
    return len(list(itertools.islice(pairs, FULL_SUITE))) == FULL_SUITE


@functools.cache
def _mean_work(size: Size, form: _Form, generator: str) -> int | None:
    """The work of finding a pair of any split, by a fixed trial. None if it is too much."""
    cells, reach = size[0] * size[1], form.depth // 2
    # Two corridors and the start. Wall twins also need a fork, and as long a way to the goal.
    if cells < (3 * reach + 2 if form.kind == "wall" else 2 * reach + 1) or form.forks >= reach:
        return None
    key, spent = stream_key(0), 0
    # Where there are few layouts, pairs that are so rare would run out at once.
    fair = _FAIR_WORK[form.kind] if cells > _FEW_CELLS else _FAIR_WORK["wall"] // 100
    for number, due in enumerate(itertools.islice(_schedule(key), _TRIALS)):
        # A size that is far too small shows it in the first few trials.
        budget = fair * min(_TRIALS, 6 + 2 * number) - spent
        wanted = _wanted(size, form, generator, "all", budget, due)
        work, tiles, _ = _find(form, wanted, np.zeros(CLUES, np.int64), open_draw(key, number))
        if not tiles.size:
            return None
        spent += work
    return spent // _TRIALS + cells


def _wanted(
    size: Size, form: _Form, generator: str, split: str, budget: int, due: _Due
) -> np.record:
    fields = (
        *(PERFECT_GENERATORS.index(generator), *size, form.depth // 2, form.forks),
        *(*SPLITS[split], budget, due.slant * (form.depth >= _DEPTH_TO_WIND), due.moves),
    )
    record: np.record = np.array([fields], WANTED)[0]
    return record


def _find(form: _Form, wanted: np.record, tally: Array, counter: Array) -> tuple[int, Array, Array]:
    if form.kind == "wall":
        return find_wall_twins(wanted, counter)
    return find_goal_twins(wanted, tally, counter)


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


def _distinct_pairs(size: Size, form: _Form, recipe: Recipe, key: np.uint64) -> Iterator[Twins]:
    """The pairs of a stream, until there is no new one of the kind that is due."""
    if form.kind == "goal":  # most layouts hold several depths, whose suites would share them
        key = open_draw(key, form.depth)[0]
    used: set[bytes] = set()
    tally = np.zeros(CLUES, np.int64)
    for number, due in enumerate(_schedule(key)):
        counter = open_draw(key, number)
        generator = recipe.generators[below(counter, len(recipe.generators))]
        budget = _PATIENCE * (_mean_work(size, form, generator) or 0)
        wanted = _wanted(size, form, generator, recipe.split, budget, due)
        for _ in range(_REPEATS):
            after = tally.copy()
            _, tiles, marks = _find(form, wanted, after, counter)
            if not tiles.size:
                return
            pair = _pair(form, due, tiles, marks)
            layouts = {np.packbits(maze.walls).tobytes() for maze in pair.mazes}
            if used.isdisjoint(layouts):
                break
        else:
            return
        used |= layouts
        tally = after
        yield pair


def _pair(form: _Form, due: _Due, tiles: Array, marks: Array) -> Twins:
    start, *others = ((row, col) for row, col in marks.tolist())
    if form.kind == "goal":
        first, second = (Maze(tiles, (start,), (goal,)) for goal in others)
        return Twins((first, second), due.moves, (), form.depth, "goal")
    goal, *cuts = others
    layouts = np.stack([tiles, tiles])
    layouts[0][cuts[0]] = layouts[1][cuts[1]] = True
    first, second = (Maze(layout, (start,), (goal,)) for layout in layouts)
    return Twins((first, second), due.moves, tuple(cuts), form.depth)
