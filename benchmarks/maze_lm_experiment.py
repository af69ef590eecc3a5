"""Train and play the arms of docs/maze-lm-results.md, and print its tables.

    python benchmarks/maze_lm_experiment.py DIR [--split val] [--seeds 0 1 2] [--jobs 2]

Everything is stored in DIR. Running it again resumes, and plays no episode twice.
"""

import argparse
import multiprocessing
import statistics
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import maze_lm_arms as arms
import torch
from markdown_tables import head, horizon, interval, row

import gridnav
import llm_adapter

TIERS = ["easy", "medium", "hard"]
# For each set of episodes: the agents' options, and the comparison's.
PLAYS = {
    "sampled": ({"temperature": 1}, {"tiers": TIERS, "episodes": 40, "repeats": 16}),
    "greedy": ({}, {"tiers": [*TIERS, 5], "probe": True}),
    "generators": ({}, {"tiers": "hard", "generator": ["wilson", "prim"]}),
}
CONTRASTS = [
    ("traces", "routes"),
    ("traces", "other-traces"),
    ("other-traces", "routes"),
    ("short-grpo", "short"),
    ("short-grpo", "traces"),
    ("format-grpo", "format"),
]


def play(asked, kind):
    torch.set_num_threads(1)
    options, keywords = PLAYS[kind]
    agents = [
        {"spec": f"hf:{arms.folder(asked.out, arm, seed)}", "name": f"{arm}-{seed}", "group": arm}
        | options
        for arm in arms.ROWS
        for seed in asked.seeds
    ]
    out = asked.out / asked.split / kind
    gridnav.compare(agents, split=asked.split, out=out, quiet=True, **keywords)


def cells(results, kind="compare", *, grouped=True):
    """The rows of results, by agent and then by tier or depth."""
    found = {}
    for one in results.rows(kind, grouped=grouped):
        found.setdefault(one["agent"], {})[one["depth" if kind == "probe" else "tier"]] = one
    return found


def main_table(asked, greedy):
    head("Success", "Training", "CPU seconds", *TIERS, "Optimal on hard", "Hard, by seed")
    means, seeds = cells(greedy), cells(greedy, grouped=False)
    for arm, title in arms.ROWS.items():
        seconds = statistics.fmean(arms.cpu_seconds(asked.out, arm, one) for one in asked.seeds)
        hard = (seeds[f"{arm}-{seed}"]["hard"]["reached_goal"] for seed in asked.seeds)
        row(
            *(title, round(seconds)),
            *(interval(means[arm][tier], "reached_goal") for tier in TIERS),
            interval(means[arm]["hard"], "optimal"),
            ", ".join(f"{one:.2f}" for one in hard),
        )


def twins_table(asked, greedy):
    means, seeds = cells(greedy, "probe"), cells(greedy, "probe", grouped=False)
    depths = list(means["traces"])
    head("Twins", "Training", *(f"Depth {depth}" for depth in depths), "Horizon, by seed")
    for arm, title in arms.ROWS.items():
        horizons = (horizon(seeds[f"{arm}-{seed}"][depths[0]]) for seed in asked.seeds)
        shares = (interval(means[arm][depth], "both_right") for depth in depths)
        row(title, *shares, ", ".join(horizons))


def contrasts_table(results, metric):
    head(f"Differences in {metric}", "Difference", *TIERS)
    found = results.differences(metric).set_index(["first", "second", "tier"]).to_dict("index")
    for first, second in CONTRASTS:
        texts = []
        for tier in TIERS:
            sign = 1 if (first, second, tier) in found else -1
            one = found[*(first, second)[::sign], tier]
            low, high = sorted(sign * one[f"difference_{end}"] for end in ("low", "high"))
            mean = sign * one["difference"]
            texts.append(f"{mean:+z.2f} [{low:+z.2f}, {high:+z.2f}], p = {one['p']:.2g}")
        row(f"{arms.ROWS[first]} \N{MINUS SIGN} {arms.ROWS[second]}", *texts)


def sampling_table(sampled):
    head("pass@1 / pass@16", "Training", *TIERS, "Optimal on easy", "Turns on easy")
    means = cells(sampled)
    for arm, title in arms.ROWS.items():
        found, easy = (means[arm][tier] for tier in TIERS), means[arm]["easy"]
        rates = (f"{one['pass@1']:.2f} / {one['pass@16']:.2f}" for one in found)
        row(title, *rates, f"{easy['optimal']:.2f}", f"{easy['turns']:.0f}")


def traces_table(greedy):
    kinds = [(valid, right) for valid in (True, False) for right in (True, False)]
    titles = (
        f"{'Valid' if valid else 'Wrong'} trace, {'shortest' if right else 'other'} route"
        for valid, right in kinds
    )
    head("Traces on the three tiers", "Training", *titles)
    for arm, title in arms.ROWS.items():
        found = [
            (llm_adapter.trace_fault(one.maze, reply(one)) is None, one.metrics["optimal"] == 1)
            for tier in TIERS
            for one in greedy.trajectories(arm, tier)
        ]
        row(title, *(f"{found.count(kind):,}" for kind in kinds))


def reply(trajectory):
    return next(one["content"] for one in trajectory.transcript if one["role"] == "assistant")


def other_mazes_table(greedy, generators):
    names = PLAYS["generators"][1]["generator"]
    head("Success on other mazes", "Training", "5x5", *(f"Hard, `{name}`" for name in names))
    means, others = cells(greedy), generators.rows(grouped=True)
    others = {(one["agent"], one["generator"]): one for one in others}
    for arm, title in arms.ROWS.items():
        found = [means[arm]["5x5"], *(others[arm, name] for name in names)]
        row(title, *(interval(one, "reached_goal") for one in found))


def main(asked):
    context = multiprocessing.get_context("spawn")
    with ProcessPoolExecutor(asked.jobs, context) as pool:
        last_stages = arms.STAGES.keys() - {earlier for _, earlier in arms.STAGES.values()}
        chains = [(stage, seed) for seed in asked.seeds for stage in sorted(last_stages)]
        for job in [pool.submit(arms.train, asked.out, *chain) for chain in chains]:
            job.result()
        for job in [pool.submit(play, asked, kind) for kind in PLAYS]:
            job.result()
    print_tables(asked)


def print_tables(asked):
    sampled, greedy, generators = (
        gridnav.Results.load(asked.out / asked.split / kind) for kind in PLAYS
    )
    main_table(asked, greedy)
    twins_table(asked, greedy)
    contrasts_table(greedy, "reached_goal")
    sampling_table(sampled)
    contrasts_table(sampled, "pass@16")
    traces_table(greedy)
    other_mazes_table(greedy, generators)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--split", default="test")
    parser.add_argument("--seeds", type=int, nargs="+", default=[0, 1, 2])
    parser.add_argument("--jobs", type=int, default=2, help="processes, each on one core")
    main(parser.parse_args())
