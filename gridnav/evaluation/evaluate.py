"""`evaluate`: the one way in which an agent is scored."""

import contextlib
import dataclasses
import functools
import hashlib
import importlib.metadata
import json
import platform
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from gridnav.agents.policy import Policy
from gridnav.agents.specs import make_policy
from gridnav.errors import GridnavError, ServiceError
from gridnav.evaluation import store
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.match import Match, Played, unplayed
from gridnav.evaluation.records import Header, Record, Transcript
from gridnav.evaluation.run import Run
from gridnav.evaluation.runner import Runner
from gridnav.evaluation.task import Task
from gridnav.limits import MAX_CONCURRENCY

# Calls a function on each item, anywhere and in any order, and yields the results.
Executor = Callable[[Callable[[Any], Any], Sequence[Any]], Iterable[Any]]

_LIBRARIES = ("gridnav", "gymnasium", "numpy", "numba", "torch", "ray", "transformers", "openai")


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
    concurrency: int | None = None,
    budget: Budget | None = None,
    executor: Executor | None = None,
    on_episode: Callable[[Record], None] | None = None,
    on_turn: Callable[[Match], None] | None = None,
) -> Run:
    """Play a policy, or a spec, on a task. A list gives each seat its own.

    With `out`, each episode is stored as it ends, and a second call plays only what is missing.
    `episodes` plays just that many of the task's first. `name`, `seat_names`, `group` and
    `command` are labels for the report. `concurrency` is how many episodes are in play at once,
    as far as the policy allows. `on_episode` sees every record, stored ones first.

    An outage, or a spent `budget`, leaves records with an `error`, which no mean includes.
    """
    given = [policy] if isinstance(policy, Policy | str) else list(policy)
    policies = seat([make_policy(one) if isinstance(one, str) else one for one in given], task)
    _check_options(policies, episodes, concurrency, budget, executor)
    count = min(len(task), episodes or len(task))
    with contextlib.ExitStack() as stack:
        stack.callback(task.close)
        outage = _load(policies)
        described = [] if outage else [_describe(one, task) for one in policies]
        labels = [
            one if isinstance(one, str) else type(one).__name__ if outage else about["policy"]
            for one, about in zip(given, described or given, strict=False)  # type: ignore[misc]
        ]
        header = Header(
            agent=name or " + ".join(labels),
            group=group,
            tier=task.tier,
            episodes=count,
            task=task.describe(),
            policies=described,
            seats=list(seat_names or labels) * (len(policies) // len(given)),
            versions=[_versions()],
            command=command,
        )
        if outage:
            return Run(header, [unplayed(index, outage)[0] for index in range(count)])

        folder = None if out is None else Path(out)
        writer = stack.enter_context(store.open_run(folder, header)) if folder else None
        stored = writer.records.values() if writer else ()
        records = {old.index: old for old in stored if old.index < count and old.error is None}
        transcripts: dict[int, Transcript] = {}
        for record in records.values() if on_episode else ():
            on_episode(record)  # type: ignore[misc]

        def keep(played: Played) -> None:
            record, transcript = played
            if writer:
                writer.append(record, transcript)
            elif transcript:
                transcripts[record.index] = transcript
            records[record.index] = record
            if on_episode:
                on_episode(record)

        missing = [index for index in range(count) if index not in records]
        if executor:
            size = max(one.batch_size * one.concurrency for one in policies)
            shares = [missing[first : first + size] for first in range(0, len(missing), size)]
            for share in executor(functools.partial(_play, policies, task, concurrency), shares):
                for played in share:
                    keep(played)
        else:
            options: dict[str, Any] = {"budget": budget, "on_turn": on_turn}
            Runner(policies, task, keep, concurrency=concurrency, **options).play(missing)
    return Run(header, [records[index] for index in sorted(records)], folder, transcripts)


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
        policy.check(task.setting)
    return list(policies) * (seats // len(policies))


def _check_options(
    policies: Sequence[Policy],
    episodes: int | None,
    concurrency: int | None,
    budget: Budget | None,
    executor: Executor | None,
) -> None:
    if episodes is not None and episodes < 1:
        raise GridnavError(f"episodes must be 1 or more, not {episodes}")
    if concurrency is not None and not 1 <= concurrency <= MAX_CONCURRENCY:
        raise GridnavError(f"concurrency is 1 to {MAX_CONCURRENCY}, not {concurrency}")
    if budget and executor:
        raise GridnavError("a cap on tokens or cost can't be kept across a cluster; drop one")
    for policy in policies if budget else ():
        budget.check(policy)  # type: ignore[union-attr]


def _load(policies: Sequence[Policy]) -> str | None:
    """Load the policies, and say what stopped it if it was an outage."""
    try:
        for policy in policies:
            policy.load()
    except ServiceError as error:
        return str(error)
    return None


def _describe(policy: Policy, task: Task) -> dict[str, Any]:
    about = {"policy": type(policy).__name__, **policy.describe()}
    if policy.encoding in ("text", "places"):
        about["text_style"] = dataclasses.asdict(policy.text_style)
        about["task_wording"] = hashlib.sha256(task.wording(policy).encode()).hexdigest()[:16]
    try:
        return dict(json.loads(json.dumps(about)))
    except (TypeError, ValueError) as error:
        raise GridnavError(f"the policy's describe() must give JSON: {error}") from None


@functools.cache
def _versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for library in _LIBRARIES:
        with contextlib.suppress(importlib.metadata.PackageNotFoundError):
            found[library] = importlib.metadata.version(library)
    return found


def _play(
    policies: Sequence[Policy], task: Task, concurrency: int | None, indices: Sequence[int]
) -> list[Played]:
    """An executor's job."""
    if outage := _load(policies):
        return [unplayed(index, outage) for index in indices]
    results: list[Played] = []
    with contextlib.closing(task):
        Runner(policies, task, results.append, concurrency=concurrency).play(indices)
    return results
