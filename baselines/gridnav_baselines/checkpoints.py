"""A training run's folder, and its checkpoints."""

import os
import shutil
from collections.abc import Callable
from pathlib import Path

import gridnav
from gridnav_baselines.weights_format import DESCRIPTION, TENSORS, Description, read_description

RUN, CHECKPOINTS, RLLIB_STATE = "training.json", "checkpoints", "rllib"


def checkpoints(run: Path) -> list[Path]:
    """A run's whole checkpoints, oldest first."""
    return sorted((run / CHECKPOINTS).glob("step-*"))


def best_checkpoint(run: Path) -> Path:
    """The checkpoint that did best on `val`."""
    found = checkpoints(run)
    if not found:
        raise gridnav.GridnavError(f"{run} has no checkpoint yet; go on training it with --resume")
    return max(found, key=lambda folder: read_description(folder).merit())


def save_checkpoint(
    run: Path, description: Description, tensors: bytes, save_state: Callable[[Path], object]
) -> None:
    """Add a checkpoint, whole or not at all, and then keep only it and the best."""
    folder = run / CHECKPOINTS / f"step-{description.history[-1].steps:012d}"
    scratch = folder.with_name(".partial")
    try:
        shutil.rmtree(scratch, ignore_errors=True)  # what a kill left
        scratch.mkdir(parents=True)
        save_state(scratch.resolve() / RLLIB_STATE)
        (scratch / TENSORS).write_bytes(tensors)
        (scratch / DESCRIPTION).write_text(description.model_dump_json(indent=1) + "\n")
        for path in filter(Path.is_file, scratch.rglob("*")):
            with path.open("rb+") as file:
                os.fsync(file.fileno())
        scratch.rename(folder)
        for old in set(checkpoints(run)) - {folder, best_checkpoint(run)}:
            shutil.rmtree(old.rename(scratch))  # renamed first, so that none is seen half deleted
    except OSError as error:
        shutil.rmtree(scratch, ignore_errors=True)
        raise gridnav.GridnavError(
            f"can't write a checkpoint in {run}: {error.strerror or error}. The earlier ones are "
            "kept, and --resume goes on from the last."
        ) from error
