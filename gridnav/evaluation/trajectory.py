"""A stored episode as plain objects, for a user's own analysis."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gridnav.agents.player import ACTION_NUMBERS
from gridnav.agents.policy import Message
from gridnav.envs import engine
from gridnav.envs.options import EnvOptions
from gridnav.envs.text import TextStyle, describe
from gridnav.envs.world import World
from gridnav.evaluation.maze_task import recorded_maze
from gridnav.evaluation.metrics import Metrics, seat_metrics
from gridnav.evaluation.records import Record
from gridnav.evaluation.run import Run
from gridnav.maze.kernel import Array
from gridnav.maze.maze import Maze
from gridnav.maze.moves import STAY, Position

_RULES = ("num_agents", "max_turns", "moves", "view", "view_radius", "collisions")


@dataclass(eq=False)
class Trajectory:
    """What one agent saw, said and did in one finished episode. In a team, each seat has its own.

    `Results.trajectories` gives these. Each part is read or replayed only when it is asked for.

    Attributes:
        agent: The agent's row in the table.
        tier: The column.
        seat: The agent's place in its team, from 0.
        run: The run that holds the episode.
        record: The episode as it is stored.

    Example:
        for trajectory in results.trajectories(agent="dfs"):
            print(len(set(trajectory.positions)), trajectory.metrics["turns"])
    """

    agent: str
    tier: str
    seat: int
    run: Run = field(repr=False)
    record: Record = field(repr=False)

    @property
    def index(self) -> int:
        """The episode's number in its suite, from 0."""
        return self.record.index

    @cached_property
    def maze(self) -> Maze | None:
        """The maze, or None in another game."""
        return recorded_maze(self.record.episode) if "walls" in self.record.episode else None

    @property
    def moves(self) -> list[str | None]:
        """Each decision's move, such as `UP`. It is None where a reply held no usable move."""
        return list(self.record.seats[self.seat].choices)

    @cached_property
    def metrics(self) -> Metrics:
        """The agent's scores, counts and spending in this episode."""
        header = self.run.header
        return seat_metrics(header.task, self.record, self.seat, header.policies)

    @cached_property
    def positions(self) -> list[Position]:
        """The agent's (row, col) before each decision and after the last. Empty in another game."""
        return [world.position(0, self.seat) for world in self._states()]

    @cached_property
    def observations(self) -> list[Any]:
        """The observation before each decision and after the last: a tensor, or a game's text."""
        if self.maze is None:
            return list(self.record.seats[self.seat].outcome.get("observations", ()))
        return [self._tensor(world) for world in self._states()]

    @property
    def texts(self) -> list[str]:
        """The same observations as text, in the agent's own text style."""
        if self.maze is None:
            return self.observations
        header = self.run.header
        style = TextStyle(**header.policies[self.seat].get("text_style", {}))
        return [describe(self._tensor(one), header.task["moves"], style) for one in self._states()]

    @cached_property
    def transcript(self) -> list[Message]:
        """The chat messages of the whole episode, each once. Empty if the agent is no model."""
        stored = self.run.transcript(self.index)
        return [message for turn in stored[self.seat] for message in turn] if stored else []

    def _tensor(self, world: World) -> Array:
        tensor: Array = world.observe()[0][0, self.seat].copy()
        return tensor

    def _states(self) -> Iterator[World]:
        turns = len(self.record.seats[self.seat].kinds)
        worlds = () if self.maze is None else replayed_worlds(self.run, self.record)
        return itertools.islice(worlds, turns + 1)


def replayed_worlds(run: Run, record: Record) -> Iterator[World]:
    """One world, before each turn of a stored maze episode and after the last."""
    task, seats, maze = run.header.task, record.seats, recorded_maze(record.episode)
    options = EnvOptions.parse({key: task[key] for key in _RULES if key in task})
    world = World(options, maze.shape(options.moves), team=len(seats) > 1)
    world.load(0, maze, record.episode["max_turns"])
    yield world
    for turn in range(max(len(seat.kinds) for seat in seats)):
        world.actions[0] = [
            ACTION_NUMBERS[one.choices[turn] or one.kinds[turn]] if turn < len(one.kinds) else STAY
            for one in seats
        ]
        engine.advance(world.state, world.actions, 0, 1)
        yield world
