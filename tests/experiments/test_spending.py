"""Dry runs, and how tokens and cost are shown."""

import json
from pathlib import Path

import pytest

import gridnav
from commands import command, csv_rows, json_rows
from gridnav.experiments.agents import Agent
from gridnav.experiments.progress import Progress
from paid_runs import erratic_player, half_solver
from scripted_server import ScriptedServer, completion, error, perfect_player

pytestmark = pytest.mark.usefixtures("without_plots")

QUICK = "compare", "--tier", "easy", "--episodes", 4, "--max-turns", 20
PRICES = {"input_price": 2, "output_price": 10}


def metered(player):
    """Counts a token for every three characters."""

    def respond(body):
        read = len(json.dumps([body["messages"], body.get("tools", [])])) // 3
        return completion(player(body), usage={"prompt_tokens": read, "completion_tokens": 20})

    return respond


@pytest.mark.parametrize("strategy", ["basic", "react1", "react2", "plan", "look-move", "tools"])
def test_a_dry_run_calls_nobody_and_its_range_holds_the_real_run(strategy):
    with ScriptedServer(metered(erratic_player)) as server:
        agent = "--agent", server.spec(strategy=strategy, max_tokens=30, concurrency=1, **PRICES)
        (plan,) = json_rows(*QUICK, *agent, "--dry-run", "--out", "out")
        assert not server.requests
        assert not Path("out").exists()
        (row,) = json_rows(*QUICK, *agent)
    assert plan["first_request"] == server.requests[0]
    for name in ("calls", "input_tokens", "output_tokens", "cost"):
        assert plan[f"{name}_low"] <= row[f"total_{name}"] <= plan[f"{name}_high"]


def test_the_ends_of_the_range_of_calls_are_reached():
    for player, end in ((perfect_player, "calls_low"), (lambda body: "Hm.", "calls_high")):
        with ScriptedServer(player) as server:
            arguments = *QUICK, "--agent", server.spec(strategy="react2")
            (plan,) = json_rows(*arguments, "--dry-run")
            command(*arguments)
        assert plan[end] == len(server.requests)


def test_a_dry_run_leaves_out_stored_episodes_and_journalled_calls():
    with ScriptedServer(lambda body: "Hm.") as server:
        arguments = *QUICK, "--agent", server.spec(concurrency=1), "--agent", "bfs", "--out", "out"
        command(*arguments, "--max-tokens-total", 27 * 110, status=1)
        model, search = json_rows(*arguments, "--dry-run")
        text = command(*arguments, "--dry-run").stdout
    assert (model["episodes"], model["stored_episodes"], model["calls_high"]) == (3, 1, 80 - 27)
    assert (model["cost_high"], search["episodes"], search["cost_high"]) == (None, 0, 0)
    assert server.requests[20]["messages"][-1]["content"] in text
    assert "give the agent input_price" in text
    assert "max_tokens is not set" in text


def test_a_dry_run_never_starts_a_policy_that_cannot_forecast():
    (row,) = json_rows(*QUICK, "--agent", "py:toy_policies:Paying,ledger=ledger", "--dry-run")
    assert row["calls_high"] is None
    assert not Path("ledger").exists()


def test_cached_input_has_its_own_price_and_reasoning_is_stored():
    usage = {"prompt_tokens": 100, "completion_tokens": 10}
    usage["prompt_tokens_details"] = {"cached_tokens": 80}
    usage["completion_tokens_details"] = {"reasoning_tokens": 7}
    with ScriptedServer(lambda body: completion("Hm.", usage=usage)) as server:
        arguments = *QUICK, "--agent", server.spec(cached_input_price=0.5, **PRICES), "--out", "out"
        result = command(*arguments)
        (row,) = json_rows(*arguments)
    assert (row["cached_tokens"], row["reasoning_tokens"]) == (1600, 140)
    assert row["total_cost"] == pytest.approx(80 * (20 * 2 + 80 * 0.5 + 10 * 10) / 1e6)
    assert result.stdout.split("Spent in all")[1].split()[6:11][-4:] == [
        "80",
        "8,000",
        "800",
        "0.014",
    ]
    assert "This command spent: 80 calls, 8,800 tokens, cost 0.014." in result.stderr


def test_usage_that_was_not_sent_is_unknown_everywhere_and_a_cap_still_stops():
    with ScriptedServer(lambda body: completion(half_solver(body), usage=None)) as server:
        arguments = *QUICK, "--agent", server.spec(**PRICES), "--out", "out"
        command(*arguments, "--max-tokens-total", 1000, status=1)
        assert len(server.requests) < 12
        text = command(*arguments).stdout
        (row,) = json_rows(*arguments)
    assert text.count("unknown") == 3
    for name in ("input_tokens", "output_tokens", "cached_tokens", "cost", "total_cost"):
        assert row[name] is None
        assert csv_rows("out/results.csv")[0][name] == ""
    assert {one["input_tokens"] for one in csv_rows("out/episodes.csv")} == {""}


def test_the_bar_shows_a_wait_and_the_spending():
    policy = gridnav.Policy.from_function(lambda observation: 0)
    policy.waiting_note = lambda: "rate limited"
    budget = gridnav.Budget()
    budget.spend(policy, gridnav.Usage(calls=2, input_tokens=1200, cost=1.5))
    note = Progress(budget, quiet=True).note(Agent.parse(policy))
    assert note == "rate limited; 2 calls, 1,200 tokens, cost 1.50"


def test_a_first_prompt_that_cannot_fit_is_the_users_mistake_and_is_not_journalled():
    answers = [error(400, "This model's maximum context length is 4096 tokens.")]
    with ScriptedServer(lambda body: answers.pop() if answers else perfect_player(body)) as server:
        arguments = *QUICK, "--agent", server.spec(concurrency=1), "--out", "out"
        assert "maximum context length is 4096" in command(*arguments, status=2).stderr
        assert json_rows(*arguments)[0]["score"] == 1.5
