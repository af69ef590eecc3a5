"""The tables of docs/llm-results.md, from the runs that its presets leave in runs/.

    python -m benchmarks.studies.finetuning [training] [local] [full] [local-tiers] [full-tiers]

Plays the test split greedily. Episodes are stored in runs/llm-experiment, so each is played once.
"""

import sys
from collections import Counter
from pathlib import Path

import gridnav
from benchmarks.markdown_tables import head, row
from gridnav.analysis.behaviour import behaviour
from gridnav.analysis.cell import Cell
from gridnav.analysis.differences import differences
from gridnav.analysis.leaderboard import Leaderboard
from gridnav.experiments.agents import folder_name
from llm_adapter.checkpoints import Description, training_run

BASE = "hf:HuggingFaceTB/SmolLM2-135M-Instruct"
PRESETS = ("llm-format", "llm-grpo", "llm-sft", "llm-picture-sft", "llm-picture-grpo")
RULES = {f"`{name}`": (name, {}) for name in ("random-open", "no-turning-back", "least-visited")}
SEARCH = {f"`{name}`": (name, {}) for name in ("dfs", "astar", "bfs")}


def models(view):
    """Each row's spec and options."""
    stages = {
        "local": {
            "Format only": "hf:runs/llm-format",
            "Format, then GRPO": "hf:runs/llm-grpo",
            "SFT (`llm-tuned`)": "llm-tuned",
        },
        "full": {"SFT": "hf:runs/llm-picture-sft", "SFT, then GRPO": "hf:runs/llm-picture-grpo"},
    }[view]
    same = gridnav.read_config("llm-sft" if view == "local" else "llm-picture-sft")["agent"]
    standard = {"history": 0, "spaced": True, "max_tokens": 16, "batch_size": 64}
    return {
        "Untrained, standard prompts": (BASE, standard),
        "Untrained": (BASE, same),
        **{name: (spec, {}) for name, spec in stages.items()},
    }


def play(table, name, policy, task):
    out = Path("runs/llm-experiment", table, folder_name(name), task.tier)
    return gridnav.evaluate(policy, task, out=out, name=name)


def interval(run, score):
    found = Cell("", "", [[run]]).estimate(score)
    return f"{found.mean:.2f} [{found.low:.2f}, {found.high:.2f}]"


def failures(run):
    counts = Counter(label for (label,) in behaviour([run]).labels if label)
    return ", ".join(f"{count} {label}" for label, count in counts.most_common())


def is_trained(spec):
    return (
        not spec.startswith("hf:runs/")
        or training_run(Path(spec.removeprefix("hf:"))).checkpoints()
    )


def training():
    head("Training", "Preset", "Steps", "Seconds", "CPU seconds", "Step chosen on `val`")
    for preset in PRESETS:
        run = Path("runs", preset)
        if not training_run(run).checkpoints():
            row(f"`{preset}`", "not run", "", "", "")
            continue
        last, best = (
            Description.read(one).history[-1]
            for one in (training_run(run).checkpoints()[-1], training_run(run).best())
        )
        row(f"`{preset}`", last.steps, round(last.seconds), round(last.cpu_seconds), best.steps)


def easy(view):
    task = gridnav.MazeTask("easy", episodes=1000, view=view, max_turns=30)
    title = f"{view.capitalize()} view: all {len(task)} easy mazes, 30 turns"
    head(title, "", "Success", "Efficiency", "Failures")
    runs = {}
    for name, (spec, options) in (models(view) | RULES | SEARCH).items():
        if not is_trained(spec):
            row(name, "not run", "", "")
            continue
        runs[name] = run = play(view, name, gridnav.make_policy(spec, **options), task)
        row(name, interval(run, "reached_goal"), interval(run, "path_efficiency"), failures(run))
    stages = {"local": ("Format, then GRPO", "Format only"), "full": ("SFT, then GRPO", "SFT")}
    if all(name in runs for name in stages[view]):
        (found,) = differences(Leaderboard.of([runs[name] for name in stages[view]]).scores())
        effect = found.effect
        print(
            f"\nGRPO adds {effect.mean:.2f} [{effect.low:.2f}, {effect.high:.2f}] to the score "
            f"(paired {found.test} test over {found.units} layouts, p = {found.p:.2g})."
        )


def merit(spec):
    best = training_run(Path(spec.removeprefix("hf:"))).best()
    return Description.read(best).history[-1].mean("score")


def tiers(view):
    """The view's best model on `val`, under the standard turn limit."""
    if view == "local":
        best, episodes = {"`llm-tuned`": ("llm-tuned", {})}, (1000, 200, 200)
    else:
        trained = [one for one in list(models(view).items())[2:] if is_trained(one[1][0])]
        best = dict(sorted(trained, key=lambda one: -merit(one[1][0]))[:1])
        episodes = (20, 20, 20)
    tasks = [
        gridnav.MazeTask(tier, episodes=count, view=view)
        for tier, count in zip(("easy", "medium", "hard"), episodes, strict=True)
    ]
    title = f"{view.capitalize()} view, 100 turns: success, then efficiency"
    head(title, "", *(f"{task.tier} ({len(task)})" for task in tasks))
    for name, (spec, options) in (best | RULES | SEARCH).items():
        policy = gridnav.make_policy(spec, **options)
        runs = [play(f"{view}-tiers", name, policy, task) for task in tasks]
        cells = (
            f"{interval(run, 'reached_goal')}<br>{interval(run, 'path_efficiency')}" for run in runs
        )
        row(name, *cells)
        if name in best:
            row("Its failures", *map(failures, runs))


TABLES = {
    "training": training,
    "local": lambda: easy("local"),
    "full": lambda: easy("full"),
    "local-tiers": lambda: tiers("local"),
    "full-tiers": lambda: tiers("full"),
}

if __name__ == "__main__":
    for table in sys.argv[1:] or TABLES:
        TABLES[table]()
