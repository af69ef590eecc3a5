"""The channels of the tensor observation, and how to read them."""

from enum import IntEnum

import numpy as np
from gymnasium import spaces

from gridnav.maze import moves
from gridnav.maze.kernel import Array
from gridnav.maze.moves import Position


class Channel(IntEnum):
    """The names of the channels, which are the last axis of a tensor observation.

    Only a multi-agent env has the last three. They hold ranks: agents' numbers, counted from 1.

    Attributes:
        UP: 1 where a move up is blocked.
        DOWN: 1 where a move down is blocked.
        LEFT: 1 where a move left is blocked.
        RIGHT: 1 where a move right is blocked.
        AGENT: 1 at the agent's position.
        GOAL: 1 at the agent's goal.
        START: 1 at the agent's start.
        VISIBLE: 1 at each position that is in view.
        OTHERS: Each other agent's rank, at its position.
        OTHER_GOALS: Each other agent's rank, at its goal.
        RANK: The agent's own rank, at its position.

    Examples:
        >>> observation, info = gridnav.MazeEnv().reset(seed=0)
        >>> int(observation[..., gridnav.Channel.GOAL].sum())
        1
    """

    UP, DOWN, LEFT, RIGHT = moves.UP, moves.DOWN, moves.LEFT, moves.RIGHT
    AGENT, GOAL, START, VISIBLE = 4, 5, 6, 7
    OTHERS, OTHER_GOALS, RANK = 8, 9, 10


# As plain numbers, which kernels and NumPy take faster.
AGENT, GOAL, START, VISIBLE, OTHERS, OTHER_GOALS, RANK = map(int, list(Channel)[4:])
SOLO_CHANNELS, TEAM_CHANNELS = OTHERS, len(Channel)


def tensor_dtype(agents: int) -> type[np.uint8 | np.uint16]:
    """The type of a tensor's entries: a byte, unless the ranks need more."""
    return np.uint8 if agents < 256 else np.uint16


def tensor_space(shape: tuple[int, int], channels: int, agents: int) -> spaces.Box:
    """The space of observations with this height and width."""
    high = np.ones((*shape, channels), tensor_dtype(agents))
    high[..., SOLO_CHANNELS:] = agents
    return spaces.Box(np.zeros_like(high), high, dtype=tensor_dtype(agents))


def locate(tensor: Array, channel: int) -> Position:
    """Where the agent, the goal or the start is."""
    width: int = tensor.shape[1]
    return divmod(int(tensor[..., channel].argmax()), width)


def ranked(tensor: Array, channel: int) -> dict[int, Position]:
    """The other agents, or their goals, by rank. Empty for a single agent's tensor."""
    if tensor.shape[2] <= channel:
        return {}
    plane = tensor[..., channel]
    found = {int(plane[row, col]): (row, col) for row, col in np.argwhere(plane).tolist()}
    return dict(sorted(found.items()))


def crop(tensor: Array) -> Array:
    """The tensor without its padding, which is wall that is not visible."""
    if tensor[-1, -1, VISIBLE] or not tensor[-1, -1, 0]:
        return tensor
    inside = (tensor[..., VISIBLE] == 1) | (tensor[..., 0] == 0)
    return tensor[: inside[:, 0].sum(), : inside[0].sum()]
