"""The journal: each reply of an unfinished episode, on disk before it is acted on."""

import dataclasses
import hashlib
import json
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pydantic

from gridnav.agents.usage import Journal, Usage
from gridnav.files import writing


class Call(pydantic.BaseModel):
    """A line of an episode's journal. `place` counts the seat's calls from 0."""

    seat: int = pydantic.Field(ge=0)
    place: int = pydantic.Field(ge=0)
    request: str
    reply: Any
    usage: Usage


def journal_path(folder: Path, index: int) -> Path:
    """Where a run keeps the journal of an episode, until that episode is finished."""
    return folder / "journal" / f"{index:06d}.jsonl"


def journalled(folder: Path) -> set[int]:
    """The episodes of a run that have a journal."""
    return {int(path.stem) for path in folder.glob("journal/*.jsonl") if path.stem.isdecimal()}


def read_calls(folder: Path, index: int, seat: int) -> list[Call]:
    """A seat's journalled calls, in order. A line that can't be read is paid for again."""
    calls: list[Call] = []
    path = journal_path(folder, index)
    with writing(path):
        lines = path.read_bytes().splitlines() if path.exists() else []
    for line in lines:
        try:
            call = Call.model_validate(json.loads(line))
        except (ValueError, RecursionError):
            continue
        if call.seat == seat and call.place <= len(calls):
            calls[call.place :] = [call]  # play took another course from here on
    return calls


class SeatJournal(Journal):
    """A seat's journal in a run's folder. With no folder, it only looks after the caps.

    `admit` raises if no more may be spent, and `charge` is told of all that is.
    """

    def __init__(
        self,
        folder: Path | None = None,
        index: int = 0,
        seat: int = 0,
        *,
        admit: Callable[[], None] = lambda: None,
        charge: Callable[[Usage], None] = lambda usage: None,
    ) -> None:
        self.in_use = False
        self.replayed_seconds = 0.0
        self._folder, self._index, self._seat = folder, index, seat
        self._admit, self._charge = admit, charge
        self._stored: list[Call] = []
        self._place, self._request = 0, ""

    def replay(self, request: Any) -> tuple[Any, Usage] | None:
        if self._folder:
            if not self.in_use:
                self._stored = read_calls(self._folder, self._index, self._seat)
            text = json.dumps(request, sort_keys=True, default=str)
            self._request = hashlib.sha256(text.encode()).hexdigest()[:32]
        self.in_use = True
        if self._place < len(self._stored) and self._stored[self._place].request == self._request:
            call = self._stored[self._place]
            self._place += 1
            self.replayed_seconds += call.usage.latency
            return call.reply, call.usage
        self._stored = []
        self._admit()
        return None

    def record(self, reply: Any, usage: Usage, *, estimate: Usage | None = None) -> None:
        self.in_use = True
        self._charge(estimate or usage)
        if self._folder:
            call = {"seat": self._seat, "place": self._place, "request": self._request}
            line = json.dumps(call | {"reply": reply, "usage": dataclasses.asdict(usage)})
            path = journal_path(self._folder, self._index)
            with writing(self._folder):
                path.parent.mkdir(exist_ok=True)
                with path.open("ab") as file:
                    # The break comes first, and so ends any line that a kill cut short.
                    file.write(f"\n{line}".encode())
                    file.flush()
                    os.fsync(file.fileno())
        self._place += 1
