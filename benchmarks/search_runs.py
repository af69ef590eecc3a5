"""Trains `ppo-sparse` and its controls in three seeds each, for docs/learned-search.md.

    python benchmarks/search_runs.py DIR [NAME...]

A run goes to DIR/NAME-SEED. Finished runs are skipped, and a stopped one is resumed.
"""

import sys
from pathlib import Path

from processes import measure

import gridnav
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.ray_start import start_ray
from gridnav_baselines.weights_format import training_run

SEEDS = (0, 1, 2)
SCRIPT = Path(__file__).parents[1] / "baselines" / "train_ppo.py"
# What each control changes in the preset's [network].
PRIORS = {
    "no-recurrence": {"recurrent": False},
    "no-latch": {"latching": False},
    "no-quiet": {"quiet": False},
    "no-gate": {"gated": False},
    "no-symmetry": {"symmetric": False},
    "diagonals": {"diagonals": True},
}
PRIORS["no-priors"] = {
    key: value for one in list(PRIORS.values())[1:] for key, value in one.items()
}
NAMES = ("ppo-sparse", "stock-cnn", *PRIORS)


def control(name, seed):
    values = gridnav.read_config("ppo-sparse") | {"seed": seed}
    if name == "stock-cnn":  # with the optimiser and the learning rate of its own preset
        cnn = gridnav.read_config("ppo-cnn")
        values |= {"network": cnn["network"], "optimizer": "adam"}
        (_, first), (_, last) = cnn["rllib"]["lr"]
        values["rllib"]["lr"] = [[0, first], [values["steps"], last]]
    else:
        values["network"] |= PRIORS[name]
    return TrainingConfig.parse(values)


def main(folder, names):
    for seed in SEEDS:
        for name in names:
            out = folder / f"{name}-{seed}"
            resume = training_run(out).exists()
            if name == "ppo-sparse":
                flags = ["--config", name, "--seed", str(seed), "--out", out]
                took = measure(sys.executable, SCRIPT, *flags, *["--resume"] * resume)
                print(f"{out}: {took.seconds:.0f} s by the clock, {took.cpu_seconds:.0f} CPU s")
            else:
                from gridnav_baselines.training import train

                start_ray("local")
                print(train(control(name, seed), out, resume=resume), flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2:] or NAMES)
