"""What changes no move never replays a run, and what does is refused."""

import json
import sys
from pathlib import Path

import pytest

import gridnav
import llm_adapter
from commands import command, json_rows
from gridnav.evaluation.identity import policy_changes
from llm_adapter.replies import RULES_VERSION
from scripted_server import ScriptedServer, error, perfect_player

QUICK = "compare", "--tier", "easy", "--episodes", 2, "--out", "out"


@pytest.fixture
def server():
    with ScriptedServer(perfect_player) as running:
        yield running


@pytest.mark.parametrize("named", ["", ",name=mine"])
def test_no_spelling_of_the_same_agent_pays_again(server, named):
    (first,) = json_rows(*QUICK, "--agent", server.spec() + named)
    with ScriptedServer(perfect_player) as elsewhere:
        for spec in [
            server.spec(timeout=5, max_retries=1, concurrency=2),
            server.spec(strategy="Basic", history=5, hint="false", notes="false", extra_body="{}"),
            server.spec(base_url=server.url + "/"),
            f"OpenAI:scripted, api-key-env = none, base_url = {server.url}",
            elsewhere.spec(base_url=elsewhere.url.replace("127.0.0.1", "localhost")),
        ]:
            (row,) = json_rows(*QUICK, "--agent", spec + named)
            assert row["score"] == 1.5
        assert len(server.requests) + len(elsewhere.requests) == first["total_calls"]
    assert len(list(Path("out").rglob("run.json"))) == 1


def test_cost_comes_from_the_latest_prices(server):
    (row,) = json_rows(*QUICK, "--agent", server.spec())
    assert row["cost"] is row["total_cost"] is None
    calls = row["total_calls"]
    for price in (1, 3):
        (row,) = json_rows(*QUICK, "--agent", server.spec(input_price=price, output_price=10))
        assert row["total_cost"] == pytest.approx(calls * (100 * price + 100) / 1e6)
    assert json_rows(*QUICK, "--agent", server.spec())[0]["cost"] == row["cost"]
    assert gridnav.Results.load("out").rows()[0]["cost"] == row["cost"]
    assert len(server.requests) == calls


def test_a_new_name_is_a_new_run_and_is_never_taken_for_the_unnamed_one(server):
    for spec in (server.spec(name="openai:scripted"), server.spec(name="b"), server.spec()):
        (row,) = json_rows(*QUICK, "--agent", spec)
    assert len(server.requests) == 3 * row["total_calls"]


def test_one_model_on_two_local_servers_is_two_runs(server):
    with ScriptedServer(lambda body: "UP") as other:
        for _ in range(2):
            rows = json_rows(*QUICK, "--agent", server.spec(), "--agent", other.spec())
            assert [row["score"] for row in rows] == [1.5, 0]
        assert len(other.requests) == rows[1]["total_calls"]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"temperature": 0.5}, "decoding.temperature was not set and is now 0.5"),
        ({"history": 2}, "history was 5 and is now 2"),
        ({"prompts": '{"unusable": "No."}'}, "its prompts changed"),
        ({"base_url": "http://127.0.0.1:9/other"}, "base_url was 'localhost/v1' and is now"),
    ],
)
def test_what_changes_play_is_refused_before_any_call(server, change, message):
    (row,) = json_rows(*QUICK, "--agent", server.spec(name="mine"))
    for dry in ((), ("--dry-run",)):
        said = command(*QUICK, *dry, "--agent", server.spec(name="mine", **change), status=2).stderr
        assert message in said
        assert "a new name= or --out" in said
    assert len(server.requests) == row["total_calls"]


def test_another_server_from_the_environment_is_refused(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.url)
    command(*QUICK, "--agent", "openai:scripted,api_key_env=none")
    monkeypatch.setenv("OPENAI_BASE_URL", server.url + "/other")
    said = command(*QUICK, "--agent", "openai:scripted,api_key_env=none", status=2).stderr
    assert "base_url was" in said


@pytest.mark.parametrize(
    ("first", "second", "same"),
    [
        ("https://a.example/v1", "https://A.example:443/v1/", True),
        ("http://[::1]:1/v1", "http://127.0.0.1:2/v1", True),
        ("https://a.example/v1", "https://b.example/v1", False),
        ("http://node:8000/v1", "http://node:8001/v1", False),
        ("http://node:8000/v1", "http://localhost:8000/v1", False),
    ],
)
def test_which_addresses_are_one_server(first, second, same):
    assert (not policy_changes([{"base_url": first}], [{"base_url": second}])) == same


def test_a_models_folder_is_the_same_however_it_is_spelled():
    assert not policy_changes([{"policy": "hf:./models/a/"}], [{"policy": "hf:models/a"}])
    assert policy_changes([{"policy": "hf:models/a"}], [{"policy": "hf:models/b"}])


def test_a_run_that_holds_nothing_gives_way():
    with ScriptedServer(lambda body: error(400) if "seed" in body else "UP") as server:
        command(*QUICK, "--agent", server.spec(name="mine", seed=1), status=2)
        command(*QUICK, "--agent", server.spec(name="mine"))


AGENT = """
import gridnav
from my_rules import MOVE

def make(patience=3):
    return gridnav.Policy.from_function(lambda observation: MOVE)
"""


def own_agent(spec="py:my_edited:make", *, agent=AGENT, rules='MOVE = "UP"', status=0):
    Path("my_edited.py").write_text(agent)
    Path("my_rules.py").write_text(rules)
    try:
        return command(*QUICK, "--agent", spec, status=status)
    finally:
        del sys.modules["my_edited"], sys.modules["my_rules"]


def test_an_edited_agent_is_refused_but_a_comment_or_a_written_default_is_not():
    own_agent()
    own_agent(agent=f"# A remark.\n{AGENT}\n\n")
    own_agent("py:my_edited.py:make,patience=3")
    assert len(list(Path("out").rglob("run.json"))) == 1
    for edit in ({"agent": AGENT.replace(": MOVE", ": 1")}, {"rules": 'MOVE = "DOWN"'}):
        assert "its Python source was edited" in own_agent(**edit, status=2).stderr
    (path,) = Path("out").rglob("run.json")
    header = json.loads(path.read_text())
    del header["policies"][0]["origin"]["source"]  # as the message advises
    path.write_text(json.dumps(header))
    own_agent(rules='MOVE = "DOWN"')


@pytest.fixture
def format_1(server):
    """A paid run as format 1 stored it, made from a new one."""
    (row,) = json_rows(*QUICK, "--agent", server.spec(input_price=1, output_price=2))
    (path,) = Path("out").rglob("run.json")
    header = json.loads(path.read_text())
    del header["labels"], header["policies"][0]["base_url"], header["task"]["generator"]
    del header["versions"][0]["reply_rules"]
    path.write_text(json.dumps(header | {"format": 1}))
    server.requests.clear()
    return row


def test_a_run_of_format_1_is_found_and_resumed(server, format_1):
    assert "rules" not in command(*QUICK, "--agent", server.spec()).stdout
    result = command(*QUICK, "--episodes", 3, "--agent", server.spec(history=5), "--json")
    assert (
        len(server.requests)
        == json.loads(result.stdout)[0]["total_calls"] - format_1["total_calls"]
    )
    assert f"different reply rules, versions 1 and {RULES_VERSION}" in result.stderr


def test_a_run_of_format_1_on_another_server_is_not_taken_for_this_one(server, format_1):
    (row,) = json_rows(*QUICK, "--dry-run", "--agent", server.spec(base_url=server.url + "/other"))
    assert (row["episodes"], row["stored_episodes"]) == (2, 0)


def test_a_run_records_the_version_of_the_reply_rules():
    run = gridnav.evaluate(llm_adapter.from_function(lambda _: "UP"), gridnav.MazeTask(episodes=1))
    assert run.header.versions[0]["reply_rules"] == str(RULES_VERSION)
