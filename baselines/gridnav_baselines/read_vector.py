"""A vector env whose observations are a network's inputs."""

from collections.abc import Callable, Mapping
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector.utils import batch_space

import gridnav
from gridnav_baselines.networks import network_class
from gridnav_baselines.networks.base import Array, Reader

NewReader = Callable[[], Reader | None]


def reader_maker(kind: str, setting: gridnav.Setting) -> NewReader:
    """What gives each episode its reader, for a network of this kind."""
    (shape,) = setting.shapes
    return lambda: network_class(kind).reader(setting, shape)


def input_space(new_reader: NewReader, observation: Array) -> spaces.Box:
    """The space of what a reader makes of such an observation."""
    example = (new_reader() or np.asarray)(observation)
    low, high = (0, 255) if example.dtype == np.uint8 else (-np.inf, np.inf)
    return spaces.Box(low, high, example.shape, example.dtype.type)


class ReadVector(gymnasium.vector.VectorWrapper):
    """Gives each episode's reader's output. It drops `info`, which RLlib is slow to take apart."""

    def __init__(
        self, kind: str, num_envs: int, envs_per_maze: int, options: Mapping[str, Any]
    ) -> None:
        env = gridnav.MazeVectorEnv(num_envs, envs_per_maze=envs_per_maze, **options)
        super().__init__(env)
        self._new_reader = reader_maker(kind, env.setting)
        self._reads = self._new_reader() is not None
        self._readers: list[Any] = [None] * num_envs
        self._beginning = np.ones(num_envs, bool)
        self._seed = None
        self.single_observation_space = input_space(self._new_reader, env.reset()[0][0])
        self.observation_space = batch_space(self.single_observation_space, num_envs)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        # RLlib gives the same seed for every round of complete episodes, which need new mazes.
        new_seed = None if seed == self._seed else seed
        self._seed = self._seed if seed is None else seed
        self._beginning[:] = True
        inputs = self._read(self.env.reset(seed=new_seed, options=options)[0])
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
