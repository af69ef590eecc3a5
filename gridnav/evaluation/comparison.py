"""A comparison: agents by tiers, from a config."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, field_validator

from gridnav.agents.own import lasting_options
from gridnav.agents.policy import Policy
from gridnav.agents.specs import AgentSpec, make_policy
from gridnav.config import Options, unknown
from gridnav.envs.options import View
from gridnav.errors import GridnavError
from gridnav.evaluation.maze_task import MazeTask
from gridnav.evaluation.task import Task
from gridnav.limits import MAX_AGENTS, MAX_CONCURRENCY, MAX_EPISODES, MAX_TURNS
from gridnav.maze.maze import Moves
from gridnav.maze.recipe import TIERS, parse_size, tier_name
from gridnav.plugins import load_plugin, plugin_names

_MAZE_OPTIONS = {
    *("view", "view_radius", "moves", "placement", "extra_passage_frac"),
    *("split", "num_agents", "collisions"),
}


class Comparison(Options):
    """The keys of a comparison's config. Those left unset take the task's defaults."""

    agents: tuple[str | dict[str, Any], ...] = ()
    tiers: tuple[str | int, ...] = ()
    mazes: tuple[str, ...] = ()
    episodes: int | None = Field(default=None, ge=1, le=MAX_EPISODES)
    seed: int = 42
    max_turns: int | None = Field(default=None, ge=1, le=MAX_TURNS)
    view: View | None = None
    view_radius: int | None = None
    moves: Moves | None = None
    placement: str | None = None
    extra_passage_frac: float | None = None
    split: str | None = None
    num_agents: int | None = Field(default=None, ge=1, le=MAX_AGENTS)
    collisions: Literal["block", "none"] | None = None
    task: str = "maze"
    task_options: dict[str, Any] = Field(default_factory=dict)
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY)
    max_tokens_total: int | None = Field(default=None, ge=1)
    max_cost: float | None = Field(default=None, gt=0)

    @field_validator("agents", "tiers", "mazes", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        return value if isinstance(value, list | tuple) else [value]

    @field_validator("task")
    @classmethod
    def _in_lower_case(cls, task: str) -> str:
        return task.strip().lower()

    def tasks(self) -> list[Task]:
        """One task for each tier and file."""
        common = self.model_dump(include={"episodes", "seed", "max_turns"}, exclude_none=True)
        options = self.model_dump(include=_MAZE_OPTIONS, exclude_none=True)
        if self.task != "maze":
            if self.task not in plugin_names("tasks"):
                raise GridnavError(unknown("task", self.task, ["maze", *plugin_names("tasks")]))
            if extra := [*options, *(key for key in ("tiers", "mazes") if getattr(self, key))]:
                raise GridnavError(f"{extra[0]} is for mazes, and the task is {self.task}")
            return [load_plugin("tasks", self.task)(**(self.task_options | common))]
        if self.task_options:
            raise GridnavError("task_options is for other tasks; a maze's options go at the top")
        named = [part for tier in self.tiers for part in str(tier).split(",")]
        tiers = dict.fromkeys(tier_name(parse_size(tier)) for tier in named)
        files = list(dict.fromkeys(self.mazes))
        names = [Path(file).name for file in files]
        return [
            *(MazeTask(tier, **common, **options) for tier in tiers or (() if files else TIERS)),
            *(
                MazeTask(name if names.count(name) == 1 else file, mazes=file, **common, **options)
                for name, file in zip(names, files, strict=True)
            ),
        ]


class _Labels(Options):
    name: str | None = Field(default=None, min_length=1)
    group: str | None = None
    episodes: int | None = Field(default=None, ge=1, le=MAX_EPISODES)


@dataclass(frozen=True, kw_only=True)
class Entrant:
    """A row of the table: one policy for every seat, or a policy for each."""

    name: str
    policies: list[Policy]
    seat_names: list[str]
    group: str | None
    episodes: int | None
    identity: str

    @classmethod
    def parse(cls, entry: str | Mapping[str, Any]) -> "Entrant":
        """From a spec, a table with `spec` and more options, or a table with `seats`."""
        options = {"spec": entry} if isinstance(entry, str) else dict(entry)
        text, seats = options.pop("spec", None), options.pop("seats", None)
        if isinstance(seats, list) and seats and text is None:
            labels = _Labels.parse(options, source="a team")
            members = [cls.parse(member) for member in seats]
            if any(member.episodes or member.group for member in members):
                raise GridnavError("episodes and group belong to a team, not to one of its seats")
            policies = [policy for member in members for policy in member.policies]
            seat_names = [name for member in members for name in member.seat_names]
            shown = " + ".join(seat_names)
            identity = " + ".join(member.identity for member in members)
        elif isinstance(text, str) and seats is None:
            spec = AgentSpec.parse(text)
            head = f"{spec.kind}:{spec.target}" if spec.target else spec.kind
            shown = ",".join([text, *_pairs(options)])
            options = {**spec.options, **options}
            own = {key: options.pop(key) for key in _Labels.model_fields if key in options}
            labels = _Labels.parse(own, source=head)
            policies = [make_policy(AgentSpec(spec.kind, spec.target, options))]
            seat_names = [labels.name or shown]
            identity = ",".join([head, *_pairs(lasting_options(options))])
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
            identity=labels.name or identity,
        )

    def folder(self, out: Path, task: Task) -> Path:
        """Where its run on a task is stored."""
        return out / folder_name(self.identity) / folder_name(task.tier)


def _pairs(options: Mapping[str, Any]) -> list[str]:
    return [
        f"{key}={value if isinstance(value, str) else json.dumps(value, default=str)}"
        for key, value in options.items()
    ]


def folder_name(label: str) -> str:
    """A safe folder name, different for different labels on any file system."""
    slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:60]
    if slug == label:
        return slug
    return f"{slug}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}".lstrip("-")
