"""Playing each episode several times, and the metrics that only repeats can give."""

import math
from collections import Counter
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from gridnav.agents.policy import Policy
from gridnav.evaluation.games.base import Metrics
from gridnav.evaluation.metrics import is_solved
from gridnav.evaluation.task import Episode, Task

EVERY_TIME = "solved_every_time"


class Repeat(Task):
    """A task's episodes once more, with other seeds for the policies. Repeat 1 is the task itself.

    Each repeat is a run of its own, so that more can be added later.
    """

    def __init__(self, task: Task, number: int) -> None:
        self.tier, self.seed, self.setting = task.tier, task.seed, task.setting
        self.reported_metrics = task.reported_metrics
        self._task, self._number = task, number

    def __len__(self) -> int:
        return len(self._task)

    def describe(self) -> dict[str, Any]:
        return self._task.describe() | {"repeat": self._number}

    def wording(self, policy: Policy) -> str:
        return self._task.wording(policy)

    def storage_name(self) -> str:
        return f"{self._task.storage_name()}-repeat-{self._number}"

    def first_episodes(self, limit: int | None) -> int:
        return self._task.first_episodes(limit)

    def seed_number(self, index: int) -> int:
        return self._number << 32 | self._task.seed_number(index)

    def start(self, index: int, policies: Sequence[Policy]) -> Episode:
        return self._task.start(index, policies)

    def close(self) -> None:
        self._task.close()


def repeated(tasks: Sequence[Task], times: int) -> list[Task]:
    """Each task, followed by its repeats."""
    return [
        Repeat(task, number) if number > 1 else task
        for task in tasks
        for number in range(1, times + 1)
    ]


def repeat_of(task: Mapping[str, Any]) -> int:
    """Which repeat a task's description stands for."""
    return int(task.get("repeat", 1))


def is_pass_rate(metric: str) -> bool:
    """Whether a metric is pass@k for some k."""
    return metric.startswith("pass@")


def pass_rates(games: Sequence[Hashable], metrics: Sequence[Metrics]) -> list[Metrics]:
    """The episodes' metrics, each with its game's pass@k and whether it was solved every time.

    pass@k is the chance that k of the game's plays, drawn without replacement, include a success
    (Chen and others, 2021). It is given for the powers of two, and for all the plays.
    """
    plays = Counter(games)
    wins = Counter(game for game, one in zip(games, metrics, strict=True) if is_solved(one))
    most = min(plays.values(), default=1)
    sizes = sorted({most, *(2**power for power in range(most.bit_length()))})
    rates = {
        game: {
            f"pass@{k}": 1 - math.comb(count - wins[game], k) / math.comb(count, k) for k in sizes
        }
        | {EVERY_TIME: float(wins[game] == count)}
        for game, count in plays.items()
    }
    return [one | rates[game] for game, one in zip(games, metrics, strict=True)]
