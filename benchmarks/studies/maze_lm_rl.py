"""Does RL teach a language model to search? The tables and the figure of docs/maze-lm-results.md.

    python -m benchmarks.studies.maze_lm_rl DIR                       # all that has no result yet
    python -m benchmarks.studies.maze_lm_rl DIR --arms grpo --seeds 403
    python -m benchmarks.studies.maze_lm_rl                           # only print and draw

Each arm and seed leaves one small file in --results, and is not run again while that file exists.
The training runs are in DIR, and a stopped one resumes.
"""

import argparse
import json
from pathlib import Path

import numpy as np
import scipy.stats
from matplotlib.figure import Figure

import gridnav
from benchmarks.markdown_tables import head, row
from benchmarks.studies.maze_lm_arms import ARMS, DEPTHS, run_arm

HERE = Path(__file__).parents[1]
SEEDS = 401, 402, 403  # none was used to develop the recipe
SEEDS_OF_CONTROLS = (401,)
MAIN = {"hard": "Success on hard", **{f"twins-{one}": f"Goal twins, depth {one}" for one in DEPTHS}}
OTHERS = {
    "optimal": "Shortest route on hard",
    "medium": "Success on medium",
    "easy": "Success on easy",
}
ABLATIONS = {"blank": "No trace", "swapped": "Another maze's trace"}
HABITS = {
    "begins_at_goal": "Begins at the goal",
    "prefers_new": "Prefers a new cell",
    "meets_start": "Meets the start",
    "stops_at_start": "Stops there, if it does",
    "legal_steps": "Steps that cross no wall",
    "walk_steps": "Steps",
    "repeated_steps": "Steps to seen cells",
}


def solved(runs, stage, test):
    """An array with a row for each seed, and a 0 or 1 for each maze or pair."""
    return np.array([list(map(int, run[stage]["solved"][test])) for run in runs])


def share(found):
    seeds = ", ".join(f"{one:.3f}" for one in found.mean(1))
    return f"{found.mean():.3f}" + f" ({seeds})" * (len(found) > 1)


def difference(first, second):
    """An exact sign test, paired by maze. It takes the seeds as given."""
    gaps = first.mean(0) - second.mean(0)
    wins, unequal = int((gaps > 0).sum()), int((gaps != 0).sum())
    p = scipy.stats.binomtest(wins, unequal).pvalue if unequal else 1
    return f"{gaps.mean():+z.2f}, p = {p:.1g}"


def last(runs, stage, key):
    return np.mean([run[stage]["history"][-1][key] for run in runs])


def main_tables(runs):
    seeds = ", ".join(str(run["seed"]) for run in runs)
    head(f"Seeds {seeds}", "Measure", "Base", "After RL", "Difference")
    for test, title in (MAIN | OTHERS).items():
        before, after = (solved(runs, stage, test) for stage in ("base", "rl"))
        row(title, share(before), share(after), difference(after, before))
    minutes = ([last([run], one, "cpu_seconds") / 60 for run in runs] for one in ("base", "rl"))
    row("CPU minutes", *(", ".join(f"{each:.0f}" for each in one) for one in minutes), "")

    head("Is the trace used?", "The route follows", "Success on hard", "Difference")
    row("The model's own trace", share(own := solved(runs, "rl", "hard")), "")
    for test, title in ABLATIONS.items():
        row(title, share(found := solved(runs, "rl", test)), difference(found, own))

    head("Habits", "The walk", "Base", "After RL")
    for habit, title in HABITS.items():
        values = ([run[one]["habits"].get(habit, np.nan) for run in runs] for one in ("base", "rl"))
        row(title, *(f"{np.mean(one):.{0 if np.mean(one) > 2 else 2}f}" for one in values))


def controls_table(by_arm):
    columns = "Arm", "Seeds", "CPU minutes", "Steps", *MAIN.values(), "Begins at the goal"
    head("Controls", *columns)
    short = {run["seed"]: run for run in by_arm["short"]}
    for arm in list(ARMS)[1:]:
        runs = [run for run in by_arm[arm] if run["seed"] in short]
        if not runs:
            continue
        cells = []
        for test in MAIN:
            found, usual = (
                solved(one, "rl", test) for one in (runs, [short[run["seed"]] for run in runs])
            )
            cells.append(share(found) + f" ({difference(found, usual)})" * (arm != "short"))
        begins = np.mean([run["rl"]["habits"].get("begins_at_goal", 0) for run in runs])
        spent = f"{last(runs, 'rl', 'cpu_seconds') / 60:.1f}", round(last(runs, "rl", "steps"))
        row(ARMS[arm][0], len(runs), *spent, *cells, f"{begins:.2f}")


def draw(runs, path):
    """Greedy play on `val` during RL, with a line for each seed."""
    panels = {"reached_goal": MAIN["hard"], "twins": "Goal twins", **HABITS}
    del panels["legal_steps"]
    figure = Figure(figsize=(11, 4.8), layout="constrained")
    for axes, (name, title) in zip(figure.subplots(2, 4).flat, panels.items(), strict=True):
        for run in runs:
            history = run["rl"]["history"]
            points = [
                one["val"]["hard"] | {"twins": np.mean([*one["twins"].values()])} for one in history
            ]
            steps = [one["steps"] for one in history]
            values = [one.get(name, np.nan) for one in points]
            axes.plot(steps, values, marker=".", label=f"seed {run['seed']}")
        axes.set_ylim((0, None) if name.endswith("_steps") else (-0.03, 1.03))
        axes.set_title(title, fontsize=10)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    figure.axes[0].legend(frameon=False, loc="lower right")
    figure.supxlabel("steps of RL, each with 256 episodes", fontsize=10)
    figure.savefig(path, dpi=90)


def main(asked):
    for arm in asked.arms if asked.out else ():
        for seed in asked.seeds or (SEEDS if arm == "full" else SEEDS_OF_CONTROLS):
            if not (path := asked.results / f"{arm}-{seed}.json").exists():
                found = run_arm(asked.out, arm, seed, split=asked.split)
                path.parent.mkdir(parents=True, exist_ok=True)
                gridnav.write_atomically(path, json.dumps(found) + "\n")
    runs = [json.loads(path.read_text()) for path in sorted(asked.results.glob("*.json"))]
    if other := {run["split"] for run in runs} - {asked.split}:
        raise SystemExit(f"{asked.results} has results of the split {other.pop()}")
    by_arm = {arm: [run for run in runs if run["arm"] == arm] for arm in ARMS}
    if by_arm["full"]:
        main_tables(by_arm["full"])
        draw(by_arm["full"], asked.figure)
    if by_arm["short"]:
        controls_table(by_arm)
    print("\nNot run:", ", ".join(arm for arm in ARMS if not by_arm[arm]) or "none")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("out", type=Path, nargs="?", metavar="DIR")
    parser.add_argument("--arms", nargs="+", choices=ARMS, default=list(ARMS))
    parser.add_argument("--seeds", type=int, nargs="+")
    parser.add_argument("--split", choices=["test", "val"], default="test")
    parser.add_argument("--results", type=Path, default=HERE / "results" / "maze-lm")
    parser.add_argument("--figure", type=Path, default=HERE.parent / "docs/images/maze-lm-rl.png")
    given = parser.parse_args()
    if given.split != "test" and given.results == parser.get_default("results"):
        parser.error("the published results are of test; give --results and --figure for val")
    main(given)
