"""The time to reach 0.99 on hard, for gridnav's RLlib trainer and for Stable-Baselines3's PPO.

    pip install stable-baselines3==2.9.2
    python -m benchmarks.speed.rl_versus_sb3 [PRESET...]

Both get a preset's network, env, optimiser and PPO settings, on one thread, in a fresh process.
Both stop at the first validation in which they solve 0.99 of 200 hard `val` mazes.
"""

import gc
import json
import statistics
import sys
import time

import numpy as np
import psutil
import torch

import gridnav
from benchmarks.processes import measure
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.network_policy import NetworkPolicy
from gridnav_baselines.networks import build_network
from gridnav_baselines.read_vector import ReadVector
from gridnav_baselines.weights_format import Accepts

SHAPE = (13, 13)
STEPS_BETWEEN_VALIDATIONS = {"ppo": 1024, "ppo-sparse": 20_000}
SEEDS = range(5)
LEFT_OUT = ("ppo-sparse", "rllib-stock")


def rllib(config):
    """Yields the steps so far and the weights, after each `train()`."""
    from ray import tune

    from gridnav_baselines.algorithm import ENV_NAME, rllib_config
    from gridnav_baselines.envs import make_training_env
    from gridnav_baselines.ray_start import start_ray

    start_ray("local")
    tune.register_env(ENV_NAME, make_training_env)
    algorithm = rllib_config(config, SHAPE, config.seed).build_algo()
    gc.freeze()  # as the trainer does
    steps = 0
    while True:
        yield steps, algorithm.env_runner.module.network
        steps = int(algorithm.train()["env_runners"]["num_env_steps_sampled_lifetime"])


def rllib_stock(config):
    """The same, with RLlib's own env runner and connectors."""
    from gridnav_baselines import algorithm

    algorithm.use_arrays = lambda _: None
    return rllib(config)


def sb3(config):
    """The same, after each update."""
    from benchmarks.speed.sb3_ppo import make_ppo

    model = make_ppo(config, SHAPE)
    while True:
        yield model.num_timesteps, model.policy.network
        model.learn(1, reset_num_timesteps=False)


TRAINERS = {"rllib": rllib, "rllib-stock": rllib_stock, "sb3": sb3}


def cpu_seconds():
    """Of this process and of Ray's."""
    ours = psutil.Process()
    return sum(sum(one.cpu_times()[:4]) for one in [ours, *ours.children(recursive=True)])


def count_time(owner, name, totals, key):
    """Have a method add its CPU seconds to `totals[key]`."""
    method = getattr(owner, name)

    def timed(*arguments, **options):
        began = time.process_time()
        result = method(*arguments, **options)
        totals[key] += time.process_time() - began
        return result

    setattr(owner, name, timed)


def run(trainer, preset, seed):
    torch.set_num_threads(1)
    every = STEPS_BETWEEN_VALIDATIONS[preset]
    values = gridnav.read_config(preset) | {"seed": seed, "validation": {"every": every}}
    config = TrainingConfig.parse(values)
    training = TRAINERS[trainer](config)
    steps, network = next(training)
    result = {"start_cpu": cpu_seconds(), "cpu": 0.0, "wall": 0.0, "success": 0.0}
    result["start_wall"] = time.time() - psutil.Process().create_time()
    result |= {"cpu_network": 0.0, "cpu_env": 0.0}
    count_time(type(network), "forward", result, "cpu_network")
    count_time(torch.Tensor, "backward", result, "cpu_network")
    count_time(ReadVector, "step", result, "cpu_env")
    count_time(ReadVector, "reset", result, "cpu_env")
    player = build_network(config.network, SHAPE)
    policy = NetworkPolicy(player, SHAPE, Accepts(views=("full",), moves=("tile",)), {})
    task = gridnav.MazeTask("hard", episodes=200, split="val")
    while result["success"] < 0.99 and steps < config.steps:
        began, cpu_began, due = time.perf_counter(), cpu_seconds(), (steps // every + 1) * every
        while steps < due:
            steps, network = next(training)
        result["wall"] += time.perf_counter() - began
        result["cpu"] += cpu_seconds() - cpu_began
        player.load_state_dict(network.state_dict())
        before = dict(result)  # validation is not counted
        success = gridnav.evaluate(policy, task).summary()["reached_goal"]
        result |= before | {"success": success}
    print(json.dumps(result | {"steps": steps}))


def main(presets):
    for preset in presets:
        results = {trainer: [] for trainer in TRAINERS if (preset, trainer) != LEFT_OUT}
        for seed in SEEDS:
            for trainer, found in results.items():
                took = measure(
                    sys.executable, "-m", __spec__.name, "--run", trainer, preset, str(seed)
                )
                found.append(took.result)
                print(
                    preset,
                    trainer,
                    seed,
                    {k: round(v, 2) for k, v in took.result.items()},
                    flush=True,
                )
        for trainer, found in results.items():
            medians = {key: statistics.median(one[key] for one in found) for key in found[0]}
            rate = np.sum([one["steps"] for one in found]) / np.sum([one["cpu"] for one in found])
            shown = ", ".join(f"{key} {value:,.2f}" for key, value in medians.items())
            print(f"{preset}, {trainer}, medians: {shown}; {rate:,.0f} steps a CPU second")


if __name__ == "__main__":
    if sys.argv[1:2] == ["--run"]:
        run(sys.argv[2], sys.argv[3], int(sys.argv[4]))
    else:
        main(sys.argv[1:] or STEPS_BETWEEN_VALIDATIONS)
