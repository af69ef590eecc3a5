import copy
import pickle
import random

import gymnasium
import numpy as np
import pytest
from gymnasium.utils.env_checker import check_env

import gridnav
from gridnav import Channel, GridnavError
from plain_mazes import DOWN, HOOK, LEFT, RIGHT, STEPS, UP, distances, drawn, floor, where

IDS = [name for name in gymnasium.registry if name.startswith("gridnav/")]
ROUTE = [RIGHT, RIGHT, DOWN, DOWN, LEFT, LEFT]


def hook(**options):
    env = gymnasium.make("gridnav/Maze-v0", mazes=[drawn(HOOK)], **options)
    env.reset(seed=0)
    return env


def test_the_ids():
    assert IDS == ["gridnav/Easy-v0", "gridnav/Medium-v0", "gridnav/Hard-v0", "gridnav/Maze-v0"]
    shapes = [gymnasium.make(name).observation_space.shape for name in IDS]
    assert shapes == [(7, 7, 8), (9, 9, 8), (13, 13, 8), (13, 13, 8)]


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("moves", ["tile", "cell"])
@pytest.mark.parametrize("view", ["full", "local"])
@pytest.mark.parametrize("name", IDS)
def test_gymnasiums_checker(name, view, moves):
    check_env(gymnasium.make(name, view=view, moves=moves).unwrapped)


@pytest.mark.parametrize("moves", ["tile", "cell"])
def test_random_play_follows_the_rules_in_plain_python(moves):
    env, stream = (
        gymnasium.make("gridnav/Maze-v0", moves=moves, maze_sizes="2x3,3,4"),
        random.Random(0),
    )
    stride, outcomes = 1 if moves == "tile" else 2, set()
    for seed in range(40):
        observation, info = env.reset(seed=seed)
        maze = env.unwrapped.maze
        tiles, (here,), (goal,) = floor(maze), maze.starts, maze.goals
        optimal, turns, hits, rewards = distances(tiles, here)[goal] // stride, 0, 0, 0
        while here != goal and turns < 100:
            is_open = [(here[0] + down, here[1] + right) in tiles for down, right in STEPS]
            assert info["action_mask"].tolist() == is_open
            action = stream.randrange(4)
            if is_open[action]:
                here = here[0] + stride * STEPS[action][0], here[1] + stride * STEPS[action][1]
            turns, hits = turns + 1, hits + (not is_open[action])
            observation, reward, terminated, truncated, info = env.step(action)
            rewards += reward
            assert where(observation) == (here[0] // stride, here[1] // stride)
            assert (terminated, truncated) == (here == goal, here != goal and turns == 100)
        gaps = [abs(y - goal[0]) + abs(x - goal[1]) for y, x in (maze.starts[0], here)]
        del info["action_mask"]
        assert info == pytest.approx(
            {
                "optimal_steps": optimal,
                "reached_goal": terminated * 1.0,
                "path_efficiency": terminated * optimal / turns,
                "progress_metric": max(0, 1 - gaps[1] / gaps[0]),
                "invalid_move_rate": hits / turns,
                "score": terminated * (1 + 0.5 * optimal / turns),
                "optimal": (terminated and turns == optimal) * 1.0,
            }
        )
        assert rewards == pytest.approx(info["score"])
        outcomes.add(terminated)
    assert outcomes == {True, False}


def test_the_tensor():
    env = hook()
    observation = env.step(RIGHT)[0]
    assert observation[1, 2].tolist() == [1, 1, 0, 0, 1, 0, 0, 1]
    assert observation[0, 0].tolist() == [1, 1, 1, 1, 0, 0, 0, 1]
    assert (where(observation, Channel.START), where(observation, Channel.GOAL)) == ((1, 1), (3, 1))


def test_padding_is_wall_that_is_not_visible():
    env = gymnasium.make("gridnav/Hard-v0", view="local", view_radius=20)
    env.reset(seed=0)
    observation, _ = env.reset(options={"maze": drawn(HOOK)})
    padding = np.ones((13, 13), bool)
    padding[:5, :5] = False
    assert (observation[padding] == [1, 1, 1, 1, 0, 0, 0, 0]).all()
    assert observation[:5, :5, Channel.VISIBLE].all()


@pytest.mark.parametrize("radius", [0, 1, 3])
def test_the_local_view_is_a_square_of_the_full_view(radius):
    full = gymnasium.make("gridnav/Hard-v0")
    local = gymnasium.make("gridnav/Hard-v0", view="local", view_radius=radius)
    for seed in range(20):
        expected, seen = full.reset(seed=seed)[0], local.reset(seed=seed)[0]
        here = where(expected)
        for y, x in np.ndindex(13, 13):
            if max(abs(y - here[0]), abs(x - here[1])) > radius:
                expected[y, x, [0, 1, 2, 3, Channel.VISIBLE]] = 0
        assert (seen == expected).all()


def test_the_goal_terminates_on_the_last_turn_too():
    env = hook(max_turns=6)
    assert [env.step(action)[1:4] for action in ROUTE][-1] == (1.5, True, False)
    env = hook(max_turns=5)
    assert [env.step(action)[1:4] for action in ROUTE[:5]][-1] == (0, False, True)


@pytest.mark.parametrize(
    ("reward", "expected"),
    [
        ("penalties", [-0.51, -0.01, -0.01, *[-0.01] * 5, 0.99]),
        ("shaped", [-0.11, 0.09, -0.11, *[0.09] * 5, 1.09]),
        ({"goal": 2, "wall_penalty": 1}, [-1, *[0] * 7, 2 + 0.5 * 6 / 9]),
    ],
)
def test_training_rewards(reward, expected):
    env = hook(reward=reward)
    assert [env.step(action)[1] for action in [UP, RIGHT, LEFT, *ROUTE]] == pytest.approx(expected)


def test_extra_actions_lose_a_turn_hit_a_wall_or_give_up():
    env = hook(extra_actions=True)
    *_, (observation, reward, terminated, _, info) = (env.step(action) for action in (4, 5, 6))
    assert (where(observation), reward, terminated) == ((1, 1), 0, True)
    assert (info["invalid_move_rate"], info["score"]) == (0.5, 0)


def test_what_a_step_returned_is_never_overwritten():
    env = hook()
    results = [(result, copy.deepcopy(result)) for result in map(env.step, ROUTE)]
    env.reset()
    np.testing.assert_equal(*zip(*results, strict=True))


def test_envs_play_train_by_default_and_differ_without_a_seed():
    train = set(gridnav.suite(5000, maze_sizes="easy", split="train"))
    firsts = set()
    for _ in range(20):
        env = gymnasium.make("gridnav/Easy-v0")
        env.reset()
        firsts.add(env.unwrapped.maze)
    assert len(firsts) > 5
    assert firsts <= train


@pytest.mark.parametrize("clone", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_plays_on_by_itself(clone):
    env = hook()
    twin = clone(env)
    assert [twin.step(action)[1] for action in ROUTE][-1] == 1.5
    assert where(env.step(UP)[0]) == (1, 1)


def test_render_modes(capsys):
    assert hook(render_mode="ansi").render() == HOOK.strip().replace("S", "@")
    env = hook(render_mode="rgb_array")
    before = env.render()
    env.step(RIGHT)
    assert (before.shape, before.dtype) == ((120, 120, 3), np.uint8)
    assert (env.render() != before).any()
    hook(render_mode="human").step(RIGHT)
    assert "#S@.#" in capsys.readouterr().out


@pytest.mark.parametrize("action", [-1, 4, 1.0, "UP", None, np.array([1, 2])])
def test_an_action_outside_the_space_raises_and_costs_nothing(action):
    env = hook()
    with pytest.raises(GridnavError, match=r"one of 0 \(UP\), 1 \(DOWN\)"):
        env.step(action)
    assert [env.step(np.int32(move))[1] for move in ROUTE][-1] == 1.5


def test_a_step_before_the_start_or_after_the_end_raises():
    with pytest.raises(gymnasium.error.ResetNeeded):
        gymnasium.make("gridnav/Easy-v0").step(0)
    env = hook(max_turns=1)
    env.step(UP)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(UP)


def test_words_are_taken_in_any_case():
    assert hook(view="LOCAL", moves=" Cell").unwrapped.setting.view == "local"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"view": "top"}, "'full' or 'local'"),
        ({"max_turns": 0}, "max_turns"),
        ({"reward": "shape"}, "did you mean 'shaped'"),
        ({"reward": {"shapping": 1}}, "did you mean 'shaping'"),
        ({"num_agents": 2}, "use gridnav.parallel_env"),
        ({"mazes": [drawn("S.G")], "moves": "cell"}, "maze 1: cell moves need"),
        ({"mazes": [3]}, "mazes"),
    ],
)
def test_bad_options_are_refused(options, message):
    with pytest.raises(GridnavError, match=message):
        gymnasium.make("gridnav/Maze-v0", **options)


@pytest.mark.parametrize(
    ("maze", "message"),
    [
        (drawn("S#G"), "can't be reached"),
        (drawn("S.......G"), "make the env with mazes="),
        (drawn("SSGG"), "for 2 agents"),
        ("S.G", "must be a gridnav.Maze"),
    ],
)
def test_a_maze_that_cant_be_played_is_refused(maze, message):
    env = gymnasium.make("gridnav/Easy-v0")
    env.reset(seed=0)
    with pytest.raises(GridnavError, match=message):
        env.reset(options={"maze": maze})
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(UP)
