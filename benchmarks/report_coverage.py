"""How often the report's 95% intervals hold the true mean, by simulation.

    python benchmarks/report_coverage.py [TRIALS]

Each layout succeeds with a given probability, and a success scores 1.2 or 1.5. A layout's episodes
either all end alike, which is the hardest case, or do so three times in ten.
"""

import itertools
import sys

import numpy as np

from gridnav import suite
from gridnav.evaluation.statistics import Units, bootstrap, wilson

SHARES = (0.05, 0.5, 0.9)
ALIKE = (0.3, 1.0)


def coverage(labels: np.ndarray, share: float, alike: float, trials: int) -> np.ndarray:
    """Of the interval for success, and of that for the score."""
    random, held = np.random.default_rng(0), np.zeros(2)
    for _ in range(trials):
        of_layout = (random.random(labels.max() + 1) < share)[labels]
        own = random.random(len(labels)) < share
        won = np.where(random.random(len(labels)) < alike, of_layout, own)
        scores = won * random.choice([1.2, 1.5], len(labels))
        success, score = (
            wilson(Units.of(won, labels)),
            bootstrap(Units.of(scores, labels), (0, 1.5)),
        )
        held += success.low <= share <= success.high, score.low <= 1.35 * share <= score.high
    return held / trials


def main(trials: int = 1000) -> None:
    easy = [maze.walls.tobytes() for maze in suite(200, maze_sizes="easy")]
    designs = {
        "5 layouts, 1 episode each": np.arange(5),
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


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
