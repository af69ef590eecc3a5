import math
from pathlib import Path

import pytest

import gridnav
from commands import command, csv_rows, json_rows
from gridnav.analysis.curves import crossings
from gridnav.experiments.tasks import SIZES
from scripted_server import ScriptedServer, error, perfect_player

pytestmark = pytest.mark.usefixtures("without_plots")


class UpTo(gridnav.Policy):
    """Searches in mazes of at most `largest` cells a side, and gives up in the others."""

    def __init__(self, largest=6, refuses=False):
        self.largest, self.refuses, self.inner = largest, refuses, gridnav.make_policy("bfs")

    def check(self, setting):
        if self.refuses and max(setting.shapes)[0] // 2 > self.largest:
            raise gridnav.GridnavError("it is too large")

    def start(self, briefing):
        return self.inner.start(briefing)

    def act(self, turns):
        fits = len(turns[0].observation) // 2 <= self.largest
        return self.inner.act(turns) if fits else [gridnav.Decision(kind="give_up")]


@pytest.mark.parametrize(
    ("rates", "size"),
    [
        ([1, 1, 0, 0], math.sqrt(4 * 6)),
        ([1, 0.5, 0.2, 0], 4),
        ([0.9, 0.4, 0.75, 0.25, 0.1], math.sqrt(6 * 8)),
        ([1, 0, 0, 1], math.sqrt(3 * 4)),
        ([0.4, 0.1], 0),
        ([0.4, 0.6], math.inf),
    ],
)
def test_where_a_climb_falls_through_one_half(rates, size):
    assert crossings(SIZES[: len(rates)], [rates])[0, 0] == pytest.approx(size)


def test_it_stops_two_rungs_after_the_fall():
    results = gridnav.ladder(UpTo(6), split="val", out="out")
    (row,) = results.rows()
    assert [(rung["size"], rung["optimal"]) for rung in row["rungs"]] == [
        *((3, 1), (4, 1), (6, 1), (8, 0), (12, 0))
    ]
    assert row["half_size"] == pytest.approx(math.sqrt(6 * 8))
    assert (row["half_size_low"], row["half_size_high"]) == (6, 8)
    assert (row["generator"], row["beyond"]) == ("wilson", None)
    assert gridnav.Results.load("out").rows() == [row]
    assert [one["size"] for one in csv_rows("out/ladder.csv")] == ["3", "4", "6", "8", "12"]


def test_it_says_when_the_half_size_lies_beyond_an_end():
    arguments = "ladder", "--agent", "bfs", "--agent", "random", "--max-size", 8, "--split", "val"
    top, bottom = json_rows(*arguments)
    assert (top["half_size"], top["beyond"], top["half_size_high"]) == (8, "above", None)
    assert (bottom["half_size"], bottom["beyond"], bottom["half_size_low"]) == (3, "below", None)
    text = command(*arguments).stdout
    assert "over 8" in text
    assert "under 3" in text


def test_the_local_view_is_judged_by_success():
    (row,) = json_rows("ladder", "--agent", "dfs", "--view", "local", "--max-size", 4)
    assert (row["metric"], row["rungs"][0]["reached_goal"]) == ("reached_goal", 1)


def test_a_size_that_an_agent_refuses_ends_its_climb():
    results = gridnav.ladder(UpTo(4, refuses=True), episodes=5)
    assert (results.rows()[0]["half_size"], results.rows()[0]["beyond"]) == (4, "above")
    assert results.notes == ["UpTo can't play size 6: it is too large"]


def small_context(body):
    fits = "#" * 13 not in body["messages"][-1]["content"]
    return perfect_player(body) if fits else error(400, "The maximum context length is 500.")


def test_a_prompt_that_outgrows_the_context_ends_the_climb_and_leaves_no_run():
    with ScriptedServer(small_context) as server:
        agent = server.spec(strategy="plan")
        result = command("ladder", "--agent", agent, "--episodes", 4, "--out", "out")
    assert "can't play size 6" in " ".join(result.stdout.split())
    assert gridnav.Results.load("out").complete


def test_a_cap_stops_the_climb_and_a_rung_is_an_ordinary_run():
    with ScriptedServer(perfect_player) as server:
        common = "--agent", server.spec(strategy="plan", concurrency=1), "--episodes", 4
        arguments = "ladder", *common, "--max-size", 8, "--out", "out"
        (plan,) = json_rows(*arguments, "--dry-run")
        assert (plan["calls_low"], plan["episodes"]) == (8, 16)
        (row,) = json_rows(*arguments, "--max-tokens-total", 6 * 110, status=1)
        assert (row["complete"], row["half_size"], len(row["rungs"])) == (False, None, 2)
        assert json_rows(*arguments, "--dry-run")[0]["stored_episodes"] == 6
        command(*arguments)
        rung = command(
            "compare", *common, "--tier", "hard", "--generator", "wilson", "--out", "out"
        )
    assert "half size" not in rung.stdout
    assert len(gridnav.Results.load("out").rows()[0]["rungs"]) == 4
    assert len(server.requests) == 16
    assert len(list(Path("out").rglob("run.json"))) == 4
