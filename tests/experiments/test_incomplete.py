"""A result with episodes missing is marked, bounded, and neither ranked nor tested."""

import random
from pathlib import Path

import pytest

import gridnav
from commands import command, csv_rows, json_rows
from gridnav.analysis.cell import Cell


class Flaky(gridnav.Policy):
    """Plays as wall-follower does, but its service fails in any episode that goes on for long."""

    def __init__(self):
        self.inner = gridnav.make_policy("wall-follower")

    def start(self, briefing):
        return [self.inner.start(briefing)]

    def act(self, turns):
        (turn,) = turns
        turn.memory.append(None)
        if len(turn.memory) > 60:
            raise gridnav.ServiceError("down")
        return self.inner.act([turn._replace(memory=turn.memory[0])])


@pytest.fixture
def results():
    agents = [{"spec": Flaky(), "name": "flaky"}, "wall-follower", "random"]
    return gridnav.compare(agents, tiers="hard", episodes=40, out="out", quiet=True)


def test_it_is_marked_wherever_it_is_shown(results):
    flaky, whole, _ = results.rows()
    assert (flaky["complete"], whole["complete"], results.complete) == (False, True, False)
    assert flaky["reached_goal"] == 1  # which is why that mean is shown nowhere else
    assert flaky["reached_goal_low"] < whole["reached_goal_low"] < whole["reached_goal"] < 0.95
    assert flaky["turns_low"] is None
    shown = f"incomplete [{flaky['reached_goal_low']:.2f}, 1.00]"
    for text in (str(results), results.to_markdown(), Path("out/report.md").read_text()):
        assert shown in text
        assert "1.00 [" not in text
    assert "incomplete" in results.to_latex()
    for name in ("results", "episodes"):
        marks = {(row["agent"], row["complete"]) for row in csv_rows(f"out/{name}.csv")}
        assert marks == {("flaky", "False"), ("wall-follower", "True"), ("random", "True")}


def test_it_is_neither_ranked_nor_tested_nor_plotted(results):
    assert [row["agent"] for row in csv_rows("out/results.csv")][-1] == "flaky"
    pairs = [(row["first"], row["second"]) for row in csv_rows("out/differences.csv")]
    assert pairs == [("wall-follower", "random")]
    assert "flaky" not in Path("out/plots/success-by-size.svg").read_text()
    table = command("report", "out").stdout
    assert table.index("random") < table.index("flaky")


def test_a_killed_run_is_incomplete_with_no_error_stored():
    json_rows("compare", "--agent", "bfs", "--tier", "hard", "--episodes", 10, "--out", "out")
    path = Path("out/bfs/hard/episodes.jsonl")
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:6]))
    (row,) = gridnav.Results.load("out").rows()
    assert (row["complete"], row["episodes"], row["reached_goal_high"]) == (False, 6, 1)
    assert row["reached_goal_low"] < 0.6


# On easy, a few episodes can't tell how many of the others share a layout.
@pytest.mark.parametrize(("tier", "slack"), [("easy", 0.05), ("hard", 0.01)])
def test_the_interval_holds_the_whole_runs_whichever_episodes_are_missing(tier, slack):
    whole, stream = gridnav.evaluate("random-open", gridnav.MazeTask(tier)), random.Random(0)
    by_length = sorted(whole.records, key=lambda record: len(record.seats[0].kinds))
    for order in (by_length, by_length[::-1], stream.sample(by_length, len(by_length))):
        for kept in (1, 20, 60, len(order) - 5):
            part = gridnav.Run(whole.header, order[:kept])
            for metric in ("reached_goal", "score"):
                found, truth = (Cell("", tier, [[run]]).estimate(metric) for run in (part, whole))
                assert found.low <= truth.mean <= found.high
                assert found.low - slack <= truth.low < truth.high <= found.high + slack
