"""The PettingZoo envs."""

import copy
from collections.abc import Mapping
from typing import Any, Unpack

import gymnasium
import numpy as np
from gymnasium import spaces
from pettingzoo import AECEnv, ParallelEnv
from pettingzoo.utils.conversions import parallel_to_aec_wrapper
from pettingzoo.utils.wrappers import OrderEnforcingWrapper

from gridnav.envs.keywords import EnvKeywords, TeamEnvKeywords
from gridnav.envs.render import RENDER_FPS, RENDER_MODES, check_render_mode
from gridnav.envs.single import check_action
from gridnav.envs.text import TextStyle, describe
from gridnav.envs.text_space import text_space
from gridnav.envs.world import EnvWorld, OneGame
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array

Infos = dict[str, dict[str, Any]]


class _Text(str):
    """A string with its space's dtype, which PettingZoo's `api_test` wants of any observation."""

    dtype = np.dtype(str)


class MazeParallelEnv(OneGame, ParallelEnv[str, Any, Any]):
    """The PettingZoo env, in which several agents cross one maze at once, each to its own goal.

    - **Actions:** 0 to 4 are UP, DOWN, LEFT, RIGHT and STAY. A wall or a collision uses up the
      turn.
    - **Observations:** a uint8 array of shape (height, width, 11), or uint16 with more than 255
      agents. `Channel` names the channels.
    - **Rewards:** by default, each agent's own score on reaching its goal.
    - **Episode end:** an agent terminates and leaves at its goal. `max_turns` truncates the others.

    Args:
        text: True, or a `TextStyle`, gives text observations.
        end_together: Keep an agent that has left the maze in `agents` until the episode ends, as
            a vector env needs.
        render_mode: `ansi`, `rgb_array`, `human` or None.
        **options: The options that `EnvKeywords` explains. The default is four agents on `hard`.

    Raises:
        GridnavError: If an option is unknown or wrong.

    Examples:
        >>> gridnav.MazeParallelEnv(num_agents=2).possible_agents
        ['agent_0', 'agent_1']
    """

    metadata = {  # noqa: RUF012
        "name": "gridnav_maze_v0",
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "is_parallelizable": True,
    }

    def __init__(
        self,
        *,
        text: bool | TextStyle = False,
        end_together: bool = False,
        render_mode: str | None = None,
        **options: Unpack[EnvKeywords],
    ) -> None:
        self.render_mode = check_render_mode(render_mode)
        defaults = {} if options.get("mazes") else {"maze_sizes": "hard", "num_agents": 4}
        world = self._world = EnvWorld({**defaults, **options}, team=True)
        self.setting = world.setting
        self._end_together = end_together
        self._style = TextStyle() if text is True else text or None
        self._seats = {f"agent_{seat}": seat for seat in range(world.options.num_agents)}
        self.possible_agents = list(self._seats)
        self.agents: list[str] = []
        # Each agent's spaces have their own random streams. The bounds are large, and are shared.
        space = text_space(self.setting, self._style) if self._style else world.new_space()
        self.observation_spaces = {agent: copy.copy(space) for agent in self._seats}
        self.action_spaces = {agent: spaces.Discrete(world.num_actions) for agent in self._seats}
        high = np.ones((*world.shape, 6), world.dtype)
        high[..., 4:] = len(self._seats)
        self.state_space = spaces.Box(np.zeros_like(high), high, dtype=world.dtype)
        self._optimal_steps: list[int] = []

    def observation_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's observation space.

        Args:
            agent: A name such as `agent_0`.
        """
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space[Any]:
        """Return an agent's action space.

        Args:
            agent: A name such as `agent_0`.
        """
        return self.action_spaces[agent]

    def reset(
        self, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[dict[str, Any], Infos]:
        """Start an episode on the next maze.

        Args:
            seed: Restarts the sequence of mazes.
            options: `{"maze": maze}` plays that maze.

        Returns:
            observations: Each agent's first observation.
            infos: Each agent's `action_mask` and `optimal_steps`.
        """
        self.agents = []
        if seed is not None:
            self._world.seed(0, seed)
        self._world.reset(0, options)
        self.agents = list(self.possible_agents)
        self._optimal_steps = self._world.state.seats["optimal_steps"][0].tolist()
        return self._show(*self._world.observe())

    def step(
        self, actions: Mapping[str, int]
    ) -> tuple[dict[str, Any], dict[str, float], dict[str, bool], dict[str, bool], Infos]:
        """Move all agents at once.

        Args:
            actions: One action for each name in `agents`.

        Returns:
            observations: Each agent's new observation.
            rewards: Each agent's reward.
            terminations: Whether each agent reached its goal or gave up.
            truncations: Whether each agent ran out of turns.
            infos: As for `reset`, and the scores of an agent whose episode has ended.

        Raises:
            GridnavError: If an action is wrong, missing, or for an agent that has left.
            gymnasium.error.ResetNeeded: If no episode is in progress.
        """
        world, seats, agents = self._world, self._seats, self.agents
        if not agents:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset() first")
        if not isinstance(actions, Mapping) or actions.keys() != set(agents):
            raise GridnavError(self._wrong_agents(actions))
        chosen = [0] * len(seats)
        for agent in agents:
            chosen[seats[agent]] = check_action(actions[agent], world.num_actions)
        world.actions[0] = chosen
        if self._end_together:
            world.rewards[~world.active] = 0
        observations, infos = self._show(*world.step())
        (paid,), (arrived,) = world.rewards.tolist(), world.terminated.tolist()
        (late,) = world.truncated.tolist()
        if self._end_together and world.active.any():
            arrived = late = [False] * len(seats)
        rewards, terminations, truncations, self.agents = {}, {}, {}, []
        for agent in agents:
            seat = seats[agent]
            rewards[agent], terminations[agent] = paid[seat], arrived[seat]
            truncations[agent] = late[seat]
            if arrived[seat] or late[seat]:
                infos[agent] |= world.scores(0, seat)
                infos[agent]["collisions"] = int(world.state.seats["collisions"][0, seat])
            else:
                self.agents.append(agent)
        return observations, rewards, terminations, truncations, infos

    def _wrong_agents(self, actions: Mapping[str, int]) -> str:
        playing = f"give one action for each of {', '.join(self.agents)}"
        if not isinstance(actions, Mapping):
            return f"actions go in a dict by agent; {playing}"
        for agent in actions:
            if agent not in self.agents:
                cause = "has left the maze" if agent in self._seats else "is not an agent"
                return f"{agent!r:.80} {cause}; {playing}"
        return f"{next(a for a in self.agents if a not in actions)} has no action; {playing}"

    def _show(self, tensors: Array, masks: Array) -> tuple[dict[str, Any], Infos]:
        if self.render_mode == "human":
            self.render()
        tensors, masks, style = tensors[0], masks[0], self._style
        observations, infos = {}, {}
        for agent in self.agents:
            seat = self._seats[agent]
            tensor = tensors[seat]
            observations[agent] = (
                _Text(describe(tensor, self.setting.moves, style)) if style else tensor
            )
            infos[agent] = {"action_mask": masks[seat], "optimal_steps": self._optimal_steps[seat]}
        return observations, infos

    def state(self) -> Array:
        """Return the whole game in any view: four wall channels, then agents and goals by rank."""
        state = np.zeros(self.state_space.shape, self._world.dtype)
        state[..., :4] = self._world.state.scenery[0, ..., :4]
        by_position = state.reshape(-1, state.shape[2])
        for rank, seat in enumerate(self._world.state.seats[0], 1):
            if seat["active"] or seat["truncated"]:
                by_position[seat["position"], 4] = by_position[seat["goal"], 5] = rank
        return state

    def render(self) -> Any:
        """Draw the maze: return text or pixels, or print the text, as `render_mode` says."""
        return self._world.render(self.render_mode)


class _TakingTurns(parallel_to_aec_wrapper[str, Any, Any]):
    """Refuses a bad action when it is given, and not once the last agent has chosen."""

    def __init__(self, env: MazeParallelEnv) -> None:
        super().__init__(env)
        self._num_actions = env._world.num_actions

    def step(self, action: int | None) -> None:
        agent = self.agent_selection
        if not (self.terminations[agent] or self.truncations[agent]):
            check_action(action, self._num_actions)
        elif action is not None:
            raise GridnavError(f"{agent} has left the maze; step it once with None")
        super().step(action)


def parallel_env(**options: Unpack[TeamEnvKeywords]) -> MazeParallelEnv:
    """Make the multi-agent maze with PettingZoo's parallel API.

    Args:
        **options: The arguments of `MazeParallelEnv`, such as `num_agents`, `maze_sizes` and
            `text`.

    Returns:
        The env. By default it has four agents on `hard`.

    Raises:
        GridnavError: If an option is unknown or wrong.

    Examples:
        >>> env = gridnav.parallel_env(num_agents=2)
        >>> observations, infos = env.reset(seed=0)
        >>> observations, rewards, *_ = env.step({agent: 0 for agent in env.agents})
        >>> observations["agent_0"].shape
        (13, 13, 11)
    """
    return MazeParallelEnv(**options)


def aec_env(**options: Unpack[TeamEnvKeywords]) -> AECEnv[str, Any, Any]:
    """Make the multi-agent maze with PettingZoo's turn-taking (AEC) API.

    The agents choose one after another, and all move once the last agent has chosen.

    Args:
        **options: The arguments of `MazeParallelEnv`, such as `num_agents`, `maze_sizes` and
            `text`.

    Returns:
        The env. By default it has four agents on `hard`.

    Raises:
        GridnavError: If an option is unknown or wrong.

    Examples:
        >>> env = gridnav.aec_env(num_agents=2)
        >>> env.reset(seed=0)
        >>> env.step(0)
        >>> env.agent_selection
        'agent_1'
    """
    return OrderEnforcingWrapper(_TakingTurns(MazeParallelEnv(**options)))
