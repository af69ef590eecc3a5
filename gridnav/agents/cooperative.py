"""Multi-agent pathfinding, which each agent runs on its own observations."""

import itertools
import math
import random
from collections.abc import Iterator
from typing import cast

import numpy as np

from gridnav.agents.policy import Briefing
from gridnav.agents.spacetime import distance_maps, plan_in_order, wall_off
from gridnav.agents.walker import Walker, pick
from gridnav.agents.wall_map import WallMap
from gridnav.envs.options import Setting
from gridnav.envs.structured_observation import GONE, Crowd, StructuredObservation
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array
from gridnav.maze.moves import STAY, UNREACHABLE, Position

_MOST_AGENTS = 255
_ORDERS = 24  # every order of four agents
_PATIENCE = 3  # an agent that has failed to move so many times in a row is taken to be stuck


class Cooperative(Walker):
    """Plans for every agent that it sees, and plays its own part.

    The plan is a function of the observations so far and of nothing else. In the full view all
    agents have seen the same, so they reach the same plan without exchanging a word. Arrays have
    one entry for each agent, by rank.
    """

    team_aware = True

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        agents = self.setting.num_agents if self.setting.collisions == "block" else 1
        self._map: WallMap | None = None
        self._plan = np.full((agents, 3), GONE)  # from the last turn on, and ending in GONE
        self._last = np.full(agents, GONE)
        self._stalls = np.zeros(agents, int)
        self._turn = 0
        self._tried = (GONE, GONE), (GONE, GONE)  # its last move, from and to
        self._backing = False

    @staticmethod
    def check(setting: Setting) -> None:
        if setting.num_agents > _MOST_AGENTS:
            raise GridnavError(f"cooperative plans for at most {_MOST_AGENTS} agents; use pibt")

    def move(self, observation: StructuredObservation) -> int | None:
        self._turn += 1
        self.tell(f"turn {self._turn:,}")
        news, known = self._turn == 1, observation.walls
        if self.setting.view == "local":
            self._map = self._map or WallMap(observation.shape, self.setting.moves)
            news, known = self._map._take(known, observation.corner), self._map.tensor
        here, me, crowd = observation.here, observation.seat, cast(Crowd, observation.crowd)
        positions = crowd.positions
        planned, arriving = self._plan[:, 1], self._plan[:, 2] == GONE
        astray = (positions != planned) & (positions != GONE) & (planned != GONE)
        self._stalls = np.where(positions == self._last, self._stalls + astray, 0)
        self._last = positions
        if news or (positions != np.where(arriving, GONE, planned)).any():
            self._plan = self._replan(known, me, crowd, bool(astray.any()))
        else:
            self._plan = self._plan[:, 1:]
        ways = observation.ways()
        target = divmod(int(self._plan[me, 1]), observation.shape[1])
        if self.setting.view == "local":
            target = self._give_way(here, list(ways.values())) or target
            self._tried = here, target
        return next((action for action in ways if ways[action] == target), STAY)

    def _give_way(self, here: Position, ways: list[Position]) -> Position | None:
        """After a collision, on the toss of a coin, back away to the next fork and step aside.

        Agents who saw different things have different plans, and only chance parts them.
        """
        last, target = self._tried
        if here == last != target:
            self._backing = self.pick([True, False])
            last = target
        onward = [way for way in ways if way != last]
        if not (self._backing and onward):
            self._backing = False
            return None
        self._backing = len(onward) == 1
        return self.pick(onward)

    def _replan(self, known: Array, me: int, crowd: Crowd, surprised: bool) -> Array:
        """A plan for all who are in sight. It goes round those who are stuck, if there is a way."""
        walls, width = known.reshape(-1, known.shape[2]), known.shape[1]
        positions, goals = crowd.positions, crowd.goals
        movers, stuck = positions != GONE, self._stalls >= _PATIENCE
        stuck[me] = False
        if stuck.any():
            closed = wall_off(walls, width, positions[stuck])
            if distance_maps(closed, width, goals[[me]])[0, positions[me]] != UNREACHABLE:
                walls, movers = closed, movers & ~stuck

        def plan_for_the_movers() -> Array:
            steps = distance_maps(walls, width, goals[movers])
            paths = self._best_paths(walls, width, positions[movers], steps, surprised)
            plan = np.full((len(positions), paths.shape[1] + 1), GONE)
            plan[movers, :-1] = paths
            return plan

        return crowd.once((movers.tobytes(), surprised), plan_for_the_movers)

    def _best_paths(
        self, walls: Array, width: int, starts: Array, steps: Array, surprised: bool
    ) -> Array:
        """The most efficient plan of several orders of priority.

        After a surprise, some agent is not following the plan. Then the first order that works
        is taken, out of shuffled ones, so that in time that agent gets the right of way.
        """
        shortest = steps[np.arange(len(starts)), starts]
        tried: list[tuple[tuple[int, float], Array]] = []
        shut_out: list[int] = []
        for order in itertools.islice(self._orders(shortest, shut_out, surprised), _ORDERS):
            self.tell(f"turn {self._turn:,}: planning, order {len(tried) + 1} of {_ORDERS}")
            paths = plan_in_order(walls, width, starts, steps, np.array(order))
            turns = (paths != GONE).sum(axis=1) - 1
            found = turns > 0
            shut_out[:] = [agent for agent in order if not found[agent] and shortest[agent] > 0]
            arrivals, efficiency = int(found.sum()), math.fsum(shortest[found] / turns[found])
            tried.append(((arrivals, efficiency), paths))
            if not shut_out and (surprised or efficiency == arrivals):
                break
        return max(tried, key=lambda attempt: attempt[0])[1]

    def _orders(self, shortest: Array, shut_out: list[int], shuffled: bool) -> Iterator[list[int]]:
        """Orders to try. The caller keeps in `shut_out` those whom the last left no path."""
        order = np.argsort(shortest, kind="stable").tolist()
        if len(order) <= 4 and not shuffled:
            yield from map(list, itertools.permutations(order))
            return
        common = random.Random(self._turn)  # the same for every agent, unlike their seeds
        if not shuffled:
            yield order
        while True:
            if shut_out:
                order = shut_out + [agent for agent in order if agent not in shut_out]
            elif shuffled:
                order = sorted(order, key=lambda _: common.random())
            else:
                order = list(dict.fromkeys([pick(common, order), *order]))
            yield order
