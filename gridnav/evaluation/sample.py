"""The episodes behind one figure, and the independent units that they fall into."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gridnav.envs.options import EFFICIENCY_WEIGHT, GOAL_WEIGHT
from gridnav.evaluation.metrics import Metrics
from gridnav.evaluation.records import Record
from gridnav.evaluation.run import Run
from gridnav.evaluation.statistics import Bounds, Estimate, Units, across_seeds, bootstrap, wilson
from gridnav.maze.kernel import Array


@dataclass(eq=False)
class Sample:
    """Finished episodes of one run, or of a group's runs on one task.

    `units` numbers each episode's wall layout if the mazes were generated, and else the episode
    itself. `sources` numbers its run.
    """

    maze: bool
    records: list[Record]
    metrics: list[Metrics]
    units: Array
    sources: Array
    _estimates: dict[str, Estimate] = field(default_factory=dict)

    @classmethod
    def of(cls, runs: Sequence[Run], *, seat: int | None = None) -> "Sample":
        """The runs' episodes, scored for one seat or for all."""
        task = runs[0].header.task
        records = [record for run in runs for record in run.finished]
        metrics = [run.metrics if seat is None else run.seat_metrics(seat) for run in runs]
        keys: Iterable[object] = (record.index for record in records)
        if has_layouts(runs[0]):
            keys = ("/".join(record.episode["walls"]) for record in records)
        numbers: dict[object, int] = {}
        return cls(
            maze=task["game"] == "maze",
            records=records,
            metrics=[episode for of_run in metrics for episode in of_run],
            units=np.array([numbers.setdefault(key, len(numbers)) for key in keys], int),
            sources=np.repeat(np.arange(len(runs)), [len(run.finished) for run in runs]),
        )

    def __len__(self) -> int:
        return len(self.records)

    def select(self, places: Sequence[int]) -> "Sample":
        """The episodes at these places."""
        records, metrics = [self.records[at] for at in places], [self.metrics[at] for at in places]
        return Sample(self.maze, records, metrics, self.units[places], self.sources[places])

    @cached_property
    def unit_count(self) -> int:
        return len(np.unique(self.units))

    def values(self, metric: str) -> Array:
        """A metric in each episode; 0 where the episode has none."""
        return np.array([episode.get(metric, 0) for episode in self.metrics], float)

    def seed_means(self, metric: str) -> list[float]:
        """Each run's own mean."""
        totals, sizes = Units.of(self.values(metric), self.sources)
        return list((totals / sizes).tolist())

    def bounds(self, metric: str) -> Bounds:
        """The range of a score. Another game's is 0 to 1, or as far beyond as it was seen to go."""
        if self.maze:
            return 0, GOAL_WEIGHT + EFFICIENCY_WEIGHT if metric == "score" else 1
        values = self.values(metric)
        return values.min(initial=0), values.max(initial=1)

    def estimate(self, metric: str) -> Estimate:
        """A score's mean and interval: Wilson's for success, and a bootstrap for the others."""
        if metric not in self._estimates:
            units, bounds = Units.of(self.values(metric), self.units), self.bounds(metric)
            found = wilson(units) if metric == "reached_goal" else bootstrap(units, bounds)
            self._estimates[metric] = across_seeds(found, self.seed_means(metric), bounds)
        return self._estimates[metric]


def has_layouts(run: Run) -> bool:
    """Whether its mazes were generated, so that those with the same walls are one unit."""
    return run.header.task["game"] == "maze" and "mazes" not in run.header.task
