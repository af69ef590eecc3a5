"""The mazes that a run trains on and validates on, and the guard on the test split."""

from dataclasses import dataclass
from typing import Any

import gridnav
from gridnav_baselines.config import TrainingConfig, generates_test_mazes
from gridnav_baselines.networks import network_class
from gridnav_baselines.standard_task import standard_tasks


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """The training env's options, and the validation tasks."""

    env: dict[str, Any]
    val_tasks: list[gridnav.MazeTask]
    uses_test: bool
    notices: tuple[str, ...] = ()


def training_data(config: TrainingConfig, *, allow_test: bool) -> TrainingData:
    """Raises if the config would train on the test split, unless that is allowed."""
    env, validation = config.env, config.validation
    if generates_test_mazes(env) and not allow_test:
        raise gridnav.GridnavError(
            f'split = "{env["split"]}" trains on the test split; use "train", or add '
            "--allow-test-split, and the weights will be marked as trained on test"
        )
    if not env.get("mazes"):
        tasks = _validation_tasks(config, validation.mazes)
        return TrainingData(env=env, val_tasks=tasks, uses_test=generates_test_mazes(env))
    named = validation.mazes or validation.tiers
    tasks = _validation_tasks(config, validation.mazes) if named else []
    parts = gridnav.hold_out(
        gridnav.MazeTask(mazes=env["mazes"]).mazes,
        val=[maze for task in tasks for maze in task.mazes],
        allow_test=allow_test,
    )
    return TrainingData(
        env=env | {"mazes": list(parts.train)},
        val_tasks=tasks or _validation_tasks(config, parts.val),
        uses_test=parts.uses_test,
        notices=parts.notices,
    )


def _validation_tasks(config: TrainingConfig, mazes: Any) -> list[gridnav.MazeTask]:
    # Sizes too small to be split are trained on whole, and so validated on whole.
    split = "all" if config.env.get("split") == "all" else "val"
    overrides: dict[str, Any] = {"split": split, "mazes": mazes}
    if config.validation.tiers:
        overrides["maze_sizes"] = config.validation.tiers
    team = network_class(config.network.kind).team_aware
    return standard_tasks(config.env, overrides, config.validation.episodes, team=team)
