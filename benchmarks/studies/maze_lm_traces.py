"""Does imitating a search help? Trains and plays the supervised arms of docs/maze-lm-results.md.

    python -m benchmarks.studies.maze_lm_traces DIR [SPLIT]

Everything is stored in DIR. Running it again resumes, and plays no episode twice.
"""

import statistics
import sys
from pathlib import Path

import gridnav
from benchmarks.markdown_tables import head, interval, row
from llm_adapter.checkpoints import Description, training_run
from llm_adapter.maze_lm.config import ScratchConfig
from llm_adapter.maze_lm.training import train

SEEDS = 0, 1, 2
# Each arm's trace, its title, and the steps that take about the same CPU time.
ARMS = {
    "none": ("Only the route", 3000),
    "search": ("The search, then the route", 1700),
    "other-maze": ("Another maze's search, then the route", 1650),
}


def trained(run, trace, seed):
    """It validates only at its end, so no checkpoint is selected. Returns its CPU seconds."""
    steps = ARMS[trace][1]
    changes = {"trace": trace, "steps": steps, "seed": seed}
    changes["validation"] = {"every": steps, "episodes": 5}
    config = ScratchConfig.parse(gridnav.read_config("maze-lm") | changes)
    best = train(config, run, resume=training_run(run).exists())
    return Description.read(best).history[-1].cpu_seconds


def cells(results, kind="compare"):
    """The rows of results, by agent and then by tier or depth."""
    found = {}
    for one in results.rows(kind, grouped=True):
        found.setdefault(one["agent"], {})[one["depth" if kind == "probe" else "tier"]] = one
    return found


def main(out, split="test"):
    runs = {(arm, seed): Path(out, "training", f"{arm}-{seed}") for arm in ARMS for seed in SEEDS}
    seconds = {key: trained(run, *key) for key, run in runs.items()}
    agents = [
        {"spec": f"hf:{run}", "name": run.name, "group": arm} for (arm, _), run in runs.items()
    ]
    folder = Path(out, split)
    results = gridnav.compare(agents, tiers="hard", probe=True, split=split, out=folder, quiet=True)
    means, twins = cells(results), cells(results, "probe")
    unseen = cells(gridnav.compare(agents, tiers="5", split=split, out=folder / "5x5", quiet=True))
    columns = "CPU seconds", "Success on hard", "Optimal", "Wall twins, depth 15", "Success on 5x5"
    head("Imitation", "The model imitates", *columns)
    for arm, (title, _) in ARMS.items():
        row(
            *(title, round(statistics.fmean(seconds[arm, seed] for seed in SEEDS))),
            *(interval(means[arm]["hard"], metric) for metric in ("reached_goal", "optimal")),
            interval(twins[arm][15], "both_right"),
            *(interval(one, "reached_goal") for one in unseen[arm].values()),
        )
    print(f"\n{results.differences('reached_goal').to_string()}")


if __name__ == "__main__":
    main(*sys.argv[1:])
