"""Mazes in which search, learned-RL and LLM agents are compared on the same tiers.

Importing this registers the Gymnasium ids. Every other name is imported on first use.
"""

import gymnasium
import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

for _name in ("Easy", "Medium", "Hard", "Maze"):
    gymnasium.register(
        f"gridnav/{_name}-v0",
        entry_point="gridnav.envs.single:MazeEnv",
        vector_entry_point="gridnav.envs.vector:MazeVectorEnv",
        kwargs={} if _name == "Maze" else {"maze_sizes": _name.lower()},
        # The env checks its own order of calls, and the tests run the checker on every id.
        order_enforce=False,
        disable_env_checker=True,
    )
