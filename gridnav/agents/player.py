"""How a policy meets a maze: in the runner, or in a loop of the user's own."""

import dataclasses
from typing import Any

import numpy as np

from gridnav.agents.policy import Briefing, Decision, Policy, Turn, decide
from gridnav.envs.engine import ILLEGAL, LEAVE
from gridnav.envs.instructions import COLLIDED, HIT_WALL, instructions
from gridnav.envs.options import Setting
from gridnav.envs.tensor import AGENT, GOAL, SOLO_CHANNELS, crop, locate
from gridnav.envs.text import encode
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array
from gridnav.maze.moves import ACTIONS, MOVE_NAMES, STAY

# By choice, or by kind where there is none.
ACTION_NUMBERS = {name: number for number, name in enumerate(ACTIONS)} | {
    "unusable": STAY,
    "cut_off": STAY,
    "illegal": ILLEGAL,
    "give_up": LEAVE,
}


def maze_instructions(policy: Policy, setting: Setting, max_turns: int) -> str:
    """The rules as this policy is told them."""
    team = policy.team_aware and setting.num_agents > 1
    legend = policy.legend(setting) if policy.text_form else None
    return instructions(setting, policy.text_style, max_turns, team=team, legend=legend)


def choices_of(policy: Policy, setting: Setting) -> tuple[str, ...]:
    """The moves, and STAY for a policy that knows of its team."""
    return ACTIONS if policy.team_aware and setting.num_agents > 1 else MOVE_NAMES


def present(policy: Policy, setting: Setting, tensor: Array) -> tuple[Any, tuple[str, ...]]:
    """The observation as this policy reads it, and its choices."""
    choices = choices_of(policy, setting) if tensor.shape[2] > SOLO_CHANNELS else MOVE_NAMES
    if tensor.shape[2] > SOLO_CHANNELS and choices is MOVE_NAMES:
        tensor = tensor[..., :SOLO_CHANNELS].astype(np.uint8)
    if policy.encoding is None:
        return None, choices
    seen = encode(tensor, policy.encoding, setting, policy.text_style)
    if policy.text_form and policy.encoding != "tensor":
        text = policy.text_form(crop(tensor).copy(), setting)
        seen = text if policy.encoding == "text" else dataclasses.replace(seen, text=text)
    return seen, choices


class Player:
    """Lets a policy play one episode in a maze env that you step yourself.

    A policy that can fail to name a move, such as a language model, needs an env with
    `extra_actions=True`. gridnav never plays another move in place of a missing one.

    Args:
        policy: The policy. It is loaded here.
        setting: The env's `setting`.
        max_turns: The episode's turn limit. By default it is found from the first observation.
        seed: The seed of the policy's random choices.

    Attributes:
        decisions (list[Decision]): What the policy has decided so far.

    Raises:
        GridnavError: If the policy cannot play in this setting.

    Examples:
        >>> env = gridnav.MazeEnv(maze_sizes="easy")
        >>> player = gridnav.Player(gridnav.make_policy("astar"), env.setting)
        >>> observation, info = env.reset(seed=0)
        >>> while not player.is_over(observation):
        ...     observation, reward, *_ = env.step(player.act(observation))
        >>> reward
        1.5
    """

    def __init__(
        self, policy: Policy, setting: Setting, max_turns: int | None = None, *, seed: int = 0
    ) -> None:
        policy.check(setting)
        policy.load()
        self.decisions: list[Decision] = []
        self._policy, self._setting, self._seed = policy, setting, seed
        self._max_turns = max_turns
        self._memory: Any = None
        self._last: tuple[Array, int] | None = None

    def act(self, observation: Array) -> int:
        """Ask the policy for its next action.

        Args:
            observation: The env's tensor observation. It is converted to the policy's encoding.

        Returns:
            The action to pass to `env.step`.

        Raises:
            GridnavError: If the decision is not valid, or `max_turns` is needed and was not given.
        """
        tensor = crop(observation).copy()  # the caller may reuse its array
        if self._last is None:
            self._start(tensor)
        told = feedback(*self._last, tensor) if self._last else ""
        turn = Turn(self._memory, *present(self._policy, self._setting, tensor), told)
        (decision,) = decide(self._policy, [turn])
        self.decisions.append(decision)
        action = ACTION_NUMBERS[decision.choice or decision.kind]
        self._last = tensor, action
        return action

    def is_over(self, observation: Array) -> bool:
        """Say whether the episode has ended.

        Args:
            observation: The env's latest observation.

        Returns:
            True if the agent is on the goal, is out of turns, or has given up.
        """
        if self._last is None:
            return False
        arrived = locate(observation, AGENT) == locate(observation, GOAL)
        return arrived or self._last[1] == LEAVE or len(self.decisions) == self._max_turns

    def _start(self, tensor: Array) -> None:
        policy, setting = self._policy, self._setting
        if self._max_turns is None:
            limits = [limit for shape, limit in setting.turn_limits if shape == tensor.shape[:2]]
            if len(limits) != 1:
                raise GridnavError(
                    "the setting doesn't tell this maze's turn limit; give max_turns"
                )
            self._max_turns = limits[0]
        self._memory = policy.start(
            Briefing(
                instructions=maze_instructions(policy, setting, self._max_turns),
                max_turns=self._max_turns,
                seed=self._seed,
                setting=setting,
            )
        )


def feedback(before: Array, action: int, after: Array) -> str:
    """Why a move failed, told from the observations on either side of it."""
    if action >= STAY:
        return ""
    here = locate(before, AGENT)
    if after[here][AGENT] == 0:
        return ""
    return HIT_WALL if before[here][action] else COLLIDED
