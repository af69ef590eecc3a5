"""Where the starts and goals of a generated maze go."""

from typing import get_args

import numpy as np

from gridnav.maze.kernel import Array, kernel
from gridnav.maze.keywords import Placement
from gridnav.maze.moves import DOWN, LEFT, RIGHT, UP, fill_distances, fill_wall_channels, is_lattice
from gridnav.maze.rng import below, shuffle_front

PLACEMENTS = get_args(Placement)
_FARTHEST, _CORNERS, _CORNERS_REVERSED, _RANDOM = range(4)
_NO_PAIR = (-1, -1)


@kernel
def floor_positions(tiles: Array, barred: Array) -> tuple[Array, int, int, Array]:
    """The first four arguments of `place`, for any layout.

    The spots are its cells if it has them, and else its tiles, without the `barred` ones.
    """
    stride = 2 if is_lattice(tiles) else 1
    height, width = tiles.shape[0] // stride, tiles.shape[1] // stride
    walls = np.empty((height, width, 4), np.uint8)
    fill_wall_channels(tiles, stride, walls)
    spots, found = np.empty(height * width, np.int64), 0
    for row in range(height):
        for col in range(width):
            spots[found] = row * width + col
            found += not barred[(row + 1) * stride - 1, (col + 1) * stride - 1]
    return walls.reshape(-1, 4), width, stride, spots[:found]


@kernel
def place(
    walls: Array,
    cols: int,
    stride: int,
    spots: Array,
    plan: np.record,
    counter: Array,
    varied: bool | None,
) -> Array:
    """The ends as (agents, start or goal, row or col) in tiles, chosen from `spots`.

    `spots` are connected positions, in rising order, and are overwritten. There are no ends if the
    layout has no route of the goal's distance. `varied` is as for `generate`.
    """
    if varied is not None and plan.farthest_goal:
        spots[0], spots[1] = _pair_at_a_distance(walls, cols, stride, spots, plan, counter)
        if spots[0] < 0:
            return np.empty((0, 2, 2), np.int64)
    elif plan.agents > 1 or plan.placement == _RANDOM:
        shuffle_front(counter, spots, 2 * plan.agents)
    elif plan.placement == _FARTHEST:
        pair = _farthest_pair_of_few(walls, cols, spots, counter) if len(spots) <= 128 else _NO_PAIR
        spots[0], spots[1] = pair if pair[0] >= 0 else _farthest_pair(walls, cols, spots, counter)
    elif plan.placement == _CORNERS:
        spots[0], spots[1] = _corners(cols, spots)
    elif plan.placement == _CORNERS_REVERSED:
        spots[1], spots[0] = _corners(cols, spots)
    ends = np.empty((plan.agents, 2, 2), np.int64)
    for number in range(2 * plan.agents):
        ends[number // 2, number % 2, 0] = (spots[number] // cols + 1) * stride - 1
        ends[number // 2, number % 2, 1] = (spots[number] % cols + 1) * stride - 1
    return ends


@kernel
def _pair_at_a_distance(
    walls: Array, cols: int, stride: int, spots: Array, plan: np.record, counter: Array
) -> tuple[int, int]:
    """Draw one of the plan's distances that the layout has, then a start, then a goal that far.

    A start is a spot that is at least so far from an end of a longest route. In a maze without
    loops, no other spot has a goal at that distance.
    """
    distance, queue = np.empty((2, len(walls)), np.int32), np.empty(len(walls) + 1, np.int32)
    first, last = _farthest_pair(walls, cols, spots, counter)
    longest = fill_distances(walls, cols, first, distance[0], queue)
    fill_distances(walls, cols, last, distance[1], queue)
    least, most = -(-plan.nearest_goal // stride), min(plan.farthest_goal // stride, longest)
    if least > most:
        return _NO_PAIR
    steps, found = least + below(counter, most - least + 1), 0
    for spot in spots:
        queue[found] = spot
        found += max(distance[0, spot], distance[1, spot]) >= steps
    start, found = int(np.int64(queue[below(counter, found)])), 0
    fill_distances(walls, cols, start, distance[0], queue)
    for spot in spots:
        queue[found] = spot
        found += distance[0, spot] == steps
    return start, int(np.int64(queue[below(counter, found)]))


@kernel
def _corners(cols: int, spots: Array) -> tuple[int, int]:
    """The spots nearest the top left corner and the bottom right one."""
    first = last = spots[0]
    for spot in spots:
        if spot // cols + spot % cols < first // cols + first % cols:
            first = spot
        if spot // cols + spot % cols >= last // cols + last % cols:
            last = spot
    return first, last


@kernel
def _farthest_pair(walls: Array, cols: int, spots: Array, counter: Array) -> tuple[int, int]:
    """A uniform draw from the ordered pairs of spots at the greatest distance.

    Each BFS bounds every spot's eccentricity (Takes and Kosters, 2011), so only the few spots
    that could still lie on a diameter need one of their own, and memory stays linear.
    """
    count = len(spots)
    scratch = np.zeros((5, len(walls) + 1), np.int32)
    queue, distance = scratch[0], scratch[1, :-1]
    lower, upper = scratch[2, :count], scratch[3, :count]
    partners = scratch[4, :count]  # how many spots are farthest from this one; 0 until searched
    upper[:] = 2 * count
    diameter, source, searches = 0, count // 2, 0
    while source >= 0:
        eccentricity = fill_distances(walls, cols, spots[source], distance, queue)
        diameter = max(diameter, eccentricity)
        farthest = 0
        for spot in range(count):
            steps = distance[np.uint32(spots[spot])]
            lower[spot] = max(lower[spot], steps, eccentricity - steps)
            upper[spot] = min(upper[spot], eccentricity + steps)
            farthest += steps == eccentricity
        partners[source] = farthest
        searches += 1
        source = _next_source(lower, upper, partners, diameter, searches % 2 == 0)

    for spot in range(count):
        partners[spot] *= upper[spot] == diameter
    pair = below(counter, partners.sum())
    start = 0
    while pair >= partners[start]:
        pair -= partners[start]
        start += 1
    fill_distances(walls, cols, spots[start], distance, queue)
    goal = -1
    while pair >= 0:
        goal += 1
        pair -= distance[goal] == diameter
    return spots[start], goal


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
def _farthest_pair_of_few(walls: Array, cols: int, spots: Array, counter: Array) -> tuple[int, int]:
    """The very pair that `_farthest_pair` draws, but sooner, or _NO_PAIR if there are too many.

    Colour the spots as on a chessboard, with at most 64 of each colour. In round r, each spot has
    a word with a bit for every spot that a walk of exactly r moves reaches. Those are all of one
    colour. The bits that are missing in the last round that lacks any are the farthest pairs.
    """
    first, span, one = spots[0], spots[-1] - spots[0] + 1, np.uint64(1)
    scratch = np.zeros((7, span + 2 * cols), np.uint64)
    ways, absent = scratch[:4], scratch[4]  # all ones where a move is open, or there is no spot
    words = scratch[5:]  # last round's and this, each with a rim
    numbered = np.empty((4, 64), np.int64)  # the spots of each colour, then all spots' colours
    colours, counts = numbered[2:].reshape(-1), np.zeros(2, np.int64)
    absent[:] = ~np.uint64(0)
    row, row_start = 0, 0
    for number, spot in enumerate(spots):
        while spot >= row_start + cols:
            row, row_start = row + 1, row_start + cols
        colour = colours[number] = (row + spot - row_start) & 1
        if counts[colour] == 64:
            return _NO_PAIR
        for action in range(4):
            ways[action, spot - first] = np.uint64(walls[spot, action]) - one
        absent[spot - first] = 0
        words[0, cols + spot - first] = one << np.uint64(counts[colour])
        numbered[colour, counts[colour]] = spot
        counts[colour] += 1
    known_to_all = everyone = ~np.uint64(0)
    for number, spot in enumerate(spots):  # the bits that stand for no spot are always set
        for side in range(2):
            unused = ~(everyone >> np.uint64(64 - counts[colours[number] ^ side]))
            words[side, cols + spot - first] |= unused
        known_to_all &= words[0, cols + spot - first]

    rounds, width = 0, np.uint64(cols)
    while known_to_all != everyone:
        last, now = words[rounds & 1], words[1 - (rounds & 1)]
        rounds, known_to_all = rounds + 1, everyone
        for number in range(span):
            at = np.uint64(number)  # unsigned indices let the loop be vectorised
            reach = (
                last[at] & ways[UP, at]
                | last[at + width + width] & ways[DOWN, at]
                | last[at + width - one] & ways[LEFT, at]
                | last[at + width + one] & ways[RIGHT, at]
            )
            now[at + width] = reach
            known_to_all &= reach | absent[at]

    lacking = words[1 - (rounds & 1)]
    pairs, found = np.empty(len(spots) * 64 + 1, np.int32), 0
    for number, start in enumerate(spots):
        missing, colour = ~lacking[cols + start - first], (colours[number] + rounds + 1) & 1
        for bit in range(counts[colour] if missing else 0):
            pairs[found] = number * 128 + colour * 64 + bit
            found += int(np.int64(missing >> np.uint64(bit) & one))
    pair = pairs[below(counter, found)]
    return spots[pair >> 7], numbered[pair >> 6 & 1, pair & 63]
