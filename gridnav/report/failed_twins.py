"""A pair of twins that an agent got wrong, ready to be drawn side by side."""

from collections.abc import Iterator
from dataclasses import dataclass

from gridnav.analysis.curves import Curve
from gridnav.maze.moves import MOVES, Position, shortest_route
from gridnav.storage.readers.maze_replay import recorded_maze
from gridnav.storage.records import Record


@dataclass(frozen=True, kw_only=True)
class Twin:
    """One maze of a pair. `walls` and `route` are SVG paths, and positions are tiles."""

    shape: tuple[int, ...]
    walls: str
    route: str
    start: Position
    goal: Position
    moved_wall: Position | None
    opening: Position | None
    right_move: str
    answer: str | None

    def arrow(self, move: str) -> Position:
        """Which way a move points."""
        return MOVES[move]


@dataclass(frozen=True)
class FailedPair:
    """The pair with this `number` at one depth, which the curve's agent got wrong."""

    curve: Curve
    depth: int
    number: int
    twins: tuple[Twin, Twin]


def failed_pairs(curves: list[Curve]) -> Iterator[FailedPair]:
    """For each agent that failed any, its first failure at the depth just past its horizon.

    The agent that searches farthest comes first.
    """
    for curve in sorted(curves, key=lambda one: -(one.horizon or 0)):
        failures = (
            (depth, cell.records[place : place + 2])
            for depth, cell in sorted(
                curve.cells.items(), key=lambda one: one[0] <= (curve.horizon or 0)
            )
            for place in range(0, len(cell.records), 2)
            if not cell.metrics[place][curve.metric]
        )
        for depth, (first, second) in failures:
            twins = _twin(first, second), _twin(second, first)
            yield FailedPair(curve, depth, first.index // 2, twins)
            break


def _twin(record: Record, other: Record) -> Twin:
    maze = recorded_maze(record.episode)
    (start,), (goal,) = maze.starts, maze.goals
    route = [*shortest_route(maze.wall_channels(), start, goal), goal]
    return Twin(
        shape=maze.walls.shape,
        walls=maze.outline(),
        route="M" + "L".join(f"{col + 0.5} {row + 0.5}" for row, col in route),
        start=start,
        goal=goal,
        moved_wall=record.episode.get("moved_wall"),
        opening=other.episode.get("moved_wall"),
        right_move=record.episode["right_move"],
        answer=record.seats[0].choices[-1],
    )
