"""The reasoning that a teacher's reply gives before its move, made from the observations alone."""

from collections.abc import Sequence

import numpy as np

import gridnav
from llm_adapter.move_notes import MoveNotes


class Reasoner(gridnav.Policy):
    """Makes no move, and leaves its reading of each turn's four neighbours in `text`."""

    encoding = "places"
    text = ""

    def __init__(self, *, notes: bool, read_picture: bool) -> None:
        self._move_notes = MoveNotes(notes=notes, compact=True)
        self._read_picture = read_picture

    def act(self, turns: Sequence[gridnav.Turn]) -> list[gridnav.Decision]:
        places = turns[0].observation
        self._move_notes.observe(places)
        lines = _reading(places.text) if self._read_picture else []
        lines += [self._move_notes.way(places, move) for move in places.destinations]
        self.text = "\n".join(lines)
        return [gridnav.Decision(kind="unusable")]


def _reading(text: str) -> list[str]:
    """The tiles beside the agent; the picture, a column to a line; the tiles above and below.

    A small model soon learns to copy the tokens next to `@`, but not to find those in other
    lines. Writing the columns out puts them next to it, and every tile of them teaches.
    """
    picture = text.partition("\nYou are at")[0].splitlines()
    tiles = np.pad([list(line) for line in picture], 1, constant_values="#")
    ((row, col),) = np.argwhere(tiles == "@")
    rows, cols = (range(found.min(), found.max() + 1) for found in np.nonzero(tiles != "#"))
    return [
        " ".join(["row", *tiles[row, col - 1 : col + 2]]),
        *(" ".join([str(number - 1), *tiles[rows, number]]) for number in cols),
        " ".join(["column", *tiles[row - 1 : row + 2, col]]),
    ]
