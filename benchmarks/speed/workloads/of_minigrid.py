"""Minigrid's FourRooms, without Gymnasium's checking wrappers."""

import gymnasium
from timing import main, single_env_rate


def single() -> float:
    # Only its first three actions turn or move.
    return single_env_rate(gymnasium.make("minigrid:MiniGrid-FourRooms-v0").unwrapped, 3)


main(single)
