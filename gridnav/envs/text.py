"""Text made from the tensor alone, so that an LLM and a network hold the same information."""

import string
from dataclasses import dataclass
from typing import Any

import numpy as np
from gymnasium import spaces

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
from gridnav.maze.kernel import Array
from gridnav.maze.maze import Moves, to_tile
from gridnav.maze.moves import ACTIONS, Position, neighbour, open_moves


@dataclass(frozen=True, kw_only=True)
class TextStyle:
    """How a maze is put into words.

    `spaced` puts a space between tiles, which makes each a token. `neighbours` lists each
    position's open neighbours in place of the picture. `origin` numbers the first row and column.
    """

    spaced: bool = False
    neighbours: bool = False
    origin: int = 0

    def number(self, position: Position) -> Position:
        """A position as this style numbers it."""
        return position[0] + self.origin, position[1] + self.origin

    def picture_and_words(self, tensor: Array, moves: Moves) -> tuple[str, str]:
        """An observation's picture, even in a view that is told in words, and the text below it."""
        tensor = crop(tensor)
        here = f"You are at {self.number(locate(tensor, AGENT))}."
        return draw(tensor, moves, self), "\n".join([here, *_company(tensor, self, drawn=True)])


@dataclass(frozen=True, kw_only=True)
class Places:
    """An observation as coordinates, numbered by the policy's text style, with its text.

    `destinations` says where each of the four moves would lead, and `open` which aren't blocked.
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
        destinations={ACTIONS[move]: style.number(neighbour(here, move)) for move in range(4)},
        open=tuple(ACTIONS[move] for move in open_moves(tensor, here)),
    )


def describe(tensor: Array, moves: Moves, style: TextStyle) -> str:
    """The text of one observation."""
    tensor = crop(tensor)
    here, goal, start = (locate(tensor, channel) for channel in (AGENT, GOAL, START))
    visible = tensor[..., VISIBLE]
    drawn = not style.neighbours and visible.sum() > 1
    lines = [draw(tensor, moves, style)] if drawn else []
    lines.append(f"You are at {style.number(here)}.")
    if not drawn:
        lines[-1] += f" The goal is at {style.number(goal)}. You started at {style.number(start)}."
        lines.append(f"The grid has {tensor.shape[0]} rows and {tensor.shape[1]} columns.")
    if style.neighbours:
        for row, col in np.argwhere(visible).tolist():
            if ways := open_moves(tensor, (row, col)):
                listed = ", ".join(str(style.number(way)) for way in ways.values())
                lines.append(f"From {style.number((row, col))} you can move to {listed}.")
    elif not drawn:
        lines.append(f"Open moves: {', '.join(ACTIONS[way] for way in open_moves(tensor, here))}.")
    return "\n".join(lines + _company(tensor, style, drawn=drawn))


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
    height, width = tensor.shape[:2]
    if moves == "cell":
        height, width = 2 * height + 1, 2 * width + 1
    tiles = [["?"] * width for _ in range(height)]
    if moves == "cell":
        for line in tiles[::2]:
            line[::2] = "#" * len(line[::2])
    for row, col in np.argwhere(tensor[..., VISIBLE]).tolist():
        y, x = to_tile((row, col), moves)
        blocked = tensor[row, col, :4].tolist()
        solid = moves == "tile" and all(blocked)
        tiles[y][x] = "#" if solid else "."
        for move in () if solid else range(4):
            next_y, next_x = neighbour((y, x), move)
            if 0 <= next_y < height and 0 <= next_x < width:
                tiles[next_y][next_x] = "#" if blocked[move] else "."
    marks = [("S", locate(tensor, START)), ("G", locate(tensor, GOAL))]
    marks += [("A", position) for position in ranked(tensor, OTHERS).values()]
    for mark, position in [*marks, ("@", locate(tensor, AGENT))]:
        y, x = to_tile(position, moves)
        tiles[y][x] = mark
    return "\n".join(map((" " if style.spaced else "").join, tiles))


def text_space(setting: Setting, style: TextStyle) -> spaces.Text:
    """A space that holds every text of this setting."""
    positions = max((height + 1) * (width + 1) for height, width in setting.shapes)
    longest = 200 + 80 * setting.num_agents + positions * (100 if style.neighbours else 8)
    return spaces.Text(longest, charset=string.ascii_letters + string.digits + "#.@?(),:- \n")
