"""The OpenEnv package, through its real command and OpenEnv's own client, on loopback."""

import asyncio
import contextlib
import json
import os
import re
import shlex
import subprocess
import sys
import threading
import tomllib
import urllib.error
import urllib.request
from pathlib import Path

import psutil
import pytest
from openenv import GenericEnvClient

import gridnav
import llm_adapter
from scripted_server import depth_first_player, perfect_player, tool_call

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "trainers.md").read_text()
COMMAND = Path(sys.executable).with_name("grid-nav-openenv")


@contextlib.contextmanager
def serving(folder, *arguments):
    """The address of a server on a free port. OpenEnv's switch for its web interface is on."""
    environment = os.environ | {"ENABLE_WEB_INTERFACE": "true"}
    command = [COMMAND, *arguments, "--port", "0"]
    with subprocess.Popen(
        command, cwd=folder, env=environment, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            url = next(found[0] for line in server.stderr if (found := re.search(r"http\S+", line)))
            threading.Thread(target=server.stderr.read, daemon=True).start()
            assert {one.laddr.ip for one in psutil.Process(server.pid).net_connections()} == {
                "127.0.0.1"
            }
            yield url
            assert server.poll() is None
        finally:
            server.terminate()


@pytest.fixture(scope="module")
def documented(tmp_path_factory):
    arguments = shlex.split(re.search(r"^grid-nav-openenv (.*)", PAGE, re.M)[1])
    with serving(tmp_path_factory.mktemp("server"), *arguments) as url:
        yield url


@pytest.fixture(scope="module")
def with_tools(tmp_path_factory):
    with serving(tmp_path_factory.mktemp("server"), "strategy=tools,maze_sizes=easy") as url:
        yield url


def client(url):
    return GenericEnvClient(base_url=url).sync()


def test_the_documented_client(documented, capsys):
    (source,) = re.findall(r"```python\n(from openenv .*?)```", PAGE, re.S)
    exec(source.replace("http://127.0.0.1:8000", documented), {})
    assert capsys.readouterr().out == "0.0 100.0\n"


def test_episodes_at_once_are_the_runners(documented):
    def model(messages):
        return "Hm." if len(messages) == 4 else perfect_player({"messages": messages})

    async def play(seed, all_started):
        async with GenericEnvClient(base_url=documented) as env:
            result, prompts = await env.reset(seed=seed), []
            await all_started.wait()
            while not result.done:
                prompts.append(result.observation["messages"])
                result = await env.step({"reply": model(prompts[-1])})
            assert (await env.state())["step_count"] == len(prompts)
            return prompts, result

    async def play_all():
        barrier = asyncio.Barrier(len(seeds))
        return await asyncio.gather(*(play(seed, barrier) for seed in seeds))

    seeds, mazes = [0, 1, 2, 3, 0, 1, 2, 3], gridnav.MazeEnv(maze_sizes="easy")
    for seed, (prompts, result) in zip(seeds, asyncio.run(play_all()), strict=True):
        mazes.reset(seed=seed)
        sent = []
        policy = llm_adapter.from_function(
            lambda messages, sent=sent: sent.append(messages) or model(messages), strategy="react1"
        )
        (metrics,) = gridnav.evaluate(policy, gridnav.MazeTask(mazes=[mazes.maze])).metrics
        assert prompts == sent
        assert result.observation["scores"].items() <= metrics.items()
        assert 1 < result.reward == metrics["score"] < 1.5


def test_tools_are_offered_and_played(with_tools):
    with client(with_tools) as env:
        result = env.reset(seed=5)
        assert [tool["function"]["name"] for tool in result.observation["tools"]] == [
            "look",
            "move",
        ]
        while not result.done:
            result = env.step({"reply": depth_first_player(result.observation)})
    assert result.observation["scores"]["reached_goal"] == 1


def test_a_bad_reply_or_tool_call_costs_a_turn(with_tools):
    replies = [None, 7, [], "", "\ud800", "<tool_call>{", {}, {"content": 1}, {"choices": 1}]
    replies += [{"tool_calls": [tool_call(name, "{")]} for name in ("fly", "move", "\ud800")]
    move = '<tool_call>{"name": "move", "arguments": {"row": 1, "col": 2}}</tool_call>'
    with client(with_tools) as env:
        env.reset(maze="SG")
        for reply in replies:
            assert not env.step({"reply": reply}).done
        for reply in ("I would", 7, {"content": "I would"}):
            assert not env.step({"reply": reply, "cut_off": True}).done
        scores = env.step({"reply": move}).observation["scores"]
    counts = [scores[name] for name in ("turns", "unusable_replies", "cut_off_replies")]
    assert counts == [len(replies) + 4, len(replies), 3]


def test_a_clients_mistake_is_explained_and_loses_no_episode(documented):
    with client(documented) as env:
        with pytest.raises(RuntimeError, match="call reset"):
            env.step({"reply": "#UP#"})
        env.reset(maze="SG", episode_id="mine")
        for mistake, message in [
            ({"strategy": "plan"}, "when you start the server"),
            ({"seed": -1}, "a seed is"),
            ({"maze": "mazes.txt"}, "its picture"),
            ({"maze": "S#G"}, "can't be reached"),
        ]:
            with pytest.raises(RuntimeError, match=message):
                env.reset(**mistake)
        with pytest.raises(RuntimeError, match="VALIDATION_ERROR"):
            env.step({"text": "#RIGHT#"})
        assert env.step({"reply": "#RIGHT#"}).reward == 1.5
        assert env.state()["episode_id"] == "mine"


def test_the_server_describes_itself_and_has_no_web_page(documented):
    get = urllib.request.build_opener(urllib.request.ProxyHandler({})).open
    assert "reply" in json.load(get(f"{documented}/schema"))["action"]["properties"]
    for page in ("web", "docs"):
        with pytest.raises(urllib.error.HTTPError, match="404"):
            get(f"{documented}/{page}")


def test_a_wrong_option_is_refused_at_the_start():
    done = subprocess.run([COMMAND, "veiw=local", "--port=0"], capture_output=True, text=True)
    assert (done.returncode, done.stderr.count("\n")) == (2, 1)
    assert "did you mean 'view'" in done.stderr


@pytest.mark.parametrize("name", ["gridnav", "openenv"])
def test_a_missing_package_gives_one_install_hint(name):
    program = f"import sys, grid_nav_openenv.command as c; sys.modules['{name}'] = None; c.main()"
    done = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    hint = f"grid-nav-openenv needs {name}; in gridnav's folder, run: pip install '.[openenv]'\n"
    assert (done.returncode, done.stderr) == (1, hint)


def test_no_dependency_names_gridnav():
    project = tomllib.loads((ROOT / "environments/grid_nav_openenv/pyproject.toml").read_text())
    assert [name for name in project["project"]["dependencies"] if "grid" in name.lower()] == []
