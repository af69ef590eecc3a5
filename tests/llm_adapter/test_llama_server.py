"""`openai:` against llama.cpp's real server, with a context that is soon outgrown."""

import pytest

import gridnav
from llama_server import MODEL, llama_server, program
from llm_adapter.backends.backend import Request

pytestmark = pytest.mark.skipif(
    not program(), reason="needs llama-server on PATH, as from conda-forge's llama.cpp"
)
CONTEXT = 512
SMALL = ("--ctx-size", CONTEXT, "--parallel", 1, "--threads", 1)
BRIEF = {"temperature": 0, "max_tokens": 8}


@pytest.fixture(scope="module")
def spec():
    with llama_server(*SMALL) as spec:
        yield spec


def task(tier="easy", **options):
    return gridnav.MazeTask(tier, episodes=1, split="val", **options)


def test_the_server_and_hf_give_the_same_reply_and_count_the_same_tokens(spec):
    request = Request(messages=[{"role": "user", "content": "What is the capital of France?"}])
    backend = gridnav.make_policy(spec, **BRIEF).backend
    served, again = backend.complete([request, request])
    (own,) = gridnav.make_policy(f"hf:{MODEL}", max_tokens=8).backend.complete([request])
    assert "Paris" in served.text
    assert (served.text, served.input_tokens) == (own.text, own.input_tokens)
    assert 0 < again.cached_tokens <= again.input_tokens == served.input_tokens


def test_outgrowing_the_context_fails_the_episode(spec):
    policy, replies = gridnav.make_policy(spec, history="all", **BRIEF), []
    policy.answered = lambda turn, request, reply: replies.append(reply)
    row = gridnav.evaluate(policy, task()).summary()
    *fitted, last = replies
    assert (row["errors"], row["gave_up"], last.ending) == (0, 1, "overflow")
    assert f"context size ({CONTEXT} tokens)" in last.error
    assert fitted
    assert all(one.input_tokens < CONTEXT and not one.prompt_truncated for one in fitted)


def test_the_tools_are_accepted(spec):
    run = gridnav.evaluate(gridnav.make_policy(spec, strategy="tools", **BRIEF), task(max_turns=1))
    assert (run.summary()["errors"], run.summary()["calls"]) == (0, 1)
