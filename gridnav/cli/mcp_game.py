"""An experiment whose moves come from an outside harness, one tool call at a time."""

import queue
import threading
from collections.abc import Callable, Mapping, Sequence
from concurrent.futures import Future
from typing import Any, NamedTuple, Self

from gridnav.agents.policy import Briefing, Decision, Policy, Turn
from gridnav.agents.usage import Usage
from gridnav.envs.options import Setting
from gridnav.errors import GridnavError, ServiceError

_CALL = Usage(calls=1, unmetered_calls=1)  # the harness doesn't tell its tokens
_LONGEST_CALL = 1000  # characters of a tool call that are stored
_UNUSABLE = "Your last call named none of the actions, so the turn was lost."
_NEXT = "The episode is over. Call observe for the next one."
_FINISHED = "Every episode has been played. You are done."
_FAILED = "The game has stopped, and the user will be told why. Make no more calls."


class Said(NamedTuple):
    """The answer to a tool call."""

    text: str
    is_error: bool = False


class _Question(NamedTuple):
    briefing: Briefing  # one object for each episode
    text: str


class _Relay(Policy):
    """Hands each turn to the harness. The journal brings a restarted episode back to its turn."""

    encoding = "text"

    def __init__(self) -> None:
        self.questions: queue.SimpleQueue[_Question | None] = queue.SimpleQueue()
        self.calls: queue.SimpleQueue[tuple[str, Mapping[str, Any]] | None] = queue.SimpleQueue()

    def describe(self) -> dict[str, Any]:
        return {"policy": "mcp", "outside_harness": True}

    def check(self, setting: Setting) -> None:
        super().check(setting)
        if setting.num_agents > 1:
            raise GridnavError("one harness would see the views of all seats; play with one agent")

    def start(self, briefing: Briefing) -> tuple[Briefing, list[str]]:
        return briefing, []

    def act(self, turns: Sequence[Turn]) -> list[Decision]:
        (turn,) = turns
        briefing, kinds = turn.memory
        feedback = _UNUSABLE if kinds[-1:] == ["unusable"] else turn.feedback
        text = (
            f'{feedback}\nObservation: """\n{turn.observation}\n"""\n'
            f"Actions: {', '.join(turn.choices)}"
        ).lstrip()
        if found := briefing.journal.replay(text):
            kind, choice, call = found[0]
        else:
            kind, choice, call = self._ask(_Question(briefing, text), turn.choices)
            briefing.journal.record([kind, choice, call], _CALL)
        opening = [] if kinds else [("system", briefing.instructions)]
        said = [*opening, ("user", text), ("assistant", call)]
        transcript = [{"role": role, "content": content} for role, content in said]
        kinds.append(kind)
        return [Decision(choice, kind=kind, usage=_CALL, transcript=transcript)]

    def _ask(self, question: _Question, choices: Sequence[str]) -> tuple[str, str | None, str]:
        """The decision's kind and choice, and the call as the transcript shows it."""
        self.questions.put(question)
        if (received := self.calls.get()) is None:
            self.calls.put(None)  # for the episodes that are left
            raise ServiceError("the harness disconnected")
        tool, arguments = received
        call = f"{tool}({dict(arguments)!r})"[:_LONGEST_CALL]
        if tool == "give_up":
            return "give_up", None, call
        given = arguments.get("action") if tool == "move" and len(arguments) == 1 else None
        for choice in choices:
            if isinstance(given, str) and given.strip().lower() == choice.lower():
                return "choice", choice, call
        return "unusable", None, call


class Game:
    """Runs `experiment` in a thread. The harness sees only what a policy would see.

    Entering waits for the first turn, so a mistake in the options is raised there.
    """

    def __init__(self, experiment: Callable[[Policy], object]) -> None:
        self._experiment, self._relay = experiment, _Relay()
        self._ended: Future[object] = Future()
        self._lock = threading.Lock()
        self._now: _Question | None = None
        self._shown: Briefing | None = None

    def __enter__(self) -> Self:
        threading.Thread(target=self._play, daemon=True).start()
        self._now = self._relay.questions.get()
        if self._now is None:
            self._ended.result()
        return self

    def __exit__(self, *_: object) -> None:
        self._relay.calls.put(None)
        self._ended.result()

    def call(self, tool: str, arguments: Mapping[str, Any]) -> Said:
        """Answer a tool call. Within an episode, any call but `observe` uses a turn."""
        with self._lock:
            if (now := self._now) is None:
                return self._last_word()
            if tool == "observe":
                self._shown = now.briefing
                return Said(f"{now.briefing.instructions}\n\n{now.text}")
            if now.briefing is not self._shown:  # a move too many must not reach the next maze
                return Said("Nothing was played. Call observe first.", is_error=True)
            self._relay.calls.put((tool, arguments))
            self._now = after = self._relay.questions.get()
            if after is None:
                return self._last_word()
            if after.briefing is not now.briefing:
                return Said(_NEXT)
            return Said(after.text, is_error=after.text.startswith(_UNUSABLE))

    def _last_word(self) -> Said:
        """An error's own text is kept from the harness, since it could name a seed or a file."""
        return Said(_FAILED, is_error=True) if self._ended.exception() else Said(_FINISHED)

    def _play(self) -> None:
        try:
            self._ended.set_result(self._experiment(self._relay))
        except BaseException as error:
            self._ended.set_exception(error)
        self._relay.questions.put(None)
