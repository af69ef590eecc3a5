"""Intervals for a mean over independent units that hold uneven numbers of episodes.

The intervals import nothing of SciPy's, which takes longer to load than a table takes to print.
The tests hold them against SciPy's own, in the cases that it covers.
"""

import functools
import math
from collections.abc import Sequence
from statistics import NormalDist
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gridnav.maze.kernel import Array

ALPHA = 0.05
Bounds = tuple[float, float]

_Z = NormalDist().inv_cdf(1 - ALPHA / 2)
RESAMPLES = 2_000
_DRAWS_AT_ONCE = 2**20


class Estimate(NamedTuple):
    """A mean over episodes, and its 95% interval."""

    mean: float
    low: float
    high: float


class Units(NamedTuple):
    """For each independent unit, the sum of its episodes' values, and how many there are."""

    totals: Array
    sizes: Array

    @classmethod
    def of(cls, values: ArrayLike, labels: ArrayLike) -> "Units":
        """Gather the values that have the same label."""
        numbers = np.unique(labels, return_inverse=True)[1]
        return cls(np.bincount(numbers, np.asarray(values, float)), np.bincount(numbers))

    @property
    def mean(self) -> float:
        """The plain mean over episodes."""
        return math.fsum(self.totals) / int(self.sizes.sum())

    @property
    def effective_count(self) -> float:
        """How many units of equal size would weigh as evenly as these do (Kish's formula)."""
        return float(self.sizes.sum() ** 2 / (self.sizes**2).sum())

    @property
    def variance(self) -> float:
        """Of the mean, from the spread between units, with no correction for a small sample."""
        return float(((self.totals - self.mean * self.sizes) ** 2).sum() / self.sizes.sum() ** 2)


def wilson(units: Units) -> Estimate:
    """Wilson's interval for a share, as if all episodes of a unit ended alike."""
    share, count = units.mean, units.effective_count
    if 0 < share < 1 and units.variance:  # larger, if it is the large units that stand out
        count = min(count, share * (1 - share) / units.variance)
    centre = (count * share + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return within(share, centre - half, centre + half, (0, 1))


def bootstrap(units: Units, bounds: Bounds) -> Estimate:
    """A seeded Bayesian bootstrap over units, for a value that lies within `bounds`.

    The units weigh as much as their episodes, and add up to their effective count. Half a unit is
    added at each bound, as in Jeffreys' interval for a share. Without those, five failures out of
    five would give an interval of no width.
    """
    return _bootstrap(tuple(units.totals.tolist()), tuple(units.sizes.tolist()), bounds)


@functools.lru_cache(maxsize=64)  # many cells of a table have the same values, such as all zeros
def _bootstrap(totals: tuple[float, ...], sizes: tuple[int, ...], bounds: Bounds) -> Estimate:
    units = Units(np.array(totals), np.array(sizes))
    means = drawn_means(units, bounds, np.random.default_rng(0))
    low, high = np.quantile(means, [ALPHA / 2, 1 - ALPHA / 2])
    return within(units.mean, low, high, bounds)


def drawn_means(units: Units, ends: Sequence[complex], random: np.random.Generator) -> Array:
    """The draws of `bootstrap`, with one more unit shared among the `ends`.

    Complex totals hold two agents' results on the same units, which are then drawn together.
    """
    # Units with the same mean draw the sum of their weights at once.
    values, kinds = np.unique(units.totals / units.sizes, return_inverse=True)
    shapes = np.bincount(kinds, units.sizes) * units.effective_count / units.sizes.sum()
    values, shapes = np.append(values, ends), np.append(shapes, [1 / len(ends)] * len(ends))
    batches = _batches(RESAMPLES, len(shapes))
    return np.concatenate([random.dirichlet(shapes, rows) @ values for rows in batches])


def across_seeds(estimate: Estimate, seed_means: Sequence[float], bounds: Bounds) -> Estimate:
    """Widen an interval over layouts by Student's interval over training seeds, in quadrature."""
    if len(seed_means) < 2:
        return estimate
    return within(*widened(estimate, [seed_means], ALPHA), bounds)


def widened(estimate: Estimate, groups: Sequence[Sequence[float]], alpha: float) -> Estimate:
    """Add each group's Student margin at the level `alpha` to an interval, in quadrature."""
    margins = [
        student(len(means) - 1, alpha) * np.std(means, ddof=1) / math.sqrt(len(means))
        for means in groups
    ]
    mean, low, high = estimate
    below, above = math.hypot(mean - low, *margins), math.hypot(high - mean, *margins)
    return Estimate(mean, mean - below, mean + above)


def student(degrees: float, alpha: float) -> float:
    """The two-sided critical value of Student's t."""
    from scipy.special import stdtrit

    return abs(float(stdtrit(degrees, alpha / 2)))


def within(mean: float, low: float, high: float, bounds: Bounds) -> Estimate:
    """An interval cut to the bounds, which always holds its mean."""
    return Estimate(
        mean, float(min(mean, max(bounds[0], low))), float(max(mean, min(bounds[1], high)))
    )


def _batches(rows: int, width: int) -> list[int]:
    size = max(1, _DRAWS_AT_ONCE // width)
    return [min(size, rows - done) for done in range(0, rows, size)]
