import pytest

from gridnav import Maze, MazeTask, evaluate
from gridnav.analysis.behaviour import behaviour
from scripted_runs import Lamp, Script, drawn, play

# One fork, at (0, 2). The way down is a dead end of two tiles, and lies nearer the goal.
FORK = """
    S....
    ##.#.
    ##.#.
    ####.
    ##G..
"""
TO_THE_GOAL = "RRDDDDLL"  # from the fork


def walked(letters, picture=FORK, **options):
    return behaviour([play(picture, letters, **options)])


def test_the_optimal_walk():
    found = walked("RR" + TO_THE_GOAL)
    assert (found.memory.value, found.memory.count) == (1, 10)
    assert found.memory.chance == pytest.approx((1 + 2 / 3 + 8 / 2) / 10)
    assert (found.optimal.count, found.optimal.value, found.optimal.chance) == (1, 1, 0.5)
    assert (found.nearest.count, found.nearest.value, found.nearest.chance) == (1, 0, 0.5)
    assert (found.entries.value, found.returns.value, found.labels) == (0, None, [(None,)])


def test_a_dead_end_and_straight_back():
    found = walked("RRDDUU" + TO_THE_GOAL)
    assert (found.entries.value, found.re_entries.value) == (1, 0)
    assert (found.returns.count, found.returns.value, found.directness.value) == (1, 1, 1)
    assert (found.nearest.total, found.optimal.total, found.optimal.count) == (2, 1, 2)
    assert found.memory.value == 1


def test_a_dead_end_entered_again_and_left_slowly():
    found = walked("RRDDUU" + "DDLUDUU" + TO_THE_GOAL)
    assert (found.entries.value, found.re_entries.value) == (2, 1)
    assert (found.returns.count, found.returns.value) == (1, 1)
    assert found.directness.value == pytest.approx(3 / 10)
    assert found.memory.count - found.memory.total == 1


def test_a_dead_end_is_exhausted_only_once_its_tip_was_seen():
    found = walked("RRDUDDUU" + TO_THE_GOAL)
    assert (found.entries.value, found.re_entries.value) == (2, 0)


def test_not_getting_back_counts_only_if_there_was_time():
    assert walked("RRDDDDD", max_turns=7).returns.value == 0
    assert walked("RRDDUU", max_turns=6).returns.count == 0


def test_going_in_and_out_of_a_dead_end_for_ever_is_no_backtracking():
    found = walked("RR" + "DDUU" * 10, max_turns=42)
    assert (found.returns.count, found.returns.value, found.labels) == (1, 0, [("in a loop",)])
    greedy = behaviour([evaluate("greedy", MazeTask("hard", episodes=20, moves="cell"))])
    assert greedy.failures["in a loop"] > 10
    assert greedy.returns.value < 0.2


def test_walls_and_unusable_replies_are_no_choice_of_way():
    clean, noisy = walked("RR" + TO_THE_GOAL), walked("RRU?/!" + TO_THE_GOAL)
    assert (noisy.memory, noisy.optimal) == (clean.memory, clean.optimal)
    assert noisy.events == {"moved": 10, "wall": 2, "unusable": 1, "cut_off": 1}


RING = "S..#G .#.#. ....."


@pytest.mark.parametrize(
    ("letters", "label"),
    [
        ("U", "stuck at a wall"),
        ("RL" * 35 + "U" * 30, "stuck at a wall"),
        ("RL", "in a loop"),
        ("RRDDLLUU", "in a loop"),
        ("RUL", "in a loop"),
        ("?", "unusable replies"),
        ("R??L/", "unusable replies"),
        ("//?", "cut off"),
        ("RL" * 35 + "/" * 30, "cut off"),
        ("RRQ", "gave up"),
        ("Q", "gave up"),
        ("U" * 94 + "DDRRRR", "wandering"),
    ],
)
def test_failure_labels(letters, label):
    assert walked(letters, RING).labels == [(label,)]


def test_a_long_walk_that_runs_out_of_turns_is_wandering():
    assert walked("R", "S" + "." * 120 + "G", max_turns=100).labels == [("wandering",)]


def test_two_agents_head_on_are_blocked():
    corridor = Maze(drawn("S....G").walls, [(0, 1), (0, 4)], [(0, 5), (0, 0)])
    run = evaluate(["bfs", Script("L")], MazeTask(mazes=[corridor]))
    assert behaviour([run]).labels == [("blocked", "blocked")]
    assert behaviour([run], seat=1).events == {"moved": 1, "blocked": 99}


@pytest.mark.parametrize(
    ("letters", "label"), [("U", None), ("?", "unusable replies"), ("UDDD", "wandering")]
)
def test_labels_in_a_text_game(letters, label):
    assert behaviour([evaluate(Script(letters), Lamp())]).labels == [(label,)] * 3


@pytest.mark.parametrize("options", [{}, {"moves": "cell", "placement": "random"}], ids=str)
def test_dfs_never_re_enters_a_dead_end_and_always_comes_back(options):
    found = behaviour([evaluate("dfs", MazeTask("hard", episodes=150, view="local", **options))])
    assert found.entries.total > 30
    assert found.re_entries.total == 0
    assert found.memory.value == 1
    assert found.returns.value == 1
    assert found.nearest.value > found.nearest.chance + 0.15


def test_bfs_is_optimal_at_every_fork():
    found = behaviour([evaluate("bfs", MazeTask("hard", episodes=50))])
    assert (found.optimal.value, found.entries.total, found.failures) == (1, 0, {})
    assert found.optimal.chance < 0.7


def test_random_sits_at_the_chance_rate_and_wanders():
    found = behaviour([evaluate("random", MazeTask("hard", episodes=300, moves="cell"))])
    for rate in (found.memory, found.nearest, found.optimal):
        assert rate.count > 1000
        assert rate.value == pytest.approx(rate.chance, abs=1.5 / rate.count**0.5)
    assert found.re_entries.total > 100
    assert found.failures["wandering"] > 0.95 * found.failures.total()


def test_never_turning_back_is_not_taken_for_a_heuristic():
    found = behaviour([evaluate("no-turning-back", MazeTask("hard", episodes=150))])
    assert found.memory.value > 0.9
    for rate in (found.nearest, found.optimal):
        assert rate.value == pytest.approx(rate.chance, abs=1.5 / rate.count**0.5)
