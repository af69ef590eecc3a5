"""Intervals, with the wall layout as the unit."""

import math
from typing import NamedTuple

import numpy as np

from gridnav.evaluation.run import Run


class Estimate(NamedTuple):
    """A mean over episodes, and its 95% interval."""

    mean: float
    low: float
    high: float


def estimate(run: Run, metric: str) -> Estimate:
    """Wilson's interval for success, and a seeded bootstrap interval for any other metric."""
    from scipy import stats

    generated = run.header.task["game"] == "maze" and "mazes" not in run.header.task
    keys = ["".join(one.episode["walls"]) if generated else one.index for one in run.finished]
    units = np.unique(keys, return_inverse=True)[1]
    totals = np.bincount(units, [episode[metric] for episode in run.metrics])
    sizes = np.bincount(units)
    mean = float(totals.sum() / sizes.sum())
    if metric == "reached_goal":
        count, z = sizes.sum() ** 2 / (sizes**2).sum(), float(stats.norm.ppf(0.975))
        centre = (mean + z**2 / (2 * count)) / (1 + z**2 / count)
        half = z * math.sqrt(mean * (1 - mean) / count + z**2 / (4 * count**2)) / (1 + z**2 / count)
        return Estimate(mean, max(0.0, centre - half), min(1.0, centre + half))
    draws = np.random.default_rng(0).integers(len(sizes), size=(2000, len(sizes)))
    low, high = np.quantile(totals[draws].sum(1) / sizes[draws].sum(1), [0.025, 0.975])
    return Estimate(mean, float(low), float(high))
