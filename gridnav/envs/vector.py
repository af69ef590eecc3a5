"""The natively vectorised env behind `gymnasium.make_vec`."""

import itertools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import gymnasium
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gridnav.envs import engine
from gridnav.envs.render import RENDER_FPS, RENDER_MODES, check_render_mode, render
from gridnav.envs.scores import SCORES
from gridnav.envs.world import EnvWorld
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array


class MazeVectorEnv(VectorEnv[Array, Array, Array]):
    """Many `MazeEnv`s stepped in one compiled call, with Gymnasium's next-step autoreset.

    Env i of `reset(seed=s)` plays what a single env plays from seed s + i. `threads` shares the
    envs among that many threads, and changes no result.
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self, num_envs: int = 1, *, threads: int = 1, render_mode: str | None = None, **options: Any
    ) -> None:
        if num_envs < 1 or threads < 1:
            raise GridnavError(f"num_envs and threads are 1 or more, not {num_envs} and {threads}")
        self.num_envs = num_envs
        self.render_mode = check_render_mode(render_mode)
        self._world = EnvWorld(options, games=num_envs)
        self.setting = self._world.setting
        self.single_observation_space = self._world.new_space()
        self.single_action_space = spaces.Discrete(self._world.num_actions)
        self.observation_space = batch_space(self.single_observation_space, num_envs)
        self.action_space = batch_space(self.single_action_space, num_envs)
        threads = min(threads, num_envs)
        self._shares = list(itertools.pairwise(num_envs * n // threads for n in range(threads + 1)))
        self._pool = ThreadPoolExecutor(threads - 1) if threads > 1 else None
        self._started = False

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = range(int(seed), int(seed) + self.num_envs)
        seeds = [None] * self.num_envs if seed is None else seed
        chosen = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        if len(seeds) != self.num_envs or len(chosen) != self.num_envs:
            raise GridnavError(
                f"seeds and reset_mask need one entry for each of {self.num_envs} envs"
            )
        for game in np.flatnonzero(chosen).tolist():
            if (own_seed := seeds[game]) is not None:
                self._world.seed(game, own_seed)
            self._world.reset(game, options)
        self._started = bool(self._world.state.games["height"].all())
        return self._show(*self._world.observe())

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        if not self._started:
            raise gymnasium.error.ResetNeeded("call reset() on every env before step()")
        world, actions = self._world, np.asarray(actions)
        whole = actions.shape == (self.num_envs,) and actions.dtype.kind in "iu"
        if not whole or actions.min() < 0 or actions.max() >= world.num_actions:
            raise GridnavError(
                f"actions must be {self.num_envs} integers from 0 to {world.num_actions - 1}"
            )
        world.actions[:, 0] = actions
        if world.options.mazes:
            ended = np.flatnonzero(~world.active).tolist()
            world.step()
            for game in ended:
                world.reset(game)
            observations, masks = world.observe()
        else:
            observations, masks = self._step_generated()
        observations, info = self._show(observations, masks)
        terminated, truncated = world.terminated[:, 0].copy(), world.truncated[:, 0].copy()
        done = terminated | truncated
        if done.any():
            for name in SCORES:
                info[name], info[f"_{name}"] = world.state.seats[name][:, 0].copy(), done
        return observations, world.rewards[:, 0].copy(), terminated, truncated, info

    def _step_generated(self) -> tuple[Array, Array]:
        world = self._world
        observations, masks = world.blank()
        arguments = (world.state, world.blueprints, world.actions, observations, masks)
        pool, (own, *others) = self._pool, self._shares
        jobs = [pool.submit(engine.step, *arguments, *share) for share in others] if pool else []
        engine.step(*arguments, *own)
        for job in jobs:
            job.result()
        return observations, masks

    def _show(self, observations: Array, masks: Array) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        everyone = np.ones(self.num_envs, bool)
        return observations[:, 0], {
            "action_mask": masks[:, 0],
            "_action_mask": everyone,
            "optimal_steps": self._world.state.seats["optimal_steps"][:, 0].astype(np.int64),
            "_optimal_steps": everyone,
        }

    def render(self) -> Any:
        world = self._world
        return tuple(
            render(self.render_mode, world.maze(game), world.agent_tiles(game))
            for game in range(self.num_envs)
        )

    def close_extras(self, **_: Any) -> None:
        if self._pool:
            self._pool.shutdown()
