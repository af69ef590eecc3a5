"""Stored maze episodes. They hold moves and counts, from which scores and paths are derived."""

import operator
from collections.abc import Hashable, Iterable, Iterator, Sequence
from typing import Any

from gridnav.envs.options import EFFICIENCY_WEIGHT, GOAL_WEIGHT
from gridnav.envs.scores import SCORES, scores
from gridnav.maze.maze import Maze, to_position, to_tile
from gridnav.maze.moves import Position, manhattan, shortest_route
from gridnav.storage.metric import Metric
from gridnav.storage.readers.base import History, Metrics, Reader, Shorten
from gridnav.storage.readers.failures import maze_failure
from gridnav.storage.readers.maze_replay import recorded_maze, replay
from gridnav.storage.readers.visibility import visibility
from gridnav.storage.records import Record

_NAMES = ("optimal_steps", "turns", *SCORES, "collisions")


class MazeReader(Reader):
    """Reads the episodes of a `MazeTask`."""

    standard_metrics = (
        Metric("reached_goal", "Success", binary=True),
        Metric("optimal", binary=True),
        Metric("path_efficiency", "Efficiency", bounds=(0, 1)),
        Metric("score", bounds=(0, GOAL_WEIGHT + EFFICIENCY_WEIGHT)),
    )
    legend = (
        "Success is the share of goals reached, and Optimal the share reached by a shortest route. "
        "Efficiency is optimal steps over turns used, and 0 for a failure. Score is success plus "
        "half the efficiency."
    )
    episode_noun = "mazes"
    on_grid = True

    def score_names(self) -> Sequence[str]:
        return _NAMES

    def scores(self, record: Record, seat: int) -> Metrics:
        outcome, moves = record.seats[seat].outcome, self.task["moves"]
        start, goal = (to_position(record.episode[end][seat], moves) for end in ("starts", "goals"))
        optimal, turns = outcome["optimal_steps"], outcome["turns"]
        gaps = manhattan(start, goal), manhattan(outcome["position"], goal)
        values = scores(*map(operator.index, (optimal, turns, outcome["wall_hits"], *gaps)))
        return dict(zip(_NAMES, (optimal, turns, *values, outcome["collisions"]), strict=True))

    @property
    def has_layouts(self) -> bool:
        return "mazes" not in self.task  # generated mazes can share their walls by chance

    def unit(self, record: Record) -> Hashable:
        return "/".join(record.episode["walls"]) if self.has_layouts else record.index

    def histories(self, records: Sequence[Record], seats: slice) -> Iterator[list[History]]:
        for record, walks in zip(
            records, replay(self.task, records, source=self.source), strict=True
        ):
            yield [
                History(walk.events, maze_failure(walk, played.note), walk)
                for walk, played in zip(walks[seats], record.seats[seats], strict=True)
            ]

    def maze(self, record: Record) -> Maze:
        return recorded_maze(record.episode)

    def replay_scene(self, record: Record, shorten: Shorten) -> dict[str, Any]:
        maze, moves = self.maze(record), self.task["moves"]
        channels = maze.wall_channels(moves)
        routes = []
        for ends in zip(maze.starts, maze.goals, strict=True):
            start, goal = (to_position(tile, moves) for tile in ends)
            routes.append(self._tiles([*shortest_route(channels, start, goal), goal]))
        return {
            "maze": {
                "walls": record.episode["walls"],
                "hasCells": maze.has_cells,
                "routes": routes,
                "moves": moves,
                "local": self.task["view"] == "local",
            }
        }

    def replay_seats(self, record: Record, shorten: Shorten) -> list[dict[str, Any]]:
        (walks,) = replay(self.task, [record], source=self.source)
        seats: list[dict[str, Any]] = [
            {
                "path": self._tiles(walk.positions),
                "events": [
                    kind if kind == "illegal" else event
                    for event, kind in zip(walk.events, played.kinds, strict=True)
                ],
                "label": maze_failure(walk, played.note),
            }
            for walk, played in zip(walks, record.seats, strict=True)
        ]
        if self.task["view"] == "local":
            for seat, seen in zip(seats, visibility(self.task, record), strict=True):
                seat["sight"] = seen
        return seats

    def _tiles(self, positions: Iterable[Position]) -> list[Position]:
        return [to_tile(position, self.task["moves"]) for position in positions]
