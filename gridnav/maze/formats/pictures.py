"""ASCII pictures: gridnav's own, maze-dataset's, and those that lead from A to B."""

import re
import textwrap
from collections.abc import Iterator

from gridnav.limits import MAX_TILES_A_SIDE
from gridnav.maze.formats.source import Line, Source
from gridnav.maze.maze import Maze
from gridnav.maze.moves import Position

_WORD = re.compile(r"(?<!\S)[^\W\d_]{3}")
_MOST_TITLES = 500  # lines in a row; a log given by mistake is not read to its end
_LEGEND = (
    "# is wall, the floor is all . or all spaces, and S is the start and G or E the goal "
    "(or A and B, in a file with no S)"
)


class _Marks:
    """The letters of one style of picture, in either case."""

    def __init__(self, start: str, goals: str, solution: str = "") -> None:
        self.start, self.goals, self.solution = start, goals, solution + solution.lower()
        self.ends = start + goals + (start + goals).lower()
        self.tiles = "#." + start + goals + solution
        first, other = f"[{start}{start.lower()}]", f"#. {goals}{goals.lower()}{self.solution}"
        self.row = re.compile(f"[{other}{self.ends}]+")
        self.last_start = re.compile(f"{first}[{other}]*+$", re.MULTILINE)
        self.row_with_a_start = re.compile(
            rf"^[^\S\n]*+[{other}]*+{first}[{other}{self.ends}]*+[^\S\n]*+$", re.MULTILINE
        )


_S_TO_G, _A_TO_B = _Marks("S", "GE", solution="X"), _Marks("A", "B")


def read(source: Source) -> list[Maze]:
    """One maze for each picture. A blank line or a title ends a picture."""
    # Beside an S, an A is another agent, as in a team's text observation, or else a title.
    a_to_b = not source.has(_S_TO_G.row_with_a_start) and source.has(_A_TO_B.row_with_a_start)
    marks = _A_TO_B if a_to_b else _S_TO_G
    source.limit_mazes(marks.last_start)
    return [_maze(source, rows, marks) for rows in _pictures(source, marks)]


def _pictures(source: Source, marks: _Marks) -> Iterator[list[Line]]:
    rows: list[Line] = []
    titles = 0
    for number, line in source.lines():
        if rows and number > rows[-1][0] + 1:
            yield rows
            rows = []
        above = rows[-1][1] if rows else ""
        if marks.row.fullmatch(line) or not _is_title(line, marks, above=above):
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


def _is_title(line: str, marks: _Marks, *, above: str) -> bool:
    """Whether a line with unknown characters is words, and not a row with a mistake in it."""
    if len(line) == len(above) and line[0] == above[0] and line[-1] == above[-1]:
        return False
    tiles = sum(map(line.count, marks.tiles))
    return 2 * tiles < len("".join(line.split())) or bool(_WORD.search(line))


def _maze(source: Source, lines: list[Line], marks: _Marks) -> Maze:
    text = textwrap.dedent("\n".join(line for _, line in lines))
    rows = text.split("\n")
    if "." in text and not any(row[1::2].strip(" ") for row in rows):
        rows = [row[::2] for row in rows]  # the spaced style
    if "." not in text and " " in text and not _is_walled(rows):
        width = max(map(len, rows))
        if width <= MAX_TILES_A_SIDE:
            rows = [row.ljust(width) for row in rows]  # floor at a row's end looks like nothing
    # maze-dataset draws its solution in X. In any other picture, an X might be meant as a wall.
    floor = "." if "." in text else " " if rows[0].strip("#") else " " + marks.solution
    numbered = [(number, row) for (number, _), row in zip(lines, rows, strict=False)]
    walls = source.walls(numbered, wall="#", floor=floor + marks.ends, legend=_LEGEND)
    start = _only(source, numbered, "start", marks.start)
    goal = _only(source, numbered, "goal", marks.goals)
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
