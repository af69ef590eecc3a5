"""The envs as RLlib gets them."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space
from ray.rllib.env.multi_agent_env import MultiAgentEnv

import gridnav
from gridnav_baselines.networks import network_class
from gridnav_baselines.networks.base import Array, Reader
from gridnav_baselines.shared_mazes import SharedMazes

NewReader = Callable[[], Reader | None]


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


def _input_space(new_reader: NewReader, observation: Array) -> spaces.Box:
    example = (new_reader() or np.asarray)(observation)
    low, high = (0, 255) if example.dtype == np.uint8 else (-np.inf, np.inf)
    return spaces.Box(low, high, example.shape, example.dtype.type)


class _ReadTeam(TeamEnv):
    """Gives each agent its reader's output in place of the observation."""

    def __init__(self, options: Mapping[str, Any], kind: str) -> None:
        super().__init__(options)
        self._new_reader = _reader_maker(kind, self.env.setting)
        self._readers: dict[str, Reader] = {}
        space = _input_space(self._new_reader, self.env.reset()[0][self.agents[0]])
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


class _ReadVector(gymnasium.vector.VectorWrapper):
    """The same for a vector env. It also drops `info`, which RLlib is slow to take apart."""

    def __init__(self, env: gymnasium.vector.VectorEnv[Any, Any, Any], kind: str) -> None:
        super().__init__(env)
        self._new_reader = _reader_maker(kind, env.unwrapped.setting)
        self._reads = self._new_reader() is not None
        self._readers: list[Any] = [None] * self.num_envs
        self._beginning = np.ones(self.num_envs, bool)
        self.single_observation_space = _input_space(self._new_reader, env.reset()[0][0])
        self.observation_space = batch_space(self.single_observation_space, self.num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        self._beginning[:] = True
        inputs = self._read(self.env.reset(seed=seed, options=options)[0])
        self._beginning[:] = False
        return inputs, {}

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, _ = self.env.step(actions)
        inputs = self._read(observations)
        self._beginning = terminated | truncated  # the next step resets these
        return inputs, rewards, terminated, truncated, {}

    def _read(self, observations: Array) -> Array:
        if not self._reads:
            return observations
        for index in np.flatnonzero(self._beginning):
            self._readers[index] = self._new_reader()
        return np.stack(
            [read(seen) for read, seen in zip(self._readers, observations, strict=True)]
        )


def _reader_maker(kind: str, setting: gridnav.Setting) -> NewReader:
    (shape,) = setting.shapes
    return lambda: network_class(kind).reader(setting, shape)


def make_training_env(config: Mapping[str, Any]) -> Any:
    """RLlib's env creator. `config` has the network's kind and the env's options."""
    kind, options = config["network"], config["options"]
    if network_class(kind).team_aware:
        return _ReadTeam(options, kind)
    count = config.get("num_envs", 1)
    if config["envs_per_maze"] > 1:
        return _ReadVector(SharedMazes(count, config["envs_per_maze"], options), kind)
    return _ReadVector(gymnasium.make_vec("gridnav/Maze-v0", num_envs=count, **options), kind)


def training_setting(kind: str, options: Mapping[str, Any]) -> gridnav.Setting:
    """The setting that these options give. Raises if they are bad."""
    if network_class(kind).team_aware:
        return gridnav.parallel_env(**options).setting
    if options.get("num_agents", 1) != 1:
        raise gridnav.GridnavError('several agents need the network of kind = "team"')
    env = gymnasium.make("gridnav/Maze-v0", **options)
    setting: gridnav.Setting = env.get_wrapper_attr("setting")
    return setting
