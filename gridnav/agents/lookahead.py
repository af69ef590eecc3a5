"""Agents that search a fixed number of steps. They calibrate the twins."""

from typing import Any, Literal

from pydantic import Field

from gridnav.agents.policy import Briefing
from gridnav.agents.walker import Walker, WalkerPolicy
from gridnav.config import Options
from gridnav.envs.structured_observation import StructuredObservation
from gridnav.limits import MAX_TURNS
from gridnav.maze.moves import OPPOSITE, TILES_A_MOVE, Position, manhattan


class LookaheadOptions(Options):
    """The options in a spec."""

    depth: int = Field(ge=1, le=MAX_TURNS)
    search_from: Literal["start", "goal"] = "start"
    heuristic: bool = True


_GREEDY = LookaheadOptions(depth=1)


class Lookahead(Walker):
    """Searches `depth` tiles breadth-first from one end, and follows the route if it finds one.

    It has no memory. The frontier is where the search stopped: at its depth, or out of sight.
    With no route, the heuristic heads for the frontier nearest the other end, in a straight line.
    Without the heuristic, it takes any move that the search has not ruled out.
    """

    def __init__(self, briefing: Briefing, options: LookaheadOptions = _GREEDY) -> None:
        super().__init__(briefing)
        self._options = options
        # A cell move depends only on the first of the two tiles that it crosses.
        self._steps = -(-options.depth // TILES_A_MOVE[self.setting.moves])
        self._known: dict[Position, list[int]] = {}  # saves searching again, and changes no move

    def move(self, observation: StructuredObservation) -> int | None:
        if observation.here not in self._known:
            choose = self._from_start if self._options.search_from == "start" else self._from_goal
            self._known[observation.here] = choose(observation)
        moves = self._known[observation.here]
        return self.pick(moves) if len(moves) > 1 else next(iter(moves), None)

    def _from_start(self, observation: StructuredObservation) -> list[int]:
        goal = observation.goal
        ends, frontier = self._search(observation, observation.here, goal)
        if goal in ends:
            return [ends[goal][0]]
        if frontier and self._options.heuristic:
            return [ends[min(frontier, key=lambda there: manhattan(there, goal))][0]]
        return sorted({ends[there][0] for there in frontier})

    def _from_goal(self, observation: StructuredObservation) -> list[int]:
        here, ways = observation.here, observation.ways()
        ends, frontier = self._search(observation, observation.goal, here)
        if here in ends:
            return [OPPOSITE[ends[here][1]]]
        if frontier and ways and self._options.heuristic:
            nearest = min(frontier, key=lambda there: manhattan(there, here))
            return [min(ways, key=lambda action: manhattan(ways[action], nearest))]
        return list(ways) if frontier else []

    def _search(
        self, observation: StructuredObservation, source: Position, target: Position
    ) -> tuple[dict[Position, tuple[int, int]], list[Position]]:
        """The first and the last move of a shortest route to each position, and the frontier."""
        ends: dict[Position, tuple[int, int]] = {}
        layer, unseen = [source], []
        for _ in range(self._steps):
            if target in ends or not layer:
                break
            last, layer = layer, []
            for position in last:
                if not observation.sees(position):
                    unseen.append(position)
                    continue
                for action, there in observation.ways(position).items():
                    if there not in ends and there != source:
                        ends[there] = action if position == source else ends[position][0], action
                        layer.append(there)
        return ends, layer + unseen


class LookaheadPolicy(WalkerPolicy):
    """`lookahead,depth=N`, with its other options."""

    def __init__(self, options: LookaheadOptions) -> None:
        from_goal, plain = options.search_from == "goal", not options.heuristic
        name = f"lookahead-{options.depth}{'-from-goal' * from_goal}{'-no-heuristic' * plain}"
        super().__init__(name, Lookahead)
        self._options = options

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "_depth" in state:  # pickled before there were other options
            state["_options"] = LookaheadOptions(depth=state.pop("_depth"))
        vars(self).update(state)

    def describe(self) -> dict[str, Any]:
        return {"policy": "lookahead", **self._options.model_dump(exclude_defaults=True)}

    def start(self, briefing: Briefing) -> Walker:
        return Lookahead(briefing, self._options)
