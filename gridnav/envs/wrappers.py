"""Gymnasium wrappers."""

from typing import Unpack

import gymnasium

from gridnav.envs.keywords import TextStyleKeywords
from gridnav.envs.text import TextStyle, describe
from gridnav.envs.text_space import text_space
from gridnav.maze.kernel import Array


class TextObservation(
    gymnasium.ObservationWrapper[str, int, Array], gymnasium.utils.RecordConstructorArgs
):
    """A Gymnasium wrapper that turns a maze env's observations into text.

    Args:
        env: A single-agent maze env.
        **style: `spaced`, `neighbours` and `origin`, which `TextStyle` explains.

    Examples:
        >>> maze = gridnav.Maze([[0, 0, 0]], starts=[(0, 0)], goals=[(0, 2)])
        >>> env = gridnav.TextObservation(gridnav.MazeEnv(mazes=[maze]))
        >>> print(env.reset()[0])
        @.G
        You are at (0, 0).
    """

    def __init__(self, env: gymnasium.Env[Array, int], **style: Unpack[TextStyleKeywords]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, **style)
        gymnasium.ObservationWrapper.__init__(self, env)
        self.text_style = TextStyle(**style)
        self._setting = env.get_wrapper_attr("setting")
        self.observation_space = text_space(self._setting, self.text_style)

    def observation(self, observation: Array) -> str:
        """Convert one observation to text.

        Args:
            observation: A tensor observation.

        Returns:
            The text that a language model would be shown.
        """
        return describe(observation, self._setting.moves, self.text_style)
