"""What an experiment would send and spend, worked out with no call to any model."""

import contextlib
import json
import math
import statistics
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from gridnav.agents.policy import Policy, guarded
from gridnav.agents.usage import Usage
from gridnav.analysis.labels import settings
from gridnav.analysis.statistics import student
from gridnav.evaluation.rollout import Rollout
from gridnav.evaluation.task import Task
from gridnav.report.formatting import counted, line, money
from gridnav.storage.journal import read_calls
from gridnav.storage.run import Run
from gridnav.terminal import printable

_ALPHA = 0.01  # a range from a pilot is meant to hold 99 times in 100


@dataclass
class DryRun:
    """One agent's part of a dry run. `request` is its first call, as it would be sent."""

    agent: str
    episodes: int = 0
    stored: int = 0
    least: Usage = field(default_factory=Usage)
    most: Usage = field(default_factory=Usage)
    request: dict[str, Any] | None = None
    notes: dict[str, None] = field(default_factory=dict)
    is_known: bool = True
    _assumed: str = ""

    def add(
        self,
        policies: Sequence[Policy],
        task: Task,
        run: Run,
        pilots: Sequence[Run],
        *,
        certain: bool,
    ) -> None:
        """Add the episodes that `run` lacks. If they may never be played, only `most` grows.

        `pilots` are the same agent's stored runs, on any task.
        """
        left = sorted(set(range(run.header.episodes)) - {record.index for record in run.finished})
        self.episodes += len(left)
        self.stored += len(run.finished)
        for seat, policy in enumerate(policies):
            if policy.spends_tokens and left:
                least, most = self._forecast(policies, task, run, left, seat)
                least, most = self._learn(least, most, len(left), run, pilots, seat)
                prices = guarded(policy.describe)
                self.least += least.priced(prices) if certain else Usage()
                self.most += most.priced(prices)

    def _forecast(
        self, policies: Sequence[Policy], task: Task, run: Run, left: Sequence[int], seat: int
    ) -> tuple[Usage, Usage]:
        """The least and the most by the policy's own account."""
        policy, least, most = policies[seat], Usage(), Usage()
        for index in left:
            rollout = Rollout(task, index, policies)
            with contextlib.closing(rollout.episode):
                if (
                    type(policy).forecast is not Policy.forecast
                ):  # else even `start` might call someone
                    rollout.seats[seat].memory = guarded(policy.start, rollout.briefing(seat))
                stored_calls = len(read_calls(run.folder, index, seat)) if run.folder else 0
                turns = rollout.episode.turn_range(seat)
                found = guarded(policy.forecast, rollout.turn(seat), turns, stored_calls)
            if found is None:
                self.is_known = False
                break
            self.request, self._assumed = self.request or found.request, found.note
            least, most = least + found.least, most + found.most
        return least, most

    def _learn(
        self, least: Usage, most: Usage, count: int, run: Run, pilots: Sequence[Run], seat: int
    ) -> tuple[Usage, Usage]:
        """The same range, with the tokens that the agent's stored episodes lead one to expect."""
        alike = [one for one in pilots if settings(one.header.task) == settings(run.header.task)]
        if len(usages := _usages(alike, seat)) > 1:
            ends: list[dict[str, Any]] = [{}, {}]
            for name in ("input_tokens", "output_tokens", "cached_tokens", "cache_write_tokens"):
                values = [getattr(usage, name) or 0 for usage in usages]
                error = statistics.stdev(values) * math.sqrt(count + count**2 / len(values))
                margin, expected = (
                    student(len(values) - 1, _ALPHA) * error,
                    count * statistics.fmean(values),
                )
                ends[0][name], ends[1][name] = (
                    max(0, int(expected - margin)),
                    math.ceil(expected + margin),
                )
            self.notes["Tokens are predicted from its stored episodes of the same task."] = None
            return replace(least, **ends[0]), replace(most, **ends[1])
        self.notes[self._assumed] = None
        if replies := [usage.output_tokens / usage.calls for usage in _usages(pilots, seat)]:
            self.notes[
                "Its replies are taken to be as long as those in its other stored episodes."
            ] = None
            longest = max(most.output_tokens, math.ceil(most.calls * max(replies)))
            return replace(least, output_tokens=int(least.calls * min(replies))), replace(
                most, output_tokens=longest
            )
        return least, most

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


def _usages(runs: Sequence[Run], seat: int) -> list[Usage]:
    """What a seat used in each finished episode, where the server said."""
    found = (one.seats[seat].usage for run in runs for one in run.finished if seat < len(one.seats))
    return [usage for usage in found if usage and usage.calls and usage.is_metered]


def _shortened(parts: Any) -> str:
    """A message of several parts: its text in full, and the beginning of anything else."""
    return "\n".join(part.get("text") or f"{json.dumps(part):.90}..." for part in parts or ())
