"""The tools `look` and `move`, however the model calls them."""

from abc import abstractmethod
from collections import deque
from collections.abc import Generator, Mapping
from typing import Any, ClassVar, NamedTuple

import gridnav
from llm_adapter.backends.backend import Reply, Request
from llm_adapter.options import AgentOptions
from llm_adapter.replies.tool_calls import parse_position
from llm_adapter.strategies.strategy import Calls, Steps, Strategy


class Call(NamedTuple):
    """A call of a tool. `id` is empty for a call written as text."""

    name: str
    given: Any
    id: str = ""


class ToolUse(Strategy):
    """A turn is any number of looks and then a move, or a failure in the move's place.

    Each tool call counts against `max_calls`, as does each reply that has none. The defaults are
    those of Eric Zhu's study.
    """

    encoding = "places"
    defaults: ClassVar[Mapping[str, Any]] = {
        "history": "all",
        "hint": True,
        "origin": 1,
        "max_calls": None,  # the episode's turn limit
    }
    wording: ClassVar[Mapping[str, str]] = {
        **Strategy.wording,
        "look_tool": "Lists the positions that you can move to from where you are.",
        "move_tool": "Moves you to a neighbouring position, given as (row, col).",
        "turn": "{feedback}\nYou are at {position}. The goal is at {goal}.\n{view}",
        "looked": "From {position} you can move to: {positions}.\n{view}",
        "moved": "You are now at {position}.",
        "arrived": "Success! You reached the goal at {position}. Your path: {path}.",
        "blocked": "Error: {feedback} You are at {position}.",
        "not_adjacent": "Error: {target} is not next to you. You are still at {position}. "
        "The look tool lists where you can move.",
        "no_position": "Error: move takes one position, as a row and a column. The turn was lost.",
        "no_such_tool": "Error: the only tools are look and move. The turn was lost.",
        "not_run": "Not run: the episode is over.",
    }

    def __init__(self, options: AgentOptions, briefing: gridnav.Briefing) -> None:
        self._max_calls = options.max_calls or briefing.max_turns
        super().__init__(options, briefing)
        self._calls = 0
        self._waiting: deque[Call] = deque()
        self._moving: Call | None = None  # answered once the next observation shows its result
        self._path: list[tuple[int, int]] = []

    @abstractmethod
    def ask(self) -> Generator[Request, Reply, tuple[Reply, list[Call], bool]]:
        """Call the model: its reply, the calls in it, and whether it is a final answer."""

    @abstractmethod
    def answer(self, call: Call | None, text: str) -> None:
        """Answer a call, or a reply that had none."""

    def system_values(self) -> dict[str, Any]:
        return {"max_calls": self._max_calls} | {
            name: self.say(name) for name in ("look_tool", "move_tool")
        }

    def calls_per_turn(self) -> tuple[int, int]:
        return 0, self._max_calls

    def _call_range(self, turns: tuple[int, int], each: tuple[int, int]) -> Calls:
        return Calls(1, self._max_calls, self._max_calls)  # one turn can use up every call

    @classmethod
    def _shows_observation(cls, setting: gridnav.Setting) -> bool:
        """Only if it shows more than `look` lists."""
        return setting.view == "full" or setting.view_radius > 0 or setting.num_agents > 1

    def play(self, turn: gridnav.Turn) -> Steps:
        places: gridnav.Places = turn.observation
        self._see(turn)
        has_begun = False
        while self._calls < self._max_calls:
            if not self._waiting:
                if not has_begun:  # only with no call waiting, so that history never splits one off
                    self._begin_turn(turn)
                    has_begun = True
                reply, calls, is_final = yield from self.ask()
                if not calls:
                    self._calls += 1
                    if is_final:
                        return self._give_up("it gave a final answer before the goal")
                    decision = self.fail(reply)
                    self.answer(None, self.complaint)
                    return decision
                self._waiting.extend(calls)
            call = self._waiting.popleft()
            self._calls += 1
            if call.name != "look":
                return self._move(call, turn)
            ahead = ", ".join(str(places.destinations[way]) for way in places.open)
            seen = {"position": places.position, "positions": ahead, "view": self._view(places)}
            self.answer(call, self.say("looked", **seen))
        return self._give_up(f"it used up its {self._max_calls} calls")

    def finish(self, turn: gridnav.Turn) -> None:
        self._see(turn)
        self._drop_waiting()

    def _see(self, turn: gridnav.Turn) -> None:
        here = turn.observation.position
        if self._path[-1:] != [here]:
            self._path.append(here)
        call, self._moving = self._moving, None
        if call and here == turn.observation.goal:
            path = " -> ".join(map(str, self._path))
            self.answer(call, self.say("arrived", position=here, path=path))
        elif call:
            result = "blocked" if turn.feedback else "moved"
            self.answer(call, self.say(result, position=here, feedback=turn.feedback))

    def _begin_turn(self, turn: gridnav.Turn) -> None:
        places = turn.observation
        feedback, self.complaint = self.complaint or turn.feedback, ""
        where = {"position": places.position, "goal": places.goal, "view": self._view(places)}
        self.conversation.begin_turn(self.say("turn", feedback=feedback, **where))

    def _view(self, places: gridnav.Places) -> str:
        return places.text if self._shows_observation(self.briefing.setting) else ""

    def _move(self, call: Call, turn: gridnav.Turn) -> gridnav.Decision:
        places = turn.observation
        target = parse_position(call.given) if call.name == "move" else None
        ways = {place: way for way, place in places.destinations.items()}
        for staying in set(turn.choices) - set(places.destinations):
            ways[places.position] = staying
        if target in ways:
            self._moving = call
            return gridnav.Decision(ways[target])
        if target is None:
            self.complaint = self.say("no_position" if call.name == "move" else "no_such_tool")
        else:
            self.complaint = self.say("not_adjacent", target=target, position=places.position)
        self.answer(call, self.complaint)
        return gridnav.Decision(kind="unusable" if target is None else "illegal")

    def _give_up(self, note: str) -> gridnav.Decision:
        self._drop_waiting()
        return gridnav.Decision(kind="give_up", note=note)

    def _drop_waiting(self) -> None:
        while self._waiting:
            self.answer(self._waiting.popleft(), self.say("not_run"))
