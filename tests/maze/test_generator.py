import itertools
import math
import random
from collections import Counter
from fractions import Fraction

import numpy as np
import pytest

import gridnav
from gridnav import GridnavError, suite
from plain_mazes import distances, floor

SIZES = [(1, 2), (2, 1), (1, 9), (7, 1), (2, 2), (2, 5), (3, 3), (4, 4), (6, 6), (4, 9), (11, 5)]


def mazes(size, count=12, **options):
    return suite(count, **{"maze_sizes": [size], "split": "all", **options})


def cells(maze):
    return [tile for tile in floor(maze) if tile[0] % 2 and tile[1] % 2]


def loops(maze):
    passages = len(floor(maze)) - len(cells(maze))
    return passages - (len(cells(maze)) - 1)


def layouts(found):
    return {maze.walls.tobytes() for maze in found}


@pytest.mark.parametrize("fraction", ["0", "0.15", "0.5", "1"])
@pytest.mark.parametrize(("rows", "cols"), SIZES)
def test_a_maze_is_connected_with_its_loops_and_ends_at_the_diameter(rows, cols, fraction):
    wanted = math.floor(Fraction(fraction) * (rows - 1) * (cols - 1) + Fraction(1, 2))
    for maze in mazes((rows, cols), 6, extra_passage_frac=float(fraction)):
        tiles, (start,), (goal,) = floor(maze), maze.starts, maze.goals
        assert maze.walls.shape == (2 * rows + 1, 2 * cols + 1)
        assert maze.has_cells
        assert distances(tiles, start).keys() == tiles
        assert loops(maze) == wanted
        every = [distances(tiles, cell) for cell in cells(maze)]
        diameter = max(steps[cell] for cell in cells(maze) for steps in every)
        assert {start, goal} <= set(cells(maze))
        assert distances(tiles, start)[goal] == diameter > 0


def test_the_tiers_have_1_1_and_4_loops():
    assert [loops(maze) for maze in suite(3)] == [1, 1, 4]


def test_a_half_rounds_up_even_where_floating_point_falls_short():
    assert loops(mazes((6, 11), 1, extra_passage_frac=0.29)[0]) == 15


def test_ties_for_the_farthest_pair_are_drawn_evenly():
    options = {"maze_sizes": "3", "extra_passage_frac": 1, "split": "all"}
    starts = Counter(suite(1, seed=seed, **options)[0].starts for seed in range(400))
    assert set(starts) == {((1, 1),), ((1, 5),), ((5, 1),), ((5, 5),)}
    assert min(starts.values()) > 70


def test_corner_placements():
    for maze in mazes((3, 5), placement="corners"):
        assert (maze.starts, maze.goals) == (((1, 1),), ((5, 9),))
    for maze in mazes((3, 5), placement="corners-reversed"):
        assert (maze.starts, maze.goals) == (((5, 9),), ((1, 1),))


def test_random_placement_reaches_every_pair_of_cells():
    found = mazes((1, 4), 100, placement="random")
    pairs = {(maze.starts[0], maze.goals[0]) for maze in found}
    assert pairs == set(itertools.permutations(cells(found[0]), 2))


def test_a_teams_starts_and_goals_are_all_on_distinct_cells():
    for maze in mazes((3, 4), 50, num_agents=6):
        assert sorted(maze.starts + maze.goals) == sorted(cells(maze))


def test_no_layout_is_in_two_splits_and_easy_has_132():
    found = [
        layouts(suite(5000, maze_sizes="easy", split=split)) for split in ("train", "val", "test")
    ]
    assert sum(map(len, found)) == len(set.union(*found)) == 132


def test_a_layouts_split_depends_on_nothing_else():
    test = layouts(suite(5000, maze_sizes="easy"))
    others = {"seed": 9, "placement": "random", "num_agents": 3, "maze_sizes": "easy"}
    assert layouts(suite(600, split="test", **others)) == test
    assert not layouts(suite(600, split="train", **others)) & test


def test_the_splits_take_70_10_and_20_percent():
    # A draw that already falls in a split gives that split the same maze as it gives `all`.
    counts = Counter(
        split
        for seed in range(600)
        for split in ("train", "val", "test")
        if suite(1, seed=seed, maze_sizes="6", split=split) == mazes((6, 6), 1, seed=seed)
    )
    assert counts.total() == 600
    shares = [counts[split] / 600 for split in ("train", "val", "test")]
    assert shares == pytest.approx([0.7, 0.1, 0.2], abs=0.05)


def test_a_smaller_suite_is_a_prefix_and_holds_no_maze_twice():
    large = suite(400)
    assert suite(50) == large[:50]
    assert len(set(large)) == 400


def test_nearby_seeds_share_no_maze():
    found = [maze for seed in range(5) for maze in mazes((6, 6), 40, seed=seed)]
    assert len(layouts(found)) == 200


def test_a_numpy_seed_is_the_same_seed():
    assert suite(5, seed=np.int64(3)) == suite(5, seed=3)


def test_a_tier_that_runs_out_says_so():
    task = gridnav.MazeTask("easy", episodes=500)
    assert len(task) == 106
    assert "only 106 distinct mazes" in task.notice


def test_a_large_maze_has_its_ends_far_apart():
    (maze,) = mazes((128, 128), 1)
    tiles, (start,), (goal,) = floor(maze), maze.starts, maze.goals
    length = distances(tiles, start)[goal]
    for source in [start, goal, *random.Random(0).sample(sorted(cells(maze)), 3)]:
        steps = distances(tiles, source)
        assert max(steps[cell] for cell in cells(maze)) <= length


@pytest.mark.parametrize("sizes", ["3,4x7", " Easy , 4 X 7", [3, (4, 7)], ("easy", "4\u00d77")])
def test_sizes_are_read_as_people_type_them(sizes):
    assert [maze.walls.shape for maze in suite(2, maze_sizes=sizes)] == [(7, 7), (9, 15)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"maze_sizes": "1"}, "at least two cells"),
        ({"maze_sizes": "0x9"}, "at least two cells"),
        ({"maze_sizes": "-3"}, "use easy, medium, hard, or a size"),
        ({"maze_sizes": "huge"}, "unknown tier 'huge'"),
        ({"maze_sizes": "513"}, "at most 512 cells a side"),
        ({"maze_sizes": []}, "maze_sizes"),
        ({"extra_passage_frac": 1.5}, "less than or equal to 1"),
        ({"extra_passage_frac": -0.1}, "greater than or equal to 0"),
        ({"extra_passage_frac": math.nan}, "finite"),
        ({"placement": "middle"}, "'farthest', 'corners'"),
        ({"placment": "random"}, "did you mean 'placement'"),
        ({"maze_sizes": "3", "num_agents": 5}, "room for 4 agents, not 5"),
        ({"num_agents": 1025}, "less than or equal to 1024"),
        ({"seed": "one"}, "a seed is a whole number"),
        ({"num_examples": 0}, "1 to 1,000,000 mazes"),
        ({"num_examples": 10**6 + 1}, "1 to 1,000,000 mazes"),
        ({"num_examples": 10**6, "maze_sizes": "512"}, "at most 2,044 mazes"),
    ],
)
def test_bad_options_are_refused_with_the_right_form(options, message):
    with pytest.raises(GridnavError, match=message):
        suite(**{"num_examples": 1, **options})


def test_an_empty_split_is_an_error():
    def is_empty(split):
        try:
            return not suite(1, maze_sizes="1x5", split=split)
        except GridnavError as error:
            return 'use split="all"' in str(error)

    assert sum(map(is_empty, ("train", "val", "test"))) == 2  # a corridor has one layout
