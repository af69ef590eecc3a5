"""The strategy that writes a whole route at once."""

from collections import deque
from collections.abc import Mapping
from typing import Any, ClassVar

import gridnav
from llm_adapter.options import AgentOptions
from llm_adapter.replies.choices import compiled
from llm_adapter.replies.routes import expand, parse_route
from llm_adapter.strategies.strategy import SITUATION, Calls, Steps, Strategy


class Plan(Strategy):
    """Plays a route blindly, and gives up at its end.

    With `replan`, it asks for another when a step fails or the route ends. An unusable reply is
    always followed by another call, up to `max_calls`.
    """

    defaults: ClassVar[Mapping[str, Any]] = {
        "history": 5,
        "hint": False,
        "origin": 0,
        "replan": False,
        "max_calls": None,  # no limit
    }
    wording: ClassVar[Mapping[str, str]] = {
        **Strategy.wording,
        "system": "{instructions}\n\nPlan all your actions at once; they are then played in "
        'order. You may reason first. End your reply with a line that begins with "Route:" and '
        "lists every action, separated by commas.",
        "turn": SITUATION.replace("Choose your next action", "Plan your route")
        + "The actions are: {choices}\nWhich do you take, in order? "
        'Write "Route:" and then all of them, separated by commas.',
        "unusable": "Your last reply held no route of valid actions, so the turn was lost.",
        "route_ended": "Your route has been played, and you have not finished yet.",
    }

    def __init__(self, options: AgentOptions, briefing: gridnav.Briefing) -> None:
        super().__init__(options, briefing)
        self._route: deque[str] = deque()
        self._has_planned = False

    def calls_per_turn(self) -> tuple[int, int]:
        return 0, 1

    def _call_range(self, turns: tuple[int, int], each: tuple[int, int]) -> Calls:
        calls = super()._call_range(turns, each)
        return calls._replace(fewest=1, most=min(calls.most, self.options.max_calls or calls.most))

    def play(self, turn: gridnav.Turn) -> Steps:
        if self.options.replan and (turn.feedback or self.complaint):
            self._route.clear()
        if not self._route:
            if self._has_planned and not self.options.replan:
                return gridnav.Decision(kind="give_up", note="its route ended before the goal")
            if self._requests == self.options.max_calls:
                note = f"it used up its calls (max_calls={self._requests})"
                return gridnav.Decision(kind="give_up", note=note)
            ended = self._has_planned and not turn.feedback
            self.show(turn, self.say("route_ended") if ended else "")
            reply = yield self.request()
            self.conversation.add_reply(reply)
            finished = reply.ending == "finished"
            self._route.extend(parse_route(reply.text, turn.choices, finished=finished))
            if not self._route:
                return self.fail(reply)
            self._has_planned = True
        choices = expand(self._route.popleft(), compiled(turn.choices))
        if not choices:
            self.complaint = self.say("unusable")
            return gridnav.Decision(kind="unusable")
        self._route.extendleft(reversed(choices[1:]))
        return gridnav.Decision(choices[0])
