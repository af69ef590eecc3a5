"""Priority inheritance with backtracking (Okumura, Machida, Défago and Tamura, 2022)."""

from dataclasses import dataclass
from typing import cast

import numpy as np

from gridnav.agents.policy import Briefing
from gridnav.agents.spacetime import distance_maps
from gridnav.agents.walker import Walker
from gridnav.envs.options import Setting
from gridnav.envs.structured_observation import GONE, Crowd, StructuredObservation
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import STAY, move
from gridnav.maze.rng import mix

_NOBODY = -1
_UNDECIDED = -1
_BARRED = np.int64(2**62)


@dataclass(frozen=True, eq=False)
class _Step:
    """One turn's actions for the whole crowd, and what the next turn needs of it."""

    turn: int
    steps: Array  # (agents, positions), to each agent's goal
    urgency: Array
    actions: list[int]


class Pibt(Walker):
    """Works out the next step of every agent, and plays its own.

    The step is a function of the observations so far, so all agents reach the same one.
    """

    team_aware = True

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._last: _Step | None = None

    @staticmethod
    def check(setting: Setting) -> None:
        if setting.view != "full":
            raise GridnavError("pibt needs the full view; in the local view, use cooperative")

    def move(self, observation: StructuredObservation) -> int | None:
        crowd = cast(Crowd, observation.crowd)
        self._last = crowd.once(self._last, lambda: self._plan(observation, crowd))
        return self._last.actions[observation.seat]

    def _plan(self, observation: StructuredObservation, crowd: Crowd) -> _Step:
        walls, width = (
            observation.walls.reshape(-1, observation.walls.shape[2]),
            observation.shape[1],
        )
        if last := self._last:
            turn, steps, urgency = last.turn + 1, last.steps, last.urgency.copy()
        else:
            turn, steps = 1, distance_maps(walls, width, crowd.goals)
            urgency = np.zeros(len(steps), int)
        present = np.flatnonzero(crowd.positions != GONE)
        self.tell(f"turn {turn:,}: {len(present):,} on their way")
        order = present[np.lexsort((steps[present, crowd.positions[present]], -urgency[present]))]
        actions = _next_actions(walls, width, crowd.positions, steps, order, urgency, turn)
        return _Step(turn, steps, urgency, actions.tolist())


@kernel
def _next_actions(
    walls: Array,
    width: int,
    positions: Array,
    steps: Array,
    order: Array,
    urgency: Array,
    turn: int,
) -> Array:
    """Actions with no collision. Each agent in `order` takes its best move, and pushes if need be.

    A pushed agent chooses next, and if it has nowhere to go, its pusher chooses again. An agent
    that was cornered gets more `urgency` than the one who began the push, and so pushes back.
    """
    standing = np.full(len(walls), _NOBODY, np.int32)
    claimed = np.zeros(len(walls), np.bool_)
    actions = np.full(len(positions), _UNDECIDED)
    chain = np.empty(len(positions), np.int64)  # who pushes whom
    for agent in order:
        standing[positions[agent]] = agent
    for first in order:
        chain[0], depth, cornered = first, 0, False
        while depth or actions[first] == _UNDECIDED:
            agent = chain[depth]
            here = positions[agent]
            pusher = positions[chain[depth - 1]] if depth else GONE
            best, chosen, aim, exits = _BARRED, STAY, here, 0
            for action in range(STAY + 1):
                there = here if action == STAY else move(walls, width, here, action)
                exits += there != here
                if claimed[there] or there == pusher or (there == here and action != STAY):
                    continue
                in_the_way = depth > 0 and steps[first, there] < steps[first, here]
                luck = mix(np.uint64(turn << 24 | agent << 3 | action)) >> np.uint64(56)
                cost = (
                    np.int64(steps[agent, there]) << 10
                    | np.int64(in_the_way) << 9
                    | np.int64(standing[there] != _NOBODY) << 8
                    | np.int64(luck)
                )
                if cost < best:
                    best, chosen, aim = cost, action, there
            actions[agent], claimed[aim] = chosen, True
            if best == _BARRED:
                if not cornered and (exits == 1 or first == order[0]):
                    urgency[agent], cornered = max(urgency[agent], urgency[first] + 1), True
                depth -= 1
                actions[chain[depth]] = _UNDECIDED
            elif standing[aim] != _NOBODY and actions[standing[aim]] == _UNDECIDED:
                depth += 1
                chain[depth] = standing[aim]
            else:
                break
    return actions
