"""One agent's, or one team's, episodes on one tier."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal, NamedTuple

from gridnav.agents.usage import Usage
from gridnav.storage import store
from gridnav.storage.journal import journalled, read_calls
from gridnav.storage.metrics import (
    episode_metrics,
    known,
    means,
    seat_metrics,
    totals,
    usage_metrics,
)
from gridnav.storage.readers import reader_of
from gridnav.storage.readers.base import Metrics
from gridnav.storage.records import Header, Record, Transcript


class Role(NamedTuple):
    """What an experiment wants of a run: its first `episodes`, as a cell or as a rung of a climb.

    Attributes:
        kind: The kind of experiment.
        episodes: How many of the run's first episodes belong to it.
        group: The row in which it is pooled with other training seeds.
        metric: In a climb, what decides whether the rung is passed.
        series: In a climb, what tells it from one with other numbers of episodes.
        stop: On the last rung of a climb, why the climb ended.
    """

    kind: Literal["compare", "probe", "ladder"]
    episodes: int
    group: str | None = None
    metric: str = ""
    series: str = ""
    stop: str = ""


@dataclass(eq=False)
class Run:
    """One agent's episodes on one task, and their metrics. `gridnav.evaluate` returns it.

    Attributes:
        header: The run's settings, as in `run.json`.
        records: Each episode's decisions and outcome, in order.
        folder: Where the run is stored, or None.
        transcripts: The chat messages of a run that has no folder. Read them with `transcript`.
        own_metrics: The metrics that `Results.with_metric` added, with a value for each episode.
        roles: What each experiment that planned the run wants of it.

    Examples:
        >>> _ = gridnav.evaluate("astar", gridnav.MazeTask("easy", episodes=3), out="runs/astar")
        >>> run = gridnav.Run.load("runs/astar")
        >>> [episode["score"] for episode in run.metrics]
        [1.5, 1.5, 1.5]
    """

    header: Header
    records: list[Record] = field(repr=False)
    folder: Path | None = None
    transcripts: dict[int, Transcript] = field(default_factory=dict, repr=False)
    own_metrics: dict[str, list[float]] = field(default_factory=dict, repr=False)
    roles: tuple[Role, ...] = field(default=(), repr=False)

    @classmethod
    def load(cls, folder: str | Path) -> "Run":
        """Read a stored run.

        Args:
            folder: The folder that holds `run.json`. For a whole experiment, use `Results.load`.

        Returns:
            The run.

        Raises:
            GridnavError: If the folder holds no run, or the run is damaged or of a newer format.
        """
        path = Path(folder)
        header, records = store.read_header(path), store.read_records(path)
        return cls(header, [records[index] for index in sorted(records)], path)

    @cached_property
    def finished(self) -> list[Record]:
        """The records of the episodes that have a result. An outage leaves no result."""
        return [record for record in self.records if record.error is None]

    @cached_property
    def metrics(self) -> list[Metrics]:
        """Each finished episode's metrics. A team's scores are means, and its spending a sum."""
        reader, policies = reader_of(self.header), self.header.policies
        return [
            episode_metrics(reader, record, policies)
            | {name: values[place] for name, values in self.own_metrics.items()}
            for place, record in enumerate(self.finished)
        ]

    @property
    def missing(self) -> int:
        """How many of the episodes that were asked for have no result."""
        return max(self.header.episodes, len(self.records)) - len(self.finished)

    @property
    def complete(self) -> bool:
        """Whether every episode has a result.

        If not, the means are biased: failures take longest, so they tend to be the missing
        episodes.
        """
        return not self.missing

    @cached_property
    def spent(self) -> Metrics:
        """The total calls, tokens and cost, including those of unfinished episodes.

        The cost is at the latest prices. A total that is unknown is NaN.
        """
        usages = {
            (record.index, seat): played.usage
            for record in self.records
            for seat, played in enumerate(record.seats)
            if played.usage
        }
        finished = {record.index for record in self.finished}
        begun = journalled(self.folder) - finished if self.folder else ()
        for index in (index for index in begun if index < self.header.episodes):
            for seat in range(len(self.header.seats)):
                if self.folder and (calls := read_calls(self.folder, index, seat)):
                    usages[index, seat] = sum((call.usage for call in calls), Usage())
        prices = self.header.policies
        return totals([usage_metrics(one.priced(prices[key[1]])) for key, one in usages.items()])

    def transcript(self, index: int) -> Transcript | None:
        """Read an episode's chat messages.

        Args:
            index: The episode's number.

        Returns:
            The messages, listed by seat and then by decision, or None if the episode has none.

        Raises:
            GridnavError: If the stored transcript is damaged.
        """
        if self.folder is None:
            return self.transcripts.get(index)
        return store.read_transcript(self.folder, index)

    def summary(self) -> dict[str, Any]:
        """Return a row with each metric's mean over the finished episodes, and the total spent."""
        return summarise([self])

    def seat_metrics(self, seat: int) -> list[Metrics]:
        """Give the metrics of one member of a team.

        Args:
            seat: The agent's place in the team, from 0.

        Returns:
            That agent's metrics in each finished episode.
        """
        reader, policies = reader_of(self.header), self.header.policies
        return [seat_metrics(reader, record, seat, policies) for record in self.finished]


def first_episodes(run: Run, count: int) -> Run:
    """The run as if exactly its first `count` episodes had been asked for."""
    if run.header.episodes == count and all(record.index < count for record in run.records):
        return run
    records = [record for record in run.records if record.index < count]
    finished = sum(record.error is None for record in records)
    return replace(
        run,
        header=run.header.model_copy(update={"episodes": count}),
        records=records,
        own_metrics={name: values[:finished] for name, values in run.own_metrics.items()},
    )


def summarise(runs: Sequence[Run]) -> dict[str, Any]:
    """One row for runs of one agent, such as the repeats of a task."""
    header, reader = runs[0].header, reader_of(runs[0].header)
    errors = [record.error for run in runs for record in run.records if record.error]
    episodes = [episode for run in runs for episode in run.metrics]
    row: dict[str, Any] = {
        "agent": header.agent,
        "tier": header.tier,
        "episodes": len(episodes),
        "errors": len(errors),
        "complete": all(run.complete for run in runs),
        **means(reader, episodes),
    }
    for name in ("input_tokens", "output_tokens", "cost"):
        row.setdefault(name, 0 if episodes else None)
    spent = totals([run.spent for run in runs])
    for name in ("calls", "input_tokens", "output_tokens", "cost"):
        row[f"total_{name}"] = known(spent.get(name, 0))
    if any(policy.get("trained_on_test") for policy in header.policies):
        row["trained_on_test"] = True
    if errors:
        row["error"] = errors[0]
    if len(header.seats) > 1:
        row["seats"] = [
            {"agent": name, **means(reader, [m for r in runs for m in r.seat_metrics(seat)])}
            for seat, name in enumerate(header.seats)
        ]
    return row
