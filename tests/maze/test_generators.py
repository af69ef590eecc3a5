"""The kinds of maze. test_generator.py has sizes, placements, splits and suites."""

import importlib
import pickle
import sys
from collections import Counter

import gymnasium
import numpy as np
import pytest
from scipy import stats

import gridnav
from gridnav import GridnavError, MazeTask, suite
from gridnav.maze.suites import Dealer
from plain_mazes import distances, floor

PERFECT = ["backtracker", "wilson", "prim"]
BUILT_IN = [*PERFECT, "rooms", "scatter"]
SPECKLED, COPIED = "py:user_generators:speckled", "py:user_generators:copied"
EVERY_KIND = [*BUILT_IN[1:], SPECKLED, f"prim,{SPECKLED},rooms"]
SIZES = "1x2,2x1,1x9,7x1,2x2,2x5,3x3,4x4,6x6,4x9,11x5"


def layouts(count, **options):
    return {maze.walls.tobytes() for maze in suite(count, **options)}


def on_cells(tiles):
    return {tile for tile in tiles if tile[0] % 2 and tile[1] % 2}


def drawn_layouts(count, generator, size):
    """A stream's layouts, repeats and all."""
    options = {"maze_sizes": size, "extra_passage_frac": 0, "split": "all", "moves": "cell"}
    envs = gymnasium.make_vec("gridnav/Maze-v0", num_envs=count, generator=generator, **options)
    return Counter(map(bytes, envs.reset(seed=0)[0][..., :4].reshape(count, -1)))


@pytest.mark.parametrize("generator", BUILT_IN)
def test_all_floor_is_connected_inside_a_border_and_the_ends_are_farthest_apart(generator):
    for maze in suite(44, maze_sizes=SIZES, generator=generator, split="all"):
        tiles, (start,), (goal,) = floor(maze), maze.starts, maze.goals
        assert maze.walls[[0, -1]].all() and maze.walls[:, [0, -1]].all()
        assert distances(tiles, start).keys() == tiles
        spots = on_cells(tiles) if maze.has_cells else tiles
        every = [distances(tiles, spot) for spot in spots]
        assert {start, goal} <= spots
        assert distances(tiles, start)[goal] == max(far[spot] for far in every for spot in spots)


@pytest.mark.parametrize("generator", PERFECT)
@pytest.mark.parametrize(("share", "loops"), [(0, 0), (0.15, 4), (1, 25)])
def test_the_lattice_generators_open_extra_passages(generator, share, loops):
    options = {"maze_sizes": "6", "generator": generator, "extra_passage_frac": share}
    for maze in suite(10, split="all", **options):
        assert maze.has_cells
        assert len(floor(maze)) == 36 + 35 + loops


@pytest.mark.parametrize(("size", "trees"), [("2x3", 15), ("3x3", 192)])
def test_wilsons_trees_are_uniform_and_prims_are_not(size, trees):
    wilson, prim = (drawn_layouts(10_000, name, size) for name in ("wilson", "prim"))
    assert len(wilson) == trees  # by Kirchhoff's theorem
    assert stats.chisquare(list(wilson.values())).pvalue > 0.01
    assert stats.chisquare(list(prim.values())).pvalue < 1e-6


def test_prim_has_the_most_dead_ends_and_backtracker_the_fewest():
    def dead_ends(generator):
        (maze,) = suite(1, maze_sizes="64", generator=generator, extra_passage_frac=0)
        return (maze.wall_channels("cell").sum(axis=2) == 3).mean()

    assert list(map(dead_ends, PERFECT)) == pytest.approx([0.10, 0.29, 0.36], abs=0.02)


def test_rooms_are_open_and_none_is_wider_than_four_cells():
    for maze in suite(20, maze_sizes="6,9x14", generator="rooms"):
        windows = np.lib.stride_tricks.sliding_window_view
        assert not windows(maze.walls, (3, 3)).any(axis=(2, 3)).all()
        assert windows(maze.walls, (2, 8)).any(axis=(2, 3)).all()
        assert windows(maze.walls, (8, 2)).any(axis=(2, 3)).all()


def test_scatter_has_a_third_walled_and_no_lattice():
    inside = np.array(
        [maze.walls[1:-1, 1:-1] for maze in suite(400, maze_sizes="6", generator="scatter")]
    )
    assert set(inside.sum(axis=(1, 2))) == {121 // 3}
    for row, col in np.ndindex(2, 2):
        assert inside[:, row::2, col::2].mean() == pytest.approx(1 / 3, abs=0.04)


@pytest.mark.parametrize("generator", BUILT_IN[1:])
def test_long_and_large_mazes_can_be_solved(generator):
    for maze in suite(4, maze_sizes="1x512,512x2,96,3x200", generator=generator, split="all"):
        assert len(maze.route()) >= max(maze.walls.shape) - 3


@pytest.mark.parametrize("generator", BUILT_IN)
def test_the_corner_placements(generator):
    for maze in suite(20, maze_sizes="3x5", generator=generator, placement="corners"):
        assert (maze.starts, maze.goals) == (((1, 1),), ((5, 9),))
    for maze in suite(20, maze_sizes="3x5", generator=generator, placement="corners-reversed"):
        assert (maze.starts, maze.goals) == (((5, 9),), ((1, 1),))


@pytest.mark.parametrize("generator", EVERY_KIND)
@pytest.mark.parametrize("placement", ["farthest", "corners", "corners-reversed", "random"])
def test_search_is_optimal_on_every_kind_and_placement(generator, placement):
    task = MazeTask("4", episodes=15, generator=generator, placement=placement, split="val")
    assert gridnav.evaluate("bfs", task).summary()["optimal"] == 1


@pytest.mark.parametrize("generator", EVERY_KIND)
def test_a_full_team_has_distinct_ends_and_routes(generator):
    env = gridnav.parallel_env(maze_sizes="3x4", num_agents=6, generator=generator)
    for seed in range(10):
        _, infos = env.reset(seed=seed)
        maze = env.maze
        assert len({*maze.starts, *maze.goals}) == 12
        steps = [distances(floor(maze), a)[b] for a, b in zip(maze.starts, maze.goals, strict=True)]
        assert [info["optimal_steps"] for info in infos.values()] == steps


@pytest.mark.parametrize("generator", EVERY_KIND)
@pytest.mark.parametrize("threads", [1, 2])
@pytest.mark.slow
def test_a_vector_env_plays_what_single_envs_play(generator, threads):
    options = {"maze_sizes": "3,4", "generator": generator, "max_turns": 4}
    envs = gymnasium.make_vec("gridnav/Maze-v0", num_envs=3, threads=threads, **options)
    actions = np.random.default_rng(0).integers(0, 4, (20, 3))
    together = np.array([envs.reset(seed=5)[0], *(envs.step(row)[0] for row in actions)])
    for number in range(3):
        env = pickle.loads(pickle.dumps(gymnasium.make("gridnav/Maze-v0", **options)))
        alone, ended = [env.reset(seed=5 + number)[0]], False
        for action in actions[:, number]:
            step = (env.reset()[0], 0, False, False) if ended else env.step(action)
            alone.append(step[0])
            ended = step[2] or step[3]
        assert np.array_equal(together[:, number], alone)


@pytest.mark.parametrize("generator", EVERY_KIND)
def test_an_env_a_suite_and_a_task_have_the_same_maze_and_turn_limit(generator):
    env = gymnasium.make("gridnav/Hard-v0", generator=generator, split="test").unwrapped
    task = MazeTask("hard", episodes=3, seed=3, generator=generator)
    for number, maze in enumerate(suite(3, seed=3, maze_sizes="hard", generator=generator)):
        env.reset(seed=None if number else 3)
        assert env.maze == task.mazes[number] == maze
        assert env.max_turns == task.start(number, [gridnav.make_policy("bfs")]).max_turns == 100


@pytest.mark.parametrize("generator", ["wilson", "prim", COPIED])
def test_cell_moves_play_a_layout_that_has_cells(generator):
    task = MazeTask("3", episodes=5, generator=generator, moves="cell")
    assert gridnav.evaluate("bfs", task).summary()["optimal"] == 1
    env = gymnasium.make("gridnav/Easy-v0", generator=generator, moves="cell")
    assert env.reset()[0].shape == (3, 3, 8)


@pytest.mark.parametrize("generator", ["rooms", "prim,scatter", SPECKLED])
def test_cell_moves_are_refused_where_there_are_no_cells(generator):
    for make in (MazeTask, gridnav.parallel_env):
        with pytest.raises(GridnavError, match=r"no cells.* tile moves"):
            make(generator=generator, moves="cell")


@pytest.mark.parametrize("split", ["train", "val", "test"])
def test_a_layout_has_one_split_whichever_generator_made_it(split):
    options = {"maze_sizes": "easy", "split": split}
    assert layouts(20, generator=COPIED, **options) <= layouts(5000, **options)
    options["extra_passage_frac"] = 0
    trees = layouts(5000, generator="wilson", **options)
    assert layouts(5000, **options) | layouts(5000, generator="prim", **options) <= trees
    options["maze_sizes"] = "2"  # rooms of one cell make a perfect maze
    found = []
    for generator in ("rooms", "wilson"):
        try:
            found.append(layouts(9, generator=generator, **options))
        except GridnavError:
            found.append("an empty split")
    assert found[0] == found[1]


def test_layouts_with_no_cells_have_one_split_too(monkeypatch):
    found = [
        suite(300, maze_sizes="3", generator="scatter", split=split)
        for split in ("train", "val", "test")
    ]
    pool = [maze.walls for mazes in found for maze in mazes]
    monkeypatch.setattr("user_generators.constant", lambda rng, *_: pool[rng.integers(900)])
    taken = layouts(50, maze_sizes="3", generator="py:user_generators:constant", split="val")
    train, val, test = ({maze.walls.tobytes() for maze in mazes} for mazes in found)
    assert taken <= val
    assert not (train & val or train & test or val & test)


def test_several_generators_are_drawn_evenly_and_stored_as_one_string():
    task = MazeTask(episodes=400, generator=[" Wilson", "SCATTER"])
    assert task.describe()["generator"] == "wilson,scatter"
    assert task.mazes == MazeTask(episodes=400, generator="wilson, scatter").mazes
    assert np.mean([maze.has_cells for maze in task.mazes]) == pytest.approx(0.5, abs=0.07)


def test_a_users_generator_comes_from_the_working_folder_and_an_edit_shows(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    descriptions = []
    for share in ("0.2", "0.2  # a comment", "0.25"):
        (tmp_path / "my_walls.py").write_text(
            f"def make(rng, r, c):\n    return rng.random((2 * r + 1, 2 * c + 1)) < {share}\n"
        )
        importlib.invalidate_caches()
        descriptions.append(MazeTask(episodes=1, generator="py:my_walls.py:make").describe())
        del sys.modules["my_walls"]
    assert descriptions[0]["generator"] == "py:my_walls:make"
    assert descriptions[0] == descriptions[1] != descriptions[2]


def test_a_generator_with_one_layout_fills_one_split():
    def outcome(split):
        try:
            return len(
                layouts(9, maze_sizes="3", generator="py:user_generators:constant", split=split)
            )
        except GridnavError as error:
            return str(error).partition(": ")[2]

    empty = (
        "py:user_generators:constant has too few layouts; have it draw more of them from its rng, "
        'or use split="all"'
    )
    assert Counter(map(outcome, ("train", "val", "test", "all"))) == {1: 2, empty: 2}


@pytest.mark.parametrize(
    ("function", "message"),
    [
        ("in_cells", r"returned the shape \(6, 6\), not \(13, 13\)"),
        ("forgetful", "returned None; a generator is"),
        ("pictured", "True or 1 on walls"),
        ("ragged", r"returned \[\[1, 1\], \[1\]\]"),
        ("grey", "a tile of 255"),
        ("solid", "no route"),
        ("shut", "no route"),
        ("raising", r"raising\(rng, 6, 6\) failed: ZeroDivisionError"),
        ("unseeded", "different mazes for the same seed"),
        ("NOT_A_FUNCTION", "is not a function"),
        ("missing", "has no attribute 'missing'"),
    ],
)
def test_a_faulty_generator_is_refused_before_play(function, message):
    for make in (MazeTask, gridnav.parallel_env):
        with pytest.raises(GridnavError, match=message):
            make(generator=f"py:user_generators:{function}")


@pytest.mark.parametrize(
    ("generator", "message"),
    [
        ("wilsons", "did you mean 'wilson'"),
        ("prim,", "unknown generator ''"),
        ([], "unknown generator"),
        (len, "py:module:function"),
        ("py:walls", "name your own generator as py:module:function"),
    ],
)
def test_a_bad_name_is_refused(generator, message):
    with pytest.raises(GridnavError, match=message):
        suite(1, generator=generator)


@pytest.mark.parametrize(("size", "loops", "mazes"), [("1x512", 0, 2), ("40", 1, 4)])
def test_a_size_with_one_layout_runs_out_after_few_draws(monkeypatch, size, loops, mazes):
    draws, draw = [], Dealer.draw
    monkeypatch.setattr(Dealer, "draw", lambda *given: draws.append(1) or draw(*given))
    options = {"generator": "wilson", "extra_passage_frac": loops, "split": "all"}
    assert len(gridnav.suite(200, maze_sizes=size, **options)) == mazes
    assert len(draws) < 200
