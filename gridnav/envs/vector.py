"""The natively vectorised env behind `gymnasium.make_vec`."""

import functools
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from numbers import Integral
from typing import Any, Unpack

import gymnasium
import numba
import numpy as np
from gymnasium import spaces
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space

from gridnav.envs import engine, vector_kernels
from gridnav.envs.keywords import EnvKeywords
from gridnav.envs.render import RENDER_FPS, RENDER_MODES, check_render_mode
from gridnav.envs.scores import SCORES
from gridnav.envs.single import Seeding
from gridnav.envs.world import Curriculum, EnvWorld
from gridnav.errors import GridnavError
from gridnav.limits import MAX_ENVS, MAX_TURNS
from gridnav.maze.kernel import Array

_Shown = tuple[Array, Array, vector_kernels.Results]  # observations, masks and the rest
_SCORE_MASKS = tuple(f"_{name}" for name in SCORES)


class MazeVectorEnv(Curriculum, VectorEnv[Array, Array, Array]):
    """Many `MazeEnv`s stepped in one compiled call. `gymnasium.make_vec` builds it.

    An env resets on the step after its episode ends, which is Gymnasium's next-step autoreset.

    Args:
        num_envs: How many envs.
        threads: How many threads share the envs, up to the number of cores. It changes no result.
        copy: With False, every step returns the same read-only array of observations, and updates
            only what has changed in it. Copy the observations that you want to keep.
        envs_per_maze: Above 1, each group of this many envs plays one maze and goal, from random
            starts. An episode that ends begins again in that maze, as does one that `reset_mask`
            chooses. Only a `reset` without a mask brings new mazes.
        max_episode_steps: Truncates episodes as Gymnasium's `TimeLimit` does.
        render_mode: `ansi`, `rgb_array`, `human` or None.
        **options: The options that `EnvKeywords` explains.

    Raises:
        GridnavError: If an option is unknown or wrong, or the observations would be too large.

    Examples:
        >>> envs = gridnav.MazeVectorEnv(16, maze_sizes="easy")
        >>> observations, info = envs.reset(seed=0)
        >>> observations.shape
        (16, 7, 7, 8)
    """

    metadata = {  # noqa: RUF012
        "render_modes": RENDER_MODES,
        "render_fps": RENDER_FPS,
        "autoreset_mode": AutoresetMode.NEXT_STEP,
    }

    def __init__(
        self,
        num_envs: int = 1,
        *,
        threads: int = 1,
        copy: bool = True,
        envs_per_maze: int = 1,
        max_episode_steps: int | None = None,
        render_mode: str | None = None,
        **options: Unpack[EnvKeywords],
    ) -> None:
        counts = {"num_envs": num_envs, "threads": threads, "envs_per_maze": envs_per_maze}
        for name, count in counts.items():
            if not isinstance(count, Integral) or not 1 <= count <= MAX_ENVS:
                raise GridnavError(f"{name} is 1 to {MAX_ENVS:,}, not {count!r:.80}")
        if threads > 1 and envs_per_maze > 1:
            raise GridnavError("envs that share mazes run on one thread; leave out threads")
        limit = self._time_limit = None if max_episode_steps == -1 else max_episode_steps
        if limit is not None and not (isinstance(limit, Integral) and limit >= 1):
            raise GridnavError(f"max_episode_steps is 1 or more, or -1 for none, not {limit!r:.80}")
        self.num_envs = num_envs
        self.render_mode = check_render_mode(render_mode)
        self._world = EnvWorld(options, games=num_envs)
        self._world.state.rules["time_limit"] = min(limit or MAX_TURNS, MAX_TURNS)
        if not copy:
            self._world.paint_in_place()
        self._copy, self._group = copy, envs_per_maze
        self._seeding = Seeding()
        self.setting = self._world.setting
        self.single_observation_space = self._world.new_space()
        self.single_action_space = spaces.Discrete(self._world.num_actions)
        self.action_space = batch_space(self.single_action_space, num_envs)
        self._cores: int = numba.config.NUMBA_NUM_THREADS  # type: ignore[attr-defined]
        self._threads = min(threads, num_envs, self._cores)
        if self._threads > 1:
            # Starting Numba's pool resets the caller's OpenMP thread count, which is torch's too.
            with ThreadPoolExecutor(1) as elsewhere:
                elsewhere.submit(numba.get_num_threads).result()
        self._everyone = np.ones(num_envs, bool)
        self._started = False

    @functools.cached_property
    def observation_space(self) -> spaces.Space[Array]:  # type: ignore[override]
        """The batched space. It is made on first use, since its bounds take much memory."""
        return batch_space(self.single_observation_space, self.num_envs)

    def reset(
        self,
        *,
        seed: int | Sequence[int | None] | None = None,
        options: dict[str, Any] | None = None,
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode in every env.

        Args:
            seed: One seed for each env, or a number s, which gives env i the seed s + i.
            options: `reset_mask` chooses the envs to reset, and `maze` gives them a maze to play.

        Returns:
            observations: The first observation of each env.
            info: `action_mask` and `optimal_steps` for each env.

        Raises:
            GridnavError: If the seeds or the mask do not have one entry for each env.
        """
        if isinstance(seed, int | np.integer):
            super().reset(seed=int(seed))
            seed = None
        first = self._seeding.seed(self)
        if seed is None and first is not None:
            seed = range(first, first + self.num_envs)
        seeds = [None] * self.num_envs if seed is None else seed
        chosen = (options or {}).get("reset_mask", np.ones(self.num_envs, bool))
        if len(seeds) != self.num_envs or len(chosen) != self.num_envs:
            raise GridnavError(
                f"seeds and reset_mask need one entry for each of {self.num_envs} envs"
            )
        dealt: Sequence[int] = np.flatnonzero(chosen).tolist()
        if self._group > 1:
            masked = "reset_mask" in (options or {})
            if masked and not (self._started and seed is None and len(options or {}) == 1):
                raise GridnavError(
                    "with envs_per_maze, reset_mask restarts envs in the mazes of an earlier "
                    "reset(), and takes no seed and no maze"
                )
            dealt = () if masked else range(0, self.num_envs, self._group)
        for game in dealt:
            if (own_seed := seeds[game]) is not None:
                self._world.seed(game, own_seed)
            self._world.reset(game, options)
        if self._group > 1:
            vector_kernels.restart(self._world.arrays, np.asarray(chosen, bool), self._group)
        self._started = bool(self._world.state.games["height"].all())
        return self._show(*self._observe())

    def step(self, actions: Array) -> tuple[Array, Array, Array, Array, dict[str, Any]]:
        """Play one turn in every env.

        Args:
            actions: One integer for each env.

        Returns:
            observations: The new observations.
            rewards: This turn's rewards.
            terminated: Where the agent reached the goal or gave up.
            truncated: Where the turns ran out.
            info: What `MazeEnv.step` gives, as arrays.

        Raises:
            GridnavError: If the actions are not in the action space.
            gymnasium.error.ResetNeeded: If an env was never reset.
        """
        if not self._started:
            raise gymnasium.error.ResetNeeded("call reset() on every env before step()")
        self._take(np.asarray(actions))
        deals = len(self._world.blueprints) and self._group == 1
        observations, masks, results = self._step_compiled() if deals else self._step_and_reset()
        observations, info = self._show(observations, masks, results)
        numbers, flags, _ = results
        if self._time_limit:  # TimeLimit truncates on the last step even if it reached the goal
            flags[1] |= self._world.state.games["turn"] >= self._time_limit
        if np.count_nonzero(flags):
            info.update(zip(SCORES, numbers[1:], strict=True))
            info.update(dict.fromkeys(_SCORE_MASKS, flags[0] | flags[1]))
        return observations, numbers[0], flags[0], flags[1], info

    def _take(self, actions: Array) -> None:
        world = self._world
        if actions.shape == (self.num_envs,) and actions.dtype.kind in "iu":
            world.actions[:, 0] = actions
            if vector_kernels.all_below(world.actions, world.num_actions):
                return
        raise GridnavError(
            f"actions must be {self.num_envs} integers from 0 to {world.num_actions - 1}"
        )

    def _step_and_reset(self) -> _Shown:
        ended = ~self._world.active[:, 0]
        self._world.advance()
        if self._group > 1:
            vector_kernels.restart(self._world.arrays, ended, self._group)
        else:
            for game in np.flatnonzero(ended).tolist():
                self._world.reset(game)
        return self._observe()

    def _step_compiled(self) -> _Shown:
        world, (observations, masks) = self._world, self._world.blank()
        results = vector_kernels.blank_results(self.num_envs)
        arguments = world.arrays, world.blueprints, world.varied, world.actions, observations, masks
        if self._threads == 1:
            engine.step(*arguments, 0, self.num_envs)
            vector_kernels.report(world.state.seats, results, 0, self.num_envs)
        elif self._threads == self._cores:
            vector_kernels.step_on_threads(*arguments, results, self._threads)
        else:  # the pool's other threads would spin
            before = numba.get_num_threads()
            numba.set_num_threads(self._threads)
            try:
                vector_kernels.step_on_threads(*arguments, results, self._threads)
            finally:
                numba.set_num_threads(before)
        return observations, masks, results

    def _observe(self) -> _Shown:
        results = vector_kernels.blank_results(self.num_envs)
        vector_kernels.report(self._world.state.seats, results, 0, self.num_envs)
        return *self._world.observe(), results

    def _show(
        self, observations: Array, masks: Array, results: vector_kernels.Results
    ) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        everyone, shown = self._everyone.copy(), observations[:, 0]
        shown.flags.writeable = self._copy
        return shown, {
            "action_mask": masks[:, 0],
            "_action_mask": everyone,
            "optimal_steps": results[2],
            "_optimal_steps": everyone,
        }

    def render(self) -> Any:
        """Return a tuple with each env's picture, in the form that `render_mode` says."""
        return tuple(
            self._world.render(self.render_mode, game, group=self._group)
            for game in range(self.num_envs)
        )
