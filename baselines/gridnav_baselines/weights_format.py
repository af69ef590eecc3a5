"""The lasting format of trained weights: a JSON description beside safetensors. No pickle."""

import hashlib
from pathlib import Path
from typing import Literal

from pydantic import Field

import gridnav
from gridnav_baselines.config import TrainingConfig

DESCRIPTION, TENSORS = "weights.json", "weights.safetensors"


class Accepts(gridnav.Options):
    """What weights can play. `largest_shape` is in positions, and None for any size."""

    views: tuple[str, ...]
    moves: tuple[str, ...]
    largest_shape: tuple[int, int] | None = None

    def check(self, setting: gridnav.Setting) -> None:
        """Raise unless the setting is accepted."""
        if setting.view not in self.views:
            raise gridnav.GridnavError(
                f"its weights are for the {' or '.join(self.views)} view, not {setting.view}"
            )
        if setting.moves not in self.moves:
            raise gridnav.GridnavError(
                f"its weights are for {' or '.join(self.moves)} moves, not {setting.moves} moves"
            )
        if largest := self.largest_shape:
            for height, width in sorted(setting.shapes):
                if height > largest[0] or width > largest[1]:
                    raise gridnav.GridnavError(
                        f"its weights read mazes of at most {largest[0]}x{largest[1]} "
                        f"{setting.moves}s, not {height}x{width}"
                    )


class Description(gridnav.Options):
    """`weights.json`. The last point of `history` is these weights' own."""

    format: Literal[1] = 1
    config: TrainingConfig
    shape: tuple[int, int]
    accepts: Accepts
    sha256: str
    trained_on_test: bool = False
    command: str
    versions: dict[str, str]
    history: tuple[gridnav.Validation, ...] = Field(min_length=1)


def training_run(folder: Path) -> gridnav.TrainingRun:
    """The run of `gridnav train ppo` or `dqn` in a folder."""
    return gridnav.TrainingRun(folder, DESCRIPTION)


def read_description(checkpoint: Path) -> Description:
    """The description of the weights in a checkpoint's folder."""
    fields = training_run(checkpoint).read(checkpoint)
    return Description.parse(fields, source=str(checkpoint / DESCRIPTION))


def read_tensors(folder: Path, description: Description) -> bytes:
    """The bytes of the safetensors file, if they are those that were saved."""
    path = folder / TENSORS
    try:
        content = path.read_bytes()
    except OSError as error:
        raise gridnav.GridnavError(f"can't read {path}: {error.strerror}") from None
    if hashlib.sha256(content).hexdigest() != description.sha256:
        raise gridnav.GridnavError(
            f"{path} is truncated, damaged or from another checkpoint: its digest is not the one "
            f"in {DESCRIPTION}"
        )
    return content
