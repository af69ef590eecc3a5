"""How often the report's 95% intervals hold the true mean, by simulation.

    python -m benchmarks.studies.report_coverage [TRIALS]

Each layout succeeds with a given probability, and a success scores 1.2 or 1.5. A layout's episodes
either all end alike, which is the hardest case, or do so three times in ten.
The second table is of differences between two agents, whose kinds are listed in `main`.
"""

import itertools
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from numpy.random import Generator

from gridnav import suite
from gridnav.analysis.significance import sign_flip, welch
from gridnav.analysis.statistics import ALPHA, Estimate, Units, bootstrap, wilson

SHARES = (0.05, 0.5, 0.9)
ALIKE = (0.3, 1.0)
Outcome = tuple[Estimate, float, float]  # an interval, its p-value, and the true difference
Trial = Callable[[Generator, np.ndarray], Outcome]


def luck(random: Generator, labels: np.ndarray, alike: float = 1.0) -> np.ndarray:
    """A uniform number for each episode, which is its layout's with the probability `alike`."""
    of_layout, own = random.random(labels.max() + 1)[labels], random.random(len(labels))
    return np.where(random.random(len(labels)) < alike, of_layout, own)


def coverage(labels: np.ndarray, share: float, alike: float, trials: int) -> np.ndarray:
    """Of the interval for success, and of that for the score."""
    random, held = np.random.default_rng(0), np.zeros(2)
    for _ in range(trials):
        won = luck(random, labels, alike) < share
        scores = won * random.choice([1.2, 1.5], len(labels))
        success, score = (
            wilson(Units.of(won, labels)),
            bootstrap(Units.of(scores, labels), (0, 1.5)),
        )
        held += success.low <= share <= success.high, score.low <= 1.35 * share <= score.high
    return held / trials


def paired(wins: float, losses: float, random: Generator, labels: np.ndarray) -> Outcome:
    """Only the first agent solves a share of the layouts, and only the second another share."""
    drawn = luck(random, labels)
    gaps = 1.0 * (drawn < wins) - (drawn > 1 - losses)
    return *sign_flip(Units.of(gaps, labels), 1), wins - losses


def rare_failures(share: float, random: Generator, labels: np.ndarray) -> Outcome:
    """An agent that is optimal or fails, against one that always scores from 1.1 to 1.5."""
    gaps = 1.5 * (luck(random, labels) > share) - 1.1 - 0.4 * luck(random, labels, 0.3)
    return *sign_flip(Units.of(gaps, labels), 1.5), 1.5 * (1 - share) - 1.3


def unpaired(first: float, second: float, random: Generator, labels: np.ndarray) -> Outcome:
    """Two success rates, each on a suite of its own."""
    ours, theirs = (Units.of(luck(random, labels) < share, labels) for share in (first, second))
    return *welch(ours, theirs, (0, 1)), first - second


def seeds(count: int, random: Generator, labels: np.ndarray) -> Outcome:
    """Training seeds with success rates from 0.5 to 0.9, against an agent with 0.5."""
    won = luck(random, labels) < random.uniform(0.5, 0.9, (count, 1))
    gaps = won.mean(axis=0) - (luck(random, labels) < 0.5)
    return *sign_flip(Units.of(gaps, labels), 1, [won.mean(axis=1).tolist()]), 0.2


def difference_coverage(trial: Trial, labels: np.ndarray, trials: int) -> float:
    random, held = np.random.default_rng(0), 0
    for _ in range(trials):
        (_, low, high), p, truth = trial(random, labels)
        assert (p < ALPHA) == (low > 0 or high < 0)
        held += low <= truth <= high
    return held / trials


def main(trials: int = 1000) -> None:
    easy = [maze.walls.tobytes() for maze in suite(200, maze_sizes="easy")]
    designs = {
        "5 layouts, 1 episode each": np.arange(5),
        "20 layouts, 1 episode each": np.arange(20),
        "the easy tier's layouts": np.unique(easy, return_inverse=True)[1],
        "200 layouts, 1 episode each": np.arange(200),
        "40 layouts of 1 episode, 4 of 25": np.repeat(np.arange(44), [1] * 40 + [25] * 4),
    }
    print("| Sample | Success | Score |\n|---|---|---|")
    for name, labels in designs.items():
        found = np.array(
            [coverage(labels, *one, trials) for one in itertools.product(SHARES, ALIKE)]
        )
        ranges = (f"{column.min():.2f} to {column.max():.2f}" for column in found.T)
        print(f"| {name} | {' | '.join(ranges)} |", flush=True)
    kinds = {
        "Paired, even": [partial(paired, *one) for one in [(0.25, 0.25), (0.4, 0.2)]],
        "Paired, skewed": [partial(paired, *one) for one in [(0.02, 0), (0.15, 0.01), (0.9, 0)]],
        "Paired, rare failures": [partial(rare_failures, share) for share in (0.03, 0.1)],
        "Unpaired": [partial(unpaired, *one) for one in [(0.5, 0.5), (0.2, 0.02), (0.9, 0.1)]],
        "3 or 10 seeds": [partial(seeds, count) for count in (3, 10)],
    }
    print(f"\n| Sample | {' | '.join(kinds)} |\n|---|{'---|' * len(kinds)}")
    for name, labels in designs.items():
        held = [[difference_coverage(one, labels, trials) for one in of] for of in kinds.values()]
        ranges = (f"{min(column):.2f} to {max(column):.2f}" for column in held)
        print(f"| {name} | {' | '.join(ranges)} |", flush=True)


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
