"""How often the interval of `half_depth` holds the true value, and how often its test is wrong.

    python -m benchmarks.studies.half_depth_coverage [TRIALS]

Each simulated agent passes a pair with a chance that falls along an S-curve in the log of the
depth, from a ceiling to a floor. Its true half depth is drawn anew for each trial. The test is run
on two agents with the same curve, who find the same pairs hard half of the time.
"""

import itertools
import sys

import numpy as np

from gridnav.analysis.cell import Cell
from gridnav.analysis.curves import Curve, gap_between, has_failed
from gridnav.storage.records import Header, Record, SeatRecord
from gridnav.storage.run import Run

DEPTHS = {"wall": [3, 7, 15, 31, 63, 127, 255], "goal": [8, 16, 24, 32, 48, 64]}
SLOPES = {"gentle": 1.5, "steep": 5, "a step": 1000}
ENDS = [(1, 0), (0.9, 0.25), (0.75, 0.1)]  # ceilings and floors
SEATS = [
    SeatRecord(choices=["UP"], kinds=["choice"], outcome={"scores": {"score": right}}, seconds=0)
    for right in (0, 1)
]
RECORDS = [
    [Record(index=index, episode={}, seats=[seat]) for seat in SEATS] for index in range(100)
]


def curve(depths: list[int], passed: np.ndarray, *, climbs: bool) -> Curve:
    """An agent's curve, from whether it passed each pair at each depth."""
    cells, rates = {}, []
    for depth, pairs in zip(depths, passed, strict=True):
        task = {"game": "twins", "depth": depth}
        header = Header(
            agent="",
            tier="",
            episodes=2 * len(pairs),
            task=task,
            policies=[{}],
            seats=[""],
            versions=[],
        )
        records = [RECORDS[index][right] for index, right in enumerate(pairs.repeat(2).tolist())]
        cells[depth] = Cell("", "", [[Run(header, records)]])
        rates.append(pairs.mean())
        if climbs and has_failed(rates):
            break
    return Curve("", "", "depth", "both_right", cells)


def trial(
    kind: str, slope: float, ends: tuple[float, float], pairs: int, random: np.random.Generator
) -> tuple[bool, float, bool]:
    """Whether the interval holds the truth, its high end over its low, and whether p < 0.05."""
    depths, (ceiling, floor) = DEPTHS[kind], ends
    truth = np.exp(random.uniform(np.log(depths[0]), np.log(depths[-1])))
    logits = np.log((0.5 - floor) / (ceiling - 0.5)) - slope * np.log(np.divide(depths, truth))
    chances = floor + (ceiling - floor) * (1 + np.tanh(logits / 2)) / 2
    ours, theirs, shared = random.random((3, len(depths), pairs))
    theirs = np.where(shared < 0.5, ours, theirs)
    first, second = (
        curve(depths, one < chances[:, None], climbs=kind == "wall") for one in (ours, theirs)
    )
    _, low, high = first.half
    return low <= truth <= high, high / low if low else np.inf, gap_between(first, second)[1] < 0.05


def main(trials: int = 200) -> None:
    print("| Curve | Pairs | Coverage | Median width | False differences |\n|---|---|---|---|---|")
    for (name, slope), pairs in itertools.product(SLOPES.items(), (20, 50)):
        random = np.random.default_rng(0)
        cases = np.array(
            [
                [trial(kind, slope, ends, pairs, random) for _ in range(trials)]
                for kind, ends in itertools.product(DEPTHS, ENDS)
            ]
        )
        covered, _, wrong = cases.mean(axis=1).T
        print(
            f"| {name} | {pairs} | {covered.min():.2f} to {covered.max():.2f} "
            f"| {np.median(cases[..., 1]):.1f} | {wrong.min():.2f} to {wrong.max():.2f} |",
            flush=True,
        )


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
