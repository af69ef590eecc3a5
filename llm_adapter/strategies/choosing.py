"""Strategies that name one action a turn."""

from collections.abc import Mapping
from typing import ClassVar

import gridnav
from llm_adapter.strategies.strategy import QUESTION, SITUATION, Steps, Strategy


class Basic(Strategy):
    """The model answers with the action alone."""

    def play(self, turn: gridnav.Turn) -> Steps:
        self.show(turn)
        return self.decide(turn, (yield self.request(choices=turn.choices)))

    def calls_per_turn(self) -> tuple[int, int]:
        return 1, 1


class OneStepReact(Basic):
    """One call, in which the model reasons and then marks its action."""

    wording: ClassVar[Mapping[str, str]] = {
        **Strategy.wording,
        "system": "{instructions}\n\nEach turn, reason briefly about what to do. Then end your "
        "reply with one of the actions between two # signs, in the form #action#.",
        "turn": SITUATION + "The actions are: {choices}\nWhich is best, and why? Reason briefly, "
        "then write that action between two # signs.",
    }

    def play(self, turn: gridnav.Turn) -> Steps:
        self.show(turn)
        return self.decide(turn, (yield self.request()))


class TwoStepReact(Basic):
    """Two calls: in the first the model only thinks, and in the second it only chooses."""

    wording: ClassVar[Mapping[str, str]] = {
        **Strategy.wording,
        "system": "{instructions}\n\nEach turn has two steps. First you think about what to do. "
        "Then, when asked, you reply with one of the actions and nothing else.",
        "turn": SITUATION
        + "The actions are: {choices}\nWhich is best, and why? Think briefly; you act afterwards.",
        "choose": QUESTION,
    }

    def play(self, turn: gridnav.Turn) -> Steps:
        self.show(turn)
        self.conversation.add_reply((yield self.request()))
        self.conversation.add("user", self.say("choose", choices=", ".join(turn.choices)))
        return self.decide(turn, (yield self.request(choices=turn.choices)))

    def calls_per_turn(self) -> tuple[int, int]:
        return 2, 2
