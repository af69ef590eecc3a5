"""What all strategies share: their wording, and the form of a turn."""

import re
from abc import ABC, abstractmethod
from collections.abc import Generator, Mapping
from typing import Any, ClassVar, Literal

import gridnav
from llm_adapter.backends.backend import Reply, Request
from llm_adapter.conversation import Conversation
from llm_adapter.options import AgentOptions
from llm_adapter.surroundings import Surroundings

# A turn yields each call that it needs and is sent the reply, so the policy can batch the calls.
Steps = Generator[Request, Reply, gridnav.Decision]

_PLACEHOLDER = re.compile(r"\{([A-Za-z_]\w*)\}")


class Strategy(ABC):
    """One seat's dialogue with a model during one episode."""

    encoding: ClassVar[Literal["text", "places"]] = "text"
    defaults: ClassVar[Mapping[str, Any]] = {"history": 5, "hint": False, "origin": 0}
    """The options that depend on the strategy and that this one takes, with their defaults."""
    wording: ClassVar[Mapping[str, str]] = {
        "hint": "Hint: search as A* does. Try first the unvisited positions that are nearest to "
        "the goal, and go back when you reach a dead end.",
        "unusable": "Your last reply held no valid action, so the turn was lost.",
        "cut_off": "Your last reply was too long and was cut off, so the turn was lost.",
    }
    """Every text that it sends, by the name under which `prompts` replaces it."""

    def __init__(self, options: AgentOptions, briefing: gridnav.Briefing) -> None:
        self.options, self.briefing = options, briefing
        system = self.say("system", instructions=briefing.instructions, **self.system_values())
        if options.hint:
            system += f"\n\n{self.say('hint')}"
        history = None if options.history == "all" else options.history
        self.conversation = Conversation(system.strip(), history)
        self.surroundings = Surroundings(notes=bool(options.notes), compact=bool(options.compact))
        self.complaint = ""
        self._requests = 0

    @classmethod
    def settle(cls, options: AgentOptions) -> AgentOptions:
        """The options with this strategy's defaults and wording. Raises if they don't fit it."""
        for name in ("max_calls", "replan", "notes", "compact"):
            if getattr(options, name) is not None and name not in cls.defaults:
                raise gridnav.GridnavError(f"the strategy {options.strategy} takes no {name}")
        for name, text in options.prompts.items():
            if name not in cls.wording:
                raise gridnav.GridnavError(
                    f"prompts: {options.strategy} has no prompt {name!r:.80}; "
                    f"choose from {', '.join(sorted(cls.wording))}"
                )
            known = _PLACEHOLDER.findall(cls.wording[name])
            if unknown := sorted(set(_PLACEHOLDER.findall(text)) - set(known)):
                raise gridnav.GridnavError(
                    f"prompts.{name}: unknown placeholder {{{unknown[0]:.80}}}; it takes "
                    + (", ".join(f"{{{one}}}" for one in dict.fromkeys(known)) or "none")
                )
        unset = {key: value for key, value in cls.defaults.items() if getattr(options, key) is None}
        return options.model_copy(update=unset | {"prompts": {**cls.wording, **options.prompts}})

    @abstractmethod
    def play(self, turn: gridnav.Turn) -> Steps:
        """Decide one turn."""

    def finish(self, turn: gridnav.Turn) -> None:  # noqa: B027
        """See the final observation."""

    def system_values(self) -> dict[str, Any]:
        """What fills the system message's placeholders, besides the instructions."""
        return {}

    def say(self, name: str, **values: Any) -> str:
        """A text of the wording, with its placeholders filled."""
        text = _PLACEHOLDER.sub(lambda found: str(values[found[1]]), self.options.prompts[name])
        return text.strip()

    def request(self, **fields: Any) -> Request:
        """A call with the conversation so far."""
        self._requests += 1
        seed = self.briefing.seed << 32 | self._requests
        return Request(messages=self.conversation.prompt(), seed=seed, **fields)

    def show(self, turn: gridnav.Turn, feedback: str = "") -> None:
        """Begin a turn by telling the model what went wrong, what it sees and what it may do."""
        feedback, self.complaint = self.complaint or feedback or turn.feedback, ""
        self.conversation.begin_turn()
        choices = ", ".join(turn.choices)
        seen = turn.observation
        if isinstance(seen, gridnav.Places):
            seen = self.surroundings.observe(seen)
        text = self.say("turn", feedback=feedback, observation=seen, choices=choices)
        self.conversation.add("user", text)

    def fail(self, reply: Reply) -> gridnav.Decision:
        """Lose the turn to a reply that can't be used. The next prompt will say so."""
        kind: Literal["cut_off", "unusable"] = (
            "cut_off" if reply.ending == "cut_off" else "unusable"
        )
        self.complaint = self.say(kind)
        return gridnav.Decision(kind=kind)
