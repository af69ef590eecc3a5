"""Readers that turn observations into a map on tiles, whichever moves are played."""

import numpy as np

import gridnav
from gridnav import Channel
from gridnav_baselines.networks.base import Array


class TileMap:
    """An episode's map of what it has seen, drawn on tiles.

    A cell move is two tile moves in one direction, so a network that was trained on tiles plays
    cell moves from the same picture.
    """

    def __init__(self, setting: gridnav.Setting) -> None:
        self._moves = setting.moves
        self._maps: list[gridnav.WallMap] = []

    def __call__(self, observation: Array) -> Array:
        height, width, _ = observation.shape
        if not self._maps:
            self._maps = [gridnav.WallMap((height, width), self._moves)]
            if self._moves == "cell":
                self._maps.append(gridnav.WallMap((2 * height + 1, 2 * width + 1), "tile"))
        self._maps[0].update(observation)
        if self._moves == "cell":
            self._maps[1].update(_on_tiles(self._maps[0].tensor))
        return self._maps[-1].tensor.copy()


def _on_tiles(cells: Array) -> Array:
    """A map of cells as an observation of tiles. A passage is seen once both its ends are."""
    height, width, channels = cells.shape
    tiles = np.zeros((2 * height + 1, 2 * width + 1, channels), np.uint8)
    tiles[1::2, 1::2] = cells
    seen = cells[..., Channel.VISIBLE] == 1
    down = seen[:-1] & seen[1:] & (cells[:-1, :, Channel.DOWN] == 0)
    across = seen[:, :-1] & seen[:, 1:] & (cells[:, :-1, Channel.RIGHT] == 0)
    tiles[2:-1:2, 1::2, [Channel.LEFT, Channel.RIGHT, Channel.VISIBLE]] = down[..., None]
    tiles[1::2, 2:-1:2, [Channel.UP, Channel.DOWN, Channel.VISIBLE]] = across[..., None]
    return tiles
