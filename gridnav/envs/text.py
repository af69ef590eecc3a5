"""Text made from the tensor alone, so that an LLM and a network hold the same information."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from gridnav.envs.options import Encoding, Setting
from gridnav.envs.tensor import (
    AGENT,
    GOAL,
    OTHER_GOALS,
    OTHERS,
    RANK,
    START,
    VISIBLE,
    crop,
    locate,
    ranked,
)
from gridnav.maze.kernel import Array, kernel
from gridnav.maze.maze import Moves, to_tile
from gridnav.maze.moves import (
    ACTIONS,
    MOVES,
    OFFSETS,
    TILES_A_MOVE,
    Position,
    neighbour,
    open_moves,
)

UNSEEN = "?"
_WALL, _FLOOR, _UNSEEN = map(ord, "#." + UNSEEN)


@dataclass(frozen=True, kw_only=True)
class TextStyle:
    """How a maze is written as text for a language model.

    Attributes:
        spaced: Put a space between tiles, so that each tile is one token.
        neighbours: List each position's open neighbours in place of the picture.
        origin: The number of the first row and the first column.

    Examples:
        >>> gridnav.TextStyle(origin=1).number((0, 2))
        (1, 3)
    """

    spaced: bool = False
    neighbours: bool = False
    origin: int = 0

    def number(self, position: Position) -> Position:
        """Convert a position to this style's numbering.

        Args:
            position: (row, column), counted from 0.

        Returns:
            The position, counted from `origin`.
        """
        return position[0] + self.origin, position[1] + self.origin

    def picture_and_words(self, tensor: Array, moves: Moves) -> tuple[str, str]:
        """Split an observation into its ASCII picture and the sentences below the picture.

        Args:
            tensor: A tensor observation.
            moves: The env's moves, `tile` or `cell`.

        Returns:
            picture: The picture, even for a view that is usually described in words.
            words: Where the agent is, and where any other agents are.
        """
        tensor = crop(tensor)
        here = f"You are at {self.number(locate(tensor, AGENT))}."
        return draw(tensor, moves, self), "\n".join([here, *_company(tensor, self, drawn=True)])


@dataclass(frozen=True, kw_only=True)
class Places:
    """An observation as coordinates and text. A policy gets it if its `encoding` is `places`.

    Positions are (row, column), numbered by the policy's text style.

    Attributes:
        text: The text observation.
        position: Where the agent is.
        goal: Where its goal is.
        destinations: Where each of the four moves would lead, ignoring walls.
        open: The moves that no wall blocks.

    Examples:
        >>> policy = gridnav.Policy.from_function(lambda places: places.open[0], encoding="places")
        >>> run = gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=2))
        >>> run.summary()["invalid_move_rate"]
        0.0
    """

    text: str
    position: Position
    goal: Position
    destinations: dict[str, Position]
    open: tuple[str, ...]


def encode(tensor: Array, encoding: Encoding, setting: Setting, style: TextStyle) -> Any:
    """The observation in the encoding that a policy reads."""
    if encoding == "tensor":
        return tensor
    text = describe(tensor, setting.moves, style)
    if encoding == "text":
        return text
    here = locate(tensor, AGENT)
    return Places(
        text=text,
        position=style.number(here),
        goal=style.number(locate(tensor, GOAL)),
        destinations={name: style.number(neighbour(here, at)) for at, name in enumerate(MOVES)},
        open=tuple(ACTIONS[move] for move in open_moves(tensor, here)),
    )


def describe(tensor: Array, moves: Moves, style: TextStyle) -> str:
    """The text of one observation."""
    tensor = crop(tensor)
    here, goal, start = (locate(tensor, channel) for channel in (AGENT, GOAL, START))
    visible = tensor[..., VISIBLE]
    drawn = not style.neighbours and int(np.count_nonzero(visible)) > 1
    lines = [draw(tensor, moves, style)] if drawn else []
    lines.append(f"You are at {style.number(here)}.")
    if not drawn:
        lines[-1] += f" The goal is at {style.number(goal)}. You started at {style.number(start)}."
        lines.append(f"The grid has {tensor.shape[0]} rows and {tensor.shape[1]} columns.")
    if style.neighbours:
        lines += filter(None, [_list_neighbours(tensor, style)])
    elif not drawn:
        lines.append(f"Open moves: {', '.join(ACTIONS[way] for way in open_moves(tensor, here))}.")
    return "\n".join(lines + _company(tensor, style, drawn=drawn))


def _list_neighbours(tensor: Array, style: TextStyle) -> str:
    """A line such as `From (1, 1) you can move to (2, 1), (1, 2).` for each position in view."""
    height, width, _ = tensor.shape
    rows = [f"({row + style.origin}, " for row in range(height)]
    cols = [f"{col + style.origin})" for col in range(width)]
    words = np.array([*rows, *cols, "From ", " you can move to ", ", ", ".\n"], np.bytes_)
    letters, lengths = words.view(np.uint8).reshape(len(words), -1), np.char.str_len(words)
    text = _join_neighbours(np.require(tensor, np.uint8, ["C", "W"]), letters, lengths)
    return str(text[:-1].data, "ascii")


@kernel
def _join_neighbours(tensor: Array, letters: Array, lengths: Array) -> Array:
    height, width, _ = tensor.shape
    opening, verb, comma, stop = range(height + width, height + width + 4)
    longest_line = 16 * letters.shape[1]
    text, end = np.empty(height * width * longest_line, np.uint8), np.uint64(0)
    line = np.empty(16, np.uint64)  # the numbers of its words
    for row in range(height):
        for col in range(width):
            count = 3
            for move in range(4 * tensor[row, col, VISIBLE]):
                if not tensor[row, col, move]:
                    line[count] = verb if count == 3 else comma
                    line[count + 1] = row + OFFSETS[move][0]
                    line[count + 2] = height + col + OFFSETS[move][1]
                    count += 3
            if count == 3:
                continue
            line[0], line[1], line[2], line[count] = opening, row, height + col, stop
            for number in range(count + 1):
                word, letter = line[number], np.uint64(0)  # unsigned, to spare the index checks
                while letter < np.uint64(lengths[word]):
                    text[end] = letters[word, letter]
                    end, letter = end + np.uint64(1), letter + np.uint64(1)
    return text[:end]


def _company(tensor: Array, style: TextStyle, *, drawn: bool) -> list[str]:
    others, goals = ranked(tensor, OTHERS), ranked(tensor, OTHER_GOALS)
    if not goals:
        return []
    own = f"You are agent {tensor[..., RANK].max()}."
    if drawn:  # another agent may be standing on the G
        own += f" Your goal is at {style.number(locate(tensor, GOAL))}."
    return [own] + [
        f"Agent {rank} is "
        + (f"at {style.number(others[rank])}, " if rank in others else "")
        + f"heading for {style.number(goal)}."
        for rank, goal in goals.items()
    ]


def draw(tensor: Array, moves: Moves, style: TextStyle) -> str:
    """The picture of a cropped observation, with `?` for what is out of sight."""
    tiles = tile_codes(tensor, moves)
    marks = [("S", locate(tensor, START)), ("G", locate(tensor, GOAL))]
    marks += [("A", position) for position in ranked(tensor, OTHERS).values()]
    for mark, position in [*marks, ("@", locate(tensor, AGENT))]:
        tiles[to_tile(position, moves)] = ord(mark)
    step = 2 if style.spaced else 1
    lines = np.full((len(tiles), step * (tiles.shape[1] - 1) + 2), ord(" "), np.uint8)
    lines[:, :-1:step], lines[:, -1] = tiles, ord("\n")
    return lines.tobytes()[:-1].decode()


def tile_codes(tensor: Array, moves: Moves) -> Array:
    """The character code of each tile that a cropped observation shows: `#`, `.` or `?`."""
    return _tile_codes(np.require(tensor, np.uint8, ["C", "W"]), TILES_A_MOVE[moves])


@kernel
def _tile_codes(tensor: Array, stride: int) -> Array:
    height, width = stride * (tensor.shape[0] + 1) - 1, stride * (tensor.shape[1] + 1) - 1
    tiles = np.full((height, width), _UNSEEN, np.uint8)
    if stride > 1:
        tiles[::2, ::2] = _WALL  # the posts between cells
    for row in range(tensor.shape[0]):
        for col in range(tensor.shape[1]):
            if not tensor[row, col, VISIBLE]:
                continue
            y, x = (row + 1) * stride - 1, (col + 1) * stride - 1
            solid = stride == 1
            for move in range(4):
                solid &= tensor[row, col, move] != 0
            tiles[y, x] = _WALL if solid else _FLOOR
            for move in range(0 if solid else 4):
                next_y, next_x = y + OFFSETS[move][0], x + OFFSETS[move][1]
                if 0 <= next_y < height and 0 <= next_x < width:
                    tiles[next_y, next_x] = _WALL if tensor[row, col, move] else _FLOOR
    return tiles
