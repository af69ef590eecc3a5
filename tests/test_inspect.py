"""The Inspect tasks, on Inspect's mock model, and on real SDKs with servers on loopback.

Every scripted reply states its usage: without that, the mock model downloads a tokenizer.
"""

import json
import subprocess
import sys
from pathlib import Path

import anyio
import pytest

import gridnav
import llm_adapter
from native_servers import MODELS, NativeServer
from paid_runs import erratic_player
from scripted_server import (
    ScriptedServer,
    completion,
    depth_first_player,
    perfect_player,
    with_sight,
)

inspect_ai = pytest.importorskip("inspect_ai")

from inspect_ai.log import read_eval_log  # noqa: E402
from inspect_ai.model import ModelOutput, ModelUsage, get_model  # noqa: E402
from inspect_ai.tool import ToolCall  # noqa: E402

import gridnav_inspect  # noqa: E402

USAGE = ModelUsage(input_tokens=100, output_tokens=10, total_tokens=110)
MAZE_SCORES = ("score", "reached_goal", "path_efficiency", "optimal")


@pytest.fixture(autouse=True)
def scratch_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("XDG_DATA_HOME", "XDG_CACHE_HOME"):
        monkeypatch.setenv(name, str(tmp_path / name))


def as_openai(message):
    content = message.content
    if isinstance(content, list):
        content = [
            {"type": "text", "text": one.text}
            if one.type == "text"
            else {"type": "image_url", "image_url": {"url": one.image}}
            for one in content
        ]
    return {"role": message.role, "content": content or None}


def mock_model(player, asked):
    """A scripted player as Inspect's model. `asked` collects its requests."""

    async def generate(messages, tools, tool_choice, config):
        body = {"messages": list(map(as_openai, messages))} | ({"tools": tools} if tools else {})
        asked.append(body)
        answer = player(body)
        fields = answer if isinstance(answer, dict) else {"content": answer}
        await anyio.sleep(fields.get("delay", 0))
        output = ModelOutput.from_content(
            "mock", fields["content"] or "", fields.get("stop", "stop")
        )
        output.usage = USAGE
        output.message.tool_calls = [
            ToolCall(one["id"], one["function"]["name"], json.loads(one["function"]["arguments"]))
            for one in fields.get("tool_calls", ())
        ] or None
        return output

    return get_model("mockllm/model", custom_outputs=generate, memoize=False)


def evaluate(task, player, **settings):
    asked = []
    (log,) = inspect_ai.eval(
        task, mock_model(player, asked), display="none", ctl_server=False, **settings
    )
    return log, asked


def means(log):
    assert log.status == "success", log.error
    return {score.name: score.metrics["mean"].value for score in log.results.scores}


def only_said(player):
    """The same answer through either route, which differ in the other fields of a message."""
    return lambda body: with_sight(player)(body | {"messages": said(body)})


def said(body):
    return [{"role": one["role"], "content": one["content"]} for one in body["messages"]]


def all_said(bodies):
    return sorted(json.dumps(said(body)) for body in bodies)


def sometimes_right(body):
    return perfect_player(body) if erratic_player(body)[1] in "UDL" else "Let me think."


@pytest.mark.parametrize(
    ("player", "options", "view"),
    [
        (sometimes_right, {"strategy": "basic"}, {}),
        (sometimes_right, {"strategy": "react1", "image": True, "history": 1}, {}),
        (erratic_player, {"strategy": "tools"}, {"view": "local", "moves": "cell"}),
    ],
)
def test_mazes_get_our_prompts_and_our_scores(player, options, view):
    suite = {"tier": "easy", "episodes": 4, "seed": 5, "max_turns": 16, **view}
    log, asked = evaluate(gridnav_inspect.maze(**suite, **options), only_said(player))
    with ScriptedServer(only_said(player)) as server:
        ours = gridnav.evaluate(server.spec(**options), gridnav.MazeTask(**suite))
    assert all_said(asked) == all_said(server.requests)
    assert 0 < ours.summary()["score"] < 1.5
    assert means(log) == pytest.approx(
        {name: ours.summary()[name] for name in MAZE_SCORES} | {"stopped": 0}
    )
    by_sample = [sample.scores["maze_scores"].value["score"] for sample in log.samples]
    assert by_sample == [metrics["score"] for metrics in ours.metrics]
    assert sum(event.event == "model" for one in log.samples for event in one.events) == len(asked)


def test_twins_get_our_prompts_and_our_scores():
    def player(body):  # never right at its second try
        return sometimes_right(body) if len(body["messages"]) == 2 else "Let me think."

    log, asked = evaluate(gridnav_inspect.twins(depth=3, pairs=10), player)
    with ScriptedServer(player) as server:
        (row,) = gridnav.probe([server.spec()], depths=[3], pairs=10).rows()
    assert all_said(asked) == all_said(server.requests)
    assert 0 < row["both_right"] < 1
    assert means(log)["both_right"] == pytest.approx(row["both_right"])


def test_goal_twins_with_forks_get_our_prompts_and_our_scores():
    suite = {"kind": "goal", "depth": 16, "forks": 1, "pairs": 10}
    log, asked = evaluate(gridnav_inspect.twins(**suite), sometimes_right)
    with ScriptedServer(sometimes_right) as server:
        run = gridnav.evaluate(server.spec(), gridnav.TwinsTask(**suite))
    assert all_said(asked) == all_said(server.requests)
    (row,) = gridnav.Results([run]).rows()
    assert 0 < row["both_right"] == pytest.approx(means(log)["both_right"])


def test_a_reply_that_was_cut_off_is_read_as_ours_is():
    text = "The best way is to go down"
    suite = {"tier": "easy", "episodes": 1, "max_turns": 2}
    log, _ = evaluate(
        gridnav_inspect.maze(**suite), lambda _: {"content": text, "stop": "max_tokens"}
    )
    with ScriptedServer(lambda _: completion(text, "length")) as server:
        (ours,) = gridnav.evaluate(server.spec(), gridnav.MazeTask(**suite)).metrics
    (theirs,) = log.samples[0].scores["maze_scores"].metadata["episodes"]
    assert theirs["cut_off_replies"] == ours["cut_off_replies"] == 2


@pytest.mark.parametrize(("limit", "delay"), [({"token_limit": 250}, 0), ({"time_limit": 1}, 60)])
def test_a_sample_that_a_limit_stops_has_failed(limit, delay):
    task = gridnav_inspect.maze("easy", 1)
    log, _ = evaluate(task, lambda body: {"content": perfect_player(body), "delay": delay}, **limit)
    assert means(log) == dict.fromkeys(MAZE_SCORES, 0) | {"stopped": 1}
    assert f"{log.samples[0].limit.type}_limit" in limit


def test_an_outage_is_an_error_and_no_score():
    def down(body):
        raise ConnectionError("the server is down")

    log, _ = evaluate(gridnav_inspect.maze("easy", 1), down)
    assert (log.status, log.results) == ("error", None)
    assert "the server is down" in log.error.message


def on_server(task, name, url, **settings):
    model = get_model(name, base_url=url, api_key="none", memoize=False)
    (log,) = inspect_ai.eval(
        task, model, display="none", ctl_server=False, reasoning_summary="none", **settings
    )
    return log


@pytest.mark.parametrize("provider", MODELS)
def test_tools_work_with_each_providers_own_api(provider):
    task = gridnav_inspect.maze("easy", 1, strategy="tools", view="local", moves="cell")
    with NativeServer(depth_first_player) as server:
        url = server.url if provider == "openai" else server.url.removesuffix("/v1")
        log = on_server(task, MODELS[provider], url, reasoning_effort="low")
    assert means(log)["reached_goal"] == 1
    answers = [one for one in log.samples[0].messages if one.role == "tool"]
    assert {one.function for one in answers} == {"look", "move"}


@pytest.mark.parametrize("reason", ["error", "insufficient_system_resource"])
def test_a_finish_reason_that_means_an_outage_is_not_scored(reason):
    def respond(body):  # past the first calls, whose responses Inspect keeps
        return completion("hm", reason if len(server.requests) > 6 else None)

    with ScriptedServer(respond) as server:
        log = on_server(gridnav_inspect.maze("easy", 1), "ollama/m", server.url)
    assert (log.status, log.results, len(server.requests)) == ("error", None, 7)
    assert reason in log.error.message


def test_silent_truncation_is_counted():
    def respond(body):
        tokens = min(len(body["messages"]), 6) * 300
        usage = {"prompt_tokens": tokens, "completion_tokens": 1, "total_tokens": tokens + 1}
        return completion("hm", usage=usage)

    with ScriptedServer(respond) as server:
        log = on_server(gridnav_inspect.maze("easy", 1, max_turns=5), "ollama/m", server.url)
    (episode,) = log.samples[0].scores["maze_scores"].metadata["episodes"]
    assert episode["truncated_prompts"] == 2


@pytest.mark.parametrize(("limit", "calls", "stopped"), [(6, 2, 1), (7, 3, 0)])
def test_the_message_limit_stops_play_and_keeps_the_messages(limit, calls, stopped):
    task = gridnav_inspect.maze("easy", 1, history=0, max_turns=3)
    log, asked = evaluate(task, perfect_player, message_limit=limit)
    assert (len(asked), means(log)["stopped"]) == (calls, stopped)
    roles = [message.role for message in log.samples[0].messages]
    assert roles == ["system", *["user", "assistant"] * 3][:limit]


def test_twins_get_a_second_try():
    def hesitant(body):
        return perfect_player(body) if len(body["messages"]) > 2 else "Let me think."

    log, asked = evaluate(gridnav_inspect.twins(depth=3, pairs=1), hesitant)
    assert (means(log)["both_right"], len(asked)) == (1, 4)


def test_the_typed_keywords_are_the_real_options():
    ours = set(gridnav.EnvKeywords.__annotations__) - {"maze_sizes", "reward", "extra_actions"}
    ours |= {"seed", *llm_adapter.StrategyKeywords.__annotations__}
    assert set(gridnav_inspect.tasks.MazeKeywords.__annotations__) == ours


def test_a_mistake_is_refused_before_any_sample():
    with pytest.raises(gridnav.GridnavError, match="did you mean 'history'"):
        gridnav_inspect.twins(depth=3, pairs=1, histroy=2)


def test_the_command_finds_the_tasks_by_name():
    Path("main.py").write_text(
        f"import sys; sys.path.append({str(Path(__file__).parent)!r})\n"
        "from inspect_ai._cli.main import main\n"
        "from inspect_ai.model import ModelAPI, ModelOutput, modelapi\n"
        "from scripted_server import perfect_player\n"
        "@modelapi(name='scripted')\n"
        "class Scripted(ModelAPI):\n"
        "    async def generate(self, input, tools, tool_choice, config):\n"
        "        body = {'messages': [{'role': one.role, 'content': one.text} for one in input]}\n"
        "        return ModelOutput.from_content('scripted', perfect_player(body))\n"
        "main()\n"
    )
    flags = "--model scripted/m -T tier=hard -T strategy=plan --limit 2 --ctl-server false"
    done = subprocess.run(
        [sys.executable, "main.py", "eval", "gridnav/twins", "gridnav/maze", *flags.split()],
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    scores = {log.eval.task: means(log) for log in map(read_eval_log, Path("logs").glob("*.eval"))}
    assert scores["gridnav/twins"]["both_right"] == 1
    assert scores["gridnav/maze"]["score"] == 1.5
