"""What RL learns from: the reward of an episode, its advantage in a group, and the curriculum."""

import math
from collections.abc import Callable, Mapping, Sequence
from numbers import Real
from typing import Annotated, Any

import numpy as np
from pydantic import AfterValidator, Field

import gridnav
from llm_adapter import user_code
from llm_adapter.replies.choices import compiled
from llm_adapter.replies.routes import expand, parse_route

Outcome = Mapping[str, float]


def planned_moves(reply: str) -> list[str]:
    """Every move of a reply's route, also those after the episode's end."""
    names = tuple(gridnav.MOVES)
    steps = parse_route(reply, names)
    return [move for step in steps for move in expand(step, compiled(names)) or [step]]


def is_direct(scores: Outcome, moves: Sequence[str | None]) -> float:
    """1 if the moves end at the goal, with no wall hit, no lost turn and no tile visited twice.

    A route that goes on past the goal fails. Otherwise any long route through the maze would often
    succeed, and a model would have little reason to find out where the goal is.
    """
    offsets = [gridnav.MOVES.get(move or "", (0, 0)) for move in moves]
    tiles = set(map(tuple, np.cumsum([(0, 0), *offsets], axis=0).tolist()))
    is_clean = len(tiles) - 1 == len(moves) == scores["turns"] and not scores["invalid_move_rate"]
    return float(scores["reached_goal"] and is_clean)


def strict(maze: gridnav.Maze, reply: str, outcome: Outcome) -> float:
    """1 for a direct route to the goal, and else 0. A random walk can't earn it by its length."""
    return outcome["direct"]


def score(maze: gridnav.Maze, reply: str, outcome: Outcome) -> float:
    """The episode's standard score."""
    return outcome["score"]


def maxrl(rewards: Any) -> Any:
    """A rare success counts for more than a common one."""
    if rewards.min() < 0:
        raise gridnav.GridnavError("maxrl needs rewards of 0 or more; use the advantage grpo")
    return (rewards - rewards.mean()) / (rewards.mean() or 1)


def grpo(rewards: Any) -> Any:
    """As TRL computes it."""
    return (rewards - rewards.mean()) / (rewards.std(ddof=1) + 1e-4)


_REWARDS = {"strict": strict, "score": score}
_ADVANTAGES = {"maxrl": maxrl, "grpo": grpo}


def one_of_or_own(names: Sequence[str]) -> AfterValidator:
    """The check of a config's value that is one of these names, or a user's function."""

    def check(given: str) -> str:
        if user_code.is_own(given):
            return given.strip()
        if (name := given.strip().lower()) not in names:
            raise ValueError(f"use {', '.join(names)} or py:module:function, not {given!r:.80}")
        return name

    return AfterValidator(check)


RewardName = Annotated[str, one_of_or_own(list(_REWARDS))]
AdvantageName = Annotated[str, one_of_or_own(list(_ADVANTAGES))]


def reward_function(name: str) -> Callable[[gridnav.Maze, str, Outcome, float], float]:
    """The reward of a config. Each token takes the share `token_price` off a positive reward."""
    function = _REWARDS.get(name) or user_code.resolve(name)

    def reward(maze: gridnav.Maze, reply: str, outcome: Outcome, token_price: float) -> float:
        with user_code.naming(f"the reward {name}"):
            value = function(maze, reply, dict(outcome))
        if not isinstance(value, Real | np.bool_) or not math.isfinite(value):
            raise gridnav.GridnavError(f"the reward {name} gave {value!r:.80}, not a finite number")
        return min(float(value), float(value) * (1 - token_price) ** outcome["output_tokens"])

    return reward


def advantage_function(name: str) -> Callable[[Sequence[float]], Any]:
    """The advantage of a config: from the rewards of one maze's episodes, a weight for each."""
    function = _ADVANTAGES.get(name) or user_code.resolve(name)

    def advantage(rewards: Sequence[float]) -> Any:
        with user_code.naming(f"the advantage {name}"):
            weights = np.asarray(function(np.array(rewards)), dtype=float)
        if weights.shape != (len(rewards),) or not np.isfinite(weights).all():
            raise gridnav.GridnavError(
                f"the advantage {name} must give a finite number for each of the rewards "
                f"{list(rewards)}, not {weights.tolist()!r:.80}"
            )
        return weights

    return advantage


class Curriculum(gridnav.Options):
    """The upper end of `goal_distance` is `first` at first, and reaches its value in `steps`."""

    first: int = Field(ge=1)
    steps: int = Field(ge=1)

    def check(self, distances: Sequence[Any]) -> None:
        """Raise unless these values of `goal_distance` are ranges that can rise."""
        if not distances:
            raise ValueError("[curriculum] needs mazes with goal_distance = [LOW, HIGH]")
        for one in distances:
            if not (
                isinstance(one, list | tuple)
                and len(one) == 2
                and all(type(end) is int for end in one)
                and one[0] <= self.first < one[1]
            ):
                raise ValueError(
                    "[curriculum] needs goal_distance = [LOW, HIGH] with LOW <= first < HIGH, "
                    f"not {one!r:.80}"
                )

    def goal_distance(self, final: Sequence[int], steps_done: int) -> tuple[int, int]:
        """The range after so many steps."""
        low, high = final
        return low, self.first + (high - self.first) * min(steps_done, self.steps) // self.steps
