"""Episodes as an animated GIF."""

import math
from collections.abc import Iterator, Mapping
from pathlib import Path

from PIL import Image

from gridnav.cli.output import save_image
from gridnav.envs.render import RENDER_FPS, image
from gridnav.maze.maze import Maze
from gridnav.maze.moves import Position

_MOST_PIXELS = 2**28  # of all frames together, which Pillow holds in memory
_MOST_FRAMES = 2_000
_PAUSE_MS = 1_000

Agents = Mapping[int, Position]


class GifRecorder:
    """Collects where the agents were at each turn. Nothing is drawn until it is saved."""

    def __init__(self) -> None:
        self.episodes: list[tuple[Maze, list[Agents]]] = []

    def save(self, path: Path) -> int:
        """Write the GIF, and return how many turns pass in a frame: more than 1 in a long GIF."""
        by_shape = {maze.walls.shape: maze for maze, _ in self.episodes}
        heights, widths, _ = zip(
            *(image(maze, {}).shape for maze in by_shape.values()), strict=True
        )
        size = max(widths), max(heights)
        most = min(_MOST_FRAMES, _MOST_PIXELS // math.prod(size))
        stride = math.ceil(sum(len(turns) for _, turns in self.episodes) / most)
        frames = self._frames(size, stride)
        save_image(next(frames), path, "GIF", save_all=True, append_images=frames, loop=0)
        return stride

    def _frames(self, size: tuple[int, int], stride: int) -> Iterator[Image.Image]:
        for maze, turns in self.episodes:
            for turn in [*range(0, len(turns) - 1, stride), -1]:
                drawn = Image.fromarray(image(maze, turns[turn]))
                frame = Image.new("RGB", size, "white")
                frame.paste(drawn, ((size[0] - drawn.width) // 2, (size[1] - drawn.height) // 2))
                frame.info["duration"] = _PAUSE_MS if turn == -1 else 1000 // RENDER_FPS
                yield frame
