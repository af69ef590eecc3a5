"""ASCII pictures: gridnav's own, and maze-dataset's."""

import re
import textwrap
from collections.abc import Iterator

from gridnav.limits import MAX_TILES_A_SIDE
from gridnav.maze.formats.source import Line, Source
from gridnav.maze.maze import Maze
from gridnav.maze.moves import Position

_ROW = re.compile(r"[#. SGEXsgex]+")
_ROW_WITH_A_START = re.compile(r"[Ss][#. GEXgex]*+$", re.MULTILINE)
_WORD = re.compile(r"(?<!\S)[^\W\d_]{3}")
_MOST_TITLES = 500  # lines in a row; a log given by mistake is not read to its end
_LEGEND = "# is wall, the floor is all . or all spaces, S is the start and G or E the goal"


def read(source: Source) -> list[Maze]:
    """One maze for each picture. A blank line or a title ends a picture."""
    source.limit_mazes(_ROW_WITH_A_START)
    return [_maze(source, rows) for rows in _pictures(source)]


def _pictures(source: Source) -> Iterator[list[Line]]:
    rows: list[Line] = []
    titles = 0
    for number, line in source.lines():
        if rows and number > rows[-1][0] + 1:
            yield rows
            rows = []
        if _ROW.fullmatch(line) or not _is_title(line, above=rows[-1][1] if rows else ""):
            rows.append((number, line))
            titles = 0
        elif (titles := titles + 1) > _MOST_TITLES:
            raise source.fault(
                number,
                f"{_MOST_TITLES} lines have passed with no maze in a format that gridnav reads",
            )
        if len(rows) > MAX_TILES_A_SIDE:
            break  # and be refused
    if rows:
        yield rows


def _is_title(line: str, *, above: str) -> bool:
    """Whether a line with unknown characters is words, and not a row with a mistake in it."""
    if len(line) == len(above) and line[0] == above[0] and line[-1] == above[-1]:
        return False
    tiles = sum(map(line.count, "#.SGEX"))
    return 2 * tiles < len("".join(line.split())) or bool(_WORD.search(line))


def _maze(source: Source, lines: list[Line]) -> Maze:
    text = textwrap.dedent("\n".join(line for _, line in lines))
    rows = text.split("\n")
    if "." in text and not any(row[1::2].strip(" ") for row in rows):
        rows = [row[::2] for row in rows]  # the spaced style
    if "." not in text and " " in text and not _is_walled(rows):
        width = max(map(len, rows))
        if width <= MAX_TILES_A_SIDE:
            rows = [row.ljust(width) for row in rows]  # floor at a row's end looks like nothing
    # maze-dataset draws its solution in X. In any other picture, an X might be meant as a wall.
    floor = "." if "." in text else " " if rows[0].strip("#") else " Xx"
    numbered = [(number, row) for (number, _), row in zip(lines, rows, strict=False)]
    walls = source.walls(numbered, wall="#", floor=floor + "SGEsge", legend=_LEGEND)
    start = _only(source, numbered, "start", "S")
    goal = _only(source, numbered, "goal", "GE")
    return source.maze(lines[goal[0]][0], walls, [start], [goal])


def _is_walled(rows: list[str]) -> bool:
    """Whether it has an outer wall, so that a short row is a mistake."""
    return set(rows[0] + rows[-1]) | {row[0] for row in rows} == {"#"}


def _only(source: Source, rows: list[Line], what: str, marks: str) -> Position:
    first, last = rows[0][0], rows[-1][0]
    text, width = "".join(row for _, row in rows), len(rows[0][1])
    found = (
        divmod(match.start(), width) for match in re.finditer(f"[{marks}]", text, re.IGNORECASE)
    )
    tile, second = next(found, None), next(found, None)
    if tile is None:
        raise source.fault(
            first,
            f"the maze on lines {first} to {last} has no {what}; mark one with {marks[0]} "
            "(a blank line or a title ends a maze)",
        )
    if second is not None:
        raise source.fault(
            rows[second[0]][0],
            f"two {what}s: the first is on line {rows[tile[0]][0]}. Put a blank line between "
            "mazes, and use JSON Lines for several agents",
        )
    return tile
