"""A training run, from top to bottom."""

import contextlib
import gc
import hashlib
import math
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from ray import tune

import gridnav
from gridnav_baselines.algorithm import ENV_NAME, rllib_config
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.envs import make_training_env, training_setting
from gridnav_baselines.network_policy import NetworkPolicy
from gridnav_baselines.networks import NETWORKS, build_network
from gridnav_baselines.ray_start import running_ray
from gridnav_baselines.standard_task import standard_tasks
from gridnav_baselines.weights_format import TENSORS, Accepts, Description, training_run

_RLLIB_STATE = "rllib"
_LIBRARIES = ("gridnav", "ray", "torch", "gymnasium", "numpy")


def train(
    config: TrainingConfig,
    out: Path,
    *,
    resume: bool = False,
    ray_address: str | None = None,
    command: str = "",
) -> Path:
    """Train, validate and checkpoint until the config's steps are done. Returns the best."""
    setting = training_setting(config.network.kind, config.env)
    (shape,) = setting.shapes
    rllib_config(config, shape, 0)
    val_tasks = _validation_tasks(config)
    network = build_network(config.network, shape)
    policy = NetworkPolicy(network, shape, accepts := _accepts(config, setting), {})
    for task in val_tasks:
        policy.check(task.setting)
    torch.set_num_threads(config.threads)

    run = training_run(out)
    with contextlib.ExitStack() as stack:
        opened = run.open(config, resume=resume, command=command, libraries=_LIBRARIES)
        steps = stack.enter_context(opened)
        if steps >= config.steps:
            return run.best()
        stack.enter_context(running_ray(ray_address))
        tune.register_env(ENV_NAME, make_training_env)
        # A resumed run must not meet the same mazes again, nor a run the next seed's mazes.
        digest = hashlib.sha256(f"{config.seed} {steps}".encode()).digest()
        algorithm = rllib_config(config, shape, int.from_bytes(digest[:4]) >> 2).build_algo()
        stack.callback(algorithm.stop)

        def checkpoint(episode_return: float | None) -> None:
            network.load_state_dict(_learned_weights(algorithm))
            run.validate(policy, val_tasks, steps, episode_return=episode_return)
            algorithm.save_to_path(run.scratch.resolve() / _RLLIB_STATE)
            tensors = safetensors.torch.save(network.state_dict())
            (run.scratch / TENSORS).write_bytes(tensors)
            description = Description(
                config=config,
                shape=shape,
                accepts=accepts,
                sha256=hashlib.sha256(tensors).hexdigest(),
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
    kind = NETWORKS[config.network.kind]
    return Accepts(
        views=tuple(sorted({setting.view, *kind.views})),
        moves=tuple(sorted({setting.moves, *kind.moves})),
        largest_shape=None if kind.any_size else max(setting.shapes),
    )


def _validation_tasks(config: TrainingConfig) -> list[gridnav.MazeTask]:
    validation = config.validation
    # Sizes too small to be split are trained on whole, and so validated on whole.
    overrides: dict[str, Any] = {"split": "all" if config.env.get("split") == "all" else "val"}
    if validation.tiers or validation.mazes:
        overrides["mazes"] = validation.mazes
    if validation.tiers:
        overrides["maze_sizes"] = validation.tiers
    team = NETWORKS[config.network.kind].team_aware
    return standard_tasks(config.env, overrides, validation.episodes, team=team)
