"""Where the starts and goals of a generated maze go."""

import numpy as np

from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import DOWN, LEFT, RIGHT, UP, fill_distances
from gridnav.maze.rng import below, shuffle_front

PLACEMENTS = ("farthest", "corners", "corners-reversed", "random")
_FARTHEST, _CORNERS, _CORNERS_REVERSED, _RANDOM = range(4)


@kernel
def place(walls: Array, cols: int, placement: int, agents: int, counter: Array) -> Array:
    """Cell numbers: the first agent's start and goal, then the second's, and so on."""
    cells = np.arange(len(walls))
    if agents > 1 or placement == _RANDOM:
        shuffle_front(counter, cells, 2 * agents)
    elif placement == _FARTHEST and len(walls) <= 64:
        cells[0], cells[1] = _farthest_pair_of_few(walls, cols, counter)
    elif placement == _FARTHEST:
        cells[0], cells[1] = _farthest_pair(walls, cols, counter)
    elif placement == _CORNERS:
        cells[0], cells[1] = 0, len(walls) - 1
    elif placement == _CORNERS_REVERSED:
        cells[0], cells[1] = len(walls) - 1, 0
    return cells[: 2 * agents]


@kernel
def _farthest_pair(walls: Array, cols: int, counter: Array) -> tuple[int, int]:
    """A uniform draw from the ordered pairs of cells at the greatest distance.

    Each BFS bounds every cell's eccentricity (Takes and Kosters, 2011), so only the few cells
    that could still lie on a diameter need one of their own, and memory stays linear.
    """
    count = len(walls)
    scratch = np.zeros((5, count + 1), np.int32)
    queue, distance = scratch[0], scratch[1, :count]
    lower, upper = scratch[2, :count], scratch[3, :count]
    partners = scratch[4, :count]  # how many cells are farthest from this one; 0 until searched
    upper[:] = 2 * count
    diameter, source, searches = 0, count // 2, 0
    while source >= 0:
        eccentricity = fill_distances(walls, cols, source, distance, queue)
        diameter = max(diameter, eccentricity)
        farthest = 0
        for cell in range(count):
            steps = distance[cell]
            lower[cell] = max(lower[cell], steps, eccentricity - steps)
            upper[cell] = min(upper[cell], eccentricity + steps)
            farthest += steps == eccentricity
        partners[source] = farthest
        searches += 1
        source = _next_source(lower, upper, partners, diameter, searches % 2 == 0)

    for cell in range(count):
        partners[cell] *= upper[cell] == diameter
    pair = below(counter, partners.sum())
    start = 0
    while pair >= partners[start]:
        pair -= partners[start]
        start += 1
    fill_distances(walls, cols, start, distance, queue)
    goal = -1
    while pair >= 0:
        goal += 1
        pair -= distance[goal] == diameter
    return start, goal


@kernel
def _next_source(lower: Array, upper: Array, partners: Array, diameter: int, central: bool) -> int:
    """An unsearched cell, likely central or likely outermost; -1 once none can be outermost."""
    outer, inner, highest, lowest = -1, -1, diameter - 1, 2 * len(lower)
    for cell in range(len(lower)):
        if partners[cell] == 0:
            if upper[cell] > highest:
                outer, highest = cell, upper[cell]
            if lower[cell] < lowest:
                inner, lowest = cell, lower[cell]
    return inner if central and outer >= 0 else outer


@kernel
def _farthest_pair_of_few(walls: Array, cols: int, counter: Array) -> tuple[int, int]:
    """The very pair that `_farthest_pair` draws, but sooner, for at most 64 cells.

    Each cell has a word, with a bit for every cell within so many moves of it. All grow by a move
    in each round, and the bits that come last are the farthest pairs.
    """
    count, one = len(walls), np.uint64(1)
    ways = np.empty((4, count), np.uint64)  # all ones where a move is open
    words = np.zeros((2, count + 2 * cols), np.uint64)  # last round's and this, each with a rim
    for cell in range(count):
        for action in range(4):
            ways[action, cell] = np.uint64(walls[cell, action]) - one
        words[0, cols + cell] = one << np.uint64(cell)
    everyone = ~np.uint64(0) >> np.uint64(64 - count)
    last, width, known_to_all = 1, np.uint64(cols), np.uint64(0)
    while known_to_all != everyone:
        last, known_to_all = 1 - last, everyone
        for number in range(count):
            at = np.uint64(number)  # unsigned indices let the loop be vectorised
            reach = (
                words[last, at + width]
                | words[last, at] & ways[UP, at]
                | words[last, at + width + width] & ways[DOWN, at]
                | words[last, at + width - one] & ways[LEFT, at]
                | words[last, at + width + one] & ways[RIGHT, at]
            )
            words[1 - last, at + width] = reach
            known_to_all &= reach

    pairs, found = np.empty(count * count, np.int32), 0
    for start in range(count):
        missing = everyone ^ words[last, cols + start]
        for goal in range(count if missing else 0):
            pairs[found] = start * count + goal
            found += int(np.int64(missing >> np.uint64(goal) & one))
    return divmod(int(pairs[below(counter, found)]), count)
