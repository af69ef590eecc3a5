"""Which runs are pooled, paired or kept apart."""

import pytest
from scipy import stats

from gridnav import MazeTask, Results, Usage, evaluate, suite
from gridnav.analysis.differences import differences as between
from gridnav.analysis.leaderboard import Leaderboard
from scripted_runs import Outage, Script


def run(agent, tier="hard", *, episodes=20, name=None, group=None, **options):
    return evaluate(agent, MazeTask(tier, episodes=episodes, **options), name=name, group=group)


def differences(leaderboard, metric="score"):
    return between(leaderboard.scores(), metric)


def scores(played):
    return [episode["score"] for episode in played.metrics]


def test_the_unit_is_the_layout_unless_the_mazes_were_loaded():
    mazes = suite(60, maze_sizes="easy")
    layouts = len({maze.walls.tobytes() for maze in mazes})
    runs = [run("bfs", "easy", episodes=60), run("bfs", "own", episodes=60, mazes=mazes)]
    generated, loaded = Leaderboard.of(runs).row("bfs")
    assert generated.layouts == generated.unit_count == layouts < 40
    assert (loaded.layouts, loaded.unit_count) == (None, 60)
    assert generated.estimate("reached_goal").low < 0.9
    assert loaded.estimate("reached_goal").low > 0.93


def test_a_prefix_is_paired_on_the_mazes_that_both_played():
    long, short = run("dfs", episodes=40), run("wall-follower", episodes=12)
    (found,) = differences(Leaderboard.of([long, short]))
    gaps = [ours - theirs for ours, theirs in zip(scores(long), scores(short), strict=False)]
    exact = stats.permutation_test([gaps], sum, permutation_type="samples", vectorized=False)
    assert (found.test, found.episodes, found.units) == ("sign-flip", 12, 12)
    assert found.effect.mean == pytest.approx(sum(gaps) / 12)
    assert found.p == found.corrected_p == pytest.approx(exact.pvalue)


def test_pairs_flip_whole_layouts():
    runs = [run("bfs", "easy", episodes=10), run(Script("Q"), "easy", episodes=10)]
    (found,) = differences(Leaderboard.of(runs))
    assert found.units < found.episodes == 10
    assert found.p == 2 / 2**found.units


def test_all_tiers_share_one_correction():
    runs = [run(agent, tier) for agent in ("bfs", "astar", "random") for tier in ("medium", "hard")]
    found = differences(Leaderboard.of(runs))
    best = min(found, key=lambda one: one.p)
    assert len(found) == 6
    assert best.corrected_p == pytest.approx(6 * best.p)
    assert [one.significant for one in found] == [False, True, True] * 2


def test_other_seeds_are_unpaired_even_where_their_suites_overlap():
    first, second = run("dfs"), run("wall-follower", seed=7)
    (found,) = differences(Leaderboard.of([first, second]))
    assert found.test == "Welch"
    assert found.effect.mean == pytest.approx((sum(scores(first)) - sum(scores(second))) / 20)
    assert found.effect.low < found.effect.mean < found.effect.high
    easy = [run("dfs", "easy", episodes=100), run("bfs", "easy", episodes=100, seed=7)]
    assert differences(Leaderboard.of(easy))[0].test == "Welch"


@pytest.mark.parametrize("episodes", [1, 2])
def test_two_unpaired_episodes_prove_nothing(episodes):
    runs = [run("bfs", episodes=episodes), run(Script("Q"), episodes=episodes, seed=7)]
    assert not differences(Leaderboard.of(runs))[0].significant


def test_other_settings_are_never_pooled_or_paired():
    runs = [run("dfs", group="g"), run("astar", view="local", group="g"), run("bfs", "easy")]
    leaderboard = Leaderboard.of(runs)
    assert leaderboard.tiers == ["hard (view=full)", "hard (view=local)", "easy (view=full)"]
    assert [(len(cell.records), cell.complete) for cell in leaderboard.row("g")] == [
        (20, False)
    ] * 2
    assert differences(leaderboard) == []


def test_files_of_one_name_and_other_mazes_stay_apart():
    runs = [run("bfs", "a.txt", mazes=suite(2, seed=seed)) for seed in (1, 2)]
    assert len(Leaderboard.of(runs).tiers) == 2


def test_one_name_for_two_things_gives_two_rows():
    runs = [
        run("bfs", "easy", name="mine"),
        run("dfs", "hard", name="mine"),
        run("bfs", "hard", name="mine"),
        run("bfs", "hard", name="mine", seed=7),
    ]
    cells = Leaderboard.of(runs).cells
    assert list(cells) == [
        ("mine", "easy"),
        ("mine #2", "hard"),
        ("mine", "hard"),
        ("mine #3", "hard"),
    ]


def test_a_group_is_one_row_that_is_as_uncertain_as_its_seeds():
    seeds = [run(agent, group="mine") for agent in ("bfs", "astar", "random")]
    leaderboard = Leaderboard.of([*seeds, run(Script("Q"))])
    cell = leaderboard.cells["mine", "hard"]
    assert (len(cell.records), cell.layouts) == (60, 20)
    assert cell.estimate("score") == (1, 0, 1.5)
    (found,) = differences(leaderboard)
    assert (found.episodes, found.effect.mean) == (20, 1)
    assert found.p == pytest.approx(stats.ttest_1samp([1.5, 1.5, 0], 0).pvalue, abs=0.02)
    assert found.effect.low < 0


def test_an_incomplete_cell_is_not_tested():
    leaderboard = Leaderboard.of([run("bfs"), run(Outage(6)), run("dfs")])
    cell = leaderboard.cells["Outage", "hard"]
    assert (len(cell.records), cell.unfinished) == (6, {"the server is down": 14})
    (found,) = differences(leaderboard)
    assert (found.first, found.second, found.corrected_p) == ("bfs", "dfs", found.p)


@pytest.mark.parametrize("seed", [42, 7], ids=["paired", "unpaired"])
@pytest.mark.parametrize("metric", ["reached_goal", "path_efficiency", "turns", "collisions"])
def test_any_metric_is_compared_and_its_interval_agrees_with_its_p(metric, seed):
    runs = [run("random"), run("bfs", seed=seed)]
    (found,) = differences(Leaderboard.of(runs), metric)
    mean, low, high = found.effect
    assert found.metric == metric
    assert mean == pytest.approx(runs[0].summary()[metric] - runs[1].summary()[metric])
    assert (found.p < 0.05) == (low > 0 or high < 0) == (metric != "collisions")
    assert low <= mean <= high


def test_a_metric_that_an_agent_lacks_is_not_taken_as_zero():
    spending = [Script("U", usage=Usage(calls=calls)) for calls in (1, 2)]
    runs = [run("bfs"), run(spending[0], name="one"), run(spending[1], name="two")]
    (found,) = differences(Leaderboard.of(runs), "calls")
    assert (found.first, found.second) == ("one", "two")
    with pytest.raises(ValueError, match=r"no episode has the metric 'sucess'.*reached_goal"):
        Results(runs).differences("sucess")
