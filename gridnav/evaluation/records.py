"""What a run holds: the stored format. docs/formats.md describes it."""

from typing import Any

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator

from gridnav.agents.policy import Kind, Message, Usage
from gridnav.evaluation.task import Metric
from gridnav.maze.suites import Recipe

FORMAT = 2
TASK_METRICS = "task_metrics"  # the label under which a task's reported metrics are stored
_METRICS = TypeAdapter(list[Metric])

# For each seat, for each decision, the messages that were new then. The last entry follows the
# final observation.
Transcript = list[list[list[Message]]]


def with_default_settings(task: dict[str, Any]) -> dict[str, Any]:
    """A task's description, with the default of each setting that is newer than the run."""
    if task["game"] != "maze" or "maze_sizes" not in task:
        return task
    defaults = Recipe().model_dump()
    return task | {key: defaults[key] for key in defaults if key not in task}


class Header(BaseModel):
    """`run.json`. To resume a run, only what changes play in `task` and `policies` must match."""

    model_config = ConfigDict(extra="forbid")

    format: int = FORMAT
    agent: str
    group: str | None = None
    tier: str
    episodes: int
    task: dict[str, Any]
    policies: list[dict[str, Any]]
    seats: list[str]
    versions: list[dict[str, str]]
    command: str | None = None
    labels: dict[str, Any] = Field(default_factory=dict)

    @field_validator("task")
    @classmethod
    def _names_its_game(cls, task: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(task.get("game"), str):
            raise ValueError('a task\'s description names its game under "game"')
        return with_default_settings(task)

    @field_validator("labels")
    @classmethod
    def _has_valid_metrics(cls, labels: dict[str, Any]) -> dict[str, Any]:
        _METRICS.validate_python(labels.get(TASK_METRICS, []))
        return labels

    def task_metrics(self) -> list[Metric]:
        """The metrics that the task declared. They change no play, and so are among the labels."""
        return _METRICS.validate_python(self.labels.get(TASK_METRICS, []))


class SeatRecord(BaseModel):
    """One seat's decisions. `choices` is null wherever `kinds` is not "choice"."""

    model_config = ConfigDict(extra="forbid")

    choices: list[str | None]
    kinds: list[Kind]
    outcome: dict[str, Any]
    seconds: float
    usage: Usage | None = None
    note: str = ""


class Record(BaseModel):
    """A line of `episodes.jsonl`. With an `error`, it is unfinished and is played again."""

    model_config = ConfigDict(extra="forbid")

    index: int = Field(ge=0)
    episode: dict[str, Any]
    seats: list[SeatRecord]
    error: str | None = Field(default=None, min_length=1)
