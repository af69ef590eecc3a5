"""Padding for networks that read one shape."""

from typing import Any

import numpy as np
from numpy.typing import NDArray


def pad(observation: NDArray[Any], shape: tuple[int, ...]) -> NDArray[Any]:
    """The observation as an env of mixed sizes gives it: unseen wall below and to the right."""
    height, width, channels = observation.shape
    padded = np.zeros((shape[0], shape[1], channels), np.uint8)
    padded[..., :4] = 1
    padded[:height, :width] = observation
    return padded
