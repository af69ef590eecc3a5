"""The agent specs of trained networks: the shipped ones, and `rllib:PATH`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

import gridnav
from gridnav_baselines.weights_format import (
    DESCRIPTION,
    TENSORS,
    read_description,
    read_tensors,
    training_run,
)

SHIPPED = Path(__file__).parent / "weights"
_MOST_ITERATIONS = 1_000_000
_RLLIB_MARKS = ("rllib_checkpoint.json", "class_and_ctor_args.pkl")


@dataclass(frozen=True, kw_only=True)
class Checkpoint:
    """A trained policy, and the env that trained it. `env` is None if that is not gridnav's."""

    policy: gridnav.Policy
    algorithm: str
    env: dict[str, Any] | None


class _ShippedOptions(gridnav.Options):
    iterations: int | None = Field(default=None, ge=1, le=_MOST_ITERATIONS)
    temperature: float | None = Field(default=None, ge=0)


class _Options(_ShippedOptions):
    module: str | None = None


def shipped(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """Weights that come with gridnav: `NAME[,iterations=N][,temperature=T]`."""
    if spec.target:
        raise gridnav.GridnavError(
            f"{spec.kind} is the shipped weights and takes no path; for your own, use rllib:PATH"
        )
    options = _ShippedOptions.parse(spec.options, source=spec.kind)
    return open_checkpoint(SHIPPED / spec.kind, **dict(options)).policy


def from_checkpoint(spec: gridnav.AgentSpec) -> gridnav.Policy:
    """`rllib:PATH[,module=ID][,iterations=N][,temperature=T]`."""
    if not spec.target:
        raise gridnav.GridnavError("name a training run's folder or a checkpoint, as rllib:PATH")
    options = _Options.parse(spec.options, source="rllib")
    return open_checkpoint(Path(spec.target), **dict(options)).policy


def open_checkpoint(
    path: Path,
    *,
    module: str | None = None,
    iterations: int | None = None,
    temperature: float | None = None,
) -> Checkpoint:
    """A run's best checkpoint, one checkpoint of ours, or one that plain RLlib saved."""
    path = path.expanduser()
    if path.is_file() and path.name in ("training.json", DESCRIPTION, TENSORS, *_RLLIB_MARKS):
        path = path.parent
    if not path.is_dir():
        raise gridnav.GridnavError(
            f"no checkpoint at {path}; give a training run's --out folder, or a checkpoint's folder"
        )
    if (run := training_run(path)).exists() or run.checkpoints():
        if any(path.glob("checkpoints/*/adapter_config.json")):
            raise gridnav.GridnavError(f"{path} holds a language model; play it as hf:PATH")
        path = run.best()
    if (path / DESCRIPTION).exists() or (path / TENSORS).exists():
        description = read_description(path)
        tensors = read_tensors(path, description)
        from gridnav_baselines.network_policy import NetworkPolicy

        policy = NetworkPolicy.from_weights(
            description, tensors, iterations=iterations, temperature=temperature
        )
        env = description.config.env
        return Checkpoint(policy=policy, algorithm=description.config.algorithm.upper(), env=env)
    if any((path / mark).exists() for mark in _RLLIB_MARKS):
        if iterations is not None:
            raise gridnav.GridnavError("iterations is for gridnav's own recurrent networks")
        if temperature:
            raise gridnav.GridnavError("temperature is for the checkpoints of gridnav train")
        from gridnav_baselines.native import NativePolicy

        native = NativePolicy(path, module)
        return Checkpoint(policy=native, algorithm=native.algorithm, env=native.env)
    inside = sorted(path.glob(f"*/{_RLLIB_MARKS[0]}")) or sorted(
        path.glob(f"*/*/{_RLLIB_MARKS[0]}")
    )
    hint = f"; one inside it is {inside[-1].parent}" if inside else ""
    raise gridnav.GridnavError(
        f"{path} is not a checkpoint: it has no {DESCRIPTION}, training.json or "
        f"{_RLLIB_MARKS[0]}{hint}"
    )
