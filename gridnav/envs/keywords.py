"""The options of the envs and of `MazeTask` as typed keywords, for editors and type checkers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Literal, TypedDict

from gridnav.envs.options import Collisions, View
from gridnav.envs.text import TextStyle
from gridnav.maze.keywords import SuiteKeywords
from gridnav.maze.maze import Maze, Moves

Mazes = str | Path | Maze | Sequence[str | Path | Maze]


class MoveKeywords(TypedDict, total=False):
    """How far a move goes. Twins take this too."""

    moves: Moves


class ViewKeywords(TypedDict, total=False):
    """How much an agent sees."""

    view: View
    view_radius: int


class RuleKeywords(TypedDict, total=False):
    """When an episode ends, and what happens when agents meet."""

    max_turns: int | None
    collisions: Collisions


class TaskKeywords(SuiteKeywords, MoveKeywords, ViewKeywords, RuleKeywords, total=False):
    """All of an env's options but `mazes`, which `MazeTask` names by itself."""

    reward: Literal["score", "penalties", "shaped"] | Mapping[str, float]
    extra_actions: bool


class EnvKeywords(TaskKeywords, total=False):
    """The options of every env and of `MazeTask`: those of `SuiteKeywords`, and the following.

    Attributes:
        mazes (str | Path | Maze | list): Files or `Maze` objects to play in place of generated
            mazes.
        max_turns (int | None): The turn limit. The default is 100 up to 6x6 cells, and then grows
            with the maze's area.
        moves (str): `tile` (the default) moves one character of the picture, and `cell` moves to
            the next cell, which is two characters away.
        view (str): `full` (the default) shows the whole maze, and `local` only the walls nearby.
        view_radius (int): How many positions the local view reaches. The default, 0, shows only
            which moves are blocked.
        collisions (str): With `block` (the default) agents can't share or swap positions. With
            `none` they pass through each other.
        reward (str | dict): `score` (the default), `penalties`, `shaped`, or a dict with any of
            `goal`, `efficiency`, `step_penalty`, `wall_penalty`, `collision_penalty` and `shaping`.
        extra_actions (bool): Add the actions 4 (stay), 5 (an illegal move) and 6 (give up), which
            a language model needs for a reply that holds no move.

    Examples:
        >>> options: gridnav.EnvKeywords = {"maze_sizes": "easy", "view": "local"}
        >>> gridnav.MazeEnv(**options).setting.view
        'local'
    """

    mazes: Mazes


class TeamEnvKeywords(EnvKeywords, total=False):
    """What `MazeParallelEnv` takes."""

    text: bool | TextStyle
    end_together: bool
    render_mode: str | None


class TextStyleKeywords(TypedDict, total=False):
    """The fields of `TextStyle`."""

    spaced: bool
    neighbours: bool
    origin: int
