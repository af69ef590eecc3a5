"""One agent's episodes on one tier, and the independent units that they fall into."""

import copy
import math
from collections import Counter
from collections.abc import Hashable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gridnav.analysis.behaviour import Behaviour, behaviour
from gridnav.analysis.statistics import Bounds, Estimate, Units, across_seeds, bootstrap, wilson
from gridnav.envs.scores import SCORES
from gridnav.maze.kernel import Array
from gridnav.storage.metric import Metric
from gridnav.storage.metrics import is_solved
from gridnav.storage.readers import reader_of
from gridnav.storage.readers.base import Metrics
from gridnav.storage.readers.twins import BOTH_RIGHT
from gridnav.storage.records import Record
from gridnav.storage.run import Run

EVERY_TIME = "solved_every_time"
# These names have one meaning in every task, declared or not.
_YES_OR_NO = ("reached_goal", "optimal", BOTH_RIGHT, EVERY_TIME)
_UNDECLARED = Metric("undeclared")


class Cell:
    """One agent on one tier, or one seat of its team.

    `seeds` has a list for each training seed, with a run for each repeat. Every run asks for the
    same episodes, so each seed weighs the same, and so does each maze. `notes` are what a reader
    must know of how the runs were chosen.

    `records` are the finished episodes. `units` numbers each one's wall layout if the mazes were
    generated, its pair if they are twins, and else the episode itself. `sources` numbers its
    training seed. `missing` counts the episodes that were asked for and are not among them.
    """

    def __init__(
        self,
        agent: str,
        tier: str,
        seeds: Sequence[Sequence[Run]],
        *,
        seat: int | None = None,
        notes: Sequence[str] = (),
    ) -> None:
        self.agent, self.tier, self.seeds, self.seat, self.notes = agent, tier, seeds, seat, notes
        self.runs = [run for runs in seeds for run in runs]
        self.header, self.repeats = self.runs[0].header, len(seeds[0])
        self.reader = reader_of(self.header)
        self.records: list[Record] = []
        self.metrics: list[Metrics] = []
        sources: list[int] = []
        for source, runs in enumerate(seeds):
            for run in runs:
                own = run.metrics if seat is None else run.seat_metrics(seat)
                records, metrics = self.reader.counted(run.finished, own)
                self.records += records
                self.metrics += metrics
                sources += [source] * len(records)
        self.missing = sum(run.missing + len(run.finished) for run in self.runs) - len(sources)
        if self.repeats > 1 and not self.missing:
            games = [(one, record.index) for one, record in zip(sources, self.records, strict=True)]
            self.metrics = _with_pass_rates(games, self.metrics, self.repeats)
        numbers: dict[Hashable, int] = {}
        units = [numbers.setdefault(self.reader.unit(one), len(numbers)) for one in self.records]
        self.units, self.sources = np.array(units, int), np.array(sources, int)
        self._values: dict[str, Array] = {}
        self._estimates: dict[str, Estimate] = {}

    @property
    def task(self) -> dict[str, Any]:
        return self.header.task

    @property
    def complete(self) -> bool:
        """Whether its plan was played. If not, the mean of the finished episodes is no score."""
        return not self.missing

    @cached_property
    def unfinished(self) -> Counter[str]:
        """How many episodes have no result, by cause."""
        causes = Counter(one.error for run in self.runs for one in run.records if one.error)
        unplayed = sum(max(0, run.header.episodes - len(run.records)) for run in self.runs)
        return causes + Counter({"not played yet": unplayed})

    @property
    def unit_count(self) -> int:
        return len(np.unique(self.units))

    @property
    def layouts(self) -> int | None:
        """How many wall layouts it played, where those are the unit."""
        return self.unit_count if self.reader.has_layouts else None

    @property
    def seat_name(self) -> str | None:
        return (
            None if self.seat is None else f"seat {self.seat + 1}: {self.header.seats[self.seat]}"
        )

    def of_seat(self, seat: int) -> "Cell":
        return Cell(self.agent, self.tier, self.seeds, seat=seat)

    @cached_property
    def seats(self) -> list["Cell"]:
        """Each seat's own scores, if it is a mixed team."""
        names = self.header.seats
        return list(map(self.of_seat, range(len(names)))) if len(set(names)) > 1 else []

    @cached_property
    def behaviour(self) -> Behaviour:
        return behaviour(self.runs, seat=self.seat)

    def select(self, places: Sequence[int]) -> "Cell":
        """The figures of the episodes at these places."""
        part = copy.copy(self)
        part.records = [self.records[at] for at in places]
        part.metrics = [self.metrics[at] for at in places]
        part.units, part.sources = self.units[places], self.sources[places]
        part._values, part._estimates = {}, {}
        return part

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
        return self.reader.metrics.get(metric, _UNDECLARED)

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
            elif not self.records:
                found = Estimate(math.nan, *bounds)
            else:
                low, high = (self._filled_in(metric, values, bound) for bound in bounds)
                found = Estimate(float(values.mean()), low.low, high.high)
            self._estimates[metric] = found
        return self._estimates[metric]

    def _filled_in(self, metric: str, values: Array, filling: float) -> Estimate:
        """The missing episodes are taken to share layouts as much as the finished ones do."""
        size = math.ceil(len(self.records) / Units.of(values, self.units).effective_count - 1e-9)
        units = np.append(self.units, self.units.max() + 1 + np.arange(self.missing) // size)
        return self._interval(metric, np.append(values, np.full(self.missing, filling)), units)

    def _interval(self, metric: str, values: Array, labels: Array) -> Estimate:
        units, bounds = Units.of(values, labels), self.bounds(metric)
        binary = metric in _YES_OR_NO or self._declared(metric).binary
        found = wilson(units) if binary else bootstrap(units, bounds)
        return across_seeds(found, self.seed_means(metric), bounds)


def is_pass_rate(metric: str) -> bool:
    """Whether a metric is pass@k for some k."""
    return metric.startswith("pass@")


def _with_pass_rates(
    games: Sequence[Hashable], metrics: list[Metrics], plays: int
) -> list[Metrics]:
    """The episodes' metrics, each with its game's pass@k and whether it was solved every time.

    pass@k is the chance that k of the game's plays, drawn without replacement, include a success
    (Chen and others, 2021). It is given for the powers of two, and for all the plays.
    """
    wins = Counter(game for game, one in zip(games, metrics, strict=True) if is_solved(one))
    sizes = sorted({plays, *(2**power for power in range(plays.bit_length()))})
    rates = {
        won: {f"pass@{k}": 1 - math.comb(plays - won, k) / math.comb(plays, k) for k in sizes}
        | {EVERY_TIME: float(won == plays)}
        for won in {0, *wins.values()}
    }
    return [one | rates[wins[game]] for game, one in zip(games, metrics, strict=True)]
