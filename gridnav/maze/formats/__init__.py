"""Maze files. docs/mazes.md describes the formats, which are told apart by their content."""

from pathlib import Path

from gridnav.maze.formats import json_lines, moving_ai, pictures, pyamaze
from gridnav.maze.formats.source import Source
from gridnav.maze.maze import Maze

_READERS = (
    (json_lines.SIGNATURE, json_lines.read),
    (moving_ai.MAP_SIGNATURE, moving_ai.read_map),
    (moving_ai.TASKS_SIGNATURE, moving_ai.read_tasks),
    (pyamaze.SIGNATURE, pyamaze.read),
)


def read_mazes(path: str | Path) -> list[Maze]:
    """Read the mazes in a file.

    The format is recognised from the content: gridnav's ASCII or JSON Lines, maze-dataset's ASCII,
    ASCII from `A` to `B`, pyamaze's CSV, or a Moving AI `.scen` or `.map` file.

    Args:
        path: The file to read.

    Returns:
        The mazes, in the file's order. Every goal can be reached.

    Raises:
        GridnavError: If the file has a mistake. The message gives the line and the cause.

    Examples:
        >>> from pathlib import Path
        >>> _ = Path("corridor.txt").write_text("S..G")
        >>> gridnav.read_mazes("corridor.txt")[0].goals
        ((0, 3),)
    """
    source = Source(Path(path))
    read = next((read for sign, read in _READERS if sign.search(source.head)), pictures.read)
    if mazes := read(source):
        return mazes
    number, line = next(source.lines(), (1, source.head))
    raise source.fault(
        number,
        f"found no maze in this file, which begins {line.strip()!r:.40}. The formats that gridnav "
        "reads are ASCII pictures (# . S G, # . A B, or maze-dataset's), JSON Lines, pyamaze's "
        "CSV, and Moving AI's .map with its .scen",
    )
