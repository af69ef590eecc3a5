"""Training episodes that share mazes, so that one pass of the network serves many of them."""

from collections.abc import Mapping
from typing import Any

import gymnasium
import numpy as np

import gridnav
from gridnav_baselines.networks.base import Array


class SharedMazes(gymnasium.vector.VectorWrapper):
    """Each `envs_per_maze` envs play one maze and goal, each from a random start.

    Only `reset` brings new mazes. RLlib calls it before each round of complete episodes.
    """

    def __init__(self, num_envs: int, envs_per_maze: int, options: Mapping[str, Any]) -> None:
        super().__init__(gymnasium.make_vec("gridnav/Maze-v0", num_envs=num_envs, **options))
        self._source: Any = gymnasium.make("gridnav/Maze-v0", **options).unwrapped
        self._share = envs_per_maze
        self._seed, self._random = None, np.random.default_rng()
        self._mazes: list[tuple[gridnav.Maze, Array]] = []
        self._ended = np.zeros(num_envs, bool)

    def reset(self, *, seed: Any = None, options: Any = None) -> Any:
        if seed is not None and seed != self._seed:  # RLlib gives the same seed for every round
            self._seed = seed
            self._source.reset(seed=seed)
            self._random = np.random.default_rng(seed)
        self._ended[:] = False
        self._deal()
        return self._restart(~self._ended), {}

    def step(self, actions: Any) -> Any:
        observations, rewards, terminated, truncated, _ = self.env.step(actions)
        if self._ended.any():  # this step was their autoreset
            observations = self._restart(self._ended)
        self._ended = terminated | truncated
        return observations, rewards, terminated, truncated, {}

    def _deal(self) -> None:
        self._mazes = []
        for _ in range(0, self.num_envs, self._share):
            self._source.reset()
            maze = self._source.maze
            free = ~maze.walls
            free[maze.goals[0]] = False
            if self._source.setting.moves == "cell":
                free[::2] = free[:, ::2] = False
            self._mazes.append((maze, np.argwhere(free)))

    def _restart(self, which: Array) -> Any:
        for index in np.flatnonzero(which):
            maze, starts = self._mazes[index // self._share]
            start = starts[self._random.integers(len(starts))]
            chosen = {"maze": gridnav.Maze(maze.walls, (start,), maze.goals)}
            mask = np.arange(self.num_envs) == index
            observations, _ = self.env.reset(options=chosen | {"reset_mask": mask})
        return observations
