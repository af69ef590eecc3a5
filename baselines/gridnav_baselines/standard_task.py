"""The task on which trained weights are judged."""

from collections.abc import Mapping
from typing import Any

import gridnav

# What carries over from training. The reward, placement and turn limit never do.
_KEPT = (
    *("maze_sizes", "mazes", "generator", "extra_passage_frac"),
    *("view", "view_radius", "moves", "num_agents", "collisions"),
)


def standard_options(
    trained: Mapping[str, Any], overrides: Mapping[str, Any], *, team: bool
) -> dict[str, Any]:
    """The options of a training env, under the standard rules, with `overrides`."""
    options = {key: trained[key] for key in _KEPT if key in trained}
    if "maze_sizes" in overrides:
        options.pop("mazes", None)
    options |= overrides
    if options.get("mazes"):
        return options
    envs_own = {"maze_sizes": "hard", "num_agents": 4} if team else {"maze_sizes": "3,4,6"}
    return envs_own | options


def standard_tasks(
    trained: Mapping[str, Any], overrides: Mapping[str, Any], episodes: int, *, team: bool
) -> list[gridnav.MazeTask]:
    """One task for each size, or one for the given mazes."""
    options = standard_options(trained, overrides, team=team)
    if options.get("mazes"):
        return [gridnav.MazeTask(episodes=episodes, **options)]
    tiers = gridnav.MazeTask(episodes=1, **options).tier.split(",")
    del options["maze_sizes"]
    return [gridnav.MazeTask(tier, episodes=episodes, **options) for tier in dict.fromkeys(tiers)]
