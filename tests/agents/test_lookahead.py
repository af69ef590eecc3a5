"""`greedy` and `lookahead`, and what the twins say of each written rule."""

import functools

import gymnasium
import pytest

import gridnav
from gridnav import MazeTask, evaluate
from plain_mazes import drawn

SUITES = [("hard", 3), ("hard", 5), ("hard", 7), ("hard", 15), ("16", 31), ("16", 63)]
PAIRS = 48

# RIGHT looks nearer, and its dead end is 3 tiles away.
LURE = """
#########
#.S...#G#
#.#####.#
#.......#
#########
"""


@functools.cache
def first_sights(tier, depth, moves):
    """The setting, and each pair's two first observations with their right moves."""
    env = gymnasium.make("gridnav/Maze-v0", maze_sizes=tier, moves=moves).unwrapped
    return env.setting, [
        [
            (env.reset(options={"maze": maze})[0], right)
            for maze, right in zip(pair.mazes, pair.moves, strict=True)
        ]
        for pair in gridnav.twins(PAIRS, depth=depth, tier=tier, split="val")
    ]


def both_right(agent, tier, depth, moves="tile"):
    policy, (setting, pairs) = gridnav.make_policy(agent), first_sights(tier, depth, moves)
    return sum(
        all(gridnav.Player(policy, setting, seed=seed).act(seen) == right for seen, right in pair)
        for seed, pair in enumerate(pairs)
    )


@pytest.mark.parametrize("moves", ["tile", "cell"])
@pytest.mark.parametrize(("tier", "depth"), SUITES)
def test_search_gets_every_pair_and_no_reflex_gets_any(tier, depth, moves):
    for agent in ("astar", "bfs"):
        assert both_right(agent, tier, depth, moves) == PAIRS
    for agent in ("wall-follower", "least-visited", "greedy", "dfs", "random", "random-open"):
        assert both_right(agent, tier, depth, moves) == 0


@pytest.mark.parametrize("moves", ["tile", "cell"])
@pytest.mark.parametrize(("tier", "depth"), SUITES)
def test_lookahead_passes_exactly_the_depths_that_it_sees(tier, depth, moves):
    for sight in (1, depth // 2, depth - 2, depth - 1, depth, depth + 1, 2 * depth, 1000):
        expected = PAIRS if sight >= depth else 0
        assert both_right(f"lookahead,depth={sight}", tier, depth, moves) == expected


@pytest.mark.parametrize(
    ("agent", "first_move"),
    [("greedy", "RIGHT"), ("lookahead,depth=3", "RIGHT"), ("lookahead,depth=4", "LEFT")],
)
def test_a_dead_end_lures_only_an_agent_that_does_not_see_past_it(agent, first_move):
    run = evaluate(agent, MazeTask(mazes=[drawn(LURE)], max_turns=1))
    assert run.records[0].seats[0].choices[0] == first_move


def test_greedy_crosses_an_open_floor_and_sticks_at_a_dead_end():
    mazes = [drawn("S.... ..... ....G"), drawn(LURE)]
    crossed, stuck = (evaluate("greedy", MazeTask(mazes=[maze])).summary() for maze in mazes)
    assert crossed["optimal"] == 1
    assert (stuck["reached_goal"], stuck["invalid_move_rate"]) == (0, 0)


@pytest.mark.parametrize("generator", ["backtracker", "rooms", "scatter"])
def test_a_lookahead_that_sees_the_goal_is_optimal(generator):
    task = MazeTask("4", episodes=20, generator=generator, split="val")
    assert evaluate("lookahead,depth=100", task).summary()["optimal"] == 1


@pytest.mark.parametrize("radius", [0, 2])
def test_lookahead_searches_only_what_is_in_view(radius):
    task = MazeTask("hard", episodes=10, split="val", view="local", view_radius=radius)
    far, near = (evaluate(agent, task) for agent in ("lookahead,depth=50", "greedy"))
    assert (far.summary()["invalid_move_rate"], far.summary()["gave_up"]) == (0, 0)
    played = [[record.seats[0].choices for record in run.records] for run in (far, near)]
    assert (played[0] == played[1]) == (radius == 0)


def test_each_depth_is_another_agent():
    three, seven = (gridnav.make_policy("lookahead", depth=depth) for depth in (3, 7))
    assert three.name != seven.name
    assert three.describe() != seven.describe()
