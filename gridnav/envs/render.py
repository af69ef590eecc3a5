"""Pictures of a maze in play, as characters or pixels."""

import colorsys
from collections.abc import Mapping

import numpy as np

from gridnav.config import unknown
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array
from gridnav.maze.maze import Maze
from gridnav.maze.moves import Position

RENDER_MODES = ["ansi", "rgb_array", "human"]
RENDER_FPS = 8

_WALL, _FLOOR = (38, 45, 61), (246, 244, 238)


def check_render_mode(mode: str | None) -> str | None:
    """`mode`, if it is one that the envs have."""
    if mode is not None and mode not in RENDER_MODES:
        raise GridnavError(unknown("render_mode", mode, RENDER_MODES))
    return mode


def render(
    mode: str | None, maze: Maze, agents: Mapping[int, Position], frame: tuple[int, int]
) -> str | Array | None:
    """What an env's `render` gives. `human` prints the picture, so it needs no display."""
    if mode == "human":
        print(picture(maze, agents), end="\n\n")
    if mode == "ansi":
        return picture(maze, agents)
    return image(maze, agents, frame) if mode == "rgb_array" else None


def picture(maze: Maze, agents: Mapping[int, Position]) -> str:
    """The maze's picture, with `@` on each agent's tile."""
    rows = [list(row) for row in str(maze).split("\n")]
    for row, col in agents.values():
        rows[row][col] = "@"
    return "\n".join(map("".join, rows))


def image(
    maze: Maze, agents: Mapping[int, Position], frame: tuple[int, int] | None = None
) -> Array:
    """RGB pixels. Each agent has a colour: pale on its start, a ring on its goal, and a disc.

    A maze with fewer tiles than `frame` is padded with wall at the bottom and right.
    """
    walls = np.ones(frame or maze.walls.shape, bool)
    walls[: maze.walls.shape[0], : maze.walls.shape[1]] = maze.walls
    scale = int(np.clip(1024 // max(walls.shape), 2, 24))
    tiles = np.where(walls[..., None], _WALL, _FLOOR).astype(np.uint8)
    pixels = tiles.repeat(scale, axis=0).repeat(scale, axis=1)
    across = np.abs(np.arange(scale) - (scale - 1) / 2) / scale
    radius = np.hypot(across[:, None], across)

    def stamp(tile: Position, where: Array, agent: int, lightness: float) -> None:
        hue = (0.6 + 0.382 * agent) % 1  # the golden angle keeps any number of hues apart
        square = pixels[tile[0] * scale :, tile[1] * scale :][:scale, :scale]
        square[where] = np.multiply(colorsys.hls_to_rgb(hue, lightness, 0.75), 255)

    for agent, (start, goal) in enumerate(zip(maze.starts, maze.goals, strict=True)):
        stamp(start, radius < 1, agent, 0.87)
        stamp(goal, (radius > 0.26) & (radius < 0.45), agent, 0.42)
    for agent, tile in agents.items():
        stamp(tile, radius < 0.37, agent, 0.5)
    return pixels
