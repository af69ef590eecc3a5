"""An agent's own map of the walls that it has seen."""

import numpy as np

from gridnav.envs.tensor import AGENT, GOAL, SOLO_CHANNELS, START, VISIBLE
from gridnav.maze.kernel import Array, kernel
from gridnav.maze.maze import Moves
from gridnav.maze.moves import OFFSETS, OPPOSITE, Position


class WallMap:
    """An agent's own map, which merges all the observations of one episode.

    A position that was never in view is taken to be open.

    Args:
        shape: The shape of the observations. Only the height and the width are used.
        moves: The env's moves, `tile` or `cell`.

    Attributes:
        tensor (numpy.ndarray): The map, with the channels of a single agent's observation. A wall
            is marked from both of its sides, and `VISIBLE` marks each position that was ever in
            view.

    Examples:
        >>> observation, info = gridnav.MazeEnv(view="local").reset(seed=0)
        >>> known = gridnav.WallMap(observation.shape, "tile")
        >>> known.update(observation), known.update(observation)
        (True, False)
    """

    def __init__(self, shape: tuple[int, ...], moves: Moves) -> None:
        self.tensor = np.zeros((shape[0], shape[1], SOLO_CHANNELS), np.uint8)
        self._walls_are_tiles = moves == "tile"
        tensor = self.tensor
        tensor[0, :, 0] = tensor[-1, :, 1] = tensor[:, 0, 2] = tensor[:, -1, 3] = 1

    def update(self, observation: Array) -> bool:
        """Add an observation to the map.

        Args:
            observation: A tensor observation.

        Returns:
            Whether the observation showed a position for the first time.
        """
        return self._take(observation, (0, 0))

    def _take(self, part: Array, corner: Position) -> bool:
        """`update` with the part of an observation that begins at `corner`."""
        return _merge(self.tensor, np.ascontiguousarray(part), *corner, self._walls_are_tiles)


@kernel
def _merge(known: Array, part: Array, top: int, left: int, walls_are_tiles: bool) -> bool:
    height, width, _ = known.shape
    news = False
    for row in range(top, top + part.shape[0]):
        for col in range(left, left + part.shape[1]):
            for channel in (AGENT, GOAL, START):
                known[row, col, channel] = part[row - top, col - left, channel]
            if known[row, col, VISIBLE] or not part[row - top, col - left, VISIBLE]:
                continue
            known[row, col, VISIBLE] = news = True
            on_floor = part[row - top, col - left, :4].sum() < 4
            for action in range(4):
                if part[row - top, col - left, action]:
                    _block(known, row, col, action)
                    next_row, next_col = row + OFFSETS[action][0], col + OFFSETS[action][1]
                    inside = 0 <= next_row < height and 0 <= next_col < width
                    # What stops a tile move is a wall tile, which is shut on every side.
                    for side in range(4 if walls_are_tiles and on_floor and inside else 0):
                        _block(known, next_row, next_col, side)
    return news


@kernel
def _block(known: Array, row: int, col: int, action: int) -> None:
    known[row, col, action] = 1
    row, col = row + OFFSETS[action][0], col + OFFSETS[action][1]
    if 0 <= row < known.shape[0] and 0 <= col < known.shape[1]:
        known[row, col, OPPOSITE[action]] = 1
