"""A folder is read through its plans: what was meant to be played, and what each command said."""

import itertools
import json
import shutil
import sys
from pathlib import Path

import pytest

import gridnav
from commands import command, csv_rows, every_form, json_rows
from scripted_runs import Lamp, Outage, Script
from scripted_server import ScriptedServer, error, perfect_player

pytestmark = pytest.mark.usefixtures("without_plots")
QUIET = {"split": "val", "out": "out", "quiet": True}


class Stopping(gridnav.Policy):
    def act(self, turns):
        raise KeyboardInterrupt


def test_a_group_on_the_ladder_ends_where_its_first_member_does():
    agents = [f"{name},group=mixed" for name in ("astar", "greedy", "random")]
    results = gridnav.ladder(agents, max_size=12, episodes=10, **QUIET)
    (group,) = results.rows(grouped=True)
    assert [(rung["size"], rung["episodes"]) for rung in group["rungs"]] == [(3, 30), (4, 30)]
    assert len(results.rows()[0]["rungs"]) == 5
    assert {row["tier"] for row in csv_rows("out/results.csv")} == {"easy", "medium"}
    assert "mixed has no result past size 4, where its member" in results.to_latex()


def test_a_group_that_was_stopped_is_incomplete():
    agents = ["astar,group=g", {"spec": Stopping(), "group": "g"}, "dfs,group=g"]
    with pytest.raises(KeyboardInterrupt):
        gridnav.compare(agents, tiers=["easy", "hard"], episodes=4, **QUIET)
    loaded = gridnav.Results.load("out")
    assert [(row["episodes"], row["complete"]) for row in loaded.rows(grouped=True)] == [
        (4, False)
    ] * 2
    assert not loaded.complete
    assert "1.00 [" not in str(loaded)


def test_a_group_keeps_a_member_that_later_plays_alone_and_lacks_a_tier_that_one_lacks():
    gridnav.compare(["astar,group=g", "random,group=g"], tiers="hard", episodes=4, **QUIET)
    gridnav.compare("random", tiers="hard", episodes=4, **QUIET)
    gridnav.compare("astar,group=g", tiers="easy", episodes=4, **QUIET)
    rows = gridnav.Results.load("out").rows(grouped=True)
    found = {(row["agent"], row["tier"]): (row["episodes"], row["complete"]) for row in rows}
    assert found == {
        ("g", "hard"): (8, True),
        ("random", "hard"): (4, True),
        ("g", "easy"): (4, False),
    }


def test_each_seed_weighs_the_same_and_a_copy_is_no_seed():
    agents = ["astar,group=g,episodes=30", "random,group=g,episodes=3"]
    results = gridnav.compare(agents, tiers="hard", **QUIET)
    shutil.copytree("out", "copy")
    (group,) = gridnav.Results.load("out", "copy").rows(grouped=True)
    assert group == results.rows(grouped=True)[0]
    assert (group["episodes"], group["reached_goal"]) == (6, 0.5)
    assert "so that each weighs the same" in group["caveats"]


@pytest.mark.parametrize("with_plans", [True, False])
def test_other_numbers_of_mazes_and_repeats_stay_apart(with_plans):
    said = [
        gridnav.compare(
            "random-open", tiers="medium", episodes=count, repeats=times, **QUIET
        ).rows()[0]
        for count, times in ((10, 4), (40, 1))
    ]
    if not with_plans:
        shutil.rmtree("out/plans")
    loaded = gridnav.Results.load("out")
    columns = ["medium (repeats=4)", "medium (repeats=1)"]
    assert loaded.rows() == [row | {"column": one} for row, one in zip(said, columns, strict=True)]
    assert "10 episodes, each played 4 times or 40 episodes)" in loaded.method()


def test_ladders_of_two_metrics_share_runs_and_keep_their_own_rungs_and_reasons():
    said = [
        gridnav.ladder("dfs", metric=metric, max_size=12, episodes=10, **QUIET).rows()[0]
        for metric in ("reached_goal", "optimal")
    ]
    assert [row["stopped"] for row in said] == [
        "it reached the largest size",
        "it failed twice in a row",
    ]
    assert len(said[0]["rungs"]) > len(said[1]["rungs"])
    assert gridnav.Results.load("out").rows() == gridnav.Results.load("out/dfs").rows() == said


def test_a_ladder_that_was_killed_between_two_rungs_is_incomplete():
    gridnav.ladder("astar", max_size=6, episodes=2, **QUIET)
    (path,) = Path("out/plans").iterdir()
    plan = json.loads(path.read_text())
    path.write_text(json.dumps(plan | {"runs": plan["runs"][:2]}))
    shutil.rmtree("out/astar/hard-wilson")
    loaded = gridnav.Results.load("out")
    assert (loaded.complete, loaded.rows()[0]["half_size"]) == (False, None)
    assert loaded.caveats() == ["The climb of astar was interrupted after size 4."]


def test_tiers_that_a_refused_request_kept_from_beginning_are_missing():
    calls = itertools.count()
    with ScriptedServer(
        lambda body: error(400) if next(calls) == 3 else perfect_player(body)
    ) as server:
        arguments = "compare", "--agent", server.spec(strategy="plan", concurrency=1)
        arguments += "--episodes", 2, "--out", "out"
        command(*arguments, status=2)
        rows = gridnav.Results.load("out").rows()
        assert [(row["episodes"], row["complete"]) for row in rows] == [
            (2, True),
            (1, False),
            (0, False),
        ]
        assert json_rows(*arguments) == gridnav.Results.load("out").rows()
    assert len(list(Path("out/plans").iterdir())) == 1


def test_an_experiment_that_got_nothing_gives_way_to_the_next():
    with ScriptedServer(lambda body: error(400)) as server:
        command("compare", "--agent", server.spec(), "--episodes", 2, "--out", "out", status=2)
    assert not gridnav.Results.load("out").complete
    gridnav.compare("bfs", tiers="easy", episodes=2, **QUIET)
    assert gridnav.Results.load("out").complete


def test_a_folders_report_has_all_of_its_experiments():
    probe = gridnav.probe("astar", depths=3, pairs=4, **QUIET)
    ladder = gridnav.ladder("astar", max_size=4, episodes=4, **QUIET)
    assert len(csv_rows("out/twins.csv")) == 1
    assert len(csv_rows("out/ladder.csv")) == 2
    loaded = gridnav.Results.load("out").experiments
    assert [str(one) for one in loaded] == [str(probe), str(ladder)]


def test_a_damaged_plan_is_named():
    gridnav.compare("bfs", tiers="easy", episodes=1, **QUIET)
    (path,) = Path("out/plans").iterdir()
    path.write_text(path.read_text().replace("bfs/easy", "../easy"))
    assert "1-compare.plan.json is damaged" in command("report", "out", status=2).stderr


def test_an_outage_on_one_tier_makes_no_winner_on_another():
    calls = itertools.count()
    with ScriptedServer(lambda body: perfect_player(body) if next(calls) else error(503)) as server:
        model = server.spec(strategy="plan", concurrency=1, max_retries=0, name="model")
        results = gridnav.compare(
            ["astar", model, "random"], tiers=["easy", "hard"], episodes=12, **QUIET
        )
    assert (
        "On hard, astar scores 1.50, and can't be told apart from model."
        in Path("out/report.md").read_text()
    )
    assert all(
        "model has no result for 1 episode on easy" in text for text in every_form(results, "out")
    )


@pytest.mark.parametrize(
    ("experiment", "keys", "said"),
    [
        ("probe", "episodes = 2", "each depth has 2 pairs"),
        (
            "probe",
            "pairs = 2\nepisodes = 9\nmax_size = 4",
            "episodes, max_size, which probe does not use",
        ),
        ("ladder", 'tiers = "hard"\nmax_size = 3', "tiers, which ladder does not use"),
        ("compare", 'episodes = 1\nmetric = "optimal"', "metric, which compare does not use"),
    ],
)
def test_no_key_of_a_shared_config_is_ignored_in_silence(experiment, keys, said):
    Path("study.toml").write_text(f'agents = "bfs"\n{keys}')
    result = command(experiment, "study.toml", "--json")
    assert said in result.stderr.splitlines()[0]
    assert json.loads(result.stdout)[0].get("pairs", 2) == 2


def test_a_ladder_plays_its_repeats():
    (row,) = gridnav.ladder("bfs", max_size=3, episodes=2, repeats=3, quiet=True).rows()
    assert (row["repeats"], row["rungs"][0]["episodes"]) == (3, 6)


def test_a_refused_or_mistyped_agent_leaves_no_gap_in_the_folder():
    def play(second, episodes):
        return gridnav.compare(["astar", second], tiers="easy", episodes=episodes, **QUIET)

    play("dfs,name=x", 2)
    with pytest.raises(gridnav.GridnavError, match="other settings"):
        play("greedy,name=x", 4)
    assert [row["episodes"] for row in gridnav.Results.load("out").rows() if row["complete"]] == [
        4,
        2,
    ]
    with ScriptedServer(lambda body: error(400)) as server, pytest.raises(gridnav.GridnavError):
        play(server.spec(), 4)
    assert not gridnav.Results.load("out").complete
    play("bfs", 4)
    assert gridnav.Results.load("out").complete


def test_a_namesake_with_no_result_is_still_a_seed_of_its_group():
    task = gridnav.MazeTask("easy", episodes=2)
    runs = [gridnav.evaluate(one, task, name="m", group="g") for one in ("astar", Outage())]
    assert not gridnav.Results(runs).rows(grouped=True)[0]["complete"]


def test_linked_folders_are_read():
    said = gridnav.compare("bfs", tiers="easy", episodes=2, **QUIET).rows()
    Path("out/bfs").rename("elsewhere")
    Path("out/bfs").symlink_to("../elsewhere")
    Path("all").mkdir()
    for name in ("first", "again"):
        Path("all", name).symlink_to("../out")
    assert gridnav.Results.load("out").rows() == gridnav.Results.load("all").rows() == said


def failing_walls(rng, rows, cols):
    return gridnav.suite(1, maze_sizes=rows, seed=int(rng.integers(999)))[0].walls[:9]


def test_a_generators_fault_is_no_limit_of_the_agent(monkeypatch):
    monkeypatch.setitem(sys.modules, "my_failing", sys.modules[__name__])
    with pytest.raises(gridnav.GridnavError, match="returned the shape"):
        gridnav.ladder("bfs", generator="py:my_failing:failing_walls", episodes=1, split="all")


def test_a_rung_that_proves_too_large_midway_is_no_part_of_the_results():
    class Overflowing(Script):
        def start(self, briefing):
            if max(briefing.setting.shapes) > (7, 7) and next(starts):
                raise gridnav.TooLargeError("the prompt is too long")
            return super().start(briefing)

    starts = itertools.count()
    said = gridnav.ladder(Overflowing("Q"), episodes=2, **QUIET)
    assert str(gridnav.Results.load("out")) == str(said)
    assert said.complete


def test_a_tasks_own_scores_and_settings_are_not_taken_for_gridnavs():
    class Deep(Lamp):
        def describe(self):
            return {"game": "lamp", "depth": self.depth}

        def start(self, index, policies):
            episode = super().start(index, policies)
            episode.outcome = lambda seat: {"scores": {"score": 1, "complete": 0, "errors": 7}}
            return episode

    tasks = Deep(), Deep()
    tasks[0].depth, tasks[1].depth = 1, 2
    rows = gridnav.Results(gridnav.evaluate(Script("U"), task) for task in tasks).rows()
    assert [row["column"] for row in rows] == ["lamp (depth=1)", "lamp (depth=2)"]
    assert (rows[0]["complete"], rows[0]["errors"], rows[0]["task_errors"]) == (True, 0, 7)


def test_every_time_is_not_compared_across_numbers_of_repeats():
    for name, repeats in (("twice", 2), ("often", 4)):
        gridnav.compare(f"random,name={name}", tiers="easy", episodes=2, repeats=repeats, **QUIET)
    loaded = gridnav.Results.load("out")
    assert loaded.differences("solved_every_time").empty
    assert "Every time can't be compared" in loaded.to_markdown("solved_every_time")
