"""`inspect:`, with the providers' real SDKs, against servers on loopback."""

import asyncio
import importlib.util
import json
import pickle
import signal
import threading

import pytest
from inspect_ai.model import _openai_responses
from inspect_ai.model._providers import anthropic

import gridnav
from llm_adapter.backends import inspect_session
from native_servers import CACHED, MODELS, READ, THINKING, THOUGHT, WRITTEN, NativeServer
from scripted_server import (
    Response,
    ScriptedServer,
    completion,
    depth_first_player,
    error,
    perfect_player,
    with_sight,
)

PRICES = {"input_price": 2, "cached_input_price": 0.2, "cache_write_price": 2.5, "output_price": 8}
COST = (50 * 2 + CACHED * 0.2 + 10 * 2.5 + WRITTEN * 8) / 1e6  # of a call that writes the cache
EFFORT = {
    "openai": lambda body: body["reasoning"]["effort"],
    "anthropic": lambda body: body["output_config"]["effort"],
    "google": lambda body: [*body["generationConfig"]["thinkingConfig"].values()][-1].lower(),
}
NOWHERE = "base_url=http://127.0.0.1:9/v1"  # for what is refused before any request
CORRIDOR = gridnav.Maze([[0, 0, 0]], starts=[(0, 0)], goals=[(0, 2)])


def corridor():
    return gridnav.MazeTask(mazes=[CORRIDOR], max_turns=2)


def ollama(server, **options):
    return server.spec(**options).replace("openai:", "inspect:ollama/")


@pytest.mark.parametrize("provider", MODELS)
def test_effort_and_images_reach_the_request_and_thinking_reaches_the_table(provider):
    with NativeServer(with_sight(perfect_player)) as server:
        specs = [
            server.spec(provider, reasoning_effort="low", **PRICES),
            server.spec(provider, reasoning_effort="high", image="true", **PRICES),
        ]
        results = gridnav.probe(specs, depths=[3], pairs=2, split="val", quiet=True)
    assert list(map(EFFORT[provider], server.requests)) == ["low"] * 4 + ["high"] * 4
    assert ["image/png" in json.dumps(one) for one in server.requests] == [False] * 4 + [True] * 4
    for row, run in zip(results.rows(), results.runs, strict=True):
        assert (row["both_right"], row["reasoning_tokens"]) == (1, THINKING)
        assert (row["input_tokens"], row["output_tokens"]) == (READ, WRITTEN)
        assert row["cost"] == pytest.approx(COST - 5e-6 * (provider == "google"))
        assert run.records[0].seats[0].usage.answered_by == ("model=served",)
        assert run.transcript(0)[0][0][-1]["reasoning"] == THOUGHT


@pytest.mark.parametrize("provider", MODELS)
def test_signed_reasoning_goes_back_and_a_resume_pays_nothing_twice(provider, tmp_path):
    task = gridnav.MazeTask("easy", episodes=1, split="val", view="local", moves="cell")
    with NativeServer(depth_first_player) as server:
        spec = server.spec(provider, strategy="tools", reasoning_effort="low")
        cap = gridnav.Budget(max_tokens=3 * (READ + WRITTEN))
        assert not gridnav.evaluate(spec, task, out=tmp_path, budget=cap).complete
        assert len(server.requests) == 3
        # As in a new process, Inspect no longer has the replies in its own memory.
        anthropic.assistant_internal().thinking_blocks.clear()
        _openai_responses.assistant_internal().tool_calls.clear()
        summary = gridnav.evaluate(spec, task, out=tmp_path).summary()
    assert summary["reached_goal"] == 1
    assert 3 < summary["calls"] == len(server.requests)


def test_the_messages_seeds_and_scores_are_those_of_openai():
    def respond(body):
        response = completion(perfect_player(body) if body["seed"] % 3 else "Let me think.")
        response.body["system_fingerprint"] = "fp"
        return response

    sent, task = [], gridnav.MazeTask("easy", episodes=2, split="val", max_turns=4)
    for spec in (ScriptedServer.spec, ollama):
        with ScriptedServer(respond) as server:
            run = gridnav.evaluate(spec(server, seed=1, system_role="false", concurrency=1), task)
        seats = [(one.seats[0].choices, one.seats[0].usage.answered_by) for one in run.records]
        sent.append(([(one["messages"], one["seed"]) for one in server.requests], seats))
    assert sent[0] == sent[1]
    assert len({seed for _, seed in sent[0][0]}) == 8


@pytest.mark.parametrize(
    ("response", "kinds"),
    [
        (completion("I think that", "length"), ["cut_off"] * 2),
        (completion("RIGHT", "content_filter"), ["unusable"] * 2),
        (completion("RIGHT", "tool_use_failed"), ["unusable"] * 2),
        (completion("RIGHT", None), ["choice"] * 2),
        (completion("RIGHT", "error"), None),
        (completion("RIGHT", "insufficient_system_resource"), None),
        (error(503), None),
        (error(402), None),
    ],
)
def test_an_outage_is_told_from_the_models_failure(response, kinds):
    with ScriptedServer(lambda _: response) as server:
        (record,) = gridnav.evaluate(ollama(server, max_retries=0), corridor()).records
    assert (None if record.error else record.seats[0].kinds) == kinds


def test_a_rate_limit_is_waited_out_and_a_slow_reply_is_not_bought_again():
    left = [error(429)] * 4
    with ScriptedServer(lambda _: left.pop() if left else "RIGHT") as server:
        assert gridnav.evaluate(ollama(server), corridor()).summary()["reached_goal"] == 1
    with ScriptedServer(lambda _: Response(200, trickle=0.01)) as server:
        (record,) = gridnav.evaluate(ollama(server, timeout=1), corridor()).records
    assert "timeout=1 seconds" in record.error
    assert len(server.requests) <= 1


@pytest.mark.parametrize("provider", MODELS)
def test_a_wrong_key_stops_the_run_and_is_not_shown(provider, monkeypatch):
    monkeypatch.setenv("MY_KEY", key := "made-up-0123456789")
    refusal = Response(401, {"error": {"code": 401, "message": f"{key} is no key"}})
    with NativeServer(lambda _: refusal) as server, pytest.raises(gridnav.GridnavError) as stop:
        gridnav.evaluate(server.spec(provider, api_key_env="MY_KEY"), corridor())
    assert "401: *** is no key. Check the key" in str(stop.value)


def test_a_first_prompt_that_is_too_long_stops_the_run():
    response = error(400, "too long", "context_length_exceeded")
    with NativeServer(lambda _: response) as server, pytest.raises(gridnav.TooLargeError):
        gridnav.evaluate(server.spec("openai"), corridor())


@pytest.mark.parametrize(
    ("spec", "said"),
    [
        ("gpt", "give PROVIDER/MODEL"),
        ("nobody/m", "nobody.*not recognized"),
        ("anthropic/m", "ANTHROPIC_API_KEY"),
        ("anthropic/m,seed=1", "takes no seed"),
        ("ollama/m,batch=true", "batch=true is for openai"),
        ("openai/m,batch=true,timeout=5", "takes no timeout"),
        ("ollama/m,reasoning_effort=huge", "reasoning_effort: .*'low'"),
        ('ollama/m,generate_config={"topk": 1}', "Unknown GenerateConfig field"),
        ('ollama/m,generate_config={"cache": true}', "cache is set by the adapter"),
        ('ollama/m,model_args={"api_key": "x"}', "can't hold a key"),
    ],
)
def test_a_mistake_is_explained(spec, said, monkeypatch):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(gridnav.GridnavError, match=said):
        gridnav.make_policy(f"inspect:{spec},{NOWHERE}").load()


def test_a_missing_extra_gets_one_hint(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    with pytest.raises(gridnav.GridnavError, match=r"pip install '.\[inspect\]'"):
        gridnav.make_policy(f"inspect:ollama/m,{NOWHERE}")


def test_a_dry_run_calls_nothing_and_a_loaded_policy_can_travel():
    with NativeServer(perfect_player) as server:
        spec = server.spec("anthropic", max_tokens=9000, **PRICES)
        once = {"depths": [3], "pairs": 1, "split": "val", "dry_run": True, "quiet": True}
        full, half = gridnav.probe([spec, f"{spec},batch=true"], **once).rows()
        assert (server.requests, full["first_request"]["max_tokens"]) == ([], 9000)
        assert half["cost_high"] == pytest.approx(full["cost_high"] / 2)
        (policy := gridnav.make_policy(spec)).load()
        copy = pickle.loads(pickle.dumps(policy))
        assert copy.describe() == policy.describe()
        policy.close()
        copy.close()


class TestBatches:
    TWINS = gridnav.TwinsTask(depth=3, pairs=6, split="val")

    @pytest.fixture(autouse=True)
    def short_waits(self, monkeypatch):
        monkeypatch.setattr(inspect_session, "_BATCH_SECONDS", 0.5)

    @pytest.mark.parametrize("provider", ["openai", "anthropic"])
    def test_requests_go_together_at_half_the_price(self, provider, monkeypatch):
        # However slow the machine, the wait for a batch to fill begins with all its requests made.
        everyone, ask = threading.Barrier(12, timeout=60), inspect_session.InspectSession.ask
        monkeypatch.setattr(
            inspect_session.InspectSession, "ask", lambda *given: (everyone.wait(), ask(*given))[1]
        )
        monkeypatch.setattr(inspect_session, "_BATCH_SECONDS", 1.5)
        with NativeServer(perfect_player) as server:
            spec = server.spec(provider, batch="true", **PRICES)
            rows = gridnav.probe([spec], depths=[3, 7], pairs=3, split="val", quiet=True).rows()
        assert (list(map(len, server.batches)), len(server.requests)) == ([12], 12)
        assert [row["both_right"] for row in rows] == [1, 1]
        assert [row["cost"] for row in rows] == pytest.approx([COST / 2] * 2)

    def test_ctrl_c_sends_no_further_batch(self, monkeypatch):
        everyone = threading.Barrier(8, lambda: signal.pthread_kill(main, signal.SIGINT), 60)
        main, before = threading.get_ident(), set(threading.enumerate())

        async def waiting(session, request):
            asked.append(request)
            await asyncio.sleep(600)

        asked, ask = [], inspect_session.InspectSession.ask
        monkeypatch.setattr(inspect_session.InspectSession, "_ask", waiting)
        monkeypatch.setattr(
            inspect_session.InspectSession, "ask", lambda *given: (everyone.wait(), ask(*given))[1]
        )
        spec = f"inspect:openai/m,{NOWHERE},api_key_env=none,batch=true,concurrency=4"
        with pytest.raises(KeyboardInterrupt):
            gridnav.probe([spec], depths=[3, 7], pairs=6, split="val", quiet=True)
        for thread in set(threading.enumerate()) - before:
            if not thread.daemon:
                thread.join(30)
                assert not thread.is_alive()
        assert len(asked) <= 8

    def test_a_failed_request_loses_no_other_reply(self, tmp_path):
        left = [error(500)]
        with NativeServer(lambda body: left.pop() if left else perfect_player(body)) as server:
            spec = server.spec("openai", batch="true", max_retries=0)
            assert gridnav.evaluate(spec, self.TWINS, out=tmp_path).missing == 1
            assert gridnav.evaluate(spec, self.TWINS, out=tmp_path).summary()["score"] == 1
        assert len(server.requests) == 13

    def test_a_cap_holds(self):
        with NativeServer(perfect_player) as server:
            spec, cap = server.spec("anthropic", batch="true"), 5 * (READ + WRITTEN)
            gridnav.evaluate(spec, self.TWINS, budget=gridnav.Budget(max_tokens=cap))
        assert len(server.requests) == 5

    def test_a_batch_that_is_refused_leaves_no_request_waiting(self):
        with NativeServer(perfect_player) as server:
            server.refuses_batches = True
            run = gridnav.evaluate(server.spec("openai", batch="true", concurrency=4), self.TWINS)
        assert run.missing == 12
        assert all("credit balance" in record.error for record in run.records)
