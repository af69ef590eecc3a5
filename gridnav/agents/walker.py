"""Policies that are written rules, with one small object for each episode."""

import functools
import random
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from gridnav.agents.policy import Briefing, Decision, Policy, Turn
from gridnav.envs.options import Setting
from gridnav.envs.structured_observation import StructuredObservation, from_tensor
from gridnav.maze.moves import ACTIONS

_Item = TypeVar("_Item")
_SLOW_CROWD = 32  # from here an episode can take long enough to show its turns
_choose = functools.lru_cache(Decision)  # finding a decision is quicker than making one


class Walker(ABC):
    """One episode of a written rule."""

    team_aware = False

    def __init__(self, briefing: Briefing) -> None:
        self.setting = briefing.setting
        self.tell: Callable[[str], object] = str  # takes a note for the progress bar
        self._seed = briefing.seed
        self._random: random.Random | None = None

    @staticmethod  # noqa: B027
    def check(setting: Setting) -> None:
        """Raise a GridnavError if it can't play in this setting."""

    def pick(self, items: Sequence[_Item]) -> _Item:
        """One of `items` at random, from this episode's own stream."""
        self._random = self._random or random.Random(self._seed)
        return pick(self._random, items)

    @abstractmethod
    def move(self, observation: StructuredObservation) -> int | None:
        """The next action, or None to give up."""


def pick(stream: random.Random, items: Sequence[_Item]) -> _Item:
    """A random item. Python promises the same stream in every version only for `random()`."""
    return items[int(stream.random() * len(items))]


class WalkerPolicy(Policy):
    """Plays a kind of Walker. It takes a tensor, or from the runner its structured form."""

    batch_size = 32

    def __init__(self, name: str, walker: type[Walker]) -> None:
        self.name = name
        self.walker = walker
        self.team_aware = walker.team_aware
        self._note = ""

    def check(self, setting: Setting) -> None:
        super().check(setting)
        self.walker.check(setting)

    def crowd_size(self, setting: Setting) -> int:
        """How many agents its observations tell of."""
        if not self.team_aware:
            return 0
        return setting.num_agents if setting.collisions == "block" else 1

    def waiting_note(self) -> str:
        return self._note

    def describe(self) -> dict[str, Any]:
        return {"policy": self.name}

    def start(self, briefing: Briefing) -> Walker:
        walker = self.walker(briefing)
        if self.crowd_size(briefing.setting) >= _SLOW_CROWD:
            walker.tell = functools.partial(setattr, self, "_note")
        return walker

    def act(self, turns: Sequence[Turn]) -> list[Decision]:
        actions = [
            walker.move(
                seen
                if isinstance(seen, StructuredObservation)
                else from_tensor(seen, self.crowd_size(walker.setting))
            )
            for walker, seen, _, _ in turns
        ]
        return [
            Decision(kind="give_up", note="no way is left")
            if action is None
            else _choose(ACTIONS[action])
            for action in actions
        ]


def structured_size(policy: Policy, setting: Setting) -> int | None:
    """The policy's `crowd_size` if a walker alone will read its observation, and else None."""
    if isinstance(policy, WalkerPolicy) and getattr(policy.act, "__func__", 0) is WalkerPolicy.act:
        return policy.crowd_size(setting)
    return None


class RandomPolicy(Policy):
    """Takes any of the choices, moves into walls too, in any game."""

    encoding = None
    batch_size = 32

    def describe(self) -> dict[str, Any]:
        return {"policy": "random"}

    def start(self, briefing: Briefing) -> random.Random:
        return random.Random(briefing.seed)

    def act(self, turns: Sequence[Turn]) -> list[Decision]:
        return [_choose(pick(turn.memory, turn.choices)) for turn in turns]
