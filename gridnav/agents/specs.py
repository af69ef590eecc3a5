"""Agent specs, `KIND[:TARGET][,key=value]...`, and the policies that they name."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, Unpack, overload

from gridnav.agents.cooperative import Cooperative
from gridnav.agents.keywords import AgentKeywords
from gridnav.agents.lookahead import Lookahead, LookaheadOptions, LookaheadPolicy
from gridnav.agents.pibt import Pibt
from gridnav.agents.policy import Policy
from gridnav.agents.reflexes import LeastVisited, NoTurningBack, RandomOpen, WallFollower
from gridnav.agents.search import AStar, BreadthFirst, DepthFirst, LargerSide
from gridnav.agents.user_policy import import_policy
from gridnav.agents.walker import RandomPolicy, Walker, WalkerPolicy
from gridnav.config import unknown
from gridnav.errors import GridnavError
from gridnav.limits import MAX_SPEC_CHARACTERS
from gridnav.plugins import load_plugin, plugin_names

_WALKERS: dict[str, type[Walker]] = {
    "bfs": BreadthFirst,
    "astar": AStar,
    "dfs": DepthFirst,
    "wall-follower": WallFollower,
    "cooperative": Cooperative,
    "pibt": Pibt,
    "random-open": RandomOpen,
    "no-turning-back": NoTurningBack,
    "least-visited": LeastVisited,
    "greedy": Lookahead,
    "larger-side": LargerSide,
}
_FORM = "an agent is KIND[:TARGET][,key=value]..., such as bfs or openai:MODEL,strategy=react2"


@dataclass(frozen=True)
class AgentSpec:
    """An agent's spec, `KIND[:TARGET][,key=value]...`, split into its parts.

    An entry point in the group `gridnav.agents` is a function from an `AgentSpec` to a `Policy`.

    Attributes:
        kind: The kind of agent, in lower case, such as `astar` or `openai`.
        target: What follows the colon, such as a model's name or a path.
        options: The options. A value stays a string, unless it is JSON that begins with a quote or
            a bracket.

    Examples:
        >>> gridnav.AgentSpec.parse("openai:my-model,strategy=plan")
        AgentSpec(kind='openai', target='my-model', options={'strategy': 'plan'})
    """

    kind: str
    target: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def parse(cls, text: str) -> "AgentSpec":
        """Split the text of a spec into its parts.

        Args:
            text: A spec, such as `lookahead,depth=7`.

        Returns:
            The parsed spec.

        Raises:
            GridnavError: If the text is not a spec. The message quotes no value, in case it is a
                key.
        """
        if len(text) > MAX_SPEC_CHARACTERS:
            raise GridnavError(f"an agent spec has at most {MAX_SPEC_CHARACTERS:,} characters")
        head, _, rest = text.partition(",")
        kind, _, target = head.partition(":")
        if not kind.strip():
            raise GridnavError(_FORM)
        options: dict[str, Any] = {}
        for key, value in _pairs(rest):
            if key in options:
                raise GridnavError(f"{key} is given twice in the spec of {kind:.80}")
            options[key] = value
        return cls(kind.strip().lower(), target.strip(), options)


def _pairs(text: str) -> Iterator[tuple[str, Any]]:
    key_pattern, at = re.compile(r"\s*([A-Za-z_][\w-]*)\s*=\s*"), 0
    text = text.rstrip()
    while at < len(text):
        match = key_pattern.match(text, at)
        if not match:
            raise GridnavError(f"{_FORM}; put a value with a comma in double quotes")
        key, at = match[1].lower().replace("-", "_"), match.end()
        if text.startswith(('"', "{", "["), at):
            try:
                value, at = json.JSONDecoder().raw_decode(text, at)
            except (ValueError, RecursionError):
                raise GridnavError(f"the value of {key:.80} is not valid JSON") from None
            end = _next_comma(text, at)
            if text[at:end].strip():
                raise GridnavError(f"a comma must follow the value of {key:.80}")
        else:
            end = _next_comma(text, at)
            value = text[at:end].strip()
        yield key, value
        at = end + 1


def _next_comma(text: str, start: int) -> int:
    found = text.find(",", start)
    return len(text) if found < 0 else found


@overload
def make_policy(spec: str, **options: Unpack[AgentKeywords]) -> Policy: ...
@overload
def make_policy(spec: AgentSpec, **options: Any) -> Policy: ...
def make_policy(spec: str | AgentSpec, **options: Any) -> Policy:
    """Make the policy that an agent spec names.

    Args:
        spec: A spec as `--agent` takes it, such as `astar`, `ppo` or `hf:MODEL`.
        **options: More options, which replace the spec's own. Each kind of agent has different
            ones. A type checker knows those of gridnav's agents, and allows any other option if
            the spec is an `AgentSpec`.

    Returns:
        The policy. Call its `close` when you have finished with it.

    Raises:
        GridnavError: If the kind of agent is unknown, or an option is wrong.

    Examples:
        >>> gridnav.make_policy("lookahead", depth=7).describe()
        {'policy': 'lookahead', 'depth': 7}
    """
    spec = AgentSpec.parse(spec) if isinstance(spec, str) else spec
    spec = AgentSpec(spec.kind, spec.target, {**spec.options, **options})
    if spec.kind == "py":
        return import_policy(spec.target, spec.options)
    if spec.kind == "lookahead":
        if spec.target or not spec.options:
            raise GridnavError("give lookahead its depth in tiles, as in lookahead,depth=7")
        return LookaheadPolicy(LookaheadOptions.parse(spec.options, source="lookahead"))
    if spec.kind == "random" or spec.kind in _WALKERS:
        if spec.target or spec.options:
            given = f"option {next(iter(spec.options))!r:.80}" if spec.options else "target"
            raise GridnavError(f"{spec.kind} takes no {given}; write just {spec.kind}")
        walker = _WALKERS.get(spec.kind)
        return WalkerPolicy(spec.kind, walker) if walker else RandomPolicy()
    installed = plugin_names("agents")
    if spec.kind not in installed:
        known = ["random", *_WALKERS, "lookahead", *installed, "py"]
        raise GridnavError(unknown("agent", spec.kind, known))
    policy: Policy = load_plugin("agents", spec.kind)(spec)
    return policy
