"""Strategies that name one action a turn."""

from collections.abc import Mapping
from typing import Any, ClassVar

import gridnav
from llm_adapter.backends.backend import Reply
from llm_adapter.replies.actions import read_action
from llm_adapter.strategies.strategy import Steps, Strategy

# Without the quotes, small models copy the picture out instead of answering.
SITUATION = '{feedback}\nChoose your next action.\n\nObservation: """\n{observation}\n"""\n\n'
_QUESTION = "Which action do you take? Answer with exactly one of: {choices}"


class Basic(Strategy):
    """The model answers with the action alone."""

    defaults: ClassVar[Mapping[str, Any]] = {**Strategy.defaults, "notes": None, "compact": None}
    wording: ClassVar[Mapping[str, str]] = {
        **Strategy.wording,
        "system": "{instructions}\n\nEach turn, reply with one of the actions and nothing else.",
        "turn": SITUATION + _QUESTION,
    }

    def play(self, turn: gridnav.Turn) -> Steps:
        self.show(turn)
        return self.decide(turn, (yield self.request(choices=turn.choices)))

    def decide(self, turn: gridnav.Turn, reply: Reply) -> gridnav.Decision:
        """Play the action in a reply."""
        self.conversation.add_reply(reply)
        choice = read_action(reply.text, turn.choices, finished=reply.ending == "finished")
        return self.fail(reply) if choice is None else gridnav.Decision(choice)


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
        "choose": _QUESTION,
    }

    def play(self, turn: gridnav.Turn) -> Steps:
        self.show(turn)
        self.conversation.add_reply((yield self.request()))
        self.conversation.add("user", self.say("choose", choices=", ".join(turn.choices)))
        return self.decide(turn, (yield self.request(choices=turn.choices)))
