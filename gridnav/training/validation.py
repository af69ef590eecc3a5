"""A point of a learning curve."""

from pydantic import Field

from gridnav.config import Options


class Validation(Options):
    """Scores on `val` after so many steps. `val` holds the means, by tier and by score.

    `cpu_seconds` is the training process's own, which unlike `seconds` is fair on a busy machine.
    """

    steps: int
    seconds: float
    cpu_seconds: float = 0.0
    episode_return: float | None = None
    val: dict[str, dict[str, float]] = Field(min_length=1)

    def mean(self, score: str) -> float:
        """One score's mean over the tiers."""
        return sum(tier[score] for tier in self.val.values()) / len(self.val)
