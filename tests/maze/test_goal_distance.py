"""The option `goal_distance`, in suites and envs."""

import hashlib
import pickle
from collections import Counter

import gymnasium
import numpy as np
import pytest

import gridnav
from gridnav import GridnavError, suite
from plain_mazes import HOOK, distances, drawn, floor, where

OWN = "py:plain_mazes:pillars"


def length(maze):
    return distances(floor(maze), maze.starts[0])[maze.goals[0]]


@pytest.mark.parametrize(
    ("generator", "distance"),
    [("backtracker", 2), ("backtracker", 40), ("wilson,prim", 20), ("rooms,scatter", 9), (OWN, 7)],
)
def test_a_fixed_distance_is_exact(generator, distance):
    mazes = suite(60, maze_sizes="hard", generator=generator, goal_distance=distance)
    assert Counter(map(length, mazes)) == {distance: 60}


def test_a_range_is_drawn_evenly_from_starts_anywhere():
    mazes = suite(2000, maze_sizes="hard", goal_distance=(3, 12))
    counts = Counter(map(length, mazes))
    assert sorted(counts) == [4, 6, 8, 10, 12]
    assert all(340 < count < 460 for count in counts.values())
    assert len({maze.starts for maze in mazes}) == len({maze.goals for maze in mazes}) == 36


def test_a_layout_draws_from_the_part_of_the_range_that_it_has():
    env = gridnav.MazeEnv(maze_sizes="1x4", split="all", goal_distance="2-1000")
    counts = Counter(env.reset(seed=seed)[1]["optimal_steps"] for seed in range(600))
    assert sorted(counts) == [2, 4, 6]
    assert min(counts.values()) > 160


def test_the_layouts_keep_their_split():
    options = {"maze_sizes": "easy", "extra_passage_frac": 0, "generator": "wilson"}
    train, test = (
        {maze.walls.tobytes() for maze in suite(300, split=split, goal_distance=12, **options)}
        for split in ("train", "test")
    )
    assert train
    assert not train & test


def test_the_mazes_are_frozen_however_the_range_is_written():
    for span in ((2, 32), [2, 32], "2-32", " 2 - 32", np.array([2, 32])):
        pictures = "".join(map(str, suite(60, generator="backtracker,rooms", goal_distance=span)))
        assert hashlib.sha256(pictures.encode()).hexdigest()[:16] == "d4745e7216a203b4"


@pytest.mark.parametrize("generator", ["backtracker", OWN])
def test_a_curriculum_changes_later_episodes_only(generator):
    options = {"maze_sizes": "hard", "generator": generator, "goal_distance": 4, "max_turns": 2}
    envs = gymnasium.make_vec("gridnav/Maze-v0", 8, render_mode="ansi", **options)
    assert set(envs.reset(seed=0)[1]["optimal_steps"]) == {4}
    shown = envs.render()
    envs.set_goal_distance(6)
    envs.set_goal_distance(10)
    assert envs.render() == shown
    seen = [set(envs.step(np.zeros(8, int))[4]["optimal_steps"]) for _ in range(3)]
    assert seen == [{4}, {4}, {10}]


def test_the_maze_in_play_is_known_through_changes_and_pickling():
    env = gridnav.MazeEnv(maze_sizes="hard")
    plain = env.reset(seed=3)[0]
    for distance in (2, 14, (2, 30), None):
        before = env.maze
        env.set_goal_distance(distance)
        env = pickle.loads(pickle.dumps(env))
        assert env.maze == before
        seen, info = env.reset(seed=3)
        assert env.maze.goals == (where(seen, gridnav.Channel.GOAL),)
        assert length(env.maze) == info["optimal_steps"]
    assert (seen == plain).all()


def test_a_refused_change_leaves_the_env_as_it_was():
    env = gridnav.MazeEnv(maze_sizes="easy", moves="cell", goal_distance=4)
    with pytest.raises(GridnavError, match="shortest route of 100 tiles"):
        env.set_goal_distance(100)
    assert env.reset()[1]["optimal_steps"] == 2
    with pytest.raises(GridnavError, match="given mazes keep their goals"):
        gridnav.MazeEnv(mazes=[drawn(HOOK)]).set_goal_distance(4)


def test_a_run_is_stored_with_its_distance_and_resumed_only_with_it(tmp_path):
    def play(distance):
        task = gridnav.MazeTask("hard", episodes=3, goal_distance=distance)
        return gridnav.evaluate("bfs", task, out=tmp_path)

    assert play((4, 8)).summary() == play("4-8").summary()
    with pytest.raises(GridnavError, match="goal_distance"):
        play(6)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        *(({"goal_distance": bad}, "rising range") for bad in (0, -2, 4.5, (8, 2), [2, 4, 6], "")),
        ({"goal_distance": 7}, "use 6 or 8, not 7"),
        ({"goal_distance": 30, "maze_sizes": "hard,easy"}, "3x3 mazes have a shortest route of 30"),
        ({"goal_distance": (66, 70), "maze_sizes": "hard"}, "shortest route of 66"),
        ({"goal_distance": 60, "maze_sizes": "4", "generator": OWN}, "shortest route of 60"),
        ({"goal_distance": 4, "placement": "farthest"}, "leave out the placement"),
        ({"goal_distance": 4, "num_agents": 2}, "for one agent, not for 2"),
    ],
)
def test_a_distance_that_cannot_apply_is_refused(options, message):
    with pytest.raises(GridnavError, match=message):
        suite(1, **options)
