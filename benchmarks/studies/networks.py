"""The shipped networks on long routes, in the local view and in teams.

    python -m benchmarks.studies.networks

Prints the table of docs/learned-search.md that is about no training seed. All play `test`.
"""

import torch

import gridnav
from benchmarks.markdown_tables import head, interval, row

# Each task's title, its agents, and its options.
TASKS = [
    (
        "32x32 without loops",
        ["ppo-sparse", "ppo", "dqn"],
        {"tiers": "32", "episodes": 20, "extra_passage_frac": 0},
    ),
    (
        "Hard, local view",
        ["ppo-explorer", "astar", "dfs"],
        {"tiers": "hard", "episodes": 1000, "view": "local"},
    ),
    (
        "Hard, 4 agents",
        ["ppo-team", "ppo-team,temperature=0", "cooperative", "astar"],
        {"tiers": "hard", "episodes": 200, "num_agents": 4},
    ),
    (
        "16x16, 32 agents",
        ["ppo-team", "cooperative"],
        {"tiers": "16", "episodes": 20, "num_agents": 32},
    ),
]


def tasks():
    head("Tasks", "Task", "Mazes", "Agent", "Success", "Efficiency")
    for title, agents, options in TASKS:
        for number, found in enumerate(gridnav.compare(agents, **options, quiet=True).rows()):
            about = ("", "") if number else (title, f"{found['episodes']:,}")
            scores = (interval(found, name) for name in ("reached_goal", "path_efficiency"))
            row(*about, f"`{found['agent']}`", *scores)


if __name__ == "__main__":
    torch.set_num_threads(1)
    tasks()
