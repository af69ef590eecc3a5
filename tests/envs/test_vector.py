import copy

import gymnasium
import numpy as np
import pytest

import gridnav
from gridnav import GridnavError


def make(num_envs=4, **options):
    return gymnasium.make_vec("gridnav/Maze-v0", num_envs=num_envs, **options)


def play(envs, steps, seed=5):
    yield envs.reset(seed=seed)
    yield from map(envs.step, np.random.default_rng(0).integers(0, 4, (steps, envs.num_envs)))


@pytest.mark.parametrize(
    "options",
    [
        {"maze_sizes": "2x3,3,4", "placement": "random", "max_turns": 25},
        {"maze_sizes": "2x3,3", "moves": "cell", "reward": "shaped", "max_turns": 15},
        {"maze_sizes": "2x3,4", "view": "local", "view_radius": 1, "placement": "random"},
        {"mazes": gridnav.suite(5, maze_sizes="2,2x3", split="all"), "max_turns": 25},
    ],
)
def test_it_agrees_step_for_step_with_single_envs(options):
    ours, singles = make(7, **options), make(7, vectorization_mode="sync", **options)
    assert type(ours).__name__ == "MazeVectorEnv"
    assert ours.observation_space == singles.observation_space
    assert ours.action_space == singles.action_space
    results = list(play(ours, 300))
    np.testing.assert_equal(results, list(play(singles, 300)))
    assert np.any([result[2] for result in results[1:]])
    assert np.any([result[3] for result in results[1:]])


@pytest.mark.slow
def test_threads_change_no_result():
    one, two = (make(33, threads=threads, max_turns=9) for threads in (1, 2))
    np.testing.assert_equal(list(play(two, 40)), list(play(one, 40)))


@pytest.mark.parametrize("threads", [1, 2])
def test_what_a_step_returned_is_never_overwritten(threads):
    envs = make(threads=threads, max_turns=4, reward="shaped")
    results = [(result, copy.deepcopy(result)) for result in play(envs, 12)]
    np.testing.assert_equal(*zip(*results, strict=True))


def test_a_masked_reset_leaves_the_other_envs_alone():
    envs = make()
    before, _ = envs.reset(seed=list(np.arange(4)))
    after, _ = envs.reset(options={"reset_mask": np.array([False, True, False, False])})
    assert (before != after).any(axis=(1, 2, 3)).tolist() == [False, True, False, False]


def test_it_renders_every_env():
    envs, single = make(render_mode="ansi"), gymnasium.make("gridnav/Maze-v0", render_mode="ansi")
    envs.reset(seed=10)
    single.reset(seed=13)
    assert envs.render()[3] == single.render()


@pytest.mark.parametrize("actions", [[0, 0, 0, 4], [0, -1, 0, 0], [0, 0, 0], [0.0] * 4, 1])
def test_bad_actions_raise(actions):
    envs = make()
    envs.reset(seed=0)
    with pytest.raises(GridnavError, match="4 integers from 0 to 3"):
        envs.step(actions)


def test_a_step_before_the_start_raises():
    with pytest.raises(gymnasium.error.ResetNeeded):
        make().step([0] * 4)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"num_envs": 0}, "num_envs is 1 to"),
        ({"num_envs": 10**9}, "num_envs is 1 to"),
        ({"max_episode_steps": 0}, "max_episode_steps is 1 or more"),
        ({"threads": 0}, "threads is 1 to"),
        ({"num_envs": 1024, "maze_sizes": "512"}, "observations would pass"),
    ],
)
def test_limits(options, message):
    with pytest.raises(GridnavError, match=message):
        make(**options)


@pytest.mark.parametrize("limits", [(3, None), (3, 2), (2, 3), (-1, 3)])
def test_max_episode_steps_is_gymnasiums_time_limit(limits):
    options = dict(zip(("max_episode_steps", "max_turns"), limits, strict=True))
    options |= {"maze_sizes": "1x2", "split": "all"}
    ours, singles = (
        [result[:4] for result in list(play(make(vectorization_mode=mode, **options), 200))[1:]]
        for mode in ("vector_entry_point", "sync")
    )
    np.testing.assert_equal(ours, singles)
    assert np.any([result[2] for result in ours])
    assert np.any([result[3] for result in ours])


@pytest.mark.parametrize("new", [make, lambda: gymnasium.make("gridnav/Hard-v0")])
def test_np_random_decides_the_mazes(new):
    def mazes(generator=None, seed=None):
        env = new()
        if generator:
            env.np_random = np.random.default_rng(generator)
        return [env.reset(seed=seed)[0].tobytes(), env.reset()[0].tobytes()], env.np_random_seed

    assert mazes(1) == mazes(1) != mazes(2)
    unseeded, seed = mazes()
    assert mazes(seed=seed)[0] == unseeded != mazes()[0]
    assert unseeded[0] != unseeded[1]


def test_a_list_of_seeds_lasts_past_the_next_reset():
    one, two = make(), make()
    one.reset(seed=[3, 4, 5, 6])
    two.reset(seed=3)
    two.np_random.random()
    np.testing.assert_equal(one.reset(), two.reset())


@pytest.mark.parametrize("moves", ["tile", "cell"])
def test_all_frames_of_an_env_have_one_size(moves):
    options = {"maze_sizes": "3,2x5,6x4", "moves": moves, "render_mode": "rgb_array"}
    envs, frames = make(12, **options), []
    envs.reset(seed=0)
    for env in (gymnasium.make("gridnav/Maze-v0", **options), gridnav.parallel_env(**options)):
        for seed in range(12):
            env.reset(seed=seed)
            frames.append(env.render())
    assert {frame.shape for frame in [*frames, *envs.render()]} == {(13 * 24, 11 * 24, 3)}


@pytest.mark.parametrize(
    "options",
    [
        {"maze_sizes": "2x3,3,4", "placement": "random"},
        {"maze_sizes": "2x3,3", "moves": "cell"},
        {"maze_sizes": "2x3,4", "view": "local", "view_radius": 1},
        {"mazes": gridnav.suite(5, maze_sizes="2,2x3", split="all")},
        {"maze_sizes": "3", "envs_per_maze": 2},
    ],
)
def test_observations_that_are_not_copied_are_the_same(options):
    fresh, kept = (make(7, copy=one, max_turns=9, **options) for one in (True, False))
    for expected, found in zip(play(fresh, 60), play(kept, 60), strict=True):
        np.testing.assert_equal(found, expected)
    some = {"reset_mask": np.arange(7) % 3 == 0}
    np.testing.assert_equal(kept.reset(options=some), fresh.reset(options=some))
    assert np.shares_memory(kept.step(np.zeros(7, int))[0], found[0])
    with pytest.raises(ValueError, match="read-only"):
        found[0][0] = 0
    kept, fresh = copy.deepcopy((kept, fresh))
    fresh.step(np.zeros(7, int))
    np.testing.assert_equal(kept.step(np.ones(7, int)), fresh.step(np.ones(7, int)))


SCENERY = [*range(4), gridnav.Channel.GOAL]


@pytest.mark.parametrize("moves", ["tile", "cell"])
def test_envs_that_share_a_maze_play_it_from_every_start(moves):
    envs = make(7, envs_per_maze=4, maze_sizes="easy", moves=moves, max_turns=1)
    steps = list(play(envs, 200))
    first = steps[0][0]
    assert [len({one[..., SCENERY].tobytes() for one in part}) for part in (first[:4], first)] == [
        *(1, 2)
    ]
    starts = np.zeros(first.shape[1:3], bool)
    for observations, *_, info in steps[::2]:  # every other step is an autoreset
        np.testing.assert_array_equal(observations[..., SCENERY], first[..., SCENERY])
        starts |= observations[:4, ..., gridnav.Channel.AGENT].any(0)
        if moves == "tile":
            start, goal = (
                tuple(np.argwhere(observations[6, ..., channel])[0])
                for channel in (gridnav.Channel.START, gridnav.Channel.GOAL)
            )
            maze = gridnav.Maze(observations[6, ..., :4].all(2), [start], [goal])
            assert info["optimal_steps"][6] == len(maze.route())
    floor = ~first[0, ..., :4].all(2)
    np.testing.assert_array_equal(starts, floor & ~first[0, ..., gridnav.Channel.GOAL].astype(bool))
    np.testing.assert_equal(list(play(envs, 200)), steps)


def test_only_a_whole_reset_gives_envs_that_share_new_mazes():
    envs = make(4, envs_per_maze=2, maze_sizes="hard", render_mode="ansi")
    some = {"reset_mask": np.array([True, False, False, True])}
    with pytest.raises(GridnavError, match="mazes of an earlier reset"):
        envs.reset(options=some)
    first, _ = envs.reset(seed=0)
    again, _ = envs.reset(options=some)
    assert [(one == other).all() for one, other in zip(first, again, strict=True)] == [0, 1, 1, 0]
    np.testing.assert_array_equal(again[..., SCENERY], first[..., SCENERY])
    for picture, seen in zip(envs.render(), again, strict=True):
        tiles = np.array([list(row) for row in picture.split("\n")])
        np.testing.assert_array_equal(tiles == "#", seen[..., :4].all(2))
        assert "S" not in picture
    assert (envs.reset()[0][..., SCENERY] != first[..., SCENERY]).any()
    with pytest.raises(GridnavError, match="takes no seed"):
        envs.reset(seed=1, options=some)
    with pytest.raises(GridnavError, match="one thread"):
        make(envs_per_maze=2, threads=2)
