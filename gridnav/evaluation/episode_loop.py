"""Plays episodes: in batches for a network, on threads for a server."""

import contextlib
import functools
import math
import threading
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any, TypeVar

from gridnav.agents.policy import Policy, conclude, decide, guarded
from gridnav.errors import ServiceError
from gridnav.evaluation.budget import Budget, Pacer
from gridnav.evaluation.rollout import Played, Rollout, unplayed
from gridnav.evaluation.task import Task
from gridnav.limits import MAX_TURNS
from gridnav.storage.journal import SeatJournal

_Result = TypeVar("_Result")
_POSITIONS_AT_ONCE = 2**20  # in one batch, since a network's memory grows with the mazes' area
_OUTAGES_IN_A_ROW = 20  # after so many, the rest of a run is left for its resumption


class Runner:
    """Plays a task's episodes, and hands each to `keep` as it ends, one at a time.

    Each lane is a thread that keeps a batch of episodes going and starts another as soon as one
    ends, so a slow episode holds up no other lane. `on_turn` sees a rollout before its first turn
    and after each. Replies are journalled in `folder`, if there is one.
    """

    def __init__(
        self,
        policies: Sequence[Policy],
        task: Task,
        keep: Callable[[Played], None],
        *,
        concurrency: int | None = None,
        budget: Budget | None = None,
        folder: Path | None = None,
        on_turn: Callable[[Rollout], None] | None = None,
    ) -> None:
        self._policies, self._task, self._keep = policies, task, keep
        self._budget, self._folder, self._on_turn = budget or Budget(), folder, on_turn
        paced = self._budget.has_cap and any(policy.spends_tokens for policy in policies)
        self._pacer = Pacer(self._budget) if paced else None
        self._under_way: dict[int, tuple[int, int]] = {}  # for the pacer
        lanes = max(policy.concurrency for policy in policies)
        seats = Counter(map(id, policies))
        area = max((height * width for height, width in task.setting.shapes), default=1)
        self._most_turns = max(1, _POSITIONS_AT_ONCE // area)
        # No more episodes than fill a batch: a large team's observations take much memory.
        batch = min(math.ceil(self._batch_size(policy) / seats[id(policy)]) for policy in policies)
        self._lanes = (concurrency or lanes) if lanes > 1 else 1
        self._batch = min(batch, concurrency or batch) if lanes == 1 else batch
        self._distinct = list({id(policy): policy for policy in policies}.values())
        self._guards = {
            id(policy): threading.Lock() if policy.concurrency == 1 else contextlib.nullcontext()
            for policy in policies
        }
        self._waiting: deque[int] = deque()
        self._lock = threading.Condition(threading.Lock())
        self._stopped = False
        self._outages, self._first_outage = 0, ""  # since the last finished episode

    def _batch_size(self, policy: Policy) -> int:
        return min(policy.batch_size, self._most_turns)

    def play(self, indices: Iterable[int]) -> None:
        """Play these episodes. Whatever stops it, none is kept after it returns."""
        self._waiting.extend(indices)
        try:
            if self._lanes == 1:
                self._run_lane()
            else:
                self._run_lanes()
        finally:
            with self._lock:
                self._stopped = True
                self._lock.notify_all()

    def _run_lanes(self) -> None:
        failures: list[BaseException] = []
        ended = threading.Semaphore(0)

        def lane() -> None:
            try:
                self._run_lane()
            except BaseException as error:
                failures.append(error)
            ended.release()

        count = min(self._lanes, len(self._waiting))
        for _ in range(count):
            # Daemons, so that Ctrl-C needn't wait for a stalled request.
            threading.Thread(target=lane, daemon=True).start()
        for _ in range(count):
            while not ended.acquire(timeout=0.1):
                pass  # a Ctrl-C that the system hands to a lane is seen only when this thread runs
            if failures:
                raise failures[0]

    def _run_lane(self) -> None:
        live: list[Rollout] = []
        try:
            while not self._stopped:
                self._fill(live)
                if not live or self._stopped:
                    return
                self._decide(live)
                for rollout in list(live):
                    if rollout.error is None:
                        self._step(rollout)
                    if rollout.error is not None or not rollout.episode.active:
                        live.remove(rollout)
                        self._end(rollout)
        finally:
            for rollout in live:
                rollout.episode.close()

    def _next_index(self, *, wait: bool) -> int | None:
        """The next episode to start. Under a cap, that may have to wait for others to end."""
        with self._lock:
            while self._waiting and not self._stopped:
                if not self._pacer or self._pacer.has_room(self._under_way.values()):
                    self._under_way[self._waiting[0]] = 0, MAX_TURNS  # until its limit is known
                    return self._waiting.popleft()
                if not wait:
                    break
                self._lock.wait()
        return None

    def _admit(self, policy: Policy) -> None:
        """Raise unless the policy may pay for another call."""
        if self._stopped:
            raise ServiceError("the run has stopped")
        self._budget.admit([policy])

    def _journal(self, index: int, seat: int) -> SeatJournal:
        policy = self._policies[seat]
        admit = functools.partial(self._admit, policy)
        charge = functools.partial(self._budget.spend, policy)
        return SeatJournal(self._folder, index, seat, admit=admit, charge=charge)

    def _fill(self, live: list[Rollout]) -> None:
        while len(live) < self._batch and (index := self._next_index(wait=not live)) is not None:
            try:
                if self._outages >= max(_OUTAGES_IN_A_ROW, self._lanes):
                    raise ServiceError(self._first_outage)
                self._budget.admit(self._policies)
                journals = [self._journal(index, seat) for seat in range(len(self._policies))]
                rollout = Rollout(self._task, index, self._policies, journals)
            except ServiceError as error:
                self._hand_in(unplayed(index, str(error)))
                continue
            self._pace(rollout)
            live.append(rollout)
            try:
                for number, seat in enumerate(rollout.seats):
                    seat.memory = self._call(
                        seat.policy, seat.policy.start, rollout.briefing(number)
                    )
            except ServiceError as error:
                rollout.error = str(error)
            if self._on_turn:
                self._on_turn(rollout)

    def _decide(self, live: list[Rollout]) -> None:
        """Ask each policy for the decisions of all its active seats."""
        for policy in self._distinct:
            asked = [
                (rollout, number)
                for rollout in live
                for number in rollout.episode.active
                if rollout.seats[number].policy is policy
            ]
            size = self._batch_size(policy)
            for first in range(0, len(asked), size):
                batch = asked[first : first + size]
                batch = [(rollout, number) for rollout, number in batch if rollout.error is None]
                try:
                    if batch:
                        self._ask(policy, batch)
                except ServiceError as error:
                    for rollout, _ in batch:
                        rollout.error = str(error)

    def _ask(self, policy: Policy, batch: list[tuple[Rollout, int]]) -> None:
        # A journal checks the caps at each call, so turns that need none, as of a plan, go on.
        if not all(rollout.seats[number].journal.in_use for rollout, number in batch):
            self._admit(policy)
        turns = [rollout.turn_in_play(number) for rollout, number in batch]
        began = time.perf_counter()
        decisions = self._call(policy, decide, policy, turns)
        share = (time.perf_counter() - began) / len(batch)
        for (rollout, number), decision in zip(batch, decisions, strict=True):
            seat = rollout.seats[number]
            seat.seconds += share
            seat.decisions.append(decision)
            rollout.pending[number] = decision
            if decision.usage and not seat.journal.in_use:
                self._budget.spend(policy, decision.usage)

    def _step(self, rollout: Rollout) -> None:
        decisions, rollout.pending = rollout.pending, {}
        try:
            rollout.episode.step(decisions)
            if len(rollout.episode.active) < len(decisions):
                for number in decisions.keys() - rollout.episode.active:
                    seat = rollout.seats[number]
                    turn = rollout.turn_in_play(number)
                    seat.last_words = self._call(seat.policy, conclude, seat.policy, turn)
        except ServiceError as error:
            rollout.error = str(error)
        rollout.turns += 1
        self._pace(rollout)
        if self._on_turn:
            self._on_turn(rollout)

    def _pace(self, rollout: Rollout) -> None:
        """Tell the pacer how far an episode has come."""
        if self._pacer:
            with self._lock:
                self._under_way[rollout.index] = rollout.turns, rollout.episode.max_turns
                if rollout.turns:
                    self._pacer.count_turn(rollout.turns, last=not rollout.episode.active)
                self._lock.notify_all()

    def _end(self, rollout: Rollout) -> None:
        try:
            self._hand_in(rollout.result())
        finally:
            rollout.episode.close()

    def _hand_in(self, played: Played) -> None:
        with self._lock:
            del self._under_way[played[0].index]
            self._lock.notify_all()
            if not self._stopped:
                error = played[0].error
                if error and not self._outages:
                    self._first_outage = error
                self._outages = self._outages + 1 if error else 0
                try:
                    self._keep(played)
                except BaseException:
                    self._stopped = True  # nothing may follow a line that was half written
                    raise

    def _call(self, policy: Policy, method: Callable[..., _Result], *arguments: Any) -> _Result:
        with self._guards[id(policy)]:
            return guarded(method, *arguments)
