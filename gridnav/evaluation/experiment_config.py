"""An experiment's config: its keys, and the tasks and agents that they name."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from pydantic import Field, InstanceOf, field_validator

from gridnav.agents.policy import Policy, guarded
from gridnav.agents.specs import AgentSpec, make_policy
from gridnav.agents.user_policy import lasting_options
from gridnav.config import Options, unknown
from gridnav.envs.options import Collisions, View
from gridnav.errors import GridnavError
from gridnav.evaluation.budget import Budget
from gridnav.evaluation.maze_task import MazeTask
from gridnav.evaluation.repeats import repeated
from gridnav.evaluation.task import Task
from gridnav.evaluation.twins_task import DEFAULT_PAIRS, TwinsTask
from gridnav.limits import MAX_AGENTS, MAX_CONCURRENCY, MAX_EPISODES, MAX_REPEATS, MAX_TURNS
from gridnav.maze.maze import Moves
from gridnav.maze.suites import TIERS, Recipe, parse_size, tier_name
from gridnav.maze.twins import default_depths
from gridnav.plugins import load_plugin, plugin_names
from gridnav.user_code import import_object

_MAZE_OPTIONS = {
    *("view", "view_radius", "moves", "placement", "extra_passage_frac"),
    *("split", "num_agents", "collisions"),
}


class Comparison(Options):
    """The keys of a comparison's config. Those left unset take the task's defaults."""

    agents: tuple[str | dict[str, Any] | InstanceOf[Policy], ...] = ()
    tiers: tuple[str | int, ...] = ()
    mazes: tuple[str, ...] = ()
    generator: tuple[str, ...] = ()
    episodes: int | None = Field(default=None, ge=1, le=MAX_EPISODES)
    repeats: int = Field(default=1, ge=1, le=MAX_REPEATS)
    seed: int = 42
    max_turns: int | None = Field(default=None, ge=1, le=MAX_TURNS)
    view: View | None = None
    view_radius: int | None = None
    moves: Moves | None = None
    placement: str | None = None
    extra_passage_frac: float | None = None
    split: str | None = None
    num_agents: int | None = Field(default=None, ge=1, le=MAX_AGENTS)
    collisions: Collisions | None = None
    task: str = "maze"
    task_options: dict[str, Any] = Field(default_factory=dict)
    concurrency: int | None = Field(default=None, ge=1, le=MAX_CONCURRENCY)
    max_tokens_total: int | None = Field(default=None, ge=1)
    max_cost: float | None = Field(default=None, gt=0)
    probe: bool = False
    depths: tuple[int, ...] = ()
    pairs: int | None = Field(default=None, ge=1, le=MAX_EPISODES // 2)
    metric: Literal["optimal", "reached_goal"] | None = None
    max_size: int = Field(default=128, ge=3)

    @field_validator("agents", "tiers", "mazes", "generator", "depths", mode="before")
    @classmethod
    def _one_or_many(cls, value: Any) -> Any:
        items = value if isinstance(value, list | tuple | range) else [value]
        return [str(item) if isinstance(item, Path) else item for item in items]

    @field_validator("generator")
    @classmethod
    def _a_column_each(cls, generators: tuple[str, ...]) -> tuple[str, ...]:
        names = (name for given in generators for name in given.split(","))
        spelled = (Recipe.parse({"generator": name}).model_dump()["generator"] for name in names)
        return tuple(dict.fromkeys(spelled))

    @field_validator("task")
    @classmethod
    def _in_lower_case(cls, task: str) -> str:
        name = task.strip()
        return f"py:{name[3:]}" if name[:3].lower() == "py:" else name.lower()

    def budget(self) -> Budget:
        """A new budget with its caps."""
        return Budget(max_tokens=self.max_tokens_total, max_cost=self.max_cost)

    def tasks(self) -> list[Task]:
        """One task for each tier, generator and file, and for each of their repeats."""
        common = self.model_dump(include={"episodes", "seed", "max_turns"}, exclude_none=True)
        options = self.model_dump(include=_MAZE_OPTIONS, exclude_none=True)
        if self.task != "maze":
            return repeated([self._other_game(common, list(options))], self.repeats)
        if self.task_options:
            raise GridnavError("task_options is for other tasks; a maze's options go at the top")
        files = list(dict.fromkeys(self.mazes))
        tiers = self._tiers() or ([] if files else list(TIERS))
        if self.generator and not tiers:
            raise GridnavError("generator is for generated mazes; add a tier, or leave it out")
        tasks = [
            MazeTask(tier, generator=generator, **common, **options)
            for generator in self._generators()
            for tier in tiers
        ]
        names = [Path(file).name for file in files]
        tasks += [
            MazeTask(name if names.count(name) == 1 else file, mazes=file, **common, **options)
            for name, file in zip(names, files, strict=True)
        ]
        return repeated(tasks, self.repeats)

    def _other_game(self, common: dict[str, Any], maze_options: list[str]) -> Task:
        is_users = self.task.startswith("py:")
        if not is_users and self.task not in plugin_names("tasks"):
            known = ["maze", *plugin_names("tasks"), "py:module:Class"]
            raise GridnavError(unknown("task", self.task, known))
        lists = [key for key in ("tiers", "mazes", "generator") if getattr(self, key)]
        if extra := maze_options + lists:
            raise GridnavError(f"{extra[0]} is for mazes, and the task is {self.task}")
        if is_users:
            return _import_task(self.task, self.task_options | common)
        task: Task = load_plugin("tasks", self.task)(**(self.task_options | common))
        return task

    def twins(self) -> list[Task]:
        """One task of twins for each tier, generator and depth, and for each of their repeats."""
        if self.view == "local":
            raise GridnavError("twins need the full view, since the moved wall must be in sight")
        if (self.num_agents or 1) > 1:
            raise GridnavError(f"twins are played by one agent, not by {self.num_agents}")
        if self.task != "maze" or self.mazes:
            raise GridnavError("twins are generated mazes; leave out task and mazes")
        options = self.model_dump(include={"pairs", "seed", "split", "moves"}, exclude_none=True)
        tasks = [
            TwinsTask(tier, depth=depth, generator=generator, **options)
            for generator in self._generators()
            for tier in self._tiers() or ["hard"]
            # A size that holds none of the defaults is told so, with a size that does.
            for depth in sorted(set(self.depths)) or default_depths(tier, generator) or [3]
        ]
        return repeated(tasks, self.repeats)

    def twins_beside_tiers(self) -> list[Task]:
        """The twins that `probe = true` adds to a comparison: the standard ones, on hard."""
        pairs = self.pairs or min(DEFAULT_PAIRS, self.episodes or DEFAULT_PAIRS)
        standard = {"tiers": (), "mazes": (), "generator": (), "repeats": 1, "pairs": pairs}
        return self.model_copy(update=standard).twins()

    def _tiers(self) -> list[str]:
        named = [part for tier in self.tiers for part in str(tier).split(",")]
        return list(dict.fromkeys(tier_name(parse_size(tier)) for tier in named))

    def _generators(self) -> tuple[str, ...]:
        return self.generator or ("backtracker",)


def _import_task(name: str, options: Mapping[str, Any]) -> Task:
    """The task that the class or function `py:module:name` makes from the options."""
    factory = import_object(name.removeprefix("py:"))
    try:
        task = factory(**options)
    except Exception as error:
        raise GridnavError(f"{name} failed: {type(error).__name__}: {error}") from error
    if not isinstance(task, Task):
        raise GridnavError(f"{name} gave {task!r:.80}, not a gridnav.Task")
    return task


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
    is_named: bool
    labels: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, entry: str | Policy | Mapping[str, Any]) -> "Entrant":
        """From a spec, a Policy, a table with `spec` and more options, or a table with `seats`."""
        options = {"spec": entry} if isinstance(entry, str | Policy) else dict(entry)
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
        elif isinstance(text, Policy) and seats is None:
            labels = _Labels.parse(options, source="a policy")
            policies = [text]
            shown = identity = labels.name or _own_name(text)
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
            identity=labels.name or identity,
            is_named=labels.name is not None,
        )

    def folder(self, out: Path, task: Task) -> Path:
        """Where its run on a task is stored."""
        return out / folder_name(self.identity) / folder_name(task.storage_name())


def _own_name(policy: Policy) -> str:
    guarded(policy.load)
    return str(guarded(policy.describe).get("policy", type(policy).__name__))


def _pairs(options: Mapping[str, Any]) -> list[str]:
    return [
        f"{key}={value if isinstance(value, str) else _spelled(value)}"
        for key, value in options.items()
    ]


def _spelled(value: Any) -> str:
    """A class or a function is spelled as a spec names it, and never by its address."""
    if hasattr(value, "__qualname__"):
        return f"py:{value.__module__}:{value.__qualname__}"
    return json.dumps(value, default=str)


def folder_name(label: str) -> str:
    """A safe folder name, different for different labels on any file system."""
    slug = re.sub(r"[^a-z0-9]+", "-", label.lower()).strip("-")[:60]
    if slug == label:
        return slug
    return f"{slug}-{hashlib.sha256(label.encode(errors='replace')).hexdigest()[:8]}".lstrip("-")
