"""The time of `gridnav report` for a sweep of many agents.

    python -m benchmarks.speed.report_of_many_agents [AGENTS [EPISODES]]

Plays 256 depths of `lookahead` on 50 mazes of each of the three tiers, and reports on them in a
process of its own.
"""

import sys
import tempfile

import gridnav
from benchmarks.speed.report_scaling import GRIDNAV, measure


def main(agents: int = 256, episodes: int = 50) -> None:
    with tempfile.TemporaryDirectory() as folder:
        sweep = {"spec": "lookahead", "depth": range(1, agents + 1)}
        gridnav.compare(sweep, episodes=episodes, out=folder, quiet=True)
        wall, cpu, peak = measure(*GRIDNAV, "report", folder)
    print(f"{agents} agents, {episodes} episodes: {wall:.1f} s ({cpu:.1f} s of CPU), {peak:.0f} MB")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
