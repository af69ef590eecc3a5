"""The lasting format of trained weights: a JSON description beside safetensors. No pickle."""

import hashlib
import json
from pathlib import Path
from typing import Any

from pydantic import Field

import gridnav
from gridnav_baselines.config import TrainingConfig

FORMAT = 1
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


class Point(gridnav.Options):
    """One validation: a point of the learning curve. `val` holds means, by tier and by score."""

    steps: int
    seconds: float
    cpu_seconds: float = 0.0  # of the training process; unlike seconds, fair on a busy machine
    episode_return: float | None = None
    val: dict[str, dict[str, float]]

    def mean(self, score: str) -> float:
        """One score's mean over the tiers."""
        return sum(tier[score] for tier in self.val.values()) / len(self.val)


class Description(gridnav.Options):
    """`weights.json`. The last point of `history` is these weights' own."""

    format: int = FORMAT
    config: TrainingConfig
    shape: tuple[int, int]
    accepts: Accepts
    sha256: str
    command: str
    versions: dict[str, str]
    history: tuple[Point, ...] = Field(min_length=1)

    def merit(self) -> tuple[float, int]:
        """The better checkpoint has the higher mean score on `val`, or else is the later."""
        return round(self.history[-1].mean("score"), 9), self.history[-1].steps


def read_json(path: Path) -> dict[str, Any]:
    """A versioned JSON file of ours. Raises if it is damaged or of a newer format."""
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        newer = fields["format"] > FORMAT
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise gridnav.GridnavError(f"{path} is damaged, or is not gridnav's: {error}") from None
    if newer:
        raise gridnav.GridnavError(
            f"{path} has format {fields['format']}, and this gridnav reads up to {FORMAT}; "
            "upgrade gridnav to open it"
        )
    return fields


def read_description(folder: Path) -> Description:
    """The description of the weights in a checkpoint's folder."""
    return Description.parse(read_json(folder / DESCRIPTION), source=str(folder / DESCRIPTION))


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
