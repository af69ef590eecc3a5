"""Whether one agent really scores higher than another on a tier."""

import hashlib
import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gridnav.envs.scores import SCORES
from gridnav.evaluation.leaderboard import Cell, Leaderboard
from gridnav.evaluation.records import Record
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.significance import holm, sign_flip, welch
from gridnav.evaluation.statistics import ALPHA, Bounds, Estimate, Units
from gridnav.maze.kernel import Array


@dataclass(frozen=True, kw_only=True)
class Difference:
    """The first agent's mean of a metric less the second's.

    `episodes` and `units` are those that both played, or, for Welch's test, the smaller side's.
    The interval in `effect` excludes 0 exactly when `p` is below 0.05. Both are this comparison's
    alone, while `corrected_p` allows for all the comparisons of one table.
    """

    tier: str
    first: str
    second: str
    metric: str = "score"
    test: Literal["sign-flip", "Welch"]
    episodes: int
    units: int
    effect: Estimate
    p: float
    corrected_p: float = 1.0

    @property
    def significant(self) -> bool:
        return self.corrected_p < ALPHA


def differences(leaderboard: Leaderboard, metric: str = "score") -> list[Difference]:
    """Compare every pair of agents within each tier.

    Args:
        leaderboard: The runs. An incomplete cell is left out.
        metric: Any metric of the episodes. A cell with an episode that lacks it is left out.

    Returns:
        A difference for each pair and tier, with Holm's correction over all of them.

    Raises:
        ValueError: No episode has the metric.
    """
    known = {name for cell in leaderboard.played() for one in cell.sample.metrics for name in one}
    if known and metric not in {"score", *known}:
        raise ValueError(f"no episode has the metric {metric!r}; use {', '.join(sorted(known))}")
    found = [
        one for tier in leaderboard.tiers for one in _within_tier(leaderboard.column(tier), metric)
    ]
    corrected = holm([one.p for one in found])
    return [replace(one, corrected_p=p) for one, p in zip(found, corrected, strict=True)]


def _is_testable(cell: Cell, metric: str) -> bool:
    # A missing score counts as 0, as in the table. Missing tokens or cost are unknown.
    measured = metric == "score" or all(metric in episode for episode in cell.sample.metrics)
    return cell.complete and bool(cell.sample) and measured


def _within_tier(cells: Sequence[Cell], metric: str) -> Iterator[Difference]:
    played = [cell for cell in cells if _is_testable(cell, metric)]
    if len(played) < 2:
        return
    numbers: dict[tuple[int, bytes], int] = {}
    games = {
        cell: np.array([numbers.setdefault(_key(one), len(numbers)) for one in cell.sample.records])
        for cell in played
    }
    indices = np.array([index for index, _ in numbers])
    for first, second in itertools.combinations(played, 2):
        shared = np.intersect1d(games[first], games[second])
        # Suites of two seeds differ at the same index, and what they share is chance.
        both_played = np.intersect1d(indices[games[first]], indices[games[second]])
        if len(shared) and len(both_played) == len(np.unique(indices[shared])):
            yield _paired(first, second, metric, [games[first], games[second]], shared)
        else:
            yield _unpaired(first, second, metric)


def _key(record: Record) -> tuple[int, bytes]:
    return record.index, hashlib.sha256(json.dumps(record.episode).encode()).digest()


def _paired(
    first: Cell, second: Cell, metric: str, games: Sequence[Array], shared: Array
) -> Difference:
    samples, values = [], []
    for cell, played in zip((first, second), games, strict=True):
        places = np.flatnonzero(np.isin(played, shared))
        samples.append(cell.sample.select(places.tolist()))
        totals, sizes = Units.of(samples[-1].values(metric), played[places])
        values.append(totals / sizes)  # a group's seeds count as one play of each maze
    numbers, places = np.unique(games[0], return_index=True)
    units = Units.of(values[0] - values[1], first.sample.units[places[np.isin(numbers, shared)]])
    low, high = _bounds(samples, metric)
    effect, p = sign_flip(units, high - low, [sample.seed_means(metric) for sample in samples])
    return Difference(
        tier=first.tier,
        first=first.agent,
        second=second.agent,
        metric=metric,
        test="sign-flip",
        episodes=len(shared),
        units=len(units.sizes),
        effect=effect,
        p=p,
    )


def _unpaired(first: Cell, second: Cell, metric: str) -> Difference:
    samples = [first.sample, second.sample]
    ours, theirs = (Units.of(sample.values(metric), sample.units) for sample in samples)
    seeds = [sample.seed_means(metric) for sample in samples]
    effect, p = welch(ours, theirs, _bounds(samples, metric), seeds)
    return Difference(
        tier=first.tier,
        first=first.agent,
        second=second.agent,
        metric=metric,
        test="Welch",
        episodes=min(map(len, samples)),
        units=min(sample.unit_count for sample in samples),
        effect=effect,
        p=p,
    )


def _bounds(samples: Sequence[Sample], metric: str) -> Bounds:
    """A score's range. Counts and spending have none, so theirs is from 0 to the most seen."""
    if metric in SCORES or metric in samples[0].game.metrics:
        ends = np.ravel([sample.bounds(metric) for sample in samples])
    else:
        ends = np.concatenate([sample.values(metric) for sample in samples])
    return float(ends.min(initial=0)), float(ends.max(initial=0))
