"""`openai:` against a scripted server on loopback."""

import json
import logging
import pickle
import threading
import traceback

import pytest
from click.testing import CliRunner

import gridnav
from gridnav.cli import main
from scripted_server import (
    Response,
    ScriptedServer,
    completion,
    depth_first_player,
    error,
    perfect_player,
)

KEY = "sk-made-up-for-this-test-0123456789"
FAULTS = [error(429), error(500), Response(None), Response(None, delay=5)]


def easy(episodes=1, **options):
    return gridnav.MazeTask("easy", episodes=episodes, **options)


def study(sizes, episodes, **options):
    config = gridnav.read_config("look-move")
    setting = ("split", "extra_passage_frac", "placement", "view", "moves", "max_turns")
    options = {name: config[name] for name in setting} | options
    return gridnav.MazeTask(sizes, episodes=episodes, **options)


def compare(*arguments):
    return CliRunner().invoke(main, ["compare", "--tier", "easy", "--json", *map(str, arguments)])


@pytest.mark.parametrize("strategy", ["basic", "react1", "react2", "plan"])
def test_a_perfect_player_scores_full_marks(strategy):
    with ScriptedServer(perfect_player) as server:
        task = gridnav.MazeTask("3,4,6", episodes=6)
        row = gridnav.evaluate(server.spec(strategy=strategy), task).summary()
    assert (row["episodes"], row["score"]) == (6, 1.5)
    a_turn = {"basic": 1, "react1": 1, "react2": 2}
    assert row["calls"] == (a_turn[strategy] * row["turns"] if strategy in a_turn else 1)


@pytest.mark.parametrize("strategy", ["look-move", "tools"])
def test_depth_first_solves_the_studys_mazes_with_the_caps_lifted(strategy):
    with ScriptedServer(depth_first_player) as server:
        run = gridnav.evaluate(server.spec(strategy=strategy), study("4,5,6,7", 8, max_turns=200))
    row = run.summary()
    assert (row["episodes"], row["reached_goal"], row["invalid_move_rate"]) == (8, 1, 0)
    assert "You are at (4, 4). The goal is at (1, 1)." in json.dumps(server.requests)


@pytest.mark.parametrize("strategy", ["basic", "react1", "react2", "plan", "look-move", "tools"])
def test_one_failure_in_five_changes_no_result(strategy):
    explores = strategy in ("look-move", "tools")
    count = 20 if strategy == "plan" else 3
    task = study(4, count) if explores else easy(count, moves="tile", placement="corners")
    results = []
    for faults in ((), FAULTS):
        with ScriptedServer(
            depth_first_player if explores else perfect_player, faults=faults
        ) as at:
            run = gridnav.evaluate(at.spec(strategy=strategy, timeout=0.5, max_retries=9), task)
        row = {key: run.summary()[key] for key in ("episodes", "score", "calls", "input_tokens")}
        results.append((row, [run.transcript(index) for index in range(count)]))
    assert results[0] == results[1]
    assert row["episodes"] == count
    assert len(at.requests) >= row["calls"] * count + len(FAULTS)


def test_only_what_the_user_set_is_sent():
    options = {"temperature": 0, "max_tokens": 9, "seed": 3, "reasoning_effort": "low"}
    with ScriptedServer(lambda _: "UP") as server:
        gridnav.evaluate(server.spec(), easy(max_turns=1))
        run = gridnav.evaluate(server.spec(**options, extra_body='{"top_k": 2}'), easy(max_turns=1))
    plain, tuned = server.requests
    assert set(plain) == {"model", "messages"}
    assert tuned == plain | options | {"top_k": 2, "seed": tuned["seed"]}  # one for each call
    assert run.header.policies[0]["decoding"] == options | {"top_k": 2}


@pytest.mark.parametrize(
    ("response", "kind"),
    [
        ({"content": None}, "unusable"),
        ({"content": None, "refusal": "I won't go UP"}, "unusable"),
        ({"content": "UP", "reasoning": "Action: DOWN", "tool_calls": None}, "choice"),
        ({"content": [{"type": "thinking"}, {"type": "text", "text": "UP"}]}, "choice"),
        (completion({"content": None, "reasoning": "UP"}, "length"), "cut_off"),
        (Response(200, {"choices": [{"finish_reason": "content_filter"}]}), "unusable"),
        (error(400, "flagged", "content_filter"), "unusable"),
    ],
)
def test_what_the_agent_brought_on_itself_is_scored(response, kind):
    with ScriptedServer(lambda _: response) as server:
        run = gridnav.evaluate(server.spec(), easy(max_turns=2))
    assert run.records[0].seats[0].kinds[0] == kind
    assert (run.summary()["errors"], run.summary()["score"]) == (0, 0)


@pytest.mark.parametrize(
    "response",
    [
        Response(200, {"choices": []}),
        Response(200, {"error": {"message": "upstream is down"}}),
        Response(200, "<html>Sign in</html>", {"Content-Type": "text/html"}),
        completion("UP", "error"),
        error(503),
        error(429, "too many tokens a minute for this context length"),
        Response(None),
    ],
)
def test_an_outage_is_an_error_and_never_a_score(response):
    with ScriptedServer(lambda _: response) as server:
        row = gridnav.evaluate(server.spec(max_retries=1), easy()).summary()
    assert (row["episodes"], row["errors"], row["score"]) == (0, 1, None)
    assert len(server.requests) == (1 if response.status == 200 else 2)


def test_a_server_that_never_answered_is_waited_for_only_once():
    with ScriptedServer(lambda _: Response(None)) as server:
        run = gridnav.evaluate(server.spec(max_retries=1, concurrency=1), easy(4))
    assert (run.summary()["errors"], len(server.requests)) == (4, 5)


def test_resuming_plays_only_the_episodes_that_an_outage_took(tmp_path):
    with ScriptedServer(None) as server:
        server.respond = lambda body: (
            error(500) if len(server.requests) > 2 else perfect_player(body)
        )
        spec = server.spec(strategy="plan", concurrency=1, max_retries=0)
        first = compare("--agent", spec, "--episodes", 5, "--out", tmp_path)
        server.respond, server.requests = perfect_player, []
        second = compare("--agent", spec, "--episodes", 5, "--out", tmp_path)
    assert (first.exit_code, json.loads(first.stdout)[0]["errors"]) == (1, 3)
    assert (second.exit_code, json.loads(second.stdout)[0]["score"]) == (0, 1.5)
    assert len(server.requests) == 3


@pytest.mark.parametrize("status", [400, 401, 403, 404])
def test_a_wrong_key_or_model_stops_the_run_at_once(status):
    with ScriptedServer(lambda _: error(status, "no such thing")) as server:
        result = compare("--agent", server.spec(concurrency=2), "--episodes", 20)
    assert result.exit_code == 2
    assert result.stderr.count("no such thing") == 1
    assert len(server.requests) <= 2


def test_the_key_is_sent_and_never_kept_or_shown(tmp_path, monkeypatch, caplog):
    monkeypatch.setenv("MY_KEY", f"{KEY}\n")
    caplog.set_level(logging.INFO)
    responses = iter([f"UP {KEY}", "UP", error(500, KEY), error(401, f"bad key {KEY}")])
    with ScriptedServer(lambda _: next(responses)) as server:
        policy = gridnav.make_policy(
            server.spec(api_key_env="MY_KEY", max_retries=0, concurrency=1)
        )
        with pytest.raises(gridnav.GridnavError, match=r"bad key \*\*\*") as raised:
            gridnav.evaluate(policy, easy(3, max_turns=2), out=tmp_path)
    assert set(server.keys) == {f"Bearer {KEY}"}
    stored = "".join(path.read_text() for path in tmp_path.rglob("*.json*"))
    assert stored.count("***") == 2
    assert KEY not in stored + caplog.text + "".join(traceback.format_exception(raised.value))
    assert KEY.encode() not in pickle.dumps(policy)


def test_a_local_server_needs_no_key_and_a_loaded_policy_can_travel(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    with ScriptedServer(perfect_player) as server:
        policy = gridnav.make_policy("openai:scripted", base_url=f"{server.url}/chat/completions")
        policy.load()
        assert (
            gridnav.evaluate(pickle.loads(pickle.dumps(policy)), easy()).summary()["score"] == 1.5
        )


def test_tokens_calls_latency_and_cost_are_recorded():
    with ScriptedServer(lambda _: "UP", delay=0.01) as server:
        spec = server.spec(input_price=2, output_price=10, strategy="react2")
        usage = gridnav.evaluate(spec, easy(max_turns=3)).records[0].seats[0].usage
    assert (usage.calls, usage.input_tokens, usage.output_tokens) == (6, 600, 60)
    assert usage.cost == pytest.approx(600 * 2e-6 + 60 * 10e-6)
    assert usage.latency >= 0.06


def test_missing_usage_is_said_once_and_is_not_a_cost_of_zero(caplog):
    with ScriptedServer(lambda _: completion("UP", usage=None)) as server:
        row = gridnav.evaluate(
            server.spec(input_price=1, output_price=1), easy(max_turns=3)
        ).summary()
    assert row["calls"] == 3
    assert row["cost"] is row["input_tokens"] is None
    assert caplog.text.count("reports no usage") == 1


@pytest.mark.parametrize("cap", [("--max-tokens-total", 200), ("--max-cost", 0.0002)])
def test_a_cap_stops_the_run_and_it_can_be_resumed(cap, tmp_path):
    with ScriptedServer(perfect_player) as server:
        spec = server.spec(strategy="plan", concurrency=1, input_price=1, output_price=1)
        stopped = compare("--agent", spec, "--episodes", 4, "--out", tmp_path, *cap)
        assert (stopped.exit_code, len(server.requests)) == (1, 2)
        resumed = compare("--agent", spec, "--episodes", 4, "--out", tmp_path)
        unpriced = compare("--agent", server.spec(), "--max-cost", 1)
    assert json.loads(resumed.stdout)[0]["episodes"] == 4
    assert unpriced.exit_code == 2
    assert "input_price" in unpriced.stderr


def test_a_stalled_episode_holds_no_other_back():
    first, others_done, ended = threading.Lock(), threading.Event(), []

    def respond(body):
        if first.acquire(blocking=False):
            others_done.wait(30)
        return perfect_player(body)

    def count(record):
        ended.append(record)
        if len(ended) == 5:
            others_done.set()

    with ScriptedServer(respond) as server:
        gridnav.evaluate(server.spec(concurrency=2), easy(6), on_episode=count)
    assert ended[-1].index in (0, 1)
