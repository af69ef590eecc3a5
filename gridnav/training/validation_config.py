"""A config's `[validation]` table, the mazes that it leaves for training, and the guard on test."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from pydantic import Field

import gridnav
from gridnav.config import Options
from gridnav.errors import GridnavError
from gridnav.maze.keywords import TwinKind


class _Twins(Options):
    depth: int = Field(ge=1)
    kind: TwinKind = "wall"
    tier: str | int = "hard"
    pairs: int = Field(default=50, ge=1)
    forks: int = Field(default=0, ge=0)


@dataclass(frozen=True, kw_only=True)
class TrainingData:
    """The training env's options, and the validation tasks."""

    env: dict[str, Any]
    val_tasks: list[gridnav.Task]
    uses_test: bool
    notices: tuple[str, ...] = ()


class ValidationConfig(Options):
    """The `[validation]` table of a training config, for any trainer.

    Attributes:
        every: The training steps between two validations.
        episodes: The episodes for each size.
        tiers: The sizes to play. The default is the training sizes.
        mazes: Files of mazes to play instead.
        twins: Twins to play too, each a table of `depth`, `kind`, `tier`, `pairs` and `forks`.

    Examples:
        >>> table = gridnav.ValidationConfig.parse({"twins": [{"kind": "goal", "depth": 16}]})
        >>> data = table.divide({}, lambda options: [gridnav.MazeTask("hard", **options)])
        >>> [len(task) for task in data.val_tasks]
        [200, 100]
    """

    every: int = Field(default=100, ge=1)
    episodes: int = Field(default=50, ge=1)
    tiers: tuple[str | int, ...] = ()
    mazes: tuple[str, ...] = ()
    twins: tuple[_Twins, ...] = ()

    def divide(
        self,
        env: Mapping[str, Any],
        tasks: Callable[[dict[str, Any]], list[gridnav.MazeTask]],
        *,
        allow_test: bool = False,
    ) -> TrainingData:
        """Choose the mazes to train on and those to validate on.

        Args:
            env: The options of the training env. Its own `mazes` are divided by `hold_out`.
            tasks: Makes the validation tasks from the options that replace those of `env`.
            allow_test: Whether layouts of the `test` split may be trained on.

        Returns:
            An object with the options to train with as `env`, and with `val_tasks`. Its `uses_test`
                says whether test layouts are trained on, and its `notices` are for the user.

        Raises:
            GridnavError: If `env` would train on the `test` split, and that is not allowed.
        """
        split = str(env.get("split")).strip().lower()
        # Sizes too small to be split are trained on whole, and so validated on whole.
        options: dict[str, Any] = {"split": "all" if split == "all" else "val", "mazes": self.mazes}
        options |= {"maze_sizes": self.tiers} if self.tiers else {}
        twins = self._twins_tasks(env)
        if not env.get("mazes"):
            if (uses_test := split in ("test", "all")) and not allow_test:
                raise GridnavError(
                    f'split = "{env["split"]}" trains on the test split; use "train", or add '
                    "--allow-test-split, and the weights will be marked as trained on test"
                )
            return TrainingData(
                env=dict(env),
                val_tasks=[*tasks(options), *twins],
                uses_test=uses_test,
                notices=("this trains on the val split, which validation plays",)
                * (split == "val"),
            )
        named = tasks(options) if self.mazes or self.tiers else []
        parts = gridnav.hold_out(
            gridnav.MazeTask(mazes=env["mazes"]).mazes,
            val=[maze for task in named for maze in task.mazes],
            allow_test=allow_test,
        )
        return TrainingData(
            env={**env, "mazes": list(parts.train)},
            val_tasks=[*(named or tasks(options | {"mazes": parts.val})), *twins],
            uses_test=parts.uses_test,
            notices=parts.notices,
        )

    def _twins_tasks(self, env: Mapping[str, Any]) -> list[gridnav.TwinsTask]:
        if self.twins and (env.get("view", "full") != "full" or env.get("num_agents", 1) != 1):
            raise GridnavError("validation.twins needs one agent with the full view")
        moves = env.get("moves", "tile")
        tasks = [
            gridnav.TwinsTask(**one.model_dump(), split="val", moves=moves) for one in self.twins
        ]
        if len({task.tier for task in tasks}) < len(tasks):
            raise GridnavError("validation.twins names the same twins twice")
        return tasks
