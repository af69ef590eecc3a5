"""The half depth, its interval and its test; climbs; and what an unusable answer does to them."""

import itertools
import math
from pathlib import Path

import pytest

import gridnav
import llm_adapter
from commands import command, every_form, json_rows
from gridnav.analysis.curves import crossings
from scripted_runs import Script
from scripted_server import ScriptedServer, completion, perfect_player

pytestmark = pytest.mark.usefixtures("without_plots")


def lookahead(*depths):
    return {"spec": "lookahead", "depth": list(depths)}


def by_agent(results):
    return {row["agent"]: row for row in results.rows()}


@pytest.mark.parametrize(
    ("rates", "expected"),
    [
        ([1, 1, 0, 0], (math.sqrt(8 * 16), 8, 16)),  # a step can be anywhere between two depths
        ([0.9, 0.5, 0.1, 0], (8, 8, 8)),
        ([1, 0.6, 0.3, 0], (8 * 2 ** (1 / 3),) * 3),
        ([0.2, 0.1, 1, 1], (0, 0, 0)),
        ([1, 1, 0.4, 0.6], (math.inf,) * 3),
    ],
)
def test_what_the_neighbouring_depths_allow(rates, expected):
    assert tuple(crossings([4, 8, 16, 32], [rates])[:, 0]) == pytest.approx(expected)


def test_a_climb_doubles_the_depth_and_its_interval_holds_the_true_depth():
    results = gridnav.probe(
        lookahead(5, 12, 26), climb=True, pairs=12, split="val", out="out", quiet=True
    )
    played = [(row["tier"], row["depth"]) for row in results.rows() if row["agent_depth"] == 12]
    assert played == [("medium", 3), ("hard", 7), ("hard", 15), ("8x8", 31)]
    for row in by_agent(results).values():
        assert row["half_depth_low"] <= row["agent_depth"] <= row["half_depth_high"] <= 31
        assert (row["half_depth_beyond"], row["stopped"]) == (None, "it failed twice in a row")
    assert gridnav.Results.load("out").rows() == results.rows()
    assert "half-depth-by-depth" in results.plots("half_depth")


def test_a_climb_ends_at_the_largest_depth_or_where_the_agent_cannot_play():
    class Small(Script):
        def check(self, setting):
            if max(setting.shapes) > (13, 13):
                raise gridnav.GridnavError("it is too large")

        def act(self, turns):
            return astar.act(turns)

    astar = gridnav.make_policy("astar")
    small = Small("U")
    small.encoding, small.start = astar.encoding, astar.start
    results = gridnav.probe(
        ["astar", small], kind="Goal", climb=True, max_depth=40, pairs=4, quiet=True
    )
    assert [row["depth"] for row in results.rows()] == [8, 16, 32, 8, 16]
    rows = by_agent(results).values()
    assert [(row["half_depth"], row["half_depth_beyond"]) for row in rows] == [
        (32, "above"),
        (16, "above"),
    ]
    assert results.caveats() == ["script can't play depth 32: it is too large"]


def test_both_kinds_and_forks_stand_in_tables_of_their_own_and_resume_under_a_cap():
    with ScriptedServer(perfect_player) as server:
        arguments = (
            "probe",
            "--agent",
            server.spec(concurrency=1),
            "--kind",
            "wall",
            "--kind",
            "goal",
        )
        arguments += "--climb", "--max-depth", 16, "--forks", 1, "--pairs", 2, "--out", "out"
        (estimate,) = json_rows(*arguments, "--dry-run")
        json_rows(*arguments, "--max-tokens-total", 5 * 110, status=1)
        rows = json_rows(*arguments)
    assert {(row["kind"], row["forks"], row["both_right"]) for row in rows} == {
        ("wall", 1, 1),
        ("goal", 1, 1),
    }
    assert len(server.requests) == 4 * len(rows) == estimate["episodes"]
    assert "goal twins of growing sizes (forks=1)" in Path("out/report.html").read_text()


def test_two_half_depths_are_compared_on_the_same_pairs():
    agents = [
        "lookahead,depth=4,name=a",
        "lookahead,depth=5,name=b",
        "lookahead,depth=8,name=c",
        "astar",
    ]
    results = gridnav.probe(agents, pairs=20, split="val", quiet=True)
    tests = {(one.first, one.second): one for one in results.differences("half_depth").itertuples()}
    assert (tests["a", "b"].difference, tests["a", "b"].p > 0.5) == (0, True)
    assert tests["a", "c"].difference == pytest.approx(math.sqrt(3 * 7) - math.sqrt(7 * 15))
    assert tests["c", "astar"].difference == pytest.approx(math.sqrt(7 * 15) - 15)
    assert "half depth of astar lies outside the depths played" in tests["c", "astar"].caveats
    assert tests["a", "c"].caveats == ""
    for one in tests.values():
        assert (
            (one.p < 0.05) == (one.difference_high < 0) == ((one.first, one.second) != ("a", "b"))
        )


def test_a_groups_interval_covers_its_seeds():
    def half_depth(*depths):
        agents = [f"lookahead,depth={depth},group=g,name=s{at}" for at, depth in enumerate(depths)]
        row = gridnav.probe(agents, pairs=20, split="val", quiet=True).rows(grouped=True)[0]
        return row["half_depth_low"], row["half_depth_high"]

    assert half_depth(8, 8, 8) == (7, 15)
    assert half_depth(8, 8, 4)[0] < 7


def test_an_unusable_reply_gets_one_correction():
    def hesitant(messages):
        return perfect_player({"messages": messages}) if len(messages) > 2 else "Let me see."

    (row,) = gridnav.probe(
        llm_adapter.from_function(hesitant), depths=7, pairs=3, quiet=True
    ).rows()
    assert (row["both_right"], row["second_tries"], row["unusable"], row["calls"]) == (1, 6, 0, 2)


def test_many_lost_answers_are_named_beside_the_horizon_in_every_form():
    calls = itertools.count()

    def respond(body):
        return completion("Let me", "length") if next(calls) < 2 else perfect_player(body)

    with ScriptedServer(respond) as server:
        results = gridnav.probe(
            server.spec(concurrency=1), depths=7, pairs=5, out="out", quiet=True
        )
    (row,) = results.rows()
    assert (row["unusable"], row["cut_off"]) == (0, 1)
    assert "7+ (10% no move)" in str(results)
    assert all("at depth 7 were unusable or cut off" in text for text in every_form(results, "out"))


def test_the_brief_form_is_one_table():
    arguments = (
        "compare",
        "--agent",
        "bfs",
        "--agent",
        "wall-follower",
        "--tier",
        "hard",
        "--episodes",
        8,
    )
    arguments += "--probe", "--kind", "wall", "--kind", "goal"
    heading, bfs, _, blank, *rest = command(*arguments, "--brief").stdout.splitlines()
    assert " ".join(heading.split()) == "Success hard Half depth: wall Half depth: goal"
    assert (bfs.split()[-4:], blank) == (["over", "15", "over", "24"], "")
    assert " ".join(rest).startswith("To see every table and a report")
    row = json_rows(*arguments)[0]
    assert (row["horizon"], row["goal_half_depth"], row["goal_half_depth_beyond"]) == (
        15,
        24,
        "above",
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("probe --climb --tier hard", "leave out tiers"),
        ("probe --climb --depth 7", "leave out depths"),
        ("probe --max-depth 31", "max_depth is for a climb"),
        ("probe --kind goal --climb --max-depth 7", "raise max_depth"),
        ("probe --kind goal --depth 7", "even"),
        ("compare --kind goal", "kind is for twins"),
    ],
)
def test_options_that_do_not_go_together_are_refused(arguments, message):
    assert message in command(*arguments.split(), "--agent", "bfs", status=2).stderr


def test_a_dry_run_learns_from_a_pilot():
    calls = itertools.count()

    def thinker(body):
        usage = {"prompt_tokens": 400, "completion_tokens": 20_000 + 1_500 * (next(calls) % 11)}
        return completion(perfect_player(body), usage=usage)

    with ScriptedServer(thinker) as server:
        agent = server.spec(input_price=2, output_price=10, concurrency=1)
        arguments = "probe", "--agent", agent, "--out", "out", "--depth"
        (pilot,) = json_rows(*arguments, 7, "--pairs", 10)
        (more,) = json_rows(*arguments, 7, "--pairs", 20, "--dry-run")
        (deeper,) = json_rows(*arguments, 15, "--pairs", 10, "--dry-run")
        cost = json_rows(*arguments, 7, "--pairs", 20)[0]["total_cost"] - pilot["total_cost"]
    assert 0.8 * cost < more["cost_low"] < cost < more["cost_high"] < 1.2 * cost
    assert 0.5 * cost < deeper["cost_low"] < cost < deeper["cost_high"]
