"""POGEMA's PettingZoo env on 13x13 tiles, with the quickest of its collision systems."""

from pogema import GridConfig, pogema_v0
from timing import main, parallel_env_rate


def team() -> float:
    options = {"integration": "PettingZoo", "size": 13, "num_agents": 8, "max_episode_steps": 100}
    return max(
        parallel_env_rate(pogema_v0(GridConfig(**options, collision_system=collisions)))
        for collisions in ("priority", "block_both", "soft")
    )


main(team)
