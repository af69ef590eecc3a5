"""The table of trained networks in docs/rl-results.md, and their learning curves.

    python -m benchmarks.studies.networks [RUN...]

Plays the shipped weights, and the best checkpoint of each RUN, greedily on the test split.
"""

import sys
from pathlib import Path

from matplotlib.figure import Figure

import gridnav
from gridnav.analysis.cell import Cell
from gridnav.training.monitor import draw_curve
from gridnav_baselines.agents import SHIPPED
from gridnav_baselines.weights_format import read_description, training_run

TIERS = {"easy": 1000, "medium": 1000, "hard": 1000, "10": 200, "16": 100, "32": 50}
# Each table: its title, the task's options, its tiers, and its agents.
TABLES = [
    ("Full view", {}, list(TIERS), ["ppo", "dqn", "ppo-conv", "dqn-conv", "ppo-sparse"]),
    ("Local view", {"view": "local"}, list(TIERS)[:4], ["astar", "dfs", "ppo-explorer"]),
    (
        "Local view, cell moves",
        {"view": "local", "moves": "cell"},
        list(TIERS)[:4],
        ["astar", "ppo-explorer"],
    ),
    ("Four agents", {"num_agents": 4}, list(TIERS)[:3], ["astar", "cooperative", "ppo-team"]),
]


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def cell(spec, task):
    try:
        run = gridnav.evaluate(spec, task)
    except gridnav.GridnavError:
        return "too large"
    intervals = [
        Cell("", "", [[run]]).estimate(score) for score in ("reached_goal", "path_efficiency")
    ]
    return "<br>".join(f"{one.mean:.3f} [{one.low:.3f}, {one.high:.3f}]" for one in intervals)


def main(runs):
    folders = {path.name: path for path in sorted(SHIPPED.iterdir())}
    folders |= {run.name: training_run(run).best() for run in runs}
    for number, (title, options, tiers, agents) in enumerate(TABLES):
        tasks = [gridnav.MazeTask(tier, episodes=TIERS[tier], **options) for tier in tiers]
        print(f"\n### {title}\n")
        row("", *(f"{task.tier} ({len(task):,})" for task in tasks))
        row(*["---"] * (len(tasks) + 1))
        for name in agents + [run.name for run in runs if number == 0]:
            spec = f"rllib:{folders[name]}" if name in folders else name
            row(f"`{name}`", *(cell(spec, task) for task in tasks))

    print("\n### Training\n")
    row("Weights", "Seed", "Env steps", "Seconds", "CPU seconds", "Untrained success on `val`")
    row(*["---"] * 6)
    figure = Figure(figsize=(12, 2.9 * -(-len(folders) // 4)), layout="constrained")
    for number, (name, folder) in enumerate(folders.items(), 1):
        description = read_description(folder)
        first, last = description.history[0], description.history[-1]
        untrained = ", ".join(
            f"{tier} {one['reached_goal']:.2f}" for tier, one in first.val.items()
        )
        row(
            f"`{name}`",
            description.config.seed,
            f"{last.steps:,}",
            f"{last.seconds:.0f}",
            f"{last.cpu_seconds:.0f}",
            untrained,
        )
        axes = figure.add_subplot(-(-len(folders) // 4), 4, number, title=name)
        score = "path_efficiency" if name == "ppo-explorer" else "reached_goal"
        draw_curve(axes, description.history, score)
    figure.savefig(Path(__file__).parents[2] / "docs/images/learning-curves.png", dpi=90)


if __name__ == "__main__":
    main([Path(run) for run in sys.argv[1:]])
