"""How an agent moves, measured from its stored decisions, whatever kind of agent it is.

A rate's chance is that of a uniform pick among the same ways. Turns spent on walls or on
unusable replies say nothing of which way the agent prefers, so those rates leave them out.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from gridnav.maze.moves import Position, manhattan, open_moves
from gridnav.storage.readers import reader_of
from gridnav.storage.readers.base import History
from gridnav.storage.readers.maze_replay import Walk
from gridnav.storage.run import Run


@dataclass(slots=True)
class Rate:
    """How often something was done, out of the `count` times that it could have been."""

    count: int = 0
    total: float = 0.0
    by_chance: float = 0.0

    def add(self, value: float, chance: float = 0.0) -> None:
        self.count += 1
        self.total += value
        self.by_chance += chance

    @property
    def value(self) -> float | None:
        return self.total / self.count if self.count else None

    @property
    def chance(self) -> float | None:
        return self.by_chance / self.count if self.count else None


@dataclass
class Behaviour:
    """Counts over some seats' episodes. docs/report.md defines each.

    `labels` holds each seat's failure label, or None, for each episode in turn.
    """

    memory: Rate = field(default_factory=Rate)
    nearest: Rate = field(default_factory=Rate)
    optimal: Rate = field(default_factory=Rate)
    returns: Rate = field(default_factory=Rate)
    directness: Rate = field(default_factory=Rate)
    entries: Rate = field(default_factory=Rate)
    re_entries: Rate = field(default_factory=Rate)
    events: Counter[str] = field(default_factory=Counter)
    labels: list[tuple[str | None, ...]] = field(default_factory=list)

    @property
    def failures(self) -> Counter[str]:
        return Counter(label for seats in self.labels for label in seats if label)

    def add(self, history: History) -> None:
        """Count one seat's episode. The rates need a walk on a grid."""
        self.events.update(history.events)
        if walk := history.walk:
            ground = _Ground(walk)
            self._count_choices(walk, ground)
            self._count_dead_ends(walk, ground)

    def _count_choices(self, walk: Walk, ground: "_Ground") -> None:
        visited, came_from = set[Position](), None
        for here, action, after in zip(
            walk.positions, walk.actions, walk.positions[1:], strict=False
        ):
            visited.add(here)
            ways = ground[here]
            if (chosen := ways.get(action)) is None:
                continue
            if new := len(ways) - len(visited.intersection(ways.values())):
                self.memory.add(chosen not in visited, new / len(ways))
            if chosen != came_from and len(ways) - (came_from is not None) > 1:
                onward = [there for there in ways.values() if there != came_from]
                gaps = {there: manhattan(there, walk.goal) for there in onward}
                nearest = [there for there in onward if gaps[there] == min(gaps.values())]
                optimal = [there for there in onward if walk.distance[there] < walk.distance[here]]
                self.nearest.add(chosen in nearest, len(nearest) / len(onward))
                self.optimal.add(chosen in optimal, len(optimal) / len(onward))
            if after != here:
                came_from = here

    def _count_dead_ends(self, walk: Walk, ground: "_Ground") -> None:
        visited = {walk.positions[0]}
        entries = re_entries = 0
        # The turn at which it reached a dead end, and the steps from there to a new position.
        left_at, shortest = 0, 0
        for turn, here in enumerate(walk.positions[1:], 1):
            before = walk.positions[turn - 1]
            # To reach the fork is not enough: an agent in a loop does that every time round.
            if shortest and here not in visited:
                self.returns.add(1)
                self.directness.add(shortest / (turn - left_at))
                shortest = 0
            if here == before or here == walk.goal:
                continue
            if len(ground[before]) > 2 and (tip := ground.dead_end(before, here)):
                entries += 1
                re_entries += tip in visited
            visited.add(here)
            if not shortest and len(ground[here]) == 1:
                left_at, shortest = turn, ground.steps_to_a_new_position(here, visited)
        if shortest and left_at + shortest <= walk.max_turns:
            self.returns.add(0)
        self.entries.add(entries)
        self.re_entries.add(re_entries)


def behaviour(runs: Sequence[Run], *, seat: int | None = None) -> Behaviour:
    """The behaviour of one seat, or of all, over the runs' finished episodes."""
    found = Behaviour()
    chosen = slice(None) if seat is None else slice(seat, seat + 1)
    for run in runs:
        for histories in reader_of(run.header, run.folder).histories(run.finished, chosen):
            for history in histories:
                found.add(history)
            found.labels.append(tuple(history.failure for history in histories))
    return found


class _Ground(dict[Position, dict[int, Position]]):
    """Each position's open moves, looked up as needed: a walk may see little of a large maze."""

    def __init__(self, walk: Walk) -> None:
        self._walk = walk
        self._tips: dict[tuple[Position, Position], Position | None] = {}

    def __missing__(self, position: Position) -> dict[int, Position]:
        ways = self[position] = open_moves(self._walk.wall_channels, position)
        return ways

    def dead_end(self, junction: Position, first: Position) -> Position | None:
        """The tip of the corridor that begins at `first`, if it leads to no junction or goal."""
        if (junction, first) not in self._tips:
            before, here = junction, first
            while here != self._walk.goal and len(self[here]) == 2:
                one, other = self[here].values()
                before, here = here, other if one == before else one
            closed = here != self._walk.goal and len(self[here]) == 1
            self._tips[junction, first] = here if closed else None
        return self._tips[junction, first]

    def steps_to_a_new_position(self, start: Position, visited: set[Position]) -> int:
        """How far it is to the nearest position that has not been visited."""
        steps, ring, seen = 1, {start}, {start}
        while True:  # the goal is unvisited and can be reached, so there is one
            ring = {there for here in ring for there in self[here].values()} - seen
            if not ring <= visited:
                return steps
            seen |= ring
            steps += 1
