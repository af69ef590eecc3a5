"""The twins tell search from its absence, for every kind of agent."""

import json
import random
from pathlib import Path

import pytest

import gridnav
from commands import command, csv_rows, json_rows
from scripted_runs import Script
from scripted_server import ScriptedServer, depth_first_player, perfect_player


def by_agent(results, column):
    found = {}
    for row in results.rows():
        found.setdefault(row["agent"], []).append(row[column])
    return found


def test_search_passes_every_depth_and_reflexes_none():
    reflexes = ["wall-follower", "least-visited", "greedy", "dfs", "random", "random-open"]
    results = gridnav.probe(["astar", *reflexes], tiers=16, split="val", pairs=20, quiet=True)
    assert by_agent(results, "depth")["astar"] == [3, 7, 15, 31, 63]
    assert by_agent(results, "both_right") == {"astar": [1] * 5} | dict.fromkeys(reflexes, [0] * 5)
    assert by_agent(results, "horizon") == {"astar": [63] * 5} | dict.fromkeys(reflexes, [0] * 5)
    assert by_agent(results, "horizon_at_least")["astar"] == [True] * 5
    assert "63+" in str(results)


def test_lookahead_has_the_horizon_that_it_is_given():
    agents = [{"spec": "lookahead", "depth": [1, 4, 10, 20]}]
    results = gridnav.probe(agents, tiers=16, split="val", pairs=12, depths=[3, 7, 15, 31])
    assert by_agent(results, "both_right") == {
        "lookahead depth=1": [0, 0, 0, 0],
        "lookahead depth=4": [1, 0, 0, 0],
        "lookahead depth=10": [1, 1, 0, 0],
        "lookahead depth=20": [1, 1, 1, 0],
    }
    assert [found[0] for found in by_agent(results, "horizon").values()] == [0, 3, 7, 15]
    assert not any(row["horizon_at_least"] for row in results.rows())


class Guesser(gridnav.Policy):
    """Takes any open move from a stream of its own, so its two answers are independent."""

    def __init__(self):
        self.stream = random.Random(0)

    def act(self, turns):
        (turn,) = turns
        walls = turn.observation[turn.observation[..., gridnav.Channel.AGENT] == 1][0]
        return [
            gridnav.Decision(
                self.stream.choice([m for m, w in zip(turn.choices, walls, strict=False) if not w])
            )
        ]


def test_a_guesser_gets_a_quarter_at_most():
    (row,) = gridnav.probe(Guesser(), depths=3, pairs=600, split="val").rows()
    assert 0.1 < row["both_right_low"] < 0.25
    assert row["horizon"] == 0


class Witness(Script):
    def __init__(self):
        super().__init__("U")
        self.briefings = []

    def start(self, briefing):
        self.briefings.append(briefing)
        return super().start(briefing)


def test_a_twin_has_the_standard_briefing_its_twins_seed_and_one_decision():
    on_twins, on_mazes = Witness(), Witness()
    run = gridnav.evaluate(on_twins, gridnav.TwinsTask(depth=7, pairs=3, split="val"))
    gridnav.evaluate(on_mazes, gridnav.MazeTask("hard", episodes=1, split="val"))
    assert on_twins.briefings[::2] == on_twins.briefings[1::2]
    assert len({briefing.seed for briefing in on_twins.briefings}) == 3
    assert on_twins.briefings[0] == on_mazes.briefings[0]
    assert {len(record.seats[0].choices) for record in run.records} == {1}


@pytest.mark.parametrize("strategy", ["basic", "react1", "react2", "plan", "look-move", "tools"])
def test_every_strategy_plays_them_for_one_decision_a_maze(strategy):
    explores = strategy in ("look-move", "tools")
    with ScriptedServer(depth_first_player if explores else perfect_player) as server:
        arguments = "probe", "--agent", server.spec(strategy=strategy), "--depth", 7, "--pairs", 4
        (plan,) = json_rows(*arguments, "--dry-run")
        (row,) = json_rows(*arguments)
    assert (row["both_right"], row["unusable"]) == (0 if explores else 1, 0)
    assert row["total_calls"] == 8 * (2 if explores or strategy == "react2" else 1)
    assert plan["calls_low"] <= row["total_calls"] <= plan["calls_high"]


def test_an_unusable_reply_is_wrong_and_is_counted_apart():
    results = gridnav.probe(Script("?"), depths=3, pairs=5)
    (row,) = results.rows()
    assert (row["both_right"], row["one_right"], row["unusable"]) == (0, 0, 10)
    assert "No usable move" in str(results)


def test_a_cap_leaves_the_horizon_unknown_until_it_is_resumed():
    with ScriptedServer(perfect_player) as server:
        arguments = "probe", "--agent", server.spec(concurrency=1), "--pairs", 4, "--out", "out"
        arguments += "--depth", 3, "--depth", 7
        first, second = json_rows(*arguments, "--max-tokens-total", 13 * 110, status=1)
        assert (first["complete"], second["complete"], second["pairs"]) == (True, False, 2)
        assert first["horizon"] is None
        assert second["both_right_low"] < 0.5
        assert [row["horizon"] for row in json_rows(*arguments)] == [7, 7]
    assert len(server.requests) == 16
    assert [row["both_right"] for row in csv_rows("out/twins.csv")] == ["1.0", "1.0"]
    assert gridnav.Results.load("out").table()["horizon"].tolist() == [7, 7]


def test_the_pair_is_the_unit_of_intervals_and_tests():
    results = gridnav.probe(["astar", "greedy"], depths=7, pairs=10)
    assert results.rows()[0]["both_right_low"] == pytest.approx(10 / (10 + 1.96**2), abs=1e-3)
    (test,) = results.differences().to_dict("records")
    assert (test["units"], test["difference"], test["p"]) == (10, 1, 2 / 2**10)


def test_compare_shows_the_horizon_beside_success():
    arguments = "compare", "--agent", "bfs", "--agent", "dfs", "--episodes", 6, "--probe"
    rows = json_rows(*arguments)
    assert [(row["tier"], row["horizon"]) for row in rows[2:4]] == [("hard", 15), ("easy", 0)]
    heading, bfs, *_ = command(*arguments).stdout.splitlines()
    assert heading.split() == ["Success", "easy", "medium", "hard", "Horizon"]
    assert bfs.endswith("15+")
    assert "horizon" not in json_rows(*arguments[:-1])[0]


def test_each_generator_has_its_own_column_and_folder():
    arguments = "--agent", "dfs", "--tier", "hard", "--generator", "Wilson", "--generator", "prim"
    rows = json_rows("compare", *arguments, "--episodes", 3, "--split", "val", "--out", "out")
    assert [(row["tier"], row["generator"]) for row in rows] == [
        ("hard", "wilson"),
        ("hard", "prim"),
    ]
    assert json.loads(Path("out/dfs/hard-prim/run.json").read_text())["task"]["split"] == "val"
    text = command("probe", *arguments, "--depth", 3, "--pairs", 2).stdout
    assert "Both right: hard (generator=wilson)" in text
    assert "Both right: hard (generator=prim)" in text


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("probe --view local", "twins need the full view"),
        ("compare --probe --view local", "twins need the full view"),
        ("compare --probe --agents 2", "played by one agent"),
        ("probe --depth 1", "depth 1"),
        ("probe --depth 63", "hard"),
        ("probe --generator scatter", "scatter"),
        ("probe --pairs 0", "greater than or equal to 1"),
        ("compare --generator kruskal", "unknown generator"),
    ],
)
def test_a_mistake_gets_one_message_before_any_work(arguments, message):
    result = command(*arguments.split(), "--agent", "bfs", "--out", "out", status=2)
    assert message in result.stderr
    assert not Path("out").exists()
