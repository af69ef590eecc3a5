import numpy as np
import pytest

import gridnav
from gridnav import Maze, MazeTask, evaluate
from plain_mazes import HOOK, distances, drawn, floor


def choices(agent, maze, **options):
    return evaluate(agent, MazeTask(mazes=[maze], **options)).records[0].seats[0].choices


@pytest.mark.parametrize("moves", ["tile", "cell"])
@pytest.mark.parametrize("tier", ["easy", "medium", "hard"])
@pytest.mark.parametrize("agent", ["bfs", "astar"])
def test_planners_are_optimal_in_the_full_view(agent, tier, moves):
    row = evaluate(agent, MazeTask(tier, episodes=50, moves=moves)).summary()
    assert (row["reached_goal"], row["path_efficiency"], row["score"]) == (1, 1, 1.5)


@pytest.mark.parametrize("view", ["full", "local"])
@pytest.mark.parametrize("agent", ["bfs", "astar", "dfs", "cooperative"])
def test_search_solves_open_grids_with_no_border(agent, view):
    mazes = []
    for walls in np.random.default_rng(0).random((60, 6, 9)) < 0.25:
        walls[0, 0] = walls[5, 8] = False
        maze = Maze(walls, [(0, 0)], [(5, 8)])
        mazes += [maze] * ((5, 8) in distances(floor(maze), (0, 0)))
    row = evaluate(agent, MazeTask(mazes=mazes, view=view, max_turns=500)).summary()
    assert row["episodes"] > 20
    assert (row["reached_goal"], row["invalid_move_rate"]) == (1, 0)
    assert (row["path_efficiency"] == 1) == (view == "full" and agent != "dfs")


@pytest.mark.parametrize("options", [{}, {"moves": "cell"}, {"view_radius": 2}])
@pytest.mark.parametrize("agent", ["bfs", "astar", "dfs"])
def test_search_learns_the_walls_in_the_local_view(agent, options):
    task = MazeTask("hard", episodes=30, split="val", view="local", max_turns=400, **options)
    row = evaluate(agent, task).summary()
    assert (row["reached_goal"], row["invalid_move_rate"]) == (1, 0)
    assert 0.6 < row["path_efficiency"] < 1


def test_dfs_backtracks_out_of_a_dead_end():
    played = choices("dfs", drawn("..... .###. S.#G. .####"), view="local")
    assert played[:2] == ["RIGHT", "LEFT"]
    assert played[-1] == "LEFT"


def test_the_wall_follower_keeps_its_right_hand_on_the_wall():
    assert choices("wall-follower", drawn("S.G #.#")) == ["RIGHT", "DOWN", "UP", "RIGHT"]


def test_the_wall_follower_solves_every_maze_without_loops():
    task = MazeTask("hard", episodes=40, extra_passage_frac=0, max_turns=140)
    assert evaluate("wall-follower", task).summary()["reached_goal"] == 1


def test_random_takes_every_move_alike_walls_and_all():
    row = evaluate("random", MazeTask("hard", episodes=60)).summary()
    assert row["invalid_move_rate"] == pytest.approx(0.55, abs=0.08)


def test_each_reflex_beats_the_one_before():
    task = MazeTask("easy", split="val", max_turns=40)
    rows = [
        evaluate(agent, task).summary()
        for agent in ("random-open", "no-turning-back", "least-visited")
    ]
    assert [row["invalid_move_rate"] for row in rows] == [0, 0, 0]
    assert rows[0]["reached_goal"] < rows[1]["reached_goal"] < rows[2]["reached_goal"]


def test_no_turning_back_runs_down_a_corridor():
    assert len(choices("no-turning-back", drawn(HOOK))) == 6


@pytest.mark.parametrize("moves", ["tile", "cell"])
def test_a_wall_map_never_holds_a_wall_that_is_not_there(moves):
    env = gridnav.parallel_env(num_agents=1, view="local", moves=moves)
    observation = env.reset(seed=0)[0]["agent_0"]
    known, truth = gridnav.WallMap(observation.shape, moves), env.maze.wall_channels(moves)
    for action in env.maze.route(moves):
        assert known.update(observation)
        assert not known.update(observation)
        observation = env.step({"agent_0": action})[0]["agent_0"]
    seen = known.tensor[..., gridnav.Channel.VISIBLE] == 1
    assert (known.tensor[..., :4] <= truth).all()
    assert (known.tensor[seen, :4] == truth[seen]).all()
