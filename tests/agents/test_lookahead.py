"""`greedy` and `lookahead`, and what the twins say of each written rule."""

import functools
import pickle

import gymnasium
import pytest

import gridnav
from gridnav import MazeTask, evaluate
from plain_mazes import drawn

SUITES = [("hard", 3), ("hard", 5), ("hard", 7), ("hard", 15), ("16", 31), ("16", 63)]
GOAL_SUITES = [("hard", 8), ("hard", 16), ("hard", 24), ("16", 64)]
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
        for kind in ["wall" if depth % 2 else "goal"]
        for pair in gridnav.twins(PAIRS, depth=depth, kind=kind, tier=tier, split="val")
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


@pytest.mark.parametrize("moves", ["tile", "cell"])
@pytest.mark.parametrize(("tier", "depth"), SUITES + GOAL_SUITES)
def test_ignoring_the_goal_passes_wall_twins_and_no_goal_twins(tier, depth, moves):
    assert both_right("larger-side", tier, depth, moves) == (PAIRS if depth % 2 else 0)
    assert both_right("bfs", tier, depth, moves) == PAIRS


@pytest.mark.parametrize("moves", ["tile", "cell"])
@pytest.mark.parametrize("end", ["start", "goal"])
@pytest.mark.parametrize(("tier", "depth"), GOAL_SUITES)
def test_a_search_from_either_end_passes_goal_twins_to_its_depth_only(tier, depth, end, moves):
    def passed(sight, heuristic):
        agent = f"lookahead,depth={sight},search_from={end},heuristic={heuristic}"
        return both_right(agent, tier, depth, moves)

    too_short = depth - (1 if moves == "tile" else 2)
    assert [passed(sight, False) for sight in (1, too_short, depth, 1000)] == [0, 0, PAIRS, PAIRS]
    assert passed(2, True) < PAIRS / 2 < passed(too_short, True) <= passed(depth, True) == PAIRS


@pytest.mark.parametrize(("tier", "depth"), SUITES)
def test_only_a_search_from_the_start_passes_wall_twins_at_its_depth(tier, depth):
    def passed(sight, end):
        return both_right(f"lookahead,depth={sight},search_from={end},heuristic=no", tier, depth)

    assert (passed(depth - 1, "start"), passed(depth, "start")) == (0, PAIRS)
    assert (passed(depth, "goal"), passed(1000, "goal")) == (0, PAIRS)


def test_a_task_of_goal_twins_is_stored_apart_from_wall_twins_and_resumes(tmp_path):
    walls, goals = (
        gridnav.TwinsTask(depth=7, pairs=3),
        gridnav.TwinsTask(depth=16, kind="goal", forks=1, pairs=3),
    )
    assert not {"kind", "forks"} & walls.describe().keys()
    assert goals.describe() == walls.describe() | {"depth": 16, "kind": "goal", "forks": 1}
    assert goals.storage_name() == "goal-twins-hard-depth-16-forks-1"
    for _ in range(2):
        run = evaluate("larger-side", goals, out=tmp_path)
        assert (len(run.records), gridnav.Results([run]).rows()[0]["both_right"]) == (6, 0)


def test_larger_side_needs_the_full_view():
    with pytest.raises(gridnav.GridnavError, match="needs the full view"):
        evaluate("larger-side", MazeTask("easy", episodes=1, view="local"))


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
@pytest.mark.parametrize("end", ["start", "goal"])
def test_a_lookahead_that_sees_the_other_end_is_optimal(generator, end):
    task = MazeTask("4", episodes=20, generator=generator, split="val")
    assert evaluate(f"lookahead,depth=100,search_from={end}", task).summary()["optimal"] == 1


@pytest.mark.parametrize("radius", [0, 2])
def test_lookahead_searches_only_what_is_in_view(radius):
    task = MazeTask("hard", episodes=10, split="val", view="local", view_radius=radius)
    far, near = (evaluate(agent, task) for agent in ("lookahead,depth=50", "greedy"))
    assert (far.summary()["invalid_move_rate"], far.summary()["gave_up"]) == (0, 0)
    played = [[record.seats[0].choices for record in run.records] for run in (far, near)]
    assert (played[0] == played[1]) == (radius == 0)


def test_from_a_goal_that_is_out_of_view_the_search_sees_nothing():
    task = MazeTask("hard", episodes=10, split="val", view="local", max_turns=4)
    far, near = (evaluate(f"lookahead,depth={depth},search_from=goal", task) for depth in (50, 1))
    assert (far.summary()["invalid_move_rate"], far.summary()["gave_up"]) == (0, 0)
    assert [one.seats[0].choices for one in far.records] == [
        one.seats[0].choices for one in near.records
    ]


def test_each_option_is_another_agent_and_a_default_is_none():
    changes = [{}, {"depth": 7}, {"search_from": "goal"}, {"heuristic": False}]
    policies = [gridnav.make_policy("lookahead,depth=3", **change) for change in changes]
    assert len({policy.name for policy in policies}) == 4
    assert len({str(policy.describe()) for policy in policies}) == 4
    spelled = gridnav.make_policy("lookahead,depth=3,search_from=start,heuristic=true")
    assert (spelled.name, spelled.describe()) == (policies[0].name, policies[0].describe())


def test_a_lookahead_that_was_pickled_with_only_a_depth_plays():
    policy = gridnav.make_policy("lookahead,depth=4")
    vars(policy)["_depth"] = vars(policy).pop("_options").depth
    run = evaluate(pickle.loads(pickle.dumps(policy)), MazeTask(mazes=[drawn(LURE)], max_turns=1))
    assert run.records[0].seats[0].choices == ["LEFT"]
