"""Whether one agent really scores higher than another on a tier."""

import hashlib
import itertools
import json
import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gridnav.analysis.cell import EVERY_TIME, Cell
from gridnav.analysis.curves import Curve, gap_between
from gridnav.analysis.significance import holm, sign_flip, welch
from gridnav.analysis.statistics import ALPHA, Bounds, Estimate, Units
from gridnav.envs.scores import SCORES
from gridnav.maze.kernel import Array
from gridnav.storage.records import Record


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
    test: Literal["sign-flip", "Welch", "bootstrap"]
    episodes: int
    units: int
    effect: Estimate
    p: float
    corrected_p: float = 1.0

    @property
    def significant(self) -> bool:
        return self.corrected_p < ALPHA


def differences(
    cells: Iterable[Cell], metric: str = "score", *, most_agents: float = math.inf
) -> list[Difference]:
    """Compare every pair of agents within each tier, with Holm's correction over all the pairs.

    A cell that is incomplete, or has an episode that lacks the metric, is left out. In a tier with
    more than `most_agents`, only the pairs with the best agent are tested.
    """
    tiers: dict[str, list[Cell]] = {}
    for cell in cells:
        # A missing score counts as 0, as in the table. Missing tokens or cost are unknown.
        measured = metric == "score" or all(metric in episode for episode in cell.metrics)
        if cell.complete and measured and cell.has(metric):
            tiers.setdefault(cell.tier, []).append(cell)
    found = [one for played in tiers.values() for one in _within_tier(played, metric, most_agents)]
    return _corrected(found, sum(math.comb(len(played), 2) for played in tiers.values()))


def curve_differences(curves: Sequence[Curve], metric: str) -> list[Difference]:
    """Compare the half depths, or the half sizes, of every two agents' complete curves."""
    found = []
    for first, second in itertools.combinations(curves, 2):
        if first.table == second.table and first.complete and second.complete:
            effect, p = gap_between(first, second)
            sides = [one.cells.values() for one in (first, second)]
            found.append(
                Difference(
                    tier=first.name,
                    first=first.agent,
                    second=second.agent,
                    metric=metric,
                    test="bootstrap",
                    episodes=min(sum(len(cell.records) for cell in side) for side in sides),
                    units=min(sum(cell.unit_count for cell in side) for side in sides),
                    effect=effect,
                    p=p,
                )
            )
    return _corrected(found, len(found))


def best_of(cells: Iterable[Cell], metric: str = "score") -> Cell:
    """The cell with the highest mean, or the first of several."""
    return max(cells, key=lambda cell: round(cell.values(metric).mean(), 9))


def _corrected(found: Sequence[Difference], pairs: int) -> list[Difference]:
    corrected = holm([one.p for one in found], pairs - len(found))
    return [replace(one, corrected_p=p) for one, p in zip(found, corrected, strict=True)]


def _within_tier(played: Sequence[Cell], metric: str, most_agents: float) -> Iterator[Difference]:
    if len(played) < 2:
        return
    pairs: Iterable[tuple[Cell, Cell]] = itertools.combinations(played, 2)
    if len(played) > most_agents:
        best = best_of(played, metric)
        pairs = ((best, other) for other in played if other is not best)
    numbers: dict[tuple[int, bytes], int] = {}
    games = {
        cell: np.array([numbers.setdefault(_key(one), len(numbers)) for one in cell.records])
        for cell in played
    }
    indices = np.array([index for index, _ in numbers])
    for first, second in pairs:
        if metric == EVERY_TIME and first.repeats != second.repeats:
            continue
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
    cells, values = [], []
    for cell, played in zip((first, second), games, strict=True):
        places = np.flatnonzero(np.isin(played, shared))
        cells.append(cell.select(places.tolist()))
        totals, sizes = Units.of(cells[-1].values(metric), played[places])
        values.append(totals / sizes)  # a group's seeds count as one play of each maze
    numbers, places = np.unique(games[0], return_index=True)
    units = Units.of(values[0] - values[1], first.units[places[np.isin(numbers, shared)]])
    low, high = _bounds(cells, metric)
    effect, p = sign_flip(units, high - low, [cell.seed_means(metric) for cell in cells])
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
    cells = [first, second]
    ours, theirs = (Units.of(cell.values(metric), cell.units) for cell in cells)
    seeds = [cell.seed_means(metric) for cell in cells]
    effect, p = welch(ours, theirs, _bounds(cells, metric), seeds)
    return Difference(
        tier=first.tier,
        first=first.agent,
        second=second.agent,
        metric=metric,
        test="Welch",
        episodes=min(len(cell.records) for cell in cells),
        units=min(cell.unit_count for cell in cells),
        effect=effect,
        p=p,
    )


def _bounds(cells: Sequence[Cell], metric: str) -> Bounds:
    """A score's range. Counts and spending have none, so theirs is from 0 to the most seen."""
    if metric in SCORES or metric in cells[0].reader.metrics:
        ends = np.ravel([cell.bounds(metric) for cell in cells])
    else:
        ends = np.concatenate([cell.values(metric) for cell in cells])
    return float(ends.min(initial=0)), float(ends.max(initial=0))
