"""The config of an RLlib training run."""

from typing import Any, Literal

from pydantic import Field

import gridnav


class NetworkConfig(gridnav.Options):
    """`[network]`. `width` is channels or units, and `iterations` is for `conv` alone."""

    kind: Literal["planner", "conv", "cnn", "explorer", "team"] = "planner"
    width: int = Field(default=32, ge=1, le=1024)
    iterations: int = Field(default=24, ge=1, le=1000)


class ValidationConfig(gridnav.Options):
    """`[validation]`: greedy play on `val`, under the standard rules, picks the best checkpoint."""

    every: int = Field(default=4096, ge=1)
    episodes: int = Field(default=100, ge=1)
    tiers: tuple[str | int, ...] = ()  # the training sizes, if empty
    mazes: tuple[str, ...] = ()  # files to play instead


class TrainingConfig(gridnav.Options):
    """A preset. `env` holds the env's options, and `rllib` those of RLlib's `config.training`."""

    algorithm: Literal["ppo", "dqn"]
    seed: int = Field(default=0, ge=0)
    steps: int = Field(ge=1)
    num_envs: int = Field(default=64, ge=1)
    envs_per_maze: int = Field(default=1, ge=1)
    rollout_steps: int | None = Field(default=None, ge=1)
    env: dict[str, Any] = Field(default_factory=dict)
    network: NetworkConfig = NetworkConfig()
    validation: ValidationConfig = ValidationConfig()
    optimizer: Literal["adam", "muon"] = "adam"
    rllib: dict[str, Any] = Field(default_factory=dict)
    # These change where the work is done, and may differ when a run is resumed.
    env_runners: int = Field(default=0, ge=0)
    threads: int = Field(default=1, ge=1)
    device: Literal["auto", "cpu", "gpu"] = "auto"
