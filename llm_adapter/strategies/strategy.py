"""What all strategies share: their wording, and the form of a turn."""

import dataclasses
import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from typing import Any, ClassVar, Literal, NamedTuple

import gridnav
from llm_adapter.backends.backend import Reply, Request
from llm_adapter.conversation import Conversation
from llm_adapter.move_notes import MoveNotes
from llm_adapter.options import AgentOptions
from llm_adapter.replies.actions import read_action

# A turn yields each call that it needs and is sent the reply, so the policy can batch the calls.
Steps = Generator[Request, Reply, gridnav.Decision]

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")

# Without the quotes, small models copy the picture out instead of answering.
SITUATION = '{feedback}\nChoose your next action.\n\nObservation: """\n{observation}\n"""\n\n'
QUESTION = "Which action do you take? Answer with exactly one of: {choices}"


class Calls(NamedTuple):
    """The fewest and most calls of an episode, and the most earlier ones that a prompt holds."""

    fewest: int
    most: int
    remembered: int


class Strategy(ABC):
    """How a model is asked for its moves. One instance holds one agent's dialogue in one episode.

    Write `play` as a generator. It yields each `Request`, receives the `Reply`, and returns a
    `gridnav.Decision`. gridnav makes the calls, so it can batch them, store them and apply caps.

    Attributes:
        options: The agent's options, including those that the class declares in `Options`.
        briefing: The rules of the game, the turn limit and the agent's seed.
        conversation: The messages so far. `add(role, text)` and `add_reply(reply)` extend it.

    Examples:
        >>> class Plain(llm_adapter.Strategy):
        ...     def play(self, turn):
        ...         self.show(turn)
        ...         reply = yield self.request()
        ...         return self.decide(turn, reply)
        >>> policy = llm_adapter.from_function(lambda messages: "DOWN", strategy=Plain)
    """

    Options: ClassVar[type[gridnav.Options]] = gridnav.Options
    """The strategy's own options. An agent spec accepts them beside the standard options."""
    encoding: ClassVar[Literal["text", "places"]] = "text"
    defaults: ClassVar[Mapping[str, Any]] = {
        "history": 5,
        "hint": False,
        "origin": 0,
        "notes": None,
        "compact": None,
    }
    """The default of each standard option that this strategy accepts."""
    wording: ClassVar[Mapping[str, str]] = {
        "system": "{instructions}\n\nEach turn, reply with one of the actions and nothing else.",
        "turn": SITUATION + QUESTION,
        "hint": "Hint: search as A* does. Try first the unvisited positions that are nearest to "
        "the goal, and go back when you reach a dead end.",
        "unusable": "Your last reply held no valid action, so the turn was lost.",
        "cut_off": "Your last reply was too long and was cut off, so the turn was lost.",
    }
    """Every prompt that the strategy sends, by name. The option `prompts` replaces them.

    A subclass needs to list only the texts that it changes or adds.
    """

    def __init__(self, options: AgentOptions, briefing: gridnav.Briefing) -> None:
        self.options, self.briefing = options, briefing
        system = self.say("system", instructions=briefing.instructions, **self.system_values())
        if options.hint:
            system += f"\n\n{self.say('hint')}"
        history = None if options.history == "all" else options.history
        self.conversation = Conversation(system.strip(), history)
        self._move_notes = MoveNotes(notes=bool(options.notes), compact=bool(options.compact))
        self.complaint = ""
        self._requests = 0

    @classmethod
    def settle(cls, options: AgentOptions) -> AgentOptions:
        """Fill in this strategy's defaults and prompts.

        Args:
            options: The agent's options, as the user gave them.

        Returns:
            The complete options.

        Raises:
            GridnavError: If an option or a prompt does not apply to this strategy.
        """
        defaults = {"history": 5, **cls.defaults}
        wording: dict[str, str] = {}
        for base in reversed(cls.__mro__):
            wording |= vars(base).get("wording", {})
        for name in ("max_calls", "replan", "notes", "compact"):
            if getattr(options, name) is not None and name not in defaults:
                raise gridnav.GridnavError(f"the strategy {options.strategy} takes no {name}")
        for name, text in options.prompts.items():
            if name not in wording:
                raise gridnav.GridnavError(
                    f"prompts: {options.strategy} has no prompt {name!r:.80}; "
                    f"choose from {', '.join(sorted(wording))}"
                )
            known = _PLACEHOLDER.findall(wording[name])
            if unknown := sorted(set(_PLACEHOLDER.findall(text)) - set(known)):
                raise gridnav.GridnavError(
                    f"prompts.{name}: unknown placeholder {{{unknown[0]:.80}}}; it takes "
                    + (", ".join(f"{{{one}}}" for one in dict.fromkeys(known)) or "none")
                )
        unset = {key: value for key, value in defaults.items() if getattr(options, key) is None}
        return options.model_copy(update=unset | {"prompts": {**wording, **options.prompts}})

    @abstractmethod
    def play(self, turn: gridnav.Turn) -> Steps:
        """Decide one turn. Yield each request, and return the decision.

        Args:
            turn: The observation, the choices and any feedback on the last move.
        """

    def calls_per_turn(self) -> tuple[int, int] | None:
        """Tell a dry run how many calls a turn makes.

        Returns:
            The fewest and the most calls. With None, a dry run counts the calls that the first turn
            makes when every reply is empty.
        """
        return None

    def _call_range(self, turns: tuple[int, int], each: tuple[int, int]) -> Calls:
        """From the range of an episode's turns, and that of a turn's calls."""
        kept = self.options.history if isinstance(self.options.history, int) else turns[1]
        return Calls(each[0] * turns[0], each[1] * turns[1], max(0, each[1] * (kept + 1) - 1))

    @classmethod
    def _shows_observation(cls, setting: gridnav.Setting) -> bool:
        return True

    def finish(self, turn: gridnav.Turn) -> None:  # noqa: B027
        """Receive the final observation of the episode.

        Args:
            turn: The final observation. No decision is needed.
        """

    def system_values(self) -> dict[str, Any]:
        """Return the values for the system prompt's placeholders, other than `instructions`."""
        return {}

    def say(self, name: str, **values: Any) -> str:
        """Return one of the strategy's prompts, with its placeholders filled in.

        Args:
            name: The prompt's key in `wording`.
            **values: A value for each placeholder.
        """
        text = _PLACEHOLDER.sub(lambda found: str(values[found[1]]), self.options.prompts[name])
        return text.strip()

    def request(self, **fields: Any) -> Request:
        """Make a request that holds the conversation so far.

        Two requests are independent samples, even if their messages are the same.

        Args:
            **fields: Other fields of the `Request`, such as `stop`.
        """
        return Request(**{"messages": self.conversation.prompt(), **fields})

    def _numbered(self, request: Request) -> Request:
        self._requests += 1
        seed = self.briefing.seed << 32 | self._requests
        return dataclasses.replace(request, number=self._requests, seed=seed)

    def show(self, turn: gridnav.Turn, feedback: str = "") -> None:
        """Begin a turn: add a message with any feedback, the observation and the choices.

        Args:
            turn: The turn to show.
            feedback: A text that replaces the game's feedback.
        """
        feedback, self.complaint = self.complaint or feedback or turn.feedback, ""
        self.conversation.begin_turn()
        choices = ", ".join(turn.choices)
        seen = turn.observation
        if isinstance(seen, gridnav.Places):
            seen = self._move_notes.observe(seen)
        text = self.say("turn", feedback=feedback, observation=seen, choices=choices)
        self.conversation.add("user", text)

    def read(self, turn: gridnav.Turn, reply: Reply) -> str | None:
        """Find the choice in a reply. A reply that was cut off must begin with its answer.

        Args:
            turn: The turn, which has the choices.
            reply: The model's reply.

        Returns:
            The choice, or None if the reply has none.
        """
        return read_action(reply.text, turn.choices, finished=reply.ending == "finished")

    def decide(self, turn: gridnav.Turn, reply: Reply) -> gridnav.Decision:
        """Add a reply to the conversation, and turn it into a decision.

        Args:
            turn: The turn, which has the choices.
            reply: The model's reply.

        Returns:
            The reply's choice, or a lost turn if the reply has no choice.
        """
        self.conversation.add_reply(reply)
        choice = self.read(turn, reply)
        return self.fail(reply) if choice is None else gridnav.Decision(choice)

    def fail(self, reply: Reply) -> gridnav.Decision:
        """Lose the turn because a reply can't be used. The next prompt tells the model why.

        Args:
            reply: The reply that can't be used.

        Returns:
            A decision without a move.
        """
        kind: Literal["cut_off", "unusable"] = (
            "cut_off" if reply.ending == "cut_off" else "unusable"
        )
        self.complaint = self.say(kind)
        return gridnav.Decision(kind=kind)
