"""`gridnav watch`."""

import itertools
from pathlib import Path

import pytest
from click.testing import CliRunner
from PIL import Image, ImageSequence

from gridnav import Decision, Policy, ServiceError
from gridnav.agents import specs
from gridnav.cli import gif, main
from maze_samples import write_samples

TERMINAL = {"TTY_COMPATIBLE": "1", "TERM": "xterm", "NO_COLOR": "1"}


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("FORCE_COLOR", raising=False)
    write_samples(tmp_path)


@pytest.fixture
def script(monkeypatch):
    """Makes `py:a:b` a policy that plays these decisions over and over, or raises them."""

    def install(*decisions):
        def act(_, turns=itertools.cycle(decisions)):  # noqa: B008
            if isinstance(decision := next(turns), Exception):
                raise decision
            return decision

        monkeypatch.setattr(specs, "import_policy", lambda *_: Policy.from_function(act))

    return install


def watch(arguments, status=0, charset="utf-8", **env):
    runner = CliRunner(charset, env={"COLUMNS": "80", "LINES": "24", **env})
    result = runner.invoke(main, ["watch", "--delay", "0", *arguments.split()])
    assert result.exit_code == status, result.output
    return result.output


def lines(output):
    return "\n".join(line.rstrip() for line in output.splitlines())


def said(text):
    return [{"role": "user", "content": "the prompt"}, {"role": "assistant", "content": text}]


def test_it_shows_every_turn_and_the_result():
    output = watch("--mazes own.txt")
    assert output.count("bfs on own.txt, maze 1 of 1") == 9
    assert (
        "██████████████\n"
        "██S · · ██G ██\n"
        "██  ██@ ██  ██\n"
        "██  ██      ██\n"
        "██████████████\n"
        "Turn 3 of 100: DOWN\n"
    ) in lines(output)
    assert "Reached the goal on turn 8; the shortest route takes 8. Score 1.50." in output


@pytest.mark.parametrize(
    ("moves", "rows"),
    [
        ("tile", ["::##::::::::::", "##@   ::::G ::", "::  ::::::::::"]),
        ("cell", ["######::##::##", "##@   ::::G ::", "##  ##::##::##"]),
    ],
)
def test_the_local_view_shows_only_what_has_been_seen(moves, rows):
    output = watch(f"--mazes own.txt --agent dfs --view local --moves {moves}", charset="ascii")
    assert output.splitlines()[1:4] == rows


def test_a_team_is_drawn_by_number():
    output = watch("--mazes team.jsonl --agent cooperative")
    assert lines(output).splitlines()[1:3] == ["1 G2██", "  G12"]
    assert "2 of 2 reached their goals." in output


def test_a_config_gives_the_settings_and_mixed_teams():
    config = 'agents = [{seats = ["bfs", "dfs"]}]\ntiers = [4]\nmax_turns = 1\nepisodes = 200'
    Path("mixed.toml").write_text(config)
    output = watch("mixed.toml")
    assert "bfs + dfs on medium, maze 1 of 1" in output
    assert "0 of 2 reached" in output


def test_a_reply_stays_plain_text_beside_the_maze(script):
    reply = "[bold]left?[/bold] \x1b]0;title\x07 :smile: \ud800"
    script(Decision("LEFT", transcript=said(reply)), Decision(kind="unusable"))
    output = watch("--agent py:a:b --mazes own.txt --max-turns 2")
    shown = r"██@     ██G ██  [bold]left?[/bold] \x1b]0;title\x07 :smile: \ud800"
    assert lines(output).count(shown) == 2  # it stays up until there is another
    assert "the prompt" not in output
    assert "Turn 1 of 2: LEFT (into a wall)" in output
    assert "Turn 2 of 2: no usable move" in output


def test_a_models_reasoning_and_tool_calls_are_shown(script):
    call = {"id": "1", "function": {"name": "move", "arguments": '{"row": 1}'}}
    message = {"role": "assistant", "content": None, "reasoning_content": "East is open."}
    script(Decision("RIGHT", transcript=[message | {"tool_calls": [call, {"function": None}]}]))
    output = watch("--agent py:a:b --mazes own.txt --max-turns 1")
    assert "East is open." in output
    assert '{"function": null}' in output
    assert 'move({"row": 1})' in output


def test_a_large_maze_and_a_long_reply_fit_the_terminal(script):
    script(Decision("UP", transcript=said("Hmm.\n" * 100 + "So: UP")))
    output = watch("--agent py:a:b --tier 40 --max-turns 1", **TERMINAL)
    last = output[output.rindex("py:a:b on 40x40") : output.rindex("Turn 1 of 1")]
    assert "@" in last
    assert "So: UP" in last
    assert last.count("\n") < 24
    assert output.rindex("\x1b[?25h") > output.rindex("\x1b[?25l")  # the cursor is back


def test_the_gif_has_a_frame_for_each_turn_of_mazes_of_any_size():
    watch("--mazes own.txt --mazes yard.scen --gif films/run.gif")
    with Image.open("films/run.gif") as image:
        assert image.size == (7 * 24, 5 * 24)
        times = [frame.info["duration"] for frame in ImageSequence.Iterator(image)]
    assert times == [120] * 8 + [1000] + [120] * 7 + [1000]


def test_a_long_gif_skips_turns_and_says_so(monkeypatch):
    monkeypatch.setattr(gif, "_MOST_FRAMES", 3)
    assert "one turn in 3" in watch("--mazes own.txt --gif run.gif")
    with Image.open("run.gif") as image:
        assert image.n_frames == 4


def test_an_outage_is_no_failure(script):
    script(Decision("RIGHT"), ServiceError("the server is down"))
    output = watch("--agent py:a:b --mazes own.txt --gif run.gif", status=1)
    assert "Unfinished: the server is down" in output
    assert "Score" not in output
    assert Path("run.gif").exists()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("--agent bsf", "did you mean 'bfs'"),
        ("--mazes own.txt --gif own.txt", "is an input"),
        ("--gif own.txt/run.gif", "can't write to"),
        ("--mazes own.txt --agents 2", "seats 1, not 2"),
        ("--episodes 0", "episodes"),
        ("--delay nan", "--delay"),
    ],
)
def test_a_mistake_is_refused_before_any_turn(arguments, cause):
    output = watch(arguments, status=2)
    assert cause in output
    assert "Turn" not in output
