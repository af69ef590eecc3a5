"""Intervals and tests over independent units that hold uneven numbers of episodes.

The intervals import nothing of SciPy's, which takes longer to load than a table takes to print.
The tests hold them against SciPy's own, in the cases that it covers.
"""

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
_RESAMPLES = 2_000
_FLIPS = 2**15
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
    return _within(share, centre - half, centre + half, (0, 1))


def bootstrap(units: Units, bounds: Bounds) -> Estimate:
    """A seeded Bayesian bootstrap over units, for a value that lies within `bounds`.

    The units weigh as much as their episodes, and add up to their effective count. Half a unit is
    added at each bound, as in Jeffreys' interval for a share. Without those, five failures out of
    five would give an interval of no width.
    """
    # Units with the same mean draw the sum of their weights at once.
    values, kinds = np.unique(units.totals / units.sizes, return_inverse=True)
    shapes = np.bincount(kinds, units.sizes) * units.effective_count / units.sizes.sum()
    values, shapes = np.append(values, bounds), np.append(shapes, [0.5, 0.5])
    random = np.random.default_rng(0)
    means = [random.dirichlet(shapes, rows) @ values for rows in _batches(_RESAMPLES, len(shapes))]
    low, high = np.quantile(np.concatenate(means), [ALPHA / 2, 1 - ALPHA / 2])
    return _within(units.mean, low, high, bounds)


def across_seeds(estimate: Estimate, seed_means: Sequence[float], bounds: Bounds) -> Estimate:
    """Widen an interval over layouts by Student's interval over training seeds, in quadrature."""
    if len(seed_means) < 2:
        return estimate
    from scipy.special import stdtrit

    error = np.std(seed_means, ddof=1) / math.sqrt(len(seed_means))
    margin = stdtrit(len(seed_means) - 1, 1 - ALPHA / 2) * error
    mean, low, high = estimate
    below, above = math.hypot(mean - low, margin), math.hypot(high - mean, margin)
    return _within(mean, mean - below, mean + above, bounds)


def sign_flip(differences: ArrayLike) -> float:
    """The two-sided p-value of a sign-flip permutation test on the units' differences.

    It is exact for up to 15 units that differ, and seeded beyond. A p-value too small for
    sampling to resolve is given as Hoeffding's upper bound on it, so that it can survive the
    correction for any number of comparisons, which `scipy.stats.permutation_test`'s can't.
    """
    values = np.asarray(differences, float)
    values = np.sort(values[np.abs(values) > 1e-12])
    observed, count = abs(values.sum()) - 1e-9, len(values)
    if 2**count <= _FLIPS:
        flips = np.arange(2**count)[:, None] >> np.arange(count) & 1
        return float(np.mean(np.abs((2 * flips - 1) @ values) >= observed))
    bound = 2 * math.exp(-(observed**2) / (2 * float(values @ values)))
    if bound < 1 / _FLIPS:
        return bound
    random, extreme = np.random.default_rng(0), 1
    for batch in _batches(_FLIPS - 1, count):
        bits = random.integers(256, size=(batch, -(-count // 8)), dtype=np.uint8)
        kept = np.unpackbits(bits, axis=1, count=count).astype(float) @ values
        extreme += int((np.abs(2 * kept - values.sum()) >= observed).sum())
    return extreme / _FLIPS


def welch(first: Units, second: Units) -> float:
    """The two-sided p-value of Welch's t-test. A side with one unit is taken as exact."""
    if not first.variance + second.variance > 1e-24:
        return float(math.isclose(first.mean, second.mean, abs_tol=1e-12))
    from scipy.stats import ttest_ind_from_stats

    sides = []
    for units in (first, second):
        count = max(2, units.effective_count)
        sides += [units.mean, count * math.sqrt(units.variance / (count - 1)), count]
    return float(ttest_ind_from_stats(*sides, equal_var=False).pvalue)


def holm(p_values: Sequence[float]) -> list[float]:
    """Holm's correction of each p-value for the number of them."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * np.arange(len(order), 0, -1)
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(scaled).clip(max=1)
    return list(corrected.tolist())


def _within(mean: float, low: float, high: float, bounds: Bounds) -> Estimate:
    return Estimate(
        mean, float(min(mean, max(bounds[0], low))), float(max(mean, min(bounds[1], high)))
    )


def _batches(rows: int, width: int) -> list[int]:
    size = max(1, _DRAWS_AT_ONCE // width)
    return [min(size, rows - done) for done in range(0, rows, size)]
