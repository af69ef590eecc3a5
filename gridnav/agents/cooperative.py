"""Multi-agent pathfinding by prioritised planning in space and time (Silver, 2005)."""

import heapq
import itertools
import random
from collections.abc import Iterator

import numpy as np

from gridnav.agents.policy import Briefing
from gridnav.agents.walker import Walker, pick
from gridnav.agents.wall_map import WallMap
from gridnav.envs.tensor import GOAL, OTHER_GOALS, OTHERS, RANK, locate, ranked
from gridnav.maze.kernel import Array, kernel
from gridnav.maze.moves import STAY, Position, distances, move, open_moves

_ORDERS = 24  # every order of four agents

Plan = dict[int, list[Position]]  # by rank: the position now, and at each turn to come


class Cooperative(Walker):
    """Plans for every agent that it sees, and plays its own part.

    The plan is a function of the observations so far and of nothing else. In the full view all
    agents have seen the same, so they reach the same plan without exchanging a word.
    """

    team_aware = True

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._map: WallMap | None = None
        self._plan: Plan = {}
        self._turn = 0

    def move(self, tensor: Array, here: Position) -> int | None:
        self._map = self._map or WallMap(tensor.shape, self.setting.moves)
        news = self._map.update(tensor)
        alone = tensor.shape[2] <= RANK or self.setting.collisions == "none"
        rank = 1 if alone else int(tensor[here][RANK])
        positions = {rank: here} | ({} if alone else ranked(tensor, OTHERS))
        goals = ranked(tensor, OTHER_GOALS) | {rank: locate(tensor, GOAL)}
        # An agent is gone once it has reached the last position of its path.
        self._plan = {agent: path[1:] for agent, path in self._plan.items() if len(path) > 2}
        expected = {agent: path[0] for agent, path in self._plan.items()}
        held_up = expected.get(rank, here) != here
        self._turn += 1
        if news or positions != expected:
            surprised = any(expected.get(agent, at) != at for agent, at in positions.items())
            self._plan = self._best_plan(self._map.tensor, positions, goals, surprised)
        ways = open_moves(tensor, here)
        if held_up and self.setting.view == "local":
            # Agents who saw different things have different plans, and only chance parts them.
            return self.pick([*ways, STAY])
        target = self._plan[rank][1] if rank in self._plan else here
        return next((action for action in ways if ways[action] == target), STAY)

    def _best_plan(
        self,
        walls: Array,
        positions: dict[int, Position],
        goals: dict[int, Position],
        surprised: bool,
    ) -> Plan:
        """The most efficient plan of several orders of priority.

        After a surprise, some agent is not following the plan. Then the first order that works
        is taken, out of shuffled ones, so that in time that agent gets the right of way.
        """
        width, ranks = walls.shape[1], sorted(positions)
        starts = np.array([positions[rank][0] * width + positions[rank][1] for rank in ranks])
        steps = np.stack([distances(walls, goals[rank]).ravel() for rank in ranks])
        shortest = steps[np.arange(len(ranks)), starts]
        best: tuple[tuple[int, float], Plan] = ((-1, 0.0), {})
        stuck: list[int] = []
        for order in itertools.islice(self._orders(shortest, stuck, surprised), _ORDERS):
            paths = _plan_in_order(
                walls.reshape(-1, walls.shape[2]), width, starts, steps, np.array(order)
            )
            found = {agent: path for agent, path in zip(order, paths, strict=True) if len(path)}
            stuck[:] = [agent for agent in order if agent not in found]
            efficiency = sum(shortest[agent] / (len(found[agent]) - 1) for agent in sorted(found))
            if (len(found), efficiency) > best[0]:
                plan = {
                    ranks[agent]: [divmod(place, width) for place in path.tolist()]
                    for agent, path in found.items()
                }
                best = (len(found), efficiency), plan
            if not stuck and (surprised or efficiency == len(ranks)):
                break
        return best[1]

    def _orders(self, shortest: Array, stuck: list[int], shuffled: bool) -> Iterator[list[int]]:
        """Orders to try. The caller keeps in `stuck` the agents that the last one left no path."""
        order = np.argsort(shortest, kind="stable").tolist()
        if len(order) <= 4 and not shuffled:
            yield from map(list, itertools.permutations(order))
            return
        common = random.Random(self._turn)  # the same for every agent, unlike their seeds
        if not shuffled:
            yield order
        while True:
            if stuck:
                order = stuck + [agent for agent in order if agent not in stuck]
            elif shuffled:
                order = sorted(order, key=lambda _: common.random())
            else:
                order = list(dict.fromkeys([pick(common, order), *order]))
            yield order


@kernel
def _plan_in_order(
    walls: Array, width: int, starts: Array, steps: Array, order: Array
) -> list[Array]:
    """Each agent's path, clear of those before it in `order`; empty where there is none."""
    area = len(walls)
    taken = {-1: -1}  # turn * area + position -> where its occupant came from
    paths, horizon = [], 0
    for agent in order:
        path = _search(walls, width, starts[agent], steps[agent], taken, horizon)
        for turn in range(1, len(path)):
            taken[turn * area + path[turn]] = path[turn - 1]
        horizon = max(horizon, len(path))
        paths.append(path)
    return paths


@kernel
def _search(
    walls: Array, width: int, start: int, steps: Array, taken: dict[int, int], horizon: int
) -> Array:
    """A* over (turn, position), with the true distance to the goal as its estimate."""
    area = len(walls)
    parents = {start: -1}
    frontier = [(0, 0, start)]
    while frontier:
        _, _, node = heapq.heappop(frontier)
        turn, position = divmod(node, area)
        if steps[position] == 0:
            path = np.empty(turn + 1, np.int64)
            while node >= 0:
                path[node // area], node = node % area, parents[node]
            return path
        later = (turn + 1) * area
        for action in range(5):
            target = position if action == STAY else move(walls, width, position, action)
            swap = later + position in taken and taken[later + position] == target
            wasted = turn >= horizon and steps[target] >= steps[position]
            if not (swap or wasted or later + target in taken or later + target in parents):
                parents[later + target] = node
                left = np.int64(steps[target])
                heapq.heappush(frontier, (turn + 1 + left, left, later + target))
    return np.empty(0, np.int64)
