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
    """Turns a maze env's observations into text. The options are those of `TextStyle`."""

    def __init__(self, env: gymnasium.Env[Array, int], **style: Unpack[TextStyleKeywords]) -> None:
        gymnasium.utils.RecordConstructorArgs.__init__(self, **style)
        gymnasium.ObservationWrapper.__init__(self, env)
        self.text_style = TextStyle(**style)
        self._setting = env.get_wrapper_attr("setting")
        self.observation_space = text_space(self._setting, self.text_style)

    def observation(self, observation: Array) -> str:
        return describe(observation, self._setting.moves, self.text_style)
