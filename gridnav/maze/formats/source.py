"""What every reader needs: a file's lines, the limits, and faults that say where they are."""

import itertools
import re
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

import numpy as np

from gridnav.errors import GridnavError
from gridnav.limits import MAX_AGENTS, MAX_EPISODES, MAX_FILE_BYTES, MAX_TILES_A_SIDE
from gridnav.maze.kernel import Array
from gridnav.maze.maze import Maze
from gridnav.maze.moves import UNREACHABLE, Position, distances

MAX_LINE_CHARACTERS = 2**24
Line = tuple[int, str]

_HEAD_CHARACTERS = 2**14


class Source:
    """A text file that is being read. `head` is its beginning, which shows the format."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._text = _read_text(path)
        self.head = self._text.lstrip()[:_HEAD_CHARACTERS]
        if not self.head:
            raise self.fault(1, "the file is empty")
        if "\0" in self.head:
            raise self.fault(
                1,
                "this is not UTF-8 text. gridnav reads no image, workbook or other binary format; "
                "save the maze as text or CSV in UTF-8",
            )
        self._walls: Array | None = None
        self._regions: Array = np.empty((0, 0), np.int32)

    def lines(self) -> Iterator[Line]:
        """Each line's number and text, without trailing space, blank lines or code fences."""
        number, at = 1, 0
        for match in re.finditer(r"\S.*", self._text):
            number += self._text.count("\n", at, match.start())
            at = self._text.rfind("\n", 0, match.start()) + 1
            if match.end() - at > MAX_LINE_CHARACTERS:
                raise self.fault(number, f"a line has at most {MAX_LINE_CHARACTERS:,} characters")
            if not match[0].startswith("```"):
                yield number, self._text[at : match.end()].rstrip()

    def fault(self, number: int, cause: str) -> GridnavError:
        """The error for something wrong on a line."""
        return GridnavError(f"{self.path}, line {number}: {cause}")

    def has(self, pattern: re.Pattern[str]) -> bool:
        """Whether a pattern occurs anywhere in the file."""
        return bool(pattern.search(self._text))

    def limit_mazes(self, one_maze: re.Pattern[str]) -> None:
        """Refuse a file with too many mazes, before any is built."""
        for match in itertools.islice(one_maze.finditer(self._text), MAX_EPISODES, None):
            number = self._text.count("\n", 0, match.start()) + 1
            raise self.fault(number, f"a file has at most {MAX_EPISODES:,} mazes")

    def walls(self, rows: Sequence[Line], *, wall: str, floor: str, legend: str) -> Array:
        """The wall tiles of a rectangle of characters. `legend` says which are allowed."""
        first, top = rows[0]
        if max(len(rows), len(top)) > MAX_TILES_A_SIDE:
            raise self.fault(first, f"a maze has at most {MAX_TILES_A_SIDE:,} tiles a side")
        lengths = [len(row) for _, row in rows]
        width = max(dict.fromkeys(lengths), key=lengths.count)
        for number, row in rows:
            if rest := row.lstrip(wall + floor):
                place = len(row) - len(rest) + 1
                raise self.fault(
                    number, f"unknown character {rest[0]!r} at tile {place} of the row; {legend}"
                )
            if len(row) != width:
                raise self.fault(
                    number,
                    f"ragged rows: this one has {len(row)} tiles, where the maze is {width} wide",
                )
        is_wall = np.zeros(128, bool)
        is_wall[list(wall.encode())] = True
        codes = np.frombuffer("".join(row for _, row in rows).encode(), np.uint8)
        walls: Array = is_wall[codes].reshape(len(rows), width)
        walls.flags.writeable = False  # so that the tasks of one map share it
        return walls

    def maze(
        self,
        number: int,
        walls: Array,
        starts: Sequence[Position],
        goals: Sequence[Position],
        *,
        names: Mapping[Position, str] | None = None,
    ) -> Maze:
        """A maze that can be solved. `names` has the file's own words for a start and a goal."""
        if len(starts) > MAX_AGENTS:
            raise self.fault(number, f"a maze has at most {MAX_AGENTS:,} agents")
        try:
            maze = Maze(walls, tuple(starts), tuple(goals))
        except GridnavError as error:
            raise self.fault(number, str(error)) from None
        for ends in zip(maze.starts, maze.goals, strict=True):
            if not self._connected(maze, *ends):
                start, goal = ((names or {}).get(tile, tile) for tile in ends)
                raise self.fault(
                    number, f"the goal {goal} is unreachable: walls part it from the start {start}"
                )
        return maze

    def _connected(self, maze: Maze, start: Position, goal: Position) -> bool:
        """One search serves a whole region, since a large map can have thousands of tasks."""
        if maze.walls is not self._walls:
            self._walls, self._regions = maze.walls, np.zeros(maze.walls.shape, np.int32)
        if not self._regions[start]:
            region = distances(maze.wall_channels(), start) != UNREACHABLE
            self._regions[region] = self._regions.max() + 1
        return bool(self._regions[start] == self._regions[goal])


def _read_text(path: Path) -> str:
    too_large = f"{path} is over {MAX_FILE_BYTES:,} bytes, too large for a file of mazes"
    try:
        if path.stat().st_size > MAX_FILE_BYTES:
            raise GridnavError(too_large)
        # Tiles are ASCII, so a title in another encoding does no harm.
        with path.open(encoding="utf-8-sig", errors="replace") as file:
            text = file.read(MAX_FILE_BYTES + 1)  # a pipe has no size to go by
    except GridnavError:
        raise
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise GridnavError(f"can't read the mazes in {path}: {cause}") from None
    if len(text) > MAX_FILE_BYTES:
        raise GridnavError(too_large)
    return text
