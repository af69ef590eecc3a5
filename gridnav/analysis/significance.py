"""Tests of a difference. Each gives an interval that excludes 0 exactly when its p is below ALPHA.

A test is a family of intervals, one for each level. The interval reported is the one at ALPHA, and
the p-value is the level at which the intervals first reach 0.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from gridnav.analysis.statistics import ALPHA, Bounds, Estimate, Units, student, widened, within
from gridnav.maze.kernel import Array

Groups = Sequence[Sequence[float]]  # for each side, the mean of each of its training seeds

_FLIPS = 2**15
_FLIPS_OF_MANY = 2**12
_MANY_UNITS = 4096
_SMALLEST_P = 1e-100
_SUBSETS_OF_EIGHT = (np.arange(256) >> np.arange(8)[:, None] & 1).astype(float)


def sign_flip(units: Units, span: float, seeds: Groups = ()) -> tuple[Estimate, float]:
    """The two-sided sign-flip permutation test on paired differences, and its inversion.

    A flip parts the units in two. It is as extreme as the data for just those true differences
    that lie between the two parts' means, so one set of flips tests them all (Hartigan's
    subsample method). No episode's difference can be beyond `span` either way.
    """
    noise = 1e-9 * span
    totals = np.where(np.abs(units.totals) > noise, units.totals, 0)
    mean = units.mean if abs(totals.sum()) > noise else 0.0
    lows, highs = _means_of_parts(Units(totals, units.sizes), noise)
    count = units.effective_count

    def interval(alpha: float) -> Estimate:
        at = math.ceil(alpha * len(lows)) - 1
        low, high = lows[at], highs[-1 - at]
        # Flips alone give equal differences an interval of no width. So reach as far as the units
        # that a sample may well miss could move the mean, but only halfway to a rejected 0.
        missed = 1 - (alpha / 2) ** (1 / count)
        below = min(missed * (span + mean), mean / 2 if low > 0 else math.inf)
        above = min(missed * (span - mean), -mean / 2 if high < 0 else math.inf)
        return Estimate(mean, min(low, mean - below), max(high, mean + above))

    if groups := _varying(seeds):
        return _inverted(lambda alpha: widened(interval(alpha), groups, alpha), span)
    p = float(min(np.mean(lows <= 0), np.mean(highs >= 0)))
    if p < ALPHA and (bound := _hoeffding(totals)) < 1 / len(lows):
        p = bound  # too small for the flips to resolve, and Holm's correction may need it
    return within(*interval(ALPHA), (-span, span)), p


def welch(
    first: Units, second: Units, bounds: Bounds, seeds: Groups = ()
) -> tuple[Estimate, float]:
    """Welch's two-sided t-test on two independent samples, and its interval.

    Each side's variance counts one more unit at each bound, as in Agresti and Caffo's interval.
    Without those, a few episodes that ended alike would be taken as exact.
    """
    mean, sides = first.mean - second.mean, (first, second)
    variances = np.array([_padded_variance(units, bounds) for units in sides])
    if not variances.sum():
        return Estimate(0.0, 0.0, 0.0), 1.0
    counts = np.array([max(2, units.effective_count) for units in sides])
    degrees = 1 / ((variances / variances.sum()) ** 2 / (counts - 1)).sum()
    error, groups = math.sqrt(variances.sum()), _varying(seeds)

    def interval(alpha: float) -> Estimate:
        margin = student(degrees, alpha) * error
        return widened(Estimate(mean, mean - margin, mean + margin), groups, alpha)

    return _inverted(interval, bounds[1] - bounds[0])


def holm(p_values: Sequence[float], untested: int = 0) -> list[float]:
    """Holm's correction of each p-value for the number of them, and of any that were not tested."""
    order = np.argsort(p_values)
    scaled = np.asarray(p_values)[order] * (untested + np.arange(len(order), 0, -1))
    corrected = np.empty(len(order))
    corrected[order] = np.maximum.accumulate(scaled).clip(max=1)
    return list(corrected.tolist())


def _inverted(interval: Callable[[float], Estimate], span: float) -> tuple[Estimate, float]:
    """The interval at ALPHA, and the highest level at which the interval holds 0, by bisection."""

    def holds_zero(alpha: float) -> bool:
        _, low, high = interval(alpha)
        return not (low > 0 or high < 0)

    # The search stays on one side of ALPHA, so rounding can't part the p-value from the interval.
    holds, excludes = (ALPHA, 1.0) if holds_zero(ALPHA) else (_SMALLEST_P, ALPHA)
    for _ in range(36):
        middle = math.sqrt(holds * excludes)
        holds, excludes = (middle, excludes) if holds_zero(middle) else (holds, middle)
    return within(*interval(ALPHA), (-span, span)), 1.0 if excludes == 1 else holds


def _varying(seeds: Groups) -> Groups:
    return [means for means in seeds if len(set(means)) > 1]


def _means_of_parts(units: Units, noise: float) -> tuple[Array, Array]:
    """The lesser and the greater of each flip's two means, each sorted."""
    flipped = _flipped_sums(units)
    totals = np.array([flipped[0], units.totals.sum() - flipped[0]])
    sizes = np.array([flipped[1], units.sizes.sum() - flipped[1]])
    totals[np.abs(totals) <= noise] = 0
    means, whole = totals / sizes.clip(min=1), sizes.min(axis=0) == 0
    lows, highs = means.min(axis=0), means.max(axis=0)
    lows[whole], highs[whole] = -np.inf, np.inf  # to flip all or none rules nothing out
    return np.sort(lows), np.sort(highs)


def _flipped_sums(units: Units) -> Array:
    """For each flip, the total and the size of the units that it flips.

    The 15 units that differ most (12 in a large sample) go through every pattern of signs, so the
    test of 0 is exact if no others differ. The other signs are seeded. The first flip flips none.
    """
    count = len(units.sizes)
    flips = min(2**count, _FLIPS) if count <= _MANY_UNITS else _FLIPS_OF_MANY
    order = np.argsort(-np.abs(units.totals), kind="stable")
    # As complex numbers, a total and a size are looked up together, for eight units at a time.
    packed = np.pad((units.totals + 1j * units.sizes)[order], (0, -count % 8)).reshape(-1, 8)
    random, sums = np.random.default_rng(0), np.zeros(flips, complex)
    for number, eight in enumerate(packed):
        signs: Array = random.bit_generator.random_raw(flips // 8 + 1).view(np.uint8)[:flips]
        if patterned := ((flips - 1) >> 8 * number) & 255:
            signs = (signs & (255 - patterned)) | ((np.arange(flips) >> 8 * number) & patterned)
        signs[0] = 0
        sums += (eight @ _SUBSETS_OF_EIGHT).take(signs)
    return np.array([sums.real, sums.imag])


def _hoeffding(totals: Array) -> float:
    """An upper bound on the sign-flip test's p-value."""
    return max(_SMALLEST_P, 2 * math.exp(-(totals.sum() ** 2) / (2 * float(totals @ totals))))


def _padded_variance(units: Units, bounds: Bounds) -> float:
    """Of the mean, with a unit added at each bound."""
    count = units.effective_count
    squares = count**2 * units.variance + sum((bound - units.mean) ** 2 for bound in bounds)
    return squares / (count * (count + 1))
