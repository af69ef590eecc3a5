"""A stored episode as plain objects, for a user's own analysis."""

import itertools
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from gridnav.agents.policy import Message
from gridnav.envs.text import TextStyle, describe
from gridnav.envs.world import World
from gridnav.maze.kernel import Array
from gridnav.maze.maze import Maze
from gridnav.maze.moves import Position
from gridnav.storage.metrics import seat_metrics
from gridnav.storage.readers import reader_of
from gridnav.storage.readers.base import Metrics
from gridnav.storage.readers.maze_replay import replayed_worlds
from gridnav.storage.records import Record
from gridnav.storage.run import Run


@dataclass(eq=False)
class Trajectory:
    """What one agent saw, said and did in one finished episode. `Results.trajectories` gives it.

    In a team, each agent has its own. Each part is read or replayed only when you ask for it.

    Attributes:
        agent: The agent's row in the table.
        tier: The column in the table.
        seat: The agent's place in its team, from 0.
        run: The run that holds the episode.
        record: The episode as it is stored.

    Examples:
        >>> results = gridnav.compare("astar", tiers="easy", episodes=1, quiet=True)
        >>> trajectory = next(results.trajectories())
        >>> trajectory.positions[-1] == trajectory.maze.goals[0]
        True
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
        return reader_of(self.run.header).maze(self.record)

    @property
    def moves(self) -> list[str | None]:
        """Each decision's move, such as `UP`. It is None where a reply held no usable move."""
        return list(self.record.seats[self.seat].choices)

    @cached_property
    def metrics(self) -> Metrics:
        """The agent's scores, counts and spending in this episode."""
        header = self.run.header
        return seat_metrics(reader_of(header), self.record, self.seat, header.policies)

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
        worlds = () if self.maze is None else replayed_worlds(self.run.header.task, self.record)
        return itertools.islice(worlds, turns + 1)
