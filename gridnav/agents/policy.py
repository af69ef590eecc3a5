"""The one protocol that search, RL and LLM agents all follow."""

import math
import operator
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple, TypeVar, get_args

from gridnav.agents.identity import Identity
from gridnav.agents.usage import Forecast, Journal
from gridnav.agents.usage import Usage as Usage
from gridnav.envs.options import Encoding, Setting
from gridnav.envs.text import TextStyle
from gridnav.errors import GridnavError, PolicyError, ServiceError, describe_crash

Kind = Literal["choice", "unusable", "cut_off", "illegal", "give_up"]
Message = dict[str, Any]

_Result = TypeVar("_Result")
_WITHOUT_A_CHOICE = get_args(Kind)[1:]


@dataclass(frozen=True, slots=True)
class Decision:
    """A policy's answer for one turn: a choice, or the reason why there is none.

    Attributes:
        choice: One of the turn's `choices`, or None if `kind` is not `choice`.
        kind: `choice`, or a failure. `unusable` and `cut_off` use up the turn. `illegal` also
            counts as a wall hit. `give_up` ends the agent's episode without using a turn.
        usage: The calls and tokens that the decision took.
        transcript: The chat messages that are new in this turn.
        note: Why the agent gave up.

    Examples:
        >>> gridnav.Decision("UP").kind
        'choice'
        >>> gridnav.Decision(kind="give_up", note="no way is left").choice is None
        True
    """

    choice: str | None = None
    kind: Kind = "choice"
    usage: Usage | None = None
    transcript: Sequence[Message] = ()
    note: str = ""


@dataclass(frozen=True, kw_only=True)
class Briefing:
    """All that a policy is told before an episode. `Policy.start` receives it.

    Attributes:
        instructions: The rules and the aim, in words.
        max_turns: The turn limit.
        seed: A seed for the policy's random choices. It reveals nothing about the maze.
        setting: What is the same in every episode of the task.
        journal: The stored replies of a paid model, so that a resumed run repeats no call.

    Examples:
        >>> import random
        >>> class Dice(gridnav.Policy):
        ...     def start(self, briefing):
        ...         return random.Random(briefing.seed)
        ...     def act(self, turns):
        ...         return [gridnav.Decision(turn.memory.choice(turn.choices)) for turn in turns]
        >>> gridnav.evaluate(Dice(), gridnav.MazeTask("easy", episodes=2)).complete
        True
    """

    instructions: str
    max_turns: int
    seed: int
    setting: Setting
    journal: Journal = field(default_factory=Journal, compare=False, repr=False)


class Turn(NamedTuple):
    """What a policy gets for one agent's turn in one episode.

    Attributes:
        memory: The object that `Policy.start` returned for this agent and episode.
        observation: The observation, in the policy's `encoding`.
        choices: The actions that may be chosen, such as `UP`.
        feedback: Why the last move failed, in words, or an empty string.

    Examples:
        >>> turn = gridnav.Turn(memory=None, observation="@.G", choices=("LEFT", "RIGHT"))
        >>> policy = gridnav.Policy.from_function(lambda text: "RIGHT", encoding="text")
        >>> policy.act([turn])[0].choice
        'RIGHT'
    """

    memory: Any
    observation: Any
    choices: tuple[str, ...]
    feedback: str = ""


class Origin(NamedTuple):
    """What a `py:` spec named: any factory, the options that aren't JSON, and what a run stores."""

    code: dict[str, object]
    stored: dict[str, str]


class Policy(ABC):
    """The base class of every agent: search, reinforcement learning or language model.

    A subclass must define `act`. One policy plays many episodes at once, so keep what it learns
    during an episode in the memory that `start` returns, not on the policy.

    Examples:
        >>> class AlwaysRight(gridnav.Policy):
        ...     def act(self, turns):
        ...         return [gridnav.Decision("RIGHT") for turn in turns]
        >>> maze = gridnav.Maze([[0, 0, 0]], starts=[(0, 0)], goals=[(0, 2)])
        >>> gridnav.evaluate(AlwaysRight(), gridnav.MazeTask(mazes=[maze])).summary()["score"]
        1.5
    """

    encoding: Encoding | None = "tensor"
    """The form of its observations: `tensor`, `text`, `places`, or None for no observation."""
    text_style = TextStyle()
    """How a maze is written, if the encoding is `text` or `places`."""
    text_form: Callable[[Any, Setting], str] | None = None
    """A function of a maze's tensor and the setting, whose text replaces gridnav's own."""
    team_aware = False
    """Whether it sees other agents and may choose STAY. If not, it plays as if it were alone."""
    batch_size = 1
    """The most turns that one `act` call takes."""
    concurrency = 1
    """How many threads may call `act` at once by default. With 1, calls never overlap."""
    spends_tokens = False
    """Whether it calls a language model. If so, it stops when the budget is used up."""
    lacks_price = False
    """Whether its tokens have no known price. If so, it cannot play under a cap on cost."""
    needs_gpu = False
    """Whether a cluster should give it a GPU. It is read after `load`."""
    _waits_for_batches = False  # then all its runs are played at once, so that they share batches
    _made_by: "Origin | None" = None

    def check(self, setting: Setting) -> None:
        """Refuse a task that the policy cannot play. By default this checks the encoding.

        Args:
            setting: The task's setting.

        Raises:
            GridnavError: If the policy cannot play in this setting.
        """
        if self.encoding is not None and self.encoding not in setting.encodings:
            raise GridnavError(
                f"it reads {self.encoding} observations, and {setting.game} has only "
                f"{' and '.join(setting.encodings)}"
            )

    def legend(self, setting: Setting) -> str:
        """Explain how to read the policy's own `text_form`.

        Args:
            setting: The task's setting.

        Returns:
            Text that replaces the key to gridnav's picture in the instructions.
        """
        return ""

    def load(self) -> None:  # noqa: B027
        """Get ready to play, for example by loading a model. It may be called more than once.

        Raises:
            ServiceError: If the model is not available at the moment.
        """

    def describe(self) -> dict[str, Any]:
        """Describe everything that affects the policy's play. It is called after `load`.

        The description is stored, so it must hold no secret. A run resumes only if it is unchanged.
        Some keys have a fixed meaning. The prices of `Usage.priced` give the cost, and may change.
        `base_url` is compared by its host and path. `serves` is what that server says that it
        serves. `trained_on_test` and `outside_harness` each mark the agent in every table.

        Returns:
            A dict of JSON values.
        """
        return {"policy": type(self).__name__}

    def identity(self) -> Identity:
        """Say what tells this agent from any other. It is called after `load`.

        By default this is `describe()` and the code of the policy's class. If the class has no
        `describe` of its own, the values of its attributes count too. Override this if the policy
        runs code that it is given.

        Returns:
            The identity. A run resumes only if it is unchanged.
        """
        vouched = type(self).describe is not Policy.describe
        code = {type(self).__name__: type(self) if vouched else self}
        return Identity.of(self.describe(), code, vouched=vouched)

    def software_versions(self) -> dict[str, str]:
        """Name more software versions to store with a run. A run still resumes if they change.

        If a run has two versions of a name that ends in `_rules`, its tables say so.

        Returns:
            Versions by name.
        """
        return {}

    def waiting_note(self) -> str:
        """Return a few words for the progress bar while play is delayed, as by a rate limit."""
        return ""

    def forecast(self, turn: Turn, turns: tuple[int, int], stored_calls: int) -> Forecast | None:
        """Estimate what an episode could spend, for a dry run. It must call no model.

        Args:
            turn: The episode's first turn.
            turns: The fewest and the most turns that such an episode takes.
            stored_calls: How many of the episode's calls the journal already holds.

        Returns:
            The estimate, or None if the policy cannot make one.
        """
        return None

    def start(self, briefing: Briefing) -> Any:
        """Make the memory for one agent in a new episode.

        Args:
            briefing: The rules, the turn limit and a seed.

        Returns:
            Any object. Each of that agent's turns carries it as `memory`.
        """
        return None

    @abstractmethod
    def act(self, turns: Sequence[Turn]) -> Sequence[Decision]:
        """Decide a batch of turns, which may come from different episodes.

        Args:
            turns: At most `batch_size` turns.

        Returns:
            A list with one decision for each turn, in the same order.

        Raises:
            ServiceError: In an outage. The episodes are then not scored.
        """

    def finish(self, turn: Turn) -> Sequence[Message] | None:
        """See the final observation of an episode.

        Args:
            turn: The final turn, which needs no decision.

        Returns:
            Chat messages to end the transcript with, or None.
        """
        return None

    def close(self) -> None:  # noqa: B027
        """Release the resources that `load` took."""

    @staticmethod
    def from_function(
        function: Callable[[Any], int | str | Decision], *, encoding: Encoding = "tensor"
    ) -> "Policy":
        """Make a policy with no memory from a function of the observation.

        Args:
            function: Takes an observation, and returns a choice such as `"UP"`, the index of a
                choice, or a `Decision`.
            encoding: The form of the observation: `tensor`, `text` or `places`.

        Returns:
            The policy.

        Examples:
            >>> policy = gridnav.Policy.from_function(lambda text: "DOWN", encoding="text")
            >>> gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=2)).complete
            True
        """
        return _FunctionPolicy(function, encoding)


class _FunctionPolicy(Policy):
    def __init__(self, function: Callable[[Any], Any], encoding: Encoding) -> None:
        self.function = function
        self.encoding = encoding

    def describe(self) -> dict[str, Any]:
        return {"policy": getattr(self.function, "__qualname__", type(self.function).__name__)}

    def identity(self) -> Identity:
        return Identity.of(self.describe(), {"function": self.function})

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
    if not all(isinstance(said, str) for said in usage.answered_by):
        return False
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
