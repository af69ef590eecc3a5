"""A point of a learning curve."""

from pydantic import Field

from gridnav.config import Options


class Validation(Options):
    """One point of a learning curve: the scores on the validation mazes after some training.

    Attributes:
        steps: The training steps so far.
        seconds: The wall-clock time so far.
        cpu_seconds: The training process's own CPU time, which is fairer on a busy machine.
        episode_return: The mean return of recent training episodes, or None.
        val: The mean scores, by tier and then by metric.
        twins: The share of pairs with both first moves right, for each task of twins.

    Examples:
        >>> val = {"easy": {"score": 1.5}, "hard": {"score": 0.5}}
        >>> gridnav.Validation(steps=4096, seconds=2.0, val=val).mean("score")
        1.0
    """

    steps: int
    seconds: float
    cpu_seconds: float = 0.0
    episode_return: float | None = None
    val: dict[str, dict[str, float]] = Field(min_length=1)
    twins: dict[str, float] = Field(default_factory=dict)

    def mean(self, score: str) -> float:
        """Average one metric over the tiers.

        Args:
            score: The metric's name, such as `reached_goal`.

        Returns:
            The mean, in which each tier counts equally.
        """
        return sum(tier[score] for tier in self.val.values()) / len(self.val)
