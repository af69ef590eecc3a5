"""JSON Lines: one maze a line, for any number of agents."""

import itertools
import re

import pydantic

from gridnav.limits import MAX_AGENTS, MAX_TILES_A_SIDE
from gridnav.maze.formats.source import Source
from gridnav.maze.maze import Maze

SIGNATURE = re.compile(r'^[ \t\[]*+\{\s*+"', re.MULTILINE)

_OBJECT = re.compile(r"\{.*")
_FORM = 'each line is one maze, such as {"walls": ["..#"], "starts": [[0, 0]], "goals": [[0, 1]]}'


class _Entry(pydantic.BaseModel):
    """Other keys, the stored routes among them, are ignored: the optimum is always computed."""

    walls: list[str] = pydantic.Field(min_length=1, max_length=MAX_TILES_A_SIDE, fail_fast=True)
    starts: list[tuple[int, int]] = pydantic.Field(max_length=MAX_AGENTS, fail_fast=True)
    goals: list[tuple[int, int]] = pydantic.Field(max_length=MAX_AGENTS, fail_fast=True)


def read(source: Source) -> list[Maze]:
    """One maze for each line below the title."""
    if re.match(r"\[\s*\{", source.head):
        raise source.fault(
            next(source.lines())[0], f"this is a JSON array, and in JSON Lines {_FORM}"
        )
    source.limit_mazes(_OBJECT)
    below = itertools.dropwhile(lambda line: not re.search(r'[{}]|":', line[1]), source.lines())
    return [_maze(source, number, line) for number, line in below]


def _maze(source: Source, number: int, line: str) -> Maze:
    try:
        entry = _Entry.model_validate_json(line)
    except pydantic.ValidationError as error:
        fault = error.errors(include_input=False)[0]
        cause = fault["msg"].replace(" at line 1 column", " at column")
        key = ".".join(map(str, fault["loc"]))
        raise source.fault(number, f"{key}{': ' if key else ''}{cause}; {_FORM}") from None
    rows = [(number, row) for row in entry.walls]
    walls = source.walls(rows, wall="#", floor=".", legend="in walls, # is wall and . is floor")
    return source.maze(number, walls, entry.starts, entry.goals)
