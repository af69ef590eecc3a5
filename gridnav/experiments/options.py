"""Each command's options. The typed keywords state them, for configs and flags too."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from types import GenericAlias
from typing import Annotated, Any, Literal, TypedDict, get_args, get_origin, get_type_hints

import pydantic
from pydantic import BeforeValidator, Field

from gridnav.agents.policy import Policy
from gridnav.config import Options, read_config, unknown
from gridnav.envs.keywords import MoveKeywords, RuleKeywords, ViewKeywords
from gridnav.errors import GridnavError
from gridnav.limits import MAX_AGENTS, MAX_CONCURRENCY, MAX_EPISODES, MAX_REPEATS
from gridnav.maze.keywords import GoalDistance, LayoutKeywords, SourceKeywords, TwinKind

Agents = str | Policy | Mapping[str, Any] | Sequence[str | Policy | Mapping[str, Any]] | None
Settings = dict[str, Any]  # the options that were given, validated. One that may be many is a tuple
_AnyCase = Annotated[TwinKind, BeforeValidator(lambda word: str(word).strip().lower())]


class CallKeywords(TypedDict, total=False):
    """What belongs to one call of a command, and so is no key of a config."""

    config: str | Path | None
    out: str | Path | None
    dry_run: bool
    quiet: bool
    ray_address: str | None
    command: str | None
    allow_edits: bool


class _Mazes(SourceKeywords, MoveKeywords, total=False):
    seed: int


class _Rules(_Mazes, LayoutKeywords, ViewKeywords, RuleKeywords, total=False):
    episodes: Annotated[int, Field(ge=1, le=MAX_EPISODES)]
    num_agents: Annotated[int, Field(ge=1, le=MAX_AGENTS)]
    goal_distance: GoalDistance


class _Tiers(TypedDict, total=False):
    tiers: str | int | Sequence[str | int]


class _Caps(TypedDict, total=False):
    max_tokens_total: Annotated[int, Field(ge=1)]
    max_cost: Annotated[float, Field(gt=0)]


class _Experiment(CallKeywords, _Caps, total=False):
    repeats: Annotated[int, Field(ge=1, le=MAX_REPEATS)]
    concurrency: Annotated[int, Field(ge=1, le=MAX_CONCURRENCY)]


class TwinsKeywords(TypedDict, total=False):
    """Which twins are played."""

    kind: _AnyCase | Sequence[_AnyCase]
    depths: int | Sequence[int]
    pairs: Annotated[int, Field(ge=1, le=MAX_EPISODES // 2)]
    forks: Annotated[int, Field(ge=0)]
    climb: bool
    max_depth: Annotated[int, Field(ge=3)]


class LiveKeywords(_Rules, _Tiers, _Caps, total=False):
    """What `gridnav watch` and `gridnav play` take from a config."""

    mazes: str | Path | Sequence[str | Path]


class LadderKeywords(_Experiment, _Rules, total=False):
    """What `gridnav.ladder` takes."""

    metric: Literal["optimal", "reached_goal"]
    max_size: Annotated[int, Field(ge=3)]


class ProbeKeywords(_Experiment, _Mazes, _Tiers, TwinsKeywords, total=False):
    """What `gridnav.probe` takes."""


class CompareKeywords(ProbeKeywords, LiveKeywords, total=False):
    """What `gridnav.compare` takes."""

    probe: bool
    brief: bool
    task: str
    task_options: Mapping[str, Any]


def _many(value: Any) -> list[Any]:
    value = value.tolist() if hasattr(value, "tolist") else value
    items = value if isinstance(value, list | tuple | range) else [value]
    return [str(item) if isinstance(item, Path) else item for item in items]


def _field(name: str, hint: Any) -> tuple[Any, None]:
    """The type against which an option is checked. One that may be many becomes a tuple."""
    if name in ("split", "placement", "goal_distance"):  # the mazes' own options check these
        return Any, None
    if lists := [part for part in get_args(hint) if get_origin(part) is Sequence]:
        items: Any = GenericAlias(tuple, (get_args(lists[0])[0], ...))
        hint = Annotated[items, BeforeValidator(_many)]
    return hint, None


_HINTS = {
    name: hint
    for keywords in (CompareKeywords, LadderKeywords)
    for name, hint in get_type_hints(keywords, include_extras=True).items()
    if name not in CallKeywords.__annotations__
}
_FIELDS: dict[str, Any] = {name: _field(name, hint) for name, hint in _HINTS.items()}
# A config may hold the keys of any command, so that several commands can share it.
Config = pydantic.create_model(
    "Config", __base__=Options, agents=_field("agents", Sequence[Any] | None), **_FIELDS
)


def read_options(
    keywords: type, config: str | Path | None, flags: Mapping[str, Any], **defaults: Any
) -> tuple[Settings, Settings]:
    """Flags over the config over the defaults: the options that the command takes, and the rest."""
    settings: Settings = {}
    stored = read_config(config) if config else {}
    for layer, source in ((defaults, ""), (stored, config), (given(flags), "")):
        if "tiers" in layer or "mazes" in layer:
            settings = {key: settings[key] for key in settings if key not in ("tiers", "mazes")}
        parsed = Config.parse(layer, source=str(source or ""))
        settings |= {key: getattr(parsed, key) for key in layer}
    rest = [key for key in settings if key not in ("agents", *keywords.__annotations__)]
    return settings, {key: settings.pop(key) for key in rest}


def given(flags: Mapping[str, Any]) -> dict[str, Any]:
    """The flags that were not left out. Those are None or empty."""
    return {
        name: value
        for name, value in flags.items()
        if value is not None and not (isinstance(value, tuple) and not value)
    }


def split_keywords(
    command: str, keywords: type, values: Mapping[str, Any]
) -> tuple[dict[str, Any], dict[str, Any]]:
    """The keywords of the call, and those that replace a config's keys."""
    for key in values.keys() - {"agents", *keywords.__annotations__}:
        raise GridnavError(f"{command}: {unknown('option', key, list(keywords.__annotations__))}")
    call = {key: values[key] for key in values if key in CallKeywords.__annotations__}
    return call, given({key: values[key] for key in values if key not in call})


def unused_note(command: str, unused: Settings) -> list[str]:
    """The sentence that names the keys of a config that the command has no use for, if any."""
    return [f"The config sets {', '.join(unused)}, which {command} does not use."] * bool(unused)
