"""The verifiers environment, through the real vf-eval and a scripted model on loopback."""

import asyncio
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import threading
import tomllib
import zlib
from pathlib import Path

import pydantic
import pytest
import verifiers.v1 as vf
from click.testing import CliRunner

import gridnav
from gridnav.cli import main
from scripted_server import (
    ScriptedServer,
    completion,
    depth_first_player,
    error,
    perfect_player,
    shortest_route,
)

ROOT = Path(__file__).parents[2]
PACKAGE = ROOT / "environments" / "grid_nav"
PAGE = (ROOT / "docs" / "trainers.md").read_text()
WEIGHTS = {"reached_goal": 1, "path_efficiency": 0.5, "progress_metric": 0, "invalid_move_rate": 0}
COUNTS = ("optimal_steps", "turns", "unusable_replies", "cut_off_replies", "gave_up")
MAX_TURNS = 40
HINT = "in gridnav's folder, run: pip install '.[verifiers]'"


@pytest.fixture(autouse=True)
def cache(monkeypatch, tmp_path):
    monkeypatch.setattr("verifiers.v1.runtimes.subprocess.CACHE_DIR", tmp_path)


def run(command, folder):
    """Run a command with no home or keys of the user's."""
    environment = {
        "PATH": str(Path(sys.executable).parent),
        "HOME": str(folder),
        "PRIME_DISABLE_VERSION_CHECK": "1",
        "PRIME_RUNS_MODE": "disabled",
    } | {name: value for name, value in os.environ.items() if name.startswith("NUMBA_")}
    return subprocess.run(
        command, cwd=folder, env=environment, capture_output=True, text=True, timeout=300
    )


def vf_eval(server, folder, *flags):
    """The traces of the documented command, pointed at the server."""
    documented = re.search(r"^vf-eval grid-nav(.*\\\n)*.*", PAGE, re.M)[0].replace("\\\n", "")
    command = shlex.split(documented.replace("http://localhost:8000/v1", server.url))
    assert {"--no-push", server.url, "--client.api-key-var"} <= set(command)
    result = run([*command, "--env.agent.runtime.type", "subprocess", "--no-rich", *flags], folder)
    assert result.returncode == 0, result.stderr
    (file,) = folder.glob("outputs/*/traces.jsonl")
    traces = [json.loads(line)["traces"][0] for line in file.read_text().splitlines()]
    assert [trace["errors"] for trace in traces if not trace["ok"]] == []
    return sorted(traces, key=lambda trace: trace["task"]["data"]["idx"])


def load(agent=None, **taskset):
    config = {"taskset": {"id": "grid-nav", **taskset}, "agent": agent or {}}
    return vf.load_environment(vf.resolve_env_config(config))


def roll_out(env, client):
    """The trace of an env's first task, rebuilt from JSON as a trainer's worker does."""
    assert env.config.agent.runtime.type == "subprocess"
    sent = next(iter(env.taskset))
    task = type(sent)(sent.data.model_validate(sent.data.model_dump(mode="json")), sent.config)

    async def play():
        async with env.serving():
            context = vf.ModelContext(model="scripted", client=client)
            return await env.run_episode(task, context)

    return asyncio.run(play()).traces[0]


def client(server):
    return vf.EvalClientConfig(base_url=server.url, api_key_var="NO_SUCH_KEY")


def erratic_player(body):
    """Right more often than not, and wrong in every way. The prompt alone decides which."""
    right = shortest_route(body["messages"])[0]
    roll = zlib.crc32(json.dumps(body["messages"], sort_keys=True).encode())
    if roll % 97 == 0:
        return error(400, "too long", code="context_length_exceeded")
    faults = [
        "UP",
        "LEFT",
        "Hard to say.",
        {"content": None},
        completion(f"I go {right.lower()}, unless", finish_reason="length"),
        f"<think>Action: UP</think>I go {right.lower()}.",
    ]
    return faults[roll % 16] if roll % 16 < len(faults) else right


def player(body):
    """Perfect in the first maze of each size, and erratic in the others."""
    walls = re.sub("[SG@]", ".", body["messages"][-1]["content"])
    is_first = any(re.sub("[SG]", ".", str(maze)) in walls for maze in first_mazes())
    return perfect_player(body) if is_first else erratic_player(body)


@functools.cache
def first_mazes():
    return gridnav.suite(3, maze_sizes="3,4,6", split="test")


@pytest.fixture(scope="module")
def evaluation(tmp_path_factory):
    """The traces and the server of one vf-eval, which is slow to start."""
    with ScriptedServer(player) as server:
        folder = tmp_path_factory.mktemp("vf-eval")
        return vf_eval(server, folder, "--env.taskset.max-turns", str(MAX_TURNS)), server


def test_a_perfect_player_gets_the_whole_reward(evaluation):
    traces, server = evaluation
    for trace, maze in zip(traces[:3], first_mazes(), strict=True):
        rewards = trace["rewards"]
        assert trace["task"]["data"]["prompt"] == str(maze)
        assert {name: reward["weight"] for name, reward in rewards.items()} == WEIGHTS
        assert sum(reward["score"] * reward["weight"] for reward in rewards.values()) == 1.5
        assert len(trace["calls"]) == len(maze.route())
    assert {request["model"] for request in server.requests} == {"MODEL"}


def test_the_same_replies_score_as_in_gridnav_compare(evaluation, tmp_path):
    (traces, theirs), tiers = evaluation, ("easy", "medium", "hard")
    with ScriptedServer(player) as ours:
        flags = ["--agent", ours.spec(), "--episodes=3", f"--max-turns={MAX_TURNS}", "--json"]
        flags += [f"--tier={tier}" for tier in tiers]
        result = CliRunner().invoke(main, ["compare", *flags, "--out", str(tmp_path / "ours")])
    assert result.exit_code == 0, result.output

    def prompts(server):
        return sorted(json.dumps(request["messages"]) for request in server.requests)

    assert prompts(theirs) == prompts(ours)
    runs = [gridnav.Run.load(file.parent) for file in tmp_path.glob("ours/**/run.json")]
    by_tier = {run.header.tier: run.metrics for run in runs}
    expected = [by_tier[tier][index] for index in range(3) for tier in tiers]
    for trace, metrics in zip(traces, expected, strict=True):
        rewards = trace["rewards"]
        scored = {name: reward["score"] for name, reward in rewards.items()} | trace["metrics"]
        assert scored == {name: metrics[name] for name in (*WEIGHTS, "optimal", *COUNTS)}
        assert sum(one["score"] * one["weight"] for one in rewards.values()) == metrics["score"]
    assert all(any(metrics[name] for metrics in expected) for name in (*WEIGHTS, *COUNTS))
    assert any(metrics["turns"] == MAX_TURNS for metrics in expected)


def test_the_strategy_and_its_options_reach_the_model(tmp_path):
    (tmp_path / "system.txt").write_text("Be brief. {instructions}")
    env = load(
        strategy="react2", strategy_options={"history": 0}, system_prompt=tmp_path / "system.txt"
    )
    with ScriptedServer(perfect_player) as server:
        trace = roll_out(env, client(server))
    assert (trace.reward, trace.num_turns) == (1.5, 2 * trace.metrics["optimal_steps"])
    assert {len(request["messages"]) for request in server.requests} == {2, 4}
    assert server.requests[0]["messages"][0]["content"].startswith("Be brief. You")


def test_tools_reach_the_model_and_its_calls_are_played():
    with ScriptedServer(depth_first_player) as server:
        trace = roll_out(load(strategy="tools"), client(server))
    assert (trace.ok, trace.rewards["reached_goal"].score) == (True, 1)
    assert [tool["function"]["name"] for tool in server.requests[0]["tools"]] == ["look", "move"]


def test_the_local_view_shows_no_picture():
    with ScriptedServer(lambda _: "UP") as server:
        trace = roll_out(load(view="local", max_turns=3), client(server))
    assert (trace.ok, len(server.requests)) == (True, 3)
    assert "###" in trace.task.data.prompt
    assert "###" not in json.dumps(server.requests)


def test_a_rollout_that_verifiers_stops_is_scored_where_it_stands():
    (maze,) = gridnav.suite(1, maze_sizes="easy")
    one_short = len(maze.route()) - 1
    with ScriptedServer(perfect_player) as server:
        trace = roll_out(load(agent={"max_turns": one_short}), client(server))
    assert (trace.ok, trace.stop_condition, trace.reward) == (True, "max_turns", 0)
    assert (trace.metrics["turns"], trace.metrics["optimal"]) == (one_short, 0)
    first_gap = sum(abs(a - b) for a, b in zip(*maze.starts, *maze.goals, strict=True))
    assert trace.rewards["progress_metric"].score == 1 - 1 / first_gap


def test_a_stalled_request_outlasts_no_timeout_and_holds_up_no_exit():
    released, others = threading.Event(), set(threading.enumerate())
    with ScriptedServer(lambda _: released.wait(60) and "UP") as server:
        trace = roll_out(load(agent={"timeout": {"rollout": 1}}), client(server))
        awaited = [thread for thread in set(threading.enumerate()) - others if not thread.daemon]
        released.set()
    assert (trace.stop_condition, trace.reward, trace.metrics["turns"]) == ("agent_timeout", 0, 0)
    assert awaited == []


def test_a_failed_server_is_an_error_and_not_a_score():
    with ScriptedServer(lambda _: error(404, "no such model")) as server:
        trace = roll_out(load(), client(server))
    assert (trace.ok, trace.rewards) == (False, {})
    assert "no such model" in trace.last_error.message


@pytest.mark.parametrize("split", ["Test", "all"])
def test_a_trainer_is_refused_the_test_mazes(split):
    env = load(split=split)
    harness = vf.load_harness(env.config.agent_harnesses()["agent"])
    with ScriptedServer(perfect_player) as server:
        trainer = vf.TrainClientConfig(base_url=server.url, api_key_var="NO_SUCH_KEY")
        context, data = vf.ModelContext("scripted", trainer), next(iter(env.taskset)).data
        with pytest.raises(gridnav.GridnavError, match='set split="train"'):
            asyncio.run(harness.launch(context, None, None, server.url, "secret", {}, data))


def pictures(count, **options):
    return [str(maze) for maze in gridnav.suite(count, **options)]


def test_the_default_arguments():
    arguments = {"maze_sizes": "3,4,6", "extra_passage_frac": 0.15, "seed": 42}
    rows = [task.data for task in load().taskset]
    assert [row.prompt for row in rows] == pictures(500, split="test", **arguments)
    assert len(rows) == 500
    assert rows[0].env_options == {"max_turns": 100, "view": "full"}


@pytest.mark.parametrize("sizes", ["4, 5", [4, 5], ["Medium", "5x5"]])
def test_other_arguments(sizes):
    arguments = {"extra_passage_frac": 0.5, "seed": 7, "placement": "corners", "split": "val"}
    arguments["generator"] = "wilson,scatter"
    tasks = load(num_examples=5, maze_sizes=sizes, **arguments).taskset
    assert [task.data.prompt for task in tasks] == pictures(5, maze_sizes="4,5", **arguments)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"maze_sizes": "3,huge"}, "unknown tier 'huge'"),
        ({"num_examples": 0}, "num_examples"),
        ({"num_examples": 10**9}, "num_examples"),
        ({"max_turns": 0}, "max_turns"),
        ({"split": "dev"}, "split"),
        ({"strategy": "guess"}, "strategy"),
        ({"strategy_options": {"histroy": 0}}, "did you mean 'history'"),
        ({"strategy_options": {"view": "local"}}, "takes no view"),
    ],
)
def test_a_mistake_is_refused_before_any_rollout(arguments, message):
    with pytest.raises(pydantic.ValidationError, match=message):
        load(**arguments)


def test_the_lab_config_keeps_its_splits_apart():
    orchestrator = tomllib.loads((ROOT / "configs/lab/grid-nav.toml").read_text())["orchestrator"]
    splits, layouts = [], []
    for group in ("train", "eval"):
        for source in orchestrator[group]["source"]:
            env = vf.load_environment(vf.resolve_env_config(source["env"]))
            splits.append((group, env.config.taskset.split))
            layouts.append({re.sub("[SG]", ".", task.data.prompt) for task in env.taskset})
    assert splits == [("train", "train"), ("eval", "val"), ("eval", "test")]
    assert sum(map(len, layouts)) == len(set().union(*layouts))


def test_no_dependency_names_gridnav():
    project = tomllib.loads((PACKAGE / "pyproject.toml").read_text())["project"]
    assert [name for name in project["dependencies"] if "grid" in name.lower()] == []


def test_a_missing_extra_gives_one_install_hint(tmp_path):
    program = "import sys; sys.modules['verifiers'] = None; import grid_nav"
    result = run([sys.executable, "-c", program], tmp_path)
    assert (result.returncode, result.stderr.count("pip install")) == (1, 1)
    assert result.stderr.endswith(f"grid-nav needs verifiers; {HINT}\n")


def test_vf_eval_without_gridnav_prints_only_the_hint(monkeypatch):
    from verifiers.v1.cli.eval.main import main as vf_main

    monkeypatch.setattr(sys, "argv", ["vf-eval"])
    monkeypatch.setitem(sys.modules, "gridnav", None)
    monkeypatch.delitem(sys.modules, "grid_nav", raising=False)
    with pytest.raises(SystemExit) as stopped:
        vf_main(["grid-nav", "--help"])
    assert stopped.value.code == f"grid-nav needs gridnav; {HINT}"
