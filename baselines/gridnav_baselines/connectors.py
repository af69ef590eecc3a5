"""What RLlib's default networks need in order to read our observations."""

from typing import Any

import numpy as np
from gymnasium import spaces
from ray.rllib.connectors.env_to_module.observation_preprocessor import (
    SingleAgentObservationPreprocessor,
)


class FloatObservations(SingleAgentObservationPreprocessor):
    """An env-to-module connector. RLlib's default CNN takes floats, and the envs give bytes."""

    def recompute_output_observation_space(
        self, input_observation_space: Any, input_action_space: Any
    ) -> spaces.Box:
        return spaces.Box(0, 1, input_observation_space.shape, np.float32)

    def preprocess(self, observation: Any, episode: Any) -> Any:
        return observation.astype(np.float32)
