"""Policies for tests of the runner. A command names them as py:toy_policies:NAME."""

import random
import time
from pathlib import Path

import gridnav
from gridnav import Decision, Usage


class Scripted(gridnav.Policy):
    """Plays the same decisions in every episode, and keeps all that it was given."""

    def __init__(self, *script, **attributes):
        self.script = [Decision(step) if isinstance(step, str) else step for step in script]
        self.given = []
        vars(self).update(attributes)

    def start(self, briefing):
        self.given.append(briefing)
        return iter(self.script)

    def act(self, turns):
        self.given += [turn[1:] for turn in turns]
        return [next(turn.memory, Decision(kind="give_up")) for turn in turns]

    def finish(self, turn):
        self.given.append(turn[1:])


class Paying(gridnav.Policy):
    """Stands in for a model that is paid by the call. `ledger` gets each episode's seed."""

    encoding = "text"
    spends_tokens = True

    def __init__(self, ledger=None, pause=0, concurrency=1):
        self.ledger, self.pause, self.concurrency = ledger, float(pause), int(concurrency)
        self.calls = 0

    def start(self, briefing):
        if self.ledger:
            with Path(self.ledger).open("a") as file:
                file.write(f"{briefing.seed}\n")
        return random.Random(briefing.seed)

    def act(self, turns):
        (turn,) = turns
        self.calls += 1
        time.sleep(self.pause)
        choice = turn.memory.choice(turn.choices)
        messages = [
            {"role": "user", "content": turn.observation},
            {"role": "assistant", "content": choice},
        ]
        usage = Usage(calls=1, input_tokens=9, output_tokens=1, cost=0.25)
        return [Decision(choice, usage=usage, transcript=messages)]


class Failing(Paying):
    """Plays `episodes` episodes, and then raises `error` at every turn."""

    def __init__(self, episodes=3, error=None, **options):
        super().__init__(**options)
        self.left, self.error = int(episodes), error or KeyError("typo")

    def describe(self):
        return {"policy": "Paying"}

    def start(self, briefing):
        self.left -= 1
        return super().start(briefing), self.left < 0

    def act(self, turns):
        ((memory, fails),) = [turn.memory for turn in turns]
        if fails:
            raise self.error
        return super().act([turns[0]._replace(memory=memory)])


def offline():
    return Failing(0, gridnav.ServiceError("the server is down"))


def chatty():
    return gridnav.Policy.from_function(lambda _: print("thinking") or "UP")


def facts(run):
    """All that a run holds but its timings."""
    untimed = {"seats": {"__all__": {"seconds"}}}
    return [(one.model_dump(exclude=untimed), run.transcript(one.index)) for one in run.records]
