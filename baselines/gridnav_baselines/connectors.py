"""What RLlib's default networks need in order to read our observations."""

from typing import Any

import numpy as np
from gymnasium import spaces
from ray.rllib.connectors.env_to_module.observation_preprocessor import (
    SingleAgentObservationPreprocessor,
)


class FloatObservations(SingleAgentObservationPreprocessor):
    """An RLlib env-to-module connector that converts gridnav's uint8 observations to floats.

    RLlib's default CNN needs floats.

    Examples:
        >>> from ray.rllib.algorithms.ppo import PPOConfig
        >>> config = PPOConfig().environment("gridnav/Easy-v0").env_runners(
        ...     env_to_module_connector=lambda *_, **__: gridnav_baselines.FloatObservations()
        ... )
    """

    def recompute_output_observation_space(
        self, input_observation_space: Any, input_action_space: Any
    ) -> spaces.Box:
        """Give the space of the converted observations.

        Args:
            input_observation_space: The env's observation space.
            input_action_space: The env's action space, which is not used.

        Returns:
            A float32 space of the same shape.
        """
        return spaces.Box(0, 1, input_observation_space.shape, np.float32)

    def preprocess(self, observation: Any, episode: Any) -> Any:
        """Convert one observation.

        Args:
            observation: A uint8 observation.
            episode: RLlib's episode, which is not used.

        Returns:
            The observation as float32.
        """
        return observation.astype(np.float32)
