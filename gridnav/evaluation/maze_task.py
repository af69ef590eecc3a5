"""Mazes as a task, for one agent or several."""

import functools
import hashlib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

import numpy as np

from gridnav.agents.player import ACTION_NUMBERS, choices_of, feedback, maze_instructions, present
from gridnav.agents.policy import Decision, Policy
from gridnav.agents.walker import structured_size
from gridnav.envs.instructions import COLLIDED, HIT_WALL
from gridnav.envs.keywords import Mazes, TaskKeywords
from gridnav.envs.options import EnvOptions, Setting
from gridnav.envs.structured_observation import StructuredObserver
from gridnav.envs.tensor import TEAM_CHANNELS
from gridnav.envs.world import World, check_size
from gridnav.evaluation.task import Episode, Task
from gridnav.maze.maze import Maze
from gridnav.maze.rng import check_seed
from gridnav.maze.suites import Recipe, check_count, suite, tier_name
from gridnav.user_code import import_object

DEFAULT_EPISODES = 200
_PLAY = {"num_agents", "max_turns", "moves", "view", "view_radius", "collisions"}


class MazeTask(Task):
    """A fixed list of mazes to evaluate on, for one agent or a team.

    Args:
        tier: `easy`, `medium`, `hard` (the default), a size such as 10 or `"4x7"`, or several with
            commas. With `mazes`, it is only the column's name.
        episodes: How many mazes. The default is 200, or all of `mazes`.
        seed: The seed of the mazes, and of the policies' random choices.
        mazes: Files or `Maze` objects to play in place of generated mazes.
        **options: The options that `EnvKeywords` explains. The default split is `test`.

    Attributes:
        mazes (list[Maze]): The maze of each episode.

    Raises:
        GridnavError: If an option is unknown or wrong, or a given maze cannot be played with them.

    Examples:
        >>> task = gridnav.MazeTask("medium", episodes=5, view="local")
        >>> len(task), task.mazes[0].walls.shape
        (5, (9, 9))
    """

    def __init__(
        self,
        tier: str | int | None = None,
        *,
        episodes: int | None = None,
        seed: int = 42,
        mazes: Mazes = (),
        **options: Unpack[TaskKeywords],
    ) -> None:
        if episodes is not None:
            check_count(episodes)
        if not mazes:
            options = {"maze_sizes": "hard" if tier is None else tier, **options}
        parsed = EnvOptions.parse({"split": "test", "mazes": mazes, **options})
        check_size(parsed.num_agents, parsed.padded_shape(), TEAM_CHANNELS)
        self.seed = seed = check_seed(seed)
        self._description: dict[str, Any] = {"game": "maze", "seed": seed}
        if parsed.mazes:
            self.tier = str(tier or (Path(mazes).name if isinstance(mazes, str | Path) else "own"))
            parsed.check_mazes(source=self.tier)
            self.mazes = list(parsed.mazes[:episodes])
            self._description["mazes"] = _digest(parsed.mazes)
        else:
            self.tier = ",".join(map(tier_name, parsed.maze_sizes))
            recipe = parsed.model_dump(include=set(Recipe.model_fields))
            self.mazes = suite(episodes or DEFAULT_EPISODES, seed=seed, **recipe)
            self._description |= recipe
            if digests := parsed.source_digests():
                self._description["generator_source"] = digests
                for maze in self.mazes:
                    parsed.check_generated(maze)
        self._description |= parsed.model_dump(include=_PLAY)
        self.options = parsed
        self.setting = parsed.setting(parsed.shapes())
        if len(self.mazes) < (episodes or (0 if parsed.mazes else DEFAULT_EPISODES)):
            where = "" if parsed.mazes else f" in its {parsed.split} split"
            self.notice = f"{self.tier} has only {len(self)} distinct mazes{where}; all are played."

    def __len__(self) -> int:
        return len(self.mazes)

    def describe(self) -> dict[str, Any]:
        """Return the seed, the rules, and the generator's options or a hash of the given mazes."""
        return self._description

    def storage_name(self) -> str:
        """Return the tier, followed by the generator if that is not the default."""
        generator = self._description.get("generator", "backtracker")
        return self.tier if generator == "backtracker" else f"{self.tier}-{generator}"

    def _own_code(self) -> dict[str, object]:
        names = self._description.get("generator_source", ())
        return {name: import_object(name.removeprefix("py:")) for name in names}

    def wording(self, policy: Policy) -> str:
        """Return the rules and the feedback as a policy would read them.

        Args:
            policy: The policy, whose text style affects the wording.
        """
        return maze_instructions(policy, self.setting, 0) + HIT_WALL + COLLIDED

    def start(self, index: int, policies: Sequence[Policy]) -> "MazeEpisode":
        """Start an episode on one of the mazes.

        Args:
            index: The maze's number, from 0.
            policies: One policy for each seat.

        Returns:
            The episode, before its first turn.
        """
        return MazeEpisode(self.mazes[index], self.options, self.setting, policies)


def describe_maze(maze: Maze) -> dict[str, Any]:
    """A maze as a record holds it."""
    return {
        "walls": _rows(maze.characters().tobytes(), maze.walls.shape[1]),
        "starts": [list(tile) for tile in maze.starts],
        "goals": [list(tile) for tile in maze.goals],
    }


@functools.lru_cache(maxsize=1)  # a scenario file has thousands of episodes on one large map
def _rows(tiles: bytes, width: int) -> list[str]:
    return [tiles[first : first + width].decode() for first in range(0, len(tiles), width)]


def _digest(mazes: Sequence[Maze]) -> str:
    digest = hashlib.sha256()
    layouts: dict[int, bytes] = {}  # by id, since mazes can share one large array of walls
    for maze in mazes:
        if id(maze.walls) not in layouts:
            layouts[id(maze.walls)] = hashlib.sha256(np.packbits(maze.walls).tobytes()).digest()
        digest.update(layouts[id(maze.walls)])
        digest.update(repr((maze.walls.shape, maze.starts, maze.goals)).encode())
    return digest.hexdigest()[:16]


class MazeEpisode(Episode):
    """One maze in play. `world` and `maze` are for onlookers, never for a policy."""

    def __init__(
        self, maze: Maze, options: EnvOptions, setting: Setting, policies: Sequence[Policy]
    ) -> None:
        self.maze = maze
        self.max_turns = options.turn_limit(maze)
        self.description = {**describe_maze(maze), "max_turns": self.max_turns}
        self.active = list(range(len(policies)))
        self.world = World(options, maze.shape(options.moves), team=len(policies) > 1)
        self.world.load(0, maze, self.max_turns)
        self._setting, self._policies = setting, policies
        self._observer = StructuredObserver(self.world)
        self._crowd_sizes = [structured_size(policy, setting) for policy in policies]
        self._choices = [choices_of(policy, setting) for policy in policies]
        # Feedback in words is told from two tensors, so those who read text have theirs kept.
        readers = (seat for seat in self.active if policies[seat].encoding not in ("tensor", None))
        self._tensors = {seat: self.world.observe_seat(seat) for seat in readers}
        self._told: dict[int, str] = {}

    def instructions(self, seat: int) -> str:
        return maze_instructions(self._policies[seat], self._setting, self.max_turns)

    def observe(self, seat: int) -> tuple[Any, tuple[str, ...], str]:
        policy = self._policies[seat]
        if policy.encoding is None:
            return None, self._choices[seat], ""
        tensor = self._tensors[seat] if seat in self._tensors else self.world.observe_seat(seat)
        return *present(policy, self._setting, tensor), self._told.get(seat, "")

    def _observe_in_play(self, seat: int) -> tuple[Any, tuple[str, ...], str]:
        if (agents := self._crowd_sizes[seat]) is None:
            return self.observe(seat)
        return self._observer.observe(seat, agents), self._choices[seat], ""

    def step(self, decisions: Mapping[int, Decision]) -> None:
        world, actions = self.world, self.world.actions[0]
        for seat, decision in decisions.items():
            actions[seat] = ACTION_NUMBERS[decision.choice or decision.kind]
        world.advance()
        self._observer.refresh()
        for seat, before in self._tensors.items():
            after = self._tensors[seat] = world.observe_seat(seat)
            self._told[seat] = feedback(before, actions[seat], after)
        self.active = [seat for seat in self.active if world.active.item(seat)]

    def turn_range(self, seat: int) -> tuple[int, int]:
        optimal = int(self.world.state.seats[0, seat]["optimal_steps"])
        return min(optimal, self.max_turns), self.max_turns

    def outcome(self, seat: int) -> dict[str, Any]:
        state = self.world.state.seats[0, seat]
        counts = ("optimal_steps", "turns", "wall_hits", "collisions")
        return {"position": list(self.world.position(0, seat))} | {
            name: int(state[name]) for name in counts
        }
