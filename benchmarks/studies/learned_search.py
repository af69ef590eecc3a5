"""The tables and curves of docs/learned-search.md, from the runs of search_runs.py.

    python -m benchmarks.studies.learned_search DIR [TABLE...] [--split val] [--scen FILE...]

The tables are scores, large, speed, maps, twins, horizon, controls and curves.
"""

import argparse
import time
from pathlib import Path

import numpy as np
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter
from search_runs import NAMES, SEEDS

import gridnav
from benchmarks.markdown_tables import row
from gridnav_baselines.network_policy import NetworkPolicy
from gridnav_baselines.networks import build_network
from gridnav_baselines.weights_format import read_description, training_run

GENERATORS = ("backtracker", "wilson", "prim", "rooms", "scatter")
DEPTHS = (3, 7, 15, 31, 63)
IMAGES = Path(__file__).parents[2] / "docs" / "images"


def head(*cells):
    print()
    row(*cells)
    row(*["---"] * len(cells))


def specs(asked, name="ppo-sparse"):
    return [f"rllib:{asked.folder / f'{name}-{seed}'}" for seed in SEEDS]


def history(asked, name, seed):
    """A finished run's validations, or none."""
    saved = training_run(asked.folder / f"{name}-{seed}").checkpoints()
    description = read_description(saved[-1]) if saved else None
    done = description and description.history[-1].steps >= description.config.steps
    return description.history if done else ()


def both_scores(spec, task):
    summary = gridnav.evaluate(spec, task).summary()
    return f"{summary['reached_goal']:.3f} / {summary['optimal']:.3f}"


def scored_row(asked, *labels, task):
    routes = [len(maze.route()) for maze in task.mazes]
    lengths = f"{np.median(routes):,.0f} ({max(routes):,})"
    row(*labels, f"{len(task):,}", lengths, *(both_scores(one, task) for one in specs(asked)))


def scores(asked):
    head("Size", "Generator", "Mazes", "Median route (longest)", *(f"Seed {n}" for n in SEEDS))
    for tier, episodes in [("hard", 1000), ("32", 200)]:
        for name in GENERATORS:
            task = gridnav.MazeTask(tier, episodes=episodes, generator=name, split=asked.split)
            scored_row(asked, task.tier, f"`{name}`", task=task)
    task = gridnav.MazeTask(32, episodes=200, extra_passage_frac=0, split=asked.split)
    scored_row(asked, task.tier, "`backtracker`, no loops", task=task)
    task = gridnav.MazeTask(128, episodes=100, split=asked.split)
    scored_row(asked, task.tier, "`backtracker`", task=task)


def large(asked):
    head("Size", "Generator", "Mazes", "Median route (longest)", *(f"Seed {n}" for n in SEEDS))
    for name in GENERATORS[1:]:
        task = gridnav.MazeTask(128, episodes=10, generator=name, split=asked.split)
        scored_row(asked, task.tier, f"`{name}`", task=task)


def speed(asked):
    for loops in (0.15, 0):
        task = gridnav.MazeTask(128, episodes=1, extra_passage_frac=loops, split=asked.split)
        began, cpu_began = time.perf_counter(), time.process_time()
        shown = both_scores(specs(asked)[0], task)
        print(
            f"\nOne 128x128 episode of {len(task.mazes[0].route()):,} moves ({shown}): "
            f"{time.perf_counter() - began:.1f} s, {time.process_time() - cpu_began:.1f} CPU s"
        )


def maps(asked):
    head("Map", "Tasks", "Median route (longest)", *(f"Seed {seed}" for seed in SEEDS))
    for file in asked.scen:
        task = gridnav.MazeTask(mazes=file, episodes=30)
        if task.mazes[0].max_turns > 2000:  # a policy that goes round in a loop takes them all
            task = gridnav.MazeTask(mazes=file, episodes=30, max_turns=2000)
        scored_row(asked, f"`{file.stem}`", task=task)


def probed(asked, spec, pairs):
    found = gridnav.probe([spec], tiers=["16"], depths=DEPTHS, pairs=pairs, split=asked.split)
    table = found.table()
    reach = f"{table['horizon'].iloc[0]}{'+' * table['horizon_at_least'].iloc[0].item()}"
    return [*(f"{share:.3f}" for share in table["both_right"]), reach]


def twins(asked):
    head("Seed", *(f"Depth {depth}" for depth in DEPTHS), "Horizon")
    for seed, spec in zip(SEEDS, specs(asked), strict=True):
        row(seed, *probed(asked, spec, 100))


def horizon(asked):
    counts = (8, 16, 32, 64, 128, 192, 256, None)
    agents = {f"`ppo-sparse`, seed {seed}": one for seed, one in enumerate(specs(asked))}
    head("Iterations", *(count or "Default" for count in counts))
    for name, spec in (agents | {"`ppo-conv`": "ppo-conv", "`dqn-conv`": "dqn-conv"}).items():
        options = (f",iterations={count}" if count else "" for count in counts)
        row(name, *(probed(asked, spec + option, 20)[-1] for option in options))


def untrained(asked, seed, iterations):
    description = read_description(training_run(asked.folder / f"ppo-sparse-{seed}").best())
    torch.manual_seed(seed)
    network = build_network(description.config.network, description.shape)
    return NetworkPolicy(network, description.shape, description.accepts, {}, iterations=iterations)


def controls(asked):
    mixed = {"generator": GENERATORS, "split": asked.split}
    tasks = {
        "As in training": gridnav.MazeTask("hard", episodes=200, placement="random", **mixed),
        "Hard": gridnav.MazeTask("hard", episodes=200, **mixed),
        "16x16": gridnav.MazeTask(16, episodes=25, **mixed),
        "32x32, no loops": gridnav.MazeTask(
            32, episodes=5, extra_passage_frac=0, split=asked.split
        ),
    }
    trained_with = gridnav.read_config("ppo-sparse")["network"]["iterations"]

    def success(name, seed, task):
        recurrent = name not in ("stock-cnn", "no-recurrence")
        iterations = trained_with if recurrent and task is tasks["As in training"] else None
        if name == "untrained":
            policy = untrained(asked, seed, iterations)
        elif not history(asked, name, seed):
            return "-"
        else:
            policy = gridnav.make_policy(specs(asked, name)[seed], iterations=iterations)
        return f"{gridnav.evaluate(policy, task).summary()['reached_goal']:.2f}"

    head("Network", *(f"{title} ({len(task)})" for title, task in tasks.items()))
    for name in asked.only or (NAMES[0], "untrained", *NAMES[1:]):
        playable = list(tasks.values())[: 2 if name == "stock-cnn" else None]
        cells = [", ".join(success(name, seed, task) for seed in SEEDS) for task in playable]
        row(f"`{name}`", *cells, *["too large"] * (len(tasks) - len(cells)))


def curves(asked):
    figure = Figure(figsize=(10, 6.5), layout="constrained")
    head("Run", "Steps to 0.99 on `val`", "Seconds", "CPU seconds")
    for axes, name in zip(figure.subplots(3, 3, sharex=True, sharey=True).flat, NAMES, strict=True):
        runs = {seed: found for seed in SEEDS if (found := history(asked, name, seed))}
        for seed, points in runs.items():
            curve = (
                [point.steps for point in points],
                [point.mean("reached_goal") for point in points],
            )
            axes.plot(*curve, marker=".", color=f"C{seed}", label=f"seed {seed}")
        axes.set(title=name, ylim=(-0.03, 1.03))
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
        solved = (
            next((f"{one.steps:,}" for one in points if one.mean("reached_goal") >= 0.99), "never")
            for points in runs.values()
        )
        seconds, cpu_seconds = (
            ", ".join(f"{getattr(points[-1], clock):.0f}" for points in runs.values())
            for clock in ("seconds", "cpu_seconds")
        )
        row(f"`{name}`", "; ".join(solved), seconds, cpu_seconds)
    figure.axes[0].legend(frameon=False, loc="lower right")
    figure.supxlabel("env steps")
    figure.supylabel("success on hard val mazes")
    figure.savefig(IMAGES / "search-controls.png", dpi=90)


if __name__ == "__main__":
    tables = {
        one.__name__: one for one in (scores, large, speed, maps, twins, horizon, controls, curves)
    }
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("tables", nargs="*", default=list(tables))
    parser.add_argument("--split", default="test")
    parser.add_argument("--scen", type=Path, nargs="+", default=[], help="Moving AI scenarios.")
    parser.add_argument("--only", nargs="+", help="Rows of the controls' table.")
    asked = parser.parse_args()
    torch.set_num_threads(1)
    for table in asked.tables:
        tables[table](asked)
