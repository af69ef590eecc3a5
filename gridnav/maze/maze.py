"""One maze: its tiles, and where each agent starts and ends."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np

from gridnav.errors import GridnavError
from gridnav.limits import MAX_TILES_A_SIDE
from gridnav.maze.kernel import Array
from gridnav.maze.moves import (
    TILES_A_MOVE,
    Position,
    fill_wall_channels,
    is_lattice,
    shortest_route,
)

Moves = Literal["tile", "cell"]


def default_max_turns(cells: float) -> int:
    """The turn limit for a maze of so many cells. It never depends on the optimum."""
    return max(100, math.ceil(100 * cells / 36))


@dataclass(frozen=True, eq=False)
class Maze:
    """A rectangular grid of wall and floor tiles, with a start and a goal for each agent.

    A tile is one character of the maze's picture, at (row, column) from the top left. Everything
    outside the grid is wall. Two mazes are equal if their tiles, starts and goals are equal.

    Attributes:
        walls: A read-only 2-D array that is true on wall tiles.
        starts: Each agent's start tile.
        goals: Each agent's goal tile.

    Raises:
        GridnavError: If a start or a goal is not a floor tile, or two agents share one.

    Examples:
        >>> maze = gridnav.Maze([[0, 1, 0], [0, 0, 0]], starts=[(0, 0)], goals=[(0, 2)])
        >>> print(maze)
        S#G
        ...
        >>> [list(gridnav.MOVES)[action] for action in maze.route()]
        ['DOWN', 'RIGHT', 'RIGHT', 'UP']
    """

    walls: Array
    starts: tuple[Position, ...]
    goals: tuple[Position, ...]

    def __post_init__(self) -> None:
        walls = np.asarray(self.walls, dtype=bool)
        if walls.ndim != 2 or max(walls.shape) > MAX_TILES_A_SIDE:
            raise GridnavError(
                f"a maze is a 2-D grid of at most {MAX_TILES_A_SIDE} tiles a side, "
                f"not one of shape {walls.shape}"
            )
        if walls.flags.writeable or not walls.flags.c_contiguous:
            walls = walls.copy()
            walls.flags.writeable = False
        object.__setattr__(self, "walls", walls)
        for name in ("starts", "goals"):
            tiles = tuple((int(row), int(col)) for row, col in getattr(self, name))
            object.__setattr__(self, name, tiles)
            for row, col in tiles:
                if not (0 <= row < walls.shape[0] and 0 <= col < walls.shape[1]) or walls[row, col]:
                    raise GridnavError(f"the {name[:-1]} {(row, col)} is not a floor tile")
            if len(set(tiles)) < len(tiles):
                raise GridnavError(f"two agents have the same {name[:-1]}")
        if not self.starts or len(self.starts) != len(self.goals):
            raise GridnavError("a maze needs one start and one goal for each agent")
        if any(start == goal for start, goal in zip(self.starts, self.goals, strict=True)):
            raise GridnavError("a start and its goal must be different tiles")

    def _identity(self) -> tuple[object, ...]:
        return self.walls.shape, np.packbits(self.walls).tobytes(), self.starts, self.goals

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Maze) and self._identity() == other._identity()

    def __hash__(self) -> int:
        return hash(self._identity())

    def __str__(self) -> str:
        """The picture: `#` wall, `.` floor, `S` start, `G` goal."""
        characters = self.characters()
        for mark, tiles in (("S", self.starts), ("G", self.goals)):
            for tile in tiles:
                characters[tile] = ord(mark)
        return b"\n".join(map(bytes, characters)).decode()

    def _repr_svg_(self) -> str:
        """How a notebook draws it: blue for each start, and green for each goal."""
        height, width = self.walls.shape
        discs = "".join(
            f'<circle cx="{col + 0.5}" cy="{row + 0.5}" r="0.4" fill="{colour}"/>'
            for colour, tiles in (("#2f6fde", self.starts), ("#12956f", self.goals))
            for row, col in tiles
        )
        return (
            f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}" '
            f'width="{min(18 * width, 640)}"><rect width="{width}" height="{height}" fill="#fff"/>'
            f'<path d="{self.outline()}" fill="#283245"/>{discs}</svg>'
        )

    def outline(self) -> str:
        """Return the walls as the `d` attribute of an SVG path, with a tile one unit wide."""
        return "".join(
            f"M{run.start()} {row}h{len(run[0])}v1h-{len(run[0])}z"
            for row, tiles in enumerate(map(bytes, self.characters()))
            for run in re.finditer(b"#+", tiles)
        )

    def characters(self) -> Array:
        """Return a new array with the character code of each tile, `#` or `.`, to draw on."""
        return np.where(self.walls, np.uint8(ord("#")), np.uint8(ord(".")))

    @property
    def has_cells(self) -> bool:
        """Whether the maze is a lattice of cells: n cells drawn on 2n+1 tiles in each direction."""
        return is_lattice(self.walls)

    @property
    def max_turns(self) -> int:
        """The default turn limit: 100 up to 6x6 cells, and more in proportion to the area."""
        height, width = self.walls.shape
        cells = (height // 2) * (width // 2) if self.has_cells else height * width / 4
        return default_max_turns(cells)

    def shape(self, moves: Moves = "tile") -> tuple[int, int]:
        """Return the height and the width of the maze's observations.

        Args:
            moves: `tile` to count tiles, or `cell` to count cells.

        Returns:
            The number of rows and of columns.

        Raises:
            GridnavError: If `moves` is `cell`, and the maze is not a lattice of cells.
        """
        on_cells = all(row % 2 and col % 2 for row, col in self.starts + self.goals)
        if moves == "cell" and not (on_cells and self.has_cells):
            raise GridnavError(
                "cell moves need n cells drawn on 2n+1 tiles, with the start and the goal on "
                "cells, and this maze is not like that; play it with tile moves"
            )
        stride = TILES_A_MOVE[moves]
        return self.walls.shape[0] // stride, self.walls.shape[1] // stride

    def wall_channels(self, moves: Moves = "tile") -> Array:
        """Return which moves are blocked from each position.

        Args:
            moves: `tile` or `cell`.

        Returns:
            An array of shape (height, width, 4) that is 1 where UP, DOWN, LEFT or RIGHT is blocked.

        Raises:
            GridnavError: If `moves` is `cell`, and the maze is not a lattice of cells.
        """
        channels = np.empty((*self.shape(moves), 4), np.uint8)
        fill_wall_channels(self.walls, TILES_A_MOVE[moves], channels)
        return channels

    def route(self, moves: Moves = "tile", *, agent: int = 0) -> list[int]:
        """Return one shortest route from an agent's start to its goal, ignoring other agents.

        Args:
            moves: `tile` or `cell`.
            agent: Which agent's route, counted from 0.

        Returns:
            The actions in order, as numbers from 0 to 3.

        Raises:
            GridnavError: If the goal cannot be reached.
        """
        start, goal = self.starts[agent], self.goals[agent]
        ends = to_position(start, moves), to_position(goal, moves)
        route = shortest_route(self.wall_channels(moves), *ends)
        if not route:
            raise GridnavError(f"the goal {goal} can't be reached from the start {start}")
        return list(route.values())


def in_teams(tasks: Sequence[Maze], agents: int) -> tuple[Maze, ...]:
    """Tasks for one agent as mazes for `agents`, taken in order, as MAPF benchmarks take them.

    Tasks left over are dropped. They come back unchanged unless all are on one map, and enough.
    """
    if len(tasks) < agents or not all(
        len(task.starts) == 1
        and (task.walls is tasks[0].walls or np.array_equal(task.walls, tasks[0].walls))
        for task in tasks
    ):
        return tuple(tasks)
    teams = []
    for first in range(0, len(tasks) - agents + 1, agents):
        members = tasks[first : first + agents]
        starts, goals = zip(*((task.starts[0], task.goals[0]) for task in members), strict=True)
        try:
            teams.append(Maze(tasks[0].walls, starts, goals))
        except GridnavError as error:
            raise GridnavError(
                f"tasks {first + 1} to {first + agents} can't be played at once: {error}"
            ) from None
    return tuple(teams)


def to_position(tile: Position, moves: Moves) -> Position:
    """A tile's coordinates as an agent with these moves counts them."""
    stride = TILES_A_MOVE[moves]
    return tile[0] // stride, tile[1] // stride


def to_tile(position: Position, moves: Moves) -> Position:
    """The tile on which a position is drawn."""
    stride = TILES_A_MOVE[moves]
    return (position[0] + 1) * stride - 1, (position[1] + 1) * stride - 1
