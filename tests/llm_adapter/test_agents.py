"""Bad specs are refused when the agent is made, which calls no server and loads no model."""

import subprocess
import sys

import pytest

import gridnav

LOCAL = "openai:m,base_url=http://127.0.0.1:9/v1"
SECRET = "madeUpSecret0123456789"


@pytest.fixture(autouse=True)
def no_key(monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    monkeypatch.setenv("OPENAI_BASE_URL", "http://127.0.0.1:9/v1")


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("openai", "needs a model"),
        ("hf:", "needs a model"),
        ("openai:m,base_url=https://models.example/v1", "OPENAI_API_KEY is not set"),
        (f"{LOCAL},api_key_env=UNSET_KEY", "UNSET_KEY is not set"),
        ("openai:m,base_url=localhost:8000", "http://localhost:8000/v1"),
        ("openai:m,base_url=http://localhost:port", "http://localhost:8000/v1"),
        (f"{LOCAL},strategy=react", "'react1', 'react2'"),
        (f"{LOCAL},temprature=1", "did you mean 'temperature'"),
        (f"{LOCAL},history=-1", "number of turns"),
        (f"{LOCAL},temperature=nan", "finite"),
        (f"{LOCAL},input_price=1", "both input_price and output_price"),
        (f"{LOCAL},replan=true", "basic takes no replan"),
        (f"{LOCAL},strategy=react1,max_calls=5", "react1 takes no max_calls"),
        (f"{LOCAL},rank=true", "unknown key 'rank'"),
        (LOCAL + ',extra_body={"stream": true}', "stream is set by the adapter"),
        (LOCAL + ',prompts={"choose": "x"}', "basic has no prompt 'choose'"),
        (LOCAL + ',prompts={"turn": "{maze}"}', "it takes {feedback}, {observation}, {choices}"),
        ("hf:a/b,rank=true,strategy=react1", "as in basic and react2"),
        ("hf:a/b,top_p=0.5", "set a temperature"),
        ("hf:a/b,batch_size=0", "batch_size"),
        ("hf:./no/such/folder", "neither a model's folder"),
        ("hf:.", "holds no model"),
        ("hf:a/b,adapter=.", "no adapter_config.json"),
    ],
)
def test_a_bad_spec_gets_a_message_that_names_the_right_form(spec, message):
    with pytest.raises(gridnav.GridnavError) as raised:
        gridnav.make_policy(spec)
    assert message in str(raised.value)


@pytest.mark.parametrize(
    "spec",
    [
        f"{LOCAL},api_key={SECRET}",
        f"{LOCAL},api_key_env={SECRET}",
        f"{LOCAL},seed=sk-{SECRET}",
        f'{LOCAL},extra_body={{"headers": {{"x-api-key": "{SECRET}"}}}}',
        f"openai:m,base_url=http://me:{SECRET}@127.0.0.1:9/v1",
        f"openai:m,base_url=http://127.0.0.1:9/v1?key={SECRET}",
    ],
)
def test_a_typed_key_is_refused_and_not_repeated(spec):
    with pytest.raises(gridnav.GridnavError, match="api_key_env") as raised:
        gridnav.make_policy(spec)
    assert SECRET not in str(raised.value)


def test_ordinary_options_are_not_taken_for_keys():
    spec = LOCAL + ',max_tokens=5,history=ALL,strategy=Look_Move,extra_body={"stop_token": "x"}'
    about = gridnav.make_policy(spec).describe()
    assert (about["strategy"], about["history"]) == ("look-move", "all")


def test_transport_settings_are_not_part_of_the_description():
    other = f"{LOCAL}/,timeout=5,concurrency=2,max_retries=0,max_wait=1,system_role=true"
    assert gridnav.make_policy(other).describe() == gridnav.make_policy(LOCAL).describe()
    about = {"policy": "openai:m", "base_url": "http://127.0.0.1:9/v1", "decoding": {}}
    assert gridnav.make_policy(other).backend.describe() == about
    folded = gridnav.make_policy(LOCAL, system_role=False).backend.describe()
    assert folded == about | {"system_role": False}


@pytest.mark.parametrize(
    ("options", "limit"),
    [("", None), (",max_tokens=5", 5), (',max_tokens=5,extra_body={"max_tokens": 7}', 7)],
)
def test_the_limit_on_a_reply_is_the_one_that_is_sent(options, limit):
    assert gridnav.make_policy(LOCAL + options).backend.reply_limit() == limit


def test_openai_itself_gets_its_newer_name_for_the_token_limit():
    from llm_adapter.backends.backend import Request

    spec = "openai:m,base_url=https://api.openai.com/v1,api_key_env=none,max_tokens=5"
    body = gridnav.make_policy(spec).backend.as_sent(Request(messages=[]))  # built, never sent
    assert body == {"model": "m", "messages": [], "max_completion_tokens": 5}


def test_making_an_agent_imports_nothing_heavy():
    code = (
        f"import sys, gridnav; gridnav.make_policy('hf:a/b'); gridnav.make_policy('{LOCAL}');"
        "print({'torch', 'transformers', 'openai'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
