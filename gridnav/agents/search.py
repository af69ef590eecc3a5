"""Search agents. Like every agent, they know only what their observations have shown."""

import heapq
from abc import abstractmethod

from gridnav.agents.policy import Briefing
from gridnav.agents.walker import Walker
from gridnav.agents.wall_map import WallMap
from gridnav.envs.options import Setting
from gridnav.envs.structured_observation import StructuredObservation
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array
from gridnav.maze.moves import Position, distances, manhattan, open_moves, shortest_route

Route = dict[Position, int]


class _Planner(Walker):
    """Follows a shortest route on its own map, and plans again when a new wall cuts it."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._map: WallMap | None = None
        self._route: Route = {}

    def move(self, observation: StructuredObservation) -> int | None:
        here, walls = observation.here, observation.walls
        if self.setting.view == "local":
            self._map = self._map or WallMap(observation.shape, self.setting.moves)
            news, walls = self._map._take(walls, observation.corner), self._map.tensor
            if news and any(walls[place][action] for place, action in self._route.items()):
                self._route = {}
        if here not in self._route:
            self._route = self.search(walls, here, observation.goal)
        return self._route.get(here)

    @staticmethod
    @abstractmethod
    def search(walls: Array, start: Position, goal: Position) -> Route:
        """The action at each position of a shortest route; empty if there is none."""


class BreadthFirst(_Planner):
    """Plans by breadth-first search."""

    @staticmethod
    def search(walls: Array, start: Position, goal: Position) -> Route:
        return shortest_route(walls, start, goal)


class AStar(_Planner):
    """Plans by A* with the Manhattan distance, taking the nearer to the goal of two equals."""

    @staticmethod
    def search(walls: Array, start: Position, goal: Position) -> Route:
        frontier = [(0, 0, 0, start)]
        costs = {start: 0}
        arrivals: dict[Position, tuple[Position, int]] = {}
        while frontier:
            _, _, cost, position = heapq.heappop(frontier)
            if position == goal:
                break
            if cost > costs[position]:
                continue
            for action, there in open_moves(walls, position).items():
                if there not in costs or cost + 1 < costs[there]:
                    costs[there], arrivals[there] = cost + 1, (position, action)
                    gap = manhattan(there, goal)
                    heapq.heappush(frontier, (cost + 1 + gap, gap, cost + 1, there))
        route = {}
        while goal in arrivals:
            goal, route_action = arrivals[goal]
            route[goal] = route_action
        return route


class LargerSide(Walker):
    """Takes the move behind which most of the maze lies. It never reads the goal."""

    @staticmethod
    def check(setting: Setting) -> None:
        if setting.view != "full":
            raise GridnavError("larger-side needs the full view, to measure each side")

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._known: dict[Position, int | None] = {}  # saves measuring again

    def move(self, observation: StructuredObservation) -> int | None:
        here, ways = observation.here, observation.ways()
        if here not in self._known:
            walls = observation.walls[..., :4].astype("uint8")
            walls[here] = 1  # so that no side leads on into another
            sizes = {way: (distances(walls, ways[way]) >= 0).sum() for way in ways}
            self._known[here] = max(sizes, key=sizes.__getitem__, default=None)
        return self._known[here]


class DepthFirst(Walker):
    """Walks a depth-first search: the new way nearest the goal, or else back the way it came."""

    def __init__(self, briefing: Briefing) -> None:
        super().__init__(briefing)
        self._came_from: dict[Position, Position | None] = {}
        self._last: Position | None = None

    def move(self, observation: StructuredObservation) -> int | None:
        here, goal = observation.here, observation.goal
        back = self._came_from.setdefault(here, self._last)
        self._last = here
        ways = observation.ways()
        new = [action for action in ways if ways[action] not in self._came_from]
        if new:
            return min(new, key=lambda action: manhattan(ways[action], goal))
        return next((action for action in ways if ways[action] == back), None)
