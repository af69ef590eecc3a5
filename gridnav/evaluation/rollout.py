"""One episode while the runner plays it: each seat's memory, and what it has decided."""

import hashlib
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from gridnav.agents.policy import Briefing, Decision, Policy, Turn
from gridnav.agents.usage import Usage
from gridnav.errors import GridnavError
from gridnav.evaluation.task import Task
from gridnav.storage.journal import SeatJournal
from gridnav.storage.records import Record, SeatRecord, Transcript

Played = tuple[Record, Transcript | None]


def policy_seed(seed: int, index: int, seat: int) -> int:
    """A seat's seed. It comes from the episode's number, never from the maze's own stream."""
    digest = hashlib.sha256(f"policy {seed} {index} {seat}".encode()).digest()
    return int.from_bytes(digest[:4]) >> 1  # 31 bits, which every library and API takes


@dataclass(slots=True)
class Seat:
    """One policy's place in a rollout."""

    policy: Policy
    journal: SeatJournal
    memory: Any = None
    decisions: list[Decision] = field(default_factory=list)
    last_words: Sequence[dict[str, Any]] = ()
    seconds: float = 0.0


class Rollout:
    """An episode, and the seats that play it. `pending` holds this turn's decisions so far."""

    def __init__(
        self,
        task: Task,
        index: int,
        policies: Sequence[Policy],
        journals: Sequence[SeatJournal] = (),
    ) -> None:
        self.index = index
        self.episode = task.start(index, policies)
        self.seats = list(map(Seat, policies, journals or [SeatJournal() for _ in policies]))
        self.turns = 0
        self.pending: dict[int, Decision] = {}
        self.error: str | None = None
        self._task = task

    def briefing(self, number: int) -> Briefing:
        """What a seat is told before it plays."""
        return Briefing(
            instructions=self.episode.instructions(number),
            max_turns=self.episode.max_turns,
            seed=policy_seed(self._task.seed, self._task.seed_number(self.index), number),
            setting=self._task.setting,
            journal=self.seats[number].journal,
        )

    def turn(self, number: int) -> Turn:
        """What a seat sees now."""
        return Turn(self.seats[number].memory, *self.episode.observe(number))

    def turn_in_play(self, number: int) -> Turn:
        """What a seat's policy is given now."""
        return Turn(self.seats[number].memory, *self.episode._observe_in_play(number))

    def result(self) -> Played:
        """The record and the transcript, once the episode has ended or failed."""
        seats = [self._seat_record(number, seat) for number, seat in enumerate(self.seats)]
        record = Record(
            index=self.index, episode=self.episode.description, seats=seats, error=self.error
        )
        said = (decision.transcript for seat in self.seats for decision in seat.decisions)
        if not any(said) and not any(seat.last_words for seat in self.seats):
            return record, None
        return record, [
            [*(list(decision.transcript) for decision in seat.decisions), list(seat.last_words)]
            for seat in self.seats
        ]

    def _outcome(self, number: int) -> dict[str, Any]:
        outcome = self.episode.outcome(number)
        for name, value in outcome.get("scores", {}).items():
            if not (hasattr(value, "__float__") and math.isfinite(value)):
                raise GridnavError(
                    f"the task {self._task.setting.game} ({self._task.tier}) gave episode "
                    f"{self.index} the {name} {value!r:.80}; every score must be a finite number"
                )
        return outcome

    def _seat_record(self, number: int, seat: Seat) -> SeatRecord:
        decisions = seat.decisions
        usages = [decision.usage for decision in decisions if decision.usage]
        return SeatRecord(
            choices=[decision.choice for decision in decisions],
            kinds=[decision.kind for decision in decisions],
            outcome={} if self.error else self._outcome(number),
            seconds=round(seat.seconds + seat.journal.replayed_seconds, 6),
            usage=sum(usages, Usage()) if usages else None,
            note=decisions[-1].note if decisions else "",
        )


def unplayed(index: int, reason: str) -> Played:
    """The error record of an episode that never began."""
    return Record(index=index, episode={}, seats=[], error=reason), None
