"""The compiled search for wall twins: two mazes that differ by one moved wall.

One more wall of a perfect maze is opened, which makes one loop. The start goes on the loop, and
each twin cuts one of the two arcs that lead from it to the goal. Both cuts are exactly `depth`
tiles from the start and at least that far from the goal, and every other way from the start ends
sooner. So a search of `depth` steps always finds the right move, and a shorter one never can.

A cut leaves a dead end, which mostly lies on the side of the wrong move. That would give the answer
away at a glance, so in half of the pairs the arcs wind until the cuts have changed sides.

Lengths here are in cells. `reach` is how many cells lie between the start and either cut.
"""

import numpy as np

from gridnav.maze.carving import carve, draw_tiles, inner_walls, set_wall
from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import DOWN, LEFT, OPPOSITE, RIGHT, UP, fill_distances, move, offset
from gridnav.maze.rng import below, shuffle_front
from gridnav.maze.splits import tenth_of_cells
from gridnav.maze.twin_request import slant

_UNKNOWN = -1


@kernel
def find_wall_twins(wanted: np.record, counter: Array) -> tuple[int, Array, Array]:
    """The work done, the tiles with the loop still whole, and four of them: start, goal and cuts.

    Work counts the cells visited in vain, so it is the same on every machine. Past the budget
    there are no tiles.
    """
    rows, cols, count = wanted.rows, wanted.cols, wanted.rows * wanted.cols
    walls = np.empty((count, 4), np.uint8)
    scratch = np.empty((5, count + 1), np.int32)
    level, parent, loop, heights = scratch[0, :-1], scratch[1], scratch[2], scratch[3]
    stack, marks = np.empty((count, 3), np.int32), np.empty((4, 2), np.int64)
    work = 0
    while work <= wanted.budget:
        carve(walls, wanted.generator, rows, cols, counter)
        _root(walls, cols, level, parent, scratch[4])
        standing = inner_walls(walls, rows, cols)
        for number in range(len(standing)):
            shuffle_front(counter, standing[number:], 1)
            cell, side = divmod(standing[number], 4)
            length = _trace_loop(cell, cell + offset(cols, side), level, parent, loop)
            work += length
            if length >= 2 * wanted.reach + 2:
                set_wall(walls, cols, cell, side, 0)
                heights[:length] = _UNKNOWN
                found, spent = _try_starts(
                    wanted, walls, loop[:length], heights, stack, marks, counter
                )
                work += spent
                if found:
                    return work, draw_tiles(walls, rows, cols), marks
                set_wall(walls, cols, cell, side, 1)
            if work > wanted.budget:
                break
        work += 8 * count  # about what the next maze costs
    return work, np.empty((0, 0), np.bool_), marks


@kernel
def _root(walls: Array, cols: int, level: Array, parent: Array, queue: Array) -> None:
    """Hang a perfect maze from its first cell."""
    fill_distances(walls, cols, 0, level, queue)
    for cell in range(len(walls)):
        for action in range(4):
            beside = move(walls, cols, cell, action)
            if level[beside] < level[cell]:
                parent[cell] = beside


@kernel
def _trace_loop(first: int, last: int, level: Array, parent: Array, loop: Array) -> int:
    """Write the route between two cells of a rooted maze, ends included, and return its length."""
    head, tail = 0, len(loop)
    while first != last:
        if level[first] >= level[last]:
            loop[head], first, head = first, parent[first], head + 1
        else:
            loop[tail - 1], last, tail = last, parent[last], tail - 1
    loop[head] = first
    for number in range(len(loop) - tail):
        loop[head + 1 + number] = loop[tail + number]
    return head + 1 + len(loop) - tail


@kernel
def _side(loop: Array, at: int, way: int) -> int:
    """The move from `loop[at]` to the next cell one way round, which is 1 or -1."""
    step = loop[_wrap(loop, at + way)] - loop[at]
    return RIGHT if step == 1 else LEFT if step == -1 else DOWN if step > 0 else UP


@kernel
def _wrap(loop: Array, at: int) -> int:
    return at + len(loop) * (at < 0) - len(loop) * (at >= len(loop))


@kernel
def _try_starts(
    wanted: np.record,
    walls: Array,
    loop: Array,
    heights: Array,
    stack: Array,
    marks: Array,
    counter: Array,
) -> tuple[bool, int]:
    """Try each cell of the loop as the start. Returns whether `marks` is filled, and the work."""
    reach, first, work = wanted.reach, below(counter, len(loop)), len(loop)
    for number in range(len(loop)):
        at = _wrap(loop, first + number)
        way = 1 if _side(loop, at, 1) == wanted.moves[0] else -1
        if _side(loop, at, way) != wanted.moves[0] or _side(loop, at, -way) != wanted.moves[1]:
            continue
        sign = slant(wanted, _cut(wanted, loop, at, way), _cut(wanted, loop, at, -way))
        if wanted.slant and wanted.slant * sign <= 0:
            continue
        # Every side branch before the cuts must end within `reach` of the start.
        for place in range(2 * reach + 1):
            room = place // 2
            other = _wrap(loop, at + (reach - room) * (1 - 2 * (place & 1)))
            if heights[other] == _UNKNOWN:
                heights[other], spent = _height(walls, wanted.cols, loop, other, reach, stack)
                work += spent
            work += 1
            if heights[other] > room:
                break
        else:
            forks = _forks(wanted, loop, heights, at, way), _forks(wanted, loop, heights, at, -way)
            if min(forks) < wanted.forks:
                continue
            found, spent = _try_cuts(wanted, walls, loop, at, way, marks, counter)
            if found:
                return True, work
            work += spent
    return False, work


@kernel
def _cut(wanted: np.record, loop: Array, at: int, way: int) -> tuple[int, int]:
    """The tile at which the arc that goes one way from the start is cut."""
    row, col = divmod(loop[_wrap(loop, at + way * wanted.reach)], wanted.cols)
    next_row, next_col = divmod(loop[_wrap(loop, at + way * (wanted.reach + 1))], wanted.cols)
    return row + next_row + 1, col + next_col + 1


@kernel
def _forks(wanted: np.record, loop: Array, heights: Array, at: int, way: int) -> int:
    """How many cells between the start and one cut have a side branch."""
    forks = 0
    for steps in range(1, wanted.reach + 1):
        forks += heights[_wrap(loop, at + way * steps)] > 0
    return forks


@kernel
def _height(
    walls: Array, cols: int, loop: Array, at: int, reach: int, stack: Array
) -> tuple[int, int]:
    """How far the side branches at `loop[at]` go, up to `reach` + 1, and the work."""
    cell, shut, steps = loop[at], 1 << _side(loop, at, 1) | 1 << _side(loop, at, -1), 0
    waiting, height, work = 0, 0, 1
    while height <= reach:
        for action in range(4):
            if not (walls[cell, action] or shut >> action & 1):
                stack[waiting, 0], stack[waiting, 1] = cell + offset(cols, action), steps + 1
                stack[waiting, 2] = 1 << OPPOSITE[action]
                waiting += 1
        if not waiting:
            break
        waiting, work = waiting - 1, work + 1
        cell, steps, shut = stack[waiting, 0], stack[waiting, 1], stack[waiting, 2]
        height = max(height, steps)
    return height, work


@kernel
def _try_cuts(
    wanted: np.record, walls: Array, loop: Array, at: int, way: int, marks: Array, counter: Array
) -> tuple[bool, int]:
    """Check both layouts' split, and draw a goal that is far enough from both cuts."""
    rows, cols, reach = wanted.rows, wanted.cols, wanted.reach
    # Each twin cuts the arc that the other takes, after these cells and on these sides of them.
    before = _wrap(loop, at - way * reach), _wrap(loop, at + way * reach)
    sides = _side(loop, before[0], -way), _side(loop, before[1], way)
    for twin in range(2):
        set_wall(walls, cols, loop[before[twin]], sides[twin], 1)
        tenth = tenth_of_cells(walls, rows, cols)
        set_wall(walls, cols, loop[before[twin]], sides[twin], 0)
        if not wanted.first_tenth <= tenth < wanted.last_tenth:
            return False, 0

    distance, queue = np.empty((2, len(walls)), np.int32), np.empty(len(walls) + 1, np.int32)
    for twin in range(2):
        set_wall(walls, cols, loop[before[twin]], sides[twin], 1)
    for twin in range(2):
        beyond = loop[before[twin]] + offset(cols, sides[twin])
        fill_distances(walls, cols, beyond, distance[twin], queue)
        marks[2 + twin, 0], marks[2 + twin, 1] = _cut(wanted, loop, at, way if twin else -way)
    for twin in range(2):
        set_wall(walls, cols, loop[before[twin]], sides[twin], 0)
    goals = 0
    for cell in range(len(walls)):
        queue[goals] = cell
        goals += min(distance[0, cell], distance[1, cell]) >= reach
    if not goals:
        return False, 2 * len(walls)
    for end, cell in enumerate((loop[at], queue[below(counter, goals)])):
        marks[end, 0], marks[end, 1] = 2 * (cell // cols) + 1, 2 * (cell % cols) + 1
    return True, 0
