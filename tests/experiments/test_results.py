"""Results in Python: frames, trajectories, own metrics, sweeps, repeats, and text for a paper."""

import asyncio
import math
from pathlib import Path

import numpy as np
import pytest

import gridnav
import llm_adapter
from commands import command, csv_rows, json_rows
from gridnav.storage import store
from scripted_runs import Lamp, Script, drawn
from scripted_server import ScriptedServer, perfect_player


@pytest.fixture
def results():
    return gridnav.compare(
        ["bfs", "wall-follower"], tiers=["hard"], episodes=30, out="out", quiet=True
    )


def test_the_table_has_the_rows_of_json_from_memory_and_from_disk(results):
    arguments = "--agent", "bfs", "--agent", "wall-follower", "--tier", "hard", "--episodes", 30
    printed = json_rows("compare", *arguments, "--out", "out")
    assert results.table().to_dict("records") == printed
    for loaded in (["out"], ["out/bfs", Path("out/wall-follower")], [["out", "out/bfs"]]):
        assert gridnav.Results.load(*loaded).table().equals(results.table())
    episodes = results.episodes()
    assert len(episodes) == 60
    assert episodes.groupby("agent")["turns"].mean()["bfs"] == pytest.approx(printed[0]["turns"])


@pytest.mark.parametrize("metric", ["score", "reached_goal", "optimal", "turns"])
def test_any_metric_has_a_paired_test(results, metric):
    (test,) = results.differences(metric).to_dict("records")
    first, second = results.table()[metric]
    assert test["difference"] == pytest.approx(first - second)
    assert (test["p"] < 0.05) == (test["difference_low"] > 0 or test["difference_high"] < 0)


def test_mistakes_are_named(results):
    with pytest.raises(gridnav.GridnavError, match="no episode has the metric 'sucess'"):
        results.differences("sucess")
    with pytest.raises(gridnav.GridnavError, match="unknown agent 'dfs'"):
        results.trajectories(agent="dfs")
    with pytest.raises(gridnav.GridnavError, match="did you mean 'tiers'"):
        gridnav.compare("bfs", tier="hard")


def test_a_paid_model_plays_inside_a_running_event_loop():
    async def cell():
        with ScriptedServer(perfect_player) as server:
            agents = [server.spec(concurrency=1), server.spec(concurrency=2, name="two")]
            return gridnav.compare(agents, tiers="easy", episodes=2, quiet=True)

    assert asyncio.run(cell()).table()["score"].tolist() == [1.5, 1.5]


def test_a_trajectory_holds_what_the_policy_saw_and_said():
    seen = []
    policy = gridnav.Policy.from_function(lambda tensor: seen.append(tensor.copy()) or "RIGHT")
    maze, replies = drawn("S.# #.G"), iter(["RIGHT", "Hm.", "DOWN", "RIGHT"])
    model = llm_adapter.from_function(lambda messages: next(replies), spaced=True)
    task = gridnav.MazeTask(mazes=[maze], max_turns=4, view="local", view_radius=1)
    first, second = gridnav.Results(
        [gridnav.evaluate(one, task) for one in (policy, model)]
    ).trajectories()
    assert np.array_equal(first.observations[:-1], seen)
    assert (first.maze, first.transcript, first.metrics["invalid_move_rate"]) == (maze, [], 0.75)
    assert second.moves == ["RIGHT", None, "DOWN", "RIGHT"]
    assert second.positions == [(0, 0), (0, 1), (0, 1), (1, 1), (1, 2)]
    prompts = [one["content"] for one in second.transcript if one["role"] == "user"]
    assert all(text in prompt for text, prompt in zip(second.texts[:-1], prompts, strict=True))


def test_teams_twins_and_other_games_have_trajectories_too():
    team = gridnav.compare("cooperative", tiers="hard", num_agents=3, episodes=1, quiet=True)
    assert [one.positions[-1] for one in team.trajectories()] == list(
        next(team.trajectories()).maze.goals
    )
    twin = next(gridnav.probe("bfs", depths=3, pairs=1, quiet=True).trajectories())
    assert twin.positions[0] == twin.maze.starts[0] != twin.positions[1]
    lamp = next(gridnav.Results([gridnav.evaluate(Script("U"), Lamp())]).trajectories())
    assert (lamp.maze, lamp.positions, lamp.texts[-1]) == (None, [], "The lamp is at 2.")


def revisits(trajectory):
    return len(trajectory.positions) - len(set(trajectory.positions))


def test_an_own_metric_gets_intervals_and_tests_on_stored_runs(results):
    measured = gridnav.Results.load("out").with_metric(revisits)
    search, follower = measured.rows()
    assert search["revisits"] == 0 < follower["revisits_low"] < follower["revisits"]
    assert follower["revisits"] < follower["revisits_high"]
    (test,) = measured.differences("revisits").to_dict("records")
    assert (test["difference"], test["p"] < 0.001) == (-follower["revisits"], True)
    assert "revisits" in str(measured)
    assert "revisits against" in measured.plots("revisits")["revisits-by-size"].title
    assert "revisits" not in results.table()


@pytest.mark.parametrize(
    ("function", "name", "message"),
    [
        (lambda one: 1 / one.index, "mine", r"mine raised ZeroDivision.*test_results.py.*0 of bfs"),
        (lambda one: math.nan, "mine", "mine gave nan, not a finite number"),
        (lambda one: "3", "mine", "not a finite number"),
        (lambda one: 1, None, "give the metric a name"),
        (lambda one: 1, "score", "one of gridnav's own columns"),
    ],
)
def test_a_faulty_metric_is_named_and_loses_nothing(results, function, name, message):
    with pytest.raises(gridnav.GridnavError, match=message):
        results.with_metric(function, name)
    assert gridnav.Results.load("out").table().equals(results.table())


def test_loading_a_table_reads_no_transcript(monkeypatch):
    model = llm_adapter.from_function(lambda messages: "UP")
    gridnav.evaluate(model, gridnav.MazeTask("easy", episodes=2, max_turns=2), out="out")
    monkeypatch.delattr(store, "read_transcript")
    assert gridnav.Results.load("out").table()["calls"].tolist() == [2]


def test_lists_in_a_config_make_a_sweep_that_grows_and_is_plotted():
    with ScriptedServer(perfect_player) as server:
        for histories in ([0, 2], [0, 2, 8]):
            Path("sweep.toml").write_text(
                f'tiers = "easy"\nepisodes = 1\n[[agents]]\nspec = "{server.spec()}"\n'
                f'history = {histories}\nstrategy = ["basic", "plan"]\n'
            )
            rows = json_rows("compare", "sweep.toml", "--out", "out")
    assert [row["agent"] for row in rows[:3]] == [
        *("scripted history=0 strategy=basic", "scripted history=0 strategy=plan"),
        "scripted history=2 strategy=basic",
    ]
    assert [row["history"] for row in rows] == [0, 0, 2, 2, 8, 8]
    assert len(server.requests) == sum(row["total_calls"] for row in rows)
    assert "easy strategy=plan" in Path("out/plots/sweep.svg").read_text()


def test_a_list_is_one_value_for_an_own_agent_unless_it_is_swept():
    agent = {"spec": "py:scripted_runs:Script", "name": "mine"}
    (row,) = gridnav.compare(agent | {"letters": ["U", "Q"]}, tiers=3, episodes=1).rows()
    assert row["turns"] == 1
    rows = gridnav.compare(agent | {"sweep": {"letters": ["U", "Q"]}}, tiers=3, episodes=1).rows()
    assert [(row["agent"], row["turns"]) for row in rows] == [
        ("mine letters=U", 100),
        ("mine letters=Q", 0),
    ]


@pytest.mark.parametrize("depths", [[], list(range(1, 300))])
def test_an_empty_or_huge_sweep_is_refused(depths):
    with pytest.raises(gridnav.GridnavError, match="a sweep makes 1 to 256 agents"):
        gridnav.compare({"spec": "lookahead", "depth": depths})


def test_repeats_give_pass_at_k_with_the_maze_as_the_unit():
    arguments = "compare", "--agent", "random-open", "--agent", "bfs", "--tier", "medium"
    arguments += "--episodes", 25, "--out", "out"
    once, search_once = json_rows(*arguments)
    row, search = json_rows(*arguments, "--repeats", 4)
    episodes = gridnav.Results.load("out").episodes().query("agent == 'random-open'")
    wins = episodes.groupby("episode")["reached_goal"].sum()
    assert episodes.query("repeat == 1")["score"].mean() == pytest.approx(once["score"])
    assert (row["episodes"], row["repeats"]) == (100, 4)
    assert row["pass@1"] == pytest.approx(row["reached_goal"])
    assert row["pass@2"] == pytest.approx((1 - (4 - wins) * (3 - wins) / 12).mean())
    assert row["pass@4"] == pytest.approx((wins > 0).mean())
    assert row["solved_every_time"] == pytest.approx((wins == 4).mean())
    assert row["solved_every_time"] < row["pass@1"] < row["pass@4"]
    assert search["reached_goal_low"] == pytest.approx(search_once["reached_goal_low"])
    text = command(*arguments, "--repeats", 4).stdout
    assert "pass@4" in text
    assert "pools" not in text


def test_training_seeds_share_a_row_whose_interval_covers_them():
    agents = [f"{name},group=mine" for name in ("bfs", "dfs", "wall-follower")]
    results = gridnav.compare(agents, tiers="hard", episodes=60, repeats=2, quiet=True)
    seeds, (group,) = results.table()["score"], results.rows(grouped=True)
    assert (group["agent"], group["score"]) == ("mine", pytest.approx(seeds.mean()))
    assert group["score_low"] < seeds.min()


def test_text_for_a_paper_keeps_names_as_text(results):
    name = r"[a]_b & 5% \input{x} <i>"
    odd = gridnav.compare({"spec": "bfs", "name": name}, tiers="easy", episodes=2, quiet=True)
    row = r"{}[a]\_b \& 5\% \textbackslash{}input\{x\} \textless{}i\textgreater{} & 1.00 "
    assert row in odd.to_latex("reached_goal")
    assert "&lt;i&gt;" in odd._repr_html_()
    assert "| bfs | 1.00 [0.89, 1.00] |" in results.to_markdown("optimal")
    for fact in ("hard (6x6 cells, 30 episodes)", "split=test", "Holm", f"numpy {np.__version__}"):
        assert fact in results.method()
    results.plots()["success-by-size"].save("figure.pdf")
    assert Path("figure.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("depths", [np.array([2, 8]), list(np.arange(2, 9, 6)), range(2, 9, 6)])
def test_a_sweep_takes_numpy_and_ranges_and_a_probe_shows_the_swept_option(depths):
    results = gridnav.probe({"spec": "lookahead", "depth": depths}, depths=np.array([3]), pairs=2)
    assert results.table()[["agent", "depth", "agent_depth"]].to_numpy().tolist() == [
        ["lookahead depth=2", 3, 2],
        ["lookahead depth=8", 3, 8],
    ]


def test_two_sweeps_keep_their_fixed_options_and_a_mixed_column_can_be_sorted():
    with ScriptedServer(perfect_player) as server, ScriptedServer(perfect_player) as other:
        specs = [server.spec(strategy="plan"), server.spec(), other.spec()]
        sweeps = [{"spec": spec, "history": [0, "all"]} for spec in specs]
        results = gridnav.compare(sweeps, tiers="easy", episodes=1, quiet=True)
    names = results.table()["agent"].tolist()
    assert names[:2] == [f"scripted strategy=plan history={turns}" for turns in (0, "all")]
    assert names[4] == f"openai:scripted base_url={other.url} history=0"
    assert results.table().sort_values("history")["history"].tolist() == ["0"] * 3 + ["all"] * 3
    assert results.rows()[0]["history"] == 0


@pytest.mark.parametrize("name", ["score_low", "episode", "layout", "caveats", "memory"])
def test_an_own_metric_overwrites_no_column(results, name):
    with pytest.raises(gridnav.GridnavError, match="one of gridnav's own columns"):
        results.with_metric(revisits, name)


def test_a_metric_is_shown_or_refused_and_never_replaced_by_another(results):
    twins = gridnav.probe("bfs", depths=[3, 7], pairs=3, repeats=3, quiet=True).with_metric(
        revisits
    )
    assert [(row["pairs"], row["repeats"], row["revisits"]) for row in twins.rows()] == [
        (3, 3, 0)
    ] * 2
    assert twins.to_markdown("revisits").startswith("revisits: hard")
    assert list(twins.plots("revisits")) == ["revisits-by-depth"]
    assert set(results.plots("turns")) == {"turns-by-size", "turns-by-time"}
    for show in (results.plots, results.to_latex, results.to_markdown, results.differences):
        for metric in ("both_right", "half_depth", "reasoning_tokens"):
            with pytest.raises(gridnav.GridnavError, match=f"no episode has the metric '{metric}'"):
                show(metric)
    with pytest.raises(gridnav.GridnavError, match="no plot can show half_depth"):
        twins.plots("half_depth")


class Counting(llm_adapter.Backend):
    def load(self):
        self.needs_gpu = True

    def complete(self, requests):
        counts = {"input_tokens": np.int64(9), "output_tokens": np.int32(2)}
        return [llm_adapter.Reply(text="UP", **counts) for _ in requests]


def test_a_back_ends_numpy_counts_and_its_need_of_a_gpu_are_kept():
    policy = llm_adapter.from_backend(Counting())
    gridnav.evaluate(policy, gridnav.MazeTask("easy", episodes=1, max_turns=2), out="out")
    assert gridnav.Run.load("out").summary()["total_input_tokens"] == 18
    assert policy.needs_gpu


def test_an_image_is_refused_on_a_task_with_no_picture():
    task = Lamp()
    task.setting = gridnav.Setting(game="lamp")
    with pytest.raises(gridnav.GridnavError, match="image shows a maze, and lamp has none"):
        gridnav.evaluate(llm_adapter.from_function(lambda _: "UP", image=True), task)


def test_a_report_of_many_agents_tests_each_against_the_best(monkeypatch):
    monkeypatch.setattr("gridnav.report.findings.MOST_AGENTS_IN_PAIRS", 3)
    monkeypatch.setattr("gridnav.report.page.MOST_AGENTS_IN_PAIRS", 3)
    agents = ["random", "dfs", "astar", "greedy"]
    results = gridnav.compare(agents, tiers="hard", episodes=20, out="out", quiet=True)
    every = {frozenset((one.first, one.second)): one for one in results.differences().itertuples()}
    tested = csv_rows("out/differences.csv")
    assert ([row["first"] for row in tested], len(every)) == (["astar"] * 3, 6)
    for row in tested:
        assert float(row["corrected_p"]) >= every[frozenset(("astar", row["second"]))].corrected_p
