"""A fine-tuning run's folder. A checkpoint is a PEFT adapter with a description beside it."""

import json
import os
import shutil
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

import gridnav

RUN, CHECKPOINTS, DESCRIPTION = "training.json", "checkpoints", "tuning.json"
SHIPPED = Path(__file__).parents[1] / "weights" / "llm-tuned"


class Point(gridnav.Options):
    """One validation. `val` holds each tier's scores."""

    steps: int
    seconds: float
    cpu_seconds: float
    val: dict[str, dict[str, float]] = Field(min_length=1)


class Description(gridnav.Options):
    """`tuning.json`. `agent` holds the options that the adapter was trained with."""

    format: Literal[1] = 1
    agent: dict[str, Any]
    config: dict[str, Any]
    command: str
    versions: dict[str, str]
    history: tuple[Point, ...] = Field(min_length=1)

    @classmethod
    def read(cls, checkpoint: Path) -> "Description":
        path = checkpoint / DESCRIPTION
        return cls.parse(read_json(path), source=str(path))

    def merit(self) -> tuple[float, int]:
        """The best checkpoint has the highest score on `val`; of equals, it is the later."""
        last = self.history[-1]
        return round(sum(scores.get("score", 0) for scores in last.val.values()), 9), last.steps


def read_json(path: Path) -> dict[str, Any]:
    """The object in a file of ours."""
    try:
        return dict(json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError) as error:
        raise gridnav.GridnavError(f"{path} can't be read: {error}") from None


def checkpoints(run: Path) -> list[Path]:
    """A run's whole checkpoints, oldest first."""
    return sorted((run / CHECKPOINTS).glob("step-*"))


def best_checkpoint(run: Path) -> Path:
    """The checkpoint that did best on `val`."""
    found = checkpoints(run)
    if not found:
        raise gridnav.GridnavError(f"{run} has no checkpoint yet; go on training it with --resume")
    if not (found[-1] / "adapter_config.json").is_file():
        raise gridnav.GridnavError(f"{run} holds no adapter; play an RLlib run as rllib:PATH")
    return max(found, key=lambda folder: Description.read(folder).merit())


def find_checkpoint(source: str) -> Path | None:
    """A run's best checkpoint, or the checkpoint itself. None for any other model."""
    folder = os.path.expanduser(source)  # noqa: PTH111  (unlike Path's, these never raise)
    if not os.path.isdir(folder):  # noqa: PTH112
        return None
    if Path(folder, RUN).is_file():
        return best_checkpoint(Path(folder))
    return Path(folder) if Path(folder, DESCRIPTION).is_file() else None


def with_trained_options(checkpoint: Path, given: Mapping[str, Any]) -> dict[str, Any]:
    """The agent's options in training, but for those given. Another strategy drops them all."""
    trained = Description.read(checkpoint).agent
    strategy = trained.get("strategy", "basic")
    if str(given.get("strategy", strategy)).strip().lower() != strategy:
        return dict(given)
    options = {**trained, **given}
    if isinstance(given.get("prompts"), dict):
        options["prompts"] = trained.get("prompts", {}) | given["prompts"]
    return options


def scratch_folder(run: Path) -> Path:
    """Where the trainer writes a checkpoint before it is whole."""
    return run / ".partial"


def keep_checkpoint(run: Path, written: Path, description: Description) -> None:
    """Add what the trainer wrote, whole or not at all, and then keep only it and the best."""
    (written / DESCRIPTION).write_text(description.model_dump_json(indent=1) + "\n")
    for path in filter(Path.is_file, written.rglob("*")):
        with path.open("rb+") as file:
            os.fsync(file.fileno())
    (run / CHECKPOINTS).mkdir(exist_ok=True)
    folder = written.rename(run / CHECKPOINTS / f"step-{description.history[-1].steps:012d}")
    for old in set(checkpoints(run)) - {folder, best_checkpoint(run)}:
        shutil.rmtree(old.rename(written))  # renamed first, so that none is seen half deleted
