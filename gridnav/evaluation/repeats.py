"""Playing each episode several times."""

from collections.abc import Sequence
from typing import Any

from gridnav.agents.policy import Policy
from gridnav.evaluation.task import Episode, Task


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

    def _own_code(self) -> dict[str, object]:
        return self._task._own_code()

    def close(self) -> None:
        self._task.close()


def repeated(task: Task, times: int) -> list[Task]:
    """The task, followed by its repeats."""
    return [task, *(Repeat(task, number) for number in range(2, times + 1))]
