import gymnasium
import numpy as np

from plain_mazes import DOWN, HOOK, LEFT, RIGHT, UP, drawn

ROUTE = [RIGHT, RIGHT, DOWN, DOWN, LEFT, LEFT]


def test_optimal_needs_the_goal_in_exactly_the_optimal_turns():
    plays = [[*ROUTE, UP], [UP, *ROUTE], [*ROUTE[:5], UP, UP]]
    envs = gymnasium.make_vec("gridnav/Maze-v0", num_envs=3, mazes=[drawn(HOOK)], max_turns=7)
    envs.reset()
    scores = {}
    for actions in np.transpose(plays):
        info = envs.step(actions)[-1]
        for game in np.flatnonzero(info.get("_optimal", [])):
            scores[game] = info["reached_goal"][game], info["optimal"][game]
    assert scores == {0: (1, 1), 1: (1, 0), 2: (0, 0)}
