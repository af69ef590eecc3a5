"""Policies that are written rules, with one small object for each episode."""

import functools
import random
from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import Any, TypeVar

from gridnav.agents.policy import Briefing, Decision, Policy, Turn
from gridnav.envs.tensor import AGENT, locate
from gridnav.maze.kernel import Array
from gridnav.maze.moves import ACTIONS, Position

_Item = TypeVar("_Item")
_choose = functools.lru_cache(Decision)  # finding a decision is quicker than making one


class Walker(ABC):
    """One episode of a written rule."""

    team_aware = False

    def __init__(self, briefing: Briefing) -> None:
        self.setting = briefing.setting
        self._seed = briefing.seed
        self._random: random.Random | None = None

    def pick(self, items: Sequence[_Item]) -> _Item:
        """One of `items` at random, from this episode's own stream."""
        self._random = self._random or random.Random(self._seed)
        return pick(self._random, items)

    @abstractmethod
    def move(self, tensor: Array, here: Position) -> int | None:
        """The next action, or None to give up."""


def pick(stream: random.Random, items: Sequence[_Item]) -> _Item:
    """A random item. Python promises the same stream in every version only for `random()`."""
    return items[int(stream.random() * len(items))]


class WalkerPolicy(Policy):
    """Plays a kind of Walker."""

    batch_size = 32

    def __init__(self, name: str, walker: type[Walker]) -> None:
        self.name = name
        self.walker = walker
        self.team_aware = walker.team_aware

    def describe(self) -> dict[str, Any]:
        return {"policy": self.name}

    def start(self, briefing: Briefing) -> Walker:
        return self.walker(briefing)

    def act(self, turns: Sequence[Turn]) -> list[Decision]:
        actions = [walker.move(tensor, locate(tensor, AGENT)) for walker, tensor, _, _ in turns]
        return [
            Decision(kind="give_up", note="no way is left")
            if action is None
            else _choose(ACTIONS[action])
            for action in actions
        ]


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
