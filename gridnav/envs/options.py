"""The options of every env, and the part of them that a policy may know."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field, InstanceOf, field_validator, model_validator

from gridnav.config import Options, unknown
from gridnav.errors import GridnavError
from gridnav.limits import MAX_TILES_A_SIDE, MAX_TURNS
from gridnav.maze.formats import read_mazes
from gridnav.maze.generator import TILE_GENERATORS
from gridnav.maze.maze import Maze, Moves, default_max_turns, in_teams
from gridnav.maze.suites import Recipe, Size

View = Literal["full", "local"]
Collisions = Literal["block", "none"]
Encoding = Literal["tensor", "text", "places"]

GOAL_WEIGHT = 1.0
EFFICIENCY_WEIGHT = 0.5


class Reward(Options):
    """The terms of the reward. With the defaults, an episode's rewards sum to its score."""

    goal: float = GOAL_WEIGHT
    efficiency: float = EFFICIENCY_WEIGHT
    step_penalty: float = 0.0
    wall_penalty: float = 0.0
    collision_penalty: float = 0.0
    shaping: float = 0.0  # for each step nearer the goal by BFS, which is privileged information


REWARDS = {
    "score": Reward(),
    "penalties": Reward(efficiency=0, step_penalty=0.01, wall_penalty=0.5),
    "shaped": Reward(efficiency=0, step_penalty=0.01, wall_penalty=0.1, shaping=0.1),
}


@dataclass(frozen=True, kw_only=True)
class Setting:
    """What a policy may know about a task before it plays. It is the same for every episode.

    A task that is not a maze sets only `game`, `encodings` and perhaps `num_agents`.

    Attributes:
        game: The name of the game.
        encodings: The forms in which the task can give observations.
        view: `full` or `local`.
        view_radius: How many positions the local view reaches.
        moves: `tile` or `cell`.
        num_agents: How many agents play in each episode.
        collisions: `block` if agents block each other, or `none`.
        shapes: The height and width of each observation that can occur.
        turn_limits: Pairs of a maze's height and width, and the turn limit of such a maze.

    Examples:
        >>> gridnav.MazeTask("easy", episodes=1).setting.shapes
        frozenset({(7, 7)})
    """

    game: str = "maze"
    encodings: tuple[Encoding, ...] = ("tensor", "text", "places")
    view: View = "full"
    view_radius: int = 0
    moves: Moves = "tile"
    num_agents: int = 1
    collisions: Collisions = "block"
    shapes: frozenset[tuple[int, int]] = frozenset()
    turn_limits: frozenset[tuple[tuple[int, int], int]] = frozenset()


class EnvOptions(Recipe):
    """How mazes are made or where they come from, and how they are played."""

    mazes: tuple[InstanceOf[Maze], ...] = Field(default=(), exclude=True, repr=False)
    max_turns: int | None = Field(default=None, ge=1, le=MAX_TURNS)
    moves: Moves = "tile"
    view: View = "full"
    view_radius: int = Field(default=0, ge=0, le=MAX_TILES_A_SIDE)
    collisions: Collisions = "block"
    reward: Reward = Reward()
    extra_actions: bool = False

    @field_validator("reward", mode="before")
    @classmethod
    def _look_up_reward(cls, reward: Any) -> Any:
        if isinstance(reward, str) and reward not in REWARDS:
            raise GridnavError(unknown("reward", reward, list(REWARDS)))
        return REWARDS[reward] if isinstance(reward, str) else reward

    @field_validator("mazes", mode="before")
    @classmethod
    def _read_files(cls, sources: Any) -> list[Any]:
        return [
            maze
            for source in (sources if isinstance(sources, list | tuple) else [sources])
            for maze in (read_mazes(source) if isinstance(source, str | Path) else [source])
        ]

    @model_validator(mode="after")
    def _seat_the_given_mazes(self) -> Self:
        if self.mazes and "num_agents" not in self.model_fields_set:
            vars(self)["num_agents"] = len(self.mazes[0].starts)
        elif self.num_agents > 1:
            vars(self)["mazes"] = in_teams(self.mazes, self.num_agents)
        return self

    @model_validator(mode="after")
    def _keep_the_given_goals(self) -> Self:
        if self.mazes and self.goal_distance:
            raise GridnavError("goal_distance is for generated mazes; given mazes keep their goals")
        return self

    @model_validator(mode="after")
    def _need_cells_for_cell_moves(self) -> Self:
        for name in self.generators if self.moves == "cell" and not self.mazes else ():
            if name in TILE_GENERATORS:
                raise GridnavError(f"the mazes of {name} have no cells; play them with tile moves")
        return self

    def check_generated(self, maze: Maze) -> None:
        """Raise unless these moves suit a generated maze, as a user's generator's may not."""
        if self.moves == "cell" and not maze.has_cells:
            raise GridnavError(
                f"generator {self.generator} made a maze with no cells: cell moves need a wall "
                "all around, wall where row and column are both even, and floor where both are "
                "odd; play it with tile moves"
            )

    def turn_limit(self, maze: Maze) -> int:
        """The limit on one of these options' mazes. All generators' of one size have the same."""
        height, width = maze.walls.shape
        by_size = default_max_turns((height // 2) * (width // 2))
        return self.max_turns or (maze.max_turns if self.mazes else by_size)

    def check_mazes(self, *, source: str = "mazes") -> None:
        """Raise unless every given maze can be played with these options."""
        for number, maze in enumerate(self.mazes, 1):
            try:
                if len(maze.starts) != self.num_agents:
                    raise GridnavError(f"it seats {len(maze.starts)}, not {self.num_agents} agents")
                maze.shape(self.moves)
            except GridnavError as error:
                raise GridnavError(f"{source}, maze {number}: {error}") from None

    def shapes(self) -> frozenset[tuple[int, int]]:
        """The height and width, in positions, of every maze that can come up."""
        if self.mazes:
            return frozenset(maze.shape(self.moves) for maze in self.mazes)
        return frozenset(map(self._shape, self.maze_sizes))

    def _shape(self, size: Size) -> tuple[int, int]:
        return size if self.moves == "cell" else (2 * size[0] + 1, 2 * size[1] + 1)

    def _turn_limits(self) -> frozenset[tuple[tuple[int, int], int]]:
        defaults = [(maze.shape(self.moves), maze.max_turns) for maze in self.mazes] or [
            (self._shape(size), default_max_turns(size[0] * size[1])) for size in self.maze_sizes
        ]
        return frozenset((shape, self.max_turns or limit) for shape, limit in defaults)

    def padded_shape(self) -> tuple[int, int]:
        """The smallest height and width that hold every maze."""
        heights, widths = zip(*self.shapes(), strict=True)
        return max(heights), max(widths)

    def setting(self, shapes: frozenset[tuple[int, int]]) -> Setting:
        """These options as a policy is told them, with observations of the given shapes."""
        return Setting(
            view=self.view,
            view_radius=self.view_radius,
            moves=self.moves,
            num_agents=self.num_agents,
            collisions=self.collisions,
            shapes=shapes,
            turn_limits=self._turn_limits(),
        )
