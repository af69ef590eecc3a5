"""Agents that search a fixed number of steps. They calibrate the twins."""

import functools
from typing import Any

from pydantic import Field

from gridnav.agents.policy import Briefing
from gridnav.agents.walker import Walker, WalkerPolicy
from gridnav.config import Options
from gridnav.envs.structured_observation import StructuredObservation
from gridnav.limits import MAX_TURNS
from gridnav.maze.moves import TILES_A_MOVE, Position, manhattan


class Lookahead(Walker):
    """Searches `depth` tiles breadth-first, then steps toward the frontier nearest the goal.

    It has no memory. The frontier is where the search stopped: at its depth, or out of sight.
    """

    def __init__(self, briefing: Briefing, depth: int = 1) -> None:
        super().__init__(briefing)
        # A cell move depends only on the first of the two tiles that it crosses.
        self._steps = -(-depth // TILES_A_MOVE[self.setting.moves])
        self._moves: dict[Position, int | None] = {}  # saves searching again, and changes no move

    def move(self, observation: StructuredObservation) -> int | None:
        if observation.here not in self._moves:
            self._moves[observation.here] = self._search(observation)
        return self._moves[observation.here]

    def _search(self, observation: StructuredObservation) -> int | None:
        here, goal = observation.here, observation.goal
        first_moves = {there: action for action, there in observation.ways().items()}
        layer, unseen = list(first_moves), []
        for _ in range(self._steps - 1):
            if goal in first_moves or not layer:
                break
            last, layer = layer, []
            for position in last:
                if not observation.sees(position):
                    unseen.append(position)
                    continue
                for there in observation.ways(position).values():
                    if there not in first_moves and there != here:
                        first_moves[there] = first_moves[position]
                        layer.append(there)
        frontier = layer + unseen
        nearest = min(frontier, key=functools.partial(manhattan, goal), default=None)
        return None if nearest is None else first_moves[nearest]


class LookaheadOptions(Options):
    """The options in a spec."""

    depth: int = Field(ge=1, le=MAX_TURNS)


class LookaheadPolicy(WalkerPolicy):
    """`lookahead,depth=N`."""

    def __init__(self, options: LookaheadOptions) -> None:
        super().__init__(f"lookahead-{options.depth}", Lookahead)
        self._depth = options.depth

    def describe(self) -> dict[str, Any]:
        return {"policy": "lookahead", "depth": self._depth}

    def start(self, briefing: Briefing) -> Walker:
        return Lookahead(briefing, self._depth)
