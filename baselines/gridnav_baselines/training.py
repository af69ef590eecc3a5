"""A training run, from top to bottom."""

import contextlib
import gc
import hashlib
import importlib.metadata
import json
import math
import platform
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from ray import tune

import gridnav
from gridnav_baselines import checkpoints
from gridnav_baselines.algorithm import ENV_NAME, rllib_config
from gridnav_baselines.config import RESOURCES, TrainingConfig
from gridnav_baselines.envs import make_training_env, training_setting
from gridnav_baselines.monitor import Monitor
from gridnav_baselines.network_policy import NetworkPolicy
from gridnav_baselines.networks import NETWORKS, build_network
from gridnav_baselines.ray_start import running_ray
from gridnav_baselines.standard_task import standard_tasks
from gridnav_baselines.weights_format import (
    FORMAT,
    Accepts,
    Description,
    Point,
    read_description,
    read_json,
)

_VAL_SCORES = ("reached_goal", "path_efficiency", "score")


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

    with _open_run(config, out, resume, command) as run, contextlib.ExitStack() as stack:
        saved = checkpoints.checkpoints(out)
        history = list(read_description(saved[-1]).history) if saved else []
        last = history[-1] if history else Point(steps=0, seconds=0, val={})
        steps = last.steps
        if steps >= config.steps:
            return checkpoints.best_checkpoint(out)
        began, cpu_began = time.monotonic() - last.seconds, time.process_time() - last.cpu_seconds
        monitor = stack.enter_context(Monitor(out, config.steps, history))
        stack.enter_context(running_ray(ray_address))
        tune.register_env(ENV_NAME, make_training_env)
        # A resumed run must not meet the same mazes again, nor a run the next seed's mazes.
        digest = hashlib.sha256(f"{config.seed} {steps}".encode()).digest()
        algorithm = rllib_config(config, shape, int.from_bytes(digest[:4]) >> 2).build_algo()
        stack.callback(algorithm.stop)
        if saved:
            algorithm.restore_from_path(str(saved[-1].resolve() / checkpoints.RLLIB_STATE))

        def checkpoint(episode_return: float | None) -> None:
            network.load_state_dict(_learned_weights(algorithm))
            rows = [gridnav.evaluate(policy, task).summary() for task in val_tasks]
            point = Point(
                steps=steps,
                seconds=round(time.monotonic() - began, 1),
                cpu_seconds=round(time.process_time() - cpu_began, 1),
                episode_return=episode_return,
                val={row["tier"]: {name: row[name] for name in _VAL_SCORES} for row in rows},
            )
            history.append(point)
            weights = {name: value.contiguous() for name, value in network.state_dict().items()}
            tensors = safetensors.torch.save(weights)
            description = Description(
                config=config,
                shape=shape,
                accepts=accepts,
                sha256=hashlib.sha256(tensors).hexdigest(),
                command=run["command"],
                versions=_versions(),
                history=tuple(history),
            )
            checkpoints.save_checkpoint(out, description, tensors, algorithm.save_to_path)
            monitor.validated(point)

        if not saved:
            checkpoint(None)  # the untrained network, as the curve's first point
        # RLlib makes objects fast, and each collection would walk all of torch's and Ray's too.
        gc.freeze()
        stack.callback(gc.unfreeze)
        while steps < config.steps:
            result = algorithm.train()
            steps = int(result["env_runners"]["num_env_steps_sampled_lifetime"])
            monitor.trained(steps, result)
            every = config.validation.every
            if steps >= config.steps or steps // every > history[-1].steps // every:
                mean = float(result["env_runners"].get("episode_return_mean", math.nan))
                checkpoint(mean if math.isfinite(mean) else None)
    return checkpoints.best_checkpoint(out)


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


def _versions() -> dict[str, str]:
    libraries = ("gridnav", "ray", "torch", "gymnasium", "numpy")
    versions = {name: importlib.metadata.version(name) for name in libraries}
    return {"python": platform.python_version(), **versions}


@contextlib.contextmanager
def _open_run(
    config: TrainingConfig, out: Path, resume: bool, command: str
) -> Iterator[dict[str, Any]]:
    """Be the only writer of a new run's folder, or with `resume` of this same run's."""
    path = out / checkpoints.RUN
    used = out.is_dir() and any(not entry.name.startswith(".") for entry in out.iterdir())
    if used and not path.exists():
        raise gridnav.GridnavError(f"{out} holds other files; give --out a new folder")
    with gridnav.lock_folder(out):
        run: dict[str, Any] = {"format": FORMAT, "command": command, "versions": _versions()}
        if path.exists():
            if not resume:
                raise gridnav.GridnavError(
                    f"{out} already holds a run; go on with --resume, or give --out a new folder"
                )
            run |= read_json(path)
            _check_same(TrainingConfig.parse(run.get("config", {}), source=str(path)), config, out)
        run["config"] = config.model_dump(mode="json")
        gridnav.write_atomically(path, json.dumps(run, indent=2) + "\n")
        yield run


def _check_same(stored: TrainingConfig, config: TrainingConfig, out: Path) -> None:
    old, new = (one.model_dump(exclude={"steps", *RESOURCES}) for one in (stored, config))
    for key in old:
        if old[key] != new[key]:
            raise gridnav.GridnavError(
                f"{out} was trained with {key} = {old[key]}, not {new[key]}; resume it with its "
                "own config, or give --out a new folder"
            )
