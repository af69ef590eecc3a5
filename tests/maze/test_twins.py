"""Twins, held to their definition by a plain BFS."""

import hashlib
import itertools
from collections import Counter

import numpy as np
import pytest

from gridnav import GridnavError, suite, twins
from gridnav.maze.twins import default_depths
from plain_mazes import STEPS, distances, floor

SUITES = [
    ("medium", 3, "backtracker"),
    *(("hard", depth, "backtracker") for depth in (3, 5, 7, 15)),
    ("5x9", 5, "prim"),
    ("9x3", 3, "wilson"),
    ("8", 15, "wilson,backtracker"),
    ("16", 31, "backtracker"),
    ("16", 63, "backtracker"),
]


@pytest.mark.parametrize(("tier", "depth", "generator"), SUITES)
def test_each_pair_meets_the_definition(tier, depth, generator):
    pairs = twins(24, depth=depth, tier=tier, generator=generator, seed=depth, split="val")
    assert len(pairs) == 24
    for pair in pairs:
        first, second = pair.mazes
        (start,), (goal,) = first.starts, first.goals
        assert (second.starts, second.goals) == ((start,), (goal,))
        assert floor(second) - floor(first) == {pair.walls[0]}
        assert floor(first) - floor(second) == {pair.walls[1]}
        whole = floor(first) | floor(second)
        from_start, from_goal = distances(whole, start), distances(whole, goal)
        assert pair.depth == depth <= min(from_goal[wall] for wall in pair.walls)
        assert {tile for tile, steps in from_start.items() if steps == depth} == set(pair.walls)
        assert pair.moves[0] != pair.moves[1]
        for maze, right in zip(pair.mazes, pair.moves, strict=True):
            tiles, cells = floor(maze), np.prod(maze.shape("cell"))
            assert len(tiles) == len(distances(tiles, start)) == 2 * cells - 1  # a tree
            onward = distances(tiles - {start}, goal)
            beside = [(start[0] + down, start[1] + across) for down, across in STEPS]
            assert [move for move in range(4) if beside[move] in onward] == [right]
            assert maze.route("tile")[0] == maze.route("cell")[0] == right


@pytest.mark.parametrize("split", ["train", "val", "test"])
def test_both_layouts_are_in_the_split(split):
    options = {"maze_sizes": "3x4", "extra_passage_frac": 0, "placement": "corners"}
    every = {
        maze.walls.tobytes() for maze in suite(3000, generator="wilson", split=split, **options)
    }
    for pair in twins(10, depth=3, tier="3x4", split=split):
        assert {maze.walls.tobytes() for maze in pair.mazes} <= every


def test_no_layout_comes_twice_and_a_small_size_runs_out():
    pairs = twins(500, depth=3, tier="easy", split="all")
    assert 20 < len(pairs) <= 192 // 2
    assert len({maze.walls.tobytes() for pair in pairs for maze in pair.mazes}) == 2 * len(pairs)


def test_a_smaller_suite_is_a_prefix_and_another_seed_is_another_suite():
    pairs = twins(50, depth=7)
    assert twins(13, depth=7) == pairs[:13]
    assert not set(pairs) & set(twins(50, depth=7, seed=43))


@pytest.mark.parametrize("seed", range(3))
def test_the_right_moves_are_balanced_in_every_prefix(seed):
    moves = [pair.moves for pair in twins(60, depth=7, seed=seed)]
    for length in range(1, 61):
        firsts, seconds = zip(*moves[:length], strict=True)
        for part in (firsts, seconds, firsts + seconds):
            assert np.ptp(np.bincount(part, minlength=4)) <= 1
    assert Counter(moves) == dict.fromkeys(itertools.permutations(range(4), 2), 5)


@pytest.mark.parametrize("depth", [7, 15])
def test_the_side_on_which_the_moved_wall_lies_says_nothing(depth):
    def points_to_the_wrong_move(pair):
        wrong_way = np.subtract(STEPS[pair.moves[1]], STEPS[pair.moves[0]])
        return np.sign(np.subtract(*pair.walls) @ wrong_way)

    signs = [points_to_the_wrong_move(pair) for pair in twins(50, depth=depth)]
    assert Counter(signs) == {1: 25, -1: 25}
    assert np.abs(np.cumsum(signs)).max() == 1


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"depth": 3}, "6b2554d6a77dd8f4"),
        ({"depth": 7}, "4f6023801994a1f0"),
        ({"depth": 15}, "69fdb455e94f92bf"),
        ({"depth": 63, "tier": 16}, "48acd189216d451d"),
        (
            {"depth": 5, "tier": "8x5", "generator": "wilson,prim", "split": "train"},
            "3e4befdd9fab9ad1",
        ),
    ],
)
def test_the_suites_are_frozen(options, expected):
    facts = [(*map(str, pair.mazes), pair.moves, pair.walls) for pair in twins(50, **options)]
    assert hashlib.sha256(repr(facts).encode()).hexdigest()[:16] == expected


def test_the_default_depths():
    assert default_depths("easy") == []
    assert default_depths("hard") == [3, 7, 15]
    assert default_depths(16) == default_depths("32x32") == [3, 7, 15, 31, 63]
    assert default_depths(16, "prim") == [3, 7, 15]


@pytest.mark.parametrize(
    ("tier", "depth", "generator"),
    [("easy", 7, "wilson"), ("hard", 23, "backtracker"), ("hard", 63, "backtracker")],
)
def test_too_great_a_depth_is_refused_with_a_size_that_holds_it(tier, depth, generator):
    with pytest.raises(GridnavError, match=f"{tier} can't hold .* depth {depth}; .* can$") as error:
        twins(1, depth=depth, tier=tier, generator=generator)
    named = str(error.value).split()[-2]
    assert len(twins(4, depth=depth, tier=named, generator=generator)) == 4


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"depth": 1}, "depth 1 is no test"),
        ({"depth": 2}, "odd number of tiles from any cell; use 3$"),
        ({"depth": 8}, "use 7 or 9"),
        ({"depth": -3}, "3 or more, not -3"),
        ({"depth": 7.0}, "3 or more, not 7.0"),
        ({"depth": 10**30 + 1}, "nor can any size"),
        ({"generator": "rooms"}, "not from those of rooms"),
        ({"generator": "prim,py:mine:make"}, "not from those of py:mine:make"),
        ({"tier": "4,6"}, "one size"),
        ({"tier": "2x30"}, "3 cells each way"),
        ({"split": "dev"}, "'train', 'val'"),
        ({"seed": "one"}, "a seed is a whole number"),
        ({"num_pairs": 0}, "1 to 1,000,000 pairs"),
        ({"num_pairs": 10**6, "tier": 512}, "at most 2,044 mazes"),
    ],
)
def test_bad_options_are_refused_with_the_right_form(options, message):
    with pytest.raises(GridnavError, match=message):
        twins(**{"num_pairs": 1, "depth": 7, **options})
