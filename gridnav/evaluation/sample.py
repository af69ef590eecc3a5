"""The episodes behind one figure, and the independent units that they fall into."""

import math
from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from gridnav.envs.scores import SCORES
from gridnav.evaluation.games import game_of
from gridnav.evaluation.games.base import Game, Metrics
from gridnav.evaluation.records import Record
from gridnav.evaluation.repeats import EVERY_TIME, is_pass_rate, pass_rates, repeat_of
from gridnav.evaluation.run import Run
from gridnav.evaluation.statistics import Bounds, Estimate, Units, across_seeds, bootstrap, wilson
from gridnav.evaluation.task import Metric
from gridnav.evaluation.twins_task import BOTH_RIGHT
from gridnav.maze.kernel import Array

# These names have one meaning in every task, declared or not.
_YES_OR_NO = ("reached_goal", "optimal", BOTH_RIGHT, EVERY_TIME)
_UNDECLARED = Metric("undeclared")


@dataclass(eq=False)
class Sample:
    """Finished episodes of one run, or of several runs on one task: repeats, or training seeds.

    `units` numbers each episode's wall layout if the mazes were generated, its pair if they are
    twins, and else the episode itself. `sources` numbers its training seed. `missing` counts the
    episodes that were asked for and are not here.
    """

    game: Game
    records: list[Record]
    metrics: list[Metrics]
    units: Array
    sources: Array
    missing: int = 0
    _values: dict[str, Array] = field(default_factory=dict)
    _estimates: dict[str, Estimate] = field(default_factory=dict)

    @classmethod
    def of(cls, runs: Sequence[Run], *, seat: int | None = None) -> "Sample":
        """The runs' episodes, scored for one seat or for all."""
        game = game_of(runs[0].header)
        records: list[Record] = []
        metrics: list[Metrics] = []
        sources: list[int] = []
        runs_of_repeat: Counter[int] = Counter()
        for run in runs:
            played = game.counted(
                run.finished, run.metrics if seat is None else run.seat_metrics(seat)
            )
            records += played[0]
            metrics += played[1]
            sources += [runs_of_repeat[repeat_of(run.header.task)]] * len(played[0])
            runs_of_repeat[repeat_of(run.header.task)] += 1
        missing = sum(run.missing + len(run.finished) for run in runs) - len(records)
        if len(runs_of_repeat) > 1 and not missing:
            games = [(source, one.index) for source, one in zip(sources, records, strict=True)]
            metrics = pass_rates(games, metrics)
        numbers: dict[Hashable, int] = {}
        units = [numbers.setdefault(game.unit(one), len(numbers)) for one in records]
        return cls(game, records, metrics, np.array(units, int), np.array(sources, int), missing)

    def __len__(self) -> int:
        return len(self.records)

    def select(self, places: Sequence[int]) -> "Sample":
        """The episodes at these places."""
        records, metrics = [self.records[at] for at in places], [self.metrics[at] for at in places]
        return Sample(self.game, records, metrics, self.units[places], self.sources[places])

    @cached_property
    def unit_count(self) -> int:
        return len(np.unique(self.units))

    def has(self, metric: str) -> bool:
        """Whether a metric was measured, and is known in every episode."""
        measured = any(metric in episode for episode in self.metrics)
        return measured and not np.isnan(self.values(metric)).any()

    def values(self, metric: str) -> Array:
        """A metric in each episode; 0 where the episode has none."""
        if metric not in self._values:
            self._values[metric] = np.array([one.get(metric, 0) for one in self.metrics], float)
        return self._values[metric]

    def seed_means(self, metric: str) -> list[float]:
        """Each training seed's own mean."""
        totals, sizes = Units.of(self.values(metric), self.sources)
        return list((totals / sizes).tolist())

    def _declared(self, metric: str) -> Metric:
        return self.game.metrics.get(metric, _UNDECLARED)

    def is_bounded(self, metric: str) -> bool:
        """Whether a metric has a range that no episode can leave."""
        is_rate = metric in (*SCORES, *_YES_OR_NO, "success") or is_pass_rate(metric)
        return is_rate or self._declared(metric).bounds is not None

    def bounds(self, metric: str) -> Bounds:
        """The range of a metric: its declared bounds, or from 0 or less to the most seen."""
        if declared := self._declared(metric).bounds:
            return declared
        values = self.values(metric)
        top = values.max(initial=1 if self.is_bounded(metric) else 0)
        return float(values.min(initial=0)), float(top)

    def estimate(self, metric: str) -> Estimate:
        """A metric's mean and interval: Wilson's for a share, and a bootstrap for the others.

        With episodes missing, the mean is that of the others. The interval then reaches from the
        low end if all the missing ones do worst, to the high end if they all do best.
        """
        if metric not in self._estimates:
            values, bounds = self.values(metric), self.bounds(metric)
            if not self.missing:
                found = self._interval(metric, values, self.units)
            elif not self:
                found = Estimate(math.nan, *bounds)
            else:
                low, high = (self._filled_in(metric, values, bound) for bound in bounds)
                found = Estimate(float(values.mean()), low.low, high.high)
            self._estimates[metric] = found
        return self._estimates[metric]

    def _filled_in(self, metric: str, values: Array, filling: float) -> Estimate:
        """The missing episodes are taken to share layouts as much as the finished ones do."""
        size = math.ceil(len(self) / Units.of(values, self.units).effective_count - 1e-9)
        units = np.append(self.units, self.units.max() + 1 + np.arange(self.missing) // size)
        return self._interval(metric, np.append(values, np.full(self.missing, filling)), units)

    def _interval(self, metric: str, values: Array, labels: Array) -> Estimate:
        units, bounds = Units.of(values, labels), self.bounds(metric)
        binary = metric in _YES_OR_NO or self._declared(metric).binary
        found = wilson(units) if binary else bootstrap(units, bounds)
        return across_seeds(found, self.seed_means(metric), bounds)
