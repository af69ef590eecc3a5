"""What the team network reads: distances, found by BFS on the agent's own observation."""

import math
from typing import Any

import numpy as np

from gridnav import MOVES, Channel
from gridnav_baselines.networks.base import Array
from gridnav_baselines.networks.paths import kernel

NEAREST = 3  # how many other agents it attends to
OWN, PAIR = 6, 16  # features of an action alone, and of an action and one other agent

_GOAL, _OTHERS = int(Channel.GOAL), int(Channel.OTHERS)
_OTHER_GOALS, _RANK = int(Channel.OTHER_GOALS), int(Channel.RANK)
_NOWHERE: Any = np.int64(-1)  # as a literal, Numba would compile each kernel again for it
_FAR = 60
_OFFSETS = (*MOVES.values(), (0, 0))  # the last is STAY's


class Traffic:
    """One episode's reader: (5 actions, OWN + NEAREST * PAIR). It recalls its last two places."""

    def __init__(self) -> None:
        self._last = self._before = -1

    def __call__(self, observation: Array) -> Array:
        height, width, channels = observation.shape
        here = int(observation[..., Channel.AGENT].argmax())
        held = here == self._last
        if not held:
            self._before, self._last = self._last, here
        kind = np.uint16 if observation.dtype == np.uint16 else np.uint8  # past 255 agents
        planes = np.zeros((height * width, len(Channel)), kind)
        planes[:, :channels] = observation.reshape(-1, channels)
        features = np.zeros((5, OWN + NEAREST * PAIR), np.float32)
        _describe(features, planes, width, here, self._before, held)
        return features


@kernel
def _spread(aims: Array, distance: Array, avoid: int) -> Array:
    """Fill in BFS distances from the positions at 0, never through `avoid`; -1 where cut off."""
    queue, head, tail = np.empty(len(aims), np.int64), 0, 0
    for position in range(len(aims)):
        if distance[position] == 0:
            queue[tail] = position
            tail += 1
    while head < tail:
        position = queue[head]
        head += 1
        for aim in aims[position]:
            if distance[aim] < 0 and aim != avoid:
                distance[aim], queue[tail] = distance[position] + 1, aim
                tail += 1
    return distance


@kernel
def _from(aims: Array, source: int, avoid: int) -> Array:
    distance = np.empty(len(aims), np.int64)
    for position in range(len(aims)):
        distance[position] = 0 if position == source else -1
    return _spread(aims, distance, avoid)


@kernel
def _off_route(aims: Array, outward: Array, homeward: Array, length: int, avoid: int) -> Array:
    """Distances to the nearest position that is on none of an agent's shortest routes."""
    distance = np.empty(len(aims), np.int64)
    for position in range(len(aims)):
        distance[position] = 0 if outward[position] + homeward[position] > length else -1
    return _spread(aims, distance, avoid)


@kernel
def _find(planes: Array, channel: int, value: int) -> int:
    position = 0
    while position < len(planes) - 1 and planes[position, channel] != value:
        position += 1
    return position


@kernel
def _size(steps: int) -> float:
    """A distance, squeezed into about 0 to 2. What can't be reached is far."""
    return math.log1p(_FAR if steps < 0 else min(steps, _FAR)) / 2


@kernel
def _gain(distance: Array, here: int, aim: int) -> float:
    return 0.0 if distance[here] < 0 or distance[aim] < 0 else distance[here] - distance[aim]


@kernel
def _describe(out: Array, planes: Array, width: int, here: int, before: int, held: bool) -> None:
    aims = np.empty((len(planes), 5), np.int64)
    for position in range(len(planes)):
        for action, (down, right) in enumerate(_OFFSETS):
            step = down * width + right
            inside = 0 <= position + step < len(planes)
            aims[position, action] = position + step * (inside and not planes[position, action])
    goal = _find(planes, _GOAL, 1)
    outward, homeward = _from(aims, here, _NOWHERE), _from(aims, goal, _NOWHERE)
    for action, aim in enumerate(aims[here]):
        out[action, 0] = action < 4 and aim == here  # a wall
        out[action, 1] = action == 4
        out[action, 2] = _gain(homeward, here, aim)
        out[action, 3] = aim == before
        out[action, 4] = held
        out[action, 5] = _size(homeward[here])
    for slot in range(NEAREST):
        there = _NOWHERE
        for position in range(len(planes)):
            nearer = there < 0 or outward[position] < outward[there]
            if planes[position, _OTHERS] and outward[position] > 0 and nearer:
                there = position
        if there >= 0:
            first = OWN + slot * PAIR
            _describe_pair(out[:, first:], planes, aims, here, there, goal, outward, homeward)
            planes[there, _OTHERS] = 0


@kernel
def _describe_pair(
    out: Array,
    planes: Array,
    aims: Array,
    here: int,
    there: int,
    goal: int,
    outward: Array,
    homeward: Array,
) -> None:
    their_goal = _find(planes, _OTHER_GOALS, planes[there, _OTHERS])
    their_outward, their_homeward = _from(aims, there, _NOWHERE), _from(aims, their_goal, _NOWHERE)
    length, their_length = homeward[here], their_homeward[there]
    # The way round the other agent, and the nearest place in which to let it pass.
    detour, their_detour = _from(aims, goal, there), _from(aims, their_goal, here)
    refuge = _off_route(aims, their_outward, their_homeward, their_length, there)
    their_refuge = _off_route(aims, outward, homeward, length, here)
    for action, aim in enumerate(aims[here]):
        row = out[action]
        row[0] = 1
        row[1] = planes[here, _RANK] < planes[there, _OTHERS]
        row[2] = _size(outward[there])
        row[3] = _size(their_outward[aim])
        row[4] = _size(their_length)
        row[5] = outward[there] + homeward[there] == length  # it is in my way
        row[6] = outward[there] + their_homeward[here] == their_length  # I am in its way
        row[7] = their_outward[aim] + their_homeward[aim] == their_length  # I would be
        row[8] = _size(detour[here] - length)
        row[9] = _size(their_detour[there] - their_length)
        row[10] = _gain(detour, here, aim)
        row[11] = _size(refuge[here])
        row[12] = _size(their_refuge[there])
        row[13] = _gain(refuge, here, aim)
        row[14] = _gain(their_outward, here, aim)
        row[15] = their_outward[aim] <= 1  # we could meet on this turn
