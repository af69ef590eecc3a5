"""The one protocol that search, RL and LLM agents all follow."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from gridnav.agents.usage import Forecast, Journal
from gridnav.agents.usage import Usage as Usage
from gridnav.envs.options import Encoding, Setting
from gridnav.envs.text import TextStyle
from gridnav.errors import GridnavError, PolicyError, ServiceError, describe_crash

Kind = Literal["choice", "unusable", "cut_off", "illegal", "give_up"]
Message = dict[str, Any]

# Options that change no episode's result, so that a run may be resumed with others.
TRANSPORT = ("concurrency", "batch_size", "timeout", "max_retries", "api_key_env")

_Result = TypeVar("_Result")
_WITHOUT_A_CHOICE = get_args(Kind)[1:]


@dataclass(frozen=True, slots=True)
class Decision:
    """One of the turn's choices, or the kind of failure that stands in its place.

    `unusable` and `cut_off` cost the turn, `illegal` also counts as a wall hit, and `give_up`
    ends the seat's episode without using a turn. `transcript` holds the chat messages that are
    new this turn, and `note` says why the agent gave up.
    """

    choice: str | None = None
    kind: Kind = "choice"
    usage: Usage | None = None
    transcript: Sequence[Message] = ()
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """All that a policy is told before an episode. The seed says nothing of the maze.

    `journal` is for a policy that pays for its calls, so that a resumed run repeats none.
    """

    instructions: str
    max_turns: int
    seed: int
    setting: Setting
    journal: Journal = field(default_factory=Journal, compare=False, repr=False)


class Turn(NamedTuple):
    """One seat's turn. `feedback` says in words why its last move failed, or is empty."""

    memory: Any
    observation: Any
    choices: tuple[str, ...]
    feedback: str = ""


class Policy(ABC):
    """An agent. All that it learns during an episode belongs in that episode's memory."""

    encoding: Encoding | None = "tensor"
    """How observations are given to it. With None, it gets none."""
    text_style = TextStyle()
    text_form: Callable[[Any, Setting], str] | None = None
    """A function of a maze's tensor and the setting, which gives the text in place of ours."""
    team_aware = False
    """Whether it reads the team channels and may STAY. If not, it plays as if it were alone."""
    batch_size = 1
    """The most turns that one `act` call takes."""
    concurrency = 1
    """How many `act` calls run at once by default. With 1, no two ever do."""
    spends_tokens = False
    """Whether it calls a language model, so that a spent budget must keep it from playing."""
    lacks_price = False
    """Whether it spends tokens of unknown cost, so that a cap on cost can't be kept."""
    needs_gpu = False
    """Whether a cluster should give it a GPU. It is read after `load`."""
    _origin: dict[str, str] | None = None  # the factory that made it, if a `py:` spec named one

    def check(self, setting: Setting) -> None:
        """Raise a GridnavError if it can't play in this setting."""
        if self.encoding is not None and self.encoding not in setting.encodings:
            raise GridnavError(
                f"it reads {self.encoding} observations, and {setting.game} has only "
                f"{' and '.join(setting.encodings)}"
            )

    def legend(self, setting: Setting) -> str:
        """How to read its `text_form`. The rules say this in place of the key to our picture."""
        return ""

    def load(self) -> None:  # noqa: B027
        """Get ready to play, if not yet ready. Raise ServiceError if a model can't be had."""

    def describe(self) -> dict[str, Any]:
        """All that affects its play, as JSON, with no secret in it. Called after `load`.

        Some keys have a fixed meaning. `input_price`, `cached_input_price` and `output_price` give
        the cost, and may change between resumptions. `base_url` is compared by its host and path.
        `trained_on_test` marks the agent in every table.
        """
        return {"policy": type(self).__name__}

    def software_versions(self) -> dict[str, str]:
        """Versions to store with a run, beside the libraries'. A run resumes under other ones.

        If a run has two versions of a name that ends in `_rules`, its tables say so.
        """
        return {}

    def waiting_note(self) -> str:
        """A few words for the progress bar while play is held up, as by a rate limit."""
        return ""

    def forecast(self, turn: Turn, turns: tuple[int, int], stored_calls: int) -> Forecast | None:
        """What an episode could spend, for a dry run, or None if it can't say. It calls nobody.

        Args:
            turn: The episode's first turn.
            turns: The fewest and the most turns that such an episode takes.
            stored_calls: How many of the episode's calls the journal holds already.
        """
        return None

    def start(self, briefing: Briefing) -> Any:
        """A fresh memory for one seat in one episode."""
        return None

    @abstractmethod
    def act(self, turns: Sequence[Turn]) -> Sequence[Decision]:
        """One decision for each turn. Raise ServiceError in an outage."""

    def finish(self, turn: Turn) -> Sequence[Message] | None:
        """See the final observation. Any messages returned end the transcript."""
        return None

    def close(self) -> None:  # noqa: B027
        """Release what `load` took."""

    @staticmethod
    def from_function(
        function: Callable[[Any], int | str | Decision], *, encoding: Encoding = "tensor"
    ) -> "Policy":
        """A policy with no memory, from a function of the observation.

        The function returns a choice, its index, or a Decision.
        """
        return _FunctionPolicy(function, encoding)


class _FunctionPolicy(Policy):
    def __init__(self, function: Callable[[Any], Any], encoding: Encoding) -> None:
        self.function = function
        self.encoding = encoding

    def describe(self) -> dict[str, Any]:
        return {"policy": getattr(self.function, "__qualname__", type(self.function).__name__)}

    def act(self, turns: Sequence[Turn]) -> list[Decision]:
        return [_as_decision(self.function(turn.observation), turn.choices) for turn in turns]


def _as_decision(answer: Any, choices: tuple[str, ...]) -> Decision:
    if isinstance(answer, Decision):
        return answer
    try:
        index = -1 if isinstance(answer, bool) else operator.index(answer)
    except TypeError:
        index = -1
    return Decision(choices[index] if 0 <= index < len(choices) else answer)


def guarded(method: Callable[..., _Result], *arguments: Any) -> _Result:
    """Call a policy's code, and turn a crash in it into a PolicyError that says where it was."""
    try:
        return method(*arguments)
    except (GridnavError, ServiceError):
        raise
    except Exception as error:
        raise PolicyError(f"the policy raised {describe_crash(error)}") from error


def decide(policy: Policy, turns: Sequence[Turn]) -> Sequence[Decision]:
    """`policy.act(turns)`, or a PolicyError if that is not one valid decision for each turn."""
    decisions = policy.act(turns)
    if not isinstance(decisions, list | tuple) or len(decisions) != len(turns):
        raise PolicyError(
            f"act() must return a list of {len(turns)} decisions, not {decisions!r:.200}"
        )
    for turn, decision in zip(turns, decisions, strict=True):
        if not isinstance(decision, Decision):
            raise PolicyError(f"act() must return gridnav.Decision objects, not {decision!r:.200}")
        if decision.kind == "choice":
            if not isinstance(decision.choice, str) or decision.choice not in turn.choices:
                raise PolicyError(
                    f"the policy chose {decision.choice!r:.200}, which is not one of "
                    f"{', '.join(turn.choices):.400}"
                )
        elif decision.kind not in _WITHOUT_A_CHOICE or decision.choice is not None:
            raise PolicyError(
                f"a decision has a choice, or else a kind out of {', '.join(_WITHOUT_A_CHOICE)}; "
                f"{decision!r:.200} is neither"
            )
        if decision.usage is not None or decision.transcript != () or decision.note != "":
            _check_extras(decision)
    return decisions


def _check_extras(decision: Decision) -> None:
    if (usage := decision.usage) is not None and not _is_usage(usage):
        raise PolicyError(
            f"a decision's usage is a gridnav.Usage of numbers from 0 up, not {usage!r:.200}"
        )
    if not isinstance(decision.note, str):
        raise PolicyError(f"a decision's note is text, not {decision.note!r:.200}")
    _check_messages(decision.transcript, "a decision's transcript")


def _is_usage(usage: object) -> bool:
    if not isinstance(usage, Usage):
        return False
    counts = (
        *(usage.calls, usage.input_tokens, usage.output_tokens, usage.cached_tokens or 0),
        *(usage.reasoning_tokens or 0, usage.unmetered_calls, usage.truncated_prompts),
    )
    amounts = *counts, usage.latency, usage.cost or 0
    return all(isinstance(count, int) for count in counts) and all(
        isinstance(amount, int | float) and 0 <= amount < math.inf for amount in amounts
    )


def conclude(policy: Policy, turn: Turn) -> Sequence[Message]:
    """`policy.finish(turn)`, or a PolicyError if that gives something other than messages."""
    messages = policy.finish(turn)
    if messages is not None:
        _check_messages(messages, "what finish() returns")
    return messages or ()


def _check_messages(messages: object, what: str) -> None:
    if not isinstance(messages, list | tuple) or not all(isinstance(m, dict) for m in messages):
        raise PolicyError(f"{what} is a list of chat messages, each a dict, not {messages!r:.200}")
