"""The shipped maze-lm's table in docs/maze-lm-results.md.

    python -m benchmarks.studies.maze_lm_imitation DIR [SPLIT]

The episodes are stored in DIR, so none is played twice. The time is that of a command on `val`.
"""

import sys
from pathlib import Path

import gridnav
import llm_adapter
from benchmarks.markdown_tables import head, horizon, interval, row
from benchmarks.processes import measure

GRIDNAV = Path(sys.executable).with_name("gridnav")
SUITES = [
    *((tier, "backtracker") for tier in ("easy", "medium", "hard")),
    *(("hard", generator) for generator in ("wilson", "prim", "rooms", "scatter")),
    *((size, "backtracker") for size in ("5x5", "4x6", "7x7")),
]


def traces(results, generator):
    if generator in ("rooms", "scatter"):  # their mazes are no grids of cells
        return "", ""
    played = list(results.trajectories())
    wrong = [
        one for one in played if llm_adapter.trace_fault(one.maze, one.transcript[-1]["content"])
    ]
    return len(wrong), sum(one.metrics["optimal"] == 1 for one in wrong)


def main(out, split="test"):
    common = {"split": split, "quiet": True}
    columns = "Success", "Optimal", "Wrong traces", "Of those, with a shortest route"
    head("maze-lm", "Size", "Generator", "Mazes", *columns)
    for tier, generator in SUITES:
        folder = Path(out, split, f"{tier}-{generator}")
        results = gridnav.compare("maze-lm", tiers=tier, generator=generator, out=folder, **common)
        (found,) = results.rows()
        scores = (interval(found, metric) for metric in ("reached_goal", "optimal"))
        row(tier, f"`{generator}`", found["episodes"], *scores, *traces(results, generator))
    twins = gridnav.probe("maze-lm", out=Path(out, split, "twins"), **common).rows()
    head("Twins", *(f"Depth {one['depth']}" for one in twins), "Horizon")
    row(*(interval(one, "both_right") for one in twins), horizon(twins[0]))
    took = measure(GRIDNAV, "compare", "--agent=maze-lm", "--tier=hard", "--split=val")
    print(f"\n200 hard mazes: {took.seconds:.0f} s, and {took.cpu_seconds:.0f} CPU s")


if __name__ == "__main__":
    main(*sys.argv[1:])
