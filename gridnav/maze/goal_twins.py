"""The compiled search for goal twins: one perfect maze, one start and two goals.

Both goals are exactly `reach` cells from the start, behind different first moves. The straight
line to a goal mostly points the right way, so in half of the pairs the goals have changed sides.

Other clues remain: corridors can't cross, so a goal's bearing hints at its corridor, and so does
the side from which the goal is entered. A suite therefore keeps a `tally` of how much more often
each clue went with the right move than with the wrong one. Each pair is the one of a few
candidates that brings the tally nearest to zero, as minimisation balances a clinical trial.
"""

import numpy as np

from gridnav.maze.carving import carve, draw_tiles
from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import OFFSETS, OPPOSITE, offset
from gridnav.maze.rng import below, shuffle_front
from gridnav.maze.splits import tenth_of_cells
from gridnav.maze.twin_request import slant

_CANDIDATES = 32
# The clues, as a move faces them: in which bin the goal lies, and which tiles near it are floor.
_BINS = 8  # ahead of the start, behind it, and to either side
_BIN_VOTES = 2  # a goal is in one bin only, against many tiles
_NEAR = 3
_PLACES = (2 * _BINS + 1) * (_BINS + 1)
CLUES = _PLACES + (2 * _NEAR + 1) * (_NEAR + 1)


@kernel
def find_goal_twins(wanted: np.record, tally: Array, counter: Array) -> tuple[int, Array, Array]:
    """The work done, the maze's tiles, and three of them: the start and the two goals.

    The pair's clues are added to `tally`. Work counts the cells visited in vain, so it is the
    same on every machine. Past the budget there are no tiles.
    """
    rows, cols, count = wanted.rows, wanted.cols, wanted.rows * wanted.cols
    walls, starts = np.empty((count, 4), np.uint8), np.arange(count)
    stack, goals = np.empty((count, 4), np.int32), np.empty((2, count), np.int64)
    tiles = chosen = np.empty((0, 0), np.bool_)
    marks = np.empty((3, 2), np.int64)
    best, least, candidates, work = tally, 0, 0, 0
    while work <= wanted.budget:
        carve(walls, wanted.generator, rows, cols, counter)
        in_split = wanted.first_tenth <= tenth_of_cells(walls, rows, cols) < wanted.last_tenth
        if in_split:
            tiles = draw_tiles(walls, rows, cols)
        for number in range(count if in_split else 0):
            shuffle_front(counter, starts[number:], 1)
            start = starts[number]
            if walls[start, wanted.moves[0]] or walls[start, wanted.moves[1]]:
                continue
            firsts, spent = _goals_behind(wanted, walls, start, wanted.moves[0], stack, goals[0])
            seconds, more = _goals_behind(wanted, walls, start, wanted.moves[1], stack, goals[1])
            work += spent + more + len(firsts) * len(seconds)
            first, second = _draw_goals(wanted, firsts, seconds, counter)
            if work > wanted.budget:
                break
            if first < 0:
                continue
            after, imbalance = _with_clues(wanted, tiles, start, (first, second), tally)
            if not candidates or imbalance < least:
                best, least, chosen = after, imbalance, tiles
                for mark, cell in enumerate((start, first, second)):
                    marks[mark, 0], marks[mark, 1] = 2 * (cell // cols) + 1, 2 * (cell % cols) + 1
            candidates += 1
            if candidates == _CANDIDATES:
                for clue in range(CLUES):
                    tally[clue] = best[clue]
                return work, chosen, marks
        work += 8 * count  # about what the next maze costs
    return work, np.empty((0, 0), np.bool_), marks


@kernel
def _with_clues(
    wanted: np.record, tiles: Array, start: int, goals: tuple[int, int], tally: Array
) -> tuple[Array, int]:
    """The tally as it would be after a pair, and the sum of its squares."""
    after, cols, unit = tally.copy(), wanted.cols, -(-wanted.reach // _BINS)
    for twin, goal in enumerate(goals):
        row, col = divmod(goal, cols)
        down, right = row - start // cols, col - start % cols
        for side, action in enumerate(wanted.moves):
            vote, (y, x) = 1 if side == twin else -1, OFFSETS[action]
            ahead, aside = down * y + right * x, abs(down * x - right * y)
            after[(ahead // unit + _BINS) * (_BINS + 1) + aside // unit] += _BIN_VOTES * vote
            for ahead in range(-_NEAR, _NEAR + 1):
                for aside in range(-_NEAR, _NEAR + 1):
                    tile = 2 * row + 1 + ahead * y + aside * x, 2 * col + 1 + ahead * x + aside * y
                    if 0 <= tile[0] < tiles.shape[0] and 0 <= tile[1] < tiles.shape[1]:
                        clue = _PLACES + (ahead + _NEAR) * (_NEAR + 1) + abs(aside)
                        after[clue] += vote * (not tiles[tile])
    imbalance = 0
    for count in after:
        imbalance += count * count
    return after, imbalance


@kernel
def _goals_behind(
    wanted: np.record, walls: Array, start: int, action: int, stack: Array, goals: Array
) -> tuple[Array, int]:
    """The cells behind a first move that are `reach` away, past enough forks, and the work."""
    cell, back, steps, forks = start + offset(wanted.cols, action), OPPOSITE[action], 1, 0
    waiting, found, work = 0, 0, 0
    while True:
        work += 1
        if steps < wanted.reach:
            forks += walls[cell, 0] + walls[cell, 1] + walls[cell, 2] + walls[cell, 3] < 2
            for onward in range(4):
                if onward != back and not walls[cell, onward]:
                    stack[waiting, 0] = cell + offset(wanted.cols, onward)
                    stack[waiting, 1], stack[waiting, 2] = OPPOSITE[onward], steps + 1
                    stack[waiting, 3] = forks
                    waiting += 1
        elif forks >= wanted.forks:
            goals[found], found = cell, found + 1
        if not waiting:
            return goals[:found], work
        waiting -= 1
        cell, back = stack[waiting, 0], stack[waiting, 1]
        steps, forks = stack[waiting, 2], stack[waiting, 3]


@kernel
def _draw_goals(
    wanted: np.record, firsts: Array, seconds: Array, counter: Array
) -> tuple[int, int]:
    """A uniform draw from the pairs of cells that have the wanted slant, or (-1, -1)."""
    chosen, fitting = (-1, -1), 0
    for first in firsts:
        for second in seconds:
            sign = slant(wanted, divmod(first, wanted.cols), divmod(second, wanted.cols))
            if not wanted.slant or wanted.slant * sign > 0:
                fitting += 1
                if below(counter, fitting) == 0:
                    chosen = first, second
    return chosen
