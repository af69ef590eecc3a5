"""Twins, held to their definition by a plain BFS."""

import hashlib
import itertools
from collections import Counter

import numpy as np
import pytest

from gridnav import GridnavError, suite, twins
from gridnav.maze.twins import default_depths, holds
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


def forks_on_the_way(tiles, start, end):
    """The forks between two tiles, on the shortest way."""
    out, back = distances(tiles, start), distances(tiles, end)
    between = [tile for tile in out if 0 < out[tile] == out[end] - back[tile] < out[end]]
    return sum(sum((y + down, x + right) in tiles for down, right in STEPS) > 2 for y, x in between)


@pytest.mark.parametrize(
    ("tier", "depth", "generator"),
    [
        *(("hard", depth, "backtracker") for depth in (4, 6, 8, 16, 24)),
        ("5x9", 8, "prim"),
        ("12x3", 6, "wilson"),
        ("8", 16, "wilson,backtracker"),
        ("32", 256, "backtracker"),
    ],
)
def test_each_pair_of_goal_twins_meets_the_definition(tier, depth, generator):
    pairs = twins(24, depth=depth, kind="goal", tier=tier, generator=generator, split="val")
    assert len({pair.mazes[0].walls.tobytes() for pair in pairs}) == 24
    for pair in pairs:
        first, second = pair.mazes
        tiles, (start,) = floor(first), first.starts
        assert (floor(second), second.starts) == (tiles, (start,))
        assert (pair.kind, pair.depth, pair.walls) == ("goal", depth, ())
        from_start = distances(tiles, start)
        assert len(tiles) == len(from_start) == 2 * np.prod(first.shape("cell")) - 1  # a tree
        assert pair.moves[0] != pair.moves[1]
        for maze, right in zip(pair.mazes, pair.moves, strict=True):
            assert from_start[maze.goals[0]] == depth
            beside = start[0] + STEPS[right][0], start[1] + STEPS[right][1]
            assert beside in distances(tiles - {start}, maze.goals[0])


@pytest.mark.parametrize(
    ("kind", "tier", "depth", "forks"),
    [("wall", 8, 15, 1), ("wall", 16, 31, 2), ("goal", 6, 16, 1), ("goal", 12, 32, 3)],
)
def test_each_corridor_has_the_forks_and_some_have_no_more(kind, tier, depth, forks):
    def fewest(**options):
        return min(
            forks_on_the_way(floor(first) | floor(second), first.starts[0], end)
            for pair in twins(20, depth=depth, kind=kind, tier=tier, split="val", **options)
            for first, second in [pair.mazes]
            for end in pair.walls or first.goals + second.goals
        )

    assert fewest() < fewest(forks=forks) == forks


@pytest.mark.parametrize(("kind", "depth"), [("wall", 3), ("goal", 4)])
@pytest.mark.parametrize("split", ["train", "val", "test"])
def test_both_layouts_are_in_the_split(split, kind, depth):
    options = {"maze_sizes": "3x4", "extra_passage_frac": 0, "placement": "corners"}
    every = {
        maze.walls.tobytes() for maze in suite(3000, generator="wilson", split=split, **options)
    }
    for pair in twins(10, depth=depth, kind=kind, tier="3x4", split=split):
        assert {maze.walls.tobytes() for maze in pair.mazes} <= every


def test_no_layout_comes_twice_and_a_small_size_runs_out():
    pairs = twins(500, depth=3, tier="easy", split="all")
    assert 20 < len(pairs) <= 192 // 2
    assert len({maze.walls.tobytes() for pair in pairs for maze in pair.mazes}) == 2 * len(pairs)


FORMS = [{"depth": 7}, {"depth": 16, "kind": "goal"}, {"depth": 16, "kind": "goal", "forks": 1}]


@pytest.mark.parametrize("form", FORMS)
def test_a_smaller_suite_is_a_prefix_and_another_seed_is_another_suite(form):
    pairs = twins(50, **form)
    assert twins(13, **form) == pairs[:13]
    assert not set(pairs) & set(twins(50, **form, seed=43))


def test_goal_twins_of_two_depths_are_drawn_apart():
    near, far = (
        {pair.mazes[0].walls.tobytes() for pair in twins(50, depth=depth, kind="goal", tier=12)}
        for depth in (16, 32)
    )
    assert not near & far


@pytest.mark.parametrize(("seed", "form"), [*enumerate(FORMS), (3, FORMS[0])])
def test_the_right_moves_are_balanced_in_every_prefix(seed, form):
    moves = [pair.moves for pair in twins(60, **form, seed=seed)]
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


@pytest.mark.parametrize("depth", [8, 16, 24])
def test_the_straight_line_to_the_goal_is_wrong_in_half_of_the_pairs(depth):
    def points_the_right_way(pair):
        moves = np.subtract(STEPS[pair.moves[0]], STEPS[pair.moves[1]])
        return np.sign(np.subtract(*(maze.goals[0] for maze in pair.mazes)) @ moves)

    signs = [points_the_right_way(pair) for pair in twins(50, depth=depth, kind="goal")]
    assert Counter(signs) == {1: 25, -1: 25}
    assert np.abs(np.cumsum(signs)).max() == 1


def test_the_side_on_which_a_goal_is_open_says_nothing():
    def is_open(maze, move):
        return not maze.walls[tuple(np.add(maze.goals[0], STEPS[move]))]

    surplus = sum(
        is_open(maze, pair.moves[twin]) - is_open(maze, pair.moves[1 - twin])
        for pair in twins(600, depth=16, kind="goal", split="val")
        for twin, maze in enumerate(pair.mazes)
    )
    assert abs(surplus) < 40  # of 1,200 mazes. Without the tally it is 139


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
        ({"depth": 15, "tier": 8, "forks": 1}, "1b5befb0550de130"),
        ({"depth": 8, "kind": "goal"}, "b3519bac262dc7d0"),
        ({"depth": 16, "kind": "goal"}, "fdbfa726125c016f"),
        ({"depth": 24, "kind": "goal"}, "91cfece09856dead"),
        ({"depth": 64, "kind": "goal", "tier": 16, "forks": 3}, "83520270eab2debb"),
        (
            {"depth": 10, "kind": "goal", "tier": "8x5", "generator": "wilson,prim"},
            "d530da226be3b653",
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
    assert default_depths("hard", kind="goal") == [8, 16, 24]
    assert default_depths(12, kind="goal") == [8, 16, 24, 32, 48, 64]
    assert default_depths(12, kind="goal", forks=4)[0] > 8


@pytest.mark.parametrize(("kind", "depth", "size"), [("wall", 255, 32), ("goal", 256, 24)])
def test_a_size_that_holds_a_depth_gives_a_full_suite(kind, depth, size):
    assert not holds(size // 2, depth, kind=kind)
    assert holds(size, depth, kind=kind)
    assert len(twins(50, depth=depth, kind=kind, tier=size)) == 50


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
        ({"kind": "goal"}, "even number of tiles from any cell; use 6 or 8"),
        ({"kind": "goal", "depth": 1}, "use 4$"),
        ({"kind": "goal", "depth": 2}, "depth 2 is no test"),
        ({"kind": "goal", "depth": 64}, "hard can't hold .* goal twins of depth 64; 12x12 can"),
        ({"kind": "goals"}, "did you mean 'goal'"),
        ({"forks": -1}, "0 or more, not -1"),
        ({"forks": "two"}, "0 or more, not 'two'"),
        ({"forks": 3}, "depth 7 with 3 forks, nor can any size"),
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
