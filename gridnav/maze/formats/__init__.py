"""Maze files."""

from pathlib import Path

from gridnav.errors import GridnavError
from gridnav.maze.maze import Maze


def read_mazes(path: str | Path) -> list[Maze]:
    """The mazes in a file."""
    raise GridnavError(f"{path} is in no format that gridnav reads")
