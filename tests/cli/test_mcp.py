"""`gridnav mcp`: the real command with the SDK's real client, and its game alone."""

import asyncio
import importlib.util
import re
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner
from mcp import Client, StdioServerParameters, stdio_client

import gridnav
from gridnav.cli import main
from gridnav.cli.mcp_game import Game
from scripted_server import shortest_route

SEED = 713_043
SUITE = {"episodes": 2, "seed": SEED, "split": "val"}


def route(text):
    return shortest_route([{"role": "user", "content": text}])


def pictures(text):
    return set(re.findall(r"(?:^[#.]+\n)+", text.translate(str.maketrans("@SG", "...")), re.M))


def test_a_harness_plays_a_run_that_resumes_and_is_marked(tmp_path):
    flags = [f"--{key}={value}" for key, value in SUITE.items()]
    server = StdioServerParameters(
        command=str(Path(sys.executable).with_name("gridnav")),
        args=["mcp", "--name=coder", f"--out={tmp_path}", "--tier=easy", *flags],
    )
    heard = []

    async def session(play):
        async with Client(stdio_client(server, errlog=errors)) as client:

            async def call(tool, **arguments):
                result = await client.call_tool(tool, arguments)
                heard.append(result.content[0].text)
                return heard[-1]

            tools = (await client.list_tools()).tools
            assert [tool.name for tool in tools] == ["observe", "move", "give_up"]
            return await play(call)

    async def begin(call):
        first = route(await call("observe"))[0]
        assert "turn was lost" in await call("move", action=["UP"])
        assert "turn was lost" in await call("teleport")
        return await call("move", action=first.lower())

    async def go_on(call):
        assert "observe first" in await call("move", action="UP")
        seen = await call("observe")
        assert seen.endswith(where)
        await asyncio.gather(*(call("move", action=one) for one in [*route(seen), "UP"]))
        assert [one.split(".")[0] for one in sorted(heard[-2:])] == [
            "Nothing was played",
            "The episode is over",
        ]
        assert len(pictures("".join(heard))) == 1
        await call("observe")
        assert len(pictures("".join(heard))) == 2
        assert "Every episode" in await call("give_up")
        assert "Every episode" in await call("observe")

    with (tmp_path.parent / "errors.txt").open("w+") as errors:
        where = asyncio.run(session(begin))
        asyncio.run(session(go_on))
        errors.seek(0)
        assert not re.search(f"{SEED}|optimal|score", "".join([*heard, errors.read()]))

    (run,) = gridnav.Results.load(tmp_path).runs
    optimum = int(run.metrics[0]["optimal_steps"])
    kinds = [record.seats[0].kinds for record in run.records]
    assert kinds == [["unusable"] * 2 + ["choice"] * optimum, ["give_up"]]

    gridnav.compare(["astar"], tiers="easy", out=tmp_path, quiet=True, **SUITE)
    results = gridnav.Results.load(tmp_path)
    rows = {row["agent"]: row for row in results.rows()}
    assert (rows["coder"]["reached_goal"], rows["coder"]["total_cost"]) == (0.5, None)
    assert "may run code" in str(rows["coder"]["caveats"])
    assert "may run code" not in str(rows["astar"]["caveats"])
    assert "coder (outside harness)" in str(results)
    for name in ("report.html", "*.tex", "*.md", "results.csv"):
        assert any("may run code" in path.read_text() for path in tmp_path.rglob(name)), name


def test_twins_get_a_second_try_and_no_word_of_the_right_move():
    found = []

    def experiment(policy):
        task = gridnav.TwinsTask(depth=3, pairs=1, split="val")
        found.append(gridnav.evaluate(policy, task))

    with Game(experiment) as game:
        right = route(game.call("observe", {}).text)[0]
        assert game.call("move", {"action": "\ud800" * 10**6}).is_error
        assert game.call("move", {"action": right}).text.startswith("The episode is over.")
        game.call("observe", {})
        assert game.call("move", {"action": right}).text.startswith("Every episode")
    assert [one["score"] for one in found[0].metrics] == [1, 0]


@pytest.mark.parametrize(
    ("config", "flags", "said"),
    [
        ("repeats = 2", [], "no repeats"),
        ("num_agents = 2", ["--episodes=1"], "one agent"),
        ("", ["--twins", "--view=local"], "view"),
        ("", ["--depth=3"], "is for twins"),
    ],
)
def test_a_mistake_ends_the_command_before_it_serves(tmp_path, config, flags, said):
    (path := tmp_path / "own.toml").write_text(f'tiers = ["easy"]\n{config}')
    result = CliRunner().invoke(main, ["mcp", str(path), "--name=a", f"--out={tmp_path}", *flags])
    assert (result.exit_code, result.stdout) == (2, "")
    assert said in result.stderr


def test_a_missing_extra_gets_one_hint(tmp_path, monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None)
    result = CliRunner().invoke(main, ["mcp", "--name=a", f"--out={tmp_path}"])
    assert (result.exit_code, result.stderr.count("pip install '.[mcp]'")) == (2, 1)
