"""The config of an RLlib training run."""

from collections.abc import Mapping
from typing import Any, Literal

from pydantic import ConfigDict, Field, field_validator

import gridnav

_KINDS = ("planner", "conv", "cnn", "explorer", "team", "latch")


class NetworkConfig(gridnav.Options):
    """`[network]`. `width` is channels or units, and `iterations` is for `conv` alone."""

    kind: Literal["planner", "conv", "cnn", "explorer", "team"] = "planner"
    width: int = Field(default=32, ge=1, le=1024)
    iterations: int = Field(default=24, ge=1, le=1000)


class LatchConfig(gridnav.Options):
    """`[network]` of kind `latch`. All flags but `shared` are priors, which controls take away."""

    kind: Literal["latch"]
    width: int = Field(default=8, ge=8, le=1024, multiple_of=8)
    iterations: int = Field(default=24, ge=1, le=1000)
    recurrent: bool = True
    latching: bool = True
    quiet: bool = True
    gated: bool = True
    symmetric: bool = True
    diagonals: bool = False
    shared: bool = False  # whether the policy and the value are read from one recurrence


class OwnNetworkConfig(gridnav.Options):
    """`[network]` of kind `py:module:Class`. The other keys are the class's arguments."""

    model_config = ConfigDict(extra="allow")

    kind: str = Field(pattern=r"^py:[\w.]+:\w+$")


AnyNetworkConfig = NetworkConfig | LatchConfig | OwnNetworkConfig


def network_config(table: Mapping[str, Any]) -> AnyNetworkConfig:
    """A `[network]` table, checked by the rules of its kind."""
    kind = str(table.get("kind", "planner")).strip()
    if kind.startswith("py:") and kind.count(":") == 2:
        return OwnNetworkConfig.parse(table)
    if kind.lower() not in _KINDS:
        raise gridnav.GridnavError(
            f"kind is one of {', '.join(_KINDS)} or py:module:Class, not {kind!r:.80}"
        )
    return (LatchConfig if kind.lower() == "latch" else NetworkConfig).parse(table)


class ValidationConfig(gridnav.ValidationConfig):
    """`[validation]`: play on `val`, under the standard rules, picks the best checkpoint."""

    every: int = Field(default=4096, ge=1)
    episodes: int = Field(default=100, ge=1)


class TrainingConfig(gridnav.Options):
    """A preset. `env` holds the env's options, and `rllib` those of RLlib's `config.training`."""

    algorithm: Literal["ppo", "dqn"]
    seed: int = Field(default=0, ge=0)
    steps: int = Field(ge=1)
    num_envs: int = Field(default=64, ge=1)
    envs_per_maze: int = Field(default=1, ge=1)
    rollout_steps: int | None = Field(default=None, ge=1)
    env: dict[str, Any] = Field(default_factory=dict)
    network: AnyNetworkConfig = NetworkConfig()
    validation: ValidationConfig = ValidationConfig()
    optimizer: Literal["adam", "muon"] = "adam"
    temperature: float = Field(default=0, ge=0)  # of the trained policy's play, in validation too
    rllib: dict[str, Any] = Field(default_factory=dict)
    # These change where the work is done, and may differ when a run is resumed.
    env_runners: int = Field(default=0, ge=0)
    threads: int = Field(default=1, ge=1)
    device: Literal["auto", "cpu", "gpu"] = "auto"

    @field_validator("network", mode="before")
    @classmethod
    def _read_by_kind(cls, table: Any) -> Any:
        if isinstance(table, gridnav.Options):
            return table
        if not isinstance(table, Mapping):
            raise gridnav.GridnavError(f"it should be a table, not {table!r:.80}")
        return network_config(table)


def generates_test_mazes(env: Mapping[str, Any]) -> bool:
    """Whether an env with these options draws from the `test` split, which `all` includes."""
    return str(env.get("split")).strip().lower() in ("test", "all") and not env.get("mazes")
