"""The envs as RLlib gets them."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np
from ray.rllib.env.multi_agent_env import MultiAgentEnv

import gridnav
from gridnav_baselines.networks import network_class
from gridnav_baselines.networks.base import Array, Reader
from gridnav_baselines.read_vector import ReadVector, input_space, reader_maker


class TeamEnv(MultiAgentEnv):
    """`gridnav.parallel_env` as an RLlib multi-agent env.

    Use it in place of RLlib's own PettingZoo wrapper. That wrapper never ends an episode in which
    one agent arrives just as the others run out of turns.

    Args:
        config: RLlib's `env_config`, which holds the options of `gridnav.parallel_env`.

    Raises:
        GridnavError: If an option is unknown or wrong.

    Examples:
        >>> observations, infos = gridnav_baselines.TeamEnv({"num_agents": 2}).reset(seed=0)
        >>> list(observations)
        ['agent_0', 'agent_1']
    """

    agents: Any
    observation_spaces: Any
    action_spaces: Any

    def __init__(self, config: Mapping[str, Any] | None = None) -> None:
        super().__init__()  # type: ignore[no-untyped-call]
        self.env = gridnav.parallel_env(**(config or {}))
        self.possible_agents = list(self.env.possible_agents)
        self.agents = list(self.possible_agents)
        self.observation_spaces = dict(self.env.observation_spaces)
        self.action_spaces = dict(self.env.action_spaces)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        """Start an episode on the next maze.

        Args:
            seed: Restarts the sequence of mazes.
            options: `{"maze": maze}` plays that maze.

        Returns:
            The observations and the infos, each by agent.
        """
        self.agents = list(self.possible_agents)
        return self.env.reset(seed=seed, options=options)

    def step(self, action_dict: Any) -> Any:
        """Move all agents at once.

        Args:
            action_dict: One action for each agent that is still in the maze.

        Returns:
            The observations, rewards, terminations, truncations and infos, each by agent. The key
                `__all__` says whether the whole episode has terminated or was truncated.
        """
        self.agents = list(self.env.agents)  # RLlib wants those who leave now to be listed
        observations, rewards, terminated, truncated, infos = self.env.step(action_dict)
        timed_out = any(truncated.values())
        terminated["__all__"] = not self.env.agents and not timed_out
        truncated["__all__"] = timed_out
        return observations, rewards, terminated, truncated, infos

    def render(self) -> Any:
        """Draw the maze, as the config's `render_mode` says."""
        return self.env.render()


class _ReadTeam(TeamEnv):
    """Gives each agent its reader's output in place of the observation."""

    def __init__(self, options: Mapping[str, Any], kind: str) -> None:
        super().__init__(options)
        self._new_reader = reader_maker(kind, self.env.setting)
        self._readers: dict[str, Reader] = {}
        space = input_space(self._new_reader, self.env.reset()[0][self.agents[0]])
        self.observation_spaces = dict.fromkeys(self.agents, space)

    def reset(self, *, seed: int | None = None, options: Any = None) -> Any:
        observations, _ = super().reset(seed=seed, options=options)
        self._readers = {agent: self._new_reader() or np.asarray for agent in observations}
        return self._read(observations), {}

    def step(self, action_dict: Any) -> Any:
        observations, rewards, terminated, truncated, _ = super().step(action_dict)
        return self._read(observations), rewards, terminated, truncated, {}

    def _read(self, observations: dict[str, Array]) -> dict[str, Array]:
        return {agent: self._readers[agent](seen) for agent, seen in observations.items()}


def make_training_env(config: Mapping[str, Any]) -> Any:
    """RLlib's env creator. `config` has the network's kind and the env's options."""
    kind, options = config["network"], config["options"]
    if network_class(kind).team_aware:
        return _ReadTeam(options, kind)
    return ReadVector(kind, config.get("num_envs", 1), config["envs_per_maze"], options)


def training_setting(kind: str, options: Mapping[str, Any]) -> gridnav.Setting:
    """The setting that these options give. Raises if they are bad."""
    if network_class(kind).team_aware:
        return gridnav.parallel_env(**options).setting
    if options.get("num_agents", 1) != 1:
        raise gridnav.GridnavError('several agents need the network of kind = "team"')
    env = gymnasium.make("gridnav/Maze-v0", **options)
    setting: gridnav.Setting = env.get_wrapper_attr("setting")
    return setting
