"""An episode's messages: those that the model is sent, and those that are stored."""

from collections import deque
from typing import Any

from llm_adapter.backends.backend import Message, Reply
from llm_adapter.replies.reasoning import without_reasoning


class Conversation:
    """The system message, the last `history` whole turns (all, if None), and the turn under way."""

    def __init__(self, system: str, history: int | None) -> None:
        self._system = [{"role": "system", "content": system}] if system else []
        self._turns: deque[tuple[Message | None, list[Message]]] = deque(
            maxlen=None if history is None else history + 1
        )
        self._untold: list[Message] = list(self._system)

    def begin_turn(self, recap: str | None = None) -> None:
        """Start a turn. `recap` stands in for the turns before it whenever none of them is kept."""
        opening = None if recap is None else {"role": "user", "content": recap}
        self._turns.append((opening, []))
        if opening and len(self._turns) == 1:
            self._untold.append(opening)

    def add(self, role: str, content: str, **fields: Any) -> None:
        """Add a message of the game's."""
        message = {"role": role, "content": content, **fields}
        self._keep(message)
        self._untold.append(message)

    def add_reply(self, reply: Reply, text: str | None = None, **fields: Any) -> None:
        """Add the model's message. The transcript gets it whole, and later prompts only `text`.

        That is the reply without its reasoning, unless given.
        """
        text = without_reasoning(reply.text) if text is None else text
        # Some servers refuse an empty message that has no tool call.
        content = text or (None if "tool_calls" in fields else "(no reply)")
        self._keep({"role": "assistant", "content": content, **fields})
        self._untold.append({"role": "assistant", "content": reply.text, **reply.extras})
        if reply.tool_calls:
            self._untold[-1]["tool_calls"] = list(reply.tool_calls)

    def prompt(self) -> list[Message]:
        """What the model is sent now."""
        recap = self._turns[0][0] if self._turns else None
        said = [message for _, messages in self._turns for message in messages]
        return [*self._system, *([recap] if recap else []), *said]

    def take_transcript(self) -> list[Message]:
        """The messages that are new since this was last called."""
        new, self._untold = self._untold, []
        return new

    def _keep(self, message: Message) -> None:
        if not self._turns:
            self.begin_turn()
        self._turns[-1][1].append(message)
