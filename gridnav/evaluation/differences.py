"""Whether one agent really scores higher than another on a tier."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gridnav.evaluation.records import Record
from gridnav.evaluation.sample import Sample
from gridnav.evaluation.standings import Cell, Standings
from gridnav.evaluation.statistics import (
    ALPHA,
    Estimate,
    Units,
    across_seeds,
    bootstrap,
    holm,
    sign_flip,
    welch,
)
from gridnav.maze.kernel import Array


@dataclass(frozen=True, kw_only=True)
class Difference:
    """The first agent's score less the second's.

    `episodes` and `units` are those that both played, or, for Welch's test, the smaller side's.
    `corrected_p` allows for all the comparisons of one table; the interval is this one's alone.
    """

    tier: str
    first: str
    second: str
    test: Literal["sign-flip", "Welch"]
    episodes: int
    units: int
    effect: Estimate
    p: float
    corrected_p: float = 1.0

    @property
    def significant(self) -> bool:
        return self.corrected_p < ALPHA


def differences(standings: Standings) -> list[Difference]:
    """Every pair of agents, within each tier."""
    found = [one for tier in standings.tiers for one in _within_tier(standings.column(tier))]
    corrected = holm([one.p for one in found])
    return [replace(one, corrected_p=p) for one, p in zip(found, corrected, strict=True)]


def _within_tier(cells: Sequence[Cell]) -> Iterator[Difference]:
    played = [cell for cell in cells if cell.sample]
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
            yield _paired(first, second, [games[first], games[second]], shared)
        else:
            yield _unpaired(first, second)


def _key(record: Record) -> tuple[int, bytes]:
    return record.index, hashlib.sha256(json.dumps(record.episode).encode()).digest()


def _paired(first: Cell, second: Cell, games: Sequence[Array], shared: Array) -> Difference:
    samples, scores = [], []
    for cell, played in zip((first, second), games, strict=True):
        places = np.flatnonzero(np.isin(played, shared))
        samples.append(cell.sample.select(places.tolist()))
        totals, sizes = Units.of(samples[-1].values("score"), played[places])
        scores.append(totals / sizes)  # a group's seeds count as one play of each maze
    numbers, places = np.unique(games[0], return_index=True)
    units = Units.of(scores[0] - scores[1], first.sample.units[places[np.isin(numbers, shared)]])
    span = _span(samples)
    effect = bootstrap(units, (-span, span))
    for sample in samples:
        effect = across_seeds(effect, sample.seed_means("score"), (-span, span))
    return Difference(
        tier=first.tier,
        first=first.agent,
        second=second.agent,
        test="sign-flip",
        episodes=len(shared),
        units=len(units.sizes),
        effect=effect,
        p=max(sign_flip(units.totals), _p_over_seeds(samples)),
    )


def _unpaired(first: Cell, second: Cell) -> Difference:
    samples = [first.sample, second.sample]
    ours, theirs = (sample.estimate("score") for sample in samples)
    mean = ours.mean - theirs.mean
    # Newcombe's way of making an interval for a difference from each side's own.
    below = math.hypot(ours.mean - ours.low, theirs.high - theirs.mean)
    above = math.hypot(ours.high - ours.mean, theirs.mean - theirs.low)
    count = min(sample.unit_count for sample in samples)
    p = welch(*(Units.of(sample.values("score"), sample.units) for sample in samples))
    # Scores with no spread give Welch's p = 0, which no reshuffling of so few units could.
    floor = 2 / math.comb(2 * min(count, 30), min(count, 30))
    return Difference(
        tier=first.tier,
        first=first.agent,
        second=second.agent,
        test="Welch",
        episodes=min(map(len, samples)),
        units=count,
        effect=Estimate(mean, mean - below, mean + above),
        p=max(p or floor, _p_over_seeds(samples), count < 2),
    )


def _span(samples: Sequence[Sample]) -> float:
    lows, highs = zip(*(sample.bounds("score") for sample in samples), strict=True)
    return float(max(highs) - min(lows))


def _p_over_seeds(samples: Sequence[Sample]) -> float:
    """A group's difference must also hold up with the training seed as the unit."""
    means = [sample.seed_means("score") for sample in samples]
    if max(map(len, means)) < 2:
        return 0.0
    return welch(*(Units.of(side, np.arange(len(side))) for side in means))
