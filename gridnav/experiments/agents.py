"""The agents that a config or the flags name, and the folders of their runs."""

import hashlib
import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field

from gridnav.agents.identity import Identity, same_players
from gridnav.agents.policy import Policy, guarded
from gridnav.agents.specs import AgentSpec, make_policy
from gridnav.agents.user_policy import lasting_options
from gridnav.config import Options
from gridnav.errors import GridnavError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.evaluate import seat
from gridnav.evaluation.task import Task
from gridnav.experiments.sweeps import spelled, sweep
from gridnav.limits import MAX_EPISODES
from gridnav.storage import legacy
from gridnav.storage.store import HEADER, read_header


class _Labels(Options):
    name: str | None = Field(default=None, min_length=1)
    group: str | None = None
    episodes: int | None = Field(default=None, ge=1, le=MAX_EPISODES)


@dataclass(frozen=True, kw_only=True)
class Agent:
    """A row of the table: one policy for every seat, or a policy for each.

    `key` names its folder: its `name=`, or else its spec without the options of transport.
    """

    name: str
    policies: list[Policy]
    seat_names: list[str]
    group: str | None
    episodes: int | None
    key: str
    is_named: bool
    labels: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, entry: str | Policy | Mapping[str, Any]) -> "Agent":
        """From a spec, a Policy, a table with `spec` and more options, or a table with `seats`."""
        options = dict(entry) if isinstance(entry, Mapping) else {"spec": entry}
        text, seats = options.pop("spec", None), options.pop("seats", None)
        if isinstance(seats, list) and seats and text is None:
            labels = _Labels.parse(options, source="a team")
            members = [cls.parse(member) for member in seats]
            if any(member.episodes or member.group for member in members):
                raise GridnavError("episodes and group belong to a team, not to one of its seats")
            policies = [policy for member in members for policy in member.policies]
            seat_names = [name for member in members for name in member.seat_names]
            shown = " + ".join(seat_names)
            key = " + ".join(member.key for member in members)
        elif isinstance(text, str) and seats is None:
            spec = AgentSpec.parse(text)
            head = f"{spec.kind}:{spec.target}" if spec.target else spec.kind
            shown = ",".join([text, *_pairs(options)])
            options = {**spec.options, **options}
            own = {key: options.pop(key) for key in _Labels.model_fields if key in options}
            labels = _Labels.parse(own, source=head)
            policies = [make_policy(AgentSpec(spec.kind, spec.target, options))]
            seat_names = [labels.name or shown]
            key = ",".join([head, *_pairs(lasting_options(options))])
        elif isinstance(text, Policy) and seats is None:
            labels = _Labels.parse(options, source="a policy")
            policies = [text]
            shown = key = labels.name or _own_name(text)
            seat_names = [shown]
        else:
            raise GridnavError(
                'an agent is a spec such as "bfs", a table with spec = "...", '
                'or a team: a table with seats = ["...", "..."]'
            )
        return cls(
            name=labels.name or shown,
            policies=policies,
            seat_names=seat_names,
            group=labels.group,
            episodes=labels.episodes,
            key=labels.name or key,
            is_named=labels.name is not None,
        )

    def check_fit(self, tasks: Sequence[Task], budget: Budget) -> None:
        """Raise unless it can play every task, within the budget's caps."""
        for task in tasks:
            try:
                for policy in seat(self.policies, task):
                    budget.check(policy)
            except GridnavError as error:
                raise GridnavError(f"{self.name} can't play {task.tier}: {error}") from None

    def find_folder(self, out: Path, seats: Sequence[Identity], taken: Collection[str]) -> str:
        """The folder named after it, or one that it filled under another spelling of its spec.

        An agent with a `name=` has only the folder of that name. `taken` holds the folders of the
        other agents in the same command.
        """
        own = folder_name(self.key)
        if self.is_named or any((out / own).glob(f"*/{HEADER}")):
            return own
        same_label = []
        for path in sorted(out.glob(f"*/*/{HEADER}")):
            if (folder := path.parent.parent.name) not in taken:
                header = read_header(path.parent)
                if legacy.is_named(header.labels, header.agent):
                    continue
                if same_players(header.identities(), seats):
                    return folder
                if header.agent == self.name and not self.labels:  # it will be told what changed
                    same_label.append(folder)
        return same_label[0] if same_label else own


def line_up(settings: dict[str, Any]) -> list[Agent]:
    """The agents of a config. If one is a team, `settings` gets a seat for each of its members."""
    if not settings.get("agents"):
        raise GridnavError(
            'this names no agent; pass --agent, or put agents = ["bfs"] in the config'
        )
    points = [point for entry in settings["agents"] for point in sweep(entry)]
    short = Counter(point.name for point in points)
    agents = []
    for point in points:
        agent = Agent.parse(point.entry)
        if point.labels:
            name = point.name if short[point.name] == 1 else point.full_name
            labels = point.labels | {"agent": name.removesuffix(point.ending)}
            agent = replace(agent, name=name, seat_names=[name], labels={"sweep": labels})
        agents.append(agent)
    for label in ("name", "key"):
        ((value, count),) = Counter(getattr(one, label) for one in agents).most_common(1)
        if count > 1:
            raise GridnavError(f"{value} is listed twice; tell the two apart with name=")
    if (seats := max(len(agent.policies) for agent in agents)) > 1:
        settings.setdefault("num_agents", seats)
    return agents


def _own_name(policy: Policy) -> str:
    guarded(policy.load)
    return str(guarded(policy.describe).get("policy", type(policy).__name__))


def _pairs(options: Mapping[str, Any]) -> list[str]:
    return [f"{key}={spelled(value)}" for key, value in options.items()]


def folder_name(label: str) -> str:
    """A safe folder name, different for different labels on any file system."""
    slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:60]
    if slug == label:
        return slug
    return f"{slug}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}".lstrip("-")
