"""What an experiment would send and spend, worked out with no call to any model."""

import contextlib
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from gridnav.agents.policy import Policy, guarded
from gridnav.agents.usage import Usage
from gridnav.evaluation import store
from gridnav.evaluation.journal import read_calls
from gridnav.evaluation.rollout import Rollout
from gridnav.evaluation.task import Task
from gridnav.report.formatting import counted, line, money
from gridnav.terminal import printable


@dataclass
class Outlook:
    """One agent's part of a dry run. `request` is its first call, as it would be sent."""

    agent: str
    episodes: int = 0
    stored: int = 0
    least: Usage = field(default_factory=Usage)
    most: Usage = field(default_factory=Usage)
    request: dict[str, Any] | None = None
    notes: dict[str, None] = field(default_factory=dict)
    is_known: bool = True

    def add(
        self,
        policies: Sequence[Policy],
        task: Task,
        count: int,
        folder: Path | None,
        *,
        certain: bool = True,
    ) -> None:
        """Add a task's first `count` episodes. If they may never be played, only `most` grows."""
        is_run = folder and (folder / store.HEADER).exists()
        records = store.read_records(folder) if folder and is_run else {}
        left = [at for at in range(count) if at not in records or records[at].error]
        self.episodes += len(left)
        self.stored += count - len(left)
        paying = [seat for seat, policy in enumerate(policies) if policy.spends_tokens]
        for index in left if paying else ():
            rollout = Rollout(task, index, policies)
            with contextlib.closing(rollout.episode):
                for seat in paying:
                    stored_calls = len(read_calls(folder, index, seat)) if folder else 0
                    self._add_seat(rollout, seat, stored_calls, certain)

    def _add_seat(self, rollout: Rollout, seat: int, stored_calls: int, certain: bool) -> None:
        policy = rollout.seats[seat].policy
        if type(policy).forecast is not Policy.forecast:  # else even `start` might call someone
            rollout.seats[seat].memory = guarded(policy.start, rollout.briefing(seat))
        turns = rollout.episode.turn_range(seat)
        found = guarded(policy.forecast, rollout.turn(seat), turns, stored_calls)
        if found is None:
            self.is_known = False
            return
        self.request = self.request or found.request
        self.most += found.most
        self.least += found.least if certain else Usage()
        self.notes[found.note] = None

    def row(self) -> dict[str, Any]:
        """As `--dry-run --json` prints it. What can't be told is None."""
        row: dict[str, Any] = {"agent": self.agent, "episodes": self.episodes}
        row["stored_episodes"] = self.stored
        priced = self.most.cost is not None or not self.most.calls
        for name in ("calls", "input_tokens", "output_tokens", "cost"):
            is_known = self.is_known and (name != "cost" or priced)
            for end, usage in (("low", self.least), ("high", self.most)):
                row[f"{name}_{end}"] = (getattr(usage, name) or 0) if is_known else None
        return row | {"first_request": self.request}

    def __str__(self) -> str:
        return printable("\n".join(self._lines()))

    def _lines(self) -> Iterator[str]:
        stored = f" ({self.stored:,} stored already)" if self.stored else ""
        yield f"{line(self.agent)}: {counted(self.episodes, 'episode')} to play{stored}"
        row = self.row()
        if not self.is_known:
            yield "  It calls a model, and can't say how often: it has no forecast()."
        elif not self.request:
            yield "  No calls."
        else:
            for name in ("calls", "input_tokens", "output_tokens"):
                span = f"{row[f'{name}_low']:,} to {row[f'{name}_high']:,}"
                yield f"  {name.replace('_', ' '):<15}{span}"
            if row["cost_high"] is None:
                yield f"  {'cost':<15}unknown: give the agent input_price and output_price"
            else:
                yield f"  {'cost':<15}{money(row['cost_low'])} to {money(row['cost_high'])}"
            yield from (f"  {note}" for note in self.notes if note)
            yield "\nIts first request:"
            for message in self.request.get("messages", ()):
                content = message.get("content")
                yield f"--- {message.get('role')} ---"
                yield content if isinstance(content, str) else _shortened(content)
            if rest := {key: one for key, one in self.request.items() if key != "messages"}:
                yield f"--- sent with ---\n{json.dumps(rest)}"


def _shortened(parts: Any) -> str:
    """A message of several parts: its text in full, and the beginning of anything else."""
    return "\n".join(part.get("text") or f"{json.dumps(part):.90}..." for part in parts or ())
