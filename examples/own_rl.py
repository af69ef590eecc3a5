"""Your own reward and advantage for RL on a language model.

gridnav train llm --config own_rl.toml
"""

import numpy as np


def shortest(maze, reply, outcome):
    """Only a shortest route earns the whole reward."""
    return 0.5 * outcome["direct"] + 0.5 * outcome["optimal"]


def best_of_group(rewards):
    """Learn only from the best replies to a maze, and only if some were worse."""
    return np.where(rewards == rewards.max(), rewards - rewards.mean(), 0)
