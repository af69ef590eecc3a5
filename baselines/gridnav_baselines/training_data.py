"""The mazes that a run trains on and validates on."""

from typing import Any

import gridnav
from gridnav_baselines.config import TrainingConfig
from gridnav_baselines.networks import network_class
from gridnav_baselines.standard_task import standard_tasks


def training_data(config: TrainingConfig, *, allow_test: bool) -> Any:
    """Raises if the config would train on the test split, unless that is allowed."""
    team = network_class(config.network.kind).team_aware
    if team and config.validation.twins:
        raise gridnav.GridnavError("validation.twins needs one agent with the full view")

    def tasks(overrides: dict[str, Any]) -> list[gridnav.MazeTask]:
        return standard_tasks(config.env, overrides, config.validation.episodes, team=team)

    return config.validation.divide(config.env, tasks, allow_test=allow_test)
