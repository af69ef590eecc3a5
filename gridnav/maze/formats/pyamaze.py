"""pyamaze's CSV: a row for each cell, with a 1 for each side that is open."""

import csv
import itertools
import re
from collections.abc import Iterator

import numpy as np

from gridnav.limits import MAX_CELLS_A_SIDE
from gridnav.maze.formats.source import Source
from gridnav.maze.maze import Maze, to_tile
from gridnav.maze.moves import DOWN, LEFT, RIGHT, UP, Position, neighbour

# The header, whose group is the separator, or else a cell's row.
_HEADER = re.compile(r'\bcell[ "]*+([,;\t])|([,;\t])[ "]*+cell\b', re.IGNORECASE)
SIGNATURE = re.compile(
    r'\bcell[ "]*+[,;\t][ "]*+[EWNS]\b|\b[EWNS][ "]*+[,;\t][ "]*+cell\b'
    r'|^"?\(\d+, ?\d+\)"?[,;\t][01]|[,;\t]"\(1, ?1\)"',
    re.IGNORECASE | re.MULTILINE,
)

_SIDES = {"E": RIGHT, "W": LEFT, "N": UP, "S": DOWN}
_COLUMNS = ("CELL", *_SIDES)
_CELL = re.compile(r"\(?\s*([0-9]{1,9})\s*[,;]\s*([0-9]{1,9})\s*\)?")
_FLAG = re.compile(r"[01]([.,]0*)?(E[+-]?0+)?")  # in any of a spreadsheet's number formats

# Each cell's line, and whether each of its sides is open.
_Cells = dict[Position, tuple[int, list[bool]]]


def read(source: Source) -> list[Maze]:
    """The file's one maze, from the bottom right cell to the top left as in pyamaze."""
    cells = _cells(source)
    if not cells:
        raise source.fault(next(source.lines())[0], "the table has a header and no cells")
    rows, cols = map(max, zip(*cells, strict=True))
    for cell in itertools.product(range(1, rows + 1), range(1, cols + 1)):
        if cell not in cells:
            last = max(number for number, _ in cells.values())
            raise source.fault(last, f"the {rows}x{cols} maze ends without a row for cell {cell}")
    walls = np.ones((2 * rows + 1, 2 * cols + 1), bool)
    walls[1::2, 1::2] = False
    for cell, (number, sides) in cells.items():
        for index, (side, move) in enumerate(_SIDES.items()):
            if not sides[index]:
                continue
            other = neighbour(cell, move)
            if other not in cells:
                raise source.fault(number, f"cell {cell} is open to the {side}, out of the maze")
            their_number, theirs = cells[other]
            if not theirs[index ^ 1]:  # the sides come in opposite pairs
                raise source.fault(
                    number,
                    f"neighbours disagree about a wall: cell {cell} is open to the {side}, and "
                    f"cell {other}, on line {their_number}, is closed on that side",
                )
            walls[neighbour(_tile(cell), move)] = False
    names = {_tile(cell): f"in cell {cell}" for cell in ((rows, cols), (1, 1))}
    return [source.maze(cells[1, 1][0], walls, [_tile((rows, cols))], [_tile((1, 1))], names=names)]


def _tile(cell: Position) -> Position:
    return to_tile((cell[0] - 1, cell[1] - 1), "cell")


def _cells(source: Source) -> _Cells:
    cells: _Cells = {}
    for number, (name, *sides) in _table(source):
        if not (match := _CELL.fullmatch(name)):
            raise source.fault(number, f'a cell is written "(row, col)", not {name!r:.40}')
        cell = int(match[1]), int(match[2])
        if not 1 <= min(cell) <= max(cell) <= MAX_CELLS_A_SIDE:
            raise source.fault(
                number, f"rows and columns run from 1 to at most {MAX_CELLS_A_SIDE}, unlike {cell}"
            )
        if cell in cells:
            raise source.fault(number, f"cell {cell} is already on line {cells[cell][0]}")
        for side, value in zip(_SIDES, sides, strict=True):
            if not _FLAG.fullmatch(value.upper()):
                raise source.fault(number, f"{side} is 1 (open) or 0 (wall), not {value!r:.40}")
        cells[cell] = number, [value[0] == "1" for value in sides]
    return cells


def _table(source: Source) -> Iterator[tuple[int, list[str]]]:
    """The fields of each row below the header, in the order of `_COLUMNS`."""
    lines = source.lines()
    for number, line in lines:
        if match := _HEADER.search(line):
            separator = match[1] or match[2]
            header = _fields(source, number, line.upper(), separator)
            if set(_COLUMNS) <= set(header):
                break
    else:
        raise source.fault(
            next(source.lines(), (1, ""))[0],
            "pyamaze's CSV needs a header with the columns cell, E, W, N and S",
        )
    for number, line in lines:
        fields = _fields(source, number, line, separator)
        if any(fields):
            row = dict(zip(header, fields, strict=False))
            yield number, [row.get(column, "") for column in _COLUMNS]


def _fields(source: Source, number: int, line: str, separator: str) -> list[str]:
    try:
        fields = next(csv.reader([line], delimiter=separator, skipinitialspace=True))
    except csv.Error as error:
        raise source.fault(number, f"this is not a row of CSV: {error}") from None
    return [field.strip() for field in fields]
