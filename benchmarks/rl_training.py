"""The default trainings from nothing: their time by the wall clock, and their scores on test.

Also the share of PPO's training time that the env takes.
"""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

import gridnav
from gridnav.envs.vector import MazeVectorEnv
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.training import train
from gridnav_baselines.weights_format import read_description

SCRIPTS = Path(__file__).parents[1] / "baselines"
TIERS = {"easy": 500, "medium": 500, "hard": 500, "32": 20}


def from_nothing(algorithm, seed):
    with tempfile.TemporaryDirectory() as out:
        command = [sys.executable, SCRIPTS / f"train_{algorithm}.py", f"--seed={seed}"]
        began = time.perf_counter()
        subprocess.run([*command, "--out", out], check=True, capture_output=True)
        seconds = time.perf_counter() - began
        tasks = [gridnav.MazeTask(tier, episodes=count) for tier, count in TIERS.items()]
        rows = [gridnav.evaluate(f"rllib:{out}", task).summary() for task in tasks]
    scores = (
        f"{row['tier']} {row['reached_goal']:.3f}/{row['path_efficiency']:.3f}" for row in rows
    )
    print(f"{algorithm}, seed {seed}: {seconds:.0f} s; success/efficiency {', '.join(scores)}")


def env_share():
    step, spent = MazeVectorEnv.step, []

    def timed(env, actions):
        began = time.perf_counter()
        result = step(env, actions)
        spent.append(time.perf_counter() - began)
        return result

    MazeVectorEnv.step = timed
    config = gridnav.read_config("ppo")
    config["validation"] = {"every": config["steps"], "episodes": 1}  # next to no validation
    with tempfile.TemporaryDirectory() as out:
        first, last = read_description(train(TrainingConfig.parse(config), Path(out))).history
    seconds = last.seconds - first.seconds
    print(f"The env takes {sum(spent):.2f} s of PPO's {seconds:.1f} s: {sum(spent) / seconds:.1%}")


if __name__ == "__main__":
    for algorithm, seed in [("ppo", 0), ("ppo", 1), ("ppo", 2), ("dqn", 0)]:
        from_nothing(algorithm, seed)
    env_share()
