"""The size of maze at which an agent's results fall through one half, from its ladder's rungs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gridnav.evaluation.horizon import PASS_MARK
from gridnav.evaluation.leaderboard import Cell, Leaderboard, distinction, settings
from gridnav.evaluation.statistics import ALPHA, Estimate, Units
from gridnav.maze.suites import parse_size

SIZES = (3, 4, 6, 8, 12, 16, 24, 32, 48, 64, 96, 128)
_DRAWS = 2_000


class HalfSize(NamedTuple):
    """A size in cells a side, and its 95% interval.

    Each is 0 if it lies below the first size played, and infinite if it lies above the last.
    """

    size: float
    low: float
    high: float


@dataclass(frozen=True)
class Climb:
    """One agent's way up one ladder. `rungs` holds its result at each size, in order."""

    agent: str
    ladder: str
    metric: str
    rungs: dict[int, Cell]

    def estimate(self, size: int) -> Estimate:
        """The metric at one size."""
        return self.rungs[size].sample.estimate(self.metric)

    @property
    def title(self) -> str:
        """The metric's heading."""
        return next(iter(self.rungs.values())).sample.game.metrics[self.metric].heading

    @property
    def complete(self) -> bool:
        return all(cell.complete for cell in self.rungs.values())

    @cached_property
    def half_size(self) -> HalfSize | None:
        """Where the metric last falls through one half. None if episodes are missing.

        For the interval, each rung's rate is drawn from its Jeffreys posterior over layouts.
        """
        if not self.complete:
            return None
        sizes, samples = list(self.rungs), [cell.sample for cell in self.rungs.values()]
        units = [Units.of(sample.values(self.metric), sample.units) for sample in samples]
        rates, counts = np.array([(one.mean, one.effective_count) for one in units]).T
        shapes = rates * counts + 0.5, (1 - rates) * counts + 0.5
        draws = np.random.default_rng(0).beta(*shapes, (_DRAWS, len(sizes))).tolist()
        crossings = sorted(crossing(sizes, drawn) for drawn in draws)
        size, tail = crossing(sizes, rates.tolist()), int(_DRAWS * ALPHA / 2)
        return HalfSize(size, min(size, crossings[tail]), max(size, crossings[-tail - 1]))


def has_failed(rates: Sequence[float]) -> bool:
    """Whether the climb ends here: the last two rungs are both below one half."""
    return len(rates) > 1 and max(rates[-2:]) < PASS_MARK


def crossing(sizes: Sequence[int], rates: Sequence[float]) -> float:
    """The size, on a log scale, between the last rung that a climb passes and the next."""
    top = next((end for end in range(2, len(rates)) if has_failed(rates[:end])), len(rates))
    last = max((rung for rung in range(top) if rates[rung] >= PASS_MARK), default=None)
    if last is None:
        return 0
    if last == len(rates) - 1:
        return math.inf
    share = (rates[last] - PASS_MARK) / (rates[last] - rates[last + 1])
    return float(sizes[last] * (sizes[last + 1] / sizes[last]) ** share)


def climbs(leaderboard: Leaderboard) -> list[Climb]:
    """A climb for each agent and each ladder that it played, ladder by ladder."""
    ladders: dict[tuple[str, str], list[Cell]] = {}
    for agent in leaderboard.agents:
        for cell in leaderboard.row(agent):
            if metric := cell.runs[0].header.labels.get("ladder"):
                key = settings(cell.task, without=["seed", "maze_sizes", "repeat"])
                ladders.setdefault((metric, key), []).append(cell)
    tasks = [cells[0].task for cells in ladders.values()]
    found = []
    for task, ((metric, _), cells) in zip(tasks, ladders.items(), strict=True):
        differs = distinction(task, [other | {"generator": task["generator"]} for other in tasks])
        ladder = ", ".join(filter(None, [task["generator"], differs]))
        for agent in dict.fromkeys(cell.agent for cell in cells):
            own = {parse_size(c.task["maze_sizes"])[0]: c for c in cells if c.agent == agent}
            found.append(Climb(agent, ladder, metric, dict(sorted(own.items()))))
    return found
