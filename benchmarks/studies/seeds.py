"""Train each PPO and DQN preset, and the controls of `ppo-sparse`, from seeds that are new.

    python -m benchmarks.studies.seeds DIR [RECIPE...]    # all that has no result yet
    python -m benchmarks.studies.seeds                    # only print and draw

Each run plays the test split, and leaves a row in benchmarks/results/seeds.csv. The training runs
are in DIR, and a stopped one resumes.
"""

import shlex
import sys
from pathlib import Path

import pandas as pd
import torch
from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

import gridnav
from benchmarks.markdown_tables import head, row
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.weights_format import read_description, training_run

RESULTS = Path(__file__).parents[1] / "results" / "seeds.csv"
FIGURE = Path(__file__).parents[2] / "docs" / "images" / "search-controls.png"
FIRST_SEED = 1001  # no seed from here on was used to develop a recipe
PRESETS = {"ppo-sparse": 20, "ppo": 5, "dqn": 5, "ppo-team": 3, "ppo-explorer": 3}
PRESETS |= {"ppo-cnn": 3, "ppo-conv": 3, "dqn-conv": 3}
# What each control changes in the [network] of ppo-sparse.
PRIORS = {
    "no-symmetry": {"symmetric": False},
    "no-quiet": {"quiet": False},
    "no-latch": {"latching": False},
    "no-gate": {"gated": False},
    "diagonals": {"diagonals": True},
}
CONTROLS = {
    "not-shared": {"shared": False},
    "narrow-not-shared": {"shared": False, "width": 8},
    **PRIORS,
    "no-symmetry-no-quiet": PRIORS["no-symmetry"] | PRIORS["no-quiet"],
    "gate-and-latch": PRIORS["no-symmetry"] | PRIORS["no-quiet"] | PRIORS["diagonals"],
    "no-recurrence": {"recurrent": False},
    "no-priors": {key: value for one in PRIORS.values() for key, value in one.items()},
}
SEEDS = PRESETS | dict.fromkeys([*CONTROLS, "stock-cnn"], 5) | {"narrow-not-shared": 20}
GENERATORS = ("backtracker", "wilson", "prim", "rooms", "scatter")


def config_of(recipe, seed):
    values = gridnav.read_config(recipe if recipe in PRESETS else "ppo-sparse") | {"seed": seed}
    values["network"] |= CONTROLS.get(recipe, {})
    if recipe == "stock-cnn":  # with the optimiser and the learning rate of its own preset
        cnn = gridnav.read_config("ppo-cnn")
        values |= {"network": cnn["network"], "optimizer": "adam"}
        (_, first), (_, last) = cnn["rllib"]["lr"]
        values["rllib"] |= {"lr": [[0, first], [values["steps"], last]], "vf_loss_coeff": 1}
    return TrainingConfig.parse(values)


def tests_of(recipe):
    """Each task, by its column. A task is played only if the one before was half solved."""
    if recipe == "ppo-team":
        return {"hard": ("hard", 200, {"num_agents": 4}), "32 agents": (16, 20, {"num_agents": 32})}
    if recipe == "ppo-explorer":
        return {"hard": ("hard", 500, {"view": "local"})}
    if recipe.endswith("cnn"):
        return {"hard": ("hard", 500, {})}
    if recipe in PRESETS and recipe != "ppo-sparse":
        return {"hard": ("hard", 500, {}), "32x32": (32, 20 if "conv" in recipe else 100, {})}
    mixed, is_control = {"generator": GENERATORS}, recipe != "ppo-sparse"
    return {
        "hard": ("hard", 500, mixed),
        "32x32": (32, 25 if is_control else 100, mixed),
        "128x128": (128, 3, mixed),
    }


def measured(recipe, folder, history):
    """A row of the results, for the weights in a folder."""
    policy, last = gridnav.make_policy(f"rllib:{folder}"), history[-1]
    found = {"steps": last.steps, "cpu_seconds": last.cpu_seconds}
    found["val_curve"] = " ".join(f"{one.mean('reached_goal'):.2f}" for one in history)
    if recipe in ("ppo", "dqn"):
        found["wall_cost"] = policy.network.cost(torch.ones(1)).exp().item()
    for name, (tier, episodes, options) in tests_of(recipe).items():
        limit = {"max_turns": 2000} if tier == 128 else {}  # a policy in a loop takes them all
        task = gridnav.MazeTask(tier, episodes=episodes, **options, **limit)
        summary = gridnav.evaluate(policy, task).summary()
        found |= {name: summary["reached_goal"], f"{name} efficiency": summary["path_efficiency"]}
        if found[name] < 0.5:
            break
    return found


def train_and_play(out, recipe, seed):
    from gridnav_baselines.ray_start import start_ray
    from gridnav_baselines.training import train

    if seed == "shipped":
        folder = gridnav.shipped_folder(recipe)
        return measured(recipe, folder, read_description(folder).history)
    start_ray("local")
    run = training_run(out / f"{recipe}-{seed}")
    command = shlex.join(["python", "-m", __spec__.name, *sys.argv[1:]])
    best = train(config_of(recipe, int(seed)), run.folder, resume=run.exists(), command=command)
    return measured(recipe, best, read_description(run.checkpoints()[-1]).history)


def stored():
    if not RESULTS.exists():
        return pd.DataFrame(columns=["recipe", "seed"])
    return pd.read_csv(RESULTS, dtype={"seed": str})


def fill_in(out, recipes):
    torch.set_num_threads(1)
    for recipe in recipes:
        seeds = [str(FIRST_SEED + number) for number in range(SEEDS[recipe])]
        for seed in ["shipped"] * (recipe in PRESETS and recipe != "ppo-cnn") + seeds:
            if stored().query("recipe == @recipe and seed == @seed").empty:
                new = {"recipe": recipe, "seed": seed} | train_and_play(out, recipe, seed)
                table = pd.DataFrame([*stored().to_dict("records"), new]).round(3)
                gridnav.write_atomically(RESULTS, table.to_csv(index=False))


def spread(values):
    """The lowest and the highest value, or each of a few."""
    if len(values) > 5:
        return f"{values.min():.3f} to {values.max():.3f}"
    return ", ".join("-" if pd.isna(one) else f"{one:.2f}" for one in values)


def show(table):
    new, shipped = (table[(table.seed == "shipped") == one] for one in (False, True))
    head("Presets", "Preset", "Seeds", "CPU seconds", "Test", "Shipped weights", "New seeds")
    for recipe in filter(set(new.recipe).__contains__, PRESETS):
        runs, ours = new[new.recipe == recipe], shipped[shipped.recipe == recipe]
        for test in [*tests_of(recipe), *["hard efficiency"] * (recipe == "ppo-explorer")]:
            before = f"`{recipe}`", len(runs), f"{runs.cpu_seconds.median():.0f}"
            row(*before, test, spread(ours[test]), spread(runs[test]))

    controls = [one for one in [*CONTROLS, "stock-cnn"] if one in set(new.recipe)]
    head("Controls", "Network", "Seeds that search", *tests_of("ppo-sparse"))
    figure = Figure(figsize=(11, 6), layout="constrained")
    panels = iter(figure.subplots(3, 5, sharex=True, sharey=True).flat)
    for recipe, axes in zip(["ppo-sparse", *controls], panels, strict=False):
        runs = new[new.recipe == recipe]
        passed = ((runs["hard"] >= 0.99) & (runs["32x32"] >= 0.95)).sum()
        cells = (spread(runs[test]) for test in tests_of("ppo-sparse"))
        row(f"`{recipe}`", f"{passed} of {len(runs)}", *cells)
        for curve in runs.val_curve:
            values = list(map(float, curve.split()))
            axes.plot(range(0, 100_000 * len(values), 100_000), values, color="C0", alpha=0.5)
        axes.set_title(recipe, fontsize=10)
        axes.set_ylim(-0.03, 1.03)
        axes.xaxis.set_major_formatter(EngFormatter(sep=""))
        axes.spines[["top", "right"]].set_visible(False)
    for unused in panels:
        unused.remove()
    figure.supxlabel("env steps")
    figure.supylabel("success on hard val mazes")
    figure.savefig(FIGURE, dpi=90)
    missing = [one for one, count in SEEDS.items() if (new.recipe == one).sum() < count]
    print("\nNot finished:", ", ".join(missing) or "none")


if __name__ == "__main__":
    if unknown := set(sys.argv[2:]) - set(SEEDS):
        sys.exit(f"unknown recipe {unknown.pop()}; choose from {', '.join(SEEDS)}")
    if sys.argv[1:]:
        fill_in(Path(sys.argv[1]), sys.argv[2:] or SEEDS)
    show(stored().sort_values("seed"))
