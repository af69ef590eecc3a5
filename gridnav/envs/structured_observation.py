"""The tensor observation as coordinates, which the built-in search agents read.

A tensor takes time in proportion to the maze's area to make and to read, for each agent. The
runner makes this form without one. It holds nothing that the tensor doesn't, as the tests check.
"""

from collections.abc import Callable, Hashable
from typing import Any, NamedTuple, TypeVar, cast

import numpy as np

from gridnav.envs.tensor import AGENT, GOAL, OTHER_GOALS, OTHERS, RANK, VISIBLE, locate
from gridnav.envs.world import World
from gridnav.maze.kernel import Array
from gridnav.maze.moves import OFFSETS, Position

GONE = -1

_Result = TypeVar("_Result")


class Crowd:
    """Each agent's position and goal, by seat, numbered row by row. GONE where it isn't seen."""

    def __init__(self, positions: Array, goals: Array) -> None:
        self.positions, self.goals = positions, goals
        self._results: dict[Hashable, Any] = {}

    def once(self, key: Hashable, work: Callable[[], _Result]) -> _Result:
        """`work()`, which must depend on nothing but the maze, this crowd and `key`.

        In the full view all agents are given one crowd, so they don't each repeat the same work.
        """
        if key not in self._results:
            self._results[key] = work()
        return cast(_Result, self._results[key])


class StructuredObservation(NamedTuple):
    """One observation. `walls` is a part of the tensor that holds all that is in view.

    That part begins at `corner`, and only its wall channels and VISIBLE may be read. An agent
    that plans for others has a `crowd`, in which it is `seat`. If none can block it, it is alone.
    """

    here: Position
    goal: Position
    shape: tuple[int, int]
    corner: Position
    walls: Array
    seat: int = 0
    crowd: Crowd | None = None

    def sees(self, position: Position) -> bool:
        """Whether a position's walls are in view."""
        row, col = position[0] - self.corner[0], position[1] - self.corner[1]
        inside = 0 <= row < self.walls.shape[0] and 0 <= col < self.walls.shape[1]
        return inside and bool(self.walls[row, col, VISIBLE])

    def ways(self, position: Position | None = None) -> dict[int, Position]:
        """The open moves from a position in view, by default the agent's, and where each leads."""
        row, col = position or self.here
        blocked = self.walls[row - self.corner[0], col - self.corner[1]].tolist()
        return {
            action: (row + down, col + right)
            for action, (down, right) in enumerate(OFFSETS)
            if not blocked[action]
        }


def from_tensor(tensor: Array, agents: int) -> StructuredObservation:
    """A tensor's structured form, with a crowd of so many agents, or with none for 0."""
    here, goal = locate(tensor, AGENT), locate(tensor, GOAL)
    observation = StructuredObservation(
        here, goal, (tensor.shape[0], tensor.shape[1]), (0, 0), tensor
    )
    if agents < 2:
        return _alone(observation) if agents else observation
    seat, ends = int(tensor[here][RANK]) - 1, np.full((2, agents), GONE)
    for places, channel, own in zip(ends, (OTHERS, OTHER_GOALS), (here, goal), strict=True):
        ranks = tensor[..., channel].ravel()
        found = np.flatnonzero(ranks)
        places[ranks[found] - 1] = found
        places[seat] = own[0] * tensor.shape[1] + own[1]
    return observation._replace(seat=seat, crowd=Crowd(*ends))


def _alone(observation: StructuredObservation) -> StructuredObservation:
    ends = np.array(
        [[row * observation.shape[1] + col] for row, col in (observation.here, observation.goal)]
    )
    return observation._replace(crowd=Crowd(*ends))


class StructuredObserver:
    """Makes the structured observations of a world's one game. Call `refresh` after each turn."""

    def __init__(self, world: World) -> None:
        self._shape, self._walls = world.shape, world.state.scenery[0]
        self._seats = world.state.seats[0]
        self._radius = world.options.view_radius if world.options.view == "local" else None
        self._goals = [divmod(goal, world.shape[1]) for goal in self._seats["goal"].tolist()]
        self.refresh()

    def refresh(self) -> None:
        """Take in where the agents are now."""
        self._positions: list[int] = self._seats["position"].tolist()
        self._everyone: Crowd | None = None

    def observe(self, seat: int, agents: int) -> StructuredObservation:
        """What `from_tensor` would read from this seat's tensor."""
        here = row, col = divmod(self._positions[seat], self._shape[1])
        corner, walls, radius = (0, 0), self._walls, self._radius
        if radius is not None:
            corner = max(0, row - radius), max(0, col - radius)
            walls = walls[corner[0] : row + radius + 1, corner[1] : col + radius + 1]
        if agents < 2:
            observation = StructuredObservation(here, self._goals[seat], self._shape, corner, walls)
            return _alone(observation) if agents else observation
        crowd = self._everyone or self._crowd(here)
        return StructuredObservation(
            here, self._goals[seat], self._shape, corner, walls, seat, crowd
        )

    def _crowd(self, here: Position) -> Crowd:
        seats = self._seats
        seen = seats["active"] | seats["truncated"]
        if self._radius is not None:
            rows, cols = np.divmod(seats["position"], self._shape[1])
            seen &= np.maximum(abs(rows - here[0]), abs(cols - here[1])) <= self._radius
        crowd = Crowd(*np.where(seen, [seats["position"], seats["goal"]], GONE).astype(int))
        self._everyone = crowd if self._radius is None else None
        return crowd
