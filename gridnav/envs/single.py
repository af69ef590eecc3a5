"""The Gymnasium env."""

import operator
from typing import Any, Unpack

import gymnasium
from gymnasium import spaces
from gymnasium.vector import VectorEnv

from gridnav.envs.engine import LEAVE
from gridnav.envs.keywords import EnvKeywords
from gridnav.envs.render import RENDER_FPS, RENDER_MODES, check_render_mode
from gridnav.envs.world import EnvWorld, OneGame
from gridnav.errors import GridnavError
from gridnav.maze.kernel import Array
from gridnav.maze.moves import ACTIONS


def check_action(action: Any, count: int) -> int:
    """`action` as an int, if it is one of the first `count` actions."""
    try:
        number = operator.index(action)
    except TypeError:
        number = -1
    if not 0 <= number < count:
        names = [*ACTIONS, "an illegal move", "giving up"][:count]
        listed = ", ".join(f"{index} ({name})" for index, name in enumerate(names))
        hint = "; for an LLM's failures, make the env with extra_actions=True"
        raise GridnavError(
            f"an action is one of {listed}, not {action!r:.80}{hint * (count <= number <= LEAVE)}"
        )
    return number


class Seeding:
    """Ties an env's stream of mazes to Gymnasium's `np_random`."""

    def __init__(self) -> None:
        self._generator: object = None

    def seed(self, env: gymnasium.Env[Any, Any] | VectorEnv[Any, Any, Any]) -> int | None:
        """A seed for the stream, if the env has another `np_random` than at the last call.

        It is the seed that made the generator, or a draw from one that the user has set.
        """
        if env.np_random is self._generator:
            return None
        self._generator, seed = env.np_random, env.np_random_seed
        return int(env.np_random.integers(2**63)) if seed is None or seed < 0 else seed


class MazeEnv(OneGame, gymnasium.Env[Array, int]):
    """The Gymnasium env, in which one agent crosses a new maze in each episode.

    `gymnasium.make` builds it for the ids `gridnav/Easy-v0`, `Medium-v0`, `Hard-v0` and `Maze-v0`.
    Build it directly to have an editor complete and check the options.

    - **Actions:** 0 to 3 are UP, DOWN, LEFT and RIGHT. A move into a wall uses up the turn.
    - **Observations:** a uint8 array of shape (height, width, 8). `Channel` names the channels.
    - **Rewards:** by default, the episode's score on reaching the goal, and 0 before.
    - **Episode end:** reaching the goal terminates it, and `max_turns` truncates it.

    Args:
        render_mode: `ansi`, `rgb_array`, `human` or None.
        **options: The options that `EnvKeywords` explains. The default split is `train`.

    Raises:
        GridnavError: If an option is unknown or wrong.

    Examples:
        >>> env = gridnav.MazeEnv(maze_sizes="easy")
        >>> observation, info = env.reset(seed=0)
        >>> for action in env.maze.route():
        ...     observation, reward, terminated, truncated, info = env.step(action)
        >>> reward, terminated
        (1.5, True)
    """

    metadata = {"render_modes": RENDER_MODES, "render_fps": RENDER_FPS}  # noqa: RUF012

    def __init__(self, *, render_mode: str | None = None, **options: Unpack[EnvKeywords]) -> None:
        self.render_mode = check_render_mode(render_mode)
        self._world = EnvWorld(options)
        self._seeding = Seeding()
        self._ended = True
        self._optimal_steps = 0
        self.setting = self._world.setting
        self.observation_space = self._world.new_space()
        self.action_space = spaces.Discrete(self._world.num_actions)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Array, dict[str, Any]]:
        """Start an episode on the next maze.

        Args:
            seed: Restarts the sequence of mazes.
            options: `{"maze": maze}` plays that maze.

        Returns:
            observation: The first observation.
            info: `action_mask` and `optimal_steps`.

        Raises:
            GridnavError: If the given maze does not fit the env.
        """
        super().reset(seed=seed)
        self._ended = True
        if (seed := self._seeding.seed(self)) is not None:
            self._world.seed(0, seed)
        self._world.reset(0, options)
        self._ended = False
        self._optimal_steps = int(self._world.state.seats[0, 0]["optimal_steps"])
        return self._show(*self._world.observe())

    def step(self, action: int) -> tuple[Array, float, bool, bool, dict[str, Any]]:
        """Play one turn.

        Args:
            action: The number of a move.

        Returns:
            observation: The new observation.
            reward: This turn's reward.
            terminated: Whether the agent reached the goal or gave up.
            truncated: Whether the turns ran out.
            info: `action_mask`, `optimal_steps` and, when the episode ends, its scores.

        Raises:
            GridnavError: If the action is not in the action space.
            gymnasium.error.ResetNeeded: If no episode is in progress.
        """
        if self._ended:
            raise gymnasium.error.ResetNeeded("no episode is under way; call reset() first")
        world = self._world
        world.actions[0, 0] = check_action(action, world.num_actions)
        observation, info = self._show(*world.step())
        reward, terminated, truncated = world.rewards.item(), False, False
        if not world.active.item():
            self._ended = True
            terminated, truncated = world.terminated.item(), world.truncated.item()
            info |= world.scores(0, 0)
        return observation, reward, terminated, truncated, info

    def _show(self, observations: Array, masks: Array) -> tuple[Array, dict[str, Any]]:
        if self.render_mode == "human":
            self.render()
        info = {"action_mask": masks[0, 0], "optimal_steps": self._optimal_steps}
        return observations[0, 0], info

    def render(self) -> Any:
        """Draw the maze: return text or pixels, or print the text, as `render_mode` says."""
        return self._world.render(self.render_mode)
