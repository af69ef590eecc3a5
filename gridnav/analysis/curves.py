"""An agent's results along depths of twins or sizes of maze, and where they fall through a half."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from gridnav.analysis.cell import Cell
from gridnav.analysis.statistics import ALPHA, RESAMPLES, Estimate, Units, drawn_means
from gridnav.maze.kernel import Array

PASS_MARK = 0.5
Axis = Literal["depth", "size"]


@dataclass(frozen=True, eq=False)
class Curve:
    """One agent's cell at each depth or size, in order. `name` says what the cells share.

    `stop` is why a climb ended. It is empty while the climb goes on, and None if the depths were
    fixed in advance.
    """

    agent: str
    name: str
    axis: Axis
    metric: str
    cells: dict[int, Cell]
    stop: str | None = None

    @property
    def table(self) -> tuple[str, str, str]:
        """What the curves of one table have in common."""
        return self.axis, self.name, self.metric

    @property
    def first(self) -> Cell:
        return next(iter(self.cells.values()))

    @property
    def complete(self) -> bool:
        return self.stop != "" and all(cell.complete for cell in self.cells.values())

    def estimate(self, at: int) -> Estimate:
        return self.cells[at].estimate(self.metric)

    @property
    def horizon(self) -> int | None:
        """The greatest depth up to which the agent passes, or 0. None if episodes are missing."""
        passed = 0
        for at, cell in self.cells.items():
            if not cell.complete:
                return None
            if cell.values(self.metric).mean() < PASS_MARK:
                break
            passed = at
        return passed

    @property
    def at_least(self) -> bool:
        """Whether it passed the deepest twins, so that its true horizon may be greater."""
        return self.horizon == max(self.cells)

    @cached_property
    def half(self) -> Estimate | None:
        """Where the metric falls through one half, or None if the curve is incomplete.

        Each figure is 0 if it lies below the first cell, and infinite if it lies above the last.
        """
        if not self.complete:
            return None
        (rates,) = _drawn_rates([self])
        _, lows, highs = crossings(list(self.cells), rates)
        tail = int(RESAMPLES * ALPHA / 2)
        low, high = float(np.sort(lows)[tail]), float(np.sort(highs)[-tail - 1])
        return Estimate(self._crossing, min(self._crossing, low), max(self._crossing, high))

    @cached_property
    def _crossing(self) -> float:
        rates = [cell.values(self.metric).mean() for cell in self.cells.values()]
        return float(crossings(list(self.cells), [rates])[0][0])


def has_failed(rates: Sequence[float]) -> bool:
    """Whether a climb ends here: its last two rungs are both below one half."""
    return len(rates) > 1 and max(rates[-2:]) < PASS_MARK


def crossings(places: Sequence[int], rates: ArrayLike) -> Array:
    """For each row of rates: where it crosses one half, and the least and the most that may be.

    The crossing lies between the last place that a climb would pass and the next, on a straight
    line on a log scale. The true curve may bend there, or be a step. It is taken only to be
    steepest at one half, so the lines through the neighbouring places bound it.
    """
    failed = np.asarray(rates) < PASS_MARK
    twice = np.pad(failed[:, 1:] & failed[:, :-1], ((0, 0), (1, 0)))
    passed = ~failed & ~np.logical_or.accumulate(twice, axis=1)
    last = len(places) - 1 - passed[:, ::-1].argmax(axis=1)
    around = last + np.arange(4)[:, None]  # the places before and after, in arrays padded with NaN
    x = np.pad(np.log(places), (1, 2), constant_values=np.nan)[around]
    margins = np.pad(np.asarray(rates) - PASS_MARK, ((0, 0), (1, 2)), constant_values=np.nan)
    y = margins[np.arange(len(last)), around]
    with np.errstate(all="ignore"):
        before, between, after = -np.diff(y, axis=0) / np.diff(x, axis=0)
        middle = x[1] + y[1] / between
        least = np.where(after > 0, x[2] + y[2] / after, x[1]).clip(x[1], middle)
        most = np.where(before > 0, x[1] + y[1] / before, x[2]).clip(middle, x[2])
    found = np.exp([middle, least, most]).round(9)
    return np.where(passed.any(axis=1), np.where(np.isnan(found), np.inf, found), 0)


def gap_between(first: Curve, second: Curve) -> tuple[Estimate, float]:
    """The first crossing less the second, with its interval and two-sided p-value, by bootstrap.

    Where a crossing lies outside the places played, this is the least that the gap can be.
    """
    curves = first, second
    drawn = [
        np.append(curve._crossing, crossings(list(curve.cells), rates)[0])
        for curve, rates in zip(curves, _drawn_rates(curves), strict=True)
    ]
    ours, theirs = (
        one.clip(min(c.cells), max(c.cells)) for c, one in zip(curves, drawn, strict=True)
    )
    gaps = ours - theirs
    gaps = np.where(np.isinf(drawn[0]) | (drawn[1] == 0), gaps.clip(min=0), gaps)
    gaps = np.where(np.isinf(drawn[1]) | (drawn[0] == 0), gaps.clip(max=0), gaps)
    ordered, tail = np.sort(gaps[1:]), int(RESAMPLES * ALPHA / 2) - 2
    beyond_zero = min((ordered <= 0).sum(), (ordered >= 0).sum())
    effect = Estimate(float(gaps[0]), float(ordered[tail]), float(ordered[-tail - 1]))
    return effect, min(1.0, 2 * (int(beyond_zero) + 1) / RESAMPLES)


def _drawn_rates(curves: Sequence[Curve]) -> list[Array]:
    """For one curve or two, a row of rates for each draw. The same episodes are drawn together."""
    random = np.random.default_rng(0)
    drawn: list[list[Array]] = [[] for _ in curves]
    for at in sorted({at for curve in curves for at in curve.cells}):
        cells = {side: curve.cells[at] for side, curve in enumerate(curves) if at in curve.cells}
        units = [Units.of(cell.values(curves[0].metric), cell.units) for cell in cells.values()]
        if (
            len(cells) == 2
            and cells[0].task == cells[1].task
            and cells[0].header.episodes == cells[1].header.episodes
        ):
            (ours, sizes), (theirs, their_sizes) = units
            together = Units(ours + 1j * theirs * sizes / their_sizes, sizes)
            both = drawn_means(together, (0, 1, 1j, 1 + 1j), random)
            means = [both.real, both.imag]
        else:
            means = [drawn_means(one, (0, 1), random) for one in units]
        for side, mean in zip(cells, means, strict=True):
            drawn[side].append(mean)
    return [
        np.transpose(rates) + _spread_of_seeds(curve, random)
        for curve, rates in zip(curves, drawn, strict=True)
    ]


def _spread_of_seeds(curve: Curve, random: np.random.Generator) -> Array | float:
    """For a group, draws of Student's error over its seeds. A good seed is good at every place."""
    if (seeds := len(curve.first.seeds)) < 2:
        return 0
    spreads = [np.std(cell.seed_means(curve.metric), ddof=1) for cell in curve.cells.values()]
    return np.outer(random.standard_t(seeds - 1, RESAMPLES), spreads) / math.sqrt(seeds)
