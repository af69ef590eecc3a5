"""What a run holds: the stored format. docs/formats.md describes it."""

from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, field_validator

from gridnav.agents.identity import DIGESTS, Identity
from gridnav.agents.policy import Kind, Message
from gridnav.agents.usage import Usage
from gridnav.config import add_new_fields
from gridnav.storage import legacy
from gridnav.storage.metric import Metric

FORMAT = 3
TASK_METRICS = "task_metrics"  # the label under which a task's reported metrics are stored
_METRICS = TypeAdapter(list[Metric])

# For each seat, for each decision, the messages that were new then. The last entry follows the
# final observation.
Transcript = list[list[list[Message]]]


class Earlier(BaseModel):
    """Episodes that were played before the run went on at another `address`, or with other `code`.

    `value` is the address, or the digests of the code, that they were played with.
    """

    kind: Literal["address", "code"]
    value: str
    episodes: list[int]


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
    task_digests: dict[str, str] = Field(default_factory=dict)
    earlier: list[Earlier] = Field(default_factory=list)

    def model_post_init(self, context: Any) -> None:
        legacy.note_seed_rules(self.format, self.policies, self.versions)

    def __setstate__(self, state: dict[Any, Any]) -> None:
        super().__setstate__(state)
        add_new_fields(self)

    @field_validator("task")
    @classmethod
    def _names_its_game(cls, task: dict[str, Any]) -> dict[str, Any]:
        if not isinstance(task.get("game"), str):
            raise ValueError('a task\'s description names its game under "game"')
        return legacy.with_default_settings(task)

    @field_validator("labels")
    @classmethod
    def _has_valid_metrics(cls, labels: dict[str, Any]) -> dict[str, Any]:
        _METRICS.validate_python(labels.get(TASK_METRICS, []))
        return labels

    @property
    def repeat(self) -> int:
        """Which play of its task's episodes this is, from 1."""
        return int(self.task.get("repeat", 1))

    def identities(self) -> list[Identity]:
        """Each seat's agent. An agent that never loaded has none."""
        found = [
            Identity({key: one[key] for key in one if key != DIGESTS}, one.get(DIGESTS, {}))
            for one in self.policies
        ]
        return [legacy.identity(one, self.format, self.agent) for one in found]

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
