"""Rules that do no search. They show how far a reflex goes."""

from collections import Counter

from gridnav.agents.policy import Briefing
from gridnav.agents.walker import Walker
from gridnav.envs.structured_observation import StructuredObservation
from gridnav.maze.moves import DOWN, LEFT, RIGHT, UP, Position

_CLOCKWISE = (UP, RIGHT, DOWN, LEFT)


class WallFollower(Walker):
    """Keeps its right hand on the wall. In a maze with loops it can circle for ever."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._heading: int | None = None  # an index of _CLOCKWISE; None until it meets a wall
        self._last: Position | None = None

    def move(self, observation: StructuredObservation) -> int | None:
        here, ways = observation.here, observation.ways()
        if self._heading is None:
            walls = [side for side in range(4) if _CLOCKWISE[side] not in ways]
            if not walls:
                return UP
            self._heading = walls[0] - 1
        if here != self._last:  # held up by another agent, it tries the same move again
            self._last = here
            self._heading += 1
            for _ in range(3):
                self._heading -= _CLOCKWISE[self._heading % 4] not in ways
        return _CLOCKWISE[self._heading % 4]


class RandomOpen(Walker):
    """Takes any open move."""

    def move(self, observation: StructuredObservation) -> int | None:
        return self.pick(list(observation.ways()))


class NoTurningBack(Walker):
    """Takes any open move but the way it came, except at a dead end."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._trail: list[Position] = []

    def move(self, observation: StructuredObservation) -> int | None:
        if self._trail[-1:] != [observation.here]:
            self._trail = [*self._trail[-1:], observation.here]
        ways = observation.ways()
        return self.pick([way for way in ways if ways[way] not in self._trail] or list(ways))


class LeastVisited(Walker):
    """Steps on to the goal when it is next door, and else to the least visited neighbour."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._visits: Counter[Position] = Counter()

    def move(self, observation: StructuredObservation) -> int | None:
        self._visits[observation.here] += 1
        counts = {
            action: -1 if there == observation.goal else self._visits[there]
            for action, there in observation.ways().items()
        }
        return self.pick([action for action in counts if counts[action] == min(counts.values())])
