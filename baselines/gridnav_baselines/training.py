"""A training run, from top to bottom."""

import contextlib
import gc
import hashlib
import math
from pathlib import Path
from typing import Any

import click
import safetensors.torch
import torch
from ray import tune

import gridnav
from gridnav_baselines.algorithm import ENV_NAME, rllib_config
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.envs import make_training_env, training_setting
from gridnav_baselines.network_policy import NetworkPolicy
from gridnav_baselines.networks import build_network, network_class
from gridnav_baselines.ray_start import running_ray
from gridnav_baselines.training_data import training_data
from gridnav_baselines.weights_format import TENSORS, Accepts, Description, training_run

_RLLIB_STATE = "rllib"
_LIBRARIES = ("gridnav", "ray", "torch", "gymnasium", "numpy")


def train(
    config: TrainingConfig,
    out: Path,
    *,
    resume: bool = False,
    allow_test_split: bool = False,
    ray_address: str | None = None,
    command: str = "",
) -> Path:
    """Train, validate and checkpoint until the config's steps are done. Returns the best."""
    run = training_run(out)
    if resume and (saved := run.checkpoints()):
        # A run goes on as it began, and one whose checkpoints don't say began with no guard.
        allow_test_split |= run.read(saved[-1]).get("trained_on_test", True)
    data = training_data(config, allow_test=allow_test_split)
    for notice in data.notices:
        click.echo(f"Notice: {notice}.", err=True)
    sampled = config.model_copy(update={"env": data.env})
    setting = training_setting(config.network.kind, data.env)
    (shape,) = setting.shapes
    rllib_config(sampled, shape, 0)
    network = build_network(config.network, shape)
    accepts = _accepts(config, setting)
    policy = NetworkPolicy(network, shape, accepts, {}, temperature=config.temperature)
    for task in data.val_tasks:
        policy.check(task.setting)
    torch.set_num_threads(config.threads)

    with contextlib.ExitStack() as stack:
        opened = run.open(config, resume=resume, command=command, libraries=_LIBRARIES)
        steps = stack.enter_context(opened)
        if steps >= config.steps:
            return run.best()
        stack.enter_context(running_ray(ray_address))
        tune.register_env(ENV_NAME, make_training_env)
        # A resumed run must not meet the same mazes again, nor a run the next seed's mazes.
        digest = hashlib.sha256(f"{config.seed} {steps}".encode()).digest()
        algorithm = rllib_config(sampled, shape, int.from_bytes(digest[:4]) >> 2).build_algo()
        stack.callback(algorithm.stop)

        def checkpoint(episode_return: float | None) -> None:
            network.load_state_dict(_learned_weights(algorithm))
            run.validate(policy, data.val_tasks, steps, episode_return=episode_return)
            algorithm.save_to_path(run.scratch.resolve() / _RLLIB_STATE)
            tensors = safetensors.torch.save(
                {name: one.clone().contiguous() for name, one in network.state_dict().items()}
            )
            (run.scratch / TENSORS).write_bytes(tensors)
            description = Description(
                config=config,
                shape=shape,
                accepts=accepts,
                sha256=hashlib.sha256(tensors).hexdigest(),
                trained_on_test=data.uses_test,
                command=run.command,
                versions=run.versions,
                history=tuple(run.history),
            )
            run.keep(run.scratch, description)

        if saved := run.checkpoints():
            algorithm.restore_from_path(str(saved[-1].resolve() / _RLLIB_STATE))
        else:
            checkpoint(None)  # the untrained network, as the curve's first point
        # RLlib makes objects fast, and each collection would walk all of torch's and Ray's too.
        gc.freeze()
        stack.callback(gc.unfreeze)
        while steps < config.steps:
            result = algorithm.train()
            steps = int(result["env_runners"]["num_env_steps_sampled_lifetime"])
            mean = float(result["env_runners"].get("episode_return_mean", math.nan))
            run.trained(steps, {"train/episode_return": mean, **_learner_figures(result)})
            every = config.validation.every
            if steps >= config.steps or steps // every > run.history[-1].steps // every:
                checkpoint(mean if math.isfinite(mean) else None)
    return run.best()


def _learner_figures(result: dict[str, Any]) -> dict[str, Any]:
    return {
        f"learner/{name}": value
        for module, figures in result.get("learners", {}).items()
        for name, value in figures.items()
        if module != "__all_modules__" and not name.startswith("num_")
    }


def _learned_weights(algorithm: Any) -> dict[str, torch.Tensor]:
    (weights,) = algorithm.learner_group.get_weights().values()
    return {name.removeprefix("network."): torch.tensor(value) for name, value in weights.items()}


def _accepts(config: TrainingConfig, setting: gridnav.Setting) -> Accepts:
    kind = network_class(config.network.kind)
    return Accepts(
        views=tuple(sorted({setting.view, *kind.views})),
        moves=tuple(sorted({setting.moves, *kind.moves})),
        largest_shape=None if kind.any_size else max(setting.shapes),
    )
