"""One agent's, or one team's, episodes on one tier."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from gridnav.evaluation import store
from gridnav.evaluation.metrics import Metrics, episode_metrics, means, seat_metrics
from gridnav.evaluation.records import Header, Record, Transcript


@dataclass(eq=False)
class Run:
    """The records of a run, in order, and the metrics derived from them."""

    header: Header
    records: list[Record] = field(repr=False)
    folder: Path | None = None
    transcripts: dict[int, Transcript] = field(default_factory=dict, repr=False)

    @classmethod
    def load(cls, folder: str | Path) -> "Run":
        """Read a run's folder."""
        path = Path(folder)
        header, records = store.read_header(path), store.read_records(path)
        return cls(header, [records[index] for index in sorted(records)], path)

    @cached_property
    def finished(self) -> list[Record]:
        """The records that count: all but the errors."""
        return [record for record in self.records if record.error is None]

    @cached_property
    def metrics(self) -> list[Metrics]:
        """Each finished episode's metrics, as means over its seats."""
        return [episode_metrics(self.header.task, record) for record in self.finished]

    def transcript(self, index: int) -> Transcript | None:
        """An episode's chat messages, by seat and decision, if it had any."""
        if self.folder is None:
            return self.transcripts.get(index)
        return store.read_transcript(self.folder, index)

    def summary(self) -> dict[str, Any]:
        """The run's row: plain means over its finished episodes."""
        header, errors = self.header, [record.error for record in self.records if record.error]
        row: dict[str, Any] = {
            "agent": header.agent,
            "tier": header.tier,
            "episodes": len(self.finished),
            "errors": len(errors),
            **means(header.task, self.metrics),
        }
        if errors:
            row["error"] = errors[0]
        if len(header.seats) > 1:
            row["seats"] = [
                {"agent": name, **means(header.task, self.seat_metrics(seat))}
                for seat, name in enumerate(header.seats)
            ]
        return row

    def seat_metrics(self, seat: int) -> list[Metrics]:
        """One seat's metrics in each finished episode."""
        return [seat_metrics(self.header.task, record, seat) for record in self.finished]
