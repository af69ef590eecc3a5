"""What `openai:` knows of hosts. These policies are never loaded, so no host is contacted."""

import json

import pytest

import gridnav
import llm_adapter
from llm_adapter.options import FormOptions
from scripted_server import ScriptedServer, completion, error

OPENAI, ANTHROPIC = "https://api.openai.com/v1", "https://api.anthropic.com/v1"
DEEPSEEK, OPENROUTER = "https://api.deepseek.com", "https://openrouter.ai/api/v1"
AZURE = "https://mine.services.ai.azure.com/openai/v1"
CORRIDOR = gridnav.Maze([[0, 0]], starts=[(0, 0)], goals=[(0, 1)])


def policy(url, spec):
    return gridnav.make_policy(f"openai:{spec},base_url={url},api_key_env=none")


def sent(url, spec):
    body = policy(url, spec).backend.as_sent(llm_adapter.Request(messages=[]))
    return {key: body[key] for key in body if key not in ("model", "messages")}


def play(response, **options):
    with ScriptedServer(lambda _: response) as server:
        return gridnav.evaluate(server.spec(**options), gridnav.MazeTask(mazes=[CORRIDOR]))


@pytest.mark.parametrize(
    ("url", "spec", "provider"),
    [
        (ANTHROPIC, "claude-x,reasoning_effort=low", "anthropic"),
        (OPENAI, "gpt-5.4,strategy=tools,reasoning_effort=low", "openai"),
        (OPENAI, "gpt-6-luna,strategy=tools", "openai"),
        (AZURE, "gpt-5.10,strategy=tools", "openai/azure"),
    ],
)
def test_what_a_host_ignores_or_refuses_gets_the_spec_that_works(url, spec, provider):
    with pytest.raises(gridnav.GridnavError) as refusal:
        policy(url, spec)
    assert str(refusal.value).endswith(f"Use inspect:{provider}/{spec}")


@pytest.mark.parametrize(
    ("url", "spec", "ignored"),
    [
        (ANTHROPIC, "claude-x,seed=1", "seed"),
        (DEEPSEEK, "deepseek-reasoner,temperature=0", "temperature"),
        (DEEPSEEK, "deepseek-chat,temperature=0", None),
        (DEEPSEEK, 'm,temperature=0,extra_body={"thinking": {"type": "disabled"}}', None),
        (OPENAI, "gpt-5.4,strategy=tools", None),
        (OPENAI, "gpt-5.2,strategy=tools,reasoning_effort=low", None),
        (OPENAI, "gpt-5.6,strategy=tools,reasoning_effort=none", None),
        (OPENAI, "gpt-5.6,reasoning_effort=high", None),
        (AZURE, "gpt-35-turbo,strategy=tools", None),
        ("http://127.0.0.1:9/v1", "gpt-6,strategy=tools,reasoning_effort=low,seed=1", None),
    ],
)
def test_a_harmless_option_gets_a_warning_and_the_rest_pass(url, spec, ignored, caplog):
    policy(url, spec)
    assert [one.partition(".")[0] for one in caplog.messages] == (
        [f"The server ignores {ignored}"] if ignored else []
    )


@pytest.mark.parametrize(
    ("url", "name"),
    [
        (OPENAI, "max_completion_tokens"),
        (AZURE, "max_completion_tokens"),
        ("https://mine.cognitiveservices.azure.com/openai/v1", "max_completion_tokens"),
        ("https://mine.openai.azure.com/openai/v1", "max_completion_tokens"),
        (DEEPSEEK, "max_tokens"),
    ],
)
def test_the_limit_has_the_name_that_the_host_heeds(url, name):
    assert sent(url, "m,max_tokens=9") == {name: 9}


def test_openrouter_is_told_to_drop_no_option():
    assert sent(OPENROUTER, "m") == {}
    assert sent(OPENROUTER, "m,top_p=1")["provider"] == {"require_parameters": True}
    own = {"require_parameters": False, "order": ["a"]}
    assert sent(OPENROUTER, f"m,top_p=1,extra_body={json.dumps({'provider': own})}") == {
        "top_p": 1,
        "provider": own,
    }


def test_a_model_that_needs_the_responses_api_gets_the_spec_that_works():
    with pytest.raises(gridnav.GridnavError, match="Use inspect:openai/scripted"):
        play(error(404, "This model is only supported in v1/responses."))


@pytest.mark.parametrize(("price", "cost"), [({"cache_write_price": 5}, 424), ({}, 394)])
def test_writing_the_cache_has_its_price(price, cost):
    details = {"cached_tokens": 2, "cache_write_tokens": 30}
    usage = {"prompt_tokens": 100, "completion_tokens": 0, "prompt_tokens_details": details}
    prices = {"input_price": 4, "cached_input_price": 1, "output_price": 9, **price}
    run = play(completion("RIGHT", usage=usage), **prices)
    assert run.summary()["cost"] == pytest.approx(cost / 1e6)


@pytest.mark.parametrize("thinking", ["Not LEFT.", [{"type": "text", "text": "Not LEFT."}]])
def test_thinking_in_chunks_is_stored_and_never_read(thinking):
    chunks = [{"type": "thinking", "thinking": thinking}, {"type": "text", "text": "RIGHT"}]
    run = play(completion({"content": chunks}))
    assert run.records[0].seats[0].choices == ["RIGHT"]
    assert run.transcript(0)[0][0][-1]["thinking"] == "Not LEFT."


def test_the_typed_keywords_are_the_real_options():
    assert llm_adapter.StrategyKeywords.__optional_keys__ == FormOptions.model_fields.keys()
