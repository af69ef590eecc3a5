"""`evaluate`: the one way in which an agent is scored."""

import contextlib
import functools
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from numbers import Integral
from pathlib import Path
from typing import Any

from gridnav.agents.policy import Policy, guarded
from gridnav.agents.specs import make_policy
from gridnav.errors import GridnavError, PolicyError, ServiceError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.episode_loop import Runner
from gridnav.evaluation.provenance import (
    identify_seats,
    new_header,
    software_versions,
    task_digests,
)
from gridnav.evaluation.rollout import Played, Rollout, unplayed
from gridnav.evaluation.task import Task
from gridnav.limits import MAX_CONCURRENCY
from gridnav.loaded_code import Digests
from gridnav.storage import store
from gridnav.storage.readers import reader_of
from gridnav.storage.records import Header, Record, Transcript
from gridnav.storage.run import Run

# Calls a function on each item, anywhere and in any order, and yields the results. The function's
# `needs_gpu` says whether each call should have a GPU.
Executor = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]


def evaluate(
    policy: Policy | str | Sequence[Policy | str],
    task: Task,
    *,
    out: str | Path | None = None,
    episodes: int | None = None,
    name: str | None = None,
    seat_names: Sequence[str] | None = None,
    group: str | None = None,
    command: str | None = None,
    labels: Mapping[str, Any] | None = None,
    concurrency: int | None = None,
    budget: Budget | None = None,
    executor: Executor | None = None,
    on_episode: Callable[[Record], None] | None = None,
    on_turn: Callable[[Rollout], None] | None = None,
    allow_edits: bool = False,
) -> Run:
    """Play one agent, or one team, on one task, and return the episodes with their metrics.

    To compare several agents and get a report, use `gridnav.compare`.

    Args:
        policy: A `Policy` or an agent spec. A list gives each seat (an agent's place in a team) its
            own policy.
        task: The episodes to play, such as a `MazeTask`.
        out: A folder in which each reply and episode is stored at once. A second call with the same
            folder plays only the missing episodes.
        episodes: Play only this many of the task's first episodes.
        name: The agent's name in tables. By default it is the spec.
        seat_names: The name of each seat's agent.
        group: A name shared by the training seeds of one method, which a report pools in one row.
        command: The command that reproduces the run, for the report.
        labels: Any JSON values to store with the run.
        concurrency: How many episodes are played at once, as far as the policy allows.
        budget: A cap on tokens or cost.
        executor: Plays the episodes elsewhere, as `gridnav_baselines.ray_executor` does.
        on_episode: Called with each episode's record. Stored episodes come first.
        on_turn: Called with the episode in play, before its first turn and after each turn.
        allow_edits: Resume although your code has changed. The results then say which episodes
            were played before the edit.

    Returns:
        The run. It is not `complete` if an outage or the budget left episodes unfinished.

    Raises:
        GridnavError: If the policy cannot play the task or crashes, or `out` holds a run with other
            settings.

    Examples:
        >>> run = gridnav.evaluate("astar", gridnav.MazeTask("hard", episodes=10))
        >>> run.summary()["reached_goal"]
        1.0
    """
    given = list(policy) if isinstance(policy, list | tuple) else [policy]
    with contextlib.ExitStack() as stack:
        stack.callback(task.close)
        policies = seat([_as_policy(one, stack) for one in given], task)
        _check_options(policies, episodes, concurrency, budget, executor)
        outage = load(policies)
        agents = [] if outage else identify_seats(policies, task)
        own_names = [agent.description["policy"] for agent in agents] or [
            type(one).__name__ for one in policies
        ]
        specs = [
            one if isinstance(one, str) else str(own)
            for one, own in zip(given, own_names, strict=False)
        ]
        header = new_header(
            task,
            agent=name or " + ".join(specs),
            group=group,
            episodes=min(len(task), episodes or len(task)),
            policies=[agent._stored() for agent in agents],
            seats=list(seat_names or specs) * (len(policies) // len(given)),
            versions=[software_versions(policies)],
            command=command,
            labels={"named": name is not None, **(labels or {})},
        )
        if outage:  # a policy that never loaded can't say what it is, so nothing is stored
            return Run(header, [unplayed(index, outage)[0] for index in range(header.episodes)])

        folder = None if out is None else Path(out)
        writer = None
        if folder:
            opened = store.open_run(folder, header, agents, allow_edits=allow_edits)
            writer = stack.enter_context(opened)
        for digests in {
            id(one): one for one in (task_digests(task), *(a.digests for a in agents))
        }.values():
            if isinstance(digests, Digests):
                stack.callback(digests.follow_play, store.experiment_of(folder))
        results = _Results(header, writer, on_episode)
        if executor:
            play = functools.partial(
                _play_share, policies, task, concurrency, folder and folder.absolute()
            )
            vars(play)["needs_gpu"] = any(one.needs_gpu for one in policies)
            for played in _play_elsewhere(executor, play, policies, results.missing()):
                results.keep(played)
                for policy_in_seat, seated in zip(policies, played[0].seats, strict=False):
                    if budget and seated.usage:
                        budget.spend(policy_in_seat, seated.usage)
        else:
            Runner(
                policies,
                task,
                results.keep,
                concurrency=concurrency,
                budget=budget,
                folder=folder,
                on_turn=on_turn,
            ).play(results.missing())
    return Run(header, results.in_order(), folder, results.transcripts)


class _Results:
    """The episodes that a run asks for: those stored before, and each new one as it ends."""

    def __init__(
        self,
        header: Header,
        writer: store.Writer | None,
        on_episode: Callable[[Record], None] | None,
    ) -> None:
        self._count, self._writer, self._on_episode = header.episodes, writer, on_episode
        self._reader = reader_of(header)
        self._records: dict[int, Record] = {}
        self.transcripts: dict[int, Transcript] = {}  # of a run that has no folder
        for record in writer.records.values() if writer else ():
            if record.index < self._count and record.error is None:
                self._add(record)

    def missing(self) -> list[int]:
        return [index for index in range(self._count) if index not in self._records]

    def in_order(self) -> list[Record]:
        return [self._records[index] for index in sorted(self._records)]

    def keep(self, played: Played) -> None:
        record, transcript = played
        if record.error is None:
            self._reader.check(record)
        if self._writer:
            self._writer.append(record, transcript)
        elif transcript:
            self.transcripts[record.index] = transcript
        self._add(record)

    def _add(self, record: Record) -> None:
        self._records[record.index] = record
        if self._on_episode:
            self._on_episode(record)


def _as_policy(given: Any, stack: contextlib.ExitStack) -> Any:
    """A spec's policy is ours to close; any other is the caller's."""
    if not isinstance(given, str):
        return given
    return stack.enter_context(contextlib.closing(make_policy(given)))


def seat(policies: Sequence[Policy], task: Task) -> list[Policy]:
    """One policy for each seat. Raises if they are not that, or one can't play the task."""
    seats = task.setting.num_agents
    if len(policies) not in (1, seats):
        raise GridnavError(f"the task seats {seats}, and {len(policies)} policies were given")
    for policy in policies:
        if not isinstance(policy, Policy):
            raise GridnavError(
                f"{policy!r:.80} is not a gridnav.Policy; wrap a function with Policy.from_function"
            )
        for limit in ("batch_size", "concurrency"):
            if not _is_count(value := getattr(policy, limit)):
                raise PolicyError(f"a policy's {limit} is 1 or more, not {value!r:.80}")
        guarded(policy.check, task.setting)
    return list(policies) * (seats // len(policies))


def _is_count(value: object) -> bool:
    return isinstance(value, Integral) and int(value) >= 1


def _check_options(
    policies: Sequence[Policy],
    episodes: int | None,
    concurrency: int | None,
    budget: Budget | None,
    executor: Executor | None,
) -> None:
    if episodes is not None and not _is_count(episodes):
        raise GridnavError(f"episodes must be 1 or more, not {episodes!r:.80}")
    if concurrency is not None and not (_is_count(concurrency) and concurrency <= MAX_CONCURRENCY):
        raise GridnavError(f"concurrency is 1 to {MAX_CONCURRENCY}, not {concurrency!r:.80}")
    if budget and budget.has_cap and executor:
        raise GridnavError("a cap on tokens or cost can't be kept across a cluster; drop one")
    if budget:
        for policy in policies:
            budget.check(policy)


def load(policies: Sequence[Policy]) -> str | None:
    """Load the policies, and say what stopped it if it was an outage."""
    try:
        for policy in policies:
            guarded(policy.load)
    except ServiceError as error:
        return str(error)
    return None


def _play_elsewhere(
    executor: Executor,
    play: Callable[[Sequence[int]], list[Played]],
    policies: Sequence[Policy],
    indices: Sequence[int],
) -> Iterator[Played]:
    size = max(policy.batch_size * policy.concurrency for policy in policies)
    shares = [indices[first : first + size] for first in range(0, len(indices), size)]
    for share in executor(play, shares):
        yield from share


def _play_share(
    policies: Sequence[Policy],
    task: Task,
    concurrency: int | None,
    folder: Path | None,
    indices: Sequence[int],
) -> list[Played]:
    if outage := load(policies):
        return [unplayed(index, outage) for index in indices]
    results: list[Played] = []
    if folder and not (folder / store.HEADER).exists():  # this worker doesn't share the disk
        folder = None
    with contextlib.closing(task):
        Runner(policies, task, results.append, concurrency=concurrency, folder=folder).play(indices)
    return results
