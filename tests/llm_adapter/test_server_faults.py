"""Whose fault it is, and what is counted, for all that real servers are known to send.

The cases in servers.jsonl were written for this project, and are model-labelled.
"""

import concurrent.futures
import email.utils
import gc
import json
import time
import tracemalloc
from pathlib import Path

import numpy as np
import pytest

import gridnav
from llm_adapter.backends import retries
from llm_adapter.backends.backend import Request
from llm_adapter.backends.connection import Connection
from scripted_server import Response, ScriptedServer, completion, error, tool_call

CASES = list(map(json.loads, Path(__file__).with_name("servers.jsonl").read_text().splitlines()))
CORRIDOR = gridnav.Maze(np.zeros((1, 4), bool), [(0, 0)], [(0, 3)])
HELLO = Request(messages=[{"role": "user", "content": "hello"}])


class Clock:
    """Time that passes only in the waits between tries, and what the back end says in each."""

    def __init__(self):
        self.now, self.backend, self.said = 0.0, None, []

    def wait(self, seconds):
        self.said.append(self.backend.status() if self.backend else "")
        self.now += seconds


@pytest.fixture
def clock(monkeypatch):
    clock = Clock()
    monkeypatch.setattr(retries, "monotonic", lambda: clock.now)
    monkeypatch.setattr(Connection, "wait", clock.wait)
    return clock


def corridor(max_turns=10, episodes=1):
    return gridnav.MazeTask(mazes=[CORRIDOR] * episodes, max_turns=max_turns)


def in_order(*responses):
    """A script whose last answer repeats."""
    left = list(responses)
    return lambda _: left.pop(0) if len(left) > 1 else left[0]


def outcome(respond, **options):
    """How the corridor ends, what was said of it, and the requests."""
    with ScriptedServer(respond) as server:
        try:
            run = gridnav.evaluate(server.spec(**options), corridor())
        except gridnav.GridnavError as stop:
            return "stop", str(stop), server.requests
    (record,) = run.records
    if record.error:
        return "outage", record.error, server.requests
    ended = "solved" if run.summary()["reached_goal"] else "failed"
    return ended, " ".join(record.seats[0].kinds), server.requests


def ask(response, **options):
    with ScriptedServer(lambda _: response) as server:
        backend = gridnav.make_policy(server.spec(**options)).backend
        (reply,) = backend.complete([HELLO])
        backend.close()
    return reply


@pytest.mark.parametrize("case", [c for c in CASES if "script" in c], ids=lambda c: c["kind"])
def test_each_scripted_case(case, clock):
    script = [
        Response(step["status"], {"error": step["error"]})
        if "error" in step
        else completion(step["content"], step.get("finish_reason", "stop"))
        for step in case["script"]
    ]
    ended, said, requests = outcome(in_order(*script))
    assert ended == case["expect"]
    if ended == "solved":  # the turn was lost, and not asked for again
        lost = "cut_off" if case["kind"] == "output-limit-as-400" else "unusable"
        assert said == f"choice {lost} choice choice"
    elif ended == "failed":
        assert (said, len(requests)) == ("choice give_up", 2)
    elif "error" in case["script"][-1]:
        assert case["script"][-1]["error"]["message"].rstrip(".") in said
    if case["kind"] == "rate-limit-as-413":
        assert "waiting won't help" in said
        assert clock.now == 0


def refusal(status, **fields):
    return Response(status, {"error": fields})


@pytest.mark.parametrize(
    ("response", "expected"),
    [
        # OpenAI
        (error(400, "too much", "context_length_exceeded"), "failed"),
        (error(400, "Input tokens exceed the configured limit of 272000 tokens."), "failed"),
        (error(400, "max_tokens is too large: 99999. This model supports at most 16384"), "stop"),
        (error(429, "You exceeded your current quota.", "insufficient_quota"), "outage"),
        (error(429, "Request too large for m on tokens per min", "rate_limit_exceeded"), "outage"),
        (error(401, "This key has no context window."), "stop"),
        # vLLM
        (Response(400, {"object": "error", "message": "maximum context length is 8"}), "failed"),
        (completion("Looking at the", "abort"), "outage"),
        (completion("so so so so", "repetition"), "solved"),
        # transformers serve
        (Response(422, {"detail": "Unexpected fields in the request: {'top_k'}"}), "stop"),
        # Ollama
        (Response(500, {"error": "error parsing tool call: raw='context length'"}), "solved"),
        (error(400, "m does not support tools"), "stop"),
        # llama.cpp
        (refusal(400, message="too much", code=400, type="exceed_context_size_error"), "failed"),
        (refusal(500, message="Failed to parse input at pos 12: <tool_call>", code=500), "solved"),
        (refusal(500, message="tools param requires --jinja flag", code=500), "stop"),
        # OpenRouter
        (refusal(402, message="Insufficient credits", code=402), "outage"),
        (refusal(403, message='m requires moderation. Your input was flagged for "x"'), "solved"),
        (refusal(200, message="maximum context length is 8", code=400), "failed"),
        (refusal(200, message="No auth credentials", code=401), "stop"),
        (refusal(400, message="Provider error", metadata={"raw": "prompt is too long"}), "failed"),
        (Response(200, {"choices": [{"error": {"message": "lost"}}]}), "outage"),
        # Anthropic
        (error(400, "prompt is too long: 9 tokens > 8 maximum"), "failed"),
        (error(400, "Your credit balance is too low to access the API."), "outage"),
        (refusal(413, message="Over the allowed bytes", type="request_too_large"), "failed"),
        # Google
        (
            Response(400, [{"error": {"message": "9 exceeds the maximum number of tokens"}}]),
            "failed",
        ),
        (completion({}, "function_call_filter: MALFORMED_FUNCTION_CALL"), "solved"),
        (completion("I could go LEFT", "content_filter: RECITATION"), "solved"),
        # A proxy
        (Response(413, "<html>413 Request Entity Too Large</html>"), "stop"),
    ],
)
def test_what_each_server_says(response, expected, clock):
    ended, said, _ = outcome(in_order("RIGHT", response, "RIGHT"), max_retries=0)
    assert ended == expected
    assert ended != "solved" or said.count("choice") == 3 == len(said.split()) - 1


@pytest.mark.parametrize(
    "response",
    [
        refusal(500, message="Context size has been exceeded.", code=500),
        refusal(503, message="Loading model", code=503),
        refusal(529, message="Overloaded", type="overloaded_error"),
        refusal(200, message="Rate limited upstream", code=429),
        error(402, "Too much is in flight."),
        Response(None),
    ],
)
def test_a_passing_outage_costs_no_turn(response, clock):
    assert outcome(in_order("RIGHT", response, "RIGHT"))[:2] == ("solved", "choice choice choice")


def test_the_servers_words_come_with_the_reply_and_without_the_key(monkeypatch):
    monkeypatch.setenv("MY_KEY", "made-up")
    reply = ask(error(400, "made-up:\n\x1b[2Jbad \ud83d", "tool_use_failed"), api_key_env="MY_KEY")
    assert (reply.error, reply.input_tokens) == ("***: [2Jbad", None)
    filtered = ask(completion("I go UP", "content_filter"))
    assert (filtered.text, filtered.extras) == ("", {"unfinished": "I go UP"})
    assert filtered.input_tokens == 100
    assert ask(completion("I go", "length")).error == ""


@pytest.mark.parametrize(
    ("usage", "expected"),
    [
        ({}, (100, 10, None, None)),
        ({"prompt_tokens_details": None, "total_tokens": 110}, (100, 10, None, None)),
        (  # OpenAI
            {
                "prompt_tokens_details": {"cached_tokens": 0},
                "completion_tokens_details": {"reasoning_tokens": 7},
                "total_tokens": 110,
            },
            (100, 10, 0, 7),
        ),
        ({"prompt_cache_hit_tokens": 64, "prompt_cache_miss_tokens": 36}, (100, 10, 64, None)),
        (  # xAI
            {"completion_tokens_details": {"reasoning_tokens": 5}, "total_tokens": 115},
            (100, 15, None, 5),
        ),
        ({"total_tokens": 150}, (100, 50, None, 40)),  # Gemini
        ({"reasoning_tokens": 40}, (100, 50, None, 40)),
        ({"cached_tokens": 900, "total_tokens": 1010}, (1000, 10, 900, None)),
        ({"completion_tokens": None}, (100, None, None, None)),
        ({"prompt_tokens": "many", "cached_tokens": -1}, (None, 10, None, None)),
        ({"prompt_tokens": 0, "completion_tokens": 0}, (None, None, None, None)),
    ],
)
def test_each_servers_usage_is_counted_alike(usage, expected):
    reply = ask(completion("UP", usage={"prompt_tokens": 100, "completion_tokens": 10} | usage))
    counts = reply.input_tokens, reply.output_tokens, reply.cached_tokens, reply.reasoning_tokens
    assert (reply.text, counts) == ("UP", expected)


def truncated(respond, **options):
    """For each call in 30 turns, whether its prompt was taken to be truncated."""
    found = []
    with ScriptedServer(respond) as server:
        policy = gridnav.make_policy(server.spec(**options))
        policy.answered = lambda turn, request, reply: found.append(reply.prompt_truncated)
        gridnav.evaluate(policy, gridnav.MazeTask("hard", episodes=1, max_turns=30, split="val"))
    return found


def counted(message, tokens, **usage):
    return completion(message, usage={"prompt_tokens": tokens, "completion_tokens": 1, **usage})


def tokens_of(messages):
    return len(json.dumps(messages)) // 3


@pytest.mark.parametrize(("history", "context"), [("all", 1500), ("all", 600), (8, 1000)])
@pytest.mark.parametrize("drops", ["tokens", "half", "messages"])
def test_silent_truncation(drops, history, context, caplog):
    cut = []

    def respond(body):
        messages = body["messages"]
        tokens = tokens_of(messages)
        cut.append(tokens > context)
        while tokens_of(messages) > context:
            messages = [messages[0], *messages[2:]]
        kept = {"tokens": context, "half": context * 3 // 4, "messages": tokens_of(messages)}
        return counted("hm", kept[drops] if cut[-1] else tokens)

    found = truncated(respond, history=history)
    assert not any(one and not truly for one, truly in zip(found, cut, strict=True))
    assert 0 < sum(cut) - 2 <= sum(found)
    assert caplog.text.count("OLLAMA_CONTEXT_LENGTH") == 1


def whole(body):
    return counted("hm " * (len(body["messages"]) % 7), tokens_of(body["messages"]))


def with_a_cache(body):
    new = tokens_of(body["messages"][-2:])
    return counted("hm", new, cached_tokens=tokens_of(body["messages"]) - new)


def only_what_is_new(body):
    return counted("hm", tokens_of(body["messages"][-2:]))


def without_old_reasoning(body):
    messages = body["messages"]
    spoke = max(at for at, one in enumerate(messages) if one["role"] == "user")
    kept = [one["content"] for one in messages[:spoke]] + messages[spoke:]
    calls = {"tool_calls": [tool_call("look")]} if len(messages) - spoke < 6 else {}
    return counted({"content": None, "reasoning": "hm " * 500, **calls}, tokens_of(kept))


@pytest.mark.parametrize(
    ("respond", "options"),
    [
        (whole, {"history": 0}),
        (whole, {"history": 8}),
        (whole, {"history": 3, "strategy": "react2"}),
        (whole, {"history": 2, "strategy": "look-move"}),
        (with_a_cache, {"history": "all"}),
        (only_what_is_new, {"history": "all"}),
        (without_old_reasoning, {"strategy": "tools"}),
    ],
)
def test_a_whole_prompt_is_never_called_truncated(respond, options, caplog):
    found = truncated(respond, **options)
    assert len(found) >= 30
    assert not any(found)
    assert not caplog.text


def move_right(body):
    moves = sum(message["role"] == "tool" for message in body["messages"])
    return {"content": None, "tool_calls": [tool_call("move", f'{{"row": 1, "col": {moves + 2}}}')]}


@pytest.mark.parametrize("field", ["reasoning_content", "reasoning"])
def test_reasoning_must_come_back(field):
    def respond(body):
        if any("tool_calls" in one and one.get(field) != "east" for one in body["messages"]):
            return error(400, f"The {field} must be passed back.")
        return move_right(body) | {field: "east"}

    with ScriptedServer(respond) as server:
        run = gridnav.evaluate(server.spec(strategy="tools"), corridor())
    assert run.summary()["reached_goal"] == 1
    assert json.dumps(run.transcript(0)).count(f'"{field}": "east"') == 3


@pytest.mark.parametrize(
    "refused",
    [
        error(400, "System role not supported"),
        error(500, "Jinja Exception: System role not supported"),
        error(400, "Developer instruction is not enabled for models/gemma-3-27b-it"),
        error(400, "Unsupported value: 'messages[0].role' does not support 'system'."),
        error(400, "Conversation roles must alternate user/assistant/user/assistant/..."),
    ],
)
def test_no_system_role(refused):
    def respond(body):
        return refused if body["messages"][0]["role"] == "system" else "RIGHT"

    ended, said, (first,) = outcome(respond)
    assert ended == "stop"
    assert "system_role=false" in said
    ended, _, requests = outcome(respond, system_role="false", history=1)
    system, user = (message["content"] for message in first["messages"])
    assert ended == "solved"
    assert requests[0]["messages"] == [{"role": "user", "content": f"{system}\n\n{user}"}]
    assert requests[-1]["messages"][0]["content"].startswith(system)


def test_tool_without_parameters():
    def gemini(body):
        schemas = [one["function"].get("parameters") for one in body["tools"]]
        if any(schema and not schema["properties"] for schema in schemas):
            return error(400, "parameters.properties: should be non-empty for OBJECT type")
        return move_right(body)

    def strict(body):
        if any("parameters" not in one["function"] for one in body["tools"]):
            return error(422, "tools[0].function: missing field `parameters`")
        return move_right(body)

    for respond, calls in ((gemini, 3), (strict, 4)):
        ended, _, requests = outcome(respond, strategy="tools")
        assert (ended, len(requests)) == ("solved", calls)
    ended, _, requests = outcome(lambda _: error(400, "bad parameters"), strategy="tools")
    assert (ended, len(requests)) == ("stop", 2)


@pytest.mark.parametrize("retry_after", [None, "1", "40", "0", "soon"])
def test_long_rate_limit(retry_after, clock, caplog):
    limited = Response(429, "Slow down", {"Retry-After": retry_after} if retry_after else {})
    with ScriptedServer(lambda _: limited if clock.now < 90 else "RIGHT") as server:
        policy = gridnav.make_policy(server.spec())
        clock.backend = policy.backend
        row = gridnav.evaluate(policy, corridor()).summary()
    assert (row["errors"], row["score"], row["calls"]) == (0, 1.5, 3)
    assert 90 <= clock.now <= 120
    assert len(server.requests) < 45
    assert all(said.startswith("rate limited, next try in ") for said in clock.said)
    assert retry_after != "40" or clock.said[0] == "rate limited, next try in 40 s"
    assert policy.backend.status() == ""
    assert caplog.text.count("has rate limited the run") == 1


def test_a_rate_limit_that_never_ends_is_waited_for_once(clock):
    with ScriptedServer(lambda _: Response(429, "Slow down")) as server:
        task = gridnav.MazeTask("easy", episodes=4, split="val")
        assert gridnav.evaluate(server.spec(concurrency=1), task).summary()["errors"] == 4
    assert clock.now == pytest.approx(600)


@pytest.mark.parametrize(("minutes", "expected"), [(2, "solved"), (60, "outage")])
def test_retry_after_may_be_a_date_and_is_not_waited_for_past_max_wait(minutes, expected, clock):
    date = email.utils.formatdate(time.time() + 60 * minutes, usegmt=True)
    assert outcome(in_order(Response(429, "", {"Retry-After": date}), "RIGHT"))[0] == expected
    assert clock.now == pytest.approx(120 if expected == "solved" else 0, abs=20)


@pytest.mark.parametrize(
    "response", [Response(429, "", {"Retry-After": "300"}), Response(200, trickle=0.01)]
)
def test_closing_ends_a_wait_or_a_request(response):
    with (
        ScriptedServer(lambda _: response) as server,
        concurrent.futures.ThreadPoolExecutor() as pool,
    ):
        backend = gridnav.make_policy(server.spec()).backend
        call = pool.submit(backend.complete, [HELLO])
        while not call.done() and not (server.requests if response.trickle else backend.status()):
            time.sleep(0.01)
        backend.close()
        with pytest.raises(gridnav.ServiceError, match="was closed"):
            call.result(30)
        assert (backend.status(), len(server.requests)) == ("", 1)
        server.respond = lambda _: "UP"
        assert backend.complete([HELLO])[0].text == "UP"


@pytest.mark.parametrize(("status", "options"), [(200, {}), (502, {"max_retries": 0})])
def test_trickle(status, options):
    ended, said, requests = outcome(lambda _: Response(status, trickle=0.01), timeout=1, **options)
    assert (ended, len(requests)) == ("outage", 1)
    assert "timeout=1 seconds" in said


@pytest.mark.parametrize("response", ["UP", error(400, "bad call", "tool_use_failed")])
def test_no_copy_of_a_prompt_waits_for_the_garbage_collector(response):
    long = Request(messages=[{"role": "user", "content": "#" * 10**6}])
    with ScriptedServer(lambda _: server.requests.clear() or response) as server:
        backend = gridnav.make_policy(server.spec()).backend
        backend.complete([HELLO])
        gc.disable()
        tracemalloc.start()
        try:
            backend.complete([long] * 20)
            kept, _ = tracemalloc.get_traced_memory()
        finally:
            tracemalloc.stop()
            gc.enable()
    assert kept < 5 * 10**6


def test_requests_that_are_made_together_start_apart(monkeypatch):
    starts, answer = [], Connection._answer

    def noted(connection, *given):
        starts.append(time.monotonic())
        return answer(connection, *given)

    monkeypatch.setattr(Connection, "_answer", noted)
    slow = ScriptedServer(lambda _: "UP", delay=0.1)
    with slow as server, concurrent.futures.ThreadPoolExecutor(8) as pool:
        backend = gridnav.make_policy(server.spec()).backend
        began = time.monotonic()
        list(pool.map(backend.complete, [[HELLO]] * 8))
        backend.close()
    assert starts[-1] - began > 7 * 0.004


def test_the_headers_that_openais_sdk_takes_from_the_environment_are_sent(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "lab")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: a:b\nnot a header\nAuthorization: Own")
    with ScriptedServer(lambda _: "UP") as server:
        backend = gridnav.make_policy(server.spec()).backend
        backend.complete([HELLO])
        backend.close()
    (sent,) = server.headers
    assert (sent["OpenAI-Organization"], sent["OpenAI-Project"]) == ("lab", None)
    assert (sent["X-Team"], sent.get_all("Authorization")) == ("a:b", ["Own"])
