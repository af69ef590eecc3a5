"""The keyword arguments of compare, probe and ladder, spelled out for editors and type checkers."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from gridnav.agents.policy import Policy
from gridnav.config import unknown
from gridnav.envs.keywords import MoveKeywords, RuleKeywords, ViewKeywords
from gridnav.errors import GridnavError
from gridnav.maze.keywords import LayoutKeywords, SourceKeywords

Agent = str | Policy | Mapping[str, Any]
Agents = Agent | Sequence[Agent] | None
Tiers = str | int | Sequence[str | int]


class Keywords(SourceKeywords, MoveKeywords, total=False):
    """What every experiment takes. `gridnav.compare` explains each."""

    config: str | Path | None
    out: str | Path | None
    dry_run: bool
    quiet: bool
    ray_address: str | None
    command: str | None
    seed: int
    concurrency: int
    max_tokens_total: int
    max_cost: float


class LadderKeywords(Keywords, LayoutKeywords, ViewKeywords, total=False):
    """What `gridnav.ladder` takes."""

    episodes: int
    metric: Literal["optimal", "reached_goal"]
    max_size: int


class ProbeKeywords(Keywords, total=False):
    """What `gridnav.probe` takes."""

    tiers: Tiers
    depths: int | Sequence[int]
    pairs: int
    repeats: int


class CompareKeywords(ProbeKeywords, LayoutKeywords, ViewKeywords, RuleKeywords, total=False):
    """What `gridnav.compare` takes."""

    episodes: int
    mazes: str | Path | Sequence[str | Path]
    probe: bool
    num_agents: int
    task: str
    task_options: Mapping[str, Any]


def split_keywords(
    command: str, agents: Agents, keywords: Mapping[str, Any], taken: type
) -> tuple[str | Path | None, dict[str, Any], dict[str, Any]]:
    """The config, the settings that replace its keys, and the options of the session."""
    for key in keywords.keys() - taken.__annotations__.keys():
        raise GridnavError(f"{command}: {unknown('option', key, list(taken.__annotations__))}")
    settings = {"agents": agents, **keywords}
    own = ("out", "dry_run", "quiet", "ray_address", "command")
    session = {key: settings.pop(key) for key in own if key in settings}
    return settings.pop("config", None), settings, session
