"""The scores of one agent's episode, for the envs and the runner alike."""

from gridnav.envs.options import EFFICIENCY_WEIGHT, GOAL_WEIGHT
from gridnav.maze.kernel import kernel

SCORES = (
    *("reached_goal", "path_efficiency", "progress_metric", "invalid_move_rate"),
    *("score", "optimal"),
)


@kernel
def scores(
    optimal_steps: int, turns: int, wall_hits: int, first_gap: int, last_gap: int
) -> tuple[float, float, float, float, float, float]:
    """The values of SCORES. The gaps are Manhattan distances to the goal, at the start and end."""
    reached = 1.0 if last_gap == 0 else 0.0
    efficiency = optimal_steps / turns if reached else 0.0
    progress = max(0.0, 1.0 - last_gap / first_gap)
    invalid = wall_hits / turns if turns else 0.0
    return (
        reached,
        efficiency,
        progress,
        invalid,
        GOAL_WEIGHT * reached + EFFICIENCY_WEIGHT * efficiency,
        reached * (turns == optimal_steps),
    )
